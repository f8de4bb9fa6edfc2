import fc from "fast-check";
import { expect, test } from "vitest";
import { DominatorTree } from "../../src/support/dominators.ts";
import { graphFromEdges } from "../../src/support/graph.ts";

const NODES = 9;
const nodes = [...Array(NODES).keys()];

function reachedWithout(edges: [number, number][], removed: number): Set<number> {
  const reached = new Set(removed === 0 ? [] : [0]);
  for (const node of reached) for (const [from, to] of edges) if (from === node && to !== removed) reached.add(to);
  return reached;
}

test("a node dominates exactly those that cannot be reached without it", () => {
  const node = fc.nat(NODES - 1);
  const property = fc.property(fc.array(fc.tuple(node, node), { minLength: 8, maxLength: 22 }), (edges) => {
    const tree = new DominatorTree(graphFromEdges(NODES, edges.flat()));
    const reachable = reachedWithout(edges, -1);
    expect(new Set(tree.preorder)).toEqual(reachable);
    for (const dominator of nodes) {
      const remaining = reachedWithout(edges, dominator);
      const dominated = nodes.filter((other) => reachable.has(other) && !remaining.has(other));
      expect(nodes.filter((other) => tree.dominates(dominator, other))).toEqual(dominated);
    }
  });
  fc.assert(property, { numRuns: 500 });
});

test("a deep nest of loops needs no deep stack", () => {
  const count = 100_000;
  const edges = [...Array(count - 1).keys()].flatMap((node) => [node, node + 1, count - 1 - node, node + 1]);
  const tree = new DominatorTree(graphFromEdges(count, edges));
  expect(tree.immediateDominator(1)).toBe(0);
  expect(tree.subtreeSize(1)).toBe(count - 1);
});
