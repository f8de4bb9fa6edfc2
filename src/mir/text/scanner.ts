/** Splits the text of a MIR body into tokens, by pattern. */
import { fail, type Position } from "../../support/diagnostics.ts";

/** Blanks and comments. A line's end is a token. */
const BLANKS = /(?:[^\S\n]+|;.*|\/\*[\s\S]*?\*\/)*/y;
const WORD = /[a-zA-Z_][-\w.]*/y;
const INTEGER = /-?(?:0x[\da-fA-F]+|\d+)/y;

/** A name from IR, bare or in quotes. */
export const NAME = String.raw`(?:"[^"\n]*"|[-\w.$]+)`;

export class Scanner {
  /** Where the next token starts. */
  at: number;
  /** Where the last one started. */
  start: number;

  constructor(
    private readonly text: string,
    start: number,
    private readonly end: number,
    /** From an index into `text`. */
    private readonly toPosition: (index: number) => Position,
  ) {
    this.at = this.start = start;
    this.advance(start);
  }

  get position(): Position {
    return this.toPosition(this.at);
  }

  get isAtEnd(): boolean {
    return this.at >= this.end;
  }

  /** The next token's first character. The text's end counts as a line's. */
  peek(): string {
    return this.isAtEnd ? "\n" : this.text[this.at];
  }

  /** The keyword or other bare word that comes next, or "". */
  peekWord(): string {
    WORD.lastIndex = this.at;
    return (!this.isAtEnd && WORD.exec(this.text)?.[0]) || "";
  }

  /** Takes what a sticky pattern matches here. */
  match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.at;
    const match = this.isAtEnd ? null : pattern.exec(this.text);
    if (match) this.advance(this.at + match[0].length);
    return match ?? undefined;
  }

  sees(text: string): boolean {
    return !this.isAtEnd && this.text.startsWith(text, this.at);
  }

  /** Takes punctuation or a whole word. */
  accept(token: string): boolean {
    const isHere = token >= "a" && token < "{" ? this.peekWord() === token : this.sees(token);
    if (isHere) this.advance(this.at + token.length);
    return isHere;
  }

  expect(token: string): void {
    if (!this.accept(token)) this.expected(`'${token}'`);
  }

  require(pattern: RegExp, what: string): RegExpExecArray {
    return this.match(pattern) ?? this.expected(what);
  }

  word(what: string): string {
    return this.require(WORD, what)[0];
  }

  bigInteger(): bigint {
    const [text] = this.require(INTEGER, "an integer");
    return text[0] === "-" ? -BigInt(text.slice(1)) : BigInt(text);
  }

  integer(minimum = 0, maximum = 2 ** 32): number {
    const value = Number(this.bigInteger());
    if (value < minimum || value > maximum) this.reject(`expected an integer from ${minimum} to ${maximum}`);
    return value;
  }

  /** An optional ` + 4` or ` - 4`. */
  offset(): number {
    if (this.accept("+")) return this.integer(0, 2 ** 31 - 1);
    return this.accept("-") ? -this.integer(0, 2 ** 31) : 0;
  }

  /** One of `names`, as its index. */
  oneOf(names: readonly string[], what: string): number {
    const word = this.word(what);
    return names.includes(word) ? names.indexOf(word) : this.reject(`'${word}' is not ${what}`);
  }

  /** Takes the text up to the bracket that closes the one here, or nothing if there is none. */
  bracketed(): string {
    const start = this.at;
    if (this.peek() !== "(" && this.peek() !== "{") return "";
    let at = start;
    for (let depth = 0; depth > 0 || at === start; at++) {
      if (at >= this.end || this.text[at] === "\n") this.fail("this bracket is never closed");
      if ("({".includes(this.text[at])) depth++;
      else if (")}".includes(this.text[at])) depth--;
    }
    this.advance(at);
    return this.text.slice(start, at);
  }

  skipLineEnds(): void {
    while (this.accept("\n"));
  }

  seek(index: number): void {
    this.at = index;
  }

  expected(what: string): never {
    this.fail(`expected ${what}`);
  }

  /** Reports a fault in the token just taken. */
  reject(message: string): never {
    this.fail(message, this.start);
  }

  fail(message: string, index = this.at): never {
    fail(this.toPosition(Math.min(index, this.end)), message);
  }

  private advance(to: number): void {
    this.start = this.at;
    BLANKS.lastIndex = to;
    BLANKS.test(this.text);
    this.at = BLANKS.lastIndex;
  }
}
