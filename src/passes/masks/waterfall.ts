import { Trait } from "../../isa/instruction-info.ts";
import { isVirtual } from "../../isa/registers.ts";
import { IF_ANY_LANE } from "../../mir/branches.ts";
import { isRemovable } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { addPhiSource } from "../../mir/graph-edits.ts";
import { LANE_EDGE } from "../../mir/lane-masks.ts";
import { type Block, type Inst, NO_INST } from "../../mir/operands.ts";
import { MaskBuilder } from "./algebra.ts";

/**
 * Gives a waterfall loop the form of any other divergent code. The lanes that sit out a turn go straight from
 * the header back to it, and that edge tells the allocator where their values must be.
 */
export function lowerWaterfall(fn: MachineFunction, loopBranch: Inst): void {
  const b = new MaskBuilder(fn);
  const { op, exec } = b;
  const body = fn.blockOf(loopBranch);
  const header = fn.blockOperand(loopBranch, 0);
  const restore = fn.nextBlock(body);
  fn.setOpcode(loopBranch, IF_ANY_LANE);
  hoistCoordinates(fn, header, body);

  let narrowing = fn.last(header);
  while (fn.opcode(narrowing) !== op.saveAnd) narrowing = fn.previous(narrowing);
  const [remaining, matches] = [fn.reg(narrowing, 0), fn.reg(narrowing, 1)];
  b.before(narrowing);
  fn.erase(narrowing);
  b.beforeTerminators(header).emit(op.move, remaining, exec);
  b.emit(op.andTerminator, exec.reg, exec, b.held(matches));
  b.begin(LANE_EDGE).target(header).end();
  fn.addEdge(header, header);
  for (let phi = fn.first(header); fn.isPhi(phi); phi = fn.next(phi)) addPhiSource(fn, phi, fn.reg(phi, 0), header);

  const widening = fn.firstTerminator(restore);
  fn.setOpcode(widening, op.move);
  fn.blocks[restore].execRestore = widening;
  fn.blocks[header].hasWaitingLanes = fn.blocks[body].hasWaitingLanes = true;
}

/** Derivatives read the coordinates of lanes that sit out the turn, so those are put together before the loop. */
function hoistCoordinates(fn: MachineFunction, header: Block, body: Block): void {
  let sample = fn.first(body);
  while (sample !== NO_INST && !(fn.traits(sample) & Trait.NeedsWholeQuad)) sample = fn.next(sample);
  if (sample === NO_INST) return;
  const isInvariant = (inst: Inst): boolean => {
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (!fn.isUse(inst, index) || !isVirtual(fn.reg(inst, index))) continue;
      if ([header, body].includes(fn.blockOf(fn.definition(fn.reg(inst, index))))) return false;
    }
    return isRemovable(fn, inst);
  };
  for (let inst = fn.first(body), next = inst; inst !== sample; inst = next) {
    next = fn.next(inst);
    if (isInvariant(inst)) fn.moveBefore(inst, fn.previousBlock(header), NO_INST);
  }
}
