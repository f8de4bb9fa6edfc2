/** Changes to the control-flow graph that keep edges, branches and phis in step. */
import { Trait } from "../isa/instruction-info.ts";
import type { MachineFunction } from "./function.ts";
import { type Block, type Inst, Kind, NO_INST } from "./operands.ts";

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
 * Moves `first` (if any) and all that follows it, with the outgoing edges, to a new block that comes next in
 * the layout. The old block is left with no successor and no terminator. The cost is the number of
 * instructions moved, so split a block from its end backwards.
 */
export function splitBlock(fn: MachineFunction, block: Block, first: Inst): Block {
  const rest = fn.newBlock(block);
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
