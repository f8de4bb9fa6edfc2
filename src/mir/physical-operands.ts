/** Whether an instruction's operands overlap a physical register. */
import { isPhysical, overlaps, type Reg } from "../isa/registers.ts";
import type { MachineFunction } from "./function.ts";
import type { Inst } from "./operands.ts";

function touches(fn: MachineFunction, inst: Inst, reg: Reg, asResult: boolean): boolean {
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    if (!fn.isReg(inst, index) || fn.isDef(inst, index) !== asResult) continue;
    if (isPhysical(fn.reg(inst, index)) && overlaps(fn.reg(inst, index), reg)) return true;
  }
  return false;
}

export const reads = (fn: MachineFunction, inst: Inst, reg: Reg): boolean => touches(fn, inst, reg, false);
export const writes = (fn: MachineFunction, inst: Inst, reg: Reg): boolean => touches(fn, inst, reg, true);
