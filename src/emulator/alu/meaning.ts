/** How the tables say what an ALU operation computes for one lane, whatever its encoding. */
import { BF16, F16, F32, F64, type FloatFormat, type Rounding } from "../../support/floats.ts";
import type { Instruction } from "../instruction.ts";

export type FloatType = "f16" | "bf16" | "f32" | "f64";
export type WideType = "u64" | "i64";

/**
 * How bits become a value. `pair` is two 16-bit values in a word, after `op_sel` and negation. `bit` is the lane's
 * bit of a mask, or SCC. `lane` is the lane's number, and takes no operand.
 */
export type Type = FloatType | WideType | "u16" | "i16" | "u32" | "i32" | "pair" | "bit" | "lane";

export const FLOAT_FORMATS: Readonly<Partial<Record<Type, FloatFormat>> & Record<FloatType, FloatFormat>> = {
  f16: F16,
  bf16: BF16,
  f32: F32,
  f64: F64,
};

export const widthOf = (type: Type): number => (type.endsWith("16") ? 16 : type.endsWith("64") ? 64 : 32);

export enum Denormals {
  ByMode,
  Flushed,
  Kept,
  /** A minimum or maximum: by mode where the processor flushes those, and a signalling NaN wins in IEEE mode. */
  Selection,
}

type Input<T> = T extends WideType ? bigint : number;
type Output<T> = T extends "bit" ? boolean : Input<T>;
type Inputs<S extends readonly Type[]> = { -readonly [K in keyof S]: Input<S[K]> };

interface Details<R, S extends readonly Type[]> {
  /** A second result: SCC, or the lane's bit of a carry mask. */
  readonly flag?: (result: Output<R>, ...sources: Inputs<S>) => boolean;
  readonly denormals?: Denormals;
  /** Takes the place of `compute` when the mode does not round to nearest. */
  readonly directed?: (rounding: Rounding) => (...sources: Inputs<S>) => Output<R>;
  /** Runs once for each half of its operands. */
  readonly isPacked?: boolean;
  /** A 16-bit result goes to this half, and the other half stays. */
  readonly half?: "low" | "high";
  /** The negation modifiers mean something else, which the meaning has taken into account. */
  readonly ignoresNegation?: boolean;
}

export type Value = number | bigint;
export type Compute = (...sources: Value[]) => Value | boolean;

export interface Meaning extends Omit<Details<Type, Type[]>, "flag" | "directed"> {
  readonly result: Type;
  /** A last source that the instruction does not name is the destination's old value. */
  readonly sources: readonly Type[];
  /** Need not wrap or round: writing the result does that, or saturates it under `clamp`. */
  readonly compute: Compute;
  readonly flag?: (result: Value, a: Value, b: Value, c: Value) => boolean;
  readonly directed?: (rounding: Rounding) => Compute;
}

/** By operation. A function is a meaning that depends on the sources' modifier bits, or on the processor. */
export type Meanings = Record<string, Meaning | ((modifiers: readonly number[], inst: Instruction) => Meaning)>;

export function op<R extends Type, const S extends readonly Type[]>(
  result: R,
  sources: S,
  compute: (...sources: Inputs<S>) => Output<R>,
  details: Details<R, S> = {},
): Meaning {
  // The signature has checked the functions against the types, and evaluation passes what the types say.
  return { result, sources, compute, ...details } as unknown as Meaning;
}

/** The same operation with its first two sources exchanged. */
export function reversed(meaning: Meaning): Meaning {
  const { compute, flag, directed, sources } = meaning;
  const exchange =
    (original: Compute): Compute =>
    (a, b, c) =>
      original(b, a, c);
  return {
    ...meaning,
    sources: [sources[1], sources[0], ...sources.slice(2)],
    compute: exchange(compute),
    flag: flag && ((result, a, b, c) => flag(result, b, a, c)),
    directed: directed && ((rounding) => exchange(directed(rounding))),
  };
}

export const packed = (meaning: Meaning): Meaning => ({ ...meaning, isPacked: true });

export const clampTo = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
