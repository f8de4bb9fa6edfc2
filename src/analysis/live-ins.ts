import { physical, Unit } from "../isa/registers.ts";
import { type MachineFunction, Property } from "../mir/function.ts";
import { LaneTable } from "./lane-table.ts";
import { Liveness, NO_SEGMENT } from "./liveness.ts";

/** Lists the physical registers that are live into each block, one dword at a time. */
export function computeLiveIns(fn: MachineFunction): void {
  const table = LaneTable.of(fn);
  const liveness = new Liveness(table);
  const { blocks, blockStarts } = table;
  for (const block of blocks) fn.blocks[block].liveIns = [];
  for (let unit = 0; unit < Unit.Count; unit++) {
    for (let segment = liveness.first(unit); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
      if (!liveness.isLiveIn(segment)) continue;
      for (let rank = liveness.rank(segment); blockStarts[rank] < liveness.end(segment); rank++) {
        fn.blocks[blocks[rank]].liveIns.push(physical(unit));
      }
    }
  }
  fn.properties |= Property.TracksLiveness;
}
