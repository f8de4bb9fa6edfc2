/** LDS and scratch memory each appear in the flat address space as a window of 4 GiB: their aperture. */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { physical, type Reg, Unit } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { S_MOV_B64 } from "../../mir/moves.ts";
import { InstFlag, Predicate } from "../../mir/operands.ts";
import { addressSpaceOf, elementOf, s32, s64, type Type } from "../../mir/types.ts";
import { readInput } from "./inputs.ts";
import type { Translator } from "./translator.ts";

/** Where the apertures are among the hidden arguments, and in the queue's descriptor. */
const HIDDEN_OFFSETS = { shared: 196, private: 192 };
const QUEUE_OFFSETS = { shared: 0x40, private: 0x44 };

/** The upper word of the window's addresses. */
export function aperture(t: Translator, space: AddressSpace): Reg {
  const { b, fn } = t;
  const isShared = space === AddressSpace.Local;
  if (fn.target.hasApertureRegisters) {
    // Only a 64-bit read gives the register's upper word.
    const whole = fn.newReg(s64);
    b.begin(S_MOV_B64)
      .def(whole)
      .use(physical(isShared ? Unit.SharedBase : Unit.PrivateBase, 2))
      .end();
    return b.words(whole)[1];
  }
  const input = t.plan.needs.apertureInput;
  const offset = (input === Input.QueuePointer ? QUEUE_OFFSETS : HIDDEN_OFFSETS)[isShared ? "shared" : "private"];
  const access = new MemoryAccess(
    Access.Load | Access.Dereferenceable | Access.Invariant,
    s32,
    AddressSpace.Constant,
    4,
  );
  return b.load(s32, b.offsetPointer(readInput(t, input), offset), access);
}

/** `InstFlag.NoUnsignedWrap` says that the pointer is not null. */
export function castAddressSpace(t: Translator, source: Reg, type: Type, flags = InstFlag.None): Reg {
  const { b } = t;
  const from = addressSpaceOf(t.fn.type(source));
  if (addressSpaceOf(type) !== AddressSpace.Flat || (from !== AddressSpace.Local && from !== AddressSpace.Private)) {
    return b.convert(Op.G_ADDRSPACE_CAST, type, source, flags);
  }
  const high = aperture(t, from);
  const lanes = b
    .lanes(source)
    .map((lane) => b.define(Op.G_AMDGPU_FLAT_ADDRESS, elementOf(type)).use(lane).use(high).flags(flags).value());
  return b.merge(type, lanes);
}

export const pointsInto = (t: Translator, address: Reg, space: AddressSpace): Reg =>
  t.b.compare(Predicate.Eq, t.b.words(address)[1], aperture(t, space));
