/** Directed graphs over the nodes 0 to `nodeCount - 1`, and orders of their nodes. */
import { copyOf, intTable } from "./tables.ts";

export const NO_NODE = -1;

/** The neighbours of every node: those of `node` are `targets[starts[node]]` up to `targets[starts[node + 1]]`. */
export class Adjacency {
  readonly starts: Int32Array;
  readonly targets: Int32Array;

  /** `edges` holds pairs of nodes. `side` says which of each pair is the node, and the other is its neighbour. */
  constructor(nodeCount: number, edges: readonly number[], side: 0 | 1) {
    const starts = intTable(nodeCount + 1);
    const targets = intTable(edges.length >> 1);
    for (let at = side; at < edges.length; at += 2) starts[edges[at]]++;
    for (let node = 0; node < nodeCount; node++) starts[node + 1] += starts[node];
    for (let at = edges.length - 2; at >= 0; at -= 2) targets[--starts[edges[at + side]]] = edges[at + 1 - side];
    this.starts = starts;
    this.targets = targets;
  }

  count(node: number): number {
    return this.starts[node + 1] - this.starts[node];
  }

  at(node: number, index: number): number {
    return this.targets[this.starts[node] + index];
  }
}

export interface Graph {
  readonly nodeCount: number;
  readonly successors: Adjacency;
  readonly predecessors: Adjacency;
}

/** Builds a graph from `[from, to, from, to, ...]`. Neighbours keep that order, repeats included. */
export function graphFromEdges(nodeCount: number, edges: readonly number[]): Graph {
  return {
    nodeCount,
    successors: new Adjacency(nodeCount, edges, 0),
    predecessors: new Adjacency(nodeCount, edges, 1),
  };
}

export function reverseGraph({ nodeCount, successors, predecessors }: Graph): Graph {
  return { nodeCount, successors: predecessors, predecessors: successors };
}

/** A depth-first walk of the nodes that a root reaches, taking successors first to last. */
export class DepthFirstSearch {
  readonly preorder: Int32Array;
  readonly reversePostorder: Int32Array;
  /** Each node's index in `preorder`, or `NO_NODE` if it is not reached. */
  readonly preorderIndex: Int32Array;
  /** The node from which each was first reached. */
  readonly parent: Int32Array;

  constructor({ nodeCount, successors: { starts, targets } }: Graph, root: number) {
    const preorder = intTable(nodeCount);
    const finished = intTable(nodeCount);
    const preorderIndex = intTable(nodeCount).fill(NO_NODE);
    const parent = intTable(nodeCount).fill(NO_NODE);
    const nextEdge = copyOf(starts);
    let reached = 1;
    let unfinished = nodeCount;
    preorder[0] = root;
    preorderIndex[root] = 0;
    for (let node = root; node !== NO_NODE; ) {
      if (nextEdge[node] === starts[node + 1]) {
        finished[--unfinished] = node;
        node = parent[node];
        continue;
      }
      const target = targets[nextEdge[node]++];
      if (preorderIndex[target] !== NO_NODE) continue;
      preorderIndex[target] = reached;
      preorder[reached++] = target;
      parent[target] = node;
      node = target;
    }
    this.preorder = reached === nodeCount ? preorder : preorder.subarray(0, reached);
    this.reversePostorder = reached === nodeCount ? finished : finished.subarray(unfinished);
    this.preorderIndex = preorderIndex;
    this.parent = parent;
  }
}
