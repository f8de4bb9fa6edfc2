/** What a command sees of the world. A process gives it the standard streams; a worker gives it one request. */
import { fstatSync, readSync, writeSync } from "node:fs";
import { Limit } from "../support/limits.ts";

export interface Host {
  /** What relative paths start from. */
  readonly directory: string;
  readInput(): Uint8Array;
  /** Standard output. */
  write(data: string | Uint8Array): void;
  /** Standard error. */
  report(text: string): void;
  /** Whether a person is watching the reports. */
  isTerminal(): boolean;
  hasColors(): boolean;
  /** Set where a command must end before anything else can happen, so that it cannot leave a server running. */
  readonly isWorker?: true;
  /** Told the size of the input, if the command has just one. */
  expectInput?(bytes: number): void;
}

/** Returns the exit status. */
export type Command = (args: readonly string[], host: Host, load: LoadCommand) => number;

export type LoadCommand = (name: string) => Command;

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Repeats a call on a descriptor that some other program has made non-blocking. */
function patiently(call: () => number): number {
  for (;;) {
    try {
      return call();
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** Reads what is there, waiting for at least a byte. Empty at the end. */
export function readSome(descriptor: number, most = 1 << 16): Buffer {
  const chunk = Buffer.allocUnsafe(most);
  return chunk.subarray(
    0,
    patiently(() => readSync(descriptor, chunk)),
  );
}

/** Stops once it is past the limit on input, since a pipe or a device may never end. */
export function readAll(descriptor: number): Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  let chunk = readSome(descriptor, Math.min(fstatSync(descriptor).size, Limit.InputBytes) + 1);
  for (; chunk.length > 0 && size <= Limit.InputBytes; chunk = readSome(descriptor)) {
    // A pipe may fill little of each chunk.
    chunks.push(size > 0 ? Buffer.from(chunk) : chunk);
    size += chunk.length;
  }
  return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
}

/** A reader that has gone away is no error. */
export function writeAll(descriptor: number, data: string | Uint8Array): void {
  const bytes = typeof data === "string" ? Buffer.from(data) : data;
  try {
    for (let at = 0; at < bytes.length; ) at += patiently(() => writeSync(descriptor, bytes, at));
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error;
  }
}

/** Uses the descriptors directly: Node's streams take longer to set up than a small compilation. */
export const processHost: Host = {
  directory: ".",
  readInput: () => readAll(0),
  write: (data) => writeAll(1, data),
  report: (text) => writeAll(2, text),
  isTerminal: () => process.stderr.isTTY === true,
  hasColors: () => process.stderr.isTTY === true && process.stderr.hasColors(),
};
