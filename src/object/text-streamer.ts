/** The streamer that writes assembly, laid out as LLVM does. */
import type { Target } from "../isa/target.ts";
import { Fixup, InstructionEncoder } from "../mc/encoder.ts";
import { MAX_WORDS } from "../mc/form.ts";
import type { McInstruction } from "../mc/instruction.ts";
import { InstructionPrinter } from "../mc/printer.ts";
import { alignUp } from "../support/integers.ts";
import { TextBuilder } from "../support/text-builder.ts";
import { descriptorEntries, type KernelDescriptor } from "./descriptor.ts";
import { type Binding, SymbolType, type Visibility } from "./elf.ts";
import { type AsmSymbol, type Expression, expressionText, quote, symbolText } from "./expression.ts";
import { headerEntries, readHeaderField } from "./kernel-header.ts";
import type { MetadataMap } from "./metadata.ts";
import { hsaMetadataText, palMetadataText } from "./metadata-text.ts";
import { type IntegerSize, SECTION_FLAG_LETTERS, SECTION_TYPE_NAMES, type SectionSpec, Streamer } from "./streamer.ts";
import { DEFAULT_CODE_OBJECT_VERSION, targetId } from "./target-id.ts";

const COMMENT_COLUMN = 40;
const BINDINGS = [".local", ".globl", ".weak"];
const VISIBILITIES = ["", ".internal", ".hidden", ".protected"];
const TYPES = ["notype", "object", "function"];
const DATA_DIRECTIVES = { 1: ".byte", 2: ".short", 4: ".long", 8: ".quad" };
const BYTE_TEXTS = Array.from({ length: 256 }, (_, byte) => `0x${byte.toString(16).padStart(2, "0")}`);

/** `line`, then `comment` from the comment column on. As in LLVM, a tab at a tab stop counts for nothing. */
export function withComment(line: string, comment: string): string {
  let column = 0;
  let start = 0;
  for (let tab = line.indexOf("\t"); tab >= 0; tab = line.indexOf("\t", start)) {
    column = alignUp(column + tab - start, 8);
    start = tab + 1;
  }
  column += line.length - start;
  return `${line}${" ".repeat(Math.max(COMMENT_COLUMN - column, 1))}; ${comment}`;
}

/** A name for a comment, which a line break in it would end. */
export const commentText = (name: string): string => name.replace(/[\r\n]/g, " ");

export class TextStreamer extends Streamer {
  readonly isText = true;
  private readonly text = new TextBuilder();
  private pendingRemark = "";
  private sectionName = "";
  private version = DEFAULT_CODE_OBJECT_VERSION;
  private printer!: InstructionPrinter;
  private encoder!: InstructionEncoder;
  private readonly words = new Int32Array(MAX_WORDS);

  constructor(
    target: Target,
    private readonly showsEncoding = false,
  ) {
    super(target);
    this.useTarget(target);
  }

  /** The characters written. */
  get length(): number {
    return this.text.length;
  }

  useTarget(target: Target): void {
    this.printer = new InstructionPrinter(target, (index) => expressionText(this.expressions[index]));
    this.encoder = new InstructionEncoder(target);
  }

  instruction(inst: McInstruction): number {
    const size = 4 * this.encoder.encode(inst, this.words, 0);
    if (this.showsEncoding) this.pendingRemark = this.encoding(size);
    this.line(`\t${this.printer.print(inst)}`);
    return size;
  }

  section({ name, type, flags, entrySize }: SectionSpec): void {
    if (name === this.sectionName) return;
    this.sectionName = name;
    const letters = Object.keys(SECTION_FLAG_LETTERS).filter((letter) => flags & SECTION_FLAG_LETTERS[letter]);
    const details = `"${letters.join("")}",@${SECTION_TYPE_NAMES.get(type)}${entrySize ? `,${entrySize}` : ""}`;
    const isShort = name === ".text" || name === ".data";
    this.text.line(isShort ? `\t${name}` : `\t.section\t${symbolText(name)},${details}`);
  }

  label(symbol: AsmSymbol): void {
    this.place(symbol);
    this.line(`${symbolText(symbol.name)}:`);
  }

  override assign(symbol: AsmSymbol, value: Expression): void {
    super.assign(symbol, value);
    this.line(`.set ${symbolText(symbol.name)}, ${expressionText(value)}`);
  }

  binding(symbol: AsmSymbol, binding: Binding): void {
    this.aboutSymbol(BINDINGS[binding], symbol);
  }

  visibility(symbol: AsmSymbol, visibility: Visibility): void {
    this.aboutSymbol(VISIBILITIES[visibility], symbol);
  }

  type(symbol: AsmSymbol, type: SymbolType): void {
    if (type === SymbolType.HsaKernel) this.line(`\t.amdgpu_hsa_kernel ${symbolText(symbol.name)}`);
    else this.aboutSymbol(".type", symbol, `,@${TYPES[type]}`);
  }

  size(symbol: AsmSymbol, size: Expression): void {
    this.aboutSymbol(".size", symbol, `, ${expressionText(size)}`);
  }

  common(symbol: AsmSymbol, size: number, alignment: number): void {
    this.place(symbol);
    this.aboutSymbol(".comm", symbol, `,${size},${Math.log2(alignment)}`);
  }

  lds(symbol: AsmSymbol, size: number, alignment: number): void {
    this.place(symbol);
    this.line(`\t.amdgpu_lds ${symbolText(symbol.name)}, ${size}, ${alignment}`);
  }

  align(alignment: number, fill?: number, fillSize: IntegerSize = 1): void {
    const power = Math.log2(alignment);
    if (fillSize > 1) this.line(`\t.p2align${fillSize === 2 ? "w" : "l"} ${power}, ${fill}`);
    else this.line(`\t.p2align\t${power}${fill === undefined ? "" : `, 0x${fill.toString(16)}`}`);
  }

  integer(size: IntegerSize, low: number, high = 0): void {
    if (size === 8) this.value(size, (BigInt(high) << 32n) | BigInt(low >>> 0));
    else this.line(`\t${DATA_DIRECTIVES[size]}\t${(low << (-8 * size)) >>> (-8 * size)}`);
  }

  value(size: IntegerSize, value: Expression): void {
    this.line(`\t${DATA_DIRECTIVES[size]}\t${expressionText(value)}`);
  }

  bytes(bytes: Uint8Array): void {
    const isTerminated = bytes.at(-1) === 0;
    let text = "";
    for (const byte of isTerminated ? bytes.subarray(0, -1) : bytes) {
      if (byte < 32 || byte > 126) text += byte === 10 ? "\\n" : `\\${byte.toString(8).padStart(3, "0")}`;
      else text += (byte === 34 || byte === 92 ? "\\" : "") + String.fromCharCode(byte);
    }
    this.line(`\t${isTerminated ? ".asciz" : ".ascii"}\t"${text}"`);
  }

  fill(count: number, size: IntegerSize, value: number): void {
    this.line(value === 0 ? `\t.zero\t${count * size}` : `\t.fill ${count}, ${size}, ${value}`);
  }

  ident(text: string): void {
    this.line(`\t.ident\t${quote(text)}`);
  }

  targetId(): void {
    this.line(`\t.amdgcn_target ${quote(targetId(this.target))}`);
  }

  codeObjectVersion(version: number): void {
    this.version = version;
    this.line(`\t.amdhsa_code_object_version ${version}`);
  }

  kernel(code: AsmSymbol, descriptor: KernelDescriptor, target: Target): void {
    this.line(`\t.amdhsa_kernel ${symbolText(code.name)}`);
    for (const [name, { exists }] of descriptorEntries) {
      // These go without saying where they have no meaning. LLVM 19's assembler does not know the last.
      const isIdle =
        (name === "reserve_xnack_mask" && !target.supportsXnack) ||
        (name === "uses_dynamic_stack" && this.version < 5) ||
        name === "inst_pref_size";
      if (exists(target) && (!isIdle || descriptor[name])) this.line(`\t\t.amdhsa_${name} ${descriptor[name]}`);
    }
    this.line("\t.end_amdhsa_kernel");
  }

  kernelHeader(words: Uint32Array): void {
    this.line("\t.amd_kernel_code_t");
    for (const [name, field] of headerEntries) this.line(`\t\t${name} = ${readHeaderField(words, field)}`);
    this.line("\t.end_amd_kernel_code_t");
  }

  isaNote(): void {
    this.line(`\t.amd_amdgpu_isa ${quote(targetId(this.target))}`);
  }

  hsaMetadata(metadata: MetadataMap): void {
    this.line(`\t.amdgpu_metadata\n${hsaMetadataText(metadata)}\n\t.end_amdgpu_metadata`);
  }

  palMetadata(metadata: MetadataMap): void {
    this.line(`\t.amdgpu_pal_metadata\n${palMetadataText(metadata)}\t.end_amdgpu_pal_metadata`);
  }

  palRegisters(pairs: readonly number[]): void {
    this.line(`\t.amd_amdgpu_pal_metadata ${pairs.map((word) => `0x${word.toString(16)}`).join(",")}`);
  }

  override verbatim(text: string): void {
    this.line(text);
    if (/\.(\w*section|previous|text|\w*data|bss)\b/.test(text)) this.sectionName = "";
  }

  override remark(text: string): void {
    this.pendingRemark = text;
  }

  override line(text: string): void {
    this.text.line(this.pendingRemark ? withComment(text, this.pendingRemark) : text);
    this.pendingRemark = "";
  }

  finish(): string {
    return this.text.finish();
  }

  private aboutSymbol(directive: string, symbol: AsmSymbol, rest = ""): void {
    this.line(`\t${directive}\t${symbolText(symbol.name)}${rest}`);
  }

  /** Bytes that wait for a symbol's value show as `A`. */
  private encoding(size: number): string {
    const { words, encoder } = this;
    const firstOpen = encoder.fixup === Fixup.None ? size : 4 * encoder.fixupWord;
    const lastOpen = firstOpen + (encoder.fixup === Fixup.Branch ? 1 : 3);
    let text = "encoding: [";
    for (let at = 0; at < size; at++) {
      text += at >= firstOpen && at <= lastOpen ? "A" : BYTE_TEXTS[(words[at >> 2] >> (8 * at)) & 255];
      text += at + 1 < size ? "," : "]";
    }
    return text;
  }
}
