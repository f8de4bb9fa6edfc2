/** LLVM gives a `BUNDLE` an implicit operand for every register that its members write, or read from outside. */
import { TUPLE_DWORDS } from "../../isa/register-classes.ts";
import {
  dwordsOf,
  firstUnit,
  isPhysical,
  NO_REG,
  physical,
  type Reg,
  type SubReg,
  Unit,
  WHOLE,
} from "../../isa/registers.ts";
import type { MachineFunction } from "../function.ts";
import { type Inst, InstFlag, NO_INST, RegFlag } from "../operands.ts";
import { HIGH_HALF, LOW_HALF } from "./names.ts";

export interface SummaryOperand {
  readonly reg: Reg;
  readonly sub: SubReg;
  readonly flags: RegFlag;
}

export function summarizeBundle(fn: MachineFunction, header: Inst): SummaryOperand[] {
  const defs = new Map<Reg, RegFlag>();
  const uses = new Map<Reg, RegFlag>();
  for (let inst = fn.next(header); inst !== NO_INST && fn.hasFlag(inst, InstFlag.Bundled); inst = fn.next(inst)) {
    for (let index = 0; index < fn.operandCount(inst); index++) {
      const reg = fn.reg(inst, index);
      const flags = fn.regFlags(inst, index);
      if (!fn.isUse(inst, index) || reg === NO_REG) continue;
      if (!defs.has(reg)) uses.set(reg, (uses.get(reg) ?? flags & RegFlag.Undef) | (flags & RegFlag.Kill));
      else if (flags & RegFlag.Kill) defs.set(reg, RegFlag.Dead);
    }
    for (let index = 0; index < fn.operandCount(inst); index++) {
      const reg = fn.reg(inst, index);
      if (!fn.isDef(inst, index) || reg === NO_REG) continue;
      const dead = fn.regFlags(inst, index) & RegFlag.Dead;
      defs.set(reg, dead & (defs.get(reg) ?? dead));
      if (!dead && isPhysical(reg)) for (const part of partsOf(reg)) defs.set(part, defs.get(part) ?? RegFlag.None);
    }
  }
  const operands: SummaryOperand[] = [];
  for (const [reg, dead] of defs) {
    const flags = RegFlag.Implicit | RegFlag.Def | dead;
    for (const sub of !dead && hasHalves(reg) ? [WHOLE, LOW_HALF, HIGH_HALF] : [WHOLE])
      operands.push({ reg, sub, flags });
  }
  for (const [reg, flags] of uses) operands.push({ reg, sub: WHOLE, flags: RegFlag.Implicit | flags });
  return operands;
}

const hasHalves = (reg: Reg): boolean =>
  isPhysical(reg) && dwordsOf(reg) === 1 && (firstUnit(reg) < Unit.VccLo || firstUnit(reg) >= Unit.Vgpr0);

/** Its single registers, then the tuples within it by start and by width. */
function partsOf(reg: Reg): Reg[] {
  const first = firstUnit(reg);
  const end = first + dwordsOf(reg);
  const singles: Reg[] = [];
  const tuples: Reg[] = [];
  for (let unit = first; unit < end; unit++) {
    singles.push(physical(unit));
    for (const dwords of TUPLE_DWORDS) {
      const isAligned = unit >= Unit.Vgpr0 || unit % (dwords === 2 ? 2 : 4) === 0;
      if (dwords > 1 && unit + dwords <= end && isAligned) tuples.push(physical(unit, dwords));
    }
  }
  return [...singles, ...tuples];
}
