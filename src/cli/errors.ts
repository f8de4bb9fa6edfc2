/** How faults are shown, and the exit status of each kind. */
import { type Diagnostic, WavesmithError } from "../support/diagnostics.ts";
import { CommandError } from "./files.ts";
import type { Host } from "./host.ts";

export enum Status {
  Success = 0,
  /** The input or the command line is at fault. */
  Refused = 1,
  /** Wavesmith is at fault. */
  InternalError = 70,
}

enum Style {
  Bold = "1",
  Error = "1;31",
  Caret = "1;32",
}

/** Most characters of a source line to show on either side of the caret. */
const CONTEXT = 100;

const painter =
  (host: Host) =>
  (style: Style, text: string): string =>
    host.hasColors() ? `\x1b[${style}m${text}\x1b[0m` : text;

export function reportDiagnostics(diagnostics: readonly Diagnostic[], host: Host): Status {
  const paint = painter(host);
  const printable = (text: string): string => text.replace(/[^\P{Cc}\t\n]/gu, "?");
  const texts = diagnostics.map(({ file, line, column, message, sourceLine }) => {
    const place = line > 0 ? `${file}:${line}:${column}:` : `${file}:`;
    const heading = `${paint(Style.Bold, place)} ${paint(Style.Error, "error:")} ${paint(Style.Bold, printable(message))}\n`;
    if (!sourceLine) return heading;
    const start = Math.max(column - 1 - CONTEXT, 0);
    const indent = sourceLine.slice(start, column - 1).replace(/[^\t]/g, " ");
    return `${heading}${printable(sourceLine.slice(start, column + CONTEXT))}\n${indent}${paint(Style.Caret, "^")}\n`;
  });
  if (texts.length === 0) return Status.Success;
  host.report(texts.join(""));
  return Status.Refused;
}

/** Runs `work`, and reports what it throws. */
export function reporting(host: Host, work: () => Status): Status {
  try {
    return work();
  } catch (error) {
    if (error instanceof WavesmithError) return reportDiagnostics(error.diagnostics, host);
    if (error instanceof CommandError) {
      return reportDiagnostics([{ file: "wavesmith", line: 0, column: 0, message: error.message }], host);
    }
    const { message, cause, stack } = error instanceof Error ? error : new Error(String(error));
    const trace = process.env.WAVESMITH_TRACE
      ? cause instanceof Error
        ? cause.stack
        : stack
      : "This is a fault in Wavesmith, not in the input. Set WAVESMITH_TRACE=1 to see where.";
    host.report(`wavesmith: ${message.startsWith("internal error") ? "" : "internal error: "}${message}\n${trace}\n`);
    return Status.InternalError;
  }
}
