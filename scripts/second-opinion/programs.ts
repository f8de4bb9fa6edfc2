/**
 * Asks llc-19 for a second opinion on Wavesmith's final machine IR. Its verifier must accept the code, and its wait
 * insertion and hazard recognizer must find nothing to add.
 *
 * Usage: tsx scripts/second-opinion/programs.ts [--flags "..."] [--cases FILE] [--only REGEX] FILE-OR-FOLDER...
 * The options are those of `scripts/emulator/compare.ts`. Exits with 1 if there is a fault.
 */
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { compile } from "../../src/index.ts";
import { createTarget } from "../../src/isa/target.ts";
import { listCases, optionsOf } from "../cases.ts";
import { excess, gapsOf, isHarmless, runLlvm } from "./gaps.ts";

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: { flags: text, cases: text, only: text },
  allowPositionals: true,
});

function faultsOf(mir: string, flags: readonly string[]): string[] | string {
  const done = runLlvm(mir, flags, "si-insert-waitcnts,post-RA-hazard-rec");
  if (done.status !== 0) {
    const refusals = [
      ...done.stderr.matchAll(/Bad machine code: (.*) \*\*\*\n(?:- .*\n)*?- (?:instruction: (.*)|basic.*\n\n)/g),
    ];
    const lines = done.stderr.split("\n");
    if (refusals.length === 0) return lines.find((line) => /error/i.test(line)) ?? lines[0];
    return refusals.map(([, message, instruction]) => `verifier: ${message}\t${instruction}`);
  }
  const target = createTarget(optionsOf(flags));
  const ours = gapsOf(mir);
  const theirs = gapsOf(done.stdout);
  const faults: string[] = [];
  for (const [index, gap] of theirs.entries()) {
    const place = `${gap.functionName}: ${gap.before.join("; ")}; ${gap.instruction}`;
    if (gap.opcode !== ours[index]?.opcode) return [...faults, `adds ${gap.opcode}\t${place}`];
    const additions = excess(gap, ours[index], target).filter((addition) => !isHarmless(addition, gap));
    faults.push(...additions.map((addition) => `adds ${addition} before ${gap.opcode}\t${place}`));
  }
  return faults;
}

const counts = { accepted: 0, faulty: 0, "not compiled": 0, "not read by LLVM": 0 };
for (const { file, flags } of listCases(positionals, values)) {
  const name = `${file} ${flags.join(" ")}`;
  let mir: string;
  try {
    mir = compile(readFileSync(file), { ...optionsOf(flags), output: "mir" }).code;
  } catch {
    counts["not compiled"]++;
    continue;
  }
  const faults = faultsOf(mir, flags);
  if (typeof faults === "string") {
    counts["not read by LLVM"]++;
    console.log(`unread: ${faults}\t${name}`);
    continue;
  }
  counts[faults.length > 0 ? "faulty" : "accepted"]++;
  const firstOfEachKind = new Map(faults.toReversed().map((fault) => [fault.split("\t")[0], fault]));
  for (const fault of firstOfEachKind.values()) console.log(`${fault}\t${name}`);
}
console.log(
  Object.entries(counts)
    .map(([outcome, count]) => `${count} ${outcome}`)
    .join(", "),
);
process.exitCode = counts.faulty > 0 ? 1 : 0;
