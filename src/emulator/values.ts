/** The element types of a launch, and their bytes. */
import { viewOf } from "../object/elf.ts";
import { BF16, F16, F32, F64, type FloatFormat, floatBits, floatFromBits } from "../support/floats.ts";

interface ElementInfo {
  readonly bytes: number;
  readonly isSigned?: boolean;
  readonly format?: FloatFormat;
  /** How far a result may be from the expected value, as a fraction of it, unless the launch says. */
  readonly tolerance?: number;
}

const TYPES = {
  bool: { bytes: 1 },
  i8: { bytes: 1, isSigned: true },
  i16: { bytes: 2, isSigned: true },
  i32: { bytes: 4, isSigned: true },
  i64: { bytes: 8, isSigned: true },
  u8: { bytes: 1 },
  u16: { bytes: 2 },
  u32: { bytes: 4 },
  u64: { bytes: 8 },
  f16: { bytes: 2, format: F16, tolerance: 1e-2 },
  bf16: { bytes: 2, format: BF16, tolerance: 3e-2 },
  f32: { bytes: 4, format: F32, tolerance: 1e-3 },
  f64: { bytes: 8, format: F64, tolerance: 1e-6 },
};

export type ElementType = keyof typeof TYPES;

export const ELEMENT_TYPES: Readonly<Record<ElementType, ElementInfo>> = TYPES;

/** 64-bit integers are `bigint`s, and everything else is a number. */
export type Element = number | bigint;

export function encodeElements(type: ElementType, values: readonly Element[]): Uint8Array {
  const { bytes: size, format } = ELEMENT_TYPES[type];
  const bytes = new Uint8Array(values.length * size);
  const view = viewOf(bytes);
  values.forEach((value, i) => {
    if (format === F64) view.setFloat64(8 * i, Number(value), true);
    else if (size === 8) view.setBigInt64(8 * i, BigInt(value), true);
    else {
      const bits = format ? floatBits(format, Number(value)) : Number(value);
      for (let byte = 0; byte < size; byte++) bytes[size * i + byte] = bits >> (8 * byte);
    }
  });
  return bytes;
}

export function decodeElements(type: ElementType, bytes: Uint8Array): Element[] {
  const { bytes: size, format, isSigned } = ELEMENT_TYPES[type];
  const view = viewOf(bytes);
  return Array.from({ length: bytes.length / size }, (_, i) => {
    if (format === F64) return view.getFloat64(8 * i, true);
    if (size === 8) return isSigned ? view.getBigInt64(8 * i, true) : view.getBigUint64(8 * i, true);
    let top = 0;
    for (let byte = 0; byte < size; byte++) top = (top >>> 8) | (bytes[size * i + byte] << 24);
    const bits = isSigned ? top >> (32 - 8 * size) : top >>> (32 - 8 * size);
    return format ? floatFromBits(format, bits) : bits;
  });
}

/** Near zero, a tenth of the tolerance is allowed as an absolute error. Any NaN agrees with any other. */
export function agree(actual: Element, expected: Element, tolerance: number): boolean {
  if (actual === expected || Object.is(actual, expected)) return true;
  const [a, b] = [Number(actual), Number(expected)];
  const error = Math.abs(a - b);
  return tolerance > 0 && error < Infinity && error <= tolerance * Math.max(Math.abs(a), Math.abs(b), 0.1);
}
