/** The directives that any ELF assembler has: sections, symbols and data. */
import { Char } from "../../mc/cursor.ts";
import { fail } from "../../support/diagnostics.ts";
import { Binding, SectionFlag, SymbolType, Visibility } from "../elf.ts";
import type { AsmSymbol } from "../expression.ts";
import { checkFits } from "../section-builder.ts";
import {
  type IntegerSize,
  SECTION_FLAG_LETTERS,
  SECTION_TYPE_NAMES,
  type SectionSpec,
  sectionNamed,
} from "../streamer.ts";
import type { Assembler, Directive } from "./assembler.ts";
import { Mark } from "./reader.ts";

const MAX_ALIGNMENT = 2 ** 24;
const SYMBOL_TYPES: Readonly<Record<string, SymbolType>> = {
  function: SymbolType.Function,
  STT_FUNC: SymbolType.Function,
  object: SymbolType.Object,
  STT_OBJECT: SymbolType.Object,
  notype: SymbolType.None,
  STT_NOTYPE: SymbolType.None,
};

const more = ({ cursor }: Assembler): boolean => cursor.eat(Char.Comma);

/** Applies `item` to each member of a list, which may be empty. */
const each =
  (item: Directive): Directive =>
  (asm) => {
    if (asm.cursor.atEndOfStatement()) return;
    do item(asm);
    while (more(asm));
  };

/** Text up to a comma or a blank. */
function token({ cursor }: Assembler): string {
  const start = cursor.start();
  while (cursor.ahead(0) > Char.Space && cursor.ahead(0) !== Char.Comma && cursor.ahead(0) !== Char.Semicolon)
    cursor.position++;
  return cursor.text(start, cursor.position);
}

/** `@name`, `%name`, `"name"` or `name`. */
function typeName(asm: Assembler): string {
  if (!asm.cursor.eat(Mark.At)) asm.cursor.eat(Mark.Percent);
  return asm.name();
}

function readSection(asm: Assembler): SectionSpec {
  const { cursor } = asm;
  const name = (cursor.peek() === Mark.Quote ? asm.string() : token(asm)) || fail(cursor.position, "expected a name");
  let { flags, type } = sectionNamed(name);
  if (!more(asm)) return { name, type, flags };
  const lettersStart = cursor.start();
  const letters = asm.string();
  // A group only lets a linker drop duplicates, and the symbols in one are weak anyway.
  for (const letter of letters.replace("G", "")) {
    flags |= SECTION_FLAG_LETTERS[letter] ?? fail(lettersStart, `unsupported section flag '${letter}'`);
  }
  if (more(asm)) {
    const [start, wanted] = [cursor.start(), typeName(asm)];
    type =
      [...SECTION_TYPE_NAMES].find(([, text]) => text === wanted)?.[0] ??
      fail(start, `unsupported section type '${wanted}'`);
  }
  const entrySize = flags & SectionFlag.Merge && more(asm) ? asm.integer(1, 2 ** 16) : 0;
  if (letters.includes("G")) while (more(asm)) asm.name();
  return { name, type, flags, entrySize };
}

export function readAlignment(asm: Assembler): number {
  const start = asm.cursor.start();
  const alignment = asm.integer(0, MAX_ALIGNMENT) || 1;
  return alignment & (alignment - 1) ? fail(start, "alignment must be a power of 2") : alignment;
}

const readPowerOfTwo = (asm: Assembler): number => 2 ** asm.integer(0, Math.log2(MAX_ALIGNMENT));

const fillValue = (asm: Assembler, size: IntegerSize): number => {
  const bits = Math.min(8 * size, 32);
  return (asm.integer(-(2 ** (bits - 1)), 2 ** bits - 1) << -bits) >>> -bits;
};

const align =
  (isPower: boolean, fillSize: IntegerSize): Directive =>
  (asm) => {
    const alignment = isPower ? readPowerOfTwo(asm) : readAlignment(asm);
    const fill = more(asm) && asm.cursor.peek() !== Char.Comma ? fillValue(asm, fillSize) : undefined;
    if (more(asm)) fail(asm.cursor.start(), "a limit on the padding is not supported");
    asm.out.align(alignment, fill, fill === undefined ? 1 : fillSize);
  };

const data = (size: IntegerSize): Directive =>
  each((asm) => {
    const start = asm.cursor.start();
    const value = asm.expression();
    if (typeof value === "bigint") {
      checkFits(value, size, start);
      asm.out.integer(size, Number(BigInt.asIntN(32, value)), Number(value >> 32n));
    } else asm.out.value(size, value);
  });

const floats = (size: 4 | 8): Directive =>
  each((asm) => {
    const [start, text] = [asm.cursor.start(), token(asm)];
    const value = Number(text.replace(/inf(inity)?$/i, "Infinity") || Number.NaN);
    if (Number.isNaN(value) && text.toLowerCase() !== "nan") fail(start, "expected a floating-point number");
    const [low, high] = new Int32Array((size === 4 ? Float32Array : Float64Array).of(value).buffer);
    asm.out.integer(size, low, high);
  });

const common =
  (isLocal: boolean): Directive =>
  (asm) => {
    const symbol = asm.symbol();
    asm.expect(Char.Comma);
    const size = asm.integer(0, Number.MAX_SAFE_INTEGER);
    if (isLocal) asm.out.binding(symbol, Binding.Local);
    asm.out.common(symbol, size, more(asm) ? readPowerOfTwo(asm) : 1);
  };

/** A directive of the form `NAME, ...`. */
const aboutSymbol =
  (apply: (asm: Assembler, symbol: AsmSymbol) => void): Directive =>
  (asm) => {
    const symbol = asm.symbol();
    asm.expect(Char.Comma);
    apply(asm, symbol);
  };

const binding = (kind: Binding): Directive => each((asm) => asm.out.binding(asm.symbol(), kind));
const visibility = (kind: Visibility): Directive => each((asm) => asm.out.visibility(asm.symbol(), kind));

/** Keys list the spellings of one directive. */
export function directiveTable(directives: Readonly<Record<string, Directive>>): Map<string, Directive> {
  const entries = Object.entries(directives);
  return new Map(entries.flatMap(([names, directive]) => names.split(" ").map((name) => [name, directive])));
}

export const generalDirectives = (): Record<string, Directive> => ({
  ...Object.fromEntries(
    [".text", ".data", ".rodata", ".bss"].map((name) => [
      name,
      (asm: Assembler) => asm.enterSection(sectionNamed(name)),
    ]),
  ),
  ".section": (asm) => asm.enterSection(readSection(asm)),
  ".pushsection": (asm) => {
    const section = readSection(asm);
    asm.sections.push(asm.sections[asm.sections.length - 1]);
    asm.enterSection(section);
  },
  ".popsection": (asm) => {
    if (asm.sections.length < 2) fail(asm.start, "'.popsection' has no '.pushsection'");
    asm.sections.pop();
    asm.out.section(asm.sections[asm.sections.length - 1]);
  },
  ".previous": (asm) => asm.enterSection(asm.previousSection ?? fail(asm.start, "there is no previous section")),

  ".globl .global": binding(Binding.Global),
  ".weak": binding(Binding.Weak),
  ".local": binding(Binding.Local),
  ".hidden": visibility(Visibility.Hidden),
  ".protected": visibility(Visibility.Protected),
  ".internal": visibility(Visibility.Internal),
  ".type": aboutSymbol((asm, symbol) => {
    const [start, name] = [asm.cursor.start(), typeName(asm)];
    if (!Object.hasOwn(SYMBOL_TYPES, name)) fail(start, `unsupported symbol type '${name}'`);
    asm.out.type(symbol, SYMBOL_TYPES[name]);
  }),
  ".size": aboutSymbol((asm, symbol) => asm.out.size(symbol, asm.expression())),
  ".set .equ .equiv": aboutSymbol((asm, symbol) => asm.out.assign(symbol, asm.expression())),
  ".comm": common(false),
  ".lcomm": common(true),

  ".p2align": align(true, 1),
  ".p2alignw": align(true, 2),
  ".p2alignl": align(true, 4),
  ".align .balign": align(false, 1),
  ".balignw": align(false, 2),
  ".balignl": align(false, 4),
  ".byte": data(1),
  ".short .2byte .value": data(2),
  ".long .int .4byte": data(4),
  ".quad .8byte": data(8),
  ".float .single": floats(4),
  ".double": floats(8),
  ".ascii": each((asm) => asm.out.bytes(asm.stringBytes())),
  ".asciz .string": each((asm) => asm.out.bytes(Uint8Array.from([...asm.stringBytes(), 0]))),
  ".zero .space .skip": (asm) =>
    asm.out.fill(asm.integer(0, Number.MAX_SAFE_INTEGER), 1, more(asm) ? fillValue(asm, 1) : 0),
  ".fill": (asm) => {
    const count = asm.integer(0, Number.MAX_SAFE_INTEGER);
    const size = more(asm) ? asm.integer(1, 8) : 1;
    if (size !== 1 && size !== 2 && size !== 4 && size !== 8) fail(asm.start, "the size must be 1, 2, 4 or 8");
    asm.out.fill(count, size, more(asm) ? fillValue(asm, size) : 0);
  },

  ".ident": (asm) => asm.out.ident(asm.string()),
  ".end": (asm) => asm.stop(),
  // Hints for debuggers and linkers, which change no code.
  ".file .loc .extern .addrsig .addrsig_sym .cfi_sections .cfi_startproc .cfi_endproc": (asm) => asm.skipStatement(),
});
