/** Recorded kernels: pairs of NAME.ll and NAME.json, a launch file with `expect`. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Launch, run } from "../../src/index.ts";
import { type Configuration, flagsOf, llcIfPossible, messageOf } from "./llvm.ts";

export interface Recording {
  readonly name: string;
  readonly source: string;
  readonly launch: Launch;
}

export function readRecordings(folder: string): Recording[] {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".json"))
    .map((file) => ({
      name: file.replace(/\.json$/, ""),
      source: readFileSync(join(folder, file.replace(/json$/, "ll")), "utf8"),
      launch: JSON.parse(readFileSync(join(folder, file), "utf8")),
    }));
}

/** Matrix instructions tie a kernel to its wave size, and WMMA to its generation too. */
export function build({ source, launch }: Recording, configuration: Configuration): Uint8Array | undefined {
  if (source.includes("amdgcn.wmma") && (configuration.cpu !== launch.cpu || configuration.waveSize !== 32))
    return undefined;
  return llcIfPossible(source, ["-O3", ...flagsOf(configuration)]);
}

export function problemOf(object: Uint8Array, launch: Launch, seed = 0): string | undefined {
  try {
    const [first] = run(object, { ...launch, cpu: undefined }, { seed }).differences;
    return first && `args[${first.argument}][${first.index}] is ${first.actual}, not ${first.expected}`;
  } catch (error) {
    return messageOf(error);
  }
}
