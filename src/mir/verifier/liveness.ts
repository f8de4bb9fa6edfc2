/** Checks that every register that is read has been given a value. */
import { Op } from "../../isa/opcodes.ts";
import { dwordsOf, firstUnit, isPhysical, isVirtual, overlaps, type Reg, Unit, WHOLE } from "../../isa/registers.ts";
import { DominatorTree } from "../../support/dominators.ts";
import { graphFromEdges } from "../../support/graph.ts";
import { type MachineFunction, Property } from "../function.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "../operands.ts";
import type { Faults } from "./faults.ts";

const reads = (fn: MachineFunction, inst: Inst, index: number): boolean =>
  fn.isUse(inst, index) && !(fn.regFlags(inst, index) & RegFlag.Undef) && fn.opcode(inst) !== Op.DBG_VALUE;

/** Registers that are never allocated always have a value. */
function isReserved({ info }: MachineFunction, reg: Reg): boolean {
  const unit = firstUnit(reg);
  if (unit >= Unit.Ttmp0 && unit < Unit.Vgpr0) return unit !== Unit.Scc;
  if (info.reservedRegisters.some((reserved) => overlaps(reg, reserved))) return true;
  return overlaps(reg, info.scratchDescriptor) || overlaps(reg, info.stackPointer) || overlaps(reg, info.framePointer);
}

/** As in LLVM, it is enough that some part of a tuple is live, or of a tuple that the instruction also reads. */
export function checkPhysicalLiveness(fn: MachineFunction, block: Block, faults: Faults): void {
  const live = new Uint8Array(Unit.Count);
  const set = (reg: Reg, value: number): unknown => live.fill(value, firstUnit(reg), firstUnit(reg) + dwordsOf(reg));
  const isLive = (reg: Reg): boolean => live.subarray(firstUnit(reg), firstUnit(reg) + dwordsOf(reg)).includes(1);
  for (const reg of fn.blocks[block].liveIns) set(reg, 1);

  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    if (fn.opcode(inst) === Op.BUNDLE) continue;
    const physicals: number[] = [];
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.isReg(inst, index) && isPhysical(fn.reg(inst, index))) physicals.push(index);
    }
    const has = (index: number, flag: RegFlag): boolean => (fn.regFlags(inst, index) & flag) !== 0;
    const regAt = (index: number): Reg => fn.reg(inst, index);
    for (const index of physicals) {
      const reg = regAt(index);
      if (!reads(fn, inst, index) || isLive(reg) || isReserved(fn, reg)) continue;
      const isCovered = physicals.some(
        (other) =>
          has(other, RegFlag.Implicit) && dwordsOf(regAt(other)) > dwordsOf(reg) && overlaps(regAt(other), reg),
      );
      if (!isCovered) faults.at(inst, "Using an undefined physical register", index);
    }
    for (const index of physicals) if (has(index, RegFlag.Kill | RegFlag.Dead)) set(regAt(index), 0);
    for (const index of physicals) if (has(index, RegFlag.Def) && !has(index, RegFlag.Dead)) set(regAt(index), 1);
  }
}

/** Every virtual register that is read is defined. In SSA form it is defined once, by what dominates its readers. */
export function checkVirtualDefinitions(fn: MachineFunction, faults: Faults): void {
  const isSsa = fn.is(Property.Ssa);
  const definitions = new Int32Array(fn.regLimit);
  const order = new Int32Array(fn.instLimit);
  const instructions: Inst[] = [];
  const edges: number[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (const successor of fn.successors(block)) edges.push(block, successor);
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      order[inst] = instructions.push(inst);
      for (let index = 0; index < fn.operandCount(inst); index++) {
        const reg = fn.reg(inst, index);
        if (!fn.isDef(inst, index) || !isVirtual(reg)) continue;
        if (isSsa && definitions[reg]) faults.at(inst, "Multiple virtual register defs in SSA form", index);
        if (isSsa && fn.subReg(inst, index) !== WHOLE) faults.at(inst, "Subreg def in SSA form", index);
        definitions[reg] = inst;
      }
    }
  }

  // LLVM asks for dominance only of functions that track liveness.
  const needsDominance = isSsa && fn.is(Property.TracksLiveness) && fn.entry !== NO_BLOCK;
  const tree = needsDominance ? new DominatorTree(graphFromEdges(fn.blocks.length, edges), fn.entry) : undefined;
  for (const inst of instructions) {
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (!reads(fn, inst, index) || !isVirtual(fn.reg(inst, index))) continue;
      const definition = definitions[fn.reg(inst, index)] as Inst;
      if (definition === NO_INST) {
        faults.at(inst, "Reading virtual register without a def", index);
        continue;
      }
      const isOnEdge = fn.isPhi(inst) && index + 1 < fn.operandCount(inst) && fn.kind(inst, index + 1) === Kind.Block;
      const block = isOnEdge ? fn.blockOperand(inst, index + 1) : fn.blockOf(inst);
      if (!tree?.isReachable(block)) continue;
      const comesFirst = isOnEdge || block !== fn.blockOf(definition) || order[definition] < order[inst];
      if (comesFirst && tree.dominates(fn.blockOf(definition), block)) continue;
      const what = isOnEdge
        ? "PHI operand is not live-out from predecessor"
        : "Virtual register defs don't dominate all uses.";
      faults.at(inst, what, index);
    }
  }
}
