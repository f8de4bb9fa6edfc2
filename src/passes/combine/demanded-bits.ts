/** Skips operations that change only bits which their user ignores. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag } from "../../mir/operands.ts";
import { bitsOf, s32 } from "../../mir/types.ts";
import { lowMask } from "../../support/integers.ts";
import { CHANGED, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

/** An operand of `reg`'s definition that has the same `demanded` bits, or else `reg`. */
function bypass(b: Rewriter, reg: Reg, demanded: number): Reg {
  const { fn } = b;
  const def = fn.definition(reg);
  switch (fn.opcode(def)) {
    case Op.G_AND:
      return (demanded & ~(b.constantAt(def, 2) ?? 0)) === 0 ? fn.reg(def, 1) : reg;
    case Op.G_OR:
    case Op.G_XOR:
      if ((demanded & ~b.known.zeros(fn.reg(def, 2))) === 0) return fn.reg(def, 1);
      return (demanded & ~b.known.zeros(fn.reg(def, 1))) === 0 ? fn.reg(def, 2) : reg;
    case Op.G_SEXT_INREG:
      return (demanded & ~lowMask(fn.imm(def, 2))) === 0 ? fn.reg(def, 1) : reg;
    default:
      return reg;
  }
}

/** Simplifies operand `index`, a word of which `inst` reads only the `demanded` bits. */
export function narrowDemand(b: Rewriter, inst: Inst, index: number, demanded: number): Reg {
  const { fn } = b;
  const reg = fn.reg(inst, index);
  const simpler = fn.type(reg) === s32 ? bypass(b, reg, demanded) : reg;
  if (simpler === reg) return UNCHANGED;
  fn.setReg(inst, index, simpler);
  // Promises about the bits that are shifted out were made of the old operand.
  fn.setFlags(inst, InstFlag.None);
  return CHANGED;
}

export const demands: Rewrites = {
  [Op.G_TRUNC]: (b, inst) => narrowDemand(b, inst, 1, lowMask(bitsOf(b.typeAt(inst, 0)))),
  [Op.G_STORE]: (b, inst) => narrowDemand(b, inst, 0, lowMask(8 * (b.fn.memory(inst)?.bytes ?? 4))),
};
