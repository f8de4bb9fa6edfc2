/** Decides where the wave goes from each block, and how each join finds the lanes that wait for it. */

import type { ControlFlow } from "../../analysis/control-flow.ts";
import type { Reconvergence } from "../../analysis/reconvergence.ts";
import { NO_NODE } from "../../support/graph.ts";
import { byteTable, intTable } from "../../support/tables.ts";

/** What a block does to EXEC before anything else. */
export enum Restore {
  /** Nothing: no lanes wait for it. */
  None,
  /** Every lane that ran its anchor comes here, so it takes the EXEC that the anchor saved. */
  Saved,
  /** It is the later side of its anchor's branch, so it takes the saved lanes that chose that side. */
  OtherSide,
  /** Each edge to it adds its lanes to a mask, which it takes. */
  Gathered,
  /** The same, but lanes that arrive with the wave just stay on. */
  Added,
}

export class WavePlan {
  /** By node: the first block after it where lanes may be waiting. The node count if there is none. */
  readonly nextStop: Int32Array;
  readonly restore: Uint8Array;
  /** By join: the last block that every path to it passes just once. */
  readonly anchor: Int32Array;
  /** By node: the earliest one that is known to end with the same EXEC, if nothing but control flow changes that. */
  readonly sameLanes: Int32Array;

  /** `killers` lists, in order, the nodes that switch lanes off for good. */
  constructor(
    private readonly flow: ControlFlow,
    readonly reconvergence: Reconvergence,
    readonly killers: readonly number[],
  ) {
    const { nodeCount } = flow.graph;
    this.nextStop = nextStops(reconvergence.waitsFrom);
    this.restore = byteTable(nodeCount);
    this.anchor = intTable(nodeCount);
    this.sameLanes = intTable(nodeCount);
    this.chooseRestores();
    this.keepArrivingLanes();
  }

  /** Whether the lanes of an edge must be noted in its target's mask. */
  gathers(node: number, target: number): boolean {
    const restore = this.restore[target];
    return restore === Restore.Gathered || (restore === Restore.Added && !this.carries(node, target));
  }

  /** Whether the wave takes an edge at once, with just that edge's lanes on. */
  private carries(node: number, target: number): boolean {
    const isLaterSide = this.reconvergence.isDivergent[node] && target === this.flow.graph.successors.at(node, 0);
    return !isLaterSide && target <= this.nextStop[node];
  }

  private chooseRestores(): void {
    const { flow, killers } = this;
    const { nodeCount, successors, predecessors } = flow.graph;
    const { isJoin, isDivergent } = this.reconvergence;
    // The nodes so far that have an edge past the current one.
    const passing: number[] = [];
    let killersSeen = 0;
    for (let node = 0; node < nodeCount; node++) {
      while (passing.length > 0 && successors.at(passing[passing.length - 1], 0) <= node) passing.pop();
      while (killers[killersSeen] < node) killersSeen++;
      if (isJoin[node]) {
        const loop = flow.loopBefore(node);
        const anchor = flow.dominators.immediateDominator(loop === NO_NODE ? node : loop);
        const losesLanes = (passing.at(-1) ?? -1) >= anchor || killers[killersSeen - 1] >= anchor;
        const isOtherSide = isDivergent[anchor] && predecessors.count(node) === 1 && successors.at(anchor, 0) === node;
        this.anchor[node] = anchor;
        if (losesLanes) this.restore[node] = isOtherSide ? Restore.OtherSide : Restore.Gathered;
        else this.restore[node] = Restore.Saved;
      }
      this.sameLanes[node] = this.restore[node] === Restore.Saved ? this.sameLanes[this.anchor[node]] : node;
      if (successors.count(node) > 0) passing.push(node);
    }
  }

  /** A join may add to EXEC, rather than replace it, if the wave never comes with lanes that are bound elsewhere. */
  private keepArrivingLanes(): void {
    const { restore, nextStop } = this;
    const { nodeCount, successors } = this.flow.graph;
    const isArrivedAt = byteTable(nodeCount);
    const seesStrangers = byteTable(nodeCount);
    for (let node = 0; node < nodeCount; node++) {
      // A divergent branch switches off the lanes of its later side.
      for (let index = this.reconvergence.isDivergent[node]; index < successors.count(node); index++) {
        const target = successors.at(node, index);
        if (target <= nextStop[node]) isArrivedAt[target] = 1;
        else seesStrangers[nextStop[node]] = 1;
      }
    }
    for (let node = 0; node < nodeCount; node++) {
      if (restore[node] === Restore.Gathered && isArrivedAt[node] && !seesStrangers[node])
        restore[node] = Restore.Added;
    }
  }
}

function nextStops(waitsFrom: Int32Array): Int32Array {
  const stops = intTable(waitsFrom.length).fill(waitsFrom.length);
  const unstopped: number[] = [];
  for (let node = 0; node < waitsFrom.length; node++) {
    while (unstopped.length > 0 && unstopped[unstopped.length - 1] >= waitsFrom[node]) {
      stops[unstopped.pop() as number] = node;
    }
    unstopped.push(node);
  }
  return stops;
}
