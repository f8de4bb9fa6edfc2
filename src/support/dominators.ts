import { DepthFirstSearch, type Graph, NO_NODE } from "./graph.ts";
import { copyOf, intTable } from "./tables.ts";

/**
 * The dominator tree of a graph. For post-dominators, pass `reverseGraph` of a graph with one exit.
 *
 * Built by Lengauer and Tarjan's algorithm with path compression, which takes O(m log n) on any graph.
 * The simpler iterative algorithms are quadratic on deep loop nests and long ladders.
 */
export class DominatorTree {
  /** The reachable nodes, each after its dominators. */
  readonly reversePostorder: Int32Array;
  /** The reachable nodes in a depth-first order of the tree. Siblings are in reverse postorder of the graph. */
  readonly preorder: Int32Array;
  private readonly parents: Int32Array;
  private readonly indices: Int32Array;
  private readonly sizes: Int32Array;

  constructor(graph: Graph, root = 0) {
    const search = new DepthFirstSearch(graph, root);
    const order = search.reversePostorder;
    const parents = immediateDominators(graph, search);
    const sizes = intTable(graph.nodeCount);
    for (let at = order.length - 1; at > 0; at--) sizes[parents[order[at]]] += ++sizes[order[at]];
    sizes[root]++;

    const preorder = intTable(order.length);
    const indices = intTable(graph.nodeCount).fill(NO_NODE);
    const nextChildIndex = intTable(graph.nodeCount);
    for (let at = 0; at < order.length; at++) {
      const node = order[at];
      const index = at === 0 ? 0 : nextChildIndex[parents[node]];
      if (at > 0) nextChildIndex[parents[node]] += sizes[node];
      nextChildIndex[node] = index + 1;
      indices[node] = index;
      preorder[index] = node;
    }
    this.reversePostorder = order;
    this.preorder = preorder;
    this.parents = parents;
    this.indices = indices;
    this.sizes = sizes;
  }

  isReachable(node: number): boolean {
    return this.indices[node] !== NO_NODE;
  }

  /** `NO_NODE` for the root and for unreachable nodes. */
  immediateDominator(node: number): number {
    return this.parents[node];
  }

  /** The node's index in `preorder`. The `subtreeSize(node)` nodes from there are those that it dominates. */
  preorderIndex(node: number): number {
    return this.indices[node];
  }

  subtreeSize(node: number): number {
    return this.sizes[node];
  }

  /** In constant time. A node dominates itself. False if either node is unreachable. */
  dominates(dominator: number, node: number): boolean {
    const distance = this.indices[node] - this.indices[dominator];
    return distance >= 0 && distance < this.sizes[dominator];
  }

  /** Of two reachable nodes, in time proportional to the answer's distance from `first`. */
  commonDominator(first: number, second: number): number {
    let node = first;
    while (node !== NO_NODE && !this.dominates(node, second)) node = this.parents[node];
    return node;
  }
}

/** Works on preorder indices throughout, and answers by node. */
function immediateDominators({ nodeCount, predecessors }: Graph, search: DepthFirstSearch): Int32Array {
  const { preorder, preorderIndex, parent } = search;
  const count = preorder.length;
  const forest = new SemidominatorForest(count);
  const semi = forest.semidominator;
  const dominator = intTable(count);
  // Lists of the vertices that share a semidominator. The root is in none, so 0 ends a list.
  const bucket = intTable(count);
  const nextInBucket = intTable(count);
  for (let vertex = count - 1; vertex > 0; vertex--) {
    const node = preorder[vertex];
    for (let edge = predecessors.starts[node]; edge < predecessors.starts[node + 1]; edge++) {
      const from = preorderIndex[predecessors.targets[edge]];
      if (from !== NO_NODE) semi[vertex] = Math.min(semi[vertex], semi[forest.lowestAbove(from)]);
    }
    nextInBucket[vertex] = bucket[semi[vertex]];
    bucket[semi[vertex]] = vertex;
    const above = preorderIndex[parent[node]];
    forest.link(above, vertex);
    for (let waiting = bucket[above]; waiting !== 0; waiting = nextInBucket[waiting]) {
      const lowest = forest.lowestAbove(waiting);
      dominator[waiting] = semi[lowest] < semi[waiting] ? lowest : above;
    }
    bucket[above] = 0;
  }
  const result = intTable(nodeCount).fill(NO_NODE);
  for (let vertex = 1; vertex < count; vertex++) {
    if (dominator[vertex] !== semi[vertex]) dominator[vertex] = dominator[dominator[vertex]];
    result[preorder[vertex]] = preorder[dominator[vertex]];
  }
  return result;
}

/** The part of the depth-first tree that has been processed, with its paths compressed. */
class SemidominatorForest {
  readonly semidominator: Int32Array;
  private readonly ancestor: Int32Array;
  private readonly lowest: Int32Array;
  private readonly path: number[] = [];

  constructor(count: number) {
    this.semidominator = intTable(count);
    for (let vertex = 0; vertex < count; vertex++) this.semidominator[vertex] = vertex;
    this.lowest = copyOf(this.semidominator);
    this.ancestor = intTable(count).fill(NO_NODE);
  }

  link(parent: number, vertex: number): void {
    this.ancestor[vertex] = parent;
  }

  /** The vertex with the least semidominator on the path from `vertex` up to, but not including, its root. */
  lowestAbove(vertex: number): number {
    const { ancestor, lowest, semidominator, path } = this;
    if (ancestor[vertex] === NO_NODE) return vertex;
    let length = 0;
    for (let at = vertex; ancestor[ancestor[at]] !== NO_NODE; at = ancestor[at]) path[length++] = at;
    while (length > 0) {
      const at = path[--length];
      const above = ancestor[at];
      if (semidominator[lowest[above]] < semidominator[lowest[at]]) lowest[at] = lowest[above];
      ancestor[at] = ancestor[above];
    }
    return lowest[vertex];
  }
}
