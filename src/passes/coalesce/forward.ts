/**
 * Makes uses name the place where their value first appears. A copy within a register file, or an element taken
 * from a tuple that was just built, is only another name for some lanes. Needs SSA form, and keeps it.
 */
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
  isVirtual,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  subReg,
  WHOLE,
} from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, NO_BLOCK, NO_INST, NO_USE, RegFlag } from "../../mir/operands.ts";

export function forwardCopies(fn: MachineFunction): void {
  for (let reg = 1 as Reg; reg < fn.regLimit; reg++) fn.setRegClass(reg, allocatable(fn.regClass(reg)));
  const tuples: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const opcode = fn.opcode(inst);
      if (opcode >= Op.Count) continue;
      if (opcode === Op.IMPLICIT_DEF) forwardUndefined(fn, inst);
      else if (opcode === Op.COPY) forwardCopy(fn, inst);
      else if (opcode === Op.REG_SEQUENCE) tuples.push(inst);
    }
  }
  for (const tuple of tuples) forwardElements(fn, tuple);
  for (let index = tuples.length - 1; index >= 0; index--) {
    if (fn.isUnused(fn.reg(tuples[index], 0))) fn.erase(tuples[index]);
  }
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

function forwardCopy(fn: MachineFunction, copy: Inst): void {
  const result = fn.reg(copy, 0);
  if (fn.regFlags(copy, 1) & RegFlag.Undef) {
    fn.truncateOperands(copy, 1);
    fn.setOpcode(copy, Op.IMPLICIT_DEF);
    forwardUndefined(fn, copy);
    return;
  }
  const source = fn.reg(copy, 1);
  const part = fn.subReg(copy, 1);
  if (!isVirtual(result) || !isVirtual(source)) return;
  const regClass = fn.regClass(result);
  if (!constrainPart(fn, source, subOffset(part), regClass, classAlignment(regClass))) return;
  for (let use = fn.firstUse(result); use !== NO_USE; use = fn.firstUse(result)) {
    const user = fn.user(use);
    const index = fn.useIndex(use);
    fn.replaceWithReg(user, index, source, composeSubRegs(part, fn.subReg(user, index)), fn.regFlags(user, index));
  }
  fn.erase(copy);
}

/** Sends each use that lies within one element of the tuple to that element's source. */
function forwardElements(fn: MachineFunction, tuple: Inst): void {
  const result = fn.reg(tuple, 0);
  const regClass = fn.regClass(result);
  for (let use = fn.firstUse(result), next = use; use !== NO_USE; use = next) {
    next = fn.nextUse(use);
    const user = fn.user(use);
    const index = fn.useIndex(use);
    const sub = fn.subReg(user, index);
    const element = sub === WHOLE ? -1 : elementHolding(fn, tuple, sub);
    if (element < 0 || !isVirtual(fn.reg(tuple, element))) continue;
    const flags = fn.regFlags(user, index);
    if (fn.regFlags(tuple, element) & RegFlag.Undef) continue;
    const source = fn.reg(tuple, element);
    const dwords = subDwords(sub);
    const offset =
      subOffset(fn.subReg(tuple, element)) + subOffset(sub) - subOffset(fn.imm(tuple, element + 1) as SubReg);
    const alignment = Math.min(classAlignment(regClass), dwords > 2 ? 4 : dwords);
    if (!constrainPart(fn, source, offset, regClass, alignment)) continue;
    const isWhole = dwords === classDwords(fn.regClass(source));
    fn.replaceWithReg(user, index, source, isWhole ? WHOLE : subReg(offset, dwords), flags);
  }
}

/** The operand of a `REG_SEQUENCE` that supplies all of `sub`, or -1. */
function elementHolding(fn: MachineFunction, tuple: Inst, sub: SubReg): number {
  for (let index = 1; index < fn.operandCount(tuple); index += 2) {
    const element = fn.imm(tuple, index + 1) as SubReg;
    const start = subOffset(sub) - subOffset(element);
    if (start >= 0 && start + subDwords(sub) <= subDwords(element)) return index;
  }
  return -1;
}

/** Narrows the class of `reg`, if that can make its lanes from `offset` stand in for a register of `part`. */
function constrainPart(fn: MachineFunction, reg: Reg, offset: number, part: RegClass, alignment: number): boolean {
  const regClass = fn.regClass(reg);
  if (classFiles(regClass) !== classFiles(part) || offset % alignment !== 0) return false;
  fn.setRegClass(reg, narrowedTo(regClass, part));
  return true;
}
