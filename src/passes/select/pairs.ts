/** Two accesses to LDS in one instruction. */

import { Role } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { pairUnit } from "../pointers.ts";
import { dataShareOpcode, openDataShare } from "./data-share.ts";
import type { Selector, Selectors } from "./selection.ts";

const pair: Selector = {
  isScalar: () => false,
  select(s, inst) {
    const { fn } = s;
    const isStore = fn.opcode(inst) === Op.G_AMDGPU_STORE_PAIR;
    const at = isStore ? 2 : 1;
    const access = fn.memory(inst) as MemoryAccess;
    const bytes = access.bytes / 2;
    const unit = pairUnit(bytes, fn.imm(inst, at + 1), fn.imm(inst, at + 2));
    const name = `DS_${isStore ? "WRITE" : "READ"}2${unit === bytes ? "" : "ST64"}_B${8 * bytes}`;
    openDataShare(s, access);
    if (isStore) s.with(Role.Vdata, fn.reg(inst, 0)).with(Role.Data1, fn.reg(inst, 1));
    else s.with(Role.Vdst, fn.reg(inst, 0));
    s.with(Role.Vaddr, fn.reg(inst, at));
    s.with(Role.Offset, fn.imm(inst, at + 1) / unit).with(Role.Offset1, fn.imm(inst, at + 2) / unit);
    s.emit(dataShareOpcode(s, name, access), access);
    return true;
  },
};

export const pairSelectors: Selectors = { [Op.G_AMDGPU_LOAD_PAIR]: pair, [Op.G_AMDGPU_STORE_PAIR]: pair };
