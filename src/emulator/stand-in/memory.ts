/** Memory in which every address is valid, and what has not been written is a seeded function of the address. */
import { f32Bits } from "../../support/floats.ts";
import { field } from "../alu/bits.ts";
import { highAddress, type Memory, type Space, WORD_RANGE } from "../memory/regions.ts";
import { mix } from "../random.ts";

/** What a seeded word will be used as. `any` is an integer or a float, as the hash decides. */
export type WordKind = "any" | "integer" | "float" | "pointer" | "pointerHigh";

/** By seed: how many words in eight are integers. Loops end only with those, and arithmetic shows only with floats. */
const INTEGER_SHARES = [4, 1, 7, 2, 8, 6];

/** A tame value: an integer below 64 or a float between 1/8 and 2. A float's low bits are clear, as a pointer's are. */
export function seededWord(seed: number, hash: number, kind: WordKind): number {
  if (kind === "pointer") return hash & 0x3fffff00;
  if (kind === "pointerHigh") return 0x1000 | (hash & 0xfff);
  const isInteger = kind === "any" ? (hash & 7) < INTEGER_SHARES[seed % INTEGER_SHARES.length] : kind === "integer";
  if (isInteger) return field(hash, 8, 1 + (field(hash, 3, 5) % 6));
  return f32Bits((field(hash, 3, 2) === 0 ? -1 : 1) * (0.125 + (1.875 * (hash >>> 16)) / 0x10000)) & ~15;
}

export class SeededMemory implements Memory {
  private readonly written = new Map<number, number>();
  /** By an address's high word. */
  readonly kinds: Map<number, WordKind> = new Map();

  constructor(
    readonly space: Space,
    private readonly seed: number,
  ) {}

  private word(address: number): number {
    const high = highAddress(address);
    return (
      this.written.get(address) ??
      seededWord(this.seed, mix(mix(this.seed, high), address % WORD_RANGE), this.kinds.get(high) ?? "any")
    );
  }

  read(address: number, bytes: number): number {
    const within = address & 3;
    if (within + bytes <= 4) return field(this.word(address - within), 8 * within, 8 * bytes) | 0;
    return this.read(address, 1) | (this.read(address + 1, bytes - 1) << 8);
  }

  readConstant(address: number, bytes: number): number {
    return this.read(address, bytes);
  }

  write(address: number, bytes: number, value: number): void {
    for (let i = 0; i < bytes; i++) {
      const within = (address + i) & 3;
      const at = address + i - within;
      this.written.set(at, (this.word(at) & ~(0xff << (8 * within))) | (field(value, 8 * i, 8) << (8 * within)));
    }
  }
}
