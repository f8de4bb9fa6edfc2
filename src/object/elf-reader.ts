/** Reads relocatable and shared ELF files. Every offset and index is checked, since the file may be anything. */
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import {
  createSection,
  ELF_MAGIC,
  type ElfFile,
  type ElfSymbol,
  EM_AMDGPU,
  FileType,
  getQuad,
  type Note,
  Nowhere,
  RecordSize,
  type Relocation,
  type Section,
  SectionType,
  viewOf,
} from "./elf.ts";
import { loadAddend } from "./relocation.ts";

const decoder = new TextDecoder();

export function malformed(offset: number, cause: string): never {
  fail(NO_POSITION, `malformed object at byte ${offset}: ${cause}`);
}

export const isElf = (bytes: Uint8Array): boolean =>
  bytes.length >= RecordSize.Header && viewOf(bytes).getUint32(0, true) === ELF_MAGIC;

export function readElf(bytes: Uint8Array): ElfFile {
  if (!isElf(bytes)) fail(NO_POSITION, "not an ELF object");
  const view = viewOf(bytes);
  const isLittleEndian64 = bytes[4] === 2 && bytes[5] === 1;
  if (!isLittleEndian64 || view.getUint16(18, true) !== EM_AMDGPU) fail(NO_POSITION, "not an object for amdgcn");
  const type = view.getUint16(16, true);
  if (type !== FileType.Relocatable && type !== FileType.Shared) malformed(16, "neither relocatable nor shared");

  const sections = readSections(bytes, view);
  const tables = new Map<Section | undefined, ElfSymbol[]>();
  for (const wanted of [SectionType.Symtab, SectionType.Dynsym]) {
    const table = sections.find((section) => section.type === wanted);
    if (table) tables.set(table, readSymbols(table, sections));
  }
  let dynamicRelocations: Relocation[] = [];
  for (const table of sections) {
    if (table.type !== SectionType.Rela && table.type !== SectionType.Rel) continue;
    const patched = sections[table.info] ?? malformed(table.offset, "relocations for no section");
    const relocations = readRelocations(table, tables.get(table.link) ?? [], patched);
    if (table.info === 0) dynamicRelocations = relocations;
    else patched.relocations = relocations;
  }
  const [symbols = []] = tables.values();
  return {
    type,
    osAbi: bytes[7],
    abiVersion: bytes[8],
    flags: view.getUint32(48, true),
    sections: sections.slice(1),
    symbols: symbols.slice(1),
    segments: [],
    dynamicRelocations,
  };
}

function slice(bytes: Uint8Array, offset: number, size: number, field: number): Uint8Array {
  if (offset < 0 || size < 0 || offset + size > bytes.length) malformed(field, "contents reach past the end");
  return bytes.subarray(offset, offset + size);
}

function stringAt(table: Uint8Array, index: number, field: number): string {
  const end = table.indexOf(0, index);
  if (end < 0) malformed(field, "a name lies outside its string table");
  return decoder.decode(table.subarray(index, end));
}

function readSections(bytes: Uint8Array, view: DataView): Section[] {
  const [start, count, namesIndex] = [getQuad(view, 40), view.getUint16(60, true), view.getUint16(62, true)];
  slice(bytes, start, count * RecordSize.Section, 40);
  if (namesIndex >= count) malformed(62, "no table of section names");
  const headers = Array.from({ length: count }, (_, index) => start + index * RecordSize.Section);
  const contents = (at: number): Uint8Array => slice(bytes, getQuad(view, at + 24), getQuad(view, at + 32), at + 24);
  const names = contents(headers[namesIndex]);

  const sections = headers.map((at) => {
    const name = stringAt(names, view.getUint32(at, true), at);
    const alignment = getQuad(view, at + 48) || 1;
    const section = createSection(name, view.getUint32(at + 4, true), view.getUint32(at + 8, true), alignment);
    section.address = getQuad(view, at + 16);
    section.offset = getQuad(view, at + 24);
    section.size = getQuad(view, at + 32);
    section.info = view.getUint32(at + 44, true);
    if (section.address < 0 || section.size < 0 || !Number.isInteger(Math.log2(alignment))) {
      malformed(at, `section '${name}' has an impossible address, size or alignment`);
    }
    if (section.type !== SectionType.Nobits) section.bytes = contents(at);
    return section;
  });
  for (const [index, at] of headers.entries()) sections[index].link = sections[view.getUint32(at + 40, true)];
  return sections;
}

function readSymbols(table: Section, sections: readonly Section[]): ElfSymbol[] {
  const view = viewOf(table.bytes);
  const names = (table.link ?? malformed(table.offset, "a symbol table has no names")).bytes;
  const symbols: ElfSymbol[] = [];
  for (let at = 0; at + RecordSize.Symbol <= table.size; at += RecordSize.Symbol) {
    const index = view.getUint16(at + 6, true);
    const section = index in Nowhere ? index : sections[index];
    symbols.push({
      name: stringAt(names, view.getUint32(at, true), table.offset + at),
      section: section ?? malformed(table.offset + at + 6, "a symbol is in a section that does not exist"),
      value: getQuad(view, at + 8),
      size: getQuad(view, at + 16),
      type: view.getUint8(at + 4) & 15,
      binding: view.getUint8(at + 4) >> 4,
      visibility: view.getUint8(at + 5) & 3,
    });
  }
  return symbols;
}

function readRelocations(table: Section, symbols: readonly ElfSymbol[], patched: Section): Relocation[] {
  const [view, fields] = [viewOf(table.bytes), viewOf(patched.bytes)];
  const hasAddends = table.type === SectionType.Rela;
  const size = hasAddends ? RecordSize.Relocation : RecordSize.BareRelocation;
  const relocations: Relocation[] = [];
  for (let at = 0; at + size <= table.size; at += size) {
    const [offset, type, index] = [getQuad(view, at), view.getUint32(at + 8, true), view.getUint32(at + 12, true)];
    if (index > 0 && index >= symbols.length) malformed(table.offset + at + 12, "a relocation names no symbol");
    const addend = hasAddends ? getQuad(view, at + 16) : loadAddend(fields, offset, type);
    relocations.push({ offset, type, symbol: index > 0 ? symbols[index] : undefined, addend });
  }
  return relocations;
}

export function readNotes(file: ElfFile): Note[] {
  const notes: Note[] = [];
  for (const { type, bytes, offset } of file.sections) {
    if (type !== SectionType.Note) continue;
    const view = viewOf(bytes);
    for (let at = 0; at + 12 <= bytes.length; ) {
      const owner = slice(bytes, at + 12, view.getUint32(at, true), offset + at);
      const start = at + 12 + alignUp(owner.length, 4);
      const contents = slice(bytes, start, view.getUint32(at + 4, true), offset + at + 4);
      notes.push({ owner: decoder.decode(owner.subarray(0, -1)), type: view.getUint32(at + 8, true), bytes: contents });
      at = start + alignUp(contents.length, 4);
    }
  }
  return notes;
}
