/**
 * What is known about the bits of generic scalars of up to 64 bits: which are zero, and how many copy the sign.
 * Answers are worked out on demand, to a bounded depth, and remembered. Needs SSA form.
 */

import { Op } from "../isa/opcodes.ts";
import { isVirtual, type Reg } from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import { Input } from "../mir/function-info.ts";
import type { Inst } from "../mir/operands.ts";
import { constantOf, resultIndex } from "../mir/queries.ts";
import { bitsOf, isVector } from "../mir/types.ts";
import { lowMask, trailingZeros } from "../support/integers.ts";

const MAX_DEPTH = 8;
const ALIGNED_INPUTS = [Input.DispatchPointer, Input.KernargPointer, Input.ImplicitArgumentPointer];

enum Field {
  /** Bits above the value's width count as zero here and in `ZerosHigh`. */
  ZerosLow,
  ZerosHigh,
  /** At least 1, so 0 marks a register that has not been looked at. */
  SignBits,
  Size,
}

const isAlignedInput = ({ info }: MachineFunction, reg: Reg): boolean =>
  ALIGNED_INPUTS.some((input) => info.inputs[input]?.reg === reg);

const NO_FACTS = new Int32Array(0);

/** Lasts for one pass. */
export class KnownBits {
  private facts: Int32Array = NO_FACTS;

  constructor(private readonly fn: MachineFunction) {}

  /** The bits of the low word that are zero. */
  zeros(reg: Reg, depth = 0): number {
    return this.fact(reg, Field.ZerosLow, depth);
  }

  highZeros(reg: Reg, depth = 0): number {
    return this.fact(reg, Field.ZerosHigh, depth);
  }

  /** As an unsigned number, the value fits in this many bits. */
  unsignedBits(reg: Reg, depth = 0): number {
    if (bitsOf(this.fn.type(reg)) > 64) return bitsOf(this.fn.type(reg));
    const high = ~this.highZeros(reg, depth);
    return high !== 0 ? 64 - Math.clz32(high) : 32 - Math.clz32(~this.zeros(reg, depth));
  }

  /** As a signed number, the value fits in this many bits. */
  signedBits(reg: Reg, depth = 0): number {
    return bitsOf(this.fn.type(reg)) + 1 - this.fact(reg, Field.SignBits, depth);
  }

  isNonNegative(reg: Reg): boolean {
    return this.unsignedBits(reg) < bitsOf(this.fn.type(reg));
  }

  trailingZeros(reg: Reg, depth = 0): number {
    return trailingZeros(~this.zeros(reg, depth));
  }

  /** Whether no bit can be set in both, so that adding them is the same as `or`. */
  areDisjoint(a: Reg, b: Reg): boolean {
    return (this.zeros(a) | this.zeros(b)) === -1 && (this.highZeros(a) | this.highZeros(b)) === -1;
  }

  private fact(reg: Reg, field: Field, depth: number): number {
    const at = reg * Field.Size;
    if (at >= this.facts.length) this.grow();
    if (this.facts[at + Field.SignBits] === 0) this.learn(reg, depth + 1);
    return this.facts[at + field];
  }

  private grow(): void {
    const larger = this.fn.scratch.ints((this.fn.regLimit + (this.fn.regLimit >> 1) + 64) * Field.Size);
    larger.set(this.facts);
    this.facts = larger;
  }

  private learn(reg: Reg, depth: number): void {
    const type = this.fn.type(reg);
    const width = bitsOf(type);
    // Recorded first, so that a cycle through a phi ends here.
    this.record(reg, width, 0, 0, width);
    if (depth <= MAX_DEPTH && width <= 64 && width > 1 && !isVector(type)) this.derive(reg, width, depth);
  }

  /** `signedBits`: the value fits in that many. */
  private record(reg: Reg, width: number, zeros: number, highZeros: number, signedBits: number): void {
    const low = zeros | ~lowMask(width);
    const high = width <= 32 ? -1 : highZeros | ~lowMask(width - 32);
    const unsignedBits = high !== -1 ? 64 - Math.clz32(~high) : 32 - Math.clz32(~low);
    const at = reg * Field.Size;
    this.facts[at + Field.ZerosLow] = low;
    this.facts[at + Field.ZerosHigh] = high;
    this.facts[at + Field.SignBits] = width > 64 ? 1 : width + 1 - Math.min(width, signedBits, unsignedBits + 1);
  }

  /** For a result known only by its size and its trailing zeros. */
  private recordRange(reg: Reg, width: number, trailing: number, unsignedBits: number, signedBits: number): void {
    const highZeros = unsignedBits <= 32 ? -1 : ~lowMask(unsignedBits - 32);
    this.record(reg, width, lowMask(trailing) | ~lowMask(unsignedBits), highZeros, signedBits);
  }

  private derive(reg: Reg, width: number, depth: number): void {
    const { fn } = this;
    const inst = fn.definition(reg);
    const opcode = fn.opcode(inst);
    switch (opcode) {
      case Op.G_CONSTANT: {
        const low = fn.imm(inst, 1);
        const high = fn.high(inst, 1);
        const sign = high >> 31;
        const magnitude = high !== sign ? 64 - Math.clz32(high ^ sign) : 32 - Math.clz32(low ^ sign);
        this.record(reg, width, ~low, ~high, magnitude + 1);
        break;
      }
      case Op.G_AND:
      case Op.G_OR:
      case Op.G_XOR:
      case Op.G_SMIN:
      case Op.G_SMAX:
      case Op.G_UMAX:
        this.deriveEither(reg, width, fn.reg(inst, 1), fn.reg(inst, 2), opcode === Op.G_AND, depth);
        break;
      case Op.G_SELECT:
        this.deriveEither(reg, width, fn.reg(inst, 2), fn.reg(inst, 3), false, depth);
        break;
      case Op.G_PHI:
        if (fn.operandCount(inst) === 5) this.deriveEither(reg, width, fn.reg(inst, 1), fn.reg(inst, 3), false, depth);
        break;
      case Op.G_ADD:
      case Op.G_PTR_ADD:
      case Op.G_SUB:
      case Op.G_MUL:
      case Op.G_UMIN:
      case Op.G_UDIV:
      case Op.G_UREM:
      case Op.G_UMULH:
      case Op.G_AMDGPU_UMUL_WIDE:
        this.deriveArithmetic(reg, width, inst, depth);
        break;
      case Op.G_SHL:
      case Op.G_LSHR:
      case Op.G_ASHR:
        this.deriveShift(reg, width, inst, depth);
        break;
      case Op.G_ZEXTLOAD:
      case Op.G_SEXTLOAD: {
        const loaded = 8 * (fn.memory(inst)?.bytes ?? width);
        this.recordRange(
          reg,
          width,
          0,
          opcode === Op.G_ZEXTLOAD ? loaded : width,
          opcode === Op.G_ZEXTLOAD ? width : loaded,
        );
        break;
      }
      case Op.G_CTPOP:
      case Op.G_CTLZ:
      case Op.G_CTTZ:
        this.recordRange(reg, width, 0, 32 - Math.clz32(bitsOf(fn.type(fn.reg(inst, 1)))), width);
        break;
      case Op.G_FRAME_INDEX:
        this.recordRange(reg, width, trailingZeros(fn.info.stackObjects[fn.imm(inst, 1)]?.align ?? 1), 24, width);
        break;
      case Op.G_MERGE_VALUES:
        if (width === 64 && fn.operandCount(inst) === 3) {
          this.record(reg, width, this.zeros(fn.reg(inst, 1), depth), this.zeros(fn.reg(inst, 2), depth), width);
        }
        break;
      case Op.G_UNMERGE_VALUES:
        if (width === 32 && fn.operandCount(inst) === 3) this.deriveWord(reg, fn.reg(inst, 2), depth);
        break;
      case Op.COPY:
        if (width === 64 && isAlignedInput(fn, fn.reg(inst, 1))) this.recordRange(reg, width, 2, width, width);
        else if (isVirtual(fn.reg(inst, 1)) && bitsOf(fn.type(fn.reg(inst, 1))) > 0)
          this.deriveResized(reg, width, inst, depth);
        break;
      case Op.G_PTRTOINT:
      case Op.G_INTTOPTR:
      case Op.G_TRUNC:
      case Op.G_ANYEXT:
      case Op.G_ZEXT:
      case Op.G_SEXT:
      case Op.G_SEXT_INREG:
      case Op.G_ASSERT_ZEXT:
        if (isVirtual(fn.reg(inst, 1)) && bitsOf(fn.type(fn.reg(inst, 1))) > 0)
          this.deriveResized(reg, width, inst, depth);
        break;
    }
  }

  /** Each bit is one of the two operands' bits there, or zero. */
  private deriveEither(reg: Reg, width: number, a: Reg, b: Reg, isAnd: boolean, depth: number): void {
    const low = this.zeros(a, depth);
    const high = this.highZeros(a, depth);
    const signedBits = Math.max(this.signedBits(a, depth), this.signedBits(b, depth));
    if (isAnd) this.record(reg, width, low | this.zeros(b, depth), high | this.highZeros(b, depth), signedBits);
    else this.record(reg, width, low & this.zeros(b, depth), high & this.highZeros(b, depth), signedBits);
  }

  private deriveArithmetic(reg: Reg, width: number, inst: Inst, depth: number): void {
    const { fn } = this;
    const a = fn.reg(inst, 1);
    const b = fn.reg(inst, 2);
    const left = this.unsignedBits(a, depth);
    const right = this.unsignedBits(b, depth);
    const trailing = Math.min(this.trailingZeros(a, depth), this.trailingZeros(b, depth));
    const signedSum = Math.max(this.signedBits(a, depth), this.signedBits(b, depth)) + 1;
    switch (fn.opcode(inst)) {
      case Op.G_ADD:
      case Op.G_PTR_ADD:
        this.recordRange(reg, width, trailing, Math.max(left, right) + 1, signedSum);
        break;
      case Op.G_SUB:
        this.recordRange(reg, width, trailing, width, signedSum);
        break;
      case Op.G_MUL:
      case Op.G_AMDGPU_UMUL_WIDE: {
        const zeros = this.trailingZeros(a, depth) + this.trailingZeros(b, depth);
        const signedProduct =
          fn.opcode(inst) === Op.G_MUL ? this.signedBits(a, depth) + this.signedBits(b, depth) : width;
        this.recordRange(reg, width, zeros, left + right, signedProduct);
        break;
      }
      case Op.G_UMULH:
        this.recordRange(reg, width, 0, Math.max(0, left + right - width), width);
        break;
      default:
        this.recordRange(reg, width, 0, fn.opcode(inst) === Op.G_UDIV ? left : Math.min(left, right), width);
    }
  }

  private deriveShift(reg: Reg, width: number, inst: Inst, depth: number): void {
    const { fn } = this;
    const source = fn.reg(inst, 1);
    const opcode = fn.opcode(inst);
    const known = constantOf(fn, fn.reg(inst, 2));
    const count = known !== undefined && known >= 0 && known < width ? known : -1;
    const signedBits = this.signedBits(source, depth);
    const unsignedBits = this.unsignedBits(source, depth);
    if (opcode === Op.G_SHL) {
      const trailing = this.trailingZeros(source, depth) + Math.max(count, 0);
      if (count < 0) this.recordRange(reg, width, trailing, width, width);
      else if (width > 32) this.recordRange(reg, width, trailing, unsignedBits + count, signedBits + count);
      else this.record(reg, width, (this.zeros(source, depth) << count) | lowMask(count), 0, signedBits + count);
      return;
    }
    const least = Math.max(count, 0);
    const isLogical = opcode === Op.G_LSHR || unsignedBits < width;
    if (!isLogical) this.record(reg, width, 0, 0, Math.max(1, signedBits - least));
    else if (count < 0 || width > 32) this.recordRange(reg, width, 0, Math.max(0, unsignedBits - least), width);
    else this.record(reg, width, ~(~this.zeros(source, depth) >>> count), 0, width);
  }

  private deriveWord(reg: Reg, pair: Reg, depth: number): void {
    const signedBits = this.signedBits(pair, depth);
    if (resultIndex(this.fn, reg) === 0) this.record(reg, 32, this.zeros(pair, depth), 0, signedBits);
    else this.record(reg, 32, this.highZeros(pair, depth), 0, Math.max(1, signedBits - 32));
  }

  private deriveResized(reg: Reg, width: number, inst: Inst, depth: number): void {
    const { fn } = this;
    const opcode = fn.opcode(inst);
    const source = fn.reg(inst, 1);
    const zeros = this.zeros(source, depth);
    const highZeros = this.highZeros(source, depth);
    const signedBits = this.signedBits(source, depth);
    const hasCount = opcode === Op.G_SEXT_INREG || opcode === Op.G_ASSERT_ZEXT;
    const kept = hasCount ? fn.imm(inst, 2) : bitsOf(fn.type(source));
    if (opcode === Op.G_ASSERT_ZEXT) this.record(reg, width, zeros | ~lowMask(kept), highZeros, signedBits);
    else if (opcode === Op.G_ANYEXT) this.record(reg, width, zeros & lowMask(kept), 0, width);
    else if (opcode === Op.G_ZEXT) this.record(reg, width, zeros, highZeros, width);
    else if (kept >= width || this.unsignedBits(source, depth) < kept)
      this.record(reg, width, zeros, highZeros, signedBits);
    else this.record(reg, width, zeros & lowMask(kept), 0, Math.min(kept, signedBits));
  }
}
