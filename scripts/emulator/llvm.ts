/** What the scripts that compare the emulator's runs with LLVM's code share. */
import { execFileSync } from "node:child_process";

/** Each generation, in each of its wave sizes. */
export const CONFIGURATIONS = [
  ...["gfx600", "gfx700", "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942"].map((cpu) => ({ cpu, waveSize: 64 })),
  ...["gfx1010", "gfx1030", "gfx1100", "gfx1200"].flatMap((cpu) => [32, 64].map((waveSize) => ({ cpu, waveSize }))),
];

export type Configuration = (typeof CONFIGURATIONS)[number];

export const nameOf = ({ cpu, waveSize }: Configuration): string => `${cpu}/wave${waveSize}`;

export const flagsOf = ({ cpu, waveSize }: Configuration): string[] => [
  "-mtriple=amdgcn-amd-amdhsa",
  `-mcpu=${cpu}`,
  `-mattr=+wavefrontsize${waveSize}`,
];

/** Throws if `llc-19` cannot compile the source. */
export function llc(source: string | Uint8Array, flags: readonly string[], command = "llc-19"): Uint8Array {
  const options = { input: source, stdio: "pipe", maxBuffer: 2 ** 28 } as const;
  return new Uint8Array(execFileSync(command, [...flags, "-filetype=obj", "-o", "-"], options));
}

export function llcIfPossible(source: string | Uint8Array, flags: readonly string[]): Uint8Array | undefined {
  try {
    return llc(source, flags);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") throw error;
    return undefined;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
