/** Float arithmetic that is exact or rounds once: sums, products, signs, comparisons, extremes and rounding. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag, Predicate } from "../../mir/operands.ts";
import { operandRegs } from "../../mir/queries.ts";
import { bitsOf, elementOf, isVector, s1, s16, s32, s64, type Type } from "../../mir/types.ts";
import { Floats } from "../float-builder.ts";
import { isCanonical, permits } from "../floats.ts";
import {
  CHANGED,
  forOpcodes,
  type Rewrite,
  type Rewriter,
  type Rewrites,
  replaceResults,
  UNCHANGED,
} from "../rewrite.ts";
import { byLanes, legal, packs16, packs16And32, promote, retyped, splitLanes } from "./actions.ts";

export const lacksHalf = (b: Rewriter, type: Type): boolean => type === s16 && !b.fn.target.has16BitInstructions;

/** `float` has over twice the digits of `half`, so rounding twice gives the same as rounding once. */
const promoteHalf: Rewrite = (b, inst) => (lacksHalf(b, b.typeAt(inst, 0)) ? promote(b, inst) : UNCHANGED);

function legalizeSubtract(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32 || type === s16) return promoteHalf(b, inst);
  if (isVector(type) && !packs16And32(b.fn.target, elementOf(type))) return splitLanes(b, inst, 1);
  return b.binary(Op.G_FADD, b.operand(inst, 1), b.unary(Op.G_FNEG, b.operand(inst, 2)), b.fn.flags(inst));
}

function legalizeCopySign(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const words = b.words(b.operand(inst, 1));
  const top = words.length - 1;
  const signBit = 1 << (bitsOf(type) - 1);
  const sign = b.withConstant(Op.G_AND, b.words(b.operand(inst, 2))[top], signBit);
  words[top] = b.or(b.withConstant(Op.G_AND, words[top], ~signBit), sign);
  return b.fromWords(type, words);
}

function legalizeCompare(b: Rewriter, inst: Inst): Reg {
  const predicate: Predicate = b.fn.imm(inst, 1);
  if (predicate === Predicate.False || predicate === Predicate.True) return b.constant(s1, predicate & 1);
  if (!lacksHalf(b, b.typeAt(inst, 2))) return UNCHANGED;
  return retyped(b, inst, 2, s1, (source) => b.convert(Op.G_FPEXT, s32, source));
}

/** A `half` with its exponent's and fraction's extremes kept as extremes is a `float` of the same class. */
function legalizeClassTest(b: Rewriter, inst: Inst): Reg {
  if (!lacksHalf(b, b.typeAt(inst, 1))) return UNCHANGED;
  const bits = b.resize(b.operand(inst, 1), s32, Op.G_SEXT);
  const isSpecial = b.compareWith(Predicate.Eq, b.withConstant(Op.G_AND, bits, 0x7c00), 0x7c00);
  const moved = b.withConstant(Op.G_AND, b.shl(bits, 13), 0x8fffe000);
  b.fn.setReg(inst, 1, b.select(isSpecial, b.withConstant(Op.G_OR, moved, 0x70000000), moved));
  return CHANGED;
}

/** In IEEE mode the hardware answers a signalling NaN with a NaN, so operands are quietened first. */
const ignoringNaN =
  (ieeeOpcode: Op): Rewrite =>
  (b, inst) => {
    const { fn } = b;
    if (!fn.info.mode.ieee || permits(fn, inst, InstFlag.NoNaNs)) return UNCHANGED;
    // The combiner may yet erase a product by one, so it is left to decide.
    const isFinal = fn.options.optLevel === 0 || fn.info.isStrict;
    const [x, y] = operandRegs(fn, inst, 1).map((reg) =>
      isFinal && isCanonical(fn, reg) ? reg : b.unary(Op.G_FCANONICALIZE, reg),
    );
    return b.binary(ieeeOpcode, x, y, fn.flags(inst));
  };

function legalizeExtremum(ieeeOpcode: Op): Rewrite {
  const shape = byLanes(promoteHalf, packs16);
  const quieten = ignoringNaN(ieeeOpcode);
  return (b, inst) => shape(b, inst) || quieten(b, inst);
}

/** The hardware's minimum and maximum put -0 below +0, so only NaNs need care. */
function legalizeStrictExtremum(opcode: Op): Rewrite {
  const native = byLanes(legal, packs16);
  const emulated = byLanes((b, inst) => {
    const [x, y] = operandRegs(b.fn, inst, 1);
    return b.select(b.compare(Predicate.Uno, x, y), b.float(b.fn.type(x), Number.NaN), b.binary(opcode, x, y));
  });
  return (b, inst) => {
    if (permits(b.fn, inst, InstFlag.NoNaNs))
      return b.binary(opcode, b.operand(inst, 1), b.operand(inst, 2), b.fn.flags(inst));
    return (b.fn.target.hasStrictMinMax ? native : emulated)(b, inst);
  };
}

function legalizeRounding(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 0) !== s64 || b.fn.target.hasRoundingF64) return promoteHalf(b, inst);
  const f = new Floats(b, s64);
  const x = b.operand(inst, 1);
  const opcode = b.fn.opcode(inst);
  if (opcode === Op.G_INTRINSIC_TRUNC) return f.copySign(b.unary(Op.G_FFLOOR, f.abs(x)), x);
  if (opcode === Op.G_FCEIL) return f.neg(b.unary(Op.G_FFLOOR, f.neg(x)));
  // From 2^52 on every number is whole, so adding that rounds a smaller one.
  const rounded = f.copySign(f.sub(f.add(f.abs(x), f.of(2 ** 52)), f.of(2 ** 52)), x);
  const nearest = b.select(f.is(f.abs(x), Predicate.Olt, 2 ** 52), rounded, x);
  if (opcode === Op.G_INTRINSIC_ROUNDEVEN) return nearest;
  return b.select(b.compare(Predicate.Ogt, nearest, x), f.sub(nearest, f.of(1)), nearest);
}

function legalizeRoundAway(b: Rewriter, inst: Inst): Reg {
  const f = new Floats(b, b.typeAt(inst, 0));
  const x = b.operand(inst, 1);
  const whole = b.unary(Op.G_INTRINSIC_TRUNC, x);
  return f.add(whole, f.copySign(f.either(f.is(f.abs(f.sub(x, whole)), Predicate.Oge, 0.5), 1, 0), x));
}

/** No exponent beyond this changes a result any further. */
const MAX_USEFUL_EXPONENT = 4096;

function legalizeScale(b: Rewriter, inst: Inst): Reg {
  let exponent = b.operand(inst, 2);
  if (b.fn.type(exponent) === s32) return b.typeAt(inst, 0) === s16 ? promote(b, inst) : UNCHANGED;
  if (bitsOf(b.fn.type(exponent)) > 32) {
    exponent = b.withConstant(
      Op.G_SMAX,
      b.withConstant(Op.G_SMIN, exponent, MAX_USEFUL_EXPONENT),
      -MAX_USEFUL_EXPONENT,
    );
  }
  b.fn.setReg(inst, 2, b.resize(exponent, s32, Op.G_SEXT));
  return CHANGED;
}

function legalizeFractionAndExponent(b: Rewriter, inst: Inst): Reg {
  const isHalf = b.typeAt(inst, 0) === s16;
  const x = isHalf ? b.convert(Op.G_FPEXT, s32, b.operand(inst, 2)) : b.operand(inst, 2);
  const f = new Floats(b, b.fn.type(x));
  let fraction = f.hardware("frexp.mant", x);
  let exponent = b.intrinsic("llvm.amdgcn.frexp.exp", s32, x);
  if (b.fn.target.hasFractBug) {
    const isNumber = f.is(f.abs(x), Predicate.Olt, Number.POSITIVE_INFINITY);
    fraction = b.select(isNumber, fraction, x);
    exponent = b.select(isNumber, exponent, b.constant(s32, 0));
  }
  return replaceResults(b.fn, inst, [isHalf ? b.convert(Op.G_FPTRUNC, s16, fraction) : fraction, exponent]);
}

export const floatRules: Rewrites = {
  ...forOpcodes([Op.G_FADD, Op.G_FMUL], byLanes(promoteHalf, packs16And32)),
  [Op.G_FSUB]: legalizeSubtract,
  // The exact sum of a `half` product and a `half` does not always fit a `float`.
  [Op.G_FMA]: byLanes((b, inst) => (lacksHalf(b, b.typeAt(inst, 0)) ? promote(b, inst, s64) : UNCHANGED), packs16And32),
  [Op.G_FMAD]: byLanes(legal),
  [Op.G_FNEG]: byLanes(legal, packs16And32),
  [Op.G_FABS]: byLanes(legal, packs16),
  [Op.G_FCOPYSIGN]: byLanes(legalizeCopySign),
  ...forOpcodes([Op.G_FCANONICALIZE, Op.G_FMINNUM_IEEE, Op.G_FMAXNUM_IEEE], byLanes(promoteHalf, packs16)),
  [Op.G_FCMP]: byLanes(legalizeCompare),
  [Op.G_IS_FPCLASS]: byLanes(legalizeClassTest),
  [Op.G_FMINNUM]: legalizeExtremum(Op.G_FMINNUM_IEEE),
  [Op.G_FMAXNUM]: legalizeExtremum(Op.G_FMAXNUM_IEEE),
  [Op.G_FMINIMUM]: legalizeStrictExtremum(Op.G_FMINNUM_IEEE),
  [Op.G_FMAXIMUM]: legalizeStrictExtremum(Op.G_FMAXNUM_IEEE),
  ...forOpcodes([Op.G_FFLOOR, Op.G_FCEIL, Op.G_INTRINSIC_TRUNC, Op.G_INTRINSIC_ROUNDEVEN], byLanes(legalizeRounding)),
  [Op.G_INTRINSIC_ROUND]: byLanes(legalizeRoundAway),
  [Op.G_FLDEXP]: byLanes(legalizeScale),
  [Op.G_FFREXP]: byLanes(legalizeFractionAndExponent),
};
