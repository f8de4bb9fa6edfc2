/** The top level of LLVM IR's text: globals, functions and what the module says of itself. */

import { fail, type Position, type Source } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { type AttributeSet, Signature } from "../attributes.ts";
import { mergeGroup } from "../build/attribute-table.ts";
import { type Global, plainSignature } from "../build/module-builder.ts";
import { ConstantKind } from "../constants.ts";
import type { MetadataNode } from "../metadata.ts";
import {
  COMDAT_SELECTIONS,
  type GlobalBase,
  type IrModule,
  type Linkage,
  VISIBILITIES,
  type Visibility,
} from "../module.ts";
import type { IrType } from "../types.ts";
import {
  parseAttributes,
  parseCallingConvention,
  parseFunctionAttributes,
  parseGroupDefinition,
} from "./attributes.ts";
import { parseConstant, parseExpression, parseTypedConstant } from "./constants.ts";
import { defineValue, parseBody, parseKey, skipUseListOrder } from "./instructions.ts";
import { Token } from "./lexer.ts";
import { parseAttachment, parseNamedMetadata, parseNodeDefinition } from "./metadata.ts";
import { Parser } from "./parser.ts";
import { finishVariadic, parseAddressSpace, parseResultType, parseType, parseTypeDefinition } from "./types.ts";

export function readText(source: Source, start: Position, end: Position): IrModule {
  const parser = new Parser(source, start, end);
  parser.next();
  while (!parser.at(Token.End)) parseEntity(parser);
  resolve(parser);
  return parser.module.finish();
}

function parseEntity(parser: Parser): void {
  const { module, start } = parser;
  if (parser.at(Token.MetadataNumber)) parseNodeDefinition(parser);
  else if (parser.at(Token.MetadataName)) parseNamedMetadata(parser);
  else if (parser.at(Token.Global)) parseVariableOrAlias(parser);
  else if (parser.at(Token.Local)) parseTypeDefinition(parser);
  else if (parser.at(Token.Comdat)) parseComdat(parser);
  else if (parser.acceptWord("define")) parseFunction(parser, true, start);
  else if (parser.acceptWord("declare")) parseFunction(parser, false, start);
  else if (parser.acceptWord("attributes")) parseGroupDefinition(parser);
  else if (parser.acceptWord("source_filename")) module.sourceFileName = parseAssignedString(parser);
  else if (parser.acceptWord("target")) {
    if (parser.acceptWord("triple")) module.triple = parseAssignedString(parser);
    else if (parser.acceptWord("datalayout")) module.dataLayout = parseAssignedString(parser);
    else parser.expected("'triple' or 'datalayout'");
  } else if (parser.acceptWord("module")) {
    parser.expectWord("asm");
    module.addInlineAsm(parser.string());
  } else if (parser.accept(Token.Summary)) {
    // An entry of the summary that link-time optimization uses.
    parser.expect(Token.Equals);
    parser.take(Token.Label, "a kind of summary");
    if (!parser.accept(Token.Integer)) parser.skipParentheses();
  } else if (parser.atWord("uselistorder") || parser.atWord("uselistorder_bb")) skipUseListOrder(parser);
  else parser.expected("a definition or a declaration");
}

function parseAssignedString(parser: Parser): string {
  parser.expect(Token.Equals);
  return parser.string();
}

/** Settles what was used before its definition. */
function resolve(parser: Parser): void {
  parser.namedTypes.checkDefined();
  parser.comdats.checkDefined();
  parser.nodes.checkDefined();
  const copies = parser.groupUses.reduce((sum, [, group]) => sum + group.strings.size, 0);
  checkLimit(parser.start, copies, Limit.MergedAttributes, "attributes merged from groups");
  for (const [set, group] of parser.groupUses) mergeGroup(set, group);
  for (const [named, variants] of parser.impliedIntrinsics) {
    const isDeclared = named.isDefined;
    for (const [type, variant] of variants) {
      if (isDeclared && type !== named.valueType) fail(variant.position, `@${named.name} is called with another type`);
      if (variant.isDefined) continue;
      parser.module.define(variant, ConstantKind.Function, type, variant.position);
      variant.signature = plainSignature(type);
    }
  }
  for (const global of parser.globals.values()) {
    if (!global.isDefined && !global.isDebugIntrinsic) fail(global.position, `@${global.name} is not defined`);
    // A function's alignment reads as one of its attributes.
    global.align ||= global.signature?.attributes.align ?? 0;
  }
}

function parseComdat(parser: Parser): void {
  const comdat = parser.comdats.define(parser.value, parser.start);
  parser.next();
  parser.expect(Token.Equals);
  parser.expectWord("comdat");
  comdat.selection = COMDAT_SELECTIONS.find((word) => parser.acceptWord(word)) ?? parser.expected("a kind of comdat");
}

interface Prefix {
  /** Undefined where none is written. */
  readonly linkage: Linkage | undefined;
  readonly isDsoLocal: boolean;
  readonly visibility: Visibility;
}

function parsePrefix(parser: Parser): Prefix {
  const linkage = parser.keyword.isLinkage ? (parser.keyword.text as Linkage) : undefined;
  if (linkage) parser.next();
  const isDsoLocal = parser.acceptWord("dso_local");
  if (!isDsoLocal) parser.acceptWord("dso_preemptable");
  const visibility = VISIBILITIES.find((word) => parser.acceptWord(word)) ?? "default";
  if (!parser.acceptWord("dllimport")) parser.acceptWord("dllexport");
  return { linkage, isDsoLocal, visibility };
}

function applyPrefix(global: Global, { linkage, isDsoLocal, visibility }: Prefix): void {
  global.linkage = linkage ?? "external";
  global.isDsoLocal = isDsoLocal;
  global.visibility = visibility;
}

function parseUnnamedAddress(parser: Parser): GlobalBase["unnamedAddress"] {
  if (parser.acceptWord("unnamed_addr")) return "unnamed_addr";
  return parser.acceptWord("local_unnamed_addr") ? "local_unnamed_addr" : undefined;
}

function parseVariableOrAlias(parser: Parser): void {
  const { value: key, start, module } = parser;
  parser.next();
  parser.expect(Token.Equals);
  const prefix = parsePrefix(parser);
  const isThreadLocal = parser.acceptWord("thread_local");
  if (isThreadLocal && parser.at(Token.OpenParen)) parser.skipParentheses();
  const unnamedAddress = parseUnnamedAddress(parser);
  let global: Global;
  if (parser.acceptWord("alias")) {
    const valueType = parseType(parser);
    parser.expect(Token.Comma);
    const aliasee = parseExpression(parser) ?? parseTypedConstant(parser);
    global = parser.global(key, aliasee.type, start);
    module.define(global, ConstantKind.Alias, valueType, start);
    global.aliasee = aliasee;
  } else {
    global = parser.global(key, parser.types.pointer(parseAddressSpace(parser), start), start);
    global.isExternallyInitialized = parser.acceptWord("externally_initialized");
    global.isConstant = parser.acceptWord("constant");
    if (!global.isConstant && !parser.acceptWord("global")) parser.expected("'global', 'constant' or 'alias'");
    module.define(global, ConstantKind.Variable, parseType(parser), start);
    if (prefix.linkage !== "external" && prefix.linkage !== "extern_weak") {
      global.initializer = parseConstant(parser, global.valueType);
    }
  }
  applyPrefix(global, prefix);
  global.isThreadLocal = isThreadLocal;
  global.unnamedAddress = unnamedAddress;
  while (parser.accept(Token.Comma)) {
    if (parser.at(Token.MetadataName)) parseAttachment(parser, global);
    else if (!parseProperty(parser, global, key)) parser.expected("a property of a global");
  }
  global.attributes = parseFunctionAttributes(parser);
}

/** Properties that matter only to other targets, with a string and without. */
const IGNORED_STRINGS = ["partition", "code_model", "gc"];
const IGNORED_WORDS = ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit", "sanitize_memtag"];

/** One of the properties that follow a variable or a function's header, if there is one. */
function parseProperty(parser: Parser, global: Global, key: number): boolean {
  const { start } = parser;
  if (parser.acceptWord("align")) global.align = parser.alignment();
  else if (parser.acceptWord("section")) global.section = parser.string() || undefined;
  else if (parser.acceptWord("comdat")) {
    const isNamed = parser.accept(Token.OpenParen);
    global.comdat = parser.comdats.use(isNamed ? parser.take(Token.Comdat, "a comdat") : key, start);
    if (isNamed) parser.expect(Token.CloseParen);
  } else if (parser.acceptWord("personality")) parseTypedConstant(parser);
  else if (IGNORED_STRINGS.some((word) => parser.acceptWord(word))) parser.string();
  else return IGNORED_WORDS.some((word) => parser.acceptWord(word));
  return true;
}

function parseFunction(parser: Parser, hasBody: boolean, start: Position): void {
  const attachments = new Map<string, MetadataNode>();
  while (!hasBody && parser.at(Token.MetadataName)) {
    parseAttachment(parser, { attach: (kind, node) => attachments.set(kind, node) });
  }
  const prefix = parsePrefix(parser);
  const convention = parseCallingConvention(parser);
  const resultAttributes = parseAttributes(parser);
  const result = parseResultType(parser);
  const key = parser.take(Token.Global, "the name of a function");
  const parameterAttributes: Readonly<AttributeSet>[] = [];
  const type = parseParameters(parser, result, hasBody, parameterAttributes);
  const unnamedAddress = parseUnnamedAddress(parser);
  const global = parser.global(key, parser.types.pointer(parseAddressSpace(parser), start), start);
  parser.module.define(global, ConstantKind.Function, type, start);
  applyPrefix(global, prefix);
  global.unnamedAddress = unnamedAddress;
  global.signature = new Signature(
    type,
    convention,
    parseFunctionAttributes(parser),
    resultAttributes,
    parameterAttributes,
  );
  while (parser.at(Token.Word) && parseProperty(parser, global, key));
  for (const [kind, node] of attachments) global.attach(kind, node);
  if (!hasBody) return;
  while (parser.at(Token.MetadataName)) parseAttachment(parser, global);
  global.body = parseBody(parser, result);
}

/** Gives the function's type, fills in `attributes` and, for a definition, defines the arguments. */
function parseParameters(
  parser: Parser,
  result: IrType,
  hasBody: boolean,
  attributes: Readonly<AttributeSet>[],
): IrType {
  const parameters: IrType[] = [];
  const listStart = parser.start;
  parser.nextLocalNumber = 0;
  parser.expect(Token.OpenParen);
  while (parser.more(Token.CloseParen, parameters.length)) {
    if (parser.atWord("...")) return finishVariadic(parser, result, parameters);
    const { start } = parser;
    const type = parseType(parser);
    parameters.push(type);
    attributes.push(parseAttributes(parser));
    const key = parseKey(parser, Token.Local);
    if (hasBody) defineValue(parser, key, parser.bodies.addArgument(type, start), start);
  }
  return parser.types.function(result, parameters, parameters.length, false, listStart);
}
