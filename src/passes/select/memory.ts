/** Loads, stores and atomics through pointers, and the addresses of variables. */

import { AddressSpace } from "../../ir/types.ts";
import { Role } from "../../isa/instruction-info.ts";
import { Half } from "../../isa/memory/access.ts";
import { CachePolicy } from "../../isa/memory/cache-policy.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { describe, findOpcode, isAvailable } from "../../isa/table.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { S_MOV_B32 } from "../../mir/moves.ts";
import { Bank, type Inst, Kind, NO_INST, Relocation } from "../../mir/operands.ts";
import { constantOf, definedBy } from "../../mir/queries.ts";
import { addressSpaceOf, s64 } from "../../mir/types.ts";
import { ATOMIC_OPCODES, dataShareAtomicName, vectorAtomicName } from "../atomics.ts";
import { isOneAccess, isTransferType } from "../legalize/memory.ts";
import { isDataShare } from "../pointers.ts";
import { chooseMode, type Mode } from "./addressing.ts";
import {
  dataShareOpcode,
  loadFromDataShare,
  openDataShare,
  storeToDataShare,
  withDataShareAddress,
} from "./data-share.ts";
import { isScalarLoad, selectScalarLoad } from "./scalar-loads.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

const PC_RELATIVE_ADDRESS = opcode("SI_PC_ADD_REL_OFFSET");

/** By `Half`. */
const HALF_SUFFIXES = ["", "_D16", "_D16_HI"];

/** By the mode, then by the size, the half and the generic opcode. */
const transferOpcodes: Opcode[][] = [];

function transferOpcode(mode: Mode, generic: Opcode, bytes: number, half: Half): Opcode {
  transferOpcodes[mode.id] ??= [];
  const known = transferOpcodes[mode.id];
  const index = 12 * bytes + 4 * half + generic - Op.G_LOAD;
  if (known[index] === undefined) {
    const isStore = generic === Op.G_STORE;
    const sign = isStore || (half && bytes === 2) ? "" : generic === Op.G_SEXTLOAD ? "S" : "U";
    const size = bytes < 4 ? sign + (bytes === 1 ? "BYTE" : "SHORT") : bytes === 4 ? "DWORD" : `DWORDX${bytes / 4}`;
    known[index] = opcode(`${mode.prefix}_${isStore ? "STORE" : "LOAD"}_${size}${HALF_SUFFIXES[half]}${mode.suffix}`);
  }
  return known[index];
}

function selectTransfer(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const generic = fn.opcode(inst);
  const data = fn.reg(inst, 0);
  const access = fn.memory(inst) as MemoryAccess;
  const isStore = generic === Op.G_STORE;
  const isShared = isDataShare(access.addressSpace);
  if (isShared) openDataShare(s, access);
  if (!isTransferType(fn.type(data), access)) return false;
  if (isShared && !isOneAccess(fn, access, access.bytes, access.align)) return false;
  if (!isStore && s.isScalar(data)) selectScalarLoad(s, inst);
  else if (access.bytes > 16) return false;
  else {
    const word =
      isStore && access.bytes < 4 && access.addressSpace !== AddressSpace.Region ? wordWithUpperHalf(s, data) : NO_REG;
    emitTransfer(s, inst, word || data, word ? Half.High : Half.None);
  }
  return true;
}

/** The vector register of which `value` is the upper half, if a store can take that as it is. */
function wordWithUpperHalf(s: Selection, value: Reg): Reg {
  const { fn } = s;
  const shift = fn.target.hasD16LoadStore ? definedBy(fn, value, Op.G_LSHR) : NO_INST;
  return shift !== NO_INST && constantOf(fn, fn.reg(shift, 2)) === 16 ? fn.reg(shift, 1) : NO_REG;
}

/** For a load into a half, `old` supplies the other half. */
function emitTransfer(s: Selection, inst: Inst, data: Reg, half: Half, old = NO_REG): void {
  const { fn } = s;
  const generic = fn.opcode(inst);
  const address = fn.reg(inst, 1);
  const access = fn.memory(inst) as MemoryAccess;
  const isStore = generic === Op.G_STORE;
  if (!isDataShare(access.addressSpace)) {
    const op = transferOpcode(chooseMode(s, address, access.addressSpace), generic, access.bytes, half);
    s.with(isStore ? Role.Vdata : Role.Vdst, data)
      .with(Role.Old, old)
      .emit(op, access);
  } else if (isStore) storeToDataShare(s, data, address, access, HALF_SUFFIXES[half]);
  else
    loadFromDataShare(
      s.with(Role.Old, old),
      data,
      address,
      access,
      generic === Op.G_SEXTLOAD && !(half && access.bytes === 2),
      HALF_SUFFIXES[half],
    );
}

/** Does `load` at the cursor instead, so that `result` is `old` with one half replaced. */
export function selectHalfLoad(s: Selection, load: Inst, result: Reg, old: Reg, isHigh: boolean): void {
  emitTransfer(s, load, result, isHigh ? Half.High : Half.Low, old);
}

const load: Selector = { isScalar: isScalarLoad, select: selectTransfer };
const store: Selector = { select: selectTransfer };

function selectDataShareAtomic(s: Selection, inst: Inst, access: MemoryAccess): boolean {
  const { fn } = s;
  const generic = fn.opcode(inst) as Op;
  const result = fn.reg(inst, 0);
  const returns = generic === Op.G_ATOMICRMW_XCHG || !fn.isUnused(result);
  const name = dataShareAtomicName(generic, access, returns, fn.target);
  openDataShare(s, access);
  const op = name === undefined ? undefined : dataShareOpcode(s, name, access);
  if (op === undefined || !isAvailable(op, fn.target)) return false;
  withDataShareAddress(s, fn.reg(inst, 1), access);
  const isSwapped = generic === Op.G_ATOMIC_CMPXCHG && !fn.target.ldsComparesFirst;
  s.with(isSwapped ? Role.Data1 : Role.Vdata, fn.reg(inst, 2));
  if (generic === Op.G_ATOMIC_CMPXCHG) s.with(isSwapped ? Role.Vdata : Role.Data1, fn.reg(inst, 3));
  s.with(Role.Vdst, result).emit(op, access);
  return true;
}

/** `operation` is the part of the opcode's name after the segment. */
export function emitVectorAtomic(
  s: Selection,
  operation: string,
  result: Reg,
  address: Reg,
  value: Reg,
  access: MemoryAccess,
): void {
  const { fn } = s;
  const returns = !fn.isUnused(result);
  const { prefix, suffix } = chooseMode(s, address, access.addressSpace);
  const op = findOpcode(`${prefix}_${operation}${suffix}${returns ? "_RTN" : ""}`);
  if (op === undefined || !isAvailable(op, fn.target)) {
    s.fail(`${fn.target.name} has no ${`${prefix}_${operation}`.toLowerCase()}${returns ? " with a result" : ""}`);
  }
  // A buffer instruction returns its result in place of its data, which for a comparison is twice as wide.
  const dwords = returns ? classDwords(describe(op).operands[0].regClass) : 0;
  const isWide = 4 * dwords > access.bytes;
  const received = isWide ? s.temporary(Bank.Vgpr, dwords) : result;
  s.with(Role.Vdst, received)
    .with(Role.Vdata, value)
    .with(Role.CachePolicy, returns ? CachePolicy.Glc : 0);
  s.emit(op, access);
  if (isWide) s.copy(result, received, s.partIndex(received, 0, dwords / 2));
}

const atomic: Selector = {
  isScalar: () => false,
  select(s, inst) {
    const { fn } = s;
    const access = fn.memory(inst) as MemoryAccess;
    if (isDataShare(access.addressSpace)) return selectDataShareAtomic(s, inst, access);
    const operation = vectorAtomicName(fn.opcode(inst) as Op, access);
    if (operation === undefined || fn.opcode(inst) === Op.G_ATOMIC_CMPXCHG) return false;
    emitVectorAtomic(s, operation, fn.reg(inst, 0), fn.reg(inst, 1), fn.reg(inst, 2), access);
    return true;
  },
};

/** A stack pointer that counts the bytes of a whole wave, as the address of one lane. */
const waveAddress: Selector = {
  isScalar: always,
  select(s, inst) {
    const [result, pointer] = [s.fn.reg(inst, 0), s.fn.reg(inst, 1)];
    const shift = Math.log2(s.fn.target.waveSize);
    if (s.isScalar(result)) s.begin(opcode("S_LSHR_B32")).def(result).use(pointer).imm(shift).end();
    else s.begin(opcode("V_LSHRREV_B32_e64")).def(result).imm(shift).use(pointer).end();
    return true;
  },
};

function relativeAddress(s: Selection, result: Reg, inst: Inst, low: Relocation, high: Relocation): Reg {
  const name = s.fn.nameOperand(inst, 1);
  s.begin(PC_RELATIVE_ADDRESS).def(result).named(Kind.Global, name, 0, low).named(Kind.Global, name, 0, high).end();
  return result;
}

export const memorySelectors: Selectors = {
  [Op.G_LOAD]: load,
  [Op.G_ZEXTLOAD]: load,
  [Op.G_SEXTLOAD]: load,
  [Op.G_STORE]: store,
  ...Object.fromEntries(ATOMIC_OPCODES.map((op) => [op, atomic])),
  [Op.G_AMDGPU_WAVE_ADDRESS]: waveAddress,
  [Op.G_FENCE]: {
    select: (s, inst) => s.begin(opcode("ATOMIC_FENCE")).from(inst, 0).from(inst, 1).end() !== NO_INST,
  },
  [Op.G_GLOBAL_VALUE]: {
    isScalar: always,
    select(s, inst) {
      const result = s.fn.reg(inst, 0);
      if (addressSpaceOf(s.fn.type(result)) !== AddressSpace.Local)
        relativeAddress(s, result, inst, Relocation.Rel32Lo, Relocation.Rel32Hi);
      else s.begin(S_MOV_B32).def(result).named(Kind.Global, s.fn.nameOperand(inst, 1), 0, Relocation.Abs32Lo).end();
      return true;
    },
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
