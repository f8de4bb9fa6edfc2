/** `wavesmith run`: runs a kernel in the emulator. */
import type { Launch } from "../../emulator/launch.ts";
import { DEFAULT_MAX_STEPS, type Statistics } from "../../emulator/machine.ts";
import { type ArgumentResult, type Difference, run } from "../../emulator/run.ts";
import { formatElement, parseLaunch } from "../../emulator/text.ts";
import { decodeElements, ELEMENT_TYPES } from "../../emulator/values.ts";
import { isElf } from "../../object/elf-reader.ts";
import { defineCommand, PROCESSOR_OPTIONS } from "../command.ts";
import { reportDiagnostics, type Status } from "../errors.ts";
import { CommandError, displayName, readFile, writeFile } from "../files.ts";
import type { Host, LoadCommand } from "../host.ts";
import type { Arguments } from "../options.ts";

const OPTIONS = {
  launch: { value: "FILE", help: "The launch file: kernel, grid, block and arguments" },
  json: { help: "Print the arguments afterwards as JSON, buffers in base64" },
  trace: { help: "Show each instruction and what it wrote, on standard error" },
  stats: { help: "Count instructions and memory traffic, on standard error" },
  seed: { value: "N", help: "Changes the junk in unwritten storage and the order of waves" },
  "max-steps": { value: "N", help: `The most steps that a workgroup may take; ${DEFAULT_MAX_STEPS} by default` },
  ...PROCESSOR_OPTIONS,
};

type RunArguments = Arguments<keyof typeof OPTIONS>;

const SHOWN_VALUES = 64;
const SHOWN_DIFFERENCES = 10;

export const command = defineCommand({
  usage:
    "Usage: wavesmith run [options] FILE --launch FILE\n\nRuns a kernel of a code object in the emulator. LLVM IR is compiled first.",
  options: OPTIONS,
  run(args, host, load) {
    const launchFile = args.text("launch");
    if (launchFile === undefined) throw new CommandError("'--launch' is needed, to say what to run");
    const launchText = new TextDecoder().decode(readFile(launchFile, host));
    const written = parseLaunch(launchText, displayName(launchFile));
    const cpu = args.text("mcpu");
    const launch = cpu ? { ...written, cpu } : written;
    const object = readObject(args, launch?.cpu, host, load);
    if (typeof object === "number") return object;
    const result = run(object, launch, {
      fileName: displayName(args.file()),
      launchName: displayName(launchFile),
      launchText,
      seed: wholeNumber(args, "seed"),
      maxSteps: wholeNumber(args, "max-steps"),
      trace: args.isOn("trace") ? (line) => host.report(`${line}\n`) : undefined,
    });
    writeFile("-", (args.isOn("json") ? asJson : asText)(launch, result.args), host);
    if (args.isOn("stats")) host.report(statisticsText(result.statistics));
    const messages = differenceMessages(result.differences, result.args);
    return reportDiagnostics(
      messages.map((message) => ({ file: displayName(launchFile), line: 0, column: 0, message })),
      host,
    );
  },
});

function wholeNumber(args: RunArguments, name: "seed" | "max-steps"): number | undefined {
  const text = args.text(name);
  if (text !== undefined && !/^\d+$/.test(text))
    throw new CommandError(`'--${name}' must be a whole number, not '${text}'`);
  return args.number(name);
}

/** The input as an object, or the status with which it failed to compile. Only IR loads the compiler's bundle. */
function readObject(args: RunArguments, cpu: unknown, host: Host, load: LoadCommand): Uint8Array | Status {
  const file = args.file();
  let bytes = readFile(file, host);
  if (isElf(bytes)) return bytes;
  if (typeof cpu !== "string") throw new CommandError("to compile LLVM IR, give -mcpu or the launch field 'cpu'");
  const line = [
    "-mtriple=amdgcn-amd-amdhsa",
    `-mcpu=${cpu}`,
    `-mattr=${args.all("mattr")}`,
    "-filetype=obj",
    `-input-name=${displayName(file)}`,
  ];
  const write = (object: string | Uint8Array): void => {
    bytes = object as Uint8Array;
  };
  return load("llc")(line, { ...host, readInput: () => bytes, write, expectInput: undefined }, load) || bytes;
}

const isBuffer = (launch: Launch, index: number): boolean => {
  const argument = launch.args?.[index];
  return argument !== undefined && "buffer" in argument && argument.buffer !== null;
};

function asJson(launch: Launch, results: readonly ArgumentResult[]): string {
  const args = results.map(({ type, bytes }, i) =>
    isBuffer(launch, i)
      ? { buffer: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"), type }
      : launch.args?.[i],
  );
  return `${JSON.stringify({ args })}\n`;
}

function asText(launch: Launch, results: readonly ArgumentResult[]): string {
  const lines = results.map(({ type, bytes }, i) => {
    if (!isBuffer(launch, i)) return "";
    const size = ELEMENT_TYPES[type].bytes;
    const count = bytes.length / size;
    const shown = decodeElements(type, bytes.subarray(0, size * SHOWN_VALUES)).map(
      (value) => ` ${formatElement(type, value)}`,
    );
    const rest = count > SHOWN_VALUES ? ` ... (${count - SHOWN_VALUES} more; --json gives all)` : "";
    return `args[${i}] ${type}[${count}]:${shown.join("")}${rest}\n`;
  });
  return lines.join("");
}

function differenceMessages(differences: readonly Difference[], results: readonly ArgumentResult[]): string[] {
  const messages = differences.slice(0, SHOWN_DIFFERENCES).map(({ argument, index, actual, expected }) => {
    const { type } = results[argument];
    return `args[${argument}][${index}] is ${formatElement(type, actual)}, but ${formatElement(type, expected)} is expected`;
  });
  const rest = differences.length - messages.length;
  return rest > 0 ? [...messages, `${rest} more elements differ`] : messages;
}

function statisticsText({ waves, instructions, laneOperations, bytesRead, bytesWritten }: Statistics): string {
  const parts = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .map(([name, count]) => `${count} ${name}`)
      .join(", ");
  return `Waves:            ${waves}
Instructions:     ${parts(instructions)}
Lane operations:  ${laneOperations}
Bytes read:       ${parts(bytesRead)}
Bytes written:    ${parts(bytesWritten)}
`;
}
