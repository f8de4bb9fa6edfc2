/** Traps. Only HSA has a handler for them; elsewhere a trap ends the wave, and a debug trap does nothing. */
import { opcode } from "../../isa/opcodes.ts";
import { sgprClass } from "../../isa/register-classes.ts";
import { M0, NO_REG, type Reg, sgpr, WHOLE } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { RegFlag } from "../../mir/operands.ts";
import { readInput } from "./inputs.ts";
import type { Translator } from "./translator.ts";

const S_TRAP = opcode("S_TRAP");
const END_WAVE = opcode("SI_END_WAVE");

enum TrapId {
  Abort = 2,
  Debug = 3,
}

export function endWave({ b }: Translator): Reg {
  b.begin(END_WAVE).imm(0).end();
  return NO_REG;
}

export function translateTrap(t: Translator): Reg {
  const { b } = t;
  const { target } = t.fn;
  if (target.os !== "amdhsa") {
    endWave(t);
  } else if (target.trapHandlerFindsQueue) {
    b.begin(S_TRAP).imm(TrapId.Abort).end();
    if (target.hasPrivilegedTrapBug) abortByInterrupt(t);
  } else {
    b.copy(sgpr(0, 2), readInput(t, Input.QueuePointer));
    b.begin(S_TRAP).imm(TrapId.Abort).use(sgpr(0, 2), WHOLE, RegFlag.Implicit).end();
  }
  return NO_REG;
}

export function translateDebugTrap({ b, fn }: Translator): Reg {
  if (fn.target.os === "amdhsa") b.begin(S_TRAP).imm(TrapId.Debug).end();
  return NO_REG;
}

const GET_DOORBELL = 128;
const INTERRUPT = 1;
const DOORBELL_ID_MASK = 0x3ff;
const QUEUE_WAVE_ABORT = 0x400;
const FATAL_HALT = 5;

/** Does the handler's work: reports the abort to the queue's doorbell, and halts. */
function abortByInterrupt(t: Translator): void {
  const { b, fn } = t;
  const [doorbell, id] = [fn.newRegOfClass(sgprClass(1)), fn.newRegOfClass(sgprClass(1))];
  b.begin(opcode("S_SENDMSG_RTN_B32")).def(doorbell).imm(GET_DOORBELL).end();
  b.begin(opcode("S_AND_B32")).def(id).use(doorbell).imm(DOORBELL_ID_MASK).end();
  b.begin(opcode("S_OR_B32")).def(M0).use(id).imm(QUEUE_WAVE_ABORT).end();
  b.begin(opcode("S_SENDMSG")).imm(INTERRUPT).end();
  b.begin(opcode("S_SETHALT")).imm(FATAL_HALT).end();
  endWave(t);
}
