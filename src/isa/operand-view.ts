/** What the operand rules see of an instruction, so that one rule serves MIR and machine code alike. */
import type { InstructionInfo } from "./instruction-info.ts";
import type { RegClass } from "./register-classes.ts";
import type { Reg, SubReg } from "./registers.ts";
import type { Target } from "./target.ts";

/** Explicit operands by index. One that is neither a register nor an immediate is an address still unknown. */
export interface OperandView {
  /** Set for machine code. Assembly may hold what a compiler must not emit, and has no later pass to tidy it. */
  readonly isAssembly?: boolean;
  /** Physical or virtual; `NO_REG` if the operand is not a register. */
  register(index: number): Reg;
  /** The class of a virtual register, narrowed to the part that the operand names; otherwise `NO_CLASS`. */
  registerClass(index: number): RegClass;
  subRegister(index: number): SubReg;
  isImmediate(index: number): boolean;
  /** The words of an immediate. For an unknown address, `low` is equal only where the addresses are. */
  low(index: number): number;
  high(index: number): number;
}

/** Takes a fault in LLVM's wording, and the operand that it concerns or -1. */
export type Report = (message: string, operand: number) => void;

/** Reports each way in which the operands are more than the processor can take. */
export type Rule = (view: OperandView, info: InstructionInfo, target: Target, report: Report) => void;
