/** VINTRP and its VOP3 form; from GFX11, VINTERP and the direct LDS loads. */
import { Immediates, Role } from "../../../isa/instruction-info.ts";
import type { Form, FormatDescription } from "../../form.ts";
import { choice, integer, named, type PieceMaker, value } from "../../pieces.ts";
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
