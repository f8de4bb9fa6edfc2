/** `wavesmith llc`: the compiler, with `llc`'s flags and defaults. */
import { type CompileOptions, compile, type OutputKind } from "../../compile.ts";
import { processorNames } from "../../isa/processors.ts";
import { VERIFIER } from "../../pass-choice.ts";
import { defineCommand, PROCESSOR_OPTIONS, processorOptions } from "../command.ts";
import { reporting, Status } from "../errors.ts";
import { CommandError, displayName, readFile, writeFile } from "../files.ts";
import type { Host } from "../host.ts";
import type { Arguments } from "../options.ts";
import { statsTable, timesTable } from "../tables.ts";

const EXTENSIONS: Readonly<Record<string, string>> = { asm: ".s", obj: ".o", hsaco: ".hsaco", null: "" };

const options = {
  o: { value: "FILE", help: "Where to write; by default beside the input, or to standard output" },
  filetype: {
    value: Object.keys(EXTENSIONS),
    help: "Assembly (the default), an object, a loadable object, or nothing",
  },
  mtriple: { value: "TRIPLE", help: "Such as amdgcn-amd-amdhsa; by default the module's" },
  ...PROCESSOR_OPTIONS,
  O: { value: ["0", "1", "2", "3"], isJoined: true, help: "How much to optimize; 2 by default" },
  x: { value: ["ir", "mir"], help: "The input's language; by default, what it looks like" },
  "input-name": { value: "NAME", help: "What diagnostics call the input" },
  "amdhsa-code-object-version": { value: ["4", "5", "6"], help: "For a module that states none; 5 by default" },
  "amdgpu-enable-vopd": { help: "Pair vector instructions; =0 turns it off" },
  stats: { help: "Show each function's resources, and what limits its occupancy" },
  "time-passes": { help: "Show the time that each pass takes" },
  "print-after-all": { help: "Show the MIR after each pass" },
  "verify-machineinstrs": { help: "Verify the MIR after each pass" },
  "run-pass": { value: "PASS,...", help: "Run just these passes on MIR" },
  passes: { value: "PIPELINE", help: "The same, written as machine-function(PASS,...)" },
  "start-before": { value: "PASS", help: "Take MIR from this pass on" },
  "start-after": { value: "PASS", help: "Take MIR from the next pass on" },
  "stop-before": { value: "PASS", help: "Write MIR just before this pass" },
  "stop-after": { value: "PASS", help: "Write MIR just after this pass" },
  "global-isel": { help: "Keep MIR as LLVM 19's GlobalISel has it, at some cost to the code" },
  "global-isel-abort": { value: ["0", "1", "2"], help: "Unless 1, MIR that cannot be selected is written as it is" },
  march: { value: ["amdgcn"] },
  "relocation-model": { value: ["pic", "static"] },
  "asm-verbose": {},
  "disable-gisel-legality-check": {},
  "disable-verify": {},
  "simplify-mir": {},
} as const;

type LlcArguments = Arguments<keyof typeof options>;

function passesToRun(args: LlcArguments): string[] | undefined {
  const nested = args.all("passes").map((text) => text.replace(/machine-function\((.*?)\)/g, "$1"));
  // A number after a comma chooses among a pass's runs.
  const names = [...args.all("run-pass"), ...nested].flatMap((list) => list.split(/,(?!\d)/));
  return names.length > 0 ? names.map((name) => (name === "verify" ? VERIFIER.name : name)) : undefined;
}

function compileOptions(args: LlcArguments, host: Host): CompileOptions {
  return {
    ...processorOptions(args, host),
    triple: args.text("mtriple") || undefined,
    output: (args.text("filetype") ?? "asm") as OutputKind,
    optLevel: args.number("O") as CompileOptions["optLevel"],
    language: args.text("x") as CompileOptions["language"],
    codeObjectVersion: args.number("amdhsa-code-object-version"),
    dualIssue: args.isOn("amdgpu-enable-vopd"),
    globalIsel: args.isOn("global-isel"),
    abortsSelection: (args.number("global-isel-abort") ?? 1) === 1,
    verify: args.isOn("verify-machineinstrs"),
    timePasses: args.isOn("time-passes"),
    printAfterAll: args.isOn("print-after-all") ? (text) => host.report(text) : undefined,
    runPass: passesToRun(args),
    startBefore: args.text("start-before"),
    startAfter: args.text("start-after"),
    stopBefore: args.text("stop-before"),
    stopAfter: args.text("stop-after"),
  };
}

function compileFile(file: string, shared: CompileOptions, args: LlcArguments, host: Host): Status {
  const input = readFile(file, host);
  if (args.files.length <= 1) host.expectInput?.(input.length);
  const language = shared.language ?? (file.endsWith(".mir") ? "mir" : undefined);
  const { code, functions, times } = compile(input, {
    ...shared,
    language,
    fileName: args.text("input-name") ?? displayName(file),
  });
  const extension = EXTENSIONS[shared.output as string];
  const beside = file === "-" ? file : file.replace(/\.(ll|bc|mir)$/, "") + extension;
  if (extension) writeFile(args.text("o") ?? beside, code, host);
  if (args.isOn("stats")) host.report((args.files.length > 1 ? `${file}:\n` : "") + statsTable(functions));
  if (shared.timePasses) host.report(timesTable(times));
  return Status.Success;
}

export const command = defineCommand({
  usage: "Usage: wavesmith llc [options] [FILE...]\n\nCompiles LLVM IR or MIR. -mcpu=help lists the processors.",
  options,
  run(args, host) {
    if (args.text("mcpu") === "help") {
      writeFile(
        "-",
        processorNames()
          .map((names) => `${names.join(", ")}\n`)
          .join(""),
        host,
      );
      return Status.Success;
    }
    const shared = compileOptions(args, host);
    const { files } = args;
    if (files.length <= 1) return compileFile(args.file(), shared, args, host);
    if ((args.text("o") ?? "-") !== "-") throw new CommandError("'-o' names one file, but there are several inputs");

    const showsProgress = host.isTerminal();
    let worst = Status.Success;
    for (const [index, file] of files.entries()) {
      if (showsProgress) host.report(`[${index + 1}/${files.length}] ${file}\n`);
      worst = Math.max(
        worst,
        reporting(host, () => compileFile(file, shared, args, host)),
      );
    }
    return worst;
  },
});
