import { expect, test } from "vitest";
import { assemblyOf, execute } from "./helpers.ts";

const ROW_SHIFT_RIGHT_1 = 0x111;
const input = Int32Array.from({ length: 64 }, (_, lane) => Math.imul(lane + 1, 0x9e3779b9));

const operations = {
  add: ["add i32 %moved, %own", (a: number, b: number) => a + b],
  sub: ["sub i32 %own, %moved", (a: number, b: number) => b - a],
  and: ["and i32 %own, %moved", (a: number, b: number) => a & b],
  smin: ["call i32 @llvm.smin.i32(i32 %moved, i32 %own)", Math.min],
} as const;

test.each([
  ["add", 0, 15, false, true],
  ["add", 0, 5, false, true],
  ["add", 7, 15, false, false],
  ["add", 7, 15, true, true],
  ["sub", 0, 15, false, true],
  ["sub", 0, 5, true, false],
  ["and", -1, 5, false, true],
  ["and", -1, 5, true, true],
  ["and", 0, 5, false, false],
  ["smin", 0x7fffffff, 14, false, true],
] as const)("%s of a neighbour, with old value %d, banks %d and bound control %s", (name, old, banks, bound, folds) => {
  const [instruction, evaluate] = operations[name];
  const text = `define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
    %id = call i32 @llvm.amdgcn.workitem.id.x()
    %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
    %own = load i32, ptr addrspace(1) %from
    %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 ${old}, i32 %own, i32 ${ROW_SHIFT_RIGHT_1}, i32 15, i32 ${banks}, i1 ${bound})
    %result = ${instruction}
    %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
    store i32 %result, ptr addrspace(1) %to
    ret void
  }`;
  const expected = Array.from(input, (own, lane) => {
    const neighbour = lane % 16 > 0 ? input[lane - 1] : bound ? 0 : old;
    return evaluate(banks & (1 << ((lane % 16) >> 2)) ? neighbour : old, own) | 0;
  });
  for (const cpu of ["gfx803", "gfx1100"]) {
    expect(execute(text, { cpu }, 64, input)).toEqual(expected);
    expect(assemblyOf(text, { cpu }).code.includes("v_mov_b32_dpp")).toBe(!folds);
  }
});
