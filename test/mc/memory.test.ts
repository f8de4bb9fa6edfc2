import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeFormat, withComponents } from "../../src/isa/memory/buffer-formats.ts";
import { Machine, seededRandom } from "./helpers.ts";

test.each([
  ["gfx600", "s_buffer_load_dwordx4 s[8:11], s[4:7], 0x21", "c2840521"],
  ["gfx700", "s_load_dwordx2 s[8:9], s[6:7], 0x12345", "c04406ff 00012345"],
  ["gfx700", "buffer_load_sshort v7, v[2:3], s[16:19], s9 addr64 offset:18 slc", "e02c8012 09440702"],
  [
    "gfx700",
    "tbuffer_store_format_xy v[6:7], v3, s[16:19], 0 format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_SINT] offen",
    "eaad1000 80040603",
  ],
  ["gfx700", "v_interp_p2_f32 v7, v3, attr9.z", "c81d2603"],
  ["gfx803", "buffer_load_format_d16_xyz v[6:8], v3, s[16:19], s9 idxen", "e0282000 09040603"],
  ["gfx803", "ds_gws_barrier v7 offset:3 gds", "d93b0003 00000007"],
  ["gfx803", "exp param17 v7, v7, off, off done compr vm", "c4001f13 00000007"],
  ["gfx900", "s_atomic_cmpswap s[8:9], s[6:7], s3 offset:-0x40 glc", "c2074203 061fffc0"],
  ["gfx900", 'ds_swizzle_b32 v7, v3 offset:swizzle(BITMASK_PERM,"1p0ip")', "d87a0a0b 07000003"],
  ["gfx900", "ds_read2st64_b64 v[8:11], v3 offset0:2 offset1:9", "d8f00902 08000003"],
  ["gfx900", "global_load_ushort v3, s[6:7] offset:-18 lds", "dc48bfee 00060003"],
  ["gfx900", "image_sample_c_l v[6:8], v[2:3], s[16:23], s[8:11] dmask:0x9 a16 tfe da", "f0b1c900 00440602"],
  ["gfx900", "v_interp_p1lv_f16 v7, -v3, attr9.y, |v4| high clamp mul:2", "d2758407 4c120749"],
  ["gfx90a", "flat_atomic_add_f64 a[6:7], v[2:3], a[8:9] offset:24 glc", "dd3d0018 06800802"],
  ["gfx942", "scratch_load_dwordx3 v[6:8], v3, s9 offset:-24 sc0 nt", "dc5b7fe8 06090003"],
  ["gfx942", "buffer_inv sc1", "e0a48000 00000000"],
  ["gfx1030", "image_bvh_intersect_ray v[4:7], v[8:15], s[16:19] a16", "f1989f01 40040408"],
  ["gfx1030", "tbuffer_load_format_d16_x v7, off, s[16:19], s9 format:[BUF_FMT_11_11_10_SINT]", "e9500000 09240700"],
  ["gfx1030", "scratch_store_short off, v7, off offset:6", "dc684006 007f0700"],
  ["gfx1100", "buffer_atomic_max_f32 v7, v[2:3], s[16:19], -3 idxen offen offset:40 glc", "e1484028 c3c40702"],
  ["gfx1100", "ds_storexchg_2addr_rtn_b32 v[6:7], v3, v4, v5 offset1:7", "d8b80700 06050403"],
  [
    "gfx1030",
    "image_sample_d_g16 v[6:7], [v9, v3, v12, v1], s[16:23], s[8:11] dmask:0x5 dim:SQ_RSRC_IMG_2D dlc",
    "f088058b 00440609 00010c03",
  ],
  [
    "gfx1100",
    "image_sample_c_d v7, [v9, v3, v12, v1, v[20:22]], s[16:23], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D",
    "f0840105 08040709 14010c03",
  ],
  ["gfx1100", "image_sample off, v3, s[16:23], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_1D", "f06c0f00 08040003"],
  ["gfx1100", "v_interp_p2_f16_f32 v7, -v3, v4, v5 clamp op_sel:[1,0,0,1] wait_exp:2", "cd03ca07 24160903"],
  ["gfx1100", "lds_param_load v7, attr9.w wait_vdst:3", "ce032707"],
  ["gfx1200", "s_load_i16 s9, s[6:7], s3 offset:0x0 th:TH_LOAD_NT scope:SCOPE_DEV", "f4c14243 06000000"],
  [
    "gfx1200",
    "global_store_b96 v3, v[6:8], s[6:7] offset:-70000 th:TH_STORE_BYPASS scope:SCOPE_SYS",
    "ee070006 033c0000 feee9003",
  ],
  ["gfx1200", "buffer_load_u8 v[6:7], v3, s[16:19], null offen offset:70000 tfe", "c444007c 40802006 01117003"],
  [
    "gfx1200",
    "image_atomic_max_int v7, [v9, v3], s[16:23] dmask:0x1 dim:SQ_RSRC_IMG_1D_ARRAY th:TH_ATOMIC_RETURN",
    "d0440004 00102007 00000309",
  ],
  ["gfx1200", "export pos4 v7, off, v3, off row_en", "f8002105 00030007"],
])("%s: %s", (cpu, text, words) => {
  const machine = new Machine(cpu);
  expect(machine.encode(machine.parse(text))).toBe(words);
  const decoded = machine.decode(words);
  // The bits of a sample without a result are those of one with a result in v0.
  expect(decoded && machine.print(decoded)).toBe(text.replace("image_sample off", "image_sample v[0:3]"));
});

test.each([
  [
    "gfx900",
    "tbuffer_load_format_x v1, off, s[4:7], dfmt:4, nfmt:7, s1",
    "format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]",
  ],
  [
    "gfx1030",
    "tbuffer_load_format_x v1, off, s[4:7], s1 format:[BUF_NUM_FORMAT_FLOAT, BUF_DATA_FORMAT_32]",
    "format:[BUF_FMT_32_FLOAT]",
  ],
  ["gfx900", "ds_swizzle_b32 v1, v2 offset:0x101f", "offset:swizzle(SWAP,4)"],
  ["gfx1100", "global_load_dword v1, v[2:3], off slc glc", "global_load_b32 v1, v[2:3], off glc slc"],
  ["gfx1200", "s_load_b32 s1, s[2:3], s4", "s4 offset:0x0"],
  ["gfx1030", "image_load v1, [v2], s[0:7] dim:1D dmask:1", "v2, s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_1D"],
])("%s reads another spelling: %s", (cpu, text, printed) => {
  const machine = new Machine(cpu);
  expect(machine.print(machine.parse(text))).toContain(printed);
});

test.each([
  ["gfx900", "buffer_load_dword v1, off, s[4:7], 0 offset:4096", "expected an offset from 0 to 4095"],
  ["gfx1030", "global_load_dword v1, v[2:3], off offset:-2049", "expected an offset from -2048 to 2047"],
  ["gfx803", "flat_load_dword v1, v[2:3] offset:4", "does not support offsets"],
  ["gfx900", "ds_read2_b32 v[0:1], v2 offset1:256", "expected an offset from 0 to 255"],
  ["gfx908", "ds_read_b32 a1, v2", "agpr loads and stores not supported"],
  ["gfx90a", "ds_write2_b32 v1, a2, v3", "both data operands should be VGPR or AGPR"],
  ["gfx90a", "ds_gws_init v1 gds", "even aligned"],
  ["gfx900", "global_atomic_add v1, v[2:3], v4, off", "operands do not fit the modifiers"],
  ["gfx900", "image_load v[0:1], v2, s[0:7] dmask:0x7", "operands do not fit the modifiers"],
  ["gfx1030", "image_load v0, v[2:3], s[0:7] dmask:0x1 dim:SQ_RSRC_IMG_3D", "operands do not fit the modifiers"],
  ["gfx900", "image_gather4 v[0:3], v2, s[0:7], s[8:11] dmask:0x3", "only one bit must be set"],
  ["gfx1100", "exp param0 v1, v1, v1, v1", "exp target is not supported"],
  ["gfx1100", "tbuffer_load_format_x v1, off, s[4:7], 0 format:[BUF_FMT_11_11_10_SINT]", "unsupported format"],
])("%s refuses %s", (cpu, text, message) => {
  expect(() => new Machine(cpu).parse(text)).toThrow(message);
});

test("an export's unused sources leave no trace in its bits", () => {
  const machine = new Machine("gfx900");
  const inst = machine.parse("exp mrt0 v1, v2, v3, v4");
  inst.values[inst.count - 1] = 0b0010;
  expect(machine.encode(inst)).toBe(machine.encode(machine.parse("exp mrt0 off, v2, off, off")));
});

test.each(["gfx900", "gfx1030", "gfx1100"])("%s: a format keeps its kind when it gains components", (cpu) => {
  const machine = new Machine(cpu);
  const code = (names: string) => machine.parse(`tbuffer_load_format_x v1, off, s[4:7], 0 format:[${names}]`).values[4];
  const one = code("BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_SINT");
  expect(withComponents(machine.target, one, 3)).toBe(code("BUF_DATA_FORMAT_32_32_32,BUF_NUM_FORMAT_SINT"));
  expect(decodeFormat(machine.target, one)).toBe(0x54);
  expect(withComponents(machine.target, code("BUF_DATA_FORMAT_16_16"), 2)).toBe(-1);
});

test.each(["gfx700", "gfx90a", "gfx1030", "gfx1200"])("%s: memory instructions survive text and bytes", (cpu) => {
  const machine = new Machine(cpu);
  const forms = machine.forms(/^(DS|FLAT|GLOBAL|SCRATCH|T?BUFFER|IMAGE)_/);
  let count = 0;
  const property = fc.property(fc.noBias(fc.nat(forms.length - 1)), fc.noBias(fc.integer()), (index, seed) => {
    const inst = machine.randomInstruction(forms[index], seededRandom(seed));
    if (!inst) return;
    count++;
    const text = machine.print(inst);
    const decoded = machine.decode(machine.encode(machine.parse(text)));
    expect(decoded && machine.print(decoded)).toBe(text);
  });
  fc.assert(property, { numRuns: 300 });
  expect(count).toBeGreaterThan(100);
});
