/** SMRD and SMEM. */
import { Role } from "../../../isa/instruction-info.ts";
import { hasLiteralOffset } from "../../../isa/memory/offsets.ts";
import type { Form, FormatDescription } from "../../form.ts";
import { hex, integer, named, value } from "../../pieces.ts";
import { anyOffset, header, hintAndScope, nullCode, offsetField, policyFlags } from "./parts.ts";

function describeSmrd(form: Form): void {
  form.field(Role.Sdst, 15, 7);
  form.field(Role.Saddr, 9, 6, 1);
  form.field(Role.Srsrc, 9, 6, 1);
  form.field(Role.Soffset, 0, 8);
  if (hasLiteralOffset(form.info)) {
    form.words = 2;
    form.fix(0, 8, 255);
    form.field(Role.Offset, 32, 32);
  } else if (form.has(Role.Offset)) {
    form.fix(8, 1, 1);
    form.field(Role.Offset, 0, 8);
  }
}

function describeSmem(form: Form): void {
  const { generation } = form.target;
  const hasRegister = form.has(Role.Soffset);
  const hasConstant = form.has(Role.Offset);
  form.field(Role.Saddr, 0, 6, 1);
  form.field(Role.Srsrc, 0, 6, 1);
  form.field(form.has(Role.Sdst) ? Role.Sdst : Role.Vdata, 6, 7);
  offsetField(form, 32, generation === 8 ? 20 : generation < 12 ? 21 : 24);
  if (generation < 10) {
    form.fix(17, 1, Number(hasConstant));
    form.fix(14, 1, Number(hasConstant && hasRegister));
    form.field(Role.Soffset, hasConstant ? 57 : 32, 7);
  } else if (hasRegister) form.field(Role.Soffset, 57, 7);
  else if (hasConstant) form.fix(57, 7, nullCode(form));

  if (generation >= 12) hintAndScope(form, 21, 2);
  else policyFlags(form, generation === 11 ? { glc: 14, dlc: 13 } : { glc: 16, dlc: 14 });
}

const offset = anyOffset((bytes) => (bytes < 0 ? `-${hex(-bytes)}` : hex(bytes)));
const smallNumber = integer(0, 127, (number) => (number > 64 ? hex(number) : `${number}`));

function describeText(form: Form): void {
  const { slot, operands, stem } = form.info;
  if (stem.includes("PREFETCH")) {
    const makers = { [Role.Offset]: offset, [Role.Vdata]: smallNumber } as Record<number, typeof value | undefined>;
    for (const { role } of operands) form.operand(role, makers[role] ?? value);
    return;
  }
  form.operand(form.has(Role.Sdst) ? Role.Sdst : Role.Vdata, stem.includes("PROBE") ? smallNumber : value);
  for (const role of [Role.Saddr, Role.Srsrc, Role.Soffset]) form.operand(role, value);
  if (!form.has(Role.Soffset)) form.operand(Role.Offset, form.target.generation < 8 ? anyOffset(hex) : offset);
  else if (form.has(Role.Offset)) {
    const piece = named("offset", offset, true)(slot[Role.Offset], form);
    if (form.target.generation >= 12) form.modifiers.push(piece);
    else form.requiredModifier(piece);
  } else if (form.target.generation >= 12) {
    // GFX12 always shows the constant, so its text and its bits both read back as the form that has one.
    form.modifiers.push({ print: () => "offset:0x0", parse: () => false });
  }
}

export const scalarMemory: FormatDescription = {
  header({ generation }) {
    if (generation < 8) return header(0x18, 1, [[22, 5]], 5);
    return header(generation < 10 ? 0x30 : 0x3d, 2, [generation < 12 ? [18, 8] : [13, 6]]);
  },
  describe(form) {
    const { generation } = form.target;
    describeText(form);
    if (generation < 8) describeSmrd(form);
    else describeSmem(form);
    if (generation >= 12 && form.has(Role.Soffset) && !form.has(Role.Offset)) form.accepts = () => false;
  },
};
