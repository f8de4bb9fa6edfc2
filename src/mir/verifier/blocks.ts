/** Checks that a block's phis come first and its terminators last, and that both agree with its edges. */
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import type { MachineFunction } from "../function.ts";
import { type Block, type Inst, InstFlag, Kind, NO_BLOCK, NO_INST } from "../operands.ts";
import type { Faults } from "./faults.ts";

export function checkBlock(fn: MachineFunction, block: Block, faults: Faults): void {
  let hasOthers = false;
  let hasTerminator = false;
  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    if (!fn.isPhi(inst)) hasOthers = true;
    else if (hasOthers) faults.at(inst, "Found PHI instruction after non-PHI");
    else checkPhi(fn, inst, faults);

    if (fn.traits(inst) & Trait.Terminator) hasTerminator = true;
    else if (hasTerminator && !fn.hasFlag(inst, InstFlag.Bundled) && fn.opcode(inst) !== Op.DBG_VALUE) {
      faults.at(inst, "Non-terminator instruction after the first terminator");
    }
  }
  checkEdges(fn, block, faults);
}

function checkPhi(fn: MachineFunction, phi: Inst, faults: Faults): void {
  const missing = new Set(fn.predecessors(fn.blockOf(phi)));
  const seen = new Set<Block>();
  for (let index = 1; index < fn.operandCount(phi); index += 2) {
    if (!fn.isUse(phi, index)) faults.at(phi, "Expected PHI operand to be a register", index);
    if (index + 1 === fn.operandCount(phi) || fn.kind(phi, index + 1) !== Kind.Block) {
      faults.at(phi, "Expected PHI operand to be a basic block", index);
      continue;
    }
    const from = fn.blockOperand(phi, index + 1);
    if (!missing.delete(from) && !seen.has(from)) faults.at(phi, "PHI input is not a predecessor block.", index + 1);
    seen.add(from);
  }
  for (const from of missing) {
    faults.at(phi, "Missing PHI operand", -1, `%bb.${from} is a predecessor according to the CFG.`);
  }
}

function checkEdges(fn: MachineFunction, block: Block, faults: Faults): void {
  const successors = new Set(fn.successors(block));
  const unexplained = new Set(successors);
  let branches = false;
  let endsInBarrier = false;
  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    const traits = fn.traits(inst);
    if (!(traits & Trait.Terminator)) continue;
    let hasTarget = false;
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.kind(inst, index) !== Kind.Block) continue;
      hasTarget = true;
      unexplained.delete(fn.blockOperand(inst, index));
      if (successors.has(fn.blockOperand(inst, index))) continue;
      faults.inBlock(block, "MBB exits via jump or conditional branch, but its target isn't a CFG successor!");
    }
    // An indirect branch may go anywhere, and what follows a return is not reached from it.
    if (!hasTarget && traits & (Trait.Branch | Trait.Return | Trait.Barrier)) return;
    branches ||= hasTarget;
    endsInBarrier = (traits & Trait.Barrier) !== 0;
  }
  if (!endsInBarrier) {
    const next = fn.nextBlock(block);
    unexplained.delete(next);
    if (branches && next === NO_BLOCK) faults.inBlock(block, "MBB conditionally falls through out of function!");
    else if (branches && !successors.has(next)) {
      faults.inBlock(
        block,
        "MBB exits via conditional branch/fall-through but the CFG successors don't match the actual successors!",
      );
    }
  }
  if (unexplained.size > 0) {
    faults.inBlock(
      block,
      "MBB has unexpected successors which are not branch targets, fallthrough, EHPads, or inlineasm_br targets.",
    );
  }
}
