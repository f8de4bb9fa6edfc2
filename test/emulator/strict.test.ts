import { expect, test } from "vitest";
import { runBody, type Setup } from "./kernel.ts";

const POINTER =
  "s_load_dwordx2 s[4:5], s[0:1], 0; s_waitcnt lgkmcnt(0); v_mov_b32 v4, s4; v_mov_b32 v5, s5; v_lshlrev_b32 v6, 2, v0;";
const LOAD = (n) => `global_load_dword v${n}, v[4:5], off;`;
const USE = "v_mov_b32 v9, v1";
const SHARED = "s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v7, s9;";

const attempt = (body: string, setup: Setup = {}) =>
  runBody(POINTER + body, { args: [{ buffer: 10, type: "i32" }], lds: 16, ...setup });

// biome-ignore format: a table
const FAULTS: [body: string, message: string, setup?: Setup][] = [
  [`${LOAD(1)} ${USE}`, "reads v1 without waiting for vmcnt(0)"],
  [`${LOAD(1)} v_mov_b32 v1, 0`, "overwrites v1 without waiting for vmcnt(0)"],
  [`${LOAD(1)} ${LOAD(2)} s_waitcnt vmcnt(2); ${USE}`, "vmcnt(1)"],
  [`${LOAD(1)} global_store_dword v[4:5], v0, off; s_waitcnt vmcnt(1); ${USE}`, "vmcnt(0)", { cpu: "gfx1030" }],
  [`${LOAD(1)} ${LOAD(1)}`, "overwrites v1 without waiting for loadcnt(0)", { cpu: "gfx1200" }],
  ["s_load_dword s8, s[4:5], 0; s_load_dword s9, s[4:5], 4; s_waitcnt lgkmcnt(1); s_mov_b32 s10, s8", "reads s8 without waiting for lgkmcnt(0)"],
  [`ds_read_b32 v1, v6; s_load_dword s9, s[4:5], 4; s_waitcnt lgkmcnt(1); ${USE}`, "lgkmcnt(0)"],
  [`ds_read_b32 v1, v6; s_wait_kmcnt 0; ${USE}`, "dscnt(0)", { cpu: "gfx1200" }],
  [`${SHARED} flat_load_dword v1, v[6:7]; s_waitcnt vmcnt(0); ${USE}`, "lgkmcnt(0)"],
  ["s_mov_b64 s[6:7], -1; buffer_store_dword v1, off, s[4:7], 0; v_mov_b32 v1, 0", "expcnt(0)", { cpu: "gfx600" }],
  ["s_load_dword s8, s[4:5], 0; s_cbranch_vccz 0", "reads vccz without waiting", { cpu: "gfx700" }],
  ["v_mov_b32 v6, 0; ds_write_b32 v6, v0; s_barrier; ds_read_b32 v1, v6", "races with wave 0, which passed the barrier without waiting for 'ds_write_b32", { block: [65] }],
  [`global_store_dword v[4:5], v0, off; s_barrier; ${LOAD(1)}`, "races with wave 0", { cpu: "gfx1030", block: [33] }],
  ["global_load_dword v1, v6, s[4:5]", "lane 10: reads 4 bytes at offset 40 of the buffer args[0], which has 40 bytes", { block: [12] }],
  ["global_store_byte v[4:5], v0, off offset:-1", "writes 1 bytes at offset -1"],
  [`v_mov_b32 v5, 0; ${LOAD(1)}`, "outside every buffer"],
  ["s_load_dword s8, s[4:5], 64", "offset 64 of the buffer args[0]"],
  ["s_load_dword s8, s[4:5], 2", "not a multiple of 4"],
  ["global_store_dword v6, v0, s[0:1]", "the kernel arguments, which is read-only"],
  ["global_atomic_add v[4:5], v0, off offset:2", "not a multiple of 4"],
  ["ds_write_b32 v6, v0 offset:16", "offset 16 of LDS"],
  ["ds_write_b32 v6, v0", "beyond the limit in M0", { cpu: "gfx803" }],
  ["s_mov_b32 m0, -1; ds_read_b64 v[1:2], v6 offset:4", "not a multiple of 8", { cpu: "gfx803" }],
  ["scratch_store_b32 off, v0, off offset:8", "offset 8 of scratch", { cpu: "gfx1100", fields: { private_segment_fixed_size: 8, enable_private_segment: 1 } }],
  ["scratch_store_dword v6, v0, off", "FLAT_SCRATCH has not been set", { fields: { private_segment_fixed_size: 8 } }],
  ["v_mov_b32 v64, 0", "uses v64, but the kernel descriptor grants only 64"],
  ["s_mov_b32 s90, 0", "uses s90"],
  ["v_accvgpr_write_b32 a32, 0", "uses a32", { cpu: "gfx90a" }],
  ["s_mov_b32 m0, 70; v_movrels_b32 v1, v0", "uses v70", { cpu: "gfx1030" }],
  ["s_barrier_wait -1", "a barrier that can never complete", { cpu: "gfx1200" }],
  [".long 0xffffffff", "0xffffffff is not an instruction of gfx900"],
  ["ds_gws_barrier v0 gds", "does not support this instruction"],
  ["s_setpc_b64 s[4:5]", "where there is no instruction"],
  ["s_trap 2", "trapped"],
  ["spin: s_branch spin", "passes the limit of 1000 steps", { maxSteps: 1000 }],
];

test.each(FAULTS)("%s is a fault", (body, message, setup) => {
  expect(() => attempt(body, setup)).toThrow(message);
});

// biome-ignore format: a table
const SAFE: [body: string, setup?: Setup][] = [
  [`${LOAD(1)} ${LOAD(2)} s_waitcnt vmcnt(1); ${USE}`],
  [`${LOAD(1)} global_store_dword v[4:5], v0, off; s_waitcnt vmcnt(1); ${USE}`],
  [`${LOAD(1)} ${LOAD(1)} global_load_short_d16_hi v1, v[4:5], off`],
  [`ds_read_b32 v1, v6; ds_read_b32 v2, v6; s_waitcnt lgkmcnt(1); ${USE}`],
  [`flat_load_dword v1, v[4:5]; s_waitcnt vmcnt(0); ${USE}`],
  ["s_load_dwordx16 s[8:23], s[4:5], 0"],
  [`global_store_dword v[4:5], v0, off; s_barrier; ${LOAD(1)}`, { block: [65] }],
  ["v_cmp_gt_u32 vcc, 64, v0; s_cbranch_vccz 1; s_barrier", { block: [65] }],
];

test.each(SAFE)("%s is safe", (body, setup) => {
  expect(attempt(body, setup).statistics.waves).toBeGreaterThan(0);
});

test("a fault names both instructions, the wave and the lane", () => {
  expect(() => attempt(`${LOAD(1)} ${USE}`, { fileName: "k.o" })).toThrow(
    "k.o: error: 'v_mov_b32_e32 v9, v1' at k+0x20, in workgroup (0, 0, 0), wave 0, lane 0: reads v1 without waiting " +
      "for vmcnt(0); it may still be loaded by 'global_load_dword v1, v[4:5], off' at k+0x18",
  );
});
