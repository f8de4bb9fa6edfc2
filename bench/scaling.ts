/**
 * Shows how time and memory grow from 10,000 to 100,000 IR instructions, for each kernel in `shapes.ts`.
 *
 *     npm run build && npx tsx bench/scaling.ts [--size N] [--cpu CPU] [--rounds N] [--passes] [SHAPE...]
 *
 * Time is processor time, warm. Memory is the peak of a process for each shape, less what it takes before it compiles.
 * `--passes` lists every pass, and not only those that grow too fast.
 */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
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

interface Measurement {
  readonly addedMegabytes: number;
  readonly peakMegabytes: number;
  /** By pass. It is the mean, since the fastest round of a small kernel would leave out garbage collection. */
  readonly milliseconds: Record<string, number>;
}

/** Of the small and the large kernel, which come from standard input so that making them does not count. */
async function measure(rounds: number): Promise<Measurement[]> {
  const input = readFileSync(0);
  const sources = [input.subarray(0, input.indexOf(0)), input.subarray(input.indexOf(0) + 1)];
  const { compile } = (await import(new URL("../dist/index.js", import.meta.url).href)) as typeof Library;
  // Passes are timed by this clock, which does not count the time that other programs take.
  performance.now = () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000;
  const options = { triple: "amdgcn-amd-amdhsa", cpu: flags.cpu, output: "obj", timePasses: true } as const;
  const peak = (): number => process.resourceUsage().maxRSS / 1024;
  const idle = peak();
  // Memory comes first: later, the peak would mostly be garbage that is not yet collected.
  const kernels = sources.map((source) => {
    compile(source, options);
    return { source, peakMegabytes: peak() };
  });

  const measureAt = (index: number, warmUps: number, count: number): Measurement => {
    const { source, peakMegabytes } = kernels[index];
    for (let round = 0; round < warmUps; round++) compile(source, options);
    const milliseconds: Record<string, number> = {};
    for (let round = 0; round < count; round++) {
      for (const { name, milliseconds: time } of compile(source, options).times)
        milliseconds[name] = (milliseconds[name] ?? 0) + time / count;
    }
    return { addedMegabytes: peakMegabytes - idle, peakMegabytes, milliseconds };
  };
  return [measureAt(0, 15, 10 * rounds), measureAt(1, 1, rounds)];
}

function measureApart(shape: string, size: number, rounds: number): Measurement[] {
  const options = ["--measure", `--rounds=${rounds}`, `--cpu=${flags.cpu}`];
  const args = ["--single-threaded", ...process.execArgv, process.argv[1], ...options];
  const input = `${shapes[shape](size / 10)}\0${shapes[shape](size)}`;
  return JSON.parse(execFileSync(process.execPath, args, { input, encoding: "utf8", stdio: "pipe", timeout: 300_000 }));
}

function growth(small: number, large: number, unit: string): string {
  const [from, to] = [small, large].map((amount) => amount.toFixed(amount < 10 ? 1 : 0).padStart(6));
  return `${from} to ${to} ${unit} ${(large / small).toFixed(1).padStart(5)}x`;
}

/** Returns whether the shape stays within the bounds. */
function compare(shape: string, size: number, rounds: number): boolean {
  const [small, large] = measureApart(shape, size, rounds);
  const [before, after] = [small, large].map(({ milliseconds }) => Object.values(milliseconds).reduce((a, b) => a + b));
  const memory = growth(small.addedMegabytes, large.addedMegabytes, "MB");
  console.log(`${shape.padEnd(24)}${growth(before, after, "ms")} ${memory}, peak ${large.peakMegabytes.toFixed(0)} MB`);
  for (const [pass, time] of Object.entries(large.milliseconds)) {
    const isSteep = time > MOST_GROWTH.time * small.milliseconds[pass] && time > after / 25;
    if (isSteep || flags.passes) console.log(`  ${pass.padEnd(22)}${growth(small.milliseconds[pass], time, "ms")}`);
  }
  return (
    after <= MOST_GROWTH.time * before &&
    large.addedMegabytes <= MOST_GROWTH.memory * small.addedMegabytes &&
    large.peakMegabytes < MOST_MEGABYTES
  );
}

const [size, rounds] = [Number(flags.size), Number(flags.rounds)];
if (flags.measure) console.log(JSON.stringify(await measure(rounds)));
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
