/** The body of a function. */

import { fail, type Position } from "../../support/diagnostics.ts";
import { type AttributeSet, NO_ATTRIBUTES, Signature } from "../attributes.ts";
import { type Body, NO_BUNDLES, type OperandBundle } from "../body.ts";
import type { Global } from "../build/module-builder.ts";

import type { Constant } from "../constants.ts";
import { InstructionFlag, IrOpcode, isBinary, isCast } from "../instructions.ts";
import { type IrType, TypeKind } from "../types.ts";
import { parseAttributes, parseCallingConvention, parseFunctionAttributes } from "./attributes.ts";
import { parseConstant, parseFlags, parseTypedConstant } from "./constants.ts";
import { ABSENT } from "./keywords.ts";
import { isNamed, Token } from "./lexer.ts";
import { parseAttachment, parseMetadata } from "./metadata.ts";
import type { Parser } from "./parser.ts";
import { parseAddressSpace, parseResultType, parseType } from "./types.ts";

/** Stands for the key of a value or a block that the text does not name. */
export const NO_KEY = -1;

/** From the `{`. The arguments have been defined. */
export function parseBody(parser: Parser, resultType: IrType): Body {
  const { bodies } = parser;
  parser.expect(Token.OpenBrace);
  while (parser.token !== Token.CloseBrace) {
    const { start } = parser;
    if (parser.token === Token.DebugRecord) {
      parser.next();
      parser.skipParentheses();
    } else if (bodies.isBlockOpen) parseInstruction(parser, resultType);
    else if (parser.atWord("uselistorder")) skipUseListOrder(parser);
    else {
      const key = claimKey(parser, parseKey(parser, Token.Label), start);
      const block = bodies.startBlock(start);
      bodies.bindBlock(key, block, start);
      if (isNamed(key)) bodies.nameBlock(block, key >> 1);
    }
  }
  const body = bodies.finish(parser.start);
  parser.next();
  return body;
}

/** The order of a value's uses matters only to LLVM's own data structures. */
export function skipUseListOrder(parser: Parser): void {
  while (!parser.accept(Token.CloseBrace)) {
    if (parser.at(Token.End)) parser.expected("'}'");
    parser.next();
  }
}

export function parseKey(parser: Parser, token: Token): number {
  const { value } = parser;
  return parser.accept(token) ? value : NO_KEY;
}

/** Numbers what has no name. Numbers that the text gives may leave gaps, but must rise. */
function claimKey(parser: Parser, key: number, position: Position): number {
  if (key === NO_KEY) return parser.nextLocalNumber++ * 2;
  if (isNamed(key)) return key;
  if (key >> 1 < parser.nextLocalNumber)
    fail(position, `expected the number %${parser.nextLocalNumber} or a greater one`);
  parser.nextLocalNumber = (key >> 1) + 1;
  return key;
}

export function defineValue(parser: Parser, key: number, value: number, position: Position): void {
  const claimed = claimKey(parser, key, position);
  parser.bodies.bindValue(claimed, value, position);
  if (isNamed(claimed)) parser.bodies.nameValue(value, claimed >> 1);
}

function parseInstruction(parser: Parser, resultType: IrType): void {
  const { bodies, start } = parser;
  const { operation } = bodies;
  const key = parseKey(parser, Token.Local);
  if (key !== NO_KEY) parser.expect(Token.Equals);
  const tailFlag = parser.keyword.opcode === ABSENT ? parseTailMarker(parser) : InstructionFlag.None;
  const { opcode } = parser.keyword;
  parser.next();
  operation.start(opcode, start);
  const isAtomic = (opcode === IrOpcode.Load || opcode === IrOpcode.Store) && parser.acceptWord("atomic");
  operation.flags = tailFlag | parseFlags(parser);
  if (opcode === IrOpcode.Ret) operation.statedType = resultType;

  let hasComma: boolean;
  if (opcode !== IrOpcode.Call) hasComma = parseOperands(parser, opcode, isAtomic);
  else if (parseCall(parser)) hasComma = parser.accept(Token.Comma);
  else {
    while (parser.accept(Token.Comma)) parseAttachment(parser, { attach() {} });
    return;
  }
  const value = bodies.emit();
  for (; hasComma; hasComma = parser.accept(Token.Comma)) parseAttachment(parser, bodies);
  if (bodies.typeOf(value).kind !== TypeKind.Void) defineValue(parser, key, value, start);
  else if (key !== NO_KEY) fail(start, "an instruction that has no result cannot have a name");
}

/** The only words other than an opcode that can start an instruction. */
function parseTailMarker(parser: Parser): InstructionFlag {
  let flag: InstructionFlag;
  if (parser.acceptWord("tail")) flag = InstructionFlag.Tail;
  else if (parser.acceptWord("musttail")) flag = InstructionFlag.MustTail;
  else if (parser.acceptWord("notail")) flag = InstructionFlag.NoTail;
  else parser.expected("an instruction");
  if (!parser.atWord("call")) parser.expected("'call'");
  return flag;
}

function parseOperand(parser: Parser, type: IrType): void {
  if (parser.token === Token.Local) {
    parser.bodies.useLocal(parser.value, type, parser.start);
    parser.next();
  } else parser.bodies.useConstant(parseConstant(parser, type));
}

/** `count` operands, each with its type, between commas. Gives the last type. */
function parseTypedOperands(parser: Parser, count: number): IrType {
  for (let index = 1; ; index++) {
    const type = parseType(parser);
    parseOperand(parser, type);
    if (index === count) return type;
    parser.expect(Token.Comma);
  }
}

function parseBlock(parser: Parser): void {
  const { start } = parser;
  parser.bodies.useBlock(parser.take(Token.Local, "the name of a block"), start);
}

function parseNextLabel(parser: Parser): void {
  parser.expect(Token.Comma);
  parser.expectWord("label");
  parseBlock(parser);
}

/** Reads up to any attachments, and tells whether there are some: a comma alone does not show where a list ends. */
function parseOperands(parser: Parser, opcode: IrOpcode, isAtomic: boolean): boolean {
  const { operation } = parser.bodies;
  if (opcode === IrOpcode.ICmp || opcode === IrOpcode.FCmp) {
    const predicate = opcode === IrOpcode.ICmp ? parser.keyword.integerPredicate : parser.keyword.floatPredicate;
    operation.predicate = parseEnumerated(parser, predicate, "a predicate");
  }
  if (isBinary(opcode) || opcode === IrOpcode.ICmp || opcode === IrOpcode.FCmp) {
    const type = parseTypedOperands(parser, 1);
    parser.expect(Token.Comma);
    parseOperand(parser, type);
  } else if (isCast(opcode)) {
    parseTypedOperands(parser, 1);
    parser.expectWord("to");
    operation.statedType = parseType(parser);
  } else if (opcode >= IrOpcode.Alloca && opcode <= IrOpcode.AtomicRmw) return parseAccess(parser, opcode, isAtomic);
  else return parseOtherOperands(parser, opcode);
  return parser.accept(Token.Comma);
}

function parseOtherOperands(parser: Parser, opcode: IrOpcode): boolean {
  const { operation } = parser.bodies;
  switch (opcode) {
    case IrOpcode.GetElementPtr:
      operation.statedType = parseType(parser);
      parser.expect(Token.Comma);
      return parseOpenList(parser, parseAddressOperand);
    case IrOpcode.ExtractElement:
      parseTypedOperands(parser, 2);
      break;
    case IrOpcode.InsertElement:
    case IrOpcode.Select:
      parseTypedOperands(parser, 3);
      break;
    case IrOpcode.Phi:
      operation.statedType = parseType(parser);
      if (parser.at(Token.OpenBracket)) return parseOpenList(parser, parseIncoming);
      break;
    case IrOpcode.Br:
      if (parser.acceptWord("label")) parseBlock(parser);
      else {
        parseTypedOperands(parser, 1);
        parseNextLabel(parser);
        parseNextLabel(parser);
      }
      break;
    case IrOpcode.ShuffleVector:
      parseTypedOperands(parser, 2);
      parser.expect(Token.Comma);
      parser.bodies.useMask(parseTypedConstant(parser));
      break;
    case IrOpcode.ExtractValue:
    case IrOpcode.InsertValue:
      parseTypedOperands(parser, opcode === IrOpcode.ExtractValue ? 1 : 2);
      parser.expect(Token.Comma);
      return parseIndices(parser);
    case IrOpcode.FNeg:
    case IrOpcode.Freeze:
      parseTypedOperands(parser, 1);
      break;
    case IrOpcode.Ret:
      if (!parser.acceptWord("void")) parseTypedOperands(parser, 1);
      break;
    case IrOpcode.Switch:
      parseTypedOperands(parser, 1);
      parseNextLabel(parser);
      parser.expect(Token.OpenBracket);
      while (!parser.accept(Token.CloseBracket)) {
        parseTypedOperands(parser, 1);
        parseNextLabel(parser);
      }
      break;
    case IrOpcode.VaArg:
      parseTypedOperands(parser, 1);
      parser.expect(Token.Comma);
      operation.statedType = parseType(parser);
      break;
  }
  return parser.accept(Token.Comma);
}

/** Reads items between commas, and tells whether an attachment follows them. */
function parseOpenList(parser: Parser, parseItem: (parser: Parser) => void): boolean {
  do {
    parseItem(parser);
    if (!parser.accept(Token.Comma)) return false;
  } while (!parser.at(Token.MetadataName));
  return true;
}

function parseAddressOperand(parser: Parser): void {
  parseOperand(parser, parseType(parser));
}

function parseIncoming(parser: Parser): void {
  parser.expect(Token.OpenBracket);
  parseOperand(parser, parser.bodies.operation.statedType);
  parser.expect(Token.Comma);
  parseBlock(parser);
  parser.expect(Token.CloseBracket);
}

/** Takes the current keyword, whose meaning in this place is `meaning`. */
function parseEnumerated(parser: Parser, meaning: number, what: string): number {
  if (meaning === ABSENT) parser.expected(what);
  parser.next();
  return meaning;
}

function parseAccess(parser: Parser, opcode: IrOpcode, isAtomic: boolean): boolean {
  const { bodies } = parser;
  const { operation } = bodies;
  switch (opcode) {
    case IrOpcode.Alloca:
      return parseAlloca(parser);
    case IrOpcode.Load:
      operation.statedType = parseType(parser);
      parser.expect(Token.Comma);
      parseTypedOperands(parser, 1);
      break;
    case IrOpcode.AtomicRmw:
      operation.atomicOperation = parseEnumerated(parser, parser.keyword.atomicOperation, "an atomic operation");
      parseTypedOperands(parser, 2);
      break;
    case IrOpcode.Store:
    case IrOpcode.CmpXchg:
      parseTypedOperands(parser, opcode === IrOpcode.Store ? 2 : 3);
      break;
  }
  if (isAtomic || opcode >= IrOpcode.Fence) {
    if (parser.acceptWord("syncscope")) {
      parser.expect(Token.OpenParen);
      operation.syncScope = bodies.syncScope(parser.string());
      parser.expect(Token.CloseParen);
    }
    operation.ordering = parseEnumerated(parser, parser.keyword.ordering, "an ordering");
    if (opcode === IrOpcode.CmpXchg)
      operation.failureOrdering = parseEnumerated(parser, parser.keyword.ordering, "an ordering");
  }
  if (!parser.accept(Token.Comma)) return false;
  if (opcode === IrOpcode.Fence || !parser.acceptWord("align")) return true;
  operation.align = parser.alignment();
  return parser.accept(Token.Comma);
}

function parseAlloca(parser: Parser): boolean {
  const { bodies, types } = parser;
  const { operation } = bodies;
  operation.statedType = parseType(parser);
  operation.addressSpace = 0;
  let hasComma = parser.accept(Token.Comma);
  if (hasComma && !parser.atWord("align") && !parser.atWord("addrspace") && !parser.at(Token.MetadataName)) {
    parseTypedOperands(parser, 1);
    hasComma = parser.accept(Token.Comma);
  } else bodies.useConstant(parser.constants.scalar(types.integer(32, operation.position), 1, 0));
  if (hasComma && parser.acceptWord("align")) {
    operation.align = parser.alignment();
    hasComma = parser.accept(Token.Comma);
  }
  if (!hasComma || !parser.atWord("addrspace")) return hasComma;
  operation.addressSpace = parseAddressSpace(parser);
  return parser.accept(Token.Comma);
}

/** False for a call that is debug information, and so is dropped. */
function parseIndices(parser: Parser): boolean {
  const indices: number[] = [];
  parser.bodies.operation.indices = indices;
  return parseOpenList(parser, () => indices.push(parser.unsigned()));
}

function parseCall(parser: Parser): boolean {
  const { bodies, types } = parser;
  const { operation } = bodies;
  const convention = parseCallingConvention(parser);
  const resultAttributes = parseAttributes(parser);
  const calleeType = types.pointer(parseAddressSpace(parser), operation.position);
  const stated = parseResultType(parser);

  // The callee is written first, but is the last operand.
  const calleeStart = parser.start;
  const localCallee = parseKey(parser, Token.Local);

  const global =
    localCallee === NO_KEY && parser.at(Token.Global)
      ? parser.global(parser.value, calleeType, calleeStart)
      : undefined;
  let callee: Constant | undefined;
  if (global) parser.next();
  else if (parser.acceptWord("asm")) callee = parseInlineAsm(parser, calleeType);
  else if (localCallee === NO_KEY) callee = parseConstant(parser, calleeType);
  if (global?.isDebugIntrinsic) {
    parser.skipParentheses();
    parseFunctionAttributes(parser);
    return false;
  }

  const parameterAttributes = parseArguments(parser);
  const argumentCount = operation.operandCount;
  const attributes = parseFunctionAttributes(parser);
  const bundles = parser.accept(Token.OpenBracket) ? parseBundles(parser) : NO_BUNDLES;
  const type =
    stated.kind === TypeKind.Function
      ? stated
      : types.function(stated, operation.types, argumentCount, false, operation.position);
  if (global) callee = (global.intrinsic && !global.isDefined ? impliedIntrinsic(parser, global, type) : global).value;
  if (callee) bodies.useConstant(callee);
  else bodies.useLocal(localCallee, calleeType, calleeStart);
  operation.statedType = type;
  const signature = new Signature(type, convention, attributes, resultAttributes, parameterAttributes);
  operation.callSite = { signature, argumentCount, bundles };
  return true;
}

/** An intrinsic needs no declaration and no type suffixes. Then each type that it is called with is a function. */
function impliedIntrinsic(parser: Parser, global: Global, type: IrType): Global {
  const variants = parser.impliedIntrinsics.get(global) ?? new Map<IrType, Global>();
  let variant = variants.get(type);
  if (!variant) {
    variant = variants.size === 0 ? global : parser.module.newGlobal(global.type, global.name, false, parser.start);
    parser.impliedIntrinsics.set(global, variants.set(type, variant));
  }
  return variant;
}

function parseInlineAsm(parser: Parser, type: IrType): Constant {
  const hasSideEffects = parser.acceptWord("sideeffect");
  const alignsStack = parser.acceptWord("alignstack");
  parser.acceptWord("inteldialect");
  parser.acceptWord("unwind");
  const text = parser.string();
  parser.expect(Token.Comma);
  return parser.constants.inlineAsm(type, text, parser.string(), hasSideEffects, alignsStack);
}

/** Gives the attributes of the arguments that have any. */
function parseArguments(parser: Parser): Readonly<AttributeSet>[] {
  const sets: Readonly<AttributeSet>[] = [];
  parser.expect(Token.OpenParen);
  for (let index = 0; parser.more(Token.CloseParen, index); index++) {
    const type = parseType(parser);
    const attributes = parseAttributes(parser);
    if (attributes !== NO_ATTRIBUTES) sets[index] = attributes;
    parseArgument(parser, type);
  }
  return sets;
}

function parseArgument(parser: Parser, type: IrType): void {
  if (type.kind === TypeKind.Metadata) parser.bodies.useConstant(parser.constants.metadata(parseMetadata(parser)));
  else parseOperand(parser, type);
}

/** After the `[`. */
function parseBundles(parser: Parser): OperandBundle[] {
  const { operation } = parser.bodies;
  const bundles: OperandBundle[] = [];
  do {
    const tag = parser.string();
    const firstOperand = operation.operandCount;
    parser.expect(Token.OpenParen);
    while (parser.more(Token.CloseParen, operation.operandCount - firstOperand))
      parseArgument(parser, parseType(parser));
    bundles.push({ tag, firstOperand, operandCount: operation.operandCount - firstOperand });
  } while (parser.more(Token.CloseBracket, 1));
  return bundles;
}
