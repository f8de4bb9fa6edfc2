import fc from "fast-check";
import { expect, test } from "vitest";
import { run } from "../../src/emulator/run.ts";
import { evaluate, f32, kernelObject, lanesAfter, range } from "./kernel.ts";

const [NAN, SIGNALLING, INFINITY] = [0x7fc00000, 0x7f800001, 0x7f800000];
const KEEP = "v_mov_b32 v1, 0x12345678;";

// biome-ignore format: a table
const CASES: [cpu: string, body: string, inputs: number[], result: number][] = [
  // Scalar
  ["gfx900", "s_add_u32 s9, s2, s3; s_addc_u32 s9, 0, 4; v_mov_b32 v1, s9", [-1, 1], 5],
  ["gfx900", "s_sub_i32 s9, s2, s3; s_cselect_b32 s9, 7, 8; v_mov_b32 v1, s9", [1 << 31, 1], 7],
  ["gfx900", "s_bfe_i32 s9, s2, 0x80004; v_mov_b32 v1, s9", [0xf80], -8],
  ["gfx900", "s_lshl_b64 s[8:9], s[2:3], 36; v_mov_b32 v1, s9", [3, 0], 48],
  ["gfx900", "s_mov_b64 s[8:9], 0x80000000; v_mov_b32 v1, s9", [], 0],
  ["gfx900", "s_ashr_i64 s[8:9], 0x80000000, 1; v_mov_b32 v1, s9", [], -1],
  ["gfx900", "s_addk_i32 s2, 0xfffe; s_mulk_i32 s2, 3; v_mov_b32 v1, s2", [10], 24],
  ["gfx900", "s_cmpk_gt_u32 s2, 0xffff; s_cmov_b32 s2, 1; v_mov_b32 v1, s2", [0x10000], 1],
  ["gfx900", "s_wqm_b32 s9, s2; s_bitset0_b32 s9, 4; v_mov_b32 v1, s9", [0x80000020], 0xf00000e0],
  ["gfx900", "s_flbit_i32_b64 s9, s[2:3]; v_mov_b32 v1, s9", [1, 0], 63],
  ["gfx1200", "s_fmac_f32 s2, s3, s4; v_mov_b32 v1, s2", [f32(1), f32(2), f32(3)], f32(7)],
  ["gfx1200", "v_s_rcp_f32 s9, -s2; v_mov_b32 v1, s9", [f32(4)], f32(-0.25)],
  ["gfx900", "v_cmp_class_f64_e64 vcc, -v[2:3], 8; v_cndmask_b32 v1, 0, 1, vcc", [0, 0x40000000], 1],
  // Integers
  ["gfx600", "v_sub_i32 v1, vcc, v2, v3; v_addc_u32 v1, vcc, 0, v1, vcc", [1, 3], -1],
  ["gfx900", "v_mul_hi_i32 v1, v2, v3", [-0x7fffffff, 0x7fffffff], -0x40000000],
  ["gfx900", "v_mul_hi_u32 v1, v2, v3", [-1, -1], -2],
  ["gfx900", "v_mad_i32_i24 v1, v2, v3, 1", [0xaaffffff, 5], -4],
  ["gfx900", "v_sub_u32 v1, v2, v3 clamp", [1, 2], 0],
  ["gfx900", "v_perm_b32 v1, v2, v3, v4", [0x80112233, 0x44556677, 0x0b0c0402], 0xff003355],
  ["gfx1100", "v_dot4_i32_iu8 v1, v2, v3, 1 neg_lo:[1,0,0]", [0xff01, 0xff02], -252],
  // Halves
  ["gfx900", `${KEEP} v_add_u16 v1, v2, v3`, [0xffff, 2], 1],
  ["gfx900", `${KEEP} v_mad_u16 v1, v2, v3, 1 op_sel:[1,0,0,1]`, [0x30000, 2], 0x00075678],
  ["gfx1030", `${KEEP} v_add_nc_u16 v1, v2, v3`, [0xffff, 2], 0x12340001],
  ["gfx900", "v_pk_add_f16 v1, v2, v3 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]", [0x40003c00, 0x44004200], 0xc2004500],
  ["gfx900", "v_pk_add_i16 v1, v2, v3 clamp", [0x7fff8000, 0x0001ffff], 0x7fff8000],
  ["gfx906", `${KEEP} v_fma_mixhi_f16 v1, v2, |v3|, v4 op_sel:[1,0,0] op_sel_hi:[1,0,0]`, [0x40000000, f32(-3), f32(1)], 0x47005678],
  ["gfx90a", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel_hi:[1,0]", [0, f32(2), f32(3), 0], f32(6)],
  // SDWA
  ["gfx803", `${KEEP} v_mov_b32_sdwa v1, sext(v2) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1`, [0x8000], 0xff805678],
  ["gfx900", "v_or_b32_sdwa v1, v2, s3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 src1_sel:BYTE_0", [0x80000000, 1], 0xffff8100],
  // Floats
  ["gfx900", "v_fma_f32 v1, v2, v2, v3", [f32(1 + 2 ** -12), f32(2 ** -100)], f32(1 + 2 ** -11 + 2 ** -23)],
  ["gfx900", "v_mad_f32 v1, v2, v2, v3", [f32(1 + 2 ** -12), f32(2 ** -100)], f32(1 + 2 ** -11)],
  ["gfx900", "v_mul_f32 v1, -|v2|, v3 clamp", [f32(3), f32(-1)], f32(1)],
  ["gfx900", "v_mul_f32 v1, v2, v3 clamp", [NAN, 0], 0],
  ["gfx900", "v_add_f32 v1, 1.0, v2", [SIGNALLING], 0x7fc00001],
  ["gfx900", "v_mul_f32 v1, 0, v2", [INFINITY], 0xffc00000],
  ["gfx900", "v_mul_legacy_f32 v1, 0, v2", [INFINITY], 0],
  ["gfx900", "v_max_f32 v1, 1.0, v2", [NAN], f32(1)],
  ["gfx900", "v_max_f32 v1, 1.0, v2", [SIGNALLING], 0x7fc00001],
  ["gfx1200", "v_max_num_f32 v1, 1.0, v2", [SIGNALLING], f32(1)],
  ["gfx900", "v_min_f32 v1, 0, v2", [1 << 31], 1 << 31],
  ["gfx900", "v_cvt_f16_f32 v1, v2", [0xffa00000], 0xff00],
  ["gfx900", "v_cvt_u32_f32 v1, v2", [f32(5e9)], -1],
  ["gfx900", "v_cvt_pkrtz_f16_f32 v1, v2, v3", [f32(1e9), f32(1.9999)], 0x3fff7bff],
  ["gfx900", "v_fract_f32 v1, v2", [f32(-1e-20)], 0x3f7fffff],
  ["gfx900", "v_sin_f32 v1, v2", [f32(100.5)], 0],
  ["gfx900", "v_rcp_f32 v1, v2", [1], INFINITY],
  ["gfx900", "v_cubesc_f32 v1, v2, v3, v4", [f32(1), f32(2), f32(-3)], f32(-1)],
  ["gfx900", "v_trig_preop_f64 v[0:1], 1.0, 0", [], 0x3fe45f30],
  ["gfx900", "v_trig_preop_f64 v[1:2], 1.0, 0", [], 0x6dc9c882],
  ["gfx942", "v_cvt_f32_fp8_sdwa v1, v2 src0_sel:BYTE_1", [0x7f00], f32(240)],
  ["gfx1200", "v_cvt_f32_fp8 v1, v2 byte_sel:1", [0x7e00], f32(448)],
  ["gfx1200", "v_cvt_pk_f32_bf8 v[0:1], v2 op_sel:[1,0]", [0xc1000000], f32(-2.5)],
  ["gfx942", `${KEEP} v_cvt_pk_fp8_f32 v1, v2, v3 op_sel:[0,0,1]`, [f32(1.0625), f32(-1000)], 0x80405678],
  ["gfx1200", `${KEEP} v_cvt_pk_bf8_f32 v1, v2, v3`, [f32(1.4), f32(-1e6)], 0x1234fc3e],
  // Modes
  ["gfx1030", "s_denorm_mode 12; v_add_f32 v1, v2, v2", [1], 0],
  ["gfx1030", "v_add_f32 v1, v2, v2", [1], 2],
  ["gfx1030", "s_round_mode 1; v_add_f32 v1, 1.0, v2", [f32(1e-30)], 0x3f800001],
  ["gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 2; v_add_f64 v[1:2], 1.0, -v[2:3]", [0, 0x100000], -1],
  // Register indexing and dual issue
  ["gfx1030", "s_mov_b32 m0, 2; v_movrels_b32 v1, v2", [5, 6, 7], 7],
  ["gfx1030", "s_mov_b32 m0, 1; v_movreld_b32 v0, v2", [5], 5],
  ["gfx900", "s_set_gpr_idx_on s2, gpr_idx(SRC0); v_mov_b32 v1, v3; s_set_gpr_idx_off", [1, 6, 7], 7],
  ["gfx1100", "v_dual_mov_b32 v2, v3 :: v_dual_add_nc_u32 v1, v2, v4", [1, 20, 300], 301],
];

test.each(CASES)("%s: %s", (cpu, body, inputs, result) => {
  expect(evaluate(body, inputs, { cpu }).toString(16)).toBe((result >>> 0).toString(16));
});

test("an output modifier applies only without denormals and outside IEEE mode", () => {
  const body = "v_add_f32 v1, v2, v2 mul:4";
  expect(evaluate(body, [f32(1)], { fields: { ieee_mode: 0, float_denorm_mode_32: 0 } })).toBe(f32(8));
  expect(evaluate(body, [f32(1)])).toBe(f32(2));
});

test("a comparison clears the bits of inactive lanes, and cmpx narrows EXEC", () => {
  expect(lanesAfter("s_mov_b64 vcc, -1; v_cmp_lt_u32 vcc, 1, v0", "vcc_lo", { block: [4] })).toEqual([12]);
  expect(lanesAfter("v_cmpx_lt_u32 1, v0", "v0", { block: [4], cpu: "gfx1100" })).toEqual([2, 3]);
  expect(lanesAfter("v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, -1, v1", "v1", { block: [64] })).toEqual(
    range(64),
  );
});

test("the division sequence is correctly rounded", () => {
  const object = kernelObject(`s_load_dwordx2 s[2:3], s[0:1], 0; v_lshlrev_b32 v9, 3, v0; s_waitcnt lgkmcnt(0)
    global_load_dwordx2 v[1:2], v9, s[2:3]; s_waitcnt vmcnt(0)
    v_div_scale_f32 v3, s[4:5], v2, v2, v1; v_div_scale_f32 v4, vcc, v1, v2, v1; v_rcp_f32 v5, v3
    v_fma_f32 v6, -v3, v5, 1.0; v_fma_f32 v5, v6, v5, v5; v_mul_f32 v6, v4, v5; v_fma_f32 v7, -v3, v6, v4
    v_fma_f32 v6, v7, v5, v6; v_fma_f32 v3, -v3, v6, v4; v_div_fmas_f32 v3, v3, v5, v6
    v_div_fixup_f32 v3, v3, v2, v1; global_store_dword v9, v3, s[2:3]`);
  const property = fc.property(fc.float32Array({ minLength: 128, maxLength: 128 }), (buffer) => {
    const { values } = run(object, { block: [64], args: [{ buffer }] }).args[0];
    expect(range(64).map((i) => values[2 * i])).toEqual(
      range(64).map((i) => Math.fround(buffer[2 * i] / buffer[2 * i + 1])),
    );
  });
  fc.assert(property, { numRuns: 30 });
});
