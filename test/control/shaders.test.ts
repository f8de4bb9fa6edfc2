import { describe, expect, test } from "vitest";
import { compile, type EffectOptions, recordEffects } from "../../src/index.ts";

const DECLARATIONS = `
declare void @llvm.amdgcn.kill(i1)
declare void @llvm.amdgcn.wqm.demote(i1)
declare i1 @llvm.amdgcn.live.mask()
declare i32 @llvm.amdgcn.wqm.i32(i32)
declare i32 @llvm.amdgcn.strict.wwm.i32(i32)
declare i32 @llvm.amdgcn.set.inactive.i32(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32)
declare i32 @llvm.amdgcn.mbcnt.hi(i32, i32)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
declare void @llvm.amdgcn.exp.i32(i32, i32, i32, i32, i32, i32, i1, i1)
declare void @llvm.amdgcn.s.sendmsg(i32, i32)
declare void @llvm.amdgcn.init.exec(i64)
declare void @llvm.amdgcn.init.exec.from.input(i32, i32)
declare float @llvm.amdgcn.interp.p1(float, i32, i32, i32)
declare float @llvm.amdgcn.interp.p2(float, float, i32, i32, i32)
declare float @llvm.amdgcn.lds.param.load(i32, i32, i32)
declare float @llvm.amdgcn.interp.inreg.p10(float, float, float)
declare float @llvm.amdgcn.interp.inreg.p2(float, float, float)
declare void @llvm.amdgcn.raw.buffer.store.i32(i32, <4 x i32>, i32, i32, i32)
declare float @llvm.amdgcn.image.sample.2d.f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)`;

const LANE = `%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)`;
/** The value of the next lane of the quad, or -1 if that lane is off. */
const neighbour = (value: string) =>
  `call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 ${value}, i32 57, i32 15, i32 15, i1 false)`;
const nextInQuad = (lane: number) => (lane & ~3) | ((lane + 1) & 3);
const exported = (
  value: string,
) => `call void @llvm.amdgcn.exp.i32(i32 0, i32 1, i32 ${value}, i32 poison, i32 poison, i32 poison, i1 true, i1 true)
  ret void`;

function effectsOf(cpu: string, signature: string, body: string, options: Partial<EffectOptions> = {}) {
  const source = `define ${signature} {\nentry:\n${LANE}\n${body}\n}\n${DECLARATIONS}`;
  const { code } = compile(source, {
    triple: "amdgcn-amd-amdpal",
    cpu,
    features: "+wavefrontsize64",
    output: "obj",
    verify: true,
  });
  const kind = signature.includes("amdgpu_ps") ? "pixel" : "shader";
  return recordEffects(code, { name: "main", kind, waveSize: 64, ...options });
}

/** By lane, for those that export. */
function colours(cpu: string, body: string, parameters = "") {
  const effects = [...effectsOf(cpu, `amdgpu_ps void @main(${parameters})`, body)];
  return new Map(
    effects.filter(([key]) => key.endsWith("export 0.x")).map(([key, word]) => [Number(/\d+/.exec(key)), word]),
  );
}

describe.each(["gfx803", "gfx1030", "gfx1200"])("pixel shaders on %s", (cpu) => {
  const pixels = () => [...colours(cpu, exported("0")).keys()];
  const expected = (value: (lane: number) => number, keeps = (_: number) => true) =>
    new Map(
      pixels()
        .filter(keeps)
        .map((lane) => [lane, value(lane)]),
    );
  const unlessThird = `%rest = urem i32 %lane, 3
    %keep = icmp ne i32 %rest, 0`;

  test("helper lanes compute what their neighbours read, and neither store nor export", () => {
    expect(pixels().length).toBeLessThan(64);
    const body = `call void @llvm.amdgcn.raw.buffer.store.i32(i32 1, <4 x i32> %buffer, i32 0, i32 0, i32 0)
      %next = ${neighbour("%lane")}
      %value = call i32 @llvm.amdgcn.wqm.i32(i32 %next)
      ${exported("%value")}`;
    expect(colours(cpu, body, "<4 x i32> inreg %buffer")).toEqual(expected(nextInQuad));
    const keys = [...effectsOf(cpu, "amdgpu_ps void @main(<4 x i32> inreg %buffer)", body).keys()];
    expect(keys.filter((key) => key.includes("store")).map((key) => Number(/\d+/.exec(key)))).toEqual(pixels());
  });

  test("a lane that is demoted in a branch goes on as a helper", () => {
    const body = `${unlessThird}
      br i1 %keep, label %join, label %demote
    demote:
      call void @llvm.amdgcn.wqm.demote(i1 false)
      br label %join
    join:
      %live = call i1 @llvm.amdgcn.live.mask()
      %marked = select i1 %live, i32 %lane, i32 100
      %next = ${neighbour("%marked")}
      %value = call i32 @llvm.amdgcn.wqm.i32(i32 %next)
      ${exported("%value")}`;
    const live = pixels().filter((lane) => lane % 3 !== 0);
    const value = (lane: number) => (live.includes(nextInQuad(lane)) ? nextInQuad(lane) : 100);
    expect(colours(cpu, body)).toEqual(expected(value, (lane) => live.includes(lane)));
  });

  test("a killed lane does not export", () => {
    const body = `${unlessThird}\ncall void @llvm.amdgcn.kill(i1 %keep)\n${exported("%lane")}`;
    expect(colours(cpu, body)).toEqual(
      expected(
        (lane) => lane,
        (lane) => lane % 3 !== 0,
      ),
    );
  });

  test("whole-wave code sees inactive lanes, and spares the values of lanes that wait", () => {
    const side = (name: string, inactive: number) => `${name}:
      %${name}.all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 ${inactive})
      %${name}.next = ${neighbour(`%${name}.all`)}
      %${name}.value = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %${name}.next)
      br label %join`;
    const body = `${unlessThird}
      br i1 %keep, label %a, label %b
      ${side("a", 1000)}
      ${side("b", 2000)}
    join:
      %value = phi i32 [%a.value, %a], [%b.value, %b]
      ${exported("%value")}`;
    const all = pixels();
    const sideOf = (lane: number) => (lane % 3 ? 1000 : 2000);
    const isWith = (lane: number, other: number) => all.includes(other) && sideOf(lane) === sideOf(other);
    expect(colours(cpu, body)).toEqual(
      expected((lane) => (isWith(lane, nextInQuad(lane)) ? nextInQuad(lane) : sideOf(lane))),
    );
  });

  test("a waterfall loop keeps the derivatives of a sample", () => {
    const sample = (sampler: string) => `%x = uitofp i32 %lane to float
      %texel = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %x, float 0.25, <8 x i32> %image, <4 x i32> ${sampler}, i1 false, i32 0, i32 0)
      %value = bitcast float %texel to i32
      ${exported("%value")}`;
    const parameters = "<8 x i32> inreg %image, <4 x i32> inreg %first, <4 x i32> inreg %second";
    const [first, second] = ["%first", "%second"].map((sampler) => colours(cpu, sample(sampler), parameters));
    const body = `${unlessThird}\n%sampler = select i1 %keep, <4 x i32> %first, <4 x i32> %second\n${sample("%sampler")}`;
    expect(colours(cpu, body, parameters)).toEqual(expected((lane) => (lane % 3 ? first : second).get(lane) as number));
  });
});

test("interpolation gives the same value from LDS and from registers, also in a branch", () => {
  const parameters = "i32 inreg %m0, <2 x float> %ij";
  const inBranch = (steps: string) => `%i = extractelement <2 x float> %ij, i32 0
    %j = extractelement <2 x float> %ij, i32 1
    %odd = trunc i32 %lane to i1
    br i1 %odd, label %read, label %join
  read:
    ${steps}
    %bits = bitcast float %second to i32
    br label %join
  join:
    %value = phi i32 [%bits, %read], [0, %entry]
    ${exported("%value")}`;
  const fromLds = inBranch(`%first = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 2, i32 %m0)
    %second = call float @llvm.amdgcn.interp.p2(float %first, float %j, i32 1, i32 2, i32 %m0)`);
  const fromRegisters = inBranch(`%p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
    %first = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
    %second = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %first)`);
  const reference = colours("gfx600", fromLds, parameters);
  expect(new Set(reference.values()).size).toBeGreaterThan(4);
  for (const cpu of ["gfx1100", "gfx1200"]) expect(colours(cpu, fromRegisters, parameters)).toEqual(reference);
});

test.each([
  ["gfx900", "", /exp null off, off, off, off done vm/],
  ["gfx1100", "", /exp mrt0 off, off, off, off done/],
  ["gfx1100", '"amdgpu-color-export"="0" "amdgpu-depth-export"="1"', /exp mrtz off/],
  ["gfx1030", '"amdgpu-color-export"="0"', /s_mov_b32 exec_lo, 0\n\ts_endpgm/],
])("a pixel shader with no lane left tells the hardware: %s %s", (cpu, attributes, ending) => {
  const source = `define amdgpu_ps float @main(float %x) ${attributes} {
    %keep = fcmp olt float %x, 1.0
    call void @llvm.amdgcn.kill(i1 %keep)
    ret float %x
  }\n${DECLARATIONS}`;
  const { code } = compile(source, { cpu, verify: true });
  expect(code).toMatch(ending);
  expect(code).toMatch(/return to shader part epilog\n\.Lfunc_end/);
});

test.each(["gfx803", "gfx1100"])("%s reads an inactive lane of a scan, also through Mesa's barrier", (cpu) => {
  const body = `%isOn = icmp ult i32 %lane, 4
    br i1 %isOn, label %scan, label %done
  scan:
    %padded = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 100)
    %sum = add i32 %padded, 7
    %kept = call i32 asm sideeffect "; barrier", "=v,0"(i32 %sum)
    %last = call i32 @llvm.amdgcn.readlane.i32(i32 %kept, i32 63)
    %twice = shl i32 %last, 1
    %total = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %twice)
    ${exported("%total")}
  done:
    ret void`;
  expect(effectsOf(cpu, "amdgpu_vs void @main()", body).get("lane 2 export 0.x")).toBe(214);
});

test("a geometry shader sends its last message even if all its lanes are killed", () => {
  const body = "call void @llvm.amdgcn.kill(i1 false)\ncall void @llvm.amdgcn.s.sendmsg(i32 3, i32 7)\nret void";
  expect(effectsOf("gfx900", "amdgpu_gs void @main()", body)).toEqual(new Map([["message 0x3", 7]]));
});

test("EXEC starts as the shader asks", () => {
  const lanes = (initialize: string, dataSeed = 0) => {
    const body = `${initialize}\n%value = bitcast i32 %lane to float\n%a = insertvalue {i32, float} poison, i32 %input, 0
      %b = insertvalue {i32, float} %a, float %value, 1\nret {i32, float} %b`;
    const results = { sgprs: [32], vgprs: [32] };
    const effects = effectsOf("gfx900", "amdgpu_vs {i32, float} @main(i32 inreg %input)", body, { results, dataSeed });
    return {
      input: effects.get("result s0") as number,
      lanes: [...effects].filter(([key]) => key.includes("v0")).map(([, lane]) => lane),
    };
  };
  expect(lanes("call void @llvm.amdgcn.init.exec(i64 u0x500000003)").lanes).toEqual([0, 1, 32, 34]);
  const counted = [0, 1, 2, 3, 4, 5, 6, 7].map((seed) =>
    lanes("call void @llvm.amdgcn.init.exec.from.input(i32 %input, i32 0)", seed),
  );
  const inRange = counted.filter(({ input }) => (input & 127) <= 64);
  expect(inRange.length).toBeGreaterThan(0);
  for (const { input, lanes } of inRange) expect(lanes).toEqual([...Array(input & 127).keys()]);
});

test("integers that a shader computes in VGPRs are returned in SGPRs", () => {
  const body =
    "%first = add i32 %lane, 30\n%pair = insertelement <2 x i32> <i32 0, i32 80>, i32 %first, i32 0\nret <2 x i32> %pair";
  const effects = effectsOf("gfx900", "amdgpu_vs <2 x i32> @main()", body, { results: { sgprs: [32, 32], vgprs: [] } });
  expect([...effects.values()]).toEqual([30, 80]);
});
