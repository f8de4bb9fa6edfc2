import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, run } from "../../src/index.ts";
import { ARGUMENT, interpret, type Program, programs, toIr } from "./random-graphs.ts";

/** Not a multiple of the wave size, so that the last wave starts with some lanes off. */
const LANES = 70;
const RUNS = Number(process.env.RUNS ?? 40);

function check(program: Program, options: Parameters<typeof compile>[1]) {
  const { code } = compile(toIr(program), { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "obj" });
  const { args } = run(code as Uint8Array, {
    block: [LANES],
    args: [{ buffer: new Int32Array(2 * LANES) }, { i32: ARGUMENT }],
  });
  expect(args[0].values).toEqual(Array.from({ length: LANES }, (_, lane) => interpret(program, lane)).flat());
}

test.each([
  { cpu: "gfx803" },
  { cpu: "gfx900", optLevel: 0 as const },
  { cpu: "gfx1010" },
  { cpu: "gfx1100", features: "+wavefrontsize64" },
])("every lane follows its own path through a random graph: %o", { timeout: 600_000 }, (options) => {
  fc.assert(
    fc.property(programs(24), (program) => check(program, options)),
    { numRuns: RUNS },
  );
});
