/**
 * On GFX11.5 a shader must run at a raised priority, and drop it after each run of exports until they have finished.
 *
 * Evidence: `llc-19 -run-pass=post-RA-hazard-rec` for gfx1150.
 */
import { CallingConvention } from "../../../ir/attributes.ts";
import { Format } from "../../../isa/instruction-info.ts";
import { opcode } from "../../../isa/opcodes.ts";
import { NULL } from "../../../isa/registers.ts";
import { describe } from "../../../isa/table.ts";
import { S_ENDPGM } from "../../../mir/branches.ts";
import { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../../mir/operands.ts";
import { S_NOP } from "./hazard.ts";

const S_SETPRIO = opcode("S_SETPRIO");
const S_WAITCNT_EXPCNT = opcode("S_WAITCNT_EXPCNT");
const RAISED = 2;
const HIGHEST = 3;

export function raiseExportPriority(fn: MachineFunction): void {
  const { isKernel, isEntry, hasCalls, callingConvention } = fn.info;
  if (isKernel || callingConvention === CallingConvention.Compute) return;
  const b = new Builder(fn);
  const isExport = (inst: Inst): boolean => inst !== NO_INST && describe(fn.opcode(inst)).format === Format.Export;
  const priorityOf = (inst: Inst): number => (fn.opcode(inst) === S_SETPRIO ? fn.imm(inst, 0) : -1);
  let mayExport = hasCalls && isEntry;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block), next = inst; inst !== NO_INST; inst = next) {
      next = fn.next(inst);
      const priority = priorityOf(inst);
      if (priority >= 0 && priority < RAISED && !(priority === 0 && isExport(fn.previous(inst)))) {
        fn.setImm(inst, 0, Math.min(priority + RAISED, HIGHEST));
      }
      if (!isExport(inst)) continue;
      mayExport = true;
      if (!isExport(next) && priorityOf(next) !== 0) pause(b.after(inst), fn.opcode(next) === S_ENDPGM);
    }
  }
  // A shader raises it for the functions that it calls.
  if (!mayExport || callingConvention === CallingConvention.Gfx || priorityOf(fn.first(fn.entry)) >= RAISED) return;
  b.at(fn.entry, fn.first(fn.entry)).begin(S_SETPRIO).imm(RAISED).end();
}

function pause(b: Builder, isLast: boolean): void {
  b.begin(S_SETPRIO).imm(0).end();
  if (!isLast) b.begin(S_WAITCNT_EXPCNT).use(NULL).imm(0).end();
  b.begin(S_NOP).imm(0).end();
  b.begin(S_NOP).imm(0).end();
  if (!isLast) b.begin(S_SETPRIO).imm(RAISED).end();
}
