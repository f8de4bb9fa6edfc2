/**
 * Which values may differ between the active lanes of a wave.
 *
 * Divergence starts at per-lane sources and spreads in three ways: to the users of a value; from a branch to
 * the phis of the blocks where lanes wait; and to the uses outside a loop of what it computes, if lanes leave
 * it at different times.
 *
 * Needs generic MIR in SSA form. The result is exact from the structurizer on, and an estimate before it.
 */

import { AddressSpace } from "../ir/types.ts";
import { Trait } from "../isa/instruction-info.ts";
import { Op, opcode } from "../isa/opcodes.ts";
import { classFiles } from "../isa/register-classes.ts";
import { File, fileOf, isPhysical, isVirtual, type Reg } from "../isa/registers.ts";
import type { MachineFunction } from "../mir/function.ts";
import { Access } from "../mir/memory.ts";
import { Bank, type Block, type Inst, Kind, NO_BLOCK, NO_INST, NO_USE, type Use } from "../mir/operands.ts";
import { s1 } from "../mir/types.ts";
import { NO_NODE } from "../support/graph.ts";
import { memoizedByName } from "../support/memo.ts";
import { byteTable } from "../support/tables.ts";
import { controlFlow } from "./control-flow.ts";
import { Reconvergence } from "./reconvergence.ts";

/** A branch on a lane mask: its operands are those of `G_BRCOND`. */
export const DIVERGENT_BRANCH = opcode("SI_NON_UNIFORM_BRCOND_PSEUDO");

/** By virtual register: 1 if it is divergent. */
export function analyzeUniformity(fn: MachineFunction): Uint8Array {
  return new Divergence(fn).divergent;
}

/** The block in which an operand is read. A phi reads at the end of a predecessor. */
export function blockOfUse(fn: MachineFunction, use: Use): Block {
  const user = fn.user(use);
  return fn.isPhi(user) ? fn.blockOperand(user, fn.useIndex(use) + 1) : fn.blockOf(user);
}

const PER_LANE_INTRINSIC = new RegExp(
  `^llvm\\.(amdgcn\\.(${[
    "workitem\\.id|mbcnt|ps\\.live|live\\.mask|inverse\\.ballot|set\\.inactive|writelane",
    "interp|lds\\.(param|direct)\\.load|global\\.load\\.tr",
    "mov\\.dpp|update\\.dpp|permlanex?16|ds\\.(swizzle|b?permute|ordered|bvh|(add|sub)\\.gs)",
    "s?mfmac?|s?wmmac?|.*atomic",
  ].join("|")})|r600\\.read\\.tidig)`,
);
const UNIFORM_INTRINSIC = /^llvm\.amdgcn\.(readfirstlane|readlane|ballot|icmp|fcmp|s\.(wqm|quadmask|bitreplicate))\b/;

const isPerLaneName = memoizedByName((name) => PER_LANE_INTRINSIC.test(name));
const isUniformName = memoizedByName((name) => UNIFORM_INTRINSIC.test(name));

function isIntrinsic(fn: MachineFunction, inst: Inst, isNamed: (name: string) => boolean): boolean {
  const op = fn.opcode(inst);
  if (op < Op.G_INTRINSIC || op > Op.G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS) return false;
  const index = fn.defCount(inst);
  return fn.kind(inst, index) === Kind.Intrinsic && isNamed(fn.nameOperand(inst, index));
}

/** Whether its results differ between lanes even if its operands do not. */
function isPerLane(fn: MachineFunction, inst: Inst): boolean {
  const op = fn.opcode(inst);
  if (op === Op.COPY) {
    const source = fn.reg(inst, 1);
    return isPhysical(source) && (fileOf(source) !== File.Scalar || isLaneMask(fn, fn.reg(inst, 0)));
  }
  const access = fn.memory(inst);
  // As in LLVM's MIR, a scalar buffer load's memory operand names no address space.
  if (access !== undefined && (op < Op.G_AMDGPU_S_BUFFER_LOAD || op > Op.G_AMDGPU_S_BUFFER_LOAD_SSHORT)) {
    const space = access.addressSpace;
    if (access.is(Access.Store) || space === AddressSpace.Private || space === AddressSpace.Flat) return true;
  }
  if (op >= Op.Count) return fn.operandCount(inst) > 0 && fn.isDef(inst, 0) && isLaneMask(fn, fn.reg(inst, 0));
  return (fn.traits(inst) & (Trait.Atomic | Trait.Call)) !== 0 || isIntrinsic(fn, inst, isPerLaneName);
}

const isLaneMask = (fn: MachineFunction, reg: Reg): boolean => isVirtual(reg) && fn.type(reg) === s1;

export class Divergence {
  readonly divergent: Uint8Array;
  /** The registers that are used after a loop which lanes leave at different times. May hold repeats. */
  readonly escapes: Reg[] = [];
  /** Absent if no branch is divergent. */
  reconvergence: Reconvergence | undefined = undefined;
  private readonly worklist: Reg[] = [];
  /** By `Inst`: divergence has spread to it. */
  private readonly reached: Int32Array;
  private joinsSeen = 0;
  /** Loops that lanes leave at different times, and whose values are yet to be marked. */
  private readonly raggedLoops: number[] = [];
  private readonly markedLoops = new Set<number>();

  constructor(private readonly fn: MachineFunction) {
    this.divergent = byteTable(fn.regLimit);
    this.reached = fn.scratch.ints(fn.instLimit);
    this.run();
  }

  private run(): void {
    const { fn, worklist, raggedLoops, reached } = this;
    for (let reg = 1 as Reg; reg < fn.regLimit; reg++) {
      if (fn.bank(reg) > Bank.Sgpr || classFiles(fn.regClass(reg)) > File.Scalar) this.mark(reg);
    }
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        if (fn.opcode(inst) === DIVERGENT_BRANCH || isPerLane(fn, inst)) this.spreadTo(inst);
      }
    }
    while (worklist.length + raggedLoops.length > 0) {
      while (worklist.length > 0) {
        const reg = worklist.pop() as Reg;
        for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
          if (!reached[fn.user(use)]) this.spreadTo(fn.user(use));
        }
      }
      // Inner loops first, which the outer ones then skip.
      for (const loop of raggedLoops.splice(0).sort((a, b) => b - a)) this.markEscapes(loop);
    }
  }

  private mark(reg: Reg): void {
    if (!isVirtual(reg) || this.divergent[reg]) return;
    this.divergent[reg] = 1;
    this.worklist.push(reg);
  }

  private spreadTo(inst: Inst): void {
    const { fn } = this;
    const op = fn.opcode(inst);
    this.reached[inst] = 1;
    if (op === Op.G_BRCOND || op === DIVERGENT_BRANCH) this.divergeAt(fn.blockOf(inst));
    if (isIntrinsic(fn, inst, isUniformName)) return;
    if (fn.memory(inst)?.is(Access.Uniform) && !isPerLane(fn, inst)) return;
    const count = fn.operandCount(inst);
    for (let index = 0; index < count && fn.isDef(inst, index); index++) this.mark(fn.reg(inst, index));
  }

  private divergeAt(block: Block): void {
    const { fn } = this;
    if (fn.successors(block).length < 2) return;
    const flow = controlFlow(fn);
    this.reconvergence ??= new Reconvergence(flow);
    this.reconvergence.diverge(flow.position[block]);
    const { joins } = this.reconvergence;
    while (this.joinsSeen < joins.length) {
      const node = joins[this.joinsSeen++];
      for (let phi = fn.first(flow.order[node]); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
        this.mark(fn.reg(phi, 0));
      }
      const loop = flow.dominators.isReachable(node) ? flow.loopBefore(node) : NO_NODE;
      if (loop !== NO_NODE) this.raggedLoops.push(loop);
    }
  }

  private markEscapes(loop: number): void {
    const { fn, markedLoops, escapes } = this;
    const { order, position, loops } = controlFlow(fn);
    const end = loops.end[loop];
    for (let node = loop; node <= end; node++) {
      if (loops.isHeader(node) && markedLoops.has(node)) {
        node = loops.end[node];
        continue;
      }
      for (let inst = fn.first(order[node]); inst !== NO_INST; inst = fn.next(inst)) {
        for (let index = fn.defCount(inst) - 1; index >= 0; index--) {
          const reg = fn.reg(inst, index);
          if (!isVirtual(reg)) continue;
          for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
            if (position[blockOfUse(fn, use)] <= end) continue;
            if (escapes.at(-1) !== reg) escapes.push(reg);
            if (!isConstant(fn, inst)) this.spreadTo(fn.user(use));
          }
        }
      }
    }
    markedLoops.add(loop);
  }
}

/** Whether it is a generic instruction with the same result wherever it runs. */
export function isConstant(fn: MachineFunction, inst: Inst): boolean {
  const op = fn.opcode(inst);
  return op === Op.G_CONSTANT || op === Op.G_FCONSTANT || op === Op.G_IMPLICIT_DEF;
}
