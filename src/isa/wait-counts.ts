/** The counters of unfinished operations, and how wait instructions hold their limits. */
import { type PackedField, type PackedField, waitcntFields, waitcntFields } from "./packed-fields.ts";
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

/** Where `s_waitcnt` has each of the first three counters. */
export function waitcntField(counter: Counter, target: Target): PackedField {
  return waitcntFields(target)[counter === Counter.Load ? 0 : counter === Counter.Export ? 1 : 2];
}
