import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import type { MachineFunction } from "../function.ts";
import { type Block, InstFlag, Kind, NO_BLOCK, NO_INST } from "../operands.ts";

/** The successors of a block whose text lists none: those that it names, and the next unless it ends in a barrier. */
export function guessSuccessors(fn: MachineFunction, block: Block): Block[] {
  const successors = new Set<Block>();
  let fallsThrough = true;
  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    if (fn.opcode(inst) === Op.DBG_VALUE) continue;
    fallsThrough = (fallsThrough || !fn.hasFlag(inst, InstFlag.Bundled)) && !(fn.traits(inst) & Trait.Barrier);
    for (let index = 0; index < fn.operandCount(inst) && !fn.isPhi(inst); index++) {
      if (fn.kind(inst, index) === Kind.Block) successors.add(fn.blockOperand(inst, index));
    }
  }
  if (fallsThrough && fn.nextBlock(block) !== NO_BLOCK) successors.add(fn.nextBlock(block));
  return [...successors];
}
