import fc from "fast-check";
import { expect, test } from "vitest";
import { type CompileOptions, compile, run } from "../../src/index.ts";
import { ARGUMENT, interpret, type Program, programs, toIr } from "./random-graphs.ts";

/** Not a multiple of the wave size, so that the last wave starts with some lanes off. */
const LANES = 70;
/** Set RUNS for a longer search. */
const numRuns = Number(process.env.RUNS ?? 20);

function check(program: Program, options: CompileOptions, attributes = "") {
  const source = toIr(program, attributes);
  const { code } = compile(source, { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "obj" });
  const args = [{ buffer: new Int32Array(2 * LANES) }, { i32: ARGUMENT }];
  const expected = Array.from({ length: LANES }, (_, lane) => interpret(program, lane)).flat();
  expect(run(code as Uint8Array, { block: [LANES], args }).args[0].values).toEqual(expected);
}

test.each<CompileOptions>([
  { cpu: "gfx803" },
  { cpu: "gfx900", optLevel: 0 },
  { cpu: "gfx1010" },
  { cpu: "gfx1100", features: "+wavefrontsize64" },
])("every lane follows its own path through a random graph: %o", { timeout: numRuns * 2000 }, (options) => {
  fc.assert(
    fc.property(programs(20), (program) => check(program, options)),
    { numRuns },
  );
});

test.each([
  ["gfx1200", ""],
  ["gfx900", '"amdgpu-num-vgpr"="12" "amdgpu-num-sgpr"="30"'],
])(
  "and so it does among kills, helper lanes and waterfall loops: %s %s",
  { timeout: numRuns * 2000 },
  (cpu, attributes) => {
    fc.assert(
      fc.property(programs(16, true), (program) => check(program, { cpu }, attributes)),
      { numRuns },
    );
  },
);
