/**
 * Gives mutants to each reader, and to whatever works on what it reads. Lists crashes, hangs, internal errors
 * and refusals that leave state behind.
 *
 *     npx tsx scripts/fuzz.ts [--from N] [--count N] [--save FOLDER] [--seeds FOLDER] [READER...]
 *
 * `--count` is for each reader. `--save` keeps the smallest mutant of each kind of fault. `--seeds` takes the IR seeds
 * from a folder of `.ll` files.
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createContext, Script } from "node:vm";
import * as fuzz from "../test/fuzz/readers.ts";
import { PROCESSORS } from "../test/random/generate.ts";

const HANG_MILLISECONDS = 30_000;
const SAMPLE_EVERY = 50;
const LARGEST_SEED = 20_000;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: "string", default: "0" },
    count: { type: "string", default: "1000" },
    save: { type: "string" },
    seeds: { type: "string" },
  },
});

const { seeds: folder } = flags;
const seeds = (folder ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [])
  .filter((name) => name.endsWith(".ll"))
  .map((name) => fuzz.withoutComments(readFileSync(join(folder as string, name), "utf8")))
  .filter((text) => text.length <= LARGEST_SEED);

function trialOf(reader: fuzz.Reader, number: number): fuzz.Trial {
  if (reader !== "ir" || seeds.length === 0) return fuzz.trialOf(reader, number);
  const random = fuzz.randomFor(number);
  const text = random.pick(seeds);
  const triple = /amdgpu_(.s|gfx)/.test(text) ? "amdgcn--amdpal" : "amdgcn-amd-amdhsa";
  return fuzz.irTrial({ text, options: { triple, cpu: random.pick(PROCESSORS) } }, random);
}

// Only a script's time limit can interrupt a loop.
const script = new Script("work()");
const context = createContext();
const watched = (work: () => void): void =>
  script.runInContext(Object.assign(context, { work }), { timeout: HANG_MILLISECONDS });

/** The same for faults that are likely to have the same cause. */
function kindOf(error: Error): string {
  const { stack = "" } = error.cause instanceof Error ? error.cause : error;
  const [, place = ""] = /^ +at (?:new )?(\S+)/m.exec(error.cause instanceof Error || !error.cause ? stack : "") ?? [];
  const message = error.message.replace(/, on function '.*?'|Found \d+ machine.*\s+/g, "").split("\n")[0];
  return `${message.replace(/\d+/g, "N").slice(0, 120)} [${place}]`;
}

/** Its options, and the first line that is not as in its seed. */
function describe({ input, seed, options }: fuzz.Trial): string {
  const before = seed?.split("\n");
  const changed =
    before &&
    String(input)
      .split("\n")
      .find((line, index) => line !== before[index]);
  return `${Object.values(options).join(" ").replace(/ +/g, " ")}: ${changed?.trim().slice(0, 200) ?? ""}`;
}

for (const reader of positionals.length > 0 ? (positionals as fuzz.Reader[]) : fuzz.readers) {
  const faults = new Map<string, { count: number; number: number; trial?: fuzz.Trial }>();
  let taken = 0;
  const start = process.cpuUsage();
  const end = Number(flags.from) + Number(flags.count);
  for (let number = Number(flags.from); number < end; ) {
    let trial: fuzz.Trial | undefined;
    try {
      // Each watch starts a thread, so one serves for a second of mutants.
      watched(() => {
        for (const until = Date.now() + 1000; number < end && Date.now() < until; number++) {
          trial = undefined;
          trial = trialOf(reader, number);
          if (fuzz.attempt(trial)) taken++;
          else if (number % SAMPLE_EVERY === 0 && !fuzz.freshSamples.includes(fuzz.sample(number / SAMPLE_EVERY)))
            throw new Error("the next compilation gives other code than a fresh one");
        }
      });
    } catch (error) {
      const kind = (trial ? "" : "in a seed: ") + kindOf(error as Error);
      const known = faults.get(kind) ?? { count: 0, number, trial };
      const isSmaller = trial && known.trial && trial.input.length < known.trial.input.length;
      faults.set(kind, { ...(isSmaller ? { number, trial } : known), count: known.count + 1 });
      number++;
    }
  }
  const seconds = (process.cpuUsage(start).user / 1e6).toFixed(0);
  console.log(`${reader}: ${flags.count} mutants in ${seconds} s, ${taken} taken, ${faults.size} kinds of fault`);
  for (const [kind, { count, number, trial }] of [...faults].sort(([, a], [, b]) => b.count - a.count)) {
    console.log(`  ${count} × ${kind}; mutant ${number}`);
    if (trial) console.log(`      ${describe(trial)}`);
    process.exitCode = 1;
    if (!flags.save || !trial) continue;
    writeFileSync(join(flags.save, `${reader}-${number}`), trial.input);
  }
}
