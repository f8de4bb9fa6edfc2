/** The loads, stores and atomics that buffer, flat, global and scratch instructions have in common. */
import type { BySet, Codes } from "../../instruction-sets.ts";
import { AccessKind, AtomicOp, Half, INTEGER_ATOMICS, type MemoryAccess } from "../../memory/access.ts";

export type Segment = "BUFFER" | "FLAT" | "GLOBAL" | "SCRATCH";

export interface VectorOperation {
  /** As in MIR, after the segment. */
  readonly name: string;
  /** After the segment, where they differ from the name. */
  readonly mnemonics: BySet<string>;
  readonly codes: Codes;
  readonly access: Partial<MemoryAccess> & Pick<MemoryAccess, "kind" | "bytes">;
}

/** GFX10 went back to GFX6's numbers. */
const numbered = (gfx6: number, gfx8: number, gfx11: number): Codes => ({ gfx6, gfx8, gfx10: gfx6, gfx11 });

const { Load, Store, Atomic } = AccessKind;

export function loadsAndStores(): VectorOperation[] {
  const rows: VectorOperation[] = [];
  const add = (name: string, gfx11: string, codes: Codes, access: VectorOperation["access"]): void => {
    rows.push({ name, mnemonics: { gfx11 }, codes, access });
  };
  for (const [n, name] of ["UBYTE", "SBYTE", "USHORT", "SSHORT"].entries()) {
    const does = { kind: Load, bytes: n < 2 ? 1 : 2, isSigned: n % 2 === 1 };
    const type = `${does.isSigned ? "i" : "u"}${8 * does.bytes}`;
    add(`LOAD_${name}`, `load_${type}`, numbered(8 + n, 16 + n, 16 + n), does);
    if (name === "SSHORT") continue;
    const [stem, halfType] = name === "USHORT" ? ["LOAD_SHORT_D16", "b16"] : [`LOAD_${name}_D16`, type];
    add(stem, `load_d16_${halfType}`, { gfx9: 32 + 2 * n, gfx11: 30 + n }, { ...does, half: Half.Low });
    add(`${stem}_HI`, `load_d16_hi_${halfType}`, { gfx9: 33 + 2 * n, gfx11: 33 + n }, { ...does, half: Half.High });
  }
  for (const [n, name] of ["BYTE", "SHORT"].entries()) {
    const does = { kind: Store, bytes: n + 1 };
    const type = `b${8 * does.bytes}`;
    add(`STORE_${name}`, `store_${type}`, { gfx6: 24 + 2 * n, gfx11: 24 + n }, does);
    const high = { ...does, half: Half.High };
    add(`STORE_${name}_D16_HI`, `store_d16_hi_${type}`, { gfx9: 25 + 2 * n, gfx11: 36 + n }, high);
  }
  for (const [n, name] of ["DWORD", "DWORDX2", "DWORDX3", "DWORDX4"].entries()) {
    const bytes = 4 * n + 4;
    // Three dwords came after four.
    const early = [0, 1, 3, 2][n];
    add(`LOAD_${name}`, `load_b${8 * bytes}`, numbered(12 + early, 20 + n, 20 + n), { kind: Load, bytes });
    add(`STORE_${name}`, `store_b${8 * bytes}`, numbered(28 + early, 28 + n, 26 + n), { kind: Store, bytes });
  }
  return rows;
}

/** Loads that can write LDS instead of a register. */
export const canTargetLds = ({ kind, bytes, half }: VectorOperation["access"]): boolean =>
  kind === Load && bytes <= 4 && half === undefined;

export function atomics(segment: Segment): VectorOperation[] {
  const rows: VectorOperation[] = [];
  const add = (name: string, atomic: AtomicOp, bytes: number, codes: Codes, names: BySet<string> = {}): void => {
    const mnemonics = Object.fromEntries(Object.entries(names).map(([set, name]) => [set, `atomic_${name}`]));
    rows.push({ name: `ATOMIC_${name}`, mnemonics, codes, access: { kind: Atomic, bytes, atomic } });
  };
  for (const [n, [name, op, modern]] of INTEGER_ATOMICS.entries()) {
    // The gap after subtraction is where the clamped one is.
    const gap = n > 3 ? 1 : 0;
    add(name, op, 4, numbered(48 + n + gap, 64 + n, 51 + n + gap), { gfx11: `${modern}32` });
    add(`${name}_X2`, op, 8, numbered(80 + n + gap, 96 + n, 65 + n), { gfx11: `${modern}64` });
  }
  if (segment === "FLAT") add("CSUB_U32", AtomicOp.ClampedSub, 4, { gfx12: 55 }, { gfx12: "sub_clamp_u32" });
  else add("CSUB", AtomicOp.ClampedSub, 4, { gfx103: 52, gfx11: 55 }, { gfx11: "csub_u32", gfx12: "sub_clamp_u32" });
  add("COND_SUB_U32", AtomicOp.ConditionalSub, 4, { gfx12: 80 });

  const skipping = (code: number, later: Codes): Codes => ({ gfx6: code, gfx8: null, gfx10: code, ...later });
  add("FCMPSWAP", AtomicOp.FCompareSwap, 4, skipping(62, { gfx11: 80, gfx12: null }), { gfx11: "cmpswap_f32" });
  add("FCMPSWAP_X2", AtomicOp.FCompareSwap, 8, skipping(94, { gfx11: null }));
  for (const [n, name] of ["min", "max"].entries()) {
    const op = n === 0 ? AtomicOp.FMin : AtomicOp.FMax;
    const upper = name.toUpperCase();
    add(`F${upper}`, op, 4, skipping(63 + n, { gfx11: 81 + n }), { gfx11: `${name}_f32`, gfx12: `${name}_num_f32` });
    const names = { gfx6: `f${name}_x2`, gfx90a: `${name}_f64` };
    add(`${upper}_F64`, op, 8, skipping(95 + n, { gfx90a: 80 + n, gfx11: null }), names);
  }
  const first = segment === "FLAT" ? "gfx940" : "gfx908";
  add("ADD_F32", AtomicOp.FAdd, 4, { [first]: 77, gfx11: 86 });
  add("ADD_F64", AtomicOp.FAdd, 8, { gfx90a: 79 });
  add("PK_ADD_F16", AtomicOp.PackedAddF16, 4, { [first]: 78, gfx12: 89 });
  add("PK_ADD_BF16", AtomicOp.PackedAddBf16, 4, { gfx940: segment === "BUFFER" ? null : 82, gfx12: 90 });
  if (segment === "GLOBAL") add("ORDERED_ADD_B64", AtomicOp.OrderedAdd, 8, { gfx12: 115 });
  return rows;
}

/** CDNA1's float atomics have no form that returns the old value. */
export const returningCodes = ({ gfx908, ...codes }: Codes): Codes =>
  gfx908 === undefined ? codes : { ...codes, gfx90a: gfx908 };

export function mnemonicsIn(segment: string, { mnemonics }: Pick<VectorOperation, "mnemonics">): BySet<string> {
  return Object.fromEntries(Object.entries(mnemonics).map(([set, name]) => [set, `${segment.toLowerCase()}_${name}`]));
}
