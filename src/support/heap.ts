const ITEM_LIMIT = 2 ** 24;

/** A binary heap of small non-negative integers. The one with the least key, then the least of those, is on top. */
export class Heap {
  size = 0;
  /** A key and its item share one number, so that a comparison is one instruction. */
  private entries = new Float64Array(8);

  /** Of a heap that is not empty. */
  get top(): number {
    return this.entries[0] & (ITEM_LIMIT - 1);
  }

  get topKey(): number {
    return Math.floor(this.entries[0] / ITEM_LIMIT);
  }

  push(key: number, item: number): void {
    if (this.size === this.entries.length) {
      const larger = new Float64Array(this.size * 8);
      larger.set(this.entries);
      this.entries = larger;
    }
    const { entries } = this;
    const entry = key * ITEM_LIMIT + item;
    let at = this.size++;
    for (let parent = (at - 1) >> 1; at > 0 && entries[parent] > entry; parent = (at - 1) >> 1) {
      entries[at] = entries[parent];
      at = parent;
    }
    entries[at] = entry;
  }

  pop(): number {
    const { entries, top } = this;
    const size = --this.size;
    const entry = entries[size];
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && entries[child + 1] < entries[child]) child++;
      if (entries[child] >= entry) break;
      entries[at] = entries[child];
      at = child;
    }
    entries[at] = entry;
    return top;
  }
}
