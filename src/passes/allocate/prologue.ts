/**
 * A callable function's prologue and epilogues. VCC and SCC are free at both.
 *
 * Callers keep values in the lanes that are switched off, in any VGPR, so those that the function writes whatever
 * EXEC is are saved for the whole wave. Callee-saved SGPRs then go in their lanes.
 */
import {
  FRAME_POINTER,
  RETURN_ADDRESS,
  STACK_ALIGNMENT,
  STACK_POINTER,
  stackScale,
} from "../../isa/calling-convention.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import { NO_REG, type Reg, Unit } from "../../isa/registers.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { reads } from "../../mir/physical-operands.ts";
import { alignUp } from "../../support/integers.ts";
import { emitCopy } from "./copies.ts";
import { type Frame, movesStackPointer } from "./frame.ts";
import { accessScratch, largestScratchOffset } from "./scratch.ts";
import { transferLane } from "./spill-access.ts";

const SI_RETURN = opcode("SI_RETURN");
const S_SETPC_B64_RETURN = opcode("S_SETPC_B64_return");
const S_ADD_I32 = opcode("S_ADD_I32");

export function addPrologue(fn: MachineFunction, frame: Frame): void {
  const { info, target } = fn;
  const wholeWave = frame.wholeWaveVgprs;
  const returns = findReturns(fn);
  const holdsResult = (reg: Reg): boolean => returns.some((inst) => reads(fn, inst, reg));
  const ordinary = frame
    .unitsToSave(Unit.Vgpr0, Unit.Count)
    .filter((reg) => !wholeWave.includes(reg) && !holdsResult(reg));
  const end = frame.homesEnd + 4 * (wholeWave.length + ordinary.length);
  info.frameSize = info.hasCalls || info.hasDynamicStack ? alignUp(end, STACK_ALIGNMENT) : end;
  const b = new Builder(fn);
  const moveStack = (bytes: number): void => {
    if (bytes !== 0)
      b.begin(S_ADD_I32)
        .def(STACK_POINTER)
        .use(STACK_POINTER)
        .imm(bytes * stackScale(target))
        .end();
  };

  const transferVectors = (access: Access): void => {
    if (end === frame.homesEnd) return;
    const shift = end > largestScratchOffset(target) ? frame.homesEnd : 0;
    let offset = frame.homesEnd - shift;
    const transfer = (reg: Reg): void => {
      accessScratch(b, access, reg, { descriptor: frame.descriptor, base: STACK_POINTER, index: NO_REG, offset });
      offset += 4;
    };
    moveStack(shift);
    if (wholeWave.length > 0) {
      b.begin(opcode(`S_OR_SAVEEXEC_B${target.waveSize}`))
        .def(target.vcc)
        .imm(-1)
        .end();
      wholeWave.forEach(transfer);
      emitCopy(b, target.exec, target.vcc, NO_REG);
    }
    ordinary.forEach(transfer);
    moveStack(-shift);
  };
  const transferScalars = (access: Access): void => {
    for (const [index, reg] of frame.savedSgprs.entries())
      transferLane(b, frame, access, reg, frame.scalarHomesInLanes + index);
  };

  b.at(fn.entry, fn.first(fn.entry));
  transferVectors(Access.Store);
  transferScalars(Access.Store);
  if (movesStackPointer(info)) {
    emitCopy(b, FRAME_POINTER, STACK_POINTER, NO_REG);
    moveStack(info.frameSize);
  }
  for (const inst of returns) {
    b.before(inst);
    if (movesStackPointer(info)) emitCopy(b, STACK_POINTER, FRAME_POINTER, NO_REG);
    transferScalars(Access.Load);
    transferVectors(Access.Load);
    if (fn.opcode(inst) !== SI_RETURN) continue;
    b.begin(S_SETPC_B64_RETURN).use(RETURN_ADDRESS);
    for (let index = 0; index < fn.operandCount(inst); index++) b.from(inst, index);
    b.end();
    fn.erase(inst);
  }
}

function findReturns(fn: MachineFunction): Inst[] {
  const returns: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    const last = fn.last(block);
    if (last !== NO_INST && fn.traits(last) & Trait.Return) returns.push(last);
  }
  return returns;
}
