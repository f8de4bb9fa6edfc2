/** Drops a branch that skips code with no lanes, where running that code is harmless and about as quick. */
import { Format, Trait } from "../../isa/instruction-info.ts";
import { describe } from "../../isa/table.ts";
import { IF_NO_LANES, S_BRANCH } from "../../mir/branches.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Block, type Inst, NO_INST } from "../../mir/operands.ts";
import { conditionalBranch, dropBranch, jumpTarget } from "./endings.ts";

/** What a branch costs, taken and not taken together, in issue slots. */
const BUDGET = 16;
const STORE_COST = 6;
const LOAD_COST = 10;
const NEVER = BUDGET + 1;

/** `isLater` marks the blocks after this one. Only a skip ends a loop that has no lanes. */
export function dropShortSkip(fn: MachineFunction, block: Block, isLater: Uint8Array): void {
  const skip = conditionalBranch(fn, block);
  if (fn.opcode(skip) !== IF_NO_LANES) return;
  const goal = fn.blockOperand(skip, 0);
  let cost = 0;
  // Follows the path that the wave would take with no lanes, on which the masks stay empty too.
  for (let next = jumpTarget(fn, block); next !== goal; ) {
    if (!isLater[next] || ++cost > BUDGET) return;
    let inst = fn.first(next);
    for (; inst !== NO_INST && fn.opcode(inst) !== S_BRANCH && fn.opcode(inst) !== IF_NO_LANES; inst = fn.next(inst)) {
      cost += costWithoutLanes(fn, inst);
      if (cost > BUDGET) return;
    }
    if (inst === NO_INST) return;
    next = fn.blockOperand(inst, 0);
  }
  dropBranch(fn, skip);
}

function costWithoutLanes(fn: MachineFunction, inst: Inst): number {
  const { traits, format } = describe(fn.opcode(inst));
  // Scalar memory and messages act whatever EXEC is. Other memory does nothing without lanes.
  if (traits & (Trait.SideEffects | Trait.Terminator | Trait.Call)) return NEVER;
  if (format === Format.Smem || format === Format.Export) return NEVER;
  if (traits & (Trait.MayLoad | Trait.MayStore)) return fn.defCount(inst) > 0 ? LOAD_COST : STORE_COST;
  if (traits & (Trait.Mfma | Trait.Wmma | Trait.Sampler)) return NEVER;
  if (traits & Trait.Meta) return 0;
  return traits & Trait.Transcendental ? 2 : 1;
}
