/**
 * Float arithmetic on big integers. It shares nothing with the compiler or the emulator.
 * Operands are JavaScript numbers, which hold every format exactly; their own arithmetic settles only the special
 * cases, where an operand or the result is zero, infinite or NaN.
 */
import { type Cell, ones, type Scalar, SOME_NAN } from "./types.ts";

/** A number, or digits × 2^exponent. An inexact quotient or root has a last digit of 1, far below any rounding. */
export type Exact = number | readonly [digits: bigint, exponent: number];

const GUARD_DIGITS = 200;

const biasOf = (format: Scalar): number => 2 ** (format.bits - format.detail - 2) - 1;
const bitLength = (value: bigint): number => value.toString(2).length;
const magnitudeOf = (value: bigint): bigint => (value < 0n ? -value : value);

export const signBit = (format: Scalar): bigint => 1n << BigInt(format.bits - 1);
export const infinityOf = (format: Scalar): bigint => ones(format.bits - 1) ^ ones(format.detail);
export const quietNanOf = (format: Scalar): bigint => infinityOf(format) | (1n << BigInt(format.detail - 1));
export const leastNormal = (format: Scalar): number => 2 ** (1 - biasOf(format));
export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

export function decode(format: Scalar, cell: Exclude<Cell, undefined>): number {
  if (cell === SOME_NAN) return Number.NaN;
  const magnitude = cell & ones(format.bits - 1);
  const sign = magnitude === cell ? 1 : -1;
  if (magnitude >= infinityOf(format)) return magnitude === infinityOf(format) ? sign / 0 : Number.NaN;
  const exponent = Number(magnitude >> BigInt(format.detail));
  const fraction = Number(magnitude & ones(format.detail)) / 2 ** format.detail;
  return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - biasOf(format));
}

const view = new DataView(new ArrayBuffer(8));

export function doubleBits(value: number): bigint {
  view.setFloat64(0, value);
  return view.getBigUint64(0);
}

export function digitsOf(value: number): [digits: bigint, exponent: number] {
  const bits = doubleBits(Math.abs(value));
  const exponent = Number(bits >> 52n);
  const digits = (bits & ones(52)) | (exponent ? 1n << 52n : 0n);
  return [value < 0 ? -digits : digits, Math.max(exponent, 1) - 1075];
}

/** Rounds to nearest, ties to even. */
export function encode(format: Scalar, value: Exact): bigint | typeof SOME_NAN {
  if (typeof value === "number") {
    if (Number.isNaN(value)) return SOME_NAN;
    if (isOrdinary(value)) return encode(format, digitsOf(value));
    return (isNegative(value) ? signBit(format) : 0n) | (value === 0 ? 0n : infinityOf(format));
  }
  const [digits, exponent] = value;
  if (digits === 0n) return 0n;
  const magnitude = magnitudeOf(digits);
  const top = Math.max(bitLength(magnitude) - 1 + exponent, 1 - biasOf(format));
  const dropped = BigInt(top - format.detail - exponent);
  let kept = magnitude >> dropped;
  if (dropped > 0n) {
    const excess = 2n * (magnitude - (kept << dropped)) - (1n << dropped);
    if (excess > 0n || (excess === 0n && kept & 1n)) kept++;
  }
  // The leading digit carries into the exponent's field.
  const bits = (BigInt(top + biasOf(format) - 1) << BigInt(format.detail)) + kept;
  return (digits < 0n ? signBit(format) : 0n) | (bits < infinityOf(format) ? bits : infinityOf(format));
}

const isOrdinary = (value: number): boolean => value !== 0 && Number.isFinite(value);

export function fma(x: number, y: number, z: number): Exact {
  if (!isOrdinary(x) || !isOrdinary(y)) return x * y + z;
  if (!Number.isFinite(z)) return z;
  const [[a, aExponent], [b, bExponent], [c, cExponent]] = [x, y, z].map(digitsOf);
  const exponent = Math.min(aExponent + bExponent, cExponent);
  return [((a * b) << BigInt(aExponent + bExponent - exponent)) + (c << BigInt(cExponent - exponent)), exponent];
}

export const add = (x: number, y: number): Exact => fma(x, 1, y);
export const multiply = (x: number, y: number): Exact => fma(x, y, -0);

export function divide(x: number, y: number): Exact {
  if (!isOrdinary(x) || !isOrdinary(y)) return x / y;
  const [[a, aExponent], [b, bExponent]] = [x, y].map((value) => digitsOf(Math.abs(value)));
  const dividend = a << BigInt(GUARD_DIGITS);
  const digits = (dividend / b) | (dividend % b ? 1n : 0n);
  return [x < 0 === y < 0 ? digits : -digits, aExponent - bExponent - GUARD_DIGITS];
}

export function remainder(x: number, y: number): Exact {
  if (!isOrdinary(x) || !isOrdinary(y)) return x % y;
  const [[a, aExponent], [b, bExponent]] = [x, y].map(digitsOf);
  const exponent = Math.min(aExponent, bExponent);
  const digits = (a << BigInt(aExponent - exponent)) % (b << BigInt(bExponent - exponent));
  return digits === 0n ? x * 0 : [digits, exponent];
}

export function squareRoot(x: number): Exact {
  if (!isOrdinary(x) || x < 0) return Math.sqrt(x);
  const [digits, exponent] = digitsOf(x);
  const shift = GUARD_DIGITS + (exponent & 1);
  const square = digits << BigInt(shift);
  let root = 1n << BigInt((bitLength(square) >> 1) + 1);
  while (root * root > square) root = (root + square / root) >> 1n;
  return [root | (root * root === square ? 0n : 1n), (exponent - shift) / 2];
}

export function scale(x: number, by: bigint): Exact {
  if (!isOrdinary(x)) return x;
  const [digits, exponent] = digitsOf(x);
  return [digits, exponent + Math.max(-5000, Math.min(5000, Number(by)))];
}

/** The e for which |x| / 2^e is at least 0.5 and less than 1. */
export function exponentOf(x: number): number {
  const [digits, exponent] = digitsOf(Math.abs(x));
  return x === 0 ? 0 : bitLength(digits) + exponent;
}

/** `goesUp` hears how the fraction compares with a half, and whether the whole part is odd. */
export function toWhole(x: number, goesUp: (beyondHalf: number, isOdd: boolean) => boolean): number {
  if (!isOrdinary(x)) return x;
  const [digits, exponent] = digitsOf(Math.abs(x));
  if (exponent >= 0) return x;
  const whole = digits >> BigInt(-exponent);
  const fraction = digits & ones(-exponent);
  const isRaised = fraction !== 0n && goesUp(Number(2n * fraction - (1n << BigInt(-exponent))), (whole & 1n) === 1n);
  return Math.sign(x) * Number(whole + (isRaised ? 1n : 0n));
}
