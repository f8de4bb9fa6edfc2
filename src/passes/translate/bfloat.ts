/**
 * `bfloat` arithmetic. Generic registers cannot tell `bfloat` from `half`, and the hardware has no such arithmetic,
 * so each operation is done in `float`, whose upper half a `bfloat` is, and rounded back.
 */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { Predicate } from "../../mir/operands.ts";
import { elementBits, laneCount, s16, s32, vector } from "../../mir/types.ts";
import { Floats } from "../float-builder.ts";

export function bfloatToFloat(b: GenericBuilder, value: Reg): Reg {
  return b.shl(b.resize(value, vector(laneCount(b.fn.type(value)), s32)), 16);
}

/** To nearest, ties to even: adding 0x7fff and the last kept bit carries exactly when the result rounds up. */
export function floatToBfloat(b: GenericBuilder, value: Reg): Reg {
  const lastKept = b.withConstant(Op.G_AND, b.lshr(value, 16), 1);
  const rounded = b.withConstant(Op.G_ADD, b.add(value, lastKept), 0x7fff);
  const quiet = b.withConstant(Op.G_OR, value, 0x400000);
  const bits = b.select(b.compare(Predicate.Uno, value, value), quiet, rounded);
  return b.resize(b.lshr(bits, 16), vector(laneCount(b.fn.type(value)), s16));
}

// Rounding twice can land on a tie that the exact value missed. Not so if the first rounding is to odd: toward zero,
// with the last bit set if anything was lost. Only these operations, and narrowing a `double`, need that.

/**
 * x * y + z. The error is found by taking the larger term from the sum first, which is exact. So is the product, unless
 * it overflows, and then it is the larger.
 */
export function fmaToOdd(b: GenericBuilder, x: Reg, y: Reg, z: Reg): Reg {
  const f = new Floats(b, b.fn.type(x));
  const sum = f.fma(x, y, z);
  const isAddendLarger = b.compare(Predicate.Ogt, f.abs(z), f.abs(f.mul(x, y)));
  const error = b.select(isAddendLarger, f.fma(x, y, f.sub(z, sum)), f.add(f.fma(x, y, f.neg(sum)), z));
  const odd = b.withConstant(Op.G_OR, b.add(sum, b.ashr(b.xor(sum, error), 31)), 1);
  return b.select(f.is(error, Predicate.One, 0), odd, sum);
}

/** An integer with no more digits than a `float` has. In two's complement the same steps suit either sign. */
export function integerToOdd(b: GenericBuilder, value: Reg, isSigned: boolean): Reg {
  const type = b.fn.type(value);
  if (elementBits(type) <= 24) return value;
  const magnitude = b.withConstant(Op.G_OR, isSigned ? b.unary(Op.G_ABS, value) : value, 1);
  const mostLost = b.bigConstant(type, (1n << BigInt(elementBits(type) - 24)) - 1n);
  const lost = b.binary(Op.G_LSHR, mostLost, b.unary(Op.G_CTLZ_ZERO_UNDEF, magnitude));
  return b.and(b.or(value, b.add(b.and(value, lost), lost)), b.not(lost));
}
