/**
 * Makes uses name the place where their value first appears: a copy within a register file is only another name for
 * some lanes. Needs SSA form, and keeps it.
 */

import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import {
  classAlignment,
  classDwords,
  classFiles,
  narrowedTo,
  type RegClass,
  withOnlyFile,
  withoutExec,
  withoutM0,
} from "../../isa/register-classes.ts";
import {
  composeSubRegs,
  File,
  isPhysical,
  isVirtual,
  M0,
  NO_REG,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  WHOLE,
} from "../../isa/registers.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf, isMoveOpcode, lanesOf } from "../../mir/moves.ts";
import { type Inst, NO_BLOCK, NO_INST, NO_USE, RegFlag } from "../../mir/operands.ts";
import { shareConstants } from "./constants.ts";
import { buildInVectorRegisters } from "./tuples.ts";

export function forwardCopies(fn: MachineFunction): void {
  for (let reg = 1 as Reg; reg < fn.regLimit; reg++) fn.setRegClass(reg, allocatable(fn.regClass(reg)));
  const improves = fn.options.optLevel > 0 && !fn.options.globalIsel;
  const b = new Builder(fn);
  if (improves) gatherLiveIns(fn);
  const tuples: Inst[] = [];
  const moves: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const opcode = fn.opcode(inst);
      if (isMoveOpcode(opcode)) moves.push(inst);
      if (opcode >= Op.Count) continue;
      if (opcode === Op.REG_SEQUENCE && improves) recognizeCopy(fn, inst);
      if (opcode === Op.IMPLICIT_DEF) forwardUndefined(fn, inst);
      else if (fn.opcode(inst) === Op.COPY && !forwardCopy(fn, inst) && improves) buildInVectorRegisters(b, inst);
      if (fn.opcode(inst) === Op.REG_SEQUENCE) tuples.push(inst);
    }
  }
  if (!improves) return;
  for (let index = tuples.length - 1; index >= 0; index--) {
    if (fn.isUnused(fn.reg(tuples[index], 0))) fn.erase(tuples[index]);
  }
  shareConstants(fn, moves);
}

/**
 * Moves the copies of inputs to the top, where they do not split the block for the scheduler. A second copy of an
 * input becomes a copy of the first, so that the two do not compete for its register.
 */
function gatherLiveIns(fn: MachineFunction): void {
  const { liveIns } = fn.blocks[fn.entry];
  const copies: Inst[] = [];
  let top = NO_INST;
  for (let inst = fn.first(fn.entry), next = inst; inst !== NO_INST; inst = next) {
    next = fn.next(inst);
    top ||= inst;
    const opcode = fn.opcode(inst);
    const result = fn.operandCount(inst) > 0 && fn.isDef(inst, 0) ? fn.reg(inst, 0) : NO_REG;
    if (opcode === Op.INLINEASM || (fn.info.hasCalls && fn.traits(inst) & Trait.Call)) return;
    if (isPhysical(result) && result !== M0) {
      if (result !== fn.target.exec || copies.length > 0) return;
      top = NO_INST;
    } else if (opcode === Op.COPY && isVirtual(result) && isPhysical(fn.reg(inst, 1))) {
      const input = liveIns.indexOf(fn.reg(inst, 1));
      if (input < 0) continue;
      copies[input] ??= inst;
      if (copies[input] !== inst) fn.setReg(inst, 1, fn.reg(copies[input], 0));
      else if (top === inst) top = NO_INST;
      else fn.moveBefore(inst, fn.entry, top);
    }
  }
}

/** Turns a tuple of consecutive lanes of one register into a copy. */
function recognizeCopy(fn: MachineFunction, tuple: Inst): void {
  const source = fn.reg(tuple, 1);
  if (!isVirtual(source) || fn.subReg(tuple, 1) === WHOLE) return;
  const start = subOffset(fn.subReg(tuple, 1));
  let dwords = 0;
  for (let index = 1; index < fn.operandCount(tuple); index += 2) {
    const part = fn.imm(tuple, index + 1) as SubReg;
    if (fn.reg(tuple, index) !== source || fn.regFlags(tuple, index) & RegFlag.Undef) return;
    if (fn.subReg(tuple, index) !== part + start) return;
    dwords += subDwords(part);
  }
  if (dwords !== classDwords(fn.regClass(fn.reg(tuple, 0)))) return;
  fn.truncateOperands(tuple, 2);
  fn.setOpcode(tuple, Op.COPY);
  fn.setSubReg(tuple, 1, lanesOf(fn, source, start, dwords));
}

/** The part of a class that allocation draws on: one file, without M0 and EXEC. */
function allocatable(regClass: RegClass): RegClass {
  const files = classFiles(regClass);
  if (files === File.Scalar) return withoutM0(withoutExec(regClass));
  return files & File.Vector ? withOnlyFile(regClass, File.Vector) : regClass;
}

function forwardUndefined(fn: MachineFunction, inst: Inst): void {
  const reg = fn.reg(inst, 0);
  if (!isVirtual(reg)) return;
  for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
    const user = fn.user(use);
    const index = fn.useIndex(use);
    fn.setRegFlags(user, index, fn.regFlags(user, index) | RegFlag.Undef);
  }
  fn.erase(inst);
}

/** Returns whether the copy is gone. */
function forwardCopy(fn: MachineFunction, copy: Inst): boolean {
  const result = fn.reg(copy, 0);
  if (fn.regFlags(copy, 1) & RegFlag.Undef) {
    fn.truncateOperands(copy, 1);
    fn.setOpcode(copy, Op.IMPLICIT_DEF);
    forwardUndefined(fn, copy);
    return true;
  }
  const source = fn.reg(copy, 1);
  const part = fn.subReg(copy, 1);
  if (!isVirtual(result) || !isVirtual(source)) return false;
  const regClass = fn.regClass(result);
  if (classFiles(regClass) !== filesOf(fn, source) || subOffset(part) % classAlignment(regClass) !== 0) return false;
  fn.setRegClass(source, narrowedTo(fn.regClass(source), regClass));
  for (let use = fn.firstUse(result); use !== NO_USE; use = fn.firstUse(result)) {
    const user = fn.user(use);
    const index = fn.useIndex(use);
    fn.replaceWithReg(user, index, source, composeSubRegs(part, fn.subReg(user, index)), fn.regFlags(user, index));
  }
  fn.erase(copy);
  return true;
}
