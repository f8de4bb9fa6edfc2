/** Instructions to machine words. */

import { ConstantCode, constantCode, literalWord } from "../isa/constants.ts";
import { Immediates, Role } from "../isa/instruction-info.ts";
import type { Reg } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { intTable } from "../support/tables.ts";
import { type Catalog, catalogOf } from "./catalog.ts";
import { type Form, MAX_WORDS } from "./form.ts";
import { MAX_OPERANDS, type McInstruction, McKind } from "./instruction.ts";

/** How an expression's value goes into the encoding, where zeros are left for it. */
export enum Fixup {
  None,
  /** The low 16 bits of a word: the signed distance in words from the end of that word. */
  Branch,
  /** A whole word. */
  Literal,
}

export class InstructionEncoder {
  /** What the last instruction left open. It has at most one expression. */
  fixup: Fixup = Fixup.None;
  /** The word that it concerns, counted from the instruction's first. */
  fixupWord = 0;
  /** The value of the `McKind.Expression` operand. */
  fixupExpression = 0;

  private readonly catalog: Catalog;
  private readonly codes = intTable(MAX_OPERANDS);
  private readonly scratch = intTable(MAX_WORDS);

  constructor(private readonly target: Target) {
    this.catalog = catalogOf(target);
  }

  /** Writes a valid instruction at `words[at]`, where there must be room for `MAX_WORDS`. Returns how many it took. */
  encode(inst: McInstruction, words: Int32Array | Uint32Array, at: number): number {
    const form = this.catalog.form(inst.opcode);
    const { fields, fixed } = form;
    const { operands } = form.info;
    const { codes } = this;
    let length = form.words;
    for (let i = 0; i < length; i++) words[at + i] = fixed[i];
    this.fixup = Fixup.None;

    for (let i = 0; i < operands.length; i++) {
      const kind = inst.kinds[i];
      const low = inst.values[i];
      const { immediates, type } = operands[i];
      if (kind === McKind.Register) {
        codes[i] = this.catalog.registers.codeOf(low as Reg);
        if (codes[i] < 0) throw new Error(`${this.target.name} lacks operand ${i} of ${form.info.name}`);
      } else if (immediates === Immediates.Field) {
        codes[i] = kind === McKind.Immediate ? low : this.leaveField(form, i, low);
      } else {
        const known = kind === McKind.Immediate;
        codes[i] = known ? constantCode(type, low, inst.highs[i], this.target) : ConstantCode.Literal;
        if (codes[i] !== ConstantCode.Literal) continue;
        if (form.literalWord < 0) length = form.words + 1;
        words[at + length - 1] = known
          ? literalWord(type, low, inst.highs[i])
          : this.leave(Fixup.Literal, length - 1, low);
      }
    }
    form.adjustCodes?.(codes);
    for (let i = 0; i < form.recodings.length; i++) {
      const { operand, toFields } = form.recodings[i];
      codes[operand] = toFields(codes[operand]);
    }
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      words[at + field.word] |= ((codes[field.operand] >> field.from) & field.mask) << field.shift;
    }
    return length;
  }

  /** In bytes. */
  size(inst: McInstruction): number {
    return 4 * this.encode(inst, this.scratch, 0);
  }

  private leaveField(form: Form, operand: number, expression: number): number {
    if (form.info.operands[operand].role === Role.Target) return this.leave(Fixup.Branch, 0, expression);
    return this.leave(Fixup.Literal, form.words - 1, expression);
  }

  private leave(fixup: Fixup, word: number, expression: number): number {
    this.fixup = fixup;
    this.fixupWord = word;
    this.fixupExpression = expression;
    return 0;
  }
}
