/** Intrinsics that are one ALU instruction each. */
import { opcode } from "../../../isa/opcodes.ts";
import { s1, s16, s32, s64, type Type, v2s16, vector as vectorOf } from "../../../mir/types.ts";
import { clamped, inst, intrinsic, type Procedure, type Rule, tuple, VARIABLES, vector, w, x, y, z } from "../rule.ts";
import { FORMATS } from "./floats.ts";

/** Its arguments are the instruction's sources. */
function direct(type: Type, name: string, operation: string, count: number): Rule {
  const sources = VARIABLES.slice(0, count);
  return vector(type, intrinsic(name, ...sources), inst(operation, ...sources));
}

/** By number of arguments: intrinsics in every float format, as `name` or `name:OPERATION`. */
const FLOAT = [
  "",
  "rcp rsq sqrt sin cos exp2:EXP log fract frexp.mant log.clamp rsq.clamp",
  "trig.preop",
  "fmed3:MED3 div.fixup fmad.ftz:MAD",
];

/** Likewise, those with one 32-bit result. */
const WORD = [
  "",
  "rcp.legacy:RCP_LEGACY_F32 rsq.legacy:RSQ_LEGACY_F32 sffbh:FFBH_I32 cvt.off.f32.i4",
  `fmul.legacy:MUL_LEGACY_F32 mul.i24:MUL_I32_I24 mul.u24:MUL_U32_U24 mulhi.i24:MUL_HI_I32_I24 mulhi.u24:MUL_HI_U32_U24
  mbcnt.lo:MBCNT_LO_U32_B32 mbcnt.hi:MBCNT_HI_U32_B32`,
  `cubeid:CUBEID_F32 cubema:CUBEMA_F32 cubesc:CUBESC_F32 cubetc:CUBETC_F32 fma.legacy:FMA_LEGACY_F32 ubfe:BFE_U32
  sbfe:BFE_I32 alignbyte:ALIGNBYTE_B32 lerp:LERP_U8 perm:PERM_B32 msad.u8 sad.u8 sad.hi.u8 sad.u16 cvt.pk.u8.f32`,
];

/** Likewise, those that pack two results. */
const PACKING = [
  "",
  "",
  `cvt.pkrtz:CVT_PKRTZ_F16_F32 cvt.pknorm.i16:CVT_PKNORM_I16_F32 cvt.pknorm.u16:CVT_PKNORM_U16_F32
  cvt.pk.i16:CVT_PK_I16_I32 cvt.pk.u16:CVT_PK_U16_U32`,
];

function listed(lists: readonly string[], type: Type, suffix = ""): Rule[] {
  return lists.flatMap((list, count) =>
    (list.match(/\S+/g) ?? []).map((entry) => {
      const [name, operation = name.toUpperCase().replaceAll(".", "_")] = entry.split(":");
      return direct(type, name, `V_${operation}${suffix}`, count);
    }),
  );
}

/** The condition is an implicit operand. */
const divideFused =
  (format: string): Procedure =>
  (s, result, m) => {
    const { target } = s.fn;
    s.copy(target.vcc, m.reg(w));
    s.begin(opcode(`V_DIV_FMAS_${format}_e64`)).def(result);
    for (const source of [x, y, z]) s.imm(0).use(m.reg(source));
    s.imm(0).imm(0).end();
  };

function dots(): Rule[] {
  const products = {
    fdot2: "DOT2_F32_F16",
    "fdot2.f32.bf16": "DOT2_F32_BF16",
    sdot2: "DOT2_I32_I16",
    udot2: "DOT2_U32_U16",
    sdot4: "DOT4_I32_I8",
    udot4: "DOT4_U32_U8",
    sdot8: "DOT8_I32_I4",
    udot8: "DOT8_U32_U4",
  };
  return Object.entries(products).flatMap(([name, operation]) => [
    vector(s32, intrinsic(name, x, y, z, 0), inst(`V_${operation}`, x, y, z)),
    vector(s32, intrinsic(name, x, y, z, w), clamped(`V_${operation}`, x, y, z)),
  ]);
}

export const intrinsicRules = (): Rule[] => [
  ...FORMATS.flatMap(([type, format]) => [
    ...listed(FLOAT, type, `_${format}`),
    vector(s1, intrinsic("class", x.of(type), y), inst(`V_CMP_CLASS_${format}`, x, y)),
    vector(s32, intrinsic("frexp.exp", x.of(type)), inst(`V_FREXP_EXP_I32_${format}`, x)),
    // The first source is the one to scale, and must be one of the other two.
    vector(type, intrinsic("div.scale", x, y, 0), inst(`V_DIV_SCALE_${format}`, y, y, x)),
    vector(type, intrinsic("div.scale", x, y, z), inst(`V_DIV_SCALE_${format}`, x, y, x)),
    ...(type === s16 ? [] : [vector(type, intrinsic("div.fmas", x, y, z, w), divideFused(format))]),
  ]),
  ...listed(WORD, s32),
  ...listed(PACKING, v2s16),
  ...dots(),
  direct(s16, "frexp.exp", "V_FREXP_EXP_I16_F16", 1),
  direct(s16, "fdot2.f16.f16", "V_DOT2_F16_F16", 3),
  direct(s16, "fdot2.bf16.bf16", "V_DOT2_BF16_BF16", 3),
  direct(s64, "qsad.pk.u16.u8", "V_QSAD_PK_U16_U8", 3),
  direct(s64, "mqsad.pk.u16.u8", "V_MQSAD_PK_U16_U8", 3),
  direct(vectorOf(4, s32), "mqsad.u32.u8", "V_MQSAD_U32_U8", 3),
  ...["i", "u"].map((sign) => {
    const suffix = `${sign}32_${sign}24`.toUpperCase();
    return vector(
      s64,
      intrinsic(`mul.${sign}24`, x, y),
      tuple(inst(`V_MUL_${suffix}`, x, y), inst(`V_MUL_HI_${suffix}`, x, y)),
    );
  }),
];
