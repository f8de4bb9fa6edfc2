/** A code object as a runtime sees it: its target, its kernels, and the memory image that it loads to. */
import { createTarget, type Target, type TargetOptions } from "../isa/target.ts";
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { checkLimit, Limit } from "../support/limits.ts";
import { DESCRIPTOR_SIZE, decodeDescriptor, ENTRY_OFFSET_FIELD, type KernelDescriptor } from "./descriptor.ts";
import {
  Binding,
  type ElfFile,
  type ElfSymbol,
  FileType,
  getQuad,
  isInSection,
  NoteType,
  Nowhere,
  SectionFlag,
  SymbolType,
  viewOf,
} from "./elf.ts";
import { malformed, readElf, readNotes } from "./elf-reader.ts";
import { link } from "./link.ts";
import { checkHsaMetadata, decodeMetadata, type KernelMetadata } from "./metadata.ts";
import { applyRelocation } from "./relocation.ts";
import { targetOptionsOf } from "./target-id.ts";

export interface Kernel {
  readonly name: string;
  /** The descriptor's symbol, `NAME.kd`. */
  readonly symbol: ElfSymbol;
  readonly descriptor: KernelDescriptor;
  /** Assembly written by hand may leave it out. */
  readonly metadata: KernelMetadata | undefined;
  /** The object's target, with this kernel's wave size. */
  readonly target: Target;
}

export interface CodeObject {
  readonly file: ElfFile;
  readonly target: Target;
  readonly kernels: readonly Kernel[];
}

export function readCodeObject(bytes: Uint8Array): CodeObject {
  const file = readElf(bytes);
  const options = targetOptionsOf(file);
  const target = createTarget(options);
  const note = readNotes(file).find(({ owner, type }) => owner === "AMDGPU" && type === NoteType.Metadata);
  const metadata =
    note && target.os === "amdhsa" ? checkHsaMetadata(decodeMetadata(note.bytes), NO_POSITION) : undefined;
  const bySymbol = new Map(metadata?.["amdhsa.kernels"].map((kernel) => [kernel[".symbol"], kernel]));

  const kernels: Kernel[] = [];
  for (const symbol of file.symbols) {
    const { name, section, type } = symbol;
    if (type !== SymbolType.Object || !name.endsWith(".kd") || !isInSection(section)) continue;
    const at = symbol.value - section.address;
    if (at < 0 || at + DESCRIPTOR_SIZE > section.bytes.length) malformed(section.offset, `'${name}' is cut short`);
    const descriptor = decodeDescriptor(viewOf(section.bytes), at, target);
    const own = descriptor.wavefront_size32 ? target : inWave64(options);
    kernels.push({ name: name.slice(0, -3), symbol, descriptor, metadata: bySymbol.get(name), target: own });
  }
  return { file, target, kernels };
}

export const inWave64 = (options: TargetOptions): Target =>
  createTarget({ ...options, features: `${options.features},+wavefrontsize64` });

export interface LoadedKernel extends Kernel {
  readonly descriptorAddress: number;
  readonly entryAddress: number;
}

export interface LoadedObject extends CodeObject {
  /** The memory from `base` on. Sections and symbols of `file` give their addresses from `base`. */
  readonly image: Uint8Array;
  readonly kernels: readonly LoadedKernel[];
}

/** Loads a shared or relocatable object at the address `base`, as a runtime would. */
export function loadCodeObject(bytes: Uint8Array, base: number): LoadedObject {
  const object = readCodeObject(bytes);
  const file = object.file.type === FileType.Shared ? object.file : link(object.file, base);
  const sections = file.sections.filter((section) => section.flags & SectionFlag.Alloc);
  const size = sections.reduce((end, section) => Math.max(end, section.address + section.size), 0);
  checkLimit(NO_POSITION, size, Limit.ObjectBytes, "bytes in a loaded object");
  const image = new Uint8Array(size);
  for (const section of sections) image.set(section.bytes, section.address);
  const view = viewOf(image);
  for (const { offset, type, symbol, addend } of file.dynamicRelocations) {
    applyRelocation(view, offset, type, (symbol ? addressOf(symbol, base) : base) + addend);
  }
  const kernels = object.kernels.map((kernel) => {
    const { value, name } = kernel.symbol;
    if (value + DESCRIPTOR_SIZE > size) fail(NO_POSITION, `'${name}' is not in a loadable section`);
    const entryAddress = base + value + getQuad(view, value + ENTRY_OFFSET_FIELD);
    return { ...kernel, descriptorAddress: base + value, entryAddress };
  });
  return { file, target: object.target, image, kernels };
}

function addressOf({ name, section, binding, value }: ElfSymbol, base: number): number {
  if (section !== Nowhere.Undefined) return isInSection(section) ? base + value : value;
  return binding === Binding.Weak ? 0 : fail(NO_POSITION, `undefined symbol '${name}'`);
}
