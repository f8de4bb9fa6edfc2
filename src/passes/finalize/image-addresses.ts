/**
 * Gives an image instruction the shorter encoding if its separate addresses ended up in consecutive registers.
 *
 * Needs: physical registers.
 */
import { Role } from "../../isa/instruction-info.ts";
import { dataSize } from "../../isa/instructions/memory/image.ts";
import { ImageKind, imageOpcode } from "../../isa/memory/images.ts";
import { dwordsOf, firstUnit, physical } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";

export function joinImageAddresses(fn: MachineFunction): void {
  if (fn.target.maxNsaAddresses === 0 || fn.target.needsSeparateImageAddresses) return;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (describe(fn.opcode(inst)).row.image) joinAddress(fn, inst);
    }
  }
}

function joinAddress(fn: MachineFunction, inst: Inst): void {
  const info = describe(fn.opcode(inst));
  const { image } = info.row;
  const [start, end] = [info.slot[Role.Vaddr], info.slot[Role.Srsrc]];
  if (!image || image.kind === ImageKind.Intersect || end === start + 1) return;
  const unit = firstUnit(fn.reg(inst, start));
  let dwords = 0;
  for (let index = start; index < end; index++) {
    const part = fn.reg(inst, index);
    if (firstUnit(part) !== unit + dwords || fn.regFlags(inst, index) & RegFlag.Undef) return;
    dwords += dwordsOf(part);
  }
  fn.setOpcode(inst, imageOpcode(image, dataSize(info), dwords, false, fn.target));
  fn.replaceWithReg(inst, start, physical(unit, dwords));
  for (let index = end - 1; index > start; index--) fn.removeOperand(inst, index);
}
