/** Loads through a uniform pointer from memory that does not change, which the scalar unit does. */

import { Role } from "../../isa/instruction-info.ts";
import { maxOffset, scalarOffsetUnit } from "../../isa/memory/offsets.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { describe, isAvailable } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, NO_INST } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { s32, vector } from "../../mir/types.ts";
import { mayBeOn } from "../../object/target-id.ts";
import { allowsScalarLoad, splitPointer } from "../pointers.ts";
import { narrowOffset } from "./addressing.ts";
import type { Selection } from "./selection.ts";

export function isScalarLoad(fn: MachineFunction, load: Inst): boolean {
  const access = fn.memory(load) as MemoryAccess;
  const { bytes, align } = access;
  // Less than a word is otherwise read as the whole word.
  const isPossible = bytes < 4 && fn.target.hasScalarSubwordLoads ? align >= bytes : align >= 4;
  return isPossible && (bytes >= 4 || access.isSimple) && allowsScalarLoad(access);
}

/** By how the offset is given. */
interface Forms {
  readonly constant: Opcode;
  readonly literal: Opcode;
  readonly register: Opcode;
  readonly both: Opcode;
}

const formsBySize: Forms[] = [];

function formsOf(bytes: number, isSigned: boolean, keepsAddress: boolean): Forms {
  const index = 4 * bytes + 2 * Number(keepsAddress) + Number(isSigned);
  if (!formsBySize[index]) {
    const size = bytes < 4 ? `${isSigned ? "I" : "U"}${8 * bytes}` : bytes === 4 ? "DWORD" : `DWORDX${bytes / 4}`;
    const [constant, literal, register, both] = ["IMM", "IMM_ci", "SGPR", "SGPR_IMM"].map((form) =>
      opcode(`S_LOAD_${size}_${form}${keepsAddress && form !== "IMM_ci" ? "_ec" : ""}`),
    );
    formsBySize[index] = { constant, literal, register, both };
  }
  return formsBySize[index];
}

/** Loads `access`, which is `extra` bytes on from `address`. */
function load(s: Selection, result: Reg, address: Reg, extra: number, access: MemoryAccess, isSigned = false): Reg {
  const { fn } = s;
  const { target } = fn;
  // A load that spans two pages may be replayed after it has written some of its result.
  const mayReplay = mayBeOn(target.xnack) && access.bytes > 4 && access.align < access.bytes;
  const forms = formsOf(access.bytes, isSigned, mayReplay);
  const unit = scalarOffsetUnit(target);
  const granule = Math.min(access.bytes, 4);
  let [base, offset] = splitPointer(fn, address);
  // The hardware drops the low bits of each part of the address.
  const isAligned = offset % granule === 0 || fn.options.globalIsel;
  const hasLiteral = offset % unit === 0 && isAvailable(forms.literal, target);
  if (offset < 0 || offset + extra >= 2 ** 32 * (hasLiteral ? unit : 1) || !isAligned) [base, offset] = [address, 0];
  offset += extra;

  let op = forms.constant;
  let register = NO_REG;
  const hasBoth = isAvailable(forms.both, target);
  // LLVM leaves the top bit of a 21-bit offset unused.
  const limit = maxOffset(describe(op), target) >> Number(fn.options.globalIsel && hasBoth && !target.hasSignedOffsets);
  if (offset / unit > limit && isAvailable(forms.literal, target) && offset % unit === 0) {
    op = forms.literal;
  } else if (offset % unit !== 0 || offset / unit > limit) {
    [op, register, offset] = [hasBoth ? forms.both : forms.register, s.move(s.temporary(Bank.Sgpr), offset | 0, 0), 0];
  } else {
    const sum = definedBy(fn, base, Op.G_PTR_ADD);
    const isWhole = (reg: Reg): boolean => fn.options.globalIsel || 2 ** s.known.trailingZeros(reg) >= granule;
    if (sum !== NO_INST && (hasBoth || offset === 0) && isWhole(fn.reg(sum, 2))) {
      register = narrowOffset(s, fn.reg(sum, 2));
    }
    if (register) [op, base] = [hasBoth ? forms.both : forms.register, fn.reg(sum, 1)];
  }
  s.with(Role.Sdst, result).with(Role.Saddr, base).with(Role.Soffset, register);
  const inst = s.with(Role.Offset, offset / unit).emit(op, access);
  if (op === forms.literal) fn.setImm(inst, describe(op).slot[Role.Offset], offset / unit, 0);
  return result;
}

export function selectScalarLoad(s: Selection, inst: Inst): void {
  const { fn } = s;
  const [result, address] = [fn.reg(inst, 0), fn.reg(inst, 1)];
  const access = fn.memory(inst) as MemoryAccess;
  const { bytes } = access;
  const isSigned = fn.opcode(inst) === Op.G_SEXTLOAD;
  const part = (dwords: number, offset: number): Reg =>
    load(s, s.temporary(Bank.Sgpr, dwords), address, offset, access.resized(vector(dwords, s32), offset));
  if (bytes === 12 && !fn.target.hasScalarDwordx3) {
    if (access.align >= 16) s.copy(result, s.part(part(4, 0), 0, 3));
    else s.tuple(result, [part(2, 0), part(1, 8)]);
  } else if (bytes >= 4 || fn.target.hasScalarSubwordLoads) {
    load(s, result, address, 0, access, isSigned);
  } else if (isSigned) {
    s.begin(opcode(`S_SEXT_I32_I${8 * bytes}`))
      .def(result)
      .use(part(1, 0))
      .end();
  } else {
    s.begin(opcode("S_AND_B32"))
      .def(result)
      .use(part(1, 0))
      .imm((1 << (8 * bytes)) - 1)
      .end();
  }
}
