/** Matrix multiply-adds: CDNA's MFMA and SMFMAC, and RDNA's WMMA and SWMMAC. An intrinsic's name spells its opcode. */
import { Role, SourceModifier } from "../../isa/instruction-info.ts";
import type { Opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import type { Reg } from "../../isa/registers.ts";
import { describe, findOpcode, isAvailable } from "../../isa/table.ts";
import type { Target } from "../../isa/target.ts";
import type { Inst } from "../../mir/operands.ts";
import { intrinsicName } from "../../mir/queries.ts";
import { dwordCount } from "../../mir/types.ts";
import type { Selection, Selector } from "./selection.ts";

export const MATRIX_INTRINSIC = /^llvm\.amdgcn\.(s?mfmac?|s?wmmac?)\./;

/**
 * The best variant that the processor has. Sums stay in VGPRs where they can. A wide sum, which may not overlap its
 * addend in part, accumulates in place.
 */
function matrixOpcode(name: string, target: Target): Opcode | undefined {
  const stem = `V_${name.slice("llvm.amdgcn.".length).toUpperCase().replaceAll(".", "_")}`.replace(
    /(?<=V_MFMA.*)_(?=XF32|I8)/,
    "",
  );
  const wave = `_w${target.waveSize}`;
  const suffixes = ["_mac_vgprcd_e64", "_vgprcd_e64", "_mac_e64", "_e64", `_twoaddr${wave}`, `${wave}_twoaddr`];
  return suffixes.map((suffix) => findOpcode(stem + suffix)).find((op) => op !== undefined && isAvailable(op, target));
}

function selectMatrix(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const name = intrinsicName(fn, inst);
  const op = matrixOpcode(name, fn.target);
  if (op === undefined) return false;
  const { operands, slot } = describe(op);
  // The two factors and the addend come first, then a sparse product's indices.
  const regs: Reg[] = [fn.reg(inst, 0)];
  const fields: number[] = [];
  for (let index = 2; index < fn.operandCount(inst); index++) {
    if (fn.isReg(inst, index)) regs.push(fn.reg(inst, index));
    else fields.push(fn.imm(inst, index));
  }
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
    s.with(Role.Src0Modifiers, OpSelHi | (isInteger && fields[0] ? Neg : 0));
    s.with(Role.Src1Modifiers, OpSelHi | (isInteger && fields[1] ? Neg : 0));
    s.with(Role.Src2Modifiers, OpSelHi | (!isInteger && fields[0] ? OpSel : 0));
    s.with(Role.Clamp, isInteger ? fields[2] & 1 : 0);
  }
  s.emit(op);
  return true;
}

export const matrixSelector: Selector = { select: selectMatrix };
