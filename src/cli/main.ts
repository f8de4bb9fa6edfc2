#!/usr/bin/env node
/** The executable. It is kept small, since all of it is parsed on every start. */
import { basename, join } from "node:path";
import { loadBundle, tuneForOneInput } from "./code-cache.ts";
import { dispatch } from "./dispatch.ts";
import { type Command, processHost, readSome } from "./host.ts";
import { serve } from "./worker.ts";

const WORKER_FLAG = /^--?persistent_worker$/;

const load = (name: string): Command =>
  (loadBundle(join(__dirname, "commands", `${name}.cjs`)) as { command: Command }).command;

const [, program, ...words] = process.argv;
const args = /^llc(-\d+)?(\.\w+)?$/.test(basename(program)) ? ["llc", ...words] : words;
const startup = args.filter((arg) => !WORKER_FLAG.test(arg));
if (startup.length < args.length) serve(startup, () => readSome(0), processHost, load);
else process.exitCode = dispatch(args, { ...processHost, expectInput: tuneForOneInput }, load);
