/** Exponentials, logarithms, powers and sines, from the hardware's base-2 and per-turn functions. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag, NO_INST, Predicate } from "../../mir/operands.ts";
import { constantOf, definedBy } from "../../mir/queries.ts";
import { s16, s32, s64 } from "../../mir/types.ts";
import { Floats as PlainFloats } from "../float-builder.ts";
import { keepsDenormals, permits } from "../floats.ts";
import type { Rewrite, Rewriter, Rewrites } from "../rewrite.ts";
import { byLanes } from "./actions.ts";
import { lacksHalf } from "./floats.ts";

class Floats extends PlainFloats {
  /** Whether it computes in `float` what is wanted only as a `half`. */
  standsForHalf = false;
}

type Expansion = (f: Floats, x: Reg, inst: Inst) => Reg;

/** `hasHalfForm`: the expansion is one that 16-bit instructions can do. */
function expansion(name: string, expand: Expansion, hasHalfForm = false): Rewrite {
  return byLanes((b: Rewriter, inst: Inst) => {
    const type = b.typeAt(inst, 0);
    if (type === s64) b.fail(`llvm.${name} of a double is not supported: link a device library that has it`);
    if (type !== s16 || (hasHalfForm && !lacksHalf(b, type)))
      return expand(new Floats(b, type), b.operand(inst, 1), inst);
    const f = Object.assign(new Floats(b, s32), { standsForHalf: true });
    return b.convert(Op.G_FPTRUNC, s16, expand(f, b.convert(Op.G_FPEXT, s32, b.operand(inst, 1)), inst));
  });
}

/**
 * The single-precision instructions flush denormals whatever the mode. No `half` is one of those, and none comes of one.
 */
const needsScaling = (f: Floats): boolean => f.type === s32 && !f.standsForHalf && keepsDenormals(f.b.fn, s32);

const isApproximate = (f: Floats, inst: Inst): boolean =>
  f.standsForHalf || permits(f.b.fn, inst, InstFlag.ApproximateFunctions);

function exp2(f: Floats, x: Reg): Reg {
  if (!needsScaling(f)) return f.hardware("exp2", x);
  const isTiny = f.is(x, Predicate.Olt, -126);
  return f.scaleIf(isTiny, f.hardware("exp2", f.add(x, f.either(isTiny, 64, 0))), -64);
}

/** Applies `finish`, which multiplies by `factor`, to log2(x). */
function scaledLog2(f: Floats, x: Reg, factor: number, finish: (log2: Reg) => Reg): Reg {
  if (!needsScaling(f) || definedBy(f.b.fn, x, Op.G_FPEXT) !== NO_INST) return finish(f.hardware("log", x));
  const isDenormal = f.is(x, Predicate.Olt, 2 ** -126);
  return f.sub(finish(f.hardware("log", f.scaleIf(isDenormal, x, 32))), f.either(isDenormal, 32 * factor, 0));
}

const log2 = (f: Floats, x: Reg): Reg => scaledLog2(f, x, 1, (result) => result);

/** x * factor as a rounded product and its error, with the factor itself held to twice the precision. */
function exactProduct(f: Floats, x: Reg, factor: number): [Reg, Reg] {
  const head = Math.fround(factor);
  const product = f.times(x, head);
  return [product, f.fma(x, f.of(factor - head), f.fma(x, f.of(head), f.neg(product)))];
}

const logarithm =
  (base: number): Expansion =>
  (f, x, inst) => {
    const factor = 1 / Math.log2(base);
    return scaledLog2(f, x, factor, (result) => {
      if (isApproximate(f, inst)) return f.times(result, factor);
      const precise = f.add(...exactProduct(f, result, factor));
      if (permits(f.b.fn, inst, InstFlag.NoInfs)) return precise;
      return f.b.select(f.is(f.abs(result), Predicate.Olt, Number.POSITIVE_INFINITY), precise, result);
    });
  };

/** base^x = 2^n * 2^r, where n + r = x * log2(base) and n is whole. */
const exponential =
  (base: number): Expansion =>
  (f, x, inst) => {
    const { b } = f;
    const factor = Math.log2(base);
    if (isApproximate(f, inst)) return exp2(f, f.times(x, factor));
    const [product, error] = exactProduct(f, x, factor);
    const whole = b.unary(Op.G_INTRINSIC_ROUNDEVEN, product);
    const result = f.ldexp(f.hardware("exp2", f.add(f.sub(product, whole), error)), b.unary(Op.G_FPTOSI, whole));
    const bounded = b.select(f.is(x, Predicate.Olt, -151 / factor), f.of(0), result);
    if (permits(b.fn, inst, InstFlag.NoInfs)) return bounded;
    return b.select(f.is(x, Predicate.Ogt, 129 / factor), f.of(Number.POSITIVE_INFINITY), bounded);
  };

/** The legacy product makes 0 * infinity zero, so that anything to the power of 0 is 1. */
const positivePower = (f: Floats, x: Reg, y: Reg): Reg => exp2(f, f.hardware("fmul.legacy", y, log2(f, x)));

/** A negative base has a power only at whole exponents, and a negative one at odd exponents. */
function power(f: Floats, x: Reg, inst: Inst): Reg {
  const { b } = f;
  const y = f.standsForHalf ? b.convert(Op.G_FPEXT, s32, b.fn.reg(inst, 2)) : b.fn.reg(inst, 2);
  if (permits(b.fn, inst, InstFlag.ApproximateFunctions)) return positivePower(f, x, y);
  const isWhole = (value: Reg): Reg => b.compare(Predicate.Oeq, b.unary(Op.G_INTRINSIC_TRUNC, value), value);
  const magnitude = positivePower(f, b.select(isWhole(y), f.abs(x), x), y);
  return b.select(b.and(isWhole(y), b.not(isWhole(f.times(y, 0.5)))), f.copySign(magnitude, x), magnitude);
}

const variableIntegerPower = expansion("powi", (f, x, inst) => {
  const { b } = f;
  const exponent = b.resize(b.fn.reg(inst, 2), s32, Op.G_SEXT);
  const sign = b.and(x, b.shl(exponent, 31));
  return b.or(positivePower(f, f.abs(x), b.unary(Op.G_SITOFP, exponent)), sign);
});

function integerPower(b: Rewriter, inst: Inst): Reg {
  const exponent = constantOf(b.fn, b.operand(inst, 2));
  if (exponent === undefined) return variableIntegerPower(b, inst);
  const f = new Floats(b, b.typeAt(inst, 0));
  let result: Reg | undefined;
  for (
    let rest = Math.abs(exponent), square = b.operand(inst, 1);
    rest > 0;
    rest >>>= 1, square = f.mul(square, square)
  ) {
    if (rest & 1) result = result ? f.mul(result, square) : square;
  }
  if (!result) return f.of(1);
  return exponent < 0 ? b.binary(Op.G_FDIV, f.of(1), result, b.fn.flags(inst)) : result;
}

const circular =
  (name: string): Expansion =>
  (f, x) => {
    const turns = f.times(x, 0.5 / Math.PI);
    return f.hardware(name, f.b.fn.target.hasReducedTrigRange ? f.hardware("fract", turns) : turns);
  };

export const transcendentalRules: Rewrites = {
  [Op.G_FEXP2]: expansion("exp2", exp2, true),
  [Op.G_FEXP]: expansion("exp", exponential(Math.E)),
  [Op.G_FEXP10]: expansion("exp10", exponential(10)),
  [Op.G_FLOG2]: expansion("log2", log2, true),
  [Op.G_FLOG]: expansion("log", logarithm(Math.E)),
  [Op.G_FLOG10]: expansion("log10", logarithm(10)),
  [Op.G_FPOW]: expansion("pow", power),
  [Op.G_FPOWI]: integerPower,
  [Op.G_FSIN]: expansion("sin", circular("sin"), true),
  [Op.G_FCOS]: expansion("cos", circular("cos"), true),
};
