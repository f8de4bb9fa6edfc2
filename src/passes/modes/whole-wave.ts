/**
 * Values that are computed in lanes which control flow has switched off: in the whole wave, or in whole quads.
 *
 * The allocator lets lanes that wait elsewhere keep their values in any register that the active lanes are done
 * with. So these values live in VGPRs that are set aside for them, and are assigned here.
 */

import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { classAlignment, classDwords, classFiles } from "../../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  isPhysical,
  isVirtual,
  NO_REG,
  partOf,
  type Reg,
  type SubReg,
  subOffset,
  subReg,
  Unit,
  vgpr,
  WHOLE,
} from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { V_MOV_B32 } from "../../mir/moves.ts";
import { Bank, type Inst, InstFlag, NO_BLOCK, NO_INST, NO_USE, RegFlag } from "../../mir/operands.ts";
import { reads } from "../../mir/physical-operands.ts";
import { fail } from "../../support/diagnostics.ts";
import { intTable } from "../../support/tables.ts";
import type { MaskBuilder } from "../masks/algebra.ts";
import { markMode } from "./marks.ts";
import { SET_INACTIVE, STRICT_WQM, STRICT_WWM } from "./opcodes.ts";

const FOREVER = 0x7fffffff;
const V_READLANE_B32 = opcode("V_READLANE_B32");

const isVector = (fn: MachineFunction, reg: Reg): boolean =>
  isVirtual(reg) && classFiles(fn.regClass(reg)) !== File.Scalar;

export function runInStrictModes(b: MaskBuilder, roots: readonly Inst[]): void {
  const modes = findMembers(b.fn, roots);
  new StrictAssignment(b, modes).run();
}

/** The roots and all that their vector sources and lane masks are computed by, each with its mode. */
function findMembers(fn: MachineFunction, roots: readonly Inst[]): Map<Inst, InstFlag> {
  const modes = new Map<Inst, InstFlag>();
  const pending: Inst[] = [];
  // These run as they are. They only lead to the lanes that `v_readlane` reads, which may be inactive.
  const scalars = new Set<Inst>();
  const add = (inst: Inst, mode: InstFlag): void => {
    if (modes.get(inst) === mode || modes.get(inst) === InstFlag.WholeWave) return;
    modes.set(inst, mode);
    pending.push(inst);
  };
  const addSource = (inst: Inst, index: number, mode: InstFlag): void => {
    const reg = fn.reg(inst, index);
    if (!fn.isUse(inst, index) || !isVirtual(reg)) return;
    const def = fn.definition(reg);
    const op = fn.opcode(def);
    if (fn.isPhi(def) || (op === Op.COPY && isPhysical(fn.reg(def, 1)))) return;
    if (isVector(fn, reg) || fn.bank(reg) === Bank.Vcc) {
      // Mesa passes a scan through an empty piece of assembly before it reads a lane.
      if (op === Op.INLINEASM || !(fn.traits(def) & (Trait.SideEffects | Trait.MayStore))) add(def, mode);
    } else if (op === V_READLANE_B32 || op === Op.COPY || op === Op.REG_SEQUENCE || fn.traits(def) & Trait.Salu) {
      if (op !== V_READLANE_B32) scalars.add(def);
      add(def, mode);
    }
  };

  for (const root of roots) {
    const op = fn.opcode(root);
    if (op === STRICT_WWM || op === STRICT_WQM) {
      fn.setOpcode(root, Op.COPY);
      fn.truncateOperands(root, 2);
      addSource(root, 1, op === STRICT_WWM ? InstFlag.WholeWave : InstFlag.WholeQuads);
    } else {
      add(root, op === SET_INACTIVE ? InstFlag.WholeWave : InstFlag.WholeQuads);
    }
  }
  for (let inst = pending.pop(); inst !== undefined; inst = pending.pop()) {
    const first = fn.opcode(inst) === SET_INACTIVE ? 2 : 0;
    for (let index = first; index < fn.operandCount(inst); index++) addSource(inst, index, modes.get(inst) as InstFlag);
  }
  for (const inst of scalars) modes.delete(inst);
  return modes;
}

/** A linear scan in which a value that leaves its block keeps its register for good. */
class StrictAssignment {
  private readonly fn: MachineFunction;
  /** By instruction: its rank in the layout. */
  private readonly ranks: Int32Array;
  private readonly members: Inst[] = [];
  private readonly calls: number[] = [];
  /** The first VGPR above those that the function's interfaces name. */
  private base: number;
  /** By VGPR: the rank of the last instruction that reads it. */
  private readonly busyUntil = intTable(256);

  constructor(
    private readonly b: MaskBuilder,
    private readonly modes: ReadonlyMap<Inst, InstFlag>,
  ) {
    const { fn } = b;
    this.fn = fn;
    this.ranks = intTable(fn.instLimit);
    this.base = fn.info.preloadedVgprCount;
    for (let block = fn.entry, rank = 1; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        this.ranks[inst] = rank++;
        if (modes.has(inst)) this.members.push(inst);
        if (fn.traits(inst) & Trait.Call) this.calls.push(this.ranks[inst]);
        for (let index = 0; index < fn.operandCount(inst); index++) {
          const reg = fn.reg(inst, index);
          if (!fn.isReg(inst, index) || !isPhysical(reg) || fileOf(reg) !== File.Vector) continue;
          this.base = Math.max(this.base, firstUnit(reg) + dwordsOf(reg) - Unit.Vgpr0);
        }
      }
    }
  }

  run(): void {
    const { fn, b } = this;
    for (const inst of this.members) {
      const mode = this.modes.get(inst) as InstFlag;
      const isAssembly = fn.opcode(inst) === Op.INLINEASM;
      const isMove =
        describe(fn.opcode(inst)).format === Format.Pseudo && fn.opcode(inst) !== SET_INACTIVE && !isAssembly;
      for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
        if (fn.isDef(inst, index) && isVector(fn, fn.reg(inst, index))) this.assign(inst, index, mode, isMove);
      }
      if (fn.blockOf(inst) !== NO_BLOCK && (isAssembly || reads(fn, inst, fn.target.exec))) markMode(b, inst, mode);
    }
  }

  private assign(inst: Inst, result: number, mode: InstFlag, isMove: boolean): void {
    const { fn, b } = this;
    const reg = fn.reg(inst, result);
    let tied = fn.operandCount(inst) - 1;
    while (tied >= 0 && fn.tiedTo(inst, tied) !== result) tied--;
    const hasOld = tied >= 0 && !(fn.regFlags(inst, tied) & RegFlag.Undef);
    const overlapsSources = !hasOld && !isMove && !(fn.regFlags(inst, result) & RegFlag.EarlyClobber);
    const home = this.choose(inst, reg, overlapsSources, hasOld ? fn.reg(inst, tied) : NO_REG);
    fn.setReg(inst, result, home);

    // Whatever the coalescer would merge it with reads a copy.
    for (let use = fn.firstUse(reg), next = use; use !== NO_USE; use = next) {
      next = fn.nextUse(use);
      const user = fn.user(use);
      const index = fn.useIndex(use);
      if (!this.readsInPlace(user, index)) continue;
      fn.replaceWithReg(user, index, partOf(home, fn.subReg(user, index)), WHOLE, fn.regFlags(user, index));
    }
    if (!fn.isUnused(reg)) b.after(inst).copy(reg, home);

    b.before(inst);
    if (tied >= 0) {
      if (fn.reg(inst, tied) !== home) this.move(home, inst, tied, mode);
      fn.replaceWithReg(inst, tied, home, WHOLE, fn.regFlags(inst, tied));
    } else if (isMove) {
      this.expandMove(inst, home, mode);
    }
  }

  private readsInPlace(user: Inst, index: number): boolean {
    const { fn } = this;
    if (this.modes.has(user)) return true;
    const isReal = describe(fn.opcode(user)).format !== Format.Pseudo;
    return isReal ? fn.tiedTo(user, index) < 0 : fn.opcode(user) === Op.COPY;
  }

  /** `old` is the source that is tied to the result, if any. */
  private choose(inst: Inst, reg: Reg, overlapsSources: boolean, old: Reg): Reg {
    const { fn, ranks, busyUntil } = this;
    const start = ranks[inst];
    let end = start + 1;
    for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
      const user = fn.user(use);
      if (!this.readsInPlace(user, fn.useIndex(use))) continue;
      if (this.calls.some((call) => call > start && call < ranks[user])) {
        fail(fn.position(inst), "a value of the whole wave cannot be kept across a call");
      }
      end = Math.max(end, fn.blockOf(user) === fn.blockOf(inst) ? ranks[user] : FOREVER);
    }
    const regClass = fn.regClass(reg);
    const dwords = classDwords(regClass);
    const isFree = (until: number): boolean => until < start || (until === start && overlapsSources);
    let first = this.base;
    while (first % classAlignment(regClass) !== 0 || !busyUntil.subarray(first, first + dwords).every(isFree)) first++;
    const oldIndex = isPhysical(old) && dwords === 1 ? firstUnit(old) - Unit.Vgpr0 : -1;
    if (busyUntil[oldIndex] === start) first = oldIndex;
    if (!(classFiles(regClass) & File.Vector) || first + dwords > busyUntil.length) {
      fail(fn.position(inst), "there is no VGPR for a value of the whole wave");
    }
    busyUntil.fill(end, first, first + dwords);
    for (let index = first; index < first + dwords; index++) {
      if (!fn.info.reservedRegisters.includes(vgpr(index))) fn.info.reservedRegisters.push(vgpr(index));
    }
    return vgpr(first, dwords);
  }

  /** `COPY`, `IMPLICIT_DEF`, `REG_SEQUENCE`, `INSERT_SUBREG` or a move of a wide constant. */
  private expandMove(inst: Inst, home: Reg, mode: InstFlag): void {
    const { fn } = this;
    const op = fn.opcode(inst);
    if (op === Op.IMPLICIT_DEF) return;
    if (op === Op.REG_SEQUENCE) {
      for (let index = 1; index < fn.operandCount(inst); index += 2) {
        this.move(partOf(home, fn.imm(inst, index + 1) as SubReg), inst, index, mode);
      }
    } else {
      this.move(home, inst, 1, mode);
      if (op === Op.INSERT_SUBREG) this.move(partOf(home, fn.imm(inst, 3) as SubReg), inst, 2, mode);
    }
    fn.erase(inst);
  }

  private move(to: Reg, inst: Inst, index: number, mode: InstFlag): void {
    const { fn, b } = this;
    if (fn.regFlags(inst, index) & RegFlag.Undef) return;
    for (let dword = 0; dword < dwordsOf(to); dword++) {
      b.before(inst)
        .begin(V_MOV_B32)
        .def(partOf(to, subReg(dword)));
      const from = fn.reg(inst, index);
      const part = dwordsOf(to) === 1 ? fn.subReg(inst, index) : subReg(subOffset(fn.subReg(inst, index)) + dword);
      if (!fn.isReg(inst, index)) b.imm(dword === 0 ? fn.imm(inst, index) : fn.high(inst, index));
      else if (isVirtual(from)) b.use(from, part);
      else b.use(partOf(from, part));
      markMode(b, b.end(), mode);
    }
  }
}
