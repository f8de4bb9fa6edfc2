/**
 * The types of generic virtual registers: sizes and shapes, with no difference between integers and floats.
 * A type is its own description. Bits 0-11: an element's size. 12-21: address space + 1. 22-31: lanes - 1.
 */
export type Type = number & { readonly brand: "Type" };

export const NO_TYPE = 0 as Type;
export const MAX_SCALAR_BITS = 4095;
export const MAX_LANES = 1024;
export const MAX_ADDRESS_SPACE = 1022;

export const scalar = (bits: number): Type => bits as Type;
export const pointer = (addressSpace: number, bits: number): Type => (bits | ((addressSpace + 1) << 12)) as Type;
/** A vector of one lane is its element. */
export const vector = (lanes: number, element: Type): Type =>
  (lanes > 1 ? element | ((lanes - 1) << 22) : element) as Type;

export const isVector = (type: Type): boolean => type >> 22 !== 0;
export const isScalar = (type: Type): boolean => type >> 12 === 0;
export const isPointer = (type: Type): boolean => type >> 12 !== 0 && !isVector(type);

export const elementOf = (type: Type): Type => (type & 0x3fffff) as Type;
export const elementBits = (type: Type): number => type & 0xfff;
export const laneCount = (type: Type): number => (type >>> 22) + 1;
export const bitsOf = (type: Type): number => elementBits(type) * laneCount(type);
/** Any value sits packed in this many registers, from bit 0. The bits above it are unspecified. */
export const dwordCount = (type: Type): number => (bitsOf(type) + 31) >> 5;
/** Of a pointer or a vector of them; otherwise -1. */
export const addressSpaceOf = (type: Type): number => ((type >> 12) & 0x3ff) - 1;

/** A buffer's descriptor with a 32-bit offset below it. */
export const isFatPointer = (type: Type): boolean => type === pointer(7, 160);

export const s1: Type = scalar(1);
export const s8: Type = scalar(8);
export const s16: Type = scalar(16);
export const s32: Type = scalar(32);
export const s64: Type = scalar(64);
export const v2s16: Type = vector(2, s16);
export const v2s32: Type = vector(2, s32);

/** As MIR spells it: `s32`, `p1`, `<4 x s16>`. */
export function typeName(type: Type): string {
  const element = addressSpaceOf(type) < 0 ? `s${elementBits(type)}` : `p${addressSpaceOf(type)}`;
  return isVector(type) ? `<${laneCount(type)} x ${element}>` : element;
}
