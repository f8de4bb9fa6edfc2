import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { command as llc } from "../../src/cli/commands/llc.ts";
import { command as mc } from "../../src/cli/commands/mc.ts";
import { command as run } from "../../src/cli/commands/run.ts";
import { dispatch } from "../../src/cli/dispatch.ts";
import { cases } from "./cases.ts";

const directory = mkdtempSync(join(tmpdir(), "wavesmith-"));
afterAll(() => rmSync(directory, { recursive: true }));

test.each(Object.entries(cases).filter(([, { isSlow }]) => !isSlow))("%s", (_, { command, input, launch, error }) => {
  let report = "";
  const host = {
    directory,
    readInput: () => Buffer.from(input()),
    write: () => {},
    report: (text) => (report += text),
    isTerminal: () => false,
    hasColors: () => false,
  };
  writeFileSync(join(directory, "launch.json"), JSON.stringify(launch ?? {}));
  const args = [...command.split(" "), ...(launch ? ["--launch", "launch.json"] : [])];
  const status = dispatch(args, host, (name) => ({ llc, mc, run })[name]);
  expect(report).toMatch(error ?? /^$/);
  expect(status).toBe(error ? 1 : 0);
});
