/**
 * Compares wait insertion and the hazard tables with llc-19's, on short random sequences of instructions.
 *
 * Usage: tsx scripts/second-opinion/sequences.ts [--count N] [--seed N] [--only REGEX] [--verbose]
 * It is a fault if LLVM adds anything to Wavesmith's result. `--verbose` also shows where the two differ when each
 * starts from the bare sequence. `--only` chooses among lines such as `gfx1100/wave32 si-insert-waitcnts`.
 */
import { parseArgs } from "node:util";
import fc from "fast-check";
import { compile } from "../../src/index.ts";
import { createTarget, type Target } from "../../src/isa/target.ts";
import { HAZARD_GROUPS, MEMORY_GROUPS, sequences, toMir } from "../../test/finalize/sequences.ts";
import { CONFIGURATIONS, flagsOf, nameOf } from "../emulator/llvm.ts";
import { excess, type Gap, gapsOf, isHarmless, runLlvm } from "./gaps.ts";

const text = { type: "string" } as const;
const { values } = parseArgs({ options: { count: text, seed: text, only: text, verbose: { type: "boolean" } } });
const sampling = { numRuns: Number(values.count ?? 500), seed: Number(values.seed ?? 1) };
const PASSES = { "post-RA-hazard-rec": HAZARD_GROUPS, "si-insert-waitcnts": MEMORY_GROUPS };

/** The first difference in each function, as text. */
function differences(theirs: readonly Gap[], ours: readonly Gap[], differ: (a: Gap, b: Gap) => string[]): string[] {
  const found = new Map<string, string>();
  for (const [index, gap] of theirs.entries()) {
    const kinds = found.has(gap.functionName) ? [] : differ(gap, ours[index]);
    if (kinds.length === 0) continue;
    const context = theirs.slice(Math.max(index - 9, 0), index + 1).filter((g) => g.functionName === gap.functionName);
    const lines = context.flatMap(({ before, instruction }) => [...before, instruction]);
    const own = `(Wavesmith: ${[...ours[index].before, gap.opcode].join("; ")})`;
    found.set(gap.functionName, [`${kinds} before ${gap.opcode}`, ...lines, own].join("\n  "));
  }
  return [...found.values()];
}

function llvmGaps(mir: string, flags: readonly string[], pass: string): Gap[] {
  const done = runLlvm(mir, flags, pass);
  if (done.status !== 0) throw new Error(done.stderr.replace(/^[\s\S]*?(?=\*\*\* Bad)/, "").slice(0, 1000));
  return gapsOf(done.stdout);
}

/** On gfx908 LLVM waits as long as the slowest recent MFMA takes, whichever of them is in conflict. */
const isForUnrelatedMfma = (fault: string, target: Target): boolean =>
  !target.hasUnifiedRegisterFile &&
  /^S_NOP before V_ACCVGPR/.test(fault) &&
  new Set(fault.match(/V_MFMA\w+/g)).size > 1;

const eitherWay = (target: Target) => (theirs: Gap, ours: Gap) => [
  ...excess(theirs, ours, target).map((kind) => `LLVM has more ${kind}`),
  ...excess(ours, theirs, target).map((kind) => `Wavesmith has more ${kind}`),
];

for (const configuration of CONFIGURATIONS) {
  for (const [pass, groups] of Object.entries(PASSES)) {
    const name = `${nameOf(configuration)} ${pass}`;
    if (!new RegExp(values.only ?? "").test(name)) continue;
    const options = { cpu: configuration.cpu, features: `+wavefrontsize${configuration.waveSize}` };
    const target = createTarget(options);
    const mir = fc
      .sample(sequences(target, groups), sampling)
      .map((lines, index) => toMir(lines, `f${index}`, index % 2 === 0))
      .join("");
    const result = compile(mir, { ...options, runPass: pass }).code;
    const ours = gapsOf(result);
    const faults = differences(llvmGaps(result, flagsOf(configuration), pass), ours, (theirs, own) =>
      excess(theirs, own, target).filter((kind) => !isHarmless(kind, theirs)),
    ).filter((fault) => !isForUnrelatedMfma(fault, target));
    const others = differences(llvmGaps(mir, flagsOf(configuration), pass), ours, eitherWay(target));
    for (const fault of faults) console.log(`${name}: LLVM adds ${fault}`);
    if (values.verbose) for (const other of others) console.log(`${name}: ${other}`);
    console.log(`${name}: ${faults.length} faults; ${others.length} of ${sampling.numRuns} differ from the start`);
    if (faults.length > 0) process.exitCode = 1;
  }
}
