/**
 * Loads a bundle through V8's code cache, which saves parsing and compiling it on every start.
 *
 * A cache suits only one build of Node, so it is made on first use, in the user's cache folder. It only ever saves
 * time: if it cannot be read or written, the bundle is compiled as usual.
 */
import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { replaceFile } from "./files.ts";

/** A cache is made under certain flags, and is refused under others. */
let flagsSuffix = "";

function setFlags(flags: string): void {
  // Loading this module takes some milliseconds, which a small compilation cannot spare.
  const v8: typeof import("node:v8") = require("node:v8");
  v8.setFlagsFromString(flags);
}

/** Below this many bytes of input, a run ends before V8's optimizer starts. */
const SMALL_INPUT = 12_000;

/** V8's optimizer expects a long life. For a process that compiles one file, it should work quickly, and inline only accessors. */
export function tuneForOneInput(bytes: number): void {
  if (bytes < SMALL_INPUT || flagsSuffix) return;
  setFlags(
    "--max-inlined-bytecode-size=30 --max-inlined-bytecode-size-cumulative=0 --no-turbo-loop-peeling --no-turbo-escape --no-turbo-load-elimination",
  );
  flagsSuffix = "-tuned";
}

function cacheFolder(): string | undefined {
  const { WAVESMITH_CACHE: chosen, XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
  if (chosen !== undefined) return chosen || undefined;
  const base = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
  return base ? join(base, "wavesmith") : undefined;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** One file for each installation and version of Node, so a new build takes the place of the old. */
function cacheName(path: string): string {
  let hash = 0;
  for (let at = 0; at < path.length; at++) hash = (Math.imul(hash, 31) + path.charCodeAt(at)) >>> 0;
  return `${basename(path, ".cjs")}-${hash.toString(16)}-${process.version}-${process.arch}${flagsSuffix}`;
}

/** Compiles every function now, so that the cache does not depend on what the first run happened to call. */
function compileEagerly(source: string, filename: string): Script {
  setFlags("--no-lazy");
  try {
    return new Script(source, { filename });
  } finally {
    setFlags("--lazy");
  }
}

function compile(source: string, filename: string): Script {
  const folder = cacheFolder();
  if (!folder) return new Script(source, { filename });
  const file = join(folder, cacheName(filename));
  // V8 itself checks only the source's length.
  const stamp = Buffer.from(`${filename} ${statSync(filename).ctimeMs}\n`.padEnd(1024));
  const cache = attempt(() => readFileSync(file));
  if (cache && stamp.equals(cache.subarray(0, stamp.length))) {
    const script = new Script(source, { filename, cachedData: cache.subarray(stamp.length) });
    // V8 has now compiled the source lazily and would reuse that, so the next run makes the new cache.
    if (script.cachedDataRejected) attempt(() => rmSync(file));
    return script;
  }
  const cached = attempt(() => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const script = compileEagerly(source, filename);
    replaceFile(file, Buffer.concat([stamp, script.createCachedData()]));
    return script;
  });
  return cached ?? new Script(source, { filename });
}

const bundles = new Map<string, unknown>();

/** Like `require`, for the bundles in `dist/`, which hold only ASCII. */
export function loadBundle(path: string): unknown {
  if (!bundles.has(path)) {
    const module = { exports: {} };
    const load = (name: string): unknown => (name[0] === "." ? loadBundle(join(dirname(path), name)) : require(name));
    const source = `(function (module, exports, require, __dirname) {${readFileSync(path, "latin1")}\n})`;
    compile(source, path).runInThisContext()(module, module.exports, load, dirname(path));
    bundles.set(path, module.exports);
  }
  return bundles.get(path);
}
