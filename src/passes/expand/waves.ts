/**
 * Expands the operations of a whole wave that need loops: reductions, and global wave sync that has to be retried.
 *
 * Needs: SSA form.
 */

import { analyzeUniformity } from "../../analysis/uniformity.ts";
import { Op } from "../../isa/opcodes.ts";
import { HardwareRegister, packHwreg } from "../../isa/packed-fields.ts";
import type { Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST, Predicate } from "../../mir/operands.ts";
import { constantDefinition, intrinsicName } from "../../mir/queries.ts";
import { s1, s32, scalar, type Type } from "../../mir/types.ts";
import { Rewriter } from "../rewrite.ts";
import { getRegister, setRegister } from "../translate/hardware-state.ts";
import { buildLoop } from "./loops.ts";

const REDUCTION = "llvm.amdgcn.wave.reduce.";
/** Those for which meeting a value twice changes nothing. */
const IDEMPOTENT: Readonly<Record<string, Op>> = {
  umin: Op.G_UMIN,
  umax: Op.G_UMAX,
  min: Op.G_SMIN,
  max: Op.G_SMAX,
  and: Op.G_AND,
  or: Op.G_OR,
};
const ACCUMULATING: Readonly<Record<string, Op>> = { add: Op.G_ADD, sub: Op.G_SUB, xor: Op.G_XOR };

const MEMORY_VIOLATION = packHwreg(HardwareRegister.TrapStatus, 8, 1);

export function expandWaveOperations(fn: MachineFunction): void {
  if (!fn.info.hasWaveLoops) return;
  const b = new Rewriter(fn);
  const divergent = analyzeUniformity(fn);
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    for (let inst = fn.last(block), previous = inst; inst !== NO_INST; inst = previous) {
      previous = fn.previous(inst);
      const opcode = fn.opcode(inst);
      if (opcode !== Op.G_INTRINSIC_CONVERGENT && opcode !== Op.G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS) continue;
      const name = intrinsicName(fn, inst);
      if (name.includes(".ds.gws.") && !fn.target.replaysWaveSync) retry(b.before(inst), inst);
      if (!name.startsWith(REDUCTION)) continue;
      const value = fn.reg(inst, 2);
      // Elsewhere, uniformity is only an estimate at this stage.
      const isSettled = fn.blockOf(fn.definition(value)) === fn.entry || constantDefinition(fn, value) !== NO_INST;
      const isUniform = isSettled && divergent[value] === 0;
      fn.replaceUses(fn.reg(inst, 0), reduce(b.before(inst), name.slice(REDUCTION.length), value, isUniform));
      fn.erase(inst);
    }
  }
}

function across(b: GenericBuilder, name: string, type: Type, ...sources: Reg[]): Reg {
  b.define(Op.G_INTRINSIC_CONVERGENT, type).named(Kind.Intrinsic, `llvm.amdgcn.${name}`);
  for (const source of sources) b.use(source);
  return b.value();
}

function reduce(b: GenericBuilder, name: string, value: Reg, isUniform: boolean): Reg {
  const type = b.fn.type(value);
  const mask = scalar(b.fn.target.waveSize);
  const firstOf = (lanes: Reg): Reg =>
    across(b, "readlane", type, value, b.resize(b.unary(Op.G_CTTZ_ZERO_UNDEF, lanes), s32));
  let result = value;
  const idempotent: Op | undefined = IDEMPOTENT[name];
  if (idempotent === undefined) {
    buildLoop(b, [across(b, "ballot", mask, b.constant(s1, 1)), b.constant(type, 0)], ([lanes, total]) => {
      const rest = b.and(lanes, b.withConstant(Op.G_ADD, lanes, -1));
      result = b.binary(ACCUMULATING[name], total, firstOf(lanes));
      return [[rest, result], b.compareWith(Predicate.Eq, rest, 0)];
    });
  } else if (!isUniform) {
    // Only lanes that would change the result are visited. If there is none, what is read is not used.
    buildLoop(b, [across(b, "readfirstlane", type, value)], ([best]) => {
      const better = across(b, "ballot", mask, b.compare(Predicate.Ne, b.binary(idempotent, best, value), best));
      result = best;
      return [[b.binary(idempotent, best, firstOf(better))], b.compareWith(Predicate.Eq, better, 0)];
    });
  }
  return result;
}

/** An operation that meets a context switch does nothing, and reports a memory violation. */
function retry(b: GenericBuilder, inst: Inst): void {
  const { fn } = b;
  const zero = b.constant(s32, 0);
  buildLoop(b.after(inst), [], () => {
    setRegister(b, MEMORY_VIOLATION, zero);
    fn.moveBefore(inst, b.block, NO_INST);
    return [[], b.compareWith(Predicate.Eq, getRegister(b, MEMORY_VIOLATION), 0)];
  });
}
