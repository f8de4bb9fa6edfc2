import { scratch } from "./scratch.ts";

/** The indices of `keys`, by ascending key and otherwise in order. Each key is below `limit`. It lasts for the pass. */
export function sortedByKey(keys: Int32Array, limit: number): Int32Array {
  const starts = scratch.ints(limit + 1);
  for (let index = 0; index < keys.length; index++) starts[keys[index] + 1]++;
  for (let key = 1; key < limit; key++) starts[key] += starts[key - 1];
  const order = scratch.ints(keys.length);
  for (let index = 0; index < keys.length; index++) order[starts[keys[index]]++] = index;
  return order;
}
