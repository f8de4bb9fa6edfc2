/**
 * Compares Mesa's `.AMDGPU.config` and PAL's note with llc-19's, but for the sizes of registers and stacks.
 *
 * Usage: tsx scripts/compare-shader-registers.ts CPU,... FILE...
 * The CPU `own` is the one in a name such as NAME.gfx1100.ll.
 */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { compile } from "../src/index.ts";
import { RSRC1, ShaderRegister } from "../src/object/pal-registers.ts";
import { llcIfPossible } from "./emulator/llvm.ts";

const REGISTER_COUNTS = 0x3ff;
const SIZES = /gpr_count|scratch_memory_size|stack_(frame_)?size/;
/** Mesa's counts of spills are 1 and 2. */
const SIZE_REGISTERS = [1, 2, ShaderRegister.COMPUTE_TMPRING_SIZE, ShaderRegister.SPI_TMPRING_SIZE];

function setting(register: number, value: number): string {
  const bits = RSRC1.includes(register) ? value & ~REGISTER_COUNTS : SIZE_REGISTERS.includes(register) ? 0 : value;
  return `0x${register.toString(16)} = 0x${(bits >>> 0).toString(16)}`;
}

function settingsOf(object: Uint8Array): string[] {
  const dump = (option: string): string =>
    execFileSync("llvm-readelf-19", [option, "-"], { input: object, encoding: "utf8", stdio: "pipe" });
  const bytes =
    dump("--hex-dump=.AMDGPU.config")
      .match(/(?<=^0x\w+ ).{35}/gm)
      ?.join("")
      .replaceAll(" ", "") ?? "";
  const words = (bytes.match(/.{8}/g) ?? []).map((word) => Buffer.from(word, "hex").readUInt32LE());
  const config = words.flatMap((word, index) => (index % 2 === 0 ? setting(word / 4, words[index + 1]) : []));
  const note = dump("--notes")
    .split("\n")
    .slice(3)
    .filter((line) => !SIZES.test(line));
  return [
    ...config,
    ...note.map((line) => line.trim().replace(/^(\d+): +(\d+)$/, (_, key, value) => setting(+key, +value))),
  ];
}

const [cpus, ...files] = process.argv.slice(2);
let [compared, different] = [0, 0];
for (const file of files) {
  const source = readFileSync(file, "utf8");
  for (const cpu of cpus.replace("own", /gfx\w+/.exec(file)?.[0] ?? "").split(",")) {
    for (const triple of ["amdgcn-mesa-mesa3d", "amdgcn-amd-amdpal"]) {
      const object = llcIfPossible(source, [`-mtriple=${triple}`, `-mcpu=${cpu}`]);
      // llc lets a PAL shader use the pointer that only Mesa passes.
      if (!object || (triple.endsWith("pal") && source.includes("implicit.buffer.ptr"))) continue;
      const theirs = settingsOf(object);
      const ours = settingsOf(compile(source, { triple, cpu, fileName: file, output: "obj" }).code);
      const at = [...theirs, ""].findIndex((line, index) => line !== (ours[index] ?? ""));
      compared++;
      if (at < 0) continue;
      different++;
      console.log(`${file} ${triple} ${cpu}: '${ours[at]}', not '${theirs[at]}'`);
    }
  }
}
console.log(`${compared - different} of ${compared} agree`);
process.exitCode = Number(different > 0);
