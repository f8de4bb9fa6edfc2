/** Conversions between float formats, and between floats and integers. The hardware's integers have 32 bits. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Predicate } from "../../mir/operands.ts";
import { bitsOf, s16, s32, s64, scalar, type Type } from "../../mir/types.ts";
import { nextPowerOfTwo } from "../../support/integers.ts";
import { Floats } from "../float-builder.ts";
import { roundToOddFloat } from "../floats.ts";
import { forOpcodes, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { byLanes } from "./actions.ts";

function legalizeExtend(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 1) !== s16 || b.typeAt(inst, 0) !== s64) return UNCHANGED;
  return b.convert(Op.G_FPEXT, s64, b.convert(Op.G_FPEXT, s32, b.operand(inst, 1)));
}

function legalizeTruncate(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 1) !== s64 || b.typeAt(inst, 0) !== s16) return UNCHANGED;
  return b.convert(Op.G_FPTRUNC, s16, roundToOddFloat(b, b.operand(inst, 1)));
}

function legalizeToInteger(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const x = b.operand(inst, 1);
  const from = b.fn.type(x);
  const extension = opcode === Op.G_FPTOSI ? Op.G_SEXT : Op.G_ZEXT;
  if (from === s16) return b.resize(b.convert(opcode, s32, b.convert(Op.G_FPEXT, s32, x)), type, extension);
  if (type === s32) return UNCHANGED;
  if (bitsOf(type) < 32) return b.resize(b.convert(opcode, s32, x), type);
  const f = new Floats(b, from);
  if (opcode === Op.G_FPTOSI && (from === s32 || bitsOf(type) > 64)) {
    const sign = b.resize(b.ashr(b.words(x).at(-1) as Reg, 31), type, Op.G_SEXT);
    return b.withSign(b.convert(Op.G_FPTOUI, type, f.abs(x)), sign);
  }
  // Peels off a word at a time from the top. Each subtraction is exact, as it only clears leading digits.
  const words: Reg[] = [];
  let rest = b.unary(Op.G_INTRINSIC_TRUNC, x);
  for (let shift = (bitsOf(type) - 1) & ~31; shift > 0; shift -= 32) {
    const word = b.unary(Op.G_FFLOOR, f.ldexp(rest, b.constant(s32, -shift)));
    rest = shift === 32 ? f.fma(word, f.of(-(2 ** 32)), rest) : f.sub(rest, f.ldexp(word, b.constant(s32, shift)));
    words.push(b.convert(words.length === 0 ? opcode : Op.G_FPTOUI, s32, word));
  }
  return b.fromWords(type, [b.convert(Op.G_FPTOUI, s32, rest), ...words.reverse()]);
}

/** The hardware's conversions saturate, and make zero of a NaN. */
function legalizeSaturating(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const x = b.operand(inst, 1);
  if (b.fn.type(x) === s16) return b.convert(opcode, type, b.convert(Op.G_FPEXT, s32, x));
  if (type === s32) return UNCHANGED;
  const isSigned = opcode === Op.G_FPTOSI_SAT;
  const limit = 1n << BigInt(bitsOf(type) - Number(isSigned));
  if (bitsOf(type) < 32) {
    const word = b.withConstant(isSigned ? Op.G_SMIN : Op.G_UMIN, b.convert(opcode, s32, x), Number(limit) - 1);
    return b.resize(isSigned ? b.withConstant(Op.G_SMAX, word, -Number(limit)) : word, type);
  }
  const f = new Floats(b, b.fn.type(x));
  const least = isSigned ? -limit : 0n;
  const whole = b.convert(isSigned ? Op.G_FPTOSI : Op.G_FPTOUI, type, x);
  const raised = b.select(f.is(x, Predicate.FUle, Number(least)), b.bigConstant(type, least), whole);
  const clamped = b.select(f.is(x, Predicate.Oge, Number(limit)), b.bigConstant(type, limit - 1n), raised);
  return isSigned ? b.select(b.compare(Predicate.Uno, x, x), b.constant(type, 0), clamped) : clamped;
}

function legalizeToFloat(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  const type = b.typeAt(inst, 0);
  const x = b.operand(inst, 1);
  const bits = bitsOf(b.fn.type(x));
  const isSigned = opcode === Op.G_SITOFP;
  const f = new Floats(b, type);
  if (bits === 1) return f.either(x, isSigned ? -1 : 1, 0);
  // An integer that a `float` must round is far beyond the range of `half`.
  if (type === s16) return b.convert(Op.G_FPTRUNC, s16, b.convert(opcode, s32, x));
  if (bits === 32) return UNCHANGED;
  const needed = isSigned ? b.known.signedBits(x) : b.known.unsignedBits(x);
  const size = needed <= 32 ? 32 : nextPowerOfTwo(bits);
  if (size !== bits) return b.convert(opcode, type, b.resize(x, scalar(size), isSigned ? Op.G_SEXT : Op.G_ZEXT));
  if (bits === 64 && type === s64) {
    const [low, high] = b.words(x);
    return f.fma(b.convert(opcode, s64, high), f.of(2 ** 32), b.convert(Op.G_UITOFP, s64, low));
  }
  if (!isSigned) return fromNormalized(f, x, type);
  const magnitude = b.convert(Op.G_UITOFP, type, b.unary(Op.G_ABS, x));
  return b.select(b.compareWith(Predicate.Slt, b.words(x).at(-1) as Reg, 0), f.neg(magnitude), magnitude);
}

/** Converts the leading bits of `x`, with one sticky bit for the rest, so that it rounds as the whole would. */
function fromNormalized(f: Floats, x: Reg, type: Type): Reg {
  const { b } = f;
  const dropped = bitsOf(b.fn.type(x)) - bitsOf(type);
  const upper = b.resize(b.lshr(x, bitsOf(type)), scalar(dropped));
  const shift = b.resize(b.unary(Op.G_CTLZ, upper), s32);
  const words = b.words(b.binary(Op.G_SHL, x, shift));
  const leading = words.splice(dropped / 32);
  const rest = words.reduce((all, word) => b.or(all, word));
  leading[0] = b.or(leading[0], b.withConstant(Op.G_UMIN, rest, 1));
  return f.ldexp(b.convert(Op.G_UITOFP, type, b.fromWords(type, leading)), b.sub(b.constant(s32, dropped), shift));
}

export const conversionRules: Rewrites = {
  [Op.G_FPEXT]: byLanes(legalizeExtend),
  [Op.G_FPTRUNC]: byLanes(legalizeTruncate),
  ...forOpcodes([Op.G_FPTOSI, Op.G_FPTOUI], byLanes(legalizeToInteger)),
  ...forOpcodes([Op.G_FPTOSI_SAT, Op.G_FPTOUI_SAT], byLanes(legalizeSaturating)),
  ...forOpcodes([Op.G_SITOFP, Op.G_UITOFP], byLanes(legalizeToFloat)),
};
