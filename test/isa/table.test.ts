import { expect, test } from "vitest";
import { fitsLiteral, isInlineConstant } from "../../src/isa/constants.ts";
import { Role, ValueType } from "../../src/isa/instruction-info.ts";
import { type Opcode, opcode, opcodeName } from "../../src/isa/opcodes.ts";
import { allMax, waitcntFields } from "../../src/isa/packed-fields.ts";
import { EXEC, MODE, VCC } from "../../src/isa/registers.ts";
import {
  commuted,
  dualOpcode,
  Encoding,
  inEncoding,
  mfmaPasses,
  opcodeFor,
  Rate,
  rateOf,
} from "../../src/isa/relations.ts";
import { describe, findOpcode } from "../../src/isa/table.ts";
import { createTarget } from "../../src/isa/target.ts";

const on = (cpu: string) => createTarget({ cpu });
const nameOf = (op: Opcode | undefined) => (op === undefined ? undefined : opcodeName(op));

test.each([
  ["V_ADD_F32_e32", "Vdst Src0 Src1", [], [MODE, EXEC]],
  ["V_ADD_F32_e64", "Vdst Src0Modifiers Src0 Src1Modifiers Src1 Clamp Omod", [], [MODE, EXEC]],
  ["V_ADDC_U32_e32", "Vdst Src0 Src1", [VCC], [VCC, EXEC]],
  ["V_ADDC_U32_e64", "Vdst Sdst Src0 Src1 Src2 Clamp", [], [EXEC]],
  ["V_CMPX_EQ_U32_nosdst_e64", "Src0 Src1", [EXEC], [EXEC]],
  ["V_MOV_B32_dpp", "Vdst Old Src0 DppControl RowMask BankMask BoundControl", [], [EXEC]],
])("%s has MIR's operands", (name, roles, implicitDefs, implicitUses) => {
  const info = describe(opcode(name));
  expect(info.operands.map(({ role }) => Role[role]).join(" ")).toBe(roles);
  expect(info).toMatchObject({ implicitDefs, implicitUses });
});

test.each(["V_ADD_F32", "V_ADD_F32_e16", "V_FMA_F32_e32", "S_MOV_B32_", "V_ADD_F32_constructor", ""])(
  "'%s' is no opcode",
  (name) => expect(findOpcode(name)).toBeUndefined(),
);

test.each([
  ["V_ADD_F16", "gfx700", undefined],
  ["V_ADD_F16", "gfx900", "V_ADD_F16_e64"],
  ["V_ADD_F16", "gfx1100", "V_ADD_F16_fake16_e64"],
  ["V_FMA_F16", "gfx803", "V_FMA_F16_e64"],
  ["V_FMA_F16", "gfx900", "V_FMA_F16_gfx9_e64"],
  ["V_MAD_U64_U32", "gfx1100", "V_MAD_U64_U32_gfx11_e64"],
  ["V_MAX_F64", "gfx1200", "V_MAX_NUM_F64_e64"],
  ["S_MUL_HI_U32", "gfx900", "S_MUL_HI_U32"],
])("%s on %s is %s", (operation, cpu, name) => {
  expect(nameOf(opcodeFor(operation, on(cpu)))).toBe(name);
});

test.each([
  ["V_ADD_CO_U32_e64", Encoding.Short, "gfx900", "V_ADD_CO_U32_e32"],
  ["V_ADD_CO_U32_e64", Encoding.Short, "gfx1010", undefined],
  ["V_CMP_LT_F16_t16_e32", Encoding.Dpp, "gfx1100", "V_CMP_LT_F16_t16_e32_dpp"],
  ["V_MUL_F32_e32", Encoding.Sdwa, "gfx1100", undefined],
  ["S_MOV_B32", Encoding.Long, "gfx900", undefined],
])("%s in encoding %d on %s is %s", (name, encoding, cpu, other) => {
  expect(nameOf(inEncoding(opcode(name), encoding, on(cpu)))).toBe(other);
});

test.each([
  ["V_MUL_F32_e32", "gfx900", "V_MUL_F32_e32"],
  ["V_SUB_F32_e64", "gfx900", "V_SUBREV_F32_e64"],
  ["V_CMP_NGE_F32_e64", "gfx900", "V_CMP_NLE_F32_e64"],
  ["S_CMP_LT_I32", "gfx900", "S_CMP_GT_I32"],
  ["V_LSHLREV_B32_e32", "gfx600", "V_LSHL_B32_e32"],
  ["V_LSHLREV_B32_e32", "gfx900", undefined],
  ["V_MIN_LEGACY_F32_e32", "gfx600", undefined],
  ["V_LSHL_ADD_U32_e64", "gfx900", undefined],
  ["V_CMP_CLASS_F32_e64", "gfx900", undefined],
  ["V_FMAMK_F32", "gfx1100", undefined],
  ["S_SUB_I32", "gfx900", undefined],
  ["S_ANDN2_B32", "gfx900", undefined],
])("%s commutes on %s to %s", (name, cpu, other) => {
  expect(nameOf(commuted(opcode(name), on(cpu)))).toBe(other);
});

test("only some instructions pair, and some only as the second half", () => {
  const [move, add] = [opcode("V_MOV_B32_e32"), opcode("V_ADD_U32_e32")];
  expect(nameOf(dualOpcode(move, add, on("gfx1100")))).toBe("V_DUAL_MOV_B32_e32_X_ADD_U32_e32_gfx11");
  expect(nameOf(dualOpcode(move, add, on("gfx1200")))).toBe("V_DUAL_MOV_B32_e32_X_ADD_U32_e32_gfx12");
  expect(dualOpcode(add, move, on("gfx1100"))).toBeUndefined();
  expect(dualOpcode(move, add, createTarget({ cpu: "gfx1100", features: "+wavefrontsize64" }))).toBeUndefined();
});

test("rates and passes", () => {
  const rates = ["V_ADD_F32_e32", "V_MUL_LO_U32_e64", "V_RCP_F32_e32", "V_FMA_F64_e64"].map((name) =>
    rateOf(opcode(name)),
  );
  expect(rates).toEqual([Rate.Full, Rate.Quarter, Rate.Transcendental, Rate.Double]);
  const mfma = describe(opcode("V_MFMA_F32_32X32X8F16_e64"));
  expect([mfmaPasses(mfma, on("gfx90a")), mfmaPasses(mfma, on("gfx942"))]).toEqual([16, 8]);
});

test("which constants are inline depends on the type and the processor", () => {
  const { F16, F32, F64, I64, V2F16 } = ValueType;
  expect(isInlineConstant(F16, 0x3c00, 0, on("gfx900"))).toBe(true);
  expect(isInlineConstant(F32, 0x3c00, 0, on("gfx900"))).toBe(false);
  expect(isInlineConstant(V2F16, 0x3c003c00, 0, on("gfx900"))).toBe(false);
  expect(isInlineConstant(F64, 0, 0xc0100000, on("gfx900"))).toBe(true);
  expect(isInlineConstant(I64, -1, 0, on("gfx900"))).toBe(false);
  expect(["gfx700", "gfx803"].map((cpu) => isInlineConstant(F32, 0x3e22f983, 0, on(cpu)))).toEqual([false, true]);
  expect([fitsLiteral(F64, 0, 0x40040000), fitsLiteral(F64, 1, 0), fitsLiteral(I64, -100, -1)]).toEqual([
    true,
    false,
    false,
  ]);
});

test("a wait count in two parts is read back whole, and a large one saturates", () => {
  const fields = waitcntFields(on("gfx900"));
  const [vm] = fields;
  expect(vm.set(0, 37)).toBe(0x8005);
  expect(vm.get(vm.set(allMax(fields), 37))).toBe(37);
  expect(vm.get(vm.set(0, 1000))).toBe(63);
});
