import { controlFlow } from "../../analysis/control-flow.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { funnel } from "./funnel.ts";

/**
 * Gives each loop a preheader, which leads only to it, and a single latch that is in no inner loop. Lanes then
 * gather before the header and never at it, so a header's phis need not be divergent.
 */
export function shapeLoops(fn: MachineFunction): void {
  const flow = controlFlow(fn);
  const { order, position, loops } = flow;
  for (let node = 0; node < order.length; node++) {
    if (!loops.isHeader(node)) continue;
    const header = order[node];
    const latches = fn.predecessors(header).filter((block) => flow.dominates(header, block));
    const entries = fn.predecessors(header).filter((block) => !flow.dominates(header, block));
    if (latches.length > 1 || loops.loopOf[position[latches[0]]] !== node) funnel(fn, latches, header);
    if (entries.length !== 1 || fn.successors(entries[0]).length > 1) funnel(fn, entries, header);
  }
}
