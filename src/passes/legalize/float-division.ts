/** Float division and square root: the hardware's estimates, refined as far as the flags and `!fpmath` require. */
import { Op, opcode } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { type Inst, InstFlag, Kind, NO_INST, Predicate } from "../../mir/operands.ts";
import { definedBy, floatConstantOf, operandRegs } from "../../mir/queries.ts";
import { s1, s16, s32, s64 } from "../../mir/types.ts";
import { FloatClass, Floats } from "../float-builder.ts";
import { keepsDenormals, permits } from "../floats.ts";
import type { Rewriter, Rewrites } from "../rewrite.ts";
import { byLanes, promote } from "./actions.ts";
import { lacksHalf } from "./floats.ts";

const S_DENORM_MODE = opcode("S_DENORM_MODE");
const S_SETREG_IMM32 = opcode("S_SETREG_IMM32_B32_mode");
/** `hwreg(HW_REG_MODE, 4, 2)`: how single precision treats denormals. */
const DENORMAL_FIELD = 1 | (4 << 6) | (1 << 11);
const KEEP_DENORMALS = 3;

function legalizeDivide(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const f = new Floats(b, b.typeAt(inst, 0));
  if (lacksHalf(b, f.type)) return promote(b, inst);
  const [x, y] = operandRegs(fn, inst, 1);
  const flags = fn.flags(inst);
  const isApproximate = permits(fn, inst, InstFlag.ApproximateFunctions);
  if (f.type === s64)
    return isApproximate ? refineQuotient(f, x, y, f.hardware("rcp", y), 2, 1) : divideExactly(f, x, y);
  const numerator = floatConstantOf(fn, x);
  if (numerator === -1) return b.binary(Op.G_FDIV, f.of(1), f.neg(y), flags);
  const isReciprocal = numerator === 1;
  // A `half`'s reciprocal is rounded as it should be. A `float`'s is good to one ulp, but flushes denormals.
  const estimateSuffices =
    f.type === s16
      ? isReciprocal || permits(fn, inst, InstFlag.AllowReciprocal)
      : flags & InstFlag.Within1Ulp && (isReciprocal || flags & InstFlag.AllowReciprocal) && !keepsDenormals(fn, s32);
  if (isApproximate || estimateSuffices) {
    const reciprocal = f.hardware("rcp", y);
    return isReciprocal ? reciprocal : b.binary(Op.G_FMUL, x, reciprocal, flags);
  }
  if (f.type === s16) return divideHalves(f, x, y);
  if (!(flags & (isReciprocal ? InstFlag.Within1Ulp : InstFlag.Within2Ulp5))) return divideExactly(f, x, y);
  if (keepsDenormals(fn, s32)) return divideFractions(f, x, y, isReciprocal);
  // The reciprocal of a huge divisor would be flushed, so that is scaled down first.
  const scale = f.either(f.is(f.abs(y), Predicate.Ogt, 2 ** 96), 2 ** -32, 1);
  return f.mul(scale, f.mul(x, f.hardware("rcp", f.mul(y, scale))));
}

/** Divides the fractions, where no denormal can arise, and subtracts the exponents. */
function divideFractions(f: Floats, x: Reg, y: Reg, isReciprocal: boolean): Reg {
  const { b } = f;
  const [yFraction, yExponent] = b.pair(Op.G_FFREXP, s32, y);
  const reciprocal = f.hardware("rcp", yFraction);
  if (isReciprocal) return f.ldexp(reciprocal, b.sub(b.constant(s32, 0), yExponent));
  const [xFraction, xExponent] = b.pair(Op.G_FFREXP, s32, x);
  return f.ldexp(f.mul(xFraction, reciprocal), b.sub(xExponent, yExponent));
}

/** Newton's steps, first on the reciprocal and then on the quotient. */
function refineQuotient(f: Floats, x: Reg, y: Reg, estimate: Reg, reciprocalSteps: number, quotientSteps: number): Reg {
  const reciprocal = f.refinedReciprocal(y, estimate, reciprocalSteps);
  let quotient = f.mul(x, reciprocal);
  for (let step = 0; step < quotientSteps; step++) quotient = f.fma(f.residual(y, quotient, x), reciprocal, quotient);
  return quotient;
}

function divideHalves(f: Floats, x: Reg, y: Reg): Reg {
  const { b } = f;
  const wide = new Floats(b, s32);
  const [wideX, wideY] = [x, y].map((half) => b.convert(Op.G_FPEXT, s32, half));
  const quotient = refineQuotient(wide, wideX, wideY, wide.hardware("rcp", wideY), 0, 1);
  return f.hardware("div.fixup", b.convert(Op.G_FPTRUNC, s16, quotient), y, x);
}

/** The hardware's recipe: scale away from the ends of the range, iterate, undo the scale, and fix special cases. */
function divideExactly(f: Floats, x: Reg, y: Reg): Reg {
  const { b } = f;
  const { fn } = b;
  const isDouble = f.type === s64;
  const [scaledY] = scaleForDivision(f, x, y, false);
  const [scaledX, hardwareCondition] = scaleForDivision(f, x, y, true);
  const estimate = f.hardware("rcp", scaledY);
  const switchesMode = !isDouble && fn.info.mode.denormals32 !== KEEP_DENORMALS;
  if (switchesMode) setDenormalMode(b, KEEP_DENORMALS);
  const reciprocal = f.refinedReciprocal(scaledY, estimate, isDouble ? 2 : 1);
  const quotient = refineQuotient(f, scaledX, scaledY, reciprocal, 0, isDouble ? 0 : 1);
  const error = f.residual(scaledY, quotient, scaledX);
  if (switchesMode) setDenormalMode(b, fn.info.mode.denormals32);
  const isKept = (before: Reg, after: Reg): Reg => b.compare(Predicate.Eq, b.words(before)[1], b.words(after)[1]);
  const wasScaled =
    isDouble && fn.target.hasDivScaleBug ? b.xor(isKept(x, scaledX), isKept(y, scaledY)) : hardwareCondition;
  return f.hardware("div.fixup", f.hardware("div.fmas", error, reciprocal, quotient, wasScaled), y, x);
}

function scaleForDivision({ b, type }: Floats, x: Reg, y: Reg, wantsNumerator: boolean): [Reg, Reg] {
  const results: [Reg, Reg] = [b.fn.newReg(type), b.fn.newReg(s1)];
  b.begin(Op.G_INTRINSIC).def(results[0]).def(results[1]).named(Kind.Intrinsic, "llvm.amdgcn.div.scale");
  b.use(x).use(y).imm(Number(wantsNumerator)).end();
  return results;
}

function setDenormalMode(b: GenericBuilder, mode: number): void {
  const { target, info } = b.fn;
  if (target.hasDenormalModeInstruction) b.begin(S_DENORM_MODE).imm(mode | (info.mode.denormals16And64 << 2));
  else b.begin(S_SETREG_IMM32).imm(mode).imm(DENORMAL_FIELD);
  b.end();
}

/** For `afn`: exact only while the quotient's whole part fits the format's digits. */
function legalizeRemainder(b: Rewriter, inst: Inst): Reg {
  const f = new Floats(b, b.typeAt(inst, 0));
  if (f.type === s16) return promote(b, inst);
  const [x, y] = operandRegs(b.fn, inst, 1);
  return f.residual(b.unary(Op.G_INTRINSIC_TRUNC, b.binary(Op.G_FDIV, x, y, b.fn.flags(inst))), y, x);
}

function legalizeSquareRoot(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const f = new Floats(b, b.typeAt(inst, 0));
  const x = b.operand(inst, 1);
  if (lacksHalf(b, f.type)) return promote(b, inst);
  const isFromHalf = definedBy(fn, x, Op.G_FPEXT) !== NO_INST;
  if (
    f.type === s16 ||
    (f.type === s32 &&
      ((isFromHalf && !fn.target.has16BitInstructions) || permits(fn, inst, InstFlag.ApproximateFunctions)))
  ) {
    return f.hardware("sqrt", x);
  }
  const isDouble = f.type === s64;
  const estimateSuffices = !isDouble && fn.hasFlag(inst, InstFlag.Within1Ulp);
  if (estimateSuffices && !keepsDenormals(fn, s32)) return f.hardware("sqrt", x);
  // Small numbers are scaled up, so that neither they nor the residuals below are denormal.
  const exponent = isDouble ? 256 : 32;
  const isSmall = f.is(x, Predicate.Olt, isDouble ? 2 ** -767 : 2 ** -96);
  const scaled = f.scaleIf(isSmall, x, exponent);
  if (estimateSuffices) return f.scaleIf(isSmall, f.hardware("sqrt", scaled), -exponent / 2);
  const root = !isDouble && keepsDenormals(fn, s32) ? rootByNeighbours(f, scaled) : rootByIteration(f, scaled);
  const isOwnRoot = f.isClass(scaled, FloatClass.Zero | FloatClass.PositiveInfinity);
  return b.select(isOwnRoot, scaled, f.scaleIf(isSmall, root, -exponent / 2));
}

/** The estimate s is within an ulp. Its neighbour n is nearer exactly when x lies beyond n * s. */
function rootByNeighbours(f: Floats, x: Reg): Reg {
  const { b } = f;
  const estimate = f.hardware("sqrt", x);
  const below = b.withConstant(Op.G_ADD, estimate, -1);
  const above = b.withConstant(Op.G_ADD, estimate, 1);
  const lower = b.select(f.is(f.residual(below, estimate, x), Predicate.Ole, 0), below, estimate);
  return b.select(f.is(f.residual(above, estimate, x), Predicate.Ogt, 0), above, lower);
}

/** Goldschmidt's step improves the root and half its reciprocal together. Newton's steps then finish the root. */
function rootByIteration(f: Floats, x: Reg): Reg {
  const estimate = f.hardware("rsq", x);
  const roughRoot = f.mul(x, estimate);
  const roughHalf = f.times(estimate, 0.5);
  const error = f.residual(roughHalf, roughRoot, f.of(0.5));
  const half = f.fma(roughHalf, error, roughHalf);
  let root = f.fma(roughRoot, error, roughRoot);
  for (let step = f.type === s64 ? 2 : 1; step > 0; step--) root = f.fma(f.residual(root, root, x), half, root);
  return root;
}

export const floatDivisionRules: Rewrites = {
  [Op.G_FDIV]: byLanes(legalizeDivide),
  [Op.G_FREM]: byLanes(legalizeRemainder),
  [Op.G_FSQRT]: byLanes(legalizeSquareRoot),
};
