/** Helper lanes, and the mask of the lanes that are not helpers, which kills update. */

import { controlFlow } from "../../analysis/control-flow.ts";
import { CallingConvention } from "../../ir/attributes.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { isVirtual, SCC } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { S_ENDPGM } from "../../mir/branches.ts";
import { isDead } from "../../mir/dead-code.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Block, type Inst, InstFlag, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { reads } from "../../mir/physical-operands.ts";
import { byteTable } from "../../support/tables.ts";
import { Known, type Mask, type MaskBuilder } from "../masks/algebra.ts";
import { runUpdates, type Update } from "../masks/variables.ts";
import { markMode, preserveScc } from "./marks.ts";
import { DEMOTE, END_IF_DEAD, INITIAL_LIVE_MASK, isKill, LIVE_MASK } from "./opcodes.ts";

/** `lastNeed` is the last instruction in the layout that needs helper lanes, if any does. */
export function placeHelperLanes(b: MaskBuilder, lastNeed: Inst): void {
  const { fn, op, exec } = b;
  const isOnEveryPath = blocksOnEveryPath(fn);
  const end = lastNeed === NO_INST ? NO_INST : endOfHelpers(fn, lastNeed, isOnEveryPath);
  const atStart = (): MaskBuilder => b.at(fn.entry, fn.first(fn.entry));
  const updates: Update[] = [];
  // Kills that nothing after them needs the mask for.
  const lastKills: Inst[] = [];
  let initial: Mask;
  const use = (inst: Inst, apply: (live: Mask) => Mask | undefined): void => {
    for (const kill of lastKills.splice(0)) use(kill, (live) => lowerKill(b, kill, live, false));
    const update = (live: Mask): Mask => {
      b.before(inst);
      return apply(live) ?? live;
    };
    updates.push({ block: fn.blockOf(inst), apply: update });
  };

  let hasHelpers = lastNeed !== NO_INST;
  const visit = (block: Block, inst: Inst, code: Opcode): void => {
    if (inst === end) {
      hasHelpers = false;
      if (code !== S_ENDPGM) use(inst, (live) => void preserveScc(b, b.emit(op.and, exec.reg, exec, live)));
    }
    const isAmongHelpers = hasHelpers;
    if (code === LIVE_MASK || code === INITIAL_LIVE_MASK) {
      use(inst, (live) => {
        b.copy(fn.reg(inst, 0), (code === LIVE_MASK ? live : initial).reg);
        fn.erase(inst);
        return live;
      });
    } else if (isKill(code)) {
      if (!hasHelpers && isOnEveryPath[block]) lastKills.push(inst);
      else use(inst, (live) => lowerKill(b, inst, live, isAmongHelpers));
    } else if (hasHelpers && isVisible(fn, inst)) {
      use(inst, (live) => {
        fn.addReg(inst, live.reg, RegFlag.Implicit);
        markMode(b, inst, InstFlag.WithoutHelpers);
        return live;
      });
    }
  };
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const code = fn.opcode(inst);
      const matters = inst === end || code === LIVE_MASK || code === INITIAL_LIVE_MASK || isKill(code);
      if (matters || (hasHelpers && isVisible(fn, inst))) visit(block, inst, code);
    }
  }

  if (lastNeed !== NO_INST) atStart().emit(op.wholeQuads, exec.reg, exec);
  if (updates.length > 0) {
    initial = atStart().compute(op.move, exec);
    runUpdates(b, [{ block: fn.entry, apply: () => initial }, ...updates]);
  }
  for (const kill of lastKills) lowerKill(b.before(kill), kill, undefined, false);
}

/** By block: whether the wave runs it exactly once, with no lanes waiting. */
function blocksOnEveryPath(fn: MachineFunction): Uint8Array {
  const result = byteTable(fn.blocks.length);
  if (fn.entry === fn.lastBlock) return result.fill(1);
  const { order, graph, loops } = controlFlow(fn);
  for (let node = 0, reach = 0; node < order.length; node++) {
    if (reach <= node && loops.depth[node] === 0) result[order[node]] = 1;
    for (let index = 0; index < graph.successors.count(node); index++) {
      reach = Math.max(reach, graph.successors.at(node, index));
    }
  }
  return result;
}

/** The first instruction that runs without helpers. A switch is a barrier to the scheduler, so it comes late. */
function endOfHelpers(fn: MachineFunction, lastNeed: Inst, isOnEveryPath: Uint8Array): Inst {
  let block: Block = fn.blockOf(lastNeed);
  let inst = fn.next(lastNeed);
  while (!isOnEveryPath[block] || inst === NO_INST) {
    block = fn.nextBlock(block);
    if (block === NO_BLOCK) return NO_INST;
    const { execRestore } = fn.blocks[block];
    inst = execRestore === NO_INST ? fn.firstNonPhi(block) : fn.next(execRestore);
  }
  while (fn.next(inst) !== NO_INST && isIndifferent(fn, inst)) inst = fn.next(inst);
  return reads(fn, inst, SCC) && fn.previous(inst) !== lastNeed ? fn.previous(inst) : inst;
}

/** Whether helper lanes may run the instruction although nothing needs them to. */
function isIndifferent(fn: MachineFunction, inst: Inst): boolean {
  const { traits, format, opcode } = describe(fn.opcode(inst));
  if (traits & (Trait.Terminator | Trait.SideEffects | Trait.Call | Trait.MayStore | Trait.Dpp)) return false;
  if (traits & Trait.MayLoad) return format === Format.Smem;
  // A lane mask that becomes a number, as in a ballot, would show them.
  const isScalar = traits & Trait.Salu || opcode === Op.COPY;
  for (let index = 0; index < fn.operandCount(inst); index++) {
    if (!fn.isReg(inst, index) || fn.regFlags(inst, index) & RegFlag.Implicit) continue;
    const reg = fn.reg(inst, index);
    if (reg === fn.target.exec || (isScalar && isVirtual(reg) && fn.bank(reg) === Bank.Vcc)) return false;
  }
  return !(traits & Trait.Convergent) || fn.bank(fn.reg(inst, 0)) === Bank.Vcc;
}

/** Whether others could see that a helper lane ran it. */
function isVisible(fn: MachineFunction, inst: Inst): boolean {
  const { traits, format } = describe(fn.opcode(inst));
  if (!(traits & Trait.MayStore) || format === Format.Pseudo || traits & (Trait.Salu | Trait.Sampler)) return false;
  // The lanes of a quad may exchange values through LDS.
  const space = fn.memory(inst)?.addressSpace;
  return space !== AddressSpace.Private && space !== AddressSpace.Local;
}

/** Returns the new mask of live lanes. Without `live`, those are just the active lanes. */
function lowerKill(b: MaskBuilder, kill: Inst, live: Mask | undefined, hasHelpers: boolean): Mask | undefined {
  const { fn, op, exec } = b;
  const kept = b.read(fn.reg(kill, 0));
  const source = fn.definition(fn.reg(kill, 0));
  let result = live;
  if (kept.known !== Known.AllLanes && kept.known !== Known.Undefined) {
    if (live) result = b.compute(op.andNot, live, b.activeWhere(kept, false));
    else b.emit(op.and, exec.reg, exec, kept);
    // A geometry shader has messages to send even if no lane is left.
    if (fn.info.callingConvention !== CallingConvention.Geometry) {
      const test = fn.previous(kill);
      fn.setRegFlags(test, fn.operandCount(test) - 1, RegFlag.Implicit);
      b.begin(END_IF_DEAD).end();
    }
    if (result) {
      const keepsHelpers = hasHelpers && fn.opcode(kill) === DEMOTE;
      b.emit(op.and, exec.reg, exec, keepsHelpers ? b.compute(op.wholeQuads, result) : kept);
    }
  }
  fn.erase(kill);
  if (isDead(fn, source)) fn.erase(source);
  return result;
}
