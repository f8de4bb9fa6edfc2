/** VOP1, VOP2, VOPC and VOP3, with the SDWA and DPP words that may follow them. */
import { Format, Role, SourceModifier, Trait, ValueType } from "../../isa/instruction-info.ts";
import type { VectorRow } from "../../isa/instructions/vector-encodings.ts";
import { SdwaSelect, SdwaUnused } from "../../isa/packed-fields.ts";
import { Unit, VCC } from "../../isa/registers.ts";
import { mnemonicOf } from "../../isa/table.ts";
import type { Bits, Form, FormatDescription } from "../form.ts";
import { choice, constant, flag, hex, integer, named } from "../pieces.ts";
import {
  bitList,
  dpp8Lanes,
  dppControl,
  impliedVcc,
  modifiedSource,
  numberedFlag,
  type OperandBit,
  outputModifier,
} from "./vector-modifiers.ts";

/** Codes of the first source that say which word follows. */
enum Extension {
  /** Plus 1, or plus 2 to fetch from inactive lanes. */
  Dpp8 = 0xe8,
  Sdwa = 0xf9,
  Dpp = 0xfa,
}

const VECTOR_BIT = 0x100;
const SOURCES = [0, 1, 2];

/** Results and sources, in MIR's order. A tied input is not written, unless it is the first source. */
export function describeOperands(form: Form): void {
  const { operands, implicitDefs, implicitUses, slot, traits } = form.info;
  const isShort = form.info.format <= Format.Vopc;
  const writesVcc = isShort && implicitDefs.includes(VCC) && slot[Role.Sdst] < 0;
  for (const [index, { role, tiedTo }] of operands.entries()) {
    if (role === Role.Src0 && writesVcc) form.operands.push(impliedVcc(form));
    const isWritten = tiedTo < 0 || role === Role.Src0 || (traits & (Trait.Mfma | Trait.Wmma) && role === Role.Src2);
    if (role === Role.Constant) form.operands.push(constant(index, form));
    else if (role >= Role.Vdst && role <= Role.Src2 && isWritten) form.operands.push(modifiedSource(index, form));
  }
  if (isShort && implicitUses.includes(VCC)) form.operands.push(impliedVcc(form));
}

/** Places the bits of a source's modifiers that its text can show. */
function signFields(form: Form, index: number, negAt: number, absAt: number, signExtendAt = negAt): void {
  const role = Role.Src0Modifiers + index;
  const type = form.info.operands[form.info.slot[role]]?.type;
  if (type === ValueType.I32) form.field(role, signExtendAt, 1);
  if (type !== ValueType.F32) return;
  form.field(role, negAt, 1);
  if (absAt >= 0) form.field(role, absAt, 1, 1);
}

/** Moves the first source from bit `sourceAt` to a DPP word at the end. */
export function describeDpp(form: Form, sourceAt: number): void {
  const at = 32 * form.words++;
  const { slot } = form.info;
  form.field(Role.Src0, at, 8);
  if (form.has(Role.Dpp8)) {
    form.fix(sourceAt, 9, Extension.Dpp8);
    form.field(Role.FetchInactive, sourceAt, 2);
    form.recode(
      Role.FetchInactive,
      (code) => code + 1,
      (bits) => (bits === 3 ? -1 : bits - 1),
    );
    form.field(Role.Dpp8, at + 8, 24);
    form.requiredModifier(dpp8Lanes(slot[Role.Dpp8], form));
    form.modifier(Role.FetchInactive, numberedFlag("fi", 1));
    return;
  }
  form.fix(sourceAt, 9, Extension.Dpp);
  form.field(Role.DppControl, at + 8, 9);
  form.field(Role.BoundControl, at + 19, 1);
  form.field(Role.BankMask, at + 24, 4);
  form.field(Role.RowMask, at + 28, 4);
  form.defaults[slot[Role.RowMask]] = form.defaults[slot[Role.BankMask]] = 0xf;
  form.requiredModifier(dppControl(slot[Role.DppControl], form));
  form.modifier(Role.RowMask, named("row_mask", integer(0, 15, hex), true));
  form.modifier(Role.BankMask, named("bank_mask", integer(0, 15, hex), true));
  form.modifier(Role.BoundControl, numberedFlag("bound_ctrl", 1));
  if (form.target.hasDpp8) {
    form.field(Role.BoundControl, at + 18, 1, 1);
    form.modifier(Role.BoundControl, numberedFlag("fi", 2));
  }
}

const SELECTS = choice(["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"]);
const UNUSED = choice(["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"]);

function describeSdwa(form: Form): void {
  const { info, target } = form;
  form.words = 2;
  form.fix(0, 9, Extension.Sdwa);
  for (const [index, registerAt] of [32, 9].entries()) {
    const [role, at] = [Role.Src0 + index, 48 + 8 * index];
    form.field(role, registerAt, 8);
    form.field(Role.Src0Sel + index, at, 3);
    signFields(form, index, at + 4, at + 5, at + 3);
    if (target.hasScalarSdwa) form.field(role, at + 7, 1, 8);
    form.recode(
      role,
      (code) => code ^ VECTOR_BIT,
      (bits) => bits ^ VECTOR_BIT,
    );
  }
  // The highest bit says that the others name a register. Without it, the result is VCC.
  if (target.hasScalarSdwa) form.field(Role.Sdst, 40, 7);
  form.field(Role.Sdst, 47, 1, 7);
  form.recode(
    Role.Sdst,
    (code) => (code === Unit.VccLo ? 0 : code | 0x80),
    (bits) => (bits < 0x80 ? Unit.VccLo : target.hasScalarSdwa ? bits - 0x80 : -1),
  );
  if (info.format !== Format.Vopc || !target.hasScalarSdwa) {
    form.field(Role.Clamp, 45, 1);
    form.modifier(Role.Clamp, flag("clamp"));
  }
  if (target.hasScalarSdwa) {
    form.field(Role.Omod, 46, 2);
    form.modifier(Role.Omod, outputModifier);
  }
  if (info.format !== Format.Vopc && !form.has(Role.DstSel)) form.fix(40, 3, SdwaSelect.Dword);
  form.field(Role.DstSel, 40, 3);
  form.field(Role.DstUnused, 43, 2);
  const fields = { dst_sel: Role.DstSel, dst_unused: Role.DstUnused, src0_sel: Role.Src0Sel, src1_sel: Role.Src1Sel };
  for (const [name, role] of Object.entries(fields)) {
    if (!form.has(role)) continue;
    form.defaults[info.slot[role]] = role === Role.DstUnused ? SdwaUnused.Preserve : SdwaSelect.Dword;
    form.modifier(role, named(name, role === Role.DstUnused ? UNUSED : SELECTS, true));
  }
}

function describeShort(form: Form): void {
  const { info } = form;
  const { traits, operands } = info;
  form.field(form.has(Role.Vdst) || info.format === Format.Vopc ? Role.Vdst : Role.Sdst, 17, 8);
  describeOperands(form);
  if (traits & Trait.Sdwa) describeSdwa(form);
  else {
    if (operands[info.slot[Role.Src1]]?.tiedTo === -1) form.field(Role.Src1, 9, 8);
    if (traits & Trait.Dpp) describeDpp(form, 0);
    else form.field(Role.Src0, 0, 9);
  }
  if (form.has(Role.DppControl)) for (const index of [0, 1]) signFields(form, index, 52 + 2 * index, 53 + 2 * index);
  form.constantField(form.info.slot[Role.Constant]);
  chooseMnemonic(form);
}

/** The suffix is printed where it tells two encodings apart, except that compares go without some. */
function chooseMnemonic(form: Form): void {
  const { info, target } = form;
  const { hasTwin } = info.row as Partial<VectorRow>;
  let hasSuffix = hasTwin?.(target.instructionSet) && info.operands.length > 0;
  if (info.stem === "V_PK_FMAC_F16") hasSuffix = target.hasAgprs;
  if (info.traits & Trait.Dpp) hasSuffix = info.format !== Format.Vopc;
  if (info.traits & Trait.Sdwa) hasSuffix = info.format !== Format.Vopc || target.hasScalarSdwa;
  if (!hasSuffix) form.mnemonic = mnemonicOf(info, target);
}

/** `op_sel` has a bit for each source, and then one for the result. */
function describeHalfSelectors(form: Form): void {
  const { slot, stem, operands, traits } = form.info;
  const bits: OperandBit[] = [];
  const add = (operand: number, mask: SourceModifier, at: number): void => {
    bits.push([operand, mask]);
    if (operand >= 0) form.operandField(operand, at, 1, Math.log2(mask));
  };
  const isPermute = stem.startsWith("V_PERMLANE");
  for (const index of SOURCES.slice(0, isPermute ? 2 : 3)) {
    if (!form.has(Role.Src0Modifiers + index)) break;
    // A dot product reads both halves of its factors, and an accumulator is the half that the result is.
    const isImplied = index < 2 ? traits & Trait.Dot : operands[slot[Role.Src2]].tiedTo >= 0 && form.has(Role.Omod);
    add(isImplied ? -1 : slot[Role.Src0Modifiers + index], SourceModifier.OpSel, 11 + index);
  }
  if (!isPermute) add(slot[Role.Src0Modifiers], SourceModifier.ResultOpSel, 14);
  form.modifiers.push(bitList("op_sel", bits));
}

function describeByteSelector(form: Form): void {
  // A source's byte number has its bits in reverse; a result's comes after the sources' bits.
  const [low, high] = form.has(Role.Src1) ? [13, 14] : [12, 11];
  form.field(Role.ByteSel, low, 1);
  form.field(Role.ByteSel, high, 1, 1);
  form.modifier(Role.ByteSel, named("byte_sel", integer(0, 3)));
}

function describeLong(form: Form): void {
  const { info, target } = form;
  const { slot, operands, traits } = info;
  const hasTwoResults = form.has(Role.Vdst) && form.has(Role.Sdst);
  form.field(Role.Vdst, 0, 8);
  form.field(Role.Sdst, hasTwoResults ? 8 : 0, hasTwoResults ? 7 : 8);
  if (info.defCount === 0 && info.stem.startsWith("V_CMPX")) {
    form.fix(0, 8, Unit.ExecLo);
    form.ignore(0, 8);
  }
  for (const index of SOURCES) {
    const isEncoded = operands[slot[Role.Src0 + index]]?.tiedTo === -1 && !(index === 0 && traits & Trait.Dpp);
    if (isEncoded) form.field(Role.Src0 + index, 32 + 9 * index, 9);
    signFields(form, index, 61 + index, hasTwoResults ? -1 : 8 + index);
  }
  if (target.hasIntegerClamp || !hasTwoResults) form.field(Role.Clamp, target.generation < 8 ? 11 : 15, 1);
  form.field(Role.Omod, 59, 2);

  describeOperands(form);
  if (form.has(Role.OpSel)) describeHalfSelectors(form);
  if (form.has(Role.ByteSel)) describeByteSelector(form);
  form.modifier(Role.Clamp, flag("clamp"));
  form.modifier(Role.Omod, outputModifier);
  if (traits & Trait.Dpp) describeDpp(form, 32);
  chooseMnemonic(form);
}

function short(match: number, markBits: number, opcode: Bits): FormatDescription {
  return {
    header: () => ({ words: 1, match, mask: -1 << (32 - markBits), opcode: [opcode] }),
    describe: describeShort,
  };
}

const long: FormatDescription = {
  header: ({ generation }) => ({
    words: 2,
    match: generation < 10 ? 0xd0000000 : 0xd4000000,
    mask: 0xfc000000,
    opcode: [generation < 8 ? [17, 9] : [16, 10]],
  }),
  describe: describeLong,
};

export const vectorAluFormats = {
  [Format.Vop2]: short(0x00000000, 1, [25, 6]),
  [Format.Vopc]: short(0x7c000000, 7, [17, 8]),
  [Format.Vop1]: short(0x7e000000, 7, [9, 8]),
  [Format.Vop3]: long,
};
