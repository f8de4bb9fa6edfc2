/** Matrix multiply-adds: CDNA's MFMA and SMFMAC, and RDNA's WMMA and SWMMAC. An intrinsic's name spells its opcode. */
import { isInlineConstant } from "../../isa/constants.ts";
import { Role, SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import type { Reg } from "../../isa/registers.ts";
import { describe, findOpcode, isAvailable } from "../../isa/table.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Inst, NO_INST } from "../../mir/operands.ts";
import {
  constantOf,
  definedBy,
  intrinsicName,
  isCastOpcode,
  isMergeOpcode,
  operandRegs,
  skipCopies,
} from "../../mir/queries.ts";
import { dwordCount, NO_TYPE, s32, type Type, v2s16 } from "../../mir/types.ts";
import type { Selection, Selector } from "./selection.ts";

export const MATRIX_INTRINSIC = /^llvm\.amdgcn\.(s?mfmac?|s?wmmac?)\./;

/**
 * The best variant that the processor has. Sums stay in VGPRs where they can. A wide sum, which may not overlap its
 * addend in part, accumulates in place.
 */
function matrixOpcode(name: string, target: Target, addsConstant: boolean): Opcode | undefined {
  const words = name.slice("llvm.amdgcn.".length).toUpperCase().replaceAll(".", "_");
  const stem = `V_${words}`.replace(/(?<=V_MFMA.*)_(?=XF32|I8)/, "");
  const wave = `_w${target.waveSize}`;
  const suffixes = addsConstant
    ? ["_vgprcd_e64", "_e64", `_threeaddr${wave}`, `${wave}_threeaddr`]
    : ["_mac_vgprcd_e64", "_vgprcd_e64", "_mac_e64", "_e64", `_twoaddr${wave}`, `${wave}_twoaddr`];
  return suffixes.map((suffix) => findOpcode(stem + suffix)).find((op) => op !== undefined && isAvailable(op, target));
}

/** The constant that every word of `reg` holds, if it is inline for sums of words, or is zero. */
function constantAddend(fn: MachineFunction, reg: Reg, hasWordSums: boolean): number | undefined {
  const def = fn.definition(skipCopies(fn, reg));
  if (isCastOpcode(fn.opcode(def))) return constantAddend(fn, fn.reg(def, 1), hasWordSums);
  if (!isMergeOpcode(fn.opcode(def))) {
    const value = constantOf(fn, reg);
    const isWord = hasWordSums && fn.type(reg) === s32;
    return value === 0 || (isWord && value && isInlineConstant(ValueType.F32, value, 0, fn.target)) ? value : undefined;
  }
  const [first, ...others] = operandRegs(fn, def, 1).map((part) => constantAddend(fn, part, hasWordSums));
  return others.every((other) => other === first) ? first : undefined;
}

/** The parts that `opcode` was applied to, if it made every part of `reg`. */
function withoutOperation(fn: MachineFunction, reg: Reg, opcode: Op, element: Type): Reg[] | undefined {
  const merge = fn.definition(skipCopies(fn, reg));
  if (!isMergeOpcode(fn.opcode(merge))) return undefined;
  const parts = operandRegs(fn, merge, 1).map((part) => definedBy(fn, skipCopies(fn, part), opcode));
  return parts.includes(NO_INST) || fn.type(fn.reg(merge, 1)) !== element
    ? undefined
    : parts.map((part) => fn.reg(part, 1));
}

/** Takes the negation of all of a source, or an addend's absolute value, as modifiers. */
function takeSigns(s: Selection, role: Role, reg: Reg, part: Type): number {
  const { fn } = s;
  const negated = withoutOperation(fn, reg, Op.G_FNEG, part);
  const parts = negated ?? (role === Role.Src2 ? withoutOperation(fn, reg, Op.G_FABS, part) : undefined);
  if (parts === undefined) return 0;
  s.with(role, s.tuple(s.temporary(Bank.Vgpr, parts.length), parts));
  if (role !== Role.Src2) return SourceModifier.Neg | SourceModifier.NegHi;
  return negated ? SourceModifier.Neg : SourceModifier.Abs;
}

function selectMatrix(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const name = intrinsicName(fn, inst);
  // The two factors and the addend come first, then a sparse product's indices.
  const regs: Reg[] = [fn.reg(inst, 0)];
  const fields: number[] = [];
  for (let index = 2; index < fn.operandCount(inst); index++) {
    if (fn.isReg(inst, index)) regs.push(fn.reg(inst, index));
    else fields.push(fn.imm(inst, index));
  }
  const isDense = !name.includes(".swmmac.") && !name.includes(".smfmac.") && !name.endsWith(".tied");
  const constant =
    isDense && !fn.target.hasMfmaInlineBug ? constantAddend(fn, regs[3], /\.[fi]32\./.test(name)) : undefined;
  const op = matrixOpcode(name, fn.target, constant !== undefined);
  if (op === undefined) return false;
  const { operands, slot } = describe(op);
  const roles = [Role.Vdst, Role.Src0, Role.Src1, ...(slot[Role.Old] >= 0 ? [Role.Old] : []), Role.Src2];
  if (roles.some((role, at) => classDwords(operands[slot[role]].regClass) !== dwordCount(fn.type(regs[at]))))
    return false;
  for (const [at, role] of roles.entries()) s.with(role, regs[at]);

  if (slot[Role.Cbsz] >= 0) {
    s.with(Role.Cbsz, fields[0])
      .with(Role.Abid, fields[1])
      .with(Role.Blgp, fields[2] ?? 0);
  } else {
    // Integer products say which factors are signed and whether to saturate. 16-bit sums say which half to use.
    const isInteger = slot[Role.Clamp] >= 0;
    const { OpSelHi, OpSel, Neg } = SourceModifier;
    if (!isInteger && fields[0] && slot[Role.OpSel] < 0)
      s.fail(`${name} cannot select the high half on ${fn.target.name}`);
    const takesSigns = fn.target.hasWmmaModifiers && !isInteger;
    for (const [at, role] of [Role.Src0, Role.Src1].entries()) {
      const signs = takesSigns && name.endsWith(".f16") ? takeSigns(s, role, regs[1 + at], v2s16) : 0;
      s.with(Role.Src0Modifiers + at, OpSelHi | signs | (isInteger && fields[at] ? Neg : 0));
    }
    const sum = name.includes(".wmma.f32.") ? s32 : name.includes(".wmma.f16.") ? v2s16 : NO_TYPE;
    const signs = takesSigns ? takeSigns(s, Role.Src2, regs[3], sum) : 0;
    s.with(Role.Src2Modifiers, OpSelHi | signs | (!isInteger && fields[0] ? OpSel : 0));
    s.with(Role.Clamp, isInteger ? fields[2] & 1 : 0);
  }
  if (constant !== undefined) s.with(Role.Src2, 0);
  const product = s.emit(op);
  if (constant) fn.setImm(product, slot[Role.Src2], constant);
  return true;
}

export const matrixSelector: Selector = { select: selectMatrix };
