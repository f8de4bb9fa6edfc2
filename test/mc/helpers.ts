import { Immediates } from "../../src/isa/instruction-info.ts";
import { families } from "../../src/isa/instructions/index.ts";
import { areOperandsLegal } from "../../src/isa/operand-rules.ts";
import { describe } from "../../src/isa/table.ts";
import { createTarget, type Target } from "../../src/isa/target.ts";
import { catalogOf } from "../../src/mc/catalog.ts";
import { Char, Cursor } from "../../src/mc/cursor.ts";
import { InstructionDecoder } from "../../src/mc/decoder.ts";
import { InstructionEncoder } from "../../src/mc/encoder.ts";
import { type Form, MAX_WORDS } from "../../src/mc/form.ts";
import { McInstruction } from "../../src/mc/instruction.ts";
import { InstructionParser } from "../../src/mc/parser.ts";
import { InstructionPrinter } from "../../src/mc/printer.ts";
import { fail } from "../../src/support/diagnostics.ts";

/** Numbers, with or without a sign. Every symbol is expression 0. */
function readExpression(cursor: Cursor) {
  const sign = cursor.eat(Char.Minus) ? -1n : 1n;
  const word = cursor.word();
  if (word === "") fail(cursor.position, "expected an expression");
  return /^(\d+|0x[\da-f]+)$/i.test(word) ? sign * BigInt(word) : 0;
}

/** One instruction at a time, between text and words. Words are written as in `7e000280 00000001`. */
export class Machine {
  readonly target: Target;
  readonly encoder: InstructionEncoder;
  private readonly parser: InstructionParser;
  private readonly printer: InstructionPrinter;
  private readonly decoder: InstructionDecoder;

  constructor(cpu: string, features = "") {
    this.target = createTarget({ cpu, features });
    this.encoder = new InstructionEncoder(this.target);
    this.parser = new InstructionParser(this.target, readExpression);
    this.printer = new InstructionPrinter(this.target, () => "symbol");
    this.decoder = new InstructionDecoder(this.target);
  }

  parse(text: string) {
    const inst = new McInstruction();
    this.parser.parse(new Cursor(new TextEncoder().encode(text)), inst);
    return inst;
  }

  print(inst: McInstruction) {
    return this.printer.print(inst);
  }

  encode(inst: McInstruction) {
    const words = new Uint32Array(MAX_WORDS);
    return wordText(words.subarray(0, this.encoder.encode(inst, words, 0)));
  }

  decode(words: string) {
    const inst = new McInstruction();
    return this.decoder.decode(bytesOf(words), 0, inst) > 0 ? inst : undefined;
  }

  forms(names = /./) {
    const catalog = catalogOf(this.target);
    return catalog.formsOf(families.flatMap((family) => catalog.list(family)).filter(({ name }) => names.test(name)));
  }

  /** A legal instruction with the fixed bits of `form`. It may have the opcode of a form that shares them. */
  randomInstruction(form: Form, random: () => number) {
    for (let attempt = 0; attempt < 300; attempt++) {
      const inst = this.decode(wordText(randomWords(form, random, attempt)));
      if (inst && areOperandsLegal(inst, describe(inst.opcode), this.target)) return inst;
    }
    return undefined;
  }
}

export const wordText = (words: ArrayLike<number>) =>
  Array.from(words, (word) => (word >>> 0).toString(16).padStart(8, "0")).join(" ");

export const wordsOf = (text: string) => Uint32Array.from(text.split(" "), (word) => Number.parseInt(word, 16));

export const bytesOf = (text: string) => new Uint8Array(wordsOf(text).buffer);

/** Unsigned 32-bit numbers. */
export function seededRandom(seed: number) {
  let state = seed | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
}

/** Later attempts are plainer, so that forms with many rules succeed too. */
function randomWords({ info, words: length, fixed, fields, recodings }: Form, random: () => number, attempt: number) {
  const codes = info.operands.map(({ immediates }) => {
    const isPlain = random() % 40 < attempt;
    if (immediates === Immediates.Field) return random() % 2 === 0 || isPlain ? random() % 2 : random();
    const choices = [256 + (random() % 256), random() % 256, 4 * (random() % 24), 255, random() % 1024];
    return isPlain
      ? [0, 256, 256, 768][random() % 4] + 4 * (random() % 24) + (random() % 8 ? 0 : 1)
      : choices[random() % 5];
  });
  for (const { operand, toFields } of recodings) codes[operand] = toFields(codes[operand]);
  const words = [...fixed.slice(0, length), 0x100 + (random() % 0x7000)];
  for (const { operand, word, shift, mask, from } of fields) words[word] |= ((codes[operand] >> from) & mask) << shift;
  return words;
}
