/**
 * Expands the arithmetic that needs a loop.
 *
 * Needs: SSA form.
 * Guarantees: no division has more than 64 bits, and a float remainder is left only if it may be approximate.
 */

import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST, Predicate } from "../../mir/operands.ts";
import { bitsOf, elementBits, s1, s16, s32, s64, scalar } from "../../mir/types.ts";
import { Floats } from "../float-builder.ts";
import { permits } from "../floats.ts";
import { Rewriter } from "../rewrite.ts";
import { buildLoop } from "./loops.ts";

type Expansion = (b: GenericBuilder, x: Reg, y: Reg, opcode: Op) => Reg;

/** From the end backwards, so that splitting a block moves each instruction once. */
export function expandArithmetic(fn: MachineFunction): void {
  if (!fn.hasMade(Op.G_FREM) && !fn.hasMade(Op.G_UDIV, Op.G_SREM)) return;
  const b = new Rewriter(fn);
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    for (let inst = fn.last(block), previous = inst; inst !== NO_INST; inst = previous) {
      previous = fn.previous(inst);
      const expand = expansionOf(fn, inst);
      if (!expand) continue;
      const result = fn.reg(inst, 0);
      const [xs, ys] = [1, 2].map((index) => b.before(inst).lanes(fn.reg(inst, index)));
      const lanes = xs.map((x, lane) => expand(b, x, ys[lane], fn.opcode(inst) as Op));
      fn.replaceUses(result, b.merge(fn.type(result), lanes));
      fn.erase(inst);
    }
  }
}

function expansionOf(fn: MachineFunction, inst: Inst): Expansion | undefined {
  const opcode = fn.opcode(inst);
  if (opcode === Op.G_FREM) return permits(fn, inst, InstFlag.ApproximateFunctions) ? undefined : floatRemainder;
  const isDivision = opcode >= Op.G_UDIV && opcode <= Op.G_SREM;
  return isDivision && elementBits(fn.type(fn.reg(inst, 0))) > 64 ? wideDivision : undefined;
}

function wideDivision(b: GenericBuilder, x: Reg, y: Reg, opcode: Op): Reg {
  const type = b.fn.type(x);
  const isSigned = opcode === Op.G_SDIV || opcode === Op.G_SREM;
  const isQuotient = opcode === Op.G_SDIV || opcode === Op.G_UDIV;
  const wide = scalar((bitsOf(type) + 31) & ~31);
  const magnitude = (value: Reg): Reg => b.resize(isSigned ? b.unary(Op.G_ABS, value) : value, wide, Op.G_ZEXT);
  const result = b.resize(longDivision(b, magnitude(x), magnitude(y))[isQuotient ? 0 : 1], type);
  return isSigned ? b.withSign(result, b.ashr(isQuotient ? b.xor(x, y) : x, bitsOf(type) - 1)) : result;
}

/** One bit of the quotient a trip, starting with the divisor under the dividend's leading bit. */
function longDivision(b: GenericBuilder, x: Reg, y: Reg): [quotient: Reg, remainder: Reg] {
  const type = b.fn.type(x);
  const leadingZeros = (value: Reg): Reg => b.resize(b.unary(Op.G_CTLZ, value), s32);
  const gap = b.withConstant(Op.G_SMAX, b.sub(leadingZeros(y), leadingZeros(x)), 0);
  let next: Reg[] = [];
  buildLoop(b, [b.constant(type, 0), x, b.binary(Op.G_SHL, y, gap), gap], ([quotient, rest, divisor, left]) => {
    const [less, isShort] = b.pair(Op.G_USUBO, s1, rest, divisor);
    next = [
      b.or(b.shl(quotient, 1), b.resize(b.not(isShort), type, Op.G_ZEXT)),
      b.select(isShort, rest, less),
      b.lshr(divisor, 1),
      b.withConstant(Op.G_ADD, left, -1),
    ];
    return [next, b.compareWith(Predicate.Eq, left, 0)];
  });
  return [next[0], next[1]];
}

/**
 * Long division of the fractions, in digits of many bits. Each digit is the rounded quotient, to within one, so the
 * rest stays smaller than the divisor, and on its grid, which makes every step exact. Infinities and zeros that must
 * give a NaN do so by themselves.
 */
function floatRemainder(b: GenericBuilder, x: Reg, y: Reg, opcode: Op): Reg {
  const type = b.fn.type(x);
  if (type === s16) {
    const [wideX, wideY] = [x, y].map((half) => b.convert(Op.G_FPEXT, s32, half));
    return b.convert(Op.G_FPTRUNC, s16, floatRemainder(b, wideX, wideY, opcode));
  }
  const f = new Floats(b, type);
  const [[dividend, xExponent], [divisor, yExponent]] = [x, y].map((value) => b.pair(Op.G_FFREXP, s32, f.abs(value)));
  const reciprocal = f.refinedReciprocal(divisor, f.hardware("rcp", divisor), type === s64 ? 1 : 0);
  let rest = dividend;
  buildLoop(b, [dividend, b.sub(xExponent, yExponent)], ([before, gap]) => {
    const digitBits = b.withConstant(Op.G_SMIN, gap, type === s64 ? 40 : 20);
    const scaled = f.ldexp(before, digitBits);
    rest = f.residual(b.unary(Op.G_INTRINSIC_ROUNDEVEN, f.mul(scaled, reciprocal)), divisor, scaled);
    return [[rest, b.sub(gap, digitBits)], b.compare(Predicate.Eq, gap, digitBits)];
  });
  const positive = b.select(f.is(rest, Predicate.Olt, 0), f.add(rest, divisor), rest);
  return b.select(b.compare(Predicate.Olt, f.abs(x), f.abs(y)), x, f.copySign(f.ldexp(positive, yExponent), x));
}
