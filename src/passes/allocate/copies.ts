/** Turns copies between physical registers, and the moves that stand for two, into real instructions. */

import { isInlineConstant } from "../../isa/constants.ts";
import { SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  NO_REG,
  overlaps,
  partOf,
  physical,
  type Reg,
  SCC,
  subReg,
  Unit,
} from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { isConstantMove, moveOpcode, S_MOV_B32, S_MOV_B64, V_ACCVGPR_WRITE, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, InstFlag, RegFlag } from "../../mir/operands.ts";
import { fail } from "../../support/diagnostics.ts";

const V_MOV_B64 = opcode("V_MOV_B64_e32");
const V_PK_MOV_B32 = opcode("V_PK_MOV_B32");
const V_ACCVGPR_READ = opcode("V_ACCVGPR_READ_B32_e64");
const V_ACCVGPR_MOV = opcode("V_ACCVGPR_MOV_B32");

/** `temporary` is a spare VGPR, which some processors need to reach an AGPR. */
export function emitCopy(b: Builder, to: Reg, from: Reg, temporary: Reg): void {
  if (to === from) return;
  if (to === SCC || from === SCC) {
    emitConditionCopy(b, to, from);
    return;
  }
  if (fileOf(to) === File.Scalar && fileOf(from) !== File.Scalar) {
    fail(b.position, "a value that differs between work-items is needed in a scalar register");
  }
  const dwords = dwordsOf(to);
  const step = movesPairs(b, to, from) ? 2 : 1;
  const count = Math.ceil(dwords / step);
  const isDescending = firstUnit(to) > firstUnit(from) && fileOf(to) === fileOf(from);
  for (let index = 0; index < count; index++) {
    const offset = (isDescending ? count - 1 - index : index) * step;
    const part = subReg(offset, Math.min(step, dwords - offset));
    const move = emitMove(b, partOf(to, part), partOf(from, part), temporary);
    // The scheduler keeps the moves together if the first seems to write them all.
    if (index === 0 && count > 1 && !overlaps(to, from)) b.fn.addReg(move, to, RegFlag.Def | RegFlag.Implicit);
  }
}

function movesPairs({ fn: { target } }: Builder, to: Reg, from: Reg): boolean {
  if ((firstUnit(to) | firstUnit(from)) & 1 || (fileOf(to) | fileOf(from)) & File.Accumulator) return false;
  return fileOf(to) === File.Scalar || target.hasPackedFloat32;
}

function emitMove(b: Builder, to: Reg, from: Reg, temporary: Reg): Inst {
  const { target } = b.fn;
  const file = fileOf(to);
  if (dwordsOf(to) === 2) {
    if (file === File.Scalar || target.hasMove64)
      return b
        .begin(file === File.Scalar ? S_MOV_B64 : V_MOV_B64)
        .def(to)
        .use(from)
        .end();
    b.begin(V_PK_MOV_B32)
      .def(to)
      .imm(SourceModifier.OpSelHi)
      .use(from)
      .imm(SourceModifier.OpSel | SourceModifier.OpSelHi)
      .use(from);
    return b.imm(0).imm(0).imm(0).imm(0).imm(0).end();
  }
  if (file === File.Accumulator && fileOf(from) !== File.Vector && !target.hasUnifiedRegisterFile) {
    emitMove(b, temporary, from, temporary);
    return b.begin(V_ACCVGPR_WRITE).def(to).use(temporary).end();
  }
  const fromAgpr = file === File.Vector ? V_ACCVGPR_READ : V_ACCVGPR_MOV;
  return b
    .begin(fileOf(from) === File.Accumulator ? fromAgpr : moveOpcode(file))
    .def(to)
    .use(from)
    .end();
}

function emitConditionCopy(b: Builder, to: Reg, from: Reg): void {
  if (from === SCC) {
    b.begin(opcode(`S_CSELECT_B${32 * dwordsOf(to)}`))
      .def(to)
      .imm(1)
      .imm(0)
      .end();
  } else if (dwordsOf(from) === 1 || b.fn.target.hasScalarCompare64) {
    b.begin(opcode(`S_CMP_LG_U${32 * dwordsOf(from)}`))
      .use(from)
      .imm(0)
      .end();
  } else {
    b.begin(opcode("S_OR_B64")).def(from).use(from).use(from).end();
  }
}

export function emitConstant64(b: Builder, to: Reg, low: number, high: number): void {
  const { target } = b.fn;
  const file = fileOf(to);
  if (isOneMove(low, high, target) && (file === File.Scalar || target.hasMove64)) {
    b.begin(file === File.Scalar ? S_MOV_B64 : V_MOV_B64)
      .def(to)
      .imm(low, high)
      .end();
    return;
  }
  b.begin(moveOpcode(file))
    .def(physical(firstUnit(to)))
    .imm(low)
    .end();
  b.begin(moveOpcode(file))
    .def(physical(firstUnit(to) + 1))
    .imm(high)
    .end();
}

/** Makes one move of `second` and the instruction before it, if they set the halves of a pair that one move can. */
export function joinMoves(b: Builder, second: Inst): void {
  const { fn } = b;
  const first = fn.previous(second);
  const op = fn.opcode(second);
  if (fn.opcode(first) !== op || !(op === S_MOV_B32 || (op === V_MOV_B32 && fn.target.hasPackedFloat32))) return;
  const isAscending = firstUnit(fn.reg(first, 0)) < firstUnit(fn.reg(second, 0));
  const low = isAscending ? first : second;
  const high = isAscending ? second : first;
  const to = pairOf(fn, low, high, 0);
  if (to === NO_REG || (fn.flags(first) | fn.flags(second)) & (InstFlag.AnyMode | InstFlag.Bundled)) return;
  const from = pairOf(fn, low, high, 1);
  const value = fn.imm(low, 1);
  const areConstants = isConstantMove(fn, low) && isConstantMove(fn, high);
  b.before(second);
  if (from !== NO_REG) {
    emitMove(b, to, from, NO_REG);
  } else if (!areConstants) {
    return;
  } else if (op === S_MOV_B32 || fn.target.hasMove64) {
    if (!isOneMove(value, fn.imm(high, 1), fn.target)) return;
    emitConstant64(b, to, value, fn.imm(high, 1));
  } else if (value === 0 && fn.imm(high, 1) === 0) {
    b.begin(V_PK_MOV_B32).def(to).imm(SourceModifier.OpSelHi).imm(0).imm(SourceModifier.OpSelHi).imm(0);
    b.imm(0).imm(0).imm(0).imm(0).imm(0).end();
  } else {
    return;
  }
  fn.erase(first);
  fn.erase(second);
}

/** The aligned pair of numbered registers that two instructions' operands make, or `NO_REG`. */
function pairOf(fn: MachineFunction, low: Inst, high: Inst, index: number): Reg {
  const unit = firstUnit(fn.reg(low, index));
  const isPair = fn.isReg(low, index) && fn.isReg(high, index) && fn.reg(high, index) === physical(unit + 1);
  return isPair && unit % 2 === 0 && (unit < Unit.VccLo || unit >= Unit.Vgpr0) ? physical(unit, 2) : NO_REG;
}

const isOneMove = (low: number, high: number, target: Target): boolean =>
  isInlineConstant(ValueType.I64, low, high, target) || (high === 0 && low >= 0);
