import fc from "fast-check";
import { expect, test } from "vitest";
import { Shortcuts } from "../../src/analysis/shortcuts.ts";
import { Timeline } from "../../src/passes/allocate/timeline.ts";
import { ValueTrees } from "../../src/passes/coalesce/value-trees.ts";
import { graphFromEdges } from "../../src/support/graph.ts";
import { scratch } from "../../src/support/scratch.ts";

const range = (start: number, end: number) => Array.from({ length: end - start }, (_, index) => start + index);
const span = (limit: number) =>
  fc
    .tuple(fc.nat(limit - 1), fc.integer({ min: 1, max: 40 }))
    .map(([start, length]) => [start, Math.min(limit, start + length)]);

test("peers are exactly the blocks with a closed stretch between them", () => {
  const edge = fc
    .tuple(fc.nat(11), fc.integer({ min: -3, max: 4 }))
    .map(([from, step]) => [from, Math.max(0, Math.min(11, from + step))]);
  fc.assert(
    fc.property(fc.array(edge, { maxLength: 10 }), fc.nat(11), fc.nat(11), (edges, node, limit) => {
      const isClosed = (first: number) =>
        edges.every(([from, to]) => (from >= first && from < node) === (to > first && to <= node));
      const expected = range(Math.min(limit, node), node + 1).find(isClosed);
      expect(new Shortcuts(graphFromEdges(12, edges.flat())).earliestPeer(node, limit)).toBe(expected);
    }),
    { numRuns: 500 },
  );
});

test("a timeline knows the units taken over any range", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(span(100), fc.nat(31))), span(100), (taken, [start, end]) => {
      const timeline = new Timeline(scratch, 100);
      for (const [[from, to], unit] of taken) timeline.take(3, 1 << unit, from, to);
      const overlapping = taken.filter(([[from, to]]) => from < end && start < to);
      expect(timeline.taken(3, start, end)).toBe(overlapping.reduce((mask, [, unit]) => mask | (1 << unit), 0));
    }),
  );
});

test("value trees conflict only where they differ, and merge to their union", () => {
  const ranges = fc.array(fc.tuple(span(600), fc.nat(1)), { maxLength: 8 });
  fc.assert(
    fc.property(ranges, ranges, (...sets) => {
      const trees = new ValueTrees(scratch, 2);
      const [a, b] = sets.map((set, tree) => {
        for (const [[start, end], value] of set) trees.add(tree, start, end, value);
        return range(0, 600).map((slot) => set.find(([[start, end]]) => start <= slot && slot < end)?.[1]);
      });
      const differs = a.some((value, slot) => value !== undefined && b[slot] !== undefined && value !== b[slot]);
      expect(trees.conflict(0, 1)).toBe(differs);
      if (differs) return;
      trees.merge(0, 1);
      expect(range(0, 600).map((slot) => trees.covers(0, slot))).toEqual(
        a.map((value, slot) => (value ?? b[slot]) !== undefined),
      );
    }),
  );
});
