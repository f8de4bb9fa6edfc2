/** Loads and stores through pointers, before legalizing, which then cancels the splits and merges of their data. */

import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { NO_INST } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { addressSpaceOf, bitsOf, elementBits, isVector, s32, type Type, vector } from "../../mir/types.ts";
import { alignUp, isPowerOfTwo } from "../../support/integers.ts";
import { isOneAccess, pairsInDataShare } from "../legalize/memory.ts";
import { allowsScalarLoad, isDataShare, pairUnit, splitPointer } from "../pointers.ts";
import type { Rewriter } from "../rewrite.ts";
import { type Family, type Merger, mergeAccesses, NO_BASE, type Site } from "./merge.ts";

/** Kernel arguments are so aligned, and can be read up to the next such boundary. */
const CHUNK = 16;
const MUST_AGREE = Access.NonTemporal | Access.LastUse | Access.Uniform;

const isPlainData = (type: Type): boolean =>
  elementBits(type) % 8 === 0 && (addressSpaceOf(type) < 0 || (!isVector(type) && bitsOf(type) <= 64));

/** The site's address plus `extra`, built at the cursor. */
function addressOf(b: Rewriter, { inst, base, offset }: Site, extra = 0): Reg {
  const type = b.typeAt(inst, 1);
  if (base === NO_REG) return b.constant(type, offset + extra);
  const address = b.offsetPointer(b.cast(base, type), offset + extra);
  const original = b.fn.definition(b.operand(inst, 1));
  if (offset !== 0 && extra === 0 && b.fn.opcode(original) === Op.G_PTR_ADD) {
    b.fn.setFlags(b.fn.definition(address), b.fn.flags(original));
  }
  return address;
}

/** What holds of all of `run`, as an access to a `type` at its start. */
function commonAccess(b: Rewriter, run: readonly Site[], type: Type): MemoryAccess {
  const { base, offset: start, memory } = run[0];
  const common = memory.resized(type, 0);
  const alignAfter = (align: number, distance: number): number => (align | distance) & -(align | distance);
  let align = alignAfter(1 << Math.min(base === NO_REG ? 6 : b.known.trailingZeros(base), 6), start);
  for (const site of run) {
    align = Math.max(align, alignAfter(site.memory.align, site.offset - start));
    common.flags &= site.memory.flags;
    if (site.memory.object !== common.object) common.object = 0;
  }
  if (allowsScalarLoad(memory) && !common.is(Access.Invariant)) common.flags |= Access.NoClobber;
  if (align > common.align) [common.pointer, common.offset, common.baseAlign] = [undefined, 0, align];
  return common;
}

const pointers: Family = {
  basesAreWhole: true,

  locate({ fn }, site) {
    const { inst, memory } = site;
    if (fn.opcode(inst) !== (site.isStore ? Op.G_STORE : Op.G_LOAD) || bitsOf(fn.type(fn.reg(inst, 1))) > 64)
      return false;
    const fixed = constantOf(fn, fn.reg(inst, 1));
    const parts = splitPointer(fn, fn.reg(inst, 1));
    site.base = fixed === undefined ? parts[0] : NO_REG;
    site.offset = (fixed ?? parts[1]) | 0;
    if (Math.abs(fixed ?? parts[1]) >= 2 ** 30) site.base = NO_BASE;
    site.bytes = memory.bytes;
    site.cannotFault = memory.is(Access.Dereferenceable);
    if (site.cannotFault && memory.is(Access.Invariant) && memory.baseAlign >= CHUNK) site.allowedGap = CHUNK / 2;
    const type = fn.type(fn.reg(inst, 0));
    return isPlainData(type) && bitsOf(type) === 8 * site.bytes && site.base >= 0;
  },

  areAlike: (_, { memory: x }, { memory: y }) =>
    x.addressSpace === y.addressSpace &&
    ((x.flags ^ y.flags) & (MUST_AGREE | Access.Store)) === 0 &&
    allowsScalarLoad(x) === allowsScalarLoad(y),

  size(b, run, span) {
    const { fn } = b;
    const { memory, allowedGap } = run[0];
    const roundedUp = 1 << (32 - Math.clz32(span - 1));
    const mayGrow = allowedGap > 0 && memory.offset + roundedUp <= alignUp(memory.offset + span, CHUNK);
    const bytes = mayGrow && !(span === 12 && fn.target.hasScalarDwordx3) ? roundedUp : span;
    if (!isPowerOfTwo(bytes) && bytes !== 12) return 0;
    const access = commonAccess(b, run, memory.type);
    const { align } = access;
    // Words that are aligned stay so, or they could not be scalar loads.
    if (align < 4 && run.some((site) => site.memory.align >= 4)) return 0;
    if (isDataShare(access.addressSpace) && pairsInDataShare(fn.target, bytes, align)) return 0;
    return isOneAccess(fn, access, bytes, align) ? bytes : 0;
  },

  build(b, run, data) {
    const [lowest] = run;
    const isAvailable = lowest.isStore || lowest.inst === b.cursor;
    const address = isAvailable ? b.operand(lowest.inst, 1) : addressOf(b, lowest);
    const access = commonAccess(b, run, b.fn.type(data));
    return lowest.isStore
      ? b.store(data, address, access)
      : b.begin(Op.G_LOAD).def(data).use(address).memory(access).end();
  },

  finish(merger, sites) {
    if (sites[0].memory.addressSpace !== AddressSpace.Local || !merger.b.fn.target.hasUsableDsOffset) return;
    for (const bytes of [4, 8]) {
      const alike = sites.filter(
        (site) => site.inst !== NO_INST && site.bytes === bytes && site.memory.align >= bytes && site.offset >= 0,
      );
      for (let at = 1; at < alike.length; at++) if (pairUp(merger, [alike[at - 1], alike[at]])) at++;
    }
  },
};

/** One LDS instruction does two accesses whose offsets are small multiples of their size, or of 64 times that. */
function pairUp(merger: Merger, pair: readonly [Site, Site]): boolean {
  const { b } = merger;
  const [{ offset: first, bytes, isStore }, { offset: second }] = pair;
  // Offsets that are too large go from an address that their neighbours are likely to share.
  const anchors = [0, first & -(256 * bytes), first & (64 * bytes - 1)];
  const anchor = anchors.find((each) => pairUnit(bytes, first - each, second - each) > 0);
  const place = anchor === undefined || first === second ? undefined : merger.placeFor(pair);
  if (anchor === undefined || !place) return false;
  const type = vector(bytes / 2, s32);
  const values = pair.map(({ inst }) => b.operand(inst, 0));
  const address = addressOf(b.before(place.inst), pair[0], anchor - first);
  const asWords = (value: Reg): Reg => b.cast(value, vector(bytes / 4, s32));
  if (isStore) b.begin(Op.G_AMDGPU_STORE_PAIR).use(asWords(values[0])).use(asWords(values[1]));
  else b.define(Op.G_AMDGPU_LOAD_PAIR, type);
  b.use(address)
    .imm(first - anchor)
    .imm(second - anchor);
  const inst = b.memory(commonAccess(b, pair, type)).end();
  const words = isStore ? [] : b.words(b.operand(inst, 0));
  for (const value of isStore ? [] : values)
    b.fn.replaceUses(value, b.merge(b.fn.type(value), words.splice(0, bytes / 4)));
  merger.replace(pair, place, inst, second + bytes - first);
  return true;
}

export const mergePointerAccesses = (fn: MachineFunction): void => mergeAccesses(fn, pointers);
