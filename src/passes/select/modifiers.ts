/** Source modifiers: the negations, absolute values and choices of half that a vector instruction does for nothing. */

import { SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, NO_INST } from "../../mir/operands.ts";
import { constantDefinition, definedBy, halfOf, resultIndex, skipCopies } from "../../mir/queries.ts";
import { dwordCount, s32 } from "../../mir/types.ts";
import type { Selection } from "./selection.ts";

const isFloat = (type: ValueType): boolean =>
  type === ValueType.F16 || type === ValueType.F32 || type === ValueType.F64;

export const isPackedType = (type: ValueType): boolean => type >= ValueType.V2I16 && type <= ValueType.V2F32;

/** The result of `read`, which is reused to spare an allocation for each operand. */
export class ModifiedSource {
  reg = 0 as Reg;
  modifiers = 0;

  constructor(private readonly s: Selection) {}

  /** Finds the register and the modifiers that together give the value of `reg` to an operand of `type`. */
  read(reg: Reg, type: ValueType, allowsAbs = true): this {
    this.reg = reg;
    this.modifiers = 0;
    if (isFloat(type)) this.takeSigns(allowsAbs);
    else if (isPackedType(type)) this.takeHalves(type);
    return this;
  }

  private takeSigns(allowsAbs: boolean): void {
    const { fn } = this.s;
    for (;;) {
      const def = fn.definition(skipCopies(fn, this.reg));
      const opcode = fn.opcode(def);
      if (opcode === Op.G_FABS && allowsAbs) this.modifiers |= SourceModifier.Abs;
      else if (opcode !== Op.G_FNEG) return;
      else if (!(this.modifiers & SourceModifier.Abs)) this.modifiers ^= SourceModifier.Neg;
      this.reg = fn.reg(def, 1);
    }
  }

  /** Each half of a packed source can come from either half of one register. */
  private takeHalves(type: ValueType): void {
    const { s } = this;
    const { fn } = s;
    const negation = definedBy(fn, skipCopies(fn, this.reg), Op.G_FNEG);
    if (negation !== NO_INST && (type === ValueType.V2F16 || type === ValueType.V2F32)) {
      this.modifiers = SourceModifier.Neg | SourceModifier.NegHi;
      this.reg = fn.reg(negation, 1);
    }
    const pair = definedBy(fn, skipCopies(fn, this.reg), Op.G_BUILD_VECTOR);
    if (pair === NO_INST || fn.operandCount(pair) !== 3) {
      this.modifiers |= SourceModifier.OpSelHi;
      return;
    }
    const isWide = fn.type(fn.reg(pair, 1)) === s32;
    const [first, firstAt] = isWide ? wordOf(fn, fn.reg(pair, 1)) : halfOf(fn, fn.reg(pair, 1));
    const [second, secondAt] = isWide ? wordOf(fn, fn.reg(pair, 2)) : halfOf(fn, fn.reg(pair, 2));
    // What a constant means to a packed 16-bit operand differs between generations, unless it fills both halves.
    const isHalfConstant = !isWide && constantDefinition(fn, first) !== NO_INST;
    if (first !== second || firstAt >> 1 !== secondAt >> 1 || isHalfConstant) {
      this.modifiers |= SourceModifier.OpSelHi;
      return;
    }
    this.modifiers |= (firstAt & 1 ? SourceModifier.OpSel : 0) | (secondAt & 1 ? SourceModifier.OpSelHi : 0);
    this.reg = isWide ? pairAround(s, first, firstAt & ~1) : first;
  }
}

/** The tuple that a word is a lane of, and which lane. */
function wordOf(fn: MachineFunction, reg: Reg): [Reg, number] {
  const split = definedBy(fn, reg, Op.G_UNMERGE_VALUES);
  return split === NO_INST ? [reg, 0] : [fn.reg(split, fn.operandCount(split) - 1), resultIndex(fn, reg)];
}

function pairAround(s: Selection, source: Reg, offset: number): Reg {
  const dwords = dwordCount(s.fn.type(source));
  if (offset + 2 <= dwords) return s.part(source, offset, 2);
  return s.tuple(s.temporary(s.isScalar(source) ? Bank.Sgpr : Bank.Vgpr, 2), [s.part(source, offset)]);
}
