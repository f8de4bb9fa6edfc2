/**
 * With XNACK, a page fault replays a whole run of loads, so none of them may overwrite another's sources.
 * Keeping the sources live past the run's end spares the hazard pass from breaking it up.
 */
import type { Liveness } from "../../analysis/liveness.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { describe } from "../../isa/table.ts";
import { NO_INST } from "../../mir/operands.ts";

const LONGEST_CLAUSE = 15;

enum ClauseKind {
  None,
  Scalar,
  Vector,
}

export function keepClauseSources(liveness: Liveness): void {
  const { table, useSegments } = liveness;
  const { starts } = table.uses;
  for (let start = 1, end = start; start < table.slotCount; start = end) {
    const kind = clauseKind(liveness, start, start);
    end = start + 1;
    if (kind === ClauseKind.None) continue;
    while (end < table.slotCount && end - start < LONGEST_CLAUSE && clauseKind(liveness, end, start) === kind) end++;
    if (end - start > 1)
      for (let use = starts[start]; use < starts[end]; use++) liveness.prolong(useSegments[use], end);
  }
}

/** `None` also for a load that needs the result of one since `start`. */
function clauseKind(liveness: Liveness, slot: number, start: number): ClauseKind {
  const { table } = liveness;
  const inst = table.inst(slot);
  if (inst === NO_INST) return ClauseKind.None;
  const { traits, format } = describe(table.fn.opcode(inst));
  if ((traits & (Trait.MayLoad | Trait.MayStore)) !== Trait.MayLoad || format === Format.Ds) return ClauseKind.None;
  for (let use = table.uses.starts[slot]; use < table.uses.starts[slot + 1]; use++) {
    if (liveness.start(liveness.useSegments[use]) >= start) return ClauseKind.None;
  }
  return format === Format.Smem ? ClauseKind.Scalar : ClauseKind.Vector;
}
