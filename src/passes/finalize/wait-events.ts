/** What the hardware's counters count, and which of those things an instruction starts. */
import { AddressSpace } from "../../ir/types.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { isAlwaysGds } from "../../isa/instructions/memory/lds.ts";
import { AccessKind } from "../../isa/memory/access.ts";
import type { Target } from "../../isa/target.ts";
import { Counter } from "../../isa/wait-counts.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";

/** Operations of one kind finish in order, except for `Scalar`. Those of different kinds overtake each other. */
export enum Event {
  None = 0,
  /** Before GFX10, any vector memory access; from then, a load into LDS. */
  VectorAccess = 1 << 0,
  Load = 1 << 1,
  Sample = 1 << 2,
  Bvh = 1 << 3,
  Store = 1 << 4,
  ScratchStore = 1 << 5,
  Lds = 1 << 6,
  Gds = 1 << 7,
  Message = 1 << 8,
  Scalar = 1 << 9,
  // The rest read their source registers long after they issue.
  Export = 1 << 10,
  PositionExport = 1 << 11,
  ParameterExport = 1 << 12,
  GdsSources = 1 << 13,
  StoreSources = 1 << 14,
  /** This one writes its result instead. */
  ParameterLoad = 1 << 15,

  /** These also read EXEC late. */
  ReadsExec = Export | PositionExport | ParameterExport | GdsSources,
}

/** By `Counter`. */
export function countedEvents({ hasSplitCounters }: Target): readonly Event[] {
  const scalar = Event.Scalar | Event.Message;
  return [
    Event.VectorAccess | Event.Load,
    Event.Lds | Event.Gds | (hasSplitCounters ? Event.None : scalar),
    Event.ReadsExec | Event.StoreSources | Event.ParameterLoad,
    Event.Store | Event.ScratchStore,
    Event.Sample,
    Event.Bvh,
    hasSplitCounters ? scalar : Event.None,
  ];
}

export const scalarCounter = (target: Target): Counter => (target.hasSplitCounters ? Counter.Scalar : Counter.Lds);

/** The paths by which vector memory returns results. Only results that take the same one arrive in order. */
export enum Path {
  None = 0,
  Plain = 1,
  Sampler = 2,
  Bvh = 4,
}

/** `Path.None` for anything but a buffer, image, global or scratch instruction. */
export function pathOf({ format, traits, stem }: InstructionInfo): Path {
  if (format < Format.Global || format > Format.Vsample) return Path.None;
  if (format < Format.Mimg) return Path.Plain;
  if (stem.startsWith("IMAGE_BVH")) return Path.Bvh;
  return traits & Trait.Sampler || format === Format.Vsample ? Path.Sampler : Path.Plain;
}

/** Whether the instruction's memory operands allow that it touches `space`. */
export function mayAccess(fn: MachineFunction, inst: Inst, space: AddressSpace): boolean {
  let access = fn.memory(inst);
  if (!access) return true;
  while (access && access.addressSpace !== space && access.addressSpace !== AddressSpace.Flat) access = access.next;
  return access !== undefined;
}

function onlyAccessesLds(fn: MachineFunction, inst: Inst): boolean {
  const access = fn.memory(inst);
  return access?.addressSpace === AddressSpace.Local && !access.next;
}

/** Of an instruction whose format is `Smem` or later. */
export function eventsOf(fn: MachineFunction, inst: Inst, info: InstructionInfo): Event {
  const { target } = fn;
  switch (info.format) {
    case Format.Smem:
      return Event.Scalar;
    case Format.LdsDir:
      return Event.ParameterLoad;
    case Format.Ds: {
      const gds = info.slot[Role.Gds];
      const isGds = gds >= 0 ? fn.imm(inst, gds) !== 0 : isAlwaysGds(info.stem);
      if (isGds) return Event.Gds | Event.GdsSources;
      return info.operands.length > 0 ? Event.Lds : Event.None;
    }
    case Format.Export: {
      const destination = fn.imm(inst, 0);
      if (destination >= 32) return Event.ParameterExport;
      return destination >= 12 && destination <= 16 ? Event.PositionExport : Event.Export;
    }
    case Format.Flat: {
      // A workgroup that is split between compute units has no LDS.
      const lds = !target.tgSplit && mayAccess(fn, inst, AddressSpace.Local) ? Event.Lds : Event.None;
      return onlyAccessesLds(fn, inst) ? lds : lds | vectorMemoryEvent(fn, inst, info);
    }
    default: {
      // A query of an image's size reads no memory, but its result comes back the same way.
      const isCounted = info.defCount > 0 || info.traits & (Trait.MayLoad | Trait.MayStore);
      if (info.format < Format.Global || !isCounted) return Event.None;
      const holdsData = target.storesReadDataLate && info.traits & Trait.MayStore;
      return vectorMemoryEvent(fn, inst, info) | (holdsData ? Event.StoreSources : Event.None);
    }
  }
}

export const loadsIntoLds = ({ row: { access } }: InstructionInfo): boolean =>
  access?.kind === AccessKind.Load && access.usesLds;

function vectorMemoryEvent(fn: MachineFunction, inst: Inst, info: InstructionInfo): Event {
  const { target } = fn;
  if (!target.hasStoreCounter || loadsIntoLds(info)) return Event.VectorAccess;
  if ((info.traits & (Trait.MayStore | Trait.Sampler)) === Trait.MayStore && !returnsValue(fn, inst, info)) {
    const isScratch =
      info.format === Format.Scratch || (info.format === Format.Flat && mayAccess(fn, inst, AddressSpace.Private));
    return isScratch ? Event.ScratchStore : Event.Store;
  }
  const path = target.hasSplitCounters ? pathOf(info) : Path.Plain;
  return path === Path.Sampler ? Event.Sample : path === Path.Bvh ? Event.Bvh : Event.Load;
}

/** An image atomic always has a result operand, but fills it only if bit 0 of its cache policy asks. */
export function returnsValue(fn: MachineFunction, inst: Inst, info: InstructionInfo): boolean {
  if (info.defCount === 0) return false;
  const isImageAtomic = info.format >= Format.Mimg && info.traits & Trait.MayStore;
  return !isImageAtomic || (fn.imm(inst, info.slot[Role.CachePolicy]) & 1) !== 0;
}
