/** Getting an ALU instruction's sources: first their bits, through every modifier, and then their values. */
import { Format, Role, Trait, ValueType } from "../../isa/instruction-info.ts";
import { NO_CLASS } from "../../isa/register-classes.ts";
import { Unit } from "../../isa/registers.ts";
import { bf16FromBits, f16FromBits, f64FromBits } from "../../support/floats.ts";
import { type Instruction, Modifier, unitsOf } from "../instruction.ts";
import { type Lanes, MAX_LANES, type Wave } from "../wave.ts";
import { field, joinWords } from "./bits.ts";
import type { Permutation } from "./dpp.ts";
import { type Meaning, type Type, type Value, widthOf } from "./meaning.ts";

/** One word of a source, by lane. Only `lanes` are valid, and only until that source is fetched again. */
export type Fetch = (wave: Wave, lanes: Lanes) => Int32Array;

export interface Source {
  readonly type: Type;
  readonly low: Fetch;
  /** The same as `low` unless the type has 64 bits. */
  readonly high: Fetch;
}

/** Room for the two words of each source. */
const buffers = Array.from({ length: 8 }, () => new Int32Array(MAX_LANES));
const LANE_NUMBERS = Int32Array.from({ length: MAX_LANES }, (_, lane) => lane);

/** Room to convert between words and f32 a wave at a time, which is several times quicker than one by one. */
const singleBits = new Int32Array(MAX_LANES);
export const singles = { bits: singleBits, floats: new Float32Array(singleBits.buffer) };

/** The offset and width of what SDWA's selectors name: four bytes, two halves, and the whole. */
export function sdwaPart(selector: number): [offset: number, width: number] {
  return selector < 4 ? [selector * 8, 8] : selector < 6 ? [(selector - 4) * 16, 16] : [0, 32];
}

/** The indices of the operands that hold values, in the order that meanings list them. */
function valueOperands({ info, resultCount }: Instruction): number[] {
  const indices: number[] = [];
  for (let i = resultCount; i < info.operands.length; i++) {
    const { role, regClass } = info.operands[i];
    const isRegister = regClass !== NO_CLASS && role !== Role.Old && role !== Role.Other;
    if (isRegister || role === Role.Constant || role === Role.Simm16) indices.push(i);
  }
  return indices;
}

/** `half` is 1 for the second run of a packed operation. `permutation` applies to the first source. */
export function bindSources(inst: Instruction, meaning: Meaning, half: number, permutation?: Permutation): Source[] {
  const indices = valueOperands(inst);
  const modifiers = inst.modifiers();
  // The accumulator of `s_addk_i32` comes first, whatever the table calls it.
  if (inst.info.format === Format.Sopk && indices.length === 1 && meaning.sources[1] === "i16") indices.unshift(0);
  return meaning.sources.map((type, position) => {
    if (type === "lane") return { type, low: () => LANE_NUMBERS, high: () => LANE_NUMBERS };
    const index = indices.shift();
    if (type === "bit") {
      const bits = maskBits(inst, index, buffers[2 * position]);
      return { type, low: bits, high: bits };
    }
    if (index === undefined) inst.reads.push(...unitsOf(inst.operands.register(0)));
    const binder = new SourceBinder(inst, index ?? 0, position, position === 0 ? permutation : undefined);
    return binder.bind(type, meaning, meaning.ignoresNegation ? modifiers[position] & ~3 : modifiers[position], half);
  });
}

function maskBits(inst: Instruction, index: number | undefined, buffer: Int32Array): Fetch {
  const implicit = inst.info.traits & Trait.Salu ? Unit.Scc : Unit.VccLo;
  const words = [0, 1].map((word) =>
    index === undefined ? (wave: Wave) => wave.scalars[implicit + word] : inst.scalarAt(index, word),
  );
  return (wave, { list, count }) => {
    const low = words[0](wave);
    const high = words[1](wave);
    for (let i = 0; i < count; i++) buffer[list[i]] = ((list[i] < 32 ? low : high) >>> list[i]) & 1;
    return buffer;
  };
}

class SourceBinder {
  constructor(
    private readonly inst: Instruction,
    private readonly index: number,
    private readonly position: number,
    private readonly permutation: Permutation | undefined,
  ) {}

  bind(type: Type, meaning: Meaning, modifiers: number, half: number): Source {
    const width = widthOf(type);
    if (width === 64) {
      return {
        type,
        low: this.word(0),
        // A class test reads a double as bits, modifiers included. Integer operations have none.
        high: meaning.isPacked ? this.word(1, 1) : this.signed(this.word(1, 1), 32, modifiers, 1),
      };
    }
    let low: Fetch;
    if (meaning.isPacked) low = this.packedHalf(type, modifiers, half);
    else if (type === "pair") low = this.pair(modifiers);
    else if (this.inst.info.traits & Trait.Sdwa) low = this.sdwa(type, modifiers);
    else
      low = this.signed(
        width === 16 && modifiers & Modifier.OpSel ? this.part(16, 16) : this.word(0),
        width,
        modifiers,
      );
    return { type, low, high: low };
  }

  private get buffer(): Int32Array {
    return buffers[2 * this.position];
  }

  private word(word: number, slot = 0): Fetch {
    const { inst, index, permutation } = this;
    const buffer = buffers[2 * this.position + slot];
    const unit = inst.unitAt(index) + word;
    if (unit < Unit.Vgpr0) {
      const read = word === 1 && this.isSignedLiteral() ? () => -1 : inst.scalarAt(index, word);
      return (wave, { list, count }) => {
        const value = read(wave);
        if (count >= BULK) return buffer.fill(value);
        for (let i = 0; i < count; i++) buffer[list[i]] = value;
        return buffer;
      };
    }
    if (!permutation) return (wave) => wave.vector(unit);
    return (wave, { list, count }) => {
      const words = wave.vector(unit);
      const { origins } = permutation;
      for (let i = 0; i < count; i++) buffer[list[i]] = origins[list[i]] < 0 ? 0 : words[origins[list[i]]];
      return buffer;
    };
  }

  /** The decoder extends a literal with zeros, but a signed 64-bit operation extends its sign. */
  private isSignedLiteral(): boolean {
    const { operands, operation } = this.inst;
    return operands.isImmediate(this.index) && operands.low(this.index) < 0 && operation.includes("_I64");
  }

  private part(offset: number, width: number, isSigned = false): Fetch {
    return this.map(this.word(0), (word) => field(word, offset, width, isSigned));
  }

  private map(fetch: Fetch, change: (word: number) => number, buffer = this.buffer): Fetch {
    return (wave, lanes) => {
      const words = fetch(wave, lanes);
      for (let i = 0; i < lanes.count; i++) buffer[lanes.list[i]] = change(words[lanes.list[i]]);
      return buffer;
    };
  }

  private signed(fetch: Fetch, width: number, modifiers: number, slot = 0): Fetch {
    const cleared = modifiers & Modifier.Abs ? 1 << (width - 1) : 0;
    const flipped = modifiers & Modifier.Neg ? 1 << (width - 1) : 0;
    if (cleared === 0 && flipped === 0) return fetch;
    return this.map(fetch, (word) => (word & ~cleared) ^ flipped, buffers[2 * this.position + slot]);
  }

  private sdwa(type: Type, modifiers: number): Fetch {
    if (this.position > 1) return this.word(0);
    const [offset, width] = sdwaPart(this.inst.field(this.position === 0 ? Role.Src0Sel : Role.Src1Sel));
    const { operands, slot } = this.inst.info;
    if (operands[slot[Role.Src0Modifiers + this.position]].type === ValueType.F32)
      return this.signed(this.part(offset, width), widthOf(type), modifiers);
    return this.part(offset, width, (modifiers & Modifier.Sext) !== 0);
  }

  /** Encodings without selectors take the halves as they are. */
  private selectors(modifiers: number): number {
    return this.inst.info.format === Format.Vop3p ? modifiers : Modifier.OpSelHigh;
  }

  private packedHalf(type: Type, modifiers: number, half: number): Fetch {
    const width = widthOf(type);
    const isHigh = (this.selectors(modifiers) & (half ? Modifier.OpSelHigh : Modifier.OpSel)) !== 0;
    const isNegated = (modifiers & (half ? Modifier.NegHigh : Modifier.Neg)) !== 0;
    const bits = width === 16 && isHigh ? this.part(16, 16) : this.word(Number(isHigh));
    return this.signed(bits, width, isNegated ? Modifier.Neg : 0);
  }

  private pair(modifiers: number): Fetch {
    const selectors = this.selectors(modifiers);
    const low = selectors & Modifier.OpSel ? 16 : 0;
    const high = selectors & Modifier.OpSelHigh ? 16 : 0;
    const signs = (selectors & Modifier.Neg ? 0x8000 : 0) | (selectors & Modifier.NegHigh ? 0x80000000 : 0);
    return this.map(this.word(0), (word) => (field(word, low, 16) | ((word >>> high) << 16)) ^ signs);
  }
}

/** From this many lanes, the engine's own copy beats a loop. */
const BULK = 16;

const isBulk = ({ list, count }: Lanes): boolean => count >= BULK && list[count - 1] === count - 1;

function gather(words: Int32Array, lanes: Lanes, into: Int32Array): void {
  if (isBulk(lanes)) into.set(words);
  else for (let i = 0; i < lanes.count; i++) into[i] = words[lanes.list[i]];
}

/** Fills `values` with a source's value in each of `lanes`, in the list's order. Floats below `tiny` become zero. */
export function loadNumbers(wave: Wave, lanes: Lanes, source: Source, values: Float64Array, tiny: number): void {
  const { list, count } = lanes;
  const words = source.low(wave, lanes);
  switch (source.type) {
    case "f32": {
      const { bits, floats } = singles;
      gather(words, lanes, bits);
      if (count < BULK) for (let i = 0; i < count; i++) values[i] = floats[i];
      else values.set(floats);
      break;
    }
    case "u32":
      for (let i = 0; i < count; i++) values[i] = words[list[i]] >>> 0;
      break;
    case "u16":
      for (let i = 0; i < count; i++) values[i] = words[list[i]] & 0xffff;
      break;
    case "i16":
      for (let i = 0; i < count; i++) values[i] = (words[list[i]] << 16) >> 16;
      break;
    case "f16":
      for (let i = 0; i < count; i++) values[i] = f16FromBits(words[list[i]]);
      break;
    case "bf16":
      for (let i = 0; i < count; i++) values[i] = bf16FromBits(words[list[i]]);
      break;
    case "f64": {
      const highs = source.high(wave, lanes);
      for (let i = 0; i < count; i++) values[i] = f64FromBits(words[list[i]], highs[list[i]]);
      break;
    }
    default:
      if (isBulk(lanes)) values.set(words);
      else for (let i = 0; i < count; i++) values[i] = words[list[i]];
  }
  if (tiny > 0) for (let i = 0; i < count; i++) if (Math.abs(values[i]) < tiny) values[i] *= 0;
}

/** The same for a 64-bit integer. */
export function loadWide(wave: Wave, lanes: Lanes, source: Source, values: Value[]): void {
  const { list, count } = lanes;
  const lows = source.low(wave, lanes);
  const highs = source.high(wave, lanes);
  for (let i = 0; i < count; i++) {
    const value = joinWords(lows[list[i]], highs[list[i]]);
    values[i] = source.type === "i64" ? BigInt.asIntN(64, value) : value;
  }
}
