/**
 * Replaces wait instructions in llc-19's code by `s_nop`, one at a time, and counts how many the emulator reports.
 * The sample is spread evenly over the generations, and over the counters that each waits for.
 *
 * Usage: tsx scripts/emulator/missing-waits.ts FOLDER [COUNT]     FOLDER holds recorded kernels.
 */
import { mix } from "../../src/emulator/random.ts";
import { disassemble, run } from "../../src/index.ts";
import { readElf } from "../../src/object/elf-reader.ts";
import { CONFIGURATIONS, nameOf } from "./llvm.ts";
import { build, problemOf, type Recording, readRecordings } from "./recordings.ts";

const S_NOP = 0xbf800000;
const KERNELS_PER_CONFIGURATION = 14;
const SEEDS = [0, 1, 2];

interface Wait {
  readonly recording: Recording;
  readonly object: Uint8Array;
  readonly offset: number;
  readonly text: string;
  /** The next instructions. */
  readonly sequel: readonly string[];
}

function waitsOf(recording: Recording, object: Uint8Array): Wait[] {
  const lines = [...disassemble(object).matchAll(/^\t(.*?) *\/\/ ([\dA-F]+):/gm)];
  return lines.flatMap(([, text, offset], i) => {
    const sequel = lines.slice(i + 1, i + 5).map((line) => line[1]);
    return /^s_wait(cnt |cnt_vs|_\w+cnt)/.test(text)
      ? [{ recording, object, offset: Number.parseInt(offset, 16), text, sequel }]
      : [];
  });
}

function without({ object, offset }: Wait): Uint8Array {
  const copy = object.slice();
  const text = readElf(copy).sections.find(({ name }) => name === ".text");
  new DataView(copy.buffer).setUint32((text?.offset ?? 0) + offset, S_NOP, true);
  return copy;
}

function verdictOn(wait: Wait): string {
  const { recording, object, offset, sequel } = wait;
  const problem = SEEDS.reduce<string | undefined>(
    (found, seed) => found ?? problemOf(without(wait), recording.launch, seed),
    undefined,
  );
  if (problem) return /without waiting/.test(problem) ? "reported" : `UNEXPECTED: ${problem}`;
  const lines: string[] = [];
  const { statistics } = run(object, { ...recording.launch, cpu: undefined }, { trace: (line) => lines.push(line) });
  const runs = lines.filter((line) => line.includes(`+0x${offset.toString(16)} `));
  if (runs.length === 0) return "never runs on these inputs";
  if (!runs.some((line) => line.includes("finished="))) return "finishes nothing: earlier waits have done its work";
  if (sequel.some((text) => text.startsWith("s_barrier")))
    return "before a barrier, after which no other wave needs it";
  const workgroups = new Set(lines.map((line) => line.split("/")[0])).size;
  const before = lines[lines.indexOf(runs[0]) - 1];
  if (statistics.waves === workgroups && / ds_/.test(before))
    return "a fence after an LDS store, in a workgroup of one wave";
  return "a later wait comes before the first use, on the paths taken";
}

const [folder, count = "500"] = process.argv.slice(2);
const recordings = readRecordings(folder);
const groups = new Map<string, Wait[]>();
for (const [n, configuration] of CONFIGURATIONS.entries()) {
  const withBarriers = recordings.filter(({ source }) => source.includes("barrier"));
  for (let i = 0; i < KERNELS_PER_CONFIGURATION; i++) {
    const pool = i < 3 && withBarriers.length > 0 ? withBarriers : recordings;
    const recording = pool[(mix(n, i) >>> 0) % pool.length];
    const object = build(recording, configuration);
    for (const wait of object ? waitsOf(recording, object) : []) {
      const key = `${nameOf(configuration)} ${wait.text.match(/[a-z]+cnt(?<!waitcnt)/g)}`;
      groups.set(key, [...(groups.get(key) ?? []), wait]);
    }
  }
}

const tally = new Map<string, number>();
for (let removed = 0; removed < Number(count) && groups.size > 0; ) {
  for (const [key, waits] of groups) {
    if (removed++ >= Number(count)) break;
    const [wait] = waits.splice((mix(removed, 0) >>> 0) % waits.length, 1);
    if (waits.length === 0) groups.delete(key);
    const verdict = verdictOn(wait);
    tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
    if (verdict !== "reported")
      console.log(
        `${wait.recording.name} ${key.split(" ")[0]} +0x${wait.offset.toString(16)}: ${verdict}: ${[wait.text, ...wait.sequel].join("; ")}`,
      );
  }
}
for (const [verdict, total] of tally) console.log(`${String(total).padStart(5)}  ${verdict}`);
