/**
 * Hides latency, within the register budget of the best occupancy that the function can reach.
 *
 * Needs: virtual registers, no phis.
 *
 * Each region first gets a *base order*: its own or, where that needs too many registers, a more frugal one.
 * The hungriest region then sets the budget. Regions are placed from the bottom up, the latest ready instruction of
 * the base order first, so a load rises until its latency is covered. At the budget, the base order takes over.
 * An instruction that can be half of a dual-issue pair takes the nearest other half along, and the pair is marked.
 */

import { LaneTable } from "../../analysis/lane-table.ts";
import { Liveness } from "../../analysis/liveness.ts";
import { CALLER_SAVED_VGPRS } from "../../isa/calling-convention.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { InstFlag } from "../../mir/operands.ts";
import { RegisterBudget } from "../allocate/budget.ts";
import { issuesInPairs } from "../finalize/shrink.ts";
import { Halves } from "../halves.ts";
import { Dependences, Direction, type Region } from "./dependences.ts";
import { FrugalOrder } from "./frugal-order.ts";
import { applyOrder, ListScheduler } from "./list-scheduler.ts";
import { LDS_LATENCY } from "./machine-model.ts";
import { PressureTracker, scalarsIn, vectorsIn } from "./pressure.ts";

/** Registers left for the gaps that tuples' alignment makes. */
const SLACK = 4;
/** Up to this many vector registers, loads in flight hide more latency than further waves would. */
const WORTH_MORE_THAN_WAVES = 48;
/** With less room than this over the base order, each load would be waited for at once. */
const ROOM_FOR_LOADS = 1.1;
/** The part of the registers that the allocator can be trusted to fill without spilling. */
const PACKABLE = 0.9;
/** How many turns away the other half of a pair may be, and how many instructions are tried for it. */
const PAIR_REACH = 96;
const PAIR_TRIES = 16;
const MOST_TRIES = 3;
const NO_SLOT = 0;

export function scheduleBeforeAllocation(fn: MachineFunction): void {
  new Scheduler(fn).run();
}

class Scheduler {
  private readonly liveness: Liveness;
  private readonly graph: Dependences;
  private readonly tracker: PressureTracker;
  /** Its queue holds the base order, last instruction first. */
  private readonly list: ListScheduler;
  private readonly halves: Halves | undefined;
  /** Slots, by their place in the new order. */
  private readonly order: Int32Array;
  /** The first slot of each pair of the region. */
  private readonly pairs: number[] = [];
  private frugal: FrugalOrder | undefined = undefined;
  private vectorLimit = 0;
  private scalarLimit = 0;

  constructor(private readonly fn: MachineFunction) {
    const table = LaneTable.of(fn);
    const liveness = new Liveness(table);
    this.liveness = liveness;
    this.graph = new Dependences(table, Direction.BottomUp, (def) => liveness.isDead(liveness.defSegments[def]));
    this.tracker = new PressureTracker(liveness);
    this.order = fn.scratch.ints(table.slotCount);
    this.list = new ListScheduler(this.graph);
    this.halves = issuesInPairs(fn) && !fn.options.globalIsel ? new Halves(table) : undefined;
  }

  run(): void {
    const { fn, graph, order, pairs } = this;
    const budget = new RegisterBudget(fn);
    const ideal = budget.vgprsAtOccupancyOf(0) - SLACK;
    let needed = 0;
    for (const region of graph.regions) needed = Math.max(needed, this.chooseBase(region, Math.max(ideal, needed)));
    const wanted = Math.max(Math.round(needed * ROOM_FOR_LOADS), WORTH_MORE_THAN_WAVES);
    const affordable = Math.floor(
      PACKABLE * (fn.info.isEntry ? budget.vgprsAtOccupancyOf(Number.MAX_SAFE_INTEGER) : CALLER_SAVED_VGPRS),
    );
    const limit = Math.max(needed, Math.min(budget.vgprsAtOccupancyOf(wanted) - SLACK, affordable));
    for (const region of graph.regions) {
      if (this.mayGain(region)) this.fitRegion(region, limit, budget.sgprs);
      else this.takeBaseOrder(region);
      applyOrder(graph, region, order);
      while (pairs.length > 0) {
        const inst = graph.table.inst(pairs.pop() as number);
        fn.setFlags(inst, fn.flags(inst) | InstFlag.PairsWithNext);
      }
    }
  }

  /** What is placed early within the limit may still be live at a later peak. Each further try aims that much lower. */
  private fitRegion(region: Region, vgprs: number, sgprs: number): void {
    const { tracker } = this;
    this.vectorLimit = vgprs;
    this.scalarLimit = sgprs - SLACK;
    for (let tries = 1; tries <= MOST_TRIES; tries++) {
      this.hideLatency(region);
      const { vectorPeak, scalarPeak } = tracker;
      if (scalarPeak > sgprs) tracker.measure(region);
      const scalarExcess = scalarPeak - Math.max(sgprs, tracker.scalarPeak);
      if (vectorPeak <= vgprs + SLACK / 2 && scalarExcess <= 0) return;
      if (vectorPeak > vgprs + SLACK / 2) this.vectorLimit -= tries * (vectorPeak - vgprs);
      if (scalarExcess > 0) this.scalarLimit -= tries * (scalarExcess + SLACK);
      this.pairs.length = 0;
    }
    this.takeBaseOrder(region);
  }

  private takeBaseOrder({ start, end }: Region): void {
    for (let at = start; at < end; at++) this.order[at] = this.list.queue[start + end - 1 - at];
  }

  /** Whether some result takes longer than the next instruction's turn. */
  private mayGain({ start, end }: Region): boolean {
    for (let slot = start; slot < end; slot++) if (this.graph.latencies[slot] > 1) return true;
    return false;
  }

  /** Returns the vector registers that the base order needs. */
  private chooseBase(region: Region, enough: number): number {
    const { order, tracker } = this;
    const { start, end } = region;
    tracker.measure(region);
    const original = tracker.vectorPeak;
    let peak = original;
    if (original > enough) {
      this.frugal ??= new FrugalOrder(this.graph, tracker);
      peak = Math.min(original, this.frugal.find(region, order));
    }
    for (let at = start; at < end; at++) this.list.queue[start + end - 1 - at] = peak < original ? order[at] : at;
    return peak;
  }

  private hideLatency(region: Region): void {
    const { list, order, tracker, halves } = this;
    const { start, end } = region;
    for (let slot = start; slot < end; slot++) list.readyTimes[slot] = this.latencyAfterRegion(slot, end);
    list.begin(region);
    if (region.hasAnchor) {
      list.place(end);
      list.advance(1);
    }
    tracker.begin(region);
    for (let at = end - 1; at >= start; at--) {
      const latest = list.queue[list.frontier];
      let slot = list.peek();
      if (slot !== latest && this.exceeds(slot, 0)) slot = latest;
      order[at] = slot;
      tracker.place(slot);
      const other = halves?.isHalf(slot) ? this.otherHalf(halves, slot, end) : NO_SLOT;
      list.place(slot);
      if (other !== NO_SLOT) {
        order[--at] = other;
        tracker.place(other);
        list.place(other);
        this.pairs.push(other);
      }
      list.advance(1);
    }
  }

  private exceeds(slot: number, slack: number): boolean {
    const count = this.tracker.above(slot);
    const vectors = Math.max(this.vectorLimit + slack, vectorsIn(this.tracker.count));
    return vectorsIn(count) > vectors || scalarsIn(count) > Math.max(this.scalarLimit, scalarsIn(this.tracker.count));
  }

  private otherHalf(halves: Halves, slot: number, regionEnd: number): number {
    const { free, queue, frontier } = this.list;
    const end = Math.min(regionEnd, frontier + PAIR_REACH);
    let tries = PAIR_TRIES;
    for (let turn = free.first(frontier, end); turn < end && tries-- > 0; turn = free.first(turn + 1, end)) {
      const other = queue[turn];
      if (other !== slot && halves.isHalf(other) && halves.match(other, slot) && !this.exceeds(other, 1)) return other;
    }
    return NO_SLOT;
  }

  /** A load whose result outlives the region is taken to be needed right after it. */
  private latencyAfterRegion(slot: number, end: number): number {
    const { liveness, graph } = this;
    const { defs } = graph.table;
    if (graph.latencies[slot] < LDS_LATENCY) return 0;
    for (let def = defs.starts[slot]; def < defs.starts[slot + 1]; def++) {
      if (liveness.end(liveness.defSegments[def]) >= end) return graph.latencies[slot];
    }
    return 0;
  }
}
