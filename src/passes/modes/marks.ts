/** Marks an instruction that runs under an EXEC of its own, for `switchModes`. */
import { opcode } from "../../isa/opcodes.ts";
import { sgprClass } from "../../isa/register-classes.ts";
import { SCC } from "../../isa/registers.ts";
import { type Inst, type InstFlag, NO_INST, RegFlag } from "../../mir/operands.ts";
import { reads, writes } from "../../mir/physical-operands.ts";
import type { MaskBuilder } from "../masks/algebra.ts";

const S_CSELECT_B32 = opcode("S_CSELECT_B32");
const S_CMP_LG_U32 = opcode("S_CMP_LG_U32");

/** The instruction's last two operands become a register to keep the outer EXEC in, and SCC. */
export function markMode(b: MaskBuilder, inst: Inst, mode: InstFlag): void {
  const { fn } = b;
  const clobber = RegFlag.Def | RegFlag.Implicit | RegFlag.Dead;
  fn.setFlags(inst, fn.flags(inst) | mode);
  fn.addReg(inst, fn.newRegOfClass(b.op.regClass), clobber | RegFlag.EarlyClobber);
  fn.addReg(inst, SCC, clobber);
  preserveScc(b, inst);
}

/** `clobber` newly overwrites SCC. If a later instruction wants the old value, it gets it. */
export function preserveScc(b: MaskBuilder, clobber: Inst): void {
  const { fn } = b;
  let inst = fn.next(clobber);
  for (; inst !== NO_INST && !reads(fn, inst, SCC); inst = fn.next(inst)) if (writes(fn, inst, SCC)) return;
  if (inst === NO_INST) return;
  const copy = fn.newRegOfClass(sgprClass(1));
  b.before(clobber).begin(S_CSELECT_B32).def(copy).imm(1).imm(0).end();
  b.after(clobber).begin(S_CMP_LG_U32).use(copy).imm(0).end();
}
