/** From GFX11, a wave that ends with stores unfinished can give its vector registers to the next wave at once. */
import { Attribute } from "../../ir/attributes.ts";
import { opcode } from "../../isa/opcodes.ts";
import { dwordsOf, firstUnit, isPhysical, Unit } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { NO_BLOCK, NO_INST } from "../../mir/operands.ts";

const S_NOP = opcode("S_NOP");
const S_SENDMSG = opcode("S_SENDMSG");
const DEALLOCATE_VGPRS = 3;

/** That helps only where registers are what keeps other waves out. LLVM 19 does it regardless. */
export function isWorthReleasingVgprs(fn: MachineFunction): boolean {
  const { target, options } = fn;
  if (!target.canReleaseVgprs || options.optLevel === 0) return false;
  if (fn.info.ir.signature.attributes.has(Attribute.OptNone)) return false;
  if (options.globalIsel || fn.info.hasCalls) return true;
  const share = (target.vgprFileSize * 64) / target.waveSize / target.maxWavesPerSimd;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (fn.operandCount(inst) === 0 || !fn.isDef(inst, 0)) continue;
      const reg = fn.reg(inst, 0);
      if (isPhysical(reg) && firstUnit(reg) + dwordsOf(reg) > Unit.Vgpr0 + share) return true;
    }
  }
  return false;
}

/** The message must not directly follow an instruction that still needs the registers. */
export function releaseVgprs(b: Builder): void {
  b.begin(S_NOP).imm(0).end();
  b.begin(S_SENDMSG).imm(DEALLOCATE_VGPRS).end();
}
