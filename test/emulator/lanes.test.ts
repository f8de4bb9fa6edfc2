import { expect, test } from "vitest";
import { f32, lanesAfter, range } from "./kernel.ts";

const OLD = 99;
const WAIT = "; s_waitcnt lgkmcnt(0)";

// biome-ignore format: a table
const CASES: [cpu: string, body: string, result: (lane: number) => number][] = [
  ["gfx803", "v_mov_b32_dpp v1, v0 quad_perm:[3,2,1,0]", (lane) => lane ^ 3],
  ["gfx803", "v_mov_b32_dpp v1, v0 row_shl:2", (lane) => (lane % 16 < 14 ? lane + 2 : OLD)],
  ["gfx803", "v_mov_b32_dpp v1, v0 row_shr:2 bound_ctrl:1", (lane) => (lane % 16 < 2 ? 0 : lane - 2)],
  ["gfx900", "v_add_u32_dpp v1, v0, v0 row_bcast:31 row_mask:0xc bank_mask:0x1", (lane) => (lane >= 32 && lane % 16 < 4 ? lane + 31 : OLD)],
  ["gfx900", "v_mov_b32_dpp v1, v0 wave_ror:1", (lane) => (lane + 63) % 64],
  ["gfx900", "s_mov_b32 exec_lo, -2; v_mov_b32_dpp v1, v0 row_mirror; s_mov_b32 exec_lo, -1", (lane) => (lane === 0 || lane === 15 ? OLD : lane ^ 15)],
  ["gfx1030", "v_mov_b32_dpp v1, v0 dpp8:[1,1,1,1,7,7,7,7]", (lane) => (lane & ~7) + (lane & 4 ? 7 : 1)],
  ["gfx1100", "v_add3_u32_e64_dpp v1, v0, v0, 1 row_share:3", (lane) => (lane & ~15) + 3 + lane + 1],
  ["gfx1030", "s_mov_b32 s4, 0x76543210; v_permlanex16_b32 v1, v0, s4, 0", (lane) => ((lane & ~15) ^ 16) + (lane & 8 ? 0 : lane & 7)],
  ["gfx1100", "v_permlane64_b32 v1, v0", (lane) => lane ^ 32],
  ["gfx900", "v_readlane_b32 s4, v0, 40; v_writelane_b32 v1, s4, 3", (lane) => (lane === 3 ? 40 : OLD)],
  ["gfx600", `ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,8) ${WAIT}`, (lane) => lane ^ 8],
  ["gfx900", `v_lshlrev_b32 v2, 2, v0; ds_bpermute_b32 v1, v2, v0 offset:8 ${WAIT}`, (lane) => (lane + 2) % 64],
  ["gfx1030", `v_lshlrev_b32 v2, 2, v0; ds_bpermute_b32 v1, v2, v0 offset:8 ${WAIT}`, (lane) => (lane & 32) + ((lane + 2) % 32)],
  ["gfx900", `v_lshlrev_b32 v2, 2, v0; ds_permute_b32 v1, v2, v0 offset:8 ${WAIT}`, (lane) => (lane + 62) % 64],
];

test.each(CASES)("%s: %s", (cpu, body, result) => {
  const lanes = lanesAfter(`v_mov_b32 v1, ${OLD}; ${body}`, "v1", { cpu, waveSize: 64, block: [64] });
  expect(lanes).toEqual(range(64).map(result));
});

const sum = (count, term) => range(count).reduce((total, k) => total + term(k), 0);

test("MFMA multiplies matrices that are spread over the lanes", () => {
  const body =
    "v_cvt_f32_u32 v2, v0; v_add_f32 v3, 1.0, v2; v_mfma_f32_16x16x4f32 a[0:3], v2, v3, 2.0; v_accvgpr_read_b32 v1, a1";
  const element = (row, column) => 2 + sum(4, (k) => (16 * k + row) * (16 * k + column + 1));
  const expected = range(64).map((lane) => f32(element(4 * (lane >> 4) + 1, lane & 15)));
  expect(lanesAfter(body, "v1", { cpu: "gfx90a", block: [64] })).toEqual(expected);
});

test("WMMA has each generation's layout", () => {
  // Row i of A is i, 1, 0, 0, ... and column j of B is 16, j, 0, 0, ...; so D is 16 i + j.
  const fill = `v_and_b32 v1, 15, v0; v_or_b32 v4, 0x100, v1; v_lshl_or_b32 v8, v1, 8, 16
    ${[5, 6, 7, 9, 10, 11].map((n) => `v_mov_b32 v${n}, 0`).join(";")}`;
  const gfx11 = lanesAfter(`${fill}; v_wmma_i32_16x16x16_iu8 v[12:19], v[4:7], v[8:11], 0`, "v15", {
    cpu: "gfx1100",
    block: [32],
  });
  expect(gfx11).toEqual(range(32).map((lane) => 16 * (6 + (lane >> 4)) + (lane & 15)));
  // On GFX12 the upper lanes hold the second half of each row, which here repeats the first.
  const gfx12 = lanesAfter(`${fill}; v_wmma_i32_16x16x16_iu8 v[12:19], v[4:5], v[8:9], 0`, "v15", {
    cpu: "gfx1200",
    block: [32],
  });
  expect(gfx12).toEqual(range(32).map((lane) => 2 * (16 * (3 + 8 * (lane >> 4)) + (lane & 15))));
});
