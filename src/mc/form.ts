/**
 * How an opcode is written on one processor, in bits and in text.
 *
 * Every operand has a *code*: a register's or a constant's operand code, or the number itself for
 * `Immediates.Field`. The encoding's fields are slices of those codes, so one list of fields drives
 * both the encoder and the decoder. In the same way, one list of pieces drives the printer and the parser.
 */
import { is16Bit } from "../isa/constants.ts";
import { Immediates, type InstructionInfo, type Role } from "../isa/instruction-info.ts";
import { NO_CLASS } from "../isa/register-classes.ts";
import type { Target } from "../isa/target.ts";
import { type McInstruction, McKind } from "./instruction.ts";
import type { OperandReader } from "./operand-reader.ts";

/** The longest instruction, literal included. */
export const MAX_WORDS = 5;

/** The text of the expression that an `McKind.Expression` operand indexes. */
export type ExpressionText = (index: number) => string;

/** One operand or modifier in an instruction's text. It may stand for any number of `McInstruction` operands. */
export interface Piece {
  /** The empty string leaves the piece out. */
  print(inst: McInstruction, expressionText: ExpressionText): string;
  /** Reads the piece into `reader.inst`. Returns false if it is absent, or through `reader.reject` if it is wrong. */
  parse(reader: OperandReader): boolean;
}

/** Bits `at` to `at + width - 1` of the instruction, counted from bit 0 of its first word. They stay in one word. */
export type Bits = readonly [at: number, width: number];

/** What marks a format's instructions. */
export interface Header {
  /** The length without a literal. A form may change it. */
  readonly words: number;
  /** The value of the first word's bits under `mask`. */
  readonly match: number;
  readonly mask: number;
  /** Where the opcode number is, low bits first. */
  readonly opcode: readonly Bits[];
}

export interface FormatDescription {
  /** Undefined if the processor lacks the format. */
  header(target: Target): Header | undefined;
  /** Adds the fields and pieces of `form.info`. */
  describe(form: Form): void;
}

/** A slice of an operand's code, and its place in the instruction. */
export interface Field {
  readonly operand: number;
  readonly word: number;
  readonly shift: number;
  readonly mask: number;
  /** The slice's lowest bit in the code. */
  readonly from: number;
}

/** For an operand whose fields are not slices of its code itself. */
export interface Recoding {
  readonly operand: number;
  toFields(code: number): number;
  /** -1 if the fields stand for nothing. */
  toCode(fields: number, all: Int32Array): number;
}

const lowBits = (width: number): number => -1 >>> (32 - width);

export class Form {
  words: number;
  /** The word that holds a literal, if it is not the one after `words`. */
  literalWord = -1;
  /** The instruction with every field zero. */
  readonly fixed: number[] = new Array(MAX_WORDS).fill(0);
  /** The bits that need not equal `fixed`. */
  readonly free: number[] = new Array(MAX_WORDS).fill(0);
  readonly fields: Field[] = [];
  readonly recodings: Recoding[] = [];
  /** By operand: the bits of its code that fields hold. */
  readonly covered: number[];
  /** By operand: the value that it has when the text leaves it out, and the bits of its code that no field holds. */
  readonly defaults: number[];
  /** A bit for each operand whose highest encoded bit is a sign. */
  signed = 0;
  /** In order, with commas between. */
  readonly operands: Piece[] = [];
  /** After the operands, with blanks between. Input may have them in any order. */
  readonly modifiers: Piece[] = [];
  /** A bit for each of `modifiers` that input must have. */
  required = 0;
  /** Tells this opcode from others with the same fixed bits or the same text, once the operands are known. */
  accepts: ((inst: McInstruction) => boolean) | undefined = undefined;
  /** Changes the operands' codes before they are encoded. */
  adjustCodes: ((codes: Int32Array) => void) | undefined = undefined;

  constructor(
    readonly info: InstructionInfo,
    readonly target: Target,
    public mnemonic: string,
    readonly code: number,
    header: Header,
  ) {
    this.words = header.words;
    this.covered = info.operands.map(() => 0);
    this.defaults = info.operands.map(() => 0);
    this.fixed[0] = header.match | 0;
    let rest = code;
    for (const [at, width] of header.opcode) {
      this.fix(at, width, rest);
      rest >>= width;
    }
  }

  has(role: Role): boolean {
    return this.info.slot[role] >= 0;
  }

  /** Gives a register to each operand that neither the text nor the encoding has: the one that it is tied to, or the result. */
  fillUnwritten(inst: McInstruction): void {
    const { operands, defCount } = this.info;
    for (let i = defCount; i < operands.length; i++) {
      const { tiedTo, regClass, immediates } = operands[i];
      if (regClass === NO_CLASS || inst.kinds[i] === McKind.Register) {
        if (tiedTo >= 0 && inst.isImmediate(tiedTo)) inst.set(tiedTo, McKind.Register, inst.values[i]);
      } else if (tiedTo >= 0 || immediates === Immediates.None) {
        inst.set(i, McKind.Register, inst.values[Math.max(tiedTo, 0)]);
      }
    }
  }

  /** Sets bits that the decoder then insists on. Bits that nothing describes must be zero. */
  fix(at: number, width: number, value: number): void {
    const mask = lowBits(width) << (at & 31);
    this.fixed[at >> 5] = (this.fixed[at >> 5] & ~mask) | ((value << (at & 31)) & mask);
  }

  /** Lets the decoder accept any value of some bits. */
  ignore(at: number, width: number): void {
    this.free[at >> 5] |= lowBits(width) << (at & 31);
  }

  /** Places `width` bits of an operand's code, from bit `from` up. Does nothing if no operand has the role. */
  field(role: Role, at: number, width: number, from = 0): void {
    if (this.has(role)) this.operandField(this.info.slot[role], at, width, from);
  }

  signedField(role: Role, at: number, width: number): void {
    this.field(role, at, width);
    if (this.has(role)) this.signed |= 1 << this.info.slot[role];
  }

  /** Adds a word for a constant, which any literal shares. */
  constantField(operand: number): void {
    if (operand < 0) return;
    if (this.literalWord < 0) this.literalWord = this.words++;
    this.operandField(operand, 32 * this.literalWord, is16Bit(this.info.operands[operand].type) ? 16 : 32);
    this.ignore(32 * this.literalWord, 32);
  }

  recode(role: Role, toFields: Recoding["toFields"], toCode: Recoding["toCode"]): void {
    if (this.has(role)) this.recodings.push({ operand: this.info.slot[role], toFields, toCode });
  }

  operandField(operand: number, at: number, width: number, from = 0): void {
    this.fields.push({ operand, word: at >> 5, shift: at & 31, mask: lowBits(width) | 0, from });
    this.covered[operand] |= lowBits(width) << from;
    this.fix(at, width, 0);
    this.ignore(at, width);
  }

  /** Adds an operand's text. `make` gets the index of the operand with the role, and is not called without one. */
  operand(role: Role, make: (index: number, form: Form) => Piece): void {
    if (this.has(role)) this.operands.push(make(this.info.slot[role], this));
  }

  /** Adds an optional modifier, in the same way. */
  modifier(role: Role, make: (index: number, form: Form) => Piece): void {
    if (this.has(role)) this.modifiers.push(make(this.info.slot[role], this));
  }

  requiredModifier(piece: Piece): void {
    this.required |= 1 << this.modifiers.length;
    this.modifiers.push(piece);
  }
}
