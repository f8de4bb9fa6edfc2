/**
 * The moves that leaving SSA form asks for, held as records: most never become instructions.
 *
 * - Each element of a tuple moves into its lanes.
 * - A tied source moves into the result, in a slot of its own before the instruction.
 * - A phi has a *carrier* register. Each predecessor moves its value there before its terminators, and the phi
 *   moves it out again. That is right on any edge, so none is split: a wave changes EXEC along some edges, and
 *   a block put there would run for the wrong lanes.
 *
 * The moves of one slot happen at once.
 */

import { LaneTable } from "../../analysis/lane-table.ts";
import { Op } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { isVirtual, NO_REG, type Reg, type SubReg, subDwords, subOffset, WHOLE } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { OperandField, Packing } from "../../mir/instructions.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { grown } from "../../support/growth.ts";
import { accumulates, addendsOn } from "./accumulation.ts";

export enum MoveKind {
  Element,
  Tied,
  IntoCarrier,
  OutOfCarrier,
  /** No move is needed, but the instruction has a better encoding if the two registers are one. */
  Wish,
}

enum Field {
  Kind,
  Slot,
  Rank,
  Inst,
  To,
  ToOffset,
  From,
  FromOffset,
  Dwords,
  Mask,
  Size,
}

export const laneMask = (dwords: number): number => (-1 >>> (32 - dwords)) | 0;

/** What `Moves.demands` has for an instruction with a tie, or a pseudo-instruction that moves. */
const NEEDS_MOVES = -1;

/** In slot order. The table has only the registers that some move may name. */
export class Moves {
  readonly table: LaneTable;
  count = 0;
  private records: Int32Array;
  /** By `Block`: triples of a successor's phi, its operand from this block, and its carrier. */
  private readonly phiInputs: (number[] | undefined)[];
  private readonly carriers: Reg[] = [];
  private phisSeen = 0;
  /** By instruction: `NEEDS_MOVES`, the index of an addend that it wishes to overwrite, or 0. */
  private readonly demands: Int32Array;

  constructor(private readonly fn: MachineFunction) {
    this.records = fn.scratch.ints(((fn.instCount >> 1) + 16) * Field.Size);
    this.phiInputs = new Array(fn.blocks.length).fill(undefined);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) this.findPhiInputs(block);
    this.table = new LaneTable(fn);
    this.demands = fn.scratch.ints(fn.instLimit);
    if (!this.findDemands()) return;
    this.table.admitsRegisters = false;
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) this.addBlock(block);
    this.table.finish();
  }

  kind(move: number): MoveKind {
    return this.records[move * Field.Size + Field.Kind];
  }

  slot(move: number): number {
    return this.records[move * Field.Size + Field.Slot];
  }

  /** Of its block. */
  rank(move: number): number {
    return this.records[move * Field.Size + Field.Rank];
  }

  /** The instruction that asks for it. */
  inst(move: number): Inst {
    return this.records[move * Field.Size + Field.Inst] as Inst;
  }

  to(move: number): Reg {
    return this.records[move * Field.Size + Field.To] as Reg;
  }

  toOffset(move: number): number {
    return this.records[move * Field.Size + Field.ToOffset];
  }

  /** `NO_REG` if the source is undefined. */
  from(move: number): Reg {
    return this.records[move * Field.Size + Field.From] as Reg;
  }

  fromOffset(move: number): number {
    return this.records[move * Field.Size + Field.FromOffset];
  }

  dwords(move: number): number {
    return this.records[move * Field.Size + Field.Dwords];
  }

  /** A bit for each of its lanes that has to be moved. */
  mask(move: number): number {
    return this.records[move * Field.Size + Field.Mask];
  }

  dropLanes(move: number, lanes: number): void {
    this.records[move * Field.Size + Field.Mask] &= ~lanes;
  }

  /** Gives lanes to the registers of the instructions that ask for moves. Returns whether any does. */
  private findDemands(): boolean {
    const { fn, table } = this;
    const records = fn.operandRecords;
    const addendOf = addendsOn(fn.target);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        const opcode = fn.opcode(inst);
        const count = fn.operandCount(inst);
        let bits = 0;
        for (let at = fn.offset(inst, 0), end = fn.offset(inst, count); at < end; at += OperandField.Size) {
          bits |= records[at + OperandField.Bits];
        }
        if (
          bits >> Packing.TieShift ||
          opcode === Op.PHI ||
          opcode === Op.REG_SEQUENCE ||
          opcode === Op.INSERT_SUBREG
        ) {
          this.demands[inst] = NEEDS_MOVES;
          for (let index = 0; index < count; index++) {
            if (fn.isReg(inst, index) && isVirtual(fn.reg(inst, index))) table.firstLane(fn.reg(inst, index));
          }
          continue;
        }
        const addend = addendOf(opcode);
        if (addend < 0 || !accumulates(fn, inst, addend)) continue;
        this.demands[inst] = addend;
        table.firstLane(fn.reg(inst, 0));
        table.firstLane(fn.reg(inst, addend));
      }
    }
    return table.regCount > 0;
  }

  private findPhiInputs(block: Block): void {
    const { fn, phiInputs } = this;
    for (let phi = fn.first(block); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
      const carrier = fn.cloneReg(fn.reg(phi, 0));
      this.carriers.push(carrier);
      for (let index = 1; index < fn.operandCount(phi); index += 2) {
        const predecessor = fn.blockOperand(phi, index + 1);
        const inputs = phiInputs[predecessor] ?? [];
        phiInputs[predecessor] = inputs;
        if (inputs.at(-1) !== carrier) inputs.push(phi, index, carrier);
      }
    }
  }

  private addBlock(block: Block): void {
    const { fn, table } = this;
    table.beginBlock(block);
    const terminator = fn.firstTerminator(block);
    for (let inst = fn.first(block); inst !== terminator; inst = fn.next(inst)) this.addInstruction(inst);
    this.addPhiInputs(block);
    for (let inst = terminator; inst !== NO_INST; inst = fn.next(inst)) this.addInstruction(inst);
  }

  private addPhiInputs(block: Block): void {
    const inputs = this.phiInputs[block];
    if (!inputs) return;
    this.table.addSlot(NO_INST);
    for (let at = 0; at < inputs.length; at += 3) {
      const phi = inputs[at] as Inst;
      this.table.addOperands(phi, inputs[at + 1], inputs[at + 1] + 1);
      this.addOperandMove(MoveKind.IntoCarrier, inputs[at + 2] as Reg, WHOLE, phi, inputs[at + 1]);
    }
  }

  private addInstruction(inst: Inst): void {
    const { fn, table } = this;
    const count = fn.operandCount(inst);
    const demand = this.demands[inst];
    if (demand !== NEEDS_MOVES) {
      table.addSlot(inst);
      table.addOperands(inst, 0, count);
      if (demand > 0) this.addOperandMove(MoveKind.Wish, fn.reg(inst, 0), WHOLE, inst, demand);
      return;
    }
    const opcode = fn.opcode(inst);
    if (opcode === Op.PHI) {
      table.addSlot(inst);
      table.addOperands(inst, 0, 1);
      this.add(MoveKind.OutOfCarrier, inst, fn.reg(inst, 0), WHOLE, this.carriers[this.phisSeen++], WHOLE);
      return;
    }
    let hasTie = false;
    for (let index = 1; index < count; index++) {
      if (fn.tiedTo(inst, index) < 0 || opcode === Op.INSERT_SUBREG) continue;
      const result = fn.reg(inst, fn.tiedTo(inst, index));
      if (!isVirtual(result)) continue;
      if (!hasTie) table.addSlot(NO_INST);
      hasTie = true;
      table.addOperands(inst, index, index + 1);
      this.addOperandMove(MoveKind.Tied, result, WHOLE, inst, index);
      fn.replaceWithReg(inst, index, result, WHOLE, fn.regFlags(inst, index));
    }
    table.addSlot(inst);
    if (hasTie) this.addUntiedOperands(inst);
    else table.addOperands(inst, 0, count);

    if (opcode === Op.REG_SEQUENCE) {
      for (let index = 1; index < count; index += 2) this.addElement(inst, index);
    } else if (opcode === Op.INSERT_SUBREG) {
      const inserted = fn.imm(inst, 3) as SubReg;
      this.addOperandMove(MoveKind.Element, fn.reg(inst, 0), WHOLE, inst, 1);
      this.dropLanes(this.count - 1, laneMask(subDwords(inserted)) << subOffset(inserted));
      this.addElement(inst, 2);
    }
  }

  private addUntiedOperands(inst: Inst): void {
    const { fn } = this;
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (!fn.isReg(inst, index)) continue;
      const isUndefined = (fn.regFlags(inst, index) & RegFlag.Undef) !== 0;
      if (fn.tiedTo(inst, index) < 0 || isUndefined) this.table.addOperands(inst, index, index + 1);
    }
  }

  private addElement(inst: Inst, index: number): void {
    this.addOperandMove(MoveKind.Element, this.fn.reg(inst, 0), this.fn.imm(inst, index + 1) as SubReg, inst, index);
  }

  private addOperandMove(kind: MoveKind, to: Reg, toPart: SubReg, inst: Inst, index: number): void {
    const { fn } = this;
    const from = fn.regFlags(inst, index) & RegFlag.Undef ? NO_REG : fn.reg(inst, index);
    this.add(kind, inst, to, toPart, from, fn.subReg(inst, index));
  }

  private add(kind: MoveKind, inst: Inst, to: Reg, toPart: SubReg, from: Reg, fromPart: SubReg): void {
    const { table } = this;
    const at = this.count++ * Field.Size;
    if (at === this.records.length) this.records = grown(this.records, 0);
    const { records } = this;
    const dwords = subDwords(toPart) || classDwords(this.fn.regClass(to));
    // Carriers are in no operand, so this is where they get their lanes.
    table.firstLane(kind === MoveKind.OutOfCarrier ? from : to);
    records[at + Field.Kind] = kind;
    records[at + Field.Slot] = table.slotCount - 1;
    records[at + Field.Rank] = table.blocks.length - 1;
    records[at + Field.Inst] = inst;
    records[at + Field.To] = to;
    records[at + Field.ToOffset] = subOffset(toPart);
    records[at + Field.From] = from;
    records[at + Field.FromOffset] = subOffset(fromPart);
    records[at + Field.Dwords] = dwords;
    records[at + Field.Mask] =
      kind === MoveKind.Wish || (kind === MoveKind.Tied && from === NO_REG) ? 0 : laneMask(dwords);
  }
}
