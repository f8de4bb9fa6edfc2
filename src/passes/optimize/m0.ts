/**
 * Drops writes of M0 that give it the value that it has. Selection sets M0 before every instruction that reads it.
 *
 * Needs: SSA form, and the wave's own control flow.
 */

import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { isVirtual, M0 } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { S_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { writes } from "../../mir/physical-operands.ts";
import { intTable } from "../../support/tables.ts";

export function dropRepeatedM0(fn: MachineFunction): void {
  // By block: the move whose value M0 has at its end, if that is known.
  const atEnd = intTable(fn.blocks.length);
  const kept: Inst[] = [];
  let isClobbered = false;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    const predecessors = fn.predecessors(block);
    let current = (predecessors.length > 0 ? atEnd[predecessors[0]] : NO_INST) as Inst;
    for (let index = 1; index < predecessors.length; index++) {
      if (!setsSameValue(fn, current, atEnd[predecessors[index]] as Inst)) current = NO_INST;
    }
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const op = fn.opcode(inst);
      const isMove = op === Op.COPY || op === S_MOV_B32;
      if (isMove && fn.reg(inst, 0) !== M0) continue;
      if (isMove && setsSameValue(fn, current, inst)) {
        fn.erase(inst);
      } else if (isMove) {
        current = inst;
        kept.push(inst);
      } else if (mayWriteM0(fn, inst)) {
        current = NO_INST;
        isClobbered = true;
      }
    }
    atEnd[block] = current;
  }
  if (kept.length > 1 && !isClobbered) setOnce(fn, kept);
}

function mayWriteM0(fn: MachineFunction, inst: Inst): boolean {
  const traits = fn.traits(inst);
  return (traits & Trait.Call) !== 0 || (!(traits & Trait.Valu && fn.reg(inst, 0) !== M0) && writes(fn, inst, M0));
}

function setsSameValue(fn: MachineFunction, first: Inst, second: Inst): boolean {
  if (first === NO_INST || second === NO_INST || fn.kind(first, 1) !== fn.kind(second, 1)) return false;
  if (fn.kind(first, 1) === Kind.Immediate) return fn.imm(first, 1) === fn.imm(second, 1);
  const isPlain = fn.isReg(first, 1) && isVirtual(fn.reg(first, 1));
  return isPlain && fn.reg(first, 1) === fn.reg(second, 1) && fn.subReg(first, 1) === fn.subReg(second, 1);
}

/** Most functions only ever want one value, which the entry block can give for all. */
function setOnce(fn: MachineFunction, [first, ...others]: readonly Inst[]): void {
  if (!others.every((other) => setsSameValue(fn, first, other))) return;
  if (fn.isReg(first, 1) && fn.blockOf(fn.definition(fn.reg(first, 1))) !== fn.entry) return;
  if (fn.blockOf(first) !== fn.entry) fn.moveBefore(first, fn.entry, fn.firstTerminator(fn.entry));
  for (const other of others) fn.erase(other);
}
