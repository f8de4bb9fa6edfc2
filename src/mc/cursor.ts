/** A place in assembly text, and the words that are found there. */
import { fail, type Position } from "../support/diagnostics.ts";

export enum Char {
  Tab = 9,
  Newline = 10,
  Return = 13,
  Space = 32,
  Hash = 35,
  Dollar = 36,
  Ampersand = 38,
  OpenParen = 40,
  CloseParen = 41,
  Star = 42,
  Plus = 43,
  Comma = 44,
  Minus = 45,
  Dot = 46,
  Slash = 47,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  Semicolon = 59,
  OpenBracket = 91,
  CloseBracket = 93,
  Underscore = 95,
  LowerA = 97,
  LowerE = 101,
  LowerF = 102,
  LowerX = 120,
  Bar = 124,
}

export const isDigit = (byte: number): boolean => byte >= Char.Zero && byte <= Char.Nine;

const isLetter = (byte: number): boolean => (byte | 32) >= 97 && (byte | 32) <= 122;

export const isWordByte = (byte: number): boolean =>
  isLetter(byte) || isDigit(byte) || byte === Char.Underscore || byte === Char.Dot || byte === Char.Dollar;

const decoder = new TextDecoder();

/** Every method skips blanks first, and none passes the end of a line except inside a block comment. */
export class Cursor {
  position: Position = 0;

  constructor(readonly bytes: Uint8Array) {}

  /** The byte `distance` ahead, blank or not. The input ends in endless newlines. */
  ahead(distance: number): number {
    const at = this.position + distance;
    return at < this.bytes.length ? this.bytes[at] : Char.Newline;
  }

  /** Skips blanks and block comments, and returns the byte after them. */
  peek(): number {
    for (;;) {
      const byte = this.ahead(0);
      if (byte === Char.Space || byte === Char.Tab || byte === Char.Return) this.position++;
      else if (byte === Char.Slash && this.ahead(1) === Char.Star) this.skipBlockComment();
      else if (byte < 0xc2) return byte;
      // A no-break space, and a byte-order mark.
      else if (byte === 0xc2 && this.ahead(1) === 0xa0) this.position += 2;
      else if (byte === 0xef && this.ahead(1) === 0xbb && this.ahead(2) === 0xbf) this.position += 3;
      else return byte;
    }
  }

  /** The position of the next token. */
  start(): Position {
    this.peek();
    return this.position;
  }

  /** Whether only a comment remains of the line. */
  atEndOfStatement(): boolean {
    const byte = this.peek();
    return byte === Char.Newline || byte === Char.Semicolon || (byte === Char.Slash && this.ahead(1) === Char.Slash);
  }

  /** Moves to the start of the next line. */
  skipLine(): void {
    const end = this.bytes.indexOf(Char.Newline, this.position);
    this.position = end < 0 ? this.bytes.length : end + 1;
  }

  eat(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.position++;
    return true;
  }

  /** Takes `word` if it is the whole of the next word. */
  eatWord(word: string): boolean {
    this.peek();
    for (let i = 0; i < word.length; i++) if (this.ahead(i) !== word.charCodeAt(i)) return false;
    if (isWordByte(this.ahead(word.length))) return false;
    this.position += word.length;
    return true;
  }

  /** Takes `word` and then `byte`, or neither. */
  eatWordBefore(word: string, byte: number): boolean {
    const start = this.start();
    if (this.eatWord(word) && this.eat(byte)) return true;
    this.position = start;
    return false;
  }

  /** Takes a run of letters, digits, `_`, `.` and `$`, which may be empty. */
  word(): string {
    const start = this.start();
    this.skipWord();
    return this.text(start, this.position);
  }

  skipWord(): void {
    while (isWordByte(this.ahead(0))) this.position++;
  }

  text(start: Position, end: Position): string {
    // The decoder's fixed cost is that of some twenty characters.
    let text = "";
    for (let at = start; at < end; at++) {
      if (this.bytes[at] > 127 || end - start > 12) return decoder.decode(this.bytes.subarray(start, end));
      text += String.fromCharCode(this.bytes[at]);
    }
    return text;
  }

  private skipBlockComment(): void {
    const start = this.position;
    for (this.position += 2; this.ahead(0) !== Char.Star || this.ahead(1) !== Char.Slash; this.position++) {
      if (this.position >= this.bytes.length) fail(start, "unterminated comment");
    }
    this.position += 2;
  }
}
