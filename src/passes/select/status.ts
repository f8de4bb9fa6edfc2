/**
 * A load with TFE or LWE writes its status only if the access fails, and its data only if it does not.
 * So its result must start out as zeros.
 */
import { classDwords } from "../../isa/register-classes.ts";
import type { Reg } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { Selection } from "./selection.ts";

export function startFromZeros(s: Selection, load: Inst): void {
  const { fn } = s;
  const dwords = classDwords(s.classOf(fn.reg(load, 0)));
  const zero = s.before(load).constant(Bank.Vgpr, 0);
  fn.addReg(load, s.tuple(s.temporary(Bank.Vgpr, dwords), new Array<Reg>(dwords).fill(zero)), RegFlag.Implicit);
  fn.tie(load, fn.operandCount(load) - 1, 0);
}

/** LLVM's GlobalISel leaves the zeros out of buffer loads, so with `-global-isel` they come after selection. */
export function zeroBufferStatuses(fn: MachineFunction): void {
  const s = new Selection(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (describe(fn.opcode(inst)).row.access?.hasTfe) startFromZeros(s, inst);
    }
  }
}
