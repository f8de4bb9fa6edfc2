/**
 * Turns each cycle that has several entries into a loop, whose new header dispatches to the entry that was meant.
 *
 * The entries of such a cycle are siblings in the dominator tree. Let each block stand for all that it dominates:
 * then the sets of entries are the strongly connected components among siblings, and one pass finds them all.
 * No block is copied, and each still dominates what it did.
 */

import { type ControlFlow, controlFlow } from "../../analysis/control-flow.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, branchOn, jump, newPhi, redirect } from "../../mir/graph-edits.ts";
import { type Block, NO_INST, Predicate } from "../../mir/operands.ts";
import { s32 } from "../../mir/types.ts";
import { graphFromEdges } from "../../support/graph.ts";
import { byteTable } from "../../support/tables.ts";
import { funnel } from "./funnel.ts";

export function makeReducible(b: GenericBuilder): void {
  const { fn } = b;
  const flow = controlFlow(fn);
  if (isReducible(flow)) return;
  const cycles = entrySets(flow).map((nodes) => nodes.map((node) => flow.order[node]));
  // An edge from a block that the entry dominates closes a loop of the entry's own, and stays.
  const sources = cycles.map((entries) =>
    entries.map((entry) => fn.predecessors(entry).filter((block) => !flow.dominates(entry, block))),
  );
  cycles.forEach((entries, index) => {
    dispatch(b, entries, sources[index]);
  });
}

function isReducible({ graph, dominators }: ControlFlow): boolean {
  const isSeen = byteTable(graph.nodeCount);
  for (const node of dominators.reversePostorder) {
    for (let index = 0; index < graph.successors.count(node); index++) {
      const target = graph.successors.at(node, index);
      if (isSeen[target] && !dominators.dominates(target, node)) return false;
    }
    isSeen[node] = 1;
  }
  return true;
}

/** Kosaraju's algorithm, on the edges between siblings. */
function entrySets({ graph, dominators }: ControlFlow): number[][] {
  const edges: number[] = [];
  for (let node = 1; node < graph.nodeCount; node++) {
    const parent = dominators.immediateDominator(node);
    for (let index = 0; index < graph.predecessors.count(node); index++) {
      let sibling = graph.predecessors.at(node, index);
      if (sibling === parent) continue;
      while (dominators.immediateDominator(sibling) !== parent) sibling = dominators.immediateDominator(sibling);
      edges.push(sibling, node);
    }
  }
  const { predecessors } = graphFromEdges(graph.nodeCount, edges);
  const isTaken = byteTable(graph.nodeCount);
  const sets: number[][] = [];
  for (const root of dominators.reversePostorder) {
    if (isTaken[root]) continue;
    isTaken[root] = 1;
    const members = [root];
    for (const member of members) {
      for (let index = 0; index < predecessors.count(member); index++) {
        const other = predecessors.at(member, index);
        if (!isTaken[other]) members.push(other);
        isTaken[other] = 1;
      }
    }
    if (members.length > 1) sets.push(members);
  }
  return sets;
}

function dispatch(b: GenericBuilder, entries: readonly Block[], sources: readonly Block[][]): void {
  const { fn } = b;
  // The edges from outside and those from inside stay apart, or the new loop would have two entries itself.
  const gates = entries.flatMap((entry, index) => sources[index].map((source) => ({ entry, index, source })));
  const header = fn.newBlock();
  const choice = newPhi(fn, header, fn.newReg(s32));
  const blocks = gates.map(({ entry, index, source }) => {
    const gate = funnel(fn, [source], entry);
    addPhiSource(fn, choice, b.beforeTerminators(gate).constant(s32, index), gate);
    redirect(fn, gate, entry, header);
    return gate;
  });
  const isGate = new Set(blocks);

  let test = header;
  entries.forEach((entry, index) => {
    for (let phi = fn.first(entry); phi !== NO_INST && fn.isPhi(phi); phi = fn.next(phi)) {
      const carried = newPhi(fn, header, fn.reg(phi, 0));
      for (let at = fn.operandCount(phi) - 2; at > 0; at -= 2) {
        if (!isGate.has(fn.blockOperand(phi, at + 1))) continue;
        addPhiSource(fn, carried, fn.reg(phi, at), fn.blockOperand(phi, at + 1));
        fn.removeOperand(phi, at + 1);
        fn.removeOperand(phi, at);
      }
      gates.forEach((gate, at) => {
        if (gate.entry === entry) return;
        addPhiSource(fn, carried, b.beforeTerminators(blocks[at]).undef(fn.type(fn.reg(phi, 0))), blocks[at]);
      });
      addPhiSource(fn, phi, fn.reg(carried, 0), test);
    }
    if (index === entries.length - 1) {
      jump(fn, test, entry);
      return;
    }
    const next = fn.newBlock();
    branchOn(fn, test, b.at(test, NO_INST).compareWith(Predicate.Eq, fn.reg(choice, 0), index), entry, next);
    test = next;
  });
}
