/** For selectors that set an instruction's operands from an intrinsic's arguments. */
import { Role } from "../../isa/instruction-info.ts";
import type { Opcode } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import { Bank, type Inst } from "../../mir/operands.ts";
import { immediateOperand, skipCopies } from "../../mir/queries.ts";
import { dwordCount } from "../../mir/types.ts";
import type { Selection, Selector } from "./selection.ts";

/** The call that is being selected. */
export class Call {
  readonly result: Reg;
  private readonly first: number;

  constructor(
    private readonly s: Selection,
    readonly inst: Inst,
  ) {
    this.result = s.fn.reg(inst, 0);
    this.first = s.fn.defCount(inst) + 1;
  }

  reg(argument: number): Reg {
    return skipCopies(this.s.fn, this.s.fn.reg(this.inst, this.first + argument));
  }

  immediate(argument: number): number {
    return immediateOperand(this.s.fn, this.inst, this.first + argument);
  }

  flag(argument: number): number {
    return this.immediate(argument) & 1;
  }

  /** An argument that the program promises to be uniform. */
  scalar(argument: number): Reg {
    return uniform(this.s, this.reg(argument));
  }

  /** Builds `op` from the operands that `with` gave. False if the processor has no such instruction. */
  emit(op: Opcode | string | undefined, result: Reg = this.result): boolean {
    const { s } = this;
    const found = typeof op === "string" ? opcodeFor(op, s.fn.target) : op;
    if (found !== undefined) s.with(Role.Vdst, result).with(Role.Sdst, result).emit(found, s.fn.memory(this.inst));
    return found !== undefined;
  }
}

/** A value that is the same in all lanes, in scalar registers. */
export function uniform(s: Selection, reg: Reg): Reg {
  if (s.isScalar(reg)) return reg;
  const first = s.temporary(Bank.Sgpr, dwordCount(s.fn.type(reg)));
  s.transfer(first, reg);
  return first;
}

/** `build` returns false if the processor has no such instruction. */
export const selector = (build: (s: Selection, call: Call) => boolean, hasScalarResults = false): Selector => ({
  hasScalarResults,
  select: (s, inst) => build(s, new Call(s, inst)),
});
