import { expect, test } from "vitest";
import { assemble, compile } from "../../src/index.ts";
import { DIMENSIONS, ImageKind, imageOperations, Level } from "../../src/isa/memory/images.ts";

const SAMPLER = "<8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0";
const IMAGE = "<8 x i32> %image, i32 0, i32 0";

function assembly(cpu: string, parameters: string, body: string, result = "<4 x float>", options = {}) {
  const source = `define amdgpu_ps ${result} @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ${parameters}) {
    ${body}
    ret ${result === "void" ? result : `${result} %result`}
  }`;
  return compile(source, { triple: "amdgcn--", cpu, verify: true, output: "asm", ...options }).code;
}

const imageLine = (text: string) => text.match(/^\s*(image_.*)$/m)?.[1];

test.each([
  ["gfx900", "v[0:6]"],
  ["gfx1010", "v[0:6]"],
  ["gfx1030", "[v1, v0, v2, v3, v4, v5, v6]"],
  ["gfx1100", "[v1, v0, v2, v3, v[4:6]]"],
  ["gfx1200", "[v1, v0, v2, v[3:6]]"],
])("%s groups a long address as its encoding allows", (cpu, address) => {
  const names = [..."abcdefg"].map((name) => `float %${name}`);
  const swapped = cpu === "gfx900" || cpu === "gfx1010" ? names : [names[1], names[0], ...names.slice(2)];
  const call = `%result = call <4 x float> @llvm.amdgcn.image.sample.c.d.2d.v4f32.f32.f32(i32 15, ${swapped}, ${SAMPLER})`;
  expect(imageLine(assembly(cpu, `${names}`, call))).toContain(`image_sample_c_d v[0:3], ${address}, s[0:7]`);
});

test("separate addresses that end up in a row take the short encoding", () => {
  const call = `%result = call <4 x float> @llvm.amdgcn.image.load.3d.v4f32.i32(i32 15, i32 %x, i32 %y, i32 %z, ${IMAGE})`;
  expect(imageLine(assembly("gfx1030", "i32 %x, i32 %y, i32 %z", call))).toContain("v[0:3], v[0:2], ");
});

test("only the components that are used are read", () => {
  const body = `%texel = call <3 x float> @llvm.amdgcn.image.load.1d.v3f32.i32(i32 13, i32 %x, ${IMAGE})
    %result = extractelement <3 x float> %texel, i32 1`;
  expect(imageLine(assembly("gfx900", "i32 %x", body, "float"))).toBe("image_load v0, v0, s[0:7] dmask:0x4 unorm");
});

test("a level of zero is left out", () => {
  const sample = `%result = call <4 x float> @llvm.amdgcn.image.sample.c.l.o.1d.v4f32.f32(i32 15, i32 %o, float %z, float %x, float -0.0, ${SAMPLER})`;
  expect(imageLine(assembly("gfx900", "i32 %o, float %z, float %x", sample))).toContain(
    "image_sample_c_lz_o v[0:3], v[0:2],",
  );
  const store = `call void @llvm.amdgcn.image.store.mip.1d.f32.i32(float %v, i32 1, i32 %x, i32 0, ${IMAGE})`;
  expect(imageLine(assembly("gfx900", "float %v, i32 %x", store, "void"))).toContain("image_store v0, v1,");
});

test("a query of a divergent descriptor runs in a waterfall loop", () => {
  const call =
    "%result = call <4 x float> @llvm.amdgcn.image.getresinfo.2d.v4f32.i32(i32 15, i32 0, <8 x i32> %own, i32 0, i32 0)";
  expect(assembly("gfx900", "<8 x i32> %own", call)).toContain("s_cbranch_execnz");
});

test("an address of one register is even on CDNA2", () => {
  const call = `%result = call float @llvm.amdgcn.image.load.1d.f32.i32(i32 1, i32 %y, ${IMAGE})
    call void @llvm.amdgcn.image.store.1d.f32.i32(float %result, i32 1, i32 %x, ${IMAGE})`;
  expect(imageLine(assembly("gfx90a", "i32 %x, i32 %y", call, "float"))).toMatch(/image_load v\d+, v\d*[02468],/);
});

test.each([
  ["gfx1013", "v[0:7]"],
  ["gfx1100", "[v0, v1, v[2:4], v[5:7]]"],
])("%s packs a ray's halves", (cpu, address) => {
  const call = `%hit = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i32.v3f16(i32 %node, float %extent, <3 x float> %origin, <3 x half> %along, <3 x half> %inverse, <4 x i32> %sampler)
    %result = bitcast <4 x i32> %hit to <4 x float>`;
  const line = imageLine(
    assembly(cpu, "i32 %node, float %extent, <3 x float> %origin, <3 x half> %along, <3 x half> %inverse", call),
  );
  expect(line?.replace(/\d+/g, "")).toBe(`image_bvh_intersect_ray v[:], ${address.replace(/\d+/g, "")}, s[:] a`);
});

test.each(["gfx900", "gfx1010", "gfx1200"])("%s: every sampling intrinsic assembles or is refused by name", (cpu) => {
  let compiled = 0;
  for (const [index, operation] of [...imageOperations().values()].entries()) {
    if (!operation.hasSampler || operation.isG16 || operation.kind === ImageKind.GetLod || operation.name.endsWith("H"))
      continue;
    const dim = DIMENSIONS[operation.kind === ImageKind.Gather ? 1 + 2 * (index % 3) : index % 6];
    const type = index % 2 === 0 ? "float" : "half";
    const count =
      (operation.hasGradients ? 2 * dim.gradients : 0) + dim.coordinates + Number(operation.level !== Level.None);
    const extras = [operation.hasOffset && "i32", operation.hasBias && type, operation.hasCompare && "float"].filter(
      Boolean,
    );
    const parameters = [...extras, ...new Array(count).fill(type)].map((each, at) => `${each} %p${at}`);
    const name = `llvm.amdgcn.image.${operation.name.toLowerCase().replaceAll("_", ".")}.${dim.name}`;
    try {
      const text = assembly(
        cpu,
        `${parameters}`,
        `%result = call <4 x float> @${name}.v4f32(i32 ${operation.kind === ImageKind.Gather ? 1 : 15}, ${parameters}, ${SAMPLER})`,
      );
      expect(imageLine(text)).toContain(`image_${operation.name.toLowerCase()}`);
      assemble(imageLine(text) ?? "", { cpu });
      compiled++;
    } catch (error) {
      expect((error as Error).message).toContain(`${name} is not supported on gfx1200`);
    }
  }
  expect(compiled).toBeGreaterThan(40);
});

test.each([
  [
    "gfx803",
    "half %x",
    "<4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f16(i32 15, half %x",
    "has no 16-bit image addresses",
  ],
  [
    "gfx900",
    "half %d, float %x",
    "<4 x float> @llvm.amdgcn.image.sample.d.1d.v4f32.f16.f32(i32 15, half %d, half %d, float %x",
    "gradients must be as wide",
  ],
  [
    "gfx942",
    "float %x",
    "<4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %x",
    "is not supported on gfx942",
  ],
])("%s refuses what it cannot encode", (cpu, parameters, call, message) => {
  expect(() => assembly(cpu, parameters, `%result = call ${call}, ${SAMPLER})`)).toThrow(message);
});
