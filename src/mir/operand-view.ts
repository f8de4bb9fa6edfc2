/** Shows a MIR instruction to the operand rules of `src/isa`. */
import type { OperandView } from "../isa/operand-view.ts";
import { NO_CLASS, partClass, type RegClass } from "../isa/register-classes.ts";
import { isVirtual, NO_REG, type Reg, type SubReg, WHOLE } from "../isa/registers.ts";
import type { MachineFunction } from "./function.ts";
import { type Inst, Kind, NO_INST } from "./operands.ts";

export class MirOperandView implements OperandView {
  private inst: Inst = NO_INST;

  constructor(private readonly fn: MachineFunction) {}

  /** One view serves every instruction in turn. */
  of(inst: Inst): this {
    this.inst = inst;
    return this;
  }

  register(index: number): Reg {
    return this.fn.isReg(this.inst, index) ? this.fn.reg(this.inst, index) : NO_REG;
  }

  registerClass(index: number): RegClass {
    const reg = this.register(index);
    return isVirtual(reg) ? partClass(this.fn.regClass(reg), this.subRegister(index)) : NO_CLASS;
  }

  subRegister(index: number): SubReg {
    return isVirtual(this.register(index)) ? this.fn.subReg(this.inst, index) : WHOLE;
  }

  isImmediate(index: number): boolean {
    return this.fn.kind(this.inst, index) === Kind.Immediate;
  }

  low(index: number): number {
    return this.fn.imm(this.inst, index);
  }

  high(index: number): number {
    return this.fn.high(this.inst, index);
  }
}
