/** The operations that may be unfinished at a point in a function, and the registers that they hold. */
import { Unit } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Counter, maxCount } from "../../isa/wait-counts.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { countedEvents, Event, Path } from "./wait-events.ts";

/** Bit `n` is counter `n`. */
export type CounterSet = number;

/** Unit numbers that no register has stand for things that are waited for just as registers are. */
export enum Place {
  /** The latest flat access that counts as both LDS and vector memory. */
  FlatAccess = 160,
  /** Whatever vector memory instructions are writing to LDS. */
  LdsDestinations,
  /** Memory that scalar loads are reading. Known objects share the places after this one. */
  UnknownObject,
  ObjectsEnd = UnknownObject + 16,
}

/** For a `MemoryAccess.object`. */
export const placeOf = (object: number): number => Place.UnknownObject + (object && 1 + (Math.abs(object) % 15));

/** What may be unfinished where a block starts. It only ever grows, so the search for it ends. */
export class BlockState {
  events: Event = Event.None;
  readonly unfinished: number[] = new Array(Counter.Count).fill(0);
  /** By `unit * 8 + counter`: the fewest later operations that the counter may have counted. */
  readonly ages = new Map<number, number>();
  readonly paths = new Map<number, Path>();
}

/**
 * Each counter numbers its operations as they are issued, and a unit remembers the last that holds it. Numbers
 * never go back, so declaring a counter's operations finished frees all their units at once.
 */
export class Pending {
  events: Event = Event.None;
  private readonly issued: number[] = new Array(Counter.Count).fill(0);
  private readonly finished: number[] = new Array(Counter.Count).fill(0);
  /** By `unit * 8 + counter`. The place after a unit's counters says whether it is in `listed`. */
  private readonly holders: Int32Array;
  /** By unit: the counters that may hold it. Zero is the quick and common answer. */
  readonly heldBy: Int32Array;
  /** By unit: how the vector memory results on their way to it travel. */
  readonly paths: Int32Array;
  /** Every unit whose `heldBy` is not zero, and perhaps others. */
  private readonly listed: number[] = [];
  private readonly counted: readonly Event[];
  /** By counter: `maxCount`. */
  readonly limits: readonly number[];
  private readonly target: Target;

  constructor({ target, scratch }: MachineFunction) {
    this.target = target;
    this.holders = scratch.ints(Unit.Count * 8);
    this.heldBy = scratch.ints(Unit.Count);
    this.paths = scratch.ints(Unit.Count);
    this.counted = countedEvents(target);
    this.limits = this.counted.map((_, counter) => maxCount(counter, target));
  }

  unfinished(counter: Counter): number {
    return this.issued[counter] - this.finished[counter];
  }

  /** Counts the instruction's events. Returns the counters that went up. */
  issue(events: Event): CounterSet {
    let counters = 0;
    this.events |= events;
    for (let counter = 0; counter < Counter.Count; counter++) {
      if (!(events & this.counted[counter])) continue;
      counters |= 1 << counter;
      this.issued[counter]++;
    }
    // The wave stalls rather than let this counter overflow.
    const overflow = this.unfinished(Counter.Export) - this.limits[Counter.Export];
    if (overflow > 0) this.finished[Counter.Export] += overflow;
    return counters;
  }

  /** After a call, and at a function's start, any number of stores may be on their way. */
  assumeStores(): void {
    if (!this.target.hasStoreCounter) return;
    this.issued[Counter.Store] += this.limits[Counter.Store];
    this.events |= this.counted[Counter.Store];
  }

  /** The counter's operation that was issued `age` before its latest holds the unit. */
  hold(unit: number, counter: Counter, age = 0): void {
    this.holders[unit * 8 + counter] = this.issued[counter] - age;
    this.heldBy[unit] |= 1 << counter;
    if (this.holders[unit * 8 + Counter.Count]) return;
    this.holders[unit * 8 + Counter.Count] = 1;
    this.listed.push(unit);
  }

  /** The count at which the counter surely no longer holds the unit, or -1 if that is so already. */
  countToFree(unit: number, counter: Counter): number {
    const age = this.age(unit, counter);
    if (age < 0) {
      this.heldBy[unit] &= ~(1 << counter);
      return -1;
    }
    if (this.isOutOfOrder(counter) || (counter <= Counter.Lds && this.hasUnorderedFlatAccess())) return 0;
    return Math.min(age, this.limits[counter] - 1);
  }

  /** Notes a wait. */
  settle(counter: Counter, count: number): void {
    if (count === 0) this.events &= ~this.counted[counter];
    else if (this.isOutOfOrder(counter)) return;
    if (count < this.unfinished(counter)) this.finished[counter] = this.issued[counter] - count;
  }

  /** Starts a block. */
  load(state: BlockState | undefined): void {
    for (let counter = 0; counter < Counter.Count; counter++) this.finished[counter] = this.issued[counter];
    this.events = state?.events ?? Event.None;
    if (!state) return;
    for (let counter = 0; counter < Counter.Count; counter++) this.issued[counter] += state.unfinished[counter];
    for (const [key, age] of state.ages) this.hold(key >> 3, key & 7, age);
    for (const [unit, path] of state.paths) this.paths[unit] = path;
  }

  /** Adds this to what may be unfinished at a successor's start. Returns whether that could change its waits. */
  mergeInto(state: BlockState): boolean {
    let changed = (this.events & ~state.events) !== 0;
    state.events |= this.events;
    for (let counter = 0; counter < Counter.Count; counter++) {
      const unfinished = Math.min(this.unfinished(counter), 64);
      changed ||= unfinished > 0 && state.unfinished[counter] === 0;
      state.unfinished[counter] = Math.max(state.unfinished[counter], unfinished);
    }
    let kept = 0;
    for (const unit of this.listed) {
      for (let counter = 0; this.heldBy[unit] >> counter !== 0; counter++) {
        const age = Math.min(this.age(unit, counter), 63);
        if (age < 0) this.heldBy[unit] &= ~(1 << counter);
        else if (age < (state.ages.get(unit * 8 + counter) ?? 64)) {
          state.ages.set(unit * 8 + counter, age);
          changed = true;
        }
      }
      if (this.heldBy[unit] === 0) {
        this.holders[unit * 8 + Counter.Count] = 0;
        continue;
      }
      this.listed[kept++] = unit;
      const known = state.paths.get(unit) ?? Path.None;
      changed ||= (this.paths[unit] & ~known) !== 0;
      state.paths.set(unit, known | this.paths[unit]);
    }
    this.listed.length = kept;
    return changed;
  }

  /** How many operations followed the one that holds the unit, or -1 if none does. */
  private age(unit: number, counter: Counter): number {
    const holder = this.holders[unit * 8 + counter];
    return holder > this.finished[counter] ? this.issued[counter] - holder : -1;
  }

  private isOutOfOrder(counter: Counter): boolean {
    const events = this.events & this.counted[counter];
    return (events & (events - 1)) !== 0 || events === Event.Scalar;
  }

  /** Such an access may leave the counter that it does not really need before earlier operations do. */
  private hasUnorderedFlatAccess(): boolean {
    if (this.target.hasOrderedFlatCounts) return false;
    return this.age(Place.FlatAccess, Counter.Load) >= 0 || this.age(Place.FlatAccess, Counter.Lds) >= 0;
  }
}
