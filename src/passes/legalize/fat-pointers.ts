/**
 * Buffer fat pointers (address space 7): a 32-bit offset, with a descriptor above it. Arithmetic works on the offset
 * alone, so the descriptor stays scalar, and an access is a raw buffer instruction.
 */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import type { Inst } from "../../mir/operands.ts";
import { addressSpaceOf, bitsOf, isFatPointer, s32, scalar, vector } from "../../mir/types.ts";
import { erase, type Rewrite, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { type BufferAddress, buildBufferAccess, loadBytes, storeBytes } from "./buffer.ts";

/** A rule for instructions whose operand `index` is a fat pointer. */
const onFat =
  (index: number, rewrite: Rewrite): Rewrite =>
  (b, inst) =>
    isFatPointer(b.typeAt(inst, index)) ? rewrite(b, inst) : UNCHANGED;

const onOffset = (opcode: Op): Rewrite =>
  onFat(0, (b, inst) => {
    const [offset, ...descriptor] = b.words(b.operand(inst, 1));
    const changed = b.binary(opcode, offset, b.resize(b.operand(inst, 2), s32), b.fn.flags(inst));
    return b.merge(b.typeAt(inst, 0), [changed, ...descriptor]);
  });

function fromDescriptor(b: Rewriter, inst: Inst): Reg {
  if (addressSpaceOf(b.typeAt(inst, 1)) !== AddressSpace.BufferResource) return UNCHANGED;
  return b.merge(b.typeAt(inst, 0), [b.constant(s32, 0), ...b.words(b.operand(inst, 1))]);
}

/** Word by word, so that two pointers into one buffer keep its descriptor. */
const select = onFat(0, (b, inst) => {
  const [ifTrue, ifFalse] = [b.words(b.operand(inst, 2)), b.words(b.operand(inst, 3))];
  const words = ifTrue.map((word, index) => b.select(b.operand(inst, 1), word, ifFalse[index]));
  return b.merge(b.typeAt(inst, 0), words);
});

function addressOf(b: Rewriter, pointer: Reg): BufferAddress {
  const [vectorOffset, ...words] = b.words(pointer);
  const descriptor = b.merge(vector(4, s32), words);
  return { descriptor, index: NO_REG, vectorOffset, scalarOffset: b.constant(s32, 0), format: undefined, policy: 0 };
}

/** The memory model sets the cache policy and adds the waits, as for any access to global memory. */
function accessOf(b: Rewriter, inst: Inst): MemoryAccess {
  const access = (b.fn.memory(inst) as MemoryAccess).copy();
  if (access.isAtomic && (access.align < access.bytes || access.bytes > 8)) {
    b.fail(`an atomic access of ${access.bytes} bytes with alignment ${access.align} is not supported`);
  }
  access.addressSpace = AddressSpace.Global;
  return access;
}

/** The widest piece that the alignment allows. */
function limitOf({ fn: { target } }: Rewriter, { align }: MemoryAccess): number {
  return align >= 4 || (target.hasUnalignedAccess && target.os === "amdhsa") ? 16 : align;
}

const load = (extension: Op): Rewrite =>
  onFat(1, (b, inst) => {
    const access = accessOf(b, inst);
    const type = b.typeAt(inst, 0);
    const isExtended = bitsOf(type) > bitsOf(access.type);
    const loaded = isExtended ? scalar(bitsOf(access.type)) : type;
    const value = loadBytes(b, loaded, addressOf(b, b.operand(inst, 1)), access, limitOf(b, access));
    return isExtended ? b.resize(value, type, extension) : value;
  });

const store = onFat(1, (b, inst) => {
  const access = accessOf(b, inst);
  const value = b.operand(inst, 0);
  const stored = bitsOf(b.fn.type(value)) > bitsOf(access.type) ? b.resize(value, scalar(bitsOf(access.type))) : value;
  storeBytes(b, stored, addressOf(b, b.operand(inst, 1)), access, limitOf(b, access));
  return erase(b.fn, inst);
});

/** The instruction takes a comparand after the new value. */
const atomic = (name: string): Rewrite =>
  onFat(1, (b, inst) => {
    const data = name === "CMPSWAP" ? [b.operand(inst, 3), b.operand(inst, 2)] : [b.operand(inst, 2)];
    const address = addressOf(b, b.operand(inst, 1));
    const access = accessOf(b, inst);
    const opcode = `G_AMDGPU_BUFFER_ATOMIC_${name}${access.is(Access.BFloat) && name === "FADD" ? "_BF16" : ""}`;
    return buildBufferAccess(b, opcode, b.typeAt(inst, 0), data, address, access);
  });

export const fatPointerRules: Rewrites = {
  [Op.G_PTR_ADD]: onOffset(Op.G_ADD),
  [Op.G_PTRMASK]: onOffset(Op.G_AND),
  [Op.G_ADDRSPACE_CAST]: onFat(0, fromDescriptor),
  [Op.G_SELECT]: select,
  [Op.G_LOAD]: load(Op.G_ANYEXT),
  [Op.G_ZEXTLOAD]: load(Op.G_ZEXT),
  [Op.G_SEXTLOAD]: load(Op.G_SEXT),
  [Op.G_STORE]: store,
  [Op.G_ATOMIC_CMPXCHG]: atomic("CMPSWAP"),
  [Op.G_ATOMICRMW_XCHG]: atomic("SWAP"),
  [Op.G_ATOMICRMW_ADD]: atomic("ADD"),
  [Op.G_ATOMICRMW_SUB]: atomic("SUB"),
  [Op.G_ATOMICRMW_AND]: atomic("AND"),
  [Op.G_ATOMICRMW_OR]: atomic("OR"),
  [Op.G_ATOMICRMW_XOR]: atomic("XOR"),
  [Op.G_ATOMICRMW_MAX]: atomic("SMAX"),
  [Op.G_ATOMICRMW_MIN]: atomic("SMIN"),
  [Op.G_ATOMICRMW_UMAX]: atomic("UMAX"),
  [Op.G_ATOMICRMW_UMIN]: atomic("UMIN"),
  [Op.G_ATOMICRMW_FADD]: atomic("FADD"),
  [Op.G_ATOMICRMW_FMAX]: atomic("FMAX"),
  [Op.G_ATOMICRMW_FMIN]: atomic("FMIN"),
  [Op.G_ATOMICRMW_USUB_COND]: atomic("COND_SUB_U32"),
  [Op.G_ATOMICRMW_UINC_WRAP]: atomic("INC"),
  [Op.G_ATOMICRMW_UDEC_WRAP]: atomic("DEC"),
};
