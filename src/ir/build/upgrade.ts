/** Intrinsics that LLVM has replaced with `atomicrmw`. It rewrites calls to them as it reads, and so do we. */

import { ConstantKind } from "../constants.ts";
import { AtomicOperation, AtomicOrdering, InstructionFlag, IrOpcode } from "../instructions.ts";
import { MetadataNode } from "../metadata.ts";
import { AddressSpace, type IrType, TypeKind } from "../types.ts";
import type { BodyBuilder } from "./body-builder.ts";
import type { TypeTable } from "./type-table.ts";

export const REPLACED_INTRINSICS: ReadonlyMap<string | undefined, AtomicOperation> = new Map([
  ["llvm.amdgcn.atomic.inc", AtomicOperation.UIncWrap],
  ["llvm.amdgcn.atomic.dec", AtomicOperation.UDecWrap],
  ["llvm.amdgcn.ds.fadd", AtomicOperation.FAdd],
  ["llvm.amdgcn.ds.fmin", AtomicOperation.FMin],
  ["llvm.amdgcn.ds.fmax", AtomicOperation.FMax],
]);

/** Emits the call being read, whose arguments are a pointer, a value and perhaps an ordering, a scope and volatility. */
export function emitAsAtomic(bodies: BodyBuilder, types: TypeTable, kind: AtomicOperation): number {
  const { operation } = bodies;
  const { position, statedType } = operation;
  const [pointer, value, ordering, , isVolatile] = bodies.savedOperands().slice(0, -1);
  if (value?.type !== statedType.element) operation.fail("needs a pointer and a value of the result's type");
  const numberOf = ({ constant }: typeof value): number =>
    constant?.kind === ConstantKind.Integer ? constant.low : -1;
  const cast = (to: IrType, use: () => void): number => {
    operation.start(IrOpcode.BitCast, position);
    operation.statedType = to;
    use();
    return bodies.emit();
  };

  // The form for pairs of bfloat is older than that type, and passes them as integers.
  const isDisguised =
    kind === AtomicOperation.FAdd && value.type.kind === TypeKind.Vector && !value.type.element.isFloat;
  const revealed = isDisguised
    ? cast(types.shapedLike(value.type, types.bfloat, position), () => bodies.reuse(value))
    : undefined;
  operation.start(IrOpcode.AtomicRmw, position);
  bodies.reuse(pointer);
  if (revealed === undefined) bodies.reuse(value);
  else bodies.useValue(revealed);
  operation.atomicOperation = kind;
  operation.ordering = (ordering && ORDERINGS.get(numberOf(ordering))) ?? AtomicOrdering.SequentiallyConsistent;
  operation.syncScope = bodies.syncScope("agent");
  if (isVolatile && numberOf(isVolatile) !== 0) operation.flags = InstructionFlag.Volatile;
  const result = bodies.emit();
  if (pointer.type.addressSpace !== AddressSpace.Local)
    bodies.attach("amdgpu.no.fine.grained.memory", new MetadataNode());
  return isDisguised ? cast(value.type, () => bodies.useValue(result)) : result;
}

/** By the number that the intrinsics take. Any other means the strongest. */
const ORDERINGS = new Map([
  [2, AtomicOrdering.Monotonic],
  [4, AtomicOrdering.Acquire],
  [5, AtomicOrdering.Release],
  [6, AtomicOrdering.AcquireRelease],
]);
