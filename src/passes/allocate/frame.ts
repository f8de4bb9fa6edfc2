/**
 * The registers and the stack that a function sets aside, beyond those of its own values.
 *
 * The stack grows upwards. From a frame's base come the arguments passed on the stack, the variables, the homes of
 * spilled values, and then the registers saved for the caller. Spilled SGPRs live in the lanes of spare VGPRs, and
 * spilled VGPRs in spare AGPRs, while there are any.
 */

import { type Liveness, NO_SEGMENT } from "../../analysis/liveness.ts";
import { CallingConvention } from "../../ir/attributes.ts";
import {
  CALL_SCRATCH_DESCRIPTOR,
  FRAME_POINTER,
  preservedUnits,
  RETURN_ADDRESS,
  registerMaskName,
  STACK_POINTER,
} from "../../isa/calling-convention.ts";
import { Op } from "../../isa/opcodes.ts";
import { agpr, dwordsOf, File, fileOf, firstUnit, NO_REG, physical, type Reg, Unit } from "../../isa/registers.ts";
import { UnitSet } from "../../isa/unit-set.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type FunctionInfo, Input } from "../../mir/function-info.ts";
import { type Assignment, baseOf } from "./assignment.ts";
import type { Call } from "./calls.ts";
import type { HomeNumbers } from "./homes.ts";
import { largestScratchOffset } from "./scratch.ts";

/** A function that moves the stack pointer finds its own frame through the frame pointer. */
export const movesStackPointer = (info: FunctionInfo): boolean => info.hasCalls || info.hasDynamicStack;

/** The register that the frame's offsets count from. An entry point's frame starts at zero. */
export function frameBase(info: FunctionInfo): Reg {
  if (info.isEntry) return NO_REG;
  return movesStackPointer(info) ? FRAME_POINTER : STACK_POINTER;
}

/** What the function has to give back as it found it. */
export function calleeSavedUnits({ info, target }: MachineFunction): UnitSet | undefined {
  return info.isEntry
    ? undefined
    : preservedUnits(registerMaskName(target, info.callingConvention === CallingConvention.Gfx));
}

export class Frame {
  descriptor: Reg = NO_REG;
  /** Their lanes hold the first `scalarHomesInLanes` scalar homes, and then `savedSgprs`. */
  readonly laneVgprs: Reg[] = [];
  scalarHomesInLanes = 0;
  /** They hold the first vector homes. */
  readonly homeAgprs: Reg[] = [];
  /** Carries a value between two places that no instruction connects. */
  dataTemporary: Reg = NO_REG;
  /** Holds an offset that is too large for an instruction. */
  addressTemporary: Reg = NO_REG;
  /** Holds EXEC while a scalar goes to memory or comes back. */
  execTemporary: Reg = NO_REG;
  readonly savedSgprs: Reg[] = [];
  /** False if there was no room for all that. */
  fits = true;
  /** Where the homes start, in bytes. */
  readonly homesStart: number;
  private readonly fn: MachineFunction;
  private readonly liveness: Liveness;
  private readonly clobbered = new UnitSet();

  constructor(
    readonly assignment: Assignment,
    readonly homes: HomeNumbers,
    calls: readonly Call[],
    readonly calleeSaved: UnitSet | undefined,
  ) {
    this.liveness = assignment.liveness;
    this.fn = this.liveness.table.fn;
    this.homesStart = this.fn.info.frameSize;
    for (const { preserved } of calls) this.clobbered.addComplement(preserved);
  }

  get scalarHomesInMemory(): number {
    return this.homes.scalarCount - this.scalarHomesInLanes;
  }

  get homesEnd(): number {
    return this.homesStart + 4 * (this.scalarHomesInMemory + this.homes.vectorCount - this.homeAgprs.length);
  }

  /** The spare VGPRs, which are written whatever EXEC is. */
  get wholeWaveVgprs(): Reg[] {
    const temporaries = this.scalarHomesInMemory > 0 ? [this.dataTemporary, this.addressTemporary] : [];
    const all = [...this.laneVgprs, ...temporaries, ...this.fn.info.reservedRegisters];
    return all.filter((reg) => reg !== NO_REG && fileOf(reg) === File.Vector);
  }

  /** Comes before scalar registers are assigned. At most a quarter of `vgprs` will hold scalars. */
  reserveScalars(vgprs: number): void {
    const { fn, homes } = this;
    const { info, target } = fn;
    const { forbidden } = this.assignment;
    this.scalarHomesInLanes = Math.min(homes.scalarCount, (vgprs >> 2) * target.waveSize);
    for (const reg of info.reservedRegisters) forbidden.add(reg);
    if (!info.isEntry) forbidden.add(RETURN_ADDRESS);
    if (!info.isEntry || movesStackPointer(info)) forbidden.add(STACK_POINTER);
    // Callers count on the frame pointer in every convention, whatever its register mask says.
    if (!info.isEntry) forbidden.add(FRAME_POINTER);
    const usesScratch = this.homesEnd > 0 || movesStackPointer(info) || this.isMentioned(Unit.ScratchDescriptor);
    if (!target.hasArchitectedFlatScratch && (usesScratch || !info.isEntry)) {
      const given = info.isEntry ? info.inputs[Input.PrivateSegmentBuffer]?.reg : CALL_SCRATCH_DESCRIPTOR;
      this.descriptor = given ?? this.reserve(File.Scalar, 4, true);
      forbidden.add(this.descriptor);
    }
    if (this.scalarHomesInMemory > 0) this.execTemporary = this.reserve(File.Scalar, dwordsOf(target.exec), false);
  }

  /** Comes between the assignment of scalar and of vector registers. */
  reserveVectors(usesAgprs: boolean): void {
    const { info, target } = this.fn;
    if (this.calleeSaved) {
      const written = this.writtenUnits();
      const { liveIns } = this.fn.blocks[this.fn.entry];
      const isIntact = (reg: Reg): boolean =>
        liveIns.includes(reg) && !written.has(firstUnit(reg)) && !this.clobbered.has(firstUnit(reg));
      this.savedSgprs.push(...this.unitsToSave(Unit.Sgpr0, Unit.VccLo).filter((reg) => !isIntact(reg)));
      if (movesStackPointer(info)) this.savedSgprs.push(FRAME_POINTER);
      if (info.hasCalls)
        this.savedSgprs.push(physical(firstUnit(RETURN_ADDRESS)), physical(firstUnit(RETURN_ADDRESS) + 1));
    }
    const lanes = this.scalarHomesInLanes + this.savedSgprs.length;
    while (this.laneVgprs.length * target.waveSize < lanes) this.laneVgprs.push(this.reserve(File.Vector, 1, true));
    if (this.scalarHomesInMemory > 0 || (usesAgprs && !target.hasUnifiedRegisterFile)) {
      this.dataTemporary = this.reserve(File.Vector, 1, false);
    }
    const hasFarHome = this.homesEnd > Math.max(this.homesStart, largestScratchOffset(target));
    if (hasFarHome) this.addressTemporary = this.reserve(File.Vector, 1, false);
  }

  /** Comes last, and takes the AGPRs below `limit` that nothing else has. */
  reserveAgprs(limit: number): void {
    const { used } = this.assignment;
    for (let index = 0; index < limit && this.homeAgprs.length < this.homes.vectorCount; index++) {
      const unit = Unit.Agpr0 + index;
      if (!used.has(unit) && !this.clobbered.has(unit) && !this.calleeSaved?.has(unit))
        this.homeAgprs.push(agpr(index));
    }
  }

  /** The callee-saved registers in a range of units that the function uses for its own values. */
  unitsToSave(start: number, end: number): Reg[] {
    const { calleeSaved, assignment, fn } = this;
    const regs: Reg[] = [];
    for (let unit = start; unit < end; unit++) {
      const hasRole = unit >= firstUnit(RETURN_ADDRESS) && unit <= firstUnit(FRAME_POINTER);
      if (!calleeSaved?.has(unit) || hasRole) continue;
      if (assignment.used.has(unit) || (fn.info.hasCalls && this.clobbered.has(unit))) regs.push(physical(unit));
    }
    return regs;
  }

  /** Of the units assigned so far, those that an instruction changes. A copy in place does not. */
  private writtenUnits(): UnitSet {
    const { fn, uses, defs, slotCount } = this.liveness.table;
    const written = new UnitSet();
    const unitOf = (lane: number): number => (lane < Unit.Count ? lane : this.assignment.units[lane] - 1);

    for (let slot = 0; slot < slotCount; slot++) {
      const isCopy = fn.opcode(this.liveness.table.inst(slot)) === Op.COPY && uses.starts[slot] < uses.starts[slot + 1];
      if (isCopy && unitOf(uses.lanes[uses.starts[slot]]) === unitOf(defs.lanes[defs.starts[slot]])) continue;
      for (let def = defs.starts[slot]; def < defs.starts[slot + 1]; def++) {
        if (unitOf(defs.lanes[def]) >= 0) written.add(physical(unitOf(defs.lanes[def])));
      }
    }
    return written;
  }

  private isMentioned(unit: number): boolean {
    return this.liveness.first(unit) !== NO_SEGMENT;
  }

  /** Takes the lowest register that no operand names, for the whole function. */
  private reserve(file: File, dwords: number, mustSurviveCalls: boolean): Reg {
    const { forbidden, used } = this.assignment;
    const { info } = this.fn;
    // The prologue reads an entry point's inputs, and the scratch offset after them, once it has written spares.
    const inputs = file === File.Scalar && info.isEntry ? Math.max(info.preloadedSgprCount + 1, 9) : 0;
    const end = file === File.Scalar ? Unit.VccLo : Unit.Agpr0;
    for (let unit = baseOf(file) + Math.ceil(inputs / dwords) * dwords; unit + dwords <= end; unit += dwords) {
      const last = unit + dwords;
      if (
        forbidden.hasAny(unit, last) ||
        used.hasAny(unit, last) ||
        (mustSurviveCalls && this.clobbered.hasAny(unit, last))
      )
        continue;
      forbidden.addRange(unit, last);
      used.addRange(unit, last);
      return physical(unit, dwords);
    }
    this.fits = false;
    return physical(baseOf(file), dwords);
  }
}
