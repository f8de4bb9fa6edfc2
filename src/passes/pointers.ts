/** What the stages on generic instructions ask about addresses and address spaces. */

import type { KnownBits } from "../analysis/known-bits.ts";
import { AddressSpace } from "../ir/types.ts";
import { Trait } from "../isa/instruction-info.ts";
import { Op } from "../isa/opcodes.ts";
import { NO_REG, type Reg } from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import type { GenericBuilder } from "../mir/generic-builder.ts";
import { Access, type MemoryAccess } from "../mir/memory.ts";
import { type Inst, InstFlag, NO_INST } from "../mir/operands.ts";
import { constantDefinition, definedBy, skipCopies, splitConstantOffset } from "../mir/queries.ts";
import { bitsOf, s32, type Type } from "../mir/types.ts";

export const isConstantSpace = (space: AddressSpace): boolean =>
  space === AddressSpace.Constant || space === AddressSpace.Constant32Bit;

export const isGlobalSpace = (space: AddressSpace): boolean =>
  space === AddressSpace.Global || isConstantSpace(space) || space > AddressSpace.BufferStridedPointer;

/** LDS or GDS. */
export const isDataShare = (space: AddressSpace): boolean =>
  space === AddressSpace.Local || space === AddressSpace.Region;

/** Whether the scalar unit, whose cache is not coherent with vector stores, may do the load if its address is uniform. */
export function allowsScalarLoad(access: MemoryAccess): boolean {
  const { addressSpace } = access;
  if (isConstantSpace(addressSpace)) return !access.isAtomic;
  return isGlobalSpace(addressSpace) && access.isSimple && access.is(Access.Invariant | Access.NoClobber);
}

/** How many instructions a load may sink past. */
const MAX_SINKING = 128;

/** Whether `user` follows `load` closely in its block, with nothing between them that may write. */
export function canSink(fn: MachineFunction, load: Inst, user: Inst): boolean {
  for (let inst = load, left = MAX_SINKING; inst !== user; inst = fn.next(inst)) {
    if (inst === NO_INST || --left === 0 || fn.traits(inst) & (Trait.MayStore | Trait.SideEffects)) return false;
  }
  return true;
}

/** An address as a register plus a constant, which is 0 if it has none. */
export function splitPointer(fn: MachineFunction, address: Reg): [base: Reg, offset: number] {
  const source = skipCopies(fn, address);
  const sum = definedBy(fn, source, Op.G_PTR_ADD);
  if (sum === NO_INST) {
    const cast = fn.options.globalIsel ? NO_INST : definedBy(fn, source, Op.G_INTTOPTR);
    const parts = cast === NO_INST ? undefined : splitConstantOffset(fn, fn.reg(cast, 1));
    return parts && parts[0] !== NO_REG && parts[1] !== 0 ? parts : [address, 0];
  }
  const constant = constantDefinition(fn, fn.reg(sum, 2));
  if (constant === NO_INST) return [address, 0];
  const low = fn.imm(constant, 1);
  const offset =
    bitsOf(fn.type(address)) === 32 || fn.high(constant, 1) === low >> 31
      ? low
      : fn.high(constant, 1) * 2 ** 32 + (low >>> 0);
  return Number.isSafeInteger(offset) && offset !== 0 ? [fn.reg(sum, 1), offset] : [address, 0];
}

/**
 * Whether `base`, from which a positive constant leads to `address`, can be taken to point into the same object.
 * One that has been stepped or indexed may lie before the object's start, and so outside its address space.
 */
export function staysInObject(known: KnownBits, fn: MachineFunction, address: Reg, base: Reg): boolean {
  if (fn.hasFlag(fn.definition(address), InstFlag.NoUnsignedWrap | InstFlag.NoSignedWrap)) return true;
  const def = fn.definition(base);
  if (fn.opcode(def) === Op.G_PTR_ADD) return known.isNonNegative(fn.reg(def, 2));
  return fn.opcode(def) !== Op.G_PHI && fn.opcode(def) !== Op.G_ADD;
}

/** All of a function's 32-bit constant pointers share one upper word. */
export function widenConstantPointer(b: GenericBuilder, address: Reg, type: Type): Reg {
  const high = b.fn.info.integerAttribute("amdgpu-32bit-address-high-bits", 0);
  return b.merge(type, [b.asInteger(address), b.constant(s32, high)]);
}

/** What the two offsets of an LDS instruction on a pair of `bytes` each must count to be these; or 0 if nothing will do. */
export function pairUnit(bytes: number, first: number, second: number): number {
  const fits = (unit: number): boolean => (first | second) % unit === 0 && Math.max(first, second) < 256 * unit;
  return fits(bytes) ? bytes : fits(64 * bytes) ? 64 * bytes : 0;
}
