/**
 * Sets of disjoint ranges of slots, each range with the value that it holds.
 *
 * They are splay trees: most have one node, look-ups tend to follow each other closely, and the few that grow
 * huge (a variable that runs through thousands of blocks) still take logarithmic time.
 */
import { grown } from "../../support/growth.ts";
import type { Scratch } from "../../support/scratch.ts";

const NO_NODE = 0;

enum Field {
  Start,
  End,
  Value,
  Left,
  Right,
  Size,
}

export class ValueTrees {
  /** A node is the offset of its record. The first record is `splay`'s scratch space. */
  private nodes: Int32Array;
  private nodesEnd: number = Field.Size;
  private readonly roots: Int32Array;
  private readonly sizes: Int32Array;

  constructor(scratch: Scratch, treeCount: number, expectedNodes = treeCount) {
    this.nodes = scratch.ints((expectedNodes + 1) * Field.Size);
    this.roots = scratch.ints(treeCount);
    this.sizes = scratch.ints(treeCount);
  }

  covers(tree: number, slot: number): boolean {
    const node = this.seek(tree, slot);
    return node !== NO_NODE && this.nodes[node + Field.Start] <= slot;
  }

  /** Adds the parts of a range that the tree does not cover yet. */
  add(tree: number, start: number, end: number, value: number): void {
    for (let slot = start; slot < end; ) {
      const node = this.seek(tree, slot);
      const gapEnd = node === NO_NODE ? end : Math.min(end, this.nodes[node + Field.Start]);
      if (gapEnd > slot) this.insert(tree, slot, gapEnd, value);
      slot = node === NO_NODE ? end : this.nodes[node + Field.End];
    }
  }

  /** Whether the trees hold different values at some slot. Each skips ahead to the other, so the smaller sets the cost. */
  conflict(first: number, second: number): boolean {
    const { nodes } = this;
    for (let slot = 0; ; ) {
      const a = this.seek(first, slot);
      const b = a === NO_NODE ? NO_NODE : this.seek(second, Math.max(slot, nodes[a + Field.Start]));
      if (b === NO_NODE) return false;
      if (nodes[b + Field.Start] >= nodes[a + Field.End]) slot = nodes[b + Field.Start];
      else if (nodes[a + Field.Value] !== nodes[b + Field.Value]) return true;
      else slot = Math.min(nodes[a + Field.End], nodes[b + Field.End]);
    }
  }

  /** Makes `into` the union of two trees that do not conflict. The other is spent. */
  merge(into: number, from: number): void {
    const { roots, sizes } = this;
    if (sizes[from] > sizes[into]) {
      const root = roots[into];
      roots[into] = roots[from];
      roots[from] = root;
      sizes[into] = sizes[from];
    }
    for (let node = this.seek(from, 0); node !== NO_NODE; node = this.seek(from, this.nodes[node + Field.End])) {
      this.add(into, this.nodes[node + Field.Start], this.nodes[node + Field.End], this.nodes[node + Field.Value]);
    }
  }

  /** The first range that ends after `slot`. */
  private seek(tree: number, slot: number): number {
    if (this.roots[tree] === NO_NODE) return NO_NODE;
    const { nodes } = this;
    const root = this.splay(this.roots[tree], slot);
    this.roots[tree] = root;
    if (nodes[root + Field.End] > slot) return root;
    if (nodes[root + Field.Right] !== NO_NODE) nodes[root + Field.Right] = this.splay(nodes[root + Field.Right], slot);
    return nodes[root + Field.Right];
  }

  /** Follows `seek(tree, start)`, which leaves a neighbour of the new range at the root. */
  private insert(tree: number, start: number, end: number, value: number): void {
    const node = this.nodesEnd;
    this.nodesEnd += Field.Size;
    if (this.nodesEnd > this.nodes.length) this.nodes = grown(this.nodes, 0);
    const { nodes } = this;
    nodes[node + Field.Start] = start;
    nodes[node + Field.End] = end;
    nodes[node + Field.Value] = value;
    const root = this.roots[tree];
    if (root !== NO_NODE) {
      const side = start < nodes[root + Field.Start] ? Field.Left : Field.Right;
      nodes[node + side] = nodes[root + side];
      nodes[node + opposite(side)] = root;
      nodes[root + side] = NO_NODE;
    }
    this.roots[tree] = node;
    this.sizes[tree]++;
  }

  /** Top-down splaying. The new root holds `slot` or is next to it. */
  private splay(root: number, slot: number): number {
    const { nodes } = this;
    // The links at which the nodes before `slot`, and those after it, are being gathered.
    let before: number = Field.Right;
    let after: number = Field.Left;
    let node = root;
    for (;;) {
      const side = this.sideOf(node, slot);
      if (side === Field.Size || nodes[node + side] === NO_NODE) break;
      const child = nodes[node + side];
      if (this.sideOf(child, slot) === side) {
        nodes[node + side] = nodes[child + opposite(side)];
        nodes[child + opposite(side)] = node;
        node = child;
        if (nodes[node + side] === NO_NODE) break;
      }
      if (side === Field.Left) {
        nodes[after] = node;
        after = node + side;
      } else {
        nodes[before] = node;
        before = node + side;
      }
      node = nodes[node + side];
    }
    nodes[before] = nodes[node + Field.Left];
    nodes[after] = nodes[node + Field.Right];
    nodes[node + Field.Left] = nodes[Field.Right];
    nodes[node + Field.Right] = nodes[Field.Left];
    return node;
  }

  /** `Field.Size` if the node holds the slot. */
  private sideOf(node: number, slot: number): Field {
    if (slot < this.nodes[node + Field.Start]) return Field.Left;
    return slot >= this.nodes[node + Field.End] ? Field.Right : Field.Size;
  }
}

const opposite = (side: Field): Field => Field.Left + Field.Right - side;
