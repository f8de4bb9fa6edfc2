/** The files that a comparing script works on, each with its `llc` flags. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { CompileOptions } from "../src/index.ts";

export interface Case {
  readonly file: string;
  readonly flags: readonly string[];
}

interface Choice {
  /** For every case. */
  readonly flags?: string;
  /** A file of lines `file<TAB>flags`, with files relative to the first path. */
  readonly cases?: string;
  /** Chooses among `file flags`. */
  readonly only?: string;
}

/** A file named NAME.gfx1100.ll gives its own `-mcpu`. */
export function listCases(paths: readonly string[], { flags = "", cases, only = "" }: Choice): Case[] {
  const rows = cases
    ? readFileSync(cases, "utf8")
        .trim()
        .split(/\r?\n/)
        .map((line) => [join(paths[0], line.split("\t")[0]), line.split("\t")[1]])
    : paths
        .flatMap((path) => (statSync(path).isDirectory() ? readdirSync(path).map((file) => join(path, file)) : [path]))
        .filter((file) => file.endsWith(".ll"))
        .map((file) => [file, /\.(gfx\w+)\.ll$/.exec(file)?.[1].replace(/^/, "-mcpu=") ?? ""]);
  return rows
    .filter((row) => new RegExp(only).test(row.join(" ")))
    .map(([file, own]) => ({ file, flags: `${own} ${flags}`.split(" ").filter(Boolean) }));
}

export function optionsOf(flags: readonly string[]): Omit<CompileOptions, "output"> {
  const line = flags.join(" ");
  const all = (name: string): string[] => [...line.matchAll(new RegExp(`-${name}[= ](\\S+)`, "g"))].map((m) => m[1]);
  return {
    triple: all("mtriple").at(-1),
    cpu: all("mcpu").at(-1),
    features: all("mattr").join(","),
    optLevel: Number(/-O(\d)/.exec(line)?.[1] ?? 2) as 0 | 1 | 2 | 3,
    globalIsel: /-global-isel(=1)?( |$)/.test(line),
  };
}
