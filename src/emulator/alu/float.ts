/**
 * The meanings of float operations, for both units.
 *
 * Reciprocals, roots, logarithms, exponentials and sines are rounded from double precision. The hardware's are
 * within one unit in the last place of these.
 */
import {
  bf16FromBits,
  exponentOf,
  F16,
  F32,
  F64,
  f16Bits,
  f16FromBits,
  flushDenormal,
  fma,
  ldexp,
  powerOfTwo,
  Rounding,
  roundTo,
  roundToInteger,
  scaledFmaF64,
  sumToOdd,
} from "../../support/floats.ts";
import { Modifier } from "../instruction.ts";
import { field } from "./bits.ts";
import { divisionMeanings } from "./division.ts";
import {
  clampTo,
  Denormals,
  FLOAT_FORMATS,
  type FloatType,
  type Meaning,
  type Meanings,
  op,
  packed,
  reversed,
} from "./meaning.ts";

export const add = (a: number, b: number): number => a + b;
export const multiply = (a: number, b: number): number => a * b;
/** For f32 and narrower. */
export const fuse = (a: number, b: number, c: number): number => sumToOdd(a * b, c);

export const minNumber = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.min(a, b));
export const maxNumber = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.max(a, b));

/** Direct3D 9's product: zero times anything is zero. */
const legacyProduct = (a: number, b: number): number => (a === 0 || b === 0 ? 0 : a * b);

/** The legacy minimum and maximum only compare, so a NaN selects the second source. */
const either = (isFirst: boolean, a: number, b: number): number => (isFirst ? a : b);

const FLUSHED = { denormals: Denormals.Flushed };

export function floatMeanings(): Meanings {
  const table: Meanings = { ...conversions(), ...graphics(), ...mixedPrecision(), ...divisionMeanings() };
  for (const type of ["f16", "f32", "f64"] as const) {
    const suffix = type.toUpperCase();
    for (const [name, meaning] of Object.entries({ ...arithmetic(type), ...selections(type), ...unary(type) })) {
      table[`V_${name}_${suffix}`] = table[`V_S_${name}_${suffix}`] = table[`S_${name}_${suffix}`] = meaning;
      table[`V_PK_${name}_${suffix}`] = packed(meaning);
    }
    const exponent = type === "f16" ? "i16" : "i32";
    table[`V_FREXP_EXP_${exponent.toUpperCase()}_${suffix}`] = op(exponent, [type], frexpExponent);
  }
  return table;
}

function arithmetic(type: FloatType): Record<string, Meaning> {
  const format = FLOAT_FORMATS[type];
  // Rounding twice in one direction equals rounding once, so f64's directed arithmetic serves every format.
  const subtract = op(type, [type, type], (a, b) => a - b, {
    directed: (rounding) => (a, b) => scaledFmaF64(a, 1, -b, 0, rounding),
  });
  const fused = op(type, [type, type, type], type === "f64" ? (a, b, c) => fma(F64, a, b, c) : fuse, {
    directed: (rounding) => (a, b, c) => scaledFmaF64(a, b, c, 0, rounding),
  });
  const unfused = op(type, [type, type, type], (a, b, c) => flushDenormal(format, roundTo(format, a * b)) + c, FLUSHED);
  return {
    ADD: op(type, [type, type], add, {
      directed: (rounding) => (a, b) => scaledFmaF64(a, 1, b, 0, rounding),
    }),
    SUB: subtract,
    SUBREV: reversed(subtract),
    MUL: op(type, [type, type], multiply, {
      directed: (rounding) => (a, b) => (a === 0 || b === 0 ? a * b : scaledFmaF64(a, b, 0, 0, rounding)),
    }),
    ...{ FMA: fused, FMAC: fused, FMAAK: fused, FMAMK: fused },
    ...{ MAD: unfused, MAC: unfused, MADAK: unfused, MADMK: unfused },
    LDEXP: op(type, [type, type === "f16" ? "i16" : "i32"], (a, b) =>
      ldexp(a, type === "f64" ? b : clampTo(b, -400, 400)),
    ),
  };
}

function selections(type: FloatType): Record<string, Meaning> {
  const details = { denormals: Denormals.Selection };
  const two = (compute: (a: number, b: number) => number): Meaning => op(type, [type, type], compute, details);
  const three = (compute: (a: number, b: number, c: number) => number): Meaning =>
    op(type, [type, type, type], compute, details);
  const min3 = (a: number, b: number, c: number): number => minNumber(minNumber(a, b), c);
  return {
    MIN: two(minNumber),
    MAX: two(maxNumber),
    MIN_NUM: two(minNumber),
    MAX_NUM: two(maxNumber),
    MIN_LEGACY: op(type, [type, type], (a, b) => either(a < b, a, b), { denormals: Denormals.Kept }),
    MAX_LEGACY: op(type, [type, type], (a, b) => either(a >= b, a, b), { denormals: Denormals.Kept }),
    MIN3: three(min3),
    MAX3: three((a, b, c) => maxNumber(maxNumber(a, b), c)),
    MINMAX: three((a, b, c) => maxNumber(minNumber(a, b), c)),
    MAXMIN: three((a, b, c) => minNumber(maxNumber(a, b), c)),
    MED3: three((a, b, c) => {
      const middle = Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
      return Number.isNaN(middle) ? min3(a, b, c) : middle;
    }),
    MINIMUM: two((a, b) => Math.min(a, b)),
    MAXIMUM: two((a, b) => Math.max(a, b)),
    MINIMUM3: three((a, b, c) => Math.min(a, b, c)),
    MAXIMUM3: three((a, b, c) => Math.max(a, b, c)),
    MINIMUMMAXIMUM: three((a, b, c) => Math.max(Math.min(a, b), c)),
    MAXIMUMMINIMUM: three((a, b, c) => Math.min(Math.max(a, b), c)),
  };
}

const frexpExponent = (a: number): number => (a === 0 || !Number.isFinite(a) ? 0 : exponentOf(a) + 1);

/** The argument is in turns. Folding it into the first quarter keeps the zeros exact. */
function sine(turns: number): number {
  const reduced = turns - Math.round(turns);
  const folded = Math.abs(reduced) > 0.25 ? Math.sign(reduced) * 0.5 - reduced : reduced;
  return turns === 0 ? turns : Math.sin(2 * Math.PI * folded);
}

function unary(type: FloatType): Record<string, Meaning> {
  const { maxFinite, fractionBits } = FLOAT_FORMATS[type];
  const belowOne = 1 - powerOfTwo(-fractionBits - 1);
  const exact = (compute: (a: number) => number): Meaning => op(type, [type], compute);
  const transcendental = (compute: (a: number) => number): Meaning =>
    op(type, [type], compute, type === "f32" ? FLUSHED : {});
  const table: Record<string, Meaning> = {
    FLOOR: exact(Math.floor),
    CEIL: exact(Math.ceil),
    TRUNC: exact(Math.trunc),
    RNDNE: exact((a) => roundToInteger(a)),
    FRACT: exact((a) => Math.min(a - Math.floor(a), belowOne)),
    FREXP_MANT: exact((a) => ldexp(a, -frexpExponent(a))),
    SIN: exact(sine),
    COS: exact((a) => sine(0.25 - Math.abs(a - Math.round(a)))),
    SQRT: transcendental(Math.sqrt),
    EXP: transcendental((a) => 2 ** a),
    RCP_IFLAG: transcendental((a) => 1 / a),
  };
  const poles = { RCP: (a: number) => 1 / a, RSQ: (a: number) => 1 / Math.sqrt(a), LOG: Math.log2 };
  for (const [name, compute] of Object.entries(poles)) {
    table[name] = transcendental(compute);
    table[`${name}_CLAMP`] = transcendental((a) => clampTo(compute(a), -maxFinite, maxFinite));
    table[`${name}_LEGACY`] = name === "LOG" ? table[name] : transcendental((a) => (a === 0 ? a : compute(a)));
  }
  table.EXP_LEGACY = table.EXP;
  return table;
}

/** Saturates, and takes NaN to zero. `integer` has been rounded. */
const saturated = (integer: number, low: number, high: number): number => clampTo(integer, low, high) || 0;

const signed16 = (a: number): number => saturated(Math.trunc(a), -0x8000, 0x7fff);
const unsigned16 = (a: number): number => saturated(Math.trunc(a), 0, 0xffff);
const signed32 = (a: number): number => saturated(Math.trunc(a), -0x80000000, 0x7fffffff);
const unsigned32 = (a: number): number => saturated(Math.trunc(a), 0, 0xffffffff);
const signedNorm = (a: number): number => saturated(roundToInteger(a * 0x7fff), -0x7fff, 0x7fff);
const unsignedNorm = (a: number): number => saturated(roundToInteger(a * 0xffff), 0, 0xffff);

function conversions(): Meanings {
  const pair = (from: FloatType, convert: (a: number) => number): Meaning =>
    op("u32", [from, from], (a, b) => (convert(a) & 0xffff) | (convert(b) << 16));
  const towardZero = pair("f32", (a) => f16Bits(roundTo(F16, a, Rounding.TowardZero)));
  const insertByte = op("u32", ["f32", "u32", "u32"], (a, byte, word) => {
    const shift = (byte & 3) * 8;
    return (word & ~(0xff << shift)) | (saturated(roundToInteger(a), 0, 255) << shift);
  });
  const table: Meanings = {
    V_CVT_FLR_I32_F32: op("i32", ["f32"], (a) => signed32(Math.floor(a))),
    V_CVT_RPI_I32_F32: op("i32", ["f32"], (a) => signed32(Math.floor(a + 0.5))),
    V_CVT_OFF_F32_I4: op("f32", ["i32"], (a) => field(a, 0, 4, true) / 16),
    V_CVT_NORM_I16_F16: op("i16", ["f16"], signedNorm),
    V_CVT_NORM_U16_F16: op("u16", ["f16"], unsignedNorm),
    V_CVT_PKRTZ_F16_F32: towardZero,
    S_CVT_PK_RTZ_F16_F32: towardZero,
    S_CVT_HI_F32_F16: op("f32", ["i32"], (a) => f16FromBits(a >> 16)),
    V_CVT_PKNORM_I16_F32: pair("f32", signedNorm),
    V_CVT_PKNORM_U16_F32: pair("f32", unsignedNorm),
    V_CVT_PKNORM_I16_F16: pair("f16", signedNorm),
    V_CVT_PKNORM_U16_F16: pair("f16", unsignedNorm),
    V_CVT_PK_I16_F32: pair("f32", signed16),
    V_CVT_PK_U16_F32: pair("f32", unsigned16),
    V_CVT_PK_U8_F32: insertByte,
    V_CVT_PKACCUM_U8_F32: insertByte,
    V_PACK_B32_F16: op("u32", ["u16", "u16"], (a, b) => a | (b << 16)),
  };
  for (const byte of [0, 1, 2, 3]) table[`V_CVT_F32_UBYTE${byte}`] = op("f32", ["i32"], (a) => field(a, byte * 8, 8));
  const toInteger = { i16: signed16, u16: unsigned16, i32: signed32, u32: unsigned32 };
  const types = ["f16", "f32", "f64", "i16", "u16", "i32", "u32"] as const;
  for (const to of types) {
    const convert = to in toInteger ? toInteger[to as keyof typeof toInteger] : (a: number): number => a;
    for (const from of types.filter((type) => type[0] === "f" || to[0] === "f")) {
      const name = `CVT_${to}_${from}`.toUpperCase();
      table[`V_${name}`] = table[`S_${name}`] = op(to, [from], convert);
    }
  }
  return table;
}

/** Picks by the cube face that a direction points at: +x, -x, +y, -y, +z, -z. */
function cube(choices: (x: number, y: number, z: number) => number[]): Meaning {
  return op("f32", ["f32", "f32", "f32"], (x, y, z) => {
    const axis = Math.abs(z) >= Math.abs(x) && Math.abs(z) >= Math.abs(y) ? 2 : Math.abs(y) >= Math.abs(x) ? 1 : 0;
    return choices(x, y, z)[axis * 2 + ([x, y, z][axis] < 0 ? 1 : 0)];
  });
}

function graphics(): Meanings {
  const three = ["f32", "f32", "f32"] as const;
  const unfused = op("f32", three, (a, b, c) => flushDenormal(F32, Math.fround(legacyProduct(a, b))) + c, FLUSHED);
  const fused = op("f32", three, (a, b, c) => sumToOdd(legacyProduct(a, b), c));
  return {
    V_MUL_LEGACY_F32: op("f32", ["f32", "f32"], legacyProduct),
    V_MAD_LEGACY_F32: unfused,
    V_MAC_LEGACY_F32: unfused,
    V_FMA_LEGACY_F32: fused,
    V_FMAC_LEGACY_F32: fused,
    V_CUBEID_F32: cube(() => [0, 1, 2, 3, 4, 5]),
    V_CUBESC_F32: cube((x, _, z) => [-z, z, x, x, x, -x]),
    V_CUBETC_F32: cube((_, y, z) => [-y, -y, z, -z, -y, -y]),
    V_CUBEMA_F32: cube((x, y, z) => [x, x, y, y, z, z].map((major) => 2 * major)),
  };
}

function mixedPrecision(): Meanings {
  const dot = (result: FloatType, decode: (bits: number) => number): Meaning =>
    op(result, ["pair", "pair", result], (a, b, c) => decode(a) * decode(b) + decode(a >> 16) * decode(b >> 16) + c);
  const table: Meanings = {
    V_DOT2_F32_F16: dot("f32", f16FromBits),
    V_DOT2C_F32_F16: dot("f32", f16FromBits),
    V_DOT2_F32_BF16: dot("f32", bf16FromBits),
    V_DOT2_F16_F16: dot("f16", f16FromBits),
    V_DOT2_BF16_BF16: dot("bf16", bf16FromBits),
  };
  const computations = {
    FMA: (a: number, b: number, c: number) => fma(F32, a, b, c),
    MAD: (a: number, b: number, c: number) => Math.fround(flushDenormal(F32, Math.fround(a * b)) + c),
  };
  for (const [name, compute] of Object.entries(computations)) {
    const mix =
      (half?: "low" | "high") =>
      (modifiers: readonly number[]): Meaning => {
        const [a, b, c] = modifiers.map((bits) => (bits & Modifier.OpSelHigh ? "f16" : "f32"));
        return op(half ? "f16" : "f32", [a, b, c], compute, { half });
      };
    table[`V_${name}_MIX_F32`] = mix();
    table[`V_${name}_MIXLO_F16`] = mix("low");
    table[`V_${name}_MIXHI_F16`] = mix("high");
  }
  return table;
}
