/** Vector arithmetic: VOP1, VOP2 and VOP3. Names lack their `V_`, and those in one string are numbered consecutively. */
import { Format, ValueType } from "../instruction-info.ts";
import { type BySet, type Codes, columns, eachInRun, offsetCodes } from "../instruction-sets.ts";
import type { Target } from "../target.ts";
import type { Declare, Family } from "./family.ts";
import { Has, type Signature, signature, type VectorOperation, vectorVariants } from "./vector-encodings.ts";

const { None, I16, F16, Bf16, I32, F32, I64, F64, V2F16, V2Bf16, V2F32, V4I32 } = ValueType;
const _ = null;

const float = (result: ValueType, ...sources: ValueType[]): Signature => signature(result, sources, Has.Float);
const bits = (result: ValueType, ...sources: ValueType[]): Signature => signature(result, sources);
const plus = (base: Signature, has: Has): Signature => ({ ...base, has: base.has | has });
const minus = (base: Signature, has: Has): Signature => ({ ...base, has: base.has & ~has });
const fromInteger = (result: ValueType, input: ValueType): Signature =>
  signature(result, [input], Has.Clamp | Has.Omod | Has.Mode);
const transcendental = (type: ValueType): Signature => plus(float(type, type), Has.Transcendental);
const quiet = (base: Signature): Signature => minus(base, Has.Exceptions);
const exact = (base: Signature): Signature => minus(base, Has.Mode | Has.Exceptions);
/** 16-bit operands may be either half of their registers. */
const halves = (base: Signature): Signature => plus(base, Has.Modifiers | Has.Clamp | Has.OpSel);

type Options = Partial<VectorOperation>;
type Run = (names: string, signature: Signature, codes: Codes, options?: Options) => void;

const T16: Options = { true16: "_t16" };
const FAKE16: Options = { true16: "_fake16" };
const hasMadF32 = (target: Target): boolean => target.hasMadF32;
const hasFmacF32 = (target: Target): boolean => target.hasFmacF32;
const DOT: Options = { needs: (target) => target.hasDotProducts, isOnlyShort: { gfx10: true } };

const RENAMED: Readonly<Record<string, BySet<string>>> = {
  CVT_RPI_I32_F32: { gfx11: "v_cvt_nearest_i32_f32" },
  CVT_FLR_I32_F32: { gfx11: "v_cvt_floor_i32_f32" },
  FFBH_U32: { gfx11: "v_clz_i32_u32" },
  FFBL_B32: { gfx11: "v_ctz_i32_b32" },
  FFBH_I32: { gfx11: "v_cls_i32" },
  MUL_LEGACY_F32: { gfx11: "v_mul_dx9_zero_f32" },
  FMA_LEGACY_F32: { gfx11: "v_fma_dx9_zero_f32" },
  FMAC_LEGACY_F32: { gfx11: "v_fmac_dx9_zero_f32" },
  DOT2C_F32_F16: { gfx11: "v_dot2acc_f32_f16" },
  CVT_PKRTZ_F16_F32: { gfx11: "v_cvt_pk_rtz_f16_f32" },
  CVT_PKNORM_I16_F32: { gfx11: "v_cvt_pk_norm_i16_f32" },
  CVT_PKNORM_U16_F32: { gfx11: "v_cvt_pk_norm_u16_f32" },
  CVT_PKNORM_I16_F16: { gfx11: "v_cvt_pk_norm_i16_f16" },
  CVT_PKNORM_U16_F16: { gfx11: "v_cvt_pk_norm_u16_f16" },
  ADD_CO_U32: { gfx6: "v_add_i32", gfx8: "v_add_u32", gfx9: "v_add_co_u32" },
  SUB_CO_U32: { gfx6: "v_sub_i32", gfx8: "v_sub_u32", gfx9: "v_sub_co_u32" },
  SUBREV_CO_U32: { gfx6: "v_subrev_i32", gfx8: "v_subrev_u32", gfx9: "v_subrev_co_u32" },
  ADDC_U32: { gfx9: "v_addc_co_u32", gfx10: "v_add_co_ci_u32" },
  SUBB_U32: { gfx9: "v_subb_co_u32", gfx10: "v_sub_co_ci_u32" },
  SUBBREV_U32: { gfx9: "v_subbrev_co_u32", gfx10: "v_subrev_co_ci_u32" },
  ADD_U32: { gfx10: "v_add_nc_u32" },
  SUB_U32: { gfx10: "v_sub_nc_u32" },
  SUBREV_U32: { gfx10: "v_subrev_nc_u32" },
  ADD_I32: { gfx10: "v_add_nc_i32" },
  SUB_I32: { gfx10: "v_sub_nc_i32" },
  ADD_I16: { gfx10: "v_add_nc_i16" },
  SUB_I16: { gfx10: "v_sub_nc_i16" },
  MAD_U64_U32: { gfx12: "v_mad_co_u64_u32" },
  MAD_I64_I32: { gfx12: "v_mad_co_i64_i32" },
};

/** GFX12 adds `_num` to the float minima and maxima that prefer a number to a NaN. */
export function vectorMnemonics(name: string): BySet<string> | undefined {
  const renamed = name.replace(/(?<=^(PK_)?(MIN|MAX|MED)(3|MIN|MAX)?)_F/, "_num_f");
  return renamed === name ? RENAMED[name] : { gfx12: `v_${renamed.toLowerCase()}` };
}

function runs(declare: Declare, format: Format): Run {
  return (names, types, firstCodes, options) =>
    eachInRun(names, firstCodes, (name, codes) =>
      declare(`V_${name}`, (only) => {
        const long = options?.long && offsetCodes(options.long, names.split(" ").indexOf(name));
        const numbers = format === Format.Vop3 ? { long: codes() } : { short: codes(), long };
        return vectorVariants(
          { name, format, ...types, mnemonics: vectorMnemonics(name), ...options, ...numbers },
          only,
        );
      }),
    );
}

function declareConversions(vop1: Run): void {
  vop1("CVT_I32_F64", float(I32, F64), { gfx6: 0x03 });
  vop1("CVT_F64_I32", fromInteger(F64, I32), { gfx6: 0x04 });
  vop1("CVT_F32_I32 CVT_F32_U32", fromInteger(F32, I32), { gfx6: 0x05 });
  vop1("CVT_U32_F32 CVT_I32_F32", float(I32, F32), { gfx6: 0x07 });
  vop1("CVT_F16_F32", float(F16, F32), { gfx6: 0x0a }, T16);
  vop1("CVT_F32_F16", float(F32, F16), { gfx6: 0x0b }, T16);
  vop1("CVT_RPI_I32_F32 CVT_FLR_I32_F32", minus(exact(float(I32, F32)), Has.Omod), { gfx6: 0x0c });
  vop1("CVT_OFF_F32_I4", exact(fromInteger(F32, I32)), { gfx6: 0x0e });
  vop1("CVT_F32_F64", float(F32, F64), { gfx6: 0x0f });
  vop1("CVT_F64_F32", float(F64, F32), { gfx6: 0x10 });
  vop1("CVT_F32_UBYTE0 CVT_F32_UBYTE1 CVT_F32_UBYTE2 CVT_F32_UBYTE3", exact(fromInteger(F32, I32)), { gfx6: 0x11 });
  vop1("CVT_U32_F64", float(I32, F64), { gfx6: 0x15 });
  vop1("CVT_F64_U32", fromInteger(F64, I32), { gfx6: 0x16 });
  vop1("CVT_F16_U16 CVT_F16_I16", plus(fromInteger(F16, I16), Has.Exceptions), { gfx8: 0x39, gfx10: 0x50 }, T16);
  vop1("CVT_U16_F16 CVT_I16_F16", float(I16, F16), { gfx8: 0x3b, gfx10: 0x52 }, T16);
  vop1("CVT_NORM_I16_F16 CVT_NORM_U16_F16", quiet(float(I16, F16)), { gfx9: 0x4d, gfx10: 0x63 }, T16);
  vop1("SAT_PK_U8_I16", bits(I16, I32), { gfx9: 0x4f, gfx10: 0x62 }, FAKE16);
  vop1("CVT_I32_I16 CVT_U32_U16", bits(I32, I16), { gfx11: 0x6a }, FAKE16);

  // CDNA picks the byte with SDWA, GFX12 with bits of the long encoding.
  const gfx12: Options = { tag: "_OP_SEL" };
  vop1("CVT_F32_FP8 CVT_F32_BF8", plus(fromInteger(F32, I32), Has.WholeResult), { gfx940: 0x54 });
  vop1("CVT_PK_F32_FP8 CVT_PK_F32_BF8", plus(fromInteger(V2F32, I32), Has.WholeResult), { gfx940: 0x56 });
  vop1("CVT_F32_FP8 CVT_F32_BF8", signature(F32, [I32], Has.Mode | Has.ByteSel), { gfx12: 0x6c }, gfx12);
  vop1("CVT_PK_F32_FP8 CVT_PK_F32_BF8", halves(fromInteger(V2F32, I32)), { gfx12: 0x6e }, gfx12);
}

function declareVop1(vop1: Run): void {
  vop1("NOP", bits(None), { gfx6: 0x00 });
  vop1("CLREXCP", bits(None), columns(0x41, 0x35, 0x41, _));
  vop1("PIPEFLUSH", bits(None), { gfx10: 0x1b });
  vop1("MOV_B32", bits(I32, I32), { gfx6: 0x01 });
  vop1("MOV_B64", bits(I64, I64), { gfx940: 0x38 });
  vop1("NOT_B32 BFREV_B32 FFBH_U32 FFBL_B32 FFBH_I32", bits(I32, I32), columns(0x37, 0x2b, 0x37, 0x37));
  vop1("NOT_B16", bits(I16, I16), { gfx11: 0x69 }, FAKE16);
  vop1("SCREEN_PARTITION_4SE_B32", bits(I32, I32), { gfx9: 0x37, gfx10: _ });

  const indexed = signature(I32, [I32], Has.Indexed);
  const bothIndexed = plus(indexed, Has.VectorSource | Has.IndexedResult);
  vop1("MOVRELD_B32", plus(indexed, Has.IndexedResult), columns(0x42, 0x36, 0x42, 0x42, { gfx9: _ }));
  vop1("MOVRELS_B32", plus(indexed, Has.VectorSource), columns(0x43, 0x37, 0x43, 0x43, { gfx9: _ }));
  vop1("MOVRELSD_B32", bothIndexed, columns(0x44, 0x38, 0x44, 0x44, { gfx9: _ }));
  vop1("MOVRELSD_2_B32", bothIndexed, { gfx10: 0x48 });

  vop1("FRACT_F32 TRUNC_F32 CEIL_F32 RNDNE_F32 FLOOR_F32", float(F32, F32), columns(0x20, 0x1b, 0x20, 0x20));
  vop1("EXP_F32", transcendental(F32), columns(0x25, 0x20, 0x25, 0x25));
  vop1("LOG_F32", transcendental(F32), columns(0x27, 0x21, 0x27, 0x27));
  vop1("RCP_F32 RCP_IFLAG_F32", transcendental(F32), columns(0x2a, 0x22, 0x2a, 0x2a));
  vop1("RSQ_F32", transcendental(F32), columns(0x2e, 0x24, 0x2e, 0x2e));
  vop1("SQRT_F32 - SIN_F32 COS_F32", transcendental(F32), columns(0x33, 0x27, 0x33, 0x33));
  vop1("FREXP_EXP_I32_F32", minus(float(I32, F32), Has.Omod), columns(0x3f, 0x33, 0x3f, 0x3f));
  vop1("FREXP_MANT_F32", float(F32, F32), columns(0x40, 0x34, 0x40, 0x40));
  vop1("LOG_CLAMP_F32 - RCP_CLAMP_F32 RCP_LEGACY_F32", transcendental(F32), { gfx6: 0x26, gfx8: _ });
  vop1("RSQ_CLAMP_F32 RSQ_LEGACY_F32", transcendental(F32), { gfx6: 0x2c, gfx8: _ });
  vop1("LOG_LEGACY_F32", transcendental(F32), { gfx7: 0x45, gfx8: 0x4c, gfx10: _ });
  vop1("EXP_LEGACY_F32", transcendental(F32), { gfx7: 0x46, gfx8: 0x4b, gfx10: _ });

  vop1("TRUNC_F64 CEIL_F64 RNDNE_F64 FLOOR_F64", float(F64, F64), { gfx7: 0x17 });
  vop1("RCP_F64", transcendental(F64), columns(0x2f, 0x25, 0x2f, 0x2f));
  vop1("RSQ_F64", transcendental(F64), columns(0x31, 0x26, 0x31, 0x31));
  vop1("SQRT_F64", transcendental(F64), columns(0x34, 0x28, 0x34, 0x34));
  vop1("RCP_CLAMP_F64 - RSQ_CLAMP_F64", float(F64, F64), { gfx6: 0x30, gfx8: _ });
  vop1("FREXP_EXP_I32_F64", float(I32, F64), columns(0x3c, 0x30, 0x3c, 0x3c));
  vop1("FREXP_MANT_F64 FRACT_F64", float(F64, F64), columns(0x3d, 0x31, 0x3d, 0x3d));

  vop1("RCP_F16 SQRT_F16 RSQ_F16 LOG_F16 EXP_F16", transcendental(F16), { gfx8: 0x3d, gfx10: 0x54 }, FAKE16);
  vop1("FREXP_MANT_F16", float(F16, F16), { gfx8: 0x42, gfx10: 0x59 }, FAKE16);
  vop1("FREXP_EXP_I16_F16", float(I16, F16), { gfx8: 0x43, gfx10: 0x5a }, T16);
  vop1("FLOOR_F16 CEIL_F16 TRUNC_F16 RNDNE_F16 FRACT_F16", float(F16, F16), { gfx8: 0x44, gfx10: 0x5b }, FAKE16);
  vop1("SIN_F16 COS_F16", transcendental(F16), { gfx8: 0x49, gfx10: 0x60 }, FAKE16);
}

function declareIntegerVop2(vop2: Run): void {
  const word = bits(I32, I32, I32);
  const clamped = plus(word, Has.Clamp);
  vop2("CNDMASK_B32", plus(word, Has.Modifiers | Has.SignModifiers | Has.MaskSource), { gfx6: 0x00, gfx10: 0x01 });
  vop2("MUL_I32_I24 - MUL_U32_U24", clamped, columns(0x09, 0x06, 0x09, 0x09));
  vop2("MUL_HI_I32_I24 - MUL_HI_U32_U24", word, columns(0x0a, 0x07, 0x0a, 0x0a));
  vop2("MIN_I32 MAX_I32 MIN_U32 MAX_U32", word, columns(0x11, 0x0c, 0x11, 0x11));
  vop2("LSHR_B32 - ASHR_I32 - LSHL_B32", word, { gfx6: 0x15, gfx8: _ });
  vop2("LSHRREV_B32", word, columns(0x16, 0x10, 0x16, 0x19));
  vop2("ASHRREV_I32", word, columns(0x18, 0x11, 0x18, 0x1a));
  vop2("LSHLREV_B32", word, columns(0x1a, 0x12, 0x1a, 0x18));
  vop2("AND_B32 OR_B32 XOR_B32", word, columns(0x1b, 0x13, 0x1b, 0x1b));
  vop2("XNOR_B32", word, { gfx9: 0x3d, gfx10: 0x1e }, { needs: hasFmacF32 });
  vop2("LSHLREV_B64", bits(I64, I32, I64), { gfx12: 0x1f }, { tag: "_pseudo" });

  const carrying = plus(clamped, Has.MaskResult);
  vop2("ADD_CO_U32 SUB_CO_U32", carrying, columns(0x25, 0x19, _, _), { long: { gfx10: 0x30f, gfx11: 0x300 } });
  vop2("SUBREV_CO_U32", carrying, columns(0x27, 0x1b, _, _), { long: { gfx10: 0x319, gfx11: 0x302 } });
  vop2("ADDC_U32 SUBB_U32 SUBBREV_U32", plus(carrying, Has.MaskSource), columns(0x28, 0x1c, 0x28, 0x20));
  vop2("ADD_U32 SUB_U32 SUBREV_U32", clamped, { gfx9: 0x34, gfx10: 0x25 });

  // GFX8 moved these to the long encoding, and GFX10 the 16-bit ones.
  vop2("BFM_B32", word, { gfx6: 0x1e, gfx8: _ }, { long: columns(_, 0x293, 0x363, 0x31d) });
  vop2(
    "BCNT_U32_B32 MBCNT_LO_U32_B32 MBCNT_HI_U32_B32",
    word,
    { gfx6: 0x22, gfx8: _ },
    { long: columns(_, 0x28b, 0x364, 0x31e) },
  );
  vop2("CVT_PK_U16_U32 CVT_PK_I16_I32", word, { gfx6: 0x30, gfx8: _ }, { long: columns(_, 0x297, 0x36a, 0x323) });
  const half = bits(I16, I16, I16);
  const moved = (gfx10: number, gfx11: number): Options => ({ ...T16, long: { gfx10, gfx11 } });
  vop2("ADD_U16 SUB_U16 SUBREV_U16", plus(half, Has.Clamp), { gfx8: 0x26, gfx10: _ });
  vop2("MUL_LO_U16", half, { gfx8: 0x29, gfx10: _ }, moved(0x305, 0x305));
  vop2("LSHLREV_B16", half, { gfx8: 0x2a, gfx10: _ }, moved(0x314, 0x338));
  vop2("LSHRREV_B16 ASHRREV_I16", half, { gfx8: 0x2b, gfx10: _ }, moved(0x307, 0x339));
  vop2("MAX_U16 MAX_I16 MIN_U16 MIN_I16", half, { gfx8: 0x2f, gfx10: _ }, moved(0x309, 0x309));

  const dot = plus(word, Has.Modifiers | Has.Clamp | Has.Accumulator | Has.Dot | Has.NoSdwa);
  vop2("DOT2C_I32_I16 - DOT8C_I32_I4", dot, { gfx908: 0x38 });
  vop2("DOT4C_I32_I8", dot, { gfx908: 0x39, gfx10: 0x0d, gfx11: _ }, DOT);
}

function declareFloatVop2(vop2: Run): void {
  const single = float(F32, F32, F32);
  const accumulating = plus(single, Has.Accumulator);
  vop2("ADD_F32 SUB_F32 SUBREV_F32", single, columns(0x03, 0x01, 0x03, 0x03));
  vop2("MUL_LEGACY_F32", single, columns(0x07, 0x04, 0x07, 0x07, { gfx90a: _ }), { long: { gfx90a: 0x2a1 } });
  vop2("MUL_F32", single, columns(0x08, 0x05, 0x08, 0x08));
  vop2("MIN_LEGACY_F32 MAX_LEGACY_F32", single, { gfx6: 0x0d, gfx8: _ });
  vop2("MIN_F32 MAX_F32", single, columns(0x0f, 0x0a, 0x0f, 0x0f, { gfx12: 0x15 }));
  vop2("MAC_F32", quiet(accumulating), columns(0x1f, 0x16, 0x1f, _), { needs: hasMadF32 });
  vop2("MAC_LEGACY_F32", plus(quiet(accumulating), Has.NoDpp), columns(0x06, _, 0x06, _), { needs: hasMadF32 });
  vop2("FMAC_F32", accumulating, { gfx9: 0x3b, gfx10: 0x2b }, { needs: hasFmacF32 });
  vop2("FMAC_LEGACY_F32", plus(accumulating, Has.NoDpp), { gfx103: 0x06, gfx12: _ });

  const scaling = plus(float(F32, F32, I32), Has.IntegerLast);
  const packing = minus(float(I32, F32, F32), Has.Omod);
  vop2("LDEXP_F32", scaling, { gfx6: 0x2b, gfx8: _ }, { long: columns(_, 0x288, 0x362, 0x31c) });
  vop2(
    "CVT_PKACCUM_U8_F32",
    { ...minus(scaling, Has.Omod), result: I32 },
    { gfx6: 0x2c, gfx8: _ },
    { long: columns(_, 0x1f0, _, _) },
  );
  vop2(
    "CVT_PKNORM_I16_F32 CVT_PKNORM_U16_F32",
    exact(packing),
    { gfx6: 0x2d, gfx8: _ },
    { long: columns(_, 0x294, 0x368, 0x321) },
  );
  vop2("CVT_PKRTZ_F16_F32", float(V2F16, F32, F32), columns(0x2f, _, 0x2f, 0x2f), { long: { gfx8: 0x296 } });

  const double = float(F64, F64, F64);
  vop2("FMAC_F64", plus(double, Has.Accumulator), { gfx90a: 0x04 });
  vop2("ADD_F64 - - - MUL_F64", double, { gfx12: 0x02 }, { tag: "_pseudo" });
  vop2("MIN_NUM_F64", double, { gfx12: 0x0d }, { operation: "V_MIN_F64", aliases: ["v_min_f64"] });
  vop2("MAX_NUM_F64", double, { gfx12: 0x0e }, { operation: "V_MAX_F64", aliases: ["v_max_f64"] });

  const half = float(F16, F16, F16);
  vop2("ADD_F16 SUB_F16 SUBREV_F16 MUL_F16", half, { gfx8: 0x1f, gfx10: 0x32 }, FAKE16);
  vop2("MAX_F16", half, { gfx8: 0x2d, gfx10: 0x39, gfx12: 0x31 }, FAKE16);
  vop2("MIN_F16", half, { gfx8: 0x2e, gfx10: 0x3a, gfx12: 0x30 }, FAKE16);
  vop2("LDEXP_F16", plus(half, Has.IntegerLast), { gfx8: 0x33, gfx10: 0x3b }, T16);
  vop2("MAC_F16", plus(half, Has.Accumulator), { gfx8: 0x23, gfx10: _ });
  vop2("FMAC_F16", plus(half, Has.Accumulator), { gfx10: 0x36, gfx11: _ });
  vop2("FMAC_F16", plus(half, Has.Accumulator | Has.OpSel), { gfx11: 0x36 }, T16);
  vop2(
    "PK_FMAC_F16",
    plus(float(V2F16, V2F16, V2F16), Has.NoSdwa),
    { gfx908: 0x3c, gfx10: 0x3c },
    { isOnlyShort: { gfx908: true, gfx10: true } },
  );
  const dot = plus(float(F32, V2F16, V2F16), Has.Accumulator | Has.Dot | Has.NoSdwa);
  vop2("DOT2C_F32_F16", dot, { gfx908: 0x37, gfx10: 0x02, gfx12: _ }, DOT);
}

function declareIntegerVop3(vop3: Run): void {
  const words = bits(I32, I32, I32, I32);
  const clamped = plus(words, Has.Clamp);
  vop3("MAD_I32_I24 MAD_U32_U24", clamped, columns(0x142, 0x1c2, 0x142, 0x20a));
  vop3("BFE_U32 BFE_I32 BFI_B32", words, columns(0x148, 0x1c8, 0x148, 0x210));
  vop3("LERP_U8 ALIGNBIT_B32 ALIGNBYTE_B32", words, columns(0x14d, 0x1cd, 0x14d, 0x215));
  vop3("MIN3_I32 MIN3_U32 - MAX3_I32 MAX3_U32 - MED3_I32 MED3_U32", words, columns(0x152, 0x1d1, 0x152, 0x21a));
  vop3("MAXMIN_U32 MINMAX_U32 MAXMIN_I32 MINMAX_I32", words, { gfx11: 0x262 });
  vop3("PERM_B32", words, columns(_, 0x1ed, 0x344, 0x244));
  vop3("XAD_U32", words, { gfx9: 0x1f3, gfx10: 0x345, gfx11: 0x245 });
  vop3("LSHL_ADD_U32 ADD_LSHL_U32", words, { gfx9: 0x1fd, gfx10: 0x346, gfx11: 0x246 });
  vop3("ADD3_U32", words, { gfx9: 0x1ff, gfx10: 0x36d, gfx11: 0x255 });
  vop3("LSHL_OR_B32", words, { gfx9: 0x200, gfx10: 0x36f, gfx11: 0x256 });
  vop3("AND_OR_B32 OR3_B32", words, { gfx9: 0x201, gfx10: 0x371, gfx11: 0x257 });
  vop3("XOR3_B32", words, { gfx10: 0x178, gfx11: 0x240 });
  vop3("ADD_I32", signature(I32, [I32, I32], Has.Clamp), { gfx9: 0x29c, gfx10: 0x37f, gfx11: 0x326 });
  vop3("SUB_I32", signature(I32, [I32, I32], Has.Clamp), { gfx9: 0x29d, gfx10: 0x376, gfx11: 0x325 });

  const product = signature(I32, [I32, I32], Has.NoDpp);
  vop3("MUL_LO_U32 MUL_HI_U32", product, columns(0x169, 0x285, 0x169, 0x32c));
  vop3("MUL_LO_I32", product, columns(0x16b, 0x285, 0x16b, _, { gfx103: _ }));
  vop3("MUL_HI_I32", product, columns(0x16c, 0x287, 0x16c, 0x32e));
  const wideProduct = signature(I64, [I32, I32, I64], Has.Clamp | Has.MaskResult);
  vop3("MAD_U64_U32 MAD_I64_I32", wideProduct, columns(_, 0x1e8, 0x176, _, { gfx7: 0x176, gfx115: 0x2fe }));
  // The first GFX11 processors may write the low word before they have read the sources.
  vop3("MAD_U64_U32 MAD_I64_I32", plus(wideProduct, Has.EarlyClobber), { gfx11: 0x2fe, gfx115: _ }, { tag: "_gfx11" });

  vop3("LSHL_B64 LSHR_B64 ASHR_I64", bits(I64, I64, I32), { gfx6: 0x161, gfx8: _ });
  vop3("LSHLREV_B64", bits(I64, I32, I64), columns(_, 0x28f, 0x2ff, 0x33c, { gfx12: _ }));
  vop3("LSHRREV_B64 ASHRREV_I64", bits(I64, I32, I64), columns(_, 0x290, 0x300, 0x33d));
  vop3("LSHL_ADD_U64", bits(I64, I64, I32, I64), { gfx940: 0x208 });

  const quad = Has.Clamp | Has.EarlyClobber;
  vop3("SAD_U8 SAD_HI_U8 SAD_U16 SAD_U32", clamped, columns(0x15a, 0x1d9, 0x15a, 0x222));
  vop3("MSAD_U8", clamped, columns(0x171, 0x1e4, 0x171, 0x239));
  vop3("QSAD_PK_U16_U8", signature(I64, [I64, I32, I64], quad), columns(_, 0x1e5, 0x172, 0x23a, { gfx7: 0x172 }));
  vop3("MQSAD_PK_U16_U8", signature(I64, [I64, I32, I64], quad), columns(0x173, 0x1e6, 0x173, 0x23b));
  vop3("MQSAD_U32_U8", signature(V4I32, [I64, I32, V4I32], quad), columns(_, 0x1e7, 0x175, 0x23d, { gfx7: 0x175 }));

  const [twoHalves, threeHalves] = [bits(I16, I16, I16), bits(I16, I16, I16, I16)];
  vop3("ADD_NC_U16 SUB_NC_U16", halves(twoHalves), { gfx10: 0x303 });
  vop3("ADD_I16 SUB_I16", halves(twoHalves), { gfx9: 0x29e, gfx10: 0x30d });
  vop3("AND_B16 OR_B16 XOR_B16", twoHalves, { gfx11: 0x362 }, T16);
  vop3("CNDMASK_B16", plus(twoHalves, Has.Modifiers | Has.SignModifiers | Has.MaskSource), { gfx11: 0x25d });
  vop3("MIN3_I16 MIN3_U16 - MAX3_I16 MAX3_U16 - MED3_I16 MED3_U16", halves(threeHalves), {
    gfx9: 0x1f5,
    gfx10: 0x352,
    gfx11: 0x24a,
  });
  vop3("MAD_U32_U16", halves(bits(I32, I16, I16, I32)), { gfx9: 0x1f1, gfx10: 0x373, gfx11: 0x259 });
  vop3("MAD_I32_I16", halves(bits(I32, I16, I16, I32)), { gfx9: 0x1f2, gfx10: 0x375, gfx11: 0x25a });
}

/** GFX9 gave these new numbers with `op_sel`, and kept GFX8's under the name `_legacy`. */
function declareRenumberedHalves(vop3: Run): void {
  const renumbered = (name: string, types: Signature, gfx8: number, codes: Codes): void => {
    const legacy = `v_${name.toLowerCase().replace(/_(?=.16)/, "_legacy_")}`;
    vop3(name, types, { gfx8, gfx10: _ }, { mnemonics: { gfx9: legacy } });
    vop3(name, halves(types), codes, { tag: "_gfx9" });
  };
  const integers = signature(I16, [I16, I16, I16], Has.Clamp);
  const floats = float(F16, F16, F16, F16);
  renumbered("MAD_F16", floats, 0x1ea, { gfx9: 0x203, gfx10: _ });
  renumbered("MAD_U16", integers, 0x1eb, { gfx9: 0x204, gfx10: 0x340, gfx11: 0x241 });
  renumbered("MAD_I16", integers, 0x1ec, { gfx9: 0x205, gfx10: 0x35e, gfx11: 0x253 });
  renumbered("FMA_F16", floats, 0x1ee, { gfx9: 0x206, gfx10: 0x34b, gfx11: 0x248 });
  renumbered("DIV_FIXUP_F16", floats, 0x1ef, { gfx9: 0x207, gfx10: 0x35f, gfx11: 0x254 });
}

function declareFloatVop3(vop3: Run): void {
  const singles = float(F32, F32, F32, F32);
  const doubles = float(F64, F64, F64, F64);
  const halfs = float(F16, F16, F16, F16);
  vop3("MAD_LEGACY_F32 MAD_F32", quiet(singles), columns(0x140, 0x1c0, 0x140, _), { needs: hasMadF32 });
  vop3("FMA_LEGACY_F32", plus(quiet(singles), Has.NoDpp), { gfx103: 0x140, gfx11: 0x209 });
  vop3("CUBEID_F32 CUBESC_F32 CUBETC_F32 CUBEMA_F32", quiet(singles), columns(0x144, 0x1c4, 0x144, 0x20c));
  vop3("FMA_F32", singles, columns(0x14b, 0x1cb, 0x14b, 0x213));
  vop3("FMA_F64", doubles, columns(0x14c, 0x1cc, 0x14c, 0x214));
  vop3("MULLIT_F32", singles, columns(0x150, _, 0x150, 0x218));
  vop3("ADD_F64 MUL_F64 MIN_F64 MAX_F64", float(F64, F64, F64), columns(0x164, 0x280, 0x164, 0x327, { gfx12: _ }));
  vop3("LDEXP_F64", float(F64, F64, I32), columns(0x168, 0x284, 0x168, 0x32b));
  vop3("TRIG_PREOP_F64", float(F64, F64, I32), columns(0x174, 0x292, 0x174, 0x32f));

  vop3("DIV_FIXUP_F32", plus(singles, Has.NoDpp), columns(0x15f, 0x1de, 0x15f, 0x227));
  vop3("DIV_FIXUP_F64", doubles, columns(0x160, 0x1df, 0x160, 0x228));
  vop3("DIV_SCALE_F32", plus(quiet(singles), Has.MaskResult | Has.NoDpp), columns(0x16d, 0x1e0, 0x16d, 0x2fc));
  vop3("DIV_SCALE_F64", plus(quiet(doubles), Has.MaskResult), columns(0x16e, 0x1e1, 0x16e, 0x2fd));
  vop3("DIV_FMAS_F32", plus(singles, Has.ReadsVcc | Has.NoDpp), columns(0x16f, 0x1e2, 0x16f, 0x237));
  vop3("DIV_FMAS_F64", plus(doubles, Has.ReadsVcc), columns(0x170, 0x1e3, 0x170, 0x238));

  const gfx12Codes = { MIN3: [0x229, 0x22b], MAX3: [0x22a, 0x22c], MED3: [0x231, 0x232] };
  Object.entries(gfx12Codes).forEach(([name, [single, half]], i) => {
    vop3(`${name}_F32`, quiet(singles), { ...offsetCodes(columns(0x151, 0x1d0, 0x151, 0x219), 3 * i), gfx12: single });
    vop3(`${name}_F16`, halves(halfs), {
      ...offsetCodes({ gfx9: 0x1f4, gfx10: 0x351, gfx11: 0x249 }, 3 * i),
      gfx12: half,
    });
  });
  vop3("MAXMIN_F32", singles, { gfx11: 0x25e, gfx12: 0x269 });
  vop3("MINMAX_F32", singles, { gfx11: 0x25f, gfx12: 0x268 });
  vop3("MAXMIN_F16", halfs, { gfx11: 0x260, gfx12: 0x26b });
  vop3("MINMAX_F16", halfs, { gfx11: 0x261, gfx12: 0x26a });
  vop3("MINIMUM3_F32 MAXIMUM3_F32", exact(singles), { gfx12: 0x22d });
  vop3("MINIMUM3_F16 MAXIMUM3_F16", halves(exact(halfs)), { gfx12: 0x22f });
  vop3("MINIMUMMAXIMUM_F32 MAXIMUMMINIMUM_F32", exact(singles), { gfx12: 0x26c });
  vop3("MINIMUMMAXIMUM_F16 MAXIMUMMINIMUM_F16", halves(exact(halfs)), { gfx12: 0x26e });
  vop3("MINIMUM_F64 MAXIMUM_F64", exact(float(F64, F64, F64)), { gfx12: 0x341 });
  vop3("MINIMUM_F32 MAXIMUM_F32", exact(float(F32, F32, F32)), { gfx12: 0x365 });
  vop3("MINIMUM_F16 MAXIMUM_F16", exact(float(F16, F16, F16)), { gfx12: 0x367 });

  const packing = minus(halves(float(I32, F16, F16)), Has.Omod);
  vop3("CVT_PK_U8_F32", minus(float(I32, F32, I32, I32), Has.Omod), columns(0x15e, 0x1dd, 0x15e, 0x226));
  vop3("CVT_PK_I16_F32 CVT_PK_U16_F32", minus(float(I32, F32, F32), Has.Omod), { gfx11: 0x306 });
  vop3("CVT_PKNORM_I16_F16 CVT_PKNORM_U16_F16", packing, { gfx9: 0x299, gfx10: 0x312 });
  vop3("PACK_B32_F16", packing, { gfx9: 0x2a0, gfx10: 0x311 });

  const narrowing = Has.Modifiers | Has.Mode;
  const stochastic = (has: Has): Signature => signature(I32, [F32, I32], narrowing | has);
  vop3("CVT_PK_FP8_F32 CVT_PK_BF8_F32", signature(I32, [F32, F32], narrowing | Has.Old | Has.OpSel), {
    gfx940: 0x2a2,
    gfx12: 0x369,
  });
  vop3("CVT_SR_FP8_F32 CVT_SR_BF8_F32", stochastic(Has.Accumulator | Has.OpSel), { gfx940: 0x2a4 });
  vop3("CVT_SR_FP8_F32 CVT_SR_BF8_F32", stochastic(Has.Old | Has.ByteSel), { gfx12: 0x36b }, { tag: "_gfx12" });

  const dot = Has.Modifiers | Has.OpSel | Has.Mode | Has.Exceptions | Has.Dot;
  vop3("DOT2_F16_F16", signature(F16, [V2F16, V2F16, F16], dot), { gfx11: 0x266 });
  vop3("DOT2_BF16_BF16", signature(Bf16, [V2Bf16, V2Bf16, Bf16], dot), { gfx11: 0x267 });
}

export const vectorAlu: Family = {
  prefixes: ["V_"],
  formats: [Format.Vop1, Format.Vop2, Format.Vop3],
  declare(declare) {
    const [vop1, vop2, vop3] = this.formats.map((format) => runs(declare, format));
    declareConversions(vop1);
    declareVop1(vop1);
    declareIntegerVop2(vop2);
    declareFloatVop2(vop2);
    declareIntegerVop3(vop3);
    declareRenumberedHalves(vop3);
    declareFloatVop3(vop3);
  },
};
