/**
 * Chooses what to spill, lane by lane.
 *
 * A *gap* is a stretch in which a live lane is neither read nor written. A gap within a block can be *dropped* by
 * reloading the lane at its end. A lane's gaps that reach a block's boundary are dropped together, and the lane is
 * then reloaded in each block that reads it.
 */

import type { LaneTable } from "../../analysis/lane-table.ts";
import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { File, type Reg, Unit } from "../../isa/registers.ts";
import { isConstantMove } from "../../mir/moves.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import { sortedByKey } from "../../support/counting-sort.ts";
import { Heap } from "../../support/heap.ts";
import { byteTable, intTable } from "../../support/tables.ts";
import type { Call } from "./calls.ts";

/** A refused register first gives up only the gaps that are longer than this, or that hold a call. */
const LONG_GAP = 8;
const LOOP_WEIGHT = 8;
const DEEPEST_LOOP = 4;
const ACROSS_BLOCKS = -1;

export enum Eviction {
  None,
  /** The lane is in no register between blocks. */
  BetweenBlocks,
  /** It is reloaded for every read. */
  Everywhere,
}

class Gaps {
  /** Dropping the gap frees the slots from its start up to its end. */
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly lanes: number[] = [];
  /** The use entry that ends it, or `ACROSS_BLOCKS`. */
  readonly uses: number[] = [];
  /** The rank of its block. */
  readonly ranks: number[] = [];
  /** By lane, a list through `nexts` that -1 ends. */
  readonly heads: Int32Array;
  readonly nexts: number[] = [];

  constructor(laneCount: number) {
    this.heads = intTable(laneCount).fill(-1);
  }

  add(lane: number, start: number, end: number, use: number, rank: number): void {
    if (start >= end || lane < Unit.Count) return;
    this.starts.push(start);
    this.ends.push(end);
    this.lanes.push(lane);
    this.uses.push(use);
    this.ranks.push(rank);
    this.heads[lane] = this.nexts.push(this.heads[lane]) - 1;
  }
}

export class SpillPlan {
  /** By use entry: whether the gap before it is dropped. */
  readonly reloads: Uint8Array;
  /** By lane. */
  readonly evictions: Uint8Array;
  /** By lane: its only definition, if that is a constant, which is cheaper to make again than to spill. */
  readonly constants: Int32Array;
  /** The registers that it spills some lane of. */
  readonly cutRegisters = new Set<Reg>();
  /** Those of them whose pieces will each span one instruction. */
  readonly minimal = new Set<Reg>();
  private readonly table: LaneTable;
  private readonly gaps: Gaps;
  /** By rank: how often the block is taken to run. */
  private readonly weights: number[];
  /** By lane: the weight of the stores and reloads that evicting it between blocks takes. */
  private readonly costs: Float64Array;
  /** By lane: whether a block that changes EXEC midway reads it. One reload there may not serve two reads. */
  private readonly isFragile: Uint8Array;

  constructor(readonly liveness: Liveness) {
    const { table } = liveness;
    this.table = table;
    this.reloads = byteTable(table.uses.count);
    this.evictions = byteTable(table.laneCount);
    this.constants = intTable(table.laneCount);
    this.costs = new Float64Array(table.laneCount);
    this.isFragile = byteTable(table.laneCount);
    this.weights = Array.from(table.loopDepths(), (depth) => LOOP_WEIGHT ** Math.min(depth, DEEPEST_LOOP));
    this.gaps = new Gaps(table.laneCount);
    this.findGaps();
    this.findExecChanges();
  }

  /**
   * Drops gaps until at most `limit` lanes of `file` are live anywhere: those that free the most for their cost.
   * Returns whether there were more.
   */
  lowerPressure(file: File, limit: number): boolean {
    const { table, gaps } = this;
    const pressure = this.liveness.pressure(file);
    // By slot: how many earlier slots are over the limit.
    const crowded = intTable(table.slotCount + 1);
    for (let slot = 0; slot < table.slotCount; slot++)
      crowded[slot + 1] = crowded[slot] + (pressure[slot] > limit ? 1 : 0);
    if (crowded[table.slotCount] === 0) return false;
    const gains = new Float64Array(table.laneCount);
    for (let gap = 0; gap < gaps.lanes.length; gap++) {
      if (gaps.uses[gap] === ACROSS_BLOCKS)
        gains[gaps.lanes[gap]] += crowded[gaps.ends[gap]] - crowded[gaps.starts[gap]];
    }
    const worth = (gap: number, slot: number): number => {
      const lane = gaps.lanes[gap];
      if (gaps.uses[gap] === ACROSS_BLOCKS) return gains[lane] / (this.costs[lane] + 1);
      return (
        (crowded[gaps.ends[gap]] - crowded[slot]) / ((this.constants[lane] ? 1 : 2) * this.weights[gaps.ranks[gap]])
      );
    };

    const local = new Heap();
    const global = new Heap();
    const isUseless = (gap: number, slot: number): boolean =>
      gaps.ends[gap] <= slot || (gaps.uses[gap] === ACROSS_BLOCKS && this.evictions[gaps.lanes[gap]] !== Eviction.None);
    // By slot: the change in the number of lanes that dropped gaps free.
    const relief = intTable(table.slotCount + 1);
    const byStart = sortedByKey(Int32Array.from(gaps.starts), table.slotCount);
    for (let slot = 0, opened = 0, freed = 0; slot < table.slotCount; slot++) {
      for (; opened < byStart.length && gaps.starts[byStart[opened]] === slot; opened++) {
        const gap = byStart[opened];
        if (table.fileOf(gaps.lanes[gap]) !== file || crowded[gaps.ends[gap]] === crowded[slot]) continue;
        if (gaps.uses[gap] === ACROSS_BLOCKS) global.push(Math.round(-16 * Math.log2(worth(gap, slot))), gap);
        else local.push(-gaps.ends[gap], gap);
      }
      while (pressure[slot] - freed - relief[slot] > limit) {
        while (local.size > 0 && isUseless(local.top, slot)) local.pop();
        while (global.size > 0 && isUseless(global.top, slot)) global.pop();
        if (local.size + global.size === 0) break;
        const isLocal = global.size === 0 || (local.size > 0 && worth(local.top, slot) > worth(global.top, slot));
        const chosen = isLocal ? local.pop() : global.pop();
        this.drop(chosen);
        for (
          let gap = isLocal ? chosen : gaps.heads[gaps.lanes[chosen]];
          gap >= 0;
          gap = isLocal ? -1 : gaps.nexts[gap]
        ) {
          if (gaps.ends[gap] <= slot || (!isLocal && gaps.uses[gap] !== ACROSS_BLOCKS)) continue;
          relief[Math.max(gaps.starts[gap], slot)]++;
          relief[gaps.ends[gap]]--;
        }
      }
      freed += relief[slot];
    }
    return true;
  }

  /** Returns whether the register had any. */
  dropLongGaps(reg: Reg, calls: readonly Call[]): boolean {
    const { gaps, table } = this;
    const first = table.firstLane(reg);
    let hasDropped = false;
    for (let lane = first; lane < first + classDwords(table.fn.regClass(reg)); lane++) {
      for (let gap = gaps.heads[lane]; gap >= 0; gap = gaps.nexts[gap]) {
        const isLong = gaps.ends[gap] - gaps.starts[gap] > LONG_GAP || gaps.uses[gap] === ACROSS_BLOCKS;
        if (!isLong && !(calls.length > 0 && this.holdsCall(gap))) continue;
        this.drop(gap);
        hasDropped = true;
      }
    }
    return hasDropped;
  }

  evictEverywhere(reg: Reg): void {
    const first = this.table.firstLane(reg);
    this.evictions.fill(Eviction.Everywhere, first, first + classDwords(this.table.fn.regClass(reg)));
    this.cutRegisters.add(reg);
    this.minimal.add(reg);
  }

  private holdsCall(gap: number): boolean {
    const { table, gaps } = this;
    for (let slot = gaps.starts[gap]; slot <= gaps.ends[gap]; slot++) {
      if (table.inst(slot) !== NO_INST && table.fn.traits(table.inst(slot)) & Trait.Call) return true;
    }
    return false;
  }

  private drop(gap: number): void {
    const { gaps, evictions } = this;
    const lane = gaps.lanes[gap];
    this.cutRegisters.add(this.table.regOf(lane));
    if (gaps.uses[gap] === ACROSS_BLOCKS) evictions[lane] ||= Eviction.BetweenBlocks;
    else this.reloads[gaps.uses[gap]] = 1;
    if (this.table.fileOf(lane) !== File.Scalar && this.isFragile[lane]) evictions[lane] = Eviction.Everywhere;
  }

  private findGaps(): void {
    const { table, liveness, gaps, costs, constants } = this;
    const { fn, uses, defs, blockStarts } = table;
    // By segment: the first slot after its latest read or write.
    const idleFrom = intTable(liveness.segmentLimit);
    const isWritten = byteTable(table.laneCount);
    for (let rank = 0; rank < table.blocks.length; rank++) {
      for (let slot = blockStarts[rank] + 1; slot < blockStarts[rank + 1]; slot++) {
        for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
          const segment = liveness.useSegments[use];
          const isFirst = idleFrom[segment] === 0;
          if (isFirst) costs[uses.lanes[use]] += this.weights[rank];
          gaps.add(
            uses.lanes[use],
            idleFrom[segment] || blockStarts[rank],
            slot - 1,
            isFirst ? ACROSS_BLOCKS : use,
            rank,
          );
          idleFrom[segment] = slot;
        }
        for (let def = defs.starts[slot]; def < defs.starts[slot + 1]; def++) {
          const lane = defs.lanes[def];
          const inst: Inst = table.inst(slot);
          constants[lane] = !isWritten[lane] && isConstantMove(fn, inst) ? inst : NO_INST;
          isWritten[lane] = 1;
          if (!constants[lane] && liveness.crossesBlocks(liveness.defSegments[def])) costs[lane] += this.weights[rank];
          idleFrom[liveness.defSegments[def]] = slot + 1;
        }
      }
    }
    for (let lane: number = Unit.Count; lane < table.laneCount; lane++) {
      for (let segment = liveness.first(lane); segment !== NO_SEGMENT; segment = liveness.next(segment)) {
        const start = idleFrom[segment] || liveness.start(segment);
        if (liveness.crossesBlocks(segment))
          gaps.add(lane, start, liveness.end(segment), ACROSS_BLOCKS, liveness.rank(segment));
      }
    }
  }

  private findExecChanges(): void {
    const { table, isFragile } = this;
    const { fn, uses, blockStarts } = table;
    let rank = 0;
    let marked = -1;
    for (const slot of table.stateWrites) {
      while (blockStarts[rank + 1] <= slot) rank++;
      const inst = table.inst(slot);
      if (rank === marked || fn.traits(inst) & Trait.Terminator || inst === fn.blocks[table.blocks[rank]].execRestore)
        continue;
      marked = rank;
      for (let use = uses.starts[blockStarts[rank]]; use < uses.starts[blockStarts[rank + 1]]; use++)
        isFragile[uses.lanes[use]] = 1;
    }
  }
}
