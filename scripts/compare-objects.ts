/**
 * Compares the assembler, the linker and the disassembler with LLVM 19's, on folders of `NAME.CPU.s` from `llc`.
 *
 *     npx tsx scripts/compare-objects.ts FOLDER...
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assemble, disassemble } from "../src/index.ts";

const scratch = mkdtempSync(join(tmpdir(), "wavesmith-"));
const [theirObject, theirShared, ourObject, ourShared] = ["t.o", "t.so", "o.o", "o.so"].map((name) =>
  join(scratch, name),
);

const run = (program: string, ...args: string[]): string =>
  execFileSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 30, stdio: "pipe" });

const lines = (text: string, pattern: RegExp): string[] =>
  (text.match(pattern) ?? []).map((line) => line.trim().replace(/\s+/g, " "));

/** Leaves out the numbers of sections and symbols, which mean nothing. */
function symbols(file: string, table: string): string[] {
  const rows = lines(run("llvm-readelf-19", table, "-W", file), /^ +\d+: .*/gm).map((row) => row.split(" "));
  return rows
    .map(([, value, size, type, binding, visibility, , name]) =>
      [name, value, size, type, binding, visibility].join(" "),
    )
    .sort();
}

function contents(file: string): string[] {
  const dumps = [".text", ".rodata", ".data", ".note", ".AMDGPU.config"].map((name) => `--hex-dump=${name}`);
  return lines(run("llvm-readelf-19", "-h", ...dumps, file), /^(0x| +Flags| +OS.ABI| +ABI).*/gm).sort();
}

const relocatable = (file: string): string[] => [
  ...contents(file),
  ...symbols(file, "--syms"),
  ...lines(run("llvm-objdump-19", "-r", file), /.* R_AMDGPU.*/g).sort(),
];

const shared = (file: string): string[] => [
  ...contents(file),
  ...symbols(file, "--dyn-syms"),
  ...lines(run("llvm-readelf-19", "-l", file), /^ +[A-Z_]+ +0x.*/gm),
];

const instructions = (listing: string): string[] => lines(listing, /^\t.*?(?=\s*\/\/)/gm);

const passed = new Map<string, number>();

function check(what: string, file: string, ours: () => string[], theirs: string[]): void {
  let problem: string | undefined;
  try {
    const mine = ours();
    const at = [...mine, undefined].findIndex((line, index) => line !== theirs[index]);
    if (at >= 0) problem = `ours: ${mine[at]}\n  LLVM: ${theirs[at]}`;
  } catch (error) {
    problem = String(error).split("\n")[0];
  }
  passed.set(what, (passed.get(what) ?? 0) + (problem ? 0 : 1));
  if (!problem) return;
  console.log(`${what} ${file}\n  ${problem}`);
  process.exitCode = 1;
}

function compare(file: string, cpu: string): void {
  const text = readFileSync(file, "utf8");
  const triple = text.includes(".amdhsa_") ? "amdgcn-amd-amdhsa" : "amdgcn-mesa-mesa3d";
  const llvmMc = (features: string): string => {
    run(
      "llvm-mc-19",
      `-triple=${triple}`,
      `-mcpu=${cpu}`,
      `-mattr=${features}`,
      "-filetype=obj",
      file,
      "-o",
      theirObject,
    );
    return features;
  };
  let features: string;
  try {
    features = llvmMc(/wavefront_size32 0/.test(text) ? "+wavefrontsize64" : "");
  } catch {
    // A shader does not state its wave size.
    features = llvmMc("+wavefrontsize64");
  }
  const ours = (output: "obj" | "hsaco", path: string): string => {
    writeFileSync(path, assemble(text, { triple, cpu, features, output }).code);
    return path;
  };
  check("object", file, () => relocatable(ours("obj", ourObject)), relocatable(theirObject));

  const listing = run("llvm-objdump-19", "-dz", `--mattr=${features}`, theirObject);
  check(
    "listing",
    file,
    () => instructions(disassemble(readFileSync(theirObject), { features })),
    instructions(listing),
  );

  if (!triple.endsWith("amdhsa")) return;
  run("ld.lld-19", "-shared", theirObject, "-o", theirShared);
  check("hsaco", file, () => shared(ours("hsaco", ourShared)), shared(theirShared));
}

let count = 0;
for (const folder of process.argv.slice(2)) {
  for (const name of readdirSync(folder)) {
    const cpu = /\.(gfx\w+)\.s$/.exec(name)?.[1];
    if (!cpu) continue;
    compare(join(folder, name), cpu);
    count++;
  }
}
rmSync(scratch, { recursive: true });
console.log(`${count} files; the same as LLVM's: ${[...passed].map(([what, total]) => `${what} ${total}`).join(", ")}`);
