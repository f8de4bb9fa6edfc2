/**
 * Merges a block's loads of neighbouring bytes into wider ones, and its stores likewise.
 *
 * Needs: addresses in the form that `combine` gives them.
 *
 * Accesses that differ only in their constant offset form a group. A merged load takes the place of its first member,
 * and a merged store that of its last, so no member may conflict with an access that it passes on the way there.
 */
import { mayAlias } from "../../analysis/aliasing.ts";
import { Trait } from "../../isa/instruction-info.ts";
import type { Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access, type MemoryAccess } from "../../mir/memory.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { bitsOf, elementOf, scalar, type Type, vector } from "../../mir/types.ts";
import { Rewriter } from "../rewrite.ts";

/** The base of an address that is not known. */
export const NO_BASE = -1 as Reg;

/** An instruction that touches memory. The data of one that can be merged is its operand 0. */
export class Site {
  /** Its address is this register, which may be `NO_REG`, plus `offset`. */
  base: Reg = NO_BASE;
  offset = 0;
  bytes = 0;
  /** It may run even where the program would not have come to it. */
  cannotFault = false;
  /** How many unwanted bytes may be read between it and the next. */
  allowedGap = 0;
  group: Site[] | undefined = undefined;

  constructor(
    /** `NO_INST` once another site has taken it in. */
    public inst: Inst,
    public memory: MemoryAccess,
    readonly isStore: boolean,
    /** Its place among the block's sites, and that of the last store before it. */
    readonly order: number,
    readonly lastStore: number,
  ) {}

  overlaps(other: Site): boolean {
    return other.offset < this.offset + this.bytes && this.offset < other.offset + other.bytes;
  }
}

/** What merging needs to know of one family of instructions. */
export interface Family {
  /** Fills in the site's address and size, if it is of the family. Returns whether it may be merged. */
  locate(b: Rewriter, site: Site): boolean;
  /** Whether two sites with one base differ only in their offsets and sizes. */
  areAlike(fn: MachineFunction, first: Site, second: Site): boolean;
  /** Whether sites with one base and address space have their offsets from the same address, even if not alike. */
  readonly basesAreWhole: boolean;
  /** The size of one instruction that does the work of `run`, which spans `bytes`; or 0. */
  size(b: Rewriter, run: readonly Site[], bytes: number): number;
  /** Builds it at the cursor, to load or store `data`. */
  build(b: Rewriter, run: readonly Site[], data: Reg): Inst;
  /** Does what it can with what is left of a group, which is in order of address. */
  finish?(merger: Merger, sites: readonly Site[]): void;
}

/** These keep the search linear, and nothing moves far. */
const MAX_GROUP = 64;
const MAX_GROUPS_PER_BASE = 8;
const MAX_PASSED = 128;
const MAX_BYTES = 64;

export function mergeAccesses(fn: MachineFunction, family: Family): void {
  const merger = new Merger(new Rewriter(fn), family);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (fn.traits(inst) & (Trait.MayLoad | Trait.MayStore | Trait.SideEffects)) merger.add(inst);
    }
    merger.finishBlock();
  }
}

export class Merger {
  private sites: Site[] = [];
  private groups: Site[][] = [];
  /** By base: the groups that may still grow. */
  private readonly open = new Map<Reg, Site[][]>();
  private lastStore = -1;
  /** The number of sites before the last instruction that only an invariant load may pass. */
  private barrier = 0;

  constructor(
    readonly b: Rewriter,
    private readonly family: Family,
  ) {}

  add(inst: Inst): void {
    const { fn } = this.b;
    const memory = fn.memory(inst);
    // An intrinsic whose memory operand only reads has no other effect.
    if (!memory?.isSimple || memory.next || (fn.traits(inst) & Trait.SideEffects && memory.is(Access.Store))) {
      this.barrier = this.sites.length;
      return;
    }
    const site = new Site(inst, memory, memory.is(Access.Store), this.sites.length, this.lastStore);
    this.sites.push(site);
    if (site.isStore) this.lastStore = site.order;
    if (this.family.locate(this.b, site)) this.join(site);
  }

  finishBlock(): void {
    if (this.sites.length === 0) return;
    // From the end, since merging loads replaces registers that later groups have as their bases.
    for (const group of this.groups.reverse()) if (group.length > 1) this.mergeGroup(group);
    this.sites = [];
    this.groups = [];
    if (this.open.size > 0) this.open.clear();
    this.lastStore = -1;
    this.barrier = 0;
  }

  /** The member whose place `members` can all take. */
  placeFor(members: readonly Site[]): Site | undefined {
    let place = members[0];
    for (const member of members) if (member.order > place.order === place.isStore) place = member;
    return members.every((member) => this.canMove(member, place)) ? place : undefined;
  }

  /** Records that `inst`, at `place`, does the work of `members`. */
  replace(members: readonly Site[], place: Site, inst: Inst, bytes: number): void {
    const { offset } = members[0];
    for (const member of members) {
      this.b.fn.erase(member.inst);
      member.inst = NO_INST;
    }
    place.inst = inst;
    place.memory = this.b.fn.memory(inst) as MemoryAccess;
    place.offset = offset;
    place.bytes = bytes;
  }

  private join(site: Site): void {
    let candidates = this.open.get(site.base);
    if (!candidates) {
      candidates = [];
      this.open.set(site.base, candidates);
    }
    let at = candidates.length - 1;
    while (at >= 0 && !this.family.areAlike(this.b.fn, candidates[at][0], site)) at--;
    if (at >= 0 && this.admits(candidates[at], site)) {
      site.group = candidates[at];
      site.group.push(site);
      return;
    }
    if (at >= 0 || candidates.length === MAX_GROUPS_PER_BASE) candidates.splice(Math.max(at, 0), 1);
    site.group = [site];
    candidates.push(site.group);
    this.groups.push(site.group);
  }

  /** Where bytes are touched again after a store, a new group starts, so that the two rounds merge separately. */
  private admits(group: readonly Site[], site: Site): boolean {
    const isInvariant = site.memory.is(Access.Invariant);
    if (group.length === MAX_GROUP || (group[0].order < this.barrier && !(isInvariant && site.cannotFault)))
      return false;
    if (isInvariant || site.lastStore < group[0].order) return true;
    for (const member of group) if (member.order <= site.lastStore && member.overlaps(site)) return false;
    return true;
  }

  private canMove(site: Site, place: Site): boolean {
    const { isStore, order, memory } = site;
    if (!isStore && (site.lastStore < place.order || memory.is(Access.Invariant | Access.NoClobber))) return true;
    if (Math.abs(order - place.order) > MAX_PASSED) return false;
    for (let at = Math.min(order, place.order) + 1; at < Math.max(order, place.order); at++) {
      const other = this.sites[at];
      if (other.inst === NO_INST || !mayAlias(memory, other.memory)) continue;
      if (!other.isStore && (!isStore || other.memory.is(Access.Invariant | Access.NoClobber))) continue;
      const sharesBase =
        this.family.basesAreWhole && other.base === site.base && other.memory.addressSpace === memory.addressSpace;
      if (!(sharesBase || other.group === site.group) || site.overlaps(other)) return false;
    }
    return true;
  }

  private mergeGroup(group: Site[]): void {
    if (!isAscending(group)) group.sort(byOffset);
    for (let start = 0; start < group.length; ) start += this.mergeRun(runFrom(group, start));
    this.family.finish?.(this, group);
  }

  /** Merges as many as it can from the start of `run`, and returns their number. */
  private mergeRun(run: Site[]): number {
    for (; run.length > 1; run.pop()) {
      let end = 0;
      for (const { offset, bytes } of run) end = Math.max(end, offset - run[0].offset + bytes);
      const size = this.family.size(this.b, run, end);
      const place = size > 0 ? this.placeFor(run) : undefined;
      if (!place) continue;
      this.build(run, place, size);
      break;
    }
    return run.length;
  }

  private build(run: readonly Site[], place: Site, size: number): void {
    const { b } = this;
    const { fn } = b;
    const start = run[0].offset;
    let grain = 4 | size;
    for (const { offset, bytes } of run) grain |= (offset - start) | bytes;
    grain &= -grain;
    const type = vector(size / grain, scalar(8 * grain));
    b.before(place.inst);
    const data = place.isStore
      ? b.merge(
          type,
          run.flatMap(({ inst }) => piecesOf(b, fn.reg(inst, 0), elementOf(type))),
        )
      : fn.newReg(type);
    const merged = this.family.build(b, run, data);
    if (!place.isStore) {
      const pieces = b.lanes(data);
      for (const { inst, offset, bytes } of run) {
        const result = fn.reg(inst, 0);
        const first = (offset - start) / grain;
        fn.replaceUses(result, b.merge(fn.type(result), pieces.slice(first, first + bytes / grain)));
      }
    }
    this.replace(run, place, merged, size);
  }
}

const byOffset = (x: Site, y: Site): number => x.offset - y.offset;

function isAscending(sites: readonly Site[]): boolean {
  for (let at = 1; at < sites.length; at++) if (sites[at].offset < sites[at - 1].offset) return false;
  return true;
}

function piecesOf(b: Rewriter, value: Reg, piece: Type): Reg[] {
  const type = b.fn.type(value);
  const isDirect = elementOf(type) === piece || bitsOf(piece) === 32;
  return b.split(isDirect ? value : b.cast(value, vector(bitsOf(type) / bitsOf(piece), piece)), piece);
}

/** The sites from `start` on that leave no bytes out, or only a few that may be read anyway. */
function runFrom(group: readonly Site[], start: number): Site[] {
  const first = group[start];
  const run = [first];
  let end = first.offset + first.bytes;
  for (let at = start + 1; at < group.length; at++) {
    const { offset, bytes } = group[at];
    if (offset > end + first.allowedGap || offset + bytes > first.offset + MAX_BYTES) break;
    run.push(group[at]);
    end = Math.max(end, offset + bytes);
  }
  return run;
}
