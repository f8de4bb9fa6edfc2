/** The bits of a memory instruction's cache-policy operand, as MIR and the intrinsics number them. */
import type { Target } from "../target.ts";

/** Up to GFX11. */
export enum CachePolicy {
  /** Globally coherent. On an atomic: return the old value. */
  Glc = 1,
  /** System coherent, or streaming. */
  Slc = 2,
  /** Device coherent, from GFX10. */
  Dlc = 4,
  /** In a buffer intrinsic's last argument only; the instruction has an operand for it. */
  Swizzled = 8,
  /** System-cache coherent, on CDNA. */
  Scc = 16,
  /** CDNA3's names for the same bits. */
  Sc0 = Glc,
  Sc1 = Scc,
  Nt = Slc,
  /** In an intrinsic's argument only, on every generation. */
  Volatile = 1 << 31,
}

/** From GFX12, the operand is a temporal hint and a `Scope`. */
export enum TemporalHint {
  Regular = 0,
  NonTemporal = 1,
  HighPriority = 2,
  /** Last use for a load, write-back for a store; with system scope, bypass. */
  LastUse = 3,
  Mask = 7,
  /** Where `CachePolicy.Swizzled` is from GFX12. */
  Swizzled = 64,
}

/** An atomic's temporal hint is three flags instead. */
export enum AtomicHint {
  Return = 1,
  NonTemporal = 2,
  Cascade = 4,
}

export enum Scope {
  ComputeUnit = 0,
  ShaderEngine = 8,
  Device = 16,
  System = 24,
  Mask = System,
}

/** The bits of an intrinsic's policy argument that go into an instruction's policy operand. */
export function instructionPolicy(policy: number, { generation }: Target): number {
  if (generation >= 12) return policy & (TemporalHint.Mask | Scope.Mask);
  return policy & (CachePolicy.Glc | CachePolicy.Slc | CachePolicy.Dlc | CachePolicy.Scc);
}

export const isSwizzled = (policy: number, { generation }: Target): boolean =>
  (policy & (generation >= 12 ? TemporalHint.Swizzled : CachePolicy.Swizzled)) !== 0;
