/** During layout a block with successors ends in a jump, which one conditional branch may precede. */
import { isConditionalBranch, S_BRANCH } from "../../mir/branches.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";

/** `NO_BLOCK` if the block ends the function. */
export function jumpTarget(fn: MachineFunction, block: Block): Block {
  const jump = fn.last(block);
  return fn.opcode(jump) === S_BRANCH ? fn.blockOperand(jump, 0) : NO_BLOCK;
}

export function conditionalBranch(fn: MachineFunction, block: Block): Inst {
  const branch = fn.previous(fn.last(block));
  return isConditionalBranch(fn.opcode(branch)) ? branch : NO_INST;
}

export function dropBranch(fn: MachineFunction, branch: Inst): void {
  const block = fn.blockOf(branch);
  const target = fn.blockOperand(branch, 0);
  fn.erase(branch);
  if (target !== jumpTarget(fn, block)) fn.removeEdge(block, target);
}
