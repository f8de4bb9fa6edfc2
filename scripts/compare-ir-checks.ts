/**
 * Mutates LLVM IR, and lists where our verdict on a mutant differs from `llvm-as`'s.
 *
 *     npx tsx scripts/compare-ir-checks.ts LLVM_AS COUNT FOLDER...
 */
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { mutateText } from "../test/fuzz/mutate.ts";
import { errorOf } from "../test/ir/helpers.ts";
import { Random } from "../test/random/random.ts";

const LARGEST_SEED = 8000;

const [assembler, count, ...folders] = process.argv.slice(2);

function theirErrorOf(input: string): string | undefined {
  const { status, stderr, error } = spawnSync(assembler, ["--disable-output"], { input, encoding: "utf8" });
  if (error) throw error;
  return status === 0
    ? undefined
    : stderr
        .replace(/^.*(error: |does not verify.*\n)/, "")
        .split("\n")
        .slice(0, 2)
        .join(" ");
}

const seedsByFolder = folders.map((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".ll"))
    .map((name) => readFileSync(join(folder, name), "utf8").replace(/^\s*;.*\n/gm, ""))
    .filter((text) => text.length < LARGEST_SEED && !errorOf(text) && !theirErrorOf(text)),
);

const random = new Random(1);
const tally = { bothAccept: 0, bothReject: 0, onlyWeAccept: 0, onlyWeReject: 0 };
for (let index = 0; index < Number(count); index++) {
  const seeds = seedsByFolder[index % folders.length];
  const mutant = mutateText(random.pick(seeds), random);
  const [ours, theirs] = [errorOf(mutant), theirErrorOf(mutant)];
  const verdict = ours ? (theirs ? "bothReject" : "onlyWeReject") : theirs ? "onlyWeAccept" : "bothAccept";
  tally[verdict]++;
  if (!ours !== !theirs) console.log(`${verdict}: ${(ours ?? theirs)?.slice(0, 200)}`);
}
console.log(tally);
