/** Seeded choices, and numbers that favour the edges of their types. */
import { encode, infinityOf, quietNanOf, signBit } from "./exact-floats.ts";
import { ones, type Scalar } from "./types.ts";

export class Random {
  constructor(private state: number) {}

  word(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return (again ^ (again >>> 15)) >>> 0;
  }

  below(limit: number): number {
    return this.word() % limit;
  }

  between(least: number, most: number): number {
    return least + this.below(most - least + 1);
  }

  chance(probability: number): boolean {
    return this.word() < probability * 2 ** 32;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  /** At least one of `items`. */
  some<Item>(items: readonly Item[], share: number): Item[] {
    return [this.pick(items), ...items.filter(() => this.chance(share))];
  }

  bits(count: number): bigint {
    let bits = 0n;
    for (let have = 0; have < count; have += 32) bits = (bits << 32n) | BigInt(this.word());
    return BigInt.asUintN(count, bits);
  }

  scalar(scalar: Scalar): bigint {
    return scalar.kind === "float" ? this.float(scalar) : BigInt.asUintN(scalar.bits, this.integer(scalar.bits));
  }

  private integer(bits: number): bigint {
    const position = this.chance(0.5) ? this.below(bits) : Math.min(bits - 1, 8 * this.between(1, 8) - this.below(2));
    const power = 1n << BigInt(position);
    switch (this.below(10)) {
      case 0:
        return BigInt(this.between(-2, 2));
      case 1:
        return BigInt(this.between(-18, 66));
      case 2:
        return power;
      case 3:
        return this.pick([power - 1n, power - 1n, -power, power + 1n, ~power]);
      case 4:
        return (1n << BigInt(bits - 1)) + BigInt(this.between(-2, 1));
      case 5:
        return this.bits(position + 1);
      case 6:
        return this.chance(0.5) ? -this.bits(position + 1) : this.nearTie(bits);
      default:
        return this.bits(bits);
    }
  }

  /** Few leading bits, and then almost nothing: where rounding twice goes wrong. */
  private nearTie(bits: number): bigint {
    const leading = this.pick([8, 11, 24, 53]) + 1;
    const shift = this.below(Math.max(1, bits - leading + 1));
    return ((this.bits(leading) | (1n << BigInt(leading - 1)) | 1n) << BigInt(shift)) + BigInt(this.between(-1, 1));
  }

  private float(format: Scalar): bigint {
    const sign = this.chance(0.4) ? signBit(format) : 0n;
    const fraction = this.bits(format.detail);
    const of = (digits: bigint, exponent: number): bigint => encode(format, [digits, exponent]) as bigint;
    switch (this.below(12)) {
      case 0:
        return sign | this.pick([0n, 0n, infinityOf(format), quietNanOf(format), infinityOf(format) | fraction]);
      case 1:
        return sign | this.pick([1n, fraction, ones(format.detail), ones(format.detail) + 1n, infinityOf(format) - 1n]);
      case 2:
        return this.bits(format.bits);
      case 3:
      case 4:
        return sign | of(1n, this.pick([-1, 0, 0, 1, 2, this.between(-20, 66)]));
      case 5:
        return sign | (of(1n, this.pick([-1, 7, 8, 10, 15, 16, 23, 31, 32, 52, 63, 64, 127])) - BigInt(this.below(2)));
      case 6:
        return sign | of(this.nearTie(53), this.between(-60, -20));
      case 7:
      case 8:
        return sign | of(BigInt(this.below(40)), -this.below(3));
      default:
        return sign | of(fraction | (1n << BigInt(format.detail)), this.between(-6, 12) - format.detail);
    }
  }
}
