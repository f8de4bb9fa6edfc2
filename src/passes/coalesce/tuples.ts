/** Rewrites, in SSA form, that make tuples cheaper to build. */
import { Op } from "../../isa/opcodes.ts";
import { partClass } from "../../isa/register-classes.ts";
import { File, isVirtual, subReg, WHOLE } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf, isConstantMove, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";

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
