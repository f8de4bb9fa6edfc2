/** The addresses of LDS, flat, global and scratch instructions. */
import { Format, Role } from "../../isa/instruction-info.ts";
import { Addressing, type MemoryAccess } from "../../isa/memory/access.ts";
import { Unit } from "../../isa/registers.ts";
import { fault } from "../fault.ts";
import type { Instruction } from "../instruction.ts";
import { isJunk } from "../random.ts";
import { MAX_LANES, type Wave } from "../wave.ts";
import { bindBufferAddress } from "./buffer.ts";
import type { Locate } from "./port.ts";
import { joinAddress, PRIVATE_BASE, SCRATCH_BASE, SHARED_BASE, WORD_RANGE } from "./regions.ts";

export type BindAddress = (wave: Wave) => Locate;

const ZEROS = new Int32Array(MAX_LANES);

export function bindAddress(inst: Instruction, access: MemoryAccess): BindAddress {
  const { format } = inst.info;
  if (format === Format.Mubuf || format === Format.Mtbuf) return bindBufferAddress(inst, access);
  const unit = inst.unit(Role.Vaddr);
  const lanes = (wave: Wave): Int32Array => {
    if (access.addressing & Addressing.Lane) return ZEROS.map((_, lane) => 4 * lane);
    return access.addressing & Addressing.Vector ? wave.vector(unit) : ZEROS;
  };
  if (format === Format.Ds) return ldsAddress(inst, access, lanes);
  const constant = inst.field(Role.Offset);
  const [low, high] = [0, 1].map((word) => inst.scalar(Role.Saddr, word));
  if (format === Format.Scratch) {
    // The registers are unsigned before GFX12, so a negative one cannot be brought back by an offset.
    const extend = inst.target.generation >= 12 ? (word: number) => word : (word: number) => word >>> 0;
    return (wave) => {
      const [offsets, base] = [lanes(wave), extend(low(wave)) + constant];
      return (lane, offset) => scratchAddress(wave, lane, base + extend(offsets[lane]) + offset);
    };
  }
  if (access.addressing !== Addressing.Vector) {
    return (wave) => {
      const [offsets, base] = [lanes(wave), wave.address(low(wave), high(wave)) + constant];
      return (lane, offset) => base + (offsets[lane] >>> 0) + offset;
    };
  }
  return (wave) => {
    const [lows, highs] = [wave.vector(unit), wave.vector(unit + 1)];
    return (lane, offset) => {
      const address = wave.address(lows[lane], highs[lane]) + constant + offset;
      if (address < SHARED_BASE) return address;
      const isPrivate = address >= PRIVATE_BASE && address < PRIVATE_BASE + WORD_RANGE;
      if (format === Format.Global && (isPrivate || address < SHARED_BASE + WORD_RANGE)) {
        fault("is a global instruction, but has a flat address of LDS or scratch");
      }
      return isPrivate ? scratchAddress(wave, lane, address - PRIVATE_BASE) : address;
    };
  };
}

/** Lanes take turns, a word each. Before GFX9, FLAT_SCRATCH counts blocks of 256 bytes from a hidden base. */
function scratchAddress(wave: Wave, lane: number, offset: number): number {
  const { scalars, machine } = wave;
  if (offset < 0 || offset >= Math.ceil(machine.scratchSize / 4) * 4) {
    fault(`accesses offset ${offset} of scratch, which has ${machine.scratchSize} bytes for each lane`);
  }
  const high = scalars[Unit.FlatScratchLo + 1];
  if (isJunk(high)) fault("accesses scratch, but FLAT_SCRATCH has not been set");
  const base = machine.target.hasGlobalInstructions
    ? joinAddress(scalars[Unit.FlatScratchLo], high)
    : SCRATCH_BASE + 256 * high;
  return base + ((offset >> 2) * wave.size + lane) * 4 + (offset & 3);
}

function ldsAddress(inst: Instruction, access: MemoryAccess, lanes: (wave: Wave) => Int32Array): BindAddress {
  if (inst.field(Role.Gds)) inst.unsupported("GDS");
  const { ldsNeedsM0, hasUsableDsOffset } = inst.target;
  const { pairStride } = access;
  const first = inst.field(Role.Offset) * (pairStride || 1);
  // The second value of a pair follows the first in registers, but has its own place in memory.
  const second = pairStride ? inst.field(Role.Offset1) * pairStride - access.bytes : first;
  return (wave) => {
    const bases = lanes(wave);
    const m0 = wave.scalars[Unit.M0];
    const start = access.addressing & Addressing.Lane ? m0 & 0xffff : 0;
    return (lane, offset) => {
      const at = (bases[lane] + start + (offset < access.bytes ? first : second) + offset) >>> 0;
      if (ldsNeedsM0 && (isJunk(m0) || at >= m0 >>> 0)) fault("accesses LDS beyond the limit in M0");
      if (!hasUsableDsOffset && bases[lane] < 0 && !wave.machine.standIn)
        fault("has a negative LDS base, which this processor takes to be out of range");
      return SHARED_BASE + at;
    };
  };
}
