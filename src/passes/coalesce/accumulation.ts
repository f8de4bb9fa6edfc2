import { Role } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { isPhysical, isVirtual } from "../../isa/registers.ts";
import { memoizedByTarget } from "../../isa/relations.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";
import { shortFormsOn } from "../short-encoding.ts";

/** The addend of a multiply-add that has a short form in which the result overwrites it, or -1. */
export const addendsOn: (target: Target) => (op: Opcode) => number = memoizedByTarget(({ opcode, slot }, target) => {
  const accumulates = shortFormsOn(target)(opcode).some(
    ({ info }) => info.operands[info.slot[Role.Src2]]?.tiedTo === 0,
  );
  return accumulates ? slot[Role.Src2] : -1;
});

/** Whether the result had best share the addend's register. An input's would cost a result that is returned a copy. */
export function accumulates(fn: MachineFunction, inst: Inst, addend: number): boolean {
  if (!fn.isReg(inst, addend) || !isVirtual(fn.reg(inst, addend)) || !isVirtual(fn.reg(inst, 0))) return false;
  const source = fn.definition(fn.reg(inst, addend));
  return fn.opcode(source) !== Op.COPY || !isPhysical(fn.reg(source, 1));
}
