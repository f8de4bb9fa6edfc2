/** Machine words to instructions. */
import { ConstantCode, inlineHigh, inlineLow, isInlineCode } from "../isa/constants.ts";
import { type Format, Immediates, ValueType } from "../isa/instruction-info.ts";
import { operandClass } from "../isa/operand-rules.ts";
import { classDwords, classFiles, NO_CLASS } from "../isa/register-classes.ts";
import { File, NO_REG } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { type Catalog, catalogOf } from "./catalog.ts";
import { type Form, type Header, MAX_WORDS } from "./form.ts";
import { formats } from "./formats/index.ts";
import { MAX_OPERANDS, type McInstruction, McKind } from "./instruction.ts";
import { ACCUMULATOR_BIT, fitsClass } from "./register-codes.ts";

interface FormatIndex {
  readonly format: Format;
  readonly header: Header;
  /** By opcode number, for those met so far. */
  readonly forms: (readonly Form[] | undefined)[];
}

const MAX_OPCODES = 1024;
const VECTOR_BIT = 1 << 8;

export class InstructionDecoder {
  private readonly catalog: Catalog;
  private readonly formats: FormatIndex[] = [];
  private readonly words = new Int32Array(MAX_WORDS);
  private readonly codes = new Int32Array(MAX_OPERANDS);
  /** The words of the instruction so far, literal included. */
  private length = 0;

  constructor(private readonly target: Target) {
    this.catalog = catalogOf(target);
    for (const [format, description] of Object.entries(formats)) {
      const header = description.header(target);
      if (header) this.formats.push({ format: Number(format), header, forms: new Array(MAX_OPCODES).fill(undefined) });
    }
    // A format with a short mark lends its highest opcode numbers to those with longer ones.
    this.formats.sort((a, b) => (b.header.mask >>> 0) - (a.header.mask >>> 0));
  }

  /**
   * Fills `inst` from the bytes at `offset`. Returns the instruction's size in bytes, or 0 if there is none.
   * The literal of a 64-bit integer operand is extended with zeros.
   */
  decode(bytes: Uint8Array, offset: number, inst: McInstruction): number {
    const { words } = this;
    const available = Math.min(MAX_WORDS, (bytes.length - offset) >> 2);
    for (let i = 0, at = offset; i < available; i++, at += 4) {
      words[i] = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    }
    for (const index of this.formats) {
      if ((words[0] ^ index.header.match) & index.header.mask) continue;
      const code = this.opcodeNumber(index.header);
      index.forms[code] ??= this.catalog.withCode(index.format, code);
      for (const form of index.forms[code]) {
        if (form.words > available || !this.matches(form) || !this.readOperands(form, inst)) continue;
        if (this.length <= available && (form.accepts?.(inst) ?? true)) return 4 * this.length;
      }
    }
    return 0;
  }

  private opcodeNumber({ opcode }: Header): number {
    let code = 0;
    for (let i = opcode.length - 1; i >= 0; i--) {
      const at = opcode[i][0];
      const width = opcode[i][1];
      code = (code << width) | ((this.words[at >> 5] >>> (at & 31)) & ((1 << width) - 1));
    }
    return code;
  }

  private matches({ words, fixed, free }: Form): boolean {
    for (let i = 0; i < words; i++) if ((this.words[i] ^ fixed[i]) & ~free[i]) return false;
    return true;
  }

  private readOperands(form: Form, inst: McInstruction): boolean {
    const { codes, words } = this;
    const { fields, covered, defaults } = form;
    const { operands } = form.info;
    for (let i = 0; i < operands.length; i++) codes[i] = defaults[i] & ~covered[i];
    for (let i = 0; i < fields.length; i++) {
      const field = fields[i];
      codes[field.operand] |= ((words[field.word] >>> field.shift) & field.mask) << field.from;
    }
    for (const { operand, toCode } of form.recodings) {
      codes[operand] = toCode(codes[operand], codes);
      if (codes[operand] < 0) return false;
    }
    this.length = form.words;
    inst.reset(form.info.opcode);
    for (let i = 0; i < operands.length; i++) {
      if (operands[i].immediates === Immediates.Field) {
        const spare = form.signed & (1 << i) ? Math.clz32(covered[i]) : 0;
        inst.add(McKind.Immediate, (codes[i] << spare) >> spare);
      } else if (covered[i] === 0) inst.add(McKind.Immediate, 0);
      else if (!this.readValue(form, i, inst)) return false;
    }
    form.fillUnwritten(inst);
    return true;
  }

  private readValue(form: Form, index: number, inst: McInstruction): boolean {
    const operand = form.info.operands[index];
    const { immediates, type } = operand;
    const regClass = operandClass(operand, this.target);
    const files = classFiles(regClass);
    let code = this.codes[index];
    if (regClass !== NO_CLASS && !(files & File.Scalar) && !(form.covered[index] & VECTOR_BIT)) code |= VECTOR_BIT;
    if (files === File.Accumulator && code & VECTOR_BIT) code |= 1 << ACCUMULATOR_BIT;

    if (code === ConstantCode.Literal) {
      if (immediates !== Immediates.Literal) return false;
      if (form.literalWord < 0) this.length = form.words + 1;
      const literal = this.words[this.length - 1];
      if (type === ValueType.F64) inst.add(McKind.Immediate, 0, literal);
      else inst.add(McKind.Immediate, literal, type === ValueType.I64 ? 0 : literal >> 31);
      return true;
    }
    if (isInlineCode(code, this.target)) {
      inst.add(McKind.Immediate, inlineLow(type, code), inlineHigh(type, code));
      return immediates !== Immediates.None;
    }
    const reg = this.catalog.registers.registerOf(code, classDwords(regClass));
    inst.add(McKind.Register, reg);
    return reg !== NO_REG && fitsClass(regClass, reg);
  }
}
