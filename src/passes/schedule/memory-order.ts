/**
 * Keeps accesses that may conflict in order, with a few edges for each.
 *
 * Memory falls into spaces that never overlap. The writes to a space form a chain, so a load needs only the nearest
 * write on each side that it may overlap. Anything volatile, atomic or with side effects writes every space.
 */
import { AddressSpace } from "../../ir/types.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import type { Inst } from "../../mir/operands.ts";
import type { Dependences } from "./dependences.ts";

enum Space {
  Global,
  Lds,
  Private,
  Count,
  All = (1 << Count) - 1,
}

/** A load moves past at most this many writes, which keeps the search linear. */
const WINDOW = 32;

const ADDRESS_ROLES: readonly Role[] = [Role.Vaddr, Role.Saddr, Role.Srsrc, Role.Soffset];

export class MemoryOrder {
  /** By `Space`: slots. */
  private readonly writes: number[][] = [[], [], []];
  /** Triples of a load's slot, a space, and the number of writes to that space before it. */
  private readonly loads: number[] = [];
  /** By slot: the last slot before it that changed its address registers. */
  private readonly addressVersions: Int32Array;

  constructor(
    private readonly fn: MachineFunction,
    private readonly graph: Dependences,
  ) {
    this.addressVersions = fn.scratch.ints(graph.table.slotCount);
  }

  add(slot: number, inst: Inst, info: InstructionInfo): void {
    const memory = this.fn.memory(inst);
    const isPlain = memory?.isSimple === true && memory.next === undefined && !(info.traits & Trait.SideEffects);
    const isLoad = isPlain && !(info.traits & Trait.MayStore);
    const spaces = isPlain ? spacesOf(memory.addressSpace) : Space.All;
    if (isLoad && (memory.is(Access.Invariant) || isConstant(memory.addressSpace))) return;
    this.addressVersions[slot] = isPlain ? this.graph.lastAddressWrite(slot, info) : -1;
    for (let space = 0; space < Space.Count; space++) {
      if (!(spaces & (1 << space))) continue;
      const writes = this.writes[space];
      if (isLoad) {
        this.loads.push(slot, space, writes.length);
      } else {
        if (writes.length > 0) this.graph.addEdge(writes[writes.length - 1], slot, 0);
        writes.push(slot);
      }
    }
  }

  /** Orders the loads of a region, and forgets it. */
  finishRegion(): void {
    const { loads, graph } = this;
    for (let at = 0; at < loads.length; at += 3) {
      const load = loads[at];
      const writes = this.writes[loads[at + 1]];
      const before = this.nearestConflict(load, writes, loads[at + 2] - 1, -1);
      const after = this.nearestConflict(load, writes, loads[at + 2], 1);
      if (before >= 0) graph.addEdge(before, load, 0);
      if (after >= 0) graph.addEdge(load, after, 0);
    }
    if (loads.length > 0) loads.length = 0;
    for (const writes of this.writes) if (writes.length > 0) writes.length = 0;
  }

  private nearestConflict(load: number, writes: readonly number[], start: number, step: number): number {
    for (let at = start, left = WINDOW; at >= 0 && at < writes.length; at += step, left--) {
      if (left === 0 || this.mayOverlap(load, writes[at])) return writes[at];
    }
    return -1;
  }

  private mayOverlap(loadSlot: number, writeSlot: number): boolean {
    const { fn, addressVersions } = this;
    const load = this.graph.table.inst(loadSlot);
    const write = this.graph.table.inst(writeSlot);
    if (writeSlot < loadSlot && describe(fn.opcode(write)).format === Format.Export) return false;
    const loaded = fn.memory(load);
    const written = fn.memory(write);
    if (addressVersions[writeSlot] < 0 || !loaded || !written) return true;
    if (loaded.object !== written.object && loaded.object !== 0 && written.object !== 0) return false;
    if (writeSlot < loadSlot && loaded.is(Access.NoClobber)) return false;
    return addressVersions[loadSlot] !== addressVersions[writeSlot] || !areApart(fn, load, write);
  }
}

const isConstant = (space: AddressSpace): boolean =>
  space === AddressSpace.Constant || space === AddressSpace.Constant32Bit;

function spacesOf(space: AddressSpace): number {
  if (space === AddressSpace.Flat) return Space.All;
  if (space === AddressSpace.Private) return 1 << Space.Private;
  return space === AddressSpace.Local || space === AddressSpace.Region ? 1 << Space.Lds : 1 << Space.Global;
}

/** Whether two accesses name the same address registers, with offsets that keep them apart. */
function areApart(fn: MachineFunction, first: Inst, second: Inst): boolean {
  const a = describe(fn.opcode(first));
  const b = describe(fn.opcode(second));
  const firstBytes = plainBytes(a);
  const secondBytes = plainBytes(b);
  if (a.format !== b.format || !firstBytes || !secondBytes) return false;
  if (a.row.access?.addressing !== b.row.access?.addressing) return false;
  for (const role of ADDRESS_ROLES) {
    const i = a.slot[role];
    const j = b.slot[role];
    if (i < 0 && j < 0) continue;
    if (i < 0 || j < 0 || fn.kind(first, i) !== fn.kind(second, j)) return false;
    if (fn.imm(first, i) !== fn.imm(second, j) || fn.subReg(first, i) !== fn.subReg(second, j)) return false;
  }
  const distance = fn.imm(second, b.slot[Role.Offset]) - fn.imm(first, a.slot[Role.Offset]);
  return distance >= firstBytes || -distance >= secondBytes;
}

/** The size of an access to one run of bytes at an offset in bytes; otherwise 0. */
function plainBytes({ row: { access }, format, slot }: InstructionInfo): number {
  const isPlain = access && !access.pairStride && !access.usesLds && format !== Format.Smem && slot[Role.Offset] >= 0;
  return isPlain ? access.bytes : 0;
}
