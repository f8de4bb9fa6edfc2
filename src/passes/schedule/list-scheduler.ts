/**
 * Places a region's instructions one by one. An instruction *waits* from when nothing blocks it until its
 * latencies have passed, and is then *ready*. When nothing is ready, the clock jumps to the first that will be.
 */
import { NO_INST } from "../../mir/operands.ts";
import { BitSet } from "../../support/bit-set.ts";
import { type Dependences, NO_EDGE, type Region } from "./dependences.ts";

const PLACED = -1;
/** A power of two above every latency. */
const WHEEL = 512;
/** Only this many turns after the first open one are considered, which keeps the search linear. */
const WINDOW = 1024;

export class ListScheduler {
  /** By slot: the first cycle at which it can be placed. The caller may raise it before `begin`. */
  readonly readyTimes: Int32Array;
  /** The caller lists a region's slots here, from its start, the most urgent first. An index is a *turn*. */
  readonly queue: Int32Array;
  /** The turns of the instructions that nothing blocks. */
  readonly free: BitSet;
  /** The first turn whose instruction is not placed. The queue must be a valid order, so nothing blocks that one. */
  frontier = 0;
  private readonly turns: Int32Array;
  private readonly blockers: Int32Array;
  private readonly ready: BitSet;
  /** By cycle, modulo `WHEEL`: a list of the slots that become ready then, and whether there are any. */
  private readonly wheel: Int32Array;
  private readonly nextWaiting: Int32Array;
  private readonly busyCycles: BitSet;
  private clock = 0;
  private end = 0;

  constructor(private readonly graph: Dependences) {
    const { slotCount, fn } = graph.table;
    const { scratch } = fn;
    this.readyTimes = scratch.ints(slotCount);
    this.queue = scratch.ints(slotCount + 1);
    this.turns = scratch.ints(slotCount);
    this.nextWaiting = scratch.ints(slotCount);
    this.blockers = scratch.ints(slotCount + 1);
    this.free = new BitSet(scratch.ints((slotCount >> 5) + 1));
    this.ready = new BitSet(scratch.ints((slotCount >> 5) + 1));
    this.wheel = scratch.ints(WHEEL);
    this.busyCycles = new BitSet(scratch.ints(WHEEL >> 5));
  }

  /** `readyTimes` count from here. */
  begin({ start, end }: Region): void {
    const { queue, readyTimes, clock, busyCycles } = this;
    // Instructions that were placed before they were ready are still on the wheel.
    for (let cycle = busyCycles.first(0, WHEEL); cycle < WHEEL; cycle = busyCycles.first(cycle, WHEEL)) {
      this.wheel[cycle] = 0;
      busyCycles.delete(cycle);
    }
    this.frontier = start;
    this.end = end;
    for (let turn = start; turn < end; turn++) {
      const slot = queue[turn];
      this.turns[slot] = turn;
      readyTimes[slot] += clock;
      this.blockers[slot] = this.graph.blockers[slot];
      if (this.blockers[slot] === 0) this.release(slot);
    }
  }

  /** The best instruction to place next. */
  peek(): number {
    const { busyCycles, frontier } = this;
    const end = Math.min(this.end, frontier + WINDOW);
    for (;;) {
      const turn = this.ready.first(frontier, end);
      if (turn < end) return this.queue[turn];
      const now = this.clock & (WHEEL - 1);
      const next = busyCycles.first(now, WHEEL);
      this.advance(next - now + (next < WHEEL ? 0 : busyCycles.first(0, now)));
    }
  }

  /** Takes any instruction that nothing blocks, ready or not, at the current cycle. */
  place(slot: number): void {
    const { graph, blockers, readyTimes, clock, end, queue } = this;
    blockers[slot] = PLACED;
    if (slot !== end) {
      this.ready.delete(this.turns[slot]);
      this.free.delete(this.turns[slot]);
    }
    while (this.frontier < end && blockers[queue[this.frontier]] === PLACED) this.frontier++;
    for (let edge = graph.firstEdge(slot); edge !== NO_EDGE; edge = graph.nextEdge(edge)) {
      const target = graph.target(edge);
      if (target === end) continue;
      readyTimes[target] = Math.max(readyTimes[target], clock + graph.latency(edge));
      if (--blockers[target] === 0) this.release(target);
    }
  }

  /** Moves the clock on. No instruction may become ready at a cycle that this skips. */
  advance(cycles: number): void {
    this.clock += cycles;
    const cycle = this.clock & (WHEEL - 1);
    if (this.wheel[cycle] === 0) return;
    for (let slot = this.wheel[cycle]; slot !== 0; slot = this.nextWaiting[slot]) {
      if (this.blockers[slot] !== PLACED) this.ready.add(this.turns[slot]);
    }
    this.wheel[cycle] = 0;
    this.busyCycles.delete(cycle);
  }

  private release(slot: number): void {
    const time = this.readyTimes[slot];
    this.free.add(this.turns[slot]);
    if (time <= this.clock) {
      this.ready.add(this.turns[slot]);
    } else {
      const cycle = time & (WHEEL - 1);
      this.nextWaiting[slot] = this.wheel[cycle];
      this.wheel[cycle] = slot;
      this.busyCycles.add(cycle);
    }
  }
}

/** Puts a region's instructions in the order of the slots that `order` lists from the region's start. */
export function applyOrder({ table }: Dependences, { start, end }: Region, order: Int32Array): void {
  const { fn } = table;
  const block = fn.blockOf(table.inst(start));
  let next = end < table.slotCount ? table.inst(end) : NO_INST;
  for (let at = end - 1; at >= start; at--) {
    const inst = table.inst(order[at]);
    if (fn.next(inst) !== next) fn.moveBefore(inst, block, next);
    next = inst;
  }
}
