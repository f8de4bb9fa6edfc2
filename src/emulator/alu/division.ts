/** The helpers of division, and of argument reduction for sines. */
import {
  exponentOf,
  F32,
  F64,
  type FloatFormat,
  fma,
  isNegative,
  ldexp,
  Rounding,
  roundInteger,
  scaledFmaF64,
  sumToOdd,
} from "../../support/floats.ts";
import { Denormals, FLOAT_FORMATS, type FloatType, type Meaning, type Meanings, op } from "./meaning.ts";

export function divisionMeanings(): Meanings {
  const kept = { denormals: Denormals.Kept };
  return {
    V_DIV_SCALE_F32: scale("f32", 96, 64),
    V_DIV_SCALE_F64: scale("f64", 768, 128),
    V_DIV_FMAS_F32: op(
      "f32",
      ["f32", "f32", "f32", "bit"],
      (a, b, c, isScaled) => ldexp(sumToOdd(a * b, c), isScaled * undoScale(c, 64)),
      kept,
    ),
    V_DIV_FMAS_F64: op(
      "f64",
      ["f64", "f64", "f64", "bit"],
      (a, b, c, isScaled) => (isScaled ? scaledFmaF64(a, b, c, undoScale(c, 128)) : fma(F64, a, b, c)),
      kept,
    ),
    V_DIV_FIXUP_F16: fixUp("f16"),
    V_DIV_FIXUP_F32: fixUp("f32"),
    V_DIV_FIXUP_F64: fixUp("f64"),
    V_TRIG_PREOP_F64: op("f64", ["f64", "i32"], segmentOfTwoOverPi),
  };
}

function exponentField(format: FloatFormat, value: number): number {
  if (!Number.isFinite(value)) return 2 * format.bias + 1;
  return Math.abs(value) < format.minNormal ? 0 : exponentOf(value) + format.bias;
}

/**
 * Scales the first source, which is the denominator or the numerator, so that no step of the division meets a
 * denormal or overflows. The flag says that only one of the two is scaled, so that the quotient is too.
 */
function scale(type: FloatType, hugeGap: number, step: number): Meaning {
  const format = FLOAT_FORMATS[type];
  const isTiny = (value: number): boolean => Math.abs(value) < format.minNormal;
  const exponents = (denominator: number, numerator: number): [denominator: number, numerator: number] => {
    if (exponentField(format, numerator) - exponentField(format, denominator) >= hugeGap) return [step, 0];
    if (isTiny(denominator)) return [step, step];
    if (isTiny(1 / denominator)) return [-step, isTiny(numerator / denominator) ? 0 : -step];
    if (isTiny(numerator / denominator)) return [0, step];
    return exponentField(format, numerator) <= (format === F32 ? 23 : 53) ? [step, step] : [0, 0];
  };
  return op(
    type,
    [type, type, type],
    (a, denominator, numerator) =>
      denominator === 0 || numerator === 0
        ? NaN
        : ldexp(a, exponents(denominator, numerator)[a === denominator ? 0 : 1]),
    {
      flag: (result, _, denominator, numerator) =>
        !Number.isNaN(result) && new Set(exponents(denominator, numerator)).size > 1,
    },
  );
}

/** A huge quotient was scaled down and a tiny one up, and either stays on its side of one. */
const undoScale = (quotient: number, step: number): number => (Math.abs(quotient) >= 1 ? step : -step);

function fixUp(type: FloatType): Meaning {
  const format = FLOAT_FORMATS[type];
  const isSpecial = (value: number): boolean => value === 0 || !Number.isFinite(value);
  return op(type, [type, type, type], (quotient, denominator, numerator) => {
    if (isSpecial(denominator) || isSpecial(numerator)) return numerator / denominator;
    const sign = isNegative(denominator) === isNegative(numerator) ? 1 : -1;
    const gap = exponentField(format, numerator) - exponentField(format, denominator);
    if (gap < -format.bias - format.fractionBits) return sign * 0;
    return sign * (Number.isNaN(quotient) ? Infinity : Math.abs(quotient));
  });
}

const TABLE_BITS = 1201n;
let twoOverPi: bigint | undefined;

/** The first `TABLE_BITS` bits of 2/π, by Machin's formula. */
function computeTwoOverPi(): bigint {
  const precision = TABLE_BITS + 64n;
  const arccotangent = (x: bigint): bigint => {
    let sum = 0n;
    for (let power = (1n << precision) / x, n = 1n; power !== 0n; power /= -x * x, n += 2n) sum += power / n;
    return sum;
  };
  return (2n << (precision + TABLE_BITS)) / (16n * arccotangent(5n) - 4n * arccotangent(239n));
}

/** 53 bits of 2/π, skipping those whose product with `value` is a whole number of turns. */
function segmentOfTwoOverPi(value: number, segment: number): number {
  twoOverPi ??= computeTwoOverPi();
  const exponent = exponentField(F64, value);
  const end = ((segment & 31) + 1) * 53 + Math.max(exponent - 1077, 0);
  const bits = BigInt.asUintN(53, twoOverPi >> (TABLE_BITS - BigInt(end)));
  return roundInteger(F64, bits, (exponent >= 1968 ? 128 : 0) - end, Rounding.TowardZero);
}
