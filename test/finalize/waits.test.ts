import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { execute, instructionsOf } from "../registers/helpers.ts";
import { after, FLOAT, registers } from "./helpers.ts";

const load = (to: number) => `$vgpr${to} = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec`;
const use = (from: number) => `$vgpr9 = V_MOV_B32_e32 $vgpr${from}, implicit $exec`;
const waits = (lines: string[]) =>
  after("si-insert-waitcnts", { cpu: "gfx1200" }, lines).filter((line) => line.startsWith("S_WAIT"));

test("a wait leaves later loads unfinished", () => {
  expect(waits([load(2), load(3), load(4), use(3), use(2), use(4)])).toEqual(["S_WAIT_LOADCNT 1", "S_WAIT_LOADCNT 0"]);
});

test("a load from the last trip of a loop is waited for", () => {
  const lines = ["bb.1:", use(2), load(2), load(3), "S_CBRANCH_SCC0 %bb.1, implicit $scc", "bb.2:", "S_ENDPGM 0"];
  expect(waits(lines)[0]).toBe("S_WAIT_LOADCNT 1");
});

test("an image's size is waited for, although no memory is read", () => {
  const query = `$vgpr2 = IMAGE_GET_RESINFO_V1_V1_gfx12 $vgpr0, ${registers("s", 0, 8)}, 1, 0, 0, 0, 0, 0, implicit $exec`;
  expect(waits([query, use(2)])).toEqual(["S_WAIT_LOADCNT 0"]);
});

test("a barrier in a callable function uses only the processor's counters", () => {
  const text = `define void @f(ptr addrspace(1) %p) {
    store i32 1, ptr addrspace(1) %p
    call void @llvm.amdgcn.s.barrier()
    ret void
  }`;
  const waitsOn = (cpu: string) => instructionsOf(compile(text, { cpu }).code).filter((line) => /^s_wait/.test(line));
  expect(waitsOn("gfx701")).toEqual(["s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)", "s_waitcnt vmcnt(0)"]);
  expect(waitsOn("gfx1100")).toContain("s_waitcnt_vscnt null, 0x0");
});

test("a clause holds loads from one base", () => {
  const lines = after("si-insert-hard-clauses", { cpu: "gfx1030" }, [load(2), load(3), load(4), use(2), load(5)]);
  expect(lines.filter((line) => line.startsWith("S_CLAUSE"))).toEqual(["S_CLAUSE 2"]);
});

test("the rounding mode is set for a truncation, and set back on every path to an addition", () => {
  const lines = after("si-mode-register", { cpu: "gfx900" }, [
    "S_CBRANCH_SCC0 %bb.2, implicit $scc",
    "bb.1:",
    `$vgpr1 = FPTRUNC_DOWNWARD_PSEUDO $vgpr0, ${FLOAT}`,
    "bb.2:",
    `$vgpr2 = V_ADD_F32_e32 $vgpr0, $vgpr0, ${FLOAT}`,
    `$vgpr2 = V_ADD_F16_e32 $vgpr1, $vgpr1, ${FLOAT}`,
  ]);
  expect(lines.slice(1)).toEqual([
    "S_SETREG_IMM32_B32 1, 193",
    "$vgpr1 = V_CVT_F16_F32_e32 $vgpr0",
    "$vgpr2 = V_ADD_F32_e32 $vgpr0, $vgpr0",
    "S_SETREG_IMM32_B32 0, 193",
    "$vgpr2 = V_ADD_F16_e32 $vgpr1, $vgpr1",
  ]);
});

test.each([
  ["upward", 0x3c01],
  ["downward", 0x3c00],
  ["towardzero", 0x3c00],
  ["tonearest", 0x3c01],
])("llvm.fptrunc.round rounds %s, and leaves later arithmetic alone", (direction, expected) => {
  const text = `define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
    %x = load float, ptr addrspace(1) %in
    %directed = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.${direction}")
    %nearest = fptrunc float %x to half
    %one = insertelement <2 x half> poison, half %directed, i32 0
    %both = insertelement <2 x half> %one, half %nearest, i32 1
    store <2 x half> %both, ptr addrspace(1) %out
    ret void
  }`;
  const input = new Int32Array(Float32Array.of(1 + 0.75 / 1024).buffer);
  expect(execute(text, { cpu: "gfx1030" }, 1, input, [1])).toEqual([0x3c010000 | expected]);
});
