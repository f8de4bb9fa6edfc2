/** A case for each kind of fault that the fuzzer has found. */
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { assemble, compile, parseLaunch, run } from "../../src/index.ts";

const HSA = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };
const example = (name) => readFileSync(new URL(`../../examples/${name}`, import.meta.url), "utf8");
const inFunction = (body) => `define void @f(ptr addrspace(6) %p) {\n${body}\nret void\n}`;

describe("IR", () => {
  test("an atomic on constant memory is refused", () => {
    const text = inFunction("%x = atomicrmw add ptr addrspace(6) %p, i32 1 monotonic");
    expect(() => compile(text, HSA)).toThrow(":2:1: error: an atomic operation cannot change constant memory");
  });

  test.each([
    ['define void @f() "denormal-fp-math"="ieee,preserve" {\nret void\n}', 'unknown "denormal-fp-math" mode'],
    ["!0 = !range(i32 0)", "1:6: error: expected metadata, found '!range'"],
  ])("%j is refused", (text, message) => {
    expect(() => compile(text, HSA)).toThrow(message);
  });

  test("a sample with no result needs a processor that has one", () => {
    const sample =
      "@llvm.amdgcn.image.sample.1d.nortn.f32(i32 1, float 0.0, <8 x i32> %t, <4 x i32> %s, i1 0, i32 0, i32 0)";
    const text = `define void @f(<8 x i32> inreg %t, <4 x i32> inreg %s) {\ncall void ${sample}\nret void\n}`;
    expect(() => compile(text, HSA)).toThrow("a sample with no result is not supported on gfx900");
  });

  test("a register that the processor lacks is not saved for inline assembly", () => {
    expect(compile(inFunction('call void asm sideeffect "", "~{s104}"()'), HSA).code).not.toContain("s104");
  });

  test("a kill exports nothing where there are no exports", () => {
    const text = "define amdgpu_ps void @f(i1 %c) {\ncall void @llvm.amdgcn.kill(i1 %c)\nret void\n}";
    expect(compile(text, { triple: "amdgcn--amdpal", cpu: "gfx942" }).code).not.toContain("\texp");
  });
});

describe("MIR", () => {
  const mir = (body, fields = "") => `---\nname: f\n${fields}\nbody: |\n  bb.0:\n    ${body}\n    S_ENDPGM 0\n...\n`;
  const BANKED = "legalized: true\nregBankSelected: true";
  const MOVE = "$vgpr0 = V_MOV_B32_e32 0, implicit $exec";
  const COMPARISON = `%0:_(s32) = COPY $vgpr0
    %1:_(s64) = G_FCMP floatpred(ogt), %0, %0
    $vgpr0_vgpr1 = COPY %1`;
  const LOAD = `%0:vgpr(p1) = COPY $vgpr0_vgpr1
    %1:vgpr(s48) = G_LOAD %0 :: (load (s48), addrspace 1)
    G_STORE %1, %0 :: (store (s48), addrspace 1)`;

  test.each([
    [mir("%0:_(s32) = G_CONSTANT i99999999999999999999 8"), "irtranslator", "6:28: error: this type is too large"],
    [mir("%0:_(s32) = G_INTRINSIC intrinsic(@llvm.none)"), "irtranslator", "unknown intrinsic 'llvm.none'"],
    [mir("%0:vgpr_32 = COPY 1"), "instruction-select", "COPY operands must be registers"],
    [mir(MOVE).replace("bb.0", "bb.-1"), "irtranslator", "5:3: error: expected a block"],
    [mir("%0:_(s32) = G_IMPLICIT_DEF"), "legalizer", "6:5: error: this instruction needs the pass 'legalizer'"],
    [mir("%0:vgpr_32 = IMPLICIT_DEF"), "layout", "6:5: error: this instruction needs the pass 'allocate'"],
    [mir(LOAD, BANKED), "regbankselect", "this instruction is not legal"],
    [mir("$vgpr0 = COPY $vgpr1"), "layout", "6:5: error: COPY has no encoding"],
    [mir("$sp_reg = S_MOV_B32 0"), "layout", "S_MOV_B32 cannot have $sp_reg as operand 0"],
    [mir("$sgpr0 = S_MOV_B32 $fp_reg"), "fold-operands", "cannot have $fp_reg as operand 1"],
    [mir("%0:vgpr(s32) = G_AMDGPU_INTRIN_IMAGE_LOAD 1", BANKED), "regbankselect", "needs at least 6 operands"],
    [
      mir("G_AMDGPU_INTRIN_IMAGE_STORE intrinsic(@llvm.trap), 1, 1, 1, 1, 1", BANKED),
      "regbankselect",
      "needs an image",
    ],
    [mir("%0:vreg_64 = REG_SEQUENCE 1, %subreg.sub0"), "fold-operands", "REG_SEQUENCE needs pairs"],
    [mir("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.amdgcn.exp), 0, 15", BANKED), "regbankselect", "too few operands"],
    [mir("G_AMDGPU_CALL $sgpr0_sgpr1, 0, csr_amdgpu, $vgpr0, -700000000"), "irtranslator", "needs a physical register"],
    [mir("INLINEASM 1, 1"), "layout", "Asm string must be an external symbol"],
    [mir(COMPARISON), "irtranslator", "G_FCMP needs a result of one bit"],
    [mir("S_CLAUSE 1"), "layout", "S_CLAUSE does not exist on gfx900"],
    [mir("S_NOP %bb.0"), "si-insert-waitcnts", "S_NOP cannot have this kind of value"],
    [mir(MOVE), "coalesce", "MIR text does not say which lanes run"],
  ])("that does not suit the passes is refused (%#)", (text, startAfter, message) => {
    expect(() => compile(text, { ...HSA, output: "obj", startAfter })).toThrow(message);
  });

  test.each(["irtranslator", "fold-operands", "layout"])("a kernel that is taken up after %s runs", (stage) => {
    const options = { cpu: "gfx1100" };
    const { code: text } = compile(example("saxpy.ll"), { ...options, stopAfter: stage });
    const { code } = compile(text, { ...options, startAfter: stage, output: "obj" });
    expect(run(code, parseLaunch(example("saxpy.json"))).differences).toEqual([]);
  });
});

test("a number in metadata that is too large is refused", () => {
  const text = ".amdgpu_metadata\namdhsa.version: [9223372036854775807]\namdhsa.kernels: []\n.end_amdgpu_metadata";
  expect(() => assemble(text, HSA)).toThrow("'amdhsa.version' is too large");
});

describe("a launch file's errors have a place", () => {
  test.each([
    ['{"block": [1,\n2,]}', "2:3: error: invalid JSON: Unexpected token ']'"],
    [
      `{"block": [64], "kernel": "saxpy", "grid": [1],\n"args": [1,], "cpu": "gfx1100", "lds": 0}`,
      "2:12: error: invalid",
    ],
    ['\ufeff{"block": [1]\n\u00a0"grid": [1]}', "2:2: error: invalid JSON"],
    [
      '{"block": [1], "args": [{"i32": 1},\n{"buffer": [1, "é,]"], "type": "u8"}]}',
      "2:16: error: field 'args[1].buffer[1]'",
    ],
    ['{"block": [1], "args": [\n{"buffer": [1]}]}', "2:1: error: field 'args[0].type'"],
  ])("%j", (launchText, message) => {
    expect(() => run(new Uint8Array(), parseLaunch(launchText), { launchText })).toThrow(message);
  });
});
