import { NO_POSITION, type Position, type Source } from "../support/diagnostics.ts";
import { checkLimit, Limit } from "../support/limits.ts";
import { isBitcode, readBitcode } from "./bitcode/module.ts";
import { checkModule } from "./check/module.ts";
import type { IrModule } from "./module.ts";
import { readText } from "./text/module.ts";

/**
 * Reads and checks a module of LLVM IR: a file of text or bitcode, or the text in part of a file.
 * Calls `fail` for what is invalid or unsupported.
 */
export function readModule(source: Source, start: Position = 0, end: Position = source.bytes.length): IrModule {
  checkLimit(NO_POSITION, end, Limit.InputBytes, "bytes of input");
  source.isBinary = isBitcode(source.bytes);
  const module = source.isBinary ? readBitcode(source.bytes) : readText(source, start, end);
  checkModule(module);
  return module;
}
