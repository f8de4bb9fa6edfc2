/**
 * Finds the loads of global memory that nothing in the program can have written, which the scalar unit may do.
 *
 * Needs: memory operands.
 * Guarantees: a load has `Access.NoClobber` only if no path from the entry to it may write its memory.
 *
 * What has been written is a set of 32 bits, onto which the objects are folded. Every wave meets the same barriers, so a
 * store that one of those publishes lies on such a path too. Acquiring in any other way writes everything.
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

const EVERYTHING = -1;

/** Intrinsics whose effects stay clear of global memory. */
const HARMLESS = /\.(barrier|sched|iglp|ds|exp|kill|wqm|live|init|s\.(set|get|mem|sleep|nop|wait|sendmsg))/;

const objectBits = ({ object }: MemoryAccess): number => (object === 0 ? EVERYTHING : 1 << object);

const isBeyondWorkgroup = (fn: MachineFunction, inst: Inst, scope: string): boolean =>
  scopeNamed(scope, fn.position(inst)) > SyncScope.Workgroup;

function writtenBy(fn: MachineFunction, inst: Inst): number {
  const traits = fn.traits(inst);
  if (!(traits & (Trait.MayLoad | Trait.MayStore | Trait.SideEffects | Trait.Call)) || traits & Trait.Terminator)
    return 0;
  const opcode = fn.opcode(inst);
  if (opcode === Op.G_FENCE) return isBeyondWorkgroup(fn, inst, scopeOfOperand(fn.imm(inst, 1))) ? EVERYTHING : 0;
  const access = fn.memory(inst);
  if (!access) return isIntrinsicOpcode(opcode) && HARMLESS.test(intrinsicName(fn, inst)) ? 0 : EVERYTHING;
  // What it acquires may have been stored on another path.
  if (access.ordering > AtomicOrdering.Monotonic && access.is(Access.Load)) return EVERYTHING;
  if (isDataShare(access.addressSpace) || access.addressSpace === AddressSpace.Private) return 0;
  return access.is(Access.Store) ? objectBits(access) : 0;
}

export function markUnwrittenLoads(fn: MachineFunction): void {
  if (!fn.info.isEntry) return;
  const loads: Inst[] = [];
  const atStart = fn.scratch.ints(fn.blocks.length);
  const atEnd = fn.scratch.ints(fn.blocks.length);
  const pending: Block[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    let written = 0;
    for (let inst = fn.first(block); inst !== NO_INST && written !== EVERYTHING; inst = fn.next(inst)) {
      written |= writtenBy(fn, inst);
      if (fn.opcode(inst) !== Op.G_LOAD) continue;
      const access = fn.memory(inst) as MemoryAccess;
      const isCandidate = access.addressSpace === AddressSpace.Global && !access.is(Access.Invariant);
      if (isCandidate && access.isSimple && !(written & objectBits(access))) loads.push(inst);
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
  for (const load of loads) {
    if (atStart[fn.blockOf(load)] & objectBits(fn.memory(load) as MemoryAccess)) continue;
    const access = (fn.memory(load) as MemoryAccess).copy();
    access.flags |= Access.NoClobber;
    fn.setMemory(load, access);
  }
}
