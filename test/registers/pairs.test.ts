import { expect, test } from "vitest";
import { assemblyOf, execute, instructionsOf } from "./helpers.ts";

test("independent chains of arithmetic issue in pairs, whatever their order", () => {
  const [chains, steps] = [4, 12];
  const lines = Array.from({ length: chains }, (_, chain) => {
    const links = Array.from(
      { length: steps },
      (_, step) =>
        `%c${chain}.${step + 1} = ${step % 2 ? "fadd" : "fsub"} float %c${chain}.${step}, %c${(chain + 1) % chains}.0`,
    );
    return `${links.join("\n")}\n%r${chain + 1} = insertelement <4 x float> %r${chain}, float %c${chain}.${steps}, i32 ${chain}`;
  });
  const text = `define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
    %id = call i32 @llvm.amdgcn.workitem.id.x()
    %from = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %id
    %r0 = load <4 x float>, ptr addrspace(1) %from
    ${lines.map((_, chain) => `%c${chain}.0 = extractelement <4 x float> %r0, i32 ${chain}`).join("\n")}
    ${lines.join("\n")}
    %to = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
    store <4 x float> %r4, ptr addrspace(1) %to
    ret void
  }`;
  const pairs = instructionsOf(assemblyOf(text, { cpu: "gfx1100" }).code).filter((line) => line.startsWith("v_dual"));
  expect(pairs.length).toBeGreaterThanOrEqual((chains * steps) / 2 - 2);
  const input = new Int32Array(Float32Array.from({ length: 4 * 64 }, (_, index) => index).buffer);
  expect(execute(text, { cpu: "gfx1100" }, input.length, input)).toEqual([...input]);
});
