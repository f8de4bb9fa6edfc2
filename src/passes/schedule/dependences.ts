/**
 * The order that a function's instructions must keep, as a graph over the slots of a `LaneTable`.
 *
 * A *region* is a run of instructions that may be reordered, and perhaps a last one that stays in place: a
 * terminator, a call, a write of EXEC or MODE, or a copy that passes a value in a fixed register.
 * Edges stay within a region, and are kept for each 32-bit lane.
 */
import type { LaneTable } from "../../analysis/lane-table.ts";
import { type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { firstUnit, isPhysical, type Reg, Unit } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag, RegFlag } from "../../mir/operands.ts";
import { grown } from "../../support/growth.ts";
import { latencyOf } from "./machine-model.ts";
import { MemoryOrder } from "./memory-order.ts";

export const NO_EDGE = 0;

/** The order in which a scheduler places instructions. Edges lead from an instruction to those that wait for it. */
export enum Direction {
  TopDown,
  BottomUp,
}

enum Field {
  Target,
  Latency,
  Next,
  Size,
}

const BARRIERS: readonly Opcode[] = [Op.INLINEASM, opcode("SCHED_BARRIER"), opcode("S_SETPRIO")];

/** With more readers than this, an unread write of SCC is ordered like any other, which keeps the graph linear. */
const FEW_READERS = 4;

export interface Region {
  /** The movable instructions are in the slots from `start` up to `end`. */
  readonly start: number;
  readonly end: number;
  /** The instruction in slot `end` belongs to the region too, and stays last. */
  readonly hasAnchor: boolean;
}

export class Dependences {
  /** Those with something to reorder. */
  readonly regions: Region[] = [];
  /** By slot: how many edges lead to it. */
  readonly blockers: Int32Array;
  readonly latencies: Int32Array;
  private readonly fn: MachineFunction;
  private readonly heads: Int32Array;
  private edges: Int32Array;
  private edgesEnd: number = Field.Size;
  private readonly memory: MemoryOrder;
  private regionStart = 0;
  /** By lane: the slot that last wrote it, and the newest entry that has read it since, plus one. */
  private readonly writers: Int32Array;
  private readonly readers: Int32Array;
  /** By use entry: its slot, and the next older reader of its lane. */
  private readonly readerSlots: Int32Array;
  private readonly olderReaders: Int32Array;
  /** Slots since SCC's last needed write that write it too. They need no order among themselves. */
  private readonly sccClobbers: number[] = [];

  /** `isDead` says whether nothing reads an entry of `table.defs`. */
  constructor(
    readonly table: LaneTable,
    private readonly direction: Direction,
    private readonly isDead: (def: number, inst: Inst) => boolean,
  ) {
    this.fn = table.fn;
    this.blockers = table.fn.scratch.ints(table.slotCount);
    this.latencies = table.fn.scratch.ints(table.slotCount);
    this.heads = table.fn.scratch.ints(table.slotCount);
    this.edges = table.fn.scratch.ints(3 * table.slotCount * Field.Size);
    this.writers = table.fn.scratch.ints(table.laneCount);
    this.readers = table.fn.scratch.ints(table.laneCount);
    this.readerSlots = table.fn.scratch.ints(table.uses.count + 1);
    this.olderReaders = table.fn.scratch.ints(table.uses.count + 1);
    this.memory = new MemoryOrder(table.fn, this);
    this.build();
  }

  firstEdge(slot: number): number {
    return this.heads[slot];
  }

  nextEdge(edge: number): number {
    return this.edges[edge + Field.Next];
  }

  target(edge: number): number {
    return this.edges[edge + Field.Target];
  }

  latency(edge: number): number {
    return this.edges[edge + Field.Latency];
  }

  addEdge(earlier: number, later: number, latency: number): void {
    const from = this.direction === Direction.TopDown ? earlier : later;
    const to = earlier + later - from;
    const newest = this.heads[from];
    if (newest !== NO_EDGE && this.target(newest) === to) {
      if (latency > this.latency(newest)) this.edges[newest + Field.Latency] = latency;
      return;
    }
    const edge = this.edgesEnd;
    this.edgesEnd += Field.Size;
    if (this.edgesEnd > this.edges.length) this.edges = grown(this.edges, 0);
    const { edges } = this;
    edges[edge + Field.Target] = to;
    edges[edge + Field.Latency] = latency;
    edges[edge + Field.Next] = newest;
    this.heads[from] = edge;
    this.blockers[to]++;
  }

  /** The last slot so far that wrote a source of the instruction other than its data. */
  lastAddressWrite(slot: number, info: InstructionInfo): number {
    const { uses } = this.table;
    let last = 0;
    for (let use = uses.starts[slot]; use < uses.starts[slot + 1]; use++) {
      const operand = uses.operand(use);
      if (operand === info.slot[Role.Vdata] || operand === info.slot[Role.Data1]) continue;
      last = Math.max(last, this.writers[uses.lanes[use]]);
    }
    return last;
  }

  private build(): void {
    const { fn, table } = this;
    const { blockStarts, stateWrites } = table;
    let stateWrite = 0;
    for (let rank = 0; rank < table.blocks.length; rank++) {
      const blockEnd = blockStarts[rank + 1];
      const { execRestore } = fn.blocks[table.blocks[rank]];
      this.regionStart = blockStarts[rank] + 1;
      for (let slot = this.regionStart; slot < blockEnd; slot++) {
        const inst = table.inst(slot);
        const info = describe(fn.opcode(inst));
        let isAnchor = inst === execRestore || this.staysInPlace(inst, info);
        for (; stateWrite < stateWrites.length && stateWrites[stateWrite] === slot; stateWrite++) isAnchor = true;
        this.latencies[slot] = latencyOf(fn, inst, info);
        if (info.traits & (Trait.MayLoad | Trait.MayStore | Trait.SideEffects)) this.memory.add(slot, inst, info);
        this.addReads(slot, inst);
        this.addWrites(slot, inst);
        if (isAnchor) this.finishRegion(slot, true);
      }
      this.finishRegion(blockEnd, false);
    }
  }

  private staysInPlace(inst: Inst, { opcode, traits }: InstructionInfo): boolean {
    const { fn } = this;
    if (opcode === Op.COPY) return isNumbered(fn.reg(inst, 0)) || isNumbered(fn.reg(inst, 1));
    if (traits & (Trait.Terminator | Trait.Call) || opcode === Op.BUNDLE || fn.hasFlag(inst, InstFlag.Bundled))
      return true;
    return (traits & Trait.SideEffects) !== 0 && BARRIERS.includes(opcode);
  }

  private finishRegion(end: number, hasAnchor: boolean): void {
    this.memory.finishRegion();
    if (end - this.regionStart > 1) this.regions.push({ start: this.regionStart, end, hasAnchor });
    if (this.sccClobbers.length > 0) this.sccClobbers.length = 0;
    this.regionStart = end + 1;
  }

  private addReads(slot: number, inst: Inst): void {
    const { uses } = this.table;
    const { writers, readers, regionStart } = this;
    for (let use = uses.starts[slot], end = uses.starts[slot + 1]; use < end; use++) {
      const lane = uses.lanes[use];
      const writer = writers[lane];
      if (writer >= regionStart) {
        // Once registers are assigned, a tied source that is no value of its own counts only as overwritten.
        const isOverwritten = lane < Unit.Count && this.isPassedThrough(inst, uses.operand(use));
        this.addEdge(writer, slot, isOverwritten ? 1 : this.latencies[writer]);
      }
      this.readerSlots[use + 1] = slot;
      this.olderReaders[use + 1] = readers[lane];
      readers[lane] = use + 1;
    }
  }

  private isPassedThrough(inst: Inst, index: number): boolean {
    return this.fn.tiedTo(inst, index) >= 0 && (this.fn.regFlags(inst, index) & RegFlag.Implicit) !== 0;
  }

  private addWrites(slot: number, inst: Inst): void {
    const { defs } = this.table;
    const { writers, readers, readerSlots, regionStart } = this;
    for (let def = defs.starts[slot], end = defs.starts[slot + 1]; def < end; def++) {
      const lane = defs.lanes[def];
      let readerCount = 0;
      for (let reader = readers[lane]; readerSlots[reader] >= regionStart; reader = this.olderReaders[reader]) {
        if (readerSlots[reader] !== slot) this.addEdge(readerSlots[reader], slot, 0);
        readerCount++;
      }
      if (writers[lane] >= regionStart && writers[lane] !== slot) this.addEdge(writers[lane], slot, 1);
      if (lane === Unit.Scc && this.addSccWrite(slot, readerCount <= FEW_READERS && this.isDead(def, inst))) continue;
      writers[lane] = slot;
      readers[lane] = 0;
    }
  }

  private addSccWrite(slot: number, isClobber: boolean): boolean {
    const { sccClobbers } = this;
    if (isClobber) {
      sccClobbers.push(slot);
    } else {
      for (let index = 0; index < sccClobbers.length; index++) this.addEdge(sccClobbers[index], slot, 0);
      sccClobbers.length = 0;
    }
    return isClobber;
  }
}

/** An SGPR, VGPR or AGPR, as opposed to a virtual register or one such as SCC or M0. */
const isNumbered = (reg: Reg): boolean =>
  isPhysical(reg) && (firstUnit(reg) < Unit.VccLo || firstUnit(reg) >= Unit.Vgpr0);
