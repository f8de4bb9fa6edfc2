/** For each kind of input: where the fuzzer's seeds come from, and how a mutant is put to work. */
import { readdirSync, readFileSync } from "node:fs";
import {
  assemble,
  type CompileOptions,
  compile,
  disassemble,
  type Launch,
  parseLaunch,
  passNames,
  run,
  WavesmithError,
} from "../../src/index.ts";
import { Limit } from "../../src/support/limits.ts";
import { KERNEL_FILE } from "../object/kernel-file.ts";
import { generate, PROCESSORS } from "../random/generate.ts";
import { Printer } from "../random/program.ts";
import { Random } from "../random/random.ts";
import { mutateBytes, mutateText } from "./mutate.ts";

export interface Trial {
  readonly input: string | Uint8Array;
  /** What it is a mutant of, if that is text. */
  readonly seed?: string;
  readonly options: CompileOptions;
  /** Each returns, or throws a `WavesmithError`. Anything else is a fault. */
  readonly uses: (() => unknown)[];
}

interface Seed {
  readonly text: string;
  readonly options: CompileOptions;
}

const LARGEST_SEED = 5000;
const GENERATED_SEEDS = 500;
const [MIR_SEEDS_PER_STAGE, ASSEMBLY_SEEDS] = [60, 200];
const LARGEST_COMPILED_SEED = 12_000;
const HSA = "amdgcn-amd-amdhsa";
const TRIPLES = [HSA, "amdgcn--amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"];
const STAGES = [
  "irtranslator",
  "legalizer",
  "regbankselect",
  "instruction-select",
  "fold-operands",
  "mode-switches",
  "layout",
];
const RUN_OPTIONS = { maxSteps: 3000 };

function filesIn(folder: string, extension: string): Buffer[] {
  const url = new URL(folder, import.meta.url);
  const names = readdirSync(url).filter((name) => name.endsWith(extension));
  return names.sort().map((name) => readFileSync(new URL(name, url)));
}

/** Changes to comments find nothing. */
export const withoutComments = (text: string): string => text.replace(/^\s*;.*\n/gm, "");

const written = [...filesIn("../../examples/", ".ll"), ...filesIn("./seeds/", ".ll")].map(String).map(withoutComments);
const bitcode = [...filesIn("../ir/fixtures/", ".bc"), ...filesIn("./seeds/", ".bc")];
const launches = filesIn("../../examples/", ".json")
  .map(String)
  .flatMap((launch) => {
    const { kernel, cpu } = JSON.parse(launch);
    const text = written.find((candidate) => candidate.includes(`@${kernel}(`));
    return text ? [{ launch, text, cpu }] : [];
  });

const made = new Map<string, unknown>();

function cached<T>(key: string, make: () => T): T {
  if (!made.has(key)) made.set(key, make());
  return made.get(key) as T;
}

function anyOptions(random: Random): CompileOptions {
  return { cpu: random.pick(PROCESSORS), optLevel: random.pick([0, 2, 2, 2]), globalIsel: random.chance(0.1) };
}

/** An example, or a small generated program. */
export function irSeed(random: Random): Seed {
  if (random.chance(0.5)) return { text: random.pick(written), options: anyOptions(random) };
  const number = random.below(GENERATED_SEEDS);
  const seed = cached(`program ${number}`, () => {
    const { program, options } = generate(number);
    return { text: new Printer(program).text, options: { triple: HSA, ...options } };
  });
  return seed.text.length > LARGEST_SEED ? irSeed(random) : seed;
}

/** What the compiler makes of a seed. A few serve for many mutants, and not every seed suits every processor. */
function compiledSeed(random: Random, stopAfter?: string): Seed {
  const number = random.below(stopAfter ? MIR_SEEDS_PER_STAGE : ASSEMBLY_SEEDS);
  const seed = cached(`${stopAfter} ${number}`, () => {
    const { text, options } = irSeed(randomFor(number + GENERATED_SEEDS * STAGES.indexOf(stopAfter as string)));
    try {
      // Empty fields take long to read, and say nothing.
      const code = compile(text, { ...options, stopAfter }).code as string;
      return { text: stopAfter ? code.replace(/^(?!body)\w+: +(false|\[\])\n/gm, "") : withoutComments(code), options };
    } catch (error) {
      if (error instanceof WavesmithError) return undefined;
      throw error;
    }
  });
  return seed && seed.text.length <= LARGEST_COMPILED_SEED ? seed : compiledSeed(random, stopAfter);
}

function runnableSeed(random: Random): { launch: string; object: Uint8Array } {
  const { launch, text, cpu } = random.pick(launches);
  const output = random.pick(["obj", "hsaco"] as const);
  return { launch, object: cached(output + text, () => compile(text, { cpu, output }).code) };
}

/** A large grid that is within the limit takes long by request. */
function withSmallGrid(launch: Launch): Launch {
  if (!Array.isArray(launch?.grid)) return launch;
  return { ...launch, grid: launch.grid.map((size) => (size > 8 && size <= Limit.LaunchWaves ? 8 : size)) };
}

function compiling(input: string | Uint8Array, given: CompileOptions, random: Random): Trial {
  const options = { output: random.pick(["asm", "obj", "hsaco"] as const), verify: random.chance(0.2), ...given };
  return { input, options, uses: [() => compile(input, options)] };
}

export function irTrial({ text, options }: Seed, random: Random): Trial {
  const elsewhere = random.chance(0.1) && { ...anyOptions(random), triple: random.pick(TRIPLES), features: "" };
  return { ...compiling(mutateText(text, random), { ...options, ...elsewhere, language: "ir" }, random), seed: text };
}

const READERS = {
  ir: (random: Random): Trial => irTrial(irSeed(random), random),

  bitcode: (random: Random): Trial => compiling(mutateBytes(random.pick(bitcode), random), anyOptions(random), random),

  mir(random: Random): Trial {
    const stage = random.pick(STAGES);
    const { text, options } = compiledSeed(random, stage);
    // The IR at the top has its own turn.
    const start = random.chance(0.05) ? 0 : text.indexOf(random.chance(0.7) ? "\nbody:" : "\nname:");
    const startAfter = random.chance(0.9) ? stage : random.pick(STAGES);
    const input = text.slice(0, start) + mutateText(text.slice(start), random);
    const passes = random.chance(0.2) ? { runPass: random.pick(passNames().slice(1)) } : { startAfter };
    return { ...compiling(input, { ...options, language: "mir", ...passes, verify: false }, random), seed: text };
  },

  assembly(random: Random): Trial {
    const { text, options } = random.chance(0.3) ? { text: KERNEL_FILE, options: {} } : compiledSeed(random);
    const input = mutateText(text, random);
    const output = random.pick(["obj", "hsaco"] as const);
    return { input, options, uses: [() => disassemble(assemble(input, { ...options, output }).code)] };
  },

  object(random: Random): Trial {
    const { launch, object } = runnableSeed(random);
    const input = mutateBytes(object, random);
    return { input, options: {}, uses: [() => disassemble(input), () => run(input, JSON.parse(launch), RUN_OPTIONS)] };
  },

  launch(random: Random): Trial {
    const { launch, object } = runnableSeed(random);
    const values = ["null", "[]", "{}", '""', "true", "-1", "0.5", "1e99", '"i8"', '"f64"', "[[1]]", '{"local": 4}'];
    const field = random.pick(launch.match(/(?<=: )("\w+"|\[[^[\]]*\]|[\d.]+)/g) ?? []);
    const input = random.chance(0.3) ? launch.replace(field, random.pick(values)) : mutateText(launch, random);
    return {
      input,
      options: {},
      uses: [() => run(object, withSmallGrid(parseLaunch(input)), { ...RUN_OPTIONS, launchText: input })],
    };
  },
};

export type Reader = keyof typeof READERS;
export const readers = Object.keys(READERS) as Reader[];

export const randomFor = (number: number): Random => new Random(Math.imul(number + 1, 0x2c1b3c6d));

export const trialOf = (reader: Reader, number: number): Trial => READERS[reader](randomFor(number));

/** What an example compiles to, which must not depend on what has failed before. */
export const sample = (number: number): string =>
  compile(written[number % written.length], { cpu: "gfx1100", output: "asm" }).code;
export const freshSamples = written.map((_, number) => sample(number));

/** Whether the input was taken. Throws what is no diagnostic. */
export function attempt({ uses }: Trial): boolean {
  const verdicts = uses.map((use) => {
    try {
      use();
      return true;
    } catch (error) {
      if (error instanceof WavesmithError) return false;
      throw error;
    }
  });
  return verdicts.every(Boolean);
}
