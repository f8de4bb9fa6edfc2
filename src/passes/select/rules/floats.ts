/** Float arithmetic and conversions. */

import { Op } from "../../../isa/opcodes.ts";
import { floatConstantOf } from "../../../mir/queries.ts";
import { s1, s16, s32, s64, type Type, v2s16, v2s32 } from "../../../mir/types.ts";
import {
  and,
  fitsUnsigned,
  high,
  inst,
  low,
  lshr,
  type Match,
  op,
  type Pattern,
  type Rule,
  scalar,
  type Template,
  tuple,
  VARIABLES,
  vector,
  x,
  y,
  z,
} from "../rule.ts";

export const FORMATS: readonly (readonly [Type, string])[] = [
  [s16, "F16"],
  [s32, "F32"],
  [s64, "F64"],
];

/** One instruction in each format and unit that has it, with the generic operation's operands as its sources. */
const OPERATIONS: readonly (readonly [Op, string, number])[] = [
  [Op.G_FADD, "ADD", 2],
  [Op.G_FSUB, "SUB", 2],
  [Op.G_FMUL, "MUL", 2],
  [Op.G_FMA, "FMA", 3],
  [Op.G_FMAD, "MAD", 3],
  [Op.G_FMINNUM, "MIN", 2],
  [Op.G_FMAXNUM, "MAX", 2],
  [Op.G_FMINNUM_IEEE, "MIN", 2],
  [Op.G_FMAXNUM_IEEE, "MAX", 2],
  [Op.G_FMINIMUM, "MINIMUM", 2],
  [Op.G_FMAXIMUM, "MAXIMUM", 2],
  [Op.G_FLDEXP, "LDEXP", 2],
  [Op.G_FFLOOR, "FLOOR", 1],
  [Op.G_FCEIL, "CEIL", 1],
  [Op.G_INTRINSIC_TRUNC, "TRUNC", 1],
  [Op.G_INTRINSIC_ROUNDEVEN, "RNDNE", 1],
];

function arithmetic(): Rule[] {
  return OPERATIONS.flatMap(([generic, name, count]) => {
    const sources = VARIABLES.slice(0, count);
    const match = op(generic, ...sources);
    return [
      ...FORMATS.map(([type, format]) => vector(type, match, inst(`V_${name}_${format}`, ...sources))),
      ...FORMATS.slice(0, 2).map(([type, format]) =>
        scalar(type, match, inst(`S_${name === "FMA" ? "FMAC" : name}_${format}`, ...sources)),
      ),
      vector(v2s16, match, inst(`V_PK_${name}_F16`, ...sources)),
      vector(v2s32, match, inst(`V_PK_${name}_F32`, ...sources)),
    ];
  });
}

/** Whether y and z are constant bounds, in that order. The median of a NaN and two numbers is the lesser one. */
const areOrdered = (m: Match): boolean =>
  (floatConstantOf(m.fn, m.reg(y)) ?? Number.NaN) < (floatConstantOf(m.fn, m.reg(z)) ?? Number.NaN);

/** The three-operand forms give what the nested operations give, signalling NaNs aside, and those are quiet by now. */
function extremes(): Rule[] {
  const pairs = [
    [Op.G_FMINNUM, Op.G_FMAXNUM],
    [Op.G_FMINNUM_IEEE, Op.G_FMAXNUM_IEEE],
  ];
  return pairs.flatMap(([min, max]) =>
    FORMATS.slice(0, 2).flatMap(([type, format]) => [
      vector(type, op(min, op(max, x, y), z), inst(`V_MED3_${format}`, x, y, z), { isOurs: true, when: areOrdered }),
      vector(type, op(min, op(min, x, y), z), inst(`V_MIN3_${format}`, x, y, z), { isOurs: true }),
      vector(type, op(max, op(max, x, y), z), inst(`V_MAX3_${format}`, x, y, z), { isOurs: true }),
      vector(type, op(min, op(max, x, y), z), inst(`V_MAXMIN_${format}`, x, y, z)),
      vector(type, op(max, op(min, x, y), z), inst(`V_MINMAX_${format}`, x, y, z)),
    ]),
  );
}

/** Negations and absolute values that no user took as modifiers work on the sign bits. */
function signs(): Rule[] {
  const kinds: readonly (readonly [Pattern, string, (signs: number) => number])[] = [
    [op(Op.G_FNEG, op(Op.G_FABS, x)), "OR", (bits) => bits],
    [op(Op.G_FNEG, x), "XOR", (bits) => bits],
    [op(Op.G_FABS, x), "AND", (bits) => ~bits],
  ];
  return kinds.flatMap(([match, name, mask]) =>
    [scalar, vector].flatMap((unit) => {
      const on = (word: Pattern | Template, bits: number): Template =>
        inst(`${unit === scalar ? "S" : "V"}_${name}_B32`, mask(bits), word);
      return [
        unit(s16, match, on(x, 0x8000)),
        unit(s32, match, on(x, 0x80000000)),
        unit(s64, match, tuple(low(x), on(high(x), 0x80000000))),
        unit(v2s16, match, on(x, 0x80008000)),
        unit(v2s32, match, tuple(on(low(x), 0x80000000), on(high(x), 0x80000000))),
      ];
    }),
  );
}

/** Scaling by one quietens a NaN, and flushes a denormal if the mode says so. */
function canonicalization(): Rule[] {
  const match = op(Op.G_FCANONICALIZE, x);
  return [
    vector(s16, match, inst("V_MUL_F16", 0x3c00, x)),
    vector(s32, match, inst("V_MUL_F32", 0x3f800000, x)),
    vector(s64, match, inst("V_LDEXP_F64", x, 0)),
    vector(v2s16, match, inst("V_PK_MUL_F16", 0x3c003c00, x)),
  ];
}

function conversions(): Rule[] {
  const byte = (index: number): Pattern => and(lshr(x, 8 * index).shared(), 0xff).shared();
  return [
    scalar(s32, op(Op.G_FPEXT, x.of(s16)), inst("S_CVT_F32_F16", x)),
    scalar(s16, op(Op.G_FPTRUNC, x.of(s32)), inst("S_CVT_F16_F32", x)),
    ...[
      [Op.G_FPTOSI, "I32_F32"],
      [Op.G_FPTOUI, "U32_F32"],
      [Op.G_SITOFP, "F32_I32"],
      [Op.G_UITOFP, "F32_U32"],
    ].map(([generic, name]) => scalar(s32, op(generic as Op, x.of(s32)), inst(`S_CVT_${name}`, x))),
    vector(s32, op(Op.G_FPEXT, x.of(s16)), inst("V_CVT_F32_F16", x)),
    vector(s64, op(Op.G_FPEXT, x.of(s32)), inst("V_CVT_F64_F32", x)),
    vector(s16, op(Op.G_FPTRUNC, x.of(s32)), inst("V_CVT_F16_F32", x)),
    vector(s32, op(Op.G_FPTRUNC, x.of(s64)), inst("V_CVT_F32_F64", x)),
    ...[1, 2].map((index) => vector(s32, op(Op.G_UITOFP, byte(index)), inst(`V_CVT_F32_UBYTE${index}`, x))),
    vector(s32, op(Op.G_UITOFP, lshr(x, 24).shared()), inst("V_CVT_F32_UBYTE3", x)),
    vector(s32, op(Op.G_UITOFP, and(x, 0xff).shared()), inst("V_CVT_F32_UBYTE0", x)),
    vector(s32, op(Op.G_UITOFP, x.where(fitsUnsigned(8))), inst("V_CVT_F32_UBYTE0", x)),
    ...FORMATS.slice(1).flatMap(([type, format]) => [
      vector(s32, op(Op.G_FPTOSI, x.of(type)), inst(`V_CVT_I32_${format}`, x)),
      vector(s32, op(Op.G_FPTOUI, x.of(type)), inst(`V_CVT_U32_${format}`, x)),
      vector(s32, op(Op.G_FPTOSI_SAT, x.of(type)), inst(`V_CVT_I32_${format}`, x)),
      vector(s32, op(Op.G_FPTOUI_SAT, x.of(type)), inst(`V_CVT_U32_${format}`, x)),
      vector(type, op(Op.G_SITOFP, x), inst(`V_CVT_${format}_I32`, x)),
      vector(type, op(Op.G_UITOFP, x), inst(`V_CVT_${format}_U32`, x)),
    ]),
  ];
}

export const floatRules = (): Rule[] => [
  ...extremes(),
  ...arithmetic(),
  ...signs(),
  ...canonicalization(),
  ...conversions(),
  ...FORMATS.map(([type, format]) =>
    vector(s1, op(Op.G_IS_FPCLASS, x.of(type), y), inst(`V_CMP_CLASS_${format}`, x, y)),
  ),
  vector(s32, op(Op.G_AMDGPU_RCP_IFLAG, x), inst("V_RCP_IFLAG_F32", x)),
];
