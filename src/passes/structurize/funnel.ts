import { NO_REG } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { addPhiSource, jump, newPhi, redirect } from "../../mir/graph-edits.ts";
import { type Block, NO_INST } from "../../mir/operands.ts";

/** Sends the edges from `sources` to `target` through one new block, which takes over their part of the phis. */
export function funnel(fn: MachineFunction, sources: readonly Block[], target: Block): Block {
  const block = fn.newBlock(fn.previousBlock(target));
  const isSource = new Set(sources);
  for (let phi = fn.first(target); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
    const merged = newPhi(fn, block, fn.reg(phi, 0));
    let only = NO_REG;
    let isSame = true;
    let kept = 1;
    for (let index = 1; index < fn.operandCount(phi); index += 2) {
      const value = fn.reg(phi, index);
      const from = fn.blockOperand(phi, index + 1);
      if (isSource.has(from)) {
        addPhiSource(fn, merged, value, from);
        isSame &&= only === NO_REG || only === value;
        only = value;
      } else {
        fn.setReg(phi, kept++, value);
        fn.setBlockOperand(phi, kept++, from);
      }
    }
    fn.truncateOperands(phi, kept);
    addPhiSource(fn, phi, isSame ? only : fn.reg(merged, 0), block);
    if (isSame) fn.erase(merged);
  }
  for (let index = sources.length - 1; index >= 0; index--) redirect(fn, sources[index], target, block);
  jump(fn, block, target);
  return block;
}
