/**
 * Reorders instructions again, now that copies and spills are real instructions.
 *
 * Needs: physical registers, with unread results marked dead.
 * Works top-down. Among ready instructions it takes the one with the longest path of latencies below it.
 */
import { LaneTable } from "../../analysis/lane-table.ts";
import { Trait } from "../../isa/instruction-info.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, RegFlag } from "../../mir/operands.ts";
import { Dependences, Direction, NO_EDGE, type Region } from "./dependences.ts";
import { applyOrder, ListScheduler } from "./list-scheduler.ts";

/** A longer function gains under 1% of its cycles, unless it has reloads to hide. */
const SHORT_FUNCTION = 20;

export function scheduleAfterAllocation(fn: MachineFunction): void {
  if (fn.instCount > SHORT_FUNCTION && !fn.options.globalIsel && fn.info.spilledVgprs === 0) return;
  const table = LaneTable.of(fn);
  const isDead = (def: number, inst: Inst): boolean =>
    (fn.regFlags(inst, table.defs.operand(def)) & RegFlag.Dead) !== 0;
  const graph = new Dependences(table, Direction.TopDown, isDead);
  const heights = fn.scratch.ints(table.slotCount);
  const order = fn.scratch.ints(table.slotCount);
  const scheduler = new ListScheduler(graph);
  for (const region of graph.regions) {
    enqueue(graph, region, heights, scheduler.queue);
    scheduler.begin(region);
    for (let at = region.start; at < region.end; at++) {
      order[at] = scheduler.peek();
      scheduler.place(order[at]);
      scheduler.advance(1);
    }
    applyOrder(graph, region, order);
  }
}

/** Lists the slots by falling height. A load that nothing here reads is needed later. */
function enqueue(graph: Dependences, { start, end }: Region, heights: Int32Array, queue: Int32Array): void {
  const { table } = graph;
  for (let slot = end - 1; slot >= start; slot--) {
    let height = table.fn.traits(table.inst(slot)) & Trait.MayLoad ? graph.latencies[slot] : 0;
    for (let edge = graph.firstEdge(slot); edge !== NO_EDGE; edge = graph.nextEdge(edge)) {
      height = Math.max(height, graph.latency(edge) + heights[graph.target(edge)]);
    }
    heights[slot] = height;
    queue[slot] = slot;
  }
  queue.subarray(start, end).sort((a, b) => heights[b] - heights[a] || a - b);
}
