/**
 * LLVM IR types, with their sizes in AMDGPU's data layout.
 * A module's types are interned, so `===` compares them.
 */

export enum TypeKind {
  Void,
  Integer,
  Half,
  BFloat,
  Float,
  Double,
  /** `fp128`, `x86_fp80` or `ppc_fp128`, as `name` says. No processor computes with these. */
  WideFloat,
  Pointer,
  Vector,
  Array,
  Struct,
  Function,
  Label,
  Metadata,
  Token,
  /** Another target's type, or a scalable vector. `name` spells it. */
  Foreign,
}

export enum AddressSpace {
  Flat = 0,
  Global = 1,
  Region = 2,
  Local = 3,
  Constant = 4,
  Private = 5,
  Constant32Bit = 6,
  BufferFatPointer = 7,
  BufferResource = 8,
  BufferStridedPointer = 9,
}

const POINTER_BITS = [64, 64, 32, 32, 64, 32, 32, 160, 128, 192];

export function pointerBits(addressSpace: number): number {
  return POINTER_BITS[addressSpace] ?? 64;
}

const NONE: readonly never[] = [];

/** One class serves every kind, which keeps accesses monomorphic. Only `TypeTable` writes to it. */
export class IrType {
  /** The width of a scalar or a whole vector. For an array or a struct, its size with padding. */
  bits = 0;
  /** In bytes. Zero for a type that has no size. */
  align = 0;
  /** The bytes that a store writes. */
  storeSize = 0;
  /** The distance in bytes between elements of an array of this type. */
  allocSize = 0;
  /** The number of a vector's or an array's elements, or of a struct's members. Otherwise 1. */
  count = 1;
  /** A vector's or an array's element, or a function's result. Otherwise the type itself. */
  element: IrType = this;
  /** A vector's element. Otherwise the type itself. */
  scalar: IrType = this;
  /** Of a pointer or a vector of pointers. */
  addressSpace: AddressSpace = AddressSpace.Flat;
  /** A struct's members, or a function's parameters. */
  members: readonly IrType[] = NONE;
  /** Where each member of a struct starts, in bytes. */
  offsets: readonly number[] = NONE;
  isPacked = false;
  isVariadic = false;
  /** A named struct without a body. */
  isOpaque = false;
  /** A named struct's name, or the keyword of a type that has one. */
  name: string | undefined = undefined;
  /** How many levels of types lie within this one. */
  depth = 0;
  /** The number of types within this one, counting itself and every element of an array. */
  parts = 1;

  constructor(
    /** Dense within the module, for side tables. */
    readonly id: number,
    readonly kind: TypeKind,
  ) {}

  get isFloat(): boolean {
    return this.kind >= TypeKind.Half && this.kind <= TypeKind.WideFloat;
  }

  get isAggregate(): boolean {
    return this.kind === TypeKind.Array || this.kind === TypeKind.Struct;
  }

  get isSized(): boolean {
    return this.align !== 0;
  }

  /** The type at `index` in a struct, an array or a vector. */
  memberType(index: number): IrType {
    return this.kind === TypeKind.Struct ? this.members[index] : this.element;
  }

  /** Where the member at `index` of a struct or an array starts, in bytes. */
  memberOffset(index: number): number {
    return this.kind === TypeKind.Struct ? this.offsets[index] : index * this.element.allocSize;
  }
}
