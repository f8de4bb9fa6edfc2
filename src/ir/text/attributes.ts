import { AttributeSet, CallingConvention, NO_ATTRIBUTES } from "../attributes.ts";
import { addAttribute, setNumber, setString, setType, TYPE_ATTRIBUTES } from "../build/attribute-table.ts";
import type { ScalarConstant } from "../constants.ts";
import type { IrType } from "../types.ts";
import { integerToken } from "./constants.ts";
import { ABSENT } from "./keywords.ts";
import { Token } from "./lexer.ts";
import type { Parser } from "./parser.ts";
import { parseType } from "./types.ts";

export function parseCallingConvention(parser: Parser): CallingConvention {
  const { callingConvention } = parser.keyword;
  if (callingConvention === ABSENT) return parser.acceptWord("cc") ? parser.unsigned() : CallingConvention.C;
  parser.next();
  return callingConvention;
}

function atAttribute(parser: Parser): boolean {
  return parser.keyword.attribute !== undefined || parser.token === Token.String;
}

/** The attributes of a parameter or a result. */
export function parseAttributes(parser: Parser): Readonly<AttributeSet> {
  if (!atAttribute(parser)) return NO_ATTRIBUTES;
  const set = new AttributeSet();
  while (atAttribute(parser)) parseAttribute(parser, set);
  return set;
}

/** The attributes of a function or a call, which may name groups. A lone group is shared, not copied. */
export function parseFunctionAttributes(parser: Parser): Readonly<AttributeSet> {
  let first: AttributeSet | undefined;
  if (parser.at(Token.AttributeGroup)) first = parseGroupName(parser);
  if (!atAttribute(parser) && !parser.at(Token.AttributeGroup)) return first ?? NO_ATTRIBUTES;
  const set = new AttributeSet();
  if (first) parser.groupUses.push([set, first]);
  for (;;) {
    if (parser.at(Token.AttributeGroup)) parser.groupUses.push([set, parseGroupName(parser)]);
    else if (atAttribute(parser)) parseAttribute(parser, set);
    else return set;
  }
}

/** As in LLVM, a group that is never defined is empty. */
function parseGroupName(parser: Parser): AttributeSet {
  const number = parser.take(Token.AttributeGroup, "an attribute group");
  const group = parser.attributeGroups.get(number) ?? new AttributeSet();
  parser.attributeGroups.set(number, group);
  return group;
}

/** What follows `attributes`. */
export function parseGroupDefinition(parser: Parser): void {
  const group = parseGroupName(parser);
  parser.expect(Token.Equals);
  parser.expect(Token.OpenBrace);
  while (!parser.accept(Token.CloseBrace)) parseAttribute(parser, group);
}

function parseAttribute(parser: Parser, set: AttributeSet): void {
  if (parser.at(Token.String)) {
    setString(set, parser.string(), parser.accept(Token.Equals) ? parser.string() : "");
    return;
  }
  const { attribute, text: name } = parser.keyword;
  addAttribute(set, attribute ?? parser.expected("an attribute"));
  parser.next();
  switch (name) {
    case "align":
    case "alignstack":
      if (parser.at(Token.OpenParen)) break;
      parser.accept(Token.Equals);
      setNumber(set, name, parser.alignment());
      return;
    case "uwtable":
    case "captures":
    case "allocsize":
    case "allockind":
    case "initializes":
    case "vscale_range":
    case "dead_on_return":
      if (parser.at(Token.OpenParen)) parser.skipParentheses();
      return;
    case "memory":
    case "range":
    case "nofpclass":
    case "dereferenceable":
    case "dereferenceable_or_null":
      break;
    default:
      if (!TYPE_ATTRIBUTES.has(name)) return;
  }
  parser.expect(Token.OpenParen);
  if (name === "memory") setNumber(set, name, parseMemoryEffects(parser));
  else if (name === "nofpclass") setNumber(set, name, parseFloatClasses(parser));
  else if (name === "range") set.range = parseRange(parser);
  else if (TYPE_ATTRIBUTES.has(name)) setType(set, name, parseType(parser));
  else setNumber(set, name, name.startsWith("align") ? parser.alignment() : parser.unsigned());
  parser.expect(Token.CloseParen);
}

const ACCESSES = ["none", "read", "write", "readwrite"];

/** What may be done to any memory: bit 0 for reading and bit 1 for writing. */
function parseMemoryEffects(parser: Parser): number {
  let effects = 0;
  do {
    parser.accept(Token.Label);
    const access = ACCESSES.indexOf(parser.keyword.text);
    if (access < 0) parser.expected("none, read, write or readwrite");
    effects |= access;
    parser.next();
  } while (parser.accept(Token.Comma));
  return effects;
}

const FLOAT_CLASSES = "snan qnan ninf nnorm nsub nzero pzero psub pnorm pinf".split(" ");

function parseFloatClasses(parser: Parser): number {
  if (parser.at(Token.Integer)) return parser.unsigned();
  let mask = 0;
  do {
    // `nan`, `inf`, `norm`, `sub` and `zero` each stand for the two classes that add a letter to them.
    const { text } = parser.keyword;
    const matches = (name: string): boolean => text === "all" || name === text || name.slice(1) === text;
    if (!FLOAT_CLASSES.some(matches)) parser.expected("a class of floating-point numbers");
    for (const [bit, name] of FLOAT_CLASSES.entries()) if (matches(name)) mask |= 1 << bit;
    parser.next();
  } while (!parser.at(Token.CloseParen));
  return mask;
}

function parseRange(parser: Parser): [ScalarConstant, ScalarConstant] {
  const type = parseType(parser);
  const lower = parseBound(parser, type);
  parser.expect(Token.Comma);
  return [lower, parseBound(parser, type)];
}

function parseBound(parser: Parser, type: IrType): ScalarConstant {
  const bound = integerToken(parser, type);
  parser.next();
  return bound;
}
