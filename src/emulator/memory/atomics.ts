/** What atomic operations store. Values are unsigned, of 32 or 64 bits; the caller wraps the result. */
import { AtomicOp } from "../../isa/memory/access.ts";
import {
  BF16,
  F16,
  type FloatFormat,
  f32Bits,
  f32FromBits,
  f64FromBits,
  f64High,
  f64Low,
  floatBits,
  floatFromBits,
} from "../../support/floats.ts";
import { highWord, joinWords, lowWord } from "../alu/bits.ts";
import { maxNumber, minNumber } from "../alu/float.ts";

/** `second` is a compare-and-swap's comparand. */
export type Atomic = (old: bigint, data: bigint, second: bigint) => bigint;

export function atomicMeaning(op: AtomicOp, bits: number): Atomic | undefined {
  const signed = (value: bigint): bigint => BigInt.asIntN(bits, value);
  const float = (value: bigint): number =>
    bits === 32 ? f32FromBits(lowWord(value)) : f64FromBits(lowWord(value), highWord(value));
  const onFloats =
    (apply: (a: number, b: number) => number): Atomic =>
    (old, data) => {
      const result = apply(float(old), float(data));
      return bits === 32 ? BigInt(f32Bits(result)) : joinWords(f64Low(result), f64High(result));
    };
  const addHalves =
    (format: FloatFormat): Atomic =>
    (old, data) => {
      const sum = (shift: number): number =>
        floatBits(format, floatFromBits(format, lowWord(old) >> shift) + floatFromBits(format, lowWord(data) >> shift));
      return BigInt(sum(0) | (sum(16) << 16));
    };
  const table: Partial<Record<AtomicOp, Atomic>> = {
    [AtomicOp.Swap]: (_, data) => data,
    [AtomicOp.CompareSwap]: (old, data, comparand) => (old === comparand ? data : old),
    [AtomicOp.FCompareSwap]: (old, data, comparand) => (float(old) === float(comparand) ? data : old),
    [AtomicOp.Add]: (old, data) => old + data,
    [AtomicOp.Sub]: (old, data) => old - data,
    [AtomicOp.ReverseSub]: (old, data) => data - old,
    [AtomicOp.SMin]: (old, data) => (signed(data) < signed(old) ? data : old),
    [AtomicOp.SMax]: (old, data) => (signed(data) > signed(old) ? data : old),
    [AtomicOp.UMin]: (old, data) => (data - old < 0n ? data : old),
    [AtomicOp.UMax]: (old, data) => (data - old > 0n ? data : old),
    [AtomicOp.And]: (old, data) => old & data,
    [AtomicOp.Or]: (old, data) => old | data,
    [AtomicOp.Xor]: (old, data) => old ^ data,
    [AtomicOp.Increment]: (old, data) => (old >= data ? 0n : old + 1n),
    [AtomicOp.Decrement]: (old, data) => (old === 0n || old > data ? data : old - 1n),
    [AtomicOp.ClampedSub]: (old, data) => (old < data ? 0n : old - data),
    [AtomicOp.ConditionalSub]: (old, data) => (old < data ? old : old - data),
    [AtomicOp.MaskOr]: (old, mask, data) => (old & ~mask) | data,
    [AtomicOp.Wrap]: (old, data, second) => (old >= data ? old - data : old + second),
    [AtomicOp.FAdd]: onFloats((a, b) => a + b),
    [AtomicOp.FMin]: onFloats(minNumber),
    [AtomicOp.FMax]: onFloats(maxNumber),
    [AtomicOp.PackedAddF16]: addHalves(F16),
    [AtomicOp.PackedAddBf16]: addHalves(BF16),
  };
  return table[op];
}
