/**
 * Times `compile`, warm, from IR text to an object: each pass and the whole, in µs per IR instruction, beside `llc`
 * if it is installed.
 *
 *     npm run bench [-- FILE-OR-FOLDER...]
 *
 * A file named `NAME.CPU.ll` is compiled for that processor, and any other for gfx1100. The default is `examples/`.
 */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import type * as Library from "../src/index.ts";
import { readModule } from "../src/ir/read.ts";
import { Source, withSource } from "../src/support/diagnostics.ts";
import { fastest } from "./timing.ts";

const { compile } = (await import(new URL("../dist/index.js", import.meta.url).href)) as typeof Library;
const LLC = process.env.LLC ?? "llc-19";
/** The JIT has settled after about this many IR instructions. */
const WARM_UP = 400_000;
const ROUNDS = 5;

interface Case {
  readonly file: string;
  readonly text: string;
  readonly instructions: number;
  readonly options: { readonly triple: string; readonly cpu: string; readonly output: "obj" };
}

function load(file: string): Case {
  const text = readFileSync(file, "utf8");
  const source = new Source(file, text);
  const { functions, triple } = withSource(source, () => readModule(source));
  const instructions = functions.reduce(
    (sum, { body }) => sum + (body ? body.firstConstant - body.argumentCount : 0),
    0,
  );
  const cpu = /\.(gfx\w+)\.ll$/.exec(file)?.[1] ?? "gfx1100";
  return { file, text, instructions, options: { triple: triple || "amdgcn-amd-amdhsa", cpu, output: "obj" } };
}

/** Undefined if `llc` is missing or fails. */
function timeLlc(file: string, { triple, cpu }: Case["options"]): number | undefined {
  const run = (): boolean =>
    spawnSync(LLC, [`-mtriple=${triple}`, `-mcpu=${cpu}`, "-filetype=obj", file, "-o", devNull]).status === 0;
  return run() ? fastest(2, run) : undefined;
}

const paths = process.argv.length > 2 ? process.argv.slice(2) : ["examples"];
const cases = paths
  .flatMap((path) => (statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path]))
  .filter((file) => file.endsWith(".ll"))
  .map(load);
const instructions = cases.reduce((sum, each) => sum + each.instructions, 0);
const row = (name: string, milliseconds: number): void =>
  console.log(`${name.padEnd(28)}${((1000 * milliseconds) / instructions).toFixed(3).padStart(9)}`);

for (let done = 0; done < WARM_UP; done += instructions) for (const { text, options } of cases) compile(text, options);

const passes = new Map<string, number>();
let total = 0;
for (const { text, options } of cases) {
  total += fastest(ROUNDS, () => compile(text, options));
  const best = new Map<string, number>();
  for (let round = 0; round < ROUNDS; round++) {
    for (const { name, milliseconds } of compile(text, { ...options, timePasses: true }).times) {
      best.set(name, Math.min(milliseconds, best.get(name) ?? Infinity));
    }
  }
  for (const [name, milliseconds] of best) passes.set(name, (passes.get(name) ?? 0) + milliseconds);
}

console.log(`µs per IR instruction, over ${instructions} instructions in ${cases.length} files`);
for (const [name, milliseconds] of passes) row(name, milliseconds);
row("in all", total);

const startUp = timeLlc(devNull, cases[0].options);
if (startUp !== undefined) {
  const theirs = cases.reduce((sum, { file, options }) => sum + (timeLlc(file, options) ?? Number.NaN) - startUp, 0);
  row(`${LLC} less its start-up`, theirs);
  console.log(`${(theirs / total).toFixed(1)} times as fast`);
}
