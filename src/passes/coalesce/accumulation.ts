import { Role } from "../../isa/instruction-info.ts";
import { type Opcode, opcode } from "../../isa/opcodes.ts";
import { isVirtual } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";

/** Multiply-adds that have a short form in which the result overwrites the addend. */
const MULTIPLY_ADDS: readonly Opcode[] = ["V_FMA_F32_e64", "V_MAD_F32_e64", "V_FMA_F16_gfx9_e64", "V_FMA_F64_e64"].map(
  opcode,
);

/** The operand whose register the result had best share, or -1. */
export function accumulatedSource(fn: MachineFunction, inst: Inst): number {
  if (!MULTIPLY_ADDS.includes(fn.opcode(inst)) || !isVirtual(fn.reg(inst, 0))) return -1;
  const index = describe(fn.opcode(inst)).slot[Role.Src2];
  return fn.isReg(inst, index) ? index : -1;
}
