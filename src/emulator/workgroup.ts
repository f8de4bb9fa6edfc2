/** A workgroup: its waves, LDS and barrier. */
import type { Ticket } from "./counters.ts";
import type { Machine } from "./machine.ts";
import { type Memory, Region, SHARED_BASE } from "./memory/regions.ts";
import { Wave } from "./wave.ts";

/** The addresses that one instruction touched. */
export interface Footprint {
  readonly wave: Wave;
  readonly ticket: Ticket;
  readonly addresses: readonly number[];
}

/** Finished footprints are forgotten when a wave has this many. It exceeds every counter's range. */
const MAX_FOOTPRINTS = 256;

export class Workgroup {
  readonly waves: readonly Wave[];
  readonly lds: Memory;
  id: readonly number[] = [0, 0, 0];
  /** By address: accesses that their wave had not waited for when it signalled the last barrier. */
  readonly unordered: Map<number, Footprint[]> = new Map();

  private readonly ldsWords: Int32Array;
  private barriersCompleted = 0;
  /** By wave: its latest accesses. */
  private readonly recent: Footprint[][];
  /** What becomes `unordered` when the next barrier completes. */
  private crossing: Footprint[] = [];

  constructor(
    private readonly machine: Machine,
    waveCount: number,
  ) {
    this.ldsWords = new Int32Array(Math.ceil(machine.ldsSize / 4));
    this.lds =
      machine.standIn?.lds ??
      new Region("LDS", "lds", SHARED_BASE, new Uint8Array(this.ldsWords.buffer, 0, machine.ldsSize));
    this.waves = Array.from({ length: waveCount }, (_, index) => new Wave(machine, this, index));
    this.recent = this.waves.map(() => []);
  }

  /** Becomes the workgroup `id`, of `items` work-items that start at `pc`. */
  reset(id: readonly number[], items: number, pc: number): void {
    this.id = id;
    this.machine.random.scramble(this.ldsWords);
    this.machine.statistics.waves += this.waves.length;
    for (const wave of this.waves) wave.reset(pc, Math.min(wave.size, items - wave.index * wave.size));
    this.barriersCompleted = 0;
    this.unordered.clear();
    this.recent.fill([]);
    this.crossing = [];
  }

  remember(footprint: Footprint): void {
    const { index } = footprint.wave;
    if (this.recent[index].length % MAX_FOOTPRINTS === 0) this.recent[index] = this.unfinished(footprint.wave);
    this.recent[index].push(footprint);
  }

  private unfinished(wave: Wave): Footprint[] {
    return this.recent[wave.index].filter(({ ticket }) => !wave.counters.isFinished(ticket)).slice(-MAX_FOOTPRINTS / 2);
  }

  signal(wave: Wave): void {
    wave.barriersSignalled++;
    this.crossing.push(...this.unfinished(wave));
    this.completeBarrier();
  }

  /** As on the hardware, a barrier does not wait for waves that have ended. */
  end(wave: Wave): void {
    wave.hasEnded = true;
    this.completeBarrier();
  }

  private completeBarrier(): void {
    if (!this.waves.every((wave) => wave.hasEnded || wave.barriersSignalled > this.barriersCompleted)) return;
    this.barriersCompleted++;
    this.unordered.clear();
    for (const footprint of this.crossing) {
      for (const address of new Set(footprint.addresses)) {
        this.unordered.set(address, [...(this.unordered.get(address) ?? []), footprint]);
      }
    }
    this.crossing = [];
  }

  canRun(wave: Wave): boolean {
    return !wave.hasEnded && wave.barriersAwaited <= this.barriersCompleted;
  }
}
