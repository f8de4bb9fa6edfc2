/** The meanings of the vector unit's integer operations. */
import { Modifier } from "../instruction.ts";
import {
  countOnes,
  field,
  leadingSignBits,
  leadingZeros,
  lowBits,
  multiplyHigh,
  reverseBits,
  trailingZeros,
} from "./bits.ts";
import { clampTo, type Meaning, type Meanings, op, packed, reversed } from "./meaning.ts";

const word1 = (compute: (a: number) => number): Meaning => op("i32", ["i32"], compute);
const word2 = (compute: (a: number, b: number) => number): Meaning => op("i32", ["i32", "i32"], compute);
const word3 = (compute: (a: number, b: number, c: number) => number): Meaning =>
  op("u32", ["i32", "i32", "i32"], compute);

const median = (a: number, b: number, c: number): number => Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
const wraps = (result: number): boolean => result < 0 || result > 0xffffffff;
const packHalves = (low: number, high: number): number => (low & 0xffff) | (high << 16);

export function integerMeanings(): Meanings {
  return { ...arithmetic(), ...multiplication(), ...bitwise(), ...shifts(), ...bytes(), ...dotProducts() };
}

function arithmetic(): Meanings {
  const subtract = op("u32", ["u32", "u32"], (a, b) => a - b, { flag: wraps });
  const borrow = op("u32", ["u32", "u32", "bit"], (a, b, c) => a - b - c, { flag: wraps });
  const table: Meanings = {
    V_ADD_CO_U32: op("u32", ["u32", "u32"], (a, b) => a + b, { flag: wraps }),
    V_SUB_CO_U32: subtract,
    V_SUBREV_CO_U32: reversed(subtract),
    V_ADDC_U32: op("u32", ["u32", "u32", "bit"], (a, b, c) => a + b + c, { flag: wraps }),
    V_SUBB_U32: borrow,
    V_SUBBREV_U32: reversed(borrow),
    V_ADD3_U32: word3((a, b, c) => (a + b + c) | 0),
    V_XAD_U32: word3((a, b, c) => ((a ^ b) + c) | 0),
    V_LSHL_ADD_U32: word3((a, b, c) => ((a << b) + c) | 0),
    V_ADD_LSHL_U32: word3((a, b, c) => (a + b) << c),
    V_LSHL_ADD_U64: op("u64", ["u64", "u32", "u64"], (a, b, c) => (a << BigInt(b & 7)) + c),
    V_SAD_U32: op("u32", ["u32", "u32", "u32"], (a, b, c) => Math.abs(a - b) + c),
    V_CVT_I32_I16: op("i32", ["i16"], (a) => a),
    V_CVT_U32_U16: op("u32", ["u16"], (a) => a),
    V_CVT_PK_I16_I32: word2((a, b) => packHalves(clampTo(a, -0x8000, 0x7fff), clampTo(b, -0x8000, 0x7fff))),
    V_CVT_PK_U16_U32: op("u32", ["u32", "u32"], (a, b) => packHalves(Math.min(a, 0xffff), Math.min(b, 0xffff))),
  };
  for (const type of ["u16", "i16", "u32", "i32"] as const) {
    const suffix = type.toUpperCase();
    const binary = {
      ADD: op(type, [type, type], (a, b) => a + b),
      SUB: op(type, [type, type], (a, b) => a - b),
      SUBREV: op(type, [type, type], (a, b) => b - a),
      MIN: op(type, [type, type], (a, b) => Math.min(a, b)),
      MAX: op(type, [type, type], (a, b) => Math.max(a, b)),
    };
    for (const [name, meaning] of Object.entries(binary)) {
      table[`V_${name}_${suffix}`] = table[`V_${name}_NC_${suffix}`] = meaning;
      table[`V_PK_${name}_${suffix}`] = packed(meaning);
    }
    const three = [type, type, type] as const;
    table[`V_MIN3_${suffix}`] = op(type, three, (a, b, c) => Math.min(a, b, c));
    table[`V_MAX3_${suffix}`] = op(type, three, (a, b, c) => Math.max(a, b, c));
    table[`V_MED3_${suffix}`] = op(type, three, median);
    table[`V_MINMAX_${suffix}`] = op(type, three, (a, b, c) => Math.max(Math.min(a, b), c));
    table[`V_MAXMIN_${suffix}`] = op(type, three, (a, b, c) => Math.min(Math.max(a, b), c));
  }
  return table;
}

function multiplication(): Meanings {
  const low16 = op("u16", ["u16", "u16"], (a, b) => a * b);
  const table: Meanings = { V_MUL_LO_U16: low16, V_PK_MUL_LO_U16: packed(low16) };
  for (const [sign, short, word, wide] of [
    ["U", "u16", "u32", "u64"],
    ["I", "i16", "i32", "i64"],
  ] as const) {
    const product24 = (a: number, b: number): number => field(a, 0, 24, sign === "I") * field(b, 0, 24, sign === "I");
    const mad16 = op(short, [short, short, short], (a, b, c) => a * b + c);
    table[`V_MUL_LO_${sign}32`] = word2((a, b) => Math.imul(a, b));
    table[`V_MUL_HI_${sign}32`] = op(word, [word, word], multiplyHigh);
    table[`V_MUL_${sign}32_${sign}24`] = op(word, ["i32", "i32"], product24);
    table[`V_MUL_HI_${sign}32_${sign}24`] = word2((a, b) => Math.floor(product24(a, b) / 2 ** 32));
    table[`V_MAD_${sign}32_${sign}24`] = op(word, ["i32", "i32", word], (a, b, c) => product24(a, b) + c);
    table[`V_MAD_${sign}16`] = mad16;
    table[`V_PK_MAD_${sign}16`] = packed(mad16);
    table[`V_MAD_${sign}32_${sign}16`] = op(word, [short, short, word], (a, b, c) => a * b + c);
    table[`V_MAD_${sign}64_${sign}32`] = op(wide, [word, word, wide], (a, b, c) => BigInt(a) * BigInt(b) + c, {
      flag: (result) => ((result >> 64n) & 1n) !== 0n,
    });
  }
  return table;
}

function bitwise(): Meanings {
  const move = word1((a) => a);
  return {
    V_MOV_B32: move,
    ...Object.fromEntries(["S", "D", "SD", "SD_2"].map((which) => [`V_MOVREL${which}_B32`, move])),
    V_ACCVGPR_READ_B32: move,
    V_ACCVGPR_WRITE_B32: move,
    V_ACCVGPR_MOV_B32: move,
    V_MOV_B16: op("u16", ["u16"], (a) => a),
    V_MOV_B64: op("u64", ["u64"], (a) => a),
    // The low result comes from the first source and the high one from the second, each by its `op_sel` bit.
    V_PK_MOV_B32: ([first, second]) =>
      op(
        "u64",
        ["u64", "u64"],
        (a, b) =>
          BigInt.asUintN(32, first & Modifier.OpSel ? a >> 32n : a) | ((second & Modifier.OpSel ? b >> 32n : b) << 32n),
      ),
    V_CNDMASK_B32: op("i32", ["i32", "i32", "bit"], (a, b, c) => (c ? b : a)),
    V_CNDMASK_B16: op("u16", ["u16", "u16", "bit"], (a, b, c) => (c ? b : a)),
    V_NOT_B32: word1((a) => ~a),
    V_AND_B32: word2((a, b) => a & b),
    V_OR_B32: word2((a, b) => a | b),
    V_XOR_B32: word2((a, b) => a ^ b),
    V_XNOR_B32: word2((a, b) => ~(a ^ b)),
    V_NOT_B16: op("u16", ["u16"], (a) => ~a),
    V_AND_B16: op("u16", ["u16", "u16"], (a, b) => a & b),
    V_OR_B16: op("u16", ["u16", "u16"], (a, b) => a | b),
    V_XOR_B16: op("u16", ["u16", "u16"], (a, b) => a ^ b),
    V_OR3_B32: word3((a, b, c) => a | b | c),
    V_XOR3_B32: word3((a, b, c) => a ^ b ^ c),
    V_AND_OR_B32: word3((a, b, c) => (a & b) | c),
    V_LSHL_OR_B32: word3((a, b, c) => (a << b) | c),
    V_BFI_B32: word3((a, b, c) => (a & b) | (~a & c)),
    V_BFM_B32: word2((a, b) => lowBits(a & 31) << b),
    V_BFE_U32: word3((a, b, c) => field(a, b & 31, c & 31)),
    V_BFE_I32: word3((a, b, c) => field(a, b & 31, c & 31, true)),
    V_BFREV_B32: word1(reverseBits),
    V_BCNT_U32_B32: word2((a, b) => countOnes(a) + b),
    V_FFBH_U32: word1(leadingZeros),
    V_FFBH_I32: word1(leadingSignBits),
    V_FFBL_B32: word1(trailingZeros),
    V_MBCNT_LO_U32_B32: op("u32", ["i32", "i32", "lane"], (a, b, lane) => countOnes(a & lowBits(lane)) + b),
    V_MBCNT_HI_U32_B32: op(
      "u32",
      ["i32", "i32", "lane"],
      (a, b, lane) => countOnes(a & lowBits(Math.max(lane - 32, 0))) + b,
    ),
  };
}

const funnel = (high: number, low: number, count: number): number =>
  count === 0 ? low : (low >>> count) | (high << (32 - count));

function shifts(): Meanings {
  const table: Meanings = {
    V_ALIGNBIT_B32: word3((a, b, c) => funnel(a, b, c & 31)),
    V_ALIGNBYTE_B32: word3((a, b, c) => funnel(a, b, (c & 3) * 8)),
  };
  for (const [name, meaning] of Object.entries(plainShifts())) {
    table[`V_${name}`] = meaning;
    table[`V_${name.replace("_", "REV_")}`] = reversed(meaning);
    table[`V_PK_${name.replace("_", "REV_")}`] = packed(reversed(meaning));
  }
  return table;
}

/** The value first and the count second, as the scalar unit has them too. */
export function plainShifts(): Record<string, Meaning> {
  return {
    LSHL_B16: op("u16", ["u16", "u16"], (a, b) => a << (b & 15)),
    LSHR_B16: op("u16", ["u16", "u16"], (a, b) => a >> (b & 15)),
    ASHR_I16: op("i16", ["i16", "u16"], (a, b) => a >> (b & 15)),
    LSHL_B32: word2((a, b) => a << b),
    LSHR_B32: word2((a, b) => a >>> b),
    ASHR_I32: word2((a, b) => a >> b),
    LSHL_B64: op("u64", ["u64", "i32"], (a, b) => a << BigInt(b & 63)),
    LSHR_B64: op("u64", ["u64", "i32"], (a, b) => a >> BigInt(b & 63)),
    ASHR_I64: op("i64", ["i64", "i32"], (a, b) => a >> BigInt(b & 63)),
  };
}

/** The sum of `term` over the `width`-bit parts of a word, each given by its offset. */
function sumOverParts(width: number, term: (offset: number) => number): number {
  let sum = 0;
  for (let offset = 0; offset < 32; offset += width) sum += term(offset);
  return sum;
}

function permutedByte(high: number, low: number, selector: number): number {
  if (selector < 8) return field(selector < 4 ? low : high, (selector & 3) * 8, 8);
  if (selector < 12) return field(selector < 10 ? low : high, selector & 1 ? 31 : 15, 1) * 0xff;
  return selector === 12 ? 0 : 0xff;
}

function bytes(): Meanings {
  const distance = (width: number, scale: number, skipsZeros = false): Meaning =>
    op("u32", ["i32", "i32", "u32"], (a, b, c) => {
      const term = (at: number): number =>
        skipsZeros && field(b, at, width) === 0 ? 0 : Math.abs(field(a, at, width) - field(b, at, width));
      return sumOverParts(width, term) * scale + c;
    });
  return {
    V_PERM_B32: word3((a, b, c) => sumOverParts(8, (at) => permutedByte(a, b, field(c, at, 8)) << at)),
    V_LERP_U8: word3((a, b, c) =>
      sumOverParts(8, (at) => ((field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) >> 1) << at),
    ),
    V_SAD_U8: distance(8, 1),
    V_SAD_HI_U8: distance(8, 0x10000),
    V_SAD_U16: distance(16, 1),
    V_MSAD_U8: distance(8, 1, true),
    V_SAT_PK_U8_I16: op(
      "u16",
      ["i32"],
      (a) => clampTo(field(a, 0, 16, true), 0, 255) | (clampTo(a >> 16, 0, 255) << 8),
    ),
  };
}

function dot(width: number, result: "i32" | "u32", isFirstSigned: boolean, isSecondSigned = isFirstSigned): Meaning {
  const parts = width === 16 ? "pair" : "i32";
  return op(
    result,
    [parts, parts, result],
    (a, b, c) =>
      sumOverParts(width, (at) => field(a, at, width, isFirstSigned) * field(b, at, width, isSecondSigned)) + c,
    { ignoresNegation: true },
  );
}

function dotProducts(): Meanings {
  const table: Meanings = {};
  for (const width of [16, 8, 4]) {
    const name = `V_DOT${32 / width}`;
    table[`${name}_I32_I${width}`] = table[`${name}C_I32_I${width}`] = dot(width, "i32", true);
    table[`${name}_U32_U${width}`] = dot(width, "u32", false);
    table[`${name}_I32_IU${width}`] = ([a, b]) => dot(width, "i32", (a & Modifier.Neg) !== 0, (b & Modifier.Neg) !== 0);
  }
  return table;
}
