/** The dependences that GCN and CDNA do not interlock. No-ops cure them all. */
import { Format, Role, SourceModifier, Trait } from "../../../isa/instruction-info.ts";
import type { InstructionSet } from "../../../isa/instruction-sets.ts";
import { isAlwaysGds } from "../../../isa/instructions/memory/lds.ts";
import { HWREG, SdwaSelect } from "../../../isa/packed-fields.ts";
import { classDwords } from "../../../isa/register-classes.ts";
import { EXEC, File, M0, physical, Unit, VCC } from "../../../isa/registers.ts";
import { describe } from "../../../isa/table.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import type { Inst } from "../../../mir/operands.ts";
import { reads, writes } from "../../../mir/physical-operands.ts";
import {
  anyOperands,
  apart,
  apartBy,
  type Conflict,
  either,
  firstWrites,
  type Hazard,
  isBuffer,
  isInlineAssembly,
  isSalu,
  isSmem,
  isValu,
  isValuWithScalarResult,
  isVmem,
  type Kind,
  mayBeValu,
  named,
  operandOf,
  results,
  sharing,
  sources,
  VECTOR_FILES,
  withTrait,
} from "./hazard.ts";

const GFX9: readonly InstructionSet[] = ["gfx9", "gfx908", "gfx90a", "gfx940"];
const FROM_GFX8: readonly InstructionSet[] = ["gfx8", ...GFX9];
const FROM_GFX7: readonly InstructionSet[] = ["gfx7", ...FROM_GFX8];
const ALL: readonly InstructionSet[] = ["gfx6", ...FROM_GFX7];

const TRAP_STATUS = 3;

const writesScalar = either(isValuWithScalarResult, isInlineAssembly);
const isSetreg = named(/^S_SETREG_/);
const isDpp = withTrait(Trait.Dpp);

const isWideStore: Kind = (info) => {
  const data = info.operands[info.slot[Role.Vdata]];
  const isCandidate = isBuffer(info) || (info.format >= Format.Flat && info.format <= Format.Scratch);
  return isCandidate && data !== undefined && classDwords(data.regClass) > 2;
};

const feedsScalar = sharing(results({ files: File.Scalar }), sources());
const feedsNamedScalar = sharing(results({ files: File.Scalar }), sources({ implicit: false }));
const feedsScalarOrVcc: Conflict = (fn, first, second) =>
  feedsNamedScalar(fn, first, second) || (writes(fn, first, VCC) && reads(fn, second, VCC));
const overwritesData = sharing(sources({ role: Role.Vdata }), results());

/** A buffer store with a register for its offset reads its data in time. */
const overwritesLateData: Conflict = (fn, store, second) => {
  const offset = describe(fn.opcode(store)).slot[Role.Soffset];
  return !(offset >= 0 && fn.isReg(store, offset)) && overwritesData(fn, store, second);
};

const hardwareRegister = (fn: MachineFunction, inst: Inst): number => HWREG.id.get(operandOf(fn, inst, Role.Simm16));
const sameHardwareRegister: Conflict = (fn, first, second) =>
  hardwareRegister(fn, first) === hardwareRegister(fn, second);

const gdsUsesM0: Conflict = (fn, first, second) => {
  const { slot, format, stem } = describe(fn.opcode(second));
  const isGds = isAlwaysGds(stem) || (slot[Role.Gds] >= 0 && fn.imm(second, slot[Role.Gds]) !== 0);
  return (format !== Format.Ds || isGds) && writes(fn, first, M0);
};

const feedsVector = sharing(results({ files: VECTOR_FILES }), sources({ implicit: false }));
const touchesVector = sharing(results({ files: VECTOR_FILES }), anyOperands());

/** In a packed instruction the same bit is `op_sel_hi`, and LLVM takes that for a partial write too. */
const usesPartialResult: Conflict = (fn, first, second) => {
  const { slot } = describe(fn.opcode(first));
  const isPartial =
    slot[Role.DstSel] >= 0
      ? fn.imm(first, slot[Role.DstSel]) !== SdwaSelect.Dword
      : (fn.imm(first, slot[Role.Src0Modifiers]) & SourceModifier.ResultOpSel) !== 0;
  return isPartial && touchesVector(fn, first, second);
};

export const GCN_HAZARDS: readonly Hazard[] = [
  {
    name: "scalar memory reads a register that the vector unit wrote",
    targets: ["gfx6"],
    first: writesScalar,
    second: isSmem,
    ...apart(4, feedsScalar),
    evidence: "gfx600",
  },
  {
    name: "a scalar buffer load reads a register that the scalar unit wrote",
    targets: ["gfx6"],
    first: isSalu,
    second: named(/^S_BUFFER_/),
    ...apart(4, feedsScalar),
    evidence: "gfx600",
  },
  {
    name: "vector memory reads a scalar register that the vector unit wrote",
    targets: FROM_GFX8,
    first: writesScalar,
    second: isVmem,
    ...apart(5, feedsScalar),
    evidence: "gfx803",
  },
  {
    name: "the data of a store of more than 64 bits is overwritten",
    targets: FROM_GFX7,
    first: isWideStore,
    second: mayBeValu,
    ...apartBy(2, overwritesLateData, (_, target) => (target.instructionSet === "gfx940" ? 2 : 1)),
    evidence: "gfx700, gfx942",
  },
  {
    name: "DPP reads a fresh register",
    targets: FROM_GFX8,
    first: () => true,
    second: isDpp,
    ...apart(2, sharing(results({ files: File.Vector }), sources())),
    evidence: "gfx803",
  },
  {
    name: "DPP follows a vector instruction that wrote EXEC",
    targets: FROM_GFX8,
    first: writesScalar,
    second: isDpp,
    ...apart(5, firstWrites(EXEC)),
    isSpecial: true,
    evidence: "gfx803",
  },
  {
    name: "v_div_fmas follows a vector instruction that wrote VCC",
    targets: ALL,
    first: writesScalar,
    second: named(/^V_DIV_FMAS_/),
    ...apart(4, firstWrites(VCC)),
    evidence: "gfx600",
  },
  {
    name: "a lane number comes from the vector unit",
    targets: ALL,
    first: writesScalar,
    second: named(/^V_(READ|WRITE)LANE_/),
    ...apart(4, sharing(results({ files: File.Scalar }), sources({ role: Role.Src1 }))),
    evidence: "gfx600",
  },
  {
    name: "s_getreg follows s_setreg",
    targets: ALL,
    first: isSetreg,
    second: named(/^S_GETREG_/),
    ...apart(2, sameHardwareRegister),
    evidence: "gfx600",
  },
  {
    name: "s_setreg follows s_setreg",
    targets: ALL,
    first: isSetreg,
    second: isSetreg,
    ...apartBy(2, sameHardwareRegister, (_, target) => (FROM_GFX8.includes(target.instructionSet) ? 2 : 1)),
    evidence: "gfx600, gfx803",
  },
  {
    name: "s_rfe follows a write of the trap status",
    targets: FROM_GFX8,
    first: isSetreg,
    second: named(/^S_RFE_B64/),
    ...apart(1, (fn, first) => hardwareRegister(fn, first) === TRAP_STATUS),
    evidence: "gfx803",
  },
  {
    name: "a message or GDS reads a fresh M0",
    targets: FROM_GFX8,
    first: isSalu,
    second: either(named(/^S_(SENDMSG|TTRACEDATA)/), ({ format }) => format === Format.Ds),
    ...apart(1, gdsUsesM0),
    isSpecial: true,
    evidence: "gfx803",
  },
  {
    name: "an index or an LDS address comes from a fresh M0",
    targets: GFX9,
    first: isSalu,
    second: either(named(/^(S_MOVREL|V_INTERP_|DS_\w+_ADDTID)/), (info) => info.row.access?.usesLds === true),
    ...apart(1, firstWrites(M0)),
    isSpecial: true,
    evidence: "gfx900",
  },
  {
    name: "lds_direct is read with a fresh M0",
    targets: GFX9,
    first: isSalu,
    second: isValu,
    ...apart(1, (fn, first, second) => writes(fn, first, M0) && reads(fn, second, physical(Unit.LdsDirect))),
    isSpecial: true,
    evidence: "gfx900",
  },
  {
    name: "a transcendental result is forwarded to another unit",
    targets: ["gfx940"],
    first: withTrait(Trait.Transcendental),
    second: (info) => mayBeValu(info) && !(info.traits & Trait.Transcendental),
    ...apart(1, feedsVector),
    evidence: "gfx942",
  },
  {
    name: "a result in part of a register is forwarded",
    targets: ["gfx940"],
    first: ({ slot }) => slot[Role.DstSel] >= 0 || (slot[Role.OpSel] >= 0 && slot[Role.Src0Modifiers] >= 0),
    second: mayBeValu,
    ...apart(1, usesPartialResult),
    evidence: "gfx942",
  },
  {
    name: "the vector unit reads a scalar register that it wrote",
    targets: ["gfx940"],
    first: writesScalar,
    second: isValu,
    ...apart(2, feedsScalarOrVcc),
    evidence: "gfx942",
  },
  {
    name: "a lane of a fresh register is read",
    targets: ["gfx940"],
    first: mayBeValu,
    second: named(/^V_READ(FIRST)?LANE_/),
    ...apart(1, feedsVector),
    evidence: "gfx942",
  },
  {
    name: "a lane is read or written after a vector instruction wrote EXEC",
    targets: ["gfx940"],
    first: writesScalar,
    second: named(/^V_(READ|READFIRST|WRITE)LANE_/),
    ...apart(4, firstWrites(EXEC)),
    isSpecial: true,
    evidence: "gfx942",
  },
];
