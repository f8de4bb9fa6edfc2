/** Scalar arithmetic: SOP1, SOP2, SOPC and the arithmetic of SOPK. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import { type BySet, type Codes, columns, eachInRun } from "../instruction-sets.ts";
import { NO_CLASS, type RegClass, scalarClass } from "../register-classes.ts";
import { EXEC, M0, MODE, SCC } from "../registers.ts";
import { type Declare, type Family, field, operand, type Row, source } from "./family.ts";
import { FLOAT_CONDITIONS, isCommutative } from "./operations.ts";

const { I16, F16, I32, F32, I64 } = ValueType;
const _ = null;

const classOf = (type: ValueType): RegClass => scalarClass(type === I64 ? 2 : 1);
export const scalarResult = (type: ValueType): OperandInfo => operand(Role.Sdst, classOf(type));
export const scalarRegister = (role: Role, type: ValueType): OperandInfo => operand(role, classOf(type));
export const scalarSource = (role: Role, type: ValueType): OperandInfo =>
  source(role, classOf(type), type, Immediates.Literal);
const tied = (role: Role, type: ValueType): OperandInfo => operand(role, classOf(type), { tiedTo: 0 });

/** A row without its number. */
export type Shape = Omit<Row, "codes" | "traits"> & { readonly traits?: Trait };

function shape(format: Format, result: ValueType | null, sources: ValueType[], more?: Partial<Shape>): Shape {
  const inputs = sources.map((type, index) => scalarSource(Role.Src0 + index, type));
  return { format, results: result === null ? [] : [scalarResult(result)], inputs, ...more };
}

const unary = (result: ValueType, input: ValueType, more?: Partial<Shape>): Shape =>
  shape(Format.Sop1, result, [input], more);
const binary = (result: ValueType, left: ValueType, right: ValueType, more?: Partial<Shape>): Shape =>
  shape(Format.Sop2, result, [left, right], more);
const compare = (left: ValueType, right: ValueType, more?: Partial<Shape>): Shape =>
  shape(Format.Sopc, null, [left, right], { implicitDefs: [SCC], ...more });

const SETS_SCC: Partial<Shape> = { implicitDefs: [SCC] };
const READS_SCC: Partial<Shape> = { implicitUses: [SCC] };
const READS_M0: Partial<Shape> = { implicitUses: [M0] };
const FLOAT: Partial<Shape> = { implicitUses: [MODE], traits: Trait.MayRaiseFpException };
const SAVES_EXEC: Partial<Shape> = { implicitDefs: [EXEC, SCC], implicitUses: [EXEC], traits: Trait.SideEffects };

const RENAMED: Readonly<Record<string, BySet<string>>> = {
  FF1_I32_B32: { gfx11: "s_ctz_i32_b32" },
  FF1_I32_B64: { gfx11: "s_ctz_i32_b64" },
  FLBIT_I32_B32: { gfx11: "s_clz_i32_u32" },
  FLBIT_I32_B64: { gfx11: "s_clz_i32_u64" },
  FLBIT_I32: { gfx11: "s_cls_i32" },
  FLBIT_I32_I64: { gfx11: "s_cls_i32_i64" },
  ADD_U32: { gfx12: "s_add_co_u32" },
  SUB_U32: { gfx12: "s_sub_co_u32" },
  ADD_I32: { gfx12: "s_add_co_i32" },
  SUB_I32: { gfx12: "s_sub_co_i32" },
  ADDC_U32: { gfx12: "s_add_co_ci_u32" },
  SUBB_U32: { gfx12: "s_sub_co_ci_u32" },
  ADDK_I32: { gfx12: "s_addk_co_i32" },
  ADD_U64: { gfx12: "s_add_nc_u64" },
  SUB_U64: { gfx12: "s_sub_nc_u64" },
  MIN_F32: { gfx12: "s_min_num_f32" },
  MAX_F32: { gfx12: "s_max_num_f32" },
  MIN_F16: { gfx12: "s_min_num_f16" },
  MAX_F16: { gfx12: "s_max_num_f16" },
};

/** GFX11 counts the negated source from 0: `s_andn2` is `s_and_not1`. */
function mnemonicsOf(name: string): BySet<string> | undefined {
  const renamed = name.replace(/(?<=^AND|^OR)N([12])/, (_all, source) => `_not${source - 1}`);
  return renamed === name ? RENAMED[name] : { gfx11: `s_${renamed.toLowerCase()}` };
}

/** Declares consecutive instructions of one shape. Names lack their `S_`. */
export type DeclareRun = (names: string, codes: Codes, shape: () => Shape) => void;

export function scalarRuns(declare: Declare): DeclareRun {
  return (names, firstCodes, makeShape) =>
    eachInRun(names, firstCodes, (name, codes) =>
      declare(`S_${name}`, () => ({
        "": () => {
          const row = makeShape();
          const traits = Trait.Salu | (row.traits ?? 0) | (isCommutative(name) ? Trait.Commutative : 0);
          return { mnemonics: mnemonicsOf(name), ...row, traits, codes: codes() };
        },
      })),
    );
}

/** Like `DeclareRun`, where each name is followed by its 64-bit twin. A name that ends in `_B` takes the width. */
type DeclarePairs = (names: string, codes: Codes, shape: (type: ValueType) => Shape) => void;

function pairRuns(run: DeclareRun): DeclarePairs {
  return (names, codes, makeShape) => {
    run(`${names.replaceAll(" ", "32 - ")}32`, codes, () => makeShape(I32));
    run(`- ${names.replaceAll(" ", "64 - ")}64`, codes, () => makeShape(I64));
  };
}

function declareSop1(run: DeclareRun, pairs: DeclarePairs): void {
  pairs("MOV_B", columns(0x03, 0x00, 0x03, 0x00), (type) => unary(type, type));
  pairs("CMOV_B", columns(0x05, 0x02, 0x05, 0x02), (type) => unary(type, type, READS_SCC));
  pairs("NOT_B", columns(0x07, 0x04, 0x07, 0x1e), (type) => unary(type, type, SETS_SCC));
  pairs("WQM_B", columns(0x09, 0x06, 0x09, 0x1c), (type) => unary(type, type, SETS_SCC));
  pairs("BREV_B", columns(0x0b, 0x08, 0x0b, 0x04), (type) => unary(type, type));
  pairs("BCNT0_I32_B BCNT1_I32_B", columns(0x0d, 0x0a, 0x0d, 0x16), (type) => unary(I32, type, SETS_SCC));
  pairs("FF0_I32_B", columns(0x11, 0x0e, 0x11, _), (type) => unary(I32, type));
  pairs("FF1_I32_B FLBIT_I32_B", columns(0x13, 0x10, 0x13, 0x08), (type) => unary(I32, type));
  run("FLBIT_I32 - SEXT_I32_I8 SEXT_I32_I16", columns(0x17, 0x14, 0x17, 0x0c), () => unary(I32, I32));
  run("FLBIT_I32_I64", columns(0x18, 0x15, 0x18, 0x0d), () => unary(I32, I64));
  pairs("BITSET0_B BITSET1_B", columns(0x1b, 0x18, 0x1b, 0x10), (type) =>
    unary(type, I32, { inputs: [scalarSource(Role.Src0, I32), tied(Role.Old, type)] }),
  );
  pairs("QUADMASK_B", columns(0x2c, 0x28, 0x2c, 0x1a), (type) => unary(type, type));
  run("ABS_I32", columns(0x34, 0x30, 0x34, 0x15), () => unary(I32, I32, SETS_SCC));
  run("BITREPLICATE_B64_B32", { gfx9: 0x37, gfx10: 0x3b, gfx11: 0x14 }, () => unary(I64, I32));

  pairs("MOVRELS_B", columns(0x2e, 0x2a, 0x2e, 0x40), (type) =>
    unary(type, type, { ...READS_M0, inputs: [scalarRegister(Role.Src0, type)] }),
  );
  // The destination only says where the registers that M0 indexes begin.
  pairs("MOVRELD_B", columns(0x30, 0x2c, 0x30, 0x42), (type) =>
    shape(Format.Sop1, null, [], { ...READS_M0, inputs: [scalarResult(type), scalarSource(Role.Src0, type)] }),
  );
  run("MOVRELSD_2_B32", { gfx10: 0x49, gfx11: 0x44 }, () => unary(I32, I32, READS_M0));

  // GFX10 added the 32-bit forms in a run of their own; GFX11 put each before its 64-bit twin.
  const execCodes = { AND: 0x20, OR: 0x22, XOR: 0x24, ANDN2: 0x30, ORN2: 0x32, NAND: 0x26, NOR: 0x28, XNOR: 0x2a };
  Object.entries(execCodes).forEach(([name, gfx11], i) => {
    run(`${name}_SAVEEXEC_B64`, columns(0x24 + i, 0x20 + i, 0x24 + i, gfx11 + 1), () => unary(I64, I64, SAVES_EXEC));
    run(`${name}_SAVEEXEC_B32`, { gfx10: 0x3c + i, gfx11 }, () => unary(I32, I32, SAVES_EXEC));
  });
  const laterExecCodes = { ANDN1_SAVEEXEC: 0x2c, ORN1_SAVEEXEC: 0x2e, ANDN1_WREXEC: 0x34, ANDN2_WREXEC: 0x36 };
  Object.entries(laterExecCodes).forEach(([name, gfx11], i) => {
    run(`${name}_B64`, { gfx9: 0x33 + i, gfx10: 0x37 + i, gfx11: gfx11 + 1 }, () => unary(I64, I64, SAVES_EXEC));
    run(`${name}_B32`, { gfx10: 0x44 + i, gfx11 }, () => unary(I32, I32, SAVES_EXEC));
  });
}

function declareSop2(run: DeclareRun, pairs: DeclarePairs): void {
  const word = (): Shape => binary(I32, I32, I32);
  const wordSettingScc = (): Shape => binary(I32, I32, I32, SETS_SCC);
  const logic = (type: ValueType): Shape => binary(type, type, type, SETS_SCC);
  const shift = (type: ValueType): Shape => binary(type, type, I32, SETS_SCC);

  run("ADD_U32 SUB_U32 ADD_I32 SUB_I32", { gfx6: 0x00 }, wordSettingScc);
  run("ADDC_U32 SUBB_U32", { gfx6: 0x04 }, () => binary(I32, I32, I32, { ...SETS_SCC, ...READS_SCC }));
  run("MIN_I32 MIN_U32 MAX_I32 MAX_U32", { gfx6: 0x06, gfx11: 0x12 }, wordSettingScc);
  pairs("CSELECT_B", { gfx6: 0x0a, gfx11: 0x30 }, (type) => binary(type, type, type, READS_SCC));
  pairs("AND_B OR_B XOR_B", columns(0x0e, 0x0c, 0x0e, 0x16), logic);
  pairs("ANDN2_B ORN2_B", columns(0x14, 0x12, 0x14, 0x22), logic);
  pairs("NAND_B NOR_B XNOR_B", columns(0x18, 0x16, 0x18, 0x1c), logic);
  pairs("LSHL_B LSHR_B ASHR_I", columns(0x1e, 0x1c, 0x1e, 0x08), shift);
  pairs("BFM_B", columns(0x24, 0x22, 0x24, 0x2a), (type) => binary(type, I32, I32));
  run("MUL_I32", columns(0x26, 0x24, 0x26, 0x2c), word);
  run("BFE_U32 BFE_I32", columns(0x27, 0x25, 0x27, 0x26), wordSettingScc);
  run("BFE_U64 BFE_I64", columns(0x29, 0x27, 0x29, 0x28), () => shift(I64));
  run("ABSDIFF_I32", columns(0x2c, 0x2a, 0x2c, 0x06), wordSettingScc);
  run("MUL_HI_U32 MUL_HI_I32", { gfx9: 0x2c, gfx10: 0x35, gfx11: 0x2d }, word);
  run("LSHL1_ADD_U32 LSHL2_ADD_U32 LSHL3_ADD_U32 LSHL4_ADD_U32", { gfx9: 0x2e, gfx11: 0x0e }, wordSettingScc);
  run("PACK_LL_B32_B16 PACK_LH_B32_B16 PACK_HH_B32_B16", { gfx9: 0x32 }, word);
  run("PACK_HL_B32_B16", { gfx11: 0x35 }, word);
  run("ADD_U64 SUB_U64 MUL_U64", { gfx12: 0x53 }, () => binary(I64, I64, I64));
}

function declareCompares(run: DeclareRun): void {
  const conditions = ["I32", "U32"].flatMap((type) =>
    ["EQ", "LG", "GT", "GE", "LT", "LE"].map((is) => `${is}_${type}`),
  );
  run(`CMP_${conditions.join(" CMP_")} BITCMP0_B32 BITCMP1_B32`, { gfx6: 0x00 }, () => compare(I32, I32));
  run("BITCMP0_B64 BITCMP1_B64", { gfx6: 0x0e }, () => compare(I64, I32));
  run("CMP_EQ_U64 CMP_LG_U64", { gfx8: 0x12, gfx11: 0x10 }, () => compare(I64, I64));
  run(`CMPK_${conditions.join(" CMPK_")}`, columns(0x03, 0x02, 0x03, 0x03, { gfx12: _ }), () =>
    shape(Format.Sopk, null, [], { ...SETS_SCC, inputs: [scalarResult(I32), field(Role.Simm16)] }),
  );
  const floats = FLOAT_CONDITIONS.slice(1, -1);
  run(floats.map((is) => `CMP_${is}_F32`).join(" "), { gfx115: 0x41 }, () => compare(F32, F32, FLOAT));
  run(floats.map((is) => `CMP_${is}_F16`).join(" "), { gfx115: 0x51 }, () => compare(I16, I16, FLOAT));
}

function declareSopk(run: DeclareRun): void {
  const move = (more?: Partial<Shape>): Shape => shape(Format.Sopk, I32, [], { inputs: [field(Role.Simm16)], ...more });
  const update = (more?: Partial<Shape>): Shape =>
    move({ inputs: [tied(Role.Src0, I32), field(Role.Simm16)], ...more });
  run("MOVK_I32", { gfx6: 0x00 }, move);
  run("CMOVK_I32", columns(0x02, 0x01, 0x02, 0x02), () => move(READS_SCC));
  run("ADDK_I32", columns(0x0f, 0x0e, 0x0f, 0x0f), () => update(SETS_SCC));
  run("MULK_I32", columns(0x10, 0x0f, 0x10, 0x10), update);
}

function declareFloats(run: DeclareRun): void {
  run("CEIL_F32 FLOOR_F32 TRUNC_F32 RNDNE_F32", { gfx115: 0x60 }, () => unary(F32, F32, FLOAT));
  run("CVT_F32_I32 CVT_F32_U32", { gfx115: 0x64 }, () => unary(F32, I32, { implicitUses: [MODE] }));
  run("CVT_I32_F32 CVT_U32_F32 CVT_F16_F32", { gfx115: 0x66 }, () => unary(I32, F32, FLOAT));
  // As in LLVM 19, these and the compares take an f16 constant as a literal, never inline.
  run("CVT_F32_F16 CVT_HI_F32_F16", { gfx115: 0x69 }, () => unary(F32, I32, FLOAT));
  run("CEIL_F16 FLOOR_F16 TRUNC_F16 RNDNE_F16", { gfx115: 0x6b }, () => unary(F16, I32, FLOAT));

  const [src0, src1] = [scalarSource(Role.Src0, F32), scalarSource(Role.Src1, F32)];
  const constant = source(Role.Constant, NO_CLASS, F32, Immediates.Field);
  const accumulate = (type: ValueType): Shape => {
    const product = binary(type, type, type, FLOAT);
    return { ...product, inputs: [...product.inputs, tied(Role.Src2, type)] };
  };
  run("ADD_F32 SUB_F32 MIN_F32 MAX_F32 MUL_F32", { gfx115: 0x40 }, () => binary(F32, F32, F32, FLOAT));
  run("FMAAK_F32", { gfx115: 0x45 }, () => binary(F32, F32, F32, { ...FLOAT, inputs: [src0, src1, constant] }));
  run("FMAMK_F32", { gfx115: 0x46 }, () => binary(F32, F32, F32, { ...FLOAT, inputs: [src0, constant, src1] }));
  run("FMAC_F32", { gfx115: 0x47 }, () => accumulate(F32));
  run("CVT_PK_RTZ_F16_F32", { gfx115: 0x48 }, () => binary(I32, F32, F32, FLOAT));
  run("ADD_F16 SUB_F16 MIN_F16 MAX_F16 MUL_F16", { gfx115: 0x49 }, () => binary(F16, F16, F16, FLOAT));
  run("FMAC_F16", { gfx115: 0x4e }, () => accumulate(F16));
  run("MINIMUM_F32 MAXIMUM_F32", { gfx12: 0x4f }, () => binary(F32, F32, F32, { traits: FLOAT.traits }));
  run("MINIMUM_F16 MAXIMUM_F16", { gfx12: 0x51 }, () => binary(F16, F16, F16, { traits: FLOAT.traits }));
}

export const scalarAlu: Family = {
  prefixes: ["S_"],
  formats: [Format.Sop1, Format.Sop2, Format.Sopc, Format.Sopk],
  declare(declare) {
    const run = scalarRuns(declare);
    declareSop1(run, pairRuns(run));
    declareSop2(run, pairRuns(run));
    declareCompares(run);
    declareSopk(run);
    declareFloats(run);
  },
};
