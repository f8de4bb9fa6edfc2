/**
 * Extensions, merges, splits, phis and indexing.
 *
 * Any value sits packed in whole registers, so truncations, casts and the merging and splitting of whole registers
 * are only copies. What is left to lower is whatever moves bits within a register, and booleans, which are lane masks.
 */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST, NO_USE, Predicate } from "../../mir/operands.ts";
import { constantOf, definedBy, isIntrinsicOpcode, isUndefined, operandRegs } from "../../mir/queries.ts";
import {
  bitsOf,
  dwordCount,
  elementBits,
  elementOf,
  isFatPointer,
  isScalar,
  isVector,
  laneCount,
  s1,
  s8,
  s16,
  s32,
  s64,
  scalar,
  type Type,
  v2s16,
  vector,
} from "../../mir/types.ts";
import { log2, lowMask } from "../../support/integers.ts";
import { regroup } from "../combine/shapes.ts";
import { forOpcodes, type Rewriter, type Rewrites, replaceResults, UNCHANGED } from "../rewrite.ts";
import { byLanes, joinRuns, runsOf } from "./actions.ts";

function legalizeTruncation(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 0) !== s1) return UNCHANGED;
  return b.compareWith(Predicate.Ne, b.withConstant(Op.G_AND, b.resize(b.operand(inst, 1), s32), 1), 0);
}

/** `word` with the bits from `bits` up as `extension` has them. */
function extendInWord(b: Rewriter, word: Reg, bits: number, extension: Op): Reg {
  if (bits === 32 || extension === Op.G_ANYEXT) return word;
  return extension === Op.G_ZEXT ? b.withConstant(Op.G_AND, word, lowMask(bits)) : b.signExtendInRegister(word, bits);
}

function legalizeExtension(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const source = b.operand(inst, 1);
  const from = b.fn.type(source);
  if (from === s1) {
    const word = b.select(source, b.constant(s32, opcode === Op.G_SEXT ? -1 : 1), b.constant(s32, 0));
    return b.resize(word, type, opcode);
  }
  // Addressing modes look for 64-bit extensions, so those stay whole.
  if (opcode === Op.G_ANYEXT ? dwordCount(from) === dwordCount(type) : from === s32 && type === s64) return UNCHANGED;
  const words = b.words(source);
  const top = extendInWord(b, words.pop() as Reg, bitsOf(from) - 32 * words.length, opcode);
  if (words.push(top) < dwordCount(type)) {
    if (words.length === 1 && type === s64 && opcode !== Op.G_ANYEXT) return b.convert(opcode, s64, top);
    const fill = opcode === Op.G_SEXT ? b.ashr(top, 31) : opcode === Op.G_ZEXT ? b.constant(s32, 0) : b.undef(s32);
    while (words.length < dwordCount(type)) words.push(fill);
  }
  return b.fromWords(type, words);
}

function legalizeSignExtendInRegister(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32) return UNCHANGED;
  return b.resize(b.resize(b.operand(inst, 1), scalar(b.fn.imm(inst, 2))), type, Op.G_SEXT);
}

function legalizeUndefined(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  // A uniform boolean must be all zeros or all ones.
  if (type === s1) return b.constant(s1, 0);
  if (dwordCount(type) > 32 && isVector(type)) return b.splat(type, b.undef(elementOf(type)));
  if (elementOf(type) !== s16 || !isVector(type) || laneCount(type) % 2 === 0) return UNCHANGED;
  return b.merge(type, b.lanes(b.undef(vector(laneCount(type) + 1, s16))).slice(0, -1));
}

/** Each use of an undefined register may see another value, which `freeze` forbids. */
function legalizeFreeze(b: Rewriter, inst: Inst): Reg {
  return isUndefined(b.fn, b.operand(inst, 1)) ? b.constant(b.typeAt(inst, 0), 0) : UNCHANGED;
}

function legalizeExtractLane(b: Rewriter, inst: Inst): Reg {
  const source = b.operand(inst, 1);
  const index = b.operand(inst, 2);
  const type = b.typeAt(inst, 0);
  if (bitsOf(b.fn.type(source)) <= 64 && (bitsOf(type) === 8 || bitsOf(type) === 16)) {
    const bits = b.asInteger(source);
    const lane = constantOf(b.fn, index);
    if (lane) return b.resize(b.lshr(bits, lane * bitsOf(type)), type);
    return b.resize(
      b.binary(Op.G_LSHR, bits, lane === 0 ? index : b.withConstant(Op.G_MUL, index, bitsOf(type))),
      type,
    );
  }
  if (!hasLanesInWords(b.fn.type(source))) return chooseAmong(b, b.lanes(source), index);
  const word = chooseAmong(b, b.words(source), b.lshr(index, log2(32 / bitsOf(type))));
  return b.resize(b.binary(Op.G_LSHR, word, offsetInWord(b, index, type)), type);
}

/** Whether the vector is whole words of bytes or of halves, among which choosing a word is less work. */
const hasLanesInWords = (type: Type): boolean =>
  (elementOf(type) === s8 || elementOf(type) === s16) && bitsOf(type) % 32 === 0;

const offsetInWord = (b: Rewriter, index: Reg, lane: Type): Reg =>
  b.withConstant(Op.G_AND, b.shl(index, log2(bitsOf(lane))), 31);

const chooseAmong = (b: Rewriter, parts: readonly Reg[], index: Reg): Reg =>
  parts.reduce((found, part, at) => b.select(b.compareWith(Predicate.Eq, index, at), part, found));

function legalizeInsertLane(b: Rewriter, inst: Inst): Reg {
  const [source, element, index] = operandRegs(b.fn, inst, 1);
  const type = b.typeAt(inst, 0);
  if (!hasLanesInWords(type)) {
    const lanes = b.lanes(source).map((lane, at) => b.select(b.compareWith(Predicate.Eq, index, at), element, lane));
    return b.merge(type, lanes);
  }
  const lane = elementOf(type);
  const offset = offsetInWord(b, index, lane);
  const mask = b.binary(Op.G_SHL, b.constant(s32, lowMask(bitsOf(lane))), offset);
  const placed = b.binary(Op.G_SHL, b.resize(element, s32), offset);
  const wordIndex = b.lshr(index, log2(32 / bitsOf(lane)));
  const words = b.words(source).map((word, at, all) => {
    const here =
      all.length === 1 ? mask : b.select(b.compareWith(Predicate.Eq, wordIndex, at), mask, b.constant(s32, 0));
    return b.or(b.and(here, placed), b.and(b.not(here), word));
  });
  return b.fromWords(type, words);
}

export const shapeRules: Rewrites = {
  [Op.G_TRUNC]: byLanes(legalizeTruncation),
  ...forOpcodes([Op.G_ANYEXT, Op.G_ZEXT, Op.G_SEXT], byLanes(legalizeExtension)),
  [Op.G_SEXT_INREG]: byLanes(legalizeSignExtendInRegister),
  [Op.G_IMPLICIT_DEF]: legalizeUndefined,
  [Op.G_FREEZE]: byLanes(legalizeFreeze),
  [Op.G_EXTRACT_VECTOR_ELT]: legalizeExtractLane,
  [Op.G_INSERT_VECTOR_ELT]: legalizeInsertLane,
};

// Merges and splits within registers. These run once the others have cancelled all that they can.

/** What to merge or split by on the way between `whole` and its `piece`s: one register's worth of them. */
function wordOf(whole: Type, piece: Type): Type | undefined {
  if (bitsOf(whole) <= 32 || bitsOf(whole) % 32 !== 0 || 32 % bitsOf(piece) !== 0) return undefined;
  return isVector(whole) && elementBits(whole) === 16 ? v2s16 : s32;
}

/** Whether `whole` is several registers of bytes or halves, once the last register is filled up. */
const endsWithinWord = (whole: Type, piece: Type): boolean => bitsOf(whole) > 32 && (piece === s8 || piece === s16);

function zeroExtended(b: Rewriter, piece: Reg, wide: Type): Reg {
  const truncation = definedBy(b.fn, piece, Op.G_TRUNC);
  const source = truncation !== NO_INST && b.operand(truncation, 1);
  const bits = bitsOf(b.fn.type(piece));
  if (source && wide === s32 && b.fn.type(source) === s32 && b.known.unsignedBits(source) <= bits) return source;
  return b.resize(piece, wide, Op.G_ZEXT);
}

function lowerMerge(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const pieceType = b.typeAt(inst, 1);
  const size = bitsOf(pieceType);
  if (size % 32 === 0 || (type === v2s16 && b.fn.target.hasScalarPack)) return UNCHANGED;
  const pieces = operandRegs(b.fn, inst, 1);
  const word = wordOf(type, pieceType);
  if (word) return b.merge(type, regroup(b, pieces, word) as Reg[]);
  if (endsWithinWord(type, pieceType)) {
    const words = Array.from({ length: dwordCount(type) }, (_, at) => {
      const group = pieces.slice((at * 32) / size, ((at + 1) * 32) / size);
      return b.resize(b.asInteger(b.merge(vector(group.length, pieceType), group)), s32);
    });
    return b.fromWords(type, words);
  }
  const wide = scalar(32 * dwordCount(type));
  const extended = pieces.map((piece) => zeroExtended(b, b.asInteger(piece), wide));
  const bits = extended.reduce((low, piece, index) => b.or(low, b.shl(piece, index * size)));
  return b.cast(b.resize(bits, scalar(bitsOf(type))), type);
}

function lowerSplit(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const count = fn.operandCount(inst) - 1;
  const source = fn.reg(inst, count);
  const type = b.typeAt(inst, 0);
  const size = bitsOf(type);
  if (size % 32 === 0) return UNCHANGED;
  const word = wordOf(fn.type(source), type);
  if (word) return replaceResults(fn, inst, regroup(b, b.split(source, word), type) as Reg[]);
  if (endsWithinWord(fn.type(source), type))
    return replaceResults(
      fn,
      inst,
      b
        .words(source)
        .flatMap((part) => b.split(part, type))
        .slice(0, count),
    );
  const bits = b.resize(b.asInteger(source), scalar(32 * dwordCount(fn.type(source))));
  const pieces = Array.from({ length: count }, (_, index) =>
    b.cast(b.resize(b.lshr(bits, index * size), scalar(size)), type),
  );
  return replaceResults(fn, inst, pieces);
}

export const packingRules: Rewrites = {
  ...forOpcodes([Op.G_MERGE_VALUES, Op.G_BUILD_VECTOR, Op.G_CONCAT_VECTORS], lowerMerge),
  [Op.G_UNMERGE_VALUES]: lowerSplit,
};

/** Whether `packingRules` may have work to do on `inst`. */
export function movesBitsWithinRegister(b: Rewriter, inst: Inst): boolean {
  const opcode = b.fn.opcode(inst);
  if (opcode < Op.G_MERGE_VALUES || opcode > Op.G_CONCAT_VECTORS) return false;
  return bitsOf(b.typeAt(inst, opcode === Op.G_UNMERGE_VALUES ? 0 : 1)) % 32 !== 0;
}

// Phis

/** Gives each lane of a vector phi, or each pair that is computed as one, or each word of bytes, a phi of its own. So too a fat pointer's words. */
export function splitPhis(b: Rewriter): void {
  const { fn } = b;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let phi = fn.first(block), next = phi; phi !== NO_INST && fn.opcode(phi) === Op.G_PHI; phi = next) {
      next = fn.next(phi);
      const type = b.typeAt(phi, 0);
      const isPaired = elementOf(type) === s16 || (elementOf(type) === s32 && fn.target.hasPackedFloat32);
      const width = isPaired ? 2 : elementOf(type) === s8 && laneCount(type) % 4 === 0 ? 4 : 1;
      if (isFatPointer(type)) splitPhi(b, phi, (value) => b.words(value));
      else if (laneCount(type) > width && !isWantedWhole(b, phi)) splitPhi(b, phi, (value) => runsOf(b, value, width));
    }
  }
}

/** A matrix accumulator must stay in one run of registers. */
function isWantedWhole({ fn }: Rewriter, phi: Inst): boolean {
  const result = fn.reg(phi, 0);
  if (!isScalar(elementOf(fn.type(result))) || dwordCount(fn.type(result)) > 32) return false;
  for (let use = fn.firstUse(result); use !== NO_USE; use = fn.nextUse(use)) {
    if (isIntrinsicOpcode(fn.opcode(fn.user(use)))) return true;
  }
  return false;
}

function splitPhi(b: Rewriter, phi: Inst, split: (value: Reg) => Reg[]): void {
  const { fn } = b;
  const parts: Inst[] = [];
  for (let index = 1; index < fn.operandCount(phi); index += 2) {
    const from = fn.blockOperand(phi, index + 1);
    b.before(phi).beforeTerminators(from);
    split(fn.reg(phi, index)).forEach((run, at) => {
      parts[at] ??= b.before(phi).define(Op.G_PHI, fn.type(run)).end();
      fn.addReg(parts[at], run);
      fn.addImm(parts[at], from, 0, Kind.Block);
    });
  }
  const runs = parts.map((part) => fn.reg(part, 0));
  fn.replaceUses(fn.reg(phi, 0), joinRuns(b.after(phi), b.typeAt(phi, 0), runs));
  fn.erase(phi);
}
