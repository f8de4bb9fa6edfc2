/** Code objects and bare machine code as listings for people. */
import { Role } from "../isa/instruction-info.ts";
import { describe } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import { InstructionDecoder } from "../mc/decoder.ts";
import { McInstruction } from "../mc/instruction.ts";
import { InstructionPrinter } from "../mc/printer.ts";
import { TextBuilder } from "../support/text-builder.ts";
import type { CodeObject, Kernel } from "./code-object.ts";
import { type ElfSymbol, isInSection, type Relocation, type Section, SectionFlag, SymbolType, viewOf } from "./elf.ts";
import { HEADER_SIZE } from "./kernel-header.ts";
import { ruleOf } from "./relocation.ts";
import { targetId } from "./target-id.ts";

const COMMENT_COLUMN = 58;
const BYTE_DIGITS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).toUpperCase().padStart(2, "0"));

const wordDigits = (word: number): string =>
  BYTE_DIGITS[word >>> 24] + BYTE_DIGITS[(word >> 16) & 255] + BYTE_DIGITS[(word >> 8) & 255] + BYTE_DIGITS[word & 255];

/** Keeps a name from the file from steering a terminal or starting a line. */
const shown = (name: string): string => name.replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1));

/** Adds to an instruction's text, given where it starts and ends. */
type Annotate = (text: string, at: number, end: number, inst: McInstruction | undefined) => string;

/** A line for each instruction. What is no instruction becomes data, so the text still assembles to the same bytes. */
export function listCode(bytes: Uint8Array, target: Target, annotate?: Annotate): string {
  const decoder = new InstructionDecoder(target);
  const printer = new InstructionPrinter(target);
  const inst = new McInstruction();
  const view = viewOf(bytes);
  const listing = new TextBuilder();
  for (let at = 0; at < bytes.length; ) {
    const size = decoder.decode(bytes, at, inst);
    const end = at + (size || (at + 4 <= bytes.length ? 4 : 1));
    let text: string;
    if (size > 0) text = printer.print(inst);
    else text = end - at === 4 ? `.long 0x${wordDigits(view.getUint32(at, true)).toLowerCase()}` : `.byte ${bytes[at]}`;
    listing.line(`\t${annotate ? annotate(text, at, end, size > 0 ? inst : undefined) : text}`);
    at = end;
  }
  return listing.finish();
}

/** Functions that are no kernel's entry are read as code for `target`. */
export function listObject({ file, kernels, target: stated }: CodeObject, target: Target): string {
  const targets = new Map(kernels.map((kernel) => [kernel.name, kernel.target]));
  let listing = `Target ${targetId(stated)}\n${kernels.map(describeKernel).join("")}`;
  for (const section of file.sections) {
    if (!(section.flags & SectionFlag.Execute) || section.bytes.length === 0) continue;
    listing += `\nDisassembly of section ${shown(section.name)}:\n`;
    const relocations = new Map(section.relocations.map((relocation) => [relocation.offset, relocation]));
    const starts = startsOf(section, file.symbols);
    for (const [index, { name, value, type }] of starts.entries()) {
      listing += `\n${value.toString(16).padStart(16, "0")} <${shown(name)}>:\n`;
      const start = value - section.address + (type === SymbolType.HsaKernel ? HEADER_SIZE : 0);
      const end = index + 1 < starts.length ? starts[index + 1].value - section.address : section.size;
      const annotate = annotator(section, start, starts[index], relocations);
      listing += listCode(section.bytes.subarray(start, end), targets.get(name) ?? target, annotate);
    }
  }
  return listing;
}

type Start = Pick<ElfSymbol, "name" | "value" | "type">;

/** The symbols that divide a section's code, in order. */
function startsOf(section: Section, symbols: readonly ElfSymbol[]): Start[] {
  const { address, size, name } = section;
  const starts: Start[] = symbols
    .filter(
      (symbol) => symbol.section === section && symbol.name && symbol.value >= address && symbol.value < address + size,
    )
    .sort((a, b) => a.value - b.value);
  return starts[0]?.value === address ? starts : [{ name, value: address, type: SymbolType.Section }, ...starts];
}

/** Adds each instruction's address and words, a branch's target, and any relocation. */
function annotator(section: Section, start: number, owner: Start, relocations: Map<number, Relocation>): Annotate {
  const view = viewOf(section.bytes);
  return (text, from, to, inst) => {
    const address = section.address + start + from;
    let line = `${text.padEnd(COMMENT_COLUMN)} // 0000${wordDigits(address)}:`;
    let remarks = "";
    for (let at = start + from; at + 4 <= start + to; at += 4) {
      line += ` ${wordDigits(view.getUint32(at, true))}`;
      const relocation = relocations.get(at);
      if (relocation) remarks += ` ${relocationText(relocation)}`;
    }
    const branch = inst ? describe(inst.opcode).slot[Role.Target] : -1;
    if (!inst || branch < 0 || remarks) return line + remarks;
    const offset = address + 4 + 4 * ((inst.low(branch) << 16) >> 16) - owner.value;
    return `${line} <${shown(owner.name)}${offset < 0 ? "-" : "+"}0x${Math.abs(offset).toString(16)}>`;
  };
}

function relocationText({ type, symbol, addend }: Relocation): string {
  const name = symbol?.name || (symbol && isInSection(symbol.section) ? symbol.section.name : "");
  return `${shown(name)}${ruleOf(type).suffix ?? ""}${addend > 0 ? "+" : ""}${addend || ""}`;
}

function describeKernel({ name, descriptor, metadata, target }: Kernel): string {
  const spills = (count: number | undefined): string => (count ? ` (${count} spilled)` : "");
  const lines = [
    `wave${target.waveSize}, ${metadata?.[".vgpr_count"] ?? descriptor.next_free_vgpr} VGPRs${spills(metadata?.[".vgpr_spill_count"])}, ` +
      `${metadata?.[".sgpr_count"] ?? descriptor.next_free_sgpr} SGPRs${spills(metadata?.[".sgpr_spill_count"])}`,
    `${descriptor.group_segment_fixed_size} bytes of LDS, ${descriptor.private_segment_fixed_size} of scratch` +
      `${descriptor.uses_dynamic_stack ? " and a dynamic stack" : ""}, ${descriptor.kernarg_size} of arguments`,
  ];
  for (const arg of metadata?.[".args"] ?? []) {
    const words = [arg[".value_kind"], arg[".type_name"], arg[".name"]].filter(Boolean);
    lines.push(`${String(arg[".offset"]).padStart(5)}: ${String(arg[".size"]).padStart(2)} bytes, ${words.join(" ")}`);
  }
  return `\nKernel ${shown(name)}\n${lines.map((line) => `  ${shown(line)}\n`).join("")}`;
}
