/**
 * Simplifies generic instructions, and keeps one copy of each value.
 *
 * Needs: SSA form, definitions before uses in the layout.
 * Guarantees: the same results, and legal types if they were legal before.
 *
 * One walk does both: an instruction that no identity improves is looked up among those that dominate it.
 */

import { controlFlow } from "../../analysis/control-flow.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { removeDeadCode } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import { operandRegs } from "../../mir/queries.ts";
import { ValueTable } from "../../mir/value-table.ts";
import { dispatch, Rewriter, replaceResults, rewriteAll, UNCHANGED } from "../rewrite.ts";
import { addressForms } from "./addresses.ts";
import { conditionIdentities } from "./conditions.ts";
import { constantFolds } from "./constants.ts";
import { demands } from "./demanded-bits.ts";
import { floatIdentities } from "./floats.ts";
import { idioms } from "./idioms.ts";
import { integerIdentities, ordering } from "./integers.ts";
import { narrowings } from "./narrowing.ts";
import { shapeFolds } from "./shapes.ts";

const simplify = dispatch(
  shapeFolds,
  constantFolds,
  ordering,
  integerIdentities,
  conditionIdentities,
  floatIdentities,
  addressForms,
  narrowings,
  demands,
  idioms,
);

/** Legalizing makes more of these, which must meet the old ones, or tells more about their operands. */
const REVISITED = new Uint8Array(Op.Count);
for (const opcode of [Op.G_CONSTANT, Op.G_FCONSTANT, Op.G_FCANONICALIZE, Op.G_UNMERGE_VALUES, Op.G_TRUNC])
  REVISITED[opcode] = 1;

export function combine(fn: MachineFunction): void {
  if (fn.info.isStrict) return;
  const values = new ValueTable(fn, fn.instLimit >> 1);
  const dominates = (earlier: Inst, inst: Inst): boolean =>
    fn.blockOf(earlier) === fn.blockOf(inst) || controlFlow(fn).dominates(fn.blockOf(earlier), fn.blockOf(inst));
  rewriteAll(new Rewriter(fn), (b, inst) => {
    const opcode = fn.opcode(inst);
    if (opcode >= Op.Count || (fn.isSettled(inst) && !REVISITED[opcode])) return UNCHANGED;
    const simpler = simplify(b, inst);
    if (simpler !== UNCHANGED) return simpler;
    fn.settle(inst);
    if (!isPure(fn, inst)) return UNCHANGED;
    const earlier = values.enter(inst, dominates);
    if (earlier === NO_INST) return UNCHANGED;
    fn.setFlags(earlier, fn.flags(earlier) & fn.flags(inst));
    const results = fn.defCount(inst);
    return results === 1 ? fn.reg(earlier, 0) : replaceResults(fn, inst, operandRegs(fn, earlier, 0, results));
  });
  removeDeadCode(fn);
}

const IMPURE = Trait.SideEffects | Trait.MayStore | Trait.Convergent | Trait.Terminator;

/** Whether its results depend on its operands alone. */
function isPure(fn: MachineFunction, inst: Inst): boolean {
  const traits = fn.traits(inst);
  const opcode = fn.opcode(inst);
  if (!(traits & Trait.Generic) || traits & IMPURE || opcode === Op.G_PHI) return false;
  if (!(traits & Trait.MayLoad)) return true;
  // An extending load's size is not among its operands.
  const access = fn.memory(inst);
  return (
    opcode !== Op.G_ZEXTLOAD && opcode !== Op.G_SEXTLOAD && access?.isSimple === true && access.is(Access.Invariant)
  );
}
