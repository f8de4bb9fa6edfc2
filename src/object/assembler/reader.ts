/** Reads the values of assembly: names, strings and expressions. */
import { Char, type Cursor, isDigit } from "../../mc/cursor.ts";
import { fail, type Position } from "../../support/diagnostics.ts";
import { RelocationType } from "../elf.ts";
import {
  type AsmSymbol,
  absoluteValue,
  calculate,
  type Expression,
  Operation,
  operators,
  Reference,
} from "../expression.ts";
import { relocationRules } from "../relocation.ts";
import type { Streamer } from "../streamer.ts";

export enum Mark {
  Quote = 34,
  Percent = 37,
  Apostrophe = 39,
  Equals = 61,
  At = 64,
  Backslash = 92,
}

const MAX_NESTING = 500;
const ESCAPES: Readonly<Record<string, number>> = { b: 8, t: 9, n: 10, f: 12, r: 13, '"': 34, "'": 39, "\\": 92 };
const INTEGER = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)u?l?l?$/i;
const SMALL_INTEGERS = Array.from({ length: 256 }, (_, value) => BigInt(value));
const decoder = new TextDecoder();

export class ValueReader {
  /** How often each numeric label, such as `1:`, has been defined. */
  private readonly numericLabels = new Map<string, number>();
  private nesting = 0;

  /** `scope` keeps this text's unnamed labels apart from those of other texts in the same output. */
  constructor(
    readonly cursor: Cursor,
    readonly out: Streamer,
    private readonly scope: string,
  ) {}

  expect(byte: number): void {
    if (!this.cursor.eat(byte)) fail(this.cursor.position, `expected '${String.fromCharCode(byte)}'`);
  }

  endStatement(): void {
    if (!this.cursor.atEndOfStatement()) fail(this.cursor.position, "expected the end of the line");
  }

  /** A word, or anything in quotes. */
  name(): string {
    const start = this.cursor.start();
    const name = this.cursor.peek() === Mark.Quote ? this.string() : this.cursor.word();
    return name || fail(start, "expected a name");
  }

  symbol(): AsmSymbol {
    return this.out.symbol(this.name());
  }

  string(): string {
    return decoder.decode(this.stringBytes());
  }

  stringBytes(delimiter: Mark = Mark.Quote): Uint8Array {
    const { cursor } = this;
    const start = cursor.start();
    if (!cursor.eat(delimiter)) fail(start, "expected a string");
    const bytes: number[] = [];
    for (let byte = cursor.ahead(0); byte !== delimiter; byte = cursor.ahead(0)) {
      if (byte === Char.Newline) fail(start, "unterminated string");
      cursor.position++;
      bytes.push(byte === Mark.Backslash ? this.escape() : byte);
    }
    cursor.position++;
    return Uint8Array.from(bytes);
  }

  /** An expression whose value is known here. */
  integer(minimum: number, maximum: number): number {
    const start = this.cursor.start();
    const value = absoluteValue(this.expression(), start);
    if (value < minimum || value > maximum) fail(start, `expected a value from ${minimum} to ${maximum}, not ${value}`);
    return Number(value);
  }

  /** Numbers, and symbols that stand for numbers, are folded as they are read. */
  expression(primaryOnly = false): Expression {
    this.nesting = 0;
    return primaryOnly ? this.primary() : this.binary(1);
  }

  /** The next definition of a numeric label, or with `step` 0 its last. */
  numericLabel(number: string, step: 0 | 1): AsmSymbol {
    return this.out.symbol(`.Ltmp${this.scope}${number}_${(this.numericLabels.get(number) ?? 0) + step}`);
  }

  defineNumericLabel(number: string): AsmSymbol {
    const symbol = this.numericLabel(number, 1);
    this.numericLabels.set(number, (this.numericLabels.get(number) ?? 0) + 1);
    this.out.label(symbol);
    return symbol;
  }

  private binary(weakest: number): Expression {
    const { cursor } = this;
    let left = this.primary();
    for (let operator = this.nextOperator(); operator; operator = this.nextOperator()) {
      const precedence = operators.get(operator)?.precedence ?? 0;
      if (precedence < weakest) break;
      const start = cursor.position;
      cursor.position += operator.length;
      left = combine(operator, left, this.binary(precedence + 1), start);
    }
    return left;
  }

  private nextOperator(): string | undefined {
    const { cursor } = this;
    const byte = cursor.peek();
    if (byte === Char.Comma || byte === Char.CloseBracket || byte === Char.Colon || cursor.atEndOfStatement())
      return undefined;
    if (byte >= 97 && byte <= 122) return undefined;
    const pair = String.fromCharCode(byte, cursor.ahead(1));
    return operators.has(pair) ? pair : pair[0];
  }

  private primary(): Expression {
    const { cursor } = this;
    const start = cursor.start();
    const byte = cursor.ahead(0);
    if (++this.nesting > MAX_NESTING) fail(start, `the expression has more than ${MAX_NESTING} terms`);
    if (isDigit(byte)) return this.number();
    if (byte === Mark.Apostrophe) {
      const bytes = this.stringBytes(byte);
      return bytes.length === 1 ? BigInt(bytes[0]) : fail(start, "expected one character");
    }
    if (cursor.eat(Char.OpenParen)) {
      const inner = this.binary(1);
      this.expect(Char.CloseParen);
      return inner;
    }
    const prefix = String.fromCharCode(byte);
    if ("-+~!".includes(prefix)) {
      cursor.position++;
      return combine(prefix, undefined, this.primary(), start);
    }
    const name = byte === Mark.Quote ? this.string() : cursor.word();
    if (name === "") fail(start, "expected an expression");
    if (name === ".") return new Reference(this.defineNumericLabel(""));
    if (operators.get(name)?.precedence === 0 && cursor.eat(Char.OpenParen)) {
      let result = this.binary(1);
      while (cursor.eat(Char.Comma)) result = combine(name, result, this.binary(1), start);
      this.expect(Char.CloseParen);
      return result;
    }
    return this.reference(this.out.symbol(name));
  }

  private reference(symbol: AsmSymbol): Expression {
    const { cursor } = this;
    const start = cursor.position;
    let suffix = "";
    while (cursor.ahead(0) === Mark.At && cursor.eat(Mark.At)) suffix += `@${cursor.word().toLowerCase()}`;
    if (suffix === "") return typeof symbol.definition === "bigint" ? symbol.definition : new Reference(symbol);
    const [type] =
      [...relocationRules].find(([, rule]) => rule.suffix === suffix) ?? fail(start, `unknown relocation '${suffix}'`);
    const { definition } = symbol;
    if (typeof definition === "bigint" && type === RelocationType.Abs32Hi) return BigInt.asUintN(32, definition >> 32n);
    if (typeof definition === "bigint" && type === RelocationType.Abs32Lo) return BigInt.asUintN(32, definition);
    return new Reference(symbol, type);
  }

  private number(): Expression {
    const { cursor } = this;
    const start = cursor.position;
    const word = cursor.word();
    // Register numbers, which are most of the numbers in a file.
    if (word.length <= 3 && word[0] !== "0" && +word < 256 && !word.includes(".")) return SMALL_INTEGERS[+word];
    const digits = INTEGER.exec(word)?.[1];
    if (digits === undefined) {
      const [, label, direction] = /^(\d+)([bf])$/.exec(word) ?? fail(start, `invalid integer '${word}'`);
      return new Reference(this.numericLabel(label, direction === "f" ? 1 : 0));
    }
    const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
    return value >> 64n ? fail(start, "the integer does not fit in 64 bits") : BigInt.asIntN(64, value);
  }

  private escape(): number {
    const { cursor } = this;
    const rest = String.fromCharCode(cursor.ahead(0), cursor.ahead(1), cursor.ahead(2));
    const [digits = rest[0]] = /^([0-7]+|x[\da-f]+)/i.exec(rest) ?? [];
    const value = ESCAPES[digits] ?? Number(/^x/i.test(digits) ? `0${digits}` : `0o${digits}`);
    if (!(value < 256)) fail(cursor.position - 1, "invalid escape sequence");
    cursor.position += digits.length;
    return value;
  }
}

function combine(operator: string, left: Expression | undefined, right: Expression, position: Position): Expression {
  if (typeof left === "object" || typeof right === "object") return new Operation(operator, left, right);
  return calculate(operator, left ?? 0n, right, position);
}
