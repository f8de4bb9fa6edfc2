/** The assembler's public face. */
import { createTarget, type Target, type TargetOptions } from "./isa/target.ts";
import { amdgpuDirectives } from "./object/assembler/amdgpu-directives.ts";
import { Assembler } from "./object/assembler/assembler.ts";
import { directiveTable, generalDirectives } from "./object/assembler/directives.ts";
import { decodeByteText } from "./object/byte-text.ts";
import type { ElfFile } from "./object/elf.ts";
import { writeElf } from "./object/elf-writer.ts";
import { link } from "./object/link.ts";
import { ObjectStreamer } from "./object/object-streamer.ts";
import { TEXT } from "./object/streamer.ts";
import { parseTargetId } from "./object/target-id.ts";
import { TextStreamer } from "./object/text-streamer.ts";
import {
  type Diagnostic,
  fail,
  NO_POSITION,
  type Position,
  Source,
  WavesmithError,
  withSource,
} from "./support/diagnostics.ts";

export interface AssembleOptions extends TargetOptions {
  /** What diagnostics call the input. */
  readonly fileName?: string;
  /** A relocatable object (the default), a loadable code object, or just the bytes of `.text`. */
  readonly output?: "obj" | "hsaco" | "raw";
}

export interface AssembleResult {
  readonly code: Uint8Array;
}

/** Assembles a whole file. Throws a `WavesmithError` that lists every bad line. */
export function assemble(input: string | Uint8Array, options: AssembleOptions = {}): AssembleResult {
  const source = new Source(options.fileName ?? "<input>", input);
  return withSource(source, () => {
    const { output = "obj" } = options;
    if (!["obj", "hsaco", "raw"].includes(output)) fail(NO_POSITION, `unsupported output '${output}'`);
    const file = assembleObject(source, chooseTarget(source, options));
    if (output !== "raw") return { code: writeElf(output === "hsaco" ? link(file) : file) };
    const [{ bytes, relocations }] = file.sections;
    if (relocations.length > 0) fail(NO_POSITION, "raw output cannot refer to addresses that only a linker knows");
    return { code: bytes.slice() };
  });
}

/** Padding a branch moves others, so the text is read again until none needs it. */
function assembleObject(source: Source, target: Target): ElfFile {
  const padded = new Set<Position>();
  for (;;) {
    const out = new ObjectStreamer(target, padded);
    const errors = runAssembler(source, out);
    if (errors.length > 0) throw new WavesmithError(errors);
    const file = out.finish();
    const unpadded = out.unreliableBranches().filter((branch) => !padded.has(branch));
    if (unpadded.length === 0) return file;
    for (const branch of unpadded) padded.add(branch);
  }
}

export interface ReprintOptions extends TargetOptions {
  readonly fileName: string;
  readonly showsEncoding: boolean;
  /** The input is machine code, written as numbers. */
  readonly isByteText: boolean;
}

/** The input as the assembler understands it. Bad lines are left out, and reported. */
export function reprint(input: Uint8Array, options: ReprintOptions): { text: string; diagnostics: Diagnostic[] } {
  const source = new Source(options.fileName, input);
  return withSource(source, () => {
    const out = new TextStreamer(chooseTarget(source, options), options.showsEncoding);
    out.section(TEXT);
    const diagnostics = options.isByteText
      ? decodeByteText(source.bytes, out).map(({ position, message }) => source.diagnostic(position, message))
      : runAssembler(source, out);
    return { text: out.finish(), diagnostics };
  });
}

function runAssembler(source: Source, out: ObjectStreamer | TextStreamer): Diagnostic[] {
  const directives = directiveTable({ ...generalDirectives(), ...amdgpuDirectives() });
  const errors = new Assembler(source.bytes, out, { target: out.target, directives }).run();
  return errors.map(({ position, message }) => source.diagnostic(position, message));
}

/** What the options leave open comes from the file's own directives. */
function chooseTarget(source: Source, { triple, cpu, features }: TargetOptions): Target {
  if (triple && cpu) return createTarget({ triple, cpu, features });
  const text = source.text();
  const stated = parseTargetId(/^[^\S\n]*\.(?:amdgcn_target|amd_amdgpu_isa)\s+"(.*?)"/m.exec(text)?.[1] ?? "");
  const wave = /^[^\S\n]*\.amdhsa_wavefront_size32\s+0\b/m.test(text) ? "+wavefrontsize64" : "";
  return createTarget({
    triple: triple ?? stated?.triple ?? (/\.amdhsa_kernel\b/.test(text) ? "amdgcn-amd-amdhsa" : undefined),
    cpu: cpu ?? stated?.cpu,
    features: [stated?.features, features?.includes("wavefrontsize") ? "" : wave, features].join(","),
  });
}
