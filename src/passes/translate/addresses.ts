/** `getelementptr` as additions to a pointer. */
import type { Value } from "../../ir/body.ts";
import { type Constant, ConstantKind, signedValue } from "../../ir/constants.ts";
import { InstructionFlag } from "../../ir/instructions.ts";
import type { IrType } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { InstFlag } from "../../mir/operands.ts";
import { elementBits, isVector, laneCount, s32, s64, type Type, vector } from "../../mir/types.ts";
import type { Translator } from "./translator.ts";

/** Constant indices add up to one last offset, which an addressing mode may take. */
export function elementAddress(
  t: Translator,
  type: Type,
  base: Reg,
  sourceType: IrType,
  indices: readonly (Value | Constant)[],
  irFlags: InstructionFlag,
): Reg {
  const { b } = t;
  const offsetType = vector(laneCount(type), elementBits(type) === 64 ? s64 : s32);
  // Moving constants to the end changes the partial sums, which only the unsigned promise survives.
  const flags = irFlags & (InstructionFlag.NoUnsignedWrap | (indices.length === 1 ? InstructionFlag.NoSignedWrap : 0));
  let address = spread(t, base, type);
  let offset = 0;
  let current = sourceType;
  for (let level = 0; level < indices.length; level++) {
    const index = indices[level];
    const known = smallConstant(typeof index === "number" ? t.body.constant(index) : index);
    const stride = level === 0 ? current.allocSize : current.element.allocSize;
    const step = known === undefined || level > 0 ? known && current.memberOffset(known) : known * stride;
    if (step !== undefined && Number.isSafeInteger(offset + step)) {
      offset += step;
    } else {
      const wide = b.resize(spread(t, t.regOf(index), type), offsetType, Op.G_SEXT);
      const inBounds = irFlags & InstructionFlag.InBounds ? InstFlag.InBounds : InstFlag.None;
      address = b.binary(Op.G_PTR_ADD, address, scale(t, wide, stride, flags as InstFlag), flags | inBounds);
    }
    if (level > 0) current = current.memberType(known ?? 0);
  }
  if (offset === 0) return address;
  const bytes = b.constant(offsetType, offset | 0, Math.floor(offset / 2 ** 32));
  return b.binary(Op.G_PTR_ADD, address, bytes, flags as InstFlag);
}

function smallConstant(constant: Constant | undefined): number | undefined {
  if (constant?.kind === ConstantKind.Splat) return smallConstant(constant.element);
  if (constant?.kind === ConstantKind.Zero) return 0;
  if (constant?.kind !== ConstantKind.Integer || constant.wide !== undefined) return undefined;
  return Number.isSafeInteger(signedValue(constant)) ? signedValue(constant) : undefined;
}

/** A scalar operand of a vector of addresses counts for each lane. */
function spread(t: Translator, reg: Reg, addresses: Type): Reg {
  const type = t.fn.type(reg);
  return isVector(addresses) && !isVector(type) ? t.b.splat(vector(laneCount(addresses), type), reg) : reg;
}

function scale(t: Translator, index: Reg, stride: number, flags: InstFlag): Reg {
  const { b } = t;
  if (stride === 1) return index;
  const shift = 31 - Math.clz32(stride);
  if (stride === 1 << shift) return b.withConstant(Op.G_SHL, index, shift, flags);
  return b.binary(Op.G_MUL, index, b.constant(t.fn.type(index), stride | 0, Math.floor(stride / 2 ** 32)), flags);
}
