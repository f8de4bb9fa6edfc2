/** Bit tricks on words, for the scalar and the vector tables. */

export function countOnes(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export function reverseBits(word: number): number {
  let reversed = 0;
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((word >>> bit) & 1);
  return reversed;
}

/** The searches give -1 when they find nothing. */
export const leadingZeros = (word: number): number => (word === 0 ? -1 : Math.clz32(word));
export const trailingZeros = (word: number): number => (word === 0 ? -1 : 31 - Math.clz32(word & -word));
export const leadingSignBits = (word: number): number => leadingZeros(word ^ (word >> 31));

/** `width` is at most 32. */
export const lowBits = (width: number): number => (width >= 32 ? -1 : (1 << width) - 1);

/** The `width` bits of `word` from `offset`, extended. */
export function field(word: number, offset: number, width: number, isSigned = false): number {
  if (width === 0) return 0;
  const rest = 32 - Math.min(width, 32);
  return isSigned ? ((word >> offset) << rest) >> rest : ((word >>> offset) << rest) >>> rest;
}

/** The high word of the product of two signed or two unsigned words. Each partial product fits a double. */
export function multiplyHigh(a: number, b: number): number {
  const upper = Math.floor(b / 0x10000);
  return Math.floor((a * upper + Math.floor((a * (b & 0xffff)) / 0x10000)) / 0x10000);
}

export const lowWord = (value: bigint): number => Number(BigInt.asIntN(32, value));
export const highWord = (value: bigint): number => lowWord(value >> 32n);
export const joinWords = (low: number, high: number): bigint => (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
