/**
 * Runs every shader, kernel and function of some IR files among stand-ins, compiled by Wavesmith and by llc-19, and
 * compares their effects: stores, exports, messages and results.
 *
 * Usage: tsx scripts/emulator/compare.ts [options] FILE-OR-FOLDER...
 *   --flags "..."    llc flags for both compilers. A file named NAME.gfx1100.ll gives its own -mcpu.
 *   --cases FILE     Lines of `file<TAB>flags`, with files relative to the one folder given.
 *   --only REGEX     Chooses among `file flags`.
 *   --function REGEX
 *   --seeds N        How many sets of inputs with an effect to compare; 4 by default.
 *   --steps N        How long a run may take before its inputs are given up; 100000 by default.
 *   --against "..."  Another llc command in place of Wavesmith, such as "llc-19 -O0", to see what differs anyway.
 *   --hsaco          Runs our linked code object, not the relocatable one.
 *   --verbose        Also lists what agrees, and why a function could not be compared.
 */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { compile, type EffectOptions, type Effects, recordEffects } from "../../src/index.ts";
import { CallingConvention } from "../../src/ir/attributes.ts";
import { readModule } from "../../src/ir/read.ts";
import { Source, withSource } from "../../src/support/diagnostics.ts";
import { f16FromBits, f32FromBits, f64FromBits } from "../../src/support/floats.ts";
import { llc, llcIfPossible, messageOf } from "./llvm.ts";
import { effectOptions } from "./signatures.ts";

/** Inputs often send a program into a long loop, or past all its stores. So many are tried for each that is wanted. */
const ATTEMPTS = 5;

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: {
    flags: text,
    cases: text,
    only: text,
    function: text,
    seeds: text,
    steps: text,
    against: text,
    hsaco: { type: "boolean" },
    verbose: { type: "boolean" },
  },
  allowPositionals: true,
});

function listCases(): [file: string, flags: string][] {
  if (values.cases) {
    const lines = readFileSync(values.cases, "utf8").trim().split(/\r?\n/);
    return lines.map((line) => [join(positionals[0], line.split("\t")[0]), line.split("\t")[1]]);
  }
  const files = positionals.flatMap((path) =>
    statSync(path).isDirectory() ? readdirSync(path).map((file) => join(path, file)) : [path],
  );
  return files
    .filter((file) => file.endsWith(".ll"))
    .map((file) => [file, /\.(gfx\w+)\.ll$/.exec(file)?.[1].replace(/^/, "-mcpu=") ?? ""]);
}

function compileOurs(source: string, flags: string, fileName: string): Uint8Array {
  if (values.against) {
    const [command, ...more] = values.against.split(" ");
    return llc(source, [...flags.split(" "), ...more], command);
  }
  const flag = (name: string): string | undefined =>
    [...flags.matchAll(new RegExp(`-${name}[= ](\\S+)`, "g"))].at(-1)?.[1];
  const options = { triple: flag("mtriple"), cpu: flag("mcpu"), features: flag("mattr"), fileName };
  const optLevel = Number(/-O(\d)/.exec(flags)?.[1] ?? 2) as 0 | 1 | 2 | 3;
  return compile(source, {
    ...options,
    optLevel,
    globalIsel: /-global-isel(=1)?( |$)/.test(flags),
    output: values.hsaco ? "hsaco" : "obj",
  }).code;
}

/** Small integers look like denormals, so those must be equal. */
function areClose(a: number, b: number, tolerance: number, smallest: number): boolean {
  if (Object.is(a, b) || a === b) return true;
  const isFloat = (value: number): boolean => value === 0 || (Math.abs(value) >= smallest && Number.isFinite(value));
  return isFloat(a) && isFloat(b) && Math.abs(a - b) <= tolerance * Math.max(Math.abs(a), Math.abs(b), 0.1);
}

/** Effects have no types, so a word may pass as an f32, as two halves, or as the low word of a double. */
function agree(key: string, reference: Effects, ours: Effects): boolean {
  const [a, b] = [reference.get(key), ours.get(key)];
  if (a === undefined || b === undefined || a === b) return a === b;
  if (areClose(f32FromBits(a), f32FromBits(b), 1e-3, 1e-30)) return true;
  if ([0, 16].every((shift) => areClose(f16FromBits(a >> shift), f16FromBits(b >> shift), 4e-3, 2 ** -14))) return true;
  const next = key.replace(/0x\w*[08]$/, (address) => `0x${(Number(address) + 4).toString(16)}`);
  const [highA, highB] = [reference.get(next), ours.get(next)];
  return (
    next !== key &&
    highA !== undefined &&
    highB !== undefined &&
    areClose(f64FromBits(a, highA), f64FromBits(b, highB), 1e-9, 1e-30)
  );
}

interface Verdict {
  readonly kind: "agree" | "DIFFER" | "FAULT" | "have no effect" | "cannot be compared";
  readonly detail?: string;
}

/** Effects that change with junk or the order of waves are left out. If even their number does, the run says nothing. */
function stableEffects(object: Uint8Array, options: EffectOptions): [Effects, unstable: Set<string>] {
  const [first, second] = [0, 1].map((seed) => recordEffects(object, { ...options, seed }));
  if (first.size !== second.size || [...first.keys()].some((key) => !second.has(key)))
    throw new Error("it depends on junk or races");
  return [first, new Set([...first.keys()].filter((key) => first.get(key) !== second.get(key)))];
}

function compareFunction(theirs: Uint8Array, ours: Uint8Array, base: EffectOptions): Verdict {
  let verdict: Verdict = { kind: "cannot be compared" };
  let isExact = true;
  const wanted = Number(values.seeds ?? 4);
  for (let dataSeed = 0, useful = 0; useful < wanted && dataSeed < ATTEMPTS * wanted; dataSeed++) {
    const options = { ...base, dataSeed, maxSteps: Number(values.steps ?? 100_000) };
    let reference: Effects;
    let unstable: Set<string>;
    let effects: Effects;
    try {
      [reference, unstable] = stableEffects(theirs, options);
    } catch (error) {
      if (verdict.kind === "cannot be compared") verdict = { ...verdict, detail: messageOf(error) };
      continue;
    }
    try {
      effects = recordEffects(ours, { ...options, maxSteps: 10 * options.maxSteps });
    } catch (error) {
      return { kind: "FAULT", detail: `data seed ${dataSeed}: ${messageOf(error)}` };
    }
    const keys = [...new Set([...reference.keys(), ...effects.keys()])].filter((key) => !unstable.has(key));
    const wrong = keys.filter((key) => !agree(key, reference, effects));
    if (wrong.length > 0) {
      const show = (word: number | undefined): string =>
        word === undefined ? "nothing" : `0x${(word >>> 0).toString(16)} (${f32FromBits(word).toPrecision(5)})`;
      const first = `${wrong[0]} is ${show(effects.get(wrong[0]))}, not ${show(reference.get(wrong[0]))}`;
      return { kind: "DIFFER", detail: `data seed ${dataSeed}: ${wrong.length} of ${keys.length} effects; ${first}` };
    }
    if (keys.length > 0) useful++;
    isExact &&= keys.every((key) => reference.get(key) === effects.get(key));
    verdict =
      useful > 0 ? { kind: "agree", detail: isExact ? "in every bit" : "within rounding" } : { kind: "have no effect" };
  }
  return verdict;
}

const isBad = (kind: string): boolean => /[A-Z]/.test(kind);
const tally = new Map<string, number>();

function note(what: string, kind: string, detail = ""): void {
  tally.set(kind, (tally.get(kind) ?? 0) + 1);
  if (isBad(kind)) process.exitCode = 1;
  if (isBad(kind) || values.verbose)
    console.log(`${kind}: ${what}: ${detail.replace("<object>: error: ", "").split("\n")[0]}`);
}

/**
 * Takes away what two right compilers may decide differently: the values of `undef`, which SGPRs a C function's `inreg`
 * arguments get among the implicit ones, and where a kernel finds its inputs without a descriptor.
 */
function pinnedDown(source: string, flags: string, isKernel: boolean): [source: string, flags: string] {
  const lines = source.split("\n").map((line) => {
    if (/^\s/.test(line)) return line.replace(/(?<= )(undef|poison)\b/g, "zeroinitializer");
    return /^define (?!.*amdgpu_\w+ .*@).* inreg /.test(line) ? line.replace("define", "define amdgpu_gfx") : line;
  });
  if (!isKernel) return [lines.join("\n"), flags.replace("amdhsa", "amdpal")];
  const kernels = lines.join("\n").replace(/^define amdgpu_.s .*?^}/gms, "");
  return [kernels, `${flags.replace(/-mtriple[= ]\S+/, "")} -mtriple=amdgcn-amd-amdhsa`.trim()];
}

function compareFile(file: string, flags: string, source: string, theirs: Uint8Array): void {
  const ours = compileOurs(source, flags, file);
  const input = new Source(file, source);
  const pinnedObjects = new Map<boolean, [theirs: Uint8Array | undefined, ours: Uint8Array | undefined]>();
  const comparePinnedDown = (options: EffectOptions, isKernel: boolean): Verdict | undefined => {
    if (!pinnedObjects.has(isKernel)) {
      const [text, more] = pinnedDown(source, flags, isKernel);
      const reference = llcIfPossible(text, more.split(/ +/));
      pinnedObjects.set(isKernel, [reference, reference && compileOurs(text, more, file)]);
    }
    const [reference, own] = pinnedObjects.get(isKernel) ?? [];
    return reference && own && compareFunction(reference, own, options);
  };
  const kinds = new Set<string>();
  for (const fn of withSource(input, () => readModule(input)).functions) {
    if (!fn.body || !new RegExp(values.function ?? "").test(fn.name)) continue;
    const options = effectOptions(fn, flags, source);
    if (options.kind === "function" && fn.linkage === "internal") continue;
    const isKernel = fn.signature.callingConvention === CallingConvention.Kernel;
    // Only a descriptor says where a kernel finds its arguments.
    const early = isKernel && /-mtriple[= ](?!\S*amdhsa)/.test(flags) && comparePinnedDown(options, true);
    const first = early || compareFunction(theirs, ours, options);
    const second = !early && isBad(first.kind) && comparePinnedDown(options, isKernel);
    const isExcused = second && !isBad(second.kind);
    note(
      `${fn.name} in ${file} ${flags}`,
      isExcused ? `${second.kind} once undef and inputs are pinned down` : first.kind,
      second && !isExcused ? second.detail : first.detail,
    );
    kinds.add(isExcused ? second.kind : first.kind);
  }
  if (kinds.has("agree") && ![...kinds].some(isBad))
    note(`${file} ${flags}`, "files with some agreement and no difference");
}

for (const [file, own] of listCases()) {
  const flags = `${own} ${values.flags ?? ""}`.trim();
  if (!new RegExp(values.only ?? "").test(`${file} ${flags}`)) continue;
  // A weak symbol that nothing defines is at address zero, where there is stand-in memory.
  const source = readFileSync(file, "utf8").replace(/^(@\S+ = )external (?!.*addrspace\(3\))/gm, "$1extern_weak ");
  const theirs = llcIfPossible(source, flags.split(/ +/));
  try {
    if (theirs) compareFile(file, flags, source, theirs);
    else note(`${file} ${flags}`, "files that llc-19 cannot compile");
  } catch (error) {
    note(`${file} ${flags}`, "files NOT COMPILED", messageOf(error));
  }
}
for (const [kind, count] of tally) console.log(`${String(count).padStart(6)}  ${kind}`);
