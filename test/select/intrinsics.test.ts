/** Operations across lanes, inline assembly and the wave's state, run on a wave and compared with their definitions. */
import { describe, expect, it } from "vitest";
import { assemblyOf, execute, instructionsOf } from "../registers/helpers.ts";

const WAVES = [
  { cpu: "gfx803", lanes: 64 },
  { cpu: "gfx90a", lanes: 64 },
  { cpu: "gfx1030", lanes: 32 },
  { cpu: "gfx1100", lanes: 64 },
  { cpu: "gfx1200", lanes: 32 },
];
type Wave = (typeof WAVES)[number];

const X = Array.from({ length: 64 }, (_, lane) => Math.imul(lane + 5, 0x9e3779b1) >> (lane % 7));

/** `body` makes `%r` of the lane's number `%id`, its input `%x`, and `%u`, which is 3 in all lanes. */
const kernel = (body: string, globals = "") => `${globals}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %last = getelementptr i32, ptr addrspace(1) %in, i32 64
  %u = load i32, ptr addrspace(1) %last
  ${body.replaceAll("@.", "@llvm.amdgcn.")}
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}`;

function check({ cpu, lanes }: Wave, body: string, expected: (lane: number) => number, globals = "") {
  const options = { cpu, features: `+wavefrontsize${lanes}` };
  const results = execute(kernel(body, globals), options, lanes, Int32Array.from([...X, 3]), [lanes]);
  expect(results, body).toEqual(results.map((_, lane) => expected(lane) | 0));
}

/** Only lanes with an odd input run `body`, which makes `%v`. The others give 0. */
const inOddLanes = (body: string) => `%odd = trunc i32 %x to i1
  br i1 %odd, label %some, label %all
some:
  ${body}
  br label %all
all:
  %r = phi i32 [ %v, %some ], [ 0, %entry ]`;

describe.each(WAVES)("a wave of $lanes on $cpu", (wave) => {
  const odd = X.slice(0, wave.lanes).filter((x) => x & 1);
  const checkOdd = (body: string, value: number) => check(wave, inOddLanes(body), (lane) => (X[lane] & 1 ? value : 0));

  it("counts only active lanes in a ballot", () => {
    const count = "%n = call i64 @llvm.ctpop.i64(i64 %m)\n%v = trunc i64 %n to i32";
    const negative = odd.filter((x) => x < 0).length;
    checkOdd(`%c = icmp slt i32 %x, 0\n%m = call i64 @.ballot.i64(i1 %c)\n${count}`, negative);
    checkOdd(`%c = icmp eq i32 %u, 3\n%m = call i64 @.ballot.i64(i1 %c)\n${count}`, odd.length);
    checkOdd(`%m = call i64 @.icmp.i64.i32(i32 %x, i32 0, i32 40)\n${count}`, negative);
    const mask = `i${wave.lanes}`;
    check(
      wave,
      `%c = call i1 @.inverse.ballot.${mask}(${mask} 6)\n%r = zext i1 %c to i32`,
      (lane) => +(lane === 1 || lane === 2),
    );
  });

  it("reads and writes single lanes", () => {
    checkOdd("%v = call i32 @.readfirstlane.i32(i32 %x)", odd[0]);
    check(wave, "%r = call i32 @.readlane.i32(i32 %x, i32 %u)", () => X[3]);
    check(wave, "%r = call i32 @.writelane.i32(i32 77, i32 %u, i32 %x)", (lane) => (lane === 3 ? 77 : X[lane]));
    const wide = "%w = sext i32 %x to i64\n%y = call i64 @.readlane.i64(i64 %w, i32 9)\n%h = lshr i64 %y, 16";
    check(wave, `${wide}\n%r = trunc i64 %h to i32`, () => X[9] >> 16);
  });

  it("moves values between lanes", () => {
    const shifted = "%r = call i32 @.update.dpp.i32(i32 -7, i32 %x, i32 u0x111, i32 15, i32 15, i1 false)";
    check(wave, shifted, (lane) => (lane % 16 === 0 ? -7 : X[lane - 1]));
    check(wave, "%r = call i32 @.mov.dpp.i32(i32 %x, i32 27, i32 15, i32 15, i1 true)", (lane) => X[lane ^ 3]);
    check(wave, "%r = call i32 @.ds.swizzle(i32 %x, i32 u0x041f)", (lane) => X[lane ^ 1]);
    const partner = "%other = xor i32 %id, 5\n%at = shl i32 %other, 2";
    check(wave, `${partner}\n%r = call i32 @.ds.bpermute(i32 %at, i32 %x)`, (lane) => X[lane ^ 5]);
    check(wave, `${partner}\n%r = call i32 @.ds.permute(i32 %at, i32 %x)`, (lane) => X[lane ^ 5]);
    if (wave.cpu.length < 7) return;
    const across = "%r = call i32 @.permlanex16.i32(i32 0, i32 %x, i32 u0x76543210, i32 u0xfedcba98, i1 0, i1 0)";
    check(wave, across, (lane) => X[lane ^ 16]);
    check(wave, "%r = call i32 @.mov.dpp8.i32(i32 %x, i32 0)", (lane) => X[lane & ~7]);
    if (wave.lanes === 64) check(wave, "%r = call i32 @.permlane64.i32(i32 %x)", (lane) => X[lane ^ 32]);
  });

  it("reduces over the active lanes", () => {
    const reductions: Record<string, (a: number, b: number) => number> = {
      umin: (a, b) => Math.min(a >>> 0, b >>> 0),
      max: (a, b) => Math.max(a, b),
      and: (a, b) => a & b,
      add: (a, b) => (a + b) | 0,
      xor: (a, b) => a ^ b,
    };
    for (const [name, combine] of Object.entries(reductions))
      checkOdd(`%v = call i32 @.wave.reduce.${name}.i32(i32 %x, i32 0)`, odd.reduce(combine));
    checkOdd("%v = call i32 @.wave.reduce.sub.i32(i32 %u, i32 0)", -3 * odd.length);
  });

  it("gives inline assembly its operands", () => {
    check(wave, '%r = call i32 asm "v_xor_b32 $0, $1, $2", "=v,s,v"(i32 %u, i32 %x)', (lane) => X[lane] ^ 3);
    check(wave, '%r = call i32 asm "v_lshlrev_b32 $0, $2, $0", "=v,0,i"(i32 %x, i32 4)', (lane) => X[lane] << 4);
    check(wave, '%r = call i32 asm "v_not_b32 v9, v7", "={v9},{v7}"(i32 %x)', (lane) => ~X[lane]);
    const early = '%y = call i32 asm "v_mov_b32 $0, 8\\0Av_xor_b32 $0, $0, $1", "=&v,v"(i32 %x)';
    const clobber = 'call void asm sideeffect "v_mov_b32 v0, 0\\0Av_mov_b32 v1, 0", "~{v0},~{v1}"()';
    check(wave, `${early}\n${clobber}\n%r = add i32 %y, %id`, (lane) => (X[lane] ^ 8) + lane);
    const pair = '%p = call { i32, i32 } asm "s_not_b32 $0, $2\\0Av_mov_b32 $1, $2", "=&s,=v,s,~{scc}"(i32 %u)';
    const parts = "%a = extractvalue { i32, i32 } %p, 0\n%b = extractvalue { i32, i32 } %p, 1";
    check(wave, `${pair}\n${parts}\n%r = mul i32 %a, %b`, () => ~3 * 3);
  });

  it("rounds as it is told", () => {
    for (const mode of [0, 1, 2, 3, 8, 19])
      check(wave, `call void @llvm.set.rounding(i32 ${mode})\n%r = call i32 @llvm.get.rounding()`, () => mode);
    const sum = (name: string) =>
      `%${name} = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 0x3D70000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict")
      %${name}.bits = bitcast float %${name} to i32`;
    check(
      wave,
      `${sum("near")}\ncall void @llvm.set.rounding(i32 2)\n${sum("up")}\n%r = sub i32 %up.bits, %near.bits`,
      () => 1,
    );
    const half = (name: string, direction: string) =>
      `%${name} = call half @llvm.fptrunc.round.f16.f32(float 0x3FF0001000000000, metadata !"round.${direction}")`;
    const difference = "%d = fsub half %up, %down\n%b = bitcast half %d to i16\n%r = zext i16 %b to i32";
    check(wave, `${half("up", "upward")}\n${half("down", "downward")}\n${difference}`, () => 0x1400);
  });

  it("counts the active lanes into LDS", () => {
    const body = `store volatile i32 10, ptr addrspace(3) @n
      %first = call i32 @.ds.append.p3(ptr addrspace(3) @n, i1 false)
      %second = call i32 @.ds.consume.p3(ptr addrspace(3) @n, i1 false)
      %r = mul i32 %first, %second`;
    check(wave, body, () => 10 * (10 + wave.lanes), "@n = addrspace(3) global i32 poison");
  });

  it("indexes a loaded vector as it was when loaded", () => {
    const load = "%v = load <16 x i32>, ptr addrspace(1) %in\n%at = and i32 %id, 15";
    const extract = "%r = extractelement <16 x i32> %v, i32 %at";
    check(wave, `${load}\n${extract}`, (lane) => X[lane & 15]);
    check(wave, `${load}\nstore i32 0, ptr addrspace(1) %from\n${extract}`, (lane) => X[lane & 15]);
  });

  it("indexes bytes and halves at run time", () => {
    for (const [type, count] of [
      ["i8", 4],
      ["i8", 12],
      ["i16", 6],
    ] as const) {
      const vector = `<${count} x ${type}>`;
      const numbers = Array.from({ length: count }, (_, at) => `${type} ${at + 1}`);
      const body = `%at = urem i32 %id, ${count}\n%e = trunc i32 %x to ${type}
        %v = insertelement ${vector} <${numbers}>, ${type} %e, i32 %u
        %y = extractelement ${vector} %v, i32 %at\n%r = zext ${type} %y to i32`;
      check(wave, body, (lane) =>
        lane % count === 3 ? X[lane] & (type === "i8" ? 0xff : 0xffff) : (lane % count) + 1,
      );
    }
  });
});

it("takes each factor of a dot product as signed or not", () => {
  const wave = WAVES[3];
  const dot = (x: number, isSigned: boolean) =>
    [24, 16, 8, 0].reduce((sum, shift) => sum - 2 * (isSigned ? (x << shift) >> 24 : (x << shift) >>> 24), 3);
  for (const isSigned of [false, true]) {
    const body = `%r = call i32 @.sudot4(i1 ${isSigned}, i32 %x, i1 true, i32 u0xfefefefe, i32 %u, i1 false)`;
    check(wave, body, (lane) => dot(X[lane], isSigned));
  }
  check(wave, "%r = call i32 @.sdot4(i32 %x, i32 u0xfefefefe, i32 %u, i1 false)", (lane) => dot(X[lane], true));
});

it.each([
  [
    "gfx906",
    "%h = bitcast i32 %x to <2 x half>\n%f = call float @.fdot2(<2 x half> %h, <2 x half> %h, float 1.0, i1 1)\n%r = bitcast float %f to i32",
    /^v_dot2_f32_f16 \w+, \w+, \w+, 1.0 clamp$/,
  ],
  ["gfx803", "call void @.ds.gws.barrier(i32 %x, i32 5)\n%r = add i32 0, 0", /^s_getreg_b32 .*TRAPSTS, 8, 1/],
  ["gfx90a", "call void @.ds.gws.init(i32 %x, i32 5)\n%r = add i32 0, 0", /^ds_gws_init v\d*[02468] offset:5 gds/],
  [
    "gfx1030",
    "%r = call i32 @.ds.ordered.add(ptr addrspace(2) null, i32 %x, i32 0, i32 0, i1 0, i32 u0x4000001, i1 1, i1 1)",
    /offset:49924 gds/,
  ],
  ["gfx1200", "%r = call i32 @.s.get.barrier.state(i32 %u)", /^s_get_barrier_state s\d+, m0/],
  ["gfx942", "%r = call i32 @.cvt.sr.bf8.f32(float 2.0, i32 %x, i32 %x, i32 2)", /op_sel:\[0,0,0,1\]/],
])("spells on %s what the emulator cannot run: %#", (cpu, body, line) => {
  expect(instructionsOf(assemblyOf(kernel(body), { cpu }).code)).toContainEqual(expect.stringMatching(line));
});

it.each([
  [
    "gfx700",
    "define i32 @f(bfloat %a) {\n%b = bitcast bfloat %a to i16\n%r = zext i16 %b to i32\nret i32 %r\n}",
    /^v_lshrrev_b32_e32 v0, 16, v0/,
  ],
  [
    "gfx900",
    "define amdgpu_gfx i32 @f(i1 %a) {\n%r = zext i1 %a to i32\nret i32 %r\n}",
    /^buffer_load_\w+ v0, off, s\[0:3\], s32$/,
  ],
])("finds on %s a narrow argument where LLVM's callers put it: %#", (cpu, text, line) => {
  expect(instructionsOf(assemblyOf(text, { cpu }).code)).toContainEqual(expect.stringMatching(line));
});

it("lets a pixel shader's helper lanes write the LDS from which a sample's coordinate comes", () => {
  const text = `define amdgpu_ps float @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(3) %own, ptr addrspace(3) %other, float %x) {
    store float %x, ptr addrspace(3) %own
    %y = load float, ptr addrspace(3) %other
    %r = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 0, i32 0, i32 0)
    ret float %r
  }`;
  const lines = instructionsOf(assemblyOf(text, { triple: "amdgcn--", cpu: "gfx900" }).code);
  const beforeStore = lines.slice(
    0,
    lines.findIndex((line) => line.startsWith("ds_write")),
  );
  expect(beforeStore.findLast((line) => /exec/.test(line))).toBe("s_wqm_b64 exec, exec");
});
