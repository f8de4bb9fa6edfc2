import { dwordsOf, firstUnit, type Reg, Unit } from "./registers.ts";

export const UNIT_WORDS: number = Unit.Count >> 5;

/** A set of register units, as bits. */
export class UnitSet {
  readonly words: number[] = new Array(UNIT_WORDS).fill(0);

  has(unit: number): boolean {
    return (this.words[unit >> 5] & (1 << unit)) !== 0;
  }

  hasAny(start: number, end: number): boolean {
    for (let unit = start; unit < end; unit++) if (this.has(unit)) return true;
    return false;
  }

  addRange(start: number, end: number): void {
    for (let unit = start; unit < end; unit = (unit | 31) + 1) {
      const count = Math.min(end - unit, 32 - (unit & 31));
      this.words[unit >> 5] |= (-1 >>> (32 - count)) << unit;
    }
  }

  add(reg: Reg): void {
    this.addRange(firstUnit(reg), firstUnit(reg) + dwordsOf(reg));
  }

  /** Adds every unit that `other` lacks. */
  addComplement(other: UnitSet): void {
    for (let word = 0; word < UNIT_WORDS; word++) this.words[word] |= ~other.words[word];
  }
}
