/** The state of one wave. */
import { Unit } from "../isa/registers.ts";
import { Counters } from "./counters.ts";
import type { Machine, StandIn } from "./machine.ts";
import {
  highAddress,
  joinAddress,
  type Memory,
  PRIVATE_APERTURE,
  Region,
  SCRATCH_BASE,
  SCRATCH_SPACING,
  SHARED_APERTURE,
  SHARED_BASE,
  WORD_RANGE,
} from "./memory/regions.ts";
import type { Workgroup } from "./workgroup.ts";

export const MAX_LANES = 64;

const FOLDED_POINTERS = 0x40000;

/** The fields of the MODE register, as shifts. */
export enum Mode {
  RoundF32 = 0,
  RoundF16F64 = 2,
  DenormalsF32 = 4,
  DenormalsF16F64 = 6,
  Dx10Clamp = 8,
  Ieee = 9,
  Fp16Overflow = 23,
  IndexRegisters = 27,
}

/** Some lane numbers, in ascending order. */
export class Lanes {
  count = 0;
  readonly list: Uint8Array = new Uint8Array(MAX_LANES);
}

export class Wave {
  readonly size: number;
  /** By `Unit`. SCC and MODE are here too. */
  readonly scalars: Int32Array = new Int32Array(Unit.Vgpr0);
  readonly counters: Counters;
  readonly scratch: Region;
  pc = 0;
  hasEnded = false;
  /** It ended by reaching its program's exit. */
  hasReturned = false;
  /** How many barriers it has signalled, and how many it has waited for or is waiting for. */
  barriersSignalled = 0;
  barriersAwaited = 0;

  private readonly vectors: (Int32Array | undefined)[] = new Array(Unit.Count).fill(undefined);
  private readonly vectorFile: Int32Array;
  private readonly scratchWords: Int32Array;
  private readonly activeLanes = new Lanes();
  /** The EXEC that `activeLanes` stands for. */
  private activeLow = 0;
  private activeHigh = 0;

  constructor(
    readonly machine: Machine,
    readonly workgroup: Workgroup,
    readonly index: number,
  ) {
    const { target, limits, scratchSize } = machine;
    this.size = target.waveSize;
    this.counters = new Counters(target);
    this.vectorFile = new Int32Array((limits.vgprs + limits.agprs) * this.size);
    this.scratchWords = new Int32Array(Math.ceil(scratchSize / 4) * this.size);
    const base = SCRATCH_BASE + (index + 1) * SCRATCH_SPACING;
    this.scratch = new Region("the wave's scratch", "scratch", base, new Uint8Array(this.scratchWords.buffer));
  }

  /** Starts at `pc` with the first `lanes` lanes active, and junk wherever the hardware promises nothing. */
  reset(pc: number, lanes: number): void {
    const { scalars } = this;
    for (const words of [scalars, this.vectorFile, this.scratchWords]) this.machine.random.scramble(words);
    scalars[Unit.Scc] &= 1;
    scalars.fill(0, Unit.Null, Unit.Null + 2);
    scalars.set([0, SHARED_APERTURE, -1, SHARED_APERTURE, 0, PRIVATE_APERTURE, -1, PRIVATE_APERTURE], Unit.SharedBase);
    scalars[Unit.ExecLo] = 2 ** Math.min(lanes, 32) - 1;
    scalars[Unit.ExecHi] = 2 ** Math.max(lanes - 32, 0) - 1;
    this.counters.reset();
    this.pc = pc;
    this.hasEnded = this.hasReturned = false;
    this.barriersSignalled = this.barriersAwaited = 0;
  }

  /** The lanes of a VGPR or an AGPR. */
  vector(unit: number): Int32Array {
    return this.vectors[unit] ?? this.viewVector(unit);
  }

  private viewVector(unit: number): Int32Array {
    const row = unit < Unit.Agpr0 ? unit - Unit.Vgpr0 : unit - Unit.Agpr0 + this.machine.limits.vgprs;
    this.vectors[unit] = this.vectorFile.subarray(row * this.size, (row + 1) * this.size);
    return this.vectors[unit];
  }

  setScalar(unit: number, value: number): void {
    if (unit >> 1 !== Unit.Null >> 1) this.scalars[unit] = value;
  }

  setAddress(unit: number, address: number): void {
    this.setScalar(unit, address);
    this.setScalar(unit + 1, highAddress(address));
  }

  /** Writes as many words as the wave size takes. */
  setMask(unit: number, low: number, high: number): void {
    this.setScalar(unit, low);
    if (this.size === 64) this.setScalar(unit + 1, high);
  }

  isMaskZero(unit: number): boolean {
    return this.scalars[unit] === 0 && (this.size === 32 || this.scalars[unit + 1] === 0);
  }

  maskBit(unit: number, lane: number): number {
    return (this.scalars[unit + (lane >> 5)] >>> lane) & 1;
  }

  isActive(lane: number): boolean {
    return this.maskBit(Unit.ExecLo, lane) === 1;
  }

  /** Valid until EXEC changes. */
  active(): Lanes {
    const lanes = this.activeLanes;
    if (this.scalars[Unit.ExecLo] === this.activeLow && this.scalars[Unit.ExecHi] === this.activeHigh) return lanes;
    this.activeLow = this.scalars[Unit.ExecLo];
    this.activeHigh = this.scalars[Unit.ExecHi];
    lanes.count = 0;
    for (let lane = 0; lane < this.size; lane++) if (this.isActive(lane)) lanes.list[lanes.count++] = lane;
    return lanes;
  }

  mode(field: Mode, width = 1): number {
    return (this.scalars[Unit.Mode] >>> field) & ((1 << width) - 1);
  }

  /** LDS has the addresses of its flat aperture. */
  memoryAt(address: number): Memory {
    if (address >= SHARED_BASE && address < SHARED_BASE + WORD_RANGE) return this.workgroup.lds;
    return this.isScratch(address) ? this.scratch : this.machine.memory.at(address);
  }

  isScratch(address: number): boolean {
    return address >= SCRATCH_BASE && address < SCRATCH_BASE + WORD_RANGE;
  }

  /** The address in two words. Among stand-ins any pointer is valid, so those too large for a number are folded. */
  address(low: number, high: number): number {
    return joinAddress(
      low,
      high >>> 0 > PRIVATE_APERTURE && this.machine.standIn ? FOLDED_POINTERS + (high & 0xffff) : high,
    );
  }

  /** What stands in for a buffer at `base`, if there is nothing real there. */
  standInFor(base: number): StandIn | undefined {
    const { standIn, memory } = this.machine;
    return standIn && !this.isScratch(base) && !memory.contains(base) ? standIn : undefined;
  }
}
