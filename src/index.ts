export { type Diagnostic, WavesmithError } from "./support/diagnostics.ts";
