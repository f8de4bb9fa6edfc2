import type { DominatorTree } from "../support/dominators.ts";
import { type Graph, NO_NODE } from "../support/graph.ts";
import { copyOf, intTable } from "../support/tables.ts";

/**
 * The natural loops of a graph. A loop is named by its header, and `NO_NODE` stands for no loop.
 * A cycle with several entries is no loop.
 */
export class LoopForest {
  /** By node: the innermost loop that holds it. A header is in its own loop. */
  readonly loopOf: Int32Array;
  /** By loop: the next one out. */
  readonly outer: Int32Array;
  /** By loop: its highest node. */
  readonly end: Int32Array;
  /** By node: how many loops hold it. */
  readonly depth: Int32Array;

  constructor({ nodeCount, predecessors }: Graph, dominators: DominatorTree) {
    const loopOf = intTable(nodeCount).fill(NO_NODE);
    const outer = copyOf(loopOf);
    const end = copyOf(loopOf);
    // Leads from a node to the outermost loop that is known to hold it, so each node is walked once.
    const absorbedBy = copyOf(loopOf);
    const order = dominators.reversePostorder;
    const stack: number[] = [];
    const pushPredecessors = (node: number, header: number): void => {
      for (let edge = predecessors.starts[node]; edge < predecessors.starts[node + 1]; edge++) {
        if (dominators.dominates(header, predecessors.targets[edge])) stack.push(predecessors.targets[edge]);
      }
    };
    for (let at = order.length - 1; at >= 0; at--) {
      const header = order[at];
      pushPredecessors(header, header);
      if (stack.length > 0) loopOf[header] = end[header] = header;
      while (stack.length > 0) {
        const node = outermost(absorbedBy, stack.pop() as number);
        if (node === header) continue;
        absorbedBy[node] = header;
        if (loopOf[node] === node) outer[node] = header;
        else loopOf[node] = header;
        end[header] = Math.max(end[header], node, end[node]);
        pushPredecessors(node, header);
      }
    }
    this.loopOf = loopOf;
    this.outer = outer;
    this.end = end;
    this.depth = intTable(nodeCount);
    for (const node of order) {
      if (loopOf[node] === NO_NODE) continue;
      if (loopOf[node] !== node) this.depth[node] = this.depth[loopOf[node]];
      else this.depth[node] = outer[node] === NO_NODE ? 1 : this.depth[outer[node]] + 1;
    }
  }

  isHeader(node: number): boolean {
    return this.loopOf[node] === node;
  }

  /** The outermost loop that holds `from` but not `to`. `from` is a predecessor or the immediate dominator of `to`. */
  leftBetween(from: number, to: number): number {
    const { loopOf, outer, depth } = this;
    const entersLoop = loopOf[to] === to;
    const common = entersLoop ? depth[to] - 1 : depth[to];
    let left = NO_NODE;
    for (let loop = loopOf[from]; loop !== NO_NODE && loop !== to && depth[loop] > common; loop = outer[loop]) {
      left = loop;
    }
    return left;
  }
}

function outermost(absorbedBy: Int32Array, node: number): number {
  let root = node;
  while (absorbedBy[root] !== NO_NODE) root = absorbedBy[root];
  for (let at = node; at !== root; ) {
    const next = absorbedBy[at];
    absorbedBy[at] = root;
    at = next;
  }
  return root;
}
