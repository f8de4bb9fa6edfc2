/**
 * Rewrites a vector instruction in a 32-bit encoding. Those have no modifiers, take a VGPR as their second source,
 * and use VCC for any lane mask. A multiply-add has one only where it accumulates in place or has a literal.
 */
import { isInlineConstant } from "../isa/constants.ts";
import { Format, Immediates, type InstructionInfo, Role, ValueType } from "../isa/instruction-info.ts";
import type { Opcode } from "../isa/opcodes.ts";
import { admitsHighVgprs, classFiles, type RegClass } from "../isa/register-classes.ts";
import { File, firstUnit, isVirtual, Unit, WHOLE } from "../isa/registers.ts";
import { commuted, Encoding, ifAvailable, inEncoding, memoizedByTarget } from "../isa/relations.ts";
import { describe, findOpcode } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import type { MachineFunction } from "../mir/function.ts";
import { filesOf } from "../mir/moves.ts";
import { type Inst, Kind, RegFlag } from "../mir/operands.ts";

export interface ShortForm {
  readonly info: InstructionInfo;
  /** By its operand: the one of the long form that it takes. */
  readonly sources: readonly number[];
  /** The same in ascending order, which they are once the first two sources have changed places if need be. */
  readonly kept: readonly number[];
  /** The long form's operands that must be zero, and those that must be VCC. */
  readonly fields: readonly number[];
  readonly masks: readonly number[];
  readonly longCount: number;
}

/** `roles` gives the long form's role for each of the short one's, where they differ. */
function shortForm(long: InstructionInfo, short: Opcode, roles: Partial<Record<Role, Role>>): ShortForm {
  const info = describe(short);
  const sources = info.operands.map(({ role }) => long.slot[roles[role] ?? role]);
  const dropped = [...long.operands.keys()].filter((index) => !sources.includes(index));
  const masks = dropped.filter((index) => long.operands[index].isLaneMask);
  const fields = dropped.filter((index) => !masks.includes(index));
  return { info, sources, kept: sources.toSorted((a, b) => a - b), fields, masks, longCount: long.operands.length };
}

function findShortForms(long: InstructionInfo, target: Target): readonly ShortForm[] {
  if (long.format !== Format.Vop3 || !long.name.endsWith("_e64")) return [];
  const { Src0, Src1, Src2, Constant } = Role;
  const forms: ShortForm[] = [];
  const add = (op: Opcode | undefined, roles: Partial<Record<Role, Role>>): void => {
    if (op !== undefined) forms.push(shortForm(long, op, roles));
  };
  const swapped = { [Src0]: Src1, [Src1]: Src0 };
  const mirror = commuted(long.opcode, target);
  add(inEncoding(long.opcode, Encoding.Short, target), {});
  if (mirror !== undefined) add(inEncoding(mirror, Encoding.Short, target), swapped);

  const [, verb, type] = /^V_(FMA|MAD)((?:_LEGACY)?_F\d+)$/.exec(long.operation) ?? [];
  if (verb === undefined) return forms;
  const named = (name: string, suffix = ""): Opcode | undefined =>
    ifAvailable(findOpcode(`V_${name}${type}${suffix}`), target) ??
    ifAvailable(findOpcode(`V_${name}${type}_t16${suffix}`), target);
  for (const order of [{}, swapped]) add(named(verb === "FMA" ? "FMAC" : "MAC", "_e32"), order);
  for (const order of [{}, swapped]) add(named(`${verb}AK`), { ...order, [Constant]: Src2 });
  add(named(`${verb}MK`), { [Constant]: Src1, [Src1]: Src2 });
  add(named(`${verb}MK`), { [Src0]: Src1, [Constant]: Src0, [Src1]: Src2 });
  return forms;
}

/** The forms to try for an opcode, best first. */
export const shortFormsOn: (target: Target) => (op: Opcode) => readonly ShortForm[] = memoizedByTarget(findShortForms);

export function isLiteral(fn: MachineFunction, inst: Inst, index: number, type: ValueType = ValueType.I32): boolean {
  return (
    fn.kind(inst, index) === Kind.Immediate &&
    !isInlineConstant(type, fn.imm(inst, index), fn.high(inst, index), fn.target)
  );
}

function isIn(fn: MachineFunction, inst: Inst, index: number, regClass: RegClass): boolean {
  const reg = fn.reg(inst, index);
  if (isVirtual(reg)) return (filesOf(fn, reg) & classFiles(regClass)) !== 0;
  const unit = firstUnit(reg);
  if (unit < Unit.Vgpr0) return (classFiles(regClass) & File.Scalar) !== 0;
  return unit < Unit.Vgpr0 + 128 || admitsHighVgprs(regClass);
}

function fits(fn: MachineFunction, inst: Inst, { info, sources }: ShortForm): boolean {
  const { operands } = info;
  for (let at = operands.length - 1; at >= 0; at--) {
    const { role, regClass, immediates, type, tiedTo } = operands[at];
    const index = sources[at];
    if (role === Role.Constant) {
      if (!isLiteral(fn, inst, index, type) || !leavesRoomForConstant(fn, inst, sources[1], type)) return false;
    } else if (!fn.isReg(inst, index)) {
      if (immediates !== Immediates.Literal) return false;
    } else if (!isIn(fn, inst, index, regClass)) {
      return false;
    } else if (tiedTo >= 0 && fn.tiedTo(inst, index) < 0 && fn.reg(inst, index) !== fn.reg(inst, tiedTo)) {
      return false;
    }
  }
  return true;
}

function leavesRoomForConstant(fn: MachineFunction, inst: Inst, index: number, type: ValueType): boolean {
  if (!fn.isReg(inst, index)) return fn.kind(inst, index) === Kind.Immediate && !isLiteral(fn, inst, index, type);
  return fn.target.constantBusLimit > 1 || filesOf(fn, fn.reg(inst, index)) !== File.Scalar;
}

/** Gives it the first of its `forms` that can take its operands. Returns whether there is one. */
export function shortenVector(fn: MachineFunction, inst: Inst, forms: readonly ShortForm[]): boolean {
  if (forms.length === 0) return false;
  const { fields, masks } = forms[0];
  for (let at = 0; at < fields.length; at++) if (fn.imm(inst, fields[at]) !== 0) return false;
  for (let at = 0; at < masks.length; at++) if (fn.reg(inst, masks[at]) !== fn.target.vcc) return false;
  for (let at = 0; at < forms.length; at++) {
    if (!fits(fn, inst, forms[at])) continue;
    rewrite(fn, inst, forms[at]);
    return true;
  }
  return false;
}

/** Operands only move down, so each is read before its place is taken. */
function rewrite(fn: MachineFunction, inst: Inst, { info, sources, kept, masks, longCount }: ShortForm): void {
  const count = fn.operandCount(inst);
  const firstMask = masks.length > 0 ? fn.regFlags(inst, masks[0]) : RegFlag.None;
  const secondMask = masks.length > 1 ? fn.regFlags(inst, masks[1]) : RegFlag.None;
  const first = info.defCount;
  if (first + 1 < kept.length && sources[first] !== kept[first]) fn.swapOperands(inst, kept[first], kept[first + 1]);
  fn.truncateOperands(inst, first);
  for (let at = first; at < kept.length; at++) fn.addOperandFrom(inst, inst, kept[at]);
  if (info.slot[Role.Src2] >= 0) fn.tie(inst, info.slot[Role.Src2], 0);
  for (let index = longCount; index < count; index++) fn.addOperandFrom(inst, inst, index);
  if (masks.length > 0) fn.addReg(inst, fn.target.vcc, firstMask | RegFlag.Implicit, WHOLE);
  if (masks.length > 1) fn.addReg(inst, fn.target.vcc, secondMask | RegFlag.Implicit, WHOLE);
  fn.setOpcode(inst, info.opcode);
}
