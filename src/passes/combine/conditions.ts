/** Comparisons, selects, and phis that choose nothing. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Kind, NO_INST, Predicate } from "../../mir/operands.ts";
import {
  inversePredicate,
  isEquality,
  isSignedPredicate,
  swappedPredicate,
  unsignedPredicate,
} from "../../mir/predicates.ts";
import { constantDefinition, isUndefined } from "../../mir/queries.ts";
import { elementOf, s1, s16, s32 } from "../../mir/types.ts";
import { CHANGED, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

function combineCompare(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const predicate: Predicate = fn.imm(inst, 1);
  if (constantDefinition(fn, fn.reg(inst, 2)) !== NO_INST && constantDefinition(fn, fn.reg(inst, 3)) === NO_INST) {
    fn.swapOperands(inst, 2, 3);
    fn.setImm(inst, 1, swappedPredicate(predicate), 0, Kind.Predicate);
    return CHANGED;
  }
  const constant = b.constantAt(inst, 3);
  if (constant === undefined || !isEquality(predicate) || b.typeAt(inst, 0) !== s1) return UNCHANGED;
  // Testing which of two constants a select chose asks its condition again.
  const select = b.inner(inst, 2, Op.G_SELECT);
  const [ifTrue, ifFalse] = [b.constantAt(select, 2), b.constantAt(select, 3)];
  if (ifTrue === undefined || ifFalse === undefined || (ifTrue === constant) === (ifFalse === constant))
    return UNCHANGED;
  const condition = fn.reg(select, 1);
  return (ifTrue === constant) === (predicate === Predicate.Eq) ? condition : b.not(condition);
}

function combineNot(b: Rewriter, inst: Inst): Reg {
  if (b.typeAt(inst, 0) !== s1 || b.constantAt(inst, 2) !== -1) return UNCHANGED;
  const compare = b.innerOnce(inst, 1, Op.G_ICMP) || b.innerOnce(inst, 1, Op.G_FCMP);
  if (compare === NO_INST) return UNCHANGED;
  const { fn } = b;
  return b.compare(inversePredicate(fn.imm(compare, 1)), fn.reg(compare, 2), fn.reg(compare, 3), fn.flags(compare));
}

function combineSelect(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const condition = fn.reg(inst, 1);
  const ifTrue = fn.reg(inst, 2);
  const ifFalse = fn.reg(inst, 3);
  const known = b.constantAt(inst, 1);
  if (known !== undefined) return known ? ifTrue : ifFalse;
  if (ifTrue === ifFalse || isUndefined(fn, ifFalse)) return ifTrue;
  if (isUndefined(fn, ifTrue)) return ifFalse;
  const negation = b.inner(inst, 1, Op.G_XOR);
  if (b.constantAt(negation, 2) === -1) return b.select(fn.reg(negation, 1), ifFalse, ifTrue, fn.flags(inst));
  if (fn.type(ifTrue) === s1) return selectAsLogic(b, condition, ifTrue, ifFalse, inst);
  const compare = b.inner(inst, 1, Op.G_ICMP);
  const type = fn.type(ifTrue);
  const hasExtremes = type === s32 || (b.allows(type) && (elementOf(type) === s16 || elementOf(type) === s32));
  return compare !== NO_INST && hasExtremes ? selectAsExtremum(b, compare, ifTrue, ifFalse) : UNCHANGED;
}

function selectAsLogic(b: Rewriter, condition: Reg, ifTrue: Reg, ifFalse: Reg, inst: Inst): Reg {
  const [first, second] = [b.constantAt(inst, 2), b.constantAt(inst, 3)];
  if (first !== undefined) return first ? b.or(condition, ifFalse) : b.and(b.not(condition), ifFalse);
  if (second !== undefined) return second ? b.or(b.not(condition), ifTrue) : b.and(condition, ifTrue);
  return UNCHANGED;
}

function selectAsExtremum(b: Rewriter, compare: Inst, ifTrue: Reg, ifFalse: Reg): Reg {
  const { fn } = b;
  const predicate: Predicate = fn.imm(compare, 1);
  const isStraight = fn.reg(compare, 2) === ifTrue && fn.reg(compare, 3) === ifFalse;
  const isCrossed = fn.reg(compare, 2) === ifFalse && fn.reg(compare, 3) === ifTrue;
  if (isEquality(predicate) || !(isStraight || isCrossed)) return UNCHANGED;
  const isMaximum = unsignedPredicate(predicate) <= Predicate.Uge === isStraight;
  if (isSignedPredicate(predicate)) return b.binary(isMaximum ? Op.G_SMAX : Op.G_SMIN, ifTrue, ifFalse);
  return b.binary(isMaximum ? Op.G_UMAX : Op.G_UMIN, ifTrue, ifFalse);
}

/** A value that comes along every edge dominates the phi. */
function combinePhi(b: Rewriter, phi: Inst): Reg {
  const { fn } = b;
  let only = UNCHANGED;
  for (let index = 1; index < fn.operandCount(phi); index += 2) {
    const reg = fn.reg(phi, index);
    if (reg === fn.reg(phi, 0) || reg === only) continue;
    if (only !== UNCHANGED) return UNCHANGED;
    only = reg;
  }
  return only;
}

export const conditionIdentities: Rewrites = {
  [Op.G_ICMP]: combineCompare,
  [Op.G_XOR]: combineNot,
  [Op.G_SELECT]: combineSelect,
  [Op.G_PHI]: combinePhi,
};
