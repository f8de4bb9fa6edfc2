/** What the web worker does for the page. Arguments and results are plain data. */
import {
  type CompileOptions,
  type CompileResult,
  compile,
  type Diagnostic,
  formatElement,
  type Pressure,
  parseLaunch,
  processorNames,
  run,
  type Statistics,
  WavesmithError,
} from "../src/index.ts";

const SHOWN_VALUES = 512;

export interface Input {
  readonly source: string;
  readonly options: Pick<CompileOptions, "cpu" | "features" | "optLevel">;
}

/** A function as one pass left it. */
export interface Snapshot {
  readonly pass: string;
  readonly body: string;
  readonly pressure: readonly Pressure[];
}

export interface ShownBuffer {
  readonly argument: number;
  readonly type: string;
  readonly length: number;
  readonly cells: readonly { readonly value: string; readonly expected: string | undefined }[];
}

export interface RunReport {
  readonly buffers: readonly ShownBuffer[];
  readonly isChecked: boolean;
  readonly differenceCount: number;
  readonly statistics: Statistics;
}

export function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof WavesmithError) return error.diagnostics;
  return [{ file: "wavesmith", line: 0, column: 0, message: error instanceof Error ? error.message : String(error) }];
}

/** Pasted kernels often state no triple, and only HSA gives them a descriptor to run from. */
function optionsOf({ source, options }: Input): Input["options"] & Pick<CompileOptions, "triple" | "fileName"> {
  const needsTriple = /\bamdgpu_kernel\b/.test(source) && !/^\s*target triple/m.test(source);
  return { ...options, triple: needsTriple ? "amdgcn-amd-amdhsa" : undefined, fileName: "source" };
}

export const jobs = {
  processors: (): string[][] => processorNames().filter(([name]) => name.startsWith("gfx")),

  assembly: (input: Input): CompileResult<string> => compile(input.source, { ...optionsOf(input), listing: true }),

  /** By function. */
  passes(input: Input): Map<string, Snapshot[]> {
    const functions = new Map<string, Snapshot[]>();
    try {
      compile(input.source, {
        ...optionsOf(input),
        output: "null",
        printAfterAll(text, { pass, functionName, pressure }) {
          const body = text.slice(text.indexOf("\n  bb."), text.lastIndexOf("\n...")).replace(/^ {2}/gm, "");
          const snapshot = { pass, body: `${body.trim()}\n`, pressure: pressure() };
          functions.set(functionName, [...(functions.get(functionName) ?? []), snapshot]);
        },
      });
    } catch (error) {
      // The passes before a failure are worth seeing, and the assembly job reports the failure itself.
      if (functions.size === 0) throw error;
    }
    return functions;
  },

  run(input: Input & { readonly launch: string }): RunReport {
    const launch = { ...parseLaunch(input.launch, "launch"), cpu: input.options.cpu };
    const { code } = compile(input.source, { ...optionsOf(input), output: "obj" });
    const { args, differences, statistics } = run(code, launch, {
      fileName: "kernel",
      launchName: "launch",
      launchText: input.launch,
    });
    const given = launch.args ?? [];
    const buffers = args.flatMap((result, argument) => {
      if (!("buffer" in given[argument])) return [];
      const { type, values } = result;
      const wrong = differences.filter((one) => one.argument === argument && one.index < SHOWN_VALUES);
      const expected = new Map(wrong.map((one) => [one.index, formatElement(type, one.expected)]));
      const cells = values
        .slice(0, SHOWN_VALUES)
        .map((value, index) => ({ value: formatElement(type, value), expected: expected.get(index) }));
      return { argument, type, length: values.length, cells };
    });
    const isChecked = given.some((argument) => "expect" in argument);
    return { buffers, isChecked, differenceCount: differences.length, statistics };
  },
};
