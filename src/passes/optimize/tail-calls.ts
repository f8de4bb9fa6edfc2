/**
 * Turns a call that only a return follows into a jump, after the epilogue. The callee then returns to our caller.
 *
 * Needs: selected code in SSA form, before frame indices are resolved. Control flow is structured by then, so every
 * lane that entered the function is at its return.
 */
import { Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { isVirtual, type Reg, sgpr, WHOLE } from "../../isa/registers.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { reads } from "../../mir/physical-operands.ts";
import { frameBase } from "../allocate/frame.ts";

const SI_RETURN = opcode("SI_RETURN");
const SI_TCRETURN = opcode("SI_TCRETURN");
/** The epilogue leaves it alone, and it is the last to take an argument. */
const CALLEE_ADDRESS = sgpr(28, 2);

export function makeTailCalls(fn: MachineFunction): void {
  const { info } = fn;
  if (info.isEntry || !info.hasCalls) return;
  info.hasCalls = false;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (!(fn.traits(inst) & Trait.Call)) continue;
      if (fn.hasFlag(inst, InstFlag.TailCall) && !reads(fn, inst, CALLEE_ADDRESS) && onlyReturnFollows(fn, inst)) {
        jump(fn, inst);
        break;
      }
      info.hasCalls = true;
    }
  }
  info.framePointer = frameBase(info);
}

/** Copies may come between, if they put each result back where the callee left it. */
function onlyReturnFollows(fn: MachineFunction, call: Inst): boolean {
  const origins = new Map<Reg, Reg>();
  let inst = fn.next(call);
  for (; inst !== NO_INST && fn.opcode(inst) === Op.COPY && fn.subReg(inst, 1) === WHOLE; inst = fn.next(inst)) {
    const to = fn.reg(inst, 0);
    const origin = origins.get(fn.reg(inst, 1)) ?? fn.reg(inst, 1);
    if (!isVirtual(to) && to !== origin) return false;
    origins.set(to, origin);
  }
  return inst !== NO_INST && fn.opcode(inst) === SI_RETURN;
}

function jump(fn: MachineFunction, call: Inst): void {
  const b = new Builder(fn).before(call);
  b.copy(CALLEE_ADDRESS, fn.reg(call, 1), fn.subReg(call, 1));
  b.begin(SI_TCRETURN).use(CALLEE_ADDRESS).from(call, 2).imm(0);
  for (let index = 3; index < fn.operandCount(call); index++) if (!fn.isDef(call, index)) b.from(call, index);
  b.end();
  for (let inst = call; inst !== NO_INST; inst = fn.next(inst)) fn.erase(inst);
}
