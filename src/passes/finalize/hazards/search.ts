/** Looks back from an instruction along every path that leads to it. */
import { Op } from "../../../isa/opcodes.ts";
import { describe } from "../../../isa/table.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Block, type Inst, NO_INST } from "../../../mir/operands.ts";
import { ENDED, type Trigger, writesSpecial } from "./hazard.ts";

/** Distances are below this. */
const DISTANCES = 256;
/** As many wait states as any hazard needs. */
const WORST = 19;
const FIRST_FUEL = 4096;
const FUEL_PER_SEARCH = 64;

/**
 * Every step burns fuel, and every search brings some. One that runs dry assumes the worst, and so earns a remedy,
 * at which later searches end. That keeps the time linear however far a hazard reaches.
 */
export class Search {
  /** Whether the last search met an instruction of its first kind, in conflict or not. */
  metFirst = false;
  /** The instruction that a nested search started from. */
  origin: Inst = NO_INST;
  private fuel = FIRST_FUEL;

  constructor(readonly fn: MachineFunction) {}

  /** The greatest shortfall before `second`, or 0. */
  run(trigger: Trigger, second: Inst): number {
    this.fuel = Math.max(this.fuel, 0) + FUEL_PER_SEARCH;
    this.metFirst = false;
    return this.from(second, trigger, second);
  }

  /** A trigger of three instructions or more looks further back with this. */
  from(start: Inst, trigger: Trigger, second: Inst, startDistance = 0): number {
    const { fn } = this;
    let worst = 0;
    let block = fn.blockOf(start);
    let inst = fn.previous(start);
    let distance = startDistance;
    // Each is a block's end and a distance.
    let places: Set<number> | undefined;
    let waiting: Iterator<number, undefined> | undefined;
    for (;;) {
      for (; inst !== NO_INST && distance !== ENDED; inst = fn.previous(inst)) {
        if (--this.fuel < 0) return this.giveUp();
        const info = describe(fn.opcode(inst));
        if (info.opcode === Op.BUNDLE) continue;
        if (trigger.first(info) && (!trigger.isSpecial || writesSpecial(fn, inst))) {
          this.metFirst = true;
          const shortfall = trigger.shortfall(this, inst, second, distance);
          worst = Math.max(worst, shortfall);
          if (shortfall > 0 && trigger.onlyNearest) {
            distance = ENDED;
            break;
          }
        }
        distance = trigger.advance(fn, inst, info, distance);
      }
      if (distance !== ENDED) {
        for (const predecessor of fn.predecessors(block)) {
          if (--this.fuel < 0) return this.giveUp();
          places ??= new Set();
          places.add(predecessor * DISTANCES + distance);
        }
      }
      waiting ??= places?.values();
      const place = waiting?.next().value;
      if (place === undefined) return worst;
      block = Math.floor(place / DISTANCES) as Block;
      distance = place % DISTANCES;
      inst = fn.last(block);
    }
  }

  private giveUp(): number {
    this.metFirst = true;
    return WORST;
  }
}
