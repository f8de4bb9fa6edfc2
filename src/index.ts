export { type CompileOptions, type CompileResult, compile, type OutputKind } from "./compile.ts";
export { passNames } from "./pass-choice.ts";
export { InternalError, type PassTime } from "./pass-runner.ts";
export { type Diagnostic, WavesmithError } from "./support/diagnostics.ts";
