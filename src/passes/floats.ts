/** Float sequences and choices that more than one stage needs. */
import { Op } from "../isa/opcodes.ts";
import type { Reg } from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import type { GenericBuilder } from "../mir/generic-builder.ts";
import { type Inst, InstFlag, Predicate } from "../mir/operands.ts";
import { floatConstantOf, intrinsicName } from "../mir/queries.ts";
import { elementBits, laneCount, s32, type Type, vector } from "../mir/types.ts";

export function keepsDenormals(fn: MachineFunction, type: Type): boolean {
  const { mode } = fn.info;
  return (elementBits(type) === 32 ? mode.denormals32 : mode.denormals16And64) !== 0;
}

/** The other flags go with `unsafe-fp-math`. */
const FLAG_ATTRIBUTES: Partial<Record<InstFlag, string>> = {
  [InstFlag.NoNaNs]: "no-nans-fp-math",
  [InstFlag.NoInfs]: "no-infs-fp-math",
};

/** Whether `inst` has a fast-math flag, or its function an attribute that stands for it. */
export function permits(fn: MachineFunction, inst: Inst, flag: InstFlag): boolean {
  return fn.hasFlag(inst, flag) || fn.info.attribute(FLAG_ATTRIBUTES[flag] ?? "unsafe-fp-math") === "true";
}

/** The one instruction that multiplies and adds no slower than two would, if there is one. */
export function multiplyAddOpcode(fn: MachineFunction, type: Type, mayContract = true): Op | undefined {
  const { target } = fn;
  const bits = elementBits(type);
  if (bits !== 32) return bits === 64 || target.has16BitInstructions ? Op.G_FMA : undefined;
  // `v_mad_f32` rounds twice, like the two operations, but always flushes denormals.
  if (target.hasMadF32 && !(target.hasFmacF32 && mayContract) && !keepsDenormals(fn, type)) return Op.G_FMAD;
  return target.hasFastFmaF32 ? Op.G_FMA : undefined;
}

/**
 * A `double` as a `float` whose last bit is set if the conversion is inexact. Rounding that to a narrower
 * format gives the same as rounding the `double` once.
 */
export function roundToOddFloat(b: GenericBuilder, value: Reg): Reg {
  const wide = b.fn.type(value);
  const narrow = vector(laneCount(wide), s32);
  const nearest = b.convert(Op.G_FPTRUNC, narrow, value);
  const back = b.unary(Op.G_FABS, b.convert(Op.G_FPEXT, wide, nearest));
  const magnitude = b.unary(Op.G_FABS, value);
  const roundedUp = b.compare(Predicate.Ogt, back, magnitude);
  const towardZero = b.sub(nearest, b.resize(roundedUp, narrow, Op.G_ZEXT));
  return b.or(towardZero, b.resize(b.compare(Predicate.One, back, magnitude), narrow, Op.G_ZEXT));
}

/** Whether `reg` is surely neither a signalling NaN nor a denormal that the mode would flush. */
export function isCanonical(fn: MachineFunction, reg: Reg, depth = 0): boolean {
  const def = fn.definition(reg);
  const opcode = fn.opcode(def);
  const operandIs = (index: number): boolean => depth < 4 && isCanonical(fn, fn.reg(def, index), depth + 1);
  switch (opcode) {
    case Op.G_CONSTANT:
    case Op.G_FCONSTANT: {
      const magnitude = Math.abs(floatConstantOf(fn, reg) as number);
      return magnitude === 0 || magnitude >= 2 ** (elementBits(fn.type(reg)) === 16 ? -14 : -126);
    }
    case Op.G_FNEG:
    case Op.G_FABS:
      return operandIs(1);
    case Op.G_FMINNUM:
    case Op.G_FMAXNUM:
    case Op.G_FMINNUM_IEEE:
    case Op.G_FMAXNUM_IEEE:
      return operandIs(1) && operandIs(2);
    case Op.G_SELECT:
      return operandIs(2) && operandIs(3);
    case Op.G_INTRINSIC:
      return /\.(rcp|rsq|sqrt|exp2|log|sin|cos|fract|div\.fixup|fmul\.legacy)$/.test(intrinsicName(fn, def));
    default:
      return ROUNDING_OPCODES.includes(opcode as Op);
  }
}

const ROUNDING_OPCODES: readonly Op[] = [
  Op.G_FADD,
  Op.G_FSUB,
  Op.G_FMUL,
  Op.G_FMA,
  Op.G_FMAD,
  Op.G_FDIV,
  Op.G_FSQRT,
  Op.G_FCANONICALIZE,
  Op.G_FLDEXP,
  Op.G_FFLOOR,
  Op.G_FCEIL,
  Op.G_INTRINSIC_TRUNC,
  Op.G_INTRINSIC_ROUNDEVEN,
  Op.G_FPEXT,
  Op.G_FPTRUNC,
  Op.G_SITOFP,
  Op.G_UITOFP,
];
