/**
 * Carries out a `SpillPlan`. A *home* is a virtual register of `SPILL_CLASS`, and stores and reloads are copies to and
 * from it, so liveness covers homes too. A value is stored right after its definition, under the same EXEC.
 */

import type { LaneTable } from "../../analysis/lane-table.ts";
import type { Liveness } from "../../analysis/liveness.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { SPILL_CLASS } from "../../isa/register-classes.ts";
import { type File, isVirtual, NO_REG, type Reg, type SubReg } from "../../isa/registers.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { isConstantMove, lanesOf } from "../../mir/moves.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import { intTable } from "../../support/tables.ts";
import { Eviction, type SpillPlan } from "./spill-plan.ts";

export const isHome = (fn: MachineFunction, reg: Reg): boolean => isVirtual(reg) && fn.regClass(reg) === SPILL_CLASS;

/** Adds the new homes to `homes`, each with the file that it serves. */
export function insertSpillCode(plan: SpillPlan, homes: Map<Reg, File>): void {
  const writer = new SpillWriter(plan, homes);
  writer.insertReloads();
  writer.insertStores();
}

class SpillWriter {
  private readonly liveness: Liveness;
  private readonly table: LaneTable;
  private readonly fn: MachineFunction;
  private readonly builder: Builder;
  /** Segments that cross blocks share their lane's home. Any other has its own. */
  private readonly laneHomes: Int32Array;
  private readonly segmentHomes: Int32Array;

  constructor(
    private readonly plan: SpillPlan,
    private readonly homes: Map<Reg, File>,
  ) {
    this.liveness = plan.liveness;
    this.table = this.liveness.table;
    this.fn = this.table.fn;
    this.builder = new Builder(this.fn);
    this.laneHomes = intTable(this.table.laneCount);
    this.segmentHomes = intTable(this.liveness.segmentLimit);
  }

  insertReloads(): void {
    const { table, liveness, plan } = this;
    const { uses } = table;
    const lastReads = intTable(liveness.segmentLimit);
    for (let slot = 0; slot < table.slotCount; slot++) {
      for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
        const segment = liveness.useSegments[use];
        const eviction = plan.evictions[uses.lanes[use]];
        const comesFromHome =
          eviction === Eviction.BetweenBlocks && lastReads[segment] === 0 && liveness.isLiveIn(segment);
        const isReloaded = plan.reloads[use] || comesFromHome || eviction === Eviction.Everywhere;
        if (isReloaded && lastReads[segment] !== slot) this.reload(uses.lanes[use], segment, table.inst(slot));
        lastReads[segment] = slot;
      }
    }
  }

  insertStores(): void {
    const { fn, table, liveness, builder } = this;
    const { defs } = table;
    for (let slot = 0; slot < table.slotCount; slot++) {
      // Each goes right after the definition, so the lanes end up ascending, and can share an instruction.
      for (let def = defs.starts[slot + 1] - 1; def >= defs.starts[slot]; def--) {
        const lane = defs.lanes[def];
        const segment = liveness.defSegments[def];
        const home = (liveness.crossesBlocks(segment) ? this.laneHomes[lane] : this.segmentHomes[segment]) as Reg;
        if (home === NO_REG) continue;
        const inst = table.inst(slot);
        builder.after(inst);
        if (fn.opcode(inst) === Op.IMPLICIT_DEF) builder.begin(Op.IMPLICIT_DEF).def(home).end();
        else builder.copy(home, table.regOf(lane), this.subRegOf(lane));
      }
    }
  }

  private reload(lane: number, segment: number, reader: Inst): void {
    const { fn, builder } = this;
    const reg = this.table.regOf(lane);
    const recipe = this.recipe(lane, segment);
    builder.before(reader);
    if (fn.traits(reader) & Trait.Terminator) builder.beforeTerminators(builder.block);
    builder.begin(recipe === NO_INST ? Op.COPY : fn.opcode(recipe)).def(reg, this.subRegOf(lane));
    if (recipe === NO_INST) builder.use(this.home(lane, segment));
    else if (fn.opcode(recipe) !== Op.IMPLICIT_DEF) builder.from(recipe, 1);
    builder.end();
  }

  /** An instruction that gives the segment's value wherever it is repeated. */
  private recipe(lane: number, segment: number): Inst {
    const { fn, liveness, table } = this;
    if (liveness.isLiveIn(segment)) return this.plan.constants[lane] as Inst;
    const slot = liveness.start(segment);
    const first = table.defs.starts[slot];
    if (first === table.defs.starts[slot + 1] || liveness.defSegments[first] !== segment) return NO_INST;
    const inst = table.inst(slot);
    const isReload = fn.opcode(inst) === Op.COPY && isHome(fn, fn.reg(inst, 1));
    return isReload || isConstantMove(fn, inst) || fn.opcode(inst) === Op.IMPLICIT_DEF ? inst : NO_INST;
  }

  private home(lane: number, segment: number): Reg {
    const isShared = this.liveness.crossesBlocks(segment);
    const known = isShared ? this.laneHomes : this.segmentHomes;
    const key = isShared ? lane : segment;
    if (known[key] === NO_REG) {
      known[key] = this.fn.newRegOfClass(SPILL_CLASS);
      this.homes.set(known[key] as Reg, this.table.fileOf(lane));
    }
    return known[key] as Reg;
  }

  private subRegOf(lane: number): SubReg {
    const reg = this.table.regOf(lane);
    return lanesOf(this.fn, reg, lane - this.table.firstLane(reg), 1);
  }
}
