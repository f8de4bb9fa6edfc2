/**
 * What a wave's wait counters guarantee.
 *
 * Memory operations take effect as they issue, but their registers stay off limits until a wait proves that the
 * hardware would have finished. Operations join queues, and a counter is the sum of some queues. An operation is
 * certainly finished after a wait for `n` if more than `n` would otherwise be outstanding: itself, and those behind
 * it if its queue keeps order.
 */
import { Unit } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { maxCount, Counter as WaitCounter } from "../isa/wait-counts.ts";
import type { Instruction } from "./instruction.ts";

export enum Queue {
  Load,
  Store,
  Sample,
  Bvh,
  Lds,
  Message,
  /** The queues from here to `ParameterLoad` hold on to their sources instead of writing results. */
  PositionExport,
  ParameterExport,
  ColorExport,
  StoreData,
  ParameterLoad,
  /** The queues from here on finish in any order. */
  Scalar,
  FlatLds,
  Count,
}

const SOURCE_HOLDERS = (1 << Queue.ParameterLoad) - (1 << Queue.PositionExport);

/** The queues that each counter counts, by the counter's name in wait instructions. */
export const COUNTERS = {
  vmcnt: [Queue.Load],
  vscnt: [Queue.Store],
  lgkmcnt: [Queue.Lds, Queue.Message, Queue.Scalar, Queue.FlatLds],
  expcnt: [Queue.PositionExport, Queue.ParameterExport, Queue.ColorExport, Queue.StoreData, Queue.ParameterLoad],
  loadcnt: [Queue.Load],
  storecnt: [Queue.Store],
  samplecnt: [Queue.Sample],
  bvhcnt: [Queue.Bvh],
  dscnt: [Queue.Lds],
  kmcnt: [Queue.Message, Queue.Scalar],
} as const;

export type Counter = keyof typeof COUNTERS;

/** An operation's place in a queue. */
export interface Ticket {
  readonly queue: Queue;
  readonly number: number;
  readonly instruction: Instruction;
}

export class Counters {
  private readonly issued = new Float64Array(Queue.Count);
  private readonly finished = new Float64Array(Queue.Count);
  /** By register unit: the operations that may still write or read it. */
  private readonly claims: (Ticket[] | undefined)[] = new Array(Unit.Count).fill(undefined);

  constructor(private readonly target: Target) {}

  reset(): void {
    this.finished.set(this.issued);
  }

  /** Queues an operation that uses `units` until it finishes. */
  issue(kind: Queue, instruction: Instruction, units: readonly number[]): Ticket {
    const queue = this.sharedQueue(kind);
    const ticket = { queue, number: ++this.issued[queue], instruction };
    // A wave stalls rather than overflow the export counter.
    if (COUNTERS.expcnt.some((own) => own === queue)) this.wait("expcnt", maxCount(WaitCounter.Export, this.target));
    for (const unit of units) {
      const others = this.claims[unit]?.filter((other) => other.queue !== queue && !this.isFinished(other));
      this.claims[unit] = others ? [...others, ticket] : [ticket];
    }
    return ticket;
  }

  private sharedQueue(kind: Queue): Queue {
    if (kind === Queue.Store) return this.target.hasStoreCounter ? kind : Queue.Load;
    return (kind === Queue.Sample || kind === Queue.Bvh) && !this.target.hasSplitCounters ? Queue.Load : kind;
  }

  wait(counter: Counter, count: number): void {
    for (const queue of COUNTERS[counter]) {
      if (count > 0 && queue >= Queue.Scalar) continue;
      this.finished[queue] = Math.max(this.finished[queue], this.issued[queue] - count);
    }
  }

  /** How many operations of one queue, or of all, may be unfinished. */
  outstanding(queue?: Queue): number {
    if (queue !== undefined) return this.issued[queue] - this.finished[queue];
    return this.issued.reduce((sum, issued, own) => sum + issued - this.finished[own], 0);
  }

  isFinished(ticket: Ticket): boolean {
    return ticket.number <= this.finished[ticket.queue];
  }

  /** The unfinished operation that forbids `instruction` to read or write `unit`, if any. */
  conflict(unit: number, instruction: Instruction, isWrite: boolean): Ticket | undefined {
    const tickets = this.claims[unit];
    if (!tickets) return undefined;
    let isClaimed = false;
    for (const ticket of tickets) {
      if (this.isFinished(ticket)) continue;
      isClaimed = true;
      if (isWrite ? !this.landsAfter(instruction, ticket) : !holdsSources(ticket)) return ticket;
    }
    if (!isClaimed) this.claims[unit] = undefined;
    return undefined;
  }

  /** Loads of one kind write their results in order. Samples and plain loads do not, though they share a counter. */
  private landsAfter({ queue }: Instruction, earlier: Ticket): boolean {
    return (
      this.target.writesLoadsInOrder &&
      queue !== undefined &&
      queue < Queue.Scalar &&
      queue === earlier.instruction.queue &&
      this.sharedQueue(queue) === earlier.queue
    );
  }

  /** The wait that finishes an operation, such as `vmcnt(2)`. */
  remedy({ queue, number }: Ticket): string {
    const names = (Object.keys(COUNTERS) as Counter[]).filter((name) => COUNTERS[name].some((own) => own === queue));
    const name = names.at(this.target.hasSplitCounters ? -1 : 0);
    return `${name}(${queue >= Queue.Scalar ? 0 : this.issued[queue] - number})`;
  }
}

export const holdsSources = (ticket: Ticket): boolean => ((1 << ticket.queue) & SOURCE_HOLDERS) !== 0;
