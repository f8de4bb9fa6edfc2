import { copyOf } from "./tables.ts";

/** A copy of `array` with room for at least `length` elements. Doubling keeps appending linear. */
export const grown = (array: Int32Array, length: number): Int32Array<ArrayBuffer> =>
  copyOf(array, Math.max(length, array.length * 2));
