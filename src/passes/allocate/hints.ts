/** The places that would save a virtual register a copy, or an instruction its long encoding. */
import type { LaneTable } from "../../analysis/lane-table.ts";
import type { Liveness } from "../../analysis/liveness.ts";
import { Format, Role, Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { firstUnit, isVirtual, NO_REG, type Reg, subOffset, Unit } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_INST, RegFlag } from "../../mir/operands.ts";

export const NO_HINT = 0;

/** A register keeps this many hints, which keeps the search linear. */
const MOST_HINTS = 8;
/** Puts physical registers before the places of other virtual ones, which can follow instead. */
const FIXED_WORTH = 1 << 16;

enum Field {
  Next,
  /** A physical unit, or a lane of another register. */
  Anchor,
  /** From the anchor's unit to the register's first. */
  Distance,
  /** How many moves it would save. */
  Worth,
  Size,
}

export class Hints {
  /** The slots of the instructions that are to pair with the next. */
  readonly pairs: number[] = [];
  /** By register. */
  private readonly heads: Int32Array;
  private readonly list: number[] = [NO_HINT, 0, 0, 0];
  private readonly fn: MachineFunction;
  private readonly table: LaneTable;

  constructor(liveness: Liveness) {
    const { table } = liveness;
    const { fn, defs } = table;
    const joinsAddresses = fn.target.maxNsaAddresses > 0 && !fn.target.needsSeparateImageAddresses;
    this.fn = fn;
    this.table = table;
    this.heads = fn.scratch.ints(fn.regLimit);
    // Backwards, so that of equally good hints the earliest comes first.
    for (let slot = table.slotCount - 1; slot > 0; slot--) {
      const inst = table.inst(slot);
      const def = defs.starts[slot + 1] - 1;
      if (inst === NO_INST || def < defs.starts[slot]) continue;
      const { opcode, traits, operands, format, slot: roles } = describe(fn.opcode(inst));
      if (fn.hasFlag(inst, InstFlag.PairsWithNext) && fn.next(inst) !== NO_INST) this.pairs.push(slot);
      if (opcode === Op.COPY) {
        this.relate(inst, 0, 1, 0, defs.dwords(def));
      } else if (format === Format.Mimg && joinsAddresses && !fn.options.globalIsel) {
        for (let index = roles[Role.Vaddr] + 1; index < roles[Role.Srsrc]; index++)
          this.relate(inst, index, index - 1, 1, 0);
      } else if (traits & Trait.Valu && operands[defs.operand(def)]?.isLaneMask) {
        // The short forms of compares and of additions with a carry write VCC.
        const isLocal = !liveness.crossesBlocks(liveness.defSegments[def]);
        if (isLocal) this.add(table.regOf(defs.lanes[def]), firstUnit(fn.target.vcc), 0, 1);
      }
    }
  }

  first(reg: Reg): number {
    return this.heads[reg];
  }

  next(hint: number): number {
    return this.list[hint + Field.Next];
  }

  /** Whether the register's best hint does not wait for another register. */
  isFixed(reg: Reg): boolean {
    return this.heads[reg] !== NO_HINT && this.list[this.heads[reg] + Field.Anchor] < Unit.Count;
  }

  /** Where the whole register should start, given each lane's unit plus one. Negative if that is not known yet. */
  unit(hint: number, units: Int32Array): number {
    const anchor = this.list[hint + Field.Anchor];
    const unit = anchor < Unit.Count ? anchor : units[anchor] - 1;
    return unit < 0 ? unit : unit + this.list[hint + Field.Distance];
  }

  /** Asks for one operand to lie `distance` units after another. */
  private relate(inst: Inst, index: number, otherIndex: number, distance: number, worth: number): void {
    const { fn } = this;
    const reg = fn.reg(inst, index);
    const other = fn.reg(inst, otherIndex);
    if (reg === other || (isVirtual(other) && fn.regFlags(inst, otherIndex) & RegFlag.Undef)) return;
    const shift = distance + subOffset(fn.subReg(inst, otherIndex)) - subOffset(fn.subReg(inst, index));
    this.add(reg, this.anchorOf(other), shift, worth);
    this.add(other, this.anchorOf(reg), -shift, worth);
  }

  /** -1 for a register that is never read or written. */
  private anchorOf(reg: Reg): number {
    return isVirtual(reg) ? this.table.knownLane(reg) || -1 : firstUnit(reg);
  }

  /** Keeps the best hint first. */
  private add(reg: Reg, anchor: number, distance: number, worth: number): void {
    if (reg <= NO_REG || anchor < 0) return;
    const { list, heads } = this;
    const isFixed = anchor < Unit.Count;
    const from = isFixed ? anchor + distance : anchor;
    const by = isFixed ? 0 : distance;
    let previous = NO_HINT;
    let hint = heads[reg];
    let length = 0;
    for (; hint !== NO_HINT && (list[hint + Field.Anchor] !== from || list[hint + Field.Distance] !== by); length++) {
      previous = hint;
      hint = list[hint + Field.Next];
    }
    if (from < 0 || (isFixed && from >= Unit.Count) || length === MOST_HINTS) return;
    if (hint === NO_HINT) hint = list.push(NO_HINT, from, by, isFixed ? FIXED_WORTH : 0) - Field.Size;
    list[hint + Field.Worth] += worth;
    if (previous === NO_HINT) {
      heads[reg] = hint;
    } else if (list[hint + Field.Worth] < list[heads[reg] + Field.Worth]) {
      list[previous + Field.Next] = hint;
    } else {
      list[previous + Field.Next] = list[hint + Field.Next];
      list[hint + Field.Next] = heads[reg];
      heads[reg] = hint;
    }
  }
}
