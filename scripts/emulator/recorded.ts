/**
 * Runs recorded kernels, compiled by llc-19 for every generation and wave size.
 *
 * Usage: tsx scripts/emulator/recorded.ts FOLDER [REGEX]     The expression chooses among `NAME gfx900/wave64`.
 */
import { CONFIGURATIONS, nameOf } from "./llvm.ts";
import { build, problemOf, readRecordings } from "./recordings.ts";

const [folder, only = ""] = process.argv.slice(2);
const recordings = readRecordings(folder);
for (const configuration of CONFIGURATIONS) {
  let [built, right] = [0, 0];
  for (const recording of recordings) {
    const name = `${recording.name} ${nameOf(configuration)}`;
    const object = new RegExp(only).test(name) && build(recording, configuration);
    if (!object) continue;
    const problem = problemOf(object, recording.launch, built++);
    if (problem) console.log(`${name}: ${problem}`);
    else right++;
  }
  if (built > 0) console.log(`${nameOf(configuration)}: ${right} of the ${built} that llc-19 compiles are right`);
  if (right < built) process.exitCode = 1;
}
