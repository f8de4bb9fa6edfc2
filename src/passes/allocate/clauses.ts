/** Keeps registers around loads for longer than their values need, where that saves a wait. */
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

/**
 * With XNACK, a page fault replays a whole run of loads, so none of them may overwrite another's sources.
 * Keeping the sources live past the run's end spares the hazard pass from breaking it up.
 */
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

/** How long a result that nothing reads keeps its register. */
const UNREAD_SLOTS = 24;

/** To overwrite a lane of a load's result, a wave must wait for the load, even if nothing reads that lane. */
export function keepUnreadResults(liveness: Liveness): void {
  const { table, defSegments } = liveness;
  const { starts } = table.defs;
  for (let slot = 1; slot < table.slotCount; slot++) {
    if (starts[slot + 1] - starts[slot] < 2 || !(table.fn.traits(table.inst(slot)) & Trait.MayLoad)) continue;
    let end = Math.min(slot + UNREAD_SLOTS, table.blockStarts[liveness.rank(defSegments[starts[slot]]) + 1]);
    for (let def = starts[slot]; def < starts[slot + 1]; def++) {
      if (!liveness.isDead(defSegments[def])) end = Math.min(end, liveness.end(defSegments[def]));
    }
    for (let def = starts[slot]; def < starts[slot + 1]; def++) {
      if (liveness.isDead(defSegments[def])) liveness.prolong(defSegments[def], end);
    }
  }
}
