/** Writes ELF files: the given sections, then relocations, symbols, one string table and the section headers. */
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { checkLimit, Limit } from "../support/limits.ts";
import {
  Binding,
  createSection,
  ELF_MAGIC,
  type ElfFile,
  type ElfSymbol,
  EM_AMDGPU,
  HSA_ABI,
  isInSection,
  RecordSize,
  type Relocation,
  type Section,
  SectionFlag,
  SectionType,
  type Segment,
  setQuad,
} from "./elf.ts";
import { storeAddend } from "./relocation.ts";

const encoder = new TextEncoder();

/** A table of zero-terminated strings, and where each starts. */
export class StringTable {
  readonly bytes: Uint8Array;
  readonly offsets: number[] = [];

  constructor(names: readonly string[]) {
    this.bytes = encoder.encode(`\0${names.join("\0")}${names.length > 0 ? "\0" : ""}`);
    for (let at = 0; at < this.bytes.length - 1; at++) if (this.bytes[at] === 0) this.offsets.push(at + 1);
    if (this.offsets.length !== names.length) fail(NO_POSITION, "a symbol or section has a zero byte in its name");
  }
}

/** Numbers things from 1, as ELF does: entry 0 of each table is null. */
export function numbered<T>(items: readonly T[]): Map<T, number> {
  const numbers = new Map<T, number>();
  for (const item of items) numbers.set(item, numbers.size + 1);
  return numbers;
}

export function createTable(name: string, type: SectionType, flags: SectionFlag, count: number, size: number): Section {
  const table = createSection(name, type, flags, 8);
  table.entrySize = size;
  table.size = count * size;
  return table;
}

export function writeSymbols(
  view: DataView,
  start: number,
  symbols: readonly ElfSymbol[],
  names: StringTable,
  sectionNumbers: ReadonlyMap<Section, number>,
): void {
  for (let index = 0; index < symbols.length; index++) {
    const { section, value, size, type, binding, visibility } = symbols[index];
    const at = start + (index + 1) * RecordSize.Symbol;
    view.setUint32(at, names.offsets[index], true);
    view.setUint8(at + 4, (binding << 4) | type);
    view.setUint8(at + 5, visibility);
    view.setUint16(at + 6, isInSection(section) ? (sectionNumbers.get(section) ?? 0) : section, true);
    setQuad(view, at + 8, value);
    setQuad(view, at + 16, size);
  }
}

/** Into `table`, which starts at `start`. */
export function writeRelocations(
  view: DataView,
  start: number,
  table: Section,
  relocations: readonly Relocation[],
  symbolNumbers: ReadonlyMap<ElfSymbol | undefined, number>,
): void {
  let at = start;
  for (const { offset, type, symbol, addend } of relocations) {
    setQuad(view, at, offset);
    view.setUint32(at + 8, type, true);
    view.setUint32(at + 12, symbolNumbers.get(symbol) ?? 0, true);
    if (table.type === SectionType.Rela) setQuad(view, at + 16, addend);
    at += table.entrySize;
  }
}

export function writeElf(file: ElfFile): Uint8Array {
  const locals = file.symbols.filter((symbol) => symbol.binding === Binding.Local);
  const symbols = locals.concat(file.symbols.filter((symbol) => symbol.binding !== Binding.Local));
  const strings = createSection(".strtab", SectionType.Strtab, SectionFlag.None);
  const symbolTable = createTable(".symtab", SectionType.Symtab, 0, symbols.length + 1, RecordSize.Symbol);
  symbolTable.link = strings;
  symbolTable.info = locals.length + 1;

  const hasAddends = file.osAbi === HSA_ABI;
  const sections = [...file.sections];
  file.sections.forEach(({ name, relocations: { length } }, index) => {
    if (length === 0) return;
    const table = hasAddends
      ? createTable(`.rela${name}`, SectionType.Rela, SectionFlag.InfoLink, length, RecordSize.Relocation)
      : createTable(`.rel${name}`, SectionType.Rel, SectionFlag.InfoLink, length, RecordSize.BareRelocation);
    table.link = symbolTable;
    table.info = index + 1;
    sections.push(table);
  });
  sections.push(symbolTable, strings);
  checkLimit(NO_POSITION, sections.length, Limit.Sections, "sections");
  const names = new StringTable([...symbols, ...sections].map((item) => item.name));
  strings.bytes = names.bytes;
  strings.size = names.bytes.length;

  let end: number = RecordSize.Header;
  for (const section of sections) {
    section.offset ||= alignUp(end, section.alignment);
    if (section.type !== SectionType.Nobits) end = section.offset + section.size;
  }
  checkLimit(NO_POSITION, end, Limit.ObjectBytes, "bytes in an object");
  const headers = alignUp(end, 8);
  const bytes = new Uint8Array(headers + (sections.length + 1) * RecordSize.Section);
  const view = new DataView(bytes.buffer);

  const sectionNumbers = numbered(sections);
  const symbolNumbers = numbered(symbols);
  writeHeader(view, file, headers, sections.length + 1);
  writeSymbols(view, symbolTable.offset, symbols, names, sectionNumbers);
  sections.forEach((section, index) => {
    if (section.bytes.length > 0) bytes.set(section.bytes, section.offset);
    if (section.link === symbolTable) {
      writeRelocations(view, section.offset, section, sections[section.info - 1].relocations, symbolNumbers);
    }
    if (!hasAddends) {
      for (const { offset, type, addend } of section.relocations)
        storeAddend(view, section.offset + offset, type, addend);
    }
    const at = headers + (index + 1) * RecordSize.Section;
    view.setUint32(at, names.offsets[symbols.length + index], true);
    view.setUint32(at + 4, section.type, true);
    view.setUint32(at + 8, section.flags, true);
    setQuad(view, at + 16, section.address);
    setQuad(view, at + 24, section.offset);
    setQuad(view, at + 32, section.size);
    view.setUint32(at + 40, (section.link && sectionNumbers.get(section.link)) ?? 0, true);
    view.setUint32(at + 44, section.info, true);
    setQuad(view, at + 48, section.alignment);
    setQuad(view, at + 56, section.entrySize);
  });
  return bytes;
}

function writeHeader(view: DataView, file: ElfFile, sectionHeaders: number, sectionCount: number): void {
  view.setUint32(0, ELF_MAGIC, true);
  // 64 bits, little-endian, version 1.
  view.setUint32(4, 0x010102 | (file.osAbi << 24), true);
  view.setUint8(8, file.abiVersion);
  view.setUint16(16, file.type, true);
  view.setUint16(18, EM_AMDGPU, true);
  view.setUint32(20, 1, true);
  setQuad(view, 40, sectionHeaders);
  view.setUint32(48, file.flags, true);
  view.setUint16(52, RecordSize.Header, true);
  view.setUint16(58, RecordSize.Section, true);
  view.setUint16(60, sectionCount, true);
  view.setUint16(62, sectionCount - 1, true);
  if (file.segments.length === 0) return;
  setQuad(view, 32, RecordSize.Header);
  view.setUint16(54, RecordSize.Segment, true);
  view.setUint16(56, file.segments.length, true);
  for (const [index, segment] of file.segments.entries()) {
    writeSegment(view, RecordSize.Header + index * RecordSize.Segment, segment);
  }
}

function writeSegment(view: DataView, at: number, segment: Segment): void {
  view.setUint32(at, segment.type, true);
  view.setUint32(at + 4, segment.flags, true);
  setQuad(view, at + 8, segment.offset);
  setQuad(view, at + 16, segment.address);
  setQuad(view, at + 24, segment.address);
  setQuad(view, at + 32, segment.fileSize);
  setQuad(view, at + 40, segment.memorySize);
  setQuad(view, at + 48, segment.alignment);
}
