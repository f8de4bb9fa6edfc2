/** Finds an earlier instruction that computes the same value: a hash set of instructions, by their operands. */
import type { MachineFunction } from "./function.ts";
import { type Inst, Kind, NO_INST } from "./operands.ts";

export class ValueTable {
  /** Pairs of a hash and an instruction, with open addressing. */
  private slots: Int32Array;
  private used = 0;

  constructor(
    private readonly fn: MachineFunction,
    expected: number,
  ) {
    this.slots = fn.scratch.ints(4 << (32 - Math.clz32(expected + 7)));
  }

  /**
   * The last instruction entered that is equal to `inst`, or `NO_INST`. `inst` takes its place in the table,
   * unless `isUsable` accepts it.
   */
  enter(inst: Inst, isUsable: (earlier: Inst, inst: Inst) => boolean): Inst {
    const hash = this.hash(inst);
    const { slots } = this;
    const mask = slots.length - 2;
    let at = (hash << 1) & mask;
    for (; slots[at + 1] !== NO_INST; at = (at + 2) & mask) {
      const earlier = slots[at + 1] as Inst;
      if (slots[at] !== hash || !this.areEqual(earlier, inst)) continue;
      if (earlier !== inst && isUsable(earlier, inst)) return earlier;
      slots[at + 1] = inst;
      return NO_INST;
    }
    slots[at] = hash;
    slots[at + 1] = inst;
    if (++this.used * 3 > slots.length) this.grow();
    return NO_INST;
  }

  private hash(inst: Inst): number {
    const { fn } = this;
    let hash: number = fn.opcode(inst);
    for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
      hash = Math.imul(hash ^ (fn.isUse(inst, index) ? fn.reg(inst, index) : this.key(inst, index)), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  /** A result counts only by its type. */
  private key(inst: Inst, index: number): number {
    const { fn } = this;
    const kind = fn.kind(inst, index);
    if (kind === Kind.Register) return fn.isDef(inst, index) ? fn.type(fn.reg(inst, index)) : fn.reg(inst, index);
    return kind >= Kind.Global
      ? fn.nameOperand(inst, index).length
      : fn.imm(inst, index) ^ Math.imul(fn.high(inst, index), 31);
  }

  /** An erased instruction has no operands, and so equals none. */
  private areEqual(a: Inst, b: Inst): boolean {
    const { fn } = this;
    const count = fn.operandCount(a);
    if (fn.opcode(a) !== fn.opcode(b) || count !== fn.operandCount(b)) return false;
    for (let index = 0; index < count; index++) {
      const kind = fn.kind(a, index);
      if (kind !== fn.kind(b, index) || this.key(a, index) !== this.key(b, index)) return false;
      if (kind === Kind.Register) continue;
      if (fn.high(a, index) !== fn.high(b, index)) return false;
      if (kind >= Kind.Global && fn.nameOperand(a, index) !== fn.nameOperand(b, index)) return false;
    }
    return true;
  }

  private grow(): void {
    const old = this.slots;
    const slots = this.fn.scratch.ints(old.length * 4);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === NO_INST) continue;
      let at = (old[from] << 1) & mask;
      while (slots[at + 1] !== NO_INST) at = (at + 2) & mask;
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
