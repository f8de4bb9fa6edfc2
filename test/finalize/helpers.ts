import { compile } from "../../src/index.ts";

export interface Setting {
  readonly cpu: string;
  readonly features?: string;
}

/** A function's instructions after a pass, less the implicit operands that most have. Blocks start at `bb.N:` lines. */
export function after(pass: string, { cpu, features }: Setting, lines: readonly string[]): string[] {
  const body = lines.map((line) => (line.startsWith("bb.") ? `  ${line}` : `    ${line}`)).join("\n");
  const mir = `---\nname: f\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n${body}\n...\n`;
  const { code } = compile(mir, { cpu, features, runPass: pass, globalIsel: false, verify: true });
  return code
    .slice(code.indexOf("bb.0:"))
    .split("\n")
    .map((line) => line.trim().replace(/,? implicit(-def)? .*/, ""))
    .filter((line) => !/^($|bb\.|successors|\.\.\.)/.test(line));
}

export const FLOAT = "implicit $mode, implicit $exec";

export const registers = (prefix: string, first: number, count: number) =>
  `$${Array.from({ length: count }, (_, index) => `${prefix}gpr${first + index}`).join("_")}`;
