/** What a command sees of the world. A process gives it the standard streams; a worker gives it one request. */
import { readSync, writeSync } from "node:fs";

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
export type Command = (args: readonly string[], host: Host) => number;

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
export function readSome(descriptor: number): Buffer {
  const chunk = Buffer.allocUnsafe(1 << 16);
  return chunk.subarray(
    0,
    patiently(() => readSync(descriptor, chunk)),
  );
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
  readInput() {
    const chunks: Buffer[] = [];
    for (let chunk = readSome(0); chunk.length > 0; chunk = readSome(0)) chunks.push(chunk);
    return Buffer.concat(chunks);
  },
  write: (data) => writeAll(1, data),
  report: (text) => writeAll(2, text),
  isTerminal: () => process.stderr.isTTY === true,
  hasColors: () => process.stderr.isTTY === true && process.stderr.hasColors(),
};
