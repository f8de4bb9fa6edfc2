/**
 * What assembly can say, as calls. The compiler and the assembler both speak to a streamer, which makes either text
 * or an object. So an object is always what the assembler would make of the text.
 */
import type { Target } from "../isa/target.ts";
import type { McInstruction } from "../mc/instruction.ts";
import { fail, NO_POSITION, type Position } from "../support/diagnostics.ts";
import type { KernelDescriptor } from "./descriptor.ts";
import { type Binding, SectionFlag, SectionType, type SymbolType, type Visibility } from "./elf.ts";
import { AsmSymbol, type Expression } from "./expression.ts";
import type { MetadataMap } from "./metadata.ts";

export interface SectionSpec {
  readonly name: string;
  readonly type: SectionType;
  readonly flags: SectionFlag;
  readonly entrySize?: number;
}

const { None, Alloc, Write, Execute } = SectionFlag;

/** What a section is unless it says otherwise, by how its name starts. */
const SECTION_KINDS: readonly (readonly [RegExp, SectionType, SectionFlag])[] = [
  [/^\.text(\.|$)/, SectionType.Progbits, Alloc | Execute],
  [/^\.rodata(\.|$)/, SectionType.Progbits, Alloc],
  [/^\.data(\.|$)/, SectionType.Progbits, Alloc | Write],
  [/^\.bss(\.|$)/, SectionType.Nobits, Alloc | Write],
  [/^\.init_array(\.|$)/, SectionType.InitArray, Alloc | Write],
  [/^\.fini_array(\.|$)/, SectionType.FiniArray, Alloc | Write],
  [/^\.note(?!\.GNU-stack)/, SectionType.Note, None],
];

export function sectionNamed(name: string, otherwise: SectionFlag = None): SectionSpec {
  const kind = SECTION_KINDS.find(([pattern]) => pattern.test(name));
  return { name, type: kind?.[1] ?? SectionType.Progbits, flags: kind?.[2] ?? otherwise };
}

export const TEXT: SectionSpec = { name: ".text", type: SectionType.Progbits, flags: Alloc | Execute };
export const RODATA: SectionSpec = { name: ".rodata", type: SectionType.Progbits, flags: Alloc };

/** The letters of `.section`'s flags, in the order that they are written. */
export const SECTION_FLAG_LETTERS: Readonly<Record<string, SectionFlag>> = {
  a: Alloc,
  x: Execute,
  w: Write,
  M: SectionFlag.Merge,
  S: SectionFlag.Strings,
  R: SectionFlag.Retain,
};

export const SECTION_TYPE_NAMES: ReadonlyMap<SectionType, string> = new Map([
  [SectionType.Progbits, "progbits"],
  [SectionType.Nobits, "nobits"],
  [SectionType.Note, "note"],
  [SectionType.InitArray, "init_array"],
  [SectionType.FiniArray, "fini_array"],
]);

export type IntegerSize = 1 | 2 | 4 | 8;

export abstract class Streamer {
  /** Whether comments are kept, and so worth making. */
  abstract readonly isText: boolean;
  /** The place in the input that the next calls stem from. */
  position: Position = NO_POSITION;
  /** What an instruction's `McKind.Expression` operands index. */
  readonly expressions: Expression[] = [];
  protected readonly symbols = new Map<string, AsmSymbol>();

  /** `target` is the whole file's. */
  constructor(readonly target: Target) {}

  symbol(name: string): AsmSymbol {
    let symbol = this.symbols.get(name);
    if (!symbol) {
      symbol = new AsmSymbol(name);
      this.symbols.set(name, symbol);
    }
    return symbol;
  }

  protected place(symbol: AsmSymbol): void {
    if (symbol.isPlaced || symbol.definition !== undefined) {
      fail(this.position, `symbol '${symbol.name}' is already defined`);
    }
    symbol.isPlaced = true;
  }

  /** `.set`. Later expressions may use the symbol's value. */
  assign(symbol: AsmSymbol, value: Expression): void {
    if (symbol.isPlaced) fail(this.position, `symbol '${symbol.name}' is already defined`);
    symbol.definition = value;
  }

  /** Chooses the processor and wave size of the instructions that follow. */
  abstract useTarget(target: Target): void;
  /** Returns its size in bytes. */
  abstract instruction(inst: McInstruction): number;

  abstract section(spec: SectionSpec): void;
  abstract label(symbol: AsmSymbol): void;
  abstract binding(symbol: AsmSymbol, binding: Binding): void;
  abstract visibility(symbol: AsmSymbol, visibility: Visibility): void;
  abstract type(symbol: AsmSymbol, type: SymbolType): void;
  abstract size(symbol: AsmSymbol, size: Expression): void;
  /** Zeroed memory that the linker places, unless the symbol was declared local. */
  abstract common(symbol: AsmSymbol, size: number, alignment: number): void;
  /** A variable in LDS that the linker places. */
  abstract lds(symbol: AsmSymbol, size: number, alignment: number): void;

  /** Pads to a power of two. Code is padded with `s_nop` unless `fill` says otherwise. */
  abstract align(alignment: number, fill?: number, fillSize?: IntegerSize): void;
  abstract integer(size: IntegerSize, low: number, high?: number): void;
  abstract value(size: IntegerSize, value: Expression): void;
  abstract bytes(bytes: Uint8Array): void;
  abstract fill(count: number, size: IntegerSize, value: number): void;
  abstract ident(text: string): void;

  abstract targetId(): void;
  abstract codeObjectVersion(version: number): void;
  /** The descriptor `NAME.kd` of the kernel `code`. */
  abstract kernel(code: AsmSymbol, descriptor: KernelDescriptor, target: Target): void;
  /** Mesa's `amd_kernel_code_t`, as words. */
  abstract kernelHeader(words: Uint32Array): void;
  abstract isaNote(): void;
  abstract hsaMetadata(metadata: MetadataMap): void;
  abstract palMetadata(metadata: MetadataMap): void;
  /** PAL's older note: each register's number, then its value. */
  abstract palRegisters(pairs: readonly number[]): void;

  /** Assembly that only text has, and that may change the section. */
  verbatim(_text: string): void {}
  /** A comment for the end of the next line. */
  remark(_text: string): void {}
  /** A line that only text has. */
  line(_text: string): void {}
}
