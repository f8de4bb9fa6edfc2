/** Works out which passes a compilation runs. */
import type { CodeOptions } from "./mir/module.ts";
import { type Pass, pipeline } from "./pipeline.ts";
import { fail, NO_POSITION } from "./support/diagnostics.ts";

/** As `llc`'s flags. A pass that the pipeline has more than once is chosen as `name,1`, counting from 0. */
export interface PassChoice {
  /** Runs just these on MIR, in this order. `"none"` is no pass. */
  readonly runPass?: string | readonly string[];
  readonly startBefore?: string;
  readonly startAfter?: string;
  readonly stopBefore?: string;
  readonly stopAfter?: string;
}

/** Makes MIR from IR, so it comes before the pipeline's first entry. */
export const TRANSLATOR = "irtranslator";

/** The driver verifies MIR as it reads it, so naming this asks for verification after the other passes too. */
export const VERIFIER: Pass = { name: "machineverifier", run: () => {} };

/** What the options above take. */
export const passNames = (): string[] => [TRANSLATOR, ...new Set(pipeline.map(({ name }) => name)), VERIFIER.name];

export interface ChosenPasses {
  readonly passes: readonly Pass[];
  /** Whether they end in code that can be emitted. */
  readonly isComplete: boolean;
}

export function choosePasses(choice: PassChoice, options: CodeOptions, isMir: boolean): ChosenPasses {
  const { runPass, startBefore, startAfter, stopBefore, stopAfter } = choice;
  const start = boundary("start", startBefore, startAfter);
  const stop = boundary("stop", stopBefore, stopAfter);
  if (runPass !== undefined) {
    if (!isMir) fail(NO_POSITION, "run-pass is for MIR input only");
    if (start !== undefined || stop !== undefined) fail(NO_POSITION, "run-pass cannot be used with a start or a stop");
    const names = [runPass].flat().filter((name) => name !== "none");
    return { passes: names.map(passNamed), isComplete: false };
  }
  if (!isMir && (start ?? -1) >= 0) fail(NO_POSITION, `the input must be MIR to start after ${TRANSLATOR}`);
  if (stop !== undefined && stop < Math.max(start ?? 0, 0))
    fail(NO_POSITION, "the passes would stop before they start");
  const passes = pipeline
    .slice(Math.max(start ?? 0, 0), stop)
    .filter((pass) => pass.when?.(options, stop === undefined) ?? true);
  return { passes, isComplete: stop === undefined };
}

function passNamed(name: string): Pass {
  if (name === VERIFIER.name) return VERIFIER;
  return pipeline[indexOf(name)] ?? fail(NO_POSITION, `${name} cannot run on MIR`);
}

/** The index in the pipeline of the first pass beyond the boundary. */
function boundary(side: string, before: string | undefined, after: string | undefined): number | undefined {
  if (before === undefined) return after === undefined ? undefined : indexOf(after) + 1;
  if (after !== undefined) fail(NO_POSITION, `${side}-before and ${side}-after cannot both be given`);
  return indexOf(before);
}

function indexOf(spelling: string): number {
  if (spelling === TRANSLATOR) return -1;
  const [name, instance = "0"] = spelling.split(",");
  const indices = pipeline.flatMap((pass, index) => (pass.name === name ? [index] : []));
  return (
    indices[Number(instance)] ?? fail(NO_POSITION, `unknown pass '${spelling}'; there are ${passNames().join(", ")}`)
  );
}
