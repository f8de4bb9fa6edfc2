/**
 * Fuses pairs of independent vector instructions into VOPD instructions.
 *
 * Needs: short encodings, and no waits yet.
 *
 * One walk keeps the last few unpaired candidates, each with the time by which it must have run. A new candidate
 * has a time before which it cannot run. If the two times leave a gap, and the register banks allow, both move there.
 * The instruction at place `n` has the time `2n + 1`, and the gap before it `2n`.
 */
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { dwordsOf, firstUnit, M0, Unit, VCC } from "../../isa/registers.ts";
import { canBeDualX, canBeDualY, commuted, dualOpcode, memoizedByTarget } from "../../isa/relations.ts";
import type { Target } from "../../isa/target.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { V_MOV_B32 } from "../../mir/moves.ts";
import { type Block, type Inst, InstFlag, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { isLiteral } from "../short-encoding.ts";
import { issuesInPairs, shrinkMove } from "./shrink.ts";

/** How many candidates wait for a partner. Each has a bit in a mask. */
const WINDOW = 16;
const NEVER = 0x3fffffff;
const NONE = -1;

/** What an opcode means here. */
interface Part {
  readonly info: InstructionInfo;
  /** Nothing moves across it. */
  readonly isFence: boolean;
  readonly isLoad: boolean;
  readonly canBeX: boolean;
  /** With the table's implicit operands, if it can be half of a pair. Otherwise `NONE`. */
  readonly operandCount: number;
  readonly mirror: Opcode | undefined;
  readonly readsVcc: boolean;
  /** By the opcode of Y. */
  readonly pairs: (Opcode | undefined)[];
}

const partsOn = memoizedByTarget((info: InstructionInfo, target: Target): Part => {
  const { opcode: op, traits, implicitUses, operands } = info;
  const isIndexed = traits & (Trait.Valu | Trait.Salu) && info.format < Format.Vintrp && implicitUses.includes(M0);
  const isHalf = canBeDualY(op) && dualOpcode(V_MOV_B32, op, target) !== undefined;
  const mirror = isHalf ? commuted(op, target) : undefined;
  return {
    info,
    isFence: Boolean(traits & (Trait.SideEffects | Trait.Call | Trait.Terminator) || isIndexed || op === Op.INLINEASM),
    isLoad: (traits & (Trait.MayLoad | Trait.Sampler)) !== 0,
    canBeX: canBeDualX(op),
    operandCount: isHalf ? operands.length + implicitUses.length : NONE,
    mirror: mirror !== undefined && canBeDualY(mirror) ? mirror : undefined,
    readsVcc: implicitUses.includes(VCC),
    pairs: [],
  };
});

class Candidate {
  inst: Inst = NO_INST;
  part!: Part;
  time = 0;
  /** The time of the first instruction that must follow it. */
  deadline = NEVER;
  /** Four bits for the banks of each of the first two sources, then two for the third's, and two for the result's. */
  banks = 0;
  /** The same with its sources exchanged, or `NONE`. */
  mirroredBanks = NONE;
  /** The unit of its scalar source, or `NONE`. */
  scalar = NONE;
  hasLiteral = false;
  literal = 0;
}

export function pairInstructions(fn: MachineFunction): void {
  if (!issuesInPairs(fn)) return;
  const pairer = new Pairer(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) pairer.pairBlock(block);
}

class Pairer {
  private readonly b: Builder;
  private readonly partOf: (op: Opcode) => Part;
  private readonly window = Array.from({ length: WINDOW }, () => new Candidate());
  private current = new Candidate();
  /** How many candidates have entered the window. */
  private entered = 0;
  /** The candidates without a partner. */
  private open = 0;
  /** By unit: the candidates that read and that write it. */
  private readonly readers: Int32Array;
  private readonly writers: Int32Array;
  /** By unit: times. A load's result has a negative one. */
  private readonly lastRead: Int32Array;
  private readonly lastWrite: Int32Array;
  private lastLoad = 0;
  /** By place. Halves of pairs stay until the block ends, to mark their gaps. */
  private readonly insts: Int32Array;
  private place = 0;
  private readonly halves: Inst[] = [];
  private readonly moves: Inst[] = [];

  constructor(private readonly fn: MachineFunction) {
    this.b = new Builder(fn);
    this.partOf = partsOn(fn.target);
    this.readers = fn.scratch.ints(Unit.Count);
    this.writers = fn.scratch.ints(Unit.Count);
    this.lastRead = fn.scratch.ints(Unit.Count);
    this.lastWrite = fn.scratch.ints(Unit.Count);
    this.insts = fn.scratch.ints(fn.instCount + 1);
  }

  pairBlock(block: Block): void {
    const { fn, halves, moves } = this;
    this.open = 0;
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const part = this.partOf(fn.opcode(inst));
      const time = 2 * ++this.place + 1;
      this.insts[this.place] = inst;
      if (part.isLoad) this.lastLoad = time;
      // The first move of a tuple claims the whole of it, which only the scheduler needs.
      if (part.info.opcode === V_MOV_B32 && fn.isDef(inst, fn.operandCount(inst) - 1))
        fn.truncateOperands(inst, part.operandCount);
      if (part.isFence || fn.hasFlag(inst, InstFlag.Bundled)) this.open = 0;
      if (part.operandCount === fn.operandCount(inst) && this.describe(inst, part, time)) this.consider();
      else if (this.open !== 0) this.record(inst, time, part.isLoad);
    }
    while (halves.length > 0) fn.erase(halves.pop() as Inst);
    while (moves.length > 0) {
      const move = moves.pop() as Inst;
      if (fn.blockOf(move) !== NO_BLOCK) shrinkMove(fn, move);
    }
  }

  /** Makes it the current candidate, unless it has an operand that is not known yet. */
  private describe(inst: Inst, part: Part, time: number): boolean {
    const { fn, current } = this;
    const { operands, opcode } = part.info;
    let banks = 1024 << (firstUnit(fn.reg(inst, 0)) & 1);
    current.scalar = NONE;
    current.hasLiteral = false;
    for (let index = 1; index < operands.length; index++) {
      const kind = fn.kind(inst, index);
      if (kind === Kind.Register) {
        const unit = firstUnit(fn.reg(inst, index));
        if (unit < Unit.Vgpr0) current.scalar = unit;
        else banks |= 1 << (4 * (index - 1) + (unit & (index < 3 ? 3 : 1)));
      } else if (kind !== Kind.Immediate) {
        return false;
      } else if (operands[index].role === Role.Constant || isLiteral(fn, inst, index, operands[index].type)) {
        current.hasLiteral = true;
        current.literal = fn.imm(inst, index);
        if (opcode === V_MOV_B32) this.moves.push(inst);
      }
    }
    const isMirrored = part.mirror !== undefined && (banks & 15) !== 0;
    current.mirroredBanks = isMirrored ? (banks & ~255) | ((banks & 15) << 4) | ((banks >> 4) & 15) : NONE;
    current.banks = banks;
    current.inst = inst;
    current.part = part;
    current.time = time;
    current.deadline = NEVER;
    return !fn.hasFlag(inst, InstFlag.Bundled);
  }

  /** Pairs the current candidate with the one that the scheduler meant for it or the oldest that suits it, or else lets it wait. */
  private consider(): void {
    const { current, window } = this;
    if (this.open !== 0) {
      const earliest = this.earliestTime(current);
      const oldest = this.entered % WINDOW;
      const open = this.fn.hasFlag(current.inst, InstFlag.PairsWithNext) ? 0 : this.open;
      const byAge = ((open | (open << WINDOW)) >>> oldest) & ((1 << WINDOW) - 1);
      const newest = window[(oldest + WINDOW - 1) % WINDOW];
      let planned = byAge >> (WINDOW - 1) !== 0 && this.fn.hasFlag(newest.inst, InstFlag.PairsWithNext);
      for (let rest = byAge; rest !== 0; planned = false) {
        const age = planned ? WINDOW - 1 : 31 - Math.clz32(rest & -rest);
        const slot = (oldest + age) % WINDOW;
        rest &= ~(1 << age);
        const gap = (Math.min(window[slot].deadline, current.time) - 1) & ~1;
        if (gap < earliest || !this.fuse(window[slot], current, gap)) continue;
        this.open &= ~(1 << slot);
        this.record(window[slot].inst, gap, false);
        this.record(current.inst, gap, false);
        return;
      }
      this.record(current.inst, current.time, false);
    }
    this.enter();
  }

  /** One that needs a load's result stays below later loads, which would otherwise wait for it too. */
  private earliestTime({ inst, part }: Candidate): number {
    const { fn, lastWrite } = this;
    let earliest = Math.max(this.lastRead[firstUnit(fn.reg(inst, 0))], part.readsVcc ? lastWrite[Unit.VccLo] : 0);
    for (let index = part.info.operands.length - 1; index >= 0; index--) {
      const time = fn.isReg(inst, index) ? lastWrite[firstUnit(fn.reg(inst, index))] : 0;
      earliest = Math.max(earliest, time < 0 ? this.lastLoad : time);
    }
    return part.readsVcc && lastWrite[Unit.VccLo] < 0 ? Math.max(earliest, this.lastLoad) : earliest;
  }

  /** Puts the current candidate in the window, in place of the oldest. */
  private enter(): void {
    const { fn, current, readers, writers, lastRead } = this;
    const { inst, time, part } = current;
    const slot = this.entered++ % WINDOW;
    const bit = 1 << slot;
    const oldest = this.window[slot];
    if (oldest.inst !== NO_INST) this.forget(oldest, bit);
    this.current = oldest;
    this.window[slot] = current;
    this.open |= bit;
    writers[firstUnit(fn.reg(inst, 0))] |= bit;
    this.lastWrite[firstUnit(fn.reg(inst, 0))] = time;
    if (part.readsVcc) readers[Unit.VccLo] |= bit;
    for (let index = part.info.operands.length - 1; index > 0; index--) {
      if (!fn.isReg(inst, index)) continue;
      readers[firstUnit(fn.reg(inst, index))] |= bit;
      lastRead[firstUnit(fn.reg(inst, index))] = time;
    }
  }

  /** The operands of an erased instruction are still there to read. */
  private forget({ inst, part }: Candidate, bit: number): void {
    const { fn, readers } = this;
    this.writers[firstUnit(fn.reg(inst, 0))] &= ~bit;
    readers[Unit.VccLo] &= ~bit;
    for (let index = part.info.operands.length - 1; index > 0; index--) {
      if (fn.isReg(inst, index)) readers[firstUnit(fn.reg(inst, index))] &= ~bit;
    }
  }

  /** Notes that the instruction runs at `time`, which is a deadline for the candidates that it depends on. */
  private record(inst: Inst, time: number, isLoad: boolean): void {
    const { fn, readers, writers, lastRead, lastWrite } = this;
    let blocked = 0;
    for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
      if (!fn.isReg(inst, index)) continue;
      const reg = fn.reg(inst, index);
      const isDef = fn.isDef(inst, index);
      for (let unit = firstUnit(reg), end = unit + dwordsOf(reg); unit < end; unit++) {
        blocked |= writers[unit];
        if (!isDef) lastRead[unit] = Math.max(lastRead[unit], time);
        else if (unit === Unit.ExecLo || unit === Unit.Mode) this.open = 0;
        else {
          blocked |= readers[unit];
          if (time > Math.abs(lastWrite[unit])) lastWrite[unit] = isLoad ? -time : time;
        }
      }
    }
    for (let rest = blocked & this.open; rest !== 0; rest &= rest - 1) {
      const candidate = this.window[31 - Math.clz32(rest & -rest)];
      if (candidate.time < time) candidate.deadline = Math.min(candidate.deadline, time);
    }
  }

  private fuse(first: Candidate, second: Candidate, gap: number): boolean {
    const { fn } = this;
    const areMoves = first.part === second.part && first.part.info.opcode === V_MOV_B32;
    const checked = areMoves && fn.target.hasIndependentDualMoves ? ~255 : -1;
    let mirrored: Candidate | undefined;
    if (first.banks & second.banks & checked) {
      if (!(first.banks & second.mirroredBanks)) mirrored = second;
      else if (!(first.mirroredBanks & second.banks)) mirrored = first;
      else return false;
    }
    if (!shareConstantBus(first, second) || this.readsResult(second, first)) return false;
    // Y may overwrite a source of X, but the manuals do not promise the reverse.
    if (!first.part.canBeX && (!second.part.canBeX || this.readsResult(first, second))) return false;
    if (mirrored) {
      fn.swapOperands(mirrored.inst, 1, 2);
      mirrored.part = this.partOf(mirrored.part.mirror as Opcode);
    }
    this.b.before(this.insts[gap >> 1] as Inst);
    if (first.part.canBeX) this.build(first, second);
    else this.build(second, first);
    return true;
  }

  private readsResult(reader: Candidate, writer: Candidate): boolean {
    const { fn } = this;
    const result = fn.reg(writer.inst, 0);
    for (let index = reader.part.info.operands.length - 1; index > 0; index--) {
      if (fn.isReg(reader.inst, index) && fn.reg(reader.inst, index) === result) return true;
    }
    return false;
  }

  private build(x: Candidate, y: Candidate): void {
    const { fn, b } = this;
    const { info, pairs } = x.part;
    const other = y.part.info;
    pairs[other.opcode] ??= dualOpcode(info.opcode, other.opcode, fn.target);
    b.begin(pairs[other.opcode] as Opcode).flags(fn.flags(x.inst) & fn.flags(y.inst));
    b.from(x.inst, 0).from(y.inst, 0);
    for (let index = 1; index < info.operands.length; index++) b.from(x.inst, index);
    for (let index = 1; index < other.operands.length; index++) b.from(y.inst, index);
    b.end();
    this.halves.push(x.inst, y.inst);
  }
}

/** A pair may read two scalar values, of which one may be a literal. */
function shareConstantBus(first: Candidate, second: Candidate): boolean {
  if (first.hasLiteral && second.hasLiteral && first.literal !== second.literal) return false;
  let count = first.hasLiteral || second.hasLiteral ? 1 : 0;
  if (first.part.readsVcc || second.part.readsVcc) count++;
  if (first.scalar !== NONE) count++;
  if (second.scalar !== NONE && second.scalar !== first.scalar) count++;
  return count <= 2;
}
