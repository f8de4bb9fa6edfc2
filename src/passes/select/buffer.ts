/** Buffer instructions: vector loads, stores and atomics, loads into LDS, and scalar loads. */
import { AddressSpace } from "../../ir/types.ts";
import { Role, Trait } from "../../isa/instruction-info.ts";
import { CachePolicy, instructionPolicy, isSwizzled } from "../../isa/memory/cache-policy.ts";
import { maxOffset, scalarOffsetUnit } from "../../isa/memory/offsets.ts";
import { Op, type Opcode, opcode, opcodeName } from "../../isa/opcodes.ts";
import { M0, NO_REG, NULL, type Reg, subReg } from "../../isa/registers.ts";
import { describe, findOpcode, isAvailable } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, InstFlag } from "../../mir/operands.ts";
import { constantOf, intrinsicName, splitConstantOffset } from "../../mir/queries.ts";
import { dwordCount, elementBits, isVector, laneCount, s32, type Type } from "../../mir/types.ts";
import { BufferOperand, bufferIntrinsic, descriptorOperand } from "../buffer-intrinsics.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";
import { startFromZeros } from "./status.ts";

const dwordsName = (dwords: number): string => (dwords > 1 ? `DWORDX${dwords}` : "DWORD");

/** The part of an atomic's machine name that follows `BUFFER_ATOMIC_`. */
function atomicName(operation: string, type: Type): string {
  const is64 = dwordCount(type) === 2;
  if (operation === "FADD_BF16") return "PK_ADD_BF16";
  if (operation === "FADD") return isVector(type) ? "PK_ADD_F16" : is64 ? "ADD_F64" : "ADD_F32";
  if (operation === "FMIN" || operation === "FMAX") return is64 ? `${operation.slice(1)}_F64` : operation;
  return is64 ? `${operation}_X2` : operation;
}

/** The machine name up to its addressing mode, or undefined if the data has no instruction. */
function stemOf(fn: MachineFunction, inst: Inst): string | undefined {
  const generic = opcodeName(fn.opcode(inst)).slice("G_AMDGPU_".length);
  const type = fn.type(fn.reg(inst, 0));
  if (generic.startsWith("BUFFER_ATOMIC_")) {
    const isPair = isVector(type) && elementBits(type) === 16 && laneCount(type) === 2;
    const fits = generic.endsWith("SWAP") ? dwordCount(type) <= 2 : isPair || !isVector(type);
    return fits && (elementBits(type) * laneCount(type)) % 32 === 0
      ? `BUFFER_ATOMIC_${atomicName(generic.slice("BUFFER_ATOMIC_".length), type)}`
      : undefined;
  }
  const base = generic.replace("_TFE", "");
  const status = base === generic ? "" : "_TFE";
  if (base.includes("FORMAT")) {
    const components = "XYZW".slice(0, laneCount((fn.memory(inst) as MemoryAccess).type));
    return `${base}_${components}${base.endsWith("D16") && fn.target.hasUnpackedD16 ? "_gfx80" : ""}${status}`;
  }
  const isDwords = base.endsWith("LOAD") || base.endsWith("STORE");
  return `${isDwords ? `${base}_${dwordsName(dwordCount(type) - Number(status !== ""))}` : base}${status}`;
}

/** The registers of an address, and the name of its mode. */
interface Address {
  readonly mode: string;
  readonly vaddr: Reg;
  readonly soffset: Reg;
}

/** `index` is `NO_REG` for raw addressing. An index of zero still counts, since it is checked against the bounds. */
function addressOf(s: Selection, index: Reg, vectorOffset: Reg, scalarOffset: Reg): Address {
  const { fn } = s;
  const { hasRestrictedSoffset } = fn.target;
  const offset = constantOf(fn, vectorOffset) === 0 ? NO_REG : vectorOffset;
  const mode = index ? (offset ? "BOTHEN" : "IDXEN") : offset ? "OFFEN" : "OFFSET";
  return {
    mode: `${hasRestrictedSoffset ? "_VBUFFER" : ""}_${mode}`,
    vaddr: index && offset ? s.tuple(s.temporary(Bank.Vgpr, 2), [index, offset]) : index || offset,
    soffset: hasRestrictedSoffset && constantOf(fn, scalarOffset) === 0 ? NULL : scalarOffset,
  };
}

function withAddress(
  s: Selection,
  descriptor: Reg,
  { vaddr, soffset }: Address,
  offset: number,
  policy: number,
): Selection {
  const { target } = s.fn;
  s.with(Role.Srsrc, descriptor).with(Role.Vaddr, vaddr).with(Role.Soffset, soffset).with(Role.Offset, offset);
  return s
    .with(Role.CachePolicy, instructionPolicy(policy, target))
    .with(Role.Swizzled, Number(isSwizzled(policy, target)));
}

/** The opcode, if the processor has it. */
function available(s: Selection, name: string): Opcode {
  const op = findOpcode(name);
  if (op !== undefined && isAvailable(op, s.fn.target)) return op;
  const operation = op === undefined ? "this buffer operation" : describe(op).stem.toLowerCase();
  return s.fail(`${operation}${name.endsWith("_RTN") ? " with a result" : ""} is not supported on ${s.fn.target.name}`);
}

function selectBuffer(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const at = descriptorOperand(fn, inst);
  const last = fn.operandCount(inst) - 1;
  const stem = stemOf(fn, inst);
  if (stem === undefined) return false;
  const isAtomic = (fn.traits(inst) & Trait.Atomic) !== 0;
  const results = fn.defCount(inst);
  const result = fn.reg(inst, 0);
  const returns = isAtomic && !fn.isUnused(result);
  const dwords = dwordCount(fn.type(result));
  const hasComparand = fn.opcode(inst) === Op.G_AMDGPU_BUFFER_ATOMIC_CMPSWAP;
  const index = fn.imm(inst, last) ? fn.reg(inst, at + BufferOperand.Index) : NO_REG;
  const address = addressOf(
    s,
    index,
    fn.reg(inst, at + BufferOperand.VectorOffset),
    fn.reg(inst, at + BufferOperand.ScalarOffset),
  );
  const data = hasComparand
    ? s.tuple(s.temporary(Bank.Vgpr, 2 * dwords), [fn.reg(inst, 1), fn.reg(inst, 2)])
    : fn.reg(inst, at - 1);
  // Helper lanes must not store.
  const op = available(s, `${stem}${address.mode}${returns ? "_RTN" : results === 0 ? "_exact" : ""}`);
  const policy = isAtomic ? (fn.imm(inst, last - 1) & ~CachePolicy.Glc) | Number(returns) : fn.imm(inst, last - 1);

  for (let part = 0; part < Math.max(1, results); part++) {
    const written = hasComparand && returns ? s.temporary(Bank.Vgpr, 2 * dwords) : fn.reg(inst, part);
    withAddress(s, fn.reg(inst, at), address, fn.imm(inst, at + BufferOperand.Offset) + 4 * dwords * part, policy);
    s.with(Role.BufferFormat, fn.imm(inst, at + BufferOperand.Format) & 0x7f);
    const selected = s.with(Role.Vdst, written).with(Role.Vdata, data).emit(op, fn.memory(inst));
    if (hasComparand && returns) s.copy(result, written, subReg(0, dwords));
    if (describe(op).row.access?.hasTfe && !fn.options.globalIsel) startFromZeros(s, selected);
  }
  return true;
}

const buffer: Selector = {
  select: selectBuffer,
  scalarOperands(fn, inst) {
    const at = descriptorOperand(fn, inst);
    return [at, at + BufferOperand.ScalarOffset];
  },
};

const LDS_LOADS: Readonly<Record<number, string>> = { 1: "UBYTE", 2: "USHORT", 4: "DWORD" };

/** The operands are the intrinsic's, after its name: see `BufferIntrinsic.loadsIntoLds`. */
const loadIntoLds: Selector = {
  scalarOperands: (fn, inst) => [1, 2, fn.operandCount(inst) - 3],
  select(s, inst) {
    const { fn } = s;
    const last = fn.operandCount(inst) - 1;
    const size = LDS_LOADS[fn.imm(inst, 3)] ?? s.fail("a load into LDS moves 1, 2 or 4 bytes");
    const offset = fn.imm(inst, last - 1);
    if (offset < 0 || offset > fn.target.maxBufferOffset)
      s.fail(`the offset must be from 0 to ${fn.target.maxBufferOffset}`);
    s.copy(M0, fn.reg(inst, 2));
    const index = bufferIntrinsic(intrinsicName(fn, inst))?.hasIndex ? fn.reg(inst, 4) : NO_REG;
    const address = addressOf(s, index, fn.reg(inst, last - 3), fn.reg(inst, last - 2));
    const read = (fn.memory(inst) as MemoryAccess).copy();
    read.next = new MemoryAccess(read.flags & ~Access.Load, s32, AddressSpace.Local, 1);
    read.flags &= ~Access.Store;
    const op = available(s, `BUFFER_LOAD_${size}_LDS${address.mode}`);
    withAddress(s, fn.reg(inst, 1), address, offset, fn.imm(inst, last)).emit(op, read);
    return true;
  },
};

const NARROW_SCALAR_LOADS: Partial<Record<Op, string>> = {
  [Op.G_AMDGPU_S_BUFFER_LOAD_UBYTE]: "U8",
  [Op.G_AMDGPU_S_BUFFER_LOAD_SBYTE]: "I8",
  [Op.G_AMDGPU_S_BUFFER_LOAD_USHORT]: "U16",
  [Op.G_AMDGPU_S_BUFFER_LOAD_SSHORT]: "I16",
};

/** One that is not uniform has become a vector load by now. */
function selectScalarLoad(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const { target } = fn;
  const [result, offset] = [fn.reg(inst, 0), fn.reg(inst, 2)];
  const stem = `S_BUFFER_LOAD_${NARROW_SCALAR_LOADS[fn.opcode(inst) as Op] ?? dwordsName(dwordCount(fn.type(result)))}`;
  const [base, constant] = splitConstantOffset(fn, offset);
  const units = (constant >>> 0) / scalarOffsetUnit(target);
  const takes = (mode: string, value: number): boolean => {
    const op = opcode(`${stem}_${mode}`);
    return isAvailable(op, target) && Number.isInteger(value) && value <= maxOffset(describe(op), target);
  };
  const emit = (mode: string, register: Reg, value: number): boolean => {
    s.with(Role.Sdst, result).with(Role.Srsrc, fn.reg(inst, 1)).with(Role.Soffset, register).with(Role.Offset, value);
    s.with(Role.CachePolicy, instructionPolicy(fn.imm(inst, 3), target)).emit(
      opcode(`${stem}_${mode}`),
      fn.memory(inst),
    );
    return true;
  };
  const constantMode = base === NO_REG && ["IMM", "IMM_ci"].find((mode) => takes(mode, units));
  if (constantMode) return emit(constantMode, NO_REG, units);
  // The hardware adds the two parts without wrapping.
  const cannotWrap =
    base !== NO_REG &&
    base !== offset &&
    (fn.hasFlag(fn.definition(offset), InstFlag.NoUnsignedWrap | InstFlag.Disjoint) || s.known.isNonNegative(base));
  if (cannotWrap && takes("SGPR_IMM", units)) return emit("SGPR_IMM", base, units);
  return emit(takes("SGPR_IMM", 0) ? "SGPR_IMM" : "SGPR", offset, 0);
}

const scalarLoad: Selector = { isScalar: always, scalarOperands: () => [1, 2], select: selectScalarLoad };

function forRange(first: Op, last: Op, selector: Selector): Selectors {
  return Object.fromEntries(Array.from({ length: last - first + 1 }, (_, n) => [first + n, selector]));
}

export const bufferSelectors: Selectors = {
  ...forRange(Op.G_AMDGPU_BUFFER_LOAD, Op.G_AMDGPU_BUFFER_ATOMIC_FMAX, buffer),
  ...forRange(Op.G_AMDGPU_S_BUFFER_LOAD, Op.G_AMDGPU_S_BUFFER_LOAD_SSHORT, scalarLoad),
  "llvm.amdgcn.raw.buffer.load.lds": loadIntoLds,
  "llvm.amdgcn.raw.ptr.buffer.load.lds": loadIntoLds,
  "llvm.amdgcn.struct.buffer.load.lds": loadIntoLds,
  "llvm.amdgcn.struct.ptr.buffer.load.lds": loadIntoLds,
};
