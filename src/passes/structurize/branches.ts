/** Brings branches into the form that the structurizer expects: explicit, and two-way only with a real choice. */
import { Op } from "../../isa/opcodes.ts";
import { isDead } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { fallsThrough, jump, removePhiSource, removeUnreachableBlocks } from "../../mir/graph-edits.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { constantOf, definedBy } from "../../mir/queries.ts";

export function simplifyBranches(fn: MachineFunction): void {
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    if (fallsThrough(fn, block)) jump(fn, block, fn.nextBlock(block));
    const branch = fn.firstTerminator(block);
    if (fn.opcode(branch) === Op.G_BRCOND) simplifyChoice(fn, block, branch);
  }
  removeUnreachableBlocks(fn);
}

function simplifyChoice(fn: MachineFunction, block: Block, branch: Inst): void {
  const otherwise = fn.next(branch);
  const ifTrue = fn.blockOperand(branch, 1);
  const ifFalse = fn.blockOperand(otherwise, 0);
  const known = constantOf(fn, fn.reg(branch, 0));
  if (known !== undefined || ifTrue === ifFalse) {
    fn.erase(branch);
    if (ifTrue === ifFalse) return;
    fn.setBlockOperand(otherwise, 0, known ? ifTrue : ifFalse);
    removePhiSource(fn, known ? ifFalse : ifTrue, block);
    fn.removeEdge(block, known ? ifFalse : ifTrue);
    return;
  }
  const negation = definedBy(fn, fn.reg(branch, 0), Op.G_XOR);
  if (negation === NO_INST || !constantOf(fn, fn.reg(negation, 2))) return;
  fn.setReg(branch, 0, fn.reg(negation, 1));
  fn.setBlockOperand(branch, 1, ifFalse);
  fn.setBlockOperand(otherwise, 0, ifTrue);
  if (isDead(fn, negation)) fn.erase(negation);
}
