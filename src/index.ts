export { type AssembleOptions, type AssembleResult, assemble } from "./assemble.ts";
export { type CompileOptions, type CompileResult, compile, type OutputKind } from "./compile.ts";
export { type DisassembleOptions, disassemble } from "./disassemble.ts";
export { passNames } from "./pass-choice.ts";
export { InternalError, type PassTime } from "./pass-runner.ts";
export type { FunctionStats } from "./passes/emit/program.ts";
export { type Diagnostic, WavesmithError } from "./support/diagnostics.ts";
