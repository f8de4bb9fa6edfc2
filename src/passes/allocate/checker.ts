/**
 * Checks an allocation, sharing no logic with the allocator.
 *
 * Before allocation it notes which virtual lanes each operand *names*. Afterwards it walks the code backwards with a
 * set of *claims*: "this place holds the current value of that name". A read makes a claim. A spill or a reload
 * passes it on to its source. It must end at a definition of its own name, in its own place, with nothing else
 * written there and no other definition of the name on the way.
 */
import { preservedUnits } from "../../isa/calling-convention.ts";
import { Op } from "../../isa/opcodes.ts";
import { classContains, classFiles, NO_CLASS, partClass, type RegClass } from "../../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  isVirtual,
  overlaps,
  type Reg,
  subOffset,
  Unit,
} from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { isConstantMove } from "../../mir/moves.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";

export interface Homes {
  readonly numbers: ReadonlyMap<Reg, number>;
  readonly files: ReadonlyMap<Reg, File>;
}

interface Operand {
  readonly index: number;
  /** Of its first lane, or `FIXED`. */
  readonly name: number;
  readonly regClass: RegClass;
}

/** The name of whatever the code itself keeps in a physical register. */
const FIXED = 0;

/** A unit, a home's number above those, or text that says that a name has a known value. */
type Place = number | string;

class Claims {
  readonly names = new Map<Place, number>();
  private readonly counts = new Map<number, number>();

  /** False if the place is claimed for another name. */
  add(place: Place, name: number): boolean {
    if (this.names.has(place)) return this.names.get(place) === name;
    this.names.set(place, name);
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    return true;
  }

  take(place: Place): number | undefined {
    const name = this.names.get(place);
    if (name !== undefined) this.counts.set(name, (this.counts.get(name) ?? 0) - 1);
    this.names.delete(place);
    return name;
  }

  hasName(name: number): boolean {
    return (this.counts.get(name) ?? 0) > 0;
  }
}

export class AllocationChecker {
  /** By instruction. Those that the allocator adds have none. */
  private readonly operands: (Operand[] | undefined)[];

  constructor(private readonly fn: MachineFunction) {
    this.operands = new Array(fn.instLimit).fill(undefined);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst))
        this.operands[inst] = this.nameOperands(inst);
    }
  }

  /** Throws at the first fault. Spills and reloads are still copies to and from `homes`. */
  check(homes: Homes): void {
    const { fn } = this;
    const atEntry = new Map<Block, ReadonlyMap<Place, number>>();
    const pending = new Set<Block>();
    for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) pending.add(block);
    for (const block of pending) {
      pending.delete(block);
      const claims = new Claims();
      for (const successor of fn.successors(block)) {
        const hasLanes = !fn.blocks[block].waveSuccessors?.includes(successor);
        for (const [place, name] of atEntry.get(successor) ?? []) {
          if (!hasLanes && name !== FIXED && classFiles(fn.regClass((name >> 5) as Reg)) !== File.Scalar) continue;
          if (!claims.add(place, name)) throw new Error(`two values leave bb.${block} in place ${place}`);
        }
      }
      let isRestored = true;
      for (let inst = fn.last(block); inst !== NO_INST; inst = fn.previous(inst)) {
        const operands = this.operands[inst];
        if (operands) this.checkOriginal(inst, operands, claims);
        else this.checkAdded(inst, claims, homes, isRestored);
        if (inst === fn.blocks[block].execRestore) isRestored = false;
      }
      if (claims.names.size !== (atEntry.get(block)?.size ?? 0))
        for (const before of fn.predecessors(block)) pending.add(before);
      atEntry.set(block, claims.names);
    }
  }

  private nameOperands(inst: Inst): Operand[] {
    const { fn } = this;
    const operands: Operand[] = [];
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (!fn.isReg(inst, index)) continue;
      const reg = fn.reg(inst, index);
      const sub = fn.subReg(inst, index);
      if (isVirtual(reg))
        operands.push({ index, name: reg * 32 + subOffset(sub), regClass: partClass(fn.regClass(reg), sub) });
      else operands.push({ index, name: FIXED, regClass: NO_CLASS });
    }
    return operands;
  }

  private checkOriginal(inst: Inst, operands: readonly Operand[], claims: Claims): void {
    const { fn } = this;
    for (const operand of operands) this.checkConstraints(inst, operand, operands);
    for (const { index, name } of operands) {
      if (fn.isDef(inst, index))
        this.forEachLane(inst, index, name, (unit, lane) => this.define(inst, unit, lane, claims));
    }
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (fn.kind(inst, index) !== Kind.RegisterMask) continue;
      const preserved = preservedUnits(fn.nameOperand(inst, index));
      for (const [place, name] of claims.names) {
        const isClobbered = typeof place === "number" && place < Unit.Count && !preserved.has(place);
        if (isClobbered && name !== FIXED) this.fault(inst, `the call overwrites unit ${place}`);
      }
    }
    for (const { index, name } of operands) {
      if (fn.regFlags(inst, index) & (RegFlag.Def | RegFlag.Undef)) continue;
      this.forEachLane(inst, index, name, (unit, lane) => this.claim(inst, unit, lane, claims));
    }
  }

  private checkConstraints(inst: Inst, { index, regClass }: Operand, operands: readonly Operand[]): void {
    const { fn } = this;
    const reg = fn.reg(inst, index);
    const isOutside = regClass !== NO_CLASS && (isVirtual(reg) || !classContains(regClass, reg));
    // A copy may name any lanes of a tuple.
    if (isOutside && (isVirtual(reg) || fn.opcode(inst) !== Op.COPY))
      this.fault(inst, `operand ${index} is outside its class`);
    const result = fn.tiedTo(inst, index);
    if (result >= 0 && fn.reg(inst, result) !== reg)
      this.fault(inst, `operand ${index} is not in its result's register`);
    if (!(fn.regFlags(inst, index) & RegFlag.EarlyClobber)) return;
    for (const source of operands) {
      if (fn.regFlags(inst, source.index) & (RegFlag.Def | RegFlag.Undef) || fn.tiedTo(inst, source.index) === index)
        continue;
      if (overlaps(reg, fn.reg(inst, source.index))) this.fault(inst, `result ${index} overlaps a source`);
    }
  }

  private forEachLane(inst: Inst, index: number, name: number, visit: (unit: number, name: number) => void): void {
    const reg = this.fn.reg(inst, index);
    for (let lane = 0; lane < dwordsOf(reg); lane++) visit(firstUnit(reg) + lane, name === FIXED ? FIXED : name + lane);
  }

  private define(inst: Inst, unit: number, name: number, claims: Claims): void {
    const claimed = claims.take(unit);
    if (claimed !== undefined && claimed !== name) this.fault(inst, `it overwrites a live value in unit ${unit}`);
    if (name === FIXED || !claims.hasName(name)) return;
    claims.take(this.knownValue(inst, name));
    if (this.fn.opcode(inst) === Op.IMPLICIT_DEF) {
      for (const [place, other] of claims.names) if (other === name) claims.take(place);
    }
    if (claims.hasName(name)) this.fault(inst, `a later read misses the value that it puts in unit ${unit}`);
  }

  private checkAdded(inst: Inst, claims: Claims, homes: Homes, isRestored: boolean): void {
    const { fn } = this;
    const placeOf = (reg: Reg): Place => {
      if (!isVirtual(reg)) return firstUnit(reg);
      return Unit.Count + 2 * (homes.numbers.get(reg) as number) + (homes.files.get(reg) === File.Scalar ? 0 : 1);
    };
    const to = fn.reg(inst, 0);
    if (!isRestored && (homes.files.get(to) ?? fileOf(to)) !== File.Scalar)
      this.fault(inst, "it runs before EXEC is restored");
    const name = claims.take(placeOf(to));
    if (name === undefined) return;
    this.claim(
      inst,
      fn.opcode(inst) === Op.COPY ? placeOf(fn.reg(inst, 1)) : this.knownValue(inst, name),
      name,
      claims,
    );
  }

  private knownValue(inst: Inst, name: number): Place {
    const { fn } = this;
    if (isConstantMove(fn, inst)) return `${name} is ${fn.imm(inst, 1)}`;
    return `${name} ${fn.opcode(inst) === Op.IMPLICIT_DEF ? "is undefined" : `comes from ${inst}`}`;
  }

  private claim(inst: Inst, place: Place, name: number, claims: Claims): void {
    if (!claims.add(place, name)) this.fault(inst, `place ${place} would have to hold two values`);
  }

  private fault(inst: Inst, message: string): never {
    const { fn } = this;
    throw new Error(`bad allocation at ${describe(fn.opcode(inst)).name} in bb.${fn.blockOf(inst)}: ${message}`);
  }
}
