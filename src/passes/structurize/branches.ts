/** Brings branches into the form that the structurizer expects: explicit, and two-way only with a real choice. */
import { isConstant } from "../../analysis/uniformity.ts";
import { Op } from "../../isa/opcodes.ts";
import { isDead } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { fallsThrough, jump, redirect, removePhiSource, removeUnreachableBlocks } from "../../mir/graph-edits.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { constantOf, definedBy } from "../../mir/queries.ts";

export function simplifyBranches(fn: MachineFunction): void {
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    if (fallsThrough(fn, block)) jump(fn, block, fn.nextBlock(block));
    const branch = fn.firstTerminator(block);
    if (fn.opcode(branch) === Op.G_BRCOND) simplifyChoice(fn, block, branch);
  }
  removeUnreachableBlocks(fn);
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block))
    bypassEmptyPredecessors(fn, block);
}

/** Lanes would wait for an empty block as for any other. A phi's constants can be set before the branch instead. */
export function bypassEmptyPredecessors(fn: MachineFunction, target: Block): void {
  if (fn.options.optLevel === 0) return;
  const hasPhis = fn.first(target) !== fn.firstNonPhi(target);
  const replacements = new Map<Block, Block>();
  for (const block of [...fn.predecessors(target)].reverse()) {
    let inst = fn.first(block);
    while (inst !== NO_INST && isConstant(fn, inst)) inst = fn.next(inst);
    const sources = [...fn.predecessors(block)].reverse();
    if (fn.opcode(inst) !== Op.G_BR || block === fn.entry || block === target) continue;
    if (sources.length > 1 && (hasPhis || inst !== fn.first(block))) continue;
    if (sources.some((source) => fn.successors(source).includes(target))) continue;
    while (fn.first(block) !== inst) fn.moveBefore(fn.first(block), sources[0], fn.firstTerminator(sources[0]));
    fn.removeBlock(block);
    for (const source of sources) redirect(fn, source, block, target);
    replacements.set(block, sources[0]);
  }
  for (let phi = fn.first(target); replacements.size > 0 && phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
    for (let index = 2; index < fn.operandCount(phi); index += 2) {
      const block = fn.blockOperand(phi, index);
      fn.setBlockOperand(phi, index, replacements.get(block) ?? block);
    }
  }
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
