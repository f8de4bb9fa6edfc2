/** Conversions between a buffer's elements and registers. */
import {
  DATA_FORMATS,
  dataFormatOf,
  type FormatPair,
  NumberFormat,
  numberFormatOf,
} from "../../isa/memory/buffer-formats.ts";
import { f16Bits, f16FromBits, f32Bits, f32FromBits, roundToInteger } from "../../support/floats.ts";
import { field, lowBits } from "../alu/bits.ts";
import { clampTo } from "../alu/meaning.ts";

export class ElementFormat {
  /** Of each component in memory, from the lowest bits. */
  private readonly widths: readonly number[];
  private readonly number: NumberFormat;
  readonly bytes: number;
  readonly isValid: boolean;

  /** With `isD16`, components have 16 bits in registers. */
  constructor(
    pair: FormatPair | undefined,
    private readonly isD16: boolean,
  ) {
    this.widths = (DATA_FORMATS[dataFormatOf(pair ?? 0)].match(/^\d+|(?<=\d_)\d+/g) ?? []).map(Number).reverse();
    this.number = numberFormatOf(pair ?? 0);
    this.bytes = this.offsetOf(4) / 8;
    const isNarrowFloat = this.number === NumberFormat.FLOAT && this.widths.some((width) => width < 10);
    this.isValid = this.bytes > 0 && this.number !== NumberFormat.RESERVED_6 && !isNarrowFloat;
  }

  private offsetOf(component: number): number {
    return this.widths.slice(0, component).reduce((sum, width) => sum + width, 0);
  }

  private get isInteger(): boolean {
    return this.number === NumberFormat.UINT || this.number === NumberFormat.SINT;
  }

  private get isSigned(): boolean {
    return (
      this.number === NumberFormat.SNORM || this.number === NumberFormat.SSCALED || this.number === NumberFormat.SINT
    );
  }

  private largest(width: number): number {
    return 2 ** (width - Number(this.isSigned)) - 1;
  }

  /** The register bits of a value. */
  toRegister(value: number): number {
    return this.isInteger ? value : this.isD16 ? f16Bits(value) : f32Bits(value);
  }

  /** The register bits of a component. One that the format lacks is zero, or one for the fourth. */
  decode(words: readonly number[], component: number): number {
    const width = this.widths[component];
    if (width === undefined) return this.toRegister(Number(component === 3));
    const offset = this.offsetOf(component);
    const bits = field(words[offset >> 5], offset & 31, width, this.isSigned);
    if (this.number === NumberFormat.FLOAT) {
      // The floats of 10 and 11 bits are halves without the sign and the last bits.
      if (width < 32) return this.toRegister(f16FromBits(width === 16 ? bits : bits << (15 - width)));
      return this.isD16 ? f16Bits(f32FromBits(bits)) : bits;
    }
    const isNormalized = this.number <= NumberFormat.SNORM;
    return this.toRegister(isNormalized ? Math.max(bits / this.largest(width), -1) : bits);
  }

  /** The element's words, from the register bits of its components. */
  encode(components: readonly number[]): number[] {
    const words = [0, 0, 0, 0];
    for (const [component, width] of this.widths.entries()) {
      const offset = this.offsetOf(component);
      words[offset >> 5] |= (this.encodeOne(components[component] ?? 0, width) & lowBits(width)) << (offset & 31);
    }
    return words;
  }

  private encodeOne(bits: number, width: number): number {
    const float = this.isD16 ? f16FromBits(bits) : f32FromBits(bits);
    if (this.number === NumberFormat.FLOAT) {
      if (width === 32) return this.isD16 ? f32Bits(float) : bits;
      return width === 16 ? f16Bits(float) : f16Bits(Math.max(float, 0)) >> (15 - width);
    }
    const largest = this.largest(width);
    if (this.number <= NumberFormat.SNORM) return roundToInteger(clampTo(float, this.isSigned ? -1 : 0, 1) * largest);
    const value = this.isInteger ? field(bits, 0, this.isD16 ? 16 : 32, this.isSigned) : Math.trunc(float);
    return clampTo(value, this.isSigned ? -largest - 1 : 0, largest);
  }
}
