/** The disassembler's public face. */
import { createTarget, type TargetOptions } from "./isa/target.ts";
import { readCodeObject } from "./object/code-object.ts";
import { listCode, listObject } from "./object/disassembler.ts";
import { isElf } from "./object/elf-reader.ts";
import { targetOptionsOf } from "./object/target-id.ts";
import { fail, NO_POSITION, Source, withSource } from "./support/diagnostics.ts";

export interface DisassembleOptions extends TargetOptions {
  /** What diagnostics call the input. */
  readonly fileName?: string;
}

/** Lists an object's kernels, resources and code. Anything else is read as bare machine code, which needs `cpu`. */
export function disassemble(bytes: Uint8Array, options: DisassembleOptions = {}): string {
  return withSource(new Source(options.fileName ?? "<input>", bytes), () => {
    if (!isElf(bytes)) {
      if (!options.cpu) fail(NO_POSITION, "not an ELF object; to read it as bare machine code, name a processor");
      return listCode(bytes, createTarget(options));
    }
    const object = readCodeObject(bytes);
    const stated = targetOptionsOf(object.file);
    // Only kernels state their wave size. The functions that they call have the same.
    const wave = object.kernels[0]?.target.waveSize === 64 ? "+wavefrontsize64" : "";
    const features = `${stated.features},${options.features ?? wave}`;
    return listObject(object, createTarget({ ...stated, cpu: options.cpu ?? stated.cpu, features }));
  });
}
