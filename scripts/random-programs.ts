/**
 * Checks many random programs against the reference evaluator in `test/random`.
 *
 *     npx tsx scripts/random-programs.ts [--from SEED] [--count N] [--seeds A,B] [--cpus A,B] [--show N] [--stop]
 *       [--verify N]
 *
 * Faults are listed by kind, and the first `--show` of each kind are shrunk and printed. `--stop` ends at the first.
 * The verifier takes as long as the compiler, so it checks the passes of only every Nth program: by default, the fourth.
 */
import { parseArgs } from "node:util";
import { check, kindOf, report } from "../test/random/check.ts";
import { generate } from "../test/random/generate.ts";

const { values: flags } = parseArgs({
  options: {
    from: { type: "string", default: "1" },
    count: { type: "string", default: "1000" },
    seeds: { type: "string" },
    cpus: { type: "string" },
    show: { type: "string", default: "1" },
    verify: { type: "string", default: "4" },
    stop: { type: "boolean", default: false },
  },
});

const seeds =
  flags.seeds?.split(",").map(Number) ??
  Array.from({ length: Number(flags.count) }, (_, index) => Number(flags.from) + index);
const faults = new Map<string, number[]>();
let [right, compared] = [0, 0];
for (const seed of seeds) {
  const { program, options } = generate(seed, flags.cpus?.split(","));
  const generated = { program, options: { ...options, verify: seed % Number(flags.verify) === 0 } };
  const outcome = check(generated);
  compared += outcome.compared;
  if (outcome.fault === undefined) {
    right++;
    continue;
  }
  const kind = kindOf(outcome.fault);
  const same = [...(faults.get(kind) ?? []), seed];
  faults.set(kind, same);
  if (same.length <= Number(flags.show)) console.log(report(seed, generated, outcome));
  if (flags.stop) break;
}
for (const [kind, same] of faults) console.log(`${same.length} × ${kind} (seeds ${same.slice(0, 12)})`);
console.log(`${right} programs are right; ${compared} values were compared`);
process.exitCode = faults.size > 0 ? 1 : 0;
