import { describe, expect, test } from "vitest";
import { Fixup } from "../../src/mc/encoder.ts";
import { InputError } from "../../src/support/diagnostics.ts";
import { Machine } from "./helpers.ts";

describe("text and words", () => {
  test.each([
    ["gfx600", "v_add_i32_e32 v7, vcc, s3, v9", "4a0e1203"],
    ["gfx600", "v_mad_f32 v7, -v1, |v2|, 0.5 clamp div:2", "d2820a07 3bc20501"],
    ["gfx700", "v_readlane_b32 s9, v3, 17", "02132303"],
    ["gfx803", "v_readlane_b32 s9, v3, 17", "d2890009 00012303"],
    ["gfx803", "s_mov_b32 ttmp3, flat_scratch_hi", "bef30067"],
    ["gfx803", "v_cmp_lt_i32 vcc, sext(v3), v4 src0_sel:BYTE_1 src1_sel:WORD_0", "7d8208f9 04090003"],
    ["gfx900", "v_cmp_lt_f32_sdwa s[8:9], -s3, v4 src0_sel:DWORD src1_sel:WORD_1", "7c8208f9 05968803"],
    ["gfx900", "s_waitcnt vmcnt(37) lgkmcnt(2)", "bf8c8275"],
    ["gfx900", "s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)", "bf900122"],
    ["gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3", "ba000901 00000003"],
    ["gfx900", "v_madak_f32 v7, v8, v9, 0x3f800000", "300e1308 3f800000"],
    ["gfx900", "v_mad_mixhi_f16 v7, -v1, |v2|, v3 op_sel:[1,0,0] op_sel_hi:[1,1,0]", "d3a20a07 3c0e0501"],
    ["gfx900", "v_pk_mul_f16 v7, v1, 2.0 op_sel_hi:[1,0] neg_hi:[1,0]", "d3904107 0801e901"],
    ["gfx90a", "v_fmac_f64_dpp v[6:7], v[2:3], v[4:5] row_newbcast:3 row_mask:0x5 bank_mask:0xf", "080c08fa 5f015302"],
    ["gfx90a", "v_mfma_f32_16x16x4f16 v[16:31], a[2:3], v[4:5], v[16:31] cbsz:1 abid:2 blgp:3", "d3c91110 6c420902"],
    ["gfx942", "v_smfmac_f32_16x16x32_f16 a[4:7], v[2:3], v[8:11], v1", "d3e28004 04061102"],
    ["gfx1030", "v_cmpx_gt_u32_e64 v3, s4", "d4d4007e 00000903"],
    ["gfx1030", "v_add_co_ci_u32_e32 v7, vcc_lo, 0x1234, v9, vcc_lo", "500e12ff 00001234"],
    ["gfx1030", "v_and_b32_dpp v7, v8, v9 dpp8:[7,6,5,4,3,2,1,0] fi:1", "360e12ea 05397708"],
    ["gfx1100", "s_mov_b32 m0, null", "befd007c"],
    ["gfx1100", "s_delay_alu instid0(VALU_DEP_2) | instskip(SKIP_1) | instid1(SALU_CYCLE_1)", "bf8704a2"],
    ["gfx1100", "v_fma_f16 v7, v1, 0.15915494, 0x1234 op_sel:[1,0,0,1]", "d6484807 03fdf101 00001234"],
    [
      "gfx1100",
      "v_fma_f32_e64_dpp v7, -v1, v2, s3 row_xmask:4 row_mask:0xf bank_mask:0xf",
      "d6130007 200e04fa ff016401",
    ],
    ["gfx1100", "v_dual_fmaak_f32 v7, s1, v2, 0x40490fdb :: v_dual_and_b32 v10, 15, v3", "c8640401 070a068f 40490fdb"],
    ["gfx1100", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "cc404000 1c022108"],
    ["gfx1200", "s_add_nc_u64 s[2:3], s[4:5], -7", "a982c704"],
    ["gfx1200", "s_barrier_signal -1", "be804ec1"],
    ["gfx1200", "v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[16:23], v30 index_key:1", "cc504800 1c7a2108"],
  ])("%s: %s", (cpu, text, words) => {
    const machine = new Machine(cpu);
    expect(machine.encode(machine.parse(text))).toBe(words);
    const decoded = machine.decode(words);
    expect(decoded && machine.print(decoded)).toBe(text);
  });
});

describe("what people write by hand", () => {
  test.each([
    ["gfx900", "V_ADD_F32 v0,v1,v2 ; sum", "v_add_f32_e32 v0, v1, v2"],
    ["gfx900", "v_add_f32 v0, v1, s2", "v_add_f32_e64 v0, v1, s2"],
    ["gfx900", "v_add_f32 v0, neg(abs(v1)), v2 mul:2 clamp", "v_add_f32_e64 v0, -|v1|, v2 clamp mul:2"],
    ["gfx900", "v_cmp_eq_u32 v0, v1", "v_cmp_eq_u32_e32 vcc, v0, v1"],
    ["gfx900", "v_add_co_u32 v0, v1, v2", "v_add_co_u32_e32 v0, vcc, v1, v2"],
    ["gfx900", "s_mov_b64 [s2,s3], [exec_lo,exec_hi]", "s_mov_b64 s[2:3], exec"],
    ["gfx900", "s_mov_b32 s[4], 0xffffffff", "s_mov_b32 s4, -1"],
    ["gfx900", "v_mov_b32 v0, 2.5e-1", "v_mov_b32_e32 v0, 0x3e800000"],
    ["gfx900", "v_add_f16 v0, 0x3c00, v1", "v_add_f16_e32 v0, 1.0, v1"],
    ["gfx900", "v_add_u16 v0, -100, v1", "v_add_u16_e32 v0, 0xff9c, v1"],
    ["gfx900", "v_rcp_f64 v[0:1], 2.5", "v_rcp_f64_e32 v[0:1], 0x40040000"],
    [
      "gfx900",
      "v_mov_b32 v0, v1 row_shr:1 bound_ctrl:0",
      "v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1",
    ],
    [
      "gfx900",
      "v_not_b32 v0, v1 src0_sel:WORD_1",
      "v_not_b32_sdwa v0, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE src0_sel:WORD_1",
    ],
    ["gfx900", "s_waitcnt lgkmcnt(0) & vmcnt_sat(99)", "s_waitcnt lgkmcnt(0)"],
    ["gfx900", "s_waitcnt 0", "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)"],
    ["gfx942", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0", "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0"],
    ["gfx942", "v_accvgpr_read v0, acc3", "v_accvgpr_read_b32 v0, a3"],
    ["gfx1100", "s_andn2_b32 s0, s1, s2", "s_and_not1_b32 s0, s1, s2"],
    ["gfx1100", "v_add_u32 v0, v1, v2", "v_add_nc_u32_e32 v0, v1, v2"],
    ["gfx1100", "v_readfirstlane_b32_e32 s0, v1", "v_readfirstlane_b32 s0, v1"],
    ["gfx1100", "v_add_f16 v200, v1, v2", "v_add_f16_e64 v200, v1, v2"],
    ["gfx1200", "v_max_f32 v0, v1, v2", "v_max_num_f32_e32 v0, v1, v2"],
  ])("%s: %s", (cpu, text, printed) => {
    const machine = new Machine(cpu);
    expect(machine.print(machine.parse(text))).toBe(printed);
  });

  test("a double with a modifier is printed in a way that LLVM's assembler takes", () => {
    const machine = new Machine("gfx1100");
    expect(machine.print(machine.parse("v_add_f64 v[0:1], neg(0x40040000), v[2:3]"))).toContain("neg(2.5e+0)");
  });
});

describe("faults, at the ^", () => {
  test.each([
    ["gfx900", "^v_frobnicate v0", "invalid instruction"],
    ["gfx1100", "^v_mac_f32 v0, v1, v2", "gfx1100 has no 'v_mac_f32'"],
    ["gfx900", "v_add_f32 v0, s1, ^s2", "constant bus"],
    ["gfx900", "v_cndmask_b32_e32 v0, ^s1, v2, vcc", "constant bus"],
    ["gfx1100", "v_fma_f32 v0, s1, s2, ^s3", "constant bus"],
    ["gfx1100", "v_lshlrev_b64 v[0:1], s1, ^s[2:3]", "constant bus"],
    ["gfx900", "v_fma_f32 v0, v1, ^0x1234, v3", "uses literal"],
    ["gfx1100", "v_fma_f32 v0, 0x1234, ^0x1235, v3", "more than one literal"],
    ["gfx900", "s_add_u32 s0, 100, ^200", "too many immediate"],
    ["gfx900", "s_mov_b64 ^s[1:2], 0", "alignment"],
    ["gfx90a", "v_add_f64 v[0:1], ^v[3:4], v[6:7]", "even aligned"],
    ["gfx900", "s_mov_b32 ^s102, 0", "not available"],
    ["gfx900", "v_mov_b32 ^v256, 0", "out of range"],
    ["gfx900", "s_mov_b32 ^src_scc, 0", "invalid operand"],
    ["gfx900", "s_mov_b32 s0, ^v0", "invalid operand"],
    ["gfx900", "v_mov_b32 v0, ^0x100000000", "cannot hold"],
    ["gfx900", "v_add_f16 v0, ^1e6, v1", "cannot hold"],
    ["gfx900", "v_rcp_f64 v[0:1], ^0.1", "cannot hold"],
    ["gfx900", "v_add_f32 v0, v1^", "too few operands"],
    ["gfx900", "v_add_f32 v0, v1, v2 clamp ^clamp", "invalid operand"],
    ["gfx900", "s_waitcnt lgkmcnt(^16)", "from 0 to 15"],
    ["gfx900", "s_getreg_b32 s0, hwreg(^HW_REG_HW_ID1)", "not supported"],
    ["gfx803", "v_mov_b32_sdwa v0, ^s1", "Only VGPRs"],
    ["gfx1010", "v_mov_b32 v0, v1 ^wave_shl:1", "not supported on GFX10"],
    ["gfx908", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, ^0", "inline constants"],
    ["gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 ^v2, v4", "even and the other odd"],
    ["gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, ^v5", "different VGPR banks"],
  ])("%s: %s", (cpu, marked, message) => {
    const fault = { position: marked.indexOf("^"), message: expect.stringContaining(message) };
    const parse = () => new Machine(cpu).parse(marked.replace("^", ""));
    expect(parse).toThrow(InputError);
    expect(parse).toThrow(expect.objectContaining(fault));
  });
});

test.each([
  ["s_cbranch_scc1 target", "bfa20000", Fixup.Branch, 0],
  ["s_add_u32 s0, s0, target", "8000ff00 00000000", Fixup.Literal, 1],
  ["v_add3_u32 v0, v1, target, v2", "d6550000 0409ff01 00000000", Fixup.Literal, 2],
])("%s leaves a fixup", (text, words, fixup, fixupWord) => {
  const machine = new Machine("gfx1100");
  expect(machine.encode(machine.parse(text))).toBe(words);
  expect(machine.encoder).toMatchObject({ fixup, fixupWord });
});
