export const alignUp = (value: number, alignment: number): number => Math.ceil(value / alignment) * alignment;

/** For a positive 32-bit number, or the bit pattern of one. */
export const isPowerOfTwo = (value: number): boolean => value !== 0 && (value & (value - 1)) === 0;

/** The position of the highest set bit. */
export const log2 = (value: number): number => 31 - Math.clz32(value);

export const nextPowerOfTwo = (value: number): number => (value <= 1 ? 1 : 2 << log2(value - 1));

/** 32 for zero. */
export const trailingZeros = (value: number): number => (value === 0 ? 32 : log2(value & -value));

/** A word whose lowest `bits` bits are set. */
export const lowMask = (bits: number): number => (bits >= 32 ? -1 : (1 << bits) - 1) | 0;
