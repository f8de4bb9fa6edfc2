/** Eight-bit floats. CDNA3's have no infinity and no negative zero; GFX12's are those of the Open Compute Project. */
import { Role } from "../../isa/instruction-info.ts";
import type { Target } from "../../isa/target.ts";
import { f16FromBits, f32Bits, isNegative, powerOfTwo } from "../../support/floats.ts";
import { field, joinWords } from "./bits.ts";
import { type Meanings, op } from "./meaning.ts";

/** `FP8` has three bits of fraction, and `BF8` two. */
export type Float8 = "FP8" | "BF8";

const isOpenFormat = (target: Target): boolean => target.generation >= 12;

function magnitudeOf(format: Float8, bits: number, target: Target): number {
  const fractionBits = format === "FP8" ? 3 : 2;
  const bias = (1 << (6 - fractionBits)) - Number(isOpenFormat(target));
  const exponent = bits >> fractionBits;
  const significand = field(bits, 0, fractionBits) + (exponent > 0 ? 1 << fractionBits : 0);
  return significand * powerOfTwo(Math.max(exponent, 1) - bias - fractionBits);
}

export function decodeFloat8(format: Float8, bits: number, target: Target): number {
  if (isOpenFormat(target) && format === "BF8") return f16FromBits(bits << 8);
  if (isOpenFormat(target) ? (bits & 0x7f) === 0x7f : bits === 0x80) return NaN;
  return (bits & 0x80 ? -1 : 1) * magnitudeOf(format, bits & 0x7f, target);
}

/** Rounds to nearest. The code after the largest value is infinity or NaN, which is what an overflow gives. */
function encodeFloat8(format: Float8, value: number, target: Target): number {
  const overflow = isOpenFormat(target) ? (format === "FP8" ? 0x7f : 0x7c) : 0x80;
  if (Number.isNaN(value)) return isOpenFormat(target) ? 0xff : 0x80;
  let code = 0;
  for (; code < overflow; code++) {
    const middle = (magnitudeOf(format, code, target) + magnitudeOf(format, code + 1, target)) / 2;
    if (Math.abs(value) < middle || (Math.abs(value) === middle && code % 2 === 0)) break;
  }
  return isNegative(value) && (code > 0 || isOpenFormat(target)) ? code | 0x80 : code;
}

export function float8Meanings(): Meanings {
  const table: Meanings = {};
  for (const format of ["FP8", "BF8"] as const) {
    const byte = (word: number, index: number, target: Target, own: Float8 = format): number =>
      decodeFloat8(own, field(word, 8 * index, 8), target);
    table[`V_CVT_F32_${format}`] = (_, inst) =>
      op("f32", ["i32"], (a) => byte(a, inst.field(Role.ByteSel), inst.target));
    table[`V_CVT_PK_F32_${format}`] = (_, { target }) =>
      op("u64", ["u16"], (a) => joinWords(f32Bits(byte(a, 0, target)), f32Bits(byte(a, 1, target))));
    table[`V_CVT_PK_${format}_F32`] = (_, { target }) =>
      op("u16", ["f32", "f32"], (a, b) => encodeFloat8(format, a, target) | (encodeFloat8(format, b, target) << 8));
    for (const second of ["FP8", "BF8"] as const) {
      table[`V_DOT4_F32_${format}_${second}`] = (_, { target }) =>
        op("f32", ["i32", "i32", "f32"], (a, b, c) =>
          [0, 1, 2, 3].reduce((sum, i) => sum + byte(a, i, target) * byte(b, i, target, second), c),
        );
    }
  }
  return table;
}
