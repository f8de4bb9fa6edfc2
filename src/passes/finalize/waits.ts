/**
 * Makes instructions wait for the memory operations that they depend on. The hardware does not.
 *
 * Needs: physical registers, in their final order; the memory model's requests, as soft waits.
 * Guarantees: nothing reads or overwrites a register that an unfinished operation holds, and no wait is soft.
 *
 * A walk through a block tracks what is unfinished, and plans each wait as late and as weak as it can be. Joins
 * keep the worse case, and a block is planned again whenever the case at its start gets worse. The code changes
 * only when all plans stand, so a soft wait that a loop's back edge needs is never lost.
 */
import { flowForward } from "../../analysis/control-flow.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Format, type InstructionInfo, Role, Trait } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { dwordsOf, EXEC, firstUnit, isPhysical, overlaps, SCC, Unit } from "../../isa/registers.ts";
import { memoized } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Counter } from "../../isa/wait-counts.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import { type Block, type Inst, InstFlag, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { writes } from "../../mir/physical-operands.ts";
import { BlockState, type CounterSet, Pending, Place, placeOf } from "./pending.ts";
import { drainsBeforeLoop } from "./preheader-waits.ts";
import { isWorthReleasingVgprs, releaseVgprs } from "./release-vgprs.ts";
import { Event, eventsOf, loadsIntoLds, mayAccess, Path, pathOf, scalarCounter } from "./wait-events.ts";
import { type Counts, countIn, isWaitOpcode, NO_WAIT, noWaits, placeWaits, waitFormOf } from "./wait-instructions.ts";

const S_DCACHE_WB = opcode("S_DCACHE_WB");
const S_MOV = { 32: opcode("S_MOV_B32"), 64: opcode("S_MOV_B64") };

const VECTOR_LOADS: CounterSet = (1 << Counter.Load) | (1 << Counter.Sample) | (1 << Counter.Bvh);
const ALL: CounterSet = (1 << Counter.Count) - 1;
const ALL_BUT_STORES: CounterSet = ALL & ~(1 << Counter.Store);

/** What an opcode means here, besides its registers. */
enum Conduct {
  Unknown,
  Plain,
  Memory,
  Ignored,
  Wait,
  Call,
  Return,
  End,
  Barrier,
  /** A load that is under way could refill the cache with what it read before. */
  Invalidate,
  Message,
  /** A scalar instruction whose result comes back as a scalar load's does. */
  ScalarResult,
  VcczBranch,
}

const CONDUCT_BY_NAME: readonly (readonly [RegExp, Conduct])[] = [
  [/^(SI_RETURN|S_SETPC_B64_return)/, Conduct.Return],
  [/^S_ENDPGM(_SAVED)?$/, Conduct.End],
  [/^S_BARRIER($|_SIGNAL)/, Conduct.Barrier],
  [/^BUFFER_(WBINVL1|GL._INV)/, Conduct.Invalidate],
  [/^S_SENDMSG/, Conduct.Message],
  [/^S_(BARRIER_LEAVE|GET_BARRIER_STATE)/, Conduct.ScalarResult],
  [/^S_CBRANCH_VCCN?Z$/, Conduct.VcczBranch],
];

const conductOf = memoized(classify);

function classify({ opcode: op, name, traits, format }: InstructionInfo): Conduct {
  const named = CONDUCT_BY_NAME.find(([pattern]) => pattern.test(name));
  if (named) return named[1];
  if (isWaitOpcode(op)) return Conduct.Wait;
  if (traits & Trait.Call) return Conduct.Call;
  if (traits & Trait.Meta && op !== Op.BUNDLE) return Conduct.Ignored;
  return format === Format.Smem || format >= Format.Vinterp ? Conduct.Memory : Conduct.Plain;
}

/** A change that is due before an instruction, or at the block's end. */
type Edit = (b: Builder) => void;

export function insertWaits(fn: MachineFunction): void {
  const b = new Builder(fn);
  const planner = new Planner(fn);
  const states: (BlockState | undefined)[] = new Array(fn.blocks.length).fill(undefined);
  const plans: Edit[][] = new Array(fn.blocks.length).fill([]);
  if (!fn.info.isEntry) drainOnEntry(b);
  const plan = (block: Block): void => {
    plans[block] = planner.plan(block, states[block]);
  };
  flowForward(fn, plan, (successor) => {
    if (planner.pending.events === Event.None) return false;
    states[successor] ??= new BlockState();
    return planner.pending.mergeInto(states[successor]);
  });
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (const edit of plans[block]) edit(b);
    if (planner.hasScalarStores) writeBackScalarCache(b, block);
  }
}

/** A caller leaves its loads unfinished, so that they overlap the call. */
function drainOnEntry(b: Builder): void {
  const { fn } = b;
  let first = fn.firstNonPhi(fn.entry);
  while (first !== NO_INST && conductOf(fn.opcode(first)) === Conduct.Ignored) first = fn.next(first);
  const counts = noWaits().fill(0);
  counts[Counter.Store] = NO_WAIT;
  placeWaits(b.at(fn.entry, first), counts);
}

/** Nothing else would flush the stores that the wave leaves in the scalar cache. */
function writeBackScalarCache(b: Builder, block: Block): void {
  const { fn } = b;
  let isClean = false;
  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    const { name, opcode: op, format, traits } = describe(fn.opcode(inst));
    if (op === S_DCACHE_WB) isClean = true;
    else if (format === Format.Smem && traits & Trait.MayStore) isClean = false;
    else if (!isClean && /^(S_ENDPGM|SI_RETURN_TO_EPILOG)$/.test(name)) b.before(inst).begin(S_DCACHE_WB).end();
  }
}

class Planner {
  readonly pending: Pending;
  hasScalarStores = false;
  private edits: Edit[] = [];
  /** What the current instruction needs. `wanted` says which of them are set. */
  private readonly counts: Counts = noWaits();
  private wanted: CounterSet = 0;
  /** The waits that stand just before the current instruction. */
  private existing: Inst[] = [];
  private isVcczRight = false;
  private releasesVgprs: boolean | undefined = undefined;

  constructor(private readonly fn: MachineFunction) {
    this.pending = new Pending(fn);
  }

  plan(block: Block, state: BlockState | undefined): Edit[] {
    const { fn, pending } = this;
    this.edits = [];
    this.isVcczRight = false;
    pending.load(state);
    if (block === fn.entry && !fn.info.isEntry) pending.assumeStores();
    const terminator = fn.firstTerminator(block);
    const tracksVccz = !fn.target.halfWritesUpdateVccz && this.branchesOnVccz(terminator);
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const conduct = conductOf(fn.opcode(inst));
      if (conduct === Conduct.Ignored || (conduct === Conduct.Wait && this.absorb(inst))) continue;
      if (inst === terminator) this.prepareForLoop(block);
      if (pending.events !== Event.None) this.findNeeds(inst, conduct);
      if (this.wanted !== 0 || this.existing.length > 0) this.wait(block, inst);
      if (tracksVccz) this.trackVccz(inst, conduct);
      if (conduct !== Conduct.Plain) this.record(inst, conduct);
    }
    if (terminator === NO_INST) this.prepareForLoop(block);
    if (this.wanted !== 0 || this.existing.length > 0) this.wait(block, NO_INST);
    return this.edits;
  }

  // What must be waited for

  private require(counter: Counter, count: number): void {
    this.counts[counter] = Math.min(this.counts[counter], count);
    this.wanted |= 1 << counter;
  }

  private drain(counters: CounterSet): void {
    for (let counter = 0; counter < Counter.Count; counter++) {
      if (counters & (1 << counter) && this.pending.unfinished(counter) > 0) this.require(counter, 0);
    }
  }

  private free(unit: number, counters: CounterSet): void {
    for (let rest = counters & this.pending.heldBy[unit]; rest !== 0; rest &= rest - 1) {
      const counter = 31 - Math.clz32(rest & -rest);
      const count = this.pending.countToFree(unit, counter);
      if (count >= 0) this.require(counter, count);
    }
  }

  /** Takes over a wait that is already there, so that it and any new need share an instruction. */
  private absorb(inst: Inst): boolean {
    const { fn } = this;
    const form = waitFormOf(fn, inst);
    if (!form) return false;
    const isSoft = fn.opcode(inst) === form.soft;
    form.counters.forEach((counter, index) => {
      const count = countIn(fn, inst, form, index);
      if (!isSoft || count < Math.min(this.pending.unfinished(counter), this.pending.limits[counter])) {
        this.require(counter, count);
      }
    });
    this.existing.push(inst);
    return true;
  }

  private prepareForLoop(block: Block): void {
    const { pending } = this;
    if (!(pending.events & (Event.VectorAccess | Event.Load | Event.Sample | Event.Bvh))) return;
    const isLoading = (unit: number): boolean =>
      [Counter.Load, Counter.Sample, Counter.Bvh].some((counter) => pending.countToFree(unit, counter) >= 0);
    if (drainsBeforeLoop(this.fn, block, (unit) => pending.heldBy[unit] !== 0 && isLoading(unit))) {
      this.drain(VECTOR_LOADS);
    }
  }

  private findNeeds(inst: Inst, conduct: Conduct): void {
    const { fn, pending } = this;
    const { target } = fn;
    switch (conduct) {
      case Conduct.Plain:
        break;
      case Conduct.Memory:
        this.freeMemory(inst);
        this.freeOperands(inst, fn.operandCount(inst), target.writesLoadsInOrder ? pathOf(this.info(inst)) : Path.None);
        return;
      case Conduct.Call:
        // The callee waits for everything, but the call itself reads its target and writes the return address.
        this.freeOperands(inst, this.info(inst).defCount + 1, Path.None);
        return;
      case Conduct.Return:
        this.drain(ALL_BUT_STORES);
        return;
      case Conduct.End:
        if ((pending.events & (Event.Store | Event.ScratchStore)) !== Event.Store) return;
        this.releasesVgprs ??= isWorthReleasingVgprs(fn);
        if (this.releasesVgprs) this.edits.push((b) => releaseVgprs(b.before(inst)));
        return;
      case Conduct.Barrier:
        if (!target.hasBackOffBarrier) this.drain(ALL);
        break;
      case Conduct.Invalidate:
        this.drain(1 << Counter.Load);
        break;
      case Conduct.Message:
        // "Geometry done" lets the next stage read what this one stored.
        if (target.hasLegacyGeometry && (fn.imm(inst, 0) & 15) === 3) this.drain(1 << Counter.Load);
        break;
      case Conduct.VcczBranch:
        if (target.hasScalarLoadVcczBug && pending.events & Event.Scalar && this.readsVccz(inst)) {
          this.drain(1 << Counter.Lds);
        }
        break;
    }
    this.freeOperands(inst, fn.operandCount(inst), Path.None);
  }

  /** An instruction whose own results take `path` may overwrite those that are ahead of it on the same path. */
  private freeOperands(inst: Inst, count: number, path: Path): void {
    const { fn, pending } = this;
    const { heldBy } = pending;
    const isExecHeld = (pending.events & Event.ReadsExec) !== 0;
    for (let index = 0; index < count; index++) {
      const reg = fn.reg(inst, index);
      if (!isPhysical(reg) || !fn.isReg(inst, index)) continue;
      if (isExecHeld && fn.isDef(inst, index) && overlaps(reg, EXEC)) this.drain(1 << Counter.Export);
      for (let unit = firstUnit(reg), end = unit + dwordsOf(reg); unit < end; unit++) {
        if (heldBy[unit] === 0) continue;
        const isDef = fn.isDef(inst, index);
        let counters = ALL;
        if (!isDef && !(pending.events & Event.ParameterLoad)) counters &= ~(1 << Counter.Export);
        // A load into half of a register does not read the other half.
        const isWritten = isDef || (path !== Path.None && index === this.info(inst).slot[Role.Old]);
        if (path !== Path.None && isWritten && !(pending.paths[unit] & ~path)) counters &= ~VECTOR_LOADS;
        this.free(unit, counters);
      }
    }
  }

  private freeMemory(inst: Inst): void {
    const { fn, pending } = this;
    const info = this.info(inst);
    const mayUseLds = info.format === Format.Ds || info.format === Format.Flat || info.row.access?.usesLds;
    if (pending.events & Event.VectorAccess && mayUseLds && info.traits & (Trait.MayLoad | Trait.MayStore)) {
      const isOrdered = loadsIntoLds(info) || !mayAccess(fn, inst, AddressSpace.Local);
      if (!isOrdered) this.free(Place.LdsDestinations, ALL);
    }
    // A vector store could overtake a scalar load from the same address.
    const store = pending.events & Event.Scalar && info.traits & Trait.MayStore && fn.memory(inst);
    if (!store || !mayAccess(fn, inst, AddressSpace.Global)) return;
    for (let unit: number = Place.UnknownObject; unit < Place.ObjectsEnd; unit++) {
      if (store.object === 0 || unit === Place.UnknownObject || unit === placeOf(store.object)) this.free(unit, ALL);
    }
  }

  private wait(block: Block, inst: Inst): void {
    const { existing } = this;
    const counts = this.counts.slice();
    for (let counter = 0; counter < Counter.Count; counter++) {
      if (counts[counter] < this.pending.limits[counter]) this.pending.settle(counter, counts[counter]);
    }
    this.counts.fill(NO_WAIT);
    this.wanted = 0;
    if (existing.length > 0) this.existing = [];
    const reused = existing.length > 0 ? existing : undefined;
    this.edits.push((b) => {
      if (inst === NO_INST) placeWaits(b.at(block, inst), counts, reused);
      else waitBefore(b, inst, counts, reused);
    });
  }

  // What the instruction starts

  private record(inst: Inst, conduct: Conduct): void {
    const { pending } = this;
    if (conduct === Conduct.Memory) this.recordMemory(inst);
    else if (conduct === Conduct.Message) this.holdOperands(inst, pending.issue(Event.Message), Path.None);
    else if (conduct === Conduct.ScalarResult || (conduct === Conduct.Barrier && writes(this.fn, inst, SCC))) {
      this.holdOperands(inst, pending.issue(Event.Scalar), Path.None);
    } else if (conduct === Conduct.Call) {
      for (let counter = 0; counter < Counter.Count; counter++)
        if (counter !== Counter.Store) pending.settle(counter, 0);
      pending.assumeStores();
    }
  }

  private recordMemory(inst: Inst): void {
    const { fn, pending } = this;
    const info = this.info(inst);
    if (info.format === Format.Vinterp) {
      pending.settle(Counter.Export, fn.imm(inst, info.operands.length - 1));
      return;
    }
    const events = eventsOf(fn, inst, info);
    const counters = pending.issue(events);
    this.holdOperands(inst, counters, pathOf(info));
    const access = fn.memory(inst);
    if (info.format === Format.Flat && events & Event.Lds && events !== Event.Lds) {
      pending.hold(Place.FlatAccess, Counter.Lds);
      if (counters & (1 << Counter.Load)) pending.hold(Place.FlatAccess, Counter.Load);
    } else if (loadsIntoLds(info)) {
      pending.hold(Place.LdsDestinations, Counter.Load);
    } else if (info.format === Format.Smem) {
      this.hasScalarStores ||= fn.target.hasScalarStores && (info.traits & Trait.MayStore) !== 0;
      if (access?.addressSpace === AddressSpace.Global && !access.is(Access.Invariant)) {
        pending.hold(placeOf(access.object), scalarCounter(fn.target));
      }
    }
  }

  /** The export counter holds the vector registers that are read late; the others hold results. */
  private holdOperands(inst: Inst, counters: CounterSet, path: Path): void {
    const { fn, pending } = this;
    const forResults = counters & ~(1 << Counter.Export) & ~(1 << Counter.Store);
    const readsLate = (counters & (1 << Counter.Export)) !== 0;
    const { format } = this.info(inst);
    for (let index = 0; index < fn.operandCount(inst); index++) {
      const reg = fn.reg(inst, index);
      if (!isPhysical(reg) || !fn.isReg(inst, index)) continue;
      const isDef = fn.isDef(inst, index);
      let holders = isDef ? forResults : 0;
      if (readsLate && firstUnit(reg) >= Unit.Vgpr0) {
        const isHeld = format === Format.Export || (format === Format.Ds ? !isDef : index === 0);
        if (isHeld) holders |= 1 << Counter.Export;
      }
      for (; holders !== 0; holders &= holders - 1) {
        const counter = 31 - Math.clz32(holders & -holders);
        for (let unit = firstUnit(reg), end = unit + dwordsOf(reg); unit < end; unit++) {
          pending.hold(unit, counter);
          if (isDef) pending.paths[unit] = path;
        }
      }
    }
  }

  // VCCZ

  /** Before GFX10 the flag misses writes to half of VCC, and before GFX8 a scalar load that ends may corrupt it. */
  private trackVccz(inst: Inst, conduct: Conduct): void {
    const { fn } = this;
    const { hasScalarLoadVcczBug, vcc, waveSize } = fn.target;
    if (conduct === Conduct.VcczBranch && !this.isVcczRight && this.readsVccz(inst)) {
      this.edits.push((b) =>
        b
          .before(fn.firstTerminator(fn.blockOf(inst)))
          .begin(S_MOV[waveSize])
          .def(vcc)
          .use(vcc)
          .end(),
      );
      this.isVcczRight = true;
    }
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (!fn.isDef(inst, index) || firstUnit(fn.reg(inst, index)) >> 1 !== Unit.VccLo >> 1) continue;
      this.isVcczRight = fn.reg(inst, index) === vcc && !(hasScalarLoadVcczBug && this.pending.events & Event.Scalar);
      if (!this.isVcczRight) break;
    }
    if (hasScalarLoadVcczBug && this.info(inst).format === Format.Smem) this.isVcczRight = false;
  }

  private branchesOnVccz(terminator: Inst): boolean {
    const { fn } = this;
    let inst = terminator;
    while (inst !== NO_INST && conductOf(fn.opcode(inst)) !== Conduct.VcczBranch) inst = fn.next(inst);
    return inst !== NO_INST;
  }

  private readsVccz(branch: Inst): boolean {
    return !(this.fn.regFlags(branch, 1) & RegFlag.Undef);
  }

  private info(inst: Inst): InstructionInfo {
    return describe(this.fn.opcode(inst));
  }
}

function waitBefore(b: Builder, inst: Inst, counts: Counts, existing: readonly Inst[] | undefined): void {
  const { fn } = b;
  const { format, operands } = describe(fn.opcode(inst));
  // An interpolation has a field for its own wait.
  if (format === Format.Vinterp && !existing) {
    fn.setImm(inst, operands.length - 1, Math.min(fn.imm(inst, operands.length - 1), counts[Counter.Export]));
    counts[Counter.Export] = NO_WAIT;
  }
  // No wait may follow a terminator, and none of them starts anything to wait for.
  const cursor = fn.traits(inst) & Trait.Terminator ? fn.firstTerminator(fn.blockOf(inst)) || inst : inst;
  placeWaits(b.before(cursor), counts, existing);
  if (!fn.hasFlag(inst, InstFlag.Bundled)) return;
  for (let wait = fn.previous(inst); conductOf(fn.opcode(wait)) === Conduct.Wait; wait = fn.previous(wait)) {
    fn.setFlags(wait, InstFlag.Bundled);
  }
}
