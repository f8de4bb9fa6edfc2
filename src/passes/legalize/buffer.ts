/**
 * Typed buffer loads, as one opcode for raw and struct addressing:
 *
 *     data = G_AMDGPU_TBUFFER_LOAD_FORMAT descriptor, index, voffset, soffset, offset, format, policy, hasIndex
 */
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { Inst } from "../../mir/operands.ts";
import { immediateOperand, splitConstantOffset } from "../../mir/queries.ts";
import { elementBits, laneCount, s32, vector } from "../../mir/types.ts";
import type { Rewriter } from "../rewrite.ts";

export enum BufferOperand {
  Data,
  Descriptor,
  Index,
  VectorOffset,
  ScalarOffset,
  Offset,
  Format,
  Policy,
  HasIndex,
}

export function legalizeTypedBufferLoad(b: Rewriter, inst: Inst, name: string): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  if (fn.defCount(inst) !== 1 || elementBits(type) !== 32 || laneCount(type) > 4) {
    b.fail(`${name} is supported only for one to four 32-bit components`);
  }
  const hasIndex = name.includes(".struct.");
  const offsets = hasIndex ? 4 : 3;
  const descriptor = b.cast(fn.reg(inst, 2), vector(4, s32));
  const index = hasIndex ? fn.reg(inst, 3) : b.constant(s32, 0);
  const [base, offset] = splitBufferOffset(b, fn.reg(inst, offsets));
  b.define(Op.G_AMDGPU_TBUFFER_LOAD_FORMAT, type)
    .use(descriptor)
    .use(index)
    .use(base)
    .from(inst, offsets + 1);
  b.imm(offset)
    .imm(immediateOperand(fn, inst, offsets + 2))
    .imm(immediateOperand(fn, inst, offsets + 3));
  return b
    .imm(hasIndex ? -1 : 0)
    .memory(fn.memory(inst))
    .value();
}

/**
 * Moves what fits of a constant addend into the instruction. The rest is a round number that neighbouring accesses
 * can share. A negative register part would be out of bounds by itself, so then the whole addend stays there.
 */
function splitBufferOffset(b: Rewriter, offset: Reg): [Reg, number] {
  const [base, addend] = splitConstantOffset(b.fn, offset);
  const folded = addend < 0 ? 0 : addend & b.fn.target.maxBufferOffset;
  const rest = addend - folded;
  if (base === NO_REG) return [b.constant(s32, rest), folded];
  return [rest === 0 ? base : b.withConstant(Op.G_ADD, base, rest), folded];
}
