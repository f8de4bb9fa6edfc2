/**
 * Settles which memory each access means, and expands the memory operations that need loops.
 *
 * Needs: SSA form.
 * Guarantees: no `memcpy` or its kin is left, and each atomic operation is one that the processor has.
 */

import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { constantOf, definedBy, operandRegs } from "../../mir/queries.ts";
import { addressSpaceOf, bitsOf, laneCount, s32, scalar } from "../../mir/types.ts";
import { canSink } from "../pointers.ts";
import { Rewriter } from "../rewrite.ts";
import { bypassStack, expandAtomic } from "./atomics.ts";
import { BulkOperation } from "./bulk-memory.ts";

/** How many additions are followed back from a flat address. */
const MAX_STEPS = 8;

/** From the end backwards, so that splitting a block moves each instruction once. */
export function expandMemoryOperations(fn: MachineFunction): void {
  const b = new Rewriter(fn);
  for (let block = fn.lastBlock; block !== NO_BLOCK; block = fn.previousBlock(block)) {
    for (let inst = fn.last(block), previous = inst; inst !== NO_INST; inst = previous) {
      previous = fn.previous(inst);
      const op = fn.opcode(inst);
      if (op === Op.G_EXTRACT_VECTOR_ELT && fn.options.optLevel > 0) loadOneLane(b, inst);
      if (op < Op.G_LOAD || op > Op.G_ATOMICRMW_USUB_SAT || op === Op.G_FENCE) continue;
      if (op >= Op.G_MEMCPY && op <= Op.G_MEMSET) {
        const written = narrowSpace(b, inst, 0, fn.memory(inst) as MemoryAccess).copy();
        const read = fn.memory(inst)?.next;
        written.next = read && narrowSpace(b, inst, 1, read);
        fn.setMemory(inst, written);
        new BulkOperation(b.before(inst), inst).expand();
        fn.erase(inst);
        continue;
      }
      const access = fn.memory(inst) as MemoryAccess;
      if (access.addressSpace === AddressSpace.Flat) fn.setMemory(inst, narrowSpace(b, inst, 1, access));
      if (op < Op.G_ATOMIC_CMPXCHG) continue;
      const isWideFlat = fn.memory(inst)?.addressSpace === AddressSpace.Flat && access.bytes === 8;
      if (isWideFlat && fn.info.stackAperture) bypassStack(b, inst);
      const result = expandAtomic(b.before(inst), inst);
      if (result === NO_REG) continue;
      fn.replaceUses(fn.reg(inst, 0), result);
      fn.erase(inst);
    }
  }
}

/** A lane of a loaded vector, chosen at run time, is loaded by itself in place of a select for every lane. */
function loadOneLane(b: GenericBuilder, extract: Inst): void {
  const { fn } = b;
  const [result, source, index] = operandRegs(fn, extract, 0);
  const load = definedBy(fn, source, Op.G_LOAD);
  const [type, lanes] = [fn.type(result), laneCount(fn.type(source))];
  const isWorthwhile = bitsOf(fn.type(source)) > 128 || (lanes > 4 && fn.hasOneUse(source));
  if (load === NO_INST || !isWorthwhile || constantOf(fn, index) !== undefined || bitsOf(type) % 8 !== 0) return;
  const access = fn.memory(load) as MemoryAccess;
  const address = fn.reg(load, 1);
  if (!access.isSimple || bitsOf(fn.type(address)) > 64 || !canSink(fn, load, extract)) return;
  const bytes = bitsOf(type) / 8;
  // An index out of range gives poison, not a fault.
  const lane = b.before(extract).binary(Op.G_UMIN, b.resize(index, s32, Op.G_ZEXT), b.constant(s32, lanes - 1));
  const offset = b.resize(b.withConstant(Op.G_MUL, lane, bytes), scalar(bitsOf(fn.type(address))), Op.G_ZEXT);
  const part = access.somewhere(type, Math.min(access.align, bytes & -bytes));
  part.flags &= ~Access.Uniform;
  const sum = b.binary(Op.G_PTR_ADD, address, offset);
  fn.replaceUses(result, b.load(type, sum, part));
}

/** Where a flat address comes from a pointer into one memory, addresses that memory. Returns the access to use. */
function narrowSpace(b: GenericBuilder, inst: Inst, index: number, access: MemoryAccess): MemoryAccess {
  const { fn } = b;
  if (access.addressSpace !== AddressSpace.Flat || fn.options.optLevel === 0) return access;
  const sums: Inst[] = [];
  let def = fn.definition(fn.reg(inst, index));
  for (; fn.opcode(def) === Op.G_PTR_ADD && sums.length < MAX_STEPS; def = fn.definition(fn.reg(def, 1)))
    sums.push(def);
  if (fn.opcode(def) !== Op.G_ADDRSPACE_CAST && fn.opcode(def) !== Op.G_AMDGPU_FLAT_ADDRESS) return access;
  const type = fn.type(fn.reg(def, 1));
  if (bitsOf(type) > 64) return access;
  b.before(inst);
  const add = (base: Reg, sum: Inst): Reg =>
    b.binary(Op.G_PTR_ADD, base, b.resize(fn.reg(sum, 2), scalar(bitsOf(type))));
  fn.setReg(inst, index, sums.reduceRight(add, fn.reg(def, 1)));
  const narrowed = access.copy();
  narrowed.addressSpace = addressSpaceOf(type);
  return narrowed;
}
