/** Float algebra. Each rewrite is exact, or names the fast-math flag that allows it. */

import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_INST, NO_USE, Predicate } from "../../mir/operands.ts";
import { inversePredicate } from "../../mir/predicates.ts";
import { definedBy, floatConstantOf, floatFormatOf, operandRegs } from "../../mir/queries.ts";
import { elementBits, s16, s32 } from "../../mir/types.ts";
import { roundTo } from "../../support/floats.ts";
import { isCanonical, keepsDenormals, multiplyAddOpcode } from "../floats.ts";
import { type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

const negate = (b: Rewriter, x: Reg): Reg => b.unary(Op.G_FNEG, x);

/** A product with more users than this is left for them to share. */
const MAX_FUSED_USERS = 4;

/** `G_FMAD` rounds as the two operations do. */
const mayFuse = (fn: MachineFunction, inst: Inst, fused: Op): boolean =>
  fused === Op.G_FMAD || fn.hasFlag(inst, InstFlag.AllowContract);

/** The product that is operand `index` of `sum`, if fusing is allowed and lets the multiplication go. */
function fusableProduct(b: Rewriter, sum: Inst, index: number, fused: Op): Inst {
  const { fn } = b;
  const product = b.inner(sum, index, Op.G_FMUL);
  if (product === NO_INST || !mayFuse(fn, product, fused)) return NO_INST;
  let users = 0;
  for (let use = fn.firstUse(fn.reg(product, 0)); use !== NO_USE; use = fn.nextUse(use)) {
    const opcode = fn.opcode(fn.user(use));
    if (
      ++users > MAX_FUSED_USERS ||
      (opcode !== Op.G_FADD && opcode !== Op.G_FSUB) ||
      !mayFuse(fn, fn.user(use), fused)
    )
      return NO_INST;
  }
  return product;
}

function fuse(b: Rewriter, sum: Inst): Reg {
  const { fn } = b;
  const fused = multiplyAddOpcode(fn, b.typeAt(sum, 0), fn.hasFlag(sum, InstFlag.AllowContract));
  if (fused === undefined) return UNCHANGED;
  const isDifference = fn.opcode(sum) === Op.G_FSUB;
  for (let index = 1; index <= 2; index++) {
    const product = fusableProduct(b, sum, index, fused);
    if (product === NO_INST) continue;
    const factor = fn.reg(product, 1);
    const addend = fn.reg(sum, 3 - index);
    return b.ternary(
      fused,
      isDifference && index === 2 ? negate(b, factor) : factor,
      fn.reg(product, 2),
      isDifference && index === 1 ? negate(b, addend) : addend,
      fn.flags(sum) & fn.flags(product),
    );
  }
  return UNCHANGED;
}

/** Only -0 leaves every number as it is, since -0 + 0 is 0. */
function combineSum(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const constant = floatConstantOf(fn, fn.reg(inst, 2));
  const neutral = fn.opcode(inst) === Op.G_FADD ? -0 : 0;
  if (constant === 0 && (Object.is(constant, neutral) || fn.hasFlag(inst, InstFlag.NoSignedZeros)))
    return fn.reg(inst, 1);
  return fuse(b, inst);
}

function combineProduct(b: Rewriter, inst: Inst): Reg {
  const constant = floatConstantOf(b.fn, b.operand(inst, 2));
  if (constant === 1) return b.operand(inst, 1);
  return constant === -1 ? negate(b, b.operand(inst, 1)) : UNCHANGED;
}

/** The hardware's reciprocal root is good to an ulp but flushes `float` denormals, which `afn` or the mode must allow. */
function divideByRoot(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const root = b.innerOnce(inst, 2, Op.G_FSQRT);
  if (root === NO_INST || !(type === s32 || (type === s16 && fn.target.has16BitInstructions))) return UNCHANGED;
  const flags = fn.flags(inst);
  const isReciprocal = floatConstantOf(fn, fn.reg(inst, 1)) === 1;
  const isAccurateEnough = type === s16 || (flags & InstFlag.Within1Ulp && !keepsDenormals(fn, type));
  const mayApproximate =
    flags & InstFlag.ApproximateFunctions && flags & (InstFlag.AllowContract | InstFlag.AllowReciprocal);
  const mayContract = isReciprocal && isAccurateEnough && flags & fn.flags(root) & InstFlag.AllowContract;
  if (!mayApproximate && !mayContract) return UNCHANGED;
  const reciprocal = b.intrinsic("llvm.amdgcn.rsq", type, fn.reg(root, 1));
  return isReciprocal ? reciprocal : b.binary(Op.G_FMUL, fn.reg(inst, 1), reciprocal, flags);
}

/** The float in every lane. */
export function splatOf(fn: MachineFunction, reg: Reg): number | undefined {
  const lanes = definedBy(fn, reg, Op.G_BUILD_VECTOR);
  if (lanes === NO_INST) return floatConstantOf(fn, reg);
  const [first, ...others] = operandRegs(fn, lanes, 1);
  return others.every((other) => other === first) ? floatConstantOf(fn, first) : undefined;
}

/**
 * `x > c ? x : c` is the maximum: a NaN gives c in both. Between zeros the select gives c and the hardware +0, and
 * likewise -0 for the minimum. With `nnan` and `nsz`, c may be any value and the arms either way round.
 */
function selectAsExtremum(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const compare = b.innerOnce(inst, 1, Op.G_FCMP);
  if (compare === NO_INST || fn.is(Property.Legalized)) return UNCHANGED;
  const [x, y] = [fn.reg(compare, 2), fn.reg(compare, 3)];
  const isUnordered = fn.imm(compare, 1) > Predicate.Uno;
  const predicate: Predicate = isUnordered ? inversePredicate(fn.imm(compare, 1)) : fn.imm(compare, 1);
  const [ifTrue, ifFalse] = [fn.reg(inst, isUnordered ? 3 : 2), fn.reg(inst, isUnordered ? 2 : 3)];
  const isStraight = ifTrue === x && ifFalse === y;
  if (predicate < Predicate.Ogt || predicate > Predicate.Ole || !(isStraight || (ifTrue === y && ifFalse === x)))
    return UNCHANGED;
  const isMaximum = predicate <= Predicate.Oge === isStraight;
  const flags = (fn.flags(compare) & InstFlag.NoNaNs) | (fn.flags(inst) & InstFlag.NoSignedZeros);
  const bound = splatOf(fn, y);
  const isStrict = predicate === Predicate.Ogt || predicate === Predicate.Olt;
  const agreesOnNaNs = flags & InstFlag.NoNaNs || (isStraight && bound !== undefined && !Number.isNaN(bound));
  const agreesOnZeros =
    flags & InstFlag.NoSignedZeros || bound || (isStraight && isStrict && Object.is(bound, isMaximum ? 0 : -0));
  const agreesOnDenormals = keepsDenormals(fn, fn.type(x)) || (isCanonical(fn, x) && isCanonical(fn, y));
  if (!agreesOnNaNs || !agreesOnZeros || !agreesOnDenormals) return UNCHANGED;
  return b.binary(isMaximum ? Op.G_FMAXNUM : Op.G_FMINNUM, x, y, flags);
}

/** Multiplying by the reciprocal is exact for a power of two, and otherwise needs `arcp`. */
function combineQuotient(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const divisor = floatConstantOf(fn, fn.reg(inst, 2));
  if (divisor === undefined) return divideByRoot(b, inst);
  const exponent = Math.log2(Math.abs(divisor));
  const isPowerOfTwo = Math.abs(divisor) === 2 ** Math.round(exponent);
  const bothAreNormal = Math.abs(exponent) <= (elementBits(type) === 16 ? 14 : 126);
  if (!bothAreNormal || !(isPowerOfTwo || fn.hasFlag(inst, InstFlag.AllowReciprocal))) return UNCHANGED;
  return b.binary(Op.G_FMUL, fn.reg(inst, 1), b.float(type, roundTo(floatFormatOf(type), 1 / divisor)), fn.flags(inst));
}

/** A negation is free as a source modifier, and an instruction otherwise. */
function combineNegation(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const twice = b.inner(inst, 1, Op.G_FNEG);
  if (twice !== NO_INST) return fn.reg(twice, 1);
  const product = b.innerOnce(inst, 1, Op.G_FMUL);
  if (product === NO_INST) return UNCHANGED;
  return b.binary(Op.G_FMUL, fn.reg(product, 1), negate(b, fn.reg(product, 2)), fn.flags(product));
}

function combineAbsolute(b: Rewriter, inst: Inst): Reg {
  const signed = b.inner(inst, 1, Op.G_FNEG) || b.inner(inst, 1, Op.G_FABS);
  return signed === NO_INST ? UNCHANGED : b.unary(Op.G_FABS, b.operand(signed, 1));
}

function combineTruncation(b: Rewriter, inst: Inst): Reg {
  const extension = b.inner(inst, 1, Op.G_FPEXT);
  return extension !== NO_INST && b.typeAt(extension, 1) === b.typeAt(inst, 0) ? b.operand(extension, 1) : UNCHANGED;
}

/** Until legalizing is done, a product by one may still vanish and uncover its operand. */
function combineCanonicalization(b: Rewriter, inst: Inst): Reg {
  return b.fn.is(Property.Legalized) && isCanonical(b.fn, b.operand(inst, 1)) ? b.operand(inst, 1) : UNCHANGED;
}

export const floatIdentities: Rewrites = {
  [Op.G_FADD]: combineSum,
  [Op.G_FSUB]: combineSum,
  [Op.G_FMUL]: combineProduct,
  [Op.G_FDIV]: combineQuotient,
  [Op.G_SELECT]: selectAsExtremum,
  [Op.G_FNEG]: combineNegation,
  [Op.G_FABS]: combineAbsolute,
  [Op.G_FPTRUNC]: combineTruncation,
  [Op.G_FCANONICALIZE]: combineCanonicalization,
};
