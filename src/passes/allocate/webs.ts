/**
 * Gives each independent piece of a register that spilling has cut up a register of its own, no wider than it needs.
 * Segments belong to one piece if an operand, a tie or a path between blocks joins them.
 */

import { type LaneList, LaneTable } from "../../analysis/lane-table.ts";
import { Liveness } from "../../analysis/liveness.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { partClass } from "../../isa/register-classes.ts";
import { NO_REG, type Reg, type SubReg, WHOLE } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";
import { byteTable, intTable } from "../../support/tables.ts";

const MIXED = -1;

/** Some instructions need even a single dword in an even register, and name a lane of a tuple to get that. */
function needsItsTuple(fn: MachineFunction, inst: Inst): boolean {
  const { format, traits } = describe(fn.opcode(inst));
  return (
    fn.target.needsAlignedVgprs &&
    (format === Format.Mimg || (format === Format.Ds && (traits & Trait.SideEffects) !== 0))
  );
}

/** Returns, for each new register, the one of `regs` that it comes from. */
export function splitIntoPieces(fn: MachineFunction, regs: ReadonlySet<Reg>): Map<Reg, Reg> {
  const table = LaneTable.of(fn);
  const liveness = new Liveness(table);
  const isSplit = byteTable(fn.regLimit);
  for (const reg of regs) isSplit[reg] = 1;

  type Visit = (inst: Inst, index: number, segments: Int32Array, entry: number, list: LaneList, slot: number) => void;
  const forEachOperand = (visit: Visit): void => {
    for (const list of [table.uses, table.defs]) {
      const segments = list === table.uses ? liveness.useSegments : liveness.defSegments;
      for (let slot = 0, entry = 0; slot < table.slotCount; slot++) {
        for (; entry < list.starts[slot + 1]; entry += list.dwords(entry)) {
          if (isSplit[table.regOf(list.lanes[entry])])
            visit(table.inst(slot), list.operand(entry), segments, entry, list, slot);
        }
      }
    }
  };

  // Segments, and after them a node for each lane, which joins the lane's segments that cross blocks.
  const parents = Int32Array.from({ length: liveness.segmentLimit + table.laneCount }, (_, node) => node);
  const find = (start: number): number => {
    let node = start;
    for (; parents[node] !== node; node = parents[node]) parents[node] = parents[parents[node]];
    return node;
  };
  const join = (a: number, b: number): void => {
    parents[find(a)] = find(b);
  };
  forEachOperand((inst, index, segments, entry, list, slot) => {
    for (let at = entry; at < entry + list.dwords(entry); at++) {
      join(segments[at], segments[entry]);
      if (liveness.crossesBlocks(segments[at])) join(segments[at], liveness.segmentLimit + list.lanes[at]);
    }
    const result = fn.tiedTo(inst, index);
    for (let def = table.defs.starts[slot]; result >= 0 && def < table.defs.starts[slot + 1]; def++) {
      if (table.defs.operand(def) === result) join(segments[entry], liveness.defSegments[def]);
    }
  });

  // By piece: the part that all its operands name, plus one.
  const parts = intTable(parents.length);
  forEachOperand((inst, index, segments, entry) => {
    const piece = find(segments[entry]);
    const part = needsItsTuple(fn, inst) ? MIXED : fn.subReg(inst, index) + 1;
    parts[piece] = parts[piece] === 0 || parts[piece] === part ? part : MIXED;
  });

  const origins = new Map<Reg, Reg>();
  const pieces = intTable(parents.length);
  forEachOperand((inst, index, segments, entry) => {
    const piece = find(segments[entry]);
    const reg = fn.reg(inst, index);
    const isNarrowed = parts[piece] !== MIXED;
    if (pieces[piece] === NO_REG) {
      pieces[piece] = fn.newRegOfClass(
        partClass(fn.regClass(reg), isNarrowed ? ((parts[piece] - 1) as SubReg) : WHOLE),
      );
      origins.set(pieces[piece] as Reg, reg);
    }
    fn.replaceWithReg(
      inst,
      index,
      pieces[piece] as Reg,
      isNarrowed ? WHOLE : fn.subReg(inst, index),
      fn.regFlags(inst, index),
    );
  });
  return origins;
}
