/**
 * Lets an instruction fetch its source from another lane itself, in place of a `v_mov_b32_dpp` before it.
 *
 * Needs: selected code in SSA form, before EXEC is written.
 *
 * Lanes that the move leaves out get its old value, but those that the combined instruction leaves out get no
 * operation. The two agree if no lane is left out, or if the old value is the operation's identity.
 */
import { Format, Immediates, Role, SourceModifier, Trait, ValueType } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { File, isVirtual, WHOLE } from "../../isa/registers.ts";
import { commuted, Encoding, inEncoding } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import { isDead } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf, isConstantMove } from "../../mir/moves.ts";
import { type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { writes } from "../../mir/physical-operands.ts";

const V_MOV_DPP = opcode("V_MOV_B32_dpp");
const ALL_ROWS = 15;
/** How many instructions may lie between the move and its reader. */
const REACH = 32;

const IDENTITIES: Readonly<Record<string, number>> = {
  V_ADD_U32: 0,
  V_ADD_CO_U32: 0,
  V_OR_B32: 0,
  V_XOR_B32: 0,
  V_AND_B32: -1,
  V_MAX_U32: 0,
  V_MIN_U32: -1,
  V_MAX_I32: -0x80000000,
  V_MIN_I32: 0x7fffffff,
};

/** The operand of the other source, for each that belongs to one. */
const EXCHANGED: Partial<Record<Role, Role>> = {
  [Role.Src0]: Role.Src1,
  [Role.Src1]: Role.Src0,
  [Role.Src0Modifiers]: Role.Src1Modifiers,
  [Role.Src1Modifiers]: Role.Src0Modifiers,
};

export function combineDpp(fn: MachineFunction): void {
  if (!fn.target.hasDpp) return;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (fn.opcode(inst) === V_MOV_DPP && fn.hasOneUse(fn.reg(inst, 0))) foldMove(fn, inst);
    }
  }
}

function foldMove(fn: MachineFunction, move: Inst): void {
  const use = fn.firstUse(fn.reg(move, 0));
  const user = fn.user(use);
  const { slot, opcode: op, operation } = describe(fn.opcode(user));
  const isExchanged = fn.useIndex(use) === slot[Role.Src1];
  if (!(isExchanged || fn.useIndex(use) === slot[Role.Src0]) || !hasShortOperands(fn, user)) return;
  const ordered = isExchanged ? commuted(op, fn.target) : op;
  const combined = ordered === undefined ? undefined : inEncoding(ordered, Encoding.Dpp, fn.target);
  if (combined === undefined || !isUnderSameLanes(fn, move, user)) return;
  const { format, operands, slot: roles } = describe(combined);
  if ((format !== Format.Vop1 && format !== Format.Vop2) || roles[Role.Old] < 0) return;
  const indexOf = (role: Role): number => slot[(isExchanged && EXCHANGED[role]) || role];
  const modifiersOf = (role: Role): number => (indexOf(role) < 0 ? 0 : fn.imm(user, indexOf(role)));
  for (const role of [Role.Src0Modifiers, Role.Src1Modifiers]) {
    if (modifiersOf(role) & ~(roles[role] < 0 ? 0 : SourceModifier.Neg | SourceModifier.Abs)) return;
  }

  const fields = describe(V_MOV_DPP).slot;
  const field = (role: Role): number => fn.imm(move, fields[role]);
  const old = fn.definition(fn.reg(move, fields[Role.Old]));
  const oldValue = isConstantMove(fn, old) ? fn.imm(old, 1) : undefined;
  const readsZeros = field(Role.BoundControl) !== 0 || oldValue === 0 || fn.opcode(old) === Op.IMPLICIT_DEF;
  const writesAll = readsZeros && field(Role.RowMask) === ALL_ROWS && field(Role.BankMask) === ALL_ROWS;
  if (!writesAll && (oldValue === undefined || oldValue !== IDENTITIES[operation])) return;

  const b = new Builder(fn).before(user).begin(combined).flags(fn.flags(user));
  for (const { role } of operands) {
    if (role === Role.Old && writesAll) b.use(fn.reg(user, 0), WHOLE, RegFlag.Undef);
    else if (role === Role.Old) b.from(user, indexOf(Role.Src1));
    else if (role === Role.Src0Modifiers || role === Role.Src1Modifiers) b.imm(modifiersOf(role));
    else if (role === Role.BoundControl) b.imm(field(role) | Number(writesAll));
    else if (role === Role.Vdst || role === Role.Src1) b.from(user, indexOf(role));
    else b.from(move, fields[role]);
  }
  b.end();
  fn.erase(user);
  fn.erase(move);
  if (isDead(fn, old)) fn.erase(old);
}

/** Whether it has one or two 32-bit VGPR sources, no field but their modifiers, and no lane mask that matters. */
function hasShortOperands(fn: MachineFunction, inst: Inst): boolean {
  const { operands, traits, slot } = describe(fn.opcode(inst));
  if (!(traits & Trait.Valu) || traits & (Trait.Dpp | Trait.Sdwa) || slot[Role.Src2] >= 0) return false;
  return operands.every(({ role, type, immediates }, index) => {
    if (immediates === Immediates.Field) return role in EXCHANGED || fn.imm(inst, index) === 0;
    const reg = fn.reg(inst, index);
    if (!fn.isReg(inst, index) || !isVirtual(reg)) return false;
    if (role === Role.Sdst) return fn.isUnused(reg);
    return (type === ValueType.I32 || type === ValueType.F32) && filesOf(fn, reg) === File.Vector;
  });
}

function isUnderSameLanes(fn: MachineFunction, move: Inst, user: Inst): boolean {
  let inst = move;
  for (let steps = 0; inst !== user && inst !== NO_INST && steps < REACH; steps++, inst = fn.next(inst)) {
    if (fn.traits(inst) & (Trait.SideEffects | Trait.Call) || writes(fn, inst, fn.target.exec)) return false;
  }
  return inst === user;
}
