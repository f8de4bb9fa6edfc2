import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { processors } from "../../src/isa/processors.ts";
import { createTarget } from "../../src/isa/target.ts";
import { hazardsOf } from "../../src/passes/finalize/hazards/hazards.ts";
import { after, FLOAT, registers, type Setting } from "./helpers.ts";
import { HAZARD_GROUPS, sequences, toMir } from "./sequences.ts";

const PASS = "post-RA-hazard-rec";
const WAVE64 = "+wavefrontsize64";

const compare = "$sgpr0_sgpr1 = V_CMP_EQ_U32_e64 $vgpr0, $vgpr1, implicit $exec";
const load = "$vgpr2 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr0, 0, 0, implicit $exec";
const add = (to: number, a: number, b = a) => `$vgpr${to} = V_ADD_F32_e32 $vgpr${a}, $vgpr${b}, ${FLOAT}`;
const exp = `$vgpr1 = V_EXP_F32_e32 $vgpr0, ${FLOAT}`;
const sums = registers("a", 0, 4);
const mfma = `${sums} = V_MFMA_F32_16X16X16F16_e64 $vgpr0_vgpr1, $vgpr2_vgpr3, ${sums}, 0, 0, 0, ${FLOAT}`;
const sparse = `${sums} = V_SMFMAC_F32_16X16X32_F16_e64 $vgpr0_vgpr1, ${registers("v", 2, 4)}, $vgpr6, 0, 0, ${sums}, ${FLOAT}`;
const readSum = "$vgpr9 = V_ACCVGPR_READ_B32_e64 $agpr1, implicit $exec";
const wmma = (to: number, factor: number) =>
  `${registers("v", to, 8)} = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, ${registers("v", factor, 8)}, 8, ${registers("v", 24, 8)}, 8, ${registers("v", to, 8)}, 0, 0, implicit $exec`;

const remedies = (setting: Setting, lines: string[], pass = PASS) =>
  after(pass, setting, lines).filter(
    (line) => !lines.some((own) => own.startsWith(line.replace(/early-clobber /, ""))),
  );

describe("each hazard gets its remedy, and only where the processor has it", () => {
  test.each<[string, Setting, string[], string[]]>([
    ["a fresh base", { cpu: "gfx900" }, [compare, load], ["S_NOP 4"]],
    ["a base from two instructions back", { cpu: "gfx900" }, [compare, add(5, 6), load], ["S_NOP 3"]],
    ["an interlocked base", { cpu: "gfx1030", features: WAVE64 }, [compare, load], []],
    ["a fresh M0", { cpu: "gfx803" }, ["$m0 = S_MOV_B32 0", "S_SENDMSG 1, implicit $exec, implicit $m0"], ["S_NOP 0"]],
    ["a transcendental result", { cpu: "gfx942" }, [exp, add(2, 1)], ["S_NOP 0"]],
    ["a transcendental result", { cpu: "gfx1100" }, [exp, add(3, 4), add(2, 1)], ["S_WAITCNT_DEPCTR 4095"]],
    ["a transcendental result", { cpu: "gfx1150" }, [exp, add(2, 1)], []],
    ["an MFMA's result", { cpu: "gfx908" }, [mfma, readSum], ["S_NOP 7", "S_NOP 1"]],
    ["an MFMA's result", { cpu: "gfx90a" }, [mfma, readSum], ["S_NOP 7", "S_NOP 2"]],
    ["an MFMA's result", { cpu: "gfx942" }, [mfma, readSum], ["S_NOP 6"]],
    ["a chain of MFMAs", { cpu: "gfx90a" }, [mfma, mfma], []],
    ["a chain of sparse MFMAs", { cpu: "gfx942" }, [sparse, sparse], []],
    ["a WMMA's result as a factor", { cpu: "gfx1100" }, [wmma(0, 16), wmma(8, 0)], ["V_NOP_e32"]],
    ["an overwritten base", { cpu: "gfx1010" }, [load, "$sgpr1 = S_MOV_B32 0"], ["S_WAITCNT_DEPCTR 65507"]],
    ["a base overwritten later", { cpu: "gfx1010" }, [load, add(5, 6), "$sgpr1 = S_MOV_B32 0"], []],
    [
      "sources from both sides of a change of EXEC",
      { cpu: "gfx1100", features: WAVE64 },
      [add(1, 0), "$exec = S_MOV_B64 -1", add(2, 0), add(3, 1, 2)],
      ["S_WAITCNT_DEPCTR 4095"],
    ],
    [
      "a replayed load's address",
      { cpu: "gfx900" },
      [load, "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0, implicit $exec"],
      ["S_NOP 0"],
    ],
    [
      "an address without XNACK",
      { cpu: "gfx900", features: "-xnack" },
      [load, "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0, implicit $exec"],
      [],
    ],
  ])("%s: %j", (_, setting, lines, expected) => {
    expect(remedies(setting, lines)).toEqual(expected);
  });
});

test("a hazard reaches around a loop", () => {
  const lines = ["bb.1:", load, compare, "S_CBRANCH_SCC0 %bb.1, implicit $scc", "bb.2:", "S_ENDPGM 0"];
  expect(after(PASS, { cpu: "gfx900" }, lines)[0]).toBe("S_NOP 3");
});

test("a shift does not take its count from the last register on gfx90a", () => {
  const lines = after(PASS, { cpu: "gfx90a" }, [
    "$vgpr2_vgpr3 = V_LSHLREV_B64_e64 $vgpr7, $vgpr2_vgpr3, implicit $exec",
  ]);
  expect(lines.map((line) => /[SV]_\w+/.exec(line)?.[0])).toEqual([
    "S_WAITCNT",
    "V_SWAP_B32",
    "V_LSHLREV_B64_e64",
    "V_SWAP_B32",
  ]);
  expect(lines[2]).not.toContain("vgpr7");
});

test("a remedy after s_getpc moves the addresses that count from it", () => {
  const mir = `--- |
  @g = addrspace(4) constant i32 0
  define void @f() { ret void }
...
${toMir([
  "$vgpr1 = V_CNDMASK_B32_e64 0, $vgpr1, 0, $vgpr2, $sgpr0_sgpr1, implicit $exec",
  "BUNDLE {",
  "$sgpr0_sgpr1 = S_GETPC_B64",
  "$sgpr0 = S_ADD_U32 $sgpr0, target-flags(amdgpu-rel32-lo) @g + 4, implicit-def $scc",
  "}",
])}`;
  expect(compile(mir, { cpu: "gfx1100", features: WAVE64, runPass: PASS }).code).toMatch(/DEPCTR 65534\n.*@g \+ 8/);
});

test("a search without end gives up, and its remedy ends the next", () => {
  const moves = Array.from({ length: 2000 }, () => "$sgpr9 = S_MOV_B32 0");
  expect(remedies({ cpu: "gfx1010" }, [load, ...moves])).toEqual(["S_WAITCNT_DEPCTR 65507"]);
});

test("GFX12 waits for writes to a scalar pair that the vector unit has read", () => {
  const read = (sgpr: number) => `$vgpr0 = V_MOV_B32_e32 $sgpr${sgpr}, implicit $exec`;
  const run = (first: number) =>
    remedies({ cpu: "gfx1200" }, [read(first), "$sgpr3 = S_MOV_B32 0", read(3)], "amdgpu-wait-sgpr-hazards");
  expect(run(2)).toEqual(["S_WAITCNT_DEPCTR 65534"]);
  expect(run(4)).toEqual([]);
});

test("every processor's hazards fit in a mask", () => {
  for (const { names } of processors) {
    expect(hazardsOf(createTarget({ cpu: names[0], features: WAVE64 })).length).toBeLessThan(32);
  }
});

test.each(["gfx600", "gfx908", "gfx942", "gfx1010", "gfx1100"])("%s: a second run finds nothing", (cpu) => {
  const options = { cpu, features: WAVE64, runPass: PASS, verify: true };
  fc.assert(
    fc.property(sequences(createTarget(options), HAZARD_GROUPS), (lines) => {
      const once = compile(toMir(lines), options).code;
      expect(compile(once, options).code.split("body:")[1]).toBe(once.split("body:")[1]);
    }),
    { numRuns: 25 },
  );
});
