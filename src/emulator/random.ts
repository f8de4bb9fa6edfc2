/** Everything that a run's seed decides. */

/** Folds `word` into `hash`. Every bit of either affects every bit of the result. */
export function mix(hash: number, word: number): number {
  let x = Math.imul(hash, 0x9e3779b1) + word + 0x7f4a7c15;
  x = Math.imul(x ^ (x >>> 16), 0x21f0aaad);
  x = Math.imul(x ^ (x >>> 15), 0x735a2d97);
  return x ^ (x >>> 15);
}

/** Easy to spot in a dump, huge as a float, and outside every buffer as an address or an index. */
const JUNK = 0xdead;

export const isJunk = (word: number): boolean => word >>> 16 === JUNK;

/** A prime, so that the pattern does not line up with lanes or rows. */
const JUNK_WORDS = 2053;

export class Random {
  private count = 0;
  private readonly junk = new Int32Array(JUNK_WORDS);

  constructor(readonly seed: number) {
    for (let i = 0; i < JUNK_WORDS; i++) this.junk[i] = (JUNK << 16) | this.below(0x10000);
  }

  below(limit: number): number {
    return (mix(this.seed, this.count++) >>> 0) % limit;
  }

  /** Fills storage that nothing has written. */
  scramble(words: Int32Array): void {
    const start = this.below(JUNK_WORDS >> 1);
    let filled = Math.min(JUNK_WORDS - start, words.length);
    words.set(this.junk.subarray(start, start + filled));
    for (; filled < words.length; filled *= 2) words.copyWithin(filled, 0, filled);
  }

  /** A permutation of the numbers below `count`, as a function. Seed 0 keeps them in order. */
  order(count: number): (index: number) => number {
    if (this.seed === 0) return (index) => index;
    const start = this.below(count);
    let stride = 1 + this.below(Math.min(count, 0x10000));
    while (greatestDivisor(stride, count) !== 1) stride++;
    return (index) => (start + index * stride) % count;
  }
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));
