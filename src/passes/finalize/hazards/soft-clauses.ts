/**
 * With XNACK, a run of scalar or of vector memory instructions may be replayed from its start after a page fault.
 * So none may overwrite what any of them reads, and no store may follow a load, which could then see it.
 */
import { Trait } from "../../../isa/instruction-info.ts";
import { dwordsOf, firstUnit, isPhysical, Unit } from "../../../isa/registers.ts";
import { describe } from "../../../isa/table.ts";
import type { Target } from "../../../isa/target.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import type { Inst } from "../../../mir/operands.ts";
import { isSmem, isVmem, type Kind } from "./hazard.ts";

/** Is shown every instruction in layout order: a clause runs on into the next block, and a branch ends it. */
export class SoftClause {
  private kind: Kind | undefined = undefined;
  /** Counts the clauses. */
  private number = 0;
  private hasResults = false;
  private isOverwritten = false;
  /** By unit: the last clause that read it, and that wrote it. */
  private readonly read: Int32Array;
  private readonly written: Int32Array;

  static isReplayed = ({ xnack }: Target): boolean => xnack === "on" || xnack === "any";

  constructor(private readonly fn: MachineFunction) {
    this.read = fn.scratch.ints(Unit.Count);
    this.written = fn.scratch.ints(Unit.Count);
  }

  /** Whether a no-op must precede it. `isParted` says that one does already. */
  mustEndBefore(inst: Inst, isParted: boolean): boolean {
    const { fn } = this;
    const info = describe(fn.opcode(inst));
    if (info.traits & Trait.Meta) return false;
    // From GFX10 vector memory instructions form a clause only where `s_clause` says so.
    const kind = isSmem(info) ? isSmem : isVmem(info) && fn.target.maxClauseLength === 0 ? isVmem : undefined;
    const continues = kind === this.kind && !isParted;
    this.kind = kind;
    if (kind === undefined) return false;
    if (!continues) this.start();
    const { hasResults } = this;
    this.add(inst);
    if (!hasResults || !(this.isOverwritten || info.traits & Trait.MayStore)) return false;
    this.start();
    this.add(inst);
    return true;
  }

  private start(): void {
    this.number++;
    this.hasResults = false;
    this.isOverwritten = false;
  }

  private add(inst: Inst): void {
    const { fn, read, written, number } = this;
    for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
      const reg = fn.reg(inst, index);
      if (!fn.isReg(inst, index) || !isPhysical(reg)) continue;
      const isDef = fn.isDef(inst, index);
      this.hasResults ||= isDef;
      for (let unit = firstUnit(reg), end = unit + dwordsOf(reg); unit < end; unit++) {
        (isDef ? written : read)[unit] = number;
        this.isOverwritten ||= read[unit] === written[unit];
      }
    }
  }
}
