/** Hashing for the tables of types and constants, whose keys are lists of objects with ids. */

interface Numbered {
  readonly id: number;
}

/** Stays a small integer, which a `Map` handles without allocating. On a collision, a table tries the next key. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1) + (value >> 30);
  return (product ^ (product >>> 15)) & 0x1fffffff;
}

export function hashList(seed: number, list: readonly Numbered[], count: number = list.length): number {
  let hash = mix(seed, 0);
  for (let index = 0; index < count; index++) hash = mix(hash, list[index].id);
  return hash;
}

export function sameList<T>(known: readonly T[], list: readonly T[], count: number = list.length): boolean {
  if (known.length !== count) return false;
  for (let index = 0; index < count; index++) if (known[index] !== list[index]) return false;
  return true;
}
