import { expect, test } from "vitest";
import { assemble } from "../../src/assemble.ts";
import { type EffectOptions, recordEffects } from "../../src/emulator/stand-in/effects.ts";

function effectsOf(body: string, cpu = "gfx1030", options: Partial<EffectOptions> = {}) {
  const source = `.type main,@function\nmain:\n${body.replaceAll(";", "\n")}\nend:\n.size main, end-main`;
  const { code } = assemble(source, { triple: "amdgcn-mesa-mesa3d", cpu });
  const inputs = { sgprs: [], vgprs: new Array(8).fill("float") };
  return recordEffects(code, { name: "main", kind: "pixel", inputs, ...options });
}

const SAMPLE = "s[0:7], s[8:11] dmask:0x3 dim:SQ_RSRC_IMG_2D";
const shader = (enter: string, sample: string, leave = "s_mov_b32 exec_lo, s20") =>
  effectsOf(`s_mov_b32 s20, exec_lo; ${enter}; v_mul_f32 v2, v0, v0; v_add_f32 v3, v0, v1; ${sample}; ${leave}
    s_waitcnt 0; exp mrt0 v4, v5, off, off done vm; s_endpgm`);
const WHOLE_QUADS = "s_wqm_b32 exec_lo, exec_lo";
const right = () => shader(WHOLE_QUADS, `image_sample v[4:5], v[2:3], ${SAMPLE}`);

test("other registers and encodings have the same effects", () => {
  expect(right().size).toBeGreaterThan(30);
  expect(shader(WHOLE_QUADS, `v_mov_b32 v9, v2; v_mov_b32 v7, v3; image_sample v[4:5], [v9, v7], ${SAMPLE}`)).toEqual(
    right(),
  );
  expect(shader("", `v_mov_b32 v4, 0; image_sample_l v[4:5], v[2:4], ${SAMPLE}`)).toEqual(
    shader("", `image_sample_lz v[4:5], v[2:3], ${SAMPLE}`),
  );
});

test.each([
  ["swapped coordinates", WHOLE_QUADS, `image_sample v[4:5], [v3, v2], ${SAMPLE}`, undefined],
  ["coordinates read as packed", WHOLE_QUADS, `image_sample v[4:5], v2, ${SAMPLE} a16`, undefined],
  ["a wrong channel", WHOLE_QUADS, `image_sample v[4:5], v[2:3], ${SAMPLE.replace("0x3", "0x5")}`, undefined],
  ["a wrong sampler", WHOLE_QUADS, `image_sample v[4:5], v[2:3], ${SAMPLE.replace("8:11", "12:15")}`, undefined],
  ["a texel offset", WHOLE_QUADS, `v_mov_b32 v1, 1; image_sample_o v[4:5], v[1:3], ${SAMPLE}`, undefined],
  ["dead helper lanes", "", `image_sample v[4:5], v[2:3], ${SAMPLE}`, undefined],
  ["helper lanes that export", WHOLE_QUADS, `image_sample v[4:5], v[2:3], ${SAMPLE}`, ""],
])("%s changes the effects", (_, enter, sample, leave) => {
  expect(shader(enter, sample, leave)).not.toEqual(right());
});

test("a buffer address may be split in any way, but not changed", () => {
  const copy = (load) => effectsOf(`v_mov_b32 v1, 16; ${load}; s_waitcnt 0; buffer_store_dword v2, off, s[4:7], 0`);
  const reference = copy("buffer_load_dword v2, v1, s[0:3], 0 offen offset:8");
  expect(copy("buffer_load_dword v2, off, s[0:3], 20 offset:4")).toEqual(reference);
  expect(copy("s_buffer_load_dword s9, s[0:3], 24; s_waitcnt 0; v_mov_b32 v2, s9")).toEqual(reference);
  expect(copy("buffer_load_dword v2, v1, s[0:3], 0 offen offset:12")).not.toEqual(reference);
  expect(copy("buffer_load_dword v2, v1, s[0:3], 0 idxen offset:8")).not.toEqual(reference);
});

test("both kinds of interpolation give the same results", () => {
  const options = { results: { sgprs: [], vgprs: [32] } };
  const fromLds = effectsOf(
    "s_mov_b32 m0, s2; v_interp_p1_f32 v2, v0, attr1.y; v_interp_p2_f32 v2, v1, attr1.y; v_mov_b32 v0, v2",
    "gfx1030",
    options,
  );
  const inRegisters = (wait) =>
    effectsOf(
      `s_mov_b32 m0, s2; s_mov_b32 s9, exec_lo; s_wqm_b32 exec_lo, exec_lo; lds_param_load v3, attr1.y
      v_interp_p10_f32 v2, v3, v0, v3 wait_exp:${wait}; v_interp_p2_f32 v0, v3, v1, v2 wait_exp:7; s_mov_b32 exec_lo, s9`,
      "gfx1100",
      options,
    );
  expect(fromLds.size).toBeGreaterThan(10);
  expect(inRegisters(0)).toEqual(fromLds);
  expect(() => inRegisters(1)).toThrow("reads v3 without waiting for expcnt(0)");
});

test("an export holds its registers, and messages and image stores are recorded", () => {
  expect(() => effectsOf("exp pos0 v0, v0, v0, v0; v_mov_b32 v0, 0")).toThrow(
    "overwrites v0 without waiting for expcnt(0)",
  );
  expect([...effectsOf("s_mov_b32 m0, 5; s_sendmsg 9; s_sendmsg 9")]).toEqual([
    ["message 0x9", 5],
    ["message 0x9 #2", 5],
  ]);
  const stores = effectsOf(
    "s_mov_b32 exec_lo, 1; v_mov_b32 v4, 7; image_store v4, v[0:1], s[0:7] dmask:0x2 dim:SQ_RSRC_IMG_2D",
  );
  expect([...stores]).toEqual([[expect.stringMatching(/^lane 0 image 0x\w+\.y$/), 7]]);
});
