import type { Position, Source } from "../support/diagnostics.ts";
import type { IrModule } from "./module.ts";
import { readText } from "./text/module.ts";

/** Reads a module of LLVM IR from a file or from part of one. Calls `fail` for what is invalid or unsupported. */
export function readModule(source: Source, start: Position = 0, end: Position = source.bytes.length): IrModule {
  return readText(source, start, end);
}
