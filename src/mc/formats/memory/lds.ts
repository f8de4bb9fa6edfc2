/** DS. */
import { Role } from "../../../isa/instruction-info.ts";
import { isAlwaysGds } from "../../../isa/instructions/memory/lds.ts";
import type { FormatDescription } from "../../form.ts";
import { flag, keyword, named, value } from "../../pieces.ts";
import { accumulatorField, anyOffset, header } from "./parts.ts";
import { swizzle } from "./swizzle.ts";

const hasShiftedOpcode = (generation: number): boolean => generation === 8 || generation === 9;

export const dataShare: FormatDescription = {
  header: ({ generation }) => header(0x36, 2, [[hasShiftedOpcode(generation) ? 17 : 18, 8]]),
  describe(form) {
    const { stem } = form.info;
    form.field(Role.Vaddr, 32, 8);
    // Wave synchronisation has no address, and keeps its data in that field.
    form.field(Role.Vdata, stem.startsWith("DS_GWS") ? 32 : 40, 8);
    form.field(Role.Data1, 48, 8);
    form.field(Role.Vdst, 56, 8);
    accumulatorField(form, 25);
    for (const role of [Role.Vdst, Role.Vaddr, Role.Vdata, Role.Data1]) form.operand(role, value);

    if (form.has(Role.Offset1)) {
      form.field(Role.Offset, 0, 8);
      form.field(Role.Offset1, 8, 8);
      form.modifier(
        Role.Offset,
        named(
          "offset0",
          anyOffset((offset) => `${offset & 0xff}`),
        ),
      );
      form.modifier(
        Role.Offset1,
        named(
          "offset1",
          anyOffset((offset) => `${offset & 0xff}`),
        ),
      );
    } else {
      form.field(Role.Offset, 0, 16);
      form.modifier(
        Role.Offset,
        named("offset", stem === "DS_SWIZZLE_B32" ? swizzle : anyOffset((offset) => `${offset & 0xffff}`)),
      );
    }

    const gds = hasShiftedOpcode(form.target.generation) ? 16 : 17;
    if (isAlwaysGds(stem)) {
      form.fix(gds, 1, 1);
      form.modifiers.push(keyword("gds"));
    } else if (form.target.hasGds) form.field(Role.Gds, gds, 1);
    form.modifier(Role.Gds, flag("gds"));
  },
};
