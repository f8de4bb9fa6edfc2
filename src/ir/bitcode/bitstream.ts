/** LLVM's bitstream container: nested blocks of records, which are lists of numbers, some abbreviated. */

import { fail, type Position } from "../../support/diagnostics.ts";
import { grown } from "../../support/growth.ts";

export enum Entry {
  End,
  Block,
  Record,
}

enum AbbreviationId {
  EndBlock,
  EnterBlock,
  Define,
  Unabbreviated,
  FirstDefined,
}

enum Encoding {
  Literal,
  Fixed,
  Variable,
  Array,
  Char6,
  Blob,
}

interface AbbreviatedOperand {
  readonly encoding: Encoding;
  /** A width, or the low word of a literal. */
  readonly value: number;
  readonly high: number;
}

type Abbreviation = readonly AbbreviatedOperand[];

const SET_BLOCK_ID = 1;
const LONGEST_ABBREVIATION = 256;
const CHAR6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

const decoder = new TextDecoder();

/** Reads numbers of up to 64 bits, lowest bit first. */
export class BitReader {
  /** The high word of the last number of variable width. */
  protected high = 0;
  protected bit: number;
  protected readonly endBit: number;
  private readonly words: Int32Array;

  constructor(
    readonly bytes: Uint8Array,
    /** Where `bytes` starts in the file. */
    protected readonly origin: Position,
  ) {
    this.words = new Int32Array((bytes.length >> 2) + 2);
    new Uint8Array(this.words.buffer).set(bytes);
    this.bit = 0;
    this.endBit = bytes.length * 8;
  }

  /** 1 to 32 bits. Only 32 can give a negative number. */
  fixed(width: number): number {
    const { bit, words } = this;
    this.advance(width);
    const shift = bit & 31;
    const bits = (words[bit >>> 5] >>> shift) | ((words[(bit >>> 5) + 1] << 1) << (31 - shift));
    return bits & (-1 >>> (32 - width));
  }

  /** The low word of a number in chunks of `width` bits, the top one of which says that more follow. */
  variable(width: number): number {
    const more = 1 << (width - 1);
    let chunk = this.fixed(width);
    let low = chunk & (more - 1);
    this.high = 0;
    for (let shift = width - 1; chunk & more; shift += width - 1) {
      if (shift >= 64) fail(this.here, "a number has more than 64 bits");
      chunk = this.fixed(width);
      const payload = chunk & (more - 1);
      if (shift < 32) low |= payload << shift;
      this.high |= shift < 32 ? payload >>> (32 - shift) : payload << shift;
    }
    return low;
  }

  protected get here(): Position {
    return this.origin + (this.bit >>> 3);
  }

  protected advance(bits: number): void {
    if (bits > this.endBit - this.bit) fail(this.here, "the bitcode ends too early");
    this.bit += bits;
  }
}

/** Walks through blocks and records. The operands of the current record are read in order. */
export class Bitstream extends BitReader {
  /** Of the current entry. */
  position: Position = 0;
  /** The current record's code, or the id of the block just found. */
  code = 0;
  blob: Uint8Array = new Uint8Array(0);
  /** The two words of the operand that `word` read last. */
  lastLow = 0;
  lastHigh = 0;
  private lows = new Int32Array(64);
  private highs = new Int32Array(64);
  private length = 0;
  private cursor = 0;
  private characters = new Uint8Array(64);
  private idWidth = 2;
  private abbreviations: Abbreviation[] = [];
  /** Those that every block of this kind starts with. Defined ones are numbered after them. */
  private inherited: readonly Abbreviation[] = [];
  private readonly blockInfo = new Map<number, Abbreviation[]>();

  /** Back to the first block, after the magic number. */
  rewind(): void {
    this.bit = 32;
  }

  /** At the top level, whether another block follows. Writers may pad the file with zeros. */
  get hasMoreBlocks(): boolean {
    return this.endBit - this.bit >= 64 && this.bytes[this.bit >>> 3] !== 0;
  }

  next(): Entry {
    for (;;) {
      this.position = this.here;
      const id = this.fixed(this.idWidth);
      if (id === AbbreviationId.EndBlock) return Entry.End;
      if (id === AbbreviationId.EnterBlock) {
        this.code = this.variable(8);
        return Entry.Block;
      }
      if (id !== AbbreviationId.Define) {
        this.readRecord(id);
        return Entry.Record;
      }
      this.abbreviations.push(this.readAbbreviation());
    }
  }

  /** Reads the block just found. `onBlock` must read or skip a block within it. */
  readBlock(onRecord: (code: number) => void, onBlock: (id: number) => void = () => this.skipBlock()): void {
    const { idWidth, abbreviations, inherited } = this;
    this.inherited = this.blockInfo.get(this.code) ?? [];
    this.abbreviations = [];
    this.idWidth = this.variable(4);
    if (this.idWidth < 2 || this.idWidth > 30) this.fail("a block's header is malformed");
    this.align();
    this.advance(32);
    for (let entry = this.next(); entry !== Entry.End; entry = this.next()) {
      if (entry === Entry.Record) onRecord(this.code);
      else onBlock(this.code);
    }
    this.align();
    this.idWidth = idWidth;
    this.abbreviations = abbreviations;
    this.inherited = inherited;
  }

  skipBlock(): void {
    this.variable(4);
    this.align();
    this.advance((this.fixed(32) >>> 0) * 32);
  }

  /** The block whose abbreviations are for other blocks. */
  readBlockInfo(): void {
    this.readBlock((code) => {
      if (code !== SET_BLOCK_ID) return;
      const id = this.number();
      this.abbreviations = this.blockInfo.get(id) ?? [];
      this.blockInfo.set(id, this.abbreviations);
    });
  }

  fail(message: string): never {
    fail(this.position, message);
  }

  /** How many operands are left. */
  get remaining(): number {
    return this.length - this.cursor;
  }

  /** The next operand's low word. */
  word(): number {
    if (this.cursor >= this.length) this.fail("this record is too short");
    this.lastHigh = this.highs[this.cursor];
    this.lastLow = this.lows[this.cursor++];
    return this.lastLow;
  }

  /** The next operand, exact up to 2^53. */
  number(): number {
    const low = this.word();
    return this.lastHigh === 0 && low >= 0 ? low : (this.lastHigh >>> 0) * 2 ** 32 + (low >>> 0);
  }

  /** The rest of the operands. */
  numbers(): number[] {
    const list: number[] = [];
    while (this.cursor < this.length) list.push(this.number());
    return list;
  }

  /** Zero if the record has ended. */
  optional(): number {
    return this.cursor < this.length ? this.number() : 0;
  }

  /** Like `word`, for an operand whose lowest bit is its sign. Minus zero stands for the least 64-bit number. */
  signedWord(): number {
    const isNegative = this.word() & 1;
    const low = (this.lastLow >>> 1) | (this.lastHigh << 31);
    const high = this.lastHigh >>> 1;
    this.lastLow = isNegative ? -low | 0 : low;
    if (!isNegative) this.lastHigh = high;
    else this.lastHigh = low !== 0 ? ~high : high !== 0 ? -high : 1 << 31;
    return this.lastLow;
  }

  /** The operand that was read last, unsigned. */
  get lastBits(): bigint {
    return (BigInt(this.lastHigh >>> 0) << 32n) | BigInt(this.lastLow >>> 0);
  }

  /** The entry of `list` that the next operand, less `bias`, selects. */
  pick<T>(list: readonly (T | undefined)[], what: string, bias = 0): T {
    const index = this.number() - bias;
    return list[index] ?? this.fail(`there is no ${what} ${index}`);
  }

  /** The next `count` operands as bytes, at the start of an array that the next call overwrites. */
  takeBytes(count: number): Uint8Array {
    if (count > this.remaining) this.fail("this record is too short");
    if (count > this.characters.length) this.characters = new Uint8Array(count * 2);
    for (let index = 0; index < count; index++) this.characters[index] = this.lows[this.cursor++];
    return this.characters;
  }

  string(count: number = this.remaining): string {
    return decoder.decode(this.takeBytes(count).subarray(0, count));
  }

  /** A string that a zero ends. */
  terminatedString(): string {
    let end = this.cursor;
    while (end < this.length && this.lows[end] !== 0) end++;
    const text = this.string(end - this.cursor);
    this.word();
    return text;
  }

  private align(): void {
    this.advance(-this.bit & 31);
  }

  /** The length of a list, each of whose entries takes at least a bit. */
  private count(width: number): number {
    const count = this.variable(width);
    if (count < 0 || this.high !== 0 || count > this.endBit - this.bit) this.fail("the bitcode ends too early");
    return count;
  }

  private readAbbreviation(): Abbreviation {
    const count = this.count(5);
    const operands: AbbreviatedOperand[] = [];
    while (operands.length < count && count <= LONGEST_ABBREVIATION) {
      if (this.fixed(1) === 1) {
        operands.push({ encoding: Encoding.Literal, value: this.variable(8), high: this.high });
        continue;
      }
      const encoding: Encoding = this.fixed(3);
      const hasWidth = encoding === Encoding.Fixed || encoding === Encoding.Variable;
      const value = hasWidth ? this.variable(5) : 0;
      const left = count - operands.length;
      const isValid = hasWidth
        ? value >= 0 && value <= 32 && !(encoding === Encoding.Variable && value === 1)
        : encoding === Encoding.Char6 ||
          (encoding === Encoding.Array ? left === 2 : encoding === Encoding.Blob && left === 1);
      if (!isValid) break;
      operands.push({ encoding: hasWidth && value === 0 ? Encoding.Literal : encoding, value, high: 0 });
    }
    if (operands.length !== count) this.fail("an abbreviation is malformed");
    return operands;
  }

  private readRecord(id: number): void {
    this.length = 0;
    this.cursor = 0;
    if (id === AbbreviationId.Unabbreviated) {
      this.code = this.variable(6);
      for (let count = this.count(6); count > 0; count--) this.push(this.variable(6), this.high);
      return;
    }
    const index = id - AbbreviationId.FirstDefined;
    const { inherited } = this;
    const operands = index < inherited.length ? inherited[index] : this.abbreviations[index - inherited.length];
    if (!operands) this.fail(`there is no abbreviation ${id}`);
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.encoding === Encoding.Blob) this.readBlob();
      else if (operand.encoding !== Encoding.Array) this.readScalar(operand);
      else {
        const element = operands[++at];
        if (element.encoding === Encoding.Literal || element.encoding === Encoding.Blob)
          this.fail("an abbreviation is malformed");
        for (let count = this.count(6); count > 0; count--) this.readScalar(element);
      }
    }
    this.code = this.word();
  }

  private readScalar({ encoding, value, high }: AbbreviatedOperand): void {
    if (encoding === Encoding.Literal) this.push(value, high);
    else if (encoding === Encoding.Variable) this.push(this.variable(value), this.high);
    else this.push(encoding === Encoding.Fixed ? this.fixed(value) : CHAR6.charCodeAt(this.fixed(6)), 0);
  }

  private readBlob(): void {
    const length = this.count(6);
    this.align();
    const start = this.bit >>> 3;
    this.advance(length * 8);
    this.blob = this.bytes.subarray(start, start + length);
    this.align();
  }

  private push(low: number, high: number): void {
    if (this.length === this.lows.length) {
      this.lows = grown(this.lows, 0);
      this.highs = grown(this.highs, 0);
    }
    this.lows[this.length] = low;
    this.highs[this.length++] = high;
  }
}
