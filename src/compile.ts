/** The driver: reads the input, takes each function in turn through the passes, and hands it to the output. */

import { computeLiveIns } from "./analysis/live-ins.ts";
import { ConstantKind } from "./ir/constants.ts";
import type { IrFunction, IrModule } from "./ir/module.ts";
import { readModule } from "./ir/read.ts";
import type { TargetOptions } from "./isa/target.ts";
import { type MachineFunction, Property } from "./mir/function.ts";
import { type CodeOptions, MachineModule } from "./mir/module.ts";
import { printFunction, printModuleDocument } from "./mir/text/printer.ts";
import { MirFile } from "./mir/text/reader.ts";
import { blameInput, resume } from "./mir-input.ts";
import { choosePasses, type PassChoice, TRANSLATOR } from "./pass-choice.ts";
import { InternalError, PassRunner, type PassTime, type RunOptions } from "./pass-runner.ts";
import { type ListedInstruction, Listing } from "./passes/emit/listing.ts";
import { ModuleEmitter } from "./passes/emit/module.ts";
import type { FunctionStats } from "./passes/emit/program.ts";
import { type ModulePlan, planModule } from "./passes/module/plan.ts";
import { foldOperands } from "./passes/optimize/fold-operands.ts";
import { translateFunction } from "./passes/translate/translate.ts";
import { fail, NO_POSITION, Source, withSource } from "./support/diagnostics.ts";
import { checkLimit, Limit } from "./support/limits.ts";

/** Assembly, a relocatable object, a loadable code object, machine IR as text, or nothing. */
export type OutputKind = "asm" | "obj" | "hsaco" | "mir" | "null";

export interface CompileOptions extends TargetOptions, PassChoice, RunOptions {
  /** What diagnostics call the input. */
  readonly fileName?: string;
  /** By default, the input is MIR if it starts as YAML does. */
  readonly language?: "ir" | "mir";
  /** `"asm"` by default. If the passes stop short of the end, any output but `"null"` is MIR. */
  readonly output?: OutputKind;
  /** 2 by default, which is the same as 1 and 3. */
  readonly optLevel?: 0 | 1 | 2 | 3;
  /** Keeps machine IR as LLVM 19's GlobalISel has it, at some cost to the code. The default with `runPass`. */
  readonly globalIsel?: boolean;
  /** If false, a function that cannot be selected is printed as MIR in the state that it reached. */
  readonly abortsSelection?: boolean;
  /** Whether to pair vector instructions where the processor can. True by default. */
  readonly dualIssue?: boolean;
  /** For a module that has no `amdhsa_code_object_version` flag. 5 by default. */
  readonly codeObjectVersion?: number;
  /** Fills the result's `listing`. */
  readonly listing?: boolean;
}

export interface CompileResult<Code extends string | Uint8Array = string | Uint8Array> {
  readonly code: Code;
  /** Each function's registers, memory and occupancy. Empty if the output is MIR. */
  readonly functions: readonly FunctionStats[];
  /** With `timePasses`: each pass, reading and emitting included, in the order of its first run. */
  readonly times: readonly PassTime[];
  /** With `listing`: each instruction of the assembly, in order. */
  readonly listing: readonly ListedInstruction[];
}

type Input = string | Uint8Array;
type BinaryOptions = CompileOptions & { readonly output: "obj" | "hsaco" } & { [Key in keyof PassChoice]?: undefined };
type TextOptions = CompileOptions & { readonly output?: "asm" | "mir" | "null" };

/** Compiles LLVM IR or MIR. Throws a `WavesmithError` if the input is invalid or unsupported. */
export function compile(input: Input, options?: TextOptions): CompileResult<string>;
export function compile(input: Input, options: BinaryOptions): CompileResult<Uint8Array>;
export function compile(input: Input, options: CompileOptions): CompileResult;
export function compile(input: Input, options: CompileOptions = {}): CompileResult {
  const source = new Source(options.fileName ?? "<input>", input);
  return withSource(source, () => compileSource(source, options));
}

interface Output {
  readonly stats?: readonly FunctionStats[];
  addFunction(fn: MachineFunction): void;
  finish(): string | Uint8Array;
}

function compileSource(source: Source, options: CompileOptions): CompileResult {
  const runner = new PassRunner(source, options);
  const isMir = (options.language ?? guessLanguage(source)) === "mir";
  const mir = isMir ? runner.step("read", undefined, () => new MirFile(source)) : undefined;
  const ir = mir?.ir ?? runner.step("read", undefined, () => readModule(source));
  const { triple = ir.triple, cpu, features } = options;
  const maxInstructions = Limit.Instructions + Limit.InstructionsPerByte * source.bytes.length;
  const module = new MachineModule(ir, { triple, cpu, features }, codeOptions(ir, options, maxInstructions));
  const { passes, isComplete } = choosePasses(options, module.options, isMir);

  const kind = options.output === "null" || isComplete ? (options.output ?? "asm") : "mir";
  const listing = options.listing ? new Listing(source) : undefined;
  const output = createOutput(kind, module, listing, () => mir?.irText ?? source.text());
  let instructions = 0;
  const finish = (fn: MachineFunction): void => {
    for (const pass of passes) {
      runner.run(pass, fn);
      checkLimit(fn.info.ir.position, instructions + fn.instLimit, maxInstructions, "machine instructions");
    }
    instructions += fn.instLimit;
    // The passes after allocation do not keep live-ins, but readers of MIR expect them.
    if (kind === "mir" && !isMir && fn.is(Property.Allocated)) computeLiveIns(fn);
    runner.step("emit", fn.info.name, () => output.addFunction(fn));
  };
  const emit = (): string | Uint8Array => runner.step("emit", undefined, () => output.finish());
  let plan: ModulePlan | undefined;
  const translate = (source: IrFunction): MachineFunction => {
    plan ??= runner.step("module", undefined, () => planModule(module));
    return runner.step(TRANSLATOR, source.name, () => translateFunction(module, plan as ModulePlan, source));
  };
  const fromIr = (): string | Uint8Array => {
    for (const source of ir.functions) {
      if (!source.body) continue;
      const fn = translate(source);
      runner.inspect(TRANSLATOR, fn);
      finish(fn);
    }
    return emit();
  };
  const fromMir = (file: MirFile): string | Uint8Array => {
    let count = 0;
    try {
      while (count < file.functionCount) {
        const fn = runner.step("read", undefined, () => file.readFunction(count, module));
        if (passes.some(({ run }) => run === foldOperands)) fn.properties |= Property.LooseSources;
        runner.verifyInput(fn);
        count++;
        if (kind !== "mir" && isComplete) resume(fn, passes[0], fn.info.ir.body && translate(fn.info.ir).info);
        finish(fn);
      }
      return emit();
    } catch (error) {
      if (!(error instanceof InternalError)) throw error;
      const again = new MirFile(source);
      for (let index = 0; index < count; index++) blameInput(again.readFunction(index, module), passes[0], error.pass);
      throw error;
    }
  };
  const code = mir ? fromMir(mir) : fromIr();
  return { code, functions: output.stats ?? [], times: runner.times, listing: listing?.instructions ?? [] };
}

/** No IR starts with a `#` comment or a document marker. */
function guessLanguage(source: Source): "ir" | "mir" {
  return /^\s*(#|---|name:)/.test(source.text(0, 256)) ? "mir" : "ir";
}

function codeOptions(ir: IrModule, options: CompileOptions, maxInstructions: number): CodeOptions {
  const {
    optLevel = 2,
    globalIsel = options.runPass !== undefined,
    abortsSelection = true,
    dualIssue = true,
    verify = false,
  } = options;
  if (![0, 1, 2, 3].includes(optLevel)) fail(NO_POSITION, `invalid optimization level '${optLevel}': use 0 to 3`);
  const flag = ir.flags.get("amdhsa_code_object_version");
  const isNumber = typeof flag === "object" && flag && "kind" in flag && flag.kind === ConstantKind.Integer;
  const codeObjectVersion = isNumber ? flag.low / 100 : (options.codeObjectVersion ?? 5);
  if (![4, 5, 6].includes(codeObjectVersion)) {
    fail(NO_POSITION, `unsupported code object version ${codeObjectVersion}: use 4, 5 or 6`);
  }
  return {
    optLevel: optLevel === 3 ? 2 : optLevel,
    globalIsel,
    abortsSelection,
    dualIssue,
    verify,
    codeObjectVersion,
    maxInstructions,
  };
}

function createOutput(
  kind: OutputKind,
  module: MachineModule,
  listing: Listing | undefined,
  irText: () => string,
): Output {
  switch (kind) {
    case "null":
      return { addFunction: () => {}, finish: () => "" };
    case "mir": {
      const documents = [printModuleDocument(irText())];
      return { addFunction: (fn) => documents.push(printFunction(fn)), finish: () => documents.join("") };
    }
    case "asm":
    case "obj":
    case "hsaco":
      return new ModuleEmitter(module, kind, listing);
    default:
      fail(NO_POSITION, `unsupported output '${kind}'`);
  }
}
