/**
 * One attempt to give each virtual register a physical one.
 *
 * Registers take their turns by urgency; then those with a hint; then the wider; then the earlier. Each takes its
 * hint if that is free, and otherwise the lowest aligned place that is free wherever each of its lanes is live.
 */
import type { LaneTable } from "../../analysis/lane-table.ts";
import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { admitsHighVgprs, classAlignment, classDwords, classFiles } from "../../isa/register-classes.ts";
import { File, type Reg, Unit } from "../../isa/registers.ts";
import { UNIT_WORDS, UnitSet } from "../../isa/unit-set.ts";
import { sortedByKey } from "../../support/counting-sort.ts";
import type { Call } from "./calls.ts";
import { Hints, NO_HINT } from "./hints.ts";
import { Timeline } from "./timeline.ts";

/** Rises each time that a register finds no room. */
export enum Urgency {
  None,
  Refused,
  /** Lives only around one instruction, so spilling it gains nothing. */
  Unspillable,
}

const NO_UNIT = -1;
/** By alignment: the units of a word at which a register may start. */
const ALIGNED_STARTS: readonly number[] = [0, -1, 0x55555555, 0, 0x11111111];
const WIDTHS = 32;

export const baseOf = (file: File): Unit => ((31 - Math.clz32(file)) << 8) as Unit;

export class Assignment {
  /** By register: its first unit. */
  readonly units: Int32Array;
  /** The units that some operand has. */
  readonly used = new UnitSet();
  /** The units that no virtual register may take. */
  readonly forbidden = new UnitSet();
  readonly refused: Reg[] = [];
  private readonly table: LaneTable;
  private readonly timeline: Timeline;
  private readonly hints: Hints;
  private readonly order: Int32Array;

  /** The units of `costly` have to be saved and restored, so a first use of one is a last resort. */
  constructor(
    readonly liveness: Liveness,
    calls: readonly Call[],
    urgencies: ReadonlyMap<Reg, Urgency>,
    private readonly costly: UnitSet | undefined,
  ) {
    const { table } = liveness;
    const { fn, regs } = table;
    const hints = new Hints(liveness);
    this.table = table;
    this.hints = hints;
    this.units = fn.scratch.ints(fn.regLimit);
    this.timeline = new Timeline(fn.scratch, table.slotCount);
    for (let unit = 0; unit < Unit.Count; unit++) if (liveness.first(unit) !== NO_SEGMENT) this.take(unit, unit);
    for (const { slot, preserved } of calls) {
      for (let word = 0; word < UNIT_WORDS; word++) this.timeline.take(word, ~preserved.words[word], slot, slot + 1);
    }
    const turns = fn.scratch.ints(regs.length);
    for (let index = 0; index < regs.length; index++) {
      const reg = regs[index];
      const calm = Urgency.Unspillable - (urgencies.size > 0 ? (urgencies.get(reg) ?? Urgency.None) : Urgency.None);
      // Among the unspillable, a hint could leave a wider register with no room.
      const lacksHint = hints.first(reg) === NO_HINT || calm === 0 ? 1 : 0;
      turns[index] = (calm * 2 + lacksHint) * WIDTHS + WIDTHS - classDwords(fn.regClass(reg));
    }
    this.order = sortedByKey(turns, (Urgency.Unspillable + 1) * 2 * WIDTHS);
  }

  assign(files: File): void {
    const { order, table, refused } = this;
    for (let turn = 0; turn < order.length; turn++) {
      const reg = table.regs[order[turn]];
      const regClass = table.fn.regClass(reg);
      if (!(classFiles(regClass) & files)) continue;
      const lane = table.firstLane(reg);
      const dwords = classDwords(regClass);
      let unit = this.hintedPlace(reg, lane, dwords);
      if (unit === NO_UNIT && this.costly) unit = this.lowestPlace(reg, lane, this.costly);
      if (unit === NO_UNIT) unit = this.lowestPlace(reg, lane, undefined);
      if (unit === NO_UNIT) {
        refused.push(reg);
        continue;
      }
      this.units[reg] = unit;
      for (let index = 0; index < dwords; index++) this.take(lane + index, unit + index);
    }
  }

  private hintedPlace(reg: Reg, lane: number, dwords: number): number {
    const { hints } = this;
    for (let hint = hints.first(reg); hint !== NO_HINT; hint = hints.next(hint)) {
      if (this.fits(lane, dwords, hints.unit(hint))) return hints.unit(hint);
    }
    return NO_UNIT;
  }

  private lowestPlace(reg: Reg, lane: number, avoided: UnitSet | undefined): number {
    const regClass = this.table.fn.regClass(reg);
    const dwords = classDwords(regClass);
    const file = classFiles(regClass);
    const base = baseOf(file);
    const end = file === File.Scalar ? Unit.VccLo : base + (admitsHighVgprs(regClass) ? 256 : 128);
    for (let word = base >> 5; word << 5 < end; word++) {
      const barred = this.forbidden.words[word] | (avoided ? avoided.words[word] & ~this.used.words[word] : 0);
      let starts = ALIGNED_STARTS[classAlignment(regClass)];
      for (let index = 0; index < dwords && starts !== 0; index++)
        starts &= ~(this.taken(lane + index, word, barred) >>> index);
      // Only a tuple that runs on into the next word is still in doubt.
      for (; starts !== 0; starts &= starts - 1) {
        const bit = 31 - Math.clz32(starts & -starts);
        const unit = (word << 5) + bit;
        if (unit + dwords > end) return NO_UNIT;
        if (bit + dwords <= 32 || this.fits(lane, dwords, unit)) return unit;
      }
    }
    return NO_UNIT;
  }

  private fits(lane: number, dwords: number, first: number): boolean {
    if (first >> 8 !== (first + dwords - 1) >> 8) return false;
    for (let index = 0; index < dwords; index++) {
      const word = (first + index) >> 5;
      if (this.taken(lane + index, word, this.forbidden.words[word]) & (1 << (first + index))) return false;
    }
    return true;
  }

  /** `barred`, and the units of `word` that are taken somewhere in the lane's life. */
  private taken(lane: number, word: number, barred: number): number {
    const { liveness, timeline } = this;
    let taken = barred;
    for (let segment = liveness.first(lane); segment !== NO_SEGMENT && taken !== -1; segment = liveness.next(segment)) {
      taken |= timeline.taken(word, liveness.start(segment), liveness.end(segment));
    }
    return taken;
  }

  private take(lane: number, unit: number): void {
    const { liveness, timeline } = this;
    this.used.words[unit >> 5] |= 1 << unit;
    for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
      timeline.take(unit >> 5, 1 << unit, liveness.start(segment), liveness.end(segment));
    }
  }
}
