/** The counters of unfinished operations, and how wait instructions hold their limits. */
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

/** The largest count that a wait can name, which asks for nothing. */
export function maxCount(counter: Counter, { generation }: Target): number {
  if (counter === Counter.Load) return generation < 9 ? 15 : 63;
  if (counter === Counter.Lds) return generation < 10 ? 15 : 63;
  if (counter === Counter.Export || counter === Counter.Bvh) return 7;
  return counter === Counter.Scalar ? 31 : 63;
}

/** By the first three counters: where `s_waitcnt` has the count. */
const shifts = ({ generation }: Target): readonly number[] => (generation < 11 ? EARLY_SHIFTS : LATE_SHIFTS);
const EARLY_SHIFTS = [0, 8, 4];
const LATE_SHIFTS = [10, 4, 0];

/** Before GFX11, the upper two bits of `vmcnt` are bits 14 and 15. */
const isSplit = (counter: Counter, target: Target): boolean => counter === Counter.Load && target.generation < 11;

/** One counter's part of `s_waitcnt`'s operand. */
export function packCount(counter: Counter, count: number, target: Target): number {
  return isSplit(counter, target) ? (count & 15) | ((count >> 4) << 14) : count << shifts(target)[counter];
}

export function unpackCount(counter: Counter, operand: number, target: Target): number {
  const count = isSplit(counter, target) ? (operand & 15) | ((operand >> 14) << 4) : operand >> shifts(target)[counter];
  return count & maxCount(counter, target);
}
