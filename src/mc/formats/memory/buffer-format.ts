/** The text of a typed buffer instruction's format. */
import {
  DATA_FORMATS,
  DEFAULT_FORMAT,
  dataFormatOf,
  type FormatPair,
  formatPair,
  NumberFormat,
  numberFormatOf,
  unifiedFormats,
} from "../../../isa/memory/buffer-formats.ts";
import type { Target } from "../../../isa/target.ts";
import { Char } from "../../cursor.ts";
import type { OperandReader } from "../../operand-reader.ts";
import { named, type PieceMaker } from "../../pieces.ts";

const MAX_FORMAT = 127;

function numberName(number: NumberFormat, { generation }: Target): string {
  return number === NumberFormat.RESERVED_6 && generation < 8 ? "SNORM_OGL" : NumberFormat[number];
}

function unifiedName(pair: FormatPair): string {
  const data = DATA_FORMATS[dataFormatOf(pair)];
  return pair === 0 ? "BUF_FMT_INVALID" : `BUF_FMT_${data}_${NumberFormat[numberFormatOf(pair)]}`;
}

function spell(code: number, target: Target): string {
  const pairs = unifiedFormats(target);
  if (pairs) return code < pairs.length ? `[${unifiedName(pairs[code])}]` : `${code}`;
  const parts: string[] = [];
  if (dataFormatOf(code) !== DEFAULT_FORMAT) parts.push(`BUF_DATA_FORMAT_${DATA_FORMATS[dataFormatOf(code)]}`);
  if (numberFormatOf(code) !== NumberFormat.UNORM)
    parts.push(`BUF_NUM_FORMAT_${numberName(numberFormatOf(code), target)}`);
  return `[${parts}]`;
}

/** Reads a data format, a number format or both, which every generation takes. Returns -1 on a fault. */
function readPair(reader: OperandReader): FormatPair {
  const numbers = [0, 1, 2, 3, 4, 5, 6, 7].map((number) => `BUF_NUM_FORMAT_${numberName(number, reader.target)}`);
  let data = -1;
  let number = -1;
  do {
    const word = reader.cursor.word();
    if (data < 0 && word.startsWith("BUF_DATA_FORMAT_")) data = DATA_FORMATS.indexOf(word.slice(16)) & 31;
    else if (number < 0 && numbers.includes(word)) number = numbers.indexOf(word);
    else return -1;
  } while (reader.cursor.eat(Char.Comma));
  return data >= DATA_FORMATS.length ? -1 : formatPair(data < 0 ? DEFAULT_FORMAT : data, Math.max(number, 0));
}

/** Reads what is between the brackets. Returns -1 on a fault. */
function readNames(reader: OperandReader): number {
  const { cursor } = reader;
  const pairs = unifiedFormats(reader.target);
  const start = cursor.start();
  const word = cursor.word();
  if (word.startsWith("BUF_FMT_")) return pairs?.findIndex((pair) => unifiedName(pair) === word) ?? -1;
  cursor.position = start;
  const pair = readPair(reader);
  return pairs ? pairs.indexOf(pair) : pair;
}

const code: PieceMaker = (index, { target }) => ({
  print: (inst) => spell(inst.values[index], target),
  parse(reader) {
    if (!reader.cursor.eat(Char.OpenBracket))
      return reader.integer(0, MAX_FORMAT) && reader.store(index, reader.result);
    const start = reader.cursor.start();
    const format = readNames(reader);
    if (format < 0) return reader.reject("unsupported format", start);
    return reader.expect(Char.CloseBracket) && reader.store(index, format);
  },
});

export const bufferFormat: PieceMaker = (index, form) => {
  form.defaults[index] = DEFAULT_FORMAT;
  return named("format", code)(index, form);
};

/** The older syntax, before the scalar offset: `dfmt:4, nfmt:7,`, or from GFX10 `format:22,`. It is never printed. */
export const leadingFormat: PieceMaker = (index, { target }) => ({
  print: () => "",
  parse(reader) {
    const { cursor, inst } = reader;
    const read = (name: string, max: number, shift: number): boolean => {
      if (!cursor.eatWordBefore(name, Char.Colon)) return true;
      if (!reader.integer(0, max)) return false;
      cursor.eat(Char.Comma);
      return reader.store(index, (inst.values[index] & ~(max << shift)) | (reader.result << shift));
    };
    if (unifiedFormats(target)) return read("format", MAX_FORMAT, 0);
    return read("nfmt", 7, 4) && read("dfmt", 15, 0) && read("nfmt", 7, 4);
  },
});
