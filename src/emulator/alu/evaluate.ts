/**
 * Runs an ALU instruction: loads its sources for the active lanes, applies its meaning to each lane, and writes the
 * results. A scalar instruction is the same with one lane. Every source is read before anything is written.
 */
import { Role, Trait } from "../../isa/instruction-info.ts";
import { Unit } from "../../isa/registers.ts";
import { F32, type FloatFormat, Rounding } from "../../support/floats.ts";
import type { Execute, Instruction } from "../instruction.ts";
import { Lanes, MAX_LANES, Mode, type Wave } from "../wave.ts";
import { highWord, lowWord } from "./bits.ts";
import { compareMeanings } from "./compare.ts";
import { bindPermutation, type Permutation } from "./dpp.ts";
import { add, floatMeanings, fuse, multiply } from "./float.ts";
import { float8Meanings } from "./float8.ts";
import { integerMeanings } from "./integer.ts";
import {
  clampTo,
  Denormals,
  FLOAT_FORMATS,
  type Meaning,
  type Meanings,
  type Type,
  type Value,
  widthOf,
} from "./meaning.ts";
import {
  bindResult,
  DEFAULT_NAN,
  encodeFloats,
  encodeNan,
  type FloatOutput,
  isSignalling,
  maskDestinations,
  nanOf,
  roundingOf,
  type Words,
  type Write,
} from "./results.ts";
import { scalarMeanings } from "./scalar.ts";
import { bindSources, loadNumbers, loadWide, type Source } from "./sources.ts";

let meanings: Meanings | undefined;

function meaningOf(inst: Instruction): Meaning | undefined {
  meanings ??= {
    ...integerMeanings(),
    ...floatMeanings(),
    ...float8Meanings(),
    ...compareMeanings(),
    ...scalarMeanings(),
  };
  // The comparisons that write EXEC or signal compute the same as the plain ones.
  const entry = meanings[inst.operation.replace(/^V_CMPS?X?_/, "V_CMP_")];
  return typeof entry === "function" ? entry(inst.modifiers(), inst) : entry;
}

export function bindAlu(inst: Instruction): Execute {
  const evaluation = new Evaluation(inst, meaningOf(inst) ?? inst.unsupported());
  return (wave) => evaluation.run(wave);
}

const numbers = Array.from({ length: 4 }, () => new Float64Array(MAX_LANES));
const wideValues: Value[][] = Array.from({ length: 4 }, () => new Array(MAX_LANES).fill(0n));
const results = new Float64Array(MAX_LANES);
const flags = new Uint8Array(MAX_LANES);
const newWords = (): Words => [new Int32Array(MAX_LANES), new Int32Array(MAX_LANES)];
const firstHalf = newWords();
const secondHalf = newWords();

const ONE_LANE = new Lanes();
ONE_LANE.count = 1;

const isWide = (type: Type): boolean => type === "u64" || type === "i64";

enum Allow {
  DenormalInput = 1,
  DenormalOutput = 2,
}

class Evaluation {
  private readonly isScalar: boolean;
  private readonly hasWideValues: boolean;
  private readonly permutation: Permutation | undefined;
  private readonly sources: readonly Source[];
  private readonly highSources: readonly Source[] | undefined;
  private readonly formats: readonly (FloatFormat | undefined)[];
  private readonly floatOutput: FloatOutput | undefined;
  private readonly clamps: boolean;
  private readonly write: Write | undefined;
  private readonly masks: readonly number[];
  private readonly denormals: Denormals;
  private readonly meaning: Pick<Meaning, "result" | "compute" | "flag" | "directed">;
  private readonly propagatesSignals: boolean;

  constructor(inst: Instruction, meaning: Meaning) {
    const { result, compute, flag, directed } = meaning;
    const format = FLOAT_FORMATS[result];
    this.meaning = { result, compute, flag, directed };
    this.isScalar = (inst.info.traits & Trait.Salu) !== 0 || inst.operation.startsWith("V_S_");
    this.hasWideValues = isWide(result) || meaning.sources.some(isWide);
    this.permutation = bindPermutation(inst);
    this.sources = bindSources(inst, meaning, 0, this.permutation);
    this.highSources = meaning.isPacked ? bindSources(inst, meaning, 1, this.permutation) : undefined;
    this.formats = meaning.sources.map((type) => FLOAT_FORMATS[type]);
    this.clamps = inst.field(Role.Clamp) !== 0;
    this.floatOutput = format && { format, clamps: this.clamps, outputModifier: inst.field(Role.Omod) };
    this.write = result === "bit" ? undefined : bindResult(inst, meaning);
    this.masks = maskDestinations(inst);
    this.propagatesSignals = meaning.denormals === Denormals.Selection;
    const selectsExactly = this.propagatesSignals && inst.target.generation < 9;
    this.denormals = selectsExactly ? Denormals.Kept : (meaning.denormals ?? Denormals.ByMode);
  }

  run(wave: Wave): void {
    const lanes = this.isScalar ? ONE_LANE : (this.permutation?.select(wave) ?? wave.active());
    this.evaluate(wave, lanes, this.sources, firstHalf);
    if (this.highSources) {
      this.evaluate(wave, lanes, this.highSources, secondHalf);
      const low = firstHalf[0];
      if (widthOf(this.meaning.result) === 32) firstHalf[1].set(secondHalf[0]);
      else for (let i = 0; i < lanes.count; i++) low[i] = (low[i] & 0xffff) | (secondHalf[0][i] << 16);
    }
    this.write?.(wave, lanes, firstHalf);
    if (this.meaning.flag || !this.write) this.writeFlags(wave, lanes);
  }

  private evaluate(wave: Wave, lanes: Lanes, sources: readonly Source[], words: Words): void {
    for (let k = 0; k < sources.length; k++) {
      const format = this.formats[k];
      const tiny = format && !this.allows(wave, format, Allow.DenormalInput) ? format.minNormal : 0;
      if (this.hasWideValues && isWide(sources[k].type)) loadWide(wave, lanes, sources[k], wideValues[k]);
      else loadNumbers(wave, lanes, sources[k], numbers[k], tiny);
    }
    if (this.hasWideValues) this.computeWide(lanes.count, words);
    else this.computeNumbers(wave, lanes.count);
    if (this.floatOutput) this.finishFloats(wave, lanes, sources, this.floatOutput, words);
    else if (this.write && !isWide(this.meaning.result)) this.finishIntegers(lanes.count, words[0]);
  }

  private allows(wave: Wave, format: FloatFormat, what: Allow): boolean {
    if (this.denormals === Denormals.Flushed || this.denormals === Denormals.Kept)
      return this.denormals === Denormals.Kept;
    return (wave.mode(format === F32 ? Mode.DenormalsF32 : Mode.DenormalsF16F64, 2) & what) !== 0;
  }

  private computeNumbers(wave: Wave, count: number): void {
    const { flag, directed } = this.meaning;
    const rounding = this.floatOutput ? roundingOf(wave, this.floatOutput.format) : Rounding.NearestEven;
    const compute = directed && rounding !== Rounding.NearestEven ? directed(rounding) : this.meaning.compute;
    const a = numbers[0];
    const b = numbers[1];
    const c = numbers[2];
    const d = numbers[3];
    // Passing a double to an unknown function allocates. So name the commonest, and pass others no more than they take.
    const known: unknown = compute;
    if (known === add) for (let i = 0; i < count; i++) results[i] = add(a[i], b[i]);
    else if (known === multiply) for (let i = 0; i < count; i++) results[i] = multiply(a[i], b[i]);
    else if (known === fuse) for (let i = 0; i < count; i++) results[i] = fuse(a[i], b[i], c[i]);
    else if (!this.write) for (let i = 0; i < count; i++) flags[i] = compute(a[i], b[i]) ? 1 : 0;
    else if (this.sources.length === 1) for (let i = 0; i < count; i++) results[i] = compute(a[i]) as number;
    else if (this.sources.length === 2) for (let i = 0; i < count; i++) results[i] = compute(a[i], b[i]) as number;
    else if (this.sources.length === 3)
      for (let i = 0; i < count; i++) results[i] = compute(a[i], b[i], c[i]) as number;
    else for (let i = 0; i < count; i++) results[i] = compute(a[i], b[i], c[i], d[i]) as number;
    if (flag) for (let i = 0; i < count; i++) flags[i] = flag(results[i], a[i], b[i], c[i]) ? 1 : 0;
  }

  private computeWide(count: number, [low, high]: Words): void {
    const { compute, flag, result } = this.meaning;
    const [a, b = a, c = a] = this.sources.map(({ type }, k) => (isWide(type) ? wideValues[k] : numbers[k]));
    for (let i = 0; i < count; i++) {
      const value = compute(a[i], b[i], c[i]);
      if (typeof value === "boolean") flags[i] = Number(value);
      else if (flag) flags[i] = Number(flag(value, a[i], b[i], c[i]));
      if (typeof value === "number") results[i] = value;
      else if (typeof value === "bigint") {
        const fitted = this.clamps ? saturateWide(value, result) : value;
        low[i] = lowWord(fitted);
        high[i] = highWord(fitted);
      }
    }
  }

  private finishIntegers(count: number, words: Int32Array): void {
    if (this.clamps) {
      const range = 2 ** widthOf(this.meaning.result);
      const lowest = this.meaning.result[0] === "i" ? -range / 2 : 0;
      for (let i = 0; i < count; i++) results[i] = clampTo(results[i], lowest, lowest + range - 1);
    }
    for (let i = 0; i < count; i++) words[i] = results[i];
  }

  /** A NaN result is the quiet form of the first NaN among the sources. */
  private finishFloats(wave: Wave, lanes: Lanes, sources: readonly Source[], output: FloatOutput, words: Words): void {
    if (this.propagatesSignals && wave.mode(Mode.Ieee)) this.propagateSignals(wave, lanes, sources);
    const flushes = !this.allows(wave, output.format, Allow.DenormalOutput);
    if (!encodeFloats(wave, output, flushes, results, lanes.count, words)) return;
    for (let i = 0; i < lanes.count; i++) {
      if (!Number.isNaN(results[i])) continue;
      const first = sources.find((_, k) => Number.isNaN(numbers[k][i]));
      encodeNan(output.format, (first && nanOf(wave, lanes, first, lanes.list[i])) ?? DEFAULT_NAN, words, i);
    }
  }

  private propagateSignals(wave: Wave, lanes: Lanes, sources: readonly Source[]): void {
    for (let k = 0; k < sources.length; k++) {
      for (let i = 0; i < lanes.count; i++) {
        if (Number.isNaN(numbers[k][i]) && isSignalling(nanOf(wave, lanes, sources[k], lanes.list[i])))
          results[i] = NaN;
      }
    }
  }

  /** Inactive lanes get zeros. */
  private writeFlags(wave: Wave, { list, count }: Lanes): void {
    if (this.isScalar) wave.scalars[Unit.Scc] = flags[0];
    let low = 0;
    let high = 0;
    for (let i = 0; i < count; i++) {
      if (list[i] < 32) low |= flags[i] << list[i];
      else high |= flags[i] << list[i];
    }
    for (const unit of this.masks) wave.setMask(unit, low, high);
  }
}

function saturateWide(value: bigint, type: Type): bigint {
  const lowest = type === "i64" ? -(1n << 63n) : 0n;
  const highest = lowest + (1n << 64n) - 1n;
  return value < lowest ? lowest : value > highest ? highest : value;
}
