/**
 * Times the assembler and the disassembler, warm, on 100,000 lines, beside `llvm-mc` if it is installed.
 *
 *     npm run build && npx tsx bench/mc.ts [FILE.s CPU]
 */
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Command, processHost } from "../src/cli/host.ts";
import { fastest } from "./timing.ts";

const LINES = 100_000;
const LLVM_MC = process.env.LLVM_MC ?? "llvm-mc-19";
const { command } = createRequire(import.meta.url)("../dist/commands/mc.cjs") as { command: Command };

/** Roughly the mix of a compiled kernel. */
function mixedLine(n: number): string {
  const [a, b, c, s] = [(n * 7) % 200, (n * 13) % 200, (n * 29) % 200, 4 * (n % 20)];
  const lines = [
    `v_add_nc_u32_e32 v${a}, s${s}, v${b}`,
    `v_fma_f32 v${a}, -v${b}, v${c}, 1.0`,
    `s_load_b128 s[${s}:${s + 3}], s[0:1], 0x${(16 * a).toString(16)}`,
    `v_mul_f32_e32 v${a}, 0x3fb8aa3b, v${c}`,
    `global_load_b64 v[${a}:${a + 1}], v[${b}:${b + 1}], off offset:${8 * c}`,
    `s_waitcnt vmcnt(${n % 5}) lgkmcnt(0)`,
    `v_cmp_lt_i32_e64 s${s}, v${a}, v${b}`,
    `v_cndmask_b32_e32 v${a}, v${b}, v${c}, vcc_lo`,
    "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_2)",
    `v_xor_b32_e32 v${a}, v${b}, v${c}`,
    `s_add_i32 s${s}, s${s + 1}, ${a}`,
    `ds_store_b32 v${a}, v${b} offset:${4 * c}`,
    `v_alignbit_b32 v${a}, v${b}, v${b}, ${n % 32}`,
  ];
  return `\t${lines[n % lines.length]}`;
}

/** Instructions that name no label or symbol, so that they can be repeated. */
const instructionsOf = (file: string): string[] => readFileSync(file, "utf8").match(/^\t[a-z]+_[^.@\n]*$/gm) ?? [];

const [file, cpu = "gfx1100"] = process.argv.slice(2);
const given = file ? instructionsOf(file) : undefined;
const scratch = mkdtempSync(join(tmpdir(), "wavesmith-"));
const [source, bytes, empty, output] = ["in.s", "in.txt", "empty.s", "out"].map((name) => join(scratch, name));
const target = ["-triple=amdgcn", `-mcpu=${cpu}`, "-o", output];

function ours(...args: string[]): void {
  if (command([...target, ...args], processHost, () => command) !== 0) throw new Error("wavesmith mc failed");
}

const theirs = (...args: string[]): boolean => spawnSync(LLVM_MC, [...target, ...args]).status === 0;

writeFileSync(source, Array.from({ length: LINES }, (_, n) => given?.[n % given.length] ?? mixedLine(n)).join("\n"));
writeFileSync(empty, "");
ours("-show-encoding", source);
writeFileSync(bytes, (readFileSync(output, "utf8").match(/(?<=encoding: \[).*(?=\])/g) ?? []).join("\n"));

const startUp = theirs(empty) ? fastest(5, () => theirs(empty)) : undefined;
for (const args of [
  ["-filetype=obj", source],
  ["-disassemble", bytes],
]) {
  const mine = fastest(12, () => ours(...args));
  const llvm = startUp === undefined ? undefined : fastest(5, () => theirs(...args)) - startUp;
  const beside = llvm ? `; ${LLVM_MC} less its start-up ${llvm.toFixed(0)} ms, ${(llvm / mine).toFixed(1)}x` : "";
  console.log(`${args[0].padEnd(14)} ${mine.toFixed(0)} ms for ${LINES} lines${beside}`);
}
rmSync(scratch, { recursive: true });
