/**
 * Which registers each instruction reads and writes, flattened for the passes that work on 32-bit lanes.
 *
 * Blocks are laid end to end as numbered *slots*: one for each block's entry, then one for each instruction.
 * A *lane* is a physical register's unit or, from `Unit.Count` up, one dword of a virtual register.
 * EXEC, MODE and the null register are left out: nearly everything reads the first two, so writers are marked instead.
 */

import { classDwords, classFiles } from "../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  firstUnit,
  NO_REG,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  Unit,
} from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import { OperandField, Packing } from "../mir/instructions.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, RegFlag } from "../mir/operands.ts";
import { grown } from "../support/growth.ts";

/** An operand's width, its `RegFlag.EarlyClobber`, and its index. */
enum Detail {
  DwordsMask = 63,
  OperandShift = 10,
}

/** Reads or writes, in slot order: an *entry* for each lane of each operand. */
export class LaneList {
  /** By slot: its first entry. The next slot's ends it. */
  starts: Int32Array;
  lanes: Int32Array;
  count = 0;
  private details: Int32Array;

  constructor(fn: MachineFunction, slots: number, entries: number) {
    this.starts = fn.scratch.ints(slots);
    this.lanes = fn.scratch.ints(entries);
    this.details = fn.scratch.ints(entries);
  }

  /** The width of the entry's operand. */
  dwords(entry: number): number {
    return this.details[entry] & Detail.DwordsMask;
  }

  operand(entry: number): number {
    return this.details[entry] >> Detail.OperandShift;
  }

  isEarlyClobber(entry: number): boolean {
    return (this.details[entry] & RegFlag.EarlyClobber) !== 0;
  }

  add(lane: number, dwords: number, detail: Detail): void {
    const first = this.count;
    if (first + dwords > this.lanes.length) this.grow(first + dwords);
    const { lanes, details } = this;
    lanes[first] = lane;
    details[first] = detail;
    for (let index = 1; index < dwords; index++) {
      lanes[first + index] = lane + index;
      details[first + index] = detail;
    }
    this.count = first + dwords;
  }

  private grow(length: number): void {
    this.lanes = grown(this.lanes, length);
    this.details = grown(this.details, length);
  }
}

export class LaneTable {
  readonly uses: LaneList;
  readonly defs: LaneList;
  slotCount = 0;
  laneCount: number = Unit.Count;
  usesAgprs = false;
  /** If false, operands count only if they name a virtual register that has lanes already. */
  admitsRegisters = true;
  /** In layout order. An index into this is a block's *rank*. */
  readonly blocks: Block[] = [];
  /** By rank: the block's entry slot. One more element ends the last block. */
  readonly blockStarts: Int32Array;
  /** By `Block`. */
  readonly ranks: Int32Array;
  /** The first `regCount` are the virtual registers, in order of first mention. */
  readonly regs: Int32Array;
  regCount = 0;
  /** Slots that write EXEC or MODE, ascending. */
  readonly stateWrites: number[] = [];
  /** Pairs of an instruction and an operand index: `undef` uses of virtual registers, which read no lane. */
  readonly undefinedUses: number[] = [];
  private insts: Int32Array;
  private readonly firstLanes: Int32Array;
  /** By lane: its virtual register, shifted left by three, and that register's files. */
  private owners: Int32Array;

  /** An empty table, which `beginBlock`, `addSlot`, `addOperands` and `finish` fill. */
  constructor(readonly fn: MachineFunction) {
    const slots = fn.instCount + 2 * fn.blocks.length + 16;
    this.uses = new LaneList(fn, slots, 4 * slots);
    this.defs = new LaneList(fn, slots, 2 * slots);
    this.insts = fn.scratch.ints(slots);
    this.blockStarts = fn.scratch.ints(fn.blocks.length + 1);
    this.ranks = fn.scratch.ints(fn.blocks.length);
    this.regs = fn.scratch.ints(fn.regLimit);
    this.firstLanes = fn.scratch.ints(fn.regLimit);
    this.owners = fn.scratch.ints(Unit.Count + 2 * slots);
  }

  /** The table of a function that has no phis. */
  static of(fn: MachineFunction): LaneTable {
    const table = new LaneTable(fn);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      table.beginBlock(block);
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        table.addSlot(inst);
        table.addOperands(inst, 0, fn.operandCount(inst));
      }
    }
    table.finish();
    return table;
  }

  /** `NO_INST` for a block's entry. */
  inst(slot: number): Inst {
    return this.insts[slot] as Inst;
  }

  /** Of a virtual register. */
  firstLane(reg: Reg): number {
    return this.firstLanes[reg] || this.addLanes(reg);
  }

  /** Zero for a register that the table does not have. */
  knownLane(reg: Reg): number {
    return this.firstLanes[reg];
  }

  /** The virtual register that has the lane, or `NO_REG` for a physical unit. */
  regOf(lane: number): Reg {
    return (this.owners[lane] >> 3) as Reg;
  }

  fileOf(lane: number): File {
    return lane < Unit.Count ? 1 << (lane >> 8) : this.owners[lane] & 7;
  }

  /**
   * By rank: how many loops are around the block, going by backward edges in the layout. That is exact where
   * loops are contiguous, and serves only to weigh costs.
   */
  loopDepths(): Int32Array {
    const { fn, blocks, ranks } = this;
    const depths = fn.scratch.ints(blocks.length + 1);
    for (let rank = 0; rank < blocks.length; rank++) {
      let latch = -1;
      for (const predecessor of fn.predecessors(blocks[rank])) latch = Math.max(latch, ranks[predecessor]);
      if (latch >= rank) {
        depths[rank]++;
        depths[latch + 1]--;
      }
      if (rank > 0) depths[rank] += depths[rank - 1];
    }
    return depths;
  }

  beginBlock(block: Block): void {
    this.ranks[block] = this.blocks.length;
    this.blockStarts[this.blocks.length] = this.addSlot(NO_INST);
    this.blocks.push(block);
  }

  addSlot(inst: Inst): number {
    const slot = this.slotCount++;
    const { uses, defs } = this;
    if (slot + 1 === this.insts.length) {
      this.insts = grown(this.insts, 0);
      uses.starts = grown(uses.starts, 0);
      defs.starts = grown(defs.starts, 0);
    }
    this.insts[slot] = inst;
    uses.starts[slot] = uses.count;
    defs.starts[slot] = defs.count;
    return slot;
  }

  /** Adds the registers among the operands from `first` up to `end` to the newest slot. */
  addOperands(inst: Inst, first: number, end: number): void {
    const { fn } = this;
    const records = fn.operandRecords;
    for (let index = first, at = fn.offset(inst, first); index < end; index++, at += OperandField.Size) {
      const bits = records[at + OperandField.Bits];
      if (bits & Packing.KindMask) continue;
      const reg = records[at + OperandField.Value] as Reg;
      if (!this.admitsRegisters && (reg <= 0 || this.firstLanes[reg] === 0)) continue;
      let lane = firstUnit(reg);
      let dwords = dwordsOf(reg);
      if (reg <= 0 && (lane === Unit.ExecLo || lane === Unit.Mode || lane === Unit.ExecHi)) {
        if (bits & RegFlag.Def) this.stateWrites.push(this.slotCount - 1);
        continue;
      }
      if ((bits & (RegFlag.Def | RegFlag.Undef)) === RegFlag.Undef) {
        if (reg > 0) this.undefinedUses.push(inst, index);
        continue;
      }
      if (reg > 0) {
        const sub = ((bits >> Packing.SubShift) & Packing.SubMask) as SubReg;
        lane = this.firstLane(reg) + subOffset(sub);
        dwords = subDwords(sub) || classDwords(fn.regClass(reg));
      } else if (lane === Unit.Null || reg === NO_REG) {
        continue;
      } else if (lane >= Unit.Agpr0) {
        this.usesAgprs = true;
      }
      const detail = (bits & RegFlag.EarlyClobber) | dwords | (index << Detail.OperandShift);
      (bits & RegFlag.Def ? this.defs : this.uses).add(lane, dwords, detail);
    }
  }

  finish(): void {
    const end = this.slotCount;
    this.blockStarts[this.blocks.length] = end;
    this.uses.starts[end] = this.uses.count;
    this.defs.starts[end] = this.defs.count;
  }

  private addLanes(reg: Reg): number {
    const regClass = this.fn.regClass(reg);
    const first = this.laneCount;
    this.laneCount += classDwords(regClass);
    if (this.laneCount > this.owners.length) this.owners = grown(this.owners, this.laneCount);
    for (let lane = first; lane < this.laneCount; lane++) this.owners[lane] = (reg << 3) | classFiles(regClass);
    this.firstLanes[reg] = first;
    this.regs[this.regCount++] = reg;
    this.usesAgprs ||= classFiles(regClass) === File.Accumulator;
    return first;
  }
}
