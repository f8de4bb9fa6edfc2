/** Roundabout ways of saying something simple, which unoptimized IR and the legalizer both leave. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { Property } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_INST, Predicate } from "../../mir/operands.ts";
import { isUndefined } from "../../mir/queries.ts";
import { s32, s64 } from "../../mir/types.ts";
import { keepsDenormals } from "../floats.ts";
import { erase, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { splatOf } from "./floats.ts";

/** A subtraction would also flush a denormal, where the mode says so. */
function differenceAsNegation(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  if (fn.is(Property.Legalized)) return UNCHANGED;
  const minuend = splatOf(fn, fn.reg(inst, 1));
  const isZero = Object.is(minuend, -0) || (minuend === 0 && fn.hasFlag(inst, InstFlag.NoSignedZeros));
  return isZero && keepsDenormals(fn, b.typeAt(inst, 0)) ? b.unary(Op.G_FNEG, fn.reg(inst, 2)) : UNCHANGED;
}

/** The sign is in the upper word. */
function testSign(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 2) !== s64) return UNCHANGED;
  const predicate: Predicate = b.fn.imm(inst, 1);
  const bound = predicate === Predicate.Slt || predicate === Predicate.Sge ? 0 : -1;
  if (predicate < Predicate.Sgt || b.constantAt(inst, 3) !== bound) return UNCHANGED;
  return b.compareWith(predicate, b.words(b.operand(inst, 2))[1], bound);
}

/** A bit or a sign that goes through a boolean and comes back as a number. */
function selectAsBits(b: Rewriter, inst: Inst): Reg {
  const compare = b.innerOnce(inst, 1, Op.G_ICMP);
  if (compare === NO_INST || b.typeAt(inst, 0) !== s32 || b.typeAt(compare, 2) !== s32) return UNCHANGED;
  const ifTrue = b.constantAt(inst, 2);
  if ((ifTrue !== 1 && ifTrue !== -1) || b.constantAt(inst, 3) !== 0 || b.constantAt(compare, 3) !== 0)
    return UNCHANGED;
  const predicate: Predicate = b.fn.imm(compare, 1);
  const x = b.operand(compare, 2);
  if (predicate === Predicate.Slt) return ifTrue === 1 ? b.lshr(x, 31) : b.ashr(x, 31);
  if (predicate !== Predicate.Ne || b.known.unsignedBits(x) > 1) return UNCHANGED;
  return ifTrue === 1 ? x : b.signExtendInRegister(x, 1);
}

/** What memory holds already is as good a value as any. */
const storeOfNothing = ({ fn }: Rewriter, inst: Inst): Reg =>
  isUndefined(fn, fn.reg(inst, 0)) && fn.memory(inst)?.isSimple ? erase(fn, inst) : UNCHANGED;

export const idioms: Rewrites = {
  [Op.G_FSUB]: differenceAsNegation,
  [Op.G_ICMP]: testSign,
  [Op.G_SELECT]: selectAsBits,
  [Op.G_STORE]: storeOfNothing,
};
