/** Selection builds each instruction's operands afresh. These two passes drop what a block has already built. */

import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { classFiles } from "../../isa/register-classes.ts";
import { File, isVirtual, overlaps, SCC, WHOLE } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";

const CACHE_SIZE = 64;
/** A value that has not been wanted for so many instructions is cheaper to build again than to keep. */
const MAX_IDLE = 48;

function haveSameOperands(fn: MachineFunction, a: Inst, b: Inst, first: number): boolean {
  const count = fn.operandCount(a);
  if (fn.opcode(a) !== fn.opcode(b) || count !== fn.operandCount(b)) return false;
  for (let index = first; index < count; index++) {
    const kind = fn.kind(a, index);
    if (kind !== fn.kind(b, index) || kind > Kind.Immediate || fn.imm(a, index) !== fn.imm(b, index)) return false;
    if (fn.subReg(a, index) !== fn.subReg(b, index)) return false;
  }
  return true;
}

/** Whether it builds a tuple, or copies a value to another file. */
function buildsOperand(fn: MachineFunction, inst: Inst): boolean {
  const op = fn.opcode(inst);
  if (op !== Op.COPY) return op === Op.REG_SEQUENCE;
  const to = fn.reg(inst, 0);
  const from = fn.reg(inst, 1);
  return isVirtual(to) && isVirtual(from) && classFiles(fn.regClass(to)) !== classFiles(fn.regClass(from));
}

const READ_FIRST_LANE = opcode("V_READFIRSTLANE_B32");

/** The first lane of a vector copy of a scalar register is that register. */
function skipRoundTrip(fn: MachineFunction, read: Inst): void {
  const copy =
    isVirtual(fn.reg(read, 1)) && fn.subReg(read, 1) === WHOLE ? definedBy(fn, fn.reg(read, 1), Op.COPY) : NO_INST;
  if (copy === NO_INST || !isVirtual(fn.reg(copy, 1)) || classFiles(fn.regClass(fn.reg(copy, 1))) !== File.Scalar)
    return;
  fn.setOpcode(read, Op.COPY);
  fn.truncateOperands(read, 1);
  fn.addOperandFrom(read, copy, 1);
  if (fn.isUnused(fn.reg(copy, 0))) fn.erase(copy);
}

/**
 * Shares tuples, and vector copies of scalar registers.
 *
 * Needs: SSA form, and one register for each constant in a block.
 */
export function shareOperands(fn: MachineFunction): void {
  const cache = fn.scratch.ints(CACHE_SIZE);
  const lastWanted = fn.scratch.ints(CACHE_SIZE);
  let time = 0;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    time += MAX_IDLE;
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      time += fn.traits(inst) & Trait.Call ? MAX_IDLE : 1;
      if (fn.opcode(inst) === READ_FIRST_LANE) skipRoundTrip(fn, inst);
      if (!buildsOperand(fn, inst)) continue;
      let hash = 0;
      for (let index = fn.operandCount(inst) - 1; index > 0; index--)
        hash = Math.imul(hash ^ fn.imm(inst, index) ^ (fn.subReg(inst, index) << 20), 0x9e3779b1);
      const slot = hash >>> (1 + Math.clz32(CACHE_SIZE));
      const earlier = cache[slot] as Inst;
      const result = fn.reg(inst, 0);
      const isRepeat =
        time - lastWanted[slot] < MAX_IDLE &&
        haveSameOperands(fn, earlier, inst, 1) &&
        fn.regClass(fn.reg(earlier, 0)) === fn.regClass(result);
      lastWanted[slot] = time;
      if (isRepeat) {
        fn.replaceUses(result, fn.reg(earlier, 0));
        fn.erase(inst);
      } else {
        cache[slot] = inst;
      }
    }
  }
}

const S_CMP_LG_U32 = opcode("S_CMP_LG_U32");
/** These set SCC if their result is not zero. */
const TESTS_RESULT = /^S_(AND|OR|XOR|ANDN2|ORN2|NAND|NOR|XNOR|NOT|LSHL|LSHR|ASHR|BFE|ABS|BCNT1_I32)_[BIU]32$/;

function isImplied(fn: MachineFunction, setter: Inst, compare: Inst): boolean {
  if (haveSameOperands(fn, setter, compare, 0)) return true;
  if (fn.opcode(compare) !== S_CMP_LG_U32 || fn.kind(compare, 1) !== Kind.Immediate || fn.imm(compare, 1) !== 0)
    return false;
  return (
    fn.isReg(compare, 0) &&
    fn.reg(compare, 0) === fn.reg(setter, 0) &&
    TESTS_RESULT.test(describe(fn.opcode(setter)).name)
  );
}

/**
 * Drops scalar comparisons whose answer is in SCC already.
 *
 * Needs: physical registers, since nothing before then expects SCC to live long.
 */
export function dropRepeatedCompares(fn: MachineFunction): void {
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    let setter = NO_INST;
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const { format, traits, opcode: op } = describe(fn.opcode(inst));
      if (format === Format.Sopc && setter !== NO_INST && isImplied(fn, setter, inst)) {
        const last = fn.operandCount(setter) - 1;
        fn.setRegFlags(setter, last, fn.regFlags(setter, last) & ~RegFlag.Dead);
        fn.erase(inst);
      } else if (traits & Trait.Salu && !(traits & Trait.SideEffects) && setsScc(fn, inst)) {
        setter = inst;
      } else if (
        setter !== NO_INST &&
        (traits & Trait.SideEffects || op < Op.Count || format === Format.Pseudo || writesOperandOf(fn, inst, setter))
      ) {
        setter = NO_INST;
      }
    }
  }
}

function setsScc(fn: MachineFunction, inst: Inst): boolean {
  const last = fn.operandCount(inst) - 1;
  return last >= 0 && fn.isDef(inst, last) && fn.reg(inst, last) === SCC;
}

function writesOperandOf(fn: MachineFunction, inst: Inst, other: Inst): boolean {
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    if (!fn.isDef(inst, index)) continue;
    for (let at = fn.operandCount(other) - 1; at >= 0; at--) {
      if (fn.isReg(other, at) && overlaps(fn.reg(inst, index), fn.reg(other, at))) return true;
    }
  }
  return false;
}
