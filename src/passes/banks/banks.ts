/**
 * Decides which values live in scalar registers and which in vector registers.
 *
 * Needs: legal types; structured control flow, so that uniformity is exact.
 * Guarantees: every generic register has a bank. An instruction with scalar results has scalar operands, unless it
 * reads lanes by nature. Operands that the hardware takes only from scalar registers are there.
 *
 * A value is scalar if it is uniform, the scalar unit has the operation, and its operands are scalar. Phis start
 * out scalar, and a vector operand that arrives late demotes them and whatever depends on them.
 */

import { analyzeUniformity } from "../../analysis/uniformity.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { classFiles, NO_CLASS } from "../../isa/register-classes.ts";
import { File, fileOf, isPhysical, isVirtual, type Reg } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { type MachineFunction, Property } from "../../mir/function.ts";
import { Bank, type Inst, NO_BLOCK, NO_INST, NO_USE } from "../../mir/operands.ts";
import { NO_TYPE, s1 } from "../../mir/types.ts";
import { RuleBook } from "../select/rule-book.ts";
import { selectorOf } from "../select/selectors.ts";
import { Crossings, isPromisedScalar } from "./crossings.ts";

export function assignBanks(fn: MachineFunction): void {
  const divergent = analyzeUniformity(fn);
  new Assignment(fn, divergent).run();
  new Crossings(fn, divergent).run();
  fn.properties |= Property.BanksAssigned | Property.LooseSources;
}

class Assignment {
  private readonly rules: RuleBook;

  constructor(
    private readonly fn: MachineFunction,
    private readonly divergent: Uint8Array,
  ) {
    this.rules = RuleBook.of(fn.target);
  }

  run(): void {
    const { fn } = this;
    const pending: Inst[] = [];
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        this.place(inst, this.isScalar(inst));
        if (fn.opcode(inst) === Op.G_PHI) pending.push(inst);
      }
    }
    for (let inst = pending.pop(); inst !== undefined; inst = pending.pop()) {
      const results = fn.defCount(inst);
      if (results === 0 || !isVirtual(fn.reg(inst, 0)) || fn.bank(fn.reg(inst, 0)) !== Bank.Sgpr || this.isScalar(inst))
        continue;
      this.place(inst, false);
      for (let index = 0; index < results; index++) {
        for (let use = fn.firstUse(fn.reg(inst, index)); use !== NO_USE; use = fn.nextUse(use))
          pending.push(fn.user(use));
      }
    }
  }

  private place(inst: Inst, isScalar: boolean): void {
    const { fn } = this;
    for (let index = fn.defCount(inst) - 1; index >= 0; index--) {
      const reg = fn.reg(inst, index);
      if (!isVirtual(reg) || fn.type(reg) === NO_TYPE) continue;
      fn.setBank(reg, isScalar ? Bank.Sgpr : fn.type(reg) === s1 ? Bank.Vcc : Bank.Vgpr);
    }
  }

  /** Whether its results go in scalar registers. */
  private isScalar(inst: Inst): boolean {
    const { fn } = this;
    if (fn.defCount(inst) === 0 || !isVirtual(fn.reg(inst, 0))) return false;
    const result = fn.reg(inst, 0);
    const opcode = fn.opcode(inst);
    if (opcode === Op.COPY) return !this.divergent[result] && !isInVectorUnit(fn, fn.reg(inst, 1));
    if (!(fn.traits(inst) & Trait.Generic)) {
      const regClass = describe(opcode).operands[0]?.regClass ?? NO_CLASS;
      return classFiles(regClass) === File.Scalar && fn.type(result) !== s1;
    }
    const selector = selectorOf(fn, inst);
    if (selector?.hasScalarResults) return true;
    if (this.divergent[result]) return false;
    if (isPromisedScalar(fn, inst)) return true;
    for (let index = fn.operandCount(inst) - 1; index > 0; index--) {
      if (!fn.isUse(inst, index) || !isInVectorUnit(fn, fn.reg(inst, index))) continue;
      if (!selector?.scalarOperands?.(fn, inst).includes(index)) return false;
    }
    return selector?.isScalar ? selector.isScalar(fn, inst) : this.rules.hasScalarRule(fn, inst);
  }
}

/** Whether it is a vector register, or a lane mask that may mix zeros and ones. */
function isInVectorUnit(fn: MachineFunction, reg: Reg): boolean {
  if (!isVirtual(reg)) return isPhysical(reg) && fileOf(reg) !== File.Scalar;
  return fn.bank(reg) > Bank.Sgpr || classFiles(fn.regClass(reg)) > File.Scalar;
}
