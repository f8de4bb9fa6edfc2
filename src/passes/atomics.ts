/** Which instruction does each atomic operation through a pointer, on the processors that have one. */
import { AddressSpace } from "../ir/types.ts";
import { Op } from "../isa/opcodes.ts";
import { findOpcode, isAvailable } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import { Access, type MemoryAccess } from "../mir/memory.ts";
import { elementOf, isVector, s16 } from "../mir/types.ts";
import { isDataShare } from "./pointers.ts";

/** In flat, global and buffer opcodes; then in DS opcodes, with the letter of the type. */
const NAMES: Partial<Record<Op, readonly [vector: string, dataShare: string, letter: string]>> = {
  [Op.G_ATOMICRMW_XCHG]: ["SWAP", "WRXCHG", "B"],
  [Op.G_ATOMIC_CMPXCHG]: ["CMPSWAP", "CMPST", "B"],
  [Op.G_AMDGPU_ATOMIC_CMPXCHG]: ["CMPSWAP", "CMPST", "B"],
  [Op.G_ATOMICRMW_ADD]: ["ADD", "ADD", "U"],
  [Op.G_ATOMICRMW_SUB]: ["SUB", "SUB", "U"],
  [Op.G_ATOMICRMW_AND]: ["AND", "AND", "B"],
  [Op.G_ATOMICRMW_OR]: ["OR", "OR", "B"],
  [Op.G_ATOMICRMW_XOR]: ["XOR", "XOR", "B"],
  [Op.G_ATOMICRMW_MAX]: ["SMAX", "MAX", "I"],
  [Op.G_ATOMICRMW_MIN]: ["SMIN", "MIN", "I"],
  [Op.G_ATOMICRMW_UMAX]: ["UMAX", "MAX", "U"],
  [Op.G_ATOMICRMW_UMIN]: ["UMIN", "MIN", "U"],
  [Op.G_ATOMICRMW_UINC_WRAP]: ["INC", "INC", "U"],
  [Op.G_ATOMICRMW_UDEC_WRAP]: ["DEC", "DEC", "U"],
  [Op.G_ATOMICRMW_USUB_COND]: ["COND_SUB_U32", "COND_SUB", "U"],
  [Op.G_ATOMICRMW_USUB_SAT]: ["CSUB", "SUB_CLAMP", "U"],
  [Op.G_ATOMICRMW_FADD]: ["ADD", "ADD", "F"],
  [Op.G_ATOMICRMW_FMAX]: ["MAX", "MAX", "F"],
  [Op.G_ATOMICRMW_FMIN]: ["MIN", "MIN", "F"],
};

export const isFloatAtomic = (op: Op): boolean => op >= Op.G_ATOMICRMW_FADD && op <= Op.G_ATOMICRMW_FMIN;

export const ATOMIC_OPCODES: readonly Op[] = Object.keys(NAMES).map(Number);

/** The type of a float operation on a pair of 16-bit lanes; "" on a scalar. Nothing else has an instruction. */
function packedType(op: Op, access: MemoryAccess): string | undefined {
  if (!isFloatAtomic(op) || !isVector(access.type)) return "";
  const isPair = op === Op.G_ATOMICRMW_FADD && access.bytes === 4 && elementOf(access.type) === s16;
  return isPair ? (access.is(Access.BFloat) ? "BF16" : "F16") : undefined;
}

/** What follows `FLAT_`, `GLOBAL_` or `BUFFER_`. */
export function vectorAtomicName(op: Op, access: MemoryAccess): string | undefined {
  const name = NAMES[op]?.[0];
  const packed = packedType(op, access);
  if (name === undefined || packed === undefined) return undefined;
  if (packed) return `ATOMIC_PK_ADD_${packed}`;
  if (!isFloatAtomic(op)) return `ATOMIC_${name}${access.bytes === 8 ? "_X2" : ""}`;
  return access.bytes === 4 && op !== Op.G_ATOMICRMW_FADD ? `ATOMIC_F${name}` : `ATOMIC_${name}_F${8 * access.bytes}`;
}

export function dataShareAtomicName(
  op: Op,
  access: MemoryAccess,
  returns: boolean,
  target: Target,
): string | undefined {
  const [, name, letter] = NAMES[op] ?? [];
  const packed = packedType(op, access);
  if (name === undefined || packed === undefined) return undefined;
  const operation = packed ? "PK_ADD" : name === "CMPST" && !target.ldsComparesFirst ? "CMPSTORE" : name;
  return `DS_${operation}${returns ? "_RTN" : ""}_${packed || `${letter}${8 * access.bytes}`}`;
}

export function hasAtomicInstruction(op: Op, access: MemoryAccess, returns: boolean, target: Target): boolean {
  const space = access.addressSpace;
  if (space === AddressSpace.Private || (access.bytes !== 4 && access.bytes !== 8)) return false;
  const operation = vectorAtomicName(op, access);
  let name = dataShareAtomicName(op, access, true, target);
  if (space === AddressSpace.BufferFatPointer) {
    // The generic buffer instructions have no clamped subtraction.
    if (op === Op.G_ATOMICRMW_USUB_SAT) return false;
    name = `BUFFER_${operation}${target.hasRestrictedSoffset ? "_VBUFFER" : ""}_OFFEN${returns ? "_RTN" : ""}`;
  } else if (!isDataShare(space)) {
    const isFlat = space === AddressSpace.Flat || (!target.hasGlobalInstructions && !target.hasAddr64);
    name = isFlat ? `FLAT_${operation}` : target.hasAddr64 ? `BUFFER_${operation}_ADDR64` : `GLOBAL_${operation}`;
    if (returns) name += "_RTN";
  }
  const found = name === undefined ? undefined : findOpcode(name);
  // The lack of flat instructions is reported where an access needs one.
  return found !== undefined && (isAvailable(found, target) || (space === AddressSpace.Flat && !target.hasFlat));
}
