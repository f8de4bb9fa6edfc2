/** Numbers the homes of spilled values, so that two whose lives do not overlap share a number. */
import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { File, type Reg } from "../../isa/registers.ts";
import { Heap } from "../../support/heap.ts";

export class HomeNumbers {
  /** By home. Those of scalar and of vector registers are numbered apart. */
  readonly numbers = new Map<Reg, number>();
  readonly scalarCount: number;
  readonly vectorCount: number;

  constructor(
    private readonly liveness: Liveness,
    readonly files: ReadonlyMap<Reg, File>,
  ) {
    this.scalarCount = this.number(File.Scalar);
    this.vectorCount = this.number(File.Vector | File.Accumulator);
  }

  /** A linear scan, which takes each home to be live from its first slot to its last. */
  private number(files: File): number {
    const { liveness } = this;
    const lives: { home: Reg; start: number; end: number }[] = [];
    for (const [home, file] of this.files) {
      if (!(file & files)) continue;
      const life = { home, start: liveness.table.slotCount, end: 0 };
      const lane = liveness.table.firstLane(home);
      for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
        life.start = Math.min(life.start, liveness.start(segment));
        life.end = Math.max(life.end, liveness.end(segment));
      }
      lives.push(life);
    }
    if (lives.length === 0) return 0;
    const byEnd = new Heap();
    for (const { home, start, end } of lives.sort((a, b) => a.start - b.start)) {
      const number = byEnd.size > 0 && byEnd.topKey <= start ? byEnd.pop() : byEnd.size;
      byEnd.push(end, number);
      this.numbers.set(home, number);
    }
    return byEnd.size;
  }
}
