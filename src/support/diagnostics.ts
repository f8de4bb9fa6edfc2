/**
 * Errors in the user's input.
 *
 * Code anywhere calls `fail` with a byte offset. The public API catches that once, in `withSource`,
 * and turns the offset into a line and a column.
 */

/** A byte offset into the input. */
export type Position = number;

/** The position of something that the input does not spell, such as an option. */
export const NO_POSITION: Position = -1;

export interface Diagnostic {
  readonly file: string;
  /** From 1. Zero where the fault has no line: in an option, or in a binary file. */
  readonly line: number;
  readonly column: number;
  readonly message: string;
  /** The text of the line, where there is one. */
  readonly sourceLine?: string;
}

export function formatDiagnostic({ file, line, column, message }: Diagnostic): string {
  return `${file}${line > 0 ? `:${line}:${column}` : ""}: error: ${message}`;
}

/** What the public API throws for invalid or unsupported input. */
export class WavesmithError extends Error {
  override readonly name: string = "WavesmithError";

  constructor(readonly diagnostics: readonly Diagnostic[]) {
    super(diagnostics.map(formatDiagnostic).join("\n"));
  }
}

/** A fault in the input whose position has not been resolved to a line yet. */
export class InputError extends Error {
  constructor(
    readonly position: Position,
    message: string,
  ) {
    super(message);
  }
}

export function fail(position: Position, message: string): never {
  throw new InputError(position, message);
}

const NEWLINE = 10;
const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** An input file. Readers work on its UTF-8 bytes. */
export class Source {
  readonly bytes: Uint8Array;
  /** Set by the reader of a binary format. Faults in such a file are placed by their byte offset. */
  isBinary = false;
  private lineStarts: number[] | undefined;

  constructor(
    readonly name: string,
    contents: string | Uint8Array,
  ) {
    this.bytes = typeof contents === "string" ? encoder.encode(contents) : contents;
  }

  text(start: Position = 0, end: Position = this.bytes.length): string {
    return decoder.decode(this.bytes.subarray(start, end));
  }

  /** The line that holds `position`, counted from 1. */
  lineOf(position: Position): number {
    const starts = this.lines();
    let low = 0;
    for (let high = starts.length; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= position) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  diagnostic(position: Position, message: string): Diagnostic {
    if (position === NO_POSITION) return { file: this.name, line: 0, column: 0, message };
    if (this.isBinary) return { file: this.name, line: 0, column: 0, message: `at byte ${position}: ${message}` };
    const line = this.lineOf(position);
    const [start, end] = this.lines().slice(line - 1, line + 1);
    const column = this.text(start, position).length + 1;
    return { file: this.name, line, column, message, sourceLine: this.text(start, end).trimEnd() };
  }

  private lines(): number[] {
    if (this.lineStarts) return this.lineStarts;
    const starts = [0];
    for (let at = this.bytes.indexOf(NEWLINE); at >= 0; at = this.bytes.indexOf(NEWLINE, at + 1)) starts.push(at + 1);
    this.lineStarts = starts;
    return starts;
  }
}

/** Runs `work`, and reports what it finds wrong at its place in `source`. */
export function withSource<T>(source: Source, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) throw new WavesmithError([source.diagnostic(error.position, error.message)]);
    throw error;
  }
}
