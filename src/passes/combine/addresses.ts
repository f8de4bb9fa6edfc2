/**
 * Brings every address to the form (base + variable) + constant. Neighbouring accesses then share the first sum,
 * and the constant fits the instruction's offset field.
 */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag } from "../../mir/operands.ts";
import { bitsOf, isVector } from "../../mir/types.ts";
import { type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

const MAX_DEPTH = 4;
/** Small enough that no sum or product of such constants is inexact. */
const MAX_OFFSET = 2 ** 30;

/** What an extension needs of the arithmetic under it, so that it distributes over that. */
const PROMISES: Partial<Record<Op, InstFlag>> = {
  [Op.G_SEXT]: InstFlag.NoSignedWrap,
  [Op.G_ZEXT]: InstFlag.NoUnsignedWrap,
};

/**
 * The constant c for which `reg` = rest + c, or 0. Under an extension, sums must keep `promise`, and the constant
 * must be the outermost addend: the other addends might wrap without it.
 */
function constantPart(b: Rewriter, reg: Reg, promise: InstFlag, depth: number): number {
  const { fn } = b;
  const def = fn.definition(reg);
  const opcode = fn.opcode(def) as Op;
  if (depth === MAX_DEPTH) return 0;
  if (opcode === Op.G_SEXT || opcode === Op.G_ZEXT) {
    return promise ? 0 : constantPart(b, fn.reg(def, 1), PROMISES[opcode] as InstFlag, depth + 1);
  }
  if (opcode !== Op.G_ADD && opcode !== Op.G_SHL && opcode !== Op.G_MUL) return 0;
  const constant = b.constantAt(def, 2);
  if (promise) return opcode === Op.G_ADD && constant !== undefined && keeps(b, def, promise, constant) ? constant : 0;
  if (opcode === Op.G_ADD) {
    return (
      constant ??
      constantPart(b, fn.reg(def, 1), promise, depth + 1) + constantPart(b, fn.reg(def, 2), promise, depth + 1)
    );
  }
  if (constant === undefined || (opcode === Op.G_SHL && (constant & ~31) !== 0)) return 0;
  const scaled = constantPart(b, fn.reg(def, 1), promise, depth + 1) * (opcode === Op.G_SHL ? 2 ** constant : constant);
  return Math.abs(scaled) < MAX_OFFSET ? scaled : 0;
}

function keeps(b: Rewriter, sum: Inst, promise: InstFlag, constant: number): boolean {
  if (promise === InstFlag.NoUnsignedWrap && constant < 0) return false;
  return (
    b.fn.hasFlag(sum, promise) ||
    (constant >= 0 && b.known.isNonNegative(b.operand(sum, 0)) && b.known.isNonNegative(b.operand(sum, 1)))
  );
}

/** The rest that `constantPart` speaks of. */
function variablePart(b: Rewriter, reg: Reg, promise: InstFlag, depth: number): Reg {
  const { fn } = b;
  if (constantPart(b, reg, promise, depth) === 0) return reg;
  const def = fn.definition(reg);
  const opcode = fn.opcode(def) as Op;
  const inner = PROMISES[opcode];
  if (inner) return b.convert(opcode, fn.type(reg), variablePart(b, fn.reg(def, 1), inner, depth + 1));
  const isByConstant = b.constantAt(def, 2) !== undefined;
  if (opcode === Op.G_ADD && isByConstant) return fn.reg(def, 1);
  const left = variablePart(b, fn.reg(def, 1), promise, depth + 1);
  return b.binary(opcode, left, isByConstant ? fn.reg(def, 2) : variablePart(b, fn.reg(def, 2), promise, depth + 1));
}

function combinePointerSum(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const base = fn.reg(inst, 1);
  const offset = fn.reg(inst, 2);
  if (isVector(fn.type(base))) return UNCHANGED;
  const constant = b.constantAt(inst, 2);
  if (constant === 0) return base;
  const inner = b.inner(inst, 1, Op.G_PTR_ADD);
  const earlier = b.constantAt(inner, 2);
  if (earlier !== undefined) {
    if (constant !== undefined) return b.offsetPointer(fn.reg(inner, 1), earlier + constant);
    return b.offsetPointer(b.binary(Op.G_PTR_ADD, fn.reg(inner, 1), offset), earlier);
  }
  if (constant !== undefined) return UNCHANGED;
  const part = constantPart(b, offset, InstFlag.None, 0);
  // LDS variables have constant addresses.
  const address = bitsOf(fn.type(base)) <= 64 ? b.constantAt(inst, 1) : undefined;
  if (part === 0 && address === undefined) return UNCHANGED;
  const rest = variablePart(b, offset, InstFlag.None, 0);
  if (address !== undefined) return b.offsetPointer(b.cast(rest, fn.type(base)), address + part);
  return b.offsetPointer(b.binary(Op.G_PTR_ADD, base, rest), part);
}

export const addressForms: Rewrites = { [Op.G_PTR_ADD]: combinePointerSum };
