import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";

test("selected MIR with more scalar sources than the constant bus carries compiles on", () => {
  const text = `define amdgpu_ps float @f(float inreg %a, float inreg %b, float inreg %c) {
    %r = call float @llvm.fma.f32(float %a, float %b, float %c)
    ret float %r
  }`;
  const options = { triple: "amdgcn--", cpu: "gfx900", verify: true };
  const { code } = compile(text, { ...options, stopAfter: "instruction-select" });
  const instructions = (assembly) => assembly.match(/^\t[sv]_.*/gm);
  expect(instructions(compile(code, { ...options, startAfter: "instruction-select" }).code)).toEqual(
    instructions(compile(text, options).code),
  );
});
