/**
 * Hides latency, within the register budget of the best occupancy that the function can reach.
 *
 * Needs: virtual registers, no phis.
 *
 * Each region first gets a *base order*: its own or, where that needs too many registers, a more frugal one.
 * The hungriest region then sets the budget. Regions are placed from the bottom up, the latest ready instruction of
 * the base order first, so a load rises until its latency is covered. At the budget, the base order takes over.
 */
import { LaneTable } from "../../analysis/lane-table.ts";
import { Liveness } from "../../analysis/liveness.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { File } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { RegisterBudget } from "../allocate/budget.ts";
import { Dependences, Direction, type Region } from "./dependences.ts";
import { FrugalOrder } from "./frugal-order.ts";
import { applyOrder, ListScheduler } from "./list-scheduler.ts";
import { PressureTracker } from "./pressure.ts";

/** Registers left for the gaps that tuples' alignment makes. */
const SLACK = 4;
/** Up to this many vector registers, loads in flight hide more latency than further waves would. */
const WORTH_MORE_THAN_WAVES = 48;

export function scheduleBeforeAllocation(fn: MachineFunction): void {
  new Scheduler(fn).run();
}

class Scheduler {
  private readonly liveness: Liveness;
  private readonly graph: Dependences;
  private readonly vector: PressureTracker;
  private readonly scalar: PressureTracker;
  private readonly list: ListScheduler;
  /** Slots, by their place in the base order and in the new one. */
  private readonly base: Int32Array;
  private readonly order: Int32Array;
  private readonly priorities: Int32Array;
  private frugal: FrugalOrder | undefined = undefined;

  constructor(private readonly fn: MachineFunction) {
    const table = LaneTable.of(fn);
    const liveness = new Liveness(table);
    this.liveness = liveness;
    this.graph = new Dependences(table, Direction.BottomUp, (def) => liveness.isDead(liveness.defSegments[def]));
    const vectorFiles = fn.target.hasUnifiedRegisterFile ? File.Vector | File.Accumulator : File.Vector;
    this.vector = new PressureTracker(liveness, vectorFiles);
    this.scalar = new PressureTracker(liveness, File.Scalar);
    this.base = fn.scratch.ints(table.slotCount);
    this.order = fn.scratch.ints(table.slotCount);
    this.priorities = fn.scratch.ints(table.slotCount);
    this.list = new ListScheduler(this.graph, this.priorities);
  }

  run(): void {
    const { graph, vector, scalar } = this;
    const budget = new RegisterBudget(this.fn);
    const scalarLimit = budget.sgprs - SLACK;
    const ideal = budget.vgprsAtOccupancyOf(0) - SLACK;
    let needed = 0;
    for (const region of graph.regions) needed = Math.max(needed, this.chooseBase(region, Math.max(ideal, needed)));
    const vectorLimit = Math.max(needed, budget.vgprsAtOccupancyOf(Math.max(needed, WORTH_MORE_THAN_WAVES)) - SLACK);
    for (const region of graph.regions) {
      this.hideLatency(region, vectorLimit, scalarLimit);
      const overshoots =
        vector.peak > vectorLimit + SLACK || scalar.peak > Math.max(budget.sgprs, scalar.originalPeak(region));
      applyOrder(graph, region, overshoots ? this.base : this.order);
    }
  }

  /** Returns the vector registers that the base order needs. */
  private chooseBase(region: Region, enough: number): number {
    const { base, order, vector } = this;
    const original = vector.originalPeak(region);
    let peak = original;
    if (original > enough) {
      this.frugal ??= new FrugalOrder(this.graph, vector);
      peak = Math.min(original, this.frugal.find(region, order));
    }
    for (let at = region.start; at < region.end; at++) {
      base[at] = peak < original ? order[at] : at;
      this.priorities[base[at]] = -at;
    }
    return peak;
  }

  private hideLatency(region: Region, vectorLimit: number, scalarLimit: number): void {
    const { list, base, order, vector, scalar } = this;
    const { start, end } = region;
    for (let slot = start; slot < end; slot++) list.readyTimes[slot] = this.latencyAfterRegion(slot, end);
    list.begin(region);
    if (region.hasAnchor) list.place(end);
    vector.begin(region);
    scalar.begin(region);
    for (let at = end - 1, frontier = at; at >= start; at--) {
      while (list.isPlaced(base[frontier])) frontier--;
      let slot = list.peek();
      if (slot !== base[frontier] && (exceeds(vector, slot, vectorLimit) || exceeds(scalar, slot, scalarLimit))) {
        slot = base[frontier];
      }
      order[at] = slot;
      list.place(slot);
      vector.place(slot);
      scalar.place(slot);
    }
  }

  /** A load whose result outlives the region is taken to be needed right after it. */
  private latencyAfterRegion(slot: number, end: number): number {
    const { liveness, graph } = this;
    const { defs } = graph.table;
    if (!(this.fn.traits(graph.table.inst(slot)) & Trait.MayLoad)) return 0;
    for (let def = defs.starts[slot]; def < defs.starts[slot + 1]; def++) {
      if (liveness.end(liveness.defSegments[def]) >= end) return graph.latencies[slot];
    }
    return 0;
  }
}

function exceeds(tracker: PressureTracker, slot: number, limit: number): boolean {
  return tracker.current + tracker.change(slot) > limit;
}
