/**
 * Shows how time and memory grow from 10,000 to 100,000 IR instructions, for each kernel in `shapes.ts`.
 *
 *     npm run build && npx tsx bench/scaling.ts [--size N] [--cpu CPU] [--rounds N] [--passes] [SHAPE...]
 *
 * Time is processor time, warm. Memory is the peak of a process for each kernel, less what it takes before it compiles.
 * `--passes` lists every pass, and not only those that grow too fast.
 */
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import type * as Library from "../src/index.ts";
import { shapes } from "./shapes.ts";

const MOST_GROWTH = { time: 15, memory: 12 };
const MOST_MEGABYTES = 1024;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    size: { type: "string", default: "100000" },
    cpu: { type: "string", default: "gfx1100" },
    rounds: { type: "string", default: "2" },
    passes: { type: "boolean", default: false },
    measure: { type: "boolean", default: false },
  },
});

const LIBRARY = new URL("../dist/index.js", import.meta.url).href;
const OPTIONS = { triple: "amdgcn-amd-amdhsa", cpu: flags.cpu, output: "obj", timePasses: true } as const;

/** By pass. They are means, since the fastest round of a small kernel would leave out garbage collection. */
type Milliseconds = Record<string, number>;

/** Of the kernel at a tenth of `size`, and at `size`. */
async function time(shape: string, size: number, rounds: number): Promise<Milliseconds[]> {
  const { compile } = (await import(LIBRARY)) as typeof Library;
  // Passes are timed by this clock, which does not count the time that other programs take.
  performance.now = () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000;

  const timeAt = (instructions: number, warmUps: number, count: number): Milliseconds => {
    const source = shapes[shape](instructions);
    for (let round = 0; round < warmUps; round++) compile(source, OPTIONS);
    const means: Milliseconds = {};
    for (let round = 0; round < count; round++) {
      for (const { name, milliseconds } of compile(source, OPTIONS).times)
        means[name] = (means[name] ?? 0) + milliseconds / count;
    }
    return means;
  };
  return [timeAt(size / 10, 16, 10 * rounds), timeAt(size, 2, rounds)];
}

/** The JSON that a new process prints. */
function runApart<T>(args: string[], input = ""): T {
  const options = { input, encoding: "utf8", stdio: "pipe", timeout: 300_000 } as const;
  return JSON.parse(execFileSync(process.execPath, ["--single-threaded", ...args], options));
}

function timeApart(shape: string, size: number, rounds: number): Milliseconds[] {
  const options = ["--measure", `--size=${size}`, `--rounds=${rounds}`, `--cpu=${flags.cpu}`];
  return runApart([...process.execArgv, process.argv[1], ...options, shape]);
}

/** In a bare process: what a TypeScript loader has freed would hold much of a small kernel. */
function megabytes(source: string): { readonly added: number; readonly peak: number } {
  const program = `import { readFileSync } from "node:fs";
    import { compile } from ${JSON.stringify(LIBRARY)};
    const peak = () => process.resourceUsage().maxRSS / 1024;
    const idle = process.memoryUsage.rss() / 2 ** 20;
    compile(readFileSync(0), ${JSON.stringify(OPTIONS)});
    console.log(JSON.stringify({ added: peak() - idle, peak: peak() }));`;
  return runApart(["--input-type=module", "--eval", program], source);
}

function growth(small: number, large: number, unit: string): string {
  const [from, to] = [small, large].map((amount) => amount.toFixed(amount < 10 ? 1 : 0).padStart(6));
  return `${from} to ${to} ${unit} ${(large / small).toFixed(1).padStart(5)}x`;
}

/** Returns whether the shape stays within the bounds. */
function compare(shape: string, size: number, rounds: number): boolean {
  const [small, large] = timeApart(shape, size, rounds);
  const [before, after] = [small, large].map((times) => Object.values(times).reduce((a, b) => a + b));
  const [less, more] = [size / 10, size].map((instructions) => megabytes(shapes[shape](instructions)));
  const memory = growth(less.added, more.added, "MB");
  console.log(`${shape.padEnd(24)}${growth(before, after, "ms")} ${memory}, peak ${more.peak.toFixed(0)} MB`);
  for (const [pass, milliseconds] of Object.entries(large)) {
    const isSteep = milliseconds > MOST_GROWTH.time * small[pass] && milliseconds > after / 25;
    if (isSteep || flags.passes) console.log(`  ${pass.padEnd(22)}${growth(small[pass], milliseconds, "ms")}`);
  }
  return (
    after <= MOST_GROWTH.time * before && more.added <= MOST_GROWTH.memory * less.added && more.peak < MOST_MEGABYTES
  );
}

const [size, rounds] = [Number(flags.size), Number(flags.rounds)];
if (flags.measure) console.log(JSON.stringify(await time(positionals[0], size, rounds)));
else {
  for (const shape of positionals.length > 0 ? positionals : Object.keys(shapes)) {
    try {
      if (!compare(shape, size, rounds)) process.exitCode = 1;
    } catch (error) {
      console.log(`${shape.padEnd(24)}failed: ${/^\w*Error.*/m.exec(String(error).slice(8))?.[0] ?? error}`);
      process.exitCode = 1;
    }
  }
}
