import { fail } from "../../support/diagnostics.ts";
import { printString, printType } from "../print.ts";
import { AddressSpace, type IrType, TypeKind } from "../types.ts";
import { ABSENT } from "./keywords.ts";
import { Token } from "./lexer.ts";
import type { Parser } from "./parser.ts";

/** Any type but `void`. */
export function parseType(parser: Parser): IrType {
  const { start } = parser;
  const type = parseResultType(parser);
  if (type.kind === TypeKind.Void) fail(start, "only a function's result can be void");
  return type;
}

export function parseResultType(parser: Parser): IrType {
  const { start } = parser;
  let type = parseUnsuffixedType(parser);
  for (;;) {
    if (parser.token === Token.OpenParen) type = parseFunctionType(parser, type);
    else if (parser.token === Token.Star || parser.keyword.text === "addrspace") {
      // A typed pointer, from a writer older than LLVM 15.
      if (type.kind === TypeKind.Void) fail(start, "void* is not a type; write ptr");
      type = parser.types.pointer(parseAddressSpace(parser), start);
      parser.expect(Token.Star);
    } else return type;
  }
}

function parseUnsuffixedType(parser: Parser): IrType {
  const { types, token, keyword, value, start } = parser;
  if (token === Token.IntegerType) {
    parser.next();
    return types.integer(value, start);
  }
  if (keyword.primitiveType !== ABSENT) {
    parser.next();
    return types.all[keyword.primitiveType];
  }
  if (parser.acceptWord("ptr")) return types.pointer(parseAddressSpace(parser), start);
  if (parser.accept(Token.Local)) return parser.namedTypes.use(value, start);
  parser.enter();
  const type = parseCompositeType(parser);
  parser.leave();
  return type;
}

function parseCompositeType(parser: Parser): IrType {
  const { types, start } = parser;
  if (parser.accept(Token.Less)) {
    return parser.at(Token.OpenBrace)
      ? types.struct(parseMembers(parser, true), true, start)
      : parseVectorType(parser, start);
  }
  if (parser.accept(Token.OpenBracket)) return parseSequence(parser, TypeKind.Array, Token.CloseBracket, start);
  if (parser.at(Token.OpenBrace)) return types.struct(parseMembers(parser, false), false, start);
  if (!parser.acceptWord("target")) parser.expected("a type");
  parser.expect(Token.OpenParen);
  const parts = [printString(parser.string())];
  while (parser.more(Token.CloseParen, 1)) {
    parts.push(parser.at(Token.Integer) ? String(parser.unsigned()) : printType(parseResultType(parser)));
  }
  return types.target(parts);
}

/** What follows the `<`. */
function parseVectorType(parser: Parser, start: number): IrType {
  if (!parser.acceptWord("vscale")) return parseSequence(parser, TypeKind.Vector, Token.Greater, start);
  parser.expectWord("x");
  return parser.types.scalable(parseSequence(parser, TypeKind.Vector, Token.Greater, start));
}

function parseSequence(parser: Parser, kind: TypeKind, close: Token, start: number): IrType {
  const count = parser.unsigned();
  parser.expectWord("x");
  const element = parseType(parser);
  parser.expect(close);
  return parser.types.sequence(kind, element, count, start);
}

/** From the `{`. */
function parseMembers(parser: Parser, isPacked: boolean): IrType[] {
  const members: IrType[] = [];
  parser.expect(Token.OpenBrace);
  while (parser.more(Token.CloseBrace, members.length)) members.push(parseType(parser));
  if (isPacked) parser.expect(Token.Greater);
  return members;
}

function parseFunctionType(parser: Parser, result: IrType): IrType {
  const { start } = parser;
  const parameters: IrType[] = [];
  parser.next();
  while (parser.more(Token.CloseParen, parameters.length)) {
    if (parser.atWord("...")) return finishVariadic(parser, result, parameters);
    parser.enter();
    parameters.push(parseType(parser));
    parser.leave();
  }
  return parser.types.function(result, parameters, parameters.length, false, start);
}

/** The `...)` that ends a list of parameters. */
export function finishVariadic(parser: Parser, result: IrType, parameters: readonly IrType[]): IrType {
  const { start } = parser;
  parser.next();
  parser.expect(Token.CloseParen);
  return parser.types.function(result, parameters, parameters.length, true, start);
}

/** The data layout's address spaces for allocas, globals and programs. */
const SYMBOLIC_SPACES = new Map([
  ["A", AddressSpace.Private],
  ["G", AddressSpace.Global],
  ["P", AddressSpace.Flat],
]);

/** `addrspace(N)`, or nothing for address space 0. */
export function parseAddressSpace(parser: Parser): number {
  if (!parser.acceptWord("addrspace")) return AddressSpace.Flat;
  parser.expect(Token.OpenParen);
  const { start } = parser;
  const space = parser.at(Token.String) ? SYMBOLIC_SPACES.get(parser.string()) : parser.unsigned();
  parser.expect(Token.CloseParen);
  return space ?? fail(start, 'expected "A", "G", "P" or a number');
}

/** `%name = type ...` */
export function parseTypeDefinition(parser: Parser): void {
  const { value: key, start, namedTypes } = parser;
  parser.next();
  parser.expect(Token.Equals);
  parser.expectWord("type");
  const isAngled = parser.accept(Token.Less);
  if (parser.at(Token.OpenBrace)) {
    parser.types.setBody(namedTypes.define(key, start), parseMembers(parser, isAngled), isAngled, start);
  } else if (isAngled) namedTypes.alias(key, parseVectorType(parser, start), start);
  else if (parser.acceptWord("opaque")) namedTypes.define(key, start);
  else namedTypes.alias(key, parseType(parser), start);
}
