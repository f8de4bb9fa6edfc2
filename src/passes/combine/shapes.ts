/**
 * Cancels changes of shape against each other: splits against merges, extensions against truncations, casts against
 * casts. Legalizing wraps every operation in these, and relies on them to vanish between one operation and the next.
 */

import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import {
  bigConstantOf,
  constantDefinition,
  definedBy,
  halfOf,
  isCastOpcode,
  isMergeOpcode,
  isUndefined,
  operandRegs,
  resultIndex,
} from "../../mir/queries.ts";
import {
  bitsOf,
  elementBits,
  elementOf,
  isScalar,
  isVector,
  s1,
  s32,
  s64,
  scalar,
  type Type,
  v2s16,
} from "../../mir/types.ts";
import { forOpcodes, type Rewriter, type Rewrites, replaceResults, UNCHANGED } from "../rewrite.ts";

/** Regroups pieces into pieces of `type`, if one size divides the other. */
export function regroup(b: Rewriter, pieces: readonly Reg[], type: Type): Reg[] | undefined {
  const from = bitsOf(b.fn.type(pieces[0]));
  const to = bitsOf(type);
  if (from % to === 0) return pieces.flatMap((piece) => b.split(piece, type));
  if (to % from !== 0) return undefined;
  const count = to / from;
  return Array.from({ length: pieces.length / count }, (_, group) =>
    b.merge(type, pieces.slice(group * count, (group + 1) * count)),
  );
}

/** In bits. No register holds more, so no cast of more may stay. */
const WIDEST_TUPLE = 1024;

function foldSplit(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const count = fn.operandCount(inst) - 1;
  const source = fn.reg(inst, count);
  const type = b.typeAt(inst, 0);
  const def = fn.definition(source);
  const opcode = fn.opcode(def);
  let pieces: Reg[] | undefined;
  if (isMergeOpcode(opcode)) {
    pieces = regroup(b, operandRegs(fn, def, 1), type);
  } else if (isCastOpcode(opcode) && bitsOf(fn.type(source)) > WIDEST_TUPLE) {
    pieces = b.split(fn.reg(def, 1), scalar(bitsOf(type))).map((piece) => b.cast(piece, type));
  } else if (isCastOpcode(opcode) && (bitsOf(type) % 32 === 0 || !fn.options.globalIsel)) {
    // Pieces of a scalar are scalars, so a vector's pieces cannot come straight from one.
    const keepsCast = fn.options.globalIsel && isVector(fn.type(source)) && elementOf(fn.type(source)) === type;
    if (isScalar(type) && !keepsCast) pieces = b.split(fn.reg(def, 1), type);
  } else if (!fn.options.globalIsel) {
    pieces = splitKnownValue(b, source, type, count);
  }
  return pieces ? replaceResults(fn, inst, pieces) : UNCHANGED;
}

function splitKnownValue(b: Rewriter, source: Reg, type: Type, count: number): Reg[] | undefined {
  const { fn } = b;
  if (isUndefined(fn, source)) return new Array(count).fill(b.undef(type));
  if (!isScalar(type)) return undefined;
  const value = bigConstantOf(fn, source);
  if (value !== undefined) {
    return Array.from({ length: count }, (_, index) => b.bigConstant(type, value >> BigInt(index * bitsOf(type))));
  }
  const def = fn.definition(source);
  const opcode = fn.opcode(def);
  if ((opcode !== Op.G_ZEXT && opcode !== Op.G_SEXT) || b.typeAt(def, 1) !== type) return undefined;
  const low = fn.reg(def, 1);
  if (type !== s32 || !isScalar(fn.type(source))) return undefined;
  return [low, ...new Array(count - 1).fill(opcode === Op.G_ZEXT ? b.constant(s32, 0) : b.ashr(low, 31))];
}

function wordOfHalves(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  if (b.typeAt(inst, 0) !== v2s16 || fn.options.globalIsel) return UNCHANGED;
  const [low, lowAt] = halfOf(fn, fn.reg(inst, 1));
  const [high, highAt] = halfOf(fn, fn.reg(inst, 2));
  return low === high && lowAt === 0 && highAt === 1 ? b.cast(low, v2s16) : UNCHANGED;
}

/** Pieces of one value, put back in their order, are that value or one aligned part of it. */
function foldMerge(b: Rewriter, inst: Inst): Reg {
  const whole = wordOfHalves(b, inst);
  if (whole) return whole;
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const count = fn.operandCount(inst) - 1;
  const split = definedBy(fn, fn.reg(inst, 1), Op.G_UNMERGE_VALUES);
  if (split === NO_INST) return UNCHANGED;
  const start = resultIndex(fn, fn.reg(inst, 1));
  const available = fn.operandCount(split) - 1;
  const source = fn.reg(split, available);
  if (start % count !== 0 || available % count !== 0) return UNCHANGED;
  const { globalIsel } = fn.options;
  const allowsGaps = !globalIsel || (isVector(type) && fn.type(source) === type);
  for (let index = 1; index < count; index++) {
    const piece = fn.reg(inst, 1 + index);
    if (piece !== fn.reg(split, start + index) && !(allowsGaps && isUndefined(fn, piece))) return UNCHANGED;
  }
  if (available === count) return b.cast(source, type);
  const isWord = !globalIsel && type === s32;
  if (!isWord && (!isVector(type) || !isVector(fn.type(source)))) return UNCHANGED;
  return b.before(split).split(source, type)[start / count];
}

function foldCast(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const def = fn.definition(fn.reg(inst, 1));
  if (type === b.typeAt(inst, 1)) return fn.reg(inst, 1);
  if (!isCastOpcode(fn.opcode(def))) return UNCHANGED;
  const original = fn.reg(def, 1);
  if (fn.type(original) === type) return original;
  const areBitcasts = fn.opcode(def) === Op.G_BITCAST && fn.opcode(inst) === Op.G_BITCAST;
  return areBitcasts ? b.cast(original, type) : UNCHANGED;
}

const isExtension = (opcode: number): boolean => opcode >= Op.G_ANYEXT && opcode <= Op.G_SEXT;

function foldResize(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const opcode = fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const source = fn.reg(inst, 1);
  const def = fn.definition(source);
  const inner = fn.opcode(def) as Op;
  const keepsHighBitsFree = opcode === Op.G_TRUNC || opcode === Op.G_ANYEXT;
  if (inner === Op.G_IMPLICIT_DEF) return keepsHighBitsFree ? b.undef(type) : b.constant(type, 0);
  if (constantDefinition(fn, source) !== NO_INST) {
    const value = bigConstantOf(fn, source) as bigint;
    return b.bigConstant(type, opcode === Op.G_ZEXT ? value : BigInt.asIntN(bitsOf(fn.type(source)), value));
  }
  if (inner === Op.G_TRUNC && keepsHighBitsFree) return b.resize(fn.reg(def, 1), type);
  if (isExtension(inner) && (keepsHighBitsFree || inner === opcode || inner === Op.G_ZEXT)) {
    // Once legal, the only extension of zeros or signs is to 64 bits.
    const isLegal = inner === Op.G_ANYEXT || elementBits(type) <= elementBits(b.typeAt(def, 1)) || type === s64;
    return isLegal || b.allows(type) ? b.resize(fn.reg(def, 1), type, inner) : UNCHANGED;
  }
  if (opcode === Op.G_TRUNC && inner === Op.G_MERGE_VALUES && type !== s1) {
    const pieceBits = elementBits(b.typeAt(def, 1));
    if (bitsOf(type) <= pieceBits) return b.resize(fn.reg(def, 1), type);
    if (bitsOf(type) % pieceBits === 0) return b.merge(type, operandRegs(fn, def, 1, 1 + bitsOf(type) / pieceBits));
  }
  return UNCHANGED;
}

export const shapeFolds: Rewrites = {
  [Op.G_UNMERGE_VALUES]: foldSplit,
  ...forOpcodes([Op.G_MERGE_VALUES, Op.G_BUILD_VECTOR, Op.G_CONCAT_VECTORS], foldMerge),
  ...forOpcodes([Op.G_BITCAST, Op.G_PTRTOINT, Op.G_INTTOPTR], foldCast),
  ...forOpcodes([Op.G_TRUNC, Op.G_ANYEXT, Op.G_ZEXT, Op.G_SEXT], foldResize),
};
