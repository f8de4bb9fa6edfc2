/** Turns copies that happen at once into a sequence in which none overwrites what a later one reads. */
import { partClass } from "../../isa/register-classes.ts";
import { isVirtual, partOf, type Reg, subReg } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import { lanesOf } from "../../mir/moves.ts";

/** A *place* is one lane of a register, as a number. */
export const placeOf = (reg: Reg, offset: number): number => reg * 32 + offset;
export const regAt = (place: number): Reg => (place >> 5) as Reg;

export class ParallelCopy {
  /** Triples of a destination, a source and a width. */
  private readonly copies: number[] = [];
  /** By register: the last batch that writes some lane of it. */
  private readonly writtenIn: Int32Array;
  private batch = 1;

  constructor(private readonly builder: Builder) {
    this.writtenIn = builder.fn.scratch.ints(builder.fn.regLimit);
  }

  add(to: number, from: number, dwords: number): void {
    this.copies.push(to, from, dwords);
    this.writtenIn[regAt(to)] = this.batch;
  }

  /** Emits the copies at the builder's cursor, and forgets them. */
  flush(): void {
    const { copies } = this;
    if (copies.length === 0) return;
    if (this.readsWhatItWrites()) this.emitInSafeOrder();
    else for (let at = 0; at < copies.length; at += 3) this.emit(copies[at], copies[at + 1], copies[at + 2]);
    copies.length = 0;
    this.batch++;
  }

  private readsWhatItWrites(): boolean {
    const { copies } = this;
    if (copies.length === 3) return false;
    for (let at = 1; at < copies.length; at += 3) {
      if (copies[at] > 0 && this.writtenIn[regAt(copies[at])] === this.batch) return true;
    }
    return false;
  }

  /** Goes lane by lane, writing each once nothing is left to read it. What remains then is cycles. */
  private emitInSafeOrder(): void {
    const { copies } = this;
    const { fn } = this.builder;
    const sources = new Map<number, number>();
    const readers = new Map<number, number>();
    for (let at = 0; at < copies.length; at += 3) {
      for (let lane = 0; lane < copies[at + 2]; lane++) {
        if (sources.has(copies[at] + lane)) continue;
        const from = copies[at + 1] + lane;
        sources.set(copies[at] + lane, from);
        readers.set(from, (readers.get(from) ?? 0) + 1);
      }
    }
    const emitChain = (start: number, saved: number): void => {
      for (let to = start, from = sources.get(to); from !== undefined; to = from, from = sources.get(to)) {
        if (readers.get(to)) return;
        this.emit(to, from === start ? saved : from, 1);
        sources.delete(to);
        readers.set(from, (readers.get(from) ?? 1) - 1);
      }
    };
    for (const to of sources.keys()) emitChain(to, to);
    for (const to of sources.keys()) {
      const saved = placeOf(fn.newRegOfClass(partClass(fn.regClass(regAt(to)), subReg(0))), 0);
      this.emit(saved, to, 1);
      readers.set(to, 0);
      emitChain(to, saved);
    }
  }

  private emit(to: number, from: number, dwords: number): void {
    const { builder } = this;
    const { fn } = builder;
    const source = regAt(from);
    const copy = isVirtual(source)
      ? builder.copy(regAt(to), source, lanesOf(fn, source, from & 31, dwords))
      : builder.copy(regAt(to), partOf(source, subReg(from & 31, dwords)));
    fn.setSubReg(copy, 0, lanesOf(fn, regAt(to), to & 31, dwords));
  }
}
