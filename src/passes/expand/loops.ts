/** Builds a loop in the middle of a block. */
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, branchOn, jump, newPhi, splitBlock } from "../../mir/graph-edits.ts";
import { NO_INST } from "../../mir/operands.ts";

/**
 * Runs `body` until it says to stop, with values that start as `initial`. If `enters` is given and false, it never
 * runs. The cursor ends where it was, which is now the start of another block.
 */
export function buildLoop(
  b: GenericBuilder,
  initial: readonly Reg[],
  body: (values: Reg[]) => [next: Reg[], stops: Reg],
  enters?: Reg,
): void {
  const { fn, block, cursor } = b;
  const rest = splitBlock(fn, block, cursor);
  const loop = fn.newBlock(block);
  if (enters === undefined) jump(fn, block, loop);
  else branchOn(fn, block, enters, loop, rest);
  const phis = initial.map((value) => newPhi(fn, loop, value));
  b.at(loop, NO_INST);
  const [next, stops] = body(phis.map((phi) => fn.reg(phi, 0)));
  for (const [index, phi] of phis.entries()) {
    addPhiSource(fn, phi, initial[index], block);
    addPhiSource(fn, phi, next[index], loop);
  }
  branchOn(fn, loop, stops, rest, loop);
  b.at(rest, cursor);
}
