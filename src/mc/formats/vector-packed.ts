/** VOP3P, whose second use is for matrix instructions, and VOPD. */
import { Format, Role, SourceModifier, Trait, ValueType } from "../../isa/instruction-info.ts";
import { pick } from "../../isa/instruction-sets.ts";
import type { MatrixRow } from "../../isa/instructions/matrix.ts";
import type { DualHalf, DualRow } from "../../isa/instructions/vector-dual.ts";
import { classFiles } from "../../isa/register-classes.ts";
import { File } from "../../isa/registers.ts";
import { mnemonicOf } from "../../isa/table.ts";
import { Char } from "../cursor.ts";
import type { Form, FormatDescription, Piece } from "../form.ts";
import { constant, flag, integer, named, value } from "../pieces.ts";
import { ACCUMULATOR_BIT } from "../register-codes.ts";
import { describeDpp, describeOperands } from "./vector-alu.ts";
import { bitList, type OperandBit } from "./vector-modifiers.ts";

const SOURCES = [0, 1, 2];
const OP_SEL_HI = [59, 60, 14];

function describeMfma(form: Form): void {
  const { info, target } = form;
  const files = classFiles(info.operands[0].regClass);
  form.field(Role.Cbsz, 8, 3);
  form.field(Role.Abid, 11, 4);
  form.field(Role.Blgp, 61, 3);
  form.field(Role.Src0, 59, 1, ACCUMULATOR_BIT);
  form.field(Role.Src1, 60, 1, ACCUMULATOR_BIT);
  if (files & File.Vector && files & File.Accumulator) form.field(Role.Vdst, 15, 1, ACCUMULATOR_BIT);
  else form.fix(15, 1, target.hasUnifiedRegisterFile && files === File.Accumulator ? 1 : 0);
  form.modifier(Role.Cbsz, named("cbsz", integer(0, 7)));
  form.modifier(Role.Abid, named("abid", integer(0, 15)));
  if ((info.row as MatrixRow).shape.sum === "F64" && target.hasDoubleRateMfma) {
    form.modifier(Role.Blgp, (index) =>
      bitList(
        "neg",
        SOURCES.map((bit) => [index, 1 << bit]),
      ),
    );
  } else form.modifier(Role.Blgp, named("blgp", integer(0, 7)));
}

function describePacked(form: Form): void {
  const { slot, operands, traits } = form.info;
  const isMix = operands[slot[Role.Src0Modifiers]]?.type === ValueType.F32;
  const isSparse = form.has(Role.Old) && traits & Trait.Wmma;
  const sources = SOURCES.filter((index) => form.has(Role.Src0 + index));
  const list = (role: Role, name: string, mask: SourceModifier, places: readonly number[], usual: 0 | 1 = 0): void => {
    for (const at of places) form.fix(at, 1, usual);
    if (!form.has(role) && !isMix) return;
    // Factors of 8-bit floats have no signs to change.
    const first = traits & Trait.Dot && !form.has(Role.OpSel) ? 2 : 0;
    const bits = sources.map((index): OperandBit => [index < first ? -1 : slot[Role.Src0Modifiers + index], mask]);
    for (const [index, [operand]] of bits.entries()) {
      if (operand < 0) continue;
      form.operandField(operand, places[index], 1, Math.log2(mask));
      form.defaults[operand] |= usual * mask;
    }
    if (form.has(role)) form.modifiers.push(bitList(name, bits, usual));
  };
  list(Role.OpSel, "op_sel", SourceModifier.OpSel, [11, 12, 13]);
  list(Role.OpSelHi, "op_sel_hi", SourceModifier.OpSelHi, OP_SEL_HI, isMix ? 0 : 1);
  for (const index of SOURCES)
    if (!form.has(Role.OpSelHi) || !sources.includes(index)) form.ignore(OP_SEL_HI[index], 1);
  if (isSparse) {
    const { depth } = (form.info.row as MatrixRow).shape;
    const keys = (form.target.waveSize * 32) / (16 * depth);
    form.field(Role.IndexKey, 11, Math.log2(keys));
    form.modifier(Role.IndexKey, named("index_key", integer(0, keys - 1)));
  }
  list(Role.NegLo, "neg_lo", SourceModifier.Neg, [61, 62, 63]);
  list(Role.NegHi, "neg_hi", SourceModifier.NegHi, [8, 9, 10]);
  form.field(Role.Clamp, 15, 1);
  form.modifier(Role.Clamp, flag("clamp"));
}

const packed: FormatDescription = {
  header({ generation, hasPackedMath }) {
    if (!hasPackedMath) return undefined;
    return { words: 2, match: generation < 10 ? 0xd3800000 : 0xcc000000, mask: 0xff800000, opcode: [[16, 7]] };
  },
  describe(form) {
    const { info, target } = form;
    const isDpp = (info.traits & Trait.Dpp) !== 0;
    form.field(Role.Vdst, 0, 8);
    for (const index of SOURCES.slice(isDpp ? 1 : 0)) form.field(Role.Src0 + index, 32 + 9 * index, 9);
    describeOperands(form);
    if (info.traits & Trait.Mfma) describeMfma(form);
    else describePacked(form);
    if (isDpp) describeDpp(form, 32);
    else form.mnemonic = mnemonicOf(info, target);
  },
};

/** Places one half's fields, and returns its text. */
function describeHalf(form: Form, { operands }: DualHalf, at: number): Piece[] {
  return operands.flatMap((index) => {
    const { role } = form.info.operands[index];
    if (role === Role.Src0) form.operandField(index, at, 9);
    if (role === Role.Src1) form.operandField(index, at + 9, 8);
    if (role === Role.Constant) {
      form.constantField(index);
      return [constant(index, form)];
    }
    return role === Role.Src2 ? [] : [value(index, form)];
  });
}

function secondHalf(mnemonics: readonly string[], pieces: readonly Piece[]): Piece {
  const opening = `:: ${mnemonics[0]} `;
  return {
    print(inst, expressionText) {
      let text = opening + pieces[0].print(inst, expressionText);
      for (let i = 1; i < pieces.length; i++) text += `, ${pieces[i].print(inst, expressionText)}`;
      return text;
    },
    parse(reader) {
      const { cursor } = reader;
      if (!cursor.eat(Char.Colon) || !cursor.eat(Char.Colon)) return false;
      if (!mnemonics.some((mnemonic) => cursor.eatWord(mnemonic))) return reader.reject("invalid VOPDY instruction");
      return pieces.every((piece, index) => (index === 0 || reader.expect(Char.Comma)) && piece.parse(reader));
    },
  };
}

const dual: FormatDescription = {
  header: ({ hasDualIssue }) =>
    hasDualIssue ? { words: 2, match: 0xc8000000, mask: 0xfc000000, opcode: [[17, 9]] } : undefined,
  describe(form) {
    const [x, y] = (form.info.row as DualRow).halves;
    form.operandField(0, 56, 8);
    // One result is even and the other odd, so the lowest bit of Y's is left out.
    form.operandField(1, 49, 7, 1);
    form.recodings.push({ operand: 1, toFields: (code) => code, toCode: (bits, codes) => bits | (~codes[0] & 1) });
    form.operands.push(...describeHalf(form, x, 0));
    const mnemonics = [pick(y.mnemonics, form.target.instructionSet) ?? "", ...Object.values(y.mnemonics)];
    form.requiredModifier(secondHalf(mnemonics, describeHalf(form, y, 32)));
  },
};

export const vectorPackedFormats = { [Format.Vop3p]: packed, [Format.Vopd]: dual };
