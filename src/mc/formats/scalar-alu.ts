/** SOP1, SOP2, SOPC, SOPK and SOPP. */
import { Format, Role } from "../../isa/instruction-info.ts";
import { M0 } from "../../isa/registers.ts";
import type { Bits, Form, FormatDescription } from "../form.ts";
import { constant, keyword, value } from "../pieces.ts";
import { RegisterCodes } from "../register-codes.ts";
import { branchTarget, immediateSyntax } from "./scalar-immediates.ts";

function describeText(form: Form): void {
  const { operands, name } = form.info;
  const pieces = operands.flatMap(({ role, tiedTo }, index) => {
    if (tiedTo >= 0) return [];
    if (role === Role.Simm16) return [immediateSyntax(form.info.stem, form.info.format)(index, form)];
    return [(role === Role.Target ? branchTarget : role === Role.Constant ? constant : value)(index, form)];
  });
  // These have the register last in MIR and first in text, or the other way round.
  const isReversed = name.startsWith("S_SETREG") || name.startsWith("S_SUBVECTOR");
  form.operands.push(...(isReversed ? pieces.reverse() : pieces));
  if (name.endsWith("_M0")) {
    form.operands.push(keyword("m0"));
    form.fix(0, 8, new RegisterCodes(form.target).codeOf(M0));
  }
}

function format(match: number, markBits: number, opcode: Bits, fields: (form: Form) => void): FormatDescription {
  return {
    header: () => ({ words: 1, match, mask: -1 << (32 - markBits), opcode: [opcode] }),
    describe(form) {
      form.field(Role.Sdst, 16, 7);
      fields(form);
      form.constantField(form.info.slot[Role.Constant]);
      describeText(form);
    },
  };
}

function sources(form: Form): void {
  form.field(Role.Src0, 0, 8);
  form.field(Role.Src1, 8, 8);
  form.field(Role.Simm16, form.has(Role.Src0) ? 8 : 0, form.has(Role.Src0) ? 4 : 8);
}

function immediate(form: Form): void {
  form.field(Role.Simm16, 0, form.info.stem === "S_SET_GPR_IDX_MODE" ? 4 : 16);
  form.signedField(Role.Target, 0, 16);
}

export const scalarAluFormats = {
  [Format.Sop2]: format(0x80000000, 2, [23, 7], sources),
  [Format.Sopk]: format(0xb0000000, 4, [23, 5], immediate),
  [Format.Sop1]: format(0xbe800000, 9, [8, 8], sources),
  [Format.Sopc]: format(0xbf000000, 9, [16, 7], sources),
  [Format.Sopp]: format(0xbf800000, 9, [16, 7], immediate),
};
