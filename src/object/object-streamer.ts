/** The streamer that makes a relocatable object. Sizes are known at once; values that name symbols wait for `finish`. */
import type { Target } from "../isa/target.ts";
import { Fixup, InstructionEncoder } from "../mc/encoder.ts";
import { MAX_WORDS } from "../mc/form.ts";
import type { McInstruction } from "../mc/instruction.ts";
import { fail, type Position } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { DESCRIPTOR_SIZE, ENTRY_OFFSET_FIELD, encodeDescriptor, type KernelDescriptor } from "./descriptor.ts";
import {
  Binding,
  type ElfFile,
  type ElfSymbol,
  FileType,
  NoteType,
  Nowhere,
  RelocationType,
  SectionFlag,
  SectionType,
  SymbolType,
  Visibility,
} from "./elf.ts";
import { type AsmSymbol, absoluteValue, type Expression, evaluate, Operation, Reference } from "./expression.ts";
import { encodeMetadata, encodePalMetadata, type MetadataMap } from "./metadata.ts";
import { SectionBuilder } from "./section-builder.ts";
import { type IntegerSize, type SectionSpec, Streamer, sectionNamed, TEXT } from "./streamer.ts";
import { DEFAULT_CODE_OBJECT_VERSION, identityOf, targetId } from "./target-id.ts";

export const S_NOP = 0xbf800000;
const textEncoder = new TextEncoder();

export class ObjectStreamer extends Streamer {
  readonly isText = false;
  private readonly builders = new Map<string, SectionBuilder>();
  private readonly total = { bytes: 0 };
  private readonly sizes: { symbol: AsmSymbol; size: Expression; position: Position }[] = [];
  private readonly assignments = new Map<AsmSymbol, Position>();
  private readonly declaredLocal = new Set<AsmSymbol>();
  private readonly words = new Int32Array(MAX_WORDS);
  private current: SectionBuilder;
  private encoder: InstructionEncoder | undefined;
  private codeTarget: Target = this.target;
  private version = DEFAULT_CODE_OBJECT_VERSION;

  /** `paddedBranches` are the places of those that need an `s_nop` after them. */
  constructor(
    target: Target,
    private readonly paddedBranches?: ReadonlySet<Position>,
  ) {
    super(target);
    this.current = this.builder(TEXT);
    this.current.section.alignment = 4;
  }

  useTarget(target: Target): void {
    if (target !== this.codeTarget) this.encoder = undefined;
    this.codeTarget = target;
  }

  instruction(inst: McInstruction): number {
    this.encoder ??= new InstructionEncoder(this.codeTarget);
    const { encoder, words, current } = this;
    const count = encoder.encode(inst, words, 0);
    const at = current.appendWords(words, count, this.position);
    if (encoder.fixup !== Fixup.None) {
      const kind = encoder.fixup === Fixup.Branch ? "branch" : "literal";
      current.defer(at + 4 * encoder.fixupWord, kind, this.expressions[encoder.fixupExpression], this.position);
      if (this.paddedBranches?.has(this.position)) this.integer(4, S_NOP);
    }
    return 4 * count;
  }

  section(spec: SectionSpec): void {
    this.current = this.builder(spec);
  }

  label(symbol: AsmSymbol): void {
    this.place(symbol);
    symbol.section = this.current.section;
    symbol.value = this.current.section.size;
  }

  override assign(symbol: AsmSymbol, value: Expression): void {
    super.assign(symbol, value);
    this.assignments.set(symbol, this.position);
  }

  binding(symbol: AsmSymbol, binding: Binding): void {
    symbol.binding = binding;
    if (binding === Binding.Local) this.declaredLocal.add(symbol);
  }

  visibility(symbol: AsmSymbol, visibility: Visibility): void {
    symbol.visibility = visibility;
  }

  type(symbol: AsmSymbol, type: SymbolType): void {
    symbol.type = type;
  }

  size(symbol: AsmSymbol, size: Expression): void {
    this.sizes.push({ symbol, size, position: this.position });
  }

  common(symbol: AsmSymbol, size: number, alignment: number): void {
    this.leaveToLinker(symbol, Nowhere.Common, size, alignment);
    if (!this.declaredLocal.has(symbol)) return;
    const bss = this.builder(sectionNamed(".bss"));
    bss.align(alignment, 0, 1, this.position);
    symbol.binding = Binding.Local;
    symbol.section = bss.section;
    symbol.value = bss.section.size;
    bss.fill(size, 1, 0, this.position);
  }

  lds(symbol: AsmSymbol, size: number, alignment: number): void {
    this.leaveToLinker(symbol, Nowhere.Lds, size, alignment);
  }

  align(alignment: number, fill = 0, fillSize: IntegerSize = 1): void {
    const isCode = fill === 0 && fillSize === 1 && this.current.section.flags & SectionFlag.Execute;
    this.current.align(alignment, isCode ? S_NOP : fill, isCode ? 4 : fillSize, this.position);
  }

  integer(size: IntegerSize, low: number, high = 0): void {
    this.current.appendInteger(size, low, high, this.position);
  }

  value(size: IntegerSize, value: Expression): void {
    this.current.defer(this.current.reserve(size, this.position), size, value, this.position);
  }

  bytes(bytes: Uint8Array): void {
    this.current.appendBytes(bytes, this.position);
  }

  fill(count: number, size: IntegerSize, value: number): void {
    this.current.fill(count, size, value, this.position);
  }

  ident(text: string): void {
    const flags = SectionFlag.Merge | SectionFlag.Strings;
    const comment = this.builder({ name: ".comment", type: SectionType.Progbits, flags, entrySize: 1 });
    comment.appendBytes(textEncoder.encode(`${comment.section.size === 0 ? "\0" : ""}${text}\0`), this.position);
  }

  targetId(): void {}

  codeObjectVersion(version: number): void {
    this.version = version;
  }

  kernel(code: AsmSymbol, descriptor: KernelDescriptor, target: Target): void {
    const symbol = this.symbol(`${code.name}.kd`);
    this.label(symbol);
    symbol.binding = code.binding;
    symbol.visibility = code.visibility;
    symbol.type = SymbolType.Object;
    symbol.size = DESCRIPTOR_SIZE;
    // The descriptor holds the distance to the code, so no other object may take the code's place.
    if (code.visibility === Visibility.Default) code.visibility = Visibility.Protected;
    const at = this.current.appendWords(encodeDescriptor(descriptor, target), DESCRIPTOR_SIZE / 4, this.position);
    const distance = new Operation("-", new Reference(code, RelocationType.Rel64), new Reference(symbol));
    this.current.defer(at + ENTRY_OFFSET_FIELD, 8, distance, this.position);
  }

  kernelHeader(words: Uint32Array): void {
    this.current.appendWords(words, words.length, this.position);
  }

  isaNote(): void {
    this.note("AMD", NoteType.IsaName, textEncoder.encode(targetId(this.target)));
  }

  hsaMetadata(metadata: MetadataMap): void {
    this.note("AMDGPU", NoteType.Metadata, encodeMetadata(metadata));
  }

  palMetadata(metadata: MetadataMap): void {
    this.note("AMDGPU", NoteType.Metadata, encodePalMetadata(metadata));
  }

  palRegisters(pairs: readonly number[]): void {
    this.note("AMD", NoteType.PalRegisters, new Uint8Array(Uint32Array.from(pairs).buffer));
  }

  finish(): ElfFile {
    for (const { symbol, size, position } of this.sizes) symbol.size = Number(absoluteValue(size, position));
    for (const [symbol, position] of this.assignments) resolveAssignment(symbol, position);
    const symbols = new Set<ElfSymbol>();
    for (const symbol of this.symbols.values()) {
      const isUndefined = symbol.section === Nowhere.Undefined;
      if (isUndefined && symbol.binding === Binding.Local) symbol.binding = Binding.Global;
      const isKept = !symbol.isTemporary || (!isUndefined && symbol.binding !== Binding.Local);
      if (isKept && !(isUndefined && symbol.definition !== undefined)) symbols.add(symbol);
    }
    const sections = Array.from(this.builders.values(), (builder) => builder.finish(symbols, this.builders));
    const { osAbi, abiVersion, flags } = identityOf(this.target, this.version);
    const type = FileType.Relocatable;
    return { type, osAbi, abiVersion, flags, sections, symbols: [...symbols], segments: [], dynamicRelocations: [] };
  }

  /** After `finish`: the places of the branches that should have been padded. */
  unreliableBranches(): Position[] {
    return this.target.hasBranchOffset3fBug
      ? [...this.builders.values()].flatMap((builder) => builder.unreliableBranches)
      : [];
  }

  private builder(spec: SectionSpec): SectionBuilder {
    let builder = this.builders.get(spec.name);
    if (!builder) {
      builder = new SectionBuilder(spec, this.total);
      this.builders.set(spec.name, builder);
    }
    return builder;
  }

  private leaveToLinker(symbol: AsmSymbol, place: Nowhere, size: number, alignment: number): void {
    this.place(symbol);
    if (symbol.binding === Binding.Local) symbol.binding = Binding.Global;
    symbol.type = SymbolType.Object;
    symbol.section = place;
    symbol.size = size;
    symbol.value = alignment;
  }

  private note(owner: "AMD" | "AMDGPU", type: NoteType, contents: Uint8Array): void {
    const flags = this.target.os === "amdhsa" ? SectionFlag.Alloc : SectionFlag.None;
    const notes = this.builder({ name: ".note", type: SectionType.Note, flags });
    const { position } = this;
    notes.appendWords([owner.length + 1, contents.length, type], 3, position);
    const padded = alignUp(owner.length + 1, 4);
    for (let index = 0; index < padded; index++) notes.appendInteger(1, owner.charCodeAt(index) || 0, 0, position);
    notes.appendBytes(contents, position);
    notes.align(4, 0, 1, position);
  }
}

/** Gives an alias the place of what it stands for, and its type and size unless it has its own. */
function resolveAssignment(symbol: AsmSymbol, position: Position): void {
  const { constant, plus, minus } = evaluate(new Reference(symbol), position);
  if (minus) fail(position, `'${symbol.name}' stands for a difference that is not known until linking`);
  symbol.section = plus ? plus.symbol.section : Nowhere.Absolute;
  symbol.value = Number(constant) + (plus?.symbol.value ?? 0);
  if (!plus) return;
  symbol.type ||= plus.symbol.type;
  symbol.size ||= plus.symbol.size;
}
