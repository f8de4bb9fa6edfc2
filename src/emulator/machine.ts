/** What all the waves of a run share. */
import type { Target } from "../isa/target.ts";
import type { Binder, Instruction } from "./instruction.ts";
import type { AddressSpace, Memory, Space } from "./memory/regions.ts";
import type { Random } from "./random.ts";
import type { Wave } from "./wave.ts";

export interface RunOptions {
  /** What errors call the object and the launch. */
  readonly fileName?: string;
  readonly launchName?: string;
  /** The JSON that the launch was read from, so that an error in a field gets its line and column. */
  readonly launchText?: string;
  /** Decides the junk in unwritten storage, and the order in which workgroups and waves run. Default 0: in order. */
  readonly seed?: number;
  /** The most steps that one workgroup may take. An instruction is one, a memory instruction 8 and a matrix one 64. */
  readonly maxSteps?: number;
  /** Gets a line for each instruction, with what it wrote. */
  readonly trace?: (line: string) => void;
}

export const DEFAULT_MAX_STEPS = 20_000_000;

export interface Statistics {
  waves: number;
  /** Each counts once for the wave that ran it. */
  readonly instructions: Record<"scalar" | "vector" | "memory", number>;
  /** Active lanes, summed over vector ALU and vector memory instructions. */
  laneOperations: number;
  readonly bytesRead: Record<Space, number>;
  readonly bytesWritten: Record<Space, number>;
}

export function emptyStatistics(): Statistics {
  return {
    waves: 0,
    instructions: { scalar: 0, vector: 0, memory: 0 },
    laneOperations: 0,
    bytesRead: { global: 0, lds: 0, scratch: 0 },
    bytesWritten: { global: 0, lds: 0, scratch: 0 },
  };
}

/** How many registers of each file a wave is granted. */
export interface RegisterLimits {
  readonly sgprs: number;
  readonly vgprs: number;
  readonly agprs: number;
}

/** Takes the place of what a run lacks: the memory behind arbitrary pointers, images, and the graphics pipeline. */
export interface StandIn {
  readonly lds: Memory | undefined;
  /** The meaning of an instruction that needs a stand-in. */
  binderOf(inst: Instruction): Binder | undefined;
  bufferAddress(descriptor: Int32Array, index: number, offset: number, lane: number): number;
  recordStore(wave: Wave, inst: Instruction, lane: number, address: number, bytes: number, value: number): void;
}

export interface Machine {
  readonly target: Target;
  readonly options: RunOptions;
  readonly memory: AddressSpace;
  readonly random: Random;
  readonly statistics: Statistics;
  readonly limits: RegisterLimits;
  readonly ldsSize: number;
  /** Bytes for each lane. */
  readonly scratchSize: number;
  /** A workgroup's waves may use different caches, so its global accesses are ordered only by waits. */
  readonly hasSplitWorkgroups: boolean;
  readonly standIn: StandIn | undefined;
}
