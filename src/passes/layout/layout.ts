/**
 * Leaves as few branches and EXEC instructions as the order of the blocks allows.
 *
 * Needs: physical registers.
 * Guarantees: the graph has only the edges that the wave takes, and no branch names the next block. Lanes that
 * are switched off keep values that this graph does not show, so no later pass may drop a write of a VGPR.
 */

import { Trait } from "../../isa/instruction-info.ts";
import { oppositeBranch, S_BRANCH } from "../../mir/branches.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { fallsThrough, redirect, removeUnreachableBlocks } from "../../mir/graph-edits.ts";
import { LANE_EDGE } from "../../mir/lane-masks.ts";
import { type Block, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { byteTable } from "../../support/tables.ts";
import { conditionalBranch, dropBranch, jumpTarget } from "./endings.ts";
import { branchOnVcc, dropUnreadExecWrite, fuseExecSave } from "./exec.ts";
import { dropShortSkip } from "./skips.ts";

export function layOut(fn: MachineFunction): void {
  if (fn.entry === fn.lastBlock) return;
  const b = new Builder(fn);
  const isDone = byteTable(fn.blocks.length);
  // From the end, so that a block's successors are already as simple as they get.
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    fn.blocks[block].execRestore = NO_INST;
    keepWaveEdges(b, block);
    bypassEmptyBlocks(fn, block);
    if (fn.options.optLevel > 0) dropShortSkip(fn, block, isDone);
    dropUnreadExecWrite(fn, block);
    fuseExecSave(b, block);
    branchOnVcc(b, block);
    isDone[block] = 1;
  }
  removeUnreachableBlocks(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    absorbSuccessors(fn, block);
    fallThrough(fn, block);
  }
}

/** Also spells out a fall-through, so that the block ends in a jump if it has a successor. */
function keepWaveEdges(b: Builder, block: Block): void {
  const { fn } = b;
  if (fallsThrough(fn, block)) b.at(block, NO_INST).begin(S_BRANCH).target(fn.nextBlock(block)).end();
  for (let inst = fn.firstTerminator(block); inst !== NO_INST; inst = fn.next(inst)) {
    if (fn.opcode(inst) !== LANE_EDGE) continue;
    fn.removeEdge(block, fn.blockOperand(inst, 0));
    fn.erase(inst);
  }
}

function bypassEmptyBlocks(fn: MachineFunction, block: Block): void {
  for (let inst = fn.firstTerminator(block); inst !== NO_INST; inst = fn.next(inst)) {
    if (!(fn.traits(inst) & Trait.Branch)) continue;
    const target = fn.blockOperand(inst, 0);
    if (fn.opcode(fn.first(target)) === S_BRANCH) redirect(fn, block, target, jumpTarget(fn, target));
  }
  const branch = conditionalBranch(fn, block);
  if (branch !== NO_INST && fn.blockOperand(branch, 0) === jumpTarget(fn, block)) dropBranch(fn, branch);
}

/** Longer blocks give the scheduler and the finalizers more to work with. */
function absorbSuccessors(fn: MachineFunction, block: Block): void {
  while (fn.successors(block).length === 1) {
    const next = fn.successors(block)[0];
    if (next !== fn.nextBlock(block) || fn.predecessors(next).length > 1) return;
    fn.erase(fn.last(block));
    while (fn.first(next) !== NO_INST) fn.moveBefore(fn.first(next), block, NO_INST);
    fn.removeEdge(block, next);
    for (const successor of fn.successors(next)) fn.addEdge(block, successor);
    fn.removeBlock(next);
  }
}

function fallThrough(fn: MachineFunction, block: Block): void {
  const jump = fn.last(block);
  if (fn.opcode(jump) !== S_BRANCH) return;
  const branch = conditionalBranch(fn, block);
  const target = fn.blockOperand(jump, 0);
  if (target === fn.nextBlock(block)) {
    fn.erase(jump);
  } else if (branch !== NO_INST && fn.blockOperand(branch, 0) === fn.nextBlock(block)) {
    fn.setOpcode(branch, oppositeBranch(fn.opcode(branch)));
    fn.setBlockOperand(branch, 0, target);
    fn.erase(jump);
  }
}
