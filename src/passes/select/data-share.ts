/** Loads, stores and atomics in LDS and GDS. */

import { AddressSpace } from "../../ir/types.ts";
import { Format, Role } from "../../isa/instruction-info.ts";
import { type Opcode, opcode } from "../../isa/opcodes.ts";
import { M0, type Reg } from "../../isa/registers.ts";
import { describe, findOpcode } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { S_MOV_B32 } from "../../mir/moves.ts";
import { Bank, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { pairsInDataShare } from "../legalize/memory.ts";
import { splitPointer } from "../pointers.ts";
import { hasValidBase } from "./addressing.ts";
import type { Selection } from "./selection.ts";

/** Before GFX9, M0 bounds LDS addresses. */
export function openDataShare(s: Selection, { addressSpace }: MemoryAccess): void {
  const { target, info, options } = s.fn;
  const isGds = addressSpace === AddressSpace.Region;
  if (isGds && !target.hasGds) s.fail(`${target.name} has no global data share`);
  info.usesGds ||= isGds;
  if (target.ldsNeedsM0 && (!isGds || options.globalIsel)) s.begin(S_MOV_B32).def(M0).imm(-1).end();
}

/** M0 bounds GDS addresses on every processor. LLVM's selected MIR lacks that, so it is a pass of its own. */
export function boundGds(fn: MachineFunction): void {
  if (!fn.info.usesGds) return;
  const b = new Builder(fn);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const { format, row } = describe(fn.opcode(inst));
      if (format !== Format.Ds || !row.access?.addressing || fn.memory(inst)?.addressSpace !== AddressSpace.Region)
        continue;
      b.before(inst).begin(S_MOV_B32).def(M0).imm(fn.info.gdsSize).end();
    }
  }
}

const opcodes = new Map<string, readonly [withM0: Opcode, without: Opcode]>();

/** `name` is as in MIR, and may have a form that does not read M0. */
export function dataShareOpcode({ fn }: Selection, name: string, access: MemoryAccess): Opcode {
  let forms = opcodes.get(name);
  if (!forms) {
    forms = [opcode(name), findOpcode(`${name}_gfx9`) ?? opcode(name)];
    opcodes.set(name, forms);
  }
  return forms[fn.target.ldsNeedsM0 || access.addressSpace === AddressSpace.Region ? 0 : 1];
}

/** Sets the address operands. A pair of values of `stride` bytes each has two offsets, which count such values. */
export function withDataShareAddress(s: Selection, address: Reg, access: MemoryAccess, stride = 0): void {
  const { fn } = s;
  const fixed = fn.options.globalIsel ? undefined : constantOf(fn, address);
  const [base, offset] = fixed === undefined ? splitPointer(fn, address) : [address, fixed];
  const fits = offset >= 0 && (stride === 0 ? offset <= 0xffff : offset % stride === 0 && offset / stride < 0xff);
  // GFX6 checks the base by itself against the bounds, so it must not be negative.
  const folds = fits && (fn.target.hasUsableDsOffset || hasValidBase(s, base, offset, access));
  const first = folds ? offset / (stride || 1) : 0;
  s.with(Role.Vaddr, !folds ? address : fixed === undefined ? base : s.constant(Bank.Vgpr, 0));
  s.with(Role.Offset, first).with(Role.Offset1, first + 1);
  s.with(Role.Gds, Number(access.addressSpace === AddressSpace.Region));
}

const byBytes = (name: (bytes: number) => string): readonly string[] =>
  Array.from({ length: 17 }, (_, bytes) => name(bytes));
const READS = byBytes((bytes) => `DS_READ_${bytes < 4 ? "U" : "B"}${8 * bytes}`);
const WRITES = byBytes((bytes) => `DS_WRITE_B${8 * bytes}`);

export function loadFromDataShare(
  s: Selection,
  result: Reg,
  address: Reg,
  access: MemoryAccess,
  isSigned: boolean,
  halfSuffix: string,
): void {
  const { bytes } = access;
  const isPair = pairsInDataShare(s.fn.target, bytes, access.align);
  const name = isPair ? `DS_READ2_B${4 * bytes}` : isSigned ? `DS_READ_I${8 * bytes}` : READS[bytes];
  withDataShareAddress(s, address, access, isPair ? bytes / 2 : 0);
  s.with(Role.Vdst, result).emit(dataShareOpcode(s, name + halfSuffix, access), access);
}

export function storeToDataShare(
  s: Selection,
  value: Reg,
  address: Reg,
  access: MemoryAccess,
  halfSuffix: string,
): void {
  const { bytes } = access;
  const isPair = pairsInDataShare(s.fn.target, bytes, access.align);
  withDataShareAddress(s, address, access, isPair ? bytes / 2 : 0);
  if (isPair) {
    const dwords = bytes / 8;
    const high = s.part(value, dwords, dwords);
    s.with(Role.Vdata, s.part(value, 0, dwords)).with(Role.Data1, high);
  } else {
    s.with(Role.Vdata, value);
  }
  s.emit(dataShareOpcode(s, isPair ? `DS_WRITE2_B${4 * bytes}` : WRITES[bytes] + halfSuffix, access), access);
}
