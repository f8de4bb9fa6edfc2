/** Integer arithmetic and logic. A 16-bit value has unspecified bits above it, in either unit. */

import { Op, type Opcode, opcode } from "../../../isa/opcodes.ts";
import { withoutExec } from "../../../isa/register-classes.ts";
import { WHOLE } from "../../../isa/registers.ts";
import { memoizedByTarget, opcodeFor } from "../../../isa/relations.ts";
import type { Target } from "../../../isa/target.ts";
import { Bank, RegFlag } from "../../../mir/operands.ts";
import { s1, s16, s32, s64, v2s16 } from "../../../mir/types.ts";
import { isPowerOfTwo, log2 } from "../../../support/integers.ts";
import {
  type Argument,
  add,
  and,
  ashr,
  clamped,
  constantThat,
  fitsSigned,
  fitsUnsigned,
  inst,
  lshr,
  type Match,
  mul,
  not,
  op,
  or,
  type Pattern,
  type Procedure,
  type Rule,
  scalar,
  shl,
  sub,
  type Template,
  tuple,
  vector,
  w,
  x,
  xor,
  y,
  z,
} from "../rule.ts";

const OURS = { isOurs: true };

/** Adds or subtracts the low words, and then the high words with the carry. */
function withCarry(isScalar: boolean, first: string, second: string): Procedure {
  const [lowOpcode, highOpcode] = [first, second].map(opcode);
  return (s, result, m) => {
    const bank = isScalar ? Bank.Sgpr : Bank.Vgpr;
    const [x0, y0, x1, y1] = [s.part(m.reg(x), 0), s.part(m.reg(y), 0), s.part(m.reg(x), 1), s.part(m.reg(y), 1)];
    const words = [s.temporary(bank), s.temporary(bank)];
    if (isScalar) {
      s.fn.setRegClass(result, withoutExec(s.classOf(result)));
      s.begin(lowOpcode).def(words[0]).use(x0).use(y0).endSettingScc();
      s.begin(highOpcode).def(words[1]).use(x1).use(y1).end();
    } else {
      const carry = s.temporary(Bank.Vcc);
      s.begin(lowOpcode).def(words[0]).def(carry).use(x0).use(y0).imm(0).end();
      s.begin(highOpcode).def(words[1]).def(s.temporary(Bank.Vcc), WHOLE, RegFlag.Dead);
      s.use(x1)
        .use(y1)
        .use(carry, WHOLE, s.fn.options.globalIsel ? RegFlag.Kill : RegFlag.None)
        .imm(0)
        .end();
    }
    s.tuple(result, words);
  };
}

const multiplyAdd64 = memoizedByTarget((_, target) => opcodeFor("V_MAD_U64_U32", target) as Opcode);

/** The low word of the 64-bit form, which is as fast as the product alone. The addend's high word does not matter. */
const wideMultiplyAdd: Procedure = (s, result, m) => {
  const wide = s.temporary(Bank.Vgpr, 2);
  const addend = s.tuple(s.temporary(s.isScalar(m.reg(z)) ? Bank.Sgpr : Bank.Vgpr, 2), [m.reg(z)]);
  s.begin(multiplyAdd64(s.fn.target)(Op.G_MUL)).def(wide).def(s.temporary(Bank.Vcc), WHOLE, RegFlag.Dead);
  s.use(m.reg(x)).use(m.reg(y)).use(addend).imm(0).end();
  s.copy(result, wide, s.partIndex(wide, 0, 1));
};

const u24 = (variable: Pattern): Pattern => variable.where(fitsUnsigned(24));
const i24 = (variable: Pattern): Pattern => variable.where(fitsSigned(24));
const zeroExtended = (half: Argument): Template => inst("S_AND_B32", half, 0xffff);
const signExtended = (half: Argument): Template => inst("S_SEXT_I32_I16", half);
const bit = (extension: number, condition: Pattern): Pattern => op(Op.G_SELECT, condition, extension, 0);

function sums(): Rule[] {
  const smallShift = y.where(constantThat((count) => count >= 0 && count <= 4));
  return [
    ...[1, 2, 3, 4].map((count) => scalar(s32, add(shl(x, count), y), inst(`S_LSHL${count}_ADD_U32`, x, y), OURS)),
    scalar(s32, add(x, y), inst("S_ADD_I32", x, y)),
    scalar(s32, sub(x, y), inst("S_SUB_I32", x, y)),
    scalar(s64, add(x, y), inst("S_ADD_U64", x, y), OURS),
    scalar(s64, sub(x, y), inst("S_SUB_U64", x, y)),
    scalar(s64, add(x, y), withCarry(true, "S_ADD_U32", "S_ADDC_U32")),
    scalar(s64, sub(x, y), withCarry(true, "S_SUB_U32", "S_SUBB_U32")),

    vector(s32, add(shl(x, y), z), inst("V_LSHL_ADD_U32", x, y, z)),
    vector(s32, add(mul(u24(x), u24(y)), z), inst("V_MAD_U32_U24", x, y, z), OURS),
    vector(s32, add(mul(i24(x), i24(y)), z), inst("V_MAD_I32_I24", x, y, z), OURS),
    vector(s32, add(mul(x, y), z), wideMultiplyAdd, {
      isOurs: true,
      needs: (target) => target.hasMad64 && target.hasNullRegister,
    }),
    vector(s32, add(op(Op.G_CTPOP, x), y), inst("V_BCNT_U32_B32", x, y)),
    vector(s32, add(bit(1, z), x), inst("V_ADDC_U32", 0, x, z), OURS),
    vector(s32, add(bit(-1, z), x), inst("V_SUBB_U32", x, 0, z), OURS),
    vector(s32, add(add(x, y), z), inst("V_ADD3_U32", x, y, z)),
    vector(s32, add(xor(x, y), z), inst("V_XAD_U32", x, y, z)),
    vector(s32, add(x, y), inst("V_ADD_U32", x, y)),
    vector(s32, add(x, y), inst("V_ADD_CO_U32", x, y)),
    vector(s32, sub(x, bit(1, z)), inst("V_SUBB_U32", x, 0, z), OURS),
    vector(s32, sub(x, y), inst("V_SUB_U32", x, y)),
    vector(s32, sub(x, y), inst("V_SUB_CO_U32", x, y)),
    vector(s64, add(op(Op.G_AMDGPU_UMUL_WIDE, x, y), z), inst("V_MAD_U64_U32", x, y, z)),
    vector(s64, add(op(Op.G_AMDGPU_SMUL_WIDE, x, y), z), inst("V_MAD_I64_I32", x, y, z)),
    vector(s64, add(shl(x, smallShift).shared(), z), inst("V_LSHL_ADD_U64", x, y, z), OURS),
    vector(s64, add(x, y), inst("V_LSHL_ADD_U64", x, 0, y), OURS),
    vector(s64, add(x, y), withCarry(false, "V_ADD_CO_U32_e64", "V_ADDC_U32_e64")),
    vector(s64, sub(x, y), withCarry(false, "V_SUB_CO_U32_e64", "V_SUBB_U32_e64")),
    vector(v2s16, add(mul(x, y), z), inst("V_PK_MAD_U16", x, y, z)),
    vector(v2s16, add(x, y), inst("V_PK_ADD_U16", x, y)),
    vector(v2s16, sub(x, y), inst("V_PK_SUB_I16", x, y)),

    vector(s32, op(Op.G_UADDO, x, y), inst("V_ADD_CO_U32", x, y)),
    vector(s32, op(Op.G_USUBO, x, y), inst("V_SUB_CO_U32", x, y)),
    vector(s32, op(Op.G_UADDE, x, y, z), inst("V_ADDC_U32", x, y, z)),
    vector(s32, op(Op.G_USUBE, x, y, z), inst("V_SUBB_U32", x, y, z)),
    ...(
      [
        [Op.G_UADDSAT, "ADD_U"],
        [Op.G_USUBSAT, "SUB_U"],
        [Op.G_SADDSAT, "ADD_I"],
        [Op.G_SSUBSAT, "SUB_I"],
      ] as const
    ).flatMap(([generic, name]) => [
      vector(s32, op(generic, x, y), clamped(`V_${name}32`, x, y)),
      ...[name, name.replace("_", "_NC_")].map((spelt) =>
        vector(s16, op(generic, x, y), clamped(`V_${spelt}16`, x, y)),
      ),
      vector(v2s16, op(generic, x, y), clamped(`V_PK_${name}16`, x, y)),
    ]),
  ];
}

function products(): Rule[] {
  const bySign = (
    [
      [Op.G_UMULH, Op.G_AMDGPU_UMUL_WIDE, "U", u24],
      [Op.G_SMULH, Op.G_AMDGPU_SMUL_WIDE, "I", i24],
    ] as const
  ).flatMap(([upper, wide, sign, narrow]) => [
    scalar(s32, op(upper, x, y), inst(`S_MUL_HI_${sign}32`, x, y)),
    scalar(s64, op(wide, x, y), tuple(inst("S_MUL_I32", x, y), inst(`S_MUL_HI_${sign}32`, x, y))),
    vector(s32, mul(narrow(x), narrow(y)), inst(`V_MUL_${sign}32_${sign}24`, x, y), OURS),
    vector(s32, op(upper, narrow(x), narrow(y)), inst(`V_MUL_HI_${sign}32_${sign}24`, x, y), OURS),
    vector(s32, op(upper, x, y), inst(`V_MUL_HI_${sign}32`, x, y)),
    vector(s64, op(wide, x, y), inst(`V_MAD_${sign}64_${sign}32`, x, y, 0)),
    vector(s64, op(wide, x, y), tuple(inst("V_MUL_LO_U32", x, y), inst(`V_MUL_HI_${sign}32`, x, y))),
  ]);
  return [
    ...bySign,
    ...[s16, s32].map((type) => scalar(type, mul(x, y), inst("S_MUL_I32", x, y))),
    vector(s32, mul(x, y), inst("V_MUL_LO_U32", x, y)),
    vector(s16, mul(x, y), inst("V_MUL_LO_U16", x, y)),
    vector(v2s16, mul(x, y), inst("V_PK_MUL_LO_U16", x, y)),
  ];
}

/** The scalar unit does logic on words, and on booleans, whether uniform or not. */
function scalarLogic(): Rule[] {
  const rules: readonly (readonly [Pattern, string, ...Pattern[]])[] = [
    [and(x, not(y)), "S_ANDN2", x, y],
    [or(x, not(y)), "S_ORN2", x, y],
    [not(and(x, y)), "S_NAND", x, y],
    [not(or(x, y)), "S_NOR", x, y],
    [not(xor(x, y)), "S_XNOR", x, y],
    [not(x), "S_NOT", x],
    [and(x, y), "S_AND", x, y],
    [or(x, y), "S_OR", x, y],
    [xor(x, y), "S_XOR", x, y],
  ];
  return rules.flatMap(([match, name, ...args]) => [
    scalar(s32, match, inst(`${name}_B32`, ...args)),
    ...[32, 64].flatMap((lanes) =>
      [scalar, vector].map((unit) =>
        unit(s1, match, inst(`${name}_B${lanes}`, ...args), { needs: (target: Target) => target.waveSize === lanes }),
      ),
    ),
  ]);
}

const isLowMask = constantThat((mask) => mask > 0 && isPowerOfTwo(mask + 1));
const isWordCount = constantThat((count) => count >= 0 && count < 32);
const maskWidth = (m: Match): number => log2(m.value(z)) + 1;
const areComplements = (m: Match, a: Pattern, b: Pattern): boolean => m.value(a) === ~m.value(b);

function bitFields(): Rule[] {
  const field = and(lshr(x, y.where(isWordCount)), z.where(isLowMask));
  const signedField = op(Op.G_SEXT_INREG, lshr(x, y.where(isWordCount)), z);
  const fitsWord = { isOurs: true, when: (m: Match) => m.value(y) + m.value(z) <= 32 };
  const anyConstant = constantThat(() => true);
  return [
    scalar(
      s32,
      field,
      inst("S_BFE_U32", x, (m) => m.value(y) | (maskWidth(m) << 16)),
      OURS,
    ),
    scalar(
      s32,
      signedField,
      inst("S_BFE_I32", x, (m) => m.value(y) | (m.value(z) << 16)),
      fitsWord,
    ),
    scalar(s32, op(Op.G_SEXT_INREG, x, 8), inst("S_SEXT_I32_I8", x)),
    scalar(s32, op(Op.G_SEXT_INREG, x, 16), signExtended(x)),
    scalar(
      s32,
      op(Op.G_SEXT_INREG, x, y),
      inst("S_BFE_I32", x, (m) => m.value(y) << 16),
    ),
    vector(s32, and(lshr(x, y), z.where(isLowMask)), inst("V_BFE_U32", x, y, maskWidth), OURS),
    vector(s32, signedField, inst("V_BFE_I32", x, y, z), fitsWord),
    vector(s32, op(Op.G_SEXT_INREG, x, y), inst("V_BFE_I32", x, 0, y)),

    // Bits of y where x is set, and of z elsewhere.
    vector(s32, or(and(x, y), and(not(x).shared(), z)), inst("V_BFI_B32", x, y, z)),
    vector(s32, xor(and(xor(y, z), x), z), inst("V_BFI_B32", x, y, z)),
    vector(s32, or(and(y, x.where(anyConstant)), and(z, w.where(anyConstant))), inst("V_BFI_B32", x, y, z), {
      isOurs: true,
      when: (m) => areComplements(m, x, w),
    }),
    vector(s32, and(not(x), y), inst("V_BFI_B32", x, 0, y), OURS),
    vector(s32, or(not(x), y), inst("V_BFI_B32", x, y, -1), OURS),
  ];
}

function vectorLogic(): Rule[] {
  return [
    vector(s32, or(and(x, 0xffff), shl(y, 16)), inst("V_PERM_B32", y, x, 0x05040100), OURS),
    vector(s32, or(shl(x, y), z), inst("V_LSHL_OR_B32", x, y, z)),
    vector(s32, or(and(x, y), z), inst("V_AND_OR_B32", x, y, z)),
    vector(s32, or(or(x, y), z), inst("V_OR3_B32", x, y, z)),
    vector(s32, not(xor(x, y)), inst("V_XNOR_B32", x, y)),
    vector(s32, xor(xor(x, y), z), inst("V_XOR3_B32", x, y, z)),
    vector(s32, not(x), inst("V_NOT_B32", x)),
    vector(s32, and(x, y), inst("V_AND_B32", x, y)),
    vector(s32, or(x, y), inst("V_OR_B32", x, y)),
    vector(s32, xor(x, y), inst("V_XOR_B32", x, y)),
  ];
}

/** The hardware reads only as many bits of a count as the width needs. Larger counts are poison in the IR. */
function shifts(): Rule[] {
  const masked = (bits: number): Pattern =>
    and(y, z.where(constantThat((mask) => (~mask & (bits - 1)) === 0))).shared();
  const kinds = [
    [shl, "LSHL", "B", (half: Argument) => half],
    [lshr, "LSHR", "B", zeroExtended],
    [ashr, "ASHR", "I", signExtended],
  ] as const;
  return [
    vector(s32, shl(add(x, y), z), inst("V_ADD_LSHL_U32", x, y, z)),
    ...kinds.flatMap(([shift, name, letter, extended]) => [
      ...[32, 64].flatMap((bits) =>
        [masked(bits), y].flatMap((count) => [
          scalar(bits === 32 ? s32 : s64, shift(x, count), inst(`S_${name}_${letter}${bits}`, x, y)),
          vector(bits === 32 ? s32 : s64, shift(x, count), inst(`V_${name}REV_${letter}${bits}`, y, x)),
        ]),
      ),
      vector(s64, shift(x, y), inst(`V_${name}_${letter}64`, x, y)),
      scalar(s16, shift(x, y), inst(`S_${name}_${letter}32`, extended(x), y)),
      vector(s16, shift(x, y), inst(`V_${name}REV_${letter}16`, y, x)),
      vector(v2s16, shift(x, y), inst(`V_PK_${name}REV_${letter}16`, y, x)),
    ]),
    vector(s32, op(Op.G_FSHR, x, y, z), inst("V_ALIGNBIT_B32", x, y, z)),
  ];
}

function extremes(): Rule[] {
  const kinds = [
    [Op.G_SMIN, Op.G_SMAX, "I", signExtended],
    [Op.G_UMIN, Op.G_UMAX, "U", zeroExtended],
  ] as const;
  return kinds.flatMap(([min, max, sign, extended]) => {
    const bound = constantThat((value) => sign === "I" || value >= 0);
    const ordered = { isOurs: true, when: (m: Match) => m.value(y) <= m.value(z) };
    return [
      vector(s32, op(min, op(max, x, y.where(bound)), z.where(bound)), inst(`V_MED3_${sign}32`, x, y, z), ordered),
      vector(s32, op(max, op(min, x, z.where(bound)), y.where(bound)), inst(`V_MED3_${sign}32`, x, y, z), ordered),
      vector(s32, op(min, op(max, x, y), z), inst(`V_MAXMIN_${sign}32`, x, y, z)),
      vector(s32, op(max, op(min, x, y), z), inst(`V_MINMAX_${sign}32`, x, y, z)),
      ...[min, max].flatMap((generic) => {
        const name = generic === min ? "MIN" : "MAX";
        return [
          scalar(s32, op(generic, x, y), inst(`S_${name}_${sign}32`, x, y)),
          scalar(s16, op(generic, x, y), inst(`S_${name}_${sign}32`, extended(x), extended(y))),
          vector(s32, op(generic, op(generic, x, y), z), inst(`V_${name}3_${sign}32`, x, y, z), OURS),
          vector(s32, op(generic, x, y), inst(`V_${name}_${sign}32`, x, y)),
          vector(s16, op(generic, x, y), inst(`V_${name}_${sign}16`, x, y)),
          vector(v2s16, op(generic, x, y), inst(`V_PK_${name}_${sign}16`, x, y)),
        ];
      }),
    ];
  });
}

function unary(): Rule[] {
  const rotated = (count: number): Template => inst("V_ALIGNBIT_B32", x, x, count);
  return [
    ...(
      [
        [Op.G_BITREVERSE, "S_BREV_B32", "V_BFREV_B32"],
        [Op.G_AMDGPU_FFBH_U32, "S_FLBIT_I32_B32", "V_FFBH_U32"],
        [Op.G_AMDGPU_FFBL_B32, "S_FF1_I32_B32", "V_FFBL_B32"],
      ] as const
    ).flatMap(([generic, onScalar, onVector]) => [
      scalar(s32, op(generic, x), inst(onScalar, x)),
      vector(s32, op(generic, x), inst(onVector, x)),
    ]),
    scalar(s32, op(Op.G_CTPOP, x), inst("S_BCNT1_I32_B32", x)),
    vector(s32, op(Op.G_CTPOP, x), inst("V_BCNT_U32_B32", x, 0)),
    scalar(s32, op(Op.G_ABS, x), inst("S_ABS_I32", x)),
    ...["V_SUB_U32", "V_SUB_CO_U32"].map((name) =>
      vector(s32, op(Op.G_ABS, x), inst("V_MAX_I32", x, inst(name, 0, x))),
    ),
    vector(s32, op(Op.G_BSWAP, x), inst("V_PERM_B32", 0, x, 0x00010203)),
    vector(s32, op(Op.G_BSWAP, x), inst("V_BFI_B32", 0x00ff00ff, rotated(24), rotated(8))),

    ...[scalar, vector].map((unit) => unit(s64, op(Op.G_ZEXT, x), tuple(x, 0))),
    scalar(s64, op(Op.G_SEXT, x), tuple(x, inst("S_ASHR_I32", x, 31))),
    vector(s64, op(Op.G_SEXT, x), tuple(x, inst("V_ASHRREV_I32", 31, x))),
  ];
}

export const integerRules = (): Rule[] =>
  [sums, products, bitFields, scalarLogic, vectorLogic, shifts, extremes, unary].flatMap((group) => group());
