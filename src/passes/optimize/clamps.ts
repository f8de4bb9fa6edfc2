/** A median with 0 and 1 is the clamp bit of the instruction that computes its third source. Needs SSA form. */

import { type InstructionInfo, Role } from "../../isa/instruction-info.ts";
import { isVirtual, NO_REG, WHOLE } from "../../isa/registers.ts";
import { memoized } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";

/** The bits of 1 in the median's format. */
const MEDIANS = new Map([
  ["V_MED3_F32", 0x3f800000],
  ["V_MED3_F16", 0x3c00],
]);

const oneOf = memoized(({ operation }) => MEDIANS.get(operation) ?? 0);

/** Erases `inst` if it is such a median. Both turn a NaN into 0, if the mode says so. */
export function foldClamp(fn: MachineFunction, inst: Inst, info: InstructionInfo): void {
  const one = oneOf(info.opcode);
  if (one === 0 || !fn.info.mode.dx10Clamp) return;
  let [bounds, source] = [0, NO_REG];
  for (let at = 0; at < 3; at++) {
    const index = info.slot[Role.Src0 + at];
    if (fn.imm(inst, info.slot[Role.Src0Modifiers + at]) !== 0) return;
    if (fn.isReg(inst, index)) source = fn.subReg(inst, index) === WHOLE ? fn.reg(inst, index) : NO_REG;
    else bounds |= fn.imm(inst, index) === 0 ? 1 : fn.imm(inst, index) === one ? 2 : 4;
  }
  if (bounds !== 3 || !isVirtual(source) || !fn.hasOneUse(source)) return;
  const def = fn.definition(source);
  const { slot, operation } = describe(fn.opcode(def));
  if (slot[Role.Clamp] < 0 || CLAMPABLE.exec(operation)?.[2] !== info.operation.slice(-2)) return;
  fn.setImm(def, slot[Role.Clamp], 1);
  fn.replaceUses(fn.reg(inst, 0), source);
  fn.erase(inst);
}

const CLAMPABLE = /^V_(ADD|SUB|MUL|FMA|MAD|MIN3?|MAX3?|RCP|RSQ|SQRT|EXP|LOG|SIN|COS|FRACT|FLOOR|CEIL|LDEXP)_F(16|32)$/;
