import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assemblyOf, execute, instructionsOf, PROCESSORS } from "./helpers.ts";
import { generate, type Shape } from "./programs.ts";

function check(shape: Shape, attributes: string, options: Parameters<typeof execute>[1]) {
  const { text, input, expected } = generate(shape);
  const limited = `${text}\nattributes #0 = { nounwind ${attributes} }`;
  expect(execute(limited, options, expected.length, input)).toEqual([...expected]);
  return limited;
}

test("random kernels give the right results under any register limit", () => {
  const shapes = fc.record({
    seed: fc.nat(),
    vectors: fc.integer({ min: 1, max: 30 }),
    scalars: fc.integer({ min: 1, max: 40 }),
    statements: fc.integer({ min: 1, max: 30 }),
    hasCalls: fc.boolean(),
  });
  const options = fc.record({
    cpu: fc.constantFrom(...PROCESSORS),
    features: fc.constantFrom("", "+wavefrontsize64"),
    optLevel: fc.constantFrom(0 as const, 2 as const),
  });
  fc.assert(
    fc.property(
      shapes,
      options,
      fc.constantFrom(8, 12, 24, 64),
      fc.constantFrom(24, 40, 96),
      (shape, options, vgprs, sgprs) => {
        check(shape, `"amdgpu-num-vgpr"="${vgprs}" "amdgpu-num-sgpr"="${sgprs}"`, options);
      },
    ),
    { numRuns: 40 },
  );
}, 60000);

describe("spilling", () => {
  const shape = (vectors: number, scalars: number): Shape => ({
    seed: 5,
    vectors,
    scalars,
    statements: 40,
    hasCalls: false,
  });
  const compiled = (text: string, cpu: string) => assemblyOf(text, { cpu });

  test("vector registers go to scratch, and the limit holds", () => {
    const [stats] = compiled(check(shape(40, 2), '"amdgpu-num-vgpr"="16"', { cpu: "gfx900" }), "gfx900").functions;
    expect(stats.vgprs).toBeLessThanOrEqual(16);
    expect(stats.scratchSize).toBeGreaterThan(0);
  });

  test("free AGPRs are used before scratch", () => {
    const { code, functions } = compiled(check(shape(26, 2), '"amdgpu-num-vgpr"="32"', { cpu: "gfx908" }), "gfx908");
    expect(code).toContain("v_accvgpr_write");
    expect(functions[0].scratchSize).toBe(0);
  });

  test("scalar registers go to the lanes of a vector register", () => {
    const { code, functions } = compiled(check(shape(2, 150), "", { cpu: "gfx900" }), "gfx900");
    expect(code).toContain("v_writelane_b32");
    expect(functions[0].scratchSize).toBe(0);
  });

  test("scalar registers go to scratch when the lanes run out", () => {
    const text = check(shape(2, 200), '"amdgpu-num-vgpr"="12" "amdgpu-num-sgpr"="32"', { cpu: "gfx1100" });
    expect(instructionsOf(compiled(text, "gfx1100").code)).toContain("s_mov_b32 exec_lo, 1");
  });

  test("homes beyond the reach of an offset are found", () => {
    expect(
      compiled(check(shape(1100, 1), '"amdgpu-num-vgpr"="24"', { cpu: "gfx900" }), "gfx900").functions[0].scratchSize,
    ).toBeGreaterThan(4096);
  }, 60000);

  test.each([
    ['"amdgpu-flat-work-group-size"="1,64"', 256],
    ['"amdgpu-flat-work-group-size"="1,1024"', 64],
    ['"amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="8"', 32],
  ])("%s allows %d VGPRs", (attributes, limit) => {
    const [{ vgprs, scratchSize }] = compiled(
      `${generate(shape(100, 1)).text}\nattributes #0 = { ${attributes} }`,
      "gfx900",
    ).functions;
    expect(vgprs).toBeLessThanOrEqual(limit);
    expect(scratchSize > 0).toBe(limit < 100);
  });
});
