import { controlFlow } from "../../analysis/control-flow.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { isPhysical, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, branchOn, jump, newPhi } from "../../mir/graph-edits.ts";
import { type Block, type Inst, NO_INST } from "../../mir/operands.ts";
import { s1 } from "../../mir/types.ts";
import { NO_NODE } from "../../support/graph.ts";
import { bypassEmptyPredecessors } from "./branches.ts";

/**
 * Leads every path to one exit block, since a wave may end only when all its lanes have. Blocks that end in
 * `unreachable` jump there, and each endless loop gets an edge to it that is never taken.
 */
export function unifyExits(b: GenericBuilder): void {
  const { fn } = b;
  const ends = controlFlow(fn).order.filter((block) => fn.successors(block).length === 0);
  const latches = endlessLatches(fn);
  if (ends.length === 1 && latches.length === 0) return;

  const exit = fn.newBlock();
  const returning = ends.filter((block) => fn.last(block) !== NO_INST && fn.traits(fn.last(block)) & Trait.Return);
  const phis = returning.length > 0 ? copyReturn(b, returning[0], exit) : new Map<Reg, Inst>();
  for (const block of returning) {
    for (const copy of resultCopies(fn, block)) {
      addPhiSource(fn, phis.get(fn.reg(copy, 0)) as Inst, fn.reg(copy, 1), block);
      fn.erase(copy);
    }
    fn.erase(fn.last(block));
  }
  const returns = new Set(returning);
  for (const block of [...ends, ...latches]) {
    if (returns.has(block)) continue;
    b.beforeTerminators(block);
    for (const phi of phis.values()) addPhiSource(fn, phi, b.undef(fn.type(fn.reg(phi, 0))), block);
  }
  for (const block of ends) jump(fn, block, exit);
  for (const latch of latches) {
    fn.erase(fn.last(latch));
    branchOn(fn, latch, b.at(latch, NO_INST).constant(s1, 0), exit, fn.successors(latch)[0]);
  }
  bypassEmptyPredecessors(fn, exit);
}

/** Of the outermost loops that no edge leaves. */
function endlessLatches(fn: MachineFunction): Block[] {
  const { order, graph, loops } = controlFlow(fn);
  const isLeft = new Set<number>();
  const latches = new Map<number, Block>();
  for (let node = 0; node < order.length; node++) {
    if (loops.depth[node] === 0) continue;
    for (let index = 0; index < graph.successors.count(node); index++) {
      const target = graph.successors.at(node, index);
      isLeft.add(loops.leftBetween(node, target));
      if (target === loops.loopOf[node] && loops.outer[target] === NO_NODE) latches.set(target, order[node]);
    }
  }
  return [...latches].filter(([loop]) => !isLeft.has(loop)).map(([, latch]) => latch);
}

/** The copies into the physical registers that a block's return reads. */
function resultCopies(fn: MachineFunction, block: Block): Inst[] {
  const end = fn.last(block);
  const wanted = new Set<Reg>();
  for (let index = 0; index < fn.operandCount(end); index++) {
    if (fn.isUse(end, index) && isPhysical(fn.reg(end, index))) wanted.add(fn.reg(end, index));
  }
  const copies: Inst[] = [];
  for (let inst = end; inst !== NO_INST && wanted.size > 0; inst = fn.previous(inst)) {
    if (fn.opcode(inst) === Op.COPY && wanted.delete(fn.reg(inst, 0))) copies.push(inst);
  }
  return copies.reverse();
}

/** Makes `exit` return as `model` does. Gives the phi for each physical register that is returned. */
function copyReturn(b: GenericBuilder, model: Block, exit: Block): Map<Reg, Inst> {
  const { fn } = b;
  const end = fn.last(model);
  const phis = new Map<Reg, Inst>();
  b.before(end).at(exit, NO_INST);
  for (const copy of resultCopies(fn, model)) {
    const phi = newPhi(fn, exit, fn.reg(copy, 1));
    phis.set(fn.reg(copy, 0), phi);
    b.copy(fn.reg(copy, 0), fn.reg(phi, 0));
  }
  const inst = fn.create(fn.opcode(end), fn.position(end));
  for (let index = 0; index < fn.operandCount(end); index++) fn.addOperandFrom(inst, end, index);
  fn.insert(inst, exit, NO_INST);
  return phis;
}
