import { File } from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import { NO_INST } from "../mir/operands.ts";
import { LaneTable } from "./lane-table.ts";
import { Liveness } from "./liveness.ts";

/** How many 32-bit registers hold a value just after an instruction. */
export interface Pressure {
  /** With VCC, M0 and SCC. */
  readonly sgprs: number;
  /** With AGPRs. */
  readonly vgprs: number;
}

/** For each instruction of a function that has no phis, in layout order. Only for showing: passes use `Liveness`. */
export function registerPressure(fn: MachineFunction): Pressure[] {
  const table = LaneTable.of(fn);
  const liveness = new Liveness(table);
  const sgprs = liveness.pressure(File.Scalar);
  const vgprs = liveness.pressure(File.Vector | File.Accumulator);
  const result: Pressure[] = [];
  for (let slot = 0; slot < table.slotCount; slot++) {
    if (table.inst(slot) !== NO_INST) result.push({ sgprs: sgprs[slot], vgprs: vgprs[slot] });
  }
  return result;
}
