/** Integer division, which the hardware lacks: by multiplying with a reciprocal, and correcting the estimate. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag, Predicate } from "../../mir/operands.ts";
import { bigConstantOf, operandRegs } from "../../mir/queries.ts";
import { bitsOf, s32, s64, type Type } from "../../mir/types.ts";
import { f32FromBits } from "../../support/floats.ts";
import { forOpcodes, type Rewriter, type Rewrites } from "../rewrite.ts";
import { byLanes, widen } from "./actions.ts";

/** A dividend of this many bits, less its sign, divides exactly enough in single precision. */
const FLOAT_DIVISION_BITS = 20;

type Division = readonly [quotient: Reg, remainder: Reg];

function legalizeDivision(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst);
  const type = b.typeAt(inst, 0);
  const [x, y] = operandRegs(b.fn, inst, 1);
  const isSignedOpcode = opcode === Op.G_SDIV || opcode === Op.G_SREM;
  const extension = isSignedOpcode ? Op.G_SEXT : Op.G_ZEXT;
  if (bitsOf(type) > 64) b.fail(`division of ${bitsOf(type)}-bit integers needs the expand-arithmetic pass first`);
  if (type !== s32 && type !== s64) return widen(b, inst, extension);
  const isSigned = isSignedOpcode && !(b.known.isNonNegative(x) && b.known.isNonNegative(y));
  const [quotient, remainder] = isSigned ? divideSigned(b, x, y, b.fn.hasFlag(inst, InstFlag.Exact)) : divide(b, x, y);
  return opcode === Op.G_UDIV || opcode === Op.G_SDIV ? quotient : remainder;
}

const withRemainder = (b: Rewriter, x: Reg, y: Reg, quotient: Reg): Division => [
  quotient,
  b.sub(x, b.mul(quotient, y)),
];

function divideSigned(b: Rewriter, x: Reg, y: Reg, isExact: boolean): Division {
  const bits = bitsOf(b.fn.type(x));
  const constant = bigConstantOf(b.fn, y);
  if (constant) return withRemainder(b, x, y, signedQuotientByConstant(b, x, BigInt.asIntN(bits, constant), isExact));
  const size = Math.max(b.known.signedBits(x), b.known.signedBits(y));
  if (bits === 32 && b.known.signedBits(x) <= FLOAT_DIVISION_BITS + 1) return divideInFloat(b, x, y, true);
  // The least number divided by -1 needs one more bit.
  if (bits === 64 && size <= 32 && b.known.signedBits(x) < 32) {
    const [quotient, remainder] = divideSigned(b, narrowed(b, x), narrowed(b, y), isExact);
    return [b.resize(quotient, s64, Op.G_SEXT), b.resize(remainder, s64, Op.G_SEXT)];
  }
  const xSign = b.ashr(x, bits - 1);
  const ySign = b.ashr(y, bits - 1);
  const [quotient, remainder] = divide(b, b.unary(Op.G_ABS, x), b.unary(Op.G_ABS, y), size);
  return [b.withSign(quotient, b.xor(xSign, ySign)), b.withSign(remainder, xSign)];
}

/** Both operands fit in `size` bits. */
function divide(
  b: Rewriter,
  x: Reg,
  y: Reg,
  size = Math.max(b.known.unsignedBits(x), b.known.unsignedBits(y)),
): Division {
  const type = b.fn.type(x);
  if (type === s64 && size <= 32) {
    const [quotient, remainder] = divide(b, narrowed(b, x), narrowed(b, y), size);
    return [b.resize(quotient, s64, Op.G_ZEXT), b.resize(remainder, s64, Op.G_ZEXT)];
  }
  const constant = bigConstantOf(b.fn, y);
  if (constant) {
    const division = withRemainder(
      b,
      x,
      y,
      quotientByConstant(b, x, constant, Math.min(size, b.known.unsignedBits(x))),
    );
    return (constant & (constant - 1n)) === 0n ? [division[0], b.and(x, b.bigConstant(type, constant - 1n))] : division;
  }
  if (type === s32 && Math.min(size, b.known.unsignedBits(x)) <= FLOAT_DIVISION_BITS)
    return divideInFloat(b, x, y, false);
  // Each Newton step doubles the reciprocal's correct bits. The quotient is then at most two too small.
  const negated = b.sub(b.constant(type, 0), y);
  const improve = (z: Reg): Reg => b.add(z, b.binary(Op.G_UMULH, z, b.mul(negated, z)));
  const reciprocal = type === s32 ? improve(reciprocal32(b, y)) : improve(improve(reciprocal64(b, y)));
  return corrected(b, corrected(b, withRemainder(b, x, y, b.binary(Op.G_UMULH, x, reciprocal)), y), y);
}

/**
 * The reciprocal's ulp and two roundings come to 2^-22, so raising the estimate by 3 * 2^-23 keeps it from falling
 * short of a whole quotient. It is then too large by under 2^-20, and a fraction is 1 / x or more short of the next.
 */
function divideInFloat(b: Rewriter, x: Reg, y: Reg, isSigned: boolean): Division {
  const [dividend, divisor] = [x, y].map((word) => b.unary(isSigned ? Op.G_SITOFP : Op.G_UITOFP, word));
  const estimate = b.binary(Op.G_FMUL, times(b, dividend, 1 + 3 * 2 ** -23), b.unary(Op.G_AMDGPU_RCP_IFLAG, divisor));
  return withRemainder(b, x, y, b.unary(isSigned ? Op.G_FPTOSI : Op.G_FPTOUI, estimate));
}

function narrowed(b: Rewriter, value: Reg): Reg {
  const constant = bigConstantOf(b.fn, value);
  return constant === undefined ? b.resize(value, s32) : b.bigConstant(s32, constant);
}

function corrected(b: Rewriter, [quotient, remainder]: Division, y: Reg): Division {
  const isShort = b.compare(Predicate.Uge, remainder, y);
  return [
    b.select(isShort, b.withConstant(Op.G_ADD, quotient, 1), quotient),
    b.select(isShort, b.sub(remainder, y), remainder),
  ];
}

const toFloat = (b: Rewriter, word: Reg): Reg => b.unary(Op.G_UITOFP, word);
const times = (b: Rewriter, value: Reg, factor: number): Reg => b.binary(Op.G_FMUL, value, b.float(s32, factor));

/** About 2^32 / y. The scale is a little short of 2^32, so that rounding never makes the estimate too large. */
function reciprocal32(b: Rewriter, y: Reg): Reg {
  return b.unary(Op.G_FPTOUI, times(b, b.unary(Op.G_AMDGPU_RCP_IFLAG, toFloat(b, y)), f32FromBits(0x4f7ffffe)));
}

/** About 2^64 / y, likewise. */
function reciprocal64(b: Rewriter, y: Reg): Reg {
  const [low, high] = b.words(y).map((word) => toFloat(b, word));
  const whole = b.ternary(Op.G_FMA, high, b.float(s32, 2 ** 32), low);
  const scaled = times(b, b.unary(Op.G_AMDGPU_RCP_IFLAG, whole), f32FromBits(0x5f7ffffc));
  const upper = b.unary(Op.G_INTRINSIC_TRUNC, times(b, scaled, 2 ** -32));
  const lower = b.ternary(Op.G_FMA, upper, b.float(s32, -(2 ** 32)), scaled);
  return b.fromWords(s64, [b.unary(Op.G_FPTOUI, lower), b.unary(Op.G_FPTOUI, upper)]);
}

/**
 * With m = ceil(2^(width + shift) / d), x / d = (x * m) >> (width + shift) for all x below 2^size, provided that
 * m * d exceeds that power of two by at most 2^(width + shift - size). This finds the least such shift.
 */
function magicNumber(divisor: bigint, width: number, size: number): { multiplier: bigint; shift: number } {
  for (let shift = 0; ; shift++) {
    const power = 1n << BigInt(width + shift);
    const multiplier = (power + divisor - 1n) / divisor;
    if (multiplier * divisor - power <= power >> BigInt(size)) return { multiplier, shift };
  }
}

const bitLength = (value: bigint): number => value.toString(2).length;

function quotientByConstant(b: Rewriter, x: Reg, divisor: bigint, size: number): Reg {
  const type: Type = b.fn.type(x);
  const width = bitsOf(type);
  const zeros = bitLength(divisor & -divisor) - 1;
  if (divisor >> BigInt(zeros) === 1n) return b.lshr(x, zeros);
  if (bitLength(divisor) === width)
    return b.resize(b.compare(Predicate.Uge, x, b.bigConstant(type, divisor)), type, Op.G_ZEXT);
  const { multiplier, shift } = magicNumber(divisor, width, size);
  const fits = bitLength(multiplier) <= width;
  if (!fits && zeros > 0) return quotientByConstant(b, b.lshr(x, zeros), divisor >> BigInt(zeros), size - zeros);
  const high = b.binary(Op.G_UMULH, x, b.bigConstant(type, multiplier));
  // A multiplier with one bit too many adds x to the product. Halving first keeps that sum from overflowing.
  return fits ? b.lshr(high, shift) : b.lshr(b.add(b.lshr(b.sub(x, high), 1), high), shift - 1);
}

function signedQuotientByConstant(b: Rewriter, x: Reg, divisor: bigint, isExact: boolean): Reg {
  const type = b.fn.type(x);
  const width = bitsOf(type);
  if (divisor < 0n) return b.sub(b.constant(type, 0), signedQuotientByConstant(b, x, -divisor, isExact));
  if (divisor === 1n) return x;
  if ((divisor & (divisor - 1n)) === 0n) {
    // Shifting rounds down, so a negative number first gets divisor - 1 added.
    const shift = bitLength(divisor) - 1;
    return b.ashr(isExact ? x : b.add(x, b.lshr(b.ashr(x, width - 1), width - shift)), shift);
  }
  const { multiplier, shift } = magicNumber(divisor, width, width - 1);
  const high = b.binary(Op.G_SMULH, x, b.bigConstant(type, multiplier));
  // A multiplier with its top bit set is read as 2^width less.
  const product = bitLength(multiplier) === width ? b.add(high, x) : high;
  return b.add(b.ashr(product, shift), b.lshr(x, width - 1));
}

export const divisionRules: Rewrites = forOpcodes(
  [Op.G_UDIV, Op.G_SDIV, Op.G_UREM, Op.G_SREM],
  byLanes(legalizeDivision),
);
