/** Reads assembly statement by statement, and tells a streamer what each says. */
import { dwordsOf, firstUnit, Unit } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Char, Cursor, isDigit } from "../../mc/cursor.ts";
import { McInstruction, McKind } from "../../mc/instruction.ts";
import { InstructionParser } from "../../mc/parser.ts";
import { fail, InputError, type Position } from "../../support/diagnostics.ts";
import { didYouMean } from "../../support/spelling.ts";
import type { AsmSymbol } from "../expression.ts";
import { type SectionSpec, type Streamer, TEXT } from "../streamer.ts";
import { isaVersion } from "../target-id.ts";
import { Mark, ValueReader } from "./reader.ts";

/** Reads what follows a directive's name. */
export type Directive = (assembler: Assembler) => void;

export interface AssemblerOptions {
  readonly target: Target;
  readonly directives: ReadonlyMap<string, Directive>;
  /** The section that `out` is in. */
  readonly section?: SectionSpec;
  /** For inline assembly: its place in the IR, which also keeps its unnamed labels apart from others. */
  readonly origin?: { readonly position: Position; readonly serial: number };
}

const MACRO_DIRECTIVE = /^\.(macro|rept?|irpc?|if\w*|include|incbin)$/;
/** Debug information is dropped, as the compiler drops it. */
const DEBUG_DATA = /^\.(byte|short|long|quad|[us]leb128|asci[iz]|zero)$/;
const MAX_ERRORS = 10_000;

export class Assembler extends ValueReader {
  readonly target: Target;
  /** The current section last. `.pushsection` adds to it. */
  readonly sections: SectionSpec[];
  previousSection: SectionSpec | undefined = undefined;
  /** Where the statement starts. */
  start: Position = 0;
  private readonly inst = new McInstruction();
  private readonly parser: InstructionParser;
  private readonly nextFreeSgpr: AsmSymbol;
  private readonly nextFreeVgpr: AsmSymbol;

  constructor(
    text: Uint8Array,
    out: Streamer,
    private readonly options: AssemblerOptions,
  ) {
    super(new Cursor(text), out, options.origin ? `${options.origin.serial}_` : "");
    this.target = options.target;
    this.sections = [options.section ?? TEXT];
    this.parser = new InstructionParser(this.target, (_, primaryOnly) => {
      const value = this.expression(primaryOnly);
      return typeof value === "bigint" ? value : out.expressions.push(value) - 1;
    });
    const predefine = (name: string, value: number): AsmSymbol =>
      Object.assign(out.symbol(`.amdgcn.${name}`), { definition: BigInt(value) });
    const [major, minor, stepping] = isaVersion(this.target);
    predefine("gfx_generation_number", major);
    predefine("gfx_generation_minor", minor);
    predefine("gfx_generation_stepping", stepping);
    this.nextFreeSgpr = predefine("next_free_sgpr", 0);
    this.nextFreeVgpr = predefine("next_free_vgpr", 0);
  }

  /** A bad line does not stop those after it. Returns what was wrong. */
  run(): InputError[] {
    const { cursor } = this;
    const errors: InputError[] = [];
    while (cursor.position < cursor.bytes.length && errors.length < MAX_ERRORS) {
      try {
        this.statements();
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        errors.push(error);
      }
      cursor.skipLine();
    }
    return errors;
  }

  enterSection(spec: SectionSpec): void {
    this.previousSection = this.sections.pop();
    this.sections.push(spec);
    this.out.section(spec);
  }

  skipStatement(): void {
    while (this.cursor.ahead(0) !== Char.Newline) this.cursor.position++;
  }

  /** Reads nothing more. */
  stop(): void {
    this.cursor.position = this.cursor.bytes.length;
  }

  /** A line's labels, then its instruction, directive or assignment. */
  private statements(): void {
    const { cursor, out } = this;
    while (!cursor.atEndOfStatement() && cursor.ahead(0) !== Char.Hash) {
      this.start = cursor.position;
      out.position = this.options.origin?.position ?? this.start;
      const first = cursor.ahead(0);
      if (first !== Char.Dot && first !== Mark.Quote && !this.startsDefinition()) {
        this.instruction();
        return;
      }
      const name = this.name();
      if (cursor.eat(Char.Colon)) {
        if (isDigit(first)) this.defineNumericLabel(name);
        else out.label(out.symbol(name));
        continue;
      }
      if (cursor.eat(Mark.Equals)) out.assign(out.symbol(name), this.expression());
      else this.directive(name);
      this.endStatement();
    }
  }

  /** Whether a word and then `:` or `=` are next. */
  private startsDefinition(): boolean {
    const { cursor } = this;
    cursor.skipWord();
    const byte = cursor.peek();
    cursor.position = this.start;
    return byte === Char.Colon || byte === Mark.Equals;
  }

  private directive(name: string): void {
    if (DEBUG_DATA.test(name) && this.sections[this.sections.length - 1].name.startsWith(".debug_")) {
      this.skipStatement();
      return;
    }
    const { directives } = this.options;
    const directive = directives.get(name) ?? directives.get(name.toLowerCase());
    if (directive) {
      directive(this);
      return;
    }
    if (!MACRO_DIRECTIVE.test(name))
      fail(this.start, `unknown directive '${name}'${didYouMean(name, directives.keys())}`);
    // What follows depends on it, so any further errors would mislead.
    this.stop();
    fail(this.start, `'${name}' is not supported: expand macros, conditionals and included files first`);
  }

  private instruction(): void {
    const { inst } = this;
    this.parser.parse(this.cursor, inst);
    this.out.instruction(inst);
    for (let index = 0; index < inst.count; index++) {
      if (inst.kinds[index] !== McKind.Register) continue;
      const reg = inst.register(index);
      const end = firstUnit(reg) + dwordsOf(reg);
      if (end <= Unit.VccLo) raise(this.nextFreeSgpr, end);
      else if (end > Unit.Vgpr0 && end <= Unit.Agpr0) raise(this.nextFreeVgpr, end - Unit.Vgpr0);
    }
  }
}

function raise(counter: AsmSymbol, count: number): void {
  if (typeof counter.definition === "bigint" && counter.definition < count) counter.definition = BigInt(count);
}
