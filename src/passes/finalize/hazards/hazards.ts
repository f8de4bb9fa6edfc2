/**
 * Parts the instructions that the hardware would get wrong if they came too close.
 *
 * Needs: the final instructions, less clauses and hints, which only add distance.
 * Guarantees: no hazard of the processor's tables remains, on any path.
 *
 * Each hazard has a bit, which an instruction of its first kind arms. An instruction of its second kind searches
 * back only while the bit is armed, and a search that meets no instruction of the first kind disarms it.
 */
import type { InstructionInfo } from "../../../isa/instruction-info.ts";
import { Op, opcode } from "../../../isa/opcodes.ts";
import { memoizedByTarget } from "../../../isa/relations.ts";
import type { Target } from "../../../isa/target.ts";
import { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Inst, InstFlag, Kind, NO_BLOCK, NO_INST } from "../../../mir/operands.ts";
import { CDNA_HAZARDS } from "./cdna.ts";
import { raiseExportPriority } from "./export-priority.ts";
import { GCN_HAZARDS } from "./gcn.ts";
import { type Hazard, S_NOP, writesSpecial } from "./hazard.ts";
import { RDNA_HAZARDS } from "./rdna.ts";
import { Search } from "./search.ts";
import { moveShiftCounts } from "./shift-counts.ts";
import { SoftClause } from "./soft-clauses.ts";

export const HAZARDS: readonly Hazard[] = [...GCN_HAZARDS, ...CDNA_HAZARDS, ...RDNA_HAZARDS];

const hazardsByTarget = new WeakMap<Target, readonly Hazard[]>();

/** A hazard's place in this list is its bit. */
export function hazardsOf(target: Target): readonly Hazard[] {
  const hazards =
    hazardsByTarget.get(target) ??
    HAZARDS.filter(({ targets, onlyIf }) => targets.includes(target.instructionSet) && (onlyIf?.(target) ?? true));
  hazardsByTarget.set(target, hazards);
  return hazards;
}

const S_GETPC_B64 = opcode("S_GETPC_B64");
const LONGEST_NOP = 8;

interface Roles {
  /** Bits of the hazards that it can start, and of those that it can suffer. */
  readonly starts: number;
  readonly suffers: number;
  /** Those of the latter whose remedy always runs. */
  readonly fields: number;
  /** Those of the former that it starts only by writing M0 or EXEC. */
  readonly special: number;
}

const rolesOn = memoizedByTarget((info: InstructionInfo, target: Target): Roles => {
  const hazards = hazardsOf(target);
  const bits = (test: (hazard: Hazard) => boolean | undefined): number =>
    hazards.reduce((mask, hazard, bit) => (info.opcode !== Op.BUNDLE && test(hazard) ? mask | (1 << bit) : mask), 0);
  const suffers = bits(({ second }) => second(info));
  const starts = bits(({ first }) => first(info));
  return { starts, suffers, fields: suffers & bits((h) => h.setsField), special: starts & bits((h) => h.isSpecial) };
});

export function avoidHazards(fn: MachineFunction): void {
  if (fn.target.hasShiftCountBug) moveShiftCounts(fn);
  if (fn.target.needsExportPriority) raiseExportPriority(fn);
  const b = new Builder(fn);
  const rolesOf = rolesOn(fn.target);
  const hazards = hazardsOf(fn.target);
  const search = new Search(fn);
  const clause = SoftClause.isReplayed(fn.target) ? new SoftClause(fn) : undefined;
  // By block: the bits that are not armed at its end. So one that is still to come arms them all.
  const disarmed = fn.scratch.ints(fn.blocks.length);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    let armed = 0;
    for (const predecessor of fn.predecessors(block)) armed |= ~disarmed[predecessor];
    for (let inst = fn.first(block); inst !== NO_INST; ) {
      const { starts, suffers, fields, special } = rolesOf(fn.opcode(inst));
      const previous = fn.previous(inst);
      let waitStates = 0;
      for (let rest = (armed & suffers) | fields; rest !== 0 && fn.previous(inst) === previous; rest &= rest - 1) {
        const bit = rest & -rest;
        const hazard = hazards[31 - Math.clz32(bit)];
        const shortfall = search.run(hazard, inst);
        if (!search.metFirst) armed &= ~bit;
        if (!hazard.remedy) waitStates = Math.max(waitStates, shortfall);
        else if (shortfall > 0 || hazard.setsField) applyRemedy(b, hazard, inst, shortfall);
      }
      if (fn.previous(inst) !== previous) {
        // A remedy is an instruction like any other, and may have cured more than its own hazard.
        inst = previous === NO_INST ? fn.first(block) : fn.next(previous);
        continue;
      }
      if (clause?.mustEndBefore(inst, waitStates > 0)) waitStates = 1;
      for (; waitStates > 0; waitStates -= LONGEST_NOP) {
        b.before(inst).begin(S_NOP);
        joinBundle(fn, b.imm(Math.min(waitStates, LONGEST_NOP) - 1).end());
      }
      armed |= special !== 0 && !writesSpecial(fn, inst) ? starts & ~special : starts;
      inst = fn.next(inst);
    }
    disarmed[block] = ~armed;
  }
}

function applyRemedy(b: Builder, hazard: Hazard, inst: Inst, shortfall: number): void {
  const { fn } = b;
  const newest = fn.instLimit;
  hazard.remedy?.(b.before(inst), inst, shortfall);
  if (fn.instLimit > newest) joinBundle(fn, newest as Inst);
}

/** Makes a new instruction of one word part of the bundle that it stands in, if there is one. */
export function joinBundle(fn: MachineFunction, inst: Inst): void {
  const isMember = (other: Inst): boolean => other !== NO_INST && fn.hasFlag(other, InstFlag.Bundled);
  if (!isMember(fn.next(inst))) return;
  fn.setFlags(inst, InstFlag.Bundled);
  let start = fn.previous(inst);
  while (isMember(start) && fn.opcode(start) !== S_GETPC_B64) start = fn.previous(start);
  if (fn.opcode(start) !== S_GETPC_B64) return;
  // The addresses that follow count from the program counter, which is now further away.
  for (let member = fn.next(inst); isMember(member); member = fn.next(member)) {
    for (let index = 0; index < fn.operandCount(member); index++) {
      if (fn.kind(member, index) === Kind.Global) fn.setOffset(member, index, fn.high(member, index) + 4);
    }
  }
}
