/**
 * Lets a backward walk step over whole stretches of the layout.
 *
 * Draw each edge as an arc over the blocks between its ends. Two blocks are *peers* if the same arcs pass over both.
 * Control then enters the stretch between them only from the first, and leaves it only for the second. The arcs
 * over a block are known by their number and by the one that began last.
 */

import { sortedByKey } from "../support/counting-sort.ts";
import type { Graph } from "../support/graph.ts";
import { countUpTo } from "../support/search.ts";
import { intTable } from "../support/tables.ts";

export class Shortcuts {
  /** The nodes, with peers together and ascending. */
  private readonly members: Int32Array;
  /** By node: its index in `members`, and that of its first peer. */
  private readonly places: Int32Array;
  private readonly firstPlaces: Int32Array;

  /** The graph's nodes are in layout order. */
  constructor(graph: Graph) {
    const firsts = firstPeers(graph);
    this.members = sortedByKey(firsts, graph.nodeCount);
    this.places = intTable(graph.nodeCount);
    for (let place = 0; place < graph.nodeCount; place++) this.places[this.members[place]] = place;
    for (let node = 0; node < graph.nodeCount; node++) firsts[node] = this.places[firsts[node]];
    this.firstPlaces = firsts;
  }

  /** The first peer of `node` that is not before `limit`. It may be the node itself. */
  earliestPeer(node: number, limit: number): number {
    return this.members[countUpTo(this.members, limit - 1, this.firstPlaces[node], this.places[node])];
  }
}

interface Arc {
  /** The first node that it does not pass over. */
  readonly end: number;
  /** When it was last the newest: how many arcs there were, and the first node with just those. */
  count: number;
  first: number;
}

/** An edge leaves from the end of a node and arrives at the start of one, so a backward edge passes over both. */
function firstPeers({ nodeCount, successors, predecessors }: Graph): Int32Array {
  const firsts = intTable(nodeCount);
  const endings = intTable(nodeCount + 1);
  const arcs: Arc[] = [{ end: nodeCount, count: -1, first: 0 }];
  let count = 0;
  const open = (end: number): void => {
    arcs.push({ end, count: -1, first: 0 });
    endings[end]++;
    count++;
  };
  for (let node = 0; node < nodeCount; node++) {
    for (let edge = 0; node > 0 && edge < successors.count(node - 1); edge++) {
      if (successors.at(node - 1, edge) > node) open(successors.at(node - 1, edge));
    }
    for (let edge = 0; edge < predecessors.count(node); edge++) {
      if (predecessors.at(node, edge) >= node) open(predecessors.at(node, edge) + 1);
    }
    count -= endings[node];
    while (arcs[arcs.length - 1].end <= node) arcs.pop();
    const newest = arcs[arcs.length - 1];
    if (newest.count !== count) newest.first = node;
    newest.count = count;
    firsts[node] = newest.first;
  }
  return firsts;
}
