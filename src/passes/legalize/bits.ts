/** Shifts, rotations, and counting and reversing bits, at every width. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Predicate } from "../../mir/operands.ts";
import { bigConstantOf, constantOf, operandRegs } from "../../mir/queries.ts";
import { bitsOf, elementOf, isVector, s16, s32, s64, scalar, v2s16 } from "../../mir/types.ts";
import { isPowerOfTwo, nextPowerOfTwo } from "../../support/integers.ts";
import { CHANGED, forOpcodes, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { byLanes, isNativeWord, packs16, splitLanes, wholeWords } from "./actions.ts";

/** The word that starts `count` bits into `high:low`. */
function funnel(b: Rewriter, high: Reg, low: Reg, count: number): Reg {
  if (count !== 0 && constantOf(b.fn, high) === 0) return b.lshr(low, count);
  if (count !== 0 && constantOf(b.fn, low) === 0) return b.shl(high, 32 - count);
  return count === 0 ? low : b.ternary(Op.G_FSHR, high, low, b.constant(s32, count));
}

/** `count` words of the number that `word` spells, from bit `start`, which may be negative. */
function extractWords(b: Rewriter, word: (index: number) => Reg, start: number, count: number): Reg[] {
  const first = start >> 5;
  return Array.from({ length: count }, (_, index) =>
    funnel(b, word(first + index + 1), word(first + index), start & 31),
  );
}

function legalizeShift(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const opcode = fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const source = b.operand(inst, 1);
  const countType = type === s16 && isNativeWord(b, type) ? s16 : s32;
  if (b.typeAt(inst, 2) !== countType) {
    fn.setReg(inst, 2, b.resize(b.operand(inst, 2), countType, Op.G_ZEXT));
    return CHANGED;
  }
  if (isNativeWord(b, type)) return UNCHANGED;
  const count = b.operand(inst, 2);
  const known = constantOf(fn, count);
  const bits = bitsOf(type);
  if (bits % 32 !== 0 || (known === undefined && !isPowerOfTwo(bits))) {
    const extension = opcode === Op.G_SHL ? Op.G_ANYEXT : opcode === Op.G_LSHR ? Op.G_ZEXT : Op.G_SEXT;
    const wide = bits % 32 !== 0 ? wholeWords(type) : scalar(nextPowerOfTwo(bits));
    return b.resize(b.binary(opcode, b.resize(source, wide, extension), count), type);
  }
  if (known === undefined) return type === s64 ? UNCHANGED : shiftByHalves(b, opcode, source, count);
  if (type === s64 && known < 32) return UNCHANGED;
  const words = b.words(source);
  const top = words[words.length - 1];
  // An extension keeps what is known of the result in sight.
  if (type === s64 && opcode !== Op.G_SHL)
    return b.convert(
      opcode === Op.G_ASHR ? Op.G_SEXT : Op.G_ZEXT,
      s64,
      opcode === Op.G_ASHR ? b.ashr(top, known & 31) : b.lshr(top, known & 31),
    );
  const zero = b.constant(s32, 0);
  const above = opcode === Op.G_ASHR ? b.ashr(top, 31) : zero;
  const word = (index: number): Reg => (index < 0 ? zero : (words[index] ?? above));
  return b.fromWords(type, extractWords(b, word, opcode === Op.G_SHL ? -known : known, words.length));
}

/** Shifts each half by the count modulo its width, then moves one half over the other if the count is larger. */
function shiftByHalves(b: Rewriter, opcode: Op, source: Reg, count: Reg): Reg {
  const type = b.fn.type(source);
  const bits = bitsOf(type) / 2;
  const [low, high] = b.split(source, scalar(bits));
  const isLong = b.compareWith(Predicate.Uge, count, bits);
  const within = b.withConstant(Op.G_AND, count, bits - 1);
  const zero = b.constant(scalar(bits), 0);
  if (opcode === Op.G_SHL) {
    const shifted = b.binary(Op.G_SHL, low, within);
    return b.merge(type, [
      b.select(isLong, zero, shifted),
      b.select(isLong, shifted, funnelByShifts(b, true, high, low, within)),
    ]);
  }
  const shifted = b.binary(opcode, high, within);
  const fill = opcode === Op.G_ASHR ? b.ashr(high, bits - 1) : zero;
  return b.merge(type, [
    b.select(isLong, shifted, funnelByShifts(b, false, high, low, within)),
    b.select(isLong, fill, shifted),
  ]);
}

/** `count` is less than the width. The other half shifts in two steps, since one of the whole width is undefined. */
function funnelByShifts(b: Rewriter, isLeft: boolean, high: Reg, low: Reg, count: Reg): Reg {
  const rest = b.sub(b.constant(s32, bitsOf(b.fn.type(high)) - 1), count);
  if (isLeft) return b.or(b.binary(Op.G_SHL, high, count), b.binary(Op.G_LSHR, b.lshr(low, 1), rest));
  return b.or(b.binary(Op.G_SHL, b.shl(high, 1), rest), b.binary(Op.G_LSHR, low, count));
}

function legalizeFunnelShift(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const isLeft = b.fn.opcode(inst) === Op.G_FSHL;
  if (type === s32 && !isLeft) return UNCHANGED;
  const [high, low, count] = operandRegs(b.fn, inst, 1);
  const bits = bitsOf(type);
  if (bits === 1) return isLeft ? high : low;
  const constant = bigConstantOf(b.fn, count);
  if (constant !== undefined) {
    const known = Number(constant % BigInt(bits));
    if (known === 0) return isLeft ? high : low;
    const start = isLeft ? bits - known : known;
    if (bits % 32 !== 0) return b.or(b.shl(high, bits - start), b.lshr(low, start));
    const words = [...b.words(low), ...b.words(high)];
    return b.fromWords(
      type,
      extractWords(b, (index) => words[index], start, bits / 32),
    );
  }
  if (type === s32) return b.ternary(Op.G_FSHR, b.lshr(high, 1), funnel(b, high, low, 1), b.not(count));
  return funnelByShifts(b, isLeft, high, low, modulo(b, count, bits));
}

/** By Horner's rule, so that no division is wider than a word. */
function modulo(b: Rewriter, value: Reg, modulus: number): Reg {
  if (isPowerOfTwo(modulus)) return b.withConstant(Op.G_AND, b.resize(value, s32), modulus - 1);
  const reduce = (word: Reg): Reg => b.withConstant(Op.G_UREM, word, modulus);
  return zeroExtendedWords(b, value)
    .map(reduce)
    .reduceRight((high, low) => reduce(b.add(b.withConstant(Op.G_MUL, high, 2 ** 32 % modulus), low)));
}

const zeroExtendedWords = (b: Rewriter, source: Reg): Reg[] =>
  b.words(b.resize(source, wholeWords(b.fn.type(source)), Op.G_ZEXT));

function legalizePopulationCount(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 1) === s32) return UNCHANGED;
  const counts = zeroExtendedWords(b, b.operand(inst, 1)).map((word) => b.unary(Op.G_CTPOP, word));
  const total = counts.reduce((sum, count) => b.add(count, sum));
  return b.resize(total, b.typeAt(inst, 0), Op.G_ZEXT);
}

/** The hardware gives -1 for a word of zeros, which stays the largest number when a word's position is `or`ed in. */
function legalizeCountZeros(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst);
  const source = b.operand(inst, 1);
  const bits = bitsOf(b.fn.type(source));
  const isLeading = opcode === Op.G_CTLZ || opcode === Op.G_CTLZ_ZERO_UNDEF;
  const wide = b.resize(source, wholeWords(b.fn.type(source)));
  const words = isLeading ? b.words(b.shl(wide, -bits & 31)).reverse() : b.words(wide);
  const positions = words.map((word, index) => {
    const within = b.unary(isLeading ? Op.G_AMDGPU_FFBH_U32 : Op.G_AMDGPU_FFBL_B32, word);
    return index === 0 ? within : b.withConstant(Op.G_OR, within, 32 * index);
  });
  if (opcode === Op.G_CTLZ || opcode === Op.G_CTTZ) positions.push(b.constant(s32, bits));
  const count = positions.reduce((least, position) => b.binary(Op.G_UMIN, least, position));
  return b.resize(count, b.typeAt(inst, 0), Op.G_ZEXT);
}

/** Reverses each word and the order of the words. Padding ends up at the bottom, and is shifted out. */
function legalizeReversal(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32) return UNCHANGED;
  const words = b.words(b.operand(inst, 1)).map((word) => b.unary(b.fn.opcode(inst) as Op, word));
  return b.resize(b.lshr(b.merge(wholeWords(type), words.reverse()), -bitsOf(type) & 31), type);
}

/** Reversing a word reverses both its halves, and swaps them. */
function reverseLanes(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (!isVector(type)) return legalizeReversal(b, inst);
  if (type !== v2s16) return splitLanes(b, inst, elementOf(type) === s16 ? 2 : 1);
  const reversed = b.unary(b.fn.opcode(inst) as Op, b.asInteger(b.operand(inst, 1)));
  return b.cast(funnel(b, reversed, reversed, 16), type);
}

export const bitRules: Rewrites = {
  ...forOpcodes([Op.G_SHL, Op.G_LSHR, Op.G_ASHR], byLanes(legalizeShift, packs16)),
  ...forOpcodes([Op.G_FSHL, Op.G_FSHR], byLanes(legalizeFunnelShift)),
  [Op.G_CTPOP]: byLanes(legalizePopulationCount),
  ...forOpcodes([Op.G_CTLZ, Op.G_CTTZ, Op.G_CTLZ_ZERO_UNDEF, Op.G_CTTZ_ZERO_UNDEF], byLanes(legalizeCountZeros)),
  ...forOpcodes([Op.G_BSWAP, Op.G_BITREVERSE], reverseLanes),
};
