/** Turns copies between physical registers, and the moves that stand for two, into real instructions. */
import { isInlineConstant } from "../../isa/constants.ts";
import { SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  overlaps,
  partOf,
  physical,
  type Reg,
  SCC,
  subReg,
} from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import { moveOpcode, S_MOV_B64, V_ACCVGPR_WRITE } from "../../mir/moves.ts";
import { type Inst, RegFlag } from "../../mir/operands.ts";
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
  const isShort = isInlineConstant(ValueType.I64, low, high, target) || (high === 0 && low >= 0);
  if (isShort && (file === File.Scalar || target.hasMove64)) {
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
