import { expect, test } from "vitest";
import { f32, lanesAfter, range, runBody } from "./kernel.ts";

/** The first argument, in s[4:5] and v[4:5]; and four times the lane in v6. */
const POINTER = `s_load_dwordx2 s[4:5], s[0:1], 0; s_waitcnt lgkmcnt(0)
  v_mov_b32 v4, s4; v_mov_b32 v5, s5; v_lshlrev_b32 v6, 2, v0;`;
const WAIT = "; s_waitcnt 0;";
const words = (...values: number[]) => [{ buffer: Uint32Array.from(values) }];

test("narrow loads extend, or keep the other half", () => {
  const args = words(0x1280ff01);
  const load = (text) => lanesAfter(`${POINTER} v_mov_b32 v1, 0x77777777; ${text} ${WAIT}`, "v1", { args })[0];
  expect(load("global_load_sbyte v1, v6, s[4:5] offset:2")).toBe(0xffffff80);
  expect(load("global_load_ushort v1, v[4:5], off offset:1")).toBe(0x80ff);
  expect(load("flat_load_sbyte_d16_hi v1, v[4:5] offset:1")).toBe(0xffff7777);
});

test("atomics apply lane by lane and return the old value", () => {
  const body = `${POINTER} global_atomic_add v1, v[4:5], v0, off glc ${WAIT} global_store_dword v6, v1, s[4:5] offset:4`;
  expect(runBody(body, { block: [4], args: words(10, 0, 0, 0, 0) }).args[0].values).toEqual([16, 10, 10, 11, 13]);
});

test.each([
  ["gfx900", "ds_cmpst_rtn_b32 v1, v6, v2, v3"],
  ["gfx1100", "ds_cmpstore_rtn_b32 v1, v6, v3, v2"],
])("%s has its own order of compare-and-swap operands", (cpu, swap) => {
  const body = `v_mov_b32 v6, 0; v_mov_b32 v2, 5; v_mov_b32 v3, 6; ds_write_b32 v6, v2; ${swap} ${WAIT} ds_read_b32 v1, v6 ${WAIT}`;
  expect(lanesAfter(body, "v1", { cpu, lds: 4 })).toEqual([6]);
});

test("waves share LDS across a barrier, in any order", () => {
  const body = `${POINTER} ds_write2_b32 v6, v0, v6 offset1:128 ${WAIT} s_barrier; v_xor_b32 v7, 0x100, v6
    ds_read2st64_b32 v[2:3], v7 offset1:2 ${WAIT} v_add_u32 v1, v2, v3; global_store_dword v6, v1, s[4:5]`;
  for (const seed of [0, 1, 2]) {
    const { args } = runBody(body, { block: [128], lds: 1024, seed, args: [{ buffer: 128, type: "i32" }] });
    expect(args[0].values).toEqual(range(128).map((id) => 5 * (id ^ 64)));
  }
});

test("the seed changes the outcome of a race", () => {
  const body = `${POINTER} global_store_dword v[4:5], v0, off`;
  const winners = range(8).map((seed) => runBody(body, { block: [256], seed, args: words(0) }).args[0].values[0]);
  expect(new Set(winners).size).toBeGreaterThan(1);
});

test("scratch is the same through a descriptor, a scratch instruction and the flat aperture", () => {
  const fields = {
    private_segment_fixed_size: 16,
    user_sgpr_private_segment_buffer: 1,
    user_sgpr_kernarg_segment_ptr: 0,
    user_sgpr_flat_scratch_init: 1,
    system_sgpr_private_segment_wavefront_offset: 1,
  };
  const body = `s_add_u32 s0, s0, s7; s_addc_u32 s1, s1, 0; s_add_u32 flat_scratch_lo, s4, s7; s_addc_u32 flat_scratch_hi, s5, 0
    buffer_store_dword v0, off, s[0:3], 0 offset:8; v_mov_b32 v2, 8; scratch_store_dword v2, v0, off offset:4
    s_mov_b64 s[8:9], src_private_base; v_mov_b32 v3, s9; flat_load_dwordx2 v[4:5], v[2:3] ${WAIT} v_add_u32 v1, v4, v5`;
  expect(lanesAfter(body, "v1", { fields, block: [128] })).toEqual(range(64).map((lane) => 2 * lane));
});

test("the shared aperture reaches LDS", () => {
  const body = `s_mov_b64 s[8:9], src_shared_base; v_mov_b32 v3, s9; v_mov_b32 v2, 4; ds_write_b32 v2, v2; flat_load_dword v1, v[2:3] ${WAIT}`;
  expect(lanesAfter(body, "v1", { lds: 8 })).toEqual([4]);
});

const descriptor = (stride, records, flags) =>
  `${POINTER} s_or_b32 s5, s5, ${stride << 16}; s_mov_b32 s6, ${records}; s_mov_b32 s7, ${flags};`;

test.each([
  ["gfx600", 0],
  ["gfx900", 0],
  ["gfx1030", 3 << 28],
])("%s reads zeros beyond a buffer's range, and drops stores there", (cpu, flags) => {
  const body = `${descriptor(0, 8, flags)} buffer_load_dword v1, v6, s[4:7], 0 offen ${WAIT}`;
  const setup = { cpu, block: [3], args: words(7, 8, 9) };
  expect(lanesAfter(body, "v1", setup)).toEqual([7, 8, 0]);
  expect(runBody(`${body} buffer_store_dword v0, v6, s[4:7], 0 offen`, setup).args[0].values).toEqual([0, 1, 9]);
});

test("buffer formats convert and swizzle", () => {
  const bgra = 0xf2e | (10 << 15);
  const load = `${descriptor(4, 2, bgra)} buffer_load_format_xy v[1:2], v0, s[4:7], 0 idxen ${WAIT}`;
  expect(lanesAfter(load, "v1", { block: [3], args: words(0xff0000, 0x330000, -1) })).toEqual([f32(1), f32(0.2), 0]);
  const store = `${descriptor(0, 4, 0)} v_mov_b32 v1, -2.0; v_mov_b32 v2, 0.5
    tbuffer_store_format_xy v[1:2], off, s[4:7], 0 format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_SNORM]`;
  expect(runBody(store, { args: words(0) }).args[0].values).toEqual([0x40008001]);
});

test("calls return, and branches loop", () => {
  const body = `v_mov_b32 v1, 1; s_mov_b32 s8, 5; s_branch again
    double: v_add_u32 v1, v1, v1; s_setpc_b64 s[30:31]
    again: s_call_b64 s[30:31], double; s_sub_u32 s8, s8, 1; s_cmp_lg_u32 s8, 0; s_cbranch_scc1 again`;
  expect(lanesAfter(body)).toEqual([32]);
});

test("each workgroup and work-item gets its ids", () => {
  const fields = { system_sgpr_workgroup_id_y: 1, system_vgpr_workitem_id: 1 };
  expect(lanesAfter("", "v1", { fields, block: [2, 2] })).toEqual([0, 0, 1, 1]);
  expect(lanesAfter("", "v0", { fields, block: [2, 2], cpu: "gfx1100" })).toEqual([0, 1, 1024, 1025]);
  const body = `s_load_b64 s[4:5], s[0:1], 0; s_wait_kmcnt 0; s_lshl1_add_u32 s6, ttmp7, ttmp9
    v_mov_b32 v1, s6; v_lshlrev_b32 v2, 2, v1; global_store_b32 v2, v1, s[4:5]`;
  const { args, statistics } = runBody(body, {
    fields,
    cpu: "gfx1200",
    grid: [2, 3],
    seed: 5,
    args: [{ buffer: 6, type: "i32" }],
  });
  expect(args[0].values).toEqual(range(6));
  expect(statistics).toMatchObject({
    waves: 6,
    instructions: { scalar: 18, vector: 12, memory: 12 },
    bytesWritten: { global: 24 },
  });
});

test("what nothing has written holds junk that the seed decides", () => {
  const read = (seed) => lanesAfter(`v_mov_b32 v2, 0; ds_read_b32 v1, v2 ${WAIT}`, "v1", { lds: 4, seed })[0];
  expect([read(0) >>> 16, lanesAfter("", "v9")[0] >>> 16, lanesAfter("", "s9")[0] >>> 16]).toEqual([
    0xdead, 0xdead, 0xdead,
  ]);
  expect(read(1)).not.toBe(read(2));
});
