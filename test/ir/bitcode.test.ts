import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { describeModule, errorOf, read } from "./helpers.ts";
import { mutateBytes, seededRandom } from "./mutate.ts";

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

  test("a mutant is read, or refused with a byte offset", () => {
    const seed = fixture(`everything.${version}.bc`);
    const random = seededRandom(version);
    for (let count = 0; count < 1500; count++)
      expect(errorOf(mutateBytes(seed, random)) ?? "at byte 0: ").toMatch(/at byte \d+: /);
  });
});
