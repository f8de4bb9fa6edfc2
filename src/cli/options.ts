/** Command lines as LLVM's tools read them: `-` or `--` before any option, and its value after `=` or a space. */
import { didYouMean } from "../support/spelling.ts";
import { CommandError, readFile } from "./files.ts";
import type { Host } from "./host.ts";

export interface Option {
  /** A name for its value, or the values that it takes. Without one it is a switch, which may be set `=0` or `=1`. */
  readonly value?: string | readonly string[];
  /** Its value may follow its name directly, as in `-O2`. */
  readonly isJoined?: true;
  /** Options without help are accepted for `llc`'s sake, and change nothing. */
  readonly help?: string;
}

export type Options<Name extends string> = Readonly<Record<Name, Option>>;

const SWITCH_VALUES = ["1", "true", "0", "false"];
const MAX_RESPONSE_FILES = 1000;

export class Arguments<Name extends string> {
  readonly files: string[] = [];
  private readonly values = new Map<string, string[]>();

  constructor(args: readonly string[], options: Options<Name>) {
    const find = (name: string): Option | undefined =>
      Object.hasOwn(options, name) ? options[name as Name] : undefined;
    for (let at = 0; at < args.length; at++) {
      const arg = args[at];
      if (arg === "--") {
        this.files.push(...args.slice(at + 1));
        break;
      }
      let [, dashes, name, value] = /^(--?)([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
      if (!name) {
        this.files.push(arg);
        continue;
      }
      if (!find(name) && find(name[0])?.isJoined) [name, value] = [name[0], arg.slice(dashes.length + 1)];
      const option = find(name);
      if (!option) {
        const names = Object.keys(options).map((known) => dashes + known);
        throw new CommandError(`unknown option '${dashes}${name}'${didYouMean(dashes + name, names)}`);
      }
      value ??= option.value ? args[++at] : "1";
      checkValue(dashes + name, value, option);
      this.values.set(name, [...this.all(name as Name), value]);
    }
  }

  /** Every value given, in order. */
  all(name: Name): readonly string[] {
    return this.values.get(name) ?? [];
  }

  /** The last value given. */
  text(name: Name): string | undefined {
    return this.all(name).at(-1);
  }

  number(name: Name): number | undefined {
    return this.values.has(name) ? Number(this.text(name)) : undefined;
  }

  isOn(name: Name): boolean | undefined {
    const value = this.text(name);
    return value === undefined ? undefined : /^(1|true)$/i.test(value);
  }

  /** For a command that takes one input. */
  file(): string {
    if (this.files.length > 1) throw new CommandError(`expected one input file, not ${this.files.length}`);
    return this.files[0] ?? "-";
  }
}

function checkValue(spelling: string, value: string | undefined, { value: allowed }: Option): void {
  if (value === undefined) throw new CommandError(`'${spelling}' needs a value`);
  if (typeof allowed === "string" || (allowed ?? SWITCH_VALUES).includes(allowed ? value : value.toLowerCase())) return;
  throw new CommandError(`invalid value '${value}' for '${spelling}': use ${(allowed ?? SWITCH_VALUES).join(", ")}`);
}

/** Replaces each `@file` by the arguments in it, which blanks separate and quotes or backslashes protect. */
export function expandResponseFiles(args: readonly string[], host: Host): string[] {
  let files = 0;
  const expand = (arg: string): string[] => {
    if (!/^@[^@]/.test(arg)) return [arg.replace(/^@@/, "@")];
    if (++files > MAX_RESPONSE_FILES) throw new CommandError(`'${arg}' includes itself, or too many other files`);
    const words =
      new TextDecoder().decode(readFile(arg.slice(1), host)).match(/(?:\\.|"(?:\\.|[^"\\])*"|'[^']*'|\S)+/g) ?? [];
    const unescaped = (text: string): string => text.replace(/\\(.)/g, "$1");
    const unquoted = (word: string): string =>
      word.replace(
        /\\(.)|"((?:\\.|[^"\\])*)"|'([^']*)'/g,
        (_, one, double, single) => one ?? single ?? unescaped(double),
      );
    return words.map(unquoted).flatMap(expand);
  };
  return args.flatMap(expand);
}

export function optionsHelp(options: Options<string>): string {
  const rows = Object.entries(options).flatMap(([name, { value, isJoined, help }]) => {
    const shown = typeof value === "object" ? value.join("|") : value;
    return help ? [[`-${name}${shown ? `${isJoined ? "" : name.length > 1 ? "=" : " "}${shown}` : ""}`, help]] : [];
  });
  const width = Math.max(...rows.map(([spelling]) => spelling.length));
  return rows.map(([spelling, help]) => `  ${spelling.padEnd(width)}  ${help}\n`).join("");
}
