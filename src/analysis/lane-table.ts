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
  type File,
  firstUnit,
  NO_REG,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  Unit,
} from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, RegFlag } from "../mir/operands.ts";
import { grown } from "../support/growth.ts";

/** Bits 0-5: the operand's width. 6: it is early-clobber. From 7: its index. */
enum Detail {
  DwordsMask = 63,
  EarlyClobber = 64,
  OperandShift = 7,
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
    return (this.details[entry] & Detail.EarlyClobber) !== 0;
  }

  add(lane: number, dwords: number, operand: number, flags: RegFlag): void {
    const first = this.count;
    if (first + dwords > this.lanes.length) {
      this.lanes = grown(this.lanes, first + dwords);
      this.details = grown(this.details, first + dwords);
    }
    const clobber = flags & RegFlag.EarlyClobber ? Detail.EarlyClobber : 0;
    const detail = clobber | dwords | (operand << Detail.OperandShift);
    for (let index = 0; index < dwords; index++) {
      this.lanes[first + index] = lane + index;
      this.details[first + index] = detail;
    }
    this.count = first + dwords;
  }
}

export class LaneTable {
  readonly uses: LaneList;
  readonly defs: LaneList;
  slotCount = 0;
  laneCount: number = Unit.Count;
  /** The files of all its virtual registers. */
  files = 0 as File;
  /** In layout order. An index into this is a block's *rank*. */
  readonly blocks: Block[] = [];
  /** By rank: the block's entry slot. One more element ends the last block. */
  readonly blockStarts: Int32Array;
  /** By `Block`. */
  readonly ranks: Int32Array;
  /** The virtual registers, in order of first mention. */
  readonly regs: Reg[] = [];
  /** Slots that write EXEC or MODE, ascending. */
  readonly stateWrites: number[] = [];
  /** Pairs of an instruction and an operand index: `undef` uses of virtual registers, which read no lane. */
  readonly undefinedUses: number[] = [];
  private insts: Int32Array;
  private firstLanes: Int32Array;
  /** By lane: its virtual register, shifted left by three, and that register's files. */
  private owners: Int32Array;

  /** An empty table, which `beginBlock`, `addSlot`, `addOperands` and `finish` fill. */
  constructor(readonly fn: MachineFunction) {
    const slots = fn.instCount + 2 * fn.blocks.length + 16;
    this.uses = new LaneList(fn, slots, 3 * slots);
    this.defs = new LaneList(fn, slots, 2 * slots);
    this.insts = fn.scratch.ints(slots);
    this.blockStarts = fn.scratch.ints(fn.blocks.length + 1);
    this.ranks = fn.scratch.ints(fn.blocks.length);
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
        table.addOperands(inst, fn.operandCount(inst));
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
    return (reg < this.firstLanes.length && this.firstLanes[reg]) || this.addLanes(reg);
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

  /** Adds the registers among the first `count` operands to the newest slot. */
  addOperands(inst: Inst, count: number): void {
    const { fn } = this;
    for (let index = 0; index < count; index++) if (fn.isReg(inst, index)) this.addOperand(inst, index);
  }

  addOperand(inst: Inst, index: number): void {
    const { fn } = this;
    const reg = fn.reg(inst, index);
    const flags = fn.regFlags(inst, index);
    const list = flags & RegFlag.Def ? this.defs : this.uses;
    const isUndefined = (flags & (RegFlag.Def | RegFlag.Undef)) === RegFlag.Undef;
    if (reg > 0) {
      if (isUndefined) this.undefinedUses.push(inst, index);
      else this.addVirtual(list, reg, fn.subReg(inst, index), index, flags);
      return;
    }
    const unit = firstUnit(reg);
    if (unit === Unit.ExecLo || unit === Unit.ExecHi || unit === Unit.Mode) {
      if (flags & RegFlag.Def) this.stateWrites.push(this.slotCount - 1);
    } else if (reg !== NO_REG && unit !== Unit.Null && !isUndefined) {
      list.add(unit, dwordsOf(reg), index, flags);
    }
  }

  finish(): void {
    const end = this.slotCount;
    this.blockStarts[this.blocks.length] = end;
    this.uses.starts[end] = this.uses.count;
    this.defs.starts[end] = this.defs.count;
  }

  private addVirtual(list: LaneList, reg: Reg, sub: SubReg, index: number, flags: RegFlag): void {
    list.add(this.firstLane(reg) + subOffset(sub), subDwords(sub) || classDwords(this.fn.regClass(reg)), index, flags);
  }

  private addLanes(reg: Reg): number {
    const regClass = this.fn.regClass(reg);
    const first = this.laneCount;
    this.laneCount += classDwords(regClass);
    if (this.laneCount > this.owners.length) this.owners = grown(this.owners, this.laneCount);
    if (reg >= this.firstLanes.length) this.firstLanes = grown(this.firstLanes, reg + 1);
    for (let lane = first; lane < this.laneCount; lane++) this.owners[lane] = (reg << 3) | classFiles(regClass);
    this.firstLanes[reg] = first;
    this.regs.push(reg);
    this.files |= classFiles(regClass);
    return first;
  }
}
