/** Which accesses may touch the same bytes, as far as their memory operands tell. */
import { AddressSpace } from "../ir/types.ts";
import type { MemoryAccess } from "../mir/memory.ts";

/** The kinds of memory, no two of which overlap. */
export enum Space {
  Global,
  Lds,
  Private,
  Count,
  All = (1 << Count) - 1,
}

/** A bit for each `Space` that an address space reaches. */
export function spacesOf(space: AddressSpace): number {
  if (space === AddressSpace.Flat) return Space.All;
  if (space === AddressSpace.Private) return 1 << Space.Private;
  return space === AddressSpace.Local || space === AddressSpace.Region ? 1 << Space.Lds : 1 << Space.Global;
}

export function mayAlias(a: MemoryAccess, b: MemoryAccess): boolean {
  const areDistinctObjects = a.object !== b.object && a.object !== 0 && b.object !== 0;
  return !areDistinctObjects && (spacesOf(a.addressSpace) & spacesOf(b.addressSpace)) !== 0;
}
