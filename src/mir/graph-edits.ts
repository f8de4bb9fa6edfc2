/** Changes to the control-flow graph that keep edges, branches and phis in step. */

import { Trait } from "../isa/instruction-info.ts";
import { Op } from "../isa/opcodes.ts";
import type { Reg } from "../isa/registers.ts";
import { NO_POSITION } from "../support/diagnostics.ts";
import { byteTable } from "../support/tables.ts";
import { type MachineFunction, Property } from "./function.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "./operands.ts";

/** Whether control can run off the block's end into the next one. */
export function fallsThrough(fn: MachineFunction, block: Block): boolean {
  const last = fn.last(block);
  if (last !== NO_INST && fn.traits(last) & Trait.Barrier) return false;
  return fn.successors(block).includes(fn.nextBlock(block));
}

/** Makes the phis of `block` take from `to` what they took from `from`. */
export function renamePhiSource(fn: MachineFunction, block: Block, from: Block, to: Block): void {
  for (let phi = fn.first(block); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
    for (let index = 2; index < fn.operandCount(phi); index += 2) {
      if (fn.blockOperand(phi, index) === from) fn.setBlockOperand(phi, index, to);
    }
  }
}

/** Makes the phis of `block` forget the predecessor `from`. */
export function removePhiSource(fn: MachineFunction, block: Block, from: Block): void {
  for (let phi = fn.first(block); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
    for (let index = fn.operandCount(phi) - 1; index >= 2; index -= 2) {
      if (fn.blockOperand(phi, index) !== from) continue;
      fn.removeOperand(phi, index);
      fn.removeOperand(phi, index - 1);
    }
  }
}

/** Sends the branches and the edge from `block` to `from` to `to` instead. Phis are the caller's. */
export function redirect(fn: MachineFunction, block: Block, from: Block, to: Block): void {
  for (let inst = fn.firstTerminator(block); inst !== NO_INST; inst = fn.next(inst)) {
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.kind(inst, index) === Kind.Block && fn.blockOperand(inst, index) === from) {
        fn.setBlockOperand(inst, index, to);
      }
    }
  }
  fn.removeEdge(block, from);
  fn.addEdge(block, to);
}

/**
 * Moves `first` (if any) and all that follows it, with the outgoing edges, to `rest`: by default, a new block
 * that comes next. The old block is left with no successor and no terminator. The cost is the number of
 * instructions moved, so split a block from its end backwards.
 */
export function splitBlock(fn: MachineFunction, block: Block, first: Inst, rest: Block = fn.newBlock(block)): Block {
  for (let inst = first, next = first; inst !== NO_INST; inst = next) {
    next = fn.next(inst);
    fn.moveBefore(inst, rest, NO_INST);
  }
  for (const successor of [...fn.successors(block)]) {
    fn.removeEdge(block, successor);
    fn.addEdge(rest, successor);
    renamePhiSource(fn, successor, block, rest);
  }
  return rest;
}

/** A phi with no sources yet, first in `block`, for a new register like `model`. */
export function newPhi(fn: MachineFunction, block: Block, model: Reg): Inst {
  const phi = fn.create(fn.is(Property.Selected) ? Op.PHI : Op.G_PHI, NO_POSITION);
  fn.addReg(phi, fn.cloneReg(model), RegFlag.Def);
  fn.insert(phi, block, fn.first(block));
  return phi;
}

export function addPhiSource(fn: MachineFunction, phi: Inst, value: Reg, from: Block, flags = RegFlag.None): void {
  fn.addReg(phi, value, flags);
  fn.addImm(phi, from, 0, Kind.Block);
}

/** Ends `block` with a generic branch to `target`. Phis are the caller's. */
export function jump(fn: MachineFunction, block: Block, target: Block): void {
  const branch = fn.create(Op.G_BR, NO_POSITION);
  fn.addImm(branch, target, 0, Kind.Block);
  fn.insert(branch, block, NO_INST);
  fn.addEdge(block, target);
}

/** Ends `block` with a generic two-way branch. Phis are the caller's. */
export function branchOn(fn: MachineFunction, block: Block, condition: Reg, ifTrue: Block, ifFalse: Block): void {
  const branch = fn.create(Op.G_BRCOND, NO_POSITION);
  fn.addReg(branch, condition);
  fn.addImm(branch, ifTrue, 0, Kind.Block);
  fn.insert(branch, block, NO_INST);
  fn.addEdge(block, ifTrue);
  jump(fn, block, ifFalse);
}

/** Removes the blocks that the entry does not reach. */
export function removeUnreachableBlocks(fn: MachineFunction): void {
  const isReached = byteTable(fn.blocks.length);
  isReached[fn.entry] = 1;
  for (const stack = [fn.entry]; stack.length > 0; ) {
    for (const successor of fn.successors(stack.pop() as Block)) {
      if (!isReached[successor]) stack.push(successor);
      isReached[successor] = 1;
    }
  }
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    if (isReached[block]) continue;
    for (const successor of fn.successors(block)) removePhiSource(fn, successor, block);
    fn.removeBlock(block);
  }
}
