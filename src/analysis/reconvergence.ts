/**
 * Where lanes wait for the rest of their wave.
 *
 * A wave runs through the blocks in layout order, going back only at a loop's end. At a divergent branch it
 * follows the lanes that go to the earlier block, and the others *wait* at the later one. It never jumps over a
 * block where lanes may wait: the lanes of an edge that would do so wait at that edge's target in their turn.
 *
 * Needs the order that the structurizer makes. Each edge changes state at most twice, in logarithmic time.
 */

import { NO_NODE } from "../support/graph.ts";
import { byteTable, intTable } from "../support/tables.ts";
import type { ControlFlow } from "./control-flow.ts";

export class Reconvergence {
  /** By node: lanes may wait at it while the wave is in the nodes from this one up to it. Itself if none do. */
  readonly waitsFrom: Int32Array;
  /** The nodes where lanes wait, in the order of their discovery. */
  readonly joins: number[] = [];
  /** By node: whether it is one of `joins`. */
  readonly isJoin: Uint8Array;
  /** By node: whether its branch is divergent. */
  readonly isDivergent: Uint8Array;
  /**
   * A tree of maxima, with leaf `nodeCount + node` for a node. Lanes that wait before the node that a leaf
   * names, while the wave is at the leaf's own node, change the state of one of its edges.
   */
  private readonly reach: Int32Array;
  /** New stretches of waiting: the first node, the node after the last, and where the lanes wait. */
  private readonly stretches: number[] = [];

  constructor(private readonly flow: ControlFlow) {
    const { nodeCount, successors } = flow.graph;
    const reach = intTable(2 * nodeCount);
    this.waitsFrom = intTable(nodeCount);
    for (let node = 0; node < nodeCount; node++) {
      this.waitsFrom[node] = node;
      for (let edge = successors.starts[node]; edge < successors.starts[node + 1]; edge++) {
        reach[nodeCount + node] = Math.max(reach[nodeCount + node], successors.targets[edge]);
      }
    }
    for (let at = nodeCount - 1; at > 0; at--) reach[at] = Math.max(reach[2 * at], reach[2 * at + 1]);
    this.reach = reach;
    this.isJoin = byteTable(nodeCount);
    this.isDivergent = byteTable(nodeCount);
  }

  /** Records that the node's two-way branch is divergent, with all that follows from it. */
  diverge(node: number): void {
    const { stretches } = this;
    const { nodeCount, successors } = this.flow.graph;
    this.isDivergent[node] = 1;
    this.holdUp(node, Math.max(node, successors.at(node, 1)));
    while (stretches.length > 0) {
      const stop = stretches.pop() as number;
      let high = nodeCount + (stretches.pop() as number);
      let low = nodeCount + (stretches.pop() as number);
      for (; low < high; low >>= 1, high >>= 1) {
        if (low & 1) this.holdUpAll(low++, stop);
        if (high & 1) this.holdUpAll(--high, stop);
      }
    }
  }

  private holdUpAll(subtree: number, stop: number): void {
    if (this.reach[subtree] <= stop) return;
    const { nodeCount } = this.flow.graph;
    if (subtree >= nodeCount) {
      this.holdUp(subtree - nodeCount, stop);
    } else {
      this.holdUpAll(2 * subtree, stop);
      this.holdUpAll(2 * subtree + 1, stop);
    }
  }

  /** The wave may have to go from `node` to `stop`, so the lanes that go further wait. */
  private holdUp(node: number, stop: number): void {
    const { reach } = this;
    const { graph, loops } = this.flow;
    const { starts, targets } = graph.successors;
    let remaining = 0;
    for (let edge = starts[node]; edge < starts[node + 1]; edge++) {
      const target = targets[edge];
      if (target <= stop) {
        remaining = Math.max(remaining, target);
        continue;
      }
      // Lanes that leave a loop which goes on without them wait through all of it.
      const left = loops.leftBetween(node, target);
      const afterLoop = left === NO_NODE ? 0 : loops.end[left] + 1;
      this.wait(target, stop < afterLoop ? left : node + 1);
      if (stop >= afterLoop) remaining = Math.max(remaining, afterLoop);
    }
    let at = graph.nodeCount + node;
    reach[at] = Math.min(reach[at], remaining);
    for (at >>= 1; at > 0; at >>= 1) reach[at] = Math.max(reach[2 * at], reach[2 * at + 1]);
  }

  private wait(node: number, from: number): void {
    if (!this.isJoin[node]) this.joins.push(node);
    this.isJoin[node] = 1;
    if (from >= this.waitsFrom[node]) return;
    this.stretches.push(from, this.waitsFrom[node], node);
    this.waitsFrom[node] = from;
  }
}
