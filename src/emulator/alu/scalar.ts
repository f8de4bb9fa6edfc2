/** The meanings of the scalar unit's integer operations. A flag goes to SCC. */
import {
  countOnes,
  field,
  highWord,
  joinWords,
  leadingSignBits,
  leadingZeros,
  lowBits,
  lowWord,
  multiplyHigh,
  reverseBits,
  trailingZeros,
} from "./bits.ts";
import { plainShifts } from "./integer.ts";
import { type Meaning, type Meanings, op, type Value } from "./meaning.ts";

const isNonZero = (result: Value): boolean =>
  typeof result === "bigint" ? BigInt.asUintN(64, result) !== 0n : (result | 0) !== 0;
const testingZero = (meaning: Meaning): Meaning => ({ ...meaning, flag: isNonZero });

const CARRY = { flag: (result: number): boolean => result !== result >>> 0 };
const OVERFLOW = { flag: (result: number): boolean => result !== (result | 0) };

/** The operations that `s_*_saveexec` and `s_*_wrexec` apply too. */
export const LOGIC: Readonly<Record<string, (a: number, b: number) => number>> = {
  AND: (a, b) => a & b,
  OR: (a, b) => a | b,
  XOR: (a, b) => a ^ b,
  NAND: (a, b) => ~(a & b),
  NOR: (a, b) => ~(a | b),
  XNOR: (a, b) => ~(a ^ b),
  ANDN1: (a, b) => ~a & b,
  ANDN2: (a, b) => a & ~b,
  ORN1: (a, b) => ~a | b,
  ORN2: (a, b) => a | ~b,
};

export function scalarMeanings(): Meanings {
  const table: Meanings = { ...arithmetic(), ...moves(), ...bitFields(), ...searches() };
  for (const [name, apply] of Object.entries(LOGIC)) {
    table[`S_${name}_B32`] = testingZero(op("i32", ["i32", "i32"], apply));
    table[`S_${name}_B64`] = testingZero(
      op("u64", ["u64", "u64"], (a, b) => joinWords(apply(lowWord(a), lowWord(b)), apply(highWord(a), highWord(b)))),
    );
  }
  for (const [name, apply] of Object.entries({ NOT: (a: number) => ~a, WQM: wholeQuads })) {
    table[`S_${name}_B32`] = testingZero(op("i32", ["i32"], apply));
    table[`S_${name}_B64`] = testingZero(op("u64", ["u64"], (a) => joinWords(apply(lowWord(a)), apply(highWord(a)))));
  }
  for (const [name, meaning] of Object.entries(plainShifts())) table[`S_${name}`] = testingZero(meaning);
  return table;
}

const wholeQuads = (mask: number): number => ((mask | (mask >>> 1) | (mask >>> 2) | (mask >>> 3)) & 0x11111111) * 15;

function arithmetic(): Meanings {
  const table: Meanings = {
    S_ADD_U32: op("u32", ["u32", "u32"], (a, b) => a + b, CARRY),
    S_SUB_U32: op("u32", ["u32", "u32"], (a, b) => a - b, CARRY),
    S_ADDC_U32: op("u32", ["u32", "u32", "bit"], (a, b, c) => a + b + c, CARRY),
    S_SUBB_U32: op("u32", ["u32", "u32", "bit"], (a, b, c) => a - b - c, CARRY),
    S_ADD_I32: op("i32", ["i32", "i32"], (a, b) => a + b, OVERFLOW),
    S_SUB_I32: op("i32", ["i32", "i32"], (a, b) => a - b, OVERFLOW),
    S_ADDK_I32: op("i32", ["i32", "i16"], (a, b) => a + b, OVERFLOW),
    S_MULK_I32: op("i32", ["i32", "i16"], (a, b) => a * b),
    S_MUL_I32: op("i32", ["i32", "i32"], Math.imul),
    S_ADD_U64: op("u64", ["u64", "u64"], (a, b) => a + b),
    S_SUB_U64: op("u64", ["u64", "u64"], (a, b) => a - b),
    S_MUL_U64: op("u64", ["u64", "u64"], (a, b) => a * b),
    S_ABS_I32: testingZero(op("i32", ["i32"], Math.abs)),
    S_ABSDIFF_I32: testingZero(op("i32", ["i32", "i32"], (a, b) => Math.abs((a - b) | 0))),
  };
  for (const type of ["i32", "u32"] as const) {
    const suffix = type.toUpperCase();
    table[`S_MIN_${suffix}`] = op(type, [type, type], (a, b) => Math.min(a, b), { flag: (_, a, b) => a < b });
    table[`S_MAX_${suffix}`] = op(type, [type, type], (a, b) => Math.max(a, b), { flag: (_, a, b) => a > b });
    table[`S_MUL_HI_${suffix}`] = op(type, [type, type], multiplyHigh);
  }
  for (const shift of [1, 2, 3, 4]) {
    table[`S_LSHL${shift}_ADD_U32`] = op("u32", ["u32", "u32"], (a, b) => a * (1 << shift) + b, CARRY);
  }
  return table;
}

function moves(): Meanings {
  const table: Meanings = {
    S_MOV_B32: op("i32", ["i32"], (a) => a),
    S_MOV_B64: op("u64", ["u64"], (a) => a),
    S_MOVK_I32: op("i32", ["i16"], (a) => a),
    S_CMOV_B32: op("i32", ["i32", "bit", "i32"], (a, scc, old) => (scc ? a : old)),
    S_CMOV_B64: op("u64", ["u64", "bit", "u64"], (a, scc, old) => (scc ? a : old)),
    S_CMOVK_I32: op("i32", ["i16", "bit", "i32"], (a, scc, old) => (scc ? a : old)),
    S_CSELECT_B32: op("i32", ["i32", "i32", "bit"], (a, b, scc) => (scc ? a : b)),
    S_CSELECT_B64: op("u64", ["u64", "u64", "bit"], (a, b, scc) => (scc ? a : b)),
    S_SEXT_I32_I8: op("i32", ["i32"], (a) => field(a, 0, 8, true)),
    S_SEXT_I32_I16: op("i32", ["i16"], (a) => a),
  };
  for (const name of ["S_B32", "D_B32", "SD_2_B32", "S_B64", "D_B64"])
    table[`S_MOVREL${name}`] = table[`S_MOV_${name.slice(-3)}`];
  for (const halves of ["LL", "LH", "HL", "HH"]) {
    const [first, second] = [...halves].map((half) => (half === "H" ? 16 : 0));
    table[`S_PACK_${halves}_B32_B16`] = op(
      "i32",
      ["i32", "i32"],
      (a, b) => field(a, first, 16) | ((b >>> second) << 16),
    );
  }
  return table;
}

/** Bit `i` of the result is set if any of the bits `from * (i / to)` onward, `from` of them, is. */
function regroup(value: bigint, from: number, to: number): bigint {
  let result = 0n;
  for (let group = 0; group * Math.max(from, to) < 64; group++) {
    if (BigInt.asUintN(from, value >> BigInt(group * from)) !== 0n) result |= BigInt(lowBits(to)) << BigInt(group * to);
  }
  return result;
}

function bitFields(): Meanings {
  const width = (control: number): number => field(control, 16, 7);
  const bit64 = (index: number): bigint => 1n << BigInt(index & 63);
  return {
    S_BFE_U32: testingZero(op("u32", ["i32", "i32"], (a, b) => field(a, b & 31, width(b)))),
    S_BFE_I32: testingZero(op("i32", ["i32", "i32"], (a, b) => field(a, b & 31, width(b), true))),
    S_BFE_U64: testingZero(op("u64", ["u64", "i32"], (a, b) => BigInt.asUintN(width(b), a >> BigInt(b & 63)))),
    S_BFE_I64: testingZero(op("i64", ["i64", "i32"], (a, b) => BigInt.asIntN(width(b), a >> BigInt(b & 63)))),
    S_BFM_B32: op("i32", ["i32", "i32"], (a, b) => lowBits(a & 31) << b),
    S_BFM_B64: op("u64", ["i32", "i32"], (a, b) => (bit64(a) - 1n) << BigInt(b & 63)),
    S_BITSET0_B32: op("i32", ["i32", "i32"], (a, old) => old & ~(1 << a)),
    S_BITSET1_B32: op("i32", ["i32", "i32"], (a, old) => old | (1 << a)),
    S_BITSET0_B64: op("u64", ["i32", "u64"], (a, old) => old & ~bit64(a)),
    S_BITSET1_B64: op("u64", ["i32", "u64"], (a, old) => old | bit64(a)),
    S_BITCMP0_B32: op("bit", ["i32", "i32"], (a, b) => (a & (1 << b)) === 0),
    S_BITCMP1_B32: op("bit", ["i32", "i32"], (a, b) => (a & (1 << b)) !== 0),
    S_BITCMP0_B64: op("bit", ["u64", "i32"], (a, b) => (a & bit64(b)) === 0n),
    S_BITCMP1_B64: op("bit", ["u64", "i32"], (a, b) => (a & bit64(b)) !== 0n),
    S_BREV_B32: op("i32", ["i32"], reverseBits),
    S_BREV_B64: op("u64", ["u64"], (a) => joinWords(reverseBits(highWord(a)), reverseBits(lowWord(a)))),
    S_QUADMASK_B32: testingZero(op("u32", ["u32"], (a) => Number(regroup(BigInt(a), 4, 1)))),
    S_QUADMASK_B64: testingZero(op("u64", ["u64"], (a) => regroup(a, 4, 1))),
    S_BITREPLICATE_B64_B32: op("u64", ["u32"], (a) => regroup(BigInt(a), 1, 2)),
  };
}

/** Searches one word, then the other. */
function searchBoth(search: (word: number) => number, first: number, second: number): number {
  if (first !== 0) return search(first);
  return second === 0 ? -1 : 32 + search(second);
}

function searches(): Meanings {
  const ones64 = (a: bigint): number => countOnes(lowWord(a)) + countOnes(highWord(a));
  const trailing64 = (a: bigint): number => searchBoth(trailingZeros, lowWord(a), highWord(a));
  const leading64 = (a: bigint): number => searchBoth(leadingZeros, highWord(a), lowWord(a));
  return {
    S_BCNT1_I32_B32: testingZero(op("i32", ["i32"], countOnes)),
    S_BCNT0_I32_B32: testingZero(op("i32", ["i32"], (a) => countOnes(~a))),
    S_BCNT1_I32_B64: testingZero(op("i32", ["u64"], ones64)),
    S_BCNT0_I32_B64: testingZero(op("i32", ["u64"], (a) => ones64(~a))),
    S_FF1_I32_B32: op("i32", ["i32"], trailingZeros),
    S_FF0_I32_B32: op("i32", ["i32"], (a) => trailingZeros(~a)),
    S_FF1_I32_B64: op("i32", ["u64"], trailing64),
    S_FF0_I32_B64: op("i32", ["u64"], (a) => trailing64(~a)),
    S_FLBIT_I32_B32: op("i32", ["i32"], leadingZeros),
    S_FLBIT_I32_B64: op("i32", ["u64"], leading64),
    S_FLBIT_I32: op("i32", ["i32"], leadingSignBits),
    S_FLBIT_I32_I64: op("i32", ["i64"], (a) => leading64(a ^ (a >> 63n))),
  };
}
