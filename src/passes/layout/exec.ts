/** Simplifies the arithmetic on EXEC, now that the allocator has put its code in between. */

import { Trait } from "../../isa/instruction-info.ts";
import { opcodeName } from "../../isa/opcodes.ts";
import { SCC } from "../../isa/registers.ts";
import { isAvailable } from "../../isa/table.ts";
import { IF_SCC_CLEAR, IF_SCC_SET, IF_VCC_CLEAR, IF_VCC_SET, S_BRANCH, S_ENDPGM } from "../../mir/branches.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { maskOpcodes } from "../../mir/lane-masks.ts";
import { type Block, type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";
import { reads, writes } from "../../mir/physical-operands.ts";
import { conditionalBranch } from "./endings.ts";

/** How far from the end of a block the save of EXEC is sought. */
const SEARCH_LIMIT = 64;

function lastBeforeBranches(fn: MachineFunction, block: Block): Inst {
  const terminator = fn.firstTerminator(block);
  return terminator === NO_INST ? fn.last(block) : fn.previous(terminator);
}

const setsExec = (fn: MachineFunction, inst: Inst): boolean =>
  inst !== NO_INST &&
  (fn.traits(inst) & Trait.Salu) !== 0 &&
  fn.defCount(inst) === 1 &&
  fn.reg(inst, 0) === fn.target.exec;

/** Erases a block's last write of EXEC if the next block starts by replacing it, as where two regions end. */
export function dropUnreadExecWrite(fn: MachineFunction, block: Block): void {
  const jump = fn.last(block);
  const write = fn.previous(jump);
  if (fn.opcode(jump) !== S_BRANCH || !setsExec(fn, write)) return;
  const first = fn.first(fn.blockOperand(jump, 0));
  const isReplaced = setsExec(fn, first) && !reads(fn, first, fn.target.exec) && !reads(fn, first, SCC);
  if (first !== write && (isReplaced || fn.opcode(first) === S_ENDPGM)) fn.erase(write);
}

/** Joins `saved = exec` and a later `exec &= condition`, the block's last instruction, in one. */
export function fuseExecSave(b: Builder, block: Block): void {
  const { fn } = b;
  const { exec } = fn.target;
  const op = maskOpcodes(fn.target);
  const narrowing = lastBeforeBranches(fn, block);
  if (!setsExec(fn, narrowing) || (fn.opcode(narrowing) !== op.and && fn.opcode(narrowing) !== op.andNot)) return;
  const fused = fn.opcode(narrowing) === op.and ? op.saveAnd : op.saveAndNot;
  if (!fn.isReg(narrowing, 1) || fn.reg(narrowing, 1) !== exec || !isAvailable(fused, fn.target)) return;

  let save = fn.previous(narrowing);
  for (let steps = 0; !(fn.opcode(save) === op.move && reads(fn, save, exec)); save = fn.previous(save)) {
    if (save === NO_INST || ++steps > SEARCH_LIMIT || writes(fn, save, exec) || fn.traits(save) & Trait.Call) return;
  }
  const saved = fn.reg(save, 0);
  for (let inst = fn.next(save); inst !== fn.next(narrowing); inst = fn.next(inst)) {
    if (reads(fn, inst, saved) || writes(fn, inst, saved)) return;
  }
  b.before(narrowing).begin(fused).def(saved).from(narrowing, 2).end();
  fn.erase(save);
  fn.erase(narrowing);
}

/** Branches on VCC itself, in place of `vcc & exec`, where a compare has just left zeros in its inactive lanes. */
export function branchOnVcc(b: Builder, block: Block): void {
  const { fn } = b;
  const { exec, vcc } = fn.target;
  const branch = conditionalBranch(fn, block);
  const test = fn.previous(branch);
  const isSet = fn.opcode(branch) === IF_SCC_SET;
  if ((!isSet && fn.opcode(branch) !== IF_SCC_CLEAR) || fn.opcode(test) !== maskOpcodes(fn.target).and) return;
  if (!(fn.regFlags(test, 0) & RegFlag.Dead) || !reads(fn, test, exec) || !reads(fn, test, vcc)) return;
  let compare = fn.previous(test);
  for (let steps = 0; !writes(fn, compare, vcc); compare = fn.previous(compare)) {
    if (compare === NO_INST || ++steps > SEARCH_LIMIT || writes(fn, compare, exec) || fn.traits(compare) & Trait.Call)
      return;
  }
  if (!opcodeName(fn.opcode(compare)).startsWith("V_CMP_")) return;
  b.before(branch)
    .begin(isSet ? IF_VCC_SET : IF_VCC_CLEAR)
    .from(branch, 0)
    .end();
  fn.erase(test);
  fn.erase(branch);
}
