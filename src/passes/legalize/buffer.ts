/** Buffer intrinsics become the generic opcodes that `buffer-intrinsics.ts` describes, each one instruction's worth. */
import { AccessKind } from "../../isa/memory/access.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { type Inst, InstFlag, NO_INST } from "../../mir/operands.ts";
import { definedBy, immediateOperand, operandRegs, splitConstantOffset } from "../../mir/queries.ts";
import {
  bitsOf,
  dwordCount,
  elementBits,
  isPointer,
  isVector,
  laneCount,
  NO_TYPE,
  s8,
  s16,
  s32,
  scalar,
  type Type,
  vector,
} from "../../mir/types.ts";
import type { BufferIntrinsic } from "../buffer-intrinsics.ts";
import { CHANGED, erase, type Rewriter, replaceResults, UNCHANGED } from "../rewrite.ts";
import { checkComponents, fromComponents, loadedRegisters, loadedType, toComponents } from "./components.ts";

export interface BufferAddress {
  /** Four dwords, or a pointer. */
  readonly descriptor: Reg;
  /** `NO_REG` for raw addressing. */
  readonly index: Reg;
  readonly vectorOffset: Reg;
  readonly scalarOffset: Reg;
  /** Only for a typed access. */
  readonly format: number | undefined;
  readonly policy: number;
}

const v4s32 = vector(4, s32);

const asDescriptor = (b: Rewriter, reg: Reg): Reg => (isPointer(b.fn.type(reg)) ? b.merge(v4s32, b.words(reg)) : reg);

/** An `or` of values with no bit in common is a sum, and may give up its constant. */
export function markDisjoint({ fn, known }: Rewriter, offset: Reg): void {
  const or = definedBy(fn, offset, Op.G_OR);
  if (or !== NO_INST && known.areDisjoint(fn.reg(or, 1), fn.reg(or, 2))) fn.setFlags(or, InstFlag.Disjoint);
}

/**
 * Moves what fits of a constant addend into the instruction. The rest is a round number that neighbouring accesses
 * can share. A negative register part would be out of bounds by itself, so then the whole addend stays there.
 */
function splitOffset(b: Rewriter, offset: Reg, further: number): [Reg, number] {
  markDisjoint(b, offset);
  const [base, constant] = splitConstantOffset(b.fn, offset);
  const addend = (constant + further) | 0;
  const folded = addend < 0 ? 0 : addend & b.fn.target.maxBufferOffset;
  const rest = addend - folded;
  if (rest === constant && rest !== 0) return [offset, folded];
  if (base === NO_REG) return [b.constant(s32, rest), folded];
  return [rest === 0 ? base : b.withConstant(Op.G_ADD, base, rest), folded];
}

/** One instruction, `further` bytes past the address. It has a result of `type` unless that is `NO_TYPE`. */
export function buildBufferAccess(
  b: Rewriter,
  name: string,
  type: Type,
  data: readonly Reg[],
  address: BufferAddress,
  access: MemoryAccess,
  further = 0,
): Reg {
  const opcode: Op | undefined = Op[name as keyof typeof Op];
  if (opcode === undefined) b.fail("this buffer operation is not supported for this type");
  const descriptor = asDescriptor(b, address.descriptor);
  const index = address.index || b.constant(s32, 0);
  const [vectorOffset, offset] = splitOffset(b, address.vectorOffset, further);
  if (type === NO_TYPE) b.begin(opcode);
  else b.define(opcode, type);
  for (const value of data) b.use(value);
  b.use(descriptor).use(index).use(vectorOffset).use(address.scalarOffset).imm(offset);
  if (address.format !== undefined) b.imm(address.format);
  b.imm(address.policy).imm(address.index === NO_REG ? 0 : -1);
  const inst = b.memory(access).end();
  return type === NO_TYPE ? NO_REG : b.fn.reg(inst, 0);
}

const PIECE_SIZES = [16, 12, 8, 4, 2, 1];

/** The accesses that together move plain bytes, lowest first. None is wider than `limit`. */
function piecesOf(b: Rewriter, access: MemoryAccess, limit: number): MemoryAccess[] {
  const fits = (bytes: number, left: number): boolean =>
    bytes <= Math.min(left, limit) && (bytes !== 12 || b.fn.target.hasDwordx3);
  if (PIECE_SIZES.includes(access.bytes) && fits(access.bytes, access.bytes)) return [access];
  const pieces: MemoryAccess[] = [];
  for (let offset = 0; offset < access.bytes; offset += pieces[pieces.length - 1].bytes) {
    const bytes = PIECE_SIZES.find((size) => fits(size, access.bytes - offset)) as number;
    pieces.push(access.resized(bytes < 4 ? scalar(8 * bytes) : vector(bytes / 4, s32), offset));
  }
  return pieces;
}

const LOADS: Readonly<Record<number, string>> = { 1: "G_AMDGPU_BUFFER_LOAD_UBYTE", 2: "G_AMDGPU_BUFFER_LOAD_USHORT" };
const STORES: Readonly<Record<number, string>> = { 1: "G_AMDGPU_BUFFER_STORE_BYTE", 2: "G_AMDGPU_BUFFER_STORE_SHORT" };

const loadName = (bytes: number): string => LOADS[bytes] ?? "G_AMDGPU_BUFFER_LOAD";

/** Whether lanes of this type are whole registers or pairs of halves, as an instruction's data may be. */
const fillsRegisters = (type: Type): boolean =>
  bitsOf(type) % 32 === 0 && elementBits(type) % 16 === 0 && !isPointer(type);

/** Without loads of three dwords, a fourth is read: a buffer access cannot fault. */
const isWidened = (b: Rewriter, access: MemoryAccess, limit: number): boolean =>
  access.bytes === 12 && limit >= 16 && !b.fn.target.hasDwordx3;

export function loadBytes(b: Rewriter, type: Type, address: BufferAddress, access: MemoryAccess, limit = 16): Reg {
  const pieces = isWidened(b, access, limit) ? [access.resized(v4s32, 0)] : piecesOf(b, access, limit);
  if (pieces[0] === access && fillsRegisters(type)) return buildBufferAccess(b, loadName(4), type, [], address, access);
  const words: Reg[] = [];
  for (const piece of pieces) {
    const offset = piece.offset - access.offset;
    const part = buildBufferAccess(
      b,
      loadName(piece.bytes),
      vector(dwordCount(piece.type), s32),
      [],
      address,
      piece,
      offset,
    );
    if (offset % 4 === 0) words.push(...b.words(part));
    else words.push(b.or(words.pop() as Reg, b.shl(part, 8 * (offset % 4))));
  }
  return b.fromWords(type, words.slice(0, dwordCount(type)));
}

export function storeBytes(b: Rewriter, value: Reg, address: BufferAddress, access: MemoryAccess, limit = 16): void {
  const type = b.fn.type(value);
  const pieces = piecesOf(b, access, limit);
  const isRagged = bitsOf(type) % 8 !== 0;
  const whole = isRagged ? b.resize(b.asInteger(value), scalar(8 * access.bytes), Op.G_ZEXT) : value;
  const words = pieces[0] === access && fillsRegisters(type) ? undefined : b.words(whole);
  for (const piece of pieces) {
    const offset = piece.offset - access.offset;
    const count = dwordCount(piece.type);
    const part = words && b.merge(vector(count, s32), words.slice(offset >> 2, (offset >> 2) + count));
    const data = part ? b.lshr(part, 8 * (offset % 4)) : value;
    buildBufferAccess(b, STORES[piece.bytes] ?? "G_AMDGPU_BUFFER_STORE", NO_TYPE, [data], address, piece, offset);
  }
}

/** A byte or a short, loaded with the extension that its only user wants. `build` gets the opcode's name. */
export function extendingLoad(b: Rewriter, inst: Inst, stem: string, build: (name: string) => Reg): Reg {
  const { fn } = b;
  const result = fn.reg(inst, 0);
  const user = fn.hasOneUse(result) ? fn.user(fn.firstUse(result)) : inst;
  const extension = fn.opcode(user);
  const word = build(`${stem}_${extension === Op.G_SEXT ? "S" : "U"}${fn.type(result) === s8 ? "BYTE" : "SHORT"}`);
  if (extension === Op.G_SEXT || extension === Op.G_ZEXT) {
    fn.replaceUses(fn.reg(user, 0), b.resize(word, b.typeAt(user, 0), extension));
  }
  return b.resize(word, fn.type(result));
}

function legalizeLoad(b: Rewriter, inst: Inst, { stem, converts }: BufferIntrinsic, address: BufferAddress): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const access = fn.memory(inst) as MemoryAccess;
  const hasStatus = fn.defCount(inst) === 2;
  if (!converts && !hasStatus && (type === s8 || type === s16)) {
    return extendingLoad(b, inst, "G_AMDGPU_BUFFER_LOAD", (name) =>
      buildBufferAccess(b, name, s32, [], address, access),
    );
  }
  if (!converts && !hasStatus) return loadBytes(b, type, address, access);
  if (converts && !hasStatus && elementBits(type) === 32 && isWidened(b, access, 16)) {
    const data = buildBufferAccess(b, stem, v4s32, [], address, access.resized(v4s32, 0));
    return b.merge(type, b.lanes(data).slice(0, 3));
  }
  if (converts) checkComponents(b, type);
  else if (!PIECE_SIZES.includes(access.bytes)) b.fail("a buffer load with a status must be a single access");
  const isD16 = converts && elementBits(type) === 16;
  const name = `${converts ? stem : loadName(access.bytes)}${isD16 ? "_D16" : ""}${hasStatus ? "_TFE" : ""}`;
  const loaded =
    isD16 && isVector(type)
      ? loadedType(b, type, laneCount(type), false)
      : vector(dwordCount(type) + Number(hasStatus), s32);
  const data = buildBufferAccess(b, name, loaded, [], address, access);
  if (loaded === type && !hasStatus) return data;
  const registers = loadedRegisters(b, data);
  const status = hasStatus ? [registers.pop() as Reg] : [];
  return replaceResults(fn, inst, [
    converts ? fromComponents(b, type, registers) : b.fromWords(type, registers),
    ...status,
  ]);
}

function legalizeStore(b: Rewriter, inst: Inst, { stem, converts }: BufferIntrinsic, address: BufferAddress): Reg {
  const value = b.operand(inst, 1);
  const type = b.fn.type(value);
  const access = b.fn.memory(inst) as MemoryAccess;
  if (converts) {
    if (type !== s8) checkComponents(b, type);
    const data = bitsOf(type) < 32 ? b.resize(value, s32) : toComponents(b, value);
    buildBufferAccess(b, elementBits(type) === 16 ? `${stem}_D16` : stem, NO_TYPE, [data], address, access);
  } else storeBytes(b, value, address, access);
  return erase(b.fn, inst);
}

export function legalizeBuffer(b: Rewriter, inst: Inst, buffer: BufferIntrinsic): Reg {
  const { fn } = b;
  const first = fn.defCount(inst) + 1;
  const descriptor = first + buffer.descriptor;
  if (buffer.loadsIntoLds) {
    if (!isPointer(b.typeAt(inst, descriptor))) return UNCHANGED;
    fn.setReg(inst, descriptor, asDescriptor(b, fn.reg(inst, descriptor)));
    return CHANGED;
  }
  const offsets = descriptor + (buffer.hasIndex ? 2 : 1);
  const address: BufferAddress = {
    descriptor: fn.reg(inst, descriptor),
    index: buffer.hasIndex ? fn.reg(inst, descriptor + 1) : NO_REG,
    vectorOffset: fn.reg(inst, offsets),
    scalarOffset: fn.reg(inst, offsets + 1),
    format: buffer.isTyped ? immediateOperand(fn, inst, offsets + 2) : undefined,
    policy: immediateOperand(fn, inst, fn.operandCount(inst) - 1),
  };
  if (buffer.kind === AccessKind.Load) return legalizeLoad(b, inst, buffer, address);
  if (buffer.kind === AccessKind.Store) return legalizeStore(b, inst, buffer, address);
  const data = operandRegs(fn, inst, first, descriptor);
  return buildBufferAccess(b, buffer.stem, b.typeAt(inst, 0), data, address, fn.memory(inst) as MemoryAccess);
}

/** `llvm.amdgcn.make.buffer.rsrc`: a base of 48 bits, the stride, the number of records, and the flags. */
export function makeDescriptor(b: Rewriter, inst: Inst): Reg {
  const [base, stride, records, flags] = operandRegs(b.fn, inst, 2);
  const type = b.typeAt(inst, 0);
  if (bitsOf(b.fn.type(base)) !== 64) b.fail("a buffer's base must be a 64-bit pointer");
  const [low, high] = b.words(base);
  const masked = b.withConstant(Op.G_AND, high, 0xffff);
  const [variable, known] = splitConstantOffset(b.fn, stride);
  const shifted = variable ? b.shl(b.resize(stride, s32), 16) : known && b.constant(s32, known << 16);
  const words = [low, shifted ? b.or(masked, shifted as Reg) : masked, b.resize(records, s32), flags];
  // A fat pointer has its offset below the descriptor.
  return b.merge(type, dwordCount(type) === 5 ? [b.constant(s32, 0), ...words] : words);
}
