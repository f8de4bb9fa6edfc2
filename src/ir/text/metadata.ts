import { type Metadata, MetadataNode, metadataString } from "../metadata.ts";
import { parseConstant } from "./constants.ts";
import { Token } from "./lexer.ts";
import type { Parser } from "./parser.ts";
import { parseType } from "./types.ts";

/** `!7`, `!{...}` or `!DILocation(...)`. */
export function parseNode(parser: Parser): MetadataNode {
  const { value, start } = parser;
  if (parser.accept(Token.MetadataNumber)) return parser.nodes.use(value, start);
  return parseContents(parser, new MetadataNode(start));
}

function parseContents(parser: Parser, node: MetadataNode): MetadataNode {
  if (parser.accept(Token.Exclamation)) return parseTuple(parser, node);
  const isDebug = parser.at(Token.MetadataName) && /^(Generic)?DI[A-Z]/.test(parser.names.text(parser.value));
  if (!isDebug) parser.expected("metadata");
  parser.next();
  parser.skipParentheses();
  return node;
}

/** From the `{`. */
function parseTuple(parser: Parser, node: MetadataNode): MetadataNode {
  const operands: Metadata[] = [];
  parser.enter();
  parser.expect(Token.OpenBrace);
  while (parser.more(Token.CloseBrace, operands.length)) {
    operands.push(parser.acceptWord("null") ? null : parseMetadata(parser));
  }
  parser.leave();
  node.operands = operands;
  return node;
}

export function parseMetadata(parser: Parser): Metadata {
  if (parser.at(Token.MetadataNumber) || parser.at(Token.MetadataName)) return parseNode(parser);
  if (!parser.accept(Token.Exclamation)) return parseConstant(parser, parseType(parser));
  if (!parser.at(Token.String)) return parseTuple(parser, new MetadataNode(parser.start));
  return metadataString(parser.names, parser.take(Token.String, "a string"));
}

/** `!kind !7`, after an instruction or a global. */
export function parseAttachment(parser: Parser, owner: { attach(kind: string, node: MetadataNode): void }): void {
  const kind = parser.names.text(parser.take(Token.MetadataName, "a metadata attachment"));
  owner.attach(kind, parseNode(parser));
}

/** `!7 = ...` */
export function parseNodeDefinition(parser: Parser): void {
  const node = parser.nodes.define(parser.value, parser.start);
  node.position = parser.start;
  parser.next();
  parser.expect(Token.Equals);
  parser.acceptWord("distinct");
  parser.module.numberedMetadata.set(node.number, parseContents(parser, node));
}

/** `!name = !{...}` */
export function parseNamedMetadata(parser: Parser): void {
  const name = parser.names.text(parser.value);
  const nodes: MetadataNode[] = [];
  parser.next();
  parser.expect(Token.Equals);
  parser.expect(Token.Exclamation);
  parser.expect(Token.OpenBrace);
  while (parser.more(Token.CloseBrace, nodes.length)) nodes.push(parseNode(parser));
  parser.module.addNamedMetadata(name, nodes);
}
