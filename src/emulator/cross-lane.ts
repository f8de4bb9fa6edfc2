/** Instructions that move values between lanes. */
import { Role } from "../isa/instruction-info.ts";
import { countOnes, field, reverseBits } from "./alu/bits.ts";
import { Queue } from "./counters.ts";
import { type Binder, type Execute, type Instruction, Modifier } from "./instruction.ts";
import type { Wave } from "./wave.ts";

/** What a lane gets when the lane that it reads is inactive. */
enum Inactive {
  Fetched,
  Zero,
  Unchanged,
}

/** Each active lane of the result takes the lane of `source` that `origin` names. */
function gather(
  inst: Instruction,
  source: number,
  inactive: Inactive,
  origin: (lane: number, wave: Wave) => number,
): Execute {
  return (wave) => {
    const words = wave.vector(source).slice();
    const result = wave.vector(inst.unitAt(0));
    const { list, count } = wave.active();
    for (const lane of list.subarray(0, count)) {
      const from = origin(lane, wave);
      if (inactive === Inactive.Fetched || wave.isActive(from)) result[lane] = words[from];
      else if (inactive === Inactive.Zero) result[lane] = 0;
    }
  };
}

/** Within rows of 16 lanes; `flip` is 16 to read the neighbouring row. */
const permuteRows =
  (flip: number, isPerLane: boolean): Binder =>
  (inst) => {
    const [fetches, zeroes] = inst.modifiers().map((bits) => bits & Modifier.OpSel);
    const selector = (lane: number, wave: Wave): number =>
      isPerLane
        ? wave.vector(inst.unit(Role.Src1))[lane]
        : inst.scalar(lane & 8 ? Role.Src2 : Role.Src1)(wave) >>> (4 * (lane & 7));
    const inactive = fetches ? Inactive.Fetched : zeroes ? Inactive.Zero : Inactive.Unchanged;
    return gather(
      inst,
      inst.unit(Role.Src0),
      inactive,
      (lane, wave) => ((lane & ~15) ^ flip) | (selector(lane, wave) & 15),
    );
  };

/** `ds_swizzle_b32` works on each 32 lanes. */
function swizzledLane(pattern: number, lane: number, hasRotations: boolean): number {
  const mask = pattern & 31;
  const own = lane & 31;
  if (hasRotations && pattern >= 0xe000) {
    const reversed = reverseBits(own) >>> (27 + countOnes(mask));
    return (lane & 32) | reversed | (own & mask);
  }
  if (hasRotations && pattern >= 0xc000) {
    const rotation = field(pattern, 5, 5) * (pattern & 0x400 ? -1 : 1);
    return (lane & 32) | (own & mask) | ((own + rotation) & ~mask & 31);
  }
  if (pattern & 0x8000) return (lane & ~3) | field(pattern, 2 * (lane & 3), 2);
  return (lane & 32) | (((own & mask) | field(pattern, 5, 5)) ^ field(pattern, 10, 5));
}

/** The lane that the address operand of a permute names. GFX10 and GFX11 stay within each 32 lanes. */
function addressedLane(inst: Instruction, lane: number, wave: Wave): number {
  const { generation } = inst.target;
  const reach = generation === 10 || generation === 11 ? 31 : wave.size - 1;
  return (lane & ~reach) | (((wave.vector(inst.unitAt(1))[lane] + inst.field(Role.Offset)) >> 2) & reach);
}

/** The permutes go through the LDS unit, so their results must be waited for. */
const throughLds =
  (bind: Binder): Binder =>
  (inst) => {
    const execute = bind(inst);
    inst.queue = Queue.Lds;
    return (wave) => {
      execute(wave);
      wave.counters.issue(Queue.Lds, inst, inst.writes);
    };
  };

export function crossLaneBinders(): Record<string, Binder> {
  const selectedLane = (inst: Instruction): ((wave: Wave) => number) => {
    const selector = inst.scalarAt(2);
    return (wave) => selector(wave) & (wave.size - 1);
  };
  const readLane = (inst: Instruction, laneOf: (wave: Wave) => number): Execute => {
    return (wave) => wave.setScalar(inst.unitAt(0), wave.vector(inst.unitAt(1))[laneOf(wave)]);
  };
  return {
    V_READLANE_B32: (inst) => readLane(inst, selectedLane(inst)),
    V_READFIRSTLANE_B32: (inst) => readLane(inst, (wave) => (wave.active().count > 0 ? wave.active().list[0] : 0)),
    V_WRITELANE_B32: (inst) => {
      const [value, laneOf] = [inst.scalarAt(1), selectedLane(inst)];
      return (wave) => {
        wave.vector(inst.unitAt(0))[laneOf(wave)] = value(wave);
      };
    },
    V_SWAP_B32: (inst) => (wave) => {
      const [a, b] = [0, 1].map((index) => wave.vector(inst.unitAt(index)));
      const { list, count } = wave.active();
      for (const lane of list.subarray(0, count)) [a[lane], b[lane]] = [b[lane], a[lane]];
    },
    V_PERMLANE16_B32: permuteRows(0, false),
    V_PERMLANEX16_B32: permuteRows(16, false),
    V_PERMLANE16_VAR_B32: permuteRows(0, true),
    V_PERMLANEX16_VAR_B32: permuteRows(16, true),
    V_PERMLANE64_B32: (inst) =>
      inst.target.waveSize === 32 ? () => {} : gather(inst, inst.unitAt(1), Inactive.Fetched, (lane) => lane ^ 32),
    DS_SWIZZLE_B32: throughLds((inst) =>
      gather(inst, inst.unitAt(1), Inactive.Zero, (lane) =>
        swizzledLane(inst.field(Role.Offset), lane, inst.target.generation >= 9),
      ),
    ),
    DS_BPERMUTE_B32: throughLds((inst) =>
      gather(inst, inst.unitAt(2), Inactive.Zero, (lane, wave) => addressedLane(inst, lane, wave)),
    ),
    DS_PERMUTE_B32: throughLds((inst) => (wave) => {
      const { list, count } = wave.active();
      const received = new Int32Array(wave.size);
      for (const lane of list.subarray(0, count))
        received[addressedLane(inst, lane, wave)] = wave.vector(inst.unitAt(2))[lane];
      for (const lane of list.subarray(0, count)) wave.vector(inst.unitAt(0))[lane] = received[lane];
    }),
  };
}
