/**
 * Finds the loads of global memory that nothing in the program can have written, which the scalar unit may do.
 *
 * Needs: memory operands.
 * Guarantees: a load has `Access.NoClobber` only if no path from the entry to it may write its memory.
 *
 * What has been written is a set of bits, onto which the objects are folded. The workgroup's other waves may take
 * other paths, so after a barrier or a fence, whatever precedes any of those counts as written. Synchronizing beyond
 * the workgroup writes everything.
 */
import { AtomicOrdering } from "../../ir/instructions.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { type Block, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { intrinsicName, isIntrinsicOpcode } from "../../mir/queries.ts";
import { SyncScope, scopeNamed, scopeOfOperand } from "../../mir/sync-scopes.ts";
import { isDataShare } from "../pointers.ts";

const EVERYTHING = 0x7fffffff;
const SYNCHRONIZED = ~EVERYTHING;

/** Intrinsics whose effects stay clear of global memory. */
const HARMLESS = /\.(sched|iglp|ds\.(?!gws|ordered)|exp|kill|wqm|live|init|s\.(set|get|mem|sleep|nop|wait|sendmsg))/;

const objectBits = ({ object }: MemoryAccess): number => (object === 0 ? EVERYTHING : 1 << (Math.abs(object) % 31));

const synchronizing = (fn: MachineFunction, inst: Inst, scope: string): number =>
  SYNCHRONIZED | (scopeNamed(scope, fn.position(inst)) > SyncScope.Workgroup ? EVERYTHING : 0);

function writtenBy(fn: MachineFunction, inst: Inst): number {
  const opcode = fn.opcode(inst);
  if (opcode === Op.G_FENCE) return synchronizing(fn, inst, scopeOfOperand(fn, fn.imm(inst, 1)));
  const access = fn.memory(inst);
  if (!access) {
    const name = isIntrinsicOpcode(opcode) ? intrinsicName(fn, inst) : "";
    return HARMLESS.test(name) ? 0 : SYNCHRONIZED | (name.includes(".barrier") ? 0 : EVERYTHING);
  }
  const isOrdered = access.ordering > AtomicOrdering.Monotonic;
  if (isDataShare(access.addressSpace) || access.addressSpace === AddressSpace.Private)
    return isOrdered ? SYNCHRONIZED : 0;
  return (isOrdered ? synchronizing(fn, inst, access.scope) : 0) | (access.is(Access.Store) ? objectBits(access) : 0);
}

export function markUnwrittenLoads(fn: MachineFunction): void {
  if (!fn.info.isEntry) return;
  // Pairs of an instruction and what its block has written by then.
  const loads: number[] = [];
  const releases: number[] = [];
  const atStart = fn.scratch.ints(fn.blocks.length);
  const atEnd = fn.scratch.ints(fn.blocks.length);
  const pending: Block[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    let written = 0;
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const traits = fn.traits(inst);
      if (!(traits & (Trait.MayLoad | Trait.MayStore | Trait.SideEffects | Trait.Call)) || traits & Trait.Terminator)
        continue;
      const own = writtenBy(fn, inst);
      written |= own;
      if (own & SYNCHRONIZED) releases.push(inst, written);
      if (fn.opcode(inst) !== Op.G_LOAD) continue;
      const access = fn.memory(inst) as MemoryAccess;
      const isCandidate = access.addressSpace === AddressSpace.Global && !access.is(Access.Invariant);
      if (isCandidate && access.isSimple && !(written & objectBits(access))) loads.push(inst, written);
    }
    atEnd[block] = written;
    if (written !== 0) pending.push(block);
  }
  if (loads.length === 0) return;
  for (let block = pending.pop(); block !== undefined; block = pending.pop()) {
    for (const successor of fn.successors(block)) {
      atStart[successor] |= atEnd[block];
      if (atEnd[block] & ~atEnd[successor]) pending.push(successor);
      atEnd[successor] |= atEnd[block];
    }
  }
  const writtenAt = (pairs: number[], at: number): number => atStart[fn.blockOf(pairs[at] as Inst)] | pairs[at + 1];
  let released = 0;
  for (let at = 0; at < releases.length; at += 2) released |= writtenAt(releases, at);
  for (let at = 0; at < loads.length; at += 2) {
    const written = writtenAt(loads, at);
    const access = (fn.memory(loads[at] as Inst) as MemoryAccess).copy();
    if ((written & SYNCHRONIZED ? written | released : written) & objectBits(access)) continue;
    access.flags |= Access.NoClobber;
    fn.setMemory(loads[at] as Inst, access);
  }
}
