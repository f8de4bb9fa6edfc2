/** Data-parallel primitives: which lane each lane takes its first source from, and which lanes write at all. */

import { Role, Trait } from "../../isa/instruction-info.ts";
import { DppControl } from "../../isa/packed-fields.ts";
import type { Instruction } from "../instruction.ts";
import { Lanes, MAX_LANES, type Wave } from "../wave.ts";

export interface Permutation {
  /** By lane: the lane that it reads, or -1 to read zero. Valid after `select`. */
  readonly origins: Int8Array;
  /** The lanes that take part. */
  select(wave: Wave): Lanes;
}

const NO_LANE = -1;

/** The lane that `lane` reads under a `dpp_ctrl` value. */
function originOf(inst: Instruction, control: number, lane: number): number {
  const row = lane & ~15;
  const column = lane & 15;
  const amount = control & 15;
  if (control < DppControl.RowShiftLeft) return (lane & ~3) | ((control >> (2 * (lane & 3))) & 3);
  switch (control & ~15) {
    case DppControl.RowShiftLeft:
      return column + amount < 16 ? lane + amount : NO_LANE;
    case DppControl.RowShiftRight:
      return column >= amount ? lane - amount : NO_LANE;
    case DppControl.RowRotateRight:
      return row | ((column - amount) & 15);
    case DppControl.RowShare:
      return row | amount;
    case DppControl.RowXorMask:
      return lane ^ amount;
  }
  const fixed: Record<number, number> = {
    [DppControl.WaveShiftLeft]: lane < 63 ? lane + 1 : NO_LANE,
    [DppControl.WaveRotateLeft]: (lane + 1) & 63,
    [DppControl.WaveShiftRight]: lane - 1,
    [DppControl.WaveRotateRight]: (lane - 1) & 63,
    [DppControl.RowMirror]: lane ^ 15,
    [DppControl.RowHalfMirror]: lane ^ 7,
    [DppControl.RowBroadcast15]: row - 1,
    [DppControl.RowBroadcast31]: lane >= 32 ? 31 : NO_LANE,
  };
  return fixed[control] ?? inst.unsupported("this DPP control");
}

export function bindPermutation(inst: Instruction): Permutation | undefined {
  if (!(inst.info.traits & Trait.Dpp)) return undefined;
  const isEightWay = inst.has(Role.Dpp8);
  const fetchesInactive = inst.field(Role.FetchInactive) === 1;
  const readsZero = isEightWay || inst.field(Role.BoundControl) !== 0;
  const isEnabled = (lane: number): boolean =>
    isEightWay ||
    ((inst.field(Role.RowMask) >> (lane >> 4)) & (inst.field(Role.BankMask) >> ((lane >> 2) & 3)) & 1) === 1;
  const pattern = Int8Array.from({ length: MAX_LANES }, (_, lane) =>
    isEightWay
      ? (lane & ~7) | ((inst.field(Role.Dpp8) >> (3 * (lane & 7))) & 7)
      : originOf(inst, inst.field(Role.DppControl), lane),
  );
  const origins = new Int8Array(MAX_LANES);
  const lanes = new Lanes();
  return {
    origins,
    select(wave) {
      lanes.count = 0;
      for (let lane = 0; lane < wave.size; lane++) {
        const isValid = pattern[lane] !== NO_LANE && (fetchesInactive || wave.isActive(pattern[lane]));
        origins[lane] = isValid ? pattern[lane] : NO_LANE;
        if (wave.isActive(lane) && isEnabled(lane) && (isValid || readsZero)) lanes.list[lanes.count++] = lane;
      }
      return lanes;
    },
  };
}
