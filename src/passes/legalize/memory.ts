/** Loads and stores: splits each into accesses whose size and alignment its address space has an instruction for. */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { type Inst, InstFlag, Predicate } from "../../mir/operands.ts";
import {
  addressSpaceOf,
  bitsOf,
  elementOf,
  isPointer,
  isVector,
  pointer,
  s16,
  s32,
  s64,
  scalar,
  type Type,
  vector,
} from "../../mir/types.ts";
import {
  allowsScalarLoad,
  isDataShare,
  isGlobalSpace,
  splitPointer,
  staysInObject,
  widenConstantPointer,
} from "../pointers.ts";
import { CHANGED, erase, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { byLanes } from "./actions.ts";

/** Sizes in bytes, largest first. Only scalar loads have the first two; the selector splits any that is not one. */
const SIZES = [64, 32, 16, 12, 8, 4, 2, 1];

/** Whether the driver has the hardware take accesses at any address. */
const allowsUnaligned = (target: Target): boolean =>
  target.hasUnalignedAccess && (target.attributes.get("unaligned-access-mode") ?? target.os === "amdhsa");

/** Whether one instruction does the access as two halves, each of which is aligned. */
export const pairsInDataShare = (target: Target, bytes: number, align: number): boolean =>
  (bytes === 8 || bytes === 16) && align === bytes / 2 && target.hasUsableDsOffset;

function isOneDataShareAccess(target: Target, bytes: number, align: number): boolean {
  if (bytes > 8 && !target.hasDs96And128) return false;
  if (align >= (bytes === 12 ? 16 : bytes) || pairsInDataShare(target, bytes, align)) return true;
  // A misaligned wide access is slower than its aligned words, but faster than its bytes.
  const isPossible = target.hasUnalignedLdsAndScratch && allowsUnaligned(target);
  return isPossible && align < 4 && (bytes <= 4 || !target.hasLdsMisalignedBug || target.cuMode);
}

/** Scratch memory interleaves the lanes' words, which early flat instructions do not allow for. */
function movesOnlyWords({ target, info }: MachineFunction, access: MemoryAccess): boolean {
  if (access.addressSpace === AddressSpace.Private) return !target.hasArchitectedFlatScratch;
  const mayReachStack = !info.isEntry || info.hasCalls || info.hasDynamicStack || info.stackObjects.length > 0;
  return access.addressSpace === AddressSpace.Flat && !target.hasWideFlatScratch && mayReachStack && !access.isAtomic;
}

export function isOneAccess(fn: MachineFunction, access: MemoryAccess, bytes: number, align: number): boolean {
  const { target } = fn;
  const space = access.addressSpace;
  if (bytes > 16) return align >= 4 && access.is(Access.Load) && allowsScalarLoad(access);
  if (access.isAtomic) return align >= bytes && bytes <= 8;
  if (isDataShare(space)) return isOneDataShareAccess(target, bytes, align);
  if ((bytes === 12 && !target.hasDwordx3) || (bytes > 4 && movesOnlyWords(fn, access))) return false;
  if (align >= Math.min(bytes, 4)) return true;
  return allowsUnaligned(target) && (isGlobalSpace(space) || target.hasUnalignedLdsAndScratch);
}

const wordsType = (bytes: number): Type => (bytes < 4 ? scalar(8 * bytes) : vector(bytes / 4, s32));

/** The accesses that together do `access`, lowest address first. */
function piecesOf(b: Rewriter, access: MemoryAccess): MemoryAccess[] {
  const pieces: MemoryAccess[] = [];
  for (let offset = 0; offset < access.bytes; ) {
    const { align } = access.resized(access.type, offset);
    const fits = (bytes: number): boolean => bytes <= access.bytes - offset && isOneAccess(b.fn, access, bytes, align);
    const bytes = SIZES.find(fits) as number;
    pieces.push(access.resized(wordsType(bytes), offset));
    offset += bytes;
  }
  if (access.isAtomic && pieces.length > 1)
    b.fail(`an atomic access of ${access.bytes} bytes with alignment ${access.align} is not supported`);
  return pieces;
}

/** Those of whole registers that the selector takes, as LLVM's does. Atomic accesses are of single values. */
export function isTransferType(type: Type, access: MemoryAccess): boolean {
  if (isPointer(type))
    return bitsOf(type) <= 64 && !access.isAtomic && addressSpaceOf(type) <= AddressSpace.Constant32Bit;
  if (!isVector(type)) return bitsOf(type) <= 64;
  const element = elementOf(type);
  return !access.isAtomic && (element === s32 || element === s64 || (element === s16 && access.bytes !== 12));
}

function isLegal(b: Rewriter, access: MemoryAccess, type: Type): boolean {
  const { bytes } = access;
  const fillsRegisters = bitsOf(type) === Math.max(32, 8 * bytes) && bitsOf(access.type) === 8 * bytes;
  return (
    fillsRegisters &&
    isTransferType(type, access) &&
    SIZES.includes(bytes) &&
    isOneAccess(b.fn, access, bytes, access.align)
  );
}

/** The hardware adds an offset in 64 bits, so a constant moves outside the widening only if the sum does not wrap. */
function widenAddress(b: Rewriter, inst: Inst): Reg {
  const address = b.operand(inst, 1);
  const [base, offset] = splitPointer(b.fn, address);
  const moves = offset > 0 && staysInObject(b.known, b.fn, address, base);
  const wide = widenConstantPointer(b, moves ? base : address, pointer(AddressSpace.Constant, 64));
  b.fn.setReg(inst, 1, b.offsetPointer(wide, moves ? offset : 0));
  return CHANGED;
}

const hasNarrowConstantAddress = (b: Rewriter, inst: Inst): boolean =>
  addressSpaceOf(b.typeAt(inst, 1)) === AddressSpace.Constant32Bit;

function legalizeLoad(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const access = b.fn.memory(inst) as MemoryAccess;
  if (hasNarrowConstantAddress(b, inst)) return widenAddress(b, inst);
  if (isLegal(b, access, type)) return UNCHANGED;
  const words: Reg[] = [];
  for (const piece of piecesOf(b, access)) {
    const offset = piece.offset - access.offset;
    const address = b.offsetPointer(b.operand(inst, 1), offset);
    if (piece.bytes >= 4) {
      words.push(...b.words(b.load(piece.isAtomic ? scalar(8 * piece.bytes) : piece.type, address, piece)));
    } else {
      const part = b.shl(b.load(s32, address, piece, Op.G_ZEXTLOAD), 8 * (offset % 4));
      words.push(offset % 4 === 0 ? part : b.or(words.pop() as Reg, part));
    }
  }
  if (b.fn.opcode(inst) === Op.G_LOAD && bitsOf(type) <= 8 * access.bytes) return b.fromWords(type, words);
  const extension = b.fn.opcode(inst) === Op.G_SEXTLOAD ? Op.G_SEXT : Op.G_ZEXT;
  return b.resize(b.fromWords(scalar(bitsOf(access.type)), words), type, extension);
}

/** A register whose low `width` bits are those of `word` from `start`. A word that was loaded in pieces gives those back. */
function bitsFrom(b: Rewriter, word: Reg, start: number, width: number, depth = 3): Reg {
  const { fn, known } = b;
  const def = fn.definition(word);
  const wanted = (2 ** width - 1) << start;
  const isSilent = (index: number): boolean => (wanted & ~known.zeros(fn.reg(def, index))) === 0;
  const count = fn.opcode(def) === Op.G_SHL ? b.constantAt(def, 2) : undefined;
  if (count !== undefined && count > 0 && count <= start)
    return bitsFrom(b, fn.reg(def, 1), start - count, width, depth);
  const side = fn.opcode(def) !== Op.G_OR ? 0 : isSilent(1) ? 2 : Number(isSilent(2));
  return side && depth ? bitsFrom(b, fn.reg(def, side), start, width, depth - 1) : b.lshr(word, start);
}

function legalizeStore(b: Rewriter, inst: Inst): Reg {
  const value = b.operand(inst, 0);
  const access = b.fn.memory(inst) as MemoryAccess;
  if (hasNarrowConstantAddress(b, inst)) return widenAddress(b, inst);
  if (isLegal(b, access, b.fn.type(value))) return UNCHANGED;
  // The bits that fill out the last byte are stored as zeros.
  const isRagged = bitsOf(access.type) % 8 !== 0;
  const words = b.words(isRagged ? b.resize(b.asInteger(value), scalar(8 * access.bytes), Op.G_ZEXT) : value);
  for (const piece of piecesOf(b, access)) {
    const offset = piece.offset - access.offset;
    const first = offset >> 2;
    const type = piece.isAtomic ? scalar(8 * piece.bytes) : piece.type;
    const data =
      piece.bytes < 4
        ? bitsFrom(b, words[first], 8 * (offset % 4), 8 * piece.bytes)
        : b.merge(type, words.slice(first, first + piece.bytes / 4));
    b.store(data, b.offsetPointer(b.operand(inst, 1), offset), piece);
  }
  return erase(b.fn, inst);
}

/** Flat, global and buffer instructions take the new value and the comparand in one tuple. */
function legalizeCompareExchange(b: Rewriter, inst: Inst): Reg {
  const access = b.fn.memory(inst) as MemoryAccess;
  if (isDataShare(access.addressSpace)) return UNCHANGED;
  const type = scalar(8 * access.bytes);
  const both = b.merge(vector(2, type), [b.asInteger(b.operand(inst, 3)), b.asInteger(b.operand(inst, 2))]);
  const old = b.define(Op.G_AMDGPU_ATOMIC_CMPXCHG, type).use(b.operand(inst, 1)).use(both).memory(access).value();
  return b.cast(old, b.typeAt(inst, 0));
}

/** The null pointer of LDS, GDS and scratch memory is all ones, since address 0 is in use. */
const SEGMENT_NULL = -1;

function legalizeAddressSpaceCast(b: Rewriter, inst: Inst): Reg {
  const source = b.operand(inst, 1);
  const [to, from] = [b.typeAt(inst, 0), b.typeAt(inst, 1)];
  // Global and constant memory have the same addresses in the flat space.
  if (bitsOf(to) === 64 && bitsOf(from) === 64) return b.cast(source, to);
  const [toSpace, fromSpace] = [addressSpaceOf(to), addressSpaceOf(from)];
  if (fromSpace === AddressSpace.Constant32Bit && bitsOf(to) === 64) return widenConstantPointer(b, source, to);
  if (toSpace === AddressSpace.Constant32Bit && bitsOf(from) === 64) return b.cast(b.words(source)[0], to);
  if (fromSpace !== AddressSpace.Flat || (toSpace !== AddressSpace.Local && toSpace !== AddressSpace.Private)) {
    b.fail(`a cast from address space ${fromSpace} to ${toSpace} is not supported`);
  }
  const [low] = b.words(source);
  if (b.fn.hasFlag(inst, InstFlag.NoUnsignedWrap)) return b.cast(low, to);
  return b.cast(b.select(b.compareWith(Predicate.Ne, b.asInteger(source), 0), low, b.constant(s32, SEGMENT_NULL)), to);
}

function legalizeFlatAddress(b: Rewriter, inst: Inst): Reg {
  const offset = b.asInteger(b.operand(inst, 1));
  const words = [offset, b.operand(inst, 2)];
  if (b.fn.hasFlag(inst, InstFlag.NoUnsignedWrap) || b.known.isNonNegative(b.operand(inst, 1))) {
    return b.merge(b.typeAt(inst, 0), words);
  }
  const isValid = b.compareWith(Predicate.Ne, offset, SEGMENT_NULL);
  return b.merge(
    b.typeAt(inst, 0),
    words.map((word) => b.select(isValid, word, b.constant(s32, 0))),
  );
}

export const memoryRules: Rewrites = {
  [Op.G_LOAD]: legalizeLoad,
  [Op.G_ZEXTLOAD]: legalizeLoad,
  [Op.G_SEXTLOAD]: legalizeLoad,
  [Op.G_STORE]: legalizeStore,
  [Op.G_ATOMIC_CMPXCHG]: legalizeCompareExchange,
  [Op.G_AMDGPU_FLAT_ADDRESS]: legalizeFlatAddress,
  [Op.G_ADDRSPACE_CAST]: byLanes(legalizeAddressSpaceCast),
};
