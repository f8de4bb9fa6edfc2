/**
 * A loop that reads a value loaded before it would wait for that value on every trip, and so for the loop's own
 * memory operations too. One wait before the loop avoids that.
 */

import { controlFlow } from "../../analysis/control-flow.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { dwordsOf, firstUnit, isPhysical, Unit } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, NO_INST } from "../../mir/operands.ts";
import { byteTable } from "../../support/tables.ts";

/** Looking at larger loops would take quadratic time in a deep nest, and one wait matters little to them. */
const MAX_LOOP_BLOCKS = 32;

enum Seen {
  Read = 1,
  Loaded = 2,
  Both = 3,
}

/** Whether `block` leads into a loop that gains by finding no vector load unfinished. */
export function drainsBeforeLoop(fn: MachineFunction, block: Block, isLoading: (unit: number) => boolean): boolean {
  const seen = byteTable(Unit.Count);
  let traits = 0;
  let readsEarlierLoad = false;
  for (const member of loopAfter(fn, block)) {
    for (let inst = fn.first(member); inst !== NO_INST; inst = fn.next(inst)) {
      const info = describe(fn.opcode(inst));
      const accesses = info.format >= Format.Flat && info.format <= Format.Vsample ? info.traits : 0;
      traits |= accesses;
      for (let index = 0; index < fn.operandCount(inst); index++) {
        const reg = fn.reg(inst, index);
        if (!fn.isReg(inst, index) || !isPhysical(reg) || firstUnit(reg) < Unit.Vgpr0) continue;
        const isRead = fn.isUse(inst, index);
        if (!isRead && !(accesses & Trait.MayLoad)) continue;
        for (let unit = firstUnit(reg), end = unit + dwordsOf(reg); unit < end; unit++) {
          seen[unit] |= isRead ? Seen.Read : Seen.Loaded;
          // The loop must wait for its own loads anyway.
          if (seen[unit] === Seen.Both) return false;
          readsEarlierLoad ||= isRead && isLoading(unit);
        }
      }
    }
  }
  if (traits & Trait.MayLoad) return readsEarlierLoad && !fn.target.hasSplitCounters;
  return readsEarlierLoad && (traits & Trait.MayStore) !== 0 && !fn.target.hasStoreCounter;
}

/** The blocks of the loop whose only way in is `block`, and that `block` always enters. */
function loopAfter(fn: MachineFunction, block: Block): Iterable<Block> {
  const [header, other] = fn.successors(block);
  if (header === undefined || other !== undefined || fn.predecessors(header).length < 2) return [];
  const flow = controlFlow(fn);
  const isLatch = (from: Block): boolean => flow.dominates(header, from);
  if (fn.predecessors(header).some((from) => isLatch(from) === (from === block))) return [];
  const members = new Set([header]);
  for (const member of members) {
    if (members.size > MAX_LOOP_BLOCKS) return [];
    for (const from of fn.predecessors(member)) if (isLatch(from)) members.add(from);
  }
  return members;
}
