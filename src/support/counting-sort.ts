/** The indices of `keys`, by ascending key and otherwise in order. Each key is below `limit`. */
export function sortedByKey(keys: Int32Array, limit: number): Int32Array {
  const starts = new Int32Array(limit + 1);
  for (let index = 0; index < keys.length; index++) starts[keys[index] + 1]++;
  for (let key = 1; key < limit; key++) starts[key] += starts[key - 1];
  const order = new Int32Array(keys.length);
  for (let index = 0; index < keys.length; index++) order[starts[keys[index]]++] = index;
  return order;
}
