/** Instructions that only put values in registers or move whole registers: constants, copies, phis, merges and splits. */
import { Op, opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { File, fileOf, isPhysical, isVirtual, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { constantMoveOpcode } from "../../mir/moves.ts";
import { Bank, type Inst } from "../../mir/operands.ts";
import { operandRegs } from "../../mir/queries.ts";
import { bitsOf, dwordCount } from "../../mir/types.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

/** The generic instruction becomes `opcode` as it stands. */
function become(s: Selection, inst: Inst, opcode: Op): boolean {
  s.fn.setOpcode(inst, opcode);
  s.constrain(inst);
  return true;
}

/** The low registers of the source are the result. */
const reinterpretation: Selector = {
  isScalar: always,
  select(s, inst) {
    const { fn } = s;
    const result = fn.reg(inst, 0);
    const source = fn.reg(inst, 1);
    if (s.classOf(result) === s.classOf(source)) fn.replaceUses(result, source);
    else s.copy(result, source, s.partIndex(source, 0, classDwords(s.classOf(result))));
    return true;
  },
};

const constant: Selector = {
  isScalar: always,
  select(s, inst) {
    const { fn } = s;
    const result = fn.reg(inst, 0);
    const bits = bitsOf(fn.type(result));
    const low = bits < 32 ? (fn.imm(inst, 1) << -bits) >> -bits : fn.imm(inst, 1);
    const high = bits > 32 ? fn.high(inst, 1) : low >> 31;
    if (fn.options.globalIsel && bits > 32) moveAsLlvm(s, result, low, high);
    else s.move(result, low, high);
    return true;
  },
};

/** LLVM's MIR has one move for a constant that fits a literal, and otherwise one for each word. */
function moveAsLlvm(s: Selection, result: Reg, low: number, high: number): void {
  const word = (): Reg => s.temporary(s.fn.bank(result));
  if (high !== 0 && high !== low >> 31) s.tuple(result, [s.move(word(), low, 0), s.move(word(), high)]);
  else if (s.isScalar(result)) s.begin(opcode("S_MOV_B64_IMM_PSEUDO")).def(result).imm(low, high).end();
  else s.move(result, low, high);
}

const movesWholeRegisters = (fn: MachineFunction, inst: Inst): boolean => bitsOf(fn.type(fn.reg(inst, 1))) % 32 === 0;

const merge: Selector = {
  isScalar: always,
  select(s, inst) {
    if (!movesWholeRegisters(s.fn, inst)) return false;
    s.tuple(s.fn.reg(inst, 0), operandRegs(s.fn, inst, 1));
    return true;
  },
};

const split: Selector = {
  isScalar: always,
  select(s, inst) {
    const { fn } = s;
    if (!movesWholeRegisters(fn, inst)) return false;
    const count = fn.operandCount(inst) - 1;
    const source = fn.reg(inst, count);
    const dwords = dwordCount(fn.type(fn.reg(inst, 0)));
    for (let index = 0; index < count; index++) {
      const piece = fn.reg(inst, index);
      if (fn.options.globalIsel || !fn.isUnused(piece))
        s.copy(piece, source, s.partIndex(source, index * dwords, dwords));
    }
    return true;
  },
};

/** A copy may cross banks, even from vector to scalar registers if its value is uniform. */
export function selectCopy(s: Selection, copy: Inst): void {
  const { fn } = s;
  const to = fn.reg(copy, 0);
  const from = fn.reg(copy, 1);
  s.constrain(copy);
  const isScalar = (reg: Reg): boolean => (isPhysical(reg) ? fileOf(reg) === File.Scalar : s.isScalar(reg));
  if (!isVirtual(from) || isScalar(from) || !isScalar(to)) return;
  const scalar = s.temporary(Bank.Sgpr, classDwords(s.classOf(from)));
  s.transfer(scalar, from);
  fn.setReg(copy, 1, scalar);
}

const frameIndex: Selector = {
  isScalar: always,
  select(s, inst) {
    const result = s.fn.reg(inst, 0);
    s.begin(constantMoveOpcode(s.classOf(result), 0, 0, s.fn.target))
      .def(result)
      .from(inst, 1)
      .end();
    return true;
  },
};

export const shapeSelectors: Selectors = {
  [Op.G_IMPLICIT_DEF]: { isScalar: always, select: (s, inst) => become(s, inst, Op.IMPLICIT_DEF) },
  [Op.G_PHI]: { isScalar: always, select: (s, inst) => become(s, inst, Op.PHI) },
  [Op.G_CONSTANT]: constant,
  [Op.G_FCONSTANT]: constant,
  [Op.G_FRAME_INDEX]: frameIndex,
  [Op.G_FREEZE]: reinterpretation,
  [Op.G_BITCAST]: reinterpretation,
  [Op.G_INTTOPTR]: reinterpretation,
  [Op.G_PTRTOINT]: reinterpretation,
  [Op.G_TRUNC]: reinterpretation,
  [Op.G_ANYEXT]: reinterpretation,
  [Op.G_ASSERT_ZEXT]: reinterpretation,
  [Op.G_MERGE_VALUES]: merge,
  [Op.G_BUILD_VECTOR]: merge,
  [Op.G_CONCAT_VECTORS]: merge,
  [Op.G_UNMERGE_VALUES]: split,
};
