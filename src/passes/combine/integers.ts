/** Integer algebra on scalars. Constants move to the right, and outwards, where they meet and merge. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { Property } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_INST } from "../../mir/operands.ts";
import { constantDefinition } from "../../mir/queries.ts";
import { bitsOf, isScalar, s1, s32, s64 } from "../../mir/types.ts";
import { isPowerOfTwo, log2, lowMask } from "../../support/integers.ts";
import { CHANGED, forOpcodes, type Rewrite, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { narrowDemand } from "./demanded-bits.ts";

const NO_WRAP = InstFlag.NoSignedWrap | InstFlag.NoUnsignedWrap;

export function constantToTheRight(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  if (constantDefinition(fn, fn.reg(inst, 1)) === NO_INST || constantDefinition(fn, fn.reg(inst, 2)) !== NO_INST)
    return UNCHANGED;
  fn.swapOperands(inst, 1, 2);
  return CHANGED;
}

/** For `x op constant`, where the constant fits 32 bits. */
const byConstant =
  (rewrite: (b: Rewriter, inst: Inst, x: Reg, constant: number) => Reg): Rewrite =>
  (b, inst) => {
    const constant = b.constantAt(inst, 2);
    return constant === undefined ? UNCHANGED : rewrite(b, inst, b.operand(inst, 1), constant);
  };

/** (x op a) op b = x op (a op b). The inner constant expression folds when the walk reaches it. */
function mergeConstants(b: Rewriter, inst: Inst, flags: InstFlag = InstFlag.None): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  const inner = b.inner(inst, 1, opcode);
  if (b.constantAt(inner, 2) === undefined) return UNCHANGED;
  return b.binary(opcode, b.operand(inner, 1), b.binary(opcode, b.operand(inner, 2), b.operand(inst, 2)), flags);
}

const combineAdd = byConstant((b, inst, x, constant) => {
  if (constant === 0) return x;
  const inner = b.inner(inst, 1, Op.G_ADD);
  const first = b.constantAt(inner, 2);
  if (first === undefined) return UNCHANGED;
  // If neither step wraps, and the constants' own sum does not, then one step does not either.
  const isExact = Math.abs(first + constant) < 2 ** (bitsOf(b.fn.type(x)) - 1);
  return mergeConstants(b, inst, isExact ? b.fn.flags(inst) & b.fn.flags(inner) & NO_WRAP : InstFlag.None);
});

function combineSubtract(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const x = fn.reg(inst, 1);
  const y = fn.reg(inst, 2);
  if (x === y && isScalar(fn.type(x))) return b.constant(fn.type(x), 0);
  const constant = b.constantAt(inst, 2);
  if (constant === undefined || constant === -(2 ** (Math.min(32, bitsOf(fn.type(x))) - 1))) return UNCHANGED;
  return b.withConstant(Op.G_ADD, x, -constant, fn.flags(inst) & InstFlag.NoSignedWrap);
}

const combineMultiply = byConstant((b, inst, x, constant) => {
  if (constant === 0) return b.operand(inst, 2);
  if (constant === 1) return x;
  if (!b.allows(b.fn.type(x))) return UNCHANGED;
  if (constant === -1) return b.sub(b.constant(b.fn.type(x), 0), x);
  if (constant > 0 && isPowerOfTwo(constant)) return b.withConstant(Op.G_SHL, x, log2(constant), b.fn.flags(inst));
  return mergeConstants(b, inst);
});

const combineHighProduct = byConstant((b, inst, x, constant) => {
  if (constant === 0) return b.constant(b.typeAt(inst, 0), 0);
  const isWide = b.fn.opcode(inst) === Op.G_AMDGPU_UMUL_WIDE;
  return isWide && constant === 1 ? b.resize(x, s64, Op.G_ZEXT) : UNCHANGED;
});

const combineAnd = byConstant((b, inst, x, mask) => {
  if (mask === -1) return x;
  if (mask === 0) return b.operand(inst, 2);
  const type = b.fn.type(x);
  if (bitsOf(type) > 32) return mergeConstants(b, inst);
  const zeros = b.known.zeros(x);
  if ((zeros | mask) === -1) return x;
  if ((mask & ~zeros) === 0) return b.constant(type, 0);
  return mergeConstants(b, inst) || narrowDemand(b, inst, 1, mask);
});

const combineOr = byConstant((b, inst, x, constant) => {
  if (constant === 0) return x;
  if (constant === -1) return b.operand(inst, 2);
  // A sum can become part of an address.
  const isDisjoint = b.fn.hasFlag(inst, InstFlag.Disjoint) || (constant & ~b.known.zeros(x)) === 0;
  const isSum = isDisjoint && constant > 0 && !b.fn.is(Property.Legalized) && bitsOf(b.fn.type(x)) <= 64;
  return isSum ? b.binary(Op.G_ADD, x, b.operand(inst, 2), NO_WRAP) : mergeConstants(b, inst);
});

const combineXor = byConstant((b, inst, x, constant) => (constant === 0 ? x : mergeConstants(b, inst)));

function combineRepeated(b: Rewriter, inst: Inst): Reg {
  const x = b.operand(inst, 1);
  if (x !== b.operand(inst, 2) || !isScalar(b.fn.type(x))) return UNCHANGED;
  return b.fn.opcode(inst) === Op.G_XOR ? b.constant(b.fn.type(x), 0) : x;
}

function combineShift(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const opcode = fn.opcode(inst) as Op;
  const x = fn.reg(inst, 1);
  const type = fn.type(x);
  const bits = bitsOf(type);
  const count = b.constantAt(inst, 2);
  if (count === 0 || b.constantAt(inst, 1) === 0) return x;
  if (!isScalar(type) || type === s1) return UNCHANGED;
  if (opcode === Op.G_ASHR && b.known.isNonNegative(x)) return b.binary(Op.G_LSHR, x, fn.reg(inst, 2), fn.flags(inst));
  if (count === undefined || count < 0 || count >= bits) return UNCHANGED;
  if (opcode === Op.G_LSHR && b.known.unsignedBits(x) <= count) return b.constant(type, 0);
  if (opcode === Op.G_ASHR && b.known.signedBits(x) === 1) return x;

  const same = b.inner(inst, 1, opcode);
  const earlier = b.constantAt(same, 2);
  if (earlier !== undefined && earlier >= 0) {
    if (earlier + count < bits) return b.withConstant(opcode, fn.reg(same, 1), earlier + count);
    return opcode === Op.G_ASHR ? b.ashr(fn.reg(same, 1), bits - 1) : b.constant(type, 0);
  }
  if (type !== s32) return UNCHANGED;
  const opposite = b.inner(inst, 1, opcode === Op.G_SHL ? Op.G_LSHR : Op.G_SHL);
  if (b.constantAt(opposite, 2) === count) {
    const source = fn.reg(opposite, 1);
    if (opcode === Op.G_ASHR) return b.signExtendInRegister(source, 32 - count);
    return b.withConstant(Op.G_AND, source, opcode === Op.G_SHL ? -1 << count : -1 >>> count);
  }
  return narrowDemand(b, inst, 1, opcode === Op.G_SHL ? -1 >>> count : -1 << count);
}

/** A funnel with zeros on one side is a shift. */
function combineFunnel(b: Rewriter, inst: Inst): Reg {
  const count = b.constantAt(inst, 3);
  if (count === undefined || b.typeAt(inst, 0) !== s32) return UNCHANGED;
  const high = b.operand(inst, 1);
  const low = b.operand(inst, 2);
  if ((count & 31) === 0) return low;
  if (b.known.trailingZeros(high) >= (count & 31)) return b.lshr(low, count & 31);
  return b.known.unsignedBits(low) <= (count & 31) ? b.shl(high, 32 - (count & 31)) : UNCHANGED;
}

function combineSignExtendInRegister(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const x = fn.reg(inst, 1);
  const bits = fn.imm(inst, 2);
  if (fn.type(x) !== s32) return UNCHANGED;
  if (b.known.signedBits(x) <= bits) return x;
  const load = b.innerOnce(inst, 1, Op.G_ZEXTLOAD);
  if (load === NO_INST || 8 * (fn.memory(load)?.bytes ?? 0) !== bits) return narrowDemand(b, inst, 1, lowMask(bits));
  // The load gets a new result, so that nothing known of the old one is believed of it.
  const extended = fn.cloneReg(x);
  fn.setOpcode(load, Op.G_SEXTLOAD);
  fn.setReg(load, 0, extended);
  return extended;
}

function combineExtension(b: Rewriter, inst: Inst): Reg {
  const x = b.operand(inst, 1);
  const isZero = b.fn.hasFlag(inst, InstFlag.NonNegative) || (isScalar(b.fn.type(x)) && b.known.isNonNegative(x));
  return isZero ? b.convert(Op.G_ZEXT, b.typeAt(inst, 0), x) : UNCHANGED;
}

export const ordering: Rewrites = forOpcodes(
  [
    Op.G_ADD,
    Op.G_MUL,
    Op.G_AND,
    Op.G_OR,
    Op.G_XOR,
    Op.G_SMIN,
    Op.G_SMAX,
    Op.G_UMIN,
    Op.G_UMAX,
    Op.G_UMULH,
    Op.G_SMULH,
  ].concat([Op.G_AMDGPU_UMUL_WIDE, Op.G_AMDGPU_SMUL_WIDE, Op.G_FADD, Op.G_FMUL]),
  constantToTheRight,
);

export const integerIdentities: Rewrites = {
  [Op.G_ADD]: combineAdd,
  [Op.G_SUB]: combineSubtract,
  [Op.G_MUL]: combineMultiply,
  ...forOpcodes([Op.G_UMULH, Op.G_SMULH, Op.G_AMDGPU_UMUL_WIDE, Op.G_AMDGPU_SMUL_WIDE], combineHighProduct),
  [Op.G_AND]: (b, inst) => combineAnd(b, inst) || combineRepeated(b, inst),
  [Op.G_OR]: (b, inst) => combineOr(b, inst) || combineRepeated(b, inst),
  [Op.G_XOR]: (b, inst) => combineXor(b, inst) || combineRepeated(b, inst),
  ...forOpcodes([Op.G_SHL, Op.G_LSHR, Op.G_ASHR], combineShift),
  [Op.G_FSHR]: combineFunnel,
  [Op.G_SEXT_INREG]: combineSignExtendInRegister,
  [Op.G_SEXT]: combineExtension,
};
