/** Reads registers and numbers for the pieces of an instruction's text. */
import { is16Bit, is64Bit, isInlineConstant } from "../isa/constants.ts";
import { Immediates, ValueType } from "../isa/instruction-info.ts";
import { operandClass } from "../isa/operand-rules.ts";
import { classDwords, TUPLE_DWORDS } from "../isa/register-classes.ts";
import { dwordsOf, firstUnit, hasAnyWidth, NO_REG, physical, type Reg, Unit } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { fail, type Position } from "../support/diagnostics.ts";
import { BF16, F16, F32, type FloatFormat, f64High, f64Low, floatBits, floatFromBits } from "../support/floats.ts";
import { Char, type Cursor, isDigit, isWordByte } from "./cursor.ts";
import type { Form } from "./form.ts";
import { MAX_OPERANDS, type McInstruction, McKind } from "./instruction.ts";
import { fitsClass, type RegisterCodes, specialRegisters } from "./register-codes.ts";

/**
 * Reads an integer expression: its value if that is known, or else an index for an `McKind.Expression` operand.
 * With `primaryOnly` it takes no binary operator outside parentheses, since `|` may close an absolute value.
 * It calls `fail` on bad syntax. The parser may read the same text several times.
 */
export type ReadExpression = (cursor: Cursor, primaryOnly: boolean) => bigint | number;

export const INVALID_OPERAND = "invalid operand for instruction";
export const TOO_FEW_OPERANDS = "too few operands for instruction";

export class OperandReader {
  /** The form that the text is being matched against. */
  form!: Form;
  cursor!: Cursor;
  inst!: McInstruction;
  /** The number that `integer` or `choice` read. */
  result = 0;
  /** Where each operand was written. */
  readonly positions: Int32Array = new Int32Array(MAX_OPERANDS);

  /** Of all forms tried, the complaint of the one that got furthest. */
  private complaint = "";
  private complaintPosition: Position = 0;
  private furthest: Position = -1;

  constructor(
    readonly target: Target,
    private readonly registers: RegisterCodes,
    private readonly readExpression: ReadExpression,
  ) {}

  begin(cursor: Cursor, inst: McInstruction): void {
    this.cursor = cursor;
    this.inst = inst;
    this.furthest = -1;
  }

  /** Notes why the text is not this form. */
  reject(message: string, position: Position = this.cursor.start()): false {
    if (this.cursor.position > this.furthest) {
      this.furthest = this.cursor.position;
      this.complaint = message;
      this.complaintPosition = position;
    }
    return false;
  }

  giveUp(): never {
    fail(this.complaintPosition, this.complaint);
  }

  expect(byte: Char): boolean {
    return this.cursor.eat(byte) || this.reject(`expected '${String.fromCharCode(byte)}'`);
  }

  store(index: number, value: number): true {
    this.inst.set(index, McKind.Immediate, value);
    return true;
  }

  /** Reads a constant expression into `result`. */
  integer(min: number, max: number): boolean {
    const start = this.cursor.start();
    this.result = this.plainInteger();
    if (Number.isNaN(this.result)) {
      if (!this.startsExpression()) return this.reject("expected a number");
      const value = this.expression(false);
      if (typeof value === "number") return this.reject("expected an absolute expression", start);
      this.result = Number(value);
    }
    return (this.result >= min && this.result <= max) || this.reject(`expected a value from ${min} to ${max}`, start);
  }

  /** Reads one of `names`, and leaves its index in `result`. */
  choice(names: readonly (string | undefined)[]): boolean {
    const start = this.cursor.start();
    for (this.result = 0; this.result < names.length; this.result++) {
      const name = names[this.result];
      if (name && this.cursor.eatWord(name)) return true;
    }
    this.cursor.skipWord();
    return this.reject(`expected one of ${names.filter(Boolean).join(", ")}`, start);
  }

  /** Reads a 32-bit number or an address into a field. */
  fieldOrExpression(index: number, min: number, max: number): boolean {
    const start = this.cursor.start();
    if (!this.startsExpression()) return this.reject(INVALID_OPERAND);
    const value = this.expression(false);
    if (typeof value === "number") this.inst.set(index, McKind.Expression, value);
    else if (value < min || value > max) return this.reject(`expected a value from ${min} to ${max}`, start);
    else this.store(index, Number(value) | 0);
    return true;
  }

  /** Reads the operand at `index`: a register of its class, or a constant if it takes one. */
  value(index: number, primaryOnly = false): boolean {
    const start = this.cursor.start();
    this.positions[index] = start;
    const reg = this.register();
    if (reg !== NO_REG) return this.storeRegister(index, reg, start);
    const { immediates, type } = this.form.info.operands[index];
    if (this.cursor.atEndOfStatement()) return this.reject(TOO_FEW_OPERANDS);
    if (immediates === Immediates.None || !this.startsExpression()) return this.reject(INVALID_OPERAND);
    const isMarked = this.cursor.eatWordBefore("lit", Char.OpenParen);
    if (!this.constant(index, type, primaryOnly)) return this.reject("the operand cannot hold this value", start);
    if (isMarked && !this.expect(Char.CloseParen)) return false;
    if (immediates !== Immediates.Inline) return true;
    const { inst } = this;
    const isInline = inst.isImmediate(index) && isInlineConstant(type, inst.low(index), inst.high(index), this.target);
    return isInline || this.reject("literal operands are not supported", start);
  }

  /** Makes `reg`, which was written at `start`, the operand at `index` if its class allows. */
  storeRegister(index: number, reg: Reg, start: Position): boolean {
    const regClass = operandClass(this.form.info.operands[index], this.target);
    const sized = hasAnyWidth(firstUnit(reg)) ? physical(firstUnit(reg), classDwords(regClass)) : reg;
    this.positions[index] = start;
    this.inst.set(index, McKind.Register, sized);
    return (fitsClass(regClass, sized) && this.fitsFields(index, sized)) || this.reject(INVALID_OPERAND, start);
  }

  /** A narrow field cannot hold the scalar registers with high codes, which are only sources. */
  private fitsFields(index: number, reg: Reg): boolean {
    const covered = this.form.covered[index];
    if (firstUnit(reg) === Unit.LdsDirect) return covered > 0xff;
    return (
      firstUnit(reg) >= Unit.Vgpr0 || covered === 0 || this.registers.codeOf(reg) >> (32 - Math.clz32(covered)) === 0
    );
  }

  /** Reads `v1`, `s[2:3]`, `[s2,s3]` or `vcc`. Returns `NO_REG`, having read nothing, at anything else. */
  register(): Reg {
    const start = this.cursor.start();
    const reg = this.cursor.eat(Char.OpenBracket) ? this.registerList() : this.singleRegister();
    if (reg === NO_REG) {
      this.cursor.position = start;
      return NO_REG;
    }
    const dwords = dwordsOf(reg);
    if (dwords > 1 && !TUPLE_DWORDS.includes(dwords)) fail(start, "invalid or unsupported register size");
    if (firstUnit(reg) < Unit.Vgpr0 && firstUnit(reg) % (dwords > 2 ? 4 : dwords) !== 0) {
      fail(start, "invalid register alignment");
    }
    const code = this.registers.codeOf(reg);
    if (code < 0 || this.registers.registerOf(code, dwords) !== reg) fail(start, "register not available on this GPU");
    return reg;
  }

  private registerList(): Reg {
    const first = this.singleRegister();
    let dwords = dwordsOf(first);
    while (first !== NO_REG && this.cursor.eat(Char.Comma)) {
      if (this.singleRegister() !== physical(firstUnit(first) + dwords++)) return NO_REG;
    }
    return first !== NO_REG && this.cursor.eat(Char.CloseBracket) ? physical(firstUnit(first), dwords) : NO_REG;
  }

  private singleRegister(): Reg {
    const { cursor } = this;
    const start = cursor.start();
    if (!isWordByte(cursor.ahead(0)) || isDigit(cursor.ahead(0))) return NO_REG;
    for (const { prefix, base, count } of NUMBERED) {
      let length = 0;
      while (length < prefix.length && cursor.ahead(length) === prefix.charCodeAt(length)) length++;
      if (length < prefix.length) continue;
      cursor.position += length;
      const reg = this.numberedRegister(start, base, count);
      if (reg !== NO_REG) return reg;
      cursor.position = start;
    }
    return specialRegisters().get(cursor.word()) ?? NO_REG;
  }

  /** Reads the `5` or `[4:7]` after a register file's letter. */
  private numberedRegister(start: Position, base: Unit, count: number): Reg {
    const { cursor } = this;
    let first = 0;
    let last = 0;
    if (isDigit(cursor.ahead(0))) {
      for (; isDigit(cursor.ahead(0)); cursor.position++) first = first * 10 + cursor.ahead(0) - Char.Zero;
      if (isWordByte(cursor.ahead(0))) return NO_REG;
      last = first;
    } else if (cursor.eat(Char.OpenBracket)) {
      first = this.registerIndex();
      last = cursor.eat(Char.Colon) ? this.registerIndex() : first;
      if (!cursor.eat(Char.CloseBracket)) fail(cursor.position, "expected a closing square bracket");
      if (last < first) fail(start, "first register index should not exceed second index");
    } else return NO_REG;
    if (last >= count) fail(start, "register index is out of range");
    return physical(base + first, last - first + 1);
  }

  private registerIndex(): number {
    const start = this.cursor.start();
    if (!this.integer(0, Infinity)) fail(start, "invalid register index");
    return this.result;
  }

  /** Most operands are a short decimal or hexadecimal number with no operator after it. NaN at anything else. */
  private plainInteger(): number {
    const { cursor } = this;
    const start = cursor.start();
    const isHex = cursor.ahead(0) === Char.Zero && cursor.ahead(1) === Char.LowerX;
    const first = isHex ? 2 : 0;
    let value = 0;
    let length = first;
    for (; length < 10; length++) {
      const byte = cursor.ahead(length);
      if (isDigit(byte)) value = value * (isHex ? 16 : 10) + byte - Char.Zero;
      else if (isHex && byte >= Char.LowerA && byte <= Char.LowerF) value = value * 16 + byte - Char.LowerA + 10;
      else break;
    }
    const isOctal = !isHex && length > 1 && cursor.ahead(0) === Char.Zero;
    if (length === first || isOctal || isWordByte(cursor.ahead(length))) return Number.NaN;
    cursor.position += length;
    const next = cursor.peek();
    const isAlone =
      next === Char.Comma ||
      next === Char.Colon ||
      next === Char.CloseBracket ||
      next === Char.CloseParen ||
      isWordByte(next) ||
      cursor.atEndOfStatement();
    cursor.position = isAlone ? start + length : start;
    return isAlone ? value : Number.NaN;
  }

  /** Whether a number or a symbol is next, rather than a register, a modifier or punctuation. */
  private startsExpression(): boolean {
    const { cursor } = this;
    const start = cursor.start();
    if (isDigit(cursor.ahead(0))) return true;
    while (cursor.peek() === Char.Minus) cursor.position++;
    const byte = cursor.ahead(0);
    let isExpression: boolean;
    if (!isWordByte(byte)) isExpression = byte > 127 || "(+~!'\"".includes(String.fromCharCode(byte));
    else if (isDigit(byte)) isExpression = true;
    else if (this.register() !== NO_REG) isExpression = false;
    else {
      const word = cursor.word();
      isExpression = cursor.ahead(0) !== Char.Colon && !(SOURCE_MODIFIERS.includes(word) && cursor.eat(Char.OpenParen));
    }
    cursor.position = start;
    return isExpression;
  }

  private expression(primaryOnly: boolean): bigint | number {
    return this.readExpression(this.cursor, primaryOnly);
  }

  /** Reads a number that has a point or an exponent. */
  private float(): number | undefined {
    const { cursor } = this;
    const start = cursor.start();
    const sign = cursor.eat(Char.Minus) ? -1 : 1;
    const first = cursor.start();
    while (isDigit(cursor.ahead(0))) cursor.position++;
    const mayBeFloat = cursor.ahead(0) === Char.Dot || (cursor.ahead(0) | 32) === Char.LowerE;
    while (mayBeFloat && (isWordByte(cursor.ahead(0)) || isExponentSign(cursor))) cursor.position++;
    const text = mayBeFloat ? FLOAT.exec(cursor.text(first, cursor.position))?.[0] : undefined;
    cursor.position = text ? first + text.length : start;
    return text ? sign * Number(text) : undefined;
  }

  /** Precision may be lost, except in a double, but not range. */
  private storeFloat(index: number, type: ValueType, float: number): boolean {
    const { inst, target } = this;
    if (is64Bit(type)) {
      inst.set(index, McKind.Immediate, f64Low(float), f64High(float));
      return (
        isInlineConstant(type, inst.low(index), inst.high(index), target) ||
        (type === ValueType.F64 && inst.low(index) === 0)
      );
    }
    const format = FLOAT_FORMATS[type] ?? F32;
    // LLVM's bf16 1/(2 pi) is the f32 cut short, not rounded.
    const bits = format === BF16 && float === 0.15915494 ? 0x3e22 : floatBits(format, float);
    const rounded = floatFromBits(format, bits);
    inst.set(index, McKind.Immediate, bits);
    if (type === ValueType.I16 && !isInlineConstant(type, bits, 0, target)) return false;
    return Number.isFinite(rounded) && (rounded !== 0 || float === 0);
  }

  private constant(index: number, type: ValueType, primaryOnly: boolean): boolean {
    const plain = this.plainInteger();
    if (!Number.isNaN(plain)) return this.storeInteger(index, type, plain | 0, Math.floor(plain / 2 ** 32));
    const float = this.float();
    if (float !== undefined) return this.storeFloat(index, type, float);
    const value = this.expression(primaryOnly);
    if (typeof value === "bigint") {
      return this.storeInteger(index, type, Number(BigInt.asIntN(32, value)), Number(BigInt.asIntN(32, value >> 32n)));
    }
    this.inst.set(index, McKind.Expression, value);
    return true;
  }

  /** A literal must fit the operand's width, signed or not. For a double it is the high word. */
  private storeInteger(index: number, type: ValueType, low: number, high: number): boolean {
    const { inst } = this;
    if (is64Bit(type) && isInlineConstant(type, low, high, this.target)) {
      inst.set(index, McKind.Immediate, low, high);
      return true;
    }
    if (type === ValueType.F64) inst.set(index, McKind.Immediate, 0, low);
    else inst.set(index, McKind.Immediate, low, type === ValueType.I64 ? 0 : low >> 31);
    if (is16Bit(type)) return high === low >> 31 && low >= -0x8000 && low <= 0xffff;
    return high === 0 || high === low >> 31;
  }
}

const NUMBERED: readonly { readonly prefix: string; readonly base: Unit; readonly count: number }[] = [
  { prefix: "v", base: Unit.Vgpr0, count: 256 },
  { prefix: "s", base: Unit.Sgpr0, count: Unit.VccLo },
  { prefix: "a", base: Unit.Agpr0, count: 256 },
  { prefix: "acc", base: Unit.Agpr0, count: 256 },
  { prefix: "ttmp", base: Unit.Ttmp0, count: 16 },
];

const FLOAT = /^(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?$/i;

const isExponentSign = (cursor: Cursor): boolean =>
  (cursor.ahead(-1) | 32) === Char.LowerE && (cursor.ahead(0) === Char.Minus || cursor.ahead(0) === Char.Plus);

const FLOAT_FORMATS: { readonly [Type in ValueType]?: FloatFormat } = {
  [ValueType.F16]: F16,
  [ValueType.V2F16]: F16,
  [ValueType.Bf16]: BF16,
  [ValueType.V2Bf16]: BF16,
};

const SOURCE_MODIFIERS: readonly string[] = ["abs", "neg", "sext"];
