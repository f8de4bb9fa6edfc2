/** Inline constants, which cost neither a literal nor the constant bus, and literals. */
import { ValueType } from "./instruction-info.ts";
import type { Target } from "./target.ts";

/** Operand codes of constants. */
export enum ConstantCode {
  /** 0 to 64 follow, and then -1 to -16. */
  Zero = 128,
  SixtyFour = 192,
  MinusSixteen = 208,
  /** 0.5, -0.5, 1, -1, 2, -2, 4 and -4 start here. */
  Half = 240,
  InverseTwoPi = 248,
  Literal = 255,
}

const floats = (half: number, unit: number, sign: number, inverseTwoPi: number): readonly number[] => [
  ...[0, 1, 2, 3].flatMap((power) => [half + power * unit, (half + power * unit) | sign]),
  inverseTwoPi,
];

const HALVES = floats(0x3800, 1 << 10, 1 << 15, 0x3118);
const BFLOATS = floats(0x3f00, 1 << 7, 1 << 15, 0x3e22);
const SINGLES = floats(0x3f000000, 1 << 23, 1 << 31, 0x3e22f983);
const DOUBLE_HIGHS = floats(0x3fe00000, 1 << 20, 1 << 31, 0x3fc45f30);
const DOUBLE_INVERSE_TWO_PI_LOW = 0x6dc9c882;

export function isFloat(type: ValueType): boolean {
  const { F16, Bf16, F32, F64, V2F16, V2Bf16, V2F32 } = ValueType;
  return [F16, Bf16, F32, F64, V2F16, V2Bf16, V2F32].includes(type);
}

export const is64Bit = (type: ValueType): boolean => type === ValueType.I64 || type === ValueType.F64;
export const is16Bit = (type: ValueType): boolean => type === ValueType.I16 || is16BitFloat(type);
const is16BitFloat = (type: ValueType): boolean => type === ValueType.F16 || type === ValueType.Bf16;

/** 16-bit integer operands read the float constants in single precision. */
function floatsOf(type: ValueType): readonly number[] {
  if (type === ValueType.F16 || type === ValueType.V2F16) return HALVES;
  if (type === ValueType.Bf16 || type === ValueType.V2Bf16) return BFLOATS;
  return is64Bit(type) ? DOUBLE_HIGHS : SINGLES;
}

/**
 * The operand code of a value, or `ConstantCode.Literal`. Only 64-bit types read `high`. A packed type's
 * value is the whole register: the constant 1.0 of `V2F16` is 0x3c00, with zero in the upper half.
 */
export function constantCode(type: ValueType, low: number, high: number, target: Target): number {
  const wide = is64Bit(type);
  const narrow = is16BitFloat(type);
  const integer = narrow ? (low << 16) >> 16 : low | 0;
  if (integer >= -16 && integer <= 64 && (!wide || (high | 0) === integer >> 31)) {
    return integer >= 0 ? ConstantCode.Zero + integer : ConstantCode.SixtyFour - integer;
  }
  const index = floatsOf(type).indexOf(wide ? high | 0 : narrow ? low & 0xffff : integer);
  const code = ConstantCode.Half + index;
  if (index < 0 || (wide && integer !== inlineLow(type, code))) return ConstantCode.Literal;
  return code === ConstantCode.InverseTwoPi && !target.hasInv2PiConstant ? ConstantCode.Literal : code;
}

export const isInlineConstant = (type: ValueType, low: number, high: number, target: Target): boolean =>
  constantCode(type, low, high, target) !== ConstantCode.Literal;

export function isInlineCode(code: number, target: Target): boolean {
  if (code === ConstantCode.InverseTwoPi) return target.hasInv2PiConstant;
  return code >= ConstantCode.Half
    ? code < ConstantCode.InverseTwoPi
    : code >= ConstantCode.Zero && code <= ConstantCode.MinusSixteen;
}

/** The low word of the inline constant `code`. */
export function inlineLow(type: ValueType, code: number): number {
  if (code <= ConstantCode.SixtyFour) return code - ConstantCode.Zero;
  if (code <= ConstantCode.MinusSixteen) return ConstantCode.SixtyFour - code;
  if (!is64Bit(type)) return floatsOf(type)[code - ConstantCode.Half];
  return code === ConstantCode.InverseTwoPi ? DOUBLE_INVERSE_TWO_PI_LOW : 0;
}

export function inlineHigh(type: ValueType, code: number): number {
  return is64Bit(type) && code >= ConstantCode.Half
    ? DOUBLE_HIGHS[code - ConstantCode.Half]
    : inlineLow(type, code) >> 31;
}

/**
 * Whether a 32-bit literal surely gives the value. It is a double's high word. A 64-bit integer operand
 * extends it with zeros or with its sign, as the instruction chooses, so only 31 bits are safe there.
 */
export function fitsLiteral(type: ValueType, low: number, high: number): boolean {
  if (type === ValueType.F64) return low === 0;
  return type !== ValueType.I64 || (high === 0 && (low | 0) >= 0);
}

/** The literal that stands for a value. */
export function literalWord(type: ValueType, low: number, high: number): number {
  if (type === ValueType.F64) return high;
  return is16Bit(type) ? low & 0xffff : low;
}
