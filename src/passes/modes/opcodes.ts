/** The pseudo-instructions that selection leaves for this stage. Whoever makes one sets `info.usesModes`. */
import { type Opcode, opcode } from "../../isa/opcodes.ts";

/** Copies, whose source is computed with helper lanes on, with all lanes of active quads, or with all lanes. */
export const WQM = opcode("WQM");
export const STRICT_WQM = opcode("STRICT_WQM");
export const STRICT_WWM = opcode("STRICT_WWM");
/** The first source in active lanes, and the second in the others. */
export const SET_INACTIVE = opcode("V_SET_INACTIVE_B32");

/** These keep only the lanes of their mask. Demoted lanes go on as helpers. */
export const KILL = opcode("SI_KILL");
export const DEMOTE = opcode("SI_DEMOTE");
/** The lanes that are no helpers: now, and when the shader started. */
export const LIVE_MASK = opcode("SI_LIVE_MASK");
export const INITIAL_LIVE_MASK = opcode("SI_PS_LIVE");
/** Ends the wave if SCC is clear. */
export const END_IF_DEAD = opcode("SI_EARLY_TERMINATE_SCC0");

export const INIT_EXEC = opcode("SI_INIT_EXEC");
export const INIT_EXEC_FROM_INPUT = opcode("SI_INIT_EXEC_FROM_INPUT");

export const isKill = (op: Opcode): boolean => op === KILL || op === DEMOTE;
