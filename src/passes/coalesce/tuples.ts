/** Rewrites, in SSA form, that make tuples cheaper to build. */
import { isInlineConstant } from "../../isa/constants.ts";
import { ValueType } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { classFiles, partClass } from "../../isa/register-classes.ts";
import { File, isVirtual, type SubReg, subOffset, subReg, WHOLE } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf, isConstantMove, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";
import { moveOpcode } from "../moves.ts";

/** The move that sets a tuple's element to a constant dword, or `NO_INST`. */
function constantElement(fn: MachineFunction, tuple: Inst, index: number): Inst {
  const reg = fn.reg(tuple, index);
  const isDefined = isVirtual(reg) && !(fn.regFlags(tuple, index) & RegFlag.Undef);
  return isDefined && isConstantMove(fn, fn.definition(reg)) ? fn.definition(reg) : NO_INST;
}

/** Makes a copy of a scalar tuple to VGPRs take the tuple's elements, so that the scalar one need not be built. */
export function buildInVectorRegisters(b: Builder, copy: Inst): void {
  const { fn } = b;
  const result = fn.reg(copy, 0);
  const source = fn.reg(copy, 1);
  if (!isVirtual(source) || !isVirtual(result) || fn.subReg(copy, 1) !== WHOLE) return;
  const tuple = fn.definition(source);
  if (
    fn.opcode(tuple) !== Op.REG_SEQUENCE ||
    filesOf(fn, result) !== File.Vector ||
    filesOf(fn, source) !== File.Scalar
  )
    return;
  fn.truncateOperands(copy, 1);
  fn.setOpcode(copy, Op.REG_SEQUENCE);
  for (let index = 1; index < fn.operandCount(tuple); index += 2) {
    const constant = constantElement(fn, tuple, index);
    if (constant === NO_INST) {
      fn.addOperandFrom(copy, tuple, index);
    } else {
      const element = fn.newRegOfClass(partClass(fn.regClass(result), subReg(0)));
      b.before(copy).begin(V_MOV_B32).def(element).from(constant, 1).end();
      fn.addReg(copy, element);
    }
    fn.addOperandFrom(copy, tuple, index + 1);
  }
}

/** Sets two neighbouring constant elements with one move, where the tuple's file has one for 64 bits. */
export function pairConstants(b: Builder, tuple: Inst): void {
  const { fn } = b;
  const regClass = fn.regClass(fn.reg(tuple, 0));
  const file = classFiles(regClass);
  if (file !== File.Scalar && !(file === File.Vector && fn.target.hasMove64)) return;
  for (let index = 1; index + 2 < fn.operandCount(tuple); index += 2) {
    const offset = subOffset(fn.imm(tuple, index + 1) as SubReg);
    if (offset % 2 !== 0 || fn.imm(tuple, index + 3) !== subReg(offset + 1)) continue;
    const first = constantElement(fn, tuple, index);
    const second = first === NO_INST ? NO_INST : constantElement(fn, tuple, index + 2);
    if (second === NO_INST) continue;
    const low = fn.imm(first, 1);
    const high = fn.imm(second, 1);
    if (!isInlineConstant(ValueType.I64, low, high, fn.target)) continue;
    const pair = fn.newRegOfClass(partClass(regClass, subReg(offset, 2)));
    b.before(tuple)
      .begin(moveOpcode(fn.regClass(pair), low, high, fn.target))
      .def(pair)
      .imm(low, high)
      .end();
    fn.setReg(tuple, index, pair);
    fn.setImm(tuple, index + 1, subReg(offset, 2));
    fn.removeOperand(tuple, index + 3);
    fn.removeOperand(tuple, index + 2);
  }
}
