/**
 * Makes values leave loops through phis. Each lane then keeps the value of the iteration in which it left: the
 * phi is divergent, and its source is copied inside the loop.
 */
import { controlFlow } from "../../analysis/control-flow.ts";
import type { Reconvergence } from "../../analysis/reconvergence.ts";
import { blockOfUse, isConstant } from "../../analysis/uniformity.ts";
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { addPhiSource, newPhi } from "../../mir/graph-edits.ts";
import { type Inst, NO_USE, type Use } from "../../mir/operands.ts";
import { NO_NODE } from "../../support/graph.ts";
import { countUpTo } from "../../support/search.ts";

export function closeLoops(b: GenericBuilder, escapes: readonly Reg[], { isJoin }: Reconvergence): void {
  if (escapes.length === 0) return;
  const { fn } = b;
  const flow = controlFlow(fn);
  const { order, position, graph, loops } = flow;
  // By loop: the blocks after it whose immediate dominator is in it. Any use after the loop is below one of them.
  const sequels = new Map<number, number[]>();
  for (let node = 1; node < order.length; node++) {
    const loop = flow.loopBefore(node);
    if (loop !== NO_NODE && !sequels.get(loop)?.push(node)) sequels.set(loop, [node]);
  }

  const closed = new Map<number, Reg>();
  const unfilled: Inst[] = [];

  /** The register that holds `reg`'s value in `node`. */
  const valueIn = (reg: Reg, node: number): Reg => {
    const definition = fn.definition(reg);
    let left = NO_NODE;
    let loop = loops.loopOf[position[fn.blockOf(definition)]];
    for (; loop !== NO_NODE && loops.end[loop] < node; loop = loops.outer[loop]) left = loop;
    if (left === NO_NODE) return reg;
    const candidates = sequels.get(left) as number[];
    const sequel = candidates[countUpTo(candidates, node) - 1];
    const block = order[sequel];
    let value = closed.get(sequel);
    if (value !== undefined) return value;
    if (isConstant(fn, definition)) {
      b.at(block, fn.firstNonPhi(block)).define(fn.opcode(definition) as number, fn.type(reg));
      if (fn.operandCount(definition) > 1) b.from(definition, 1);
      value = b.value();
    } else if (!isJoin[sequel] && graph.predecessors.count(sequel) === 1) {
      value = valueIn(reg, graph.predecessors.at(sequel, 0));
    } else {
      unfilled.push(newPhi(fn, block, reg));
      value = fn.reg(unfilled[unfilled.length - 1], 0);
    }
    closed.set(sequel, value);
    return value;
  };

  for (const reg of new Set(escapes)) {
    closed.clear();
    const uses: Use[] = [];
    for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) uses.push(use);
    for (const use of uses) fn.setReg(fn.user(use), fn.useIndex(use), valueIn(reg, position[blockOfUse(fn, use)]));
    for (let phi = unfilled.pop(); phi !== undefined; phi = unfilled.pop()) {
      for (const from of fn.predecessors(fn.blockOf(phi))) addPhiSource(fn, phi, valueIn(reg, position[from]), from);
    }
  }
}
