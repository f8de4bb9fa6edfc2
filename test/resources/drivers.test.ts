import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";

const SOURCE = `@ring = external addrspace(3) global [0 x i32], align 65536
@scratch = external addrspace(3) global [300 x i32], align 4
define amdgpu_cs void @main(i32 inreg %a, i32 inreg %b, i32 %value) {
  store volatile i32 %value, ptr addrspace(3) @ring
  store volatile i32 %value, ptr addrspace(3) @scratch
  ret void
}`;

test("Mesa places a shader's external LDS variables", () => {
  const { code, functions } = compile(SOURCE, { triple: "amdgcn-mesa-mesa3d", cpu: "gfx1030", verify: true });
  expect(code).toContain(".amdgpu_lds ring, 0, 65536");
  expect(code).toContain(".amdgpu_lds scratch, 1200, 4");
  expect(code.match(/\w+@abs32@lo/g)).toEqual(["scratch@abs32@lo"]);
  expect(functions[0].ldsSize).toBe(0);
});

test("PAL gets the size of LDS, and counts user SGPRs itself", () => {
  const { code } = compile(SOURCE.replace("65536", "4"), { triple: "amdgcn-amd-amdpal", cpu: "gfx1030" });
  expect(code).toMatch(/COMPUTE_PGM_RSRC2\)'?: 0x18000\b/);
});
