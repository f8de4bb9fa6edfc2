/** The meanings of comparisons, for both units. */
import { F16, F32, F64, type FloatFormat } from "../../support/floats.ts";
import { field, highWord, lowWord } from "./bits.ts";
import { type Meanings, op, type Value } from "./meaning.ts";

const ORDERED: Record<string, (a: Value, b: Value) => boolean> = {
  F: () => false,
  LT: (a, b) => a < b,
  EQ: (a, b) => a === b,
  LE: (a, b) => a <= b,
  GT: (a, b) => a > b,
  LG: (a, b) => a < b || a > b,
  GE: (a, b) => a >= b,
  O: (a, b) => a <= b || a > b,
};

/** The opposite of `LT` is `NLT`, and so on, but for these. */
const OPPOSITES: Record<string, string[]> = { F: ["T", "TRU"], EQ: ["NE", "NEQ"], O: ["U"] };

export function compareMeanings(): Meanings {
  const table: Meanings = {};
  const conditions = { ...ORDERED };
  for (const [name, test] of Object.entries(ORDERED)) {
    for (const opposite of OPPOSITES[name] ?? [`N${name}`]) conditions[opposite] = (a, b) => !test(a, b);
  }
  for (const type of ["f16", "f32", "f64", "i16", "u16", "i32", "u32", "i64", "u64"] as const) {
    for (const [name, test] of Object.entries(conditions)) {
      const suffix = `${name}_${type.toUpperCase()}`;
      table[`V_CMP_${suffix}`] = table[`S_CMP_${suffix}`] = op("bit", [type, type], test);
      if (type === "i32" || type === "u32")
        table[`S_CMPK_${suffix}`] = op("bit", [type, type === "i32" ? "i16" : "u16"], test);
    }
  }
  table.V_CMP_CLASS_F16 = op("bit", ["u16", "i32"], (a, mask) => isInClass(F16, a << 16, 0, mask));
  table.V_CMP_CLASS_F32 = op("bit", ["i32", "i32"], (a, mask) => isInClass(F32, a, 0, mask));
  table.V_CMP_CLASS_F64 = op("bit", ["u64", "i32"], (a, mask) => isInClass(F64, highWord(a), lowWord(a), mask));
  return table;
}

/**
 * `top` has the sign at bit 31. The mask's bits are the signalling and the quiet NaNs, then the other kinds of
 * value in order from -∞ to +∞.
 */
function isInClass(format: FloatFormat, top: number, rest: number, mask: number): boolean {
  const exponentBits = format.width - 1 - format.fractionBits;
  const exponent = field(top, 31 - exponentBits, exponentBits);
  const fraction = top << (exponentBits + 1);
  const hasFraction = (fraction | rest) !== 0;
  const isHighest = exponent === 2 * format.bias + 1;
  if (isHighest && hasFraction) return (mask & (fraction < 0 ? 2 : 1)) !== 0;
  const magnitude = isHighest ? 3 : exponent > 0 ? 2 : Number(hasFraction);
  return field(mask, top < 0 ? 5 - magnitude : 6 + magnitude, 1) === 1;
}
