/** A function's control-flow graph, with its dominators and loops. */

import type { MachineFunction } from "../mir/function.ts";
import { type Block, NO_BLOCK } from "../mir/operands.ts";
import { DominatorTree } from "../support/dominators.ts";
import { type Graph, graphFromEdges, NO_NODE } from "../support/graph.ts";
import { intTable } from "../support/tables.ts";
import { LoopForest } from "./loops.ts";

/** A snapshot: it does not follow later edits. A block's *node* is its place in the layout, counted from 0. */
export class ControlFlow {
  /** By node. */
  readonly order: Block[] = [];
  /** By block: its node. */
  readonly position: Int32Array;
  /** Of two successors the later comes first, so that reverse postorder follows the layout where it can. */
  readonly graph: Graph;
  readonly version: number;
  private dominatorTree: DominatorTree | undefined = undefined;
  private loopForest: LoopForest | undefined = undefined;

  constructor(fn: MachineFunction) {
    const { order } = this;
    const position = intTable(fn.blocks.length).fill(NO_NODE);
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) position[block] = order.push(block) - 1;
    const edges: number[] = [];
    for (let node = 0; node < order.length; node++) {
      const successors = fn.successors(order[node]);
      if (successors.length === 2 && position[successors[0]] < position[successors[1]]) {
        edges.push(node, position[successors[1]], node, position[successors[0]]);
      } else {
        for (let index = 0; index < successors.length; index++) edges.push(node, position[successors[index]]);
      }
    }
    this.position = position;
    this.graph = graphFromEdges(order.length, edges);
    this.version = fn.graphVersion;
  }

  get dominators(): DominatorTree {
    this.dominatorTree ??= new DominatorTree(this.graph);
    return this.dominatorTree;
  }

  get loops(): LoopForest {
    this.loopForest ??= new LoopForest(this.graph, this.dominators);
    return this.loopForest;
  }

  dominates(dominator: Block, block: Block): boolean {
    return dominator === block || this.dominators.dominates(this.position[dominator], this.position[block]);
  }

  loopDepth(block: Block): number {
    return this.loops.depth[this.position[block]];
  }

  /** The outermost loop that holds the node's immediate dominator but not the node. */
  loopBefore(node: number): number {
    return this.loops.leftBetween(this.dominators.immediateDominator(node), node);
  }
}

const cache = new WeakMap<MachineFunction, ControlFlow>();

/** Computed anew only when blocks or edges have changed. */
export function controlFlow(fn: MachineFunction): ControlFlow {
  let flow = cache.get(fn);
  if (flow?.version !== fn.graphVersion) {
    flow = new ControlFlow(fn);
    cache.set(fn, flow);
  }
  return flow;
}

/**
 * Visits every block in layout order, and again whenever the state at its start grows. After each visit, `merge`
 * adds the state at the block's end to a successor's, and says whether that changed it.
 */
export function flowForward(
  fn: MachineFunction,
  visit: (block: Block) => void,
  merge: (successor: Block) => boolean,
): void {
  const order: Block[] = [];
  const position = fn.scratch.ints(fn.blocks.length);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) position[block] = order.push(block) - 1;
  const isCurrent = fn.scratch.ints(order.length);
  for (let start = 0; start < order.length; ) {
    let node = start;
    // Whole sweeps let each loop's changes travel together, so a block is not visited once for every loop before it.
    for (start = order.length; node < order.length; node++) {
      if (isCurrent[node]) continue;
      isCurrent[node] = 1;
      visit(order[node]);
      for (const successor of fn.successors(order[node])) {
        if (!merge(successor)) continue;
        isCurrent[position[successor]] = 0;
        if (position[successor] <= node) start = Math.min(start, position[successor]);
      }
    }
  }
}
