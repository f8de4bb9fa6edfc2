/** The instruction table. Rows are built when first asked for. */
import type { InstructionInfo } from "./instruction-info.ts";
import { type Opcode, opcodeName } from "./opcodes.ts";
import type { Target } from "./target.ts";

export function describe(op: Opcode): InstructionInfo {
  throw new Error(`no instruction is named ${opcodeName(op)}`);
}

/** The opcode that MIR calls `name`, if there is one. */
export function findOpcode(_name: string): Opcode | undefined {
  return undefined;
}

/** Whether the processor can encode the instruction. */
export function isAvailable(_op: Opcode, _target: Target): boolean {
  return false;
}
