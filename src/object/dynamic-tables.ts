/** The tables through which a loader finds a shared object's symbols and relocations. */
import {
  createSection,
  type ElfSymbol,
  Nowhere,
  RecordSize,
  type Relocation,
  type Section,
  SectionFlag,
  SectionType,
  setQuad,
  viewOf,
} from "./elf.ts";
import { createTable, numbered, StringTable, writeRelocations, writeSymbols } from "./elf-writer.ts";

enum Tag {
  Null = 0,
  Hash = 4,
  Strtab = 5,
  Symtab = 6,
  Rela = 7,
  RelaSize = 8,
  RelaEntry = 9,
  StrtabSize = 10,
  SymtabEntry = 11,
  GnuHash = 0x6ffffef5,
}

const BLOOM_SHIFT = 26;
const encoder = new TextEncoder();

const gnuHash = (name: string): number => encoder.encode(name).reduce((hash, byte) => (hash * 33 + byte) >>> 0, 5381);

const systemVHash = (name: string): number =>
  encoder.encode(name).reduce((hash, byte) => {
    const shifted = (hash << 4) + byte;
    return (shifted ^ ((shifted >>> 24) & 0xf0)) & 0x0fffffff;
  }, 0);

/** Knows its sizes from the start, so that it can be laid out; `fill` writes what depends on addresses. */
export class DynamicTables {
  readonly readOnly: readonly Section[];
  readonly dynamic: Section;
  private readonly symbols: readonly ElfSymbol[];
  private readonly names: StringTable;
  private readonly symbolTable: Section;
  private readonly relocationTable: Section;
  private readonly entries: readonly (readonly [Tag, Section | number])[];

  constructor(exported: readonly ElfSymbol[], relocationCount: number) {
    const imported = exported.filter((symbol) => symbol.section === Nowhere.Undefined);
    const defined = exported.filter((symbol) => symbol.section !== Nowhere.Undefined);
    const bucketCount = Math.max(defined.length >> 2, 1);
    const hashed = defined.map((symbol) => ({ symbol, hash: gnuHash(symbol.name) }));
    hashed.sort((a, b) => (a.hash % bucketCount) - (b.hash % bucketCount));
    this.symbols = [...imported, ...hashed.map(({ symbol }) => symbol)];
    this.names = new StringTable(this.symbols.map((symbol) => symbol.name));

    const { Alloc, Write } = SectionFlag;
    const strings = filled(".dynstr", SectionType.Strtab, 1, this.names.bytes);
    const hashes = hashed.map(({ hash }) => hash);
    const gnu = filled(".gnu.hash", SectionType.GnuHash, 8, gnuHashTable(hashes, imported.length + 1, bucketCount));
    const systemV = filled(".hash", SectionType.Hash, 4, systemVHashTable(this.symbols));
    const symbols = createTable(".dynsym", SectionType.Dynsym, Alloc, this.symbols.length + 1, RecordSize.Symbol);
    const relocations = createTable(".rela.dyn", SectionType.Rela, Alloc, relocationCount, RecordSize.Relocation);
    const relocationEntries = [
      [Tag.Rela, relocations],
      [Tag.RelaSize, relocations.size],
      [Tag.RelaEntry, RecordSize.Relocation],
    ] as const;
    this.entries = [
      ...(relocationCount > 0 ? relocationEntries : []),
      [Tag.Symtab, symbols],
      [Tag.SymtabEntry, RecordSize.Symbol],
      [Tag.Strtab, strings],
      [Tag.StrtabSize, strings.size],
      [Tag.GnuHash, gnu],
      [Tag.Hash, systemV],
      [Tag.Null, 0],
    ];
    this.dynamic = createTable(".dynamic", SectionType.Dynamic, Alloc | Write, this.entries.length, 16);
    this.dynamic.link = symbols.link = strings;
    gnu.link = systemV.link = relocations.link = symbols;
    systemV.entrySize = 4;
    symbols.info = 1;
    this.symbolTable = symbols;
    this.relocationTable = relocations;
    this.readOnly = [symbols, gnu, systemV, strings, relocations].filter((section) => section.size > 0);
  }

  fill(sections: readonly Section[], relocations: readonly Relocation[]): void {
    writeSymbols(allocate(this.symbolTable), 0, this.symbols, this.names, numbered(sections));
    writeRelocations(allocate(this.relocationTable), 0, this.relocationTable, relocations, numbered(this.symbols));
    const view = allocate(this.dynamic);
    for (const [index, [tag, value]] of this.entries.entries()) {
      setQuad(view, index * 16, tag);
      setQuad(view, index * 16 + 8, typeof value === "number" ? value : value.address);
    }
  }
}

function allocate(section: Section): DataView {
  section.bytes = new Uint8Array(section.size);
  return viewOf(section.bytes);
}

function filled(name: string, type: SectionType, alignment: number, contents: Uint8Array | Uint32Array): Section {
  const section = createSection(name, type, SectionFlag.Alloc, alignment);
  section.bytes = new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
  section.size = contents.byteLength;
  return section;
}

/** A header, a Bloom filter of 64-bit words, each bucket's first symbol, then the hashes with bit 0 ending a bucket. */
function gnuHashTable(hashes: readonly number[], firstSymbol: number, bucketCount: number): Uint32Array {
  const bloomWords = 2 ** (32 - Math.clz32((hashes.length * 12) >> 6));
  const buckets = 4 + 2 * bloomWords;
  const table = new Uint32Array(buckets + bucketCount + hashes.length);
  table.set([bucketCount, firstSymbol, bloomWords, BLOOM_SHIFT]);
  for (const [index, hash] of hashes.entries()) {
    const bloom = 4 + 2 * ((hash >>> 6) % bloomWords);
    for (const bit of [hash & 63, hash >>> BLOOM_SHIFT]) table[bloom + (bit >> 5)] |= 1 << bit;
    const bucket = hash % bucketCount;
    table[buckets + bucket] ||= firstSymbol + index;
    const isLast = index + 1 === hashes.length || hashes[index + 1] % bucketCount !== bucket;
    table[buckets + bucketCount + index] = (hash & ~1) | Number(isLast);
  }
  return table;
}

/** Two counts, each bucket's first symbol, then each symbol's successor. */
function systemVHashTable(symbols: readonly ElfSymbol[]): Uint32Array {
  const count = symbols.length + 1;
  const table = new Uint32Array(2 + 2 * count).fill(count, 0, 2);
  for (const [index, { name }] of symbols.entries()) {
    const bucket = 2 + (systemVHash(name) % count);
    table[2 + count + index + 1] = table[bucket];
    table[bucket] = index + 1;
  }
  return table;
}
