/** An order that needs few registers: from the bottom up, always the instruction that adds the fewest. */

import { Heap } from "../../support/heap.ts";
import { type Dependences, NO_EDGE, type Region } from "./dependences.ts";
import { LDS_LATENCY } from "./machine-model.ts";
import { Count, type PressureTracker, vectorsIn } from "./pressure.ts";

const PLACED = -1;

export class FrugalOrder {
  private readonly candidates = new Heap();
  private readonly blockers: Int32Array;
  /** By slot: twice the vector registers that it would add, less one for a load, whose address others often share. */
  private readonly changes: Int32Array;
  /** By segment: a list of the candidates' use entries, plus one, that would make it live. */
  private readonly watchers: Int32Array;
  private readonly nextWatchers: Int32Array;
  private readonly watcherSlots: Int32Array;
  private end = 0;

  constructor(
    private readonly graph: Dependences,
    private readonly tracker: PressureTracker,
  ) {
    const { slotCount, uses, fn } = graph.table;
    this.blockers = fn.scratch.ints(slotCount);
    this.blockers.set(graph.blockers);
    this.changes = fn.scratch.ints(slotCount);
    this.watchers = fn.scratch.ints(tracker.liveness.segmentLimit);
    this.nextWatchers = fn.scratch.ints(uses.count + 1);
    this.watcherSlots = fn.scratch.ints(uses.count + 1);
  }

  /** Fills the region's part of `order`, at most once for each region, and returns its peak pressure. */
  find(region: Region, order: Int32Array): number {
    const { candidates, blockers, tracker } = this;
    const { start, end } = region;
    this.end = end;
    candidates.size = 0;
    tracker.begin(region);
    for (let slot = start; slot < end; slot++) if (blockers[slot] === 0) this.addCandidate(slot);
    if (region.hasAnchor) this.releaseAbove(end);
    for (let at = end - 1; at >= start; ) {
      const slot = end - candidates.pop();
      if (blockers[slot] === PLACED) continue;
      order[at--] = slot;
      this.place(slot);
    }
    return tracker.vectorPeak;
  }

  private place(slot: number): void {
    const { uses } = this.graph.table;
    const { watchers, tracker } = this;
    this.blockers[slot] = PLACED;
    tracker.place(slot);
    for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
      const segment = tracker.liveness.useSegments[use];
      for (let watcher = watchers[segment]; watcher !== 0; watcher = this.nextWatchers[watcher]) {
        const other = this.watcherSlots[watcher];
        if (this.blockers[other] === PLACED) continue;
        this.changes[other] -= 2;
        this.candidates.push(this.changes[other], this.end - other);
      }
      watchers[segment] = 0;
    }
    this.releaseAbove(slot);
  }

  private releaseAbove(slot: number): void {
    const { graph } = this;
    for (let edge = graph.firstEdge(slot); edge !== NO_EDGE; edge = graph.nextEdge(edge)) {
      if (--this.blockers[graph.target(edge)] === 0) this.addCandidate(graph.target(edge));
    }
  }

  private addCandidate(slot: number): void {
    const { uses } = this.graph.table;
    const { watchers, tracker } = this;
    for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
      const segment = tracker.liveness.useSegments[use];
      if (tracker.weights[segment] !== Count.Vector || tracker.isLive(segment)) continue;
      this.watcherSlots[use + 1] = slot;
      this.nextWatchers[use + 1] = watchers[segment];
      watchers[segment] = use + 1;
    }
    const added = vectorsIn(tracker.above(slot)) - vectorsIn(tracker.count);
    this.changes[slot] = 2 * added - (this.graph.latencies[slot] >= LDS_LATENCY ? 1 : 0);
    this.candidates.push(this.changes[slot], this.end - slot);
  }
}
