/** EXP. A compressed export has two sources of two halves each, and its text names each source twice. */
import { Role } from "../../../isa/instruction-info.ts";
import { exportTargetNames } from "../../../isa/memory/exports.ts";
import { type Reg, vgpr } from "../../../isa/registers.ts";
import { Char } from "../../cursor.ts";
import type { Form, FormatDescription, Piece } from "../../form.ts";
import { McKind } from "../../instruction.ts";
import { flag, keyword } from "../../pieces.ts";
import { registerName } from "../../register-codes.ts";
import { header } from "./parts.ts";

/** The operands, in MIR's order. */
enum Index {
  Target = 0,
  Source = 1,
  Compressed = 6,
  Enabled = 7,
}

/** No comma follows the target, so it is one piece with the sources. */
function targetAndSources(form: Form): Piece {
  const names = exportTargetNames(form.target);
  return {
    print({ values }) {
      let text = names[values[Index.Target]] ?? `invalid_target_${values[Index.Target]}`;
      for (let n = 0; n < 4; n++) {
        const source = values[Index.Source + (values[Index.Compressed] ? n >> 1 : n)] as Reg;
        text += `${n === 0 ? " " : ", "}${values[Index.Enabled] & (1 << n) ? registerName(source) : "off"}`;
      }
      return text;
    },
    parse(reader) {
      const { cursor, inst } = reader;
      const start = cursor.start();
      if (!reader.store(Index.Target, names.indexOf(cursor.word())) || inst.values[Index.Target] < 0) {
        return reader.reject("exp target is not supported on this GPU", start);
      }
      for (let n = 0; n < 4; n++) {
        cursor.eat(Char.Comma);
        if (cursor.eatWord("off")) inst.set(Index.Source + n, McKind.Register, vgpr(0));
        else if (reader.value(Index.Source + n)) inst.values[Index.Enabled] |= 1 << n;
        else return false;
      }
      return true;
    },
  };
}

const compressed: Piece = {
  print: ({ values }) => (values[Index.Compressed] ? "compr" : ""),
  parse({ cursor, inst: { values } }) {
    if (!cursor.eatWord("compr")) return false;
    values[Index.Compressed] = 1;
    values[Index.Source + 1] = values[Index.Source + 2];
    return true;
  },
};

/** Keeps of the operands only what the text shows, so that both routes to bytes agree. */
function dropUnused(codes: Int32Array): void {
  let used = codes[Index.Enabled];
  if (codes[Index.Compressed]) {
    codes[Index.Enabled] = (used & 0b0101) * 3;
    used = (used & 1) | ((used >> 1) & 2);
  }
  for (let n = 0; n < 4; n++) if (!(used & (1 << n))) codes[Index.Source + n] = 0;
}

export const shaderExport: FormatDescription = {
  header: ({ generation }) => header(generation === 8 || generation === 9 ? 0x31 : 0x3e, 2, []),
  describe(form) {
    const mark = (part: string, word: string, at: number): void => {
      if (!form.info.name.includes(part)) return;
      form.fix(at, 1, 1);
      form.requiredModifier(keyword(word));
    };
    form.field(Role.Enabled, 0, 4);
    form.field(Role.ExportTarget, 4, 6);
    for (let n = 0; n < 4; n++) form.operandField(Index.Source + n, 32 + 8 * n, 8);
    form.operands.push(targetAndSources(form));
    form.adjustCodes = dropUnused;
    mark("DONE", "done", 11);
    mark("ROW", "row_en", 13);
    if (form.target.generation >= 11) return;
    form.field(Role.Compressed, 10, 1);
    form.field(Role.ValidMask, 12, 1);
    form.modifiers.push(compressed);
    form.modifier(Role.ValidMask, flag("vm"));
  },
};
