/** The constant offsets that memory instructions can encode. */
import { Format } from "../instruction-info.ts";
import type { Target } from "../target.ts";

export const MAX_DS_OFFSET = 0xffff;
/** Of each of the two offsets of `ds_read2` and its kin, in steps of `MemoryAccess.pairStride`. */
export const MAX_DS_PAIR_OFFSET = 0xff;

/** Scalar memory offsets count dwords before GFX8, and bytes from it. */
export const scalarOffsetUnit = (target: Target): number => (target.generation < 8 ? 4 : 1);

/** The largest offset of a scalar memory instruction, in its own units. GFX7's `_IMM_ci` forms take any. */
export function maxScalarOffset({ generation }: Target): number {
  if (generation < 8) return 0xff;
  return generation < 12 ? 0xfffff : 0x7fffff;
}

export function minScalarOffset(target: Target, isBuffer: boolean): number {
  return isBuffer || target.generation < 9 ? 0 : ~maxScalarOffset(target);
}

/** One instruction can add both a register and a constant to the base (`_SGPR_IMM`). */
export const hasScalarRegisterAndOffset = (target: Target): boolean => target.generation >= 9;

/** The largest offset of a flat, global or scratch instruction. */
export const maxFlatOffset = ({ flatOffsetBits }: Target): number =>
  flatOffsetBits === 0 ? 0 : (1 << (flatOffsetBits - 1)) - 1;

/** `format` is `Flat`, `Global` or `Scratch`. */
export function minFlatOffset(target: Target, format: Format): number {
  const isSigned = target.flatOffsetBits > 0 && (format !== Format.Flat || target.generation >= 12);
  return isSigned ? ~maxFlatOffset(target) : 0;
}
