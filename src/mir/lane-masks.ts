/** The scalar instructions on lane masks, whose width follows the wave size. */
import { type Opcode, opcode } from "../isa/opcodes.ts";
import { type RegClass, scalarClass, withoutExec, withoutM0 } from "../isa/register-classes.ts";
import type { Target } from "../isa/target.ts";

/** An edge of the graph that lanes take and the wave does not. It is a terminator that emits no code. */
export const LANE_EDGE = opcode("SI_LANE_EDGE");
/** Repeats a waterfall loop while any lane is on. */
export const WATERFALL_LOOP = opcode("SI_WATERFALL_LOOP");

export interface MaskOpcodes {
  readonly regClass: RegClass;
  readonly move: Opcode;
  readonly and: Opcode;
  /** The first source, less the lanes of the second. */
  readonly andNot: Opcode;
  readonly or: Opcode;
  readonly orNot: Opcode;
  readonly xor: Opcode;
  readonly wholeQuads: Opcode;
  readonly andTerminator: Opcode;
  readonly andNotTerminator: Opcode;
  readonly xorTerminator: Opcode;
  readonly moveTerminator: Opcode;
  /** These give the old EXEC, and combine it with their source. */
  readonly saveAnd: Opcode;
  readonly saveAndNot: Opcode;
  readonly saveOr: Opcode;
}

function opcodesFor(bits: number): MaskOpcodes {
  const named = (name: string, suffix = ""): Opcode => opcode(`S_${name}_B${bits}${suffix}`);
  return {
    regClass: withoutM0(withoutExec(scalarClass(bits / 32))),
    move: named("MOV"),
    and: named("AND"),
    andNot: named("ANDN2"),
    or: named("OR"),
    orNot: named("ORN2"),
    xor: named("XOR"),
    wholeQuads: named("WQM"),
    andTerminator: named("AND", "_term"),
    andNotTerminator: named("ANDN2", "_term"),
    xorTerminator: named("XOR", "_term"),
    moveTerminator: named("MOV", "_term"),
    saveAnd: named("AND_SAVEEXEC"),
    saveAndNot: named("ANDN1_SAVEEXEC"),
    saveOr: named("OR_SAVEEXEC"),
  };
}

const WAVE32 = opcodesFor(32);
const WAVE64 = opcodesFor(64);

export const maskOpcodes = (target: Target): MaskOpcodes => (target.waveSize === 32 ? WAVE32 : WAVE64);
