/** Bazel's JSON worker protocol: one warm process serves many command lines. */
import { resolve } from "node:path";
import { dispatch } from "./dispatch.ts";
import type { Host, LoadCommand } from "./host.ts";

interface Response {
  readonly exitCode: number;
  readonly output: string;
  readonly requestId: number;
}

const [QUOTE, BACKSLASH, OPEN, CLOSE, NEWLINE] = [34, 92, 123, 125, 10];

/** Cuts a stream into JSON objects, which may span lines. Anything else is cut at the end of its line. */
export function* splitRequests(read: () => Uint8Array): Generator<string> {
  let pieces: Uint8Array[] = [];
  let depth = 0;
  let isInString = false;
  let isEscaped = false;
  for (let chunk = read(); chunk.length > 0; chunk = read()) {
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      // No string holds a line break, so one that does has lost its closing quote.
      let isEnd = byte === NEWLINE && (depth === 0 || isInString);
      if (isEscaped) isEscaped = false;
      else if (isInString) [isEscaped, isInString] = [byte === BACKSLASH, byte !== QUOTE];
      else if (byte === QUOTE) isInString = true;
      else if (byte === OPEN) depth++;
      else if (byte === CLOSE) isEnd = --depth <= 0;
      if (!isEnd) continue;
      yield Buffer.concat([...pieces, chunk.subarray(start, at + 1)]).toString();
      [pieces, start, depth, isInString] = [[], at + 1, 0, false];
    }
    pieces.push(chunk.subarray(start));
  }
  yield Buffer.concat(pieces).toString();
}

export function respond(text: string, startup: readonly string[], load: LoadCommand): Response {
  let request: { arguments?: unknown; requestId?: unknown; sandboxDir?: unknown };
  try {
    request = JSON.parse(text) ?? {};
  } catch (error) {
    return { exitCode: 1, output: `wavesmith: error: invalid request: ${(error as Error).message}\n`, requestId: 0 };
  }
  const { arguments: args = [], sandboxDir = "" } = request;
  const requestId = Number(request.requestId ?? 0) || 0;
  if (!Array.isArray(args) || args.some((arg) => typeof arg !== "string") || typeof sandboxDir !== "string") {
    const output =
      "wavesmith: error: invalid request: 'arguments' must be a list of strings, and 'sandboxDir' a string\n";
    return { exitCode: 1, output, requestId };
  }
  let output = "";
  const refuse = (cause: string): never => {
    throw Object.assign(new Error(cause), { code: "ENOTSUP" });
  };
  const host: Host = {
    isWorker: true,
    directory: resolve(sandboxDir),
    readInput: () => refuse("a worker takes its input from files"),
    write: (data) => {
      output += typeof data === "string" ? data : refuse("a response holds only text, so name a file with -o");
    },
    report: (message) => {
      output += message;
    },
    isTerminal: () => false,
    hasColors: () => false,
  };
  return { exitCode: dispatch([...startup, ...args], host, load), output, requestId };
}

/** Serves until the input ends. `startup` goes in front of each request's arguments. */
export function serve(startup: readonly string[], read: () => Uint8Array, host: Host, load: LoadCommand): void {
  for (const text of splitRequests(read)) {
    if (text.trim() !== "") host.write(`${JSON.stringify(respond(text.trim(), startup, load))}\n`);
  }
}
