/**
 * Zeroed typed arrays. One with a buffer of its own costs 2 µs however small it is,
 * so small ones are cut from a shared chunk. No part of a chunk is ever handed out twice.
 */
const CHUNK_BYTES = 1 << 16;

let chunk = new ArrayBuffer(0);
let used = CHUNK_BYTES;

/** Returns where in `chunk` they start. */
function reserve(bytes: number): number {
  if (used + bytes > CHUNK_BYTES) {
    chunk = new ArrayBuffer(CHUNK_BYTES);
    used = 0;
  }
  const start = used;
  used += (bytes + 3) & ~3;
  return start;
}

export function intTable(length: number): Int32Array<ArrayBuffer> {
  if (length > CHUNK_BYTES / 16) return new Int32Array(length);
  const start = reserve(4 * length);
  return new Int32Array(chunk, start, length);
}

export function byteTable(length: number): Uint8Array<ArrayBuffer> {
  if (length > CHUNK_BYTES / 4) return new Uint8Array(length);
  const start = reserve(length);
  return new Uint8Array(chunk, start, length);
}

/** The first `length` elements of `table`, with zeros if it has fewer. */
export function copyOf(table: Int32Array, length: number = table.length): Int32Array<ArrayBuffer> {
  const copy = intTable(length);
  copy.set(length < table.length ? table.subarray(0, length) : table);
  return copy;
}
