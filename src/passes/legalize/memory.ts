/** Loads and stores: splits each into accesses whose size and alignment its address space has an instruction for. */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import type { Inst } from "../../mir/operands.ts";
import { addressSpaceOf, bitsOf, isScalar, s32, scalar, type Type, vector } from "../../mir/types.ts";
import { erase, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { byLanes } from "./actions.ts";

/** Sizes in bytes, largest first. Only scalar loads have the first two; the selector splits any that is not one. */
const SIZES = [64, 32, 16, 12, 8, 4, 2, 1];

export const isGlobalSpace = (space: AddressSpace): boolean =>
  space === AddressSpace.Global || space === AddressSpace.Constant || space > AddressSpace.BufferStridedPointer;

/** Whether the scalar unit, whose cache is not coherent with vector stores, may do the load if its address is uniform. */
export function allowsScalarLoad(access: MemoryAccess): boolean {
  const isUnchanging = access.addressSpace !== AddressSpace.Global || access.is(Access.Invariant | Access.NoClobber);
  const isConstant = access.addressSpace === AddressSpace.Constant;
  return isGlobalSpace(access.addressSpace) && isUnchanging && !access.isAtomic && (isConstant || access.isSimple);
}

function isOneAccess(target: Target, access: MemoryAccess, bytes: number, align: number): boolean {
  const space = access.addressSpace;
  if (bytes > 16) return align >= 4 && access.is(Access.Load) && allowsScalarLoad(access);
  if (space === AddressSpace.Local || space === AddressSpace.Region) {
    return bytes > 8 ? target.hasDs96And128 && align >= 16 : align >= bytes;
  }
  if (bytes === 12 && !target.hasDwordx3) return false;
  if (space === AddressSpace.Private && bytes > 4 && !target.hasArchitectedFlatScratch) return false;
  const allowsUnaligned = isGlobalSpace(space) && target.hasUnalignedAccess && target.os === "amdhsa";
  return align >= Math.min(bytes, 4) || allowsUnaligned;
}

const wordsType = (bytes: number): Type => (bytes < 4 ? scalar(8 * bytes) : vector(bytes / 4, s32));

/** The accesses that together do `access`, lowest address first. */
function piecesOf(b: Rewriter, access: MemoryAccess): MemoryAccess[] {
  const pieces: MemoryAccess[] = [];
  for (let offset = 0; offset < access.bytes; ) {
    const { align } = access.resized(access.type, offset);
    const fits = (bytes: number): boolean =>
      bytes <= access.bytes - offset && isOneAccess(b.fn.target, access, bytes, align);
    const bytes = SIZES.find(fits) as number;
    pieces.push(access.resized(wordsType(bytes), offset));
    offset += bytes;
  }
  if (access.isAtomic && pieces.length > 1)
    b.fail(`an atomic access of ${access.bytes} bytes with alignment ${access.align} is not supported`);
  return pieces;
}

/** Atomic accesses are selected for plain integers only. */
function isLegal(b: Rewriter, access: MemoryAccess, type: Type): boolean {
  const { bytes } = access;
  const fillsRegisters = bitsOf(type) === Math.max(32, 8 * bytes) && bitsOf(access.type) === 8 * bytes;
  if (!fillsRegisters || (access.isAtomic && !isScalar(type))) return false;
  return SIZES.includes(bytes) && isOneAccess(b.fn.target, access, bytes, access.align);
}

function legalizeLoad(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const access = b.fn.memory(inst) as MemoryAccess;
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

function legalizeStore(b: Rewriter, inst: Inst): Reg {
  const value = b.operand(inst, 0);
  const access = b.fn.memory(inst) as MemoryAccess;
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
        ? b.lshr(words[first], 8 * (offset % 4))
        : b.merge(type, words.slice(first, first + piece.bytes / 4));
    b.store(data, b.offsetPointer(b.operand(inst, 1), offset), piece);
  }
  return erase(b.fn, inst);
}

/** Global and constant memory have the same addresses in the flat space. */
function legalizeAddressSpaceCast(b: Rewriter, inst: Inst): Reg {
  const [to, from] = [b.typeAt(inst, 0), b.typeAt(inst, 1)];
  if (bitsOf(to) !== 64 || bitsOf(from) !== 64) {
    b.fail(`a cast from address space ${addressSpaceOf(from)} to ${addressSpaceOf(to)} is not supported`);
  }
  return b.cast(b.operand(inst, 1), to);
}

export const memoryRules: Rewrites = {
  [Op.G_LOAD]: legalizeLoad,
  [Op.G_ZEXTLOAD]: legalizeLoad,
  [Op.G_SEXTLOAD]: legalizeLoad,
  [Op.G_STORE]: legalizeStore,
  [Op.G_ADDRSPACE_CAST]: byLanes(legalizeAddressSpaceCast),
};
