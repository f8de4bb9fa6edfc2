/**
 * Float formats and correctly rounded arithmetic.
 *
 * Values are JavaScript numbers, which hold every f16, bf16 and f32 exactly. A sum, product, quotient or square
 * root of such values, computed as a double and passed to `roundTo`, is correctly rounded to nearest. Fused
 * operations and wide integers are not, so they have functions here. Every NaN converts to the default quiet NaN.
 */

export interface FloatFormat {
  readonly width: number;
  /** Stored bits of the significand. */
  readonly fractionBits: number;
  readonly bias: number;
  readonly minNormal: number;
  readonly maxFinite: number;
}

/** Numbered as in the MODE register. */
export enum Rounding {
  NearestEven,
  Up,
  Down,
  TowardZero,
}

const doubles = new Float64Array(1);
const words = new Int32Array(doubles.buffer);
const singles = new Float32Array(doubles.buffer);

function format(width: number, fractionBits: number): FloatFormat {
  const bias = (1 << (width - fractionBits - 2)) - 1;
  const maxFinite = (2 - powerOfTwo(-fractionBits)) * powerOfTwo(bias);
  return { width, fractionBits, bias, minNormal: powerOfTwo(1 - bias), maxFinite };
}

export const F16: FloatFormat = format(16, 10);
export const BF16: FloatFormat = format(16, 7);
export const F32: FloatFormat = format(32, 23);
export const F64: FloatFormat = format(64, 52);

export function f64FromBits(low: number, high: number): number {
  words[0] = low;
  words[1] = high;
  return doubles[0];
}

/** The low word of a double's bits, signed. */
export function f64Low(value: number): number {
  doubles[0] = value;
  return words[0];
}

/** The high word of a double's bits, signed. */
export function f64High(value: number): number {
  doubles[0] = value;
  return Number.isNaN(value) ? 0x7ff80000 : words[1];
}

export function f32FromBits(bits: number): number {
  words[0] = bits;
  return singles[0];
}

/** The bits of the nearest f32, signed. */
export function f32Bits(value: number): number {
  singles[0] = value;
  return Number.isNaN(value) ? 0x7fc00000 : words[0];
}

/** Reads the low 16 bits. */
export function f16FromBits(bits: number): number {
  const magnitude = bits & 0x7fff;
  let value: number;
  if (magnitude < 0x400) value = magnitude / 0x1000000;
  else if (magnitude < 0x7c00) value = f32FromBits((magnitude + (112 << 10)) << 13);
  else value = magnitude === 0x7c00 ? Infinity : NaN;
  return bits & 0x8000 ? -value : value;
}

/** The bits of the nearest f16. */
export function f16Bits(value: number): number {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = isNegative(value) ? 0x8000 : 0;
  const magnitude = Math.abs(roundTo(F16, value));
  if (magnitude < F16.minNormal) return sign | (magnitude * 0x1000000);
  return sign | Math.min((f32Bits(magnitude) >> 13) - (112 << 10), 0x7c00);
}

/** Reads the low 16 bits. */
export const bf16FromBits = (bits: number): number => f32FromBits(bits << 16);

/** The bits of the nearest bf16. */
export const bf16Bits = (value: number): number => f32Bits(roundTo(BF16, value)) >>> 16;

/** The value of `bits` in a format of at most 32 bits. */
export function floatFromBits(format: FloatFormat, bits: number): number {
  if (format === F32) return f32FromBits(bits);
  return format === F16 ? f16FromBits(bits) : bf16FromBits(bits);
}

/** The bits of the nearest value in a format of at most 32 bits. */
export function floatBits(format: FloatFormat, value: number): number {
  if (format === F32) return f32Bits(value);
  return format === F16 ? f16Bits(value) : bf16Bits(value);
}

/** True for -0 too. */
export const isNegative = (value: number): boolean => value < 0 || 1 / value < 0;

/** Exact for exponents from -1022 to 1023. */
export function powerOfTwo(exponent: number): number {
  return f64FromBits(0, (exponent + 1023) << 20);
}

/** The floor of the logarithm of a finite value that is not zero. */
export function exponentOf(value: number): number {
  const field = (f64High(value) >> 20) & 0x7ff;
  return field === 0 ? ((f64High(value * powerOfTwo(64)) >> 20) & 0x7ff) - 1087 : field - 1023;
}

export function flushDenormal(format: FloatFormat, value: number): number {
  return Math.abs(value) < format.minNormal ? value * 0 : value;
}

export function roundToInteger(value: number, rounding: Rounding = Rounding.NearestEven): number {
  if (rounding === Rounding.Up) return Math.ceil(value);
  if (rounding === Rounding.Down) return Math.floor(value);
  if (rounding === Rounding.TowardZero) return Math.trunc(value);
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}

export function roundTo(format: FloatFormat, value: number, rounding: Rounding = Rounding.NearestEven): number {
  if (format === F32 && rounding === Rounding.NearestEven) return Math.fround(value);
  if (format === F64 || value === 0 || !Number.isFinite(value)) return value;
  const unit = powerOfTwo(Math.max(exponentOf(value), 1 - format.bias) - format.fractionBits);
  // The floor keeps a tiny quotient from underflowing to zero, which a directed rounding would notice.
  const units = Math.sign(value) * Math.max(Math.abs(value) / unit, 0.25);
  return saturate(format, roundToInteger(units, rounding) * unit, rounding);
}

/** Whether a directed rounding moves a value of this sign away from zero. */
const roundsAway = (negative: boolean, rounding: Rounding): boolean =>
  rounding === (negative ? Rounding.Down : Rounding.Up);

function saturate(format: FloatFormat, value: number, rounding: Rounding): number {
  if (Math.abs(value) <= format.maxFinite) return value;
  const overflows = rounding === Rounding.NearestEven || roundsAway(value < 0, rounding);
  return Math.sign(value) * (overflows ? Infinity : format.maxFinite);
}

/** What `a + b` loses to rounding. */
function sumError(a: number, b: number, sum: number): number {
  const part = sum - a;
  return a - (sum - part) + (b - part);
}

/**
 * `a + b`, with the last bit set if the sum is inexact ("rounding to odd"). `roundTo` then gives the correctly
 * rounded sum in any narrower format and any direction. For f32 and narrower, `sumToOdd(a * b, c)` is a fused
 * multiply-add, because the product is exact.
 */
export function sumToOdd(a: number, b: number): number {
  const sum = a + b;
  const error = sumError(a, b, sum);
  // The second test is also false for NaN, which is the error of an infinite sum.
  if (error === 0 || !(Math.abs(error) > 0)) return sum;
  doubles[0] = sum;
  if ((words[0] & 1) !== 0) return sum;
  if (error > 0 === sum > 0) words[0] += 1;
  else if (words[0]-- === 0) words[1] -= 1;
  return doubles[0];
}

/** `a * b + c`, rounded once, to nearest. */
export function fma(format: FloatFormat, a: number, b: number, c: number): number {
  if (format !== F64) return roundTo(format, sumToOdd(a * b, c));
  if (!isModerate(a) || !isModerate(b) || !(c === 0 || isModerate(c))) return scaledFmaF64(a, b, c, 0);
  // Boldo and Melquiond: split the product and the sum exactly, and add the two errors rounding to odd.
  const product = a * b;
  const aHigh = upperHalf(a);
  const bHigh = upperHalf(b);
  const productError = aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
  const sum = c + product;
  return sum + sumToOdd(sumError(c, product, sum), productError);
}

/** So far from overflow and underflow that the error of a product is representable. */
const isModerate = (value: number): boolean => Math.abs(value) > 1e-120 && Math.abs(value) < 1e120;

function upperHalf(value: number): number {
  const spread = value * 134217729;
  return spread - (spread - value);
}

/** `(a * b + c) * 2 ** scale` in f64, rounded once. */
export function scaledFmaF64(
  a: number,
  b: number,
  c: number,
  scale: number,
  rounding: Rounding = Rounding.NearestEven,
): number {
  if (!Number.isFinite(a) || !Number.isFinite(b)) return a * b + c;
  if (!Number.isFinite(c)) return c;
  const productUnit = unitOf(a) + unitOf(b);
  const unit = Math.min(productUnit, unitOf(c));
  const sum =
    ((significandOf(a) * significandOf(b)) << BigInt(productUnit - unit)) +
    (significandOf(c) << BigInt(unitOf(c) - unit));
  if (sum !== 0n) return roundInteger(F64, sum, unit + scale, rounding);
  return rounding === Rounding.Down ? -(-a * b - c) : a * b + c;
}

/** The exponent of a double's last bit. */
const unitOf = (value: number): number => Math.max((f64High(value) >> 20) & 0x7ff, 1) - 1075;

const significandOf = (value: number): bigint => BigInt(scaleExactly(value, -unitOf(value)));

function scaleExactly(value: number, exponent: number): number {
  return value * powerOfTwo(exponent >> 1) * powerOfTwo(exponent - (exponent >> 1));
}

/** `value * 2 ** exponent` in f64, rounded once. */
export function ldexp(value: number, exponent: number): number {
  if (Math.abs(exponent) <= 1022) return value * powerOfTwo(exponent);
  return scaledFmaF64(value, 1, -0, Math.max(-2200, Math.min(2200, exponent)));
}

/** `value * 2 ** scale`, rounded once. */
export function roundInteger(
  format: FloatFormat,
  value: bigint,
  scale = 0,
  rounding: Rounding = Rounding.NearestEven,
): number {
  if (value === 0n) return 0;
  const negative = value < 0n;
  const magnitude = negative ? -value : value;
  const exponent = magnitude.toString(2).length - 1 + scale;
  if (exponent > format.bias) return saturate(format, negative ? -Infinity : Infinity, rounding);
  const unit = Math.max(exponent, 1 - format.bias) - format.fractionBits;
  const shift = BigInt(unit - scale);
  let kept = magnitude >> shift;
  const dropped = magnitude - (kept << shift);
  if (dropped !== 0n) {
    const isAboveHalf = dropped + (kept & 1n) > 1n << (shift - 1n);
    if (rounding === Rounding.NearestEven ? isAboveHalf : roundsAway(negative, rounding)) kept += 1n;
  }
  return saturate(format, scaleExactly(negative ? -Number(kept) : Number(kept), unit), rounding);
}
