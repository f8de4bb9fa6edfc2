/** One run of a vector memory instruction: its reads and writes, their checks, and the counters that track them. */
import { Format } from "../../isa/instruction-info.ts";
import { AccessKind } from "../../isa/memory/access.ts";
import { Queue, type Ticket } from "../counters.ts";
import { fault } from "../fault.ts";
import type { Instruction } from "../instruction.ts";
import type { Wave } from "../wave.ts";
import type { Memory, Space } from "./regions.ts";

/** What a buffer's range check rejects: reads give zero and writes are dropped. */
export const OUT_OF_RANGE = Infinity;

/** The address of the `bytes` bytes that lie `offset` bytes into a lane's access. */
export type Locate = (lane: number, offset: number, bytes: number) => number;

const kindOf = (inst: Instruction): AccessKind | undefined => inst.info.row.access?.kind;

export class Port {
  /** What it has touched in LDS, and in global memory where that needs watching. */
  private readonly inLds: number[] = [];
  private readonly inGlobal: number[] = [];
  private leavesLds = false;
  readonly needsAlignment: boolean;

  constructor(
    private readonly wave: Wave,
    private readonly inst: Instruction,
    private readonly locate: Locate,
  ) {
    const { target, standIn } = wave.machine;
    this.needsAlignment = !standIn && (!target.hasUnalignedLdsAndScratch || kindOf(inst) === AccessKind.Atomic);
  }

  /** Faults if the hardware would ignore the low bits of the address of a lane's `bytes` bytes. */
  checkAlignment(lane: number, offset: number, bytes: number): void {
    const { target } = this.inst;
    const isAtomic = kindOf(this.inst) === AccessKind.Atomic;
    const address = this.locate(lane, offset, Math.min(bytes, 4));
    if (address === OUT_OF_RANGE) return;
    const { space } = this.wave.memoryAt(address);
    if (space === "global" && target.hasUnalignedAccess && !isAtomic) return;
    const alignment =
      isAtomic || this.inst.info.format === Format.Ds ? (bytes === 12 ? 16 : bytes) : Math.min(bytes, 4);
    if (address % alignment !== 0)
      fault(`accesses ${bytes} bytes of ${space} memory at an address that is not a multiple of ${alignment}`);
  }

  read(lane: number, offset: number, bytes: number): number {
    const address = this.locate(lane, offset, bytes);
    if (address === OUT_OF_RANGE) return 0;
    const memory = this.wave.memoryAt(address);
    if (straddlesLanes(memory, address, bytes)) {
      return this.read(lane, offset, 1) | (this.readRest(lane, offset, bytes) << 8);
    }
    this.touch(memory, address);
    count(this.wave.machine.statistics.bytesRead, memory.space, bytes);
    return memory.read(address, bytes);
  }

  private readRest(lane: number, offset: number, bytes: number): number {
    let rest = 0;
    for (let i = bytes - 1; i > 0; i--) rest = (rest << 8) | this.read(lane, offset + i, 1);
    return rest;
  }

  write(lane: number, offset: number, bytes: number, value: number): void {
    const address = this.locate(lane, offset, bytes);
    if (address !== OUT_OF_RANGE) {
      const memory = this.wave.memoryAt(address);
      if (!straddlesLanes(memory, address, bytes)) this.writeAt(memory, lane, address, bytes, value);
      else for (let i = 0; i < bytes; i++) this.write(lane, offset + i, 1, value >> (8 * i));
    }
  }

  writeAt(memory: Memory, lane: number, address: number, bytes: number, value: number): void {
    const { statistics, standIn } = this.wave.machine;
    this.touch(memory, address);
    count(statistics.bytesWritten, memory.space, bytes);
    memory.write(address, bytes, value);
    if (memory.space !== "scratch") standIn?.recordStore(this.wave, this.inst, lane, address, bytes, value);
  }

  private touch({ space }: Memory, address: number): void {
    const { workgroup, machine } = this.wave;
    if (space !== "lds") this.leavesLds = true;
    if (space === "lds") this.inLds.push(address);
    else if (space === "global" && machine.hasSplitWorkgroups) this.inGlobal.push(address);
    if (workgroup.unordered.size > 0 && !machine.standIn) this.checkOrder(address);
  }

  /** Two accesses need an order unless both are loads or both are atomics. */
  private checkOrder(address: number): void {
    const kind = kindOf(this.inst);
    for (const { wave, ticket } of this.wave.workgroup.unordered.get(address) ?? []) {
      const other = ticket.instruction;
      if (wave === this.wave || (kind === kindOf(other) && kind !== AccessKind.Store)) continue;
      fault(`races with wave ${wave.index}, which passed the barrier without waiting for`, undefined, other.address);
    }
  }

  /** Joins the queues. `results` are the register units that the instruction loads. */
  finish(queue: Queue, results: readonly number[]): void {
    const { wave, inst, inLds, inGlobal } = this;
    const ticket = wave.counters.issue(queue, inst, inst.info.format === Format.Flat && !this.leavesLds ? [] : results);
    this.remember(ticket, inGlobal);
    if (inst.info.format !== Format.Flat) {
      this.remember(ticket, inLds);
      return;
    }
    // A flat access counts twice, but a counter only protects the lanes that went its way.
    const ldsQueue = inst.target.hasOrderedFlatCounts ? Queue.Lds : Queue.FlatLds;
    this.remember(wave.counters.issue(ldsQueue, inst, inLds.length > 0 ? results : []), inLds);
  }

  private remember(ticket: Ticket, addresses: readonly number[]): void {
    const { wave } = this;
    if (addresses.length > 0 && wave.workgroup.waves.length > 1) wave.workgroup.remember({ wave, ticket, addresses });
  }
}

/** Named fields are much quicker than a computed key. */
function count(totals: Record<Space, number>, space: Space, bytes: number): void {
  if (space === "global") totals.global += bytes;
  else if (space === "lds") totals.lds += bytes;
  else totals.scratch += bytes;
}

/** In scratch, the next word in memory is another lane's. */
const straddlesLanes = (memory: Memory, address: number, bytes: number): boolean =>
  memory.space === "scratch" && (address % 4) + bytes > 4;
