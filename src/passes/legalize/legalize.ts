/**
 * Rewrites generic instructions until the selector has a rule for each.
 *
 * Needs: SSA form, definitions before uses in the layout.
 * Guarantees: arithmetic is on booleans, 16, 32 and 64 bits, and pairs that the processor packs; every memory access
 * is one instruction; merges and splits move whole registers. Adds no block.
 *
 * Each rule takes one step, such as widening an operation or splitting it into lanes, and wraps the result in
 * extensions or merges. Those cancel against their neighbours'. Only the ones that survive are lowered to shifts.
 */

import { Op, type Opcode } from "../../isa/opcodes.ts";
import { removeDeadCode } from "../../mir/dead-code.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import { ValueTable } from "../../mir/value-table.ts";
import { shapeFolds } from "../combine/shapes.ts";
import { dispatch, type Rewrite, Rewriter, rewriteAll, UNCHANGED } from "../rewrite.ts";
import { bitRules } from "./bits.ts";
import { conversionRules } from "./conversions.ts";
import { divisionRules } from "./division.ts";
import { fatPointerRules } from "./fat-pointers.ts";
import { floatDivisionRules } from "./float-division.ts";
import { floatRules } from "./floats.ts";
import { integerRules } from "./integers.ts";
import { intrinsicExpansions } from "./intrinsics.ts";
import { memoryRules } from "./memory.ts";
import { resourceRules } from "./resources.ts";
import { movesBitsWithinRegister, packingRules, shapeRules, splitPhis } from "./shapes.ts";
import { transcendentalRules } from "./transcendentals.ts";
import { waveRules } from "./waves.ts";

const RULES = [
  shapeFolds,
  fatPointerRules,
  shapeRules,
  integerRules,
  bitRules,
  divisionRules,
  floatRules,
  conversionRules,
  floatDivisionRules,
  transcendentalRules,
  memoryRules,
  resourceRules,
  waveRules,
  intrinsicExpansions,
];
const legalizeOperation = dispatch(...RULES);
const legalizeAndPack = dispatch(...RULES, packingRules);

export function legalize(fn: MachineFunction): void {
  const b = new Rewriter(fn);
  const { globalIsel } = fn.options;
  if (globalIsel) removeDeadCode(fn);
  b.keepsCopies = globalIsel;
  splitPhis(b);
  let needsPacking = false;
  rewriteAll(b, (_, inst) => {
    needsPacking ||= movesBitsWithinRegister(b, inst);
    return legalizeOperation(b, inst);
  });
  if (globalIsel) {
    for (const rewrite of [leave, sharingValues(fn, legalizeAndPack), leave]) rewriteAll(b, rewrite);
  } else {
    if (needsPacking) {
      removeDeadCode(fn);
      rewriteAll(b, legalizeAndPack);
    }
    removeDeadCode(fn);
  }
  fn.properties |= Property.Legalized;
}

/** A walk with this only erases what is dead. */
const leave: Rewrite = () => UNCHANGED;

const SHARED: readonly Opcode[] = [Op.G_CONSTANT, Op.G_IMPLICIT_DEF, Op.G_BUILD_VECTOR, Op.G_TRUNC];

/** LLVM's legalizer reuses a value that its block already has. Otherwise that is left to the next combine. */
function sharingValues(fn: MachineFunction, rewrite: Rewrite): Rewrite {
  const values = new ValueTable(fn, 0);
  const inSameBlock = (earlier: Inst, inst: Inst): boolean => fn.blockOf(earlier) === fn.blockOf(inst);
  return (b, inst) => {
    const result = rewrite(b, inst);
    const opcode = fn.opcode(inst);
    const isShared = SHARED.includes(opcode) || (opcode >= Op.G_AND && opcode <= Op.G_ASHR);
    if (result !== UNCHANGED || !isShared) return result;
    const earlier = values.enter(inst, inSameBlock);
    return earlier === NO_INST ? UNCHANGED : fn.reg(earlier, 0);
  };
}
