/** The words in which hazards are written. A hazard is two instructions that go wrong when they come too close. */
import { Format, type InstructionInfo, Role, Trait } from "../../../isa/instruction-info.ts";
import type { InstructionSet } from "../../../isa/instruction-sets.ts";
import { Op, opcode } from "../../../isa/opcodes.ts";
import { DEPCTR, NO_DEPENDENCY, type PackedField } from "../../../isa/packed-fields.ts";
import { File, fileOf, firstUnit, isPhysical, overlaps, type Reg, Unit } from "../../../isa/registers.ts";
import { memoized } from "../../../isa/relations.ts";
import { describe } from "../../../isa/table.ts";
import type { Target } from "../../../isa/target.ts";
import type { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import type { Inst } from "../../../mir/operands.ts";
import { writes } from "../../../mir/physical-operands.ts";
import type { Search } from "./search.ts";

/** A set of opcodes. */
export type Kind = (info: InstructionInfo) => boolean;

export const ENDED = -1;

/** Going back over `inst`, the new distance, or `ENDED` if nothing earlier matters. */
export type Advance = (fn: MachineFunction, inst: Inst, info: InstructionInfo, distance: number) => number;

/** What to look for before an instruction. */
export interface Trigger {
  readonly first: Kind;
  /** Positive if the two conflict at that distance. Where no-ops are the remedy, it says how many are missing. */
  readonly shortfall: (search: Search, first: Inst, second: Inst, distance: number) => number;
  readonly advance: Advance;
  /** The first instruction must write M0 or EXEC. Saying so spares the searches after all others. */
  readonly isSpecial?: boolean;
  /** On each path, a conflict hides all that came before it. */
  readonly onlyNearest?: boolean;
}

export interface Hazard extends Trigger {
  readonly name: string;
  readonly targets: readonly InstructionSet[];
  readonly onlyIf?: (target: Target) => boolean;
  readonly second: Kind;
  /** Builds before the second instruction, or changes it. Absent if no-ops will do. */
  readonly remedy?: (b: Builder, second: Inst, shortfall: number) => void;
  /** The remedy runs even with no shortfall, since it fills in a field. */
  readonly setsField?: boolean;
  /** The processor for which `llc-19 -run-pass=post-RA-hazard-rec` shows the rule. */
  readonly evidence: string;
}

// Kinds

export const withTrait =
  (trait: Trait): Kind =>
  ({ traits }) =>
    (traits & trait) !== 0;

export function named(pattern: RegExp): Kind {
  const matches = memoized(({ name }) => pattern.test(name));
  return (info) => matches(info.opcode);
}

export const either =
  (one: Kind, other: Kind): Kind =>
  (info) =>
    one(info) || other(info);

export const isValu: Kind = ({ traits }) => (traits & Trait.Valu) !== 0;
export const isSalu: Kind = ({ traits }) => (traits & Trait.Salu) !== 0;
export const isSmem: Kind = ({ format }) => format === Format.Smem;
export const isBuffer: Kind = ({ format }) => format === Format.Mubuf || format === Format.Mtbuf;
export const isVmem: Kind = ({ format }) => format >= Format.Flat && format <= Format.Vsample;
export const isVmemOrLds: Kind = ({ format }) => format >= Format.Ds && format <= Format.Vsample;
export const isMemoryOrExport: Kind = ({ format }) => format >= Format.Ds;
export const isInlineAssembly: Kind = (info) => info.opcode === Op.INLINEASM;
/** Inline assembly may hold any instruction. */
export const mayBeValu: Kind = either(isValu, isInlineAssembly);

const hasScalarResult = memoized(
  ({ traits, operands, defCount, implicitDefs }) =>
    (traits & Trait.Valu) !== 0 &&
    (implicitDefs.length > 0 || operands.slice(0, defCount).some(({ regClass }) => regClass & File.Scalar)),
);
export const isValuWithScalarResult: Kind = (info) => hasScalarResult(info.opcode);

export function writesSpecial(fn: MachineFunction, inst: Inst): boolean {
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    const unit = firstUnit(fn.reg(inst, index));
    if (fn.isDef(inst, index) && unit >= Unit.M0 && unit <= Unit.ExecHi) return true;
  }
  return false;
}

// Operands

/** Some of an instruction's register operands. */
export interface Operands {
  readonly results: boolean;
  readonly sources: boolean;
  readonly implicit: boolean;
  readonly files: File;
  readonly role: Role | undefined;
  /** Of a matrix instruction: just its addend, or all but that. */
  readonly addend: boolean | undefined;
}

export const VECTOR_FILES: File = File.Vector | File.Accumulator;

function operands(results: boolean, sources: boolean, more: Partial<Operands>): Operands {
  const { implicit = true, files = File.Scalar | VECTOR_FILES, role, addend } = more;
  return { results, sources, implicit, files, role, addend };
}

export const results = (more: Partial<Operands> = {}): Operands => operands(true, false, more);
export const sources = (more: Partial<Operands> = {}): Operands => operands(false, true, more);
export const anyOperands = (more: Partial<Operands> = {}): Operands => operands(true, true, more);

function selects(fn: MachineFunction, inst: Inst, index: number, which: Operands): boolean {
  if (!fn.isReg(inst, index) || !(fn.isDef(inst, index) ? which.results : which.sources)) return false;
  const reg = fn.reg(inst, index);
  if (!isPhysical(reg) || !(fileOf(reg) & which.files) || firstUnit(reg) === Unit.Null) return false;
  if (which.implicit && which.role === undefined && which.addend === undefined) return true;
  const info = describe(fn.opcode(inst));
  if (which.addend !== undefined && which.addend !== (index === addendIndex(info))) return false;
  if (index >= info.operands.length) return which.role === undefined && (which.implicit || isInlineAssembly(info));
  return which.role === undefined || which.role === info.operands[index].role;
}

/** The third source of a sparse product holds indices. */
export const addendIndex = ({ slot }: InstructionInfo): number => slot[slot[Role.Old] >= 0 ? Role.Old : Role.Src2];

/** Whether `other` has any of the results of `writer`. */
function meet(fn: MachineFunction, writer: Inst, written: Operands, other: Inst, ofOther: Operands): boolean {
  for (let index = fn.operandCount(writer) - 1; index >= 0; index--) {
    if (!fn.isDef(writer, index)) continue;
    const reg = fn.reg(writer, index);
    for (let at = fn.operandCount(other) - 1; at >= 0; at--) {
      if (!overlaps(fn.reg(other, at), reg) || !selects(fn, other, at, ofOther)) continue;
      if (selects(fn, writer, index, written)) return true;
    }
  }
  return false;
}

export type Conflict = (fn: MachineFunction, first: Inst, second: Inst) => boolean;

/** The two have a register in common. One side or the other must be `results`. */
export const sharing = (ofFirst: Operands, ofSecond: Operands): Conflict =>
  ofFirst.sources
    ? (fn, first, second) => meet(fn, second, ofSecond, first, ofFirst)
    : (fn, first, second) => meet(fn, first, ofFirst, second, ofSecond);

export const firstWrites =
  (reg: Reg): Conflict =>
  (fn, first) =>
    writes(fn, first, reg);

export const always: Conflict = () => true;

/** The operand's number or register. */
export const operandOf = (fn: MachineFunction, inst: Inst, role: Role): number =>
  fn.imm(inst, describe(fn.opcode(inst)).slot[role]);

// Distances

export const S_NOP = opcode("S_NOP");
export const S_WAITCNT_DEPCTR = opcode("S_WAITCNT_DEPCTR");

/** A *wait state* is one issue slot. Inline assembly may be empty. */
export const inWaitStates =
  (reach: number): Advance =>
  (fn, inst, info, distance) => {
    if (info.traits & Trait.Meta || info.opcode === Op.INLINEASM) return distance;
    const next = distance + (info.opcode === S_NOP ? fn.imm(inst, 0) + 1 : 1);
    return next < reach ? next : ENDED;
  };

export type Test = (fn: MachineFunction, inst: Inst, info: InstructionInfo) => boolean;

type Rule = Pick<Trigger, "shortfall" | "advance">;

/** So many wait states must part two instructions that conflict. */
export const apart = (waitStates: number, conflict: Conflict): Rule => ({
  shortfall: ({ fn }, first, second, distance) => (conflict(fn, first, second) ? waitStates - distance : 0),
  advance: inWaitStates(waitStates),
});

/** The same, where the number depends on the two, and is at most `reach`. */
export const apartBy = (
  reach: number,
  conflict: Conflict,
  waitStates: (first: InstructionInfo, target: Target, second: InstructionInfo) => number,
): Rule => ({
  shortfall: ({ fn }, first, second, distance) =>
    conflict(fn, first, second)
      ? waitStates(describe(fn.opcode(first)), fn.target, describe(fn.opcode(second))) - distance
      : 0,
  advance: inWaitStates(reach),
});

/** No distance is enough: one of the instructions that `ends` the hazard must part them. */
export const until = (ends: Test, conflict: Conflict): Rule => ({
  shortfall: ({ fn }, first, second) => (conflict(fn, first, second) ? 1 : 0),
  advance: (fn, inst, info) => (ends(fn, inst, info) ? ENDED : 0),
});

/** Whether it is an `s_waitcnt_depctr` that waits for the counter to reach zero. */
export const drains = (fn: MachineFunction, inst: Inst, counter: PackedField): boolean =>
  fn.opcode(inst) === S_WAITCNT_DEPCTR && counter.get(fn.imm(inst, 0)) === 0;

export const drain =
  (counter: keyof typeof DEPCTR) =>
  (b: Builder): void => {
    b.begin(S_WAITCNT_DEPCTR).imm(DEPCTR[counter].set(NO_DEPENDENCY, 0)).end();
  };
