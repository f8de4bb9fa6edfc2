/** Buffer descriptors: the addresses that they give, and their range checks. */
import { Role } from "../../isa/instruction-info.ts";
import { Addressing, type MemoryAccess } from "../../isa/memory/access.ts";
import { decodeFormat, type FormatPair, formatPair } from "../../isa/memory/buffer-formats.ts";
import type { Target } from "../../isa/target.ts";
import { field } from "../alu/bits.ts";
import type { Instruction } from "../instruction.ts";
import type { Wave } from "../wave.ts";
import { type Locate, OUT_OF_RANGE } from "./port.ts";
import { highAddress, joinAddress, SCRATCH_BASE } from "./regions.ts";

/** `OOB_SELECT` from GFX10, which earlier processors derive from the stride. */
enum RangeCheck {
  IndexAndOffset,
  Index,
  NotEmpty,
  Bytes,
}

const ADD_LANE = 1 << 23;

/** The descriptor that a runtime gives a kernel for its scratch. The kernel adds its wave's offset. */
export function scratchDescriptor({ generation, waveSize }: Target, base = SCRATCH_BASE): number[] {
  const wordElements = generation < 9 ? 1 << 19 : 0;
  const check = generation >= 10 ? RangeCheck.NotEmpty << 28 : 0;
  const indexStride = (waveSize === 64 ? 3 : 2) << 21;
  return [base | 0, highAddress(base) | (1 << 31), -1, ADD_LANE | indexStride | wordElements | check];
}

/** Unbounded, with a share for each lane. */
export const isScratchLike = (words: Int32Array): boolean => words[2] === -1 && (words[3] & ADD_LANE) !== 0;

export class BufferDescriptor {
  readonly words: Int32Array;
  readonly base: number;
  readonly stride: number;
  readonly records: number;
  /** The bytes that each index has in turn; zero if the buffer is not swizzled. */
  private readonly elementSize: number;

  constructor(
    wave: Wave,
    private readonly inst: Instruction,
  ) {
    const unit = inst.unit(Role.Srsrc);
    const words = wave.scalars.slice(unit, unit + 4);
    const { generation } = inst.target;
    this.words = words;
    this.base = joinAddress(words[0], words[1] & 0xffff);
    this.stride = field(words[1], 16, 14);
    this.records = words[2] >>> 0;
    if (generation >= 11) this.elementSize = [0, 4, 8, 16][words[1] >>> 30];
    else this.elementSize = words[1] >= 0 ? 0 : generation < 9 ? 2 << field(words[3], 19, 2) : 4;
  }

  get format(): FormatPair | undefined {
    const { target } = this.inst;
    const word = this.words[3];
    if (target.generation < 10) return formatPair(field(word, 15, 4), field(word, 12, 3));
    return decodeFormat(target, field(word, 12, target.generation === 10 ? 7 : 6));
  }

  /** For each component of a result: 0 or 1 for that constant, or 4 to 7 for a component in memory. */
  get selectors(): number[] {
    return [0, 1, 2, 3].map((component) => field(this.words[3], 3 * component, 3));
  }

  rangeCheck(isIndexed: boolean): RangeCheck {
    const { generation } = this.inst.target;
    if (generation >= 10) {
      const check: RangeCheck = field(this.words[3], 28, 2);
      return check === RangeCheck.Bytes && this.elementSize > 0 && this.stride > 0 ? RangeCheck.IndexAndOffset : check;
    }
    const countsRecords = generation === 8 ? this.elementSize > 0 : generation < 8 || isIndexed;
    return countsRecords && this.stride > 0 ? RangeCheck.Index : RangeCheck.Bytes;
  }

  /** `end` is the offset after the last byte. The scalar offset takes no part, as the intrinsics promise. */
  contains(check: RangeCheck, index: number, end: number): boolean {
    if (check === RangeCheck.NotEmpty) return this.records !== 0;
    if (check === RangeCheck.Bytes)
      return (this.inst.target.generation === 8 ? index * this.stride : 0) + end <= this.records;
    return index < this.records && (check === RangeCheck.Index || end <= this.stride);
  }

  offsetOf(index: number, offset: number): number {
    const { elementSize, stride } = this;
    if (elementSize === 0) return index * stride + offset;
    const indices = 8 << field(this.words[3], 21, 2);
    const within = offset % elementSize;
    return (
      (Math.floor(index / indices) * stride + offset - within) * indices + (index % indices) * elementSize + within
    );
  }
}

export function bindBufferAddress(inst: Instruction, { addressing }: MemoryAccess): (wave: Wave) => Locate {
  const unit = inst.unit(Role.Vaddr);
  const constant = inst.field(Role.Offset);
  const scalarOffset = inst.scalar(Role.Soffset);
  const hasIndex = (addressing & Addressing.Index) !== 0;
  return (wave) => {
    const buffer = new BufferDescriptor(wave, inst);
    const base = buffer.base + (scalarOffset(wave) >>> 0);
    if (addressing & Addressing.Address64) {
      // Either part may be negative, and the sum wraps at 48 bits.
      const [lows, highs] = [wave.vector(unit), wave.vector(unit + 1)];
      return (lane, offset) => {
        const low = base + (lows[lane] >>> 0) + constant + offset;
        return wave.address(low, (highAddress(low) + highs[lane]) & 0xffff);
      };
    }
    const indexOf = (lane: number): number => (hasIndex ? wave.vector(unit)[lane] >>> 0 : 0);
    const offsetOf = (lane: number, offset: number): number =>
      ((addressing & Addressing.Vector ? wave.vector(unit + Number(hasIndex))[lane] : 0) + constant + offset) >>> 0;
    const standIn = wave.standInFor(buffer.base);
    if (standIn)
      return (lane, offset) =>
        standIn.bufferAddress(buffer.words, indexOf(lane), offsetOf(lane, offset) + scalarOffset(wave), lane);

    const addsLane = (buffer.words[3] & ADD_LANE) !== 0;
    const check = buffer.rangeCheck(hasIndex || addsLane);
    const isScratch = wave.isScratch(buffer.base);
    return (lane, offset, bytes) => {
      const index = indexOf(lane) + (addsLane ? lane : 0);
      const at = offsetOf(lane, offset);
      // The range check would hide a stray access to the stack.
      return isScratch || buffer.contains(check, index, at + bytes) ? base + buffer.offsetOf(index, at) : OUT_OF_RANGE;
    };
  };
}
