/** Loads into one half of a register, which spare the instruction that would pack the two halves. */

import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, NO_INST } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { s32, v2s16 } from "../../mir/types.ts";
import { mayBeOn } from "../../object/target-id.ts";
import { canSink } from "../pointers.ts";
import { selectHalfLoad } from "./memory.ts";
import { lshr, type Match, op, type Pattern, type Procedure, type Rule, vector, x, y } from "./rule.ts";

/** With ECC, such a load clears the other half. */
const keepsOtherHalf = (target: Target): boolean => target.hasD16LoadStore && !mayBeOn(target.sramEcc);

/** The narrow load that gives `half` and nothing else, if it can sink to the one user of `half`. */
function sinkingLoad(fn: MachineFunction, half: Reg): Inst {
  const truncation = definedBy(fn, half, Op.G_TRUNC);
  if (truncation === NO_INST || !fn.hasOneUse(half)) return NO_INST;
  const word = fn.reg(truncation, 1);
  const load = fn.definition(word);
  if (fn.opcode(load) < Op.G_LOAD || fn.opcode(load) >= Op.G_STORE) return NO_INST;
  const access = fn.memory(load) as MemoryAccess;
  if (
    access.bytes > 2 ||
    !access.isSimple ||
    access.addressSpace === AddressSpace.Region ||
    !fn.hasOneUse(word) ||
    fn.bank(word) !== Bank.Vgpr
  )
    return NO_INST;
  return canSink(fn, load, fn.user(fn.firstUse(half))) ? load : NO_INST;
}

/** A load into a half must wait for the other half. If that is on its way from memory too, packing both is quicker. */
function waitsLittle(m: Match): boolean {
  const { fn } = m;
  if (fn.memory(sinkingLoad(fn, m.reg(y)))?.addressSpace === AddressSpace.Local) return true;
  const truncation = definedBy(fn, m.reg(x), Op.G_TRUNC);
  return fn.memory(fn.definition(truncation === NO_INST ? m.reg(x) : fn.reg(truncation, 1))) === undefined;
}

const intoHalf =
  (isHigh: boolean): Procedure =>
  (s, result, m) =>
    selectHalfLoad(s, sinkingLoad(s.fn, m.reg(y)), result, m.reg(x), isHigh);

export function halfLoadRules(): Rule[] {
  const loaded = y.where((reg, _, fn) => sinkingLoad(fn, reg) !== NO_INST);
  const upper: Pattern = op(Op.G_TRUNC, lshr(x.of(s32), 16).shared()).shared();
  const conditions = { needs: keepsOtherHalf, when: waitsLittle, isOurs: true };
  return [
    vector(v2s16, op(Op.G_BUILD_VECTOR, loaded, upper), intoHalf(false), conditions),
    vector(v2s16, op(Op.G_BUILD_VECTOR, x, loaded), intoHalf(true), conditions),
  ];
}
