import { fail, type Position, type Source } from "../../support/diagnostics.ts";
import { checkAlignment, checkLimit, Limit } from "../../support/limits.ts";
import { NameTable } from "../../support/name-table.ts";
import type { AttributeSet } from "../attributes.ts";
import type { BodyBuilder } from "../build/body-builder.ts";
import type { ConstantTable } from "../build/constant-table.ts";
import { type Global, ModuleBuilder } from "../build/module-builder.ts";
import type { TypeTable } from "../build/type-table.ts";
import { MetadataNode } from "../metadata.ts";
import type { Comdat } from "../module.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { isNamed, Lexer, Token } from "./lexer.ts";

/** Things of one kind that text may use before it defines them, by key or by number. */
export class Forward<T> {
  private readonly entries = new Map<number, T>();
  /** The first use of each that is not defined yet. */
  private readonly undefinedAt = new Map<number, Position>();

  constructor(
    private readonly spell: (key: number) => string,
    private readonly create: (key: number) => T,
  ) {}

  use(key: number, position: Position): T {
    let entry = this.entries.get(key);
    if (entry === undefined) {
      entry = this.create(key);
      this.entries.set(key, entry);
      this.undefinedAt.set(key, position);
    }
    return entry;
  }

  define(key: number, position: Position): T {
    const entry = this.use(key, position);
    if (!this.undefinedAt.delete(key)) fail(position, `${this.spell(key)} is defined twice`);
    return entry;
  }

  /** Defines `key` as another name for `entry`. */
  alias(key: number, entry: T, position: Position): void {
    if (this.entries.has(key)) fail(position, `${this.spell(key)} is used or defined before this definition`);
    this.entries.set(key, entry);
  }

  checkDefined(): void {
    for (const [key, position] of this.undefinedAt) fail(position, `${this.spell(key)} is not defined`);
  }
}

/** The state of reading one module's text, and the steps that all parts of the grammar share. */
export class Parser extends Lexer {
  readonly module: ModuleBuilder;
  readonly types: TypeTable;
  readonly constants: ConstantTable;
  readonly bodies: BodyBuilder;
  readonly globals = new Map<number, Global>();
  readonly namedTypes = new Forward(
    (key) => `the type %${this.keyText(key)}`,
    (key) => this.types.namedStruct(this.keyText(key)),
  );
  readonly nodes = new Forward(
    (number) => `!${number}`,
    (number) => new MetadataNode(this.start, number),
  );
  readonly comdats = new Forward(
    (key) => `$${this.keyText(key)}`,
    (key) => ({ name: this.keyText(key), selection: "any" as Comdat["selection"] }),
  );
  /** Declarations made up for intrinsics that are called without one, by name and then by function type. */
  readonly impliedIntrinsics = new Map<Global, Map<IrType, Global>>();
  readonly attributeGroups = new Map<number, AttributeSet>();
  /** Sets that take in a group besides attributes of their own. Groups are defined last, so this waits. */
  readonly groupUses: [set: AttributeSet, group: AttributeSet][] = [];
  /** The number that the next unnamed value or block of the function gets. */
  nextLocalNumber = 0;
  private depth = 0;

  constructor(source: Source, start: Position, end: Position) {
    super(source, new NameTable(), start, end);
    this.module = new ModuleBuilder(this.names, (key) => `%${this.keyText(key)}`);
    this.types = this.module.types;
    this.constants = this.module.constants;
    this.bodies = this.module.bodies;
  }

  /** Unlike a comparison with `token`, this does not make TypeScript assume that the token stays as it is. */
  at(token: Token): boolean {
    return this.token === token;
  }

  atWord(word: string): boolean {
    return this.keyword.text === word;
  }

  accept(token: Token): boolean {
    if (this.token !== token) return false;
    this.next();
    return true;
  }

  acceptWord(word: string): boolean {
    if (this.keyword.text !== word) return false;
    this.next();
    return true;
  }

  /** For punctuation. */
  expect(token: Token): void {
    if (this.token !== token) this.expected(`'${String.fromCharCode(token)}'`);
    this.next();
  }

  expectWord(word: string): void {
    if (!this.acceptWord(word)) this.expected(`'${word}'`);
  }

  /** Takes a token and gives its `value`. */
  take(token: Token, what: string): number {
    const { value } = this;
    if (!this.accept(token)) this.expected(what);
    return value;
  }

  expected(what: string): never {
    if (this.keyword.isUnsupported) fail(this.start, `'${this.keyword.text}' is not supported on a GPU`);
    const found = this.at(Token.End)
      ? "the end of the input"
      : `'${
          this.spelling()
            .slice(0, 40)
            .split(/[\r\n]/)[0]
        }'`;
    fail(this.start, `expected ${what}, found ${found}`);
  }

  string(): string {
    return this.names.text(this.take(Token.String, "a string"));
  }

  unsigned(): number {
    const { number } = this;
    if (number < 0 || !this.accept(Token.Integer)) this.expected("a number that is not negative");
    return number <= 0x7fffffff ? number | 0 : number;
  }

  alignment(): number {
    return checkAlignment(this.start, this.unsigned());
  }

  /** Loops over a list whose opening bracket has been read: `for (let i = 0; parser.more(close, i); i++)`. */
  more(close: Token, count: number): boolean {
    if (this.accept(close)) return false;
    if (count > 0 && !this.accept(Token.Comma)) this.expected(`',' or '${String.fromCharCode(close)}'`);
    return true;
  }

  /** Skips a list in parentheses whose contents do not matter. */
  skipParentheses(): void {
    this.expect(Token.OpenParen);
    for (let open = 1; open > 0; this.next()) {
      if (this.at(Token.OpenParen)) open++;
      else if (this.at(Token.CloseParen)) open--;
      else if (this.at(Token.End)) this.expected("')'");
    }
  }

  /** Brackets every step of the grammar that can recurse. */
  enter(): void {
    checkLimit(this.start, ++this.depth, Limit.Nesting, "levels of nesting");
  }

  leave(): void {
    this.depth--;
  }

  /** The global that `key` names. Its first mention makes it. */
  global(key: number, type: IrType, position: Position): Global {
    let global = this.globals.get(key);
    if (!global) {
      if (type.kind !== TypeKind.Pointer) fail(position, `a global is a pointer, not ${printType(type)}`);
      global = this.module.newGlobal(type, this.keyText(key), !isNamed(key), position);
      this.globals.set(key, global);
    }
    if (global.type !== type) {
      fail(position, `@${global.name} has type ${printType(type)} here, but ${printType(global.type)} earlier`);
    }
    return global;
  }
}
