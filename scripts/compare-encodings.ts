/**
 * Compares every opcode's text and bytes with `llvm-mc-19`, in both directions.
 *
 *     npx tsx scripts/compare-encodings.ts [--only MNEMONIC_PATTERN] [--seed N] [CPU[:FEATURES]...]
 *
 * Random instructions of each of our forms show what we have wrong. The same instructions with a bit flipped, or
 * with each other opcode number, show what LLVM has and we lack.
 */
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { formatOf } from "../src/isa/table.ts";
import type { Form } from "../src/mc/form.ts";
import { formats } from "../src/mc/formats/index.ts";
import { bytesOf, Machine, seededRandom, wordsOf, wordText } from "../test/mc/helpers.ts";

const PROCESSORS = `gfx600 gfx700 gfx803 gfx810 gfx900 gfx906 gfx908 gfx90a gfx942 gfx1010 gfx1012:+wavefrontsize64
  gfx1030 gfx1100 gfx1100:+wavefrontsize64 gfx1150 gfx1200 gfx1200:+wavefrontsize64`.split(/\s+/);

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "" }, seed: { type: "string", default: "1" } },
});
const only = new RegExp(options.only, "i");
const random = seededRandom(Number(options.seed) * 2654435761);

/** LLVM forgets to check that the processor has a register which carries a modifier or is in a VOPD pair. */
const LLVM_SLIPS = /^$|Invalid register|[-|(]src_(vccz|execz|lds|pops)|v_dual.*src_(vccz|execz|lds|pops)/;

/** Where LLVM's text would not assemble to the same bits: a double with a modifier, and unused bits of a delay. */
const OUR_SPELLINGS = /\de[-+]\d|^s_delay_alu \d/;

interface Line {
  readonly text: string;
  readonly words: string;
}

/** One result for each input, undefined where LLVM refuses it or crashes on it. */
function llvm(flags: readonly string[], inputs: readonly string[]): (Line | undefined)[] {
  const input = inputs.join("\n");
  const run = spawnSync("llvm-mc-19", ["-triple=amdgcn", "-show-encoding", ...flags], {
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (run.error) throw run.error;
  if (run.signal) {
    if (inputs.length < 64) return inputs.map(() => undefined);
    const half = inputs.length >> 1;
    return [...llvm(flags, inputs.slice(0, half)), ...llvm(flags, inputs.slice(half))];
  }
  const refused = new Set(
    Array.from(run.stderr.matchAll(/^<stdin>:(\d+):\d+: error/gm), (match) => Number(match[1]) - 1),
  );
  const lines = Array.from(run.stdout.matchAll(/^(.*?);\s*encoding: \[(.*)\]/gm), ([, text, bytes]) => ({
    text: text.trim().replace(/\s+/g, " "),
    words: wordText(new Uint32Array(Uint8Array.from(bytes.split(","), Number).buffer, 0, bytes.split(",").length >> 2)),
  }));
  if (flags.includes("-disassemble")) return lines;
  let next = 0;
  return inputs.map((_, index) => (refused.has(index) ? undefined : lines[next++]));
}

function withOpcode(form: Form, words: string, code: number): string | undefined {
  const changed = wordsOf(words);
  let rest = code;
  for (const [at, width] of formats[formatOf(form.info, form.target)]?.header(form.target)?.opcode ?? []) {
    const mask = (1 << width) - 1;
    changed[at >> 5] = (changed[at >> 5] & ~(mask << at)) | ((rest & mask) << at);
    rest >>= width;
  }
  return rest === 0 ? wordText(changed) : undefined;
}

function flipped(words: string): string {
  const changed = wordsOf(words);
  changed[random() % changed.length] ^= 1 << random();
  return wordText(changed);
}

function attempt(work: () => string): string {
  try {
    return work();
  } catch (error) {
    return `error: ${(error as Error).message}`;
  }
}

function compare(processor: string): number {
  const [cpu, features = ""] = processor.split(":");
  const flags = [`-mcpu=${cpu}`, `-mattr=${features}`];
  const machine = new Machine(cpu, features);
  const faults = new Map<string, string>();
  const note = (kind: string, { text, words }: Line, other: string): void => {
    faults.set(`${kind} ${text.split(" ")[0]}`, `${cpu} ${kind}: ${text} = ${words}\n    ${other}`);
  };

  const ours: Line[] = [];
  const neighbours: string[] = [];
  const swept = new Set<string>();
  for (const form of machine.forms(only)) {
    for (let round = 0; round < 3; round++) {
      const inst = machine.randomInstruction(form, random);
      if (!inst) continue;
      // The text drops bits that mean nothing.
      const text = machine.print(inst);
      const words = machine.encode(inst);
      ours.push({ text, words: attempt(() => machine.encode(machine.parse(text))) });
      neighbours.push(flipped(words), flipped(words));
      const shape = `${form.info.format} ${form.words} ${form.operands.length} ${form.info.row.suffix}`;
      for (let code = 0; code < 1024 && !swept.has(shape); code++) neighbours.push(withOpcode(form, words, code) ?? "");
      swept.add(shape);
    }
  }
  llvm(
    flags,
    ours.map(({ text }) => text),
  ).forEach((theirs, index) => {
    if (!theirs) note("LLVM refuses", ours[index], "");
    else if (
      (theirs.text !== ours[index].text && !OUR_SPELLINGS.test(ours[index].text)) ||
      theirs.words !== ours[index].words
    ) {
      note("LLVM differs", ours[index], `${theirs.text} = ${theirs.words}`);
    }
  });

  // LLVM cannot disassemble GFX6 and GFX7. Elsewhere, keep what it can assemble again.
  const blocks = neighbours.filter(Boolean).map((words) => `[${[...bytesOf(words)]}]`);
  const decoded = machine.target.generation < 8 ? [] : llvm([...flags, "-disassemble"], blocks);
  const texts = [...new Set(decoded.map((line) => line?.text ?? ""))].filter(
    (text) => only.test(text) && !LLVM_SLIPS.test(text),
  );
  const theirs = llvm(flags, texts).filter((line, index): line is Line => line?.text === texts[index]);
  for (const line of theirs) {
    const words = attempt(() => machine.encode(machine.parse(line.text)));
    if (words !== line.words) note("assembling", line, words);
    const inst = machine.decode(line.words);
    const text = inst ? machine.print(inst) : "not decoded";
    if (text !== line.text) note("disassembling", line, text);
  }
  console.log(
    [
      ...faults.values(),
      `${processor}: ${ours.length} + ${theirs.length} instructions, ${faults.size} mnemonics differ`,
    ].join("\n"),
  );
  return faults.size;
}

const counts = (positionals.length > 0 ? positionals : PROCESSORS).map(compare);
process.exitCode = counts.some((count) => count > 0) ? 1 : 0;
