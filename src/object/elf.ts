/** An ELF file in memory: what the reader returns, the assembler builds, the linker rewrites and the writer takes. */

export const ELF_MAGIC = 0x464c457f;
export const EM_AMDGPU = 224;
export const HSA_ABI = 64;

/** Bytes in each of ELF64's records. */
export const RecordSize = {
  Header: 64,
  Segment: 56,
  Section: 64,
  Symbol: 24,
  Relocation: 24,
  BareRelocation: 16,
} as const;

export enum FileType {
  Relocatable = 1,
  Shared = 3,
}

export enum SectionType {
  Null = 0,
  Progbits = 1,
  Symtab = 2,
  Strtab = 3,
  Rela = 4,
  Hash = 5,
  Dynamic = 6,
  Note = 7,
  Nobits = 8,
  Rel = 9,
  Dynsym = 11,
  InitArray = 14,
  FiniArray = 15,
  GnuHash = 0x6ffffff6,
}

export enum SectionFlag {
  None = 0,
  Write = 1,
  Alloc = 2,
  Execute = 4,
  Merge = 0x10,
  Strings = 0x20,
  InfoLink = 0x40,
  Retain = 0x200000,
}

export enum SymbolType {
  None = 0,
  Object = 1,
  Function = 2,
  Section = 3,
  File = 4,
  /** A kernel whose code starts with an `amd_kernel_code_t`. */
  HsaKernel = 10,
}

export enum Binding {
  Local = 0,
  Global = 1,
  Weak = 2,
}

export enum Visibility {
  Default = 0,
  Internal = 1,
  Hidden = 2,
  Protected = 3,
}

/** Where a symbol is when it is in no section. For `Lds` and `Common`, its value is its alignment. */
export enum Nowhere {
  Undefined = 0,
  Lds = 0xff00,
  Absolute = 0xfff1,
  Common = 0xfff2,
}

/** `R_AMDGPU_*`. */
export enum RelocationType {
  None = 0,
  Abs32Lo = 1,
  Abs32Hi = 2,
  Abs64 = 3,
  Rel32 = 4,
  Rel64 = 5,
  Abs32 = 6,
  GotPcRel = 7,
  GotPcRel32Lo = 8,
  GotPcRel32Hi = 9,
  Rel32Lo = 10,
  Rel32Hi = 11,
  Relative64 = 13,
  Rel16 = 14,
}

export enum NoteType {
  IsaName = 11,
  /** PAL's older metadata: pairs of register numbers and values. */
  PalRegisters = 12,
  Metadata = 32,
}

export interface ElfSymbol {
  readonly name: string;
  section: Section | Nowhere;
  /** An address. Sections of a relocatable file all start at zero. */
  value: number;
  size: number;
  type: SymbolType;
  binding: Binding;
  visibility: Visibility;
}

export interface Relocation {
  /** From the start of its section; an address in `dynamicRelocations`. */
  readonly offset: number;
  readonly type: RelocationType;
  readonly symbol: ElfSymbol | undefined;
  readonly addend: number;
}

export interface Section {
  readonly name: string;
  readonly type: SectionType;
  readonly flags: SectionFlag;
  alignment: number;
  entrySize: number;
  address: number;
  /** Where it starts in the file; zero leaves that to the writer. */
  offset: number;
  size: number;
  /** Empty for `Nobits`. */
  bytes: Uint8Array;
  relocations: Relocation[];
  link: Section | undefined;
  info: number;
}

export interface Segment {
  readonly type: number;
  readonly flags: number;
  readonly offset: number;
  readonly address: number;
  readonly fileSize: number;
  readonly memorySize: number;
  readonly alignment: number;
}

/** The fields of the ELF header that say what the code runs on. */
export interface Identity {
  readonly osAbi: number;
  readonly abiVersion: number;
  readonly flags: number;
}

export interface ElfFile extends Identity {
  readonly type: FileType;
  /** The writer adds the static symbol, string and relocation tables. */
  readonly sections: readonly Section[];
  readonly symbols: readonly ElfSymbol[];
  readonly segments: readonly Segment[];
  /** What a loader must apply. */
  readonly dynamicRelocations: readonly Relocation[];
}

export interface Note {
  readonly owner: string;
  readonly type: NoteType;
  readonly bytes: Uint8Array;
}

const NO_BYTES = new Uint8Array(0);

export function createSection(name: string, type: SectionType, flags: SectionFlag, alignment = 1): Section {
  return {
    name,
    type,
    flags,
    alignment,
    entrySize: 0,
    address: 0,
    offset: 0,
    size: 0,
    bytes: NO_BYTES,
    relocations: [],
    link: undefined,
    info: 0,
  };
}

export const isInSection = (place: Section | Nowhere): place is Section => typeof place === "object";

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Reads a signed 64-bit field. Sizes, addresses and addends all fit a double. */
export const getQuad = (view: DataView, at: number): number =>
  view.getInt32(at + 4, true) * 2 ** 32 + view.getUint32(at, true);

export function setQuad(view: DataView, at: number, value: number): void {
  view.setInt32(at, value, true);
  view.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
}
