/** The constant offsets that memory instructions can encode. */
import { Format, type InstructionInfo, Role } from "../instruction-info.ts";
import type { Target } from "../target.ts";

/** Scalar memory offsets count dwords before GFX8, and bytes from it. */
export const scalarOffsetUnit = (target: Target): number => (target.generation < 8 ? 4 : 1);

/** The largest value of an instruction's `Offset` operand, and of `Offset1` if it has one. */
export function maxOffset(info: InstructionInfo, target: Target): number {
  switch (info.format) {
    case Format.Smem:
      if (target.generation < 8) return hasLiteralOffset(info) ? 0xffffffff : 0xff;
      return target.generation < 12 ? 0xfffff : 0x7fffff;
    case Format.Ds:
      return info.slot[Role.Offset1] < 0 ? 0xffff : 0xff;
    case Format.Mubuf:
    case Format.Mtbuf:
      return target.maxBufferOffset;
    default:
      return target.flatOffsetBits === 0 ? 0 : (1 << (target.flatOffsetBits - 1)) - 1;
  }
}

/** The smallest value that the encoding holds. GFX12 encodes negative buffer offsets, but they are out of bounds. */
export function minOffset(info: InstructionInfo, target: Target): number {
  return hasSignedOffset(info, target) ? ~maxOffset(info, target) : 0;
}

export function hasSignedOffset({ format, slot }: InstructionInfo, { generation }: Target): boolean {
  if (format === Format.Ds) return false;
  if (format === Format.Smem && slot[Role.Srsrc] < 0) return generation >= 9;
  return format === Format.Global || format === Format.Scratch || generation >= 12;
}

/** GFX7's scalar loads can take their offset from a word after the instruction. */
export const hasLiteralOffset = (info: InstructionInfo): boolean => info.name.endsWith("_IMM_ci");
