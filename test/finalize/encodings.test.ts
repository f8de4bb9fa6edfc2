import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { evaluate } from "../emulator/kernel.ts";
import { after, FLOAT } from "./helpers.ts";
import { toMir } from "./sequences.ts";

const fma = (sources: string) => `$vgpr0 = V_FMA_F32_e64 0, ${sources.replaceAll(",", ", 0,")}, 0, 0, ${FLOAT}`;

test.each([
  [`$vgpr0 = V_SUB_F32_e64 0, $vgpr1, 0, $sgpr0, 0, 0, ${FLOAT}`, "$vgpr0 = V_SUBREV_F32_e32 $sgpr0, $vgpr1"],
  [`$vgpr0 = V_ADD_F32_e64 1, $vgpr1, 0, $vgpr2, 0, 0, ${FLOAT}`, "$vgpr0 = V_ADD_F32_e64 1, $vgpr1, 0, $vgpr2, 0, 0"],
  ["$vcc_lo = V_CMP_LT_I32_e64 $vgpr1, 5, implicit $exec", "V_CMP_GT_I32_e32 5, $vgpr1"],
  ["$sgpr0 = V_CMP_LT_I32_e64 5, $vgpr1, implicit $exec", "$sgpr0 = V_CMP_LT_I32_e64 5, $vgpr1"],
  [
    `$vgpr200 = V_ADD_F16_fake16_e64 0, 0, 0, $vgpr1, 0, 0, ${FLOAT}`,
    "$vgpr200 = V_ADD_F16_fake16_e64 0, 0, 0, $vgpr1, 0, 0",
  ],
  [fma("$vgpr1, $sgpr2, $vgpr0"), "$vgpr0 = V_FMAC_F32_e32 $sgpr2, $vgpr1, $vgpr0"],
  [fma("$vgpr1, $vgpr2, 999"), "$vgpr0 = V_FMAAK_F32 $vgpr1, $vgpr2, 999"],
  [fma("999, $vgpr1, $vgpr2"), "$vgpr0 = V_FMAMK_F32 $vgpr1, 999, $vgpr2"],
  ["$sgpr0 = S_MOV_B32 -300", "$sgpr0 = S_MOVK_I32 -300"],
  ["$sgpr0 = S_MOV_B32 -2147483648", "$sgpr0 = S_BREV_B32 1"],
  ["$vgpr0 = V_MOV_B32_e32 -65, implicit $exec", "$vgpr0 = V_NOT_B32_e32 64"],
  ["$sgpr0 = S_ADD_I32 300, $sgpr0, implicit-def $scc", "$sgpr0 = S_ADDK_I32 $sgpr0, 300"],
  ["S_CMP_LT_U32 40000, $sgpr0, implicit-def $scc", "S_CMPK_GT_U32 $sgpr0, 40000"],
  ["S_CMP_LT_I32 $sgpr0, 40000, implicit-def $scc", "S_CMP_LT_I32 $sgpr0, 40000"],
  ["S_CMP_EQ_U32 $sgpr0, -300, implicit-def $scc", "S_CMPK_EQ_I32 $sgpr0, -300"],
  ["$sgpr0 = S_OR_B32 $sgpr0, 1024, implicit-def dead $scc", "$sgpr0 = S_BITSET1_B32 10, $sgpr0"],
  ["$sgpr0 = S_OR_B32 $sgpr0, 1024, implicit-def $scc", "$sgpr0 = S_OR_B32 $sgpr0, 1024"],
  ["$sgpr0 = S_AND_B32 -32, $sgpr1, implicit-def $scc", "$sgpr0 = S_ANDN2_B32 $sgpr1, 31"],
])("%s shrinks to %s", (line, expected) => {
  const [pass, cpu] = ["si-shrink-instructions", "gfx1100"];
  const features = line.includes("V_MOV") ? "+wavefrontsize64" : "";
  expect(after(pass, { cpu, features }, [line])).toEqual([expected]);
});

describe("dual issue", () => {
  const pair = (lines: string[]) => after("gcn-create-vopd", { cpu: "gfx1100" }, lines);
  const mul = (to: number, a: number, b: number) => `$vgpr${to} = V_MUL_F32_e32 $vgpr${a}, $vgpr${b}, ${FLOAT}`;

  test("finds a partner beyond a neighbour, and commutes it out of a bank conflict", () => {
    expect(pair([mul(0, 4, 5), mul(2, 0, 0), mul(1, 8, 9)])).toEqual([
      "$vgpr0, $vgpr1 = V_DUAL_MUL_F32_e32_X_MUL_F32_e32_gfx11 $vgpr4, $vgpr5, $vgpr9, $vgpr8",
      "$vgpr2 = V_MUL_F32_e32 $vgpr0, $vgpr0",
    ]);
  });

  test("does not cross a write of EXEC", () => {
    expect(pair([mul(0, 4, 5), "$exec_lo = S_MOV_B32 1", mul(1, 6, 7)])).toHaveLength(3);
  });

  test.each(["gfx1100", "gfx1200"])("%s: keeps every result", (cpu) => {
    const vgpr = fc.integer({ min: 2, max: 9 }).map((index) => `$vgpr${index}`);
    const source = fc.oneof(vgpr, vgpr, fc.constantFrom("$sgpr2", "$sgpr3", "$sgpr4", "3", "1078530011", "1076754516"));
    const line = fc
      .tuple(fc.nat(9), vgpr, source, vgpr)
      .map(
        ([kind, to, a, b]) =>
          [
            `${to} = V_MOV_B32_e32 ${a}, implicit $exec`,
            `${to} = V_ADD_U32_e32 ${a}, ${b}, implicit $exec`,
            `${to} = V_LSHLREV_B32_e32 ${a}, ${b}, implicit $exec`,
            `${to} = V_XOR_B32_e32 ${a}, ${b}, implicit $exec`,
            `${to} = V_SUB_F32_e32 ${a}, ${b}, ${FLOAT}`,
            `${to} = V_MAX_F32_e32 ${a}, ${b}, ${FLOAT}`,
            `${to} = V_FMAC_F32_e32 ${a}, ${b}, ${to}, ${FLOAT}`,
            `${to} = V_CNDMASK_B32_e32 ${a}, ${b}, implicit $vcc_lo, implicit $exec`,
            `V_CMP_LT_U32_e32 ${a}, ${b}, implicit-def $vcc_lo, implicit $exec`,
            `$sgpr3 = V_READFIRSTLANE_B32 ${b}, implicit $exec`,
          ][kind],
      );
    const inputs = [1.5, 2.25, -3, 4.125, 5, 0.75, 7, -8.5].map(
      (value) => new Int32Array(Float32Array.of(value).buffer)[0],
    );
    const digest = inputs.map((_, index) => `v_mul_lo_u32 v1, v1, 31; v_xor_b32 v1, v1, v${index + 2}`).join(";");
    const assemblyOf = (mir: string) =>
      compile(mir, { cpu, startBefore: "branch-relaxation" }).code.match(/^\tv_.*/gm) ?? [];
    const resultOf = (lines: string[]) =>
      evaluate(`s_mov_b32 vcc_lo, 0; ${lines.join(";")}; v_mov_b32 v1, 1; ${digest}`, inputs, { cpu });
    let fused = 0;
    fc.assert(
      fc.property(fc.noBias(fc.array(line, { minLength: 15, maxLength: 30 })), (lines) => {
        const paired = assemblyOf(compile(toMir(lines), { cpu, runPass: "gcn-create-vopd", verify: true }).code);
        fused += lines.length - paired.length;
        expect(resultOf(paired)).toBe(resultOf(assemblyOf(toMir(lines))));
      }),
      { numRuns: Number(process.env.RUNS ?? 30) },
    );
    expect(fused).toBeGreaterThan(30);
  });
});

test("one s_delay_alu hints at two stalls", () => {
  const add = (to: number, from: number) => `$vgpr${to} = V_ADD_U32_e32 1, $vgpr${from}, implicit $exec`;
  const mir = toMir([add(1, 0), add(2, 0), add(3, 1), add(4, 3)]);
  expect(compile(mir, { cpu: "gfx1100", startBefore: "amdgpu-insert-delay-alu" }).code.match(/s_delay.*/g)).toEqual([
    "s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)",
  ]);
});
