/** Deleting instructions whose results nothing needs. Needs SSA form. */
import { Trait } from "../isa/instruction-info.ts";
import { isVirtual } from "../isa/registers.ts";
import type { MachineFunction } from "./function.ts";
import { type Inst, NO_BLOCK, NO_INST, RegFlag } from "./operands.ts";

const EFFECTS = Trait.SideEffects | Trait.MayStore | Trait.Terminator | Trait.Call;

/** Whether the instruction does nothing but compute its virtual registers. */
export function isRemovable(fn: MachineFunction, inst: Inst): boolean {
  const traits = fn.traits(inst);
  if (traits & EFFECTS || (traits & Trait.MayLoad && fn.memory(inst)?.isSimple !== true)) return false;
  if (traits & Trait.Generic) return true;
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    const isLiveDef = (fn.regFlags(inst, index) & (RegFlag.Def | RegFlag.Dead)) === RegFlag.Def;
    if (isLiveDef && !isVirtual(fn.reg(inst, index))) return false;
  }
  return true;
}

export function isDead(fn: MachineFunction, inst: Inst): boolean {
  for (let index = 0; index < fn.operandCount(inst) && fn.isDef(inst, index); index++) {
    const reg = fn.reg(inst, index);
    if (isVirtual(reg) && !fn.isUnused(reg)) return false;
  }
  return isRemovable(fn, inst);
}

/** One sweep from the end, which finds all dead code but for cycles through phis. */
export function removeDeadCode(fn: MachineFunction): void {
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    for (let inst = fn.last(block); inst !== NO_INST; inst = fn.previous(inst)) {
      if (isDead(fn, inst)) fn.erase(inst);
    }
  }
}
