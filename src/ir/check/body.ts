/** The rules that concern a whole function. Those of single instructions were applied as it was read. */

import { fail } from "../../support/diagnostics.ts";
import { DominatorTree } from "../../support/dominators.ts";
import { intTable } from "../../support/tables.ts";
import { type Body, ENTRY_BLOCK, type IrBlock, type Value } from "../body.ts";
import { ConstantKind, type ScalarConstant } from "../constants.ts";
import { IrOpcode } from "../instructions.ts";
import type { MetadataNode } from "../metadata.ts";
import { LocalNames } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { checkCall, type Immediates } from "./calls.ts";

export function checkBody(body: Body, immediates: Immediates): void {
  const { predecessors } = body.graph;
  if (predecessors.count(ENTRY_BLOCK) > 0) {
    fail(
      body.position(body.terminator(predecessors.at(ENTRY_BLOCK, 0) as IrBlock)),
      "nothing can branch to the entry block",
    );
  }
  const dominators = body.blockCount > 1 ? new DominatorTree(body.graph) : undefined;
  let phis: PhiChecker | undefined;
  for (let block = ENTRY_BLOCK; block < body.blockCount; block++) {
    const end = body.blockEnd(block);
    let inst = body.blockStart(block);
    for (; body.opcode(inst) === IrOpcode.Phi; inst++) {
      phis ??= new PhiChecker(body, dominators);
      phis.check(inst);
      if (body.hasMetadata(inst)) checkAttachments(body, inst);
    }
    for (; inst < end; inst++) {
      const opcode = body.opcode(inst);
      let count = body.operandCount(inst);
      if (opcode === IrOpcode.Phi)
        fail(body.position(inst), "a phi must come before the other instructions of its block");
      if (opcode === IrOpcode.Call) {
        checkCall(body, inst, immediates);
        if (body.callee(inst) >= body.firstConstant) count--;
      }
      for (let index = 0; index < count; index++)
        checkUse(body, dominators, inst, body.operand(inst, index), block, inst);
      if (body.hasMetadata(inst)) checkAttachments(body, inst);
    }
  }
}

/** `user` needs `value` just before the instruction `point` of `block`. Unreachable code may use anything. */
function checkUse(
  body: Body,
  dominators: DominatorTree | undefined,
  user: Value,
  value: Value,
  block: IrBlock,
  point: Value,
): void {
  const constant = body.constant(value);
  if (constant) {
    if (constant.kind !== ConstantKind.Function || constant.intrinsic === undefined) return;
    fail(body.position(user), `the intrinsic @${constant.name} has no address`);
  }
  const home = body.block(value);
  if (home === block ? value < point : dominators?.dominates(home, block)) return;
  if (dominators && !dominators.isReachable(block)) return;
  fail(body.position(user), `%${new LocalNames(body).value(value)} is not defined on every path to this use`);
}

class PhiChecker {
  /** By block: how many of its edges the phi has yet to account for. All zero between phis. */
  private readonly edges: Int32Array;
  /** By block: the value that comes from it, or -1 before one is seen. */
  private readonly values: Int32Array;

  constructor(
    private readonly body: Body,
    private readonly dominators: DominatorTree | undefined,
  ) {
    this.edges = intTable(body.blockCount);
    this.values = intTable(body.blockCount);
  }

  check(phi: Value): void {
    const { body, edges, values } = this;
    const { starts, targets } = body.graph.predecessors;
    const block = body.block(phi);
    for (let edge = starts[block]; edge < starts[block + 1]; edge++) {
      edges[targets[edge]]++;
      values[targets[edge]] = -1;
    }
    for (let index = 0; index < body.operandCount(phi); index++) {
      const from = body.target(phi, index);
      const value = body.operand(phi, index);
      if (--edges[from] < 0) this.fail(phi, "has more values than there are edges from", from);
      if (values[from] >= 0 && values[from] !== value) this.fail(phi, "has different values for", from);
      values[from] = value;
      checkUse(body, this.dominators, phi, value, from, body.terminator(from));
    }
    for (let edge = starts[block]; edge < starts[block + 1]; edge++) {
      if (edges[targets[edge]] > 0) this.fail(phi, "lacks a value for an edge from", targets[edge] as IrBlock);
    }
  }

  private fail(phi: Value, complaint: string, block: IrBlock): never {
    fail(this.body.position(phi), `this phi ${complaint} %${new LocalNames(this.body).block(block)}`);
  }
}

/** Checks the kinds of metadata that change the code. */
function checkAttachments(body: Body, inst: Value): void {
  const type = body.type(inst);
  const opcode = body.opcode(inst);
  const range = body.metadata(inst, "range");
  if (range && !((opcode === IrOpcode.Load || opcode === IrOpcode.Call) && isRangeList(range, type.scalar))) {
    fail(body.position(inst), "!range needs a load or a call, and pairs of different bounds of its type");
  }
  const accuracy = body.metadata(inst, "fpmath");
  if (accuracy && !(type.scalar.isFloat && isAccuracy(accuracy))) {
    fail(body.position(inst), "!fpmath needs a floating-point result and one positive float");
  }
}

function isRangeList({ operands }: MetadataNode, type: IrType): boolean {
  if (operands.length === 0 || operands.length % 2 !== 0 || type.kind !== TypeKind.Integer) return false;
  return (operands as readonly (ScalarConstant | null)[]).every(
    (bound, index) => bound?.kind === ConstantKind.Integer && bound.type === type && bound !== operands[index ^ 1],
  );
}

const F32_INFINITY = 0x7f800000;

function isAccuracy(node: MetadataNode): boolean {
  const units = node.constant(0);
  if (node.operands.length !== 1 || units?.kind !== ConstantKind.Float) return false;
  return units.type.kind === TypeKind.Float && units.low > 0 && units.low < F32_INFINITY;
}
