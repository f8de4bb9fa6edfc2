import { fail, type Position, type Source } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { hashStep, type NameTable, NOT_FOUND } from "../../support/name-table.ts";
import { byteTable } from "../../support/tables.ts";
import { type Keyword, keywords, NOT_A_KEYWORD } from "./keywords.ts";

/** Punctuation has the code of its character. The comments say what `Lexer.value` holds. */
export enum Token {
  End,
  Word,
  /** `i32`: the width. */
  IntegerType,
  /** `%x`, `@x`, `$x` and `x:`: a key. */
  Local,
  Global,
  Comdat,
  Label,
  /** `!x`: a name. */
  MetadataName,
  /** `!7`, `#7` and `^7`: the number. */
  MetadataNumber,
  AttributeGroup,
  Summary,
  /** `#dbg_value`. */
  DebugRecord,
  /** A name. */
  String,
  /** The number, which is exact only while it is a safe integer. */
  Integer,
  /** `1.5e3`: the number. */
  Decimal,
  /** `0x3FF0`, `0xH3C00`, `u0xFF`. */
  Hexadecimal,
  Exclamation = 33,
  OpenParen = 40,
  CloseParen = 41,
  Star = 42,
  Comma = 44,
  Less = 60,
  Equals = 61,
  Greater = 62,
  OpenBracket = 91,
  CloseBracket = 93,
  OpenBrace = 123,
  Bar = 124,
  CloseBrace = 125,
}

enum Char {
  Newline = 10,
  Return = 13,
  Exclamation = 33,
  Quote = 34,
  Hash = 35,
  Dollar = 36,
  Percent = 37,
  Star = 42,
  Plus = 43,
  Minus = 45,
  Dot = 46,
  Slash = 47,
  Zero = 48,
  Colon = 58,
  Semicolon = 59,
  At = 64,
  Backslash = 92,
  Caret = 94,
  LowerCase = 32,
  E = 101,
  I = 105,
  X = 120,
}

enum Class {
  Other,
  Blank,
  Punctuation,
  /** This and the later ones make up names. */
  Letter,
  Digit,
  NamePunctuation,
}

const CLASSES = new Uint8Array(256);
for (const [characters, kind] of [
  [" \t\r\n", Class.Blank],
  ["()*,<=>[]{|}", Class.Punctuation],
  ["abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.", Class.Letter],
  ["0123456789", Class.Digit],
  ["-$", Class.NamePunctuation],
] as const) {
  for (let at = 0; at < characters.length; at++) CLASSES[characters.charCodeAt(at)] = kind;
}

/** A key is twice a number, as in `%7`, or twice the number of a name and one more. */
export function isNamed(key: number): boolean {
  return (key & 1) === 1;
}

/** Splits LLVM IR into tokens. Its fields describe the current one. */
export class Lexer {
  token: Token = Token.End;
  keyword: Keyword = NOT_A_KEYWORD;
  start: Position = 0;
  /** Where the token ends. */
  end: Position;
  /** A key, a name or a small number. */
  value = 0;
  /** The value of `Token.Integer` or `Token.Decimal`. Kept apart so that `value` stays a small integer. */
  number = 0.5;
  /** The input and then a zero, which ends every scan without a test of the length. */
  private readonly bytes: Uint8Array;
  private readonly keywords = keywords();
  /** The contents of the last string, without its escapes. */
  private unescaped = byteTable(64);
  private unescapedLength = 0;

  constructor(
    private readonly source: Source,
    readonly names: NameTable,
    start: Position,
    end: Position,
  ) {
    this.bytes = byteTable(end + 1);
    this.bytes.set(source.bytes.subarray(start, end), start);
    this.end = start;
  }

  /** The token as the file spells it. */
  spelling(): string {
    return this.source.text(this.start, this.end);
  }

  /** A key as it follows its sigil. */
  keyText(key: number): string {
    return isNamed(key) ? this.names.text(key >> 1) : String(key >> 1);
  }

  /** The bytes of the current string. */
  stringBytes(): Uint8Array {
    return this.unescaped.slice(0, this.unescapedLength);
  }

  next(): void {
    const { bytes } = this;
    let at = this.end;
    let byte = bytes[at];
    let kind: Class = CLASSES[byte];
    while (kind === Class.Blank) {
      byte = bytes[++at];
      kind = CLASSES[byte];
    }
    this.start = at;
    this.keyword = NOT_A_KEYWORD;
    if (kind === Class.Punctuation) {
      this.token = byte;
      this.end = at + 1;
    } else if (kind === Class.Letter) this.word(at);
    else if (byte === Char.Percent) this.key(Token.Local, at + 1);
    else if (kind === Class.Digit || byte === Char.Minus) this.numeral(at);
    else this.rareToken(at);
  }

  private rareToken(at: number): void {
    const { bytes } = this;
    const isNumbered = CLASSES[bytes[at + 1]] === Class.Digit;
    switch (bytes[at]) {
      case Char.At:
        this.key(Token.Global, at + 1);
        return;
      case Char.Dollar:
        if (bytes[this.nameEnd(at)] === Char.Colon) this.label(at);
        else this.key(Token.Comdat, at + 1);
        return;
      case Char.Exclamation:
        if (isNumbered) this.digits(Token.MetadataNumber, at + 1);
        else this.metadataName(at + 1);
        return;
      case Char.Hash:
        if (isNumbered) this.digits(Token.AttributeGroup, at + 1);
        else this.finish(Token.DebugRecord, this.nameEnd(at + 1));
        return;
      case Char.Caret:
        this.digits(Token.Summary, at + 1);
        return;
      case Char.Quote:
        this.value = this.quoted(at);
        this.token = Token.String;
        if (bytes[this.end] !== Char.Colon) return;
        this.value = this.value * 2 + 1;
        this.finish(Token.Label, this.end + 1);
        return;
      case Char.Plus:
        this.numeral(at);
        return;
    }
    if (at === bytes.length - 1) {
      this.finish(Token.End, at);
      return;
    }
    this.end = this.skipIgnored(at);
    if (this.end === at) fail(at, `unexpected character ${JSON.stringify([...this.source.text(at, at + 4)][0] ?? "")}`);
    this.next();
  }

  /** Skips comments and blanks, and the no-break spaces and byte-order marks that editors and web pages add. */
  private skipIgnored(start: number): number {
    const { bytes } = this;
    const last = bytes.length - 1;
    for (let at = start; ; ) {
      const byte = bytes[at];
      if (CLASSES[byte] === Class.Blank) at++;
      else if (byte === Char.Semicolon) {
        while (at < last && bytes[at] !== Char.Newline && bytes[at] !== Char.Return) at++;
      } else if (byte === 0xc2 && bytes[at + 1] === 0xa0) at += 2;
      else if (byte === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf) at += 3;
      else if (byte === Char.Slash && bytes[at + 1] === Char.Star) {
        const opening = at;
        for (at += 4; bytes[at - 2] !== Char.Star || bytes[at - 1] !== Char.Slash; at++) {
          if (at >= last) fail(opening, "this comment never ends");
        }
      } else return at;
    }
  }

  private finish(token: Token, end: number): void {
    this.token = token;
    this.end = end;
  }

  private nameEnd(start: number): number {
    let at = start;
    while (CLASSES[this.bytes[at]] >= Class.Letter) at++;
    return at;
  }

  private word(start: number): void {
    const { bytes } = this;
    let at = start;
    if (bytes[at] === Char.I) {
      let width = 0;
      while (CLASSES[bytes[++at]] === Class.Digit && at < start + 9) width = width * 10 + bytes[at] - Char.Zero;
      if (at > start + 1 && CLASSES[bytes[at]] < Class.Letter && bytes[at] !== Char.Colon) {
        this.value = width;
        this.finish(Token.IntegerType, at);
        return;
      }
      at = start;
    }
    let hash = 0;
    for (let byte = bytes[at]; CLASSES[byte] >= Class.Letter; byte = bytes[++at]) hash = hashStep(hash, byte);
    if (bytes[at] === Char.Colon) {
      this.label(start);
      return;
    }
    const index = this.keywords.names.find(bytes, start, at, hash);
    this.finish(Token.Word, at);
    if (index !== NOT_FOUND) this.keyword = this.keywords.all[index];
    else if (bytes[start + 1] === Char.Zero && bytes[start + 2] === Char.X) this.token = Token.Hexadecimal;
  }

  private label(start: number): void {
    const end = this.nameEnd(start);
    this.value = this.names.intern(this.bytes, start, end) * 2 + 1;
    this.finish(Token.Label, end + 1);
  }

  private key(token: Token, start: number): void {
    const { bytes } = this;
    if (CLASSES[bytes[start]] === Class.Digit) {
      this.digits(token, start);
      this.value *= 2;
      return;
    }
    let at = start;
    let hash = 0;
    for (let byte = bytes[at]; CLASSES[byte] >= Class.Letter; byte = bytes[++at]) hash = hashStep(hash, byte);
    this.finish(token, at);
    this.value = (at > start ? this.names.intern(bytes, start, at, hash) : this.quotedName(start)) * 2 + 1;
  }

  private quotedName(start: number): number {
    if (this.bytes[start] !== Char.Quote) fail(this.start, "expected a name");
    const name = this.quoted(start);
    if (this.unescapedLength === 0 || this.stringBytes().includes(0))
      fail(this.start, "a name cannot be empty or hold a zero byte");
    return name;
  }

  private digits(token: Token, start: number): void {
    const { bytes } = this;
    let at = start;
    let value = 0;
    for (; CLASSES[bytes[at]] === Class.Digit; at++) value = value * 10 + bytes[at] - Char.Zero;
    if (value > Limit.ValueNumber) checkLimit(this.start, value, Limit.ValueNumber, "as a name");
    this.value = value | 0;
    this.finish(token, at);
  }

  private metadataName(start: number): void {
    let end = this.nameEnd(start);
    while (this.bytes[end] === Char.Backslash) end = this.nameEnd(end + 1);
    if (end > start) this.value = this.unescape(start, end);
    this.finish(end > start ? Token.MetadataName : Token.Exclamation, end);
  }

  private quoted(quote: number): number {
    const { bytes } = this;
    let end = quote + 1;
    for (; bytes[end] !== Char.Quote; end++) if (end >= bytes.length - 1) fail(quote, "this string never ends");
    this.end = end + 1;
    return this.unescape(quote + 1, end);
  }

  /** Interns a string in which `\\` and `\XX` stand for bytes. */
  private unescape(start: number, end: number): number {
    if (end - start > this.unescaped.length) this.unescaped = byteTable((end - start) * 2);
    const { bytes, unescaped } = this;
    let length = 0;
    for (let at = start; at < end; at++) {
      let byte = bytes[at];
      if (byte === Char.Return && bytes[at + 1] === Char.Newline) continue;
      if (byte === Char.Backslash) {
        const code = (hexDigit(bytes[at + 1]) << 4) | hexDigit(bytes[at + 2]);
        if (bytes[at + 1] === Char.Backslash) at++;
        else if (code >= 0) {
          byte = code;
          at += 2;
        }
      }
      unescaped[length++] = byte;
    }
    this.unescapedLength = length;
    return this.names.intern(unescaped, 0, length);
  }

  /** The value of the hexadecimal digits from `start` to `end`, at most eight, or NaN if one is no such digit. */
  hexValue(start: number, end: number): number {
    let value = 0;
    for (let at = start; at < end; at++) {
      const digit = hexDigit(this.bytes[at]);
      if (digit < 0) return Number.NaN;
      value = (value << 4) | digit;
    }
    return value;
  }

  private numeral(start: number): void {
    this.numberOrLabel(start);
    // Each number in `1-1-1-...` would otherwise scan the rest again, looking for a label's colon.
    if (this.token !== Token.Label && CLASSES[this.bytes[this.end]] === Class.NamePunctuation)
      fail(this.end, "expected the end of the number");
  }

  private numberOrLabel(start: number): void {
    const { bytes } = this;
    const first = CLASSES[bytes[start]] === Class.Digit ? start : start + 1;
    let at = first;
    let value = 0;
    for (; CLASSES[bytes[at]] === Class.Digit; at++) value = value * 10 + (bytes[at] - Char.Zero);
    const after = bytes[at];
    if (after === Char.Colon && first === start) {
      this.key(Token.Label, start);
      this.end++;
    } else if ((after === Char.Colon || CLASSES[after] >= Class.Letter) && bytes[this.nameEnd(at)] === Char.Colon) {
      this.label(start);
    } else if (at === first) fail(start, "expected a digit");
    else if (after === Char.Dot) this.decimal(at + 1, value);
    else if (after === Char.X && at === start + 1 && value === 0 && CLASSES[bytes[at + 1]] >= Class.Letter) {
      this.finish(Token.Hexadecimal, this.nameEnd(at));
    } else {
      this.number = bytes[start] === Char.Minus ? 0 - value : value;
      this.finish(Token.Integer, at);
    }
  }

  private decimal(fraction: number, whole: number): void {
    const { bytes } = this;
    let at = fraction;
    let digits = whole;
    for (; CLASSES[bytes[at]] === Class.Digit; at++) digits = digits * 10 + (bytes[at] - Char.Zero);
    let scale = fraction - at;
    if ((bytes[at] | Char.LowerCase) === Char.E) {
      const sign = bytes[++at];
      if (sign === Char.Plus || sign === Char.Minus) at++;
      if (CLASSES[bytes[at]] !== Class.Digit) fail(at, "expected an exponent");
      let exponent = 0;
      for (; CLASSES[bytes[at]] === Class.Digit; at++) exponent = exponent * 10 + (bytes[at] - Char.Zero);
      scale += sign === Char.Minus ? -exponent : exponent;
    }
    this.finish(Token.Decimal, at);
    // When the digits and the power of ten are both exact, one operation rounds correctly.
    if (digits > Number.MAX_SAFE_INTEGER || Math.abs(scale) >= POWERS_OF_TEN.length)
      this.number = Number(this.spelling());
    else {
      const magnitude = scale < 0 ? digits / POWERS_OF_TEN[-scale] : digits * POWERS_OF_TEN[scale];
      this.number = bytes[this.start] === Char.Minus ? -magnitude : magnitude;
    }
  }
}

const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/** -1 for any other byte. */
function hexDigit(byte: number): number {
  if (CLASSES[byte] === Class.Digit) return byte - Char.Zero;
  const letter = (byte | Char.LowerCase) - 97;
  return letter >= 0 && letter < 6 ? letter + 10 : -1;
}
