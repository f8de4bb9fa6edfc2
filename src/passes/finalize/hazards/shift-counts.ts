/**
 * On gfx90a a 64-bit shift reads its count as a pair, and goes wrong if the second register lies beyond the wave's
 * share. So a count that may be in the last register changes places with a low one for the time of the shift.
 *
 * Evidence: `llc-19 -run-pass=post-RA-hazard-rec` for gfx90a.
 */
import { opcode } from "../../../isa/opcodes.ts";
import { dwordsOf, firstUnit, isPhysical, overlaps, physical, type Reg, Unit, WHOLE } from "../../../isa/registers.ts";
import { UnitSet } from "../../../isa/unit-set.ts";
import { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST, RegFlag } from "../../../mir/operands.ts";
import { reads, writes } from "../../../mir/physical-operands.ts";

const SHIFTS = ["V_LSHLREV_B64_e64", "V_LSHRREV_B64_e64", "V_ASHRREV_I64_e64"].map(opcode);
const S_WAITCNT = opcode("S_WAITCNT");
const V_SWAP = opcode("V_SWAP_B32");

export function moveShiftCounts(fn: MachineFunction): void {
  let used: UnitSet | undefined;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (!SHIFTS.includes(fn.opcode(inst)) || !fn.isReg(inst, 1)) continue;
      const unit = firstUnit(fn.reg(inst, 1));
      if (unit < Unit.Vgpr0 || (unit + 1) % fn.target.vgprGranule !== 0) continue;
      used ??= usedUnits(fn);
      if (unit + 1 === Unit.Agpr0 || !used.has(unit + 1)) moveCount(new Builder(fn), inst);
    }
  }
}

function usedUnits(fn: MachineFunction): UnitSet {
  const used = new UnitSet();
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      for (let index = 0; index < fn.operandCount(inst); index++) {
        if (fn.isReg(inst, index) && isPhysical(fn.reg(inst, index))) used.add(fn.reg(inst, index));
      }
    }
  }
  return used;
}

function moveCount(b: Builder, shift: Inst): void {
  const { fn } = b;
  const count = fn.reg(shift, 1);
  const pairs = [0, 2].filter((index) => fn.isReg(shift, index) && overlaps(fn.reg(shift, index), count));
  // A pair that holds the count moves whole.
  const from = pairs.length > 0 ? fn.reg(shift, pairs[0]) : count;
  const dwords = dwordsOf(from);
  let to = physical(Unit.Vgpr0, dwords);
  while (reads(fn, shift, to) || writes(fn, shift, to)) to = physical(firstUnit(to) + dwords, dwords);
  const part = (reg: Reg, index: number): Reg => physical(firstUnit(reg) + index);
  const swap = (one: Reg, other: Reg, flags: RegFlag): Inst =>
    b.begin(V_SWAP).def(one).def(other).use(other, WHOLE, flags).use(one, WHOLE, flags).end();
  const bundled = fn.flags(shift) & InstFlag.Bundled;

  // A load may be on its way to the low register.
  b.before(shift).begin(S_WAITCNT).imm(0).flags(bundled).end();
  for (let index = 0; index < dwords; index++) {
    fn.setFlags(swap(part(to, index), part(from, index), RegFlag.Undef), bundled);
  }
  const continues = fn.next(shift) === NO_INST ? InstFlag.None : fn.flags(fn.next(shift)) & InstFlag.Bundled;
  b.after(shift);
  for (let index = 0; index < dwords; index++) {
    fn.setFlags(swap(part(from, index), part(to, index), RegFlag.None), continues);
  }
  fn.replaceWithReg(shift, 1, part(to, dwords - 1), WHOLE, RegFlag.Undef);
  for (const index of pairs) fn.replaceWithReg(shift, index, to, WHOLE, index === 0 ? RegFlag.Def : RegFlag.Undef);
}
