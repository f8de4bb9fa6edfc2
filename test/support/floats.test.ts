import fc from "fast-check";
import { expect, test } from "vitest";
import {
  BF16,
  bf16Bits,
  bf16FromBits,
  exponentOf,
  F16,
  F32,
  F64,
  f16Bits,
  f16FromBits,
  fma,
  ldexp,
  Rounding,
  roundInteger,
  roundTo,
  roundToInteger,
  scaledFmaF64,
} from "../../src/support/floats.ts";

test("every 16-bit float survives a round trip", () => {
  const broken = [];
  for (let bits = 0; bits < 0x10000; bits++) {
    if (f16Bits(f16FromBits(bits)) !== ((bits & 0x7fff) > 0x7c00 ? 0x7e00 : bits)) broken.push(bits);
    if (bf16Bits(bf16FromBits(bits)) !== ((bits & 0x7fff) > 0x7f80 ? 0x7fc0 : bits)) broken.push(bits);
  }
  expect(broken).toEqual([]);
});

test("narrowing rounds ties to even, and overflows by direction", () => {
  expect([1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -25, 2 ** -25 * 1.01, 65519, 65520].map(f16Bits)).toEqual([
    0x3c00, 0x3c02, 0, 1, 0x7bff, 0x7c00,
  ]);
  expect(bf16Bits(1 + 2 ** -8 + 2 ** -40)).toBe(0x3f81);
  expect(roundTo(F16, 1e9, Rounding.TowardZero)).toBe(65504);
  expect(roundTo(F16, -1e9, Rounding.Down)).toBe(-Infinity);
  expect(roundTo(F32, 5e-324, Rounding.Up)).toBe(2 ** -149);
  expect([0.5, 1.5, 2.5, -0.5, -1.5, -2.5].map((x) => roundToInteger(x))).toEqual([0, 2, 2, -0, -2, -2]);
});

test("fused operations round once", () => {
  expect(fma(F64, 0.1, 10, -1)).toBe(2 ** -54);
  expect(fma(F64, 1e308, 2, -1e308)).toBe(1e308);
  expect(fma(F32, 1 + 2 ** -12, 1 + 2 ** -12, 2 ** -100)).toBe(1 + 2 ** -11 + 2 ** -23);
  expect(fma(F64, -0, 1, -0)).toBe(-0);
  expect(scaledFmaF64(1, 1, -1, 0, Rounding.Down)).toBe(-0);
  expect(ldexp(1.5, -1074)).toBe(1e-323);
  expect(ldexp(5e-324, 2097)).toBe(2 ** 1023);
  expect(exponentOf(5e-324)).toBe(-1074);
});

test("the quick f64 multiply-add agrees with integer arithmetic", () => {
  const value = fc.double({ min: -1e6, max: 1e6 });
  const near = fc.bigInt(1n << 52n, 1n << 53n).map((n) => Number(n) / 2 ** 52);
  fc.assert(fc.property(value, value, value, (a, b, c) => Object.is(fma(F64, a, b, c), scaledFmaF64(a, b, c, 0))));
  fc.assert(fc.property(near, near, near, (a, b, c) => fma(F64, a, b, -c) === scaledFmaF64(a, b, -c, 0)));
});

test("wide integers round as doubles do", () => {
  fc.assert(fc.property(fc.bigInt(-(1n << 100n), 1n << 100n), (n) => roundInteger(F64, n) === Number(n)));
  const format = fc.constantFrom(F16, BF16, F32);
  fc.assert(
    fc.property(format, fc.integer(), fc.integer({ min: -170, max: 120 }), fc.nat(3), (to, n, scale, rounding) =>
      Object.is(roundInteger(to, BigInt(n), scale, rounding), roundTo(to, ldexp(n, scale), rounding)),
    ),
  );
  expect(roundInteger(F32, (1n << 60n) + (1n << 36n) + 1n)).toBe(2 ** 60 + 2 ** 37);
});
