/** The hardware's branches. */
import { type Opcode, opcode } from "../isa/opcodes.ts";

export const S_BRANCH = opcode("S_BRANCH");
export const S_ENDPGM = opcode("S_ENDPGM");
export const IF_SCC_CLEAR = opcode("S_CBRANCH_SCC0");
export const IF_SCC_SET = opcode("S_CBRANCH_SCC1");
export const IF_NO_LANES = opcode("S_CBRANCH_EXECZ");
export const IF_ANY_LANE = opcode("S_CBRANCH_EXECNZ");
export const IF_VCC_CLEAR = opcode("S_CBRANCH_VCCZ");
export const IF_VCC_SET = opcode("S_CBRANCH_VCCNZ");

/** Neighbours are opposites. */
const CONDITIONAL: readonly Opcode[] = [IF_SCC_CLEAR, IF_SCC_SET, IF_NO_LANES, IF_ANY_LANE, IF_VCC_CLEAR, IF_VCC_SET];

export const isConditionalBranch = (op: Opcode): boolean => CONDITIONAL.includes(op);

export const oppositeBranch = (op: Opcode): Opcode => CONDITIONAL[CONDITIONAL.indexOf(op) ^ 1];
