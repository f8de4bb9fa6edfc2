import { grown } from "./growth.ts";
import { byteTable, intTable } from "./tables.ts";

export const NOT_FOUND = -1;

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** One step of the hash that `NameTable` takes, which starts at 0. A lexer can hash as it scans. */
export function hashStep(hash: number, byte: number): number {
  return (Math.imul(hash, 0x01000193) + byte) | 0;
}

export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = hashStep(hash, bytes[at]);
  return hash;
}

/** Gives each distinct run of bytes a dense number, and makes a string of it only when asked. */
export class NameTable {
  count = 0;
  /** Open addressing: pairs of a hash and a name's number plus one. */
  private slots: Int32Array;
  /** Where each name starts in `pool`. It ends where the next starts. */
  private starts: Int32Array;
  private pool: Uint8Array;
  private readonly texts = new Map<number, string>();

  /** `capacity` is a power of two: the number of names to make room for at first. */
  constructor(capacity = 128) {
    this.slots = intTable(capacity * 4);
    this.starts = intTable(capacity + 1);
    this.pool = byteTable(capacity * 16);
  }

  find(bytes: Uint8Array, start: number, end: number, hash: number): number {
    return this.slots[this.slotOf(bytes, start, end, hash) + 1] - 1;
  }

  intern(bytes: Uint8Array, start: number, end: number, hash: number = hashBytes(bytes, start, end)): number {
    const slot = this.slotOf(bytes, start, end, hash);
    if (this.slots[slot + 1] !== 0) return this.slots[slot + 1] - 1;
    this.append(bytes, start, end);
    this.slots[slot] = hash;
    this.slots[slot + 1] = this.count;
    if (this.count * 4 >= this.slots.length) this.rehash();
    return this.count - 1;
  }

  bytes(name: number): Uint8Array {
    return this.pool.subarray(this.starts[name], this.starts[name + 1]);
  }

  text(name: number): string {
    let text = this.texts.get(name);
    if (text === undefined) {
      text = decoder.decode(this.bytes(name));
      this.texts.set(name, text);
    }
    return text;
  }

  /** The slot that holds these bytes, or the empty one where they belong. */
  private slotOf(bytes: Uint8Array, start: number, end: number, hash: number): number {
    const { slots, starts, pool } = this;
    for (let slot = firstSlot(slots, hash); ; slot = (slot + 2) & (slots.length - 1)) {
      const entry = slots[slot + 1];
      if (entry === 0) return slot;
      if (slots[slot] !== hash) continue;
      let from = starts[entry - 1];
      if (starts[entry] - from !== end - start) continue;
      let at = start;
      while (at < end && bytes[at] === pool[from++]) at++;
      if (at === end) return slot;
    }
  }

  private append(bytes: Uint8Array, start: number, end: number): void {
    let to = this.starts[this.count];
    if (to + end - start > this.pool.length) {
      const larger = byteTable((to + end - start) * 2);
      larger.set(this.pool);
      this.pool = larger;
    }
    const pool = this.pool;
    for (let at = start; at < end; at++) pool[to++] = bytes[at];
    if (++this.count === this.starts.length) this.starts = grown(this.starts, 0);
    this.starts[this.count] = to;
  }

  private rehash(): void {
    const old = this.slots;
    const slots = intTable(old.length * 4);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = firstSlot(slots, old[from]);
      while (slots[slot + 1] !== 0) slot = (slot + 2) & (slots.length - 1);
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}

/** Fibonacci hashing: names such as `v1`, `v2` have neighbouring hashes, which would otherwise cluster. */
function firstSlot(slots: Int32Array, hash: number): number {
  return (Math.imul(hash, 0x9e3779b1) >>> (Math.clz32(slots.length) + 2)) << 1;
}
