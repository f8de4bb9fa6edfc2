/** Turning an ALU operation's values into bits, and putting those in registers. */
import { Format, Role, Trait } from "../../isa/instruction-info.ts";
import { EXEC, Unit, VCC } from "../../isa/registers.ts";
import {
  F16,
  F32,
  F64,
  type FloatFormat,
  f64High,
  f64Low,
  floatBits,
  type Rounding,
  roundTo,
} from "../../support/floats.ts";
import { type Instruction, Modifier } from "../instruction.ts";
import { type Lanes, Mode, type Wave } from "../wave.ts";
import { field, lowBits } from "./bits.ts";
import { clampTo, FLOAT_FORMATS, type Meaning, widthOf } from "./meaning.ts";
import { type Source, sdwaPart, singles } from "./sources.ts";

/** A result's two words, in the order of the list of lanes. */
export type Words = readonly [low: Int32Array, high: Int32Array];

export const roundingOf = (wave: Wave, format: FloatFormat): Rounding =>
  wave.mode(format === F32 ? Mode.RoundF32 : Mode.RoundF16F64, 2);

const OUTPUT_SCALES = [1, 2, 4, 0.5];

/** What happens to a float between the operation and the register. */
export interface FloatOutput {
  readonly format: FloatFormat;
  readonly clamps: boolean;
  readonly outputModifier: number;
}

/** Rounds and encodes `values`. Returns whether any is NaN; those are left in `values` for the caller to encode. */
export function encodeFloats(
  wave: Wave,
  output: FloatOutput,
  flushes: boolean,
  values: Float64Array,
  count: number,
  words: Words,
): boolean {
  const low = words[0];
  const high = words[1];
  const { format, clamps, outputModifier } = output;
  const rounding = roundingOf(wave, format);
  if (format === F32 && rounding === 0 && !clamps && outputModifier === 0)
    return encodeSingles(flushes, values, count, low);
  if (format === F16 && wave.mode(Mode.Fp16Overflow)) {
    for (let i = 0; i < count; i++)
      if (Number.isFinite(values[i])) values[i] = clampTo(values[i], -F16.maxFinite, F16.maxFinite);
  }
  for (let i = 0; i < count; i++) values[i] = roundTo(format, values[i], rounding);
  // The hardware ignores an output modifier in the modes where it would be inexact. It makes -0 positive.
  if (outputModifier !== 0 && flushes && !wave.mode(Mode.Ieee)) {
    for (let i = 0; i < count; i++)
      values[i] = roundTo(format, values[i] * OUTPUT_SCALES[outputModifier] + 0, rounding);
  }
  if (flushes) for (let i = 0; i < count; i++) if (Math.abs(values[i]) < format.minNormal) values[i] *= 0;
  if (clamps) {
    const nan = wave.mode(Mode.Dx10Clamp) ? 0 : NaN;
    for (let i = 0; i < count; i++) values[i] = Number.isNaN(values[i]) ? nan : clampTo(values[i], 0, 1);
  }
  let hasNan = false;
  for (let i = 0; i < count; i++) {
    const value = values[i];
    if (Number.isNaN(value)) hasNan = true;
    else if (format !== F64) low[i] = floatBits(format, value);
    else {
      low[i] = f64Low(value);
      high[i] = f64High(value);
    }
  }
  return hasNan;
}

/** The commonest case. */
function encodeSingles(flushes: boolean, values: Float64Array, count: number, words: Int32Array): boolean {
  const { bits, floats } = singles;
  let hasNan = false;
  for (let i = 0; i < count; i++) floats[i] = values[i];
  for (let i = 0; i < count; i++) {
    const magnitude = bits[i] & 0x7fffffff;
    if (magnitude > 0x7f800000) hasNan = true;
    words[i] = flushes && magnitude < 0x800000 ? bits[i] ^ magnitude : bits[i];
  }
  return hasNan;
}

/** A NaN, in no particular format: its sign, and its fraction from the top of a 64-bit word. */
export interface Nan {
  readonly sign: number;
  readonly top: number;
  readonly rest: number;
}

/** What an invalid operation gives. */
export const DEFAULT_NAN: Nan = { sign: 1, top: 0, rest: 0 };

/** The NaN that a source holds in `lane`, if it holds one. */
export function nanOf(wave: Wave, lanes: Lanes, source: Source, lane: number): Nan | undefined {
  const format = FLOAT_FORMATS[source.type];
  if (!format) return undefined;
  const exponentBits = format.width - 1 - format.fractionBits;
  const rest = format === F64 ? source.low(wave, lanes)[lane] : 0;
  const word = source.high(wave, lanes)[lane] << (format.width === 16 ? 16 : 0);
  const top = (word << (exponentBits + 1)) | (rest >>> (31 - exponentBits));
  const isNan = field(word, 31 - exponentBits, exponentBits) === lowBits(exponentBits) && (top | rest) !== 0;
  return isNan ? { sign: word >>> 31, top, rest: rest << (exponentBits + 1) } : undefined;
}

export const isSignalling = (nan: Nan | undefined): boolean => nan !== undefined && nan.top >= 0;

/** Encodes the quiet form of `nan`. */
export function encodeNan(format: FloatFormat, { sign, top, rest }: Nan, [low, high]: Words, index: number): void {
  const shift = format.width - format.fractionBits;
  const word = (sign << 31) | (lowBits(shift) << (31 - shift)) | (top >>> shift);
  high[index] = word;
  low[index] = format === F64 ? (top << (32 - shift)) | (rest >>> shift) : format === F32 ? word : word >>> 16;
}

/** Puts the words of a result in its register. */
export type Write = (wave: Wave, lanes: Lanes, words: Words) => void;

enum Unused {
  Zero,
  SignExtended,
  Preserved,
}

/** Before GFX10, the 16-bit instructions of GFX8 clear the upper half, but for those that accumulate on GFX9. */
function keepsOtherHalf(inst: Instruction): boolean {
  const { generation } = inst.target;
  return generation > 9 || (generation === 9 && (inst.has(Role.OpSel) || /^V_(MAC|MAD[AM]K)_/.test(inst.operation)));
}

/** The bits of the register that the result goes to, and what becomes of the others. */
function placement(inst: Instruction, meaning: Meaning): [offset: number, width: number, unused: Unused] {
  if (inst.has(Role.DstSel)) return [...sdwaPart(inst.field(Role.DstSel)), inst.field(Role.DstUnused)];
  if (meaning.half) return [meaning.half === "high" ? 16 : 0, 16, Unused.Preserved];
  if (meaning.isPacked || widthOf(meaning.result) !== 16) return [0, 32, Unused.Zero];
  const isHigh = inst.info.format === Format.Vop3 && inst.field(Role.Src0Modifiers) & Modifier.DstOpSel;
  return [isHigh ? 16 : 0, 16, keepsOtherHalf(inst) ? Unused.Preserved : Unused.Zero];
}

export function bindResult(inst: Instruction, meaning: Meaning): Write {
  const unit = inst.unitAt(0);
  const wordCount = widthOf(meaning.result) * (meaning.isPacked ? 2 : 1) > 32 ? 2 : 1;
  const valueMask = meaning.isPacked ? -1 : lowBits(widthOf(meaning.result));
  if (unit < Unit.Vgpr0) {
    return (wave, _, words) => {
      for (let word = 0; word < wordCount; word++) wave.setScalar(unit + word, words[word][0] & valueMask);
    };
  }
  const [offset, width, unused] = placement(inst, meaning);
  const kept = unused === Unused.Preserved ? ~(lowBits(width) << offset) : 0;
  const isWhole = width === 32 && valueMask === -1;
  return (wave, { list, count }, words) => {
    for (let word = 0; word < wordCount; word++) {
      const register = wave.vector(unit + word);
      const values = words[word];
      if (isWhole && count === values.length) register.set(values);
      else if (isWhole) for (let i = 0; i < count; i++) register[list[i]] = values[i];
      else {
        for (let i = 0; i < count; i++) {
          const part = field(values[i] & valueMask, 0, width, unused === Unused.SignExtended);
          register[list[i]] = (register[list[i]] & kept) | (part << offset);
        }
      }
    }
  };
}

/** The first units of the lane masks that a vector instruction's flag or comparison goes to. */
export function maskDestinations(inst: Instruction): number[] {
  const { operands, defCount, implicitDefs, traits } = inst.info;
  if (traits & Trait.Salu) return [];
  const units = operands.slice(0, defCount).flatMap(({ isLaneMask }, i) => (isLaneMask ? [inst.unitAt(i)] : []));
  if (implicitDefs.includes(VCC)) units.push(Unit.VccLo);
  if (implicitDefs.includes(EXEC)) units.push(Unit.ExecLo);
  return units;
}
