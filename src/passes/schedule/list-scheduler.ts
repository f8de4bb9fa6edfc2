/**
 * Places a region's instructions one by one. An instruction *waits* from when nothing blocks it until its
 * latencies have passed, and is then *ready*. When nothing is ready, the clock jumps to the first that will be.
 */
import { NO_INST } from "../../mir/operands.ts";
import { Heap } from "../../support/heap.ts";
import { type Dependences, NO_EDGE, type Region } from "./dependences.ts";

const PLACED = -1;

export class ListScheduler {
  /** By slot: the first cycle at which it can be placed. The caller may raise it before `begin`. */
  readonly readyTimes: Int32Array;
  private readonly blockers: Int32Array;
  private readonly waiting = new Heap();
  private readonly ready = new Heap();
  private clock = 0;
  private end = 0;

  /** Among ready instructions, the least of `priorities` goes first, and then the earliest slot. */
  constructor(
    private readonly graph: Dependences,
    private readonly priorities: Int32Array,
  ) {
    this.readyTimes = graph.table.fn.scratch.ints(graph.table.slotCount);
    this.blockers = graph.table.fn.scratch.ints(graph.table.slotCount);
  }

  begin({ start, end }: Region): void {
    this.waiting.size = 0;
    this.ready.size = 0;
    this.clock = 0;
    this.end = end;
    for (let slot = start; slot < end; slot++) {
      this.blockers[slot] = this.graph.blockers[slot];
      if (this.blockers[slot] === 0) this.release(slot);
    }
  }

  isPlaced(slot: number): boolean {
    return this.blockers[slot] === PLACED;
  }

  /** The best instruction to place next. */
  peek(): number {
    const { waiting, ready } = this;
    for (;;) {
      while (waiting.size > 0 && waiting.topKey <= this.clock) {
        const slot = waiting.pop();
        ready.push(this.priorities[slot], slot);
      }
      while (ready.size > 0 && this.isPlaced(ready.top)) ready.pop();
      if (ready.size > 0) return ready.top;
      if (this.isPlaced(waiting.top)) waiting.pop();
      else this.clock = waiting.topKey;
    }
  }

  /** Takes any instruction that nothing blocks, ready or not. */
  place(slot: number): void {
    const { graph, blockers, readyTimes, ready } = this;
    if (ready.size > 0 && ready.top === slot) ready.pop();
    blockers[slot] = PLACED;
    const now = this.clock++;
    for (let edge = graph.firstEdge(slot); edge !== NO_EDGE; edge = graph.nextEdge(edge)) {
      const target = graph.target(edge);
      if (target === this.end) continue;
      readyTimes[target] = Math.max(readyTimes[target], now + graph.latency(edge));
      if (--blockers[target] === 0) this.release(target);
    }
  }

  private release(slot: number): void {
    if (this.readyTimes[slot] <= this.clock) this.ready.push(this.priorities[slot], slot);
    else this.waiting.push(this.readyTimes[slot], slot);
  }
}

/** Puts a region's instructions in the order of the slots that `order` lists from the region's start. */
export function applyOrder({ table }: Dependences, { start, end }: Region, order: Int32Array): void {
  const { fn } = table;
  const block = fn.blockOf(table.inst(start));
  let next = end < table.slotCount ? table.inst(end) : NO_INST;
  for (let at = end - 1; at >= start; at--) {
    const inst = table.inst(order[at]);
    if (fn.next(inst) !== next) fn.moveBefore(inst, block, next);
    next = inst;
  }
}
