import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { assemble, compile, disassemble, parseLaunch, run } from "../../src/index.ts";

const OPTIONS = { triple: "amdgcn-amd-amdhsa", cpu: "gfx1100" };
const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
const toMir = (ir) => compile(ir, { ...OPTIONS, stopAfter: "legalizer" }).code as string;
const fromMir = (mir) => compile(mir, { ...OPTIONS, startAfter: "legalizer" }).code;
const toAssembly = (ir) => compile(ir, OPTIONS).code;

const FORMS = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "a byte-order mark": (text) => `\ufeff${text}`,
  "no last newline": (text) => text.trimEnd(),
  "trailing blanks": (text) => text.replaceAll("\n", " \t\n"),
  "no-break spaces": (text) => text.replaceAll(" ", "\u00a0"),
  tabs: (text) => text.replace(/(?<=[,=]) /g, "\t"),
};

describe.each([
  ["IR", () => example("saxpy.ll"), toAssembly],
  ["MIR", () => toMir(example("saxpy.ll")), fromMir],
  ["assembly", () => toAssembly(example("saxpy.ll")), (text) => assemble(text).code],
  ["a launch", () => example("saxpy.json"), (text) => parseLaunch(text)],
])("%s reads the same", (_, make, read) => {
  test.each(Object.entries(FORMS))("with %s", (_, change) => {
    const text = make();
    expect(read(change(text))).toEqual(read(text));
  });
});

test.each(["größe x", "a;b", "a\\0Ab", "a\\22b", "true", "1e5", "a: b #c", "v0", "a\u00a0b", ".Lx", "__proto__"])(
  "the name %j stays text in assembly, metadata and MIR",
  (name) => {
    const ir = `@"${name}.g" = protected addrspace(1) global i32 7
define amdgpu_kernel void @"${name}"(ptr addrspace(1) %"${name}") {
  %v = load i32, ptr addrspace(1) @"${name}.g"
  store i32 %v, ptr addrspace(1) %"${name}"
  ret void
}`;
    const object = compile(ir, { ...OPTIONS, output: "obj" }).code;
    expect(run(object, { block: [1], args: [{ buffer: 1, type: "i32" }] }).args[0].values).toEqual([7]);
    expect(disassemble(assemble(toAssembly(ir)).code)).toBe(disassemble(object));
    expect(fromMir(toMir(ir))).toBe(toAssembly(ir));
  },
);
