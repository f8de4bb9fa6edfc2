/** The instructions that put a constant in a register. */
import { isInlineConstant } from "../isa/constants.ts";
import { ValueType } from "../isa/instruction-info.ts";
import { type Opcode, opcode } from "../isa/opcodes.ts";
import { classDwords, classFiles, type RegClass } from "../isa/register-classes.ts";
import { File } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";

const S_MOV_B32 = opcode("S_MOV_B32");
const S_MOV_B64 = opcode("S_MOV_B64");
const S_MOV_B64_IMM = opcode("S_MOV_B64_IMM_PSEUDO");
const V_MOV_B32 = opcode("V_MOV_B32_e32");
const V_MOV_B64 = opcode("V_MOV_B64_PSEUDO");

/** For a class of one or two scalar or vector registers. */
export function moveOpcode(regClass: RegClass, low: number, high: number, target: Target): Opcode {
  const isScalar = classFiles(regClass) === File.Scalar;
  if (classDwords(regClass) === 1) return isScalar ? S_MOV_B32 : V_MOV_B32;
  if (!isScalar) return V_MOV_B64;
  return isInlineConstant(ValueType.I64, low, high, target) ? S_MOV_B64 : S_MOV_B64_IMM;
}

export function isMoveOpcode(op: Opcode): boolean {
  return op === S_MOV_B32 || op === V_MOV_B32 || op === S_MOV_B64 || op === S_MOV_B64_IMM || op === V_MOV_B64;
}
