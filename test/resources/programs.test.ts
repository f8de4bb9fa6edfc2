/** `scripts/emulator/compare.ts --cases` runs these programs beside llc's code. Here they run beside each other. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { effectOptions } from "../../scripts/emulator/signatures.ts";
import { assemble, compile, recordEffects } from "../../src/index.ts";
import { readModule } from "../../src/ir/read.ts";
import { Source } from "../../src/support/diagnostics.ts";

const read = (name: string) => readFileSync(new URL(`programs/${name}`, import.meta.url), "utf8");

function effectsOf(name: string, flags: string, options = {}, edit = (assembly: string) => assembly) {
  const source = read(name);
  const [triple, cpu, features] = flags.split(" ").map((flag) => flag.split("=")[1]);
  const target = { triple, cpu, features };
  const assembly = compile(source, { ...target, verify: true, ...options }).code;
  const main = readModule(new Source(name, source)).functions.filter(({ name }) => name === "main");
  return recordEffects(assemble(edit(assembly), target).code, effectOptions(main[0], flags, source));
}

const cases = read("cases.tsv")
  .trim()
  .split("\n")
  .map((line) => line.split("\t"));

test.each(cases)("%s has the same effects with and without optimization: %s", (name, flags) => {
  const effects = effectsOf(name, flags);
  expect(effects.size).toBeGreaterThan(30);
  expect(effectsOf(name, flags, { optLevel: 0, globalIsel: true })).toEqual(effects);
});

test.each([
  ["swapped address registers", "pixel-registers.ll", /(image_gather4\S* \S+ \[\w+, \w+, )(\w+), (\w+)/, "$1$3, $2"],
  ["swapped halves of an address", "rays.ll", /(v_perm_b32 \w+), (\w+), (\w+)/, "$1, $3, $2"],
  ["a wrong offset", "pixel-registers.ll", /(buffer_store.*offset:)(\d+)/, "$1$2+4"],
  ["a wrong offset", "fat-pointers.ll", "offset:13", "offset:12"],
  ["missing helper lanes", "pixel-registers.ll", /s_wqm_b32 exec_lo, .*/g, "s_nop 0"],
  ["helper lanes that store", "pixel-registers.ll", /.*buffer_store.*/, "s_wqm_b32 exec_lo, exec_lo\n$&"],
])("the effects show %s in %s", (_, name, pattern, replacement) => {
  const flags = "-mtriple=amdgcn-amd-amdpal -mcpu=gfx1100";
  expect(effectsOf(name, flags, {}, (text) => text.replace(pattern, replacement))).not.toEqual(effectsOf(name, flags));
});
