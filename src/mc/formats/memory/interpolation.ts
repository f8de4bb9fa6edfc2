/** VINTRP and its VOP3 form; from GFX11, VINTERP and the direct LDS loads. */
import { Immediates, Role, SourceModifier } from "../../../isa/instruction-info.ts";
import type { Form, FormatDescription } from "../../form.ts";
import { choice, flag, integer, named, type PieceMaker, value } from "../../pieces.ts";
import { bitList, modifiedSource, type OperandBit, outputModifier } from "../vector-modifiers.ts";
import { header } from "./parts.ts";

const MAX_ATTRIBUTE = 63;

/** `attr3.y`: this operand, and the channel after it. */
const attribute: PieceMaker = (index) => ({
  print: ({ values }) => `attr${values[index]}.${"xyzw"[values[index + 1] & 3]}`,
  parse(reader) {
    const start = reader.cursor.start();
    const match = /^attr(\d+)\.([xyzw])$/.exec(reader.cursor.word());
    if (!match || Number(match[1]) > MAX_ATTRIBUTE) return reader.reject("invalid interpolation attribute", start);
    return reader.store(index, Number(match[1])) && reader.store(index + 1, "xyzw".indexOf(match[2]));
  },
});

const vertexValue = choice(["p10", "p20", "p0"]);

const isMove = ({ info }: Form): boolean => info.operands[info.slot[Role.Src0]].immediates === Immediates.Field;

function attributeFields(form: Form): void {
  form.field(Role.Channel, 8, 2);
  form.field(Role.Attribute, 10, 6);
  form.operand(Role.Attribute, attribute);
}

export const interpolation: FormatDescription = {
  header({ generation }) {
    return generation >= 11 ? undefined : header(generation === 8 || generation === 9 ? 0x35 : 0x32, 1, [[16, 2]]);
  },
  describe(form) {
    // There is no other size to tell it from.
    if (form.target.generation < 8) form.mnemonic = form.info.stem.toLowerCase();
    form.field(Role.Src0, 0, 8);
    form.field(Role.Vdst, 18, 8);
    form.operand(Role.Vdst, value);
    form.operand(Role.Src0, isMove(form) ? vertexValue : value);
    attributeFields(form);
  },
};

export const directLoad: FormatDescription = {
  header: ({ generation }) => (generation >= 11 ? header(0xce, 1, [[20, 2]], 8) : undefined),
  describe(form) {
    form.field(Role.Vdst, 0, 8);
    form.operand(Role.Vdst, value);
    attributeFields(form);
    form.field(Role.Wait, 16, 4);
    form.field(Role.WaitForSources, 23, 1);
    form.modifier(Role.Wait, named(form.has(Role.WaitForSources) ? "wait_va_vdst" : "wait_vdst", integer(0, 15), true));
    form.modifier(Role.WaitForSources, named("wait_vm_vsrc", integer(0, 1), true));
  },
};

/** The attribute takes the first source's field, so the barycentric coordinate is in the second's. */
export const longInterpolation: FormatDescription = {
  header: ({ generation }) =>
    generation < 8 || generation > 10 ? undefined : header(generation < 10 ? 0x34 : 0x35, 2, [[16, 10]]),
  describe(form) {
    form.field(Role.Vdst, 0, 8);
    form.field(Role.Clamp, 15, 1);
    form.field(Role.Attribute, 32, 6);
    form.field(Role.Channel, 38, 2);
    form.field(Role.High, 40, 1);
    form.field(Role.Src0, 41, 9);
    form.field(Role.Src2, 50, 9);
    form.field(Role.Omod, 59, 2);
    for (const [n, role] of [Role.Src0Modifiers, Role.Src2Modifiers].entries()) {
      form.field(role, 62 + n, 1);
      form.field(role, 9 + n, 1, 1);
    }
    form.operand(Role.Vdst, value);
    form.operand(Role.Src0, isMove(form) ? vertexValue : modifiedSource);
    form.operand(Role.Attribute, attribute);
    form.operand(Role.Src2, modifiedSource);
    form.modifier(Role.High, flag("high"));
    form.modifier(Role.Clamp, flag("clamp"));
    form.modifier(Role.Omod, outputModifier);
  },
};

export const registerInterpolation: FormatDescription = {
  header: ({ generation }) => (generation >= 11 ? header(0xcd, 2, [[16, 7]], 8) : undefined),
  describe(form) {
    const modifiers = [Role.Src0Modifiers, Role.Src1Modifiers, Role.Src2Modifiers].map((role) => form.info.slot[role]);
    form.field(Role.Vdst, 0, 8);
    form.field(Role.Wait, 8, 3);
    form.field(Role.Clamp, 15, 1);
    form.operand(Role.Vdst, value);
    for (const [n, index] of modifiers.entries()) {
      form.operandField(index, 61 + n, 1);
      form.operandField(index + 1, 32 + 9 * n, 9);
      form.operands.push(modifiedSource(index + 1, form));
    }
    form.modifier(Role.Clamp, flag("clamp"));
    if (form.has(Role.OpSel)) {
      // The fourth bit, for the result, is kept with the first source.
      const bits: OperandBit[] = [...modifiers.map((index): OperandBit => [index, 4]), [modifiers[0], 8]];
      for (const [n, [index, mask]] of bits.entries()) form.operandField(index, 11 + n, 1, Math.log2(mask));
      form.modifiers.push(bitList("op_sel", bits));
    }
    form.modifier(Role.Wait, named("wait_exp", integer(0, 7), true));
    form.accepts = (inst) => modifiers.every((index) => !(inst.values[index] & SourceModifier.Abs));
  },
};
