/** The memory operands of image and buffer intrinsics. */
import type { Value } from "../../ir/body.ts";
import type { ScalarConstant } from "../../ir/constants.ts";
import { AtomicOrdering } from "../../ir/instructions.ts";
import { AddressSpace, TypeKind } from "../../ir/types.ts";
import { AccessKind } from "../../isa/memory/access.ts";
import { CachePolicy } from "../../isa/memory/cache-policy.ts";
import { componentCount, ImageKind } from "../../isa/memory/images.ts";
import { Access, MemoryAccess, naturalAlign } from "../../mir/memory.ts";
import { elementOf, laneCount, s32, scalar, type Type, vector } from "../../mir/types.ts";
import { type BufferIntrinsic, bufferIntrinsic } from "../buffer-intrinsics.ts";
import { type ImageIntrinsic, imageIntrinsic, RAY_INTRINSIC } from "../image-intrinsics.ts";
import type { Translator } from "./translator.ts";

const ATOMIC = Access.Load | Access.Store | Access.Volatile;

/** The reader has checked that the argument is an integer. */
const immediate = ({ body }: Translator, call: Value, index: number): number =>
  (body.constant(body.operand(call, index)) as ScalarConstant).low;

/** The data that a call returns, less any status, or else the data that it is given. */
function dataType(t: Translator, call: Value): Type {
  const result = t.body.type(call);
  if (result.kind === TypeKind.Void) return t.lower(t.body.operandType(call, 0));
  return t.lower(result.isAggregate ? result.memberType(0) : result);
}

function access(t: Translator, call: Value, flags: Access, type: Type, align: number): MemoryAccess {
  const policy = immediate(t, call, t.body.callSite(call).argumentCount - 1);
  const volatile = policy & CachePolicy.Volatile ? Access.Volatile : Access.None;
  return new MemoryAccess(flags | volatile | Access.Dereferenceable, type, AddressSpace.BufferResource, align);
}

/** It covers only the lanes that the mask names. */
function imageAccess(t: Translator, call: Value, { operation, dmask }: ImageIntrinsic): MemoryAccess | undefined {
  const { kind } = operation;
  if (kind === ImageKind.GetLod || kind === ImageKind.GetResinfo) return undefined;
  const data = dataType(t, call);
  if (kind === ImageKind.Atomic) return access(t, call, ATOMIC, data, naturalAlign(data));
  if (kind === ImageKind.Sample && t.body.type(call).kind === TypeKind.Void) {
    return access(t, call, Access.Load | Access.Store, s32, 4);
  }
  const lanes = Math.min(laneCount(data), componentCount(operation, immediate(t, call, dmask)));
  const type = vector(lanes, elementOf(data));
  return access(t, call, kind === ImageKind.Store ? Access.Store : Access.Load, type, naturalAlign(type));
}

function bufferAccess(t: Translator, call: Value, buffer: BufferIntrinsic): MemoryAccess {
  if (buffer.loadsIntoLds) return access(t, call, Access.Load | Access.Store, scalar(8 * immediate(t, call, 2)), 1);
  const flags =
    buffer.kind === AccessKind.Atomic ? ATOMIC : buffer.kind === AccessKind.Load ? Access.Load : Access.Store;
  const result = access(t, call, flags, dataType(t, call), 1);
  if (buffer.isAtomicLoad) result.ordering = AtomicOrdering.Unordered;
  const descriptor = t.body.operand(call, buffer.descriptor);
  if (t.body.type(descriptor).kind === TypeKind.Pointer) result.pointer = descriptor;
  return result;
}

/** Undefined for a call that goes through no descriptor, or reads only the descriptor. */
export function resourceAccess(t: Translator, call: Value, name: string): MemoryAccess | undefined {
  if (name === RAY_INTRINSIC) {
    return new MemoryAccess(Access.Load | Access.Dereferenceable, vector(4, s32), AddressSpace.BufferResource, 16);
  }
  const image = imageIntrinsic(name);
  if (image) return imageAccess(t, call, image);
  const buffer = bufferIntrinsic(name);
  return buffer && bufferAccess(t, call, buffer);
}

/** Registers' types do not tell `bfloat` from `half`, so where that decides the instruction, the name must. */
export function specificName({ body }: Translator, call: Value, name: string): string {
  const isBfloatSum = name.endsWith("buffer.atomic.fadd") && body.type(call).scalar.kind === TypeKind.BFloat;
  return isBfloatSum ? `${name}.v2bf16` : name;
}
