/**
 * The lane pattern of `ds_swizzle_b32`. With the top bit set, the low byte picks a lane for each place in a quad.
 * Otherwise three masks of five bits give the source lane as `(lane & and | or) ^ xor`.
 */
import { Char } from "../../cursor.ts";
import type { OperandReader } from "../../operand-reader.ts";
import type { PieceMaker } from "../../pieces.ts";

const QUAD = 0x8000;
const ALL = 31;
const QUOTE = 34;

const masks = (and: number, or: number, xor: number): number => and | (or << 5) | (xor << 10);
const isPowerOfTwo = (n: number): boolean => n > 0 && (n & (n - 1)) === 0;

function spell(pattern: number): string {
  if (pattern >> 8 === QUAD >> 8) return `swizzle(QUAD_PERM,${[0, 2, 4, 6].map((at) => (pattern >> at) & 3)})`;
  if (pattern & QUAD) return `${pattern}`;
  const [and, or, xor] = [0, 5, 10].map((at) => (pattern >> at) & ALL);
  if (and === ALL && or === 0 && isPowerOfTwo(xor)) return `swizzle(SWAP,${xor})`;
  if (and === ALL && or === 0 && xor > 0 && isPowerOfTwo(xor + 1)) return `swizzle(REVERSE,${xor + 1})`;
  const group = 32 - and;
  if (group > 1 && isPowerOfTwo(group) && or < group && xor === 0) return `swizzle(BROADCAST,${group},${or})`;
  const [fromZero, fromOne] = [or ^ xor, (and | or) ^ xor];
  const letters = [4, 3, 2, 1, 0].map((bit) => "0pi1"[2 * ((fromZero >> bit) & 1) + ((fromOne >> bit) & 1)]);
  return `swizzle(BITMASK_PERM,"${letters.join("")}")`;
}

/** Reads `, N`; -1 on a fault. */
function argument(reader: OperandReader, min: number, max: number): number {
  return reader.expect(Char.Comma) && reader.integer(min, max) ? reader.result : -1;
}

function groupSize(reader: OperandReader, min: number, max: number): number {
  const size = argument(reader, min, max);
  return size < 0 || isPowerOfTwo(size) || reader.reject("group size must be a power of two") ? size : -1;
}

function readBitmask(reader: OperandReader): number {
  const letters = reader.expect(Char.Comma) && reader.cursor.eat(QUOTE) ? reader.cursor.word() : "";
  if (!/^[01pi]{5}$/.test(letters) || !reader.cursor.eat(QUOTE)) {
    reader.reject("expected a mask of five characters, each 0, 1, p or i");
    return -1;
  }
  const where = (set: string): number => [...letters].reduce((bits, c) => 2 * bits + Number(set.includes(c)), 0);
  return masks(where("pi"), where("1"), where("i"));
}

/** The readers of each mode's arguments. A fault makes the pattern negative. */
const MODES: Readonly<Record<string, (reader: OperandReader) => number>> = {
  QUAD_PERM: (reader) => [0, 2, 4, 6].reduce((pattern, at) => pattern | (argument(reader, 0, 3) << at), QUAD),
  BITMASK_PERM: readBitmask,
  SWAP: (reader) => masks(ALL, 0, groupSize(reader, 1, 16)),
  REVERSE: (reader) => masks(ALL, 0, groupSize(reader, 2, 32) - 1),
  BROADCAST(reader) {
    const size = groupSize(reader, 2, 32);
    return size < 0 ? -1 : masks(32 - size, argument(reader, 0, size - 1), 0);
  },
};

export const swizzle: PieceMaker = (index) => ({
  print: (inst) => spell(inst.values[index] & 0xffff),
  parse(reader) {
    if (!reader.cursor.eatWordBefore("swizzle", Char.OpenParen)) {
      return reader.integer(0, 0xffff) && reader.store(index, reader.result);
    }
    const pattern = reader.choice(Object.keys(MODES)) ? Object.values(MODES)[reader.result](reader) : -1;
    return pattern >= 0 && reader.expect(Char.CloseParen) && reader.store(index, pattern);
  },
});
