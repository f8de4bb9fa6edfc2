/** Puts the assigned registers in the operands, and then makes real instructions of copies, spills and pseudo moves. */

import type { LaneList } from "../../analysis/lane-table.ts";
import { Format } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { classDwords, classFiles } from "../../isa/register-classes.ts";
import { isVirtual, partOf, physical, Unit, WHOLE } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import { OperandField, Packing } from "../../mir/instructions.ts";
import { isConstantMove } from "../../mir/moves.ts";
import { type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { baseOf } from "./assignment.ts";
import { emitConstant64, emitCopy, joinMoves } from "./copies.ts";
import type { Frame } from "./frame.ts";
import { emitPcRelative } from "./pc-relative.ts";
import { absorbTransfers, emitReload, emitStore } from "./spill-access.ts";

const WIDE_MOVES: readonly Opcode[] = [opcode("S_MOV_B64_IMM_PSEUDO"), opcode("V_MOV_B64_PSEUDO")];
const PC_RELATIVE = opcode("SI_PC_ADD_REL_OFFSET");
const KEPT_FLAGS = RegFlag.Def | RegFlag.Implicit | RegFlag.EarlyClobber;
const KEPT_BITS = KEPT_FLAGS | (-1 << Packing.TieShift);

/** Homes stay virtual. */
export function rewriteOperands(frame: Frame): void {
  const { liveness } = frame.assignment;
  const { fn, uses, defs, undefinedUses } = liveness.table;
  rewriteList(frame, uses);
  rewriteList(frame, defs);
  for (let at = 0; at < undefinedUses.length; at += 2) {
    const inst = undefinedUses[at] as Inst;
    const index = undefinedUses[at + 1];
    const regClass = fn.regClass(fn.reg(inst, index));
    const anything = partOf(physical(baseOf(classFiles(regClass)), classDwords(regClass)), fn.subReg(inst, index));
    const result = fn.tiedTo(inst, index);
    fn.replaceWithReg(inst, index, result < 0 ? anything : fn.reg(inst, result), WHOLE, fn.regFlags(inst, index));
  }
}

function rewriteList({ assignment: { liveness, units }, descriptor }: Frame, list: LaneList): void {
  const { table, defSegments } = liveness;
  const { fn } = table;
  const { starts, lanes } = list;
  const records = fn.operandRecords;
  const isDef = list === table.defs;
  for (let slot = 0, entry = 0; slot < table.slotCount; slot++) {
    for (const end = starts[slot + 1]; entry < end; ) {
      const lane = lanes[entry];
      const dwords = list.dwords(entry);
      const at = fn.offset(table.inst(slot), list.operand(entry));
      let bits = records[at + OperandField.Bits] & KEPT_BITS;
      if (isDef && (lane >= Unit.Count || lane === Unit.Scc || lane === Unit.VccLo)) {
        let dead = 0;
        while (dead < dwords && liveness.isDead(defSegments[entry + dead])) dead++;
        if (dead === dwords) bits |= RegFlag.Dead;
      }
      records[at + OperandField.Bits] = bits;
      if (units[lane] !== 0) records[at + OperandField.Value] = physical(units[lane] - 1, dwords);
      else if (lane === Unit.ScratchDescriptor) records[at + OperandField.Value] = descriptor;
      entry += dwords;
    }
  }
}

export function expandPseudos(frame: Frame): void {
  const { table } = frame.assignment.liveness;
  const { fn } = table;
  const builder = new Builder(fn);
  const joins = fn.options.optLevel > 0 && !fn.options.globalIsel;
  for (let slot = 0; slot < table.slotCount; slot++) {
    const inst = table.inst(slot);
    if (inst === NO_INST || fn.blockOf(inst) === NO_BLOCK) continue;
    const op = fn.opcode(inst);
    const { format, name } = describe(op);
    const isMove = op === Op.COPY || (format === Format.Pseudo ? WIDE_MOVES.includes(op) : isConstantMove(fn, inst));
    if (op === Op.IMPLICIT_DEF || op === Op.KILL || (isMove && fn.regFlags(inst, 0) & RegFlag.Dead)) {
      fn.erase(inst);
    } else if (format === Format.Pseudo && isMove) {
      expandMove(builder.before(inst), frame, inst);
      if (joins && fn.previous(inst) !== NO_INST) joinMoves(builder, fn.previous(inst));
      fn.erase(inst);
    } else if (isMove) {
      if (joins) joinMoves(builder, inst);
    } else if (op === PC_RELATIVE) {
      emitPcRelative(builder.before(inst), inst);
      fn.erase(inst);
    } else if (format === Format.Pseudo && name.endsWith("_term")) {
      fn.setOpcode(inst, opcode(name.slice(0, -"_term".length)));
    }
  }
}

function expandMove(b: Builder, frame: Frame, move: Inst): void {
  const { fn } = b;
  if (fn.isReg(move, 1) && (isVirtual(fn.reg(move, 0)) || isVirtual(fn.reg(move, 1)))) {
    absorbTransfers(frame, fn, move, isVirtual(fn.reg(move, 0)) ? 0 : 1);
  }
  const to = fn.reg(move, 0);
  const from = fn.reg(move, 1);
  if (!fn.isReg(move, 1)) emitConstant64(b, to, fn.imm(move, 1), fn.high(move, 1));
  else if (isVirtual(to)) emitStore(b, frame, to, from);
  else if (isVirtual(from)) emitReload(b, frame, to, from);
  else if (!(fn.regFlags(move, 1) & RegFlag.Undef)) emitCopy(b, to, from, frame.dataTemporary);
}
