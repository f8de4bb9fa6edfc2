/**
 * The storage of a function's instructions, operands and virtual registers: three typed arrays of records.
 *
 * Passes see handles and named accessors. An operand is an instruction and an index. Each virtual register
 * knows its definition and has a list of its uses, which every edit here keeps current.
 */

import type { Trait } from "../isa/instruction-info.ts";
import type { Opcode } from "../isa/opcodes.ts";
import { Op } from "../isa/opcodes.ts";
import { NO_CLASS, type RegClass } from "../isa/register-classes.ts";
import { type Reg, type SubReg, WHOLE } from "../isa/registers.ts";
import { describe } from "../isa/table.ts";
import type { Position } from "../support/diagnostics.ts";
import { grown } from "../support/growth.ts";
import { checkLimit } from "../support/limits.ts";
import { intTable } from "../support/tables.ts";
import type { MemoryAccess } from "./memory.ts";
import {
  Bank,
  type Block,
  type Inst,
  type InstFlag,
  Kind,
  NO_BLOCK,
  NO_INST,
  NO_USE,
  RegFlag,
  type Relocation,
  type Use,
} from "./operands.ts";
import type { Type } from "./types.ts";

export enum InstField {
  Opcode,
  Next,
  Previous,
  Block,
  /** Offset of its first operand's record. */
  Operands,
  Count,
  Capacity,
  Flags,
  Position,
  /** Index into `accesses`; 0 for none. */
  Memory,
  /** Those of its opcode. */
  Traits,
  /** 1 from `settle` until one of its registers is replaced. */
  IsSettled,
  Size,
}

export enum OperandField {
  /** Bits 0-3: `Kind`. 4-11: `RegFlag`. 12-22: `SubReg` or `Relocation`. 23-30: tied result + 1. */
  Bits,
  Value,
  Owner,
  NextUse,
  PreviousUse,
  Size,
  /** Only registers are on use lists, so the others keep their high word in a link. */
  High = NextUse,
}

export enum Packing {
  KindMask = 15,
  SubShift = 12,
  SubMask = 0x7ff,
  TieShift = 23,
}

enum RegField {
  Type,
  Class,
  Bank,
  Definition,
  FirstUse,
  Size,
}

/** A finished function's arrays, zeroed, for the next. Fresh ones cost a fault for each page, and miss the cache. */
interface Storage {
  readonly insts: Int32Array;
  readonly operands: Int32Array;
  readonly regs: Int32Array;
}

let spare: Storage | undefined;
/** Past `MAX_SPARE`, the collector may have them: a process that stays on should not keep its largest function's. */
let largeSpare: WeakRef<Storage> | undefined;
const MAX_SPARE = 1 << 22;

function takeSpare(instructions: number): Storage | undefined {
  const isEnough = spare !== undefined && spare.insts.length >= instructions * InstField.Size;
  const storage = isEnough ? spare : largeSpare?.deref();
  if (isEnough) spare = undefined;
  else largeSpare = undefined;
  return storage && storage.insts.length >= instructions * InstField.Size ? storage : undefined;
}

const RELEASED = new Int32Array(0);

export class InstructionStore {
  protected insts: Int32Array;
  private operands: Int32Array;
  private regs: Int32Array;
  // Record 0 of each array stands for "none".
  private operandsEnd: number = OperandField.Size;
  private readonly accesses: (MemoryAccess | undefined)[] = [undefined];
  private readonly names: string[] = [];
  /** A bit for each `Op`. */
  private readonly made = intTable((Op.Count + 31) >> 5);
  private tracksUses = true;
  /** One more than the highest `Inst`: the length of a side table. */
  instLimit = 1;
  /** One more than the highest virtual register. MIR text calls register `n` `%(n - 1)`. */
  regLimit = 1;

  constructor(
    expectedInstructions: number,
    private readonly maxInstructions = Infinity,
  ) {
    const size = expectedInstructions + 16;
    const reused = takeSpare(size);
    this.insts = reused?.insts ?? new Int32Array(size * InstField.Size);
    this.operands = reused?.operands ?? new Int32Array(size * 4 * OperandField.Size);
    this.regs = reused?.regs ?? new Int32Array(size * RegField.Size);
  }

  /** Ends the life of every instruction and register. */
  releaseStorage(): void {
    const { insts, operands, regs } = this;
    const isLarge = operands.length > MAX_SPARE;
    if (isLarge || insts.length > (spare?.insts.length ?? 0)) {
      insts.fill(0, 0, this.instLimit * InstField.Size);
      operands.fill(0, 0, this.operandsEnd);
      regs.fill(0, 0, this.regLimit * RegField.Size);
      if (isLarge) largeSpare = new WeakRef({ insts, operands, regs });
      else spare = { insts, operands, regs };
    }
    this.insts = this.operands = this.regs = RELEASED;
  }

  // Virtual registers

  newReg(type: Type, bank: Bank = Bank.None, regClass: RegClass = NO_CLASS): Reg {
    const at = this.regLimit * RegField.Size;
    if (at + RegField.Size > this.regs.length) this.regs = grown(this.regs, 0);
    this.regs[at + RegField.Type] = type;
    this.regs[at + RegField.Class] = regClass;
    this.regs[at + RegField.Bank] = bank;
    return this.regLimit++ as Reg;
  }

  /** A register for selected code, which has a class and no type. */
  newRegOfClass(regClass: RegClass): Reg {
    return this.newReg(0 as Type, Bank.None, regClass);
  }

  cloneReg(reg: Reg): Reg {
    return this.newReg(this.type(reg), this.bank(reg), this.regClass(reg));
  }

  type(reg: Reg): Type {
    return this.regs[reg * RegField.Size + RegField.Type] as Type;
  }

  setType(reg: Reg, type: Type): void {
    this.regs[reg * RegField.Size + RegField.Type] = type;
  }

  bank(reg: Reg): Bank {
    return this.regs[reg * RegField.Size + RegField.Bank];
  }

  setBank(reg: Reg, bank: Bank): void {
    this.regs[reg * RegField.Size + RegField.Bank] = bank;
  }

  regClass(reg: Reg): RegClass {
    return this.regs[reg * RegField.Size + RegField.Class] as RegClass;
  }

  setRegClass(reg: Reg, regClass: RegClass): void {
    this.regs[reg * RegField.Size + RegField.Class] = regClass;
  }

  /** The instruction that was last made to define `reg`: in SSA form, the only one. */
  definition(reg: Reg): Inst {
    return this.regs[reg * RegField.Size + RegField.Definition] as Inst;
  }

  // Use lists, in no particular order

  firstUse(reg: Reg): Use {
    return this.regs[reg * RegField.Size + RegField.FirstUse] as Use;
  }

  nextUse(use: Use): Use {
    return this.operands[use + OperandField.NextUse] as Use;
  }

  user(use: Use): Inst {
    return this.operands[use + OperandField.Owner] as Inst;
  }

  /** Which of its user's operands `use` is. */
  useIndex(use: Use): number {
    return ((use - this.offset(this.user(use), 0)) / OperandField.Size) | 0;
  }

  isUnused(reg: Reg): boolean {
    return this.firstUse(reg) === NO_USE;
  }

  hasOneUse(reg: Reg): boolean {
    const use = this.firstUse(reg);
    return use !== NO_USE && this.nextUse(use) === NO_USE;
  }

  replaceUses(from: Reg, to: Reg): void {
    if (from === to) return;
    for (let use = this.firstUse(from); use !== NO_USE; use = this.firstUse(from)) {
      this.unlink(use);
      this.operands[use + OperandField.Value] = to;
      this.insts[this.user(use) * InstField.Size + InstField.IsSettled] = 0;
      this.link(use);
    }
  }

  /** Stops maintaining use lists and definitions, which mean little outside SSA form. Edits get cheaper. */
  forgetUses(): void {
    this.tracksUses = false;
  }

  // Instructions

  /** An instruction with no operands, in no block. */
  create(opcode: Opcode, position: Position): Inst {
    const at = this.instLimit * InstField.Size;
    if (at + InstField.Size > this.insts.length) this.makeRoom(position);
    const insts = this.insts;
    insts[at + InstField.Opcode] = opcode;
    insts[at + InstField.Traits] = describe(opcode).traits;
    if (opcode < Op.Count) this.made[opcode >> 5] |= 1 << opcode;
    insts[at + InstField.Block] = NO_BLOCK;
    insts[at + InstField.Operands] = this.operandsEnd;
    insts[at + InstField.Position] = position;
    return this.instLimit++ as Inst;
  }

  opcode(inst: Inst): Opcode {
    return this.insts[inst * InstField.Size + InstField.Opcode] as Opcode;
  }

  setOpcode(inst: Inst, opcode: Opcode): void {
    this.insts[inst * InstField.Size + InstField.Opcode] = opcode;
    this.insts[inst * InstField.Size + InstField.Traits] = describe(opcode).traits;
    if (opcode < Op.Count) this.made[opcode >> 5] |= 1 << opcode;
  }

  /** Whether the function has ever had an instruction with one of these opcodes. If not, a pass for them has no work. */
  hasMade(first: Op, last: Op = first): boolean {
    for (let opcode = first; opcode <= last; opcode++) if (this.made[opcode >> 5] & (1 << opcode)) return true;
    return false;
  }

  traits(inst: Inst): Trait {
    return this.insts[inst * InstField.Size + InstField.Traits];
  }

  /** Notes that there is nothing to simplify in it, for as long as it has the same operands. */
  settle(inst: Inst): void {
    this.insts[inst * InstField.Size + InstField.IsSettled] = 1;
  }

  isSettled(inst: Inst): boolean {
    return this.insts[inst * InstField.Size + InstField.IsSettled] === 1;
  }

  flags(inst: Inst): InstFlag {
    return this.insts[inst * InstField.Size + InstField.Flags];
  }

  hasFlag(inst: Inst, flag: InstFlag): boolean {
    return (this.flags(inst) & flag) !== 0;
  }

  setFlags(inst: Inst, flags: InstFlag): void {
    this.insts[inst * InstField.Size + InstField.Flags] = flags;
  }

  /** Where in the input it comes from. */
  position(inst: Inst): Position {
    return this.insts[inst * InstField.Size + InstField.Position];
  }

  memory(inst: Inst): MemoryAccess | undefined {
    return this.accesses[this.insts[inst * InstField.Size + InstField.Memory]];
  }

  setMemory(inst: Inst, access: MemoryAccess | undefined): void {
    this.insts[inst * InstField.Size + InstField.Memory] = access ? this.accesses.push(access) - 1 : 0;
  }

  // Reading operands

  /** The operands' records, for loops that a profile points at. Adding an operand may replace the array. */
  get operandRecords(): Int32Array {
    return this.operands;
  }

  /** Where an operand's record is. Those of one instruction are adjacent. */
  offset(inst: Inst, index: number): number {
    return this.insts[inst * InstField.Size + InstField.Operands] + index * OperandField.Size;
  }

  operandCount(inst: Inst): number {
    return this.insts[inst * InstField.Size + InstField.Count];
  }

  /** How many explicit results lead the operands. */
  defCount(inst: Inst): number {
    const count = this.operandCount(inst);
    let index = 0;
    while (index < count && (this.bits(inst, index) & (RegFlag.Def | RegFlag.Implicit)) === RegFlag.Def) index++;
    return index;
  }

  kind(inst: Inst, index: number): Kind {
    return this.bits(inst, index) & Packing.KindMask;
  }

  isReg(inst: Inst, index: number): boolean {
    return this.kind(inst, index) === Kind.Register;
  }

  isDef(inst: Inst, index: number): boolean {
    return (this.bits(inst, index) & RegFlag.Def) !== 0;
  }

  /** Whether it is a register that the instruction does not define. */
  isUse(inst: Inst, index: number): boolean {
    return (this.bits(inst, index) & (Packing.KindMask | RegFlag.Def)) === 0;
  }

  reg(inst: Inst, index: number): Reg {
    return this.imm(inst, index) as Reg;
  }

  subReg(inst: Inst, index: number): SubReg {
    return ((this.bits(inst, index) >> Packing.SubShift) & Packing.SubMask) as SubReg;
  }

  regFlags(inst: Inst, index: number): RegFlag {
    return this.bits(inst, index) & RegFlag.All;
  }

  /** For a use, the result that must share its register; otherwise -1. */
  tiedTo(inst: Inst, index: number): number {
    return (this.bits(inst, index) >> Packing.TieShift) - 1;
  }

  /** An immediate's or constant's low word, a predicate, or a frame index. */
  imm(inst: Inst, index: number): number {
    return this.operands[this.offset(inst, index) + OperandField.Value];
  }

  /** An immediate's or constant's high word, or a global's offset. */
  high(inst: Inst, index: number): number {
    return this.operands[this.offset(inst, index) + OperandField.High];
  }

  blockOperand(inst: Inst, index: number): Block {
    return this.imm(inst, index) as Block;
  }

  /** The name of a global, symbol, intrinsic or register mask. */
  nameOperand(inst: Inst, index: number): string {
    return this.names[this.imm(inst, index)];
  }

  relocation(inst: Inst, index: number): Relocation {
    return this.subReg(inst, index) as number;
  }

  // Adding operands

  addReg(inst: Inst, reg: Reg, flags: RegFlag = RegFlag.None, sub: SubReg = WHOLE): void {
    this.write(this.append(inst), flags | (sub << Packing.SubShift), reg, 0);
  }

  addImm(inst: Inst, low: number, high: number = low >> 31, kind: Kind = Kind.Immediate): void {
    this.store(this.append(inst), kind, low, high);
  }

  addPhysical(inst: Inst, reg: Reg, flags: RegFlag): void {
    this.store(this.append(inst), flags, reg, 0);
  }

  addNamed(inst: Inst, kind: Kind, name: string, offset = 0, relocation: Relocation = 0): void {
    this.write(this.append(inst), kind | (relocation << Packing.SubShift), this.names.push(name) - 1, offset);
  }

  /** Appends a copy of another instruction's operand, less its tie. */
  addOperandFrom(inst: Inst, source: Inst, index: number): void {
    const bits = this.bits(source, index) & ((1 << Packing.TieShift) - 1);
    this.write(this.append(inst), bits, this.imm(source, index), this.high(source, index));
  }

  // Changing operands

  /** Changes a register operand's register, and keeps its flags and subregister index. */
  setReg(inst: Inst, index: number, reg: Reg): void {
    const at = this.offset(inst, index);
    this.release(at);
    this.write(at, this.operands[at + OperandField.Bits], reg, 0);
  }

  /** Makes the operand a register, whatever it was. A tie stays. */
  replaceWithReg(inst: Inst, index: number, reg: Reg, sub: SubReg = WHOLE, flags: RegFlag = RegFlag.None): void {
    const at = this.offset(inst, index);
    const tie = (this.operands[at + OperandField.Bits] >> Packing.TieShift) << Packing.TieShift;
    this.release(at);
    this.write(at, tie | flags | (sub << Packing.SubShift), reg, 0);
  }

  /** Makes the operand an immediate, or another numeric `kind`, whatever it was. */
  setImm(inst: Inst, index: number, low: number, high: number = low >> 31, kind: Kind = Kind.Immediate): void {
    const at = this.offset(inst, index);
    this.release(at);
    this.write(at, kind, low, high);
  }

  /** Of a global. */
  setOffset(inst: Inst, index: number, offset: number): void {
    this.operands[this.offset(inst, index) + OperandField.High] = offset;
  }

  setBlockOperand(inst: Inst, index: number, block: Block): void {
    this.setImm(inst, index, block, 0, Kind.Block);
  }

  setSubReg(inst: Inst, index: number, sub: SubReg): void {
    this.setBits(inst, index, Packing.SubMask << Packing.SubShift, sub << Packing.SubShift);
  }

  /** Sets every flag but `Def`, which an operand keeps for life. */
  setRegFlags(inst: Inst, index: number, flags: RegFlag): void {
    this.setBits(inst, index, RegFlag.All & ~RegFlag.Def, flags & ~RegFlag.Def);
  }

  /** Ties use `index` to result `def`, or unties it if that is -1. */
  tie(inst: Inst, index: number, def: number): void {
    this.setBits(inst, index, 0xff << Packing.TieShift, (def + 1) << Packing.TieShift);
  }

  swapOperands(inst: Inst, first: number, second: number): void {
    const a = this.offset(inst, first);
    const b = this.offset(inst, second);
    const bits = this.bits(inst, first);
    const value = this.imm(inst, first);
    const high = this.high(inst, first);
    this.release(a);
    this.move(b, a);
    this.write(b, bits, value, high);
  }

  /** Later operands move down. */
  removeOperand(inst: Inst, index: number): void {
    const last = this.offset(inst, this.operandCount(inst) - 1);
    let at = this.offset(inst, index);
    this.release(at);
    for (; at < last; at += OperandField.Size) this.move(at + OperandField.Size, at);
    this.insts[inst * InstField.Size + InstField.Count]--;
  }

  /** Keeps the first `count` operands. */
  truncateOperands(inst: Inst, count: number): void {
    const end = this.offset(inst, this.operandCount(inst));
    if (this.tracksUses) for (let at = this.offset(inst, count); at < end; at += OperandField.Size) this.release(at);
    this.insts[inst * InstField.Size + InstField.Count] = count;
  }

  // Records

  private bits(inst: Inst, index: number): number {
    return this.operands[this.offset(inst, index) + OperandField.Bits];
  }

  private setBits(inst: Inst, index: number, mask: number, bits: number): void {
    const at = this.offset(inst, index) + OperandField.Bits;
    this.operands[at] = (this.operands[at] & ~mask) | bits;
  }

  private makeRoom(position: Position): void {
    checkLimit(position, this.instLimit, this.maxInstructions, "machine instructions");
    this.insts = grown(this.insts, 0);
  }

  /** Makes room for one more operand. The newest instruction grows in place; any other moves, and doubles. */
  private append(inst: Inst): number {
    const record = inst * InstField.Size;
    const insts = this.insts;
    const count = insts[record + InstField.Count];
    let at = insts[record + InstField.Operands] + count * OperandField.Size;
    if (at === this.operandsEnd && at + OperandField.Size <= this.operands.length) {
      this.operandsEnd = at + OperandField.Size;
      insts[record + InstField.Capacity] = count + 1;
    } else if (count === insts[record + InstField.Capacity]) {
      at = this.relocate(inst, count * 2 + 2);
    }
    insts[record + InstField.Count] = count + 1;
    this.operands[at + OperandField.Owner] = inst;
    return at;
  }

  /** Moves the operands to the end of the array. Returns the first free record. */
  private relocate(inst: Inst, capacity: number): number {
    const start = this.operandsEnd;
    this.operandsEnd += capacity * OperandField.Size;
    if (this.operandsEnd > this.operands.length) this.operands = grown(this.operands, this.operandsEnd);
    const count = this.operandCount(inst);
    for (let index = 0; index < count; index++) this.move(this.offset(inst, index), start + index * OperandField.Size);
    this.insts[inst * InstField.Size + InstField.Operands] = start;
    this.insts[inst * InstField.Size + InstField.Capacity] = capacity;
    return start + count * OperandField.Size;
  }

  private move(from: number, to: number): void {
    const operands = this.operands;
    const high = operands[from + OperandField.High];
    this.release(from);
    operands[to + OperandField.Owner] = operands[from + OperandField.Owner];
    this.write(to, operands[from + OperandField.Bits], operands[from + OperandField.Value], high);
  }

  /** For an operand that is on no use list. */
  private store(at: number, bits: number, value: number, high: number): void {
    const operands = this.operands;
    operands[at + OperandField.Bits] = bits;
    operands[at + OperandField.Value] = value;
    operands[at + OperandField.High] = high;
  }

  private write(at: number, bits: number, value: number, high: number): void {
    const operands = this.operands;
    this.store(at, bits, value, high);
    if (value <= 0 || (bits & Packing.KindMask) !== Kind.Register || !this.tracksUses) return;
    if (bits & RegFlag.Def) this.regs[value * RegField.Size + RegField.Definition] = operands[at + OperandField.Owner];
    else this.link(at);
  }

  /** Forgets that the operand uses or defines its register. */
  private release(at: number): void {
    const operands = this.operands;
    const bits = operands[at + OperandField.Bits];
    const reg = operands[at + OperandField.Value];
    if (reg <= 0 || (bits & Packing.KindMask) !== Kind.Register || !this.tracksUses) return;
    const definition = reg * RegField.Size + RegField.Definition;
    if (!(bits & RegFlag.Def)) this.unlink(at);
    else if (this.regs[definition] === operands[at + OperandField.Owner]) this.regs[definition] = NO_INST;
  }

  private link(use: number): void {
    const operands = this.operands;
    const reg = operands[use + OperandField.Value];
    if (reg <= 0) return;
    const head = reg * RegField.Size + RegField.FirstUse;
    const next = this.regs[head];
    operands[use + OperandField.NextUse] = next;
    operands[use + OperandField.PreviousUse] = NO_USE;
    operands[next + OperandField.PreviousUse] = use;
    this.regs[head] = use;
  }

  private unlink(use: number): void {
    const operands = this.operands;
    const next = operands[use + OperandField.NextUse];
    const previous = operands[use + OperandField.PreviousUse];
    operands[next + OperandField.PreviousUse] = previous;
    if (previous !== NO_USE) operands[previous + OperandField.NextUse] = next;
    else this.regs[operands[use + OperandField.Value] * RegField.Size + RegField.FirstUse] = next;
  }
}
