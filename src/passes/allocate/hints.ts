/** The physical registers that would save a virtual one a copy, or an instruction its long encoding. */
import type { Liveness } from "../../analysis/liveness.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { classContains, classDwords } from "../../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  firstUnit,
  isPhysical,
  isVirtual,
  physical,
  type Reg,
  subOffset,
} from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";

export const NO_HINT = 0;

export class Hints {
  /** By register. */
  private readonly heads: Int32Array;
  /** Triples of a first unit, the register's next hint, and how many moves the hint would save. */
  private readonly list: number[] = [0, NO_HINT, 0];
  private readonly fn: MachineFunction;

  constructor(liveness: Liveness) {
    const { table } = liveness;
    const { fn, defs } = table;
    this.fn = fn;
    this.heads = fn.scratch.ints(fn.regLimit);
    // Backwards, so that of equally good hints the earliest comes first.
    for (let slot = table.slotCount - 1; slot > 0; slot--) {
      const inst = table.inst(slot);
      const def = defs.starts[slot + 1] - 1;
      if (inst === NO_INST || def < defs.starts[slot]) continue;
      if (fn.opcode(inst) === Op.COPY) {
        this.addCopy(inst, 0, 1);
        this.addCopy(inst, 1, 0);
      } else if (table.fileOf(defs.lanes[def]) === File.Scalar && !liveness.crossesBlocks(liveness.defSegments[def])) {
        this.addLaneMask(inst, defs.operand(def));
      }
    }
  }

  first(reg: Reg): number {
    return this.heads[reg];
  }

  next(hint: number): number {
    return this.list[hint + 1];
  }

  /** Where the whole register should start. */
  unit(hint: number): number {
    return this.list[hint];
  }

  private addCopy(copy: Inst, index: number, otherIndex: number): void {
    const { fn } = this;
    const other = fn.reg(copy, otherIndex);
    if (isPhysical(other))
      this.add(fn.reg(copy, index), firstUnit(other) - subOffset(fn.subReg(copy, index)), dwordsOf(other));
  }

  /** The short forms of compares and of additions with a carry write VCC. */
  private addLaneMask(inst: Inst, index: number): void {
    const { fn } = this;
    const { traits, operands } = describe(fn.opcode(inst));
    if (traits & Trait.Valu && operands[index]?.isLaneMask) this.add(fn.reg(inst, index), firstUnit(fn.target.vcc), 1);
  }

  /** Keeps the best hint first. */
  private add(reg: Reg, unit: number, moves: number): void {
    if (!isVirtual(reg) || unit < 0) return;
    const { list } = this;
    const regClass = this.fn.regClass(reg);
    if (!classContains(regClass, physical(unit, classDwords(regClass)))) return;
    const head = this.heads[reg];
    let hint = head;
    while (hint !== NO_HINT && list[hint] !== unit) hint = list[hint + 1];
    if (hint === NO_HINT) {
      hint = list.push(unit, list[head + 1], 0) - 3;
      if (head === NO_HINT) this.heads[reg] = hint;
      else list[head + 1] = hint;
    }
    const saved = list[hint + 2] + moves;
    const best = this.heads[reg];
    list[hint + 2] = saved;
    if (saved < list[best + 2]) return;
    list[hint] = list[best];
    list[hint + 2] = list[best + 2];
    list[best] = unit;
    list[best + 2] = saved;
  }
}
