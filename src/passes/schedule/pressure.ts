/** Follows the number of live registers while a region is placed from the bottom up. */
import type { LaneTable } from "../../analysis/lane-table.ts";
import type { Liveness } from "../../analysis/liveness.ts";
import type { File } from "../../isa/registers.ts";
import type { Region } from "./dependences.ts";

export class PressureTracker {
  current = 0;
  peak = 0;
  /** By slot, in the original order. */
  readonly original: Int32Array;
  private readonly table: LaneTable;
  /** By segment: the walk in which it last became live. */
  private readonly liveIn: Int32Array;
  private walk = 0;
  private end = 0;

  constructor(
    readonly liveness: Liveness,
    private readonly files: File,
  ) {
    this.table = liveness.table;
    this.original = liveness.pressure(files);
    this.liveIn = this.table.fn.scratch.ints(liveness.segmentLimit);
  }

  originalPeak({ start, end }: Region): number {
    let peak = 0;
    for (let slot = start - 1; slot < end; slot++) peak = Math.max(peak, this.original[slot]);
    return peak;
  }

  /** Starts a walk just after the region's last movable instruction. */
  begin({ end }: Region): void {
    const { liveness, table } = this;
    this.walk++;
    this.end = end;
    this.current = this.original[end - 1];
    for (let def = table.defs.starts[end - 1]; def < table.defs.starts[end]; def++) {
      if (this.counts(table.defs.lanes[def]) && liveness.isDead(liveness.defSegments[def])) this.current--;
    }
    this.peak = this.current;
  }

  counts(lane: number): boolean {
    return (this.table.fileOf(lane) & this.files) !== 0;
  }

  isLive(segment: number): boolean {
    return this.liveIn[segment] === this.walk || this.liveness.end(segment) >= this.end;
  }

  /** What placing the instruction would add. A lane that it reads twice counts twice. */
  change(slot: number): number {
    const { uses } = this.table;
    let change = -this.freed(slot);
    for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
      if (this.counts(uses.lanes[use]) && !this.isLive(this.liveness.useSegments[use])) change++;
    }
    return change;
  }

  place(slot: number): void {
    const { uses } = this.table;
    this.current -= this.freed(slot);
    for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
      const segment = this.liveness.useSegments[use];
      if (!this.counts(uses.lanes[use]) || this.isLive(segment)) continue;
      this.liveIn[segment] = this.walk;
      this.current++;
    }
    if (this.current > this.peak) this.peak = this.current;
  }

  private freed(slot: number): number {
    const { defs } = this.table;
    let count = 0;
    for (let def = defs.starts[slot]; def < defs.starts[slot + 1]; def++) {
      if (this.counts(defs.lanes[def]) && !this.liveness.isDead(this.liveness.defSegments[def])) count++;
    }
    return count;
  }
}
