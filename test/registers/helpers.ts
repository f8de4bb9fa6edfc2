import { compile, run } from "../../src/index.ts";

export const PROCESSORS = ["gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"];

type Options = Omit<NonNullable<Parameters<typeof compile>[1]>, "output">;

export const assemblyOf = (text: string, options: Options) =>
  compile(text, { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "asm" });

/** Runs `k(ptr out, ptr in)` on one workgroup, and returns `words` of `out`. */
export function execute(text: string, options: Options, words: number, input = new Int32Array(1), block = [64]) {
  const { code } = compile(text, { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "hsaco" });
  const launch = { kernel: "k", block, args: [{ buffer: new Int32Array(words) }, { buffer: input }] };
  return Array.from(run(code, launch).args[0].values ?? [], Number);
}

/** The mnemonics and operands of some assembly. */
export const instructionsOf = (assembly: string) =>
  assembly
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => /^[a-z]+_\w+( |$)/.test(line));
