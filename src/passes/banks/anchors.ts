/** Splits an offset that is too large for a vector access into a part that fits and a part that its neighbours share. */

import type { KnownBits } from "../../analysis/known-bits.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst } from "../../mir/operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { bitsOf, isPointer, s64, scalar } from "../../mir/types.ts";
import { isGlobalSpace, splitPointer } from "../pointers.ts";

export class Anchors {
  /** By a register and the constant that has been added to it. */
  private readonly sums = new Map<string, Reg>();

  constructor(
    private readonly b: GenericBuilder,
    private readonly known: KnownBits,
  ) {}

  /** For a load or a store on the vector unit. */
  apply(inst: Inst): void {
    const { b } = this;
    const { fn } = b;
    const { target } = fn;
    if (!target.hasGlobalInstructions || !isGlobalSpace((fn.memory(inst) as MemoryAccess).addressSpace)) return;
    const [base, offset] = splitPointer(fn, fn.reg(inst, 1));
    const limit = 2 ** (target.flatOffsetBits - 1);
    const far = Math.floor((offset + limit) / (2 * limit)) * 2 * limit;
    if (far === 0 || Math.abs(far) >= 2 ** 30 || fn.bank(base) !== Bank.Vgpr || !isPointer(fn.type(base))) return;
    b.before(inst);
    const key = `${base} ${far}`;
    let anchor = this.sums.get(key);
    if (anchor === undefined || fn.blockOf(fn.definition(anchor)) !== b.block) {
      anchor = this.anchorAt(base, far);
      this.sums.set(key, anchor);
    }
    fn.setReg(inst, 1, this.plus(anchor, offset - far));
  }

  /** Where the address has a scalar base and a 32-bit offset, one of those takes the constant. */
  private anchorAt(base: Reg, far: number): Reg {
    const { b, known } = this;
    const { fn } = b;
    const sum = definedBy(fn, base, Op.G_PTR_ADD);
    const extension = sum && fn.bank(fn.reg(sum, 1)) === Bank.Sgpr && definedBy(fn, fn.reg(sum, 2), Op.G_ZEXT);
    // Frozen, the anchor is a value of its own, which the selector does not look into.
    if (!extension) return this.inBank(Bank.Vgpr, b.unary(Op.G_FREEZE, this.plus(base, far)));
    const [start, wide, narrow] = [fn.reg(sum, 1), fn.reg(sum, 2), fn.reg(extension, 1)];
    if (far < 0 || !known.isNonNegative(narrow)) {
      return this.inBank(Bank.Vgpr, b.binary(Op.G_PTR_ADD, this.plus(start, far), wide));
    }
    const moved = this.inBank(Bank.Vgpr, b.resize(this.plus(narrow, far), s64, Op.G_ZEXT));
    return this.inBank(Bank.Vgpr, b.binary(Op.G_PTR_ADD, start, moved));
  }

  private plus(value: Reg, constant: number): Reg {
    const { b } = this;
    const type = b.fn.type(value);
    if (constant === 0) return value;
    const addend = this.inBank(Bank.Sgpr, b.constant(scalar(bitsOf(type)), constant));
    return this.inBank(b.fn.bank(value), b.binary(isPointer(type) ? Op.G_PTR_ADD : Op.G_ADD, value, addend));
  }

  private inBank(bank: Bank, reg: Reg): Reg {
    this.b.fn.setBank(reg, bank);
    return reg;
  }
}
