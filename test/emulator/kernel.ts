/** Wraps a few lines of assembly in a kernel, and runs it. */
import { assemble } from "../../src/assemble.ts";
import type { Launch } from "../../src/emulator/launch.ts";
import type { RunOptions } from "../../src/emulator/machine.ts";
import { run } from "../../src/emulator/run.ts";
import { createTarget } from "../../src/isa/target.ts";

export interface Setup extends RunOptions, Partial<Launch> {
  readonly waveSize?: 32 | 64;
  /** Descriptor fields, without `.amdhsa_`. */
  readonly fields?: Record<string, number>;
  readonly metadata?: string;
}

/** Statements are separated by `;` or newlines. s[0:1] points at the arguments, unless `fields` puts something first. */
export function kernelObject(body: string, { cpu = "gfx900", waveSize, fields, metadata }: Setup = {}): Uint8Array {
  const options = { triple: "amdgcn-amd-amdhsa", cpu, features: waveSize === 64 ? "+wavefrontsize64" : "" };
  const all = {
    next_free_vgpr: 64,
    next_free_sgpr: 48,
    user_sgpr_kernarg_segment_ptr: 1,
    float_denorm_mode_32: 3,
    ...(createTarget(options).hasUnifiedRegisterFile && { accum_offset: 32 }),
    ...fields,
  };
  const source = `.text
.globl k
.p2align 8
.type k,@function
k:
${body.replaceAll(";", "\n")}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
${Object.entries(all)
  .map(([name, value]) => `.amdhsa_${name} ${value}`)
  .join("\n")}
.end_amdhsa_kernel
${metadata ? `.amdgpu_metadata\n${metadata}\n.end_amdgpu_metadata` : ""}`;
  return assemble(source, options).code;
}

export function runBody(body: string, setup: Setup = {}) {
  const { grid, block = [1], args, lds, stack } = setup;
  return run(kernelObject(body, setup), { grid, block, args, lds, stack }, setup);
}

/** The lanes of a vector register when `body` ends, in the first wave. */
export function lanesAfter(body: string, register = "v1", setup: Setup = {}): number[] {
  let last = "";
  const trace = (line: string) => {
    if (line.startsWith("0,0,0/0 ") && line.includes(" v23=")) last = line;
  };
  runBody(`${body}; v_mov_b32 v23, ${register}`, { ...setup, trace });
  return (
    last
      .split(/[[\]]/)
      .at(-2)
      ?.split(" ")
      .map((word) => Number.parseInt(word, 16)) ?? []
  );
}

/** Runs `body` in one lane, with `inputs` in v2, v3 and so on and in s2, s3 and so on. Returns v1. */
export function evaluate(body: string, inputs: readonly number[], setup: Setup = {}): number {
  const moves = inputs.map((word, i) => `s_mov_b32 s${i + 2}, ${word | 0}; v_mov_b32 v${i + 2}, s${i + 2}`);
  return lanesAfter(`${moves.join(";")}; ${body}`, "v1", setup)[0];
}

export const f32 = (value: number): number => new Uint32Array(Float32Array.of(value).buffer)[0];
export const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
