/** The counters of unfinished operations, and how wait instructions hold their limits. */
import { type PackedField, waitcntFields } from "./packed-fields.ts";
import type { Target } from "./target.ts";

export enum Counter {
  /** `vmcnt`, later `loadcnt`. */
  Load,
  /** `lgkmcnt`, later `dscnt`. */
  Lds,
  Export,
  /** `vscnt`, later `storecnt`. */
  Store,
  Sample,
  Bvh,
  /** `kmcnt`. */
  Scalar,
  Count,
}

/** By the first three counters: their places among the fields of `s_waitcnt`. */
const FIELD_INDICES = [0, 2, 1];

const fieldOf = (counter: Counter, target: Target): PackedField => waitcntFields(target)[FIELD_INDICES[counter]];

/** The largest count that a wait can name, which asks for nothing. */
export function maxCount(counter: Counter, target: Target): number {
  if (counter <= Counter.Export) return fieldOf(counter, target).max;
  if (counter === Counter.Bvh) return 7;
  return counter === Counter.Scalar ? 31 : 63;
}

/** One counter's part of `s_waitcnt`'s operand. */
export const packCount = (counter: Counter, count: number, target: Target): number =>
  fieldOf(counter, target).set(0, count);

export const unpackCount = (counter: Counter, operand: number, target: Target): number =>
  fieldOf(counter, target).get(operand);
