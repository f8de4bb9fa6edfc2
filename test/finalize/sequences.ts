/** Short random runs of machine instructions, in so few registers that most of them depend on each other. */
import fc from "fast-check";
import { Immediates, type OperandInfo, Role, Trait } from "../../src/isa/instruction-info.ts";
import type { Opcode } from "../../src/isa/opcodes.ts";
import { operandClass } from "../../src/isa/operand-rules.ts";
import { classContains, classDwords } from "../../src/isa/register-classes.ts";
import { physical, type Reg, Unit, VCC } from "../../src/isa/registers.ts";
import { describe, findOpcode, isAvailable } from "../../src/isa/table.ts";
import type { Target } from "../../src/isa/target.ts";
import { physicalName } from "../../src/mir/text/names.ts";

/** A few of each kind that some hazard names. A sequence draws on two or three groups. */
export const HAZARD_GROUPS = [
  "V_ADD_F32_e32 V_MOV_B32_e32 V_FMA_F64_e64 V_FMAC_F64_e32 V_PK_ADD_F16 V_MAD_U16_gfx9_e64 V_ADD_F32_sdwa V_NOP_e32",
  "V_EXP_F32_e32 V_RCP_F64_e32 V_MUL_F32_e32 V_MOV_B32_dpp",
  "V_CMP_EQ_U32_e64 V_CMP_EQ_U32_e32 V_CMPX_EQ_U32_e32 V_CMPX_EQ_U32_nosdst_e32 V_ADDC_U32_e32 V_CNDMASK_B32_e64",
  "V_READLANE_B32 V_READFIRSTLANE_B32 V_WRITELANE_B32 V_DIV_FMAS_F32_e64 V_PERMLANE16_B32_e64 V_PERMLANE64_B32",
  "S_MOV_B32 S_MOV_B64 S_NOP S_WAITCNT S_SENDMSG S_MOVRELS_B32 S_CBRANCH_SCC0",
  "S_GETREG_B32 S_SETREG_B32 S_DENORM_MODE S_MOV_B32 GLOBAL_ATOMIC_FMIN S_CBRANCH_SCC0",
  "S_LOAD_DWORD_IMM S_LOAD_DWORDX2_IMM S_BUFFER_LOAD_DWORD_IMM",
  "BUFFER_LOAD_DWORD_OFFEN BUFFER_STORE_DWORDX4_OFFEN FLAT_STORE_DWORDX4 GLOBAL_LOAD_DWORD_SADDR DS_READ_B32_gfx9",
  "V_INTERP_P1_F32 LDS_PARAM_LOAD DS_PARAM_LOAD EXP DS_WRITE_B32",
  `V_MFMA_F32_4X4X1F32_e64 V_MFMA_F32_16X16X4F32_e64 V_MFMA_F32_32X32X8F16_mac_e64 V_ACCVGPR_READ_B32_e64
   V_ACCVGPR_WRITE_B32_e64 V_WMMA_F32_16X16X16_F16_twoaddr_w32 V_WMMA_F32_16X16X16_F16_w32_twoaddr
   V_SWMMAC_F32_16X16X32_F16_w32_twoaddr`,
  `V_MFMA_F32_4X4X4F16_vgprcd_e64 V_MFMA_F32_16X16X16F16_vgprcd_e64 V_MFMA_F32_16X16X4F32_vgprcd_e64
   V_MFMA_F64_4X4X4F64_vgprcd_e64 V_MFMA_F64_16X16X4F64_mac_vgprcd_e64 V_SMFMAC_F32_16X16X32_F16_e64
   V_DOT4C_I32_I8_e32 V_DOT2C_F32_F16_e32`,
];

/** The same, of what the counters count. */
export const MEMORY_GROUPS = [
  "V_ADD_F32_e32 V_MOV_B32_e32 S_MOV_B32 S_MOV_B64 V_CMP_EQ_U32_e32 S_CBRANCH_SCC0 S_CBRANCH_VCCZ",
  "V_FMA_F64_e64 S_BARRIER S_SENDMSG S_WAITCNT_soft S_WAIT_LOADCNT_soft BUFFER_WBINVL1 BUFFER_GL0_INV GLOBAL_INV",
  "S_BARRIER_SIGNAL_M0 S_BARRIER_SIGNAL_ISFIRST_M0 S_BARRIER_WAIT S_CBRANCH_SCC0",
  "S_LOAD_DWORD_IMM S_BUFFER_LOAD_DWORD_IMM S_MEMTIME S_SENDMSG_RTN_B32 S_STORE_DWORD_IMM S_DCACHE_INV V_MOV_B32_e32",
  `BUFFER_LOAD_DWORD_OFFEN BUFFER_STORE_DWORD_OFFEN BUFFER_ATOMIC_ADD_OFFEN BUFFER_ATOMIC_ADD_OFFEN_RTN
   BUFFER_LOAD_DWORD_VBUFFER_OFFEN BUFFER_STORE_DWORD_VBUFFER_OFFEN`,
  `FLAT_LOAD_DWORD FLAT_STORE_DWORD FLAT_ATOMIC_ADD GLOBAL_LOAD_DWORD GLOBAL_STORE_DWORD GLOBAL_ATOMIC_ADD_RTN
   GLOBAL_LOAD_SHORT_D16 SCRATCH_LOAD_DWORD SCRATCH_STORE_DWORD`,
  "DS_READ_B32 DS_WRITE_B32 DS_ADD_RTN_U32 DS_SWIZZLE_B32 DS_BPERMUTE_B32 DS_GWS_INIT DS_APPEND",
  "EXP EXP_DONE LDS_PARAM_LOAD DS_PARAM_LOAD V_INTERP_P10_F32_inreg V_MOV_B32_e32",
  ["", "_gfx10", "_gfx11", "_gfx12"]
    .flatMap((set) =>
      "LOAD_V1_V1 STORE_V1_V1 SAMPLE_V1_V1 GATHER4_V4_V2 GET_RESINFO_V1_V1 MSAA_LOAD_V4_V3 ATOMIC_ADD_V1_V1"
        .split(" ")
        .map((name) => `IMAGE_${name}${set}`),
    )
    .concat("IMAGE_BVH_INTERSECT_RAY_sa_gfx10 IMAGE_BVH_INTERSECT_RAY_sa_gfx11 IMAGE_BVH_INTERSECT_RAY_nsa_gfx12")
    .join(" "),
];

const SCALARS = [0, 2, 4, 8, Unit.VccLo];
const VECTORS = [Unit.Vgpr0, Unit.Agpr0].flatMap((base) => [0, 1, 2, 4, 16].map((index) => base + index));

const FIELDS: Partial<Record<Role, readonly number[]>> = {
  [Role.Simm16]: [0, 1],
  [Role.DstSel]: [4, 6],
  [Role.Wait]: [7],
  [Role.Dmask]: [1],
  [Role.ExportTarget]: [0, 12, 32],
  [Role.WaitForSources]: [1],
};

function choices(operand: OperandInfo, isResult: boolean, name: string, target: Target): string[] {
  if (operand.role === Role.Target) return ["%bb.1"];
  if (operand.role === Role.Src0Modifiers && /PK_|U16/.test(name)) return ["0", "8"];
  if (operand.role === Role.Dim) return [/GATHER/.test(name) ? "1" : /MSAA/.test(name) ? "6" : "0"];
  if (operand.role === Role.CachePolicy && name.startsWith("IMAGE_ATOMIC")) return ["1"];
  if (operand.immediates === Immediates.Field) return (FIELDS[operand.role] ?? [0]).map(String);
  const regClass = operandClass(operand, target);
  // Only the first source of a vector instruction may be scalar, which respects the constant bus.
  const takesScalar = operand.role === Role.Src0 && !/ADDC|CNDMASK|DIV_FMAS|WRITELANE|ACCVGPR/.test(name);
  const hasAgprs = /MFMA|ACCVGPR/.test(name) || (target.hasUnifiedRegisterFile && /LOAD|STORE/.test(name));
  const special = isResult && name.startsWith("S_MOV_") ? [Unit.M0, Unit.ExecLo] : [];
  const inClass = (units: number[]): Reg[] =>
    units
      .filter((unit) => unit < Unit.Agpr0 || hasAgprs)
      .filter(
        (unit) =>
          !(target.needsAlignedVgprs && (classDwords(regClass) > 1 || /IMAGE|GWS/.test(name)) && unit % 2 === 1),
      )
      .filter((unit) => unit !== Unit.VccLo || classDwords(regClass) <= 2)
      .map((unit) => physical(unit, classDwords(regClass)))
      .filter((reg) => classContains(regClass, reg));
  const vectors = inClass(VECTORS);
  const scalars = vectors.length === 0 || takesScalar ? inClass([...SCALARS, ...special]) : [];
  if (name === "V_WRITELANE_B32" && operand.role === Role.Src0) return ["0"];
  const names = [...vectors, ...(name.endsWith("_sdwa") ? [] : scalars)].map((reg) => `$${physicalName(reg)}`);
  return operand.role === Role.Soffset && !target.hasRestrictedSoffset ? [...names, "0"] : names;
}

function instructions(op: Opcode, target: Target): fc.Arbitrary<string> {
  const { name, traits, operands, defCount, implicitDefs, implicitUses } = describe(op);
  const implicit = (word: string, regs: readonly Reg[]): string[] =>
    regs.map((reg) => `${word} $${physicalName(reg === VCC ? target.vcc : reg)}`);
  const parts = operands.map((operand, index) => fc.constantFrom(...choices(operand, index < defCount, name, target)));
  const verbs = [traits & Trait.MayLoad ? "load" : "", traits & Trait.MayStore ? "store" : ""].join(" ").trim();
  const memory = name.startsWith("IMAGE") && verbs ? ` :: (${verbs} (s32), addrspace 8)` : "";
  return fc.tuple(...parts).map((texts) => {
    const inputs = texts.map((text, index) => texts[operands[index].tiedTo] ?? text).slice(defCount);
    const all = [...inputs, ...implicit("implicit-def", implicitDefs), ...implicit("implicit", implicitUses)];
    return `${defCount > 0 ? `${texts.slice(0, defCount).join(", ")} = ` : ""}${name} ${all.join(", ")}${memory}`;
  });
}

export function sequences(target: Target, names: readonly string[]): fc.Arbitrary<string[]> {
  const groups = names
    .map((group) =>
      group
        .split(/\s+/)
        .map(findOpcode)
        .filter((op): op is Opcode => op !== undefined && isAvailable(op, target))
        .map((op) => instructions(op, target)),
    )
    .filter((group) => group.length > 0);
  return fc.noBias(
    fc
      .subarray(groups, { minLength: 2, maxLength: 3 })
      .chain((chosen) => fc.array(fc.oneof(...chosen.flat()), { minLength: 4, maxLength: 10 })),
  );
}

/** A function of the lines. Each branch ends a block, and leads back to the second. */
export function toMir(lines: readonly string[], name = "f", isEntry = false): string {
  let blocks = 1;
  const body = lines.map((line) => `    ${line}\n${line.includes("%bb.") ? `  bb.${blocks++}:\n` : ""}`).join("");
  return `---\nname: ${name}\nmachineFunctionInfo:\n  isEntryFunction: ${isEntry}\nbody: |\n  bb.0:\n${body}    S_ENDPGM 0\n...\n`;
}
