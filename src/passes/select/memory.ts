/** Loads and stores through pointers: the instruction for each address space, and its addressing mode. */
import { AddressSpace } from "../../ir/types.ts";
import { Role } from "../../isa/instruction-info.ts";
import { maxOffset, minOffset, scalarOffsetUnit } from "../../isa/memory/offsets.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { M0, NO_REG, type Reg } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, Kind, NO_INST, Relocation } from "../../mir/operands.ts";
import { definedBy, skipCopies, splitConstantOffset } from "../../mir/queries.ts";
import { isScalar, s32, s64 } from "../../mir/types.ts";
import { allowsScalarLoad, isGlobalSpace } from "../legalize/memory.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

const S_MOV_B32 = opcode("S_MOV_B32");
const PC_RELATIVE_ADDRESS = opcode("SI_PC_ADD_REL_OFFSET");

/** One load or store, as its selector sees it. */
interface Transfer {
  readonly isLoad: boolean;
  readonly isSigned: boolean;
  readonly data: Reg;
  readonly address: Reg;
  readonly access: MemoryAccess;
}

/** The part of a flat, global or buffer opcode's name that says what it moves. */
function vectorOperation({ isLoad, isSigned, access: { bytes } }: Transfer): string {
  if (bytes >= 4) return `${isLoad ? "LOAD" : "STORE"}_DWORD${bytes > 4 ? `X${bytes / 4}` : ""}`;
  return `${isLoad ? `LOAD_${isSigned ? "S" : "U"}` : "STORE_"}${bytes === 1 ? "BYTE" : "SHORT"}`;
}

/** The address as a register and an offset that `op` can encode. */
function splitAddress(s: Selection, op: Opcode, { address }: Transfer): [Reg, number] {
  const { fn } = s;
  const [base, offset] = splitConstantOffset(fn, address);
  const fits = offset >= minOffset(describe(op), fn.target) && offset <= maxOffset(describe(op), fn.target);
  return fits && base !== NO_REG ? [base, offset] : [address, 0];
}

function emitTransfer(s: Selection, op: Opcode, { isLoad, data, access }: Transfer): boolean {
  s.with(isLoad ? Role.Vdst : Role.Vdata, data).emit(op, access);
  return true;
}

function selectLds(s: Selection, transfer: Transfer): boolean {
  const { target } = s.fn;
  const { isLoad, isSigned, access } = transfer;
  const isGds = access.addressSpace === AddressSpace.Region;
  if (isGds && !target.hasGds) s.fail(`${target.name} has no global data share`);
  const needsM0 = target.ldsNeedsM0 || isGds;
  if (needsM0)
    s.begin(S_MOV_B32)
      .def(M0)
      .imm(isGds ? s.fn.info.gdsSize : -1)
      .end();
  if (access.isAtomic && !isScalar(s.fn.type(transfer.data))) return false;
  const letter = !isLoad || access.bytes >= 4 ? "B" : isSigned ? "I" : "U";
  const op = opcode(`DS_${isLoad ? "READ" : "WRITE"}_${letter}${8 * access.bytes}${needsM0 ? "" : "_gfx9"}`);
  const [base, offset] = splitAddress(s, op, transfer);
  // GFX6 checks the base by itself against the bounds, so it must not be negative.
  const folds = target.hasUsableDsOffset || s.known.isNonNegative(base);
  s.with(Role.Vaddr, folds ? base : transfer.address).with(Role.Offset, folds ? offset : 0);
  return emitTransfer(s.with(Role.Gds, Number(isGds)), op, transfer);
}

/** A 64-bit address as a scalar base and an unsigned 32-bit offset, which is `NO_REG` if there is none. */
function splitScalarBase(s: Selection, address: Reg): [base: Reg, offset: Reg] | undefined {
  const { fn } = s;
  const source = skipCopies(fn, address);
  const sum = definedBy(fn, source, Op.G_PTR_ADD);
  if (sum !== NO_INST) {
    const base = skipCopies(fn, fn.reg(sum, 1));
    const extension = definedBy(fn, skipCopies(fn, fn.reg(sum, 2)), Op.G_ZEXT);
    if (extension !== NO_INST && fn.type(fn.reg(extension, 1)) === s32 && s.isScalar(base))
      return [base, fn.reg(extension, 1)];
  }
  return s.isScalar(source) ? [source, NO_REG] : undefined;
}

function selectGlobal(s: Selection, transfer: Transfer): boolean {
  const name = `GLOBAL_${vectorOperation(transfer)}`;
  const [address, offset] = splitAddress(s, opcode(name), transfer);
  const parts = splitScalarBase(s, address);
  if (!parts) return emitTransfer(s.with(Role.Vaddr, address).with(Role.Offset, offset), opcode(name), transfer);
  const vectorOffset = parts[1] || s.constant(Bank.Vgpr, 0);
  s.with(Role.Saddr, parts[0]).with(Role.Vaddr, vectorOffset).with(Role.Offset, offset);
  return emitTransfer(s, opcode(`${name}_SADDR`), transfer);
}

/** Which memory a flat address means is decided before the offset is added, so none is folded. */
function selectFlat(s: Selection, transfer: Transfer): boolean {
  const { target } = s.fn;
  if (!target.hasFlat) s.fail(`${target.name} has no flat addressing`);
  return emitTransfer(s.with(Role.Vaddr, transfer.address), opcode(`FLAT_${vectorOperation(transfer)}`), transfer);
}

/** The last word of a descriptor for untyped 32-bit data. */
const DEFAULT_BUFFER_FORMAT = 0xf000;

/** Before GFX8, global memory is a buffer without bounds that starts at address 0. */
function selectAddress64(s: Selection, transfer: Transfer): boolean {
  const op = opcode(`BUFFER_${vectorOperation(transfer)}_ADDR64`);
  const [address, offset] = splitAddress(s, op, transfer);
  const zero = s.constant(Bank.Sgpr, 0);
  const descriptor = s.tuple(s.temporary(Bank.Sgpr, 4), [
    zero,
    zero,
    zero,
    s.constant(Bank.Sgpr, DEFAULT_BUFFER_FORMAT),
  ]);
  s.with(Role.Vaddr, address).with(Role.Srsrc, descriptor).with(Role.Soffset, zero).with(Role.Offset, offset);
  return emitTransfer(s, op, transfer);
}

function selectScalarLoad(s: Selection, transfer: Transfer): boolean {
  const { target } = s.fn;
  const { bytes } = transfer.access;
  const op = opcode(`S_LOAD_DWORD${bytes > 4 ? `X${bytes / 4}` : ""}_IMM`);
  const unit = scalarOffsetUnit(target);
  const [base, offset] = splitConstantOffset(s.fn, transfer.address);
  const folds = base !== NO_REG && offset >= 0 && offset % 4 === 0 && offset / unit <= maxOffset(describe(op), target);
  s.with(Role.Saddr, folds ? base : transfer.address).with(Role.Offset, folds ? offset / unit : 0);
  s.with(Role.Sdst, transfer.data).emit(op, transfer.access);
  return true;
}

function selectTransfer(s: Selection, transfer: Transfer): boolean {
  const { target } = s.fn;
  const space = transfer.access.addressSpace;
  if (space === AddressSpace.Local || space === AddressSpace.Region) return selectLds(s, transfer);
  if (space === AddressSpace.Flat) return selectFlat(s, transfer);
  if (!isGlobalSpace(space)) return false;
  if (transfer.isLoad && s.isScalar(transfer.data)) return selectScalarLoad(s, transfer);
  if (target.hasGlobalInstructions) return selectGlobal(s, transfer);
  return target.hasAddr64 && !(target.hasFlat && target.os === "amdhsa")
    ? selectAddress64(s, transfer)
    : selectFlat(s, transfer);
}

function isScalarLoad(fn: MachineFunction, inst: Inst): boolean {
  const access = fn.memory(inst) as MemoryAccess;
  const hasSize = access.bytes >= 4 && (access.bytes !== 12 || fn.target.hasScalarDwordx3);
  return fn.opcode(inst) !== Op.G_STORE && hasSize && access.align >= 4 && allowsScalarLoad(access);
}

const transfer: Selector = {
  isScalar: isScalarLoad,
  select(s, inst) {
    const { fn } = s;
    const op = fn.opcode(inst);
    return selectTransfer(s, {
      isLoad: op !== Op.G_STORE,
      isSigned: op === Op.G_SEXTLOAD,
      data: fn.reg(inst, 0),
      address: fn.reg(inst, 1),
      access: fn.memory(inst) as MemoryAccess,
    });
  },
};

function relativeAddress(s: Selection, result: Reg, inst: Inst, low: Relocation, high: Relocation): Reg {
  const name = s.fn.nameOperand(inst, 1);
  s.begin(PC_RELATIVE_ADDRESS).def(result).named(Kind.Global, name, 0, low).named(Kind.Global, name, 0, high).end();
  return result;
}

export const memorySelectors: Selectors = {
  [Op.G_LOAD]: transfer,
  [Op.G_ZEXTLOAD]: transfer,
  [Op.G_SEXTLOAD]: transfer,
  [Op.G_STORE]: transfer,
  [Op.G_FENCE]: {
    select: (s, inst) => s.begin(opcode("ATOMIC_FENCE")).from(inst, 0).from(inst, 1).end() !== NO_INST,
  },
  [Op.G_GLOBAL_VALUE]: {
    isScalar: always,
    select: (s, inst) => relativeAddress(s, s.fn.reg(inst, 0), inst, Relocation.Rel32Lo, Relocation.Rel32Hi) !== NO_REG,
  },
  [Op.G_AMDGPU_GOT_VALUE]: {
    isScalar: always,
    select(s, inst) {
      const entry = relativeAddress(
        s,
        s.temporary(Bank.Sgpr, 2),
        inst,
        Relocation.GotPcRel32Lo,
        Relocation.GotPcRel32Hi,
      );
      const access = new MemoryAccess(
        Access.Load | Access.Dereferenceable | Access.Invariant,
        s64,
        AddressSpace.Constant,
        8,
      );
      s.with(Role.Sdst, s.fn.reg(inst, 0)).with(Role.Saddr, entry).emit(opcode("S_LOAD_DWORDX2_IMM"), access);
      return true;
    },
  },
};
