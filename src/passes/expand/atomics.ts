/** Atomic operations that have no instruction become loops around a compare-and-swap of 32 or 64 bits. */

import { AtomicOrdering } from "../../ir/instructions.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, branchOn, jump, newPhi, splitBlock } from "../../mir/graph-edits.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { type Inst, NO_INST, Predicate } from "../../mir/operands.ts";
import { SyncScope, scopeNamed } from "../../mir/sync-scopes.ts";
import { bitsOf, s32, scalar } from "../../mir/types.ts";
import { fail } from "../../support/diagnostics.ts";
import { hasAtomicInstruction, isFloatAtomic } from "../atomics.ts";
import { isDataShare } from "../pointers.ts";
import { bfloatToFloat, floatToBfloat } from "../translate/bfloat.ts";
import { buildLoop } from "./loops.ts";

const OPERATIONS: Partial<Record<Op, Op>> = {
  [Op.G_ATOMICRMW_ADD]: Op.G_ADD,
  [Op.G_ATOMICRMW_SUB]: Op.G_SUB,
  [Op.G_ATOMICRMW_AND]: Op.G_AND,
  [Op.G_ATOMICRMW_OR]: Op.G_OR,
  [Op.G_ATOMICRMW_XOR]: Op.G_XOR,
  [Op.G_ATOMICRMW_MAX]: Op.G_SMAX,
  [Op.G_ATOMICRMW_MIN]: Op.G_SMIN,
  [Op.G_ATOMICRMW_UMAX]: Op.G_UMAX,
  [Op.G_ATOMICRMW_UMIN]: Op.G_UMIN,
  [Op.G_ATOMICRMW_USUB_SAT]: Op.G_USUBSAT,
  [Op.G_ATOMICRMW_FADD]: Op.G_FADD,
  [Op.G_ATOMICRMW_FSUB]: Op.G_FSUB,
  [Op.G_ATOMICRMW_FMAX]: Op.G_FMAXNUM,
  [Op.G_ATOMICRMW_FMIN]: Op.G_FMINNUM,
};

/** What the atomic operation leaves in memory where it finds `old`. */
function updated(b: GenericBuilder, inst: Inst, old: Reg): Reg {
  const { fn } = b;
  const op = fn.opcode(inst) as Op;
  const value = fn.reg(inst, 2);
  const zero = (): Reg => b.constant(fn.type(old), 0);
  switch (op) {
    case Op.G_ATOMICRMW_XCHG:
      return value;
    case Op.G_ATOMIC_CMPXCHG:
      return b.select(b.compare(Predicate.Eq, old, value), fn.reg(inst, 3), old);
    case Op.G_ATOMICRMW_NAND:
      return b.not(b.and(old, value));
    case Op.G_ATOMICRMW_UINC_WRAP:
      return b.select(b.compare(Predicate.Uge, old, value), zero(), b.withConstant(Op.G_ADD, old, 1));
    case Op.G_ATOMICRMW_UDEC_WRAP: {
      // Zero less one is above any value.
      const less = b.withConstant(Op.G_ADD, old, -1);
      return b.binary(Op.G_UMIN, less, value);
    }
    case Op.G_ATOMICRMW_USUB_COND:
      return b.select(b.compare(Predicate.Uge, old, value), b.sub(old, value), old);
    default:
      if (!fn.memory(inst)?.is(Access.BFloat)) return b.binary(OPERATIONS[op] as Op, old, value);
      return floatToBfloat(b, b.binary(OPERATIONS[op] as Op, bfloatToFloat(b, old), bfloatToFloat(b, value)));
  }
}

const EXTREMES: readonly Op[] = [Op.G_ATOMICRMW_MIN, Op.G_ATOMICRMW_MAX, Op.G_ATOMICRMW_UMIN, Op.G_ATOMICRMW_UMAX];

/**
 * PCIe has no minimum or maximum. And on most processors a float atomic does nothing to memory that is coherent with
 * the host, and flushes denormals.
 */
function isInstructionRight(fn: MachineFunction, inst: Inst, access: MemoryAccess): boolean {
  const { target, info } = fn;
  if (isDataShare(access.addressSpace)) return true;
  const isSystemWide = scopeNamed(access.scope, fn.position(inst)) === SyncScope.System;
  const op = fn.opcode(inst) as Op;
  if (!isFloatAtomic(op)) return !isSystemWide || !EXTREMES.includes(op) || access.is(Access.CoarseGrained);
  const isUnsafe = info.flagAttribute("amdgpu-unsafe-fp-atomics", false);
  const reaches = isSystemWide ? target.floatAtomicReach === "system" : isUnsafe || target.floatAtomicReach !== "none";
  const flushes = op === Op.G_ATOMICRMW_FADD && access.type === s32 && !target.atomicAddKeepsDenormals;
  const mayFlush = isUnsafe || access.is(Access.MayFlush) || info.mode.denormals32 === 0;
  return (reaches || access.is(Access.CoarseGrained)) && (!flushes || mayFlush);
}

/** An access of `type` to the same place that is not atomic. */
function plain(access: MemoryAccess, kind: Access, type = access.type): MemoryAccess {
  const copy = access.resized(type, 0);
  copy.flags = kind | (access.flags & Access.Volatile);
  copy.ordering = copy.failureOrdering = AtomicOrdering.NotAtomic;
  copy.scope = "";
  return copy;
}

/** Returns the register that replaces the result, or `NO_REG` if the instruction stays. */
export function expandAtomic(b: GenericBuilder, inst: Inst): Reg {
  const { fn } = b;
  const op = fn.opcode(inst) as Op;
  const access = fn.memory(inst) as MemoryAccess;
  const [result, address] = [fn.reg(inst, 0), fn.reg(inst, 1)];
  // No other thread can reach a lane's stack.
  if (access.addressSpace === AddressSpace.Private) return loadAndStore(b, inst, access);
  if (![1, 2, 4, 8].includes(access.bytes) || access.align < access.bytes) {
    fail(b.position, `an atomic operation on ${access.bytes} bytes with alignment ${access.align} is not supported`);
  }
  const hasInstruction = hasAtomicInstruction(op, access, !fn.isUnused(result), fn.target);
  if (hasInstruction && isInstructionRight(fn, inst, access)) return NO_REG;
  return access.bytes < 4 ? expandWithinWord(b, inst, access) : retryUntilSwapped(b, inst, address, access);
}

function loadAndStore(b: GenericBuilder, inst: Inst, access: MemoryAccess): Reg {
  const address = b.fn.reg(inst, 1);
  const old = b.load(b.fn.type(b.fn.reg(inst, 0)), address, plain(access, Access.Load));
  b.store(updated(b, inst, old), address, plain(access, Access.Store));
  return old;
}

/** A 64-bit flat atomic does nothing to the stack, so lanes that point there go round it. */
export function bypassStack(b: GenericBuilder, inst: Inst): void {
  const { fn } = b;
  const block = fn.blockOf(inst);
  const result = fn.reg(inst, 0);
  const isStack = b.before(inst).compare(Predicate.Eq, b.words(fn.reg(inst, 1))[1], fn.info.stackAperture);
  const rest = splitBlock(fn, block, fn.next(inst));
  const shared = splitBlock(fn, block, inst);
  const own = fn.newBlock(block);
  const old = loadAndStore(b.at(own, NO_INST), inst, fn.memory(inst) as MemoryAccess);
  branchOn(fn, block, isStack, own, shared);
  jump(fn, own, rest);
  jump(fn, shared, rest);
  if (fn.isUnused(result)) return;
  const phi = newPhi(fn, rest, result);
  fn.replaceUses(result, fn.reg(phi, 0));
  addPhiSource(fn, phi, old, own);
  addPhiSource(fn, phi, result, shared);
}

function retryUntilSwapped(b: GenericBuilder, inst: Inst, address: Reg, access: MemoryAccess): Reg {
  const type = b.fn.type(b.fn.reg(inst, 0));
  return b.cast(
    swapInLoop(b, address, access, (old) => b.asInteger(updated(b, inst, b.cast(old, type)))),
    type,
  );
}

/** Returns what memory held when `update` of it was stored. */
function swapInLoop(b: GenericBuilder, address: Reg, original: MemoryAccess, update: (old: Reg) => Reg): Reg {
  const type = scalar(8 * original.bytes);
  const access = original.resized(type, 0);
  const { ordering } = access;
  access.failureOrdering ||=
    ordering === AtomicOrdering.Release
      ? AtomicOrdering.Monotonic
      : ordering === AtomicOrdering.AcquireRelease
        ? AtomicOrdering.Acquire
        : ordering;
  let found = NO_REG;
  const guess = plain(access, Access.Load);
  guess.flags &= ~Access.Volatile;
  buildLoop(b, [b.load(type, address, guess)], ([expected]) => {
    const replacement = update(expected);
    found = b.define(Op.G_ATOMIC_CMPXCHG, type).use(address).use(expected).use(replacement).memory(access).value();
    return [[found], b.compare(Predicate.Eq, found, expected)];
  });
  return found;
}

/** The bytes around the value are written back as they were. */
function expandWithinWord(b: GenericBuilder, inst: Inst, access: MemoryAccess): Reg {
  const { fn } = b;
  const op = fn.opcode(inst) as Op;
  const type = fn.type(fn.reg(inst, 0));
  let address = fn.reg(inst, 1);
  let shift = b.constant(s32, 0);
  const word = access.align < 4 ? access.somewhere(s32, 4) : access.resized(s32, 0);
  if (access.align < 4) {
    const bits = b.asInteger(address);
    shift = b.shl(b.withConstant(Op.G_AND, b.resize(bits, s32), 3), 3);
    address = b.cast(b.withConstant(Op.G_AND, bits, -4), fn.type(address));
  }
  const place = (value: Reg): Reg => b.binary(Op.G_SHL, b.resize(b.asInteger(value), s32, Op.G_ZEXT), shift);
  const extract = (whole: Reg): Reg => b.cast(b.resize(b.binary(Op.G_LSHR, whole, shift), scalar(bitsOf(type))), type);
  const others = b.not(place(b.constant(scalar(bitsOf(type)), -1)));
  if (op === Op.G_ATOMICRMW_AND || op === Op.G_ATOMICRMW_OR || op === Op.G_ATOMICRMW_XOR) {
    const value = op === Op.G_ATOMICRMW_AND ? b.or(place(fn.reg(inst, 2)), others) : place(fn.reg(inst, 2));
    return extract(b.define(op, s32).use(address).use(value).memory(word).value());
  }
  return extract(
    swapInLoop(b, address, word, (old) => b.or(b.and(old, others), place(updated(b, inst, extract(old))))),
  );
}
