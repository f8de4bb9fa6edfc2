import { fail } from "../../support/diagnostics.ts";
import { BF16, F16, F32, f64FromBits, f64High, f64Low, floatBits, floatFromBits } from "../../support/floats.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { expectType } from "../build/operation.ts";
import { type Constant, ConstantKind, type ScalarConstant } from "../constants.ts";
import { InstructionFlag, IrOpcode, isBinary, isCast } from "../instructions.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { Token } from "./lexer.ts";
import type { Parser } from "./parser.ts";
import { parseType } from "./types.ts";

export function parseTypedConstant(parser: Parser): Constant {
  return parseConstant(parser, parseType(parser));
}

export function parseConstant(parser: Parser, type: IrType): Constant {
  const constant = parser.token === Token.Integer ? integerToken(parser, type) : singleToken(parser, type);
  if (constant) {
    parser.next();
    return constant;
  }
  parser.enter();
  const composite = parseComposite(parser, type);
  parser.leave();
  return composite;
}

function mismatch(parser: Parser, type: IrType): never {
  parser.expected(`a value of type ${printType(type)}`);
}

/** As in LLVM, a number that is too large for its type loses its high bits. */
export function integerToken(parser: Parser, type: IrType): ScalarConstant {
  const { number, constants } = parser;
  if (type.kind !== TypeKind.Integer || parser.token !== Token.Integer) mismatch(parser, type);
  if (Math.abs(number) <= Number.MAX_SAFE_INTEGER)
    return constants.scalar(type, number | 0, Math.floor(number / 2 ** 32));
  checkLimit(parser.start, parser.end - parser.start, Limit.IntegerBits, "digits in a number");
  return constants.wideScalar(type, BigInt(parser.spelling()));
}

/** The constant that the current token is, if it is one by itself. */
function singleToken(parser: Parser, type: IrType): Constant | undefined {
  const { constants, start } = parser;
  switch (parser.token) {
    case Token.Decimal:
      return fromDouble(parser, type, f64Low(parser.number), f64High(parser.number));
    case Token.Hexadecimal:
      return hexadecimalToken(parser, type);
    case Token.Global:
      return parser.global(parser.value, type, start).value;
  }
  switch (parser.keyword.text) {
    case "poison":
      return constants.filler(ConstantKind.Poison, type, start);
    case "undef":
      return constants.filler(ConstantKind.Undef, type, start);
    case "zeroinitializer":
      return constants.filler(ConstantKind.Zero, type, start);
    case "true":
    case "false":
      if (type !== parser.types.bool) mismatch(parser, type);
      return constants.scalar(type, parser.atWord("true") ? 1 : 0, 0);
    case "null":
    case "none":
      if (type.kind !== (parser.atWord("null") ? TypeKind.Pointer : TypeKind.Token)) mismatch(parser, type);
      return constants.filler(ConstantKind.Zero, type, start);
    default:
      return undefined;
  }
}

/** Text gives a narrower float as a double, which must have exactly the same value. */
function fromDouble(parser: Parser, type: IrType, low: number, high: number): Constant {
  if (type.kind === TypeKind.Double) return parser.constants.scalar(type, low, high);
  if (!type.isFloat || type.bits > 64) mismatch(parser, type);
  const format = type.kind === TypeKind.Float ? F32 : type.kind === TypeKind.Half ? F16 : BF16;
  const value = f64FromBits(low, high);
  let bits = floatBits(format, value);
  let isExact = floatFromBits(format, bits) === value;
  if (Number.isNaN(value)) {
    // The top 32 bits of the fraction hold all of the payload that can be kept.
    const payload = (high << 12) | (low >>> 20);
    const infinity = floatBits(format, high < 0 ? -Infinity : Infinity);
    bits = infinity | (payload >>> (32 - format.fractionBits));
    isExact = payload << format.fractionBits === 0 && low << 12 === 0;
  }
  if (!isExact) fail(parser.start, `${parser.spelling()} is not exactly a ${printType(type)}`);
  return parser.constants.scalar(type, bits, 0);
}

/** The letter after `0x` that marks the bits of each type. */
const FLOAT_LETTERS: Readonly<Record<string, string>> = {
  H: "half",
  R: "bfloat",
  K: "x86_fp80",
  L: "fp128",
  M: "ppc_fp128",
};

function hexadecimalToken(parser: Parser, type: IrType): Constant {
  const { constants, start, end } = parser;
  // The usual case, the bits of a double, needs no string. Any prefix but `0x` leaves an `x` among the digits.
  const middle = Math.max(start + 2, end - 8);
  const [high, low] = [parser.hexValue(start + 2, middle), parser.hexValue(middle, end)];
  if (end - start <= 18 && !Number.isNaN(high + low)) return fromDouble(parser, type, low, high);

  const [, sign, letter, digits] =
    /^([us]?)0x([HRKLM]?)([\da-fA-F]+)$/.exec(parser.spelling()) ?? mismatch(parser, type);
  const value = BigInt(`0x${digits}`);
  if (sign && !letter && type.kind === TypeKind.Integer) {
    return constants.wideScalar(
      type,
      sign === "s" && value > 0 ? BigInt.asIntN(value.toString(2).length, value) : value,
    );
  }
  if (sign || !type.isFloat || FLOAT_LETTERS[letter] !== type.name || digits.length * 4 > type.bits)
    mismatch(parser, type);
  // The 128-bit formats are written low half first.
  return constants.wideScalar(type, type.bits === 128 ? (value >> 64n) | (value << 64n) : value);
}

function parseComposite(parser: Parser, type: IrType): Constant {
  const { constants, start } = parser;
  if (parser.at(Token.Less) || parser.at(Token.OpenBrace) || parser.at(Token.OpenBracket)) {
    return constants.aggregate(type, parseElements(parser, type), start);
  }
  if (parser.acceptWord("c")) {
    const bytes = parser.stringBytes();
    parser.take(Token.String, "a string");
    return constants.bytes(type, bytes, start);
  }
  if (parser.acceptWord("splat")) {
    parser.expect(Token.OpenParen);
    const element = parseTypedConstant(parser);
    parser.expect(Token.CloseParen);
    return constants.splat(type, element, start);
  }
  // Without control-flow integrity or preemption, both are plainly the function's address.
  if (parser.acceptWord("dso_local_equivalent") || parser.acceptWord("no_cfi")) return parseConstant(parser, type);
  const expression = parseExpression(parser) ?? mismatch(parser, type);
  expectType(expression.type, type, start);
  return expression;
}

function parseElements(parser: Parser, type: IrType): Constant[] {
  const isStruct = type.kind === TypeKind.Struct;
  const isAngled = type.kind === TypeKind.Vector || type.isPacked;
  if (isAngled && !parser.accept(Token.Less)) mismatch(parser, type);
  if (type.kind !== TypeKind.Vector && !parser.accept(isStruct ? Token.OpenBrace : Token.OpenBracket))
    mismatch(parser, type);
  const close = isStruct ? Token.CloseBrace : isAngled ? Token.Greater : Token.CloseBracket;
  const elements: Constant[] = [];
  while (parser.more(close, elements.length)) elements.push(parseTypedConstant(parser));
  if (type.isPacked) parser.expect(Token.Greater);
  return elements;
}

export function parseFlags(parser: Parser): InstructionFlag {
  let flags = InstructionFlag.None;
  for (; parser.keyword.flag !== 0; parser.next()) flags |= parser.keyword.flag;
  return flags;
}

/** Undefined if no constant expression starts here. */
export function parseExpression(parser: Parser): Constant | undefined {
  const { start } = parser;
  const { opcode } = parser.keyword;
  const isAddress = opcode === IrOpcode.GetElementPtr;
  if (opcode >= IrOpcode.ExtractElement && opcode <= IrOpcode.ShuffleVector) {
    fail(start, `'${parser.keyword.text}' is not supported as a constant expression`);
  }
  if (!isAddress && !isCast(opcode) && !isBinary(opcode)) return undefined;
  parser.next();
  const flags = parseFlags(parser);
  if (isAddress && parser.acceptWord("inrange")) parser.skipParentheses();
  parser.expect(Token.OpenParen);
  let statedType = isAddress ? parseType(parser) : parser.types.void;
  if (isAddress) parser.expect(Token.Comma);
  const operands = [parseTypedConstant(parser)];
  if (isCast(opcode)) {
    parser.expectWord("to");
    statedType = parseType(parser);
  } else if (isAddress) {
    while (parser.accept(Token.Comma)) operands.push(parseTypedConstant(parser));
  } else {
    parser.expect(Token.Comma);
    operands.push(parseTypedConstant(parser));
  }
  parser.expect(Token.CloseParen);
  return parser.constants.expression(opcode, flags, operands, statedType, start);
}
