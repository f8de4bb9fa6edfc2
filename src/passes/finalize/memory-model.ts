/**
 * Gives atomic, volatile and non-temporal accesses their cache policies, waits and cache controls.
 *
 * Needs: memory operands on vector memory and LDS instructions. One without is taken for the strongest atomic.
 * Guarantees: no fence remains. The waits are soft, so wait insertion drops those that nothing needs.
 *
 * A release finishes the wave's earlier accesses, and writes back what the scope's other waves cannot see.
 * An acquire finishes its own access, then empties the caches that could hold older data.
 */
import { AtomicOrdering } from "../../ir/instructions.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { CachePolicy, Scope, TemporalHint } from "../../isa/memory/cache-policy.ts";
import { opcode } from "../../isa/opcodes.ts";
import { describe } from "../../isa/table.ts";
import { Counter } from "../../isa/wait-counts.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { isOneAddressSpace, orderingOfOperand, SyncScope, scopeNamed, scopeOfOperand } from "../../mir/sync-scopes.ts";
import { type CacheControl, type CacheModel, type Coherence, cacheModelOf } from "./cache-models.ts";
import { returnsValue } from "./wait-events.ts";
import { requestDrain } from "./wait-instructions.ts";

const ATOMIC_FENCE = opcode("ATOMIC_FENCE");

enum Spaces {
  Global = 1,
  Lds = 2,
  Scratch = 4,
  Gds = 8,
  All = 15,
}

/** Buffers and constant memory are global memory. */
function spacesOf(space: AddressSpace): Spaces {
  if (space === AddressSpace.Flat) return Spaces.Global | Spaces.Lds | Spaces.Scratch;
  if (space === AddressSpace.Local) return Spaces.Lds;
  if (space === AddressSpace.Private) return Spaces.Scratch;
  return space === AddressSpace.Region ? Spaces.Gds : Spaces.Global;
}

/** All that an instruction's memory operands ask for. */
class Demands {
  /** The strongest of the orderings. */
  ordering = AtomicOrdering.NotAtomic;
  acquires = false;
  releases = false;
  scope = SyncScope.Thread;
  /** Whether it orders accesses to other address spaces than its own. */
  crossesSpaces = false;
  own = 0 as Spaces;
  flags: Access = Access.None;

  order(ordering: AtomicOrdering, scope: string, position: number): void {
    if (ordering === AtomicOrdering.NotAtomic) return;
    this.ordering = Math.max(this.ordering, ordering);
    this.acquires ||= ordering >= AtomicOrdering.Acquire && ordering !== AtomicOrdering.Release;
    this.releases ||= ordering >= AtomicOrdering.Release;
    this.scope = Math.max(this.scope, scopeNamed(scope, position));
    this.crossesSpaces ||= !isOneAddressSpace(scope);
  }

  get ordered(): Spaces {
    return this.crossesSpaces ? Spaces.All : this.own;
  }
}

export function legalizeMemoryModel(fn: MachineFunction): void {
  let legalizer: Legalizer | undefined;
  const { hasSplitCounters, forcesCoherentStores } = fn.target;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block), next = inst; inst !== NO_INST; inst = next) {
      next = fn.next(inst);
      const info = describe(fn.opcode(inst));
      if (info.opcode !== ATOMIC_FENCE) {
        if (info.format < Format.Ds || info.format > Format.Vsample) continue;
        if (!(info.traits & (Trait.MayLoad | Trait.MayStore))) continue;
        // The hardware needs this wait straight after global wave sync.
        if (info.traits & Trait.Convergent && info.stem.startsWith("DS_GWS") && !fn.hasFlag(inst, InstFlag.Bundled))
          new Builder(fn).after(inst).begin(opcode("S_WAITCNT")).imm(0).end();
        const access = fn.memory(inst);
        const isPlain = access?.isSimple && !access.next && !access.is(Access.NonTemporal | Access.LastUse);
        if (isPlain && !(info.traits & Trait.MayStore && (hasSplitCounters || forcesCoherentStores))) continue;
      }
      legalizer ??= new Legalizer(fn);
      legalizer.legalize(inst, info);
    }
  }
}

class Legalizer {
  private readonly b: Builder;
  private readonly caches: CacheModel;

  constructor(private readonly fn: MachineFunction) {
    this.b = new Builder(fn);
    this.caches = cacheModelOf(fn.target);
  }

  legalize(inst: Inst, info: InstructionInfo): void {
    const { fn } = this;
    if (info.opcode === ATOMIC_FENCE) {
      this.fence(inst);
      return;
    }
    const demands = this.demandsOf(inst);
    const direction = info.traits & (Trait.MayLoad | Trait.MayStore);
    if (demands.ordering !== AtomicOrdering.NotAtomic) this.atomic(inst, info, demands);
    else if (direction !== (Trait.MayLoad | Trait.MayStore)) this.nonAtomic(inst, direction === Trait.MayLoad, demands);
    if (fn.target.forcesCoherentStores && direction === Trait.MayStore) {
      this.setPolicy(inst, CachePolicy.Sc0 | CachePolicy.Sc1);
    }
  }

  private demandsOf(inst: Inst): Demands {
    const { fn } = this;
    const demands = new Demands();
    const position = fn.position(inst);
    let isNonTemporal = true;
    for (let access = fn.memory(inst); access; access = access.next) {
      demands.own |= spacesOf(access.addressSpace);
      demands.flags |= access.flags;
      isNonTemporal &&= access.is(Access.NonTemporal);
      demands.order(access.ordering, access.scope, position);
      demands.order(access.failureOrdering, access.scope, position);
    }
    if (!isNonTemporal) demands.flags &= ~Access.NonTemporal;
    if (!fn.memory(inst)) {
      demands.own = Spaces.All;
      demands.order(AtomicOrdering.SequentiallyConsistent, "", position);
    }
    // No scope is wider than the threads that can reach the memory.
    if (!(demands.own & Spaces.Global)) {
      const reach =
        demands.own & Spaces.Gds ? SyncScope.Agent : demands.own & Spaces.Lds ? SyncScope.Workgroup : SyncScope.Thread;
      demands.scope = Math.min(demands.scope, reach);
    }
    return demands;
  }

  private fence(inst: Inst): void {
    const { fn, b } = this;
    const demands = new Demands();
    demands.own = Spaces.All;
    demands.order(orderingOfOperand(fn.imm(inst, 0)), scopeOfOperand(fn, fn.imm(inst, 1)), fn.position(inst));
    b.before(inst);
    if (demands.releases) this.release(demands);
    else this.finish(demands, Spaces.All, Access.Load | Access.Store);
    if (demands.acquires) this.invalidate(demands);
    fn.erase(inst);
  }

  private atomic(inst: Inst, info: InstructionInfo, demands: Demands): void {
    const { fn, b } = this;
    if (demands.ordering === AtomicOrdering.Unordered) return;
    const loads = (info.traits & Trait.MayLoad) !== 0;
    const stores = (info.traits & Trait.MayStore) !== 0;
    const coherence = this.coherence(demands);
    this.setPolicy(inst, (loads && stores ? coherence.modify : loads ? coherence.load : coherence.store) ?? 0);
    b.before(inst);
    if (demands.releases && stores) this.release(demands);
    else if (demands.releases) this.finish(demands, demands.ordered, Access.Load | Access.Store);
    if (!demands.acquires || !loads) return;
    b.after(inst);
    this.finish(demands, demands.own, !stores || returnsValue(fn, inst, info) ? Access.Load : Access.Store);
    this.invalidate(demands);
  }

  private nonAtomic(inst: Inst, isLoad: boolean, demands: Demands): void {
    const { fn, b, caches } = this;
    const hasHints = fn.target.caches === "rdna4";
    const isVolatile = (demands.flags & Access.Volatile) !== 0;
    if (hasHints && demands.flags & Access.LastUse) this.setPolicy(inst, TemporalHint.LastUse);
    else if (demands.flags & Access.NonTemporal && (hasHints || !isVolatile)) {
      this.setPolicy(inst, caches.nonTemporal[isLoad ? 0 : 1]);
    }
    if (isVolatile) {
      this.setPolicy(inst, caches.volatile[isLoad ? 0 : 1]);
      // Volatile accesses become visible outside the program in their order.
      demands.scope = SyncScope.System;
      b.after(inst);
      this.finish(demands, demands.own, isLoad ? Access.Load : Access.Store);
    }
    const policy = describe(fn.opcode(inst)).slot[Role.CachePolicy];
    if (hasHints && !isLoad && policy >= 0 && (fn.imm(inst, policy) & Scope.Mask) === Scope.System) {
      requestDrain(b.before(inst), [Counter.Load, Counter.Sample, Counter.Bvh, Counter.Scalar, Counter.Store]);
    }
  }

  private coherence({ scope, ordered }: Demands): Coherence {
    return scope >= SyncScope.Workgroup && ordered & Spaces.Global
      ? this.caches.scopes[scope - SyncScope.Workgroup]
      : {};
  }

  private setPolicy(inst: Inst, bits: number): void {
    const { fn } = this;
    const index = describe(fn.opcode(inst)).slot[Role.CachePolicy];
    if (index >= 0) fn.setImm(inst, index, fn.imm(inst, index) | bits);
  }

  private release(demands: Demands): void {
    const { writeBack } = this.coherence(demands);
    if (writeBack) this.control(writeBack);
    this.finish(demands, demands.ordered, Access.Load | Access.Store);
  }

  private invalidate(demands: Demands): void {
    for (const control of this.coherence(demands).invalidate ?? []) this.control(control);
  }

  private control([op, policy]: CacheControl): void {
    this.b.begin(op);
    if (policy !== undefined) this.b.imm(policy);
    this.b.end();
  }

  /** Waits for the wave's `accesses` to `spaces`, where others in the scope might otherwise see them out of order. */
  private finish({ scope, crossesSpaces }: Demands, spaces: Spaces, accesses: Access): void {
    const { hasStoreCounter, hasGds, tgSplit } = this.fn.target;
    const counters: Counter[] = [];
    if (spaces & (Spaces.Global | Spaces.Scratch) && scope >= this.caches.firstSharedScope) {
      if (accesses & Access.Load || !hasStoreCounter) counters.push(Counter.Bvh, Counter.Sample, Counter.Load);
      if (accesses & Access.Store && hasStoreCounter) counters.push(Counter.Store);
    }
    // All waves see LDS and GDS accesses in one order, so those are waited for only to order them with others.
    const sharesLds = spaces & Spaces.Lds && scope >= SyncScope.Workgroup && !tgSplit;
    const sharesGds = spaces & Spaces.Gds && scope >= SyncScope.Agent && hasGds;
    if (crossesSpaces && (sharesLds || sharesGds)) counters.push(Counter.Lds);
    requestDrain(this.b, counters);
  }
}
