/** Simplifies the arithmetic on EXEC, now that the allocator has put its code in between. */
import { Trait } from "../../isa/instruction-info.ts";
import { MODE, SCC } from "../../isa/registers.ts";
import { compareIntoExec } from "../../isa/relations.ts";
import { describe, isAvailable } from "../../isa/table.ts";
import { S_BRANCH, S_ENDPGM } from "../../mir/branches.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { maskOpcodes } from "../../mir/lane-masks.ts";
import { type Block, type Inst, InstFlag, NO_INST } from "../../mir/operands.ts";
import { reads, writes } from "../../mir/physical-operands.ts";

/** How far from the end of a block its partner is sought. */
const SEARCH_LIMIT = 64;

function lastBeforeBranches(fn: MachineFunction, block: Block): Inst {
  const terminator = fn.firstTerminator(block);
  return terminator === NO_INST ? fn.last(block) : fn.previous(terminator);
}

const setsExec = (fn: MachineFunction, inst: Inst): boolean =>
  inst !== NO_INST &&
  (fn.traits(inst) & Trait.Salu) !== 0 &&
  fn.defCount(inst) === 1 &&
  fn.reg(inst, 0) === fn.target.exec;

/** Erases a block's last write of EXEC if the next block starts by replacing it, as where two regions end. */
export function dropUnreadExecWrite(fn: MachineFunction, block: Block): void {
  const jump = fn.last(block);
  const write = fn.previous(jump);
  if (fn.opcode(jump) !== S_BRANCH || !setsExec(fn, write)) return;
  const first = fn.first(fn.blockOperand(jump, 0));
  const isReplaced = setsExec(fn, first) && !reads(fn, first, fn.target.exec) && !reads(fn, first, SCC);
  if (first !== write && (isReplaced || fn.opcode(first) === S_ENDPGM)) fn.erase(write);
}

/** Joins a block's last instruction, if that narrows EXEC, with the compare before it or else with the save. */
export function fuseNarrowing(b: Builder, block: Block): void {
  const { fn } = b;
  const { and, andNot } = maskOpcodes(fn.target);
  const narrowing = lastBeforeBranches(fn, block);
  const op = fn.opcode(narrowing);
  if ((op !== and && op !== andNot) || !setsExec(fn, narrowing)) return;
  if (!fn.isReg(narrowing, 1) || fn.reg(narrowing, 1) !== fn.target.exec) return;
  if (!(op === and && fuseCompare(b, narrowing))) fuseSave(b, narrowing);
}

/** The last instruction before `inst` that `isWanted`, if EXEC and MODE stay the same from there. */
function findBefore(fn: MachineFunction, inst: Inst, isWanted: (other: Inst) => boolean): Inst {
  let other = fn.previous(inst);
  for (let steps = 0; other !== NO_INST && steps < SEARCH_LIMIT; steps++, other = fn.previous(other)) {
    if (writes(fn, other, fn.target.exec) || writes(fn, other, MODE) || fn.traits(other) & Trait.Call) break;
    if (isWanted(other)) return other;
  }
  return NO_INST;
}

/** Whether `inst`, which has one result, could as well run just before `place`. */
function canSink(fn: MachineFunction, inst: Inst, place: Inst): boolean {
  for (let other = fn.next(inst); other !== place; other = fn.next(other)) {
    if (reads(fn, other, fn.reg(inst, 0))) return false;
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.isReg(inst, index) && writes(fn, other, fn.reg(inst, index))) return false;
    }
  }
  return true;
}

function fuseCompare(b: Builder, narrowing: Inst): boolean {
  const { fn } = b;
  if (!fn.target.hasFastCompareIntoExec || !fn.hasFlag(narrowing, InstFlag.ConsumesCondition)) return false;
  const compare = findBefore(fn, narrowing, (inst) => writes(fn, inst, fn.reg(narrowing, 2)));
  const fused = compare === NO_INST ? undefined : compareIntoExec(fn.opcode(compare), fn.target);
  if (fused === undefined || !canSink(fn, compare, narrowing)) return false;
  b.before(narrowing).begin(fused).flags(fn.flags(compare));
  for (let index = 0; index < describe(fused).operands.length; index++) b.from(compare, index + 1);
  b.end();
  fn.erase(compare);
  fn.erase(narrowing);
  return true;
}

function fuseSave(b: Builder, narrowing: Inst): void {
  const { fn } = b;
  const op = maskOpcodes(fn.target);
  const fused = fn.opcode(narrowing) === op.and ? op.saveAnd : op.saveAndNot;
  const save = findBefore(fn, narrowing, (inst) => fn.opcode(inst) === op.move && reads(fn, inst, fn.target.exec));
  if (save === NO_INST || !isAvailable(fused, fn.target)) return;
  if (!canSink(fn, save, narrowing) || reads(fn, narrowing, fn.reg(save, 0))) return;
  b.before(narrowing).begin(fused).def(fn.reg(save, 0)).from(narrowing, 2).end();
  fn.erase(save);
  fn.erase(narrowing);
}
