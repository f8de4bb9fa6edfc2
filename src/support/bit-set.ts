/** A set of small non-negative integers, in words that the caller provides. */
export class BitSet {
  constructor(private readonly words: Int32Array) {}

  add(member: number): void {
    this.words[member >> 5] |= 1 << member;
  }

  delete(member: number): void {
    this.words[member >> 5] &= ~(1 << member);
  }

  /** The least member from `start` up to `end`, or `end`. */
  first(start: number, end: number): number {
    const { words } = this;
    for (let word = start >> 5, mask = -1 << start; word << 5 < end; word++, mask = -1) {
      const bits = words[word] & mask;
      if (bits !== 0) return Math.min(end, (word << 5) + 31 - Math.clz32(bits & -bits));
    }
    return end;
  }
}
