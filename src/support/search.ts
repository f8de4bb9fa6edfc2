/** How many items of an ascending list are at most `value`. Only those from `start` up to `end` are searched. */
export function countUpTo(sorted: ArrayLike<number>, value: number, start = 0, end: number = sorted.length): number {
  let low = start;
  for (let high = end; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}
