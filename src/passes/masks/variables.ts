/**
 * Puts a mask that the wave updates as it goes into SSA form.
 *
 * The layout is a topological order, so the blocks on the paths from a block's immediate dominator to it lie
 * between the two. If no update does, the block needs no phi and a look-up jumps to the dominator. A variable
 * therefore costs little more than its own updates and phis, however much code it spans.
 */
import { type ControlFlow, controlFlow } from "../../analysis/control-flow.ts";
import { Op } from "../../isa/opcodes.ts";
import { addPhiSource } from "../../mir/graph-edits.ts";
import { LANE_EDGE } from "../../mir/lane-masks.ts";
import { type Block, type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";
import { countUpTo } from "../../support/search.ts";
import { Known, type Mask, type MaskBuilder, UNDEFINED } from "./algebra.ts";

export interface Update {
  readonly block: Block;
  /** Gives the new value. The builder's cursor is before the block's terminators. */
  readonly apply: (old: Mask) => Mask;
}

/** The first update dominates the others, and is given no old value. Those of one block run in the order given. */
export function runUpdates(b: MaskBuilder, updates: Update[]): void {
  new Variable(b, controlFlow(b.fn), updates).run();
}

class Variable {
  /** The nodes of the updates, ascending. */
  private readonly nodes: number[];
  /** The nodes that need a phi. */
  private readonly merges = new Set<number>();
  /** By node: the value at its end, or so far. */
  private readonly values = new Map<number, Mask>();
  private readonly loopPhis: Inst[] = [];

  constructor(
    private readonly b: MaskBuilder,
    private readonly flow: ControlFlow,
    private readonly updates: Update[],
  ) {
    updates.sort((x, y) => flow.position[x.block] - flow.position[y.block]);
    this.nodes = updates.map(({ block }) => flow.position[block]);
  }

  run(): void {
    const { b, nodes, updates, merges, values } = this;
    const { position } = this.flow;
    for (const node of nodes) if (node !== nodes[0]) this.sourceOnEntry(node);
    for (const node of merges) for (const from of this.wavePredecessors(node)) this.sourceAtEnd(position[from]);

    const phis = [...merges].sort((x, y) => y - x);
    updates.forEach(({ block, apply }, index) => {
      const node = nodes[index];
      while (phis.length > 0 && phis[phis.length - 1] <= node) this.merge(phis.pop() as number);
      const old = index === 0 ? UNDEFINED : (values.get(node) ?? values.get(this.sourceOnEntry(node)));
      b.beforeTerminators(block);
      values.set(node, apply(old as Mask));
    });
    while (phis.length > 0) this.merge(phis.pop() as number);
    for (const phi of this.loopPhis) this.addSources(phi);
  }

  private hasUpdate(first: number, last: number): boolean {
    return countUpTo(this.nodes, last) > countUpTo(this.nodes, first - 1);
  }

  /** The node whose phi or update gives the value on entry to `start`. */
  private sourceOnEntry(start: number): number {
    const { graph, dominators, loops } = this.flow;
    for (let node = start; ; ) {
      const dominator = dominators.immediateDominator(node);
      const last = loops.isHeader(node) ? loops.end[node] : node - 1;
      if (graph.predecessors.count(node) > 1 && this.hasUpdate(dominator + 1, last)) {
        this.merges.add(node);
        return node;
      }
      if (this.hasUpdate(dominator, dominator)) return dominator;
      node = dominator;
    }
  }

  private sourceAtEnd(node: number): number {
    return this.hasUpdate(node, node) ? node : this.sourceOnEntry(node);
  }

  private valueAtEnd(block: Block): Mask {
    return this.values.get(this.sourceAtEnd(this.flow.position[block])) as Mask;
  }

  private wavePredecessors(node: number): Block[] {
    const block = this.flow.order[node];
    return this.b.fn.predecessors(block).filter((from) => !this.isLaneEdge(from, block));
  }

  private isLaneEdge(from: Block, to: Block): boolean {
    const { fn } = this.b;
    for (let inst = fn.firstTerminator(from); inst !== NO_INST; inst = fn.next(inst)) {
      if (fn.opcode(inst) === LANE_EDGE && fn.blockOperand(inst, 0) === to) return true;
    }
    return false;
  }

  private merge(node: number): void {
    const { b, flow, values } = this;
    const block = flow.order[node];
    const isHeader = flow.loops.isHeader(node);
    const common = isHeader ? undefined : this.commonValue(node);
    if (common) {
      values.set(node, common);
      return;
    }
    const result = b.fn.newRegOfClass(b.op.regClass);
    const phi = b.at(block, b.fn.first(block)).begin(Op.PHI).def(result).end();
    values.set(node, b.held(result));
    if (isHeader) this.loopPhis.push(phi);
    else this.addSources(phi);
  }

  /** The value that a phi at `node` would have, if that is plain. */
  private commonValue(node: number): Mask | undefined {
    const { order, dominators } = this.flow;
    const [first = UNDEFINED, ...others] = this.wavePredecessors(node)
      .map((from) => this.valueAtEnd(from))
      .filter((value) => value !== UNDEFINED);
    if (others.some(({ known, reg }) => known !== first.known || (known === Known.Nothing && reg !== first.reg))) {
      return undefined;
    }
    if (first === UNDEFINED || this.flow.dominates(first.block, order[node])) return first;
    if (first.known === Known.Nothing) return undefined;
    return this.b.at(order[dominators.immediateDominator(node)], NO_INST).constant(first.known);
  }

  private addSources(phi: Inst): void {
    const { fn } = this.b;
    const block = fn.blockOf(phi);
    for (const from of fn.predecessors(block)) {
      const value = this.isLaneEdge(from, block) ? UNDEFINED : this.valueAtEnd(from);
      if (value === UNDEFINED) addPhiSource(fn, phi, fn.reg(phi, 0), from, RegFlag.Undef);
      else addPhiSource(fn, phi, this.b.register(value), from);
    }
  }
}
