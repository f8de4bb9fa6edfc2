import type { LaneTable } from "../../analysis/lane-table.ts";
import { preservedUnits } from "../../isa/calling-convention.ts";
import { Trait } from "../../isa/instruction-info.ts";
import type { UnitSet } from "../../isa/unit-set.ts";
import { Kind, NO_INST } from "../../mir/operands.ts";

export interface Call {
  readonly slot: number;
  readonly preserved: UnitSet;
}

/** Those that return here, in slot order. */
export function findCalls(table: LaneTable): Call[] {
  const { fn } = table;
  const calls: Call[] = [];
  if (!fn.info.hasCalls) return calls;
  const masks = new Map<string, UnitSet>();
  for (let slot = 0; slot < table.slotCount; slot++) {
    const inst = table.inst(slot);
    if (inst === NO_INST || (fn.traits(inst) & (Trait.Call | Trait.Return)) !== Trait.Call) continue;
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.kind(inst, index) !== Kind.RegisterMask) continue;
      const name = fn.nameOperand(inst, index);
      const preserved = masks.get(name) ?? preservedUnits(name);
      masks.set(name, preserved);
      calls.push({ slot, preserved });
    }
  }
  return calls;
}
