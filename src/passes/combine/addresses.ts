/**
 * Brings every address to the form (base + variable) + constant. Neighbouring accesses then share the first sum,
 * and the constant fits the instruction's offset field.
 */

import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { MemoryAccess } from "../../mir/memory.ts";
import { type Inst, InstFlag } from "../../mir/operands.ts";
import { bitsOf, isVector, s8, s16, s32 } from "../../mir/types.ts";
import { lowMask } from "../../support/integers.ts";
import { isConstantSpace, splitPointer } from "../pointers.ts";
import { type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

const MAX_DEPTH = 6;
/** Small enough that no sum or product of such constants is inexact. */
const MAX_OFFSET = 2 ** 30;
/** An index within this of -2^31 is taken to be out of bounds. */
const MAX_INDEX_STEP = 2 ** 24;

/** In which arithmetic `value = rest + constant` must hold. */
enum Arithmetic {
  /** That of the value's own type, which wraps. */
  Modular,
  /** The same, in the offset of an `inbounds` address. */
  InBounds,
  /** That of whole numbers, so that an extension distributes over the sum. */
  Unsigned,
  Signed,
}

/** Whether the sum, product or shift has the result that it would have on whole numbers. */
function isExact(b: Rewriter, inst: Inst, arithmetic: Arithmetic): boolean {
  const { fn, known } = b;
  if (arithmetic <= Arithmetic.InBounds || fn.opcode(inst) === Op.G_OR) return true;
  if (fn.hasFlag(inst, arithmetic === Arithmetic.Signed ? InstFlag.NoSignedWrap : InstFlag.NoUnsignedWrap)) return true;
  const [left, right] = [known.unsignedBits(fn.reg(inst, 1)), known.unsignedBits(fn.reg(inst, 2))];
  const width = bitsOf(b.typeAt(inst, 0)) - (arithmetic === Arithmetic.Signed ? 1 : 0);
  if (fn.opcode(inst) === Op.G_ADD) return Math.max(left, right) < width;
  return left + (fn.opcode(inst) === Op.G_MUL ? right : (b.constantAt(inst, 2) ?? width)) <= width;
}

/**
 * How the operand of an extension splits. Taking a positive constant from a 32-bit index changes its sign wrongly
 * only if the index is close to -2^31. Like `llc`, this takes no `inbounds` address to lie that far below its base.
 */
function arithmeticUnder(b: Rewriter, extension: Inst, outer: Arithmetic, depth: number): Arithmetic {
  const isUnsigned = b.fn.opcode(extension) === Op.G_ZEXT;
  if (isUnsigned) return Arithmetic.Unsigned;
  const isIndex = outer === Arithmetic.InBounds && bitsOf(b.typeAt(extension, 1)) === 32;
  const step = isIndex ? constantPart(b, b.operand(extension, 1), Arithmetic.Modular, depth + 1) : 0;
  return step > 0 && step < MAX_INDEX_STEP ? Arithmetic.Modular : Arithmetic.Signed;
}

/**
 * The constant c for which `reg` = rest + c, or 0. Unsigned terms only shrink without it, so they still do not wrap.
 * Signed ones might, so there it must be the outermost addend.
 */
function constantPart(b: Rewriter, reg: Reg, arithmetic: Arithmetic, depth: number): number {
  const { fn } = b;
  const def = fn.definition(reg);
  const opcode = fn.opcode(def) as Op;
  if (depth === MAX_DEPTH) return 0;
  if (opcode === Op.G_SEXT || opcode === Op.G_ZEXT) {
    if (arithmetic > Arithmetic.InBounds) return 0;
    return constantPart(b, fn.reg(def, 1), arithmeticUnder(b, def, arithmetic, depth), depth + 1);
  }
  const isSum = opcode === Op.G_ADD || (opcode === Op.G_OR && fn.hasFlag(def, InstFlag.Disjoint));
  if (!isSum && opcode !== Op.G_SHL && opcode !== Op.G_MUL) return 0;
  const constant = b.constantAt(def, 2);
  // The constant's bits that are zero in the other term carry nowhere.
  if (!isExact(b, def, arithmetic))
    return isSum ? (constant ?? 0) & lowMask(Math.min(30, b.known.trailingZeros(fn.reg(def, 1)))) : 0;
  if (constant !== undefined && constant < 0 && arithmetic === Arithmetic.Unsigned) return 0;
  if (arithmetic === Arithmetic.Signed && !(isSum && constant !== undefined)) return 0;
  if (!isSum && (constant === undefined || (opcode === Op.G_SHL && (constant & ~31) !== 0))) return 0;
  const left = arithmetic === Arithmetic.Signed ? 0 : constantPart(b, fn.reg(def, 1), arithmetic, depth + 1);
  const part = isSum
    ? left + (constant ?? constantPart(b, fn.reg(def, 2), arithmetic, depth + 1))
    : left * (opcode === Op.G_SHL ? 2 ** (constant as number) : (constant as number));
  return Math.abs(part) < MAX_OFFSET ? part : 0;
}

/** The rest that `constantPart` speaks of. */
function variablePart(b: Rewriter, reg: Reg, arithmetic: Arithmetic, depth: number): Reg {
  const { fn } = b;
  const part = constantPart(b, reg, arithmetic, depth);
  if (part === 0) return reg;
  const def = fn.definition(reg);
  const opcode = fn.opcode(def) === Op.G_OR ? Op.G_ADD : (fn.opcode(def) as Op);
  if (opcode === Op.G_SEXT || opcode === Op.G_ZEXT) {
    const rest = variablePart(b, fn.reg(def, 1), arithmeticUnder(b, def, arithmetic, depth), depth + 1);
    return b.convert(opcode, fn.type(reg), rest);
  }
  if (!isExact(b, def, arithmetic))
    return b.withConstant(Op.G_ADD, fn.reg(def, 1), (b.constantAt(def, 2) as number) - part);
  if (arithmetic === Arithmetic.Signed) return fn.reg(def, 1);
  const left = variablePart(b, fn.reg(def, 1), arithmetic, depth + 1);
  const flags = arithmetic === Arithmetic.Unsigned ? InstFlag.NoUnsignedWrap : InstFlag.None;
  if (b.constantAt(def, 2) === undefined) {
    const right = variablePart(b, fn.reg(def, 2), arithmetic, depth + 1);
    // Spelt as it was, it may be a value that the function has already.
    const staysDisjoint = fn.opcode(def) === Op.G_OR && b.known.areDisjoint(left, right);
    return staysDisjoint ? b.binary(Op.G_OR, left, right, InstFlag.Disjoint) : b.binary(opcode, left, right, flags);
  }
  return opcode === Op.G_ADD ? left : b.binary(opcode, left, fn.reg(def, 2), flags);
}

function combinePointerSum(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const base = fn.reg(inst, 1);
  const offset = fn.reg(inst, 2);
  if (isVector(fn.type(base))) return UNCHANGED;
  const constant = b.constantAt(inst, 2);
  if (constant === 0) return base;
  const inBounds = fn.flags(inst) & InstFlag.InBounds;
  const inner = b.inner(inst, 1, Op.G_PTR_ADD);
  const earlier = b.constantAt(inner, 2);
  if (earlier !== undefined) {
    if (constant !== undefined) return b.offsetPointer(fn.reg(inner, 1), earlier + constant);
    return b.offsetPointer(b.binary(Op.G_PTR_ADD, fn.reg(inner, 1), offset, inBounds), earlier);
  }
  if (constant !== undefined) return UNCHANGED;
  const arithmetic = inBounds ? Arithmetic.InBounds : Arithmetic.Modular;
  const part = constantPart(b, offset, arithmetic, 0);
  // LDS variables have constant addresses.
  const address = bitsOf(fn.type(base)) <= 64 ? b.constantAt(inst, 1) : undefined;
  if (part === 0 && address === undefined) return UNCHANGED;
  const rest = variablePart(b, offset, arithmetic, 0);
  if (address !== undefined) return b.offsetPointer(b.cast(rest, fn.type(base)), address + part);
  return b.offsetPointer(b.binary(Op.G_PTR_ADD, base, rest), part);
}

/** Part of a word of constant memory is read as that word, which the scalar unit can do. */
function widenLoad(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const access = fn.memory(inst) as MemoryAccess;
  const type = b.typeAt(inst, 0);
  if ((type !== s8 && type !== s16) || !isConstantSpace(access.addressSpace) || !access.isSimple) return UNCHANGED;
  const [base, offset] = splitPointer(fn, fn.reg(inst, 1));
  const skipped = offset & 3;
  const isInput = fn.opcode(fn.definition(base)) === Op.COPY && b.known.trailingZeros(base) >= 2;
  if (!isInput || skipped + access.bytes > 4) return UNCHANGED;
  const word = new MemoryAccess(access.flags, s32, access.addressSpace, 4);
  return b.resize(b.lshr(b.load(s32, b.offsetPointer(base, offset - skipped), word), 8 * skipped), type);
}

export const addressForms: Rewrites = { [Op.G_PTR_ADD]: combinePointerSum, [Op.G_LOAD]: widenLoad };
