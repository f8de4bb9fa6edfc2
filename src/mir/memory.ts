/** What an instruction's memory operand says about the access. */
import type { Value } from "../ir/body.ts";
import { AtomicOrdering } from "../ir/instructions.ts";
import type { AddressSpace } from "../ir/types.ts";
import { bitsOf, type Type } from "./types.ts";

export enum Access {
  None = 0,
  Load = 1 << 0,
  Store = 1 << 1,
  Volatile = 1 << 2,
  NonTemporal = 1 << 3,
  Dereferenceable = 1 << 4,
  /** The memory never changes while the function runs. */
  Invariant = 1 << 5,
  /** Nothing writes the memory between the kernel's start and this load. */
  NoClobber = 1 << 6,
  LastUse = 1 << 7,
  /** The input promises that all lanes load from one address. */
  Uniform = 1 << 12,
  /** The floats of an atomic operation are `bfloat`. */
  BFloat = 1 << 11,
  /** The program vouches that the memory is of a kind on which float atomics work. */
  CoarseGrained = 1 << 13,
  /** An atomic operation may flush denormals. */
  MayFlush = 1 << 14,
}

/** Shared between instructions, so never changed once one has it: `resized` and `copy` make variants. */
export class MemoryAccess {
  /** From `pointer`, in bytes. */
  offset = 0;
  /** What MIR text prints after `from` or `into`: a value of the function's IR, or text such as `%stack.0`. */
  pointer: Value | string | undefined = undefined;
  /**
   * Names the allocation that is accessed, where that is known: a `noalias` argument, a variable or a stack
   * slot. Accesses to two different objects never overlap. Zero may overlap anything.
   */
  object = 0;
  ordering: AtomicOrdering = AtomicOrdering.NotAtomic;
  failureOrdering: AtomicOrdering = AtomicOrdering.NotAtomic;
  /** The name in `syncscope("agent")`. The system scope is "". */
  scope = "";
  /** MIR text after the address space, such as alias scopes, that is kept only for printing. */
  annotations = "";
  /** The instruction's next memory operand. */
  next: MemoryAccess | undefined = undefined;

  constructor(
    public flags: Access,
    /** `NO_TYPE` if the size is unknown. */
    public type: Type,
    public addressSpace: AddressSpace,
    /** Of `pointer`, before `offset` is added. */
    public baseAlign: number,
  ) {}

  /** Whether any of `flags` is set. */
  is(flags: Access): boolean {
    return (this.flags & flags) !== 0;
  }

  get bytes(): number {
    return (bitsOf(this.type) + 7) >> 3;
  }

  get align(): number {
    return this.offset === 0 ? this.baseAlign : Math.min(this.baseAlign, this.offset & -this.offset);
  }

  get isAtomic(): boolean {
    return this.ordering !== AtomicOrdering.NotAtomic;
  }

  /** Neither volatile nor atomic, so it may be split, merged, reordered or, as a load, dropped. */
  get isSimple(): boolean {
    return !this.is(Access.Volatile) && !this.isAtomic;
  }

  copy(): MemoryAccess {
    return this.resized(this.type, 0);
  }

  /** An access to a `type` at an unknown offset into this one. */
  somewhere(type: Type, align: number): MemoryAccess {
    return Object.assign(this.resized(type, 0), { pointer: undefined, offset: 0, baseAlign: align });
  }

  /** The access to a `type` that starts `offset` bytes into this one. */
  resized(type: Type, offset: number): MemoryAccess {
    const part = new MemoryAccess(this.flags, type, this.addressSpace, this.baseAlign);
    part.offset = this.offset + offset;
    part.pointer = this.pointer;
    part.object = this.object;
    part.ordering = this.ordering;
    part.failureOrdering = this.failureOrdering;
    part.scope = this.scope;
    part.annotations = this.annotations;
    return part;
  }
}

/** The alignment that MIR assumes for a type: its size, rounded up to a power of two. */
export function naturalAlign(type: Type): number {
  const bytes = (bitsOf(type) + 7) >> 3;
  return bytes <= 1 ? 1 : 1 << (32 - Math.clz32(bytes - 1));
}
