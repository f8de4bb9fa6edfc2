/** Addressing modes of flat, global, scratch and buffer instructions, for accesses through a pointer. */

import { AddressSpace } from "../../ir/types.ts";
import { isInlineConstant } from "../../isa/constants.ts";
import { Role, ValueType } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { NO_REG, physical, type Reg, Unit } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, InstFlag, Kind, NO_INST } from "../../mir/operands.ts";
import { constantOf, definedBy, skipCopies } from "../../mir/queries.ts";
import { s32 } from "../../mir/types.ts";
import { isGlobalSpace, splitPointer, staysInObject } from "../pointers.ts";
import type { Selection } from "./selection.ts";

/** The parts of an opcode's name around the operation. */
export interface Mode {
  readonly id: number;
  readonly prefix: string;
  readonly suffix: string;
}

const [FLAT, GLOBAL, GLOBAL_SADDR, SCRATCH, SCRATCH_SADDR, SCRATCH_SVS, ADDR64, OFFSET, OFFEN]: readonly Mode[] = [
  ["FLAT", ""],
  ["GLOBAL", ""],
  ["GLOBAL", "_SADDR"],
  ["SCRATCH", ""],
  ["SCRATCH", "_SADDR"],
  ["SCRATCH", "_SVS"],
  ["BUFFER", "_ADDR64"],
  ["BUFFER", "_OFFSET"],
  ["BUFFER", "_OFFEN"],
].map(([prefix, suffix], id) => ({ id, prefix, suffix }));

const S_ADD_I32 = opcode("S_ADD_I32");
const SCRATCH_DESCRIPTOR = physical(Unit.ScratchDescriptor, 4);
/** The last word of a descriptor for untyped 32-bit data. */
const DEFAULT_BUFFER_FORMAT = 0xf000;

/** Before GFX8, global memory may be a buffer without bounds. */
function usesBuffersForGlobal(target: Target): boolean {
  const prefersFlat = target.attributes.get("flat-for-global") ?? target.os === "amdhsa";
  return target.hasAddr64 && !(target.hasFlat && prefersFlat);
}

/** Whether operand 1 is an address that goes in a descriptor if it is scalar. */
export function isBufferBase(fn: MachineFunction, inst: Inst): boolean {
  const access = fn.memory(inst);
  return access !== undefined && isGlobalSpace(access.addressSpace) && usesBuffersForGlobal(fn.target);
}

/** Sets the address operands of the next `emit`, and returns the mode that they are for. */
export function chooseMode(s: Selection, address: Reg, space: AddressSpace): Mode {
  const { target } = s.fn;
  if (space === AddressSpace.Private) {
    return target.hasArchitectedFlatScratch ? scratchMode(s, address) : scratchBufferMode(s, address);
  }
  if (space !== AddressSpace.Flat && !isGlobalSpace(space)) s.fail(`address space ${space} cannot be accessed`);
  if (space !== AddressSpace.Flat && target.hasGlobalInstructions) return globalMode(s, address);
  if (space !== AddressSpace.Flat && usesBuffersForGlobal(target)) return globalBufferMode(s, address);
  if (!target.hasFlat) s.fail(`${target.name} has no flat instructions, which a generic pointer needs`);
  return flatMode(s, address);
}

const offsetLimit = ({ flatOffsetBits }: Target): number => (flatOffsetBits === 0 ? 0 : 2 ** (flatOffsetBits - 1));
const fitsSigned = (target: Target, offset: number): boolean =>
  offset >= -offsetLimit(target) && offset < offsetLimit(target);

/** Which memory a flat address means is decided before the offset is added. */
function flatMode(s: Selection, address: Reg): Mode {
  const { fn } = s;
  const { target } = fn;
  const [base, offset] = splitPointer(fn, address);
  const fits = fitsSigned(target, offset) && (offset > 0 || target.hasSignedOffsets) && !target.hasFlatOffsetBug;
  const folds = fits && (fn.options.globalIsel || (offset > 0 && staysInObject(s.known, fn, address, base)));
  s.with(Role.Vaddr, folds ? base : address).with(Role.Offset, folds ? offset : 0);
  return FLAT;
}

/** The 32-bit register of which a 64-bit one is the unsigned extension, or `NO_REG`. */
export function narrowOffset(s: Selection, wide: Reg): Reg {
  const { fn } = s;
  const def = fn.definition(skipCopies(fn, wide));
  const isExtension =
    fn.opcode(def) === Op.G_ZEXT || (fn.opcode(def) === Op.G_MERGE_VALUES && constantOf(fn, fn.reg(def, 2)) === 0);
  if (isExtension && fn.type(fn.reg(def, 1)) === s32) return fn.reg(def, 1);
  return !fn.options.globalIsel && s.known.unsignedBits(wide) <= 32 ? s.part(wide, 0) : NO_REG;
}

const sumOf = (s: Selection, address: Reg): Inst => definedBy(s.fn, skipCopies(s.fn, address), Op.G_PTR_ADD);

function globalMode(s: Selection, whole: Reg): Mode {
  const { fn } = s;
  const { target } = fn;
  const [base, constant] = splitPointer(fn, whole);
  const fits = fitsSigned(target, constant);
  const address = fits ? base : whole;
  const fromScalar = (scalar: Reg, vector: Reg, offset: number): Mode => {
    s.with(Role.Saddr, scalar).with(Role.Vaddr, vector).with(Role.Offset, offset);
    return GLOBAL_SADDR;
  };
  let mayUseScalar = true;
  if (!fits && s.isScalar(skipCopies(fn, base))) {
    const low = constant % offsetLimit(target);
    if (constant > 0 && constant - low < 2 ** 32) {
      const rest = s.move(s.temporary(Bank.Vgpr), (constant - low) | 0, 0);
      return fromScalar(base, rest, low);
    }
    // Vector additions that can take the constant's words as they are cost no more than scalar ones and a zero.
    const words = [constant | 0, Math.floor(constant / 2 ** 32)];
    const literals = words.filter((word) => !isInlineConstant(ValueType.I32, word, 0, target)).length;
    mayUseScalar = !fn.options.globalIsel || literals >= target.constantBusLimit;
  }
  const offset = fits ? constant : 0;
  const source = skipCopies(fn, address);
  const sum = sumOf(s, source);
  const scalar = sum === NO_INST ? NO_REG : skipCopies(fn, fn.reg(sum, 1));
  const vector = mayUseScalar && scalar && s.isScalar(scalar) ? narrowOffset(s, fn.reg(sum, 2)) : NO_REG;
  if (vector) return fromScalar(scalar, vector, offset);
  const kind = fn.opcode(fn.definition(source));
  if (mayUseScalar && s.isScalar(source) && kind !== Op.G_IMPLICIT_DEF && kind !== Op.G_CONSTANT) {
    return fromScalar(source, s.constant(Bank.Vgpr, 0), offset);
  }
  s.with(Role.Vaddr, address).with(Role.Offset, offset);
  return GLOBAL;
}

/** The scalar part of the address is the buffer's base. */
function globalBufferMode(s: Selection, whole: Reg): Mode {
  const { fn } = s;
  const [base, constant] = splitPointer(fn, whole);
  const folds = constant >= 0 && constant < 2 ** 32;
  const [address, offset] = folds ? [base, constant] : [whole, 0];
  const sum = s.isScalar(address) && !fn.options.globalIsel ? NO_INST : sumOf(s, address);
  let [scalar, vector] = s.isScalar(address) ? [address, NO_REG] : [NO_REG, address];
  if (sum !== NO_INST) {
    const [left, right] = [skipCopies(fn, fn.reg(sum, 1)), skipCopies(fn, fn.reg(sum, 2))];
    if (s.isScalar(left)) [scalar, vector] = [left, right];
    else if (s.isScalar(right)) [scalar, vector] = [right, left];
  }
  const size = s.move(s.temporary(Bank.Sgpr), vector ? 0 : -1, 0);
  const upper = s.tuple(s.temporary(Bank.Sgpr, 2), [size, s.constant(Bank.Sgpr, DEFAULT_BUFFER_FORMAT)]);
  const lower = scalar || s.move(s.temporary(Bank.Sgpr, 2), 0);
  s.with(Role.Srsrc, s.tuple(s.temporary(Bank.Sgpr, 4), [lower, upper])).with(Role.Vaddr, vector);
  if (offset <= fn.target.maxBufferOffset) s.with(Role.Offset, offset);
  else s.with(Role.Soffset, s.move(s.temporary(Bank.Sgpr), offset | 0, 0));
  return vector ? ADDR64 : OFFSET;
}

/** Whether a 32-bit `base` is not negative. It is not if it lies within an access of which this is a later part. */
export const hasValidBase = (s: Selection, base: Reg, offset: number, access: MemoryAccess): boolean =>
  (offset > 0 && offset === access.offset && !s.fn.options.globalIsel) || s.known.isNonNegative(base);

/** A stack object's address stays symbolic, so that frame layout can fold it into the offset. */
function withAddress(s: Selection, role: Role, address: Reg): void {
  const def = definedBy(s.fn, skipCopies(s.fn, address), Op.G_FRAME_INDEX);
  if (def === NO_INST) s.with(role, address);
  else s.withFrameIndex(role, s.fn.imm(def, 1));
}

function scratchBufferMode(s: Selection, address: Reg): Mode {
  const { fn } = s;
  const { maxBufferOffset, checksScratchBase } = fn.target;
  s.with(Role.Srsrc, fn.info.scratchDescriptor || SCRATCH_DESCRIPTOR);
  const fixed = constantOf(fn, address);
  if (fixed !== undefined && fixed !== -1) {
    const high = fixed & ~maxBufferOffset;
    s.with(Role.Offset, fixed & maxBufferOffset);
    if (high !== 0) s.with(Role.Vaddr, s.constant(Bank.Vgpr, high));
    return high === 0 ? OFFSET : OFFEN;
  }
  const [base, offset] = splitPointer(fn, address);
  const fits = offset >= 0 && offset <= maxBufferOffset;
  const wave = definedBy(fn, skipCopies(fn, base), Op.G_AMDGPU_WAVE_ADDRESS);
  if (fits && wave !== NO_INST) {
    s.with(Role.Soffset, fn.reg(wave, 1)).with(Role.Offset, offset);
    return OFFSET;
  }
  const folds = fits && (!checksScratchBase || s.known.isNonNegative(base));
  withAddress(s.with(Role.Offset, folds ? offset : 0), Role.Vaddr, folds ? base : address);
  return OFFEN;
}

/** Before GFX12 each register of a scratch address is unsigned, so a sum splits only if it does not wrap. */
function isUnsignedSum(s: Selection, sum: Inst): boolean {
  const { fn, known } = s;
  if (fn.target.hasSignedOffsets || fn.hasFlag(sum, InstFlag.NoUnsignedWrap)) return true;
  return known.isNonNegative(fn.reg(sum, 1)) && known.isNonNegative(fn.reg(sum, 2));
}

function scratchMode(s: Selection, whole: Reg): Mode {
  const { fn } = s;
  const { target } = fn;
  const [base, constant] = splitPointer(fn, whole);
  // A valid address is small, so its base is not negative if the constant is.
  const isSafe =
    constant < 0
      ? !(target.hasNegativeScratchOffsetBug && s.isScalar(skipCopies(fn, base)))
      : constant > 0 && isUnsignedSum(s, fn.definition(skipCopies(fn, whole)));
  const folds = fitsSigned(target, constant) && isSafe;
  const [address, offset] = folds ? [base, constant] : [whole, 0];
  s.with(Role.Offset, offset);
  const source = skipCopies(fn, address);
  const sum = sumOf(s, source);
  const left = sum === NO_INST ? NO_REG : skipCopies(fn, fn.reg(sum, 1));
  const frameIndex = left ? definedBy(fn, left, Op.G_FRAME_INDEX) : NO_INST;
  if (left && (frameIndex || s.isScalar(left)) && !s.isScalar(fn.reg(sum, 2)) && isUnsignedSum(s, sum)) {
    const right = fn.reg(sum, 2);
    const lowBits = (reg: Reg): number => ~s.known.zeros(reg) & 3;
    const scalarBits = lowBits(left) === 0 ? offset & 3 : 3;
    // GFX11 swizzles wrongly if adding the two parts carries out of the low two bits.
    const carries = target.hasScratchSwizzleBug && lowBits(right) + scalarBits > 3;
    if (!carries && !(offset < 0 && target.hasNegativeScratchOffsetBug)) {
      withAddress(s.with(Role.Vaddr, right), Role.Saddr, left);
      return SCRATCH_SVS;
    }
  }
  if (frameIndex && s.isScalar(skipCopies(fn, fn.reg(sum, 2)))) {
    const total = s.temporary(Bank.Sgpr);
    s.begin(S_ADD_I32).def(total).imm(fn.imm(frameIndex, 1), 0, Kind.FrameIndex);
    s.use(skipCopies(fn, fn.reg(sum, 2))).end();
    s.with(Role.Saddr, total);
    return SCRATCH_SADDR;
  }
  if (s.isScalar(source) || definedBy(fn, source, Op.G_FRAME_INDEX)) {
    withAddress(s, Role.Saddr, source);
    return SCRATCH_SADDR;
  }
  s.with(Role.Vaddr, address);
  return SCRATCH;
}
