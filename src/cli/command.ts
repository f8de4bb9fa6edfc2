/** What every subcommand shares: reading its command line, `-help`, `-version` and reporting faults. */
import { FEATURE_NAMES, type TargetOptions } from "../isa/target.ts";
import { didYouMean } from "../support/spelling.ts";
import { VERSION_TEXT } from "./dispatch.ts";
import { reporting, Status } from "./errors.ts";
import { writeFile } from "./files.ts";
import type { Command, Host, LoadCommand } from "./host.ts";
import { Arguments, expandResponseFiles, type Options, optionsHelp } from "./options.ts";

export interface CommandDefinition<Name extends string> {
  /** What `-help` says above the options. */
  readonly usage: string;
  readonly options: Options<Name>;
  run(args: Arguments<Name>, host: Host, load: LoadCommand): Status;
}

const GENERAL_OPTIONS = { help: { help: "Show this text" }, h: {}, version: { help: "Show the version" } };

export function defineCommand<Name extends string>({ usage, options, run }: CommandDefinition<Name>): Command {
  const allOptions = { ...options, ...GENERAL_OPTIONS };
  return (words, host, load) =>
    reporting(host, () => {
      const args = new Arguments<Name | keyof typeof GENERAL_OPTIONS>(expandResponseFiles(words, host), allOptions);
      if (args.isOn("help") || args.isOn("h")) writeFile("-", `${usage}\n\nOptions:\n${optionsHelp(allOptions)}`, host);
      else if (args.isOn("version")) writeFile("-", VERSION_TEXT, host);
      else return run(args, host, load);
      return Status.Success;
    });
}

export const PROCESSOR_OPTIONS = {
  mcpu: { value: "CPU", help: "The processor, such as gfx1100" },
  mattr: { value: "+A,-B", help: `Features to turn on or off: ${FEATURE_NAMES.join(", ")}` },
};

export function processorOptions(args: Arguments<keyof typeof PROCESSOR_OPTIONS>, host: Host): TargetOptions {
  const features = args.all("mattr").join(",");
  for (const name of features.match(/[^,+-][^,]*/g) ?? []) {
    if (FEATURE_NAMES.includes(name)) continue;
    host.report(`wavesmith: warning: the feature '${name}' has no effect${didYouMean(name, FEATURE_NAMES)}\n`);
  }
  return { cpu: args.text("mcpu") || undefined, features: features || undefined };
}
