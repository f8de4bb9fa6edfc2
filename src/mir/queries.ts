/** Questions about the definitions of registers in SSA form. */

import { Op, type Opcode } from "../isa/opcodes.ts";
import { isVirtual, NO_REG, type Reg, WHOLE } from "../isa/registers.ts";
import { fail } from "../support/diagnostics.ts";
import { F16, F32, F64, type FloatFormat, f64FromBits, floatFromBits } from "../support/floats.ts";
import type { MachineFunction } from "./function.ts";
import { type Inst, InstFlag, NO_INST } from "./operands.ts";
import { bitsOf, elementBits, s32, type Type } from "./types.ts";

/** `reg`, or what it is a plain copy of. */
export function skipCopies(fn: MachineFunction, reg: Reg): Reg {
  let source = reg;
  for (let def = fn.definition(source); fn.opcode(def) === Op.COPY; def = fn.definition(source)) {
    const next = fn.reg(def, 1);
    if (!isVirtual(next) || fn.subReg(def, 1) !== WHOLE || fn.type(next) !== fn.type(source)) break;
    source = next;
  }
  return source;
}

/** The instruction that defines `reg`, if it is an `opcode`. */
export function definedBy(fn: MachineFunction, reg: Reg, opcode: Opcode): Inst {
  const def = fn.definition(reg);
  return fn.opcode(def) === opcode ? def : NO_INST;
}

export const isUndefined = (fn: MachineFunction, reg: Reg): boolean =>
  fn.opcode(fn.definition(reg)) === Op.G_IMPLICIT_DEF;

export const isConstantOpcode = (opcode: Opcode): boolean => opcode === Op.G_CONSTANT || opcode === Op.G_FCONSTANT;

/** The `G_CONSTANT` or `G_FCONSTANT` that gives `reg` its value, which is that instruction's operand 1. */
export function constantDefinition(fn: MachineFunction, reg: Reg): Inst {
  const def = fn.definition(skipCopies(fn, reg));
  return isConstantOpcode(fn.opcode(def)) ? def : NO_INST;
}

/** The bits of `reg`, sign-extended, if it is a constant that fits a signed 32-bit number. */
export function constantOf(fn: MachineFunction, reg: Reg): number | undefined {
  const def = constantDefinition(fn, reg);
  if (def === NO_INST) return undefined;
  const low = fn.imm(def, 1);
  const bits = bitsOf(fn.type(reg));
  if (bits <= 32) return (low << -bits) >> -bits;
  return fn.high(def, 1) === low >> 31 ? low : undefined;
}

/** The bits of a constant of up to 64 bits, as an unsigned number. */
export function bigConstantOf(fn: MachineFunction, reg: Reg): bigint | undefined {
  const def = constantDefinition(fn, reg);
  if (def === NO_INST) return undefined;
  return BigInt.asUintN(bitsOf(fn.type(reg)), (BigInt(fn.high(def, 1)) << 32n) | BigInt(fn.imm(def, 1) >>> 0));
}

export function floatFormatOf(type: Type): FloatFormat {
  const bits = elementBits(type);
  if (bits === 16) return F16;
  return bits === 32 ? F32 : F64;
}

export function floatConstantOf(fn: MachineFunction, reg: Reg): number | undefined {
  const def = constantDefinition(fn, reg);
  if (def === NO_INST) return undefined;
  const format = floatFormatOf(fn.type(reg));
  if (format === F64) return f64FromBits(fn.imm(def, 1), fn.high(def, 1));
  return floatFromBits(format, format === F16 ? fn.imm(def, 1) & 0xffff : fn.imm(def, 1));
}

/** An operand that must be known when compiling, whether it is spelt as an immediate or as a constant register. */
export function immediateOperand(fn: MachineFunction, inst: Inst, index: number): number {
  if (!fn.isReg(inst, index)) return fn.imm(inst, index);
  return constantOf(fn, fn.reg(inst, index)) ?? fail(fn.position(inst), "an immediate argument is not a constant");
}

export const isIntrinsicOpcode = (opcode: Opcode): boolean =>
  opcode >= Op.G_INTRINSIC && opcode <= Op.G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS;

/** The base name of the intrinsic that `inst` calls. Its arguments follow that operand. */
export const intrinsicName = (fn: MachineFunction, inst: Inst): string => fn.nameOperand(inst, fn.defCount(inst));

/** Whether the opcode joins its operands, lowest bits first, into one value. */
export const isMergeOpcode = (opcode: Opcode): boolean =>
  opcode === Op.G_MERGE_VALUES || opcode === Op.G_BUILD_VECTOR || opcode === Op.G_CONCAT_VECTORS;

/** Whether the opcode gives the same bits another type. */
export const isCastOpcode = (opcode: Opcode): boolean =>
  opcode === Op.G_BITCAST || opcode === Op.G_PTRTOINT || opcode === Op.G_INTTOPTR;

/** Which of its definition's results `reg` is. */
export function resultIndex(fn: MachineFunction, reg: Reg): number {
  const def = fn.definition(reg);
  let index = 0;
  while (fn.reg(def, index) !== reg) index++;
  return index;
}

/** The registers among `inst`'s operands from `start` up to `end`. */
export function operandRegs(fn: MachineFunction, inst: Inst, start: number, end = fn.operandCount(inst)): Reg[] {
  const regs: Reg[] = [];
  for (let index = start; index < end; index++) regs.push(fn.reg(inst, index));
  return regs;
}

/** `reg` as a register plus a constant. The register is `NO_REG` if `reg` is only a constant. */
export function splitConstantOffset(fn: MachineFunction, reg: Reg): [base: Reg, offset: number] {
  const whole = constantOf(fn, reg);
  if (whole !== undefined) return [NO_REG, whole];
  const def = fn.definition(skipCopies(fn, reg));
  const opcode = fn.opcode(def);
  const isSum =
    opcode === Op.G_ADD || opcode === Op.G_PTR_ADD || (opcode === Op.G_OR && fn.hasFlag(def, InstFlag.Disjoint));
  const offset = isSum ? constantOf(fn, fn.reg(def, 2)) : undefined;
  return offset === undefined ? [reg, 0] : [fn.reg(def, 1), offset];
}

/** The register that a 16-bit value is a half of, and which half. */
export function halfOf(fn: MachineFunction, reg: Reg): [Reg, number] {
  const truncation = definedBy(fn, reg, Op.G_TRUNC);
  if (truncation === NO_INST || fn.type(fn.reg(truncation, 1)) !== s32) return [reg, 0];
  const word = fn.reg(truncation, 1);
  const shift = definedBy(fn, word, Op.G_LSHR);
  return shift !== NO_INST && constantOf(fn, fn.reg(shift, 2)) === 16 ? [fn.reg(shift, 1), 1] : [word, 0];
}
