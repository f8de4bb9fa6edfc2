/** The instructions that put a register or a constant in a register. */

import { isInlineConstant } from "../isa/constants.ts";
import { ValueType } from "../isa/instruction-info.ts";
import { type Opcode, opcode } from "../isa/opcodes.ts";
import { classDwords, classFiles, type RegClass } from "../isa/register-classes.ts";
import { File, fileOf, isVirtual, type Reg, type SubReg, subReg, WHOLE } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import type { MachineFunction } from "./function.ts";
import { type Inst, Kind } from "./operands.ts";

export const S_MOV_B32: Opcode = opcode("S_MOV_B32");
export const S_MOV_B64: Opcode = opcode("S_MOV_B64");
export const V_MOV_B32: Opcode = opcode("V_MOV_B32_e32");
const S_MOV_B64_IMM = opcode("S_MOV_B64_IMM_PSEUDO");
const V_MOV_B64 = opcode("V_MOV_B64_PSEUDO");
export const V_ACCVGPR_WRITE: Opcode = opcode("V_ACCVGPR_WRITE_B32_e64");

/** The files that a physical register, or the class of a virtual one, draws on. */
export const filesOf = (fn: MachineFunction, reg: Reg): File =>
  isVirtual(reg) ? classFiles(fn.regClass(reg)) : fileOf(reg);

/** How an operand names `dwords` lanes of a virtual register. */
export function lanesOf(fn: MachineFunction, reg: Reg, offset: number, dwords: number): SubReg {
  return dwords === classDwords(fn.regClass(reg)) ? WHOLE : subReg(offset, dwords);
}

/** Whether all that it does is to set one dword to a number. */
export function isConstantMove(fn: MachineFunction, inst: Inst): boolean {
  const op = fn.opcode(inst);
  return (op === S_MOV_B32 || op === V_MOV_B32) && fn.kind(inst, 1) === Kind.Immediate;
}

/** Sets one dword of a file. An AGPR takes only a VGPR or an inline constant on every processor. */
export function moveOpcode(file: File): Opcode {
  if (file === File.Scalar) return S_MOV_B32;
  return file === File.Vector ? V_MOV_B32 : V_ACCVGPR_WRITE;
}

/** Sets a register of one or two scalar or vector dwords to a constant. */
export function constantMoveOpcode(regClass: RegClass, low: number, high: number, target: Target): Opcode {
  const isScalar = classFiles(regClass) === File.Scalar;
  if (classDwords(regClass) === 1) return moveOpcode(isScalar ? File.Scalar : File.Vector);
  if (!isScalar) return V_MOV_B64;
  return isInlineConstant(ValueType.I64, low, high, target) ? S_MOV_B64 : S_MOV_B64_IMM;
}

export function isMoveOpcode(op: Opcode): boolean {
  return op === S_MOV_B32 || op === V_MOV_B32 || op === S_MOV_B64 || op === S_MOV_B64_IMM || op === V_MOV_B64;
}
