/**
 * Turns one relocatable object into the shared object that a runtime loads, laid out as `ld.lld -shared` does:
 * a segment each for read-only data, code, data that only the loader writes, and writable data.
 */
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { alignUp } from "../support/integers.ts";
import { DynamicTables } from "./dynamic-tables.ts";
import {
  Binding,
  createSection,
  type ElfFile,
  type ElfSymbol,
  FileType,
  isInSection,
  Nowhere,
  RecordSize,
  type Relocation,
  RelocationType,
  type Section,
  SectionFlag,
  SectionType,
  type Segment,
  SymbolType,
  Visibility,
  viewOf,
} from "./elf.ts";
import { applyRelocation, ruleOf } from "./relocation.ts";

const PAGE = 4096;
const WRITABLE = SectionFlag.Alloc | SectionFlag.Write;

enum SegmentType {
  Load = 1,
  Dynamic = 2,
  Note = 4,
  Headers = 6,
  Stack = 0x6474e551,
  Relro = 0x6474e552,
}

enum Access {
  Read = 4,
  ReadExecute = 5,
  ReadWrite = 6,
}

/** The loadable segments, in order. */
enum Region {
  ReadOnly,
  Code,
  Relro,
  Data,
}

const REGION_ACCESS = [Access.Read, Access.ReadExecute, Access.ReadWrite, Access.ReadWrite];

function regionOf({ name, type, flags }: Section): Region {
  if (flags & SectionFlag.Execute) return Region.Code;
  if (!(flags & SectionFlag.Write)) return Region.ReadOnly;
  const isArray = type === SectionType.InitArray || type === SectionType.FiniArray;
  return isArray || /^\.(data\.rel\.ro|dynamic$|got$|relro_padding$)/.test(name) ? Region.Relro : Region.Data;
}

const isExported = ({ binding, visibility }: ElfSymbol): boolean =>
  binding !== Binding.Local && (visibility === Visibility.Default || visibility === Visibility.Protected);

/** Whether the loader, and not the linker, decides the symbol's address. */
const isPreemptible = (symbol: ElfSymbol): boolean => isExported(symbol) && symbol.visibility === Visibility.Default;

/**
 * Takes over `file`'s sections and symbols. Sections that are not loaded, such as debug information, are dropped.
 * Shaders hold the halves of addresses in instructions, which works only if `base` says where the result is loaded.
 */
export function link(file: ElfFile, base?: number): ElfFile {
  const inputs = file.sections.filter((section) => section.flags & SectionFlag.Alloc);
  const commons = allocateCommons(file.symbols);
  if (commons.size > 0) inputs.push(commons);
  const got = createSection(".got", SectionType.Progbits, WRITABLE, 8);
  const slots = planRelocations(inputs, got, base !== undefined);
  const gots = got.size > 0 ? [got] : [];

  const dynamicCount = [...inputs, got].flatMap((section) => section.relocations).filter(isLeftToLoader).length;
  const tables = new DynamicTables(file.symbols.filter(isExported), dynamicCount);
  const padding = createSection(".relro_padding", SectionType.Nobits, WRITABLE);
  const notes = inputs.filter((section) => section.type === SectionType.Note);
  const sections = [...new Set([...notes, ...tables.readOnly, ...inputs, tables.dynamic, ...gots, padding])];
  const rank = (section: Section): number => regionOf(section) * 2 + Number(section.type === SectionType.Nobits);
  sections.sort((a, b) => rank(a) - rank(b));
  const segments = layOut(sections, notes, tables.dynamic, padding);

  for (const symbol of file.symbols) if (isInSection(symbol.section)) symbol.value += symbol.section.address;
  const dynamicRelocations = sections.flatMap((section) => relocate(section, got, slots, base ?? 0));
  tables.fill(sections, dynamicRelocations);
  const kept = new Set<Section | Nowhere>(sections);
  const symbols = file.symbols.filter(
    ({ type, section }) => type !== SymbolType.Section && (kept.has(section) || !isInSection(section)),
  );
  for (const symbol of symbols) if (!isExported(symbol)) symbol.binding = Binding.Local;
  return { ...file, type: FileType.Shared, sections, symbols, segments, dynamicRelocations };
}

function allocateCommons(symbols: readonly ElfSymbol[]): Section {
  const section = createSection(".bss", SectionType.Nobits, WRITABLE);
  for (const symbol of symbols) {
    if (symbol.section !== Nowhere.Common) continue;
    section.alignment = Math.max(section.alignment, symbol.value);
    symbol.section = section;
    symbol.value = alignUp(section.size, Math.max(symbol.value, 1));
    section.size = symbol.value + symbol.size;
  }
  return section;
}

/** An address in the image, which depends on where the image is loaded. */
function isLeftToLoader({ type, symbol }: Relocation): boolean {
  return (
    type === RelocationType.Abs64 && symbol !== undefined && (isPreemptible(symbol) || isInSection(symbol.section))
  );
}

/** Checks that every reference can be resolved, and returns the offset of each symbol's slot in `got`. */
function planRelocations(
  sections: readonly Section[],
  got: Section,
  isPlaced: boolean,
): Map<ElfSymbol | undefined, number> {
  const slots = new Map<ElfSymbol | undefined, number>();
  for (const { type, symbol } of sections.flatMap((section) => section.relocations)) {
    const { usesGot, isRelative, part } = ruleOf(type);
    if (symbol) checkReference(symbol, usesGot ?? (part === "whole" && !isRelative), isRelative ?? isPlaced);
    if (!usesGot || slots.has(symbol)) continue;
    slots.set(symbol, got.size);
    got.relocations.push({ offset: got.size, type: RelocationType.Abs64, symbol, addend: 0 });
    got.size += 8;
  }
  got.bytes = new Uint8Array(got.size);
  return slots;
}

function checkReference(symbol: ElfSymbol, loaderCanPatch: boolean, isKnown: boolean): void {
  const name = symbol.name || (isInSection(symbol.section) ? symbol.section.name : "");
  if (symbol.section === Nowhere.Lds) fail(NO_POSITION, `the LDS variable '${name}' has no address in this module`);
  if (symbol.section === Nowhere.Undefined) {
    // A runtime can supply a variable, but never a function.
    const isOptional = symbol.type === SymbolType.Object || symbol.binding === Binding.Weak;
    if (isOptional && loaderCanPatch && isPreemptible(symbol)) return;
    fail(NO_POSITION, `undefined symbol '${name}': link its definition into the module before compiling it`);
  }
  if (isInSection(symbol.section) && !loaderCanPatch && !isKnown) {
    fail(NO_POSITION, `a 32-bit field cannot hold the address of '${name}', which is not known until loading`);
  }
}

/** Gives every section its address and file offset. */
function layOut(sections: readonly Section[], notes: Section[], dynamic: Section, padding: Section): Segment[] {
  const regions = REGION_ACCESS.map((_, region) => sections.filter((section) => regionOf(section) === region));
  const count = regions.filter((members) => members.length > 0).length + notes.length + 4;
  const headers = createSection("", SectionType.Null, SectionFlag.Alloc, 8);
  headers.size = count * RecordSize.Segment;
  regions[Region.ReadOnly].unshift(headers);

  const loads: Segment[] = [];
  let address: number = RecordSize.Header;
  let offset = address;
  for (const [region, members] of regions.entries()) {
    if (members.length === 0) continue;
    const alignment = members.reduce((most, section) => Math.max(most, section.alignment), PAGE);
    // Each segment starts on a new page of memory, but shares a page of the file with the one before.
    if (region !== Region.ReadOnly) address = alignUp(address, alignment) + (offset % alignment);
    const bias = address - offset;
    for (const section of members) {
      section.address = alignUp(address, section.alignment);
      section.offset = section.address - bias;
      if (section === padding) padding.size = alignUp(address, PAGE) - address;
      address = section.address + section.size;
      if (section.type !== SectionType.Nobits) offset = section.offset + section.size;
    }
    loads.push(segment(SegmentType.Load, REGION_ACCESS[region], members, alignment));
  }
  return [
    segment(SegmentType.Headers, Access.Read, [headers], 8),
    ...loads,
    segment(SegmentType.Dynamic, Access.ReadWrite, [dynamic], 8),
    segment(SegmentType.Relro, Access.Read, regions[Region.Relro], 1),
    segment(SegmentType.Stack, Access.ReadWrite, [], 0),
    ...notes.map((note) => segment(SegmentType.Note, Access.Read, [note], 4)),
  ];
}

function segment(type: SegmentType, flags: Access, members: readonly Section[], alignment: number): Segment {
  // The read-only segment takes in the file's header too.
  const first = type === SegmentType.Load && flags === Access.Read ? undefined : members.at(0);
  const address = first?.address ?? 0;
  const extent = (last: Section | undefined): number => (last ? last.address + last.size - address : 0);
  const fileSize = extent(members.findLast((section) => section.type !== SectionType.Nobits));
  return { type, flags, offset: first?.offset ?? 0, address, fileSize, memorySize: extent(members.at(-1)), alignment };
}

/** Applies a section's relocations, and returns those that are left to the loader. */
function relocate(
  section: Section,
  got: Section,
  slots: ReadonlyMap<ElfSymbol | undefined, number>,
  base: number,
): Relocation[] {
  const dynamic: Relocation[] = [];
  if (section.relocations.length > 0) section.bytes = new Uint8Array(section.bytes);
  const view = viewOf(section.bytes);
  for (const relocation of section.relocations) {
    const { type, symbol, addend } = relocation;
    const offset = section.address + relocation.offset;
    const { usesGot, isRelative } = ruleOf(type);
    const value = (usesGot ? got.address + (slots.get(symbol) ?? 0) : (symbol?.value ?? 0)) + addend;
    const start = symbol && isInSection(symbol.section) ? base : 0;
    if (!isLeftToLoader(relocation))
      applyRelocation(view, relocation.offset, type, isRelative ? value - offset : value + start);
    else if (symbol && isPreemptible(symbol)) dynamic.push({ offset, type, symbol, addend });
    else dynamic.push({ offset, type: RelocationType.Relative64, symbol: undefined, addend: value });
  }
  section.relocations = [];
  return dynamic;
}
