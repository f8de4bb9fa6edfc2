/** Loads, stores, atomics and stack slots, each with a memory operand that says what is known of the access. */

import { Attribute } from "../../ir/attributes.ts";
import { ENTRY_BLOCK, type Value } from "../../ir/body.ts";
import { type Constant, ConstantKind, unsignedValue } from "../../ir/constants.ts";
import { AtomicOperation, InstructionFlag } from "../../ir/instructions.ts";
import { AddressSpace, TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { Predicate } from "../../mir/operands.ts";
import { orderingOperand, scopeOperand } from "../../mir/sync-scopes.ts";
import { NO_TYPE, type Type } from "../../mir/types.ts";
import { allocateDynamically, newStackObject } from "./stack.ts";
import { immediate } from "./target-intrinsics.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

/** The `MemoryAccess.object` that `pointer` points into. Arguments and allocas go by their value, plus one. */
export function objectOf(t: Translator, pointer: Value): number {
  const constant = t.body.constant(pointer);
  return constant ? constantObject(constant) : t.objects[pointer];
}

/** Variables go by negative numbers. Those without a size, as dynamic LDS, all share one address. */
function constantObject(constant: Constant): number {
  if (constant.kind === ConstantKind.Variable) return constant.valueType.allocSize > 0 ? -1 - constant.id : 0;
  const isDerived = constant.kind === ConstantKind.Expression && constant.operands[0].type.kind === TypeKind.Pointer;
  return isDerived && constant.type.kind === TypeKind.Pointer ? constantObject(constant.operands[0]) : 0;
}

/** Nothing writes what a kernel reads through a `noalias readonly` argument. */
function isReadOnlyArgument(t: Translator, object: number): boolean {
  const { info } = t.fn;
  if (object <= 0 || object > t.body.argumentCount || !info.isEntry) return false;
  return info.ir.signature.parameterAttributes(object - 1).has(Attribute.ReadOnly | Attribute.ReadNone);
}

/** An access through the IR value `pointer`. */
export function accessThrough(t: Translator, pointer: Value, flags: Access, type: Type, align: number): MemoryAccess {
  const access = new MemoryAccess(flags, type, t.body.type(pointer).addressSpace, align);
  access.pointer = pointer;
  access.object = objectOf(t, pointer);
  return access;
}

function accessOf(t: Translator, inst: Value, pointer: Value, kind: Access, type: Type): MemoryAccess {
  const { body } = t;
  const access = accessThrough(t, pointer, kind, type, body.align(inst));
  access.ordering = body.ordering(inst);
  if (access.isAtomic) access.scope = body.syncScope(inst);
  if (body.hasFlag(inst, InstructionFlag.Volatile)) access.flags |= Access.Volatile;
  if (body.hasMetadata(inst)) {
    if (body.metadata(inst, "nontemporal")) access.flags |= Access.NonTemporal;
    if (body.metadata(inst, "invariant.load")) access.flags |= Access.Invariant;
    if (body.metadata(inst, "amdgpu.noclobber")) access.flags |= Access.NoClobber;
    if (body.metadata(inst, "amdgpu.last.use")) access.flags |= Access.LastUse;
  }
  const { addressSpace } = access;
  if (kind === (Access.Load | Access.Store) && addressSpace === AddressSpace.Constant32Bit)
    t.fail("an atomic operation cannot change constant memory");
  if (kind === Access.Load && access.isSimple) {
    const isConstant = addressSpace === AddressSpace.Constant || addressSpace === AddressSpace.Constant32Bit;
    if (isConstant || isReadOnlyArgument(t, access.object)) access.flags |= Access.Invariant;
    const isComputed = pointer >= body.argumentCount && pointer < body.firstConstant;
    if (isComputed && body.metadata(pointer, "amdgpu.uniform")) access.flags |= Access.Uniform;
  }
  return access;
}

export function translateLoad(t: Translator, inst: Value): void {
  const { body, b } = t;
  const pointer = body.operand(inst, 0);
  const address = t.reg(pointer);
  if (!body.type(inst).isAggregate) {
    const type = t.typeOf(inst);
    t.set(inst, b.load(type, address, accessOf(t, inst, pointer, Access.Load, type)));
    return;
  }
  const leaves = leavesOf(body.type(inst), b.position).map(({ type: leaf, offset }) => {
    const type = t.lower(leaf);
    const access = accessOf(t, inst, pointer, Access.Load, type).resized(type, offset);
    return b.load(type, b.offsetPointer(address, offset), access);
  });
  t.setLeaves(inst, leaves);
}

export function translateStore(t: Translator, inst: Value): void {
  const { body, b, fn } = t;
  const pointer = body.operand(inst, 1);
  const values = t.leaves(body.operand(inst, 0));
  const address = t.reg(pointer);
  const leaves = body.operandType(inst, 0).isAggregate ? leavesOf(body.operandType(inst, 0), b.position) : undefined;
  for (let index = 0; index < values.length; index++) {
    const access = accessOf(t, inst, pointer, Access.Store, fn.type(values[index]));
    access.offset = leaves ? leaves[index].offset : 0;
    b.store(values[index], b.offsetPointer(address, access.offset), access);
  }
}

export function translateAtomicRmw(t: Translator, inst: Value): Reg {
  const { body, b } = t;
  const operation = AtomicOperation[body.atomicOperation(inst)].replace(/(?<=...)(Wrap|Cond|Sat)/, "_$1").toUpperCase();
  const opcode: Op | undefined = Op[`G_ATOMICRMW_${operation}` as keyof typeof Op];
  if (opcode === undefined) t.fail(`atomicrmw ${operation.toLowerCase()} is not supported`);
  const type = t.typeOf(inst);
  const access = accessOf(t, inst, body.operand(inst, 0), Access.Load | Access.Store, type);
  if (body.type(inst).scalar.kind === TypeKind.BFloat) access.flags |= Access.BFloat;
  if (body.metadata(inst, "amdgpu.no.fine.grained.memory")) access.flags |= Access.CoarseGrained;
  if (body.metadata(inst, "amdgpu.ignore.denormal.mode")) access.flags |= Access.MayFlush;
  return b.define(opcode, type).use(t.operand(inst, 0)).use(t.operand(inst, 1)).memory(access).value();
}

export function translateCompareExchange(t: Translator, inst: Value): void {
  const { body, b, fn } = t;
  const expected = t.operand(inst, 1);
  const access = accessOf(t, inst, body.operand(inst, 0), Access.Load | Access.Store, fn.type(expected));
  access.failureOrdering = body.failureOrdering(inst);
  b.define(Op.G_ATOMIC_CMPXCHG, access.type).use(t.operand(inst, 0)).use(expected).use(t.operand(inst, 2));
  const old = b.memory(access).value();
  t.setLeaves(inst, [old, b.compare(Predicate.Eq, old, expected)]);
}

/** `memcpy`, `memmove` or `memset`. Its memory operands are the destination's, then the source's. */
export function translateBulkMemory(t: Translator, call: Value, opcode: Op): Reg {
  const { body, b } = t;
  const flags = immediate(t, call, 3) ? Access.Volatile : Access.None;
  const [destination, source] = [Access.Store, Access.Load].map((kind, index) => {
    if (index === 1 && opcode === Op.G_MEMSET) return undefined;
    const align = body.callSite(call).signature.parameterAttributes(index).align || 1;
    return accessThrough(t, body.operand(call, index), kind | flags, NO_TYPE, align);
  });
  (destination as MemoryAccess).next = source;
  const operands = [0, 1, 2].map((index) => t.operand(call, index));
  b.begin(opcode).use(operands[0]).use(operands[1]).use(operands[2]).imm(0).memory(destination).end();
  return NO_REG;
}

export function translateFence({ b, body }: Translator, inst: Value): void {
  const scope = scopeOperand(b.fn, body.syncScope(inst), b.position);
  b.begin(Op.G_FENCE)
    .imm(orderingOperand(body.ordering(inst)))
    .imm(scope)
    .end();
}

export function translateAlloca(t: Translator, inst: Value): Reg {
  const { body } = t;
  if (body.type(inst).addressSpace !== AddressSpace.Private) {
    t.fail(`alloca must be in addrspace(5), not in address space ${body.type(inst).addressSpace}`);
  }
  const count = body.constant(body.operand(inst, 0));
  const elementSize = body.sourceType(inst).allocSize;
  const align = body.align(inst);
  if (count?.kind !== ConstantKind.Integer || body.block(inst) !== ENTRY_BLOCK) {
    return allocateDynamically(t, t.operand(inst, 0), elementSize, align);
  }
  t.objects[inst] = inst + 1;
  const size = Math.max(1, elementSize * unsignedValue(count));
  return newStackObject(t, { size, align, kind: "variable", offset: 0, name: body.name(inst) });
}
