/** What a processor asks of an instruction's operands. The assembler, the verifier and operand folding all ask here. */
import type { InstructionInfo, OperandInfo } from "./instruction-info.ts";
import type { OperandView, Report } from "./operand-view.ts";
import { classContains, type RegClass, scalarClass, withoutExec } from "./register-classes.ts";
import { EXEC } from "./registers.ts";
import type { Target } from "./target.ts";

/** The registers that an operand takes in the target's wave size. */
export function operandClass({ regClass, isLaneMask }: OperandInfo, target: Target): RegClass {
  if (!isLaneMask || target.waveSize === 64) return regClass;
  return classContains(regClass, EXEC) ? scalarClass(1) : withoutExec(scalarClass(1));
}

/** Reports the faults that remain when each operand is in its class. */
export function checkOperands(view: OperandView, info: InstructionInfo, target: Target, report: Report): void {
  info.row.rule?.(view, info, target, report);
}
