/** Follows the number of live registers while a region is placed from the bottom up. */
import type { LaneTable } from "../../analysis/lane-table.ts";
import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { File } from "../../isa/registers.ts";
import type { Region } from "./dependences.ts";

/** A *count* holds both kinds of register, so that one addition follows both. AGPRs count if they take VGPRs' room. */
export enum Count {
  Vector = 1,
  Scalar = 1 << 20,
}

export const vectorsIn = (count: number): number => count & (Count.Scalar - 1);
/** Wraps around with thousands of live scalars, where no order can help anyway. */
export const scalarsIn = (count: number): number => count >>> 20;

export class PressureTracker {
  count = 0;
  vectorPeak = 0;
  scalarPeak = 0;
  /** By segment: its count, if something reads it. */
  readonly weights: Int32Array;
  /** By slot: the count after it, in the original order. */
  private readonly original: Int32Array;
  /** By slot: the count of its results. */
  private readonly results: Int32Array;
  private readonly table: LaneTable;
  /** By segment: the walk in which it last became live. */
  private readonly liveIn: Int32Array;
  private walk = 0;
  private end = 0;

  constructor(readonly liveness: Liveness) {
    const { table } = liveness;
    const { scratch, target } = table.fn;
    const original = scratch.ints(table.slotCount + 1);
    const results = scratch.ints(table.slotCount + 1);
    const weights = scratch.ints(liveness.segmentLimit);
    const vectorFiles = target.hasUnifiedRegisterFile ? File.Vector | File.Accumulator : File.Vector;
    for (let lane = 0; lane < table.laneCount; lane++) {
      if (liveness.first(lane) === NO_SEGMENT) continue;
      const file = table.fileOf(lane);
      const weight = file === File.Scalar ? Count.Scalar : file & vectorFiles ? Count.Vector : 0;
      for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
        if (liveness.isDead(segment)) continue;
        weights[segment] = weight;
        original[liveness.start(segment)] += weight;
        original[liveness.end(segment)] -= weight;
      }
    }
    for (let slot = 0, def = 0; slot < table.slotCount; slot++) {
      for (const end = table.defs.starts[slot + 1]; def < end; def++)
        results[slot] += weights[liveness.defSegments[def]];
      original[slot + 1] += original[slot];
    }
    this.table = table;
    this.original = original;
    this.results = results;
    this.weights = weights;
    this.liveIn = scratch.ints(liveness.segmentLimit);
  }

  /** Sets the peaks to those of the original order. */
  measure({ start, end }: Region): void {
    this.vectorPeak = this.scalarPeak = 0;
    for (let slot = start - 1; slot < end; slot++) this.reach(this.original[slot]);
  }

  /** Starts a walk just after the region's last movable instruction. */
  begin({ end }: Region): void {
    this.walk++;
    this.end = end;
    this.vectorPeak = this.scalarPeak = 0;
    this.reach(this.original[end - 1]);
  }

  isLive(segment: number): boolean {
    return this.liveIn[segment] === this.walk || this.liveness.end(segment) >= this.end;
  }

  /** The count above the instruction, if it were placed. A lane that it reads twice counts twice. */
  above(slot: number): number {
    const { starts } = this.table.uses;
    let count = (this.count - this.results[slot]) | 0;
    for (let use = starts[slot], end = starts[slot + 1]; use < end; use++) {
      const segment = this.liveness.useSegments[use];
      if (!this.isLive(segment)) count = (count + this.weights[segment]) | 0;
    }
    return count;
  }

  place(slot: number): void {
    const { starts } = this.table.uses;
    let count = (this.count - this.results[slot]) | 0;
    for (let use = starts[slot], end = starts[slot + 1]; use < end; use++) {
      const segment = this.liveness.useSegments[use];
      if (this.isLive(segment)) continue;
      this.liveIn[segment] = this.walk;
      count = (count + this.weights[segment]) | 0;
    }
    this.reach(count);
  }

  private reach(count: number): void {
    this.count = count;
    this.vectorPeak = Math.max(this.vectorPeak, vectorsIn(count));
    this.scalarPeak = Math.max(this.scalarPeak, scalarsIn(count));
  }
}
