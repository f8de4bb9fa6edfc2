/**
 * The address space. Addresses are numbers: every valid one is below 2^53.
 *
 * Allocations lie far apart, so a stray access hits nothing. Each has a 4 GiB boundary 256 bytes in, so an address
 * calculation that drops a carry goes astray too.
 */
import { fault, hex } from "../fault.ts";

export const WORD_RANGE = 2 ** 32;

/** The high words of flat addresses that stand for LDS and for scratch. */
export const SHARED_APERTURE = 0x10000;
export const PRIVATE_APERTURE = 0x20000;
export const SHARED_BASE = SHARED_APERTURE * WORD_RANGE;
export const PRIVATE_BASE = PRIVATE_APERTURE * WORD_RANGE;

/** Where the waves' scratch lies in global memory, and the room between one wave's and the next. */
export const SCRATCH_BASE = 0x7000 * WORD_RANGE;
export const SCRATCH_SPACING = 2 ** 26;

const FIRST_REGION = 0x7100 * WORD_RANGE;
const SPACING = 4 * WORD_RANGE;

export const joinAddress = (low: number, high: number): number => (high >>> 0) * WORD_RANGE + (low >>> 0);
export const highAddress = (address: number): number => Math.floor(address / WORD_RANGE);

export type Space = "global" | "lds" | "scratch";

/** Takes accesses of 1, 2 or 4 bytes. Narrow reads extend with zeros. */
export interface Memory {
  readonly space: Space;
  read(address: number, bytes: number): number;
  write(address: number, bytes: number, value: number): void;
  /** A read by the scalar unit. */
  readConstant(address: number, bytes: number): number;
}

/** Compilers widen scalar loads, which may so run past the end of an allocation up to a multiple of this. */
const SCALAR_OVERRUN = 64;

export class Region implements Memory {
  private readonly view: DataView;
  private readonly size: number;
  /** Ranges of offsets. Undefined if it all is. */
  writable: readonly (readonly [start: number, end: number])[] | undefined;

  constructor(
    readonly name: string,
    readonly space: Space,
    readonly base: number,
    readonly bytes: Uint8Array,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.size = bytes.length;
  }

  read(address: number, bytes: number): number {
    const at = this.offsetOf(address, bytes, "reads");
    if (bytes === 4) return this.view.getInt32(at, true);
    return bytes === 2 ? this.view.getUint16(at, true) : this.view.getUint8(at);
  }

  readConstant(address: number, bytes: number): number {
    const at = address - this.base;
    if (at + bytes <= this.size || at >= Math.ceil(this.size / SCALAR_OVERRUN) * SCALAR_OVERRUN) {
      return this.read(address, bytes);
    }
    let value = 0;
    for (let i = 0; i < bytes; i++) value |= (this.bytes[at + i] ?? 0xde) << (8 * i);
    return value;
  }

  write(address: number, bytes: number, value: number): void {
    const at = this.offsetOf(address, bytes, "writes");
    if (this.writable && !this.writable.some(([start, end]) => at >= start && at + bytes <= end)) {
      fault(`writes to offset ${at} of ${this.name}, which is read-only`);
    }
    if (bytes === 4) this.view.setInt32(at, value, true);
    else if (bytes === 2) this.view.setUint16(at, value, true);
    else this.view.setUint8(at, value);
  }

  private offsetOf(address: number, bytes: number, verb: string): number {
    const at = address - this.base;
    if (at >= 0 && at + bytes <= this.size) return at;
    return fault(`${verb} ${bytes} bytes at offset ${at} of ${this.name}, which has ${this.size} bytes`);
  }
}

export class AddressSpace {
  /** Each lies within its own `SPACING` bytes. */
  private readonly regions: Region[] = [];

  /** `elsewhere` takes the accesses that hit no allocation, which are otherwise faults. */
  constructor(private readonly elsewhere?: Memory) {}

  /** Where the next allocation goes. */
  nextBase(alignment = 256): number {
    return FIRST_REGION + this.regions.length * SPACING + SPACING / 2 - alignment;
  }

  allocate(name: string, bytes: Uint8Array, base = this.nextBase()): Region {
    const region = new Region(name, "global", base, bytes);
    this.regions.push(region);
    return region;
  }

  private near(address: number): Region | undefined {
    const index = Math.floor((address - FIRST_REGION) / SPACING);
    return index >= 0 && index < this.regions.length ? this.regions[index] : undefined;
  }

  contains(address: number): boolean {
    const region = this.near(address);
    return region !== undefined && address >= region.base && address < region.base + region.bytes.length;
  }

  at(address: number): Memory {
    if (this.elsewhere && !this.contains(address)) return this.elsewhere;
    return this.near(address) ?? fault(`accesses address ${hex(address)}, which is outside every buffer`);
  }
}
