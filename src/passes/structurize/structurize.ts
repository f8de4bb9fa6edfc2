/**
 * Prepares a function's control flow for a wave, which has one program counter for all its lanes.
 *
 * Needs: generic MIR in SSA form, with two-way branches.
 * Guarantees:
 * - The graph is reducible and has one exit, its last block. Each loop has a preheader just before it, and one
 *   latch at its end.
 * - The layout is the order in which a wave visits the blocks. The blocks of a loop are adjacent. So are the
 *   blocks that any one dominates, except that those outside its loop follow the loop.
 * - Divergent branches are `DIVERGENT_BRANCH`; a `G_BRCOND` is uniform.
 * - A value leaves a loop through a phi, if lanes leave that loop at different times.
 *
 * No block is added for the sake of a divergent branch: the graph stays the one that each lane follows, and the
 * masks stage adds the wave's own edges. In this order those never bypass a dominator, so SSA form survives.
 */

import { controlFlow } from "../../analysis/control-flow.ts";
import { DIVERGENT_BRANCH, Divergence } from "../../analysis/uniformity.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { NO_BLOCK } from "../../mir/operands.ts";
import { DepthFirstSearch, graphFromEdges, NO_NODE } from "../../support/graph.ts";
import { Rewriter } from "../rewrite.ts";
import { simplifyBranches } from "./branches.ts";
import { closeLoops } from "./closing.ts";
import { unifyExits } from "./exits.ts";
import { makeReducible } from "./irreducible.ts";
import { shapeLoops } from "./loop-shape.ts";

export function structurize(fn: MachineFunction): void {
  if (fn.entry === fn.lastBlock) return;
  const b = new Rewriter(fn);
  simplifyBranches(fn);
  makeReducible(b);
  shapeLoops(fn);
  unifyExits(b);
  orderBlocks(fn);

  const { escapes, reconvergence } = new Divergence(fn);
  if (!reconvergence) return;
  controlFlow(fn).order.forEach((block, node) => {
    if (reconvergence.isDivergent[node]) fn.setOpcode(fn.firstTerminator(block), DIVERGENT_BRANCH);
  });
  closeLoops(b, escapes, reconvergence);
}

/** Preorder of the dominator tree, with each loop's exits hung on its header, after the loop's own blocks. */
function orderBlocks(fn: MachineFunction): void {
  const flow = controlFlow(fn);
  const { order, dominators } = flow;
  const inner: number[] = [];
  const exits: number[] = [];
  for (const node of dominators.reversePostorder.subarray(1)) {
    const loop = flow.loopBefore(node);
    if (loop === NO_NODE) inner.push(dominators.immediateDominator(node), node);
    else exits.push(loop, node);
  }
  let previous = NO_BLOCK;
  for (const node of new DepthFirstSearch(graphFromEdges(order.length, inner.concat(exits)), 0).preorder) {
    if (fn.previousBlock(order[node]) !== previous) fn.moveBlock(order[node], previous);
    previous = order[node];
  }
}
