import { fail, NO_POSITION, type Position } from "../../support/diagnostics.ts";
import { alignUp } from "../../support/integers.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { printType } from "../print.ts";
import { IrType, pointerBits, TypeKind } from "../types.ts";
import { hashList, mix, sameList } from "./intern.ts";

/** The types that are a single keyword, other than integers and `ptr`. */
export const PRIMITIVE_TYPES = [
  { name: "void", kind: TypeKind.Void, bits: 0, bitcode: 2 },
  { name: "half", kind: TypeKind.Half, bits: 16, bitcode: 10 },
  { name: "bfloat", kind: TypeKind.BFloat, bits: 16, bitcode: 23 },
  { name: "float", kind: TypeKind.Float, bits: 32, bitcode: 3 },
  { name: "double", kind: TypeKind.Double, bits: 64, bitcode: 4 },
  { name: "x86_fp80", kind: TypeKind.WideFloat, bits: 80, bitcode: 13 },
  { name: "fp128", kind: TypeKind.WideFloat, bits: 128, bitcode: 14 },
  { name: "ppc_fp128", kind: TypeKind.WideFloat, bits: 128, bitcode: 15 },
  { name: "label", kind: TypeKind.Label, bits: 0, bitcode: 5 },
  { name: "metadata", kind: TypeKind.Metadata, bits: 0, bitcode: 16 },
  { name: "token", kind: TypeKind.Token, bits: 0, bitcode: 22 },
] as const;

/** An array or a struct that cannot be laid out until some named structs get their bodies. */
interface Unfinished {
  readonly type: IrType;
  readonly position: Position;
  missing: number;
}

/** Makes the types of one module, checks that they are well formed and lays them out. */
export class TypeTable {
  /** By id. It starts with `PRIMITIVE_TYPES`. */
  readonly all: IrType[] = [];
  readonly void: IrType;
  readonly bool: IrType;
  readonly bfloat: IrType;
  readonly metadata: IrType;
  private readonly integers: (IrType | undefined)[] = new Array(65);
  private readonly pointers: (IrType | undefined)[] = new Array(10);
  private readonly derived = new Map<number, IrType>();
  private readonly foreigners = new Map<string, IrType>();
  private readonly waiting = new Map<IrType, Unfinished[]>();

  constructor() {
    for (const { name, kind, bits } of PRIMITIVE_TYPES) {
      const type = this.create(kind);
      type.name = name;
      if (bits > 0) setWidth(type, bits);
    }
    [this.void, this.bfloat, this.metadata] = [TypeKind.Void, TypeKind.BFloat, TypeKind.Metadata].map(
      (kind) => this.all[PRIMITIVE_TYPES.findIndex((entry) => entry.kind === kind)],
    );
    this.bool = this.integer(1, NO_POSITION);
  }

  integer(bits: number, position: Position): IrType {
    const known = this.integers[bits];
    if (known) return known;
    if (bits === 0) fail(position, "an integer type needs at least one bit");
    checkLimit(position, bits, Limit.IntegerBits, "bits in an integer");
    this.integers[bits] = setWidth(this.create(TypeKind.Integer), bits, 8);
    return this.integers[bits];
  }

  pointer(addressSpace: number, position: Position): IrType {
    const known = this.pointers[addressSpace];
    if (known) return known;
    checkLimit(position, addressSpace, Limit.AddressSpace, "as an address space");
    const type = setWidth(this.create(TypeKind.Pointer), pointerBits(addressSpace));
    type.addressSpace = addressSpace;
    this.pointers[addressSpace] = type;
    return type;
  }

  /** A vector or an array. */
  sequence(kind: TypeKind, element: IrType, count: number, position: Position): IrType {
    let key = mix(mix(element.id, 0), count * 16 + kind);
    for (let known = this.derived.get(key); known; known = this.derived.get(++key)) {
      if (known.kind === kind && known.element === element && known.count === count) return known;
    }
    const type = this.create(kind);
    type.element = element;
    type.count = count;
    if (kind === TypeKind.Vector) layOutVector(type, position);
    else this.layOutWhenReady(type, [element], position);
    this.derived.set(key, type);
    return type;
  }

  /** `scalar`, or a vector of it as long as `shape`. */
  shapedLike(shape: IrType, scalar: IrType, position: Position): IrType {
    return shape.kind === TypeKind.Vector ? this.sequence(TypeKind.Vector, scalar, shape.count, position) : scalar;
  }

  struct(members: readonly IrType[], isPacked: boolean, position: Position): IrType {
    let key = hashList(TypeKind.Struct, members);
    for (let known = this.derived.get(key); known; known = this.derived.get(++key)) {
      if (known.kind === TypeKind.Struct && known.isPacked === isPacked && sameList(known.members, members))
        return known;
    }
    const type = this.create(TypeKind.Struct);
    this.setBody(type, members, isPacked, position);
    this.derived.set(key, type);
    return type;
  }

  /** A new struct that is opaque until `setBody`. */
  namedStruct(name: string): IrType {
    const type = this.create(TypeKind.Struct);
    type.name = name;
    type.isOpaque = true;
    type.count = 0;
    return type;
  }

  setBody(type: IrType, members: readonly IrType[], isPacked: boolean, position: Position): void {
    type.members = members;
    type.count = members.length;
    type.isPacked = isPacked;
    type.isOpaque = false;
    this.layOutWhenReady(type, members, position);
  }

  /** Takes the first `count` of `parameters`, and keeps no hold on that list. */
  function(result: IrType, parameters: readonly IrType[], count: number, isVariadic: boolean, at: Position): IrType {
    let key = hashList(result.id, parameters, count);
    for (let known = this.derived.get(key); known; known = this.derived.get(++key)) {
      if (known.kind !== TypeKind.Function || known.element !== result || known.isVariadic !== isVariadic) continue;
      if (sameList(known.members, parameters, count)) return known;
    }
    const type = this.create(TypeKind.Function);
    type.element = result;
    type.members = parameters.slice(0, count);
    type.isVariadic = isVariadic;
    if (result.kind >= TypeKind.Function && result.kind <= TypeKind.Metadata) invalid(at, result, "a result");
    checkLimit(at, count, Limit.Parameters, "parameters");
    for (const member of type.members) {
      const { kind } = member;
      if (kind === TypeKind.Void || kind === TypeKind.Function || kind === TypeKind.Label)
        invalid(at, member, "a parameter");
    }
    this.derived.set(key, type);
    return type;
  }

  scalable(vector: IrType): IrType {
    return this.foreign(`<vscale x ${printType(vector).slice(1)}`);
  }

  /** `target(...)`, from the spellings of its name and parameters. */
  target(parts: readonly string[]): IrType {
    return this.foreign(`target(${parts.join(", ").slice(0, 200)})`);
  }

  private foreign(spelling: string): IrType {
    const type = this.foreigners.get(spelling) ?? this.create(TypeKind.Foreign);
    type.name = spelling;
    this.foreigners.set(spelling, type);
    return type;
  }

  private create(kind: TypeKind): IrType {
    const type = new IrType(this.all.length, kind);
    this.all.push(type);
    return type;
  }

  /** A struct that contains itself waits for ever, and so has no size. */
  private layOutWhenReady(type: IrType, members: readonly IrType[], position: Position): void {
    const unfinished: Unfinished = { type, position, missing: 0 };
    for (const member of members) {
      if (!member.isSized && !member.isAggregate && member.kind !== TypeKind.Foreign)
        invalid(position, member, "a member");
      deepen(type, member, position);
      if (member.isSized) continue;
      unfinished.missing++;
      if (!this.waiting.get(member)?.push(unfinished)) this.waiting.set(member, [unfinished]);
    }
    if (unfinished.missing > 0) return;
    const ready = [unfinished];
    for (const next of ready) {
      layOutAggregate(next.type, next.position);
      for (const user of this.waiting.get(next.type) ?? []) if (--user.missing === 0) ready.push(user);
    }
  }
}

function invalid(position: Position, type: IrType, role: string): never {
  fail(position, `${role} cannot have type ${printType(type)}`);
}

/** In AMDGPU's layout, every scalar and vector is aligned to its size rounded up to a power of two. */
function setWidth(type: IrType, bits: number, greatestAlign = 1 << 30): IrType {
  type.bits = bits;
  type.storeSize = (bits + 7) >> 3;
  type.align = Math.min(1 << (32 - Math.clz32(type.storeSize - 1)), greatestAlign);
  type.allocSize = alignUp(type.storeSize, type.align);
  return type;
}

function deepen(type: IrType, member: IrType, position: Position): void {
  type.depth = Math.max(type.depth, member.depth + 1);
  checkLimit(position, type.depth, Limit.Nesting, "levels of nested types");
}

function layOutVector(type: IrType, position: Position): void {
  const { element, count } = type;
  if (element.kind < TypeKind.Integer || element.kind > TypeKind.Pointer)
    invalid(position, element, "a vector element");
  if (count === 0) fail(position, "a vector needs at least one element");
  checkLimit(position, count, Limit.VectorElements, "elements in a vector");
  checkLimit(position, Math.ceil((count * element.bits) / 8), Limit.ValueSize, "bytes in a vector");
  type.scalar = element;
  type.addressSpace = element.addressSpace;
  setWidth(type, count * element.bits);
}

function layOutAggregate(type: IrType, position: Position): void {
  const repeats = type.kind === TypeKind.Array ? type.count : 1;
  const offsets: number[] = [];
  let size = 0;
  let align = 1;
  for (const member of type.kind === TypeKind.Array ? [type.element] : type.members) {
    const memberAlign = type.isPacked ? 1 : member.align;
    size = alignUp(size, memberAlign);
    offsets.push(size);
    size += member.allocSize * repeats;
    align = Math.max(align, memberAlign);
    type.parts += member.parts * repeats;
    deepen(type, member, position);
  }
  checkLimit(position, size, Limit.TypeBytes, "bytes in a type");
  if (type.kind === TypeKind.Struct) type.offsets = offsets;
  type.align = align;
  type.allocSize = alignUp(size, align);
  type.storeSize = type.allocSize;
  type.bits = type.allocSize * 8;
}
