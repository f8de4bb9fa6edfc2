/**
 * One attempt to give each virtual register a physical one.
 *
 * Registers take their turns by urgency; then those whose hint is a free physical register; then the wider; then the
 * earlier. Each takes a hint if that is free, and otherwise the lowest aligned place that is free wherever each of its
 * lanes is live, or one a little higher in a bank that suits dual issue.
 */

import type { LaneTable } from "../../analysis/lane-table.ts";
import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import {
  admitsHighVgprs,
  classAlignment,
  classContains,
  classDwords,
  classFiles,
  type RegClass,
  SPILL_CLASS,
} from "../../isa/register-classes.ts";
import { File, physical, type Reg, Unit } from "../../isa/registers.ts";
import { UNIT_WORDS, UnitSet } from "../../isa/unit-set.ts";
import { sortedByKey } from "../../support/counting-sort.ts";
import type { Call } from "./calls.ts";
import { Hints, NO_HINT } from "./hints.ts";
import { ANY_BANK, Pairs } from "./pairs.ts";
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
const TURNS = (Urgency.Unspillable + 1) * WIDTHS;
/** How far above the lowest free place a register may go for its bank, if that adds to the registers in use. */
const BANK_REACH = 3;
/** So few VGPRs cost no occupancy. */
const FREE_VGPRS = 32;

export const baseOf = (file: File): Unit => ((31 - Math.clz32(file)) << 8) as Unit;

export class Assignment {
  /** By lane of a virtual register: its unit plus one, once it has one. */
  readonly units: Int32Array;
  /** The units that some operand has. */
  readonly used = new UnitSet();
  /** The units that no virtual register may take. */
  readonly forbidden = new UnitSet();
  readonly refused: Reg[] = [];
  private readonly table: LaneTable;
  private readonly timeline: Timeline;
  private readonly hints: Hints;
  private readonly pairs: Pairs | undefined;
  /** The registers by their turns, less hints. The scalar ones come first. */
  private readonly order: Int32Array;
  private readonly scalarCount: number = 0;
  /** The unit after the highest VGPR in use. */
  private vgprsEnd: number = Unit.Vgpr0 + FREE_VGPRS;

  /**
   * The units of `costly` have to be saved and restored, so a first use of one is a last resort.
   * If the function `isCrowded`, long lives go before wide ones, since they fit in no gaps either.
   */
  constructor(
    readonly liveness: Liveness,
    calls: readonly Call[],
    private readonly urgencies: ReadonlyMap<Reg, Urgency>,
    private readonly costly: UnitSet | undefined,
    isCrowded: boolean,
  ) {
    const { table } = liveness;
    const { fn, regs, regCount } = table;
    this.table = table;
    this.hints = new Hints(liveness);
    this.pairs = this.hints.pairs.length > 0 ? new Pairs(table, this.hints.pairs) : undefined;
    this.units = fn.scratch.ints(table.laneCount);
    this.timeline = new Timeline(fn.scratch, table.slotCount);
    for (let unit = 0; unit < Unit.Count; unit++) if (liveness.first(unit) !== NO_SEGMENT) this.take(unit, unit);
    for (const { slot, preserved } of calls) {
      for (let word = 0; word < UNIT_WORDS; word++) this.timeline.take(word, ~preserved.words[word], slot, slot + 1);
    }
    const turns = fn.scratch.ints(regCount);
    for (let index = 0; index < regCount; index++) {
      const regClass = fn.regClass(regs[index] as Reg);
      const calm = Urgency.Unspillable - this.urgencyOf(regs[index] as Reg);
      const isScalar = classFiles(regClass) <= File.Scalar;
      if (isScalar) this.scalarCount++;
      turns[index] =
        (isScalar ? 0 : TURNS) +
        calm * WIDTHS +
        WIDTHS -
        (isCrowded && calm > 0 ? this.bulk(regs[index] as Reg) : classDwords(regClass));
    }
    const order = sortedByKey(turns, 2 * TURNS);
    for (let turn = 0; turn < regCount; turn++) order[turn] = regs[order[turn]];
    this.order = order;
  }

  assignScalars(): void {
    this.assign(0, this.scalarCount);
  }

  assignVectors(): void {
    this.assign(this.scalarCount, this.order.length);
  }

  private assign(start: number, end: number): void {
    const { order, hints } = this;
    let turn = start;
    // Among the urgent, a hint could leave a wider register with no room.
    for (; turn < end && this.urgencyOf(order[turn] as Reg) !== Urgency.None; turn++)
      this.place(order[turn] as Reg, false);
    for (let at = turn; at < end; at++) if (hints.isFixed(order[at] as Reg)) this.place(order[at] as Reg, true);
    for (; turn < end; turn++) this.place(order[turn] as Reg, false);
  }

  /** From 1 to `WIDTHS`: rises with the logarithm of the room that it takes, in units times slots. */
  private bulk(reg: Reg): number {
    const { liveness, table } = this;
    const dwords = classDwords(table.fn.regClass(reg));
    let slots = 0;
    for (let lane = table.knownLane(reg), end = lane + dwords; lane < end; lane++) {
      for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
        slots += liveness.end(segment) - liveness.start(segment);
      }
    }
    return Math.max(1, 32 - Math.clz32(slots * dwords));
  }

  private urgencyOf(reg: Reg): Urgency {
    return this.urgencies.size > 0 ? (this.urgencies.get(reg) ?? Urgency.None) : Urgency.None;
  }

  private place(reg: Reg, needsHint: boolean): void {
    const { table, units } = this;
    const regClass = table.fn.regClass(reg);
    const lane = table.knownLane(reg);
    if (regClass === SPILL_CLASS || units[lane] !== 0) return;
    const dwords = classDwords(regClass);
    let unit = this.hintedPlace(reg, regClass, lane);
    if (unit === NO_UNIT && needsHint) return;
    if (unit === NO_UNIT && this.costly) unit = this.bestPlace(regClass, lane, this.costly);
    if (unit === NO_UNIT) unit = this.bestPlace(regClass, lane, undefined);
    if (unit === NO_UNIT) {
      this.refused.push(reg);
      return;
    }
    if (unit < Unit.Agpr0) this.vgprsEnd = Math.max(this.vgprsEnd, unit + dwords);
    for (let index = 0; index < dwords; index++) {
      units[lane + index] = unit + index + 1;
      this.take(lane + index, unit + index);
    }
  }

  private hintedPlace(reg: Reg, regClass: RegClass, lane: number): number {
    const { hints } = this;
    const dwords = classDwords(regClass);
    for (let hint = hints.first(reg); hint !== NO_HINT; hint = hints.next(hint)) {
      const unit = hints.unit(hint, this.units);
      if (unit < 0 || unit + dwords > Unit.Count || !classContains(regClass, physical(unit, dwords))) continue;
      if (this.fits(lane, dwords, unit)) return unit;
    }
    return NO_UNIT;
  }

  private bestPlace(regClass: RegClass, lane: number, avoided: UnitSet | undefined): number {
    const dwords = classDwords(regClass);
    const file = classFiles(regClass);
    const base = baseOf(file);
    const aligned = ALIGNED_STARTS[classAlignment(regClass)];
    const banks = this.pairs && file === File.Vector ? this.pairs.pattern(lane, dwords, this.units) : ANY_BANK;
    const suited = Math.imul(banks, 0x11111111);
    let lowest = NO_UNIT;
    let end = file === File.Scalar ? Unit.VccLo : base + (admitsHighVgprs(regClass) ? 256 : 128);
    for (let word = base >> 5; word << 5 < end; word++) {
      const barred = this.forbidden.words[word] | (avoided ? avoided.words[word] & ~this.used.words[word] : 0);
      let starts = lowest === NO_UNIT ? aligned : aligned & suited;
      for (let index = 0; index < dwords && starts !== 0; index++)
        starts &= ~(this.taken(lane + index, word, barred) >>> index);
      // Only a tuple that runs on into the next word is still in doubt.
      for (; starts !== 0; starts &= starts - 1) {
        const bit = 31 - Math.clz32(starts & -starts);
        const unit = (word << 5) + bit;
        if (unit + dwords > end) return lowest;
        if (bit + dwords > 32 && !this.fits(lane, dwords, unit)) continue;
        if (suited & (1 << bit)) return unit;
        if (lowest !== NO_UNIT) continue;
        lowest = unit;
        end = Math.min(end, Math.max(this.vgprsEnd, unit + dwords + BANK_REACH));
      }
    }
    return lowest;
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
