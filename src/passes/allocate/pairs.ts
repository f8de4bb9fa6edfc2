/** Finds the banks in which a register leaves the most of the scheduler's dual-issue pairs possible. */
import type { LaneTable } from "../../analysis/lane-table.ts";
import { Halves, NO_LANE } from "../halves.ts";

/** Bit `n` of a *pattern* says that a register may start at a unit that is `n` modulo four. */
export const ANY_BANK = 15;

export class Pairs {
  private readonly halves: Halves;
  /** By lane: a list, in `mentions`, of the pairs that read or write it. */
  private readonly heads: Int32Array;
  /** A pair's first slot, and the next mention. */
  private readonly mentions: Int32Array;
  private readonly losses = new Int32Array(4);

  constructor(table: LaneTable, slots: readonly number[]) {
    const halves = new Halves(table);
    const heads = table.fn.scratch.ints(table.laneCount);
    const mentions = table.fn.scratch.ints(12 * slots.length + 2);
    let at = 2;
    for (const slot of slots) {
      if (!halves.isHalf(slot) || !halves.isHalf(slot + 1)) continue;
      for (let index = 0; index < 6; index++) {
        const lane = halves.lane(slot + (index & 1), index >> 1);
        if (lane === NO_LANE || mentions[heads[lane]] === slot) continue;
        mentions[at] = slot;
        mentions[at + 1] = heads[lane];
        heads[lane] = at;
        at += 2;
      }
    }
    this.halves = halves;
    this.heads = heads;
    this.mentions = mentions;
  }

  /** `units` has each lane's unit plus one, and zeros for this register. */
  pattern(firstLane: number, dwords: number, units: Int32Array): number {
    const { heads, mentions, losses, halves } = this;
    losses[0] = losses[1] = losses[2] = losses[3] = 0;
    for (let index = 0; index < dwords; index++) {
      const lane = firstLane + index;
      for (let at = heads[lane]; at !== 0; at = mentions[at + 1]) {
        for (let bank = 0; bank < 4; bank++) {
          units[lane] = bank + index + 1;
          if (!halves.avoidsClashes(mentions[at], mentions[at] + 1, units)) losses[bank]++;
        }
      }
      units[lane] = 0;
    }
    const least = Math.min(losses[0], losses[1], losses[2], losses[3]);
    let pattern = 0;
    for (let bank = 0; bank < 4; bank++) if (losses[bank] === least) pattern |= 1 << bank;
    return pattern;
  }
}
