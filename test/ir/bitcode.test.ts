import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { describeModule, errorOf, read } from "./helpers.ts";

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

describe.each([19, 22])("bitcode of LLVM %i", (version) => {
  test.each(["everything", "debug"])("%s.ll reads the same as its text", (name) => {
    expect(describeModule(read(fixture(`${name}.${version}.bc`)))).toEqual(describeModule(read(fixture(`${name}.ll`))));
  });

  test("a file that is cut short is refused", () => {
    expect(errorOf(fixture(`everything.${version}.bc`).subarray(0, 1000))).toMatch(
      /^in\.ll: error: at byte \d+: .*ends too early/,
    );
  });
});
