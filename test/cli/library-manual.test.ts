import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as library from "../../src/index.ts";

const examples = [...readFileSync("docs/library.md", "utf8").matchAll(/```js\n(.*?)```/gs)].map(([, code]) => code);

test.each(examples)("example %# prints what its comments say", (code) => {
  const printed = [];
  const body = code.replace(/import (.*) from "wavesmith"/, "const $1 = library");
  new Function("library", "console", body)(library, { log: (value) => printed.push(String(value)) });
  expect(printed).toEqual([...code.matchAll(/console\.log.*\/\/ (.*)/g)].map(([, text]) => text));
});
