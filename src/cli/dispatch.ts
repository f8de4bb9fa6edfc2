/** Chooses the subcommand. Each is a bundle of its own, so none pays for loading another. */
import manifest from "../../package.json" with { type: "json" };
import { didYouMean } from "../support/spelling.ts";
import type { Host, LoadCommand } from "./host.ts";

export const VERSION_TEXT = `wavesmith ${manifest.version}\n`;

/** By the name of its file in `commands/`. */
const SUMMARIES: Readonly<Record<string, string>> = {
  llc: "Compile LLVM IR or MIR to assembly, MIR or a code object",
  mc: "Assemble, or disassemble bytes written as text",
  objdump: "Show an object's kernels, their resources and their code",
  run: "Run a kernel in the emulator",
  playground: "Open an editor in the browser that compiles as you type",
};

function usage(): string {
  const rows = Object.entries(SUMMARIES).map(([name, summary]) => `  ${name.padEnd(12)}${summary}\n`);
  return `Wavesmith, a compiler back end for AMD GPUs

Usage: wavesmith COMMAND [options] [FILE]

Commands:
${rows.join("")}
Options:
  --help               Show this text, or after a command, its options
  --version            Show the version
  --persistent_worker  Serve command lines as JSON on the standard streams
`;
}

export function dispatch([name, ...args]: readonly string[], host: Host, load: LoadCommand): number {
  if (Object.hasOwn(SUMMARIES, name)) return load(name)(args, host, load);
  if (name === "help" && Object.hasOwn(SUMMARIES, args[0])) return load(args[0])(["-help"], host, load);
  if (/^(help|-h|--?help|--?version)$/.test(name)) {
    host.write(name.endsWith("version") ? VERSION_TEXT : usage());
    return 0;
  }
  const hint = name && (didYouMean(name, Object.keys(SUMMARIES)) || "; see 'wavesmith --help'");
  host.report(name ? `wavesmith: error: unknown command '${name}'${hint}\n` : usage());
  return 1;
}
