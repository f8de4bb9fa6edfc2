/** Operands, traits and rules that the memory families share. */
import { Format, type InstructionInfo, type OperandInfo, Role, Trait } from "../../instruction-info.ts";
import { AccessKind, type MemoryAccess } from "../../memory/access.ts";
import { maxOffset, minOffset } from "../../memory/offsets.ts";
import type { OperandView, Rule } from "../../operand-view.ts";
import { classDwords, classFiles, NO_CLASS, vectorClass } from "../../register-classes.ts";
import { File, fileOf, firstUnit, isPhysical, NO_REG, subOffset, WHOLE } from "../../registers.ts";
import { operand } from "../family.ts";

/** Vector registers that form an address. */
export const vector = (role: Role, dwords: number, tiedTo = -1): OperandInfo =>
  operand(role, vectorClass(dwords), { tiedTo });

/** Registers that are loaded or stored, which on CDNA may be accumulators. */
export const data = (role: Role, dwords: number, tiedTo = -1): OperandInfo =>
  operand(role, vectorClass(dwords, false, File.Vector | File.Accumulator), { tiedTo });

export const when = <T>(condition: boolean, ...items: T[]): T[] => (condition ? items : []);

export function traitsOf({ kind, usesLds }: MemoryAccess): Trait {
  if (kind === AccessKind.Other) return Trait.SideEffects;
  if (kind === AccessKind.Atomic) return Trait.MayLoad | Trait.MayStore | Trait.Atomic;
  if (usesLds) return Trait.MayLoad | Trait.MayStore;
  return kind === AccessKind.Load ? Trait.MayLoad : Trait.MayStore;
}

/** The value of a field; 0 if the instruction has none such. */
export function fieldValue(view: OperandView, info: InstructionInfo, role: Role): number {
  const index = info.slot[role];
  return index >= 0 && view.isImmediate(index) ? view.low(index) : 0;
}

/** Whether the operand starts at an even register, or is sure to once it is allocated. */
export function isEvenAligned(view: OperandView, index: number): boolean {
  const reg = view.register(index);
  if (isPhysical(reg)) return firstUnit(reg) % 2 === 0;
  const part = view.subRegister(index);
  return part === WHOLE ? classDwords(view.registerClass(index)) > 1 : subOffset(part) % 2 === 0;
}

/** The files that the operand may end up in; none if it is absent or not yet known. */
function filesOf(view: OperandView, index: number): File {
  const reg = index < 0 ? NO_REG : view.register(index);
  return isPhysical(reg) ? fileOf(reg) : classFiles(reg === NO_REG ? NO_CLASS : view.registerClass(index));
}

export const checkOffset: Rule = (view, info, target, report) => {
  const max = maxOffset(info, target);
  const min = minOffset(info, target);
  // MIR may spell an LDS offset, and anything may spell a literal, as a signed number of the field's width.
  const lowest = max === 0xffffffff || (info.format === Format.Ds && !view.isAssembly) ? -(max + 1) / 2 : min;
  for (let role = Role.Offset; role <= Role.Offset1; role++) {
    const offset = fieldValue(view, info, role);
    if (offset >= lowest && offset <= max) continue;
    const message = `expected an offset from ${min} to ${max}`;
    report(max === 0 ? "subtarget does not support offsets in flat instructions" : message, info.slot[role]);
  }
};

/** One bit of the encoding puts all of an instruction's data in accumulators. */
export const checkDataFiles: Rule = (view, { slot }, target, report) => {
  const result = filesOf(view, slot[Role.Vdst]);
  const first = filesOf(view, slot[Role.Vdata]);
  const second = filesOf(view, slot[Role.Data1]);
  if (!target.hasUnifiedRegisterFile) {
    if (result === File.Accumulator || first === File.Accumulator || second === File.Accumulator) {
      report("Invalid register class: agpr loads and stores not supported on this GPU", -1);
    }
  } else if (result && first && !(result & first)) {
    report("Invalid register class: vdata and vdst should be both VGPR or AGPR", slot[Role.Vdata]);
  } else if (first && second && !(first & second)) {
    report("Invalid register class: both data operands should be VGPR or AGPR", slot[Role.Data1]);
  }
};

export const checkVectorMemory: Rule = (view, info, target, report) => {
  checkOffset(view, info, target, report);
  checkDataFiles(view, info, target, report);
};
