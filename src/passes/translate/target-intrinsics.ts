/** Calls of `llvm.amdgcn` intrinsics, as `G_INTRINSIC` and its kin: results, name, then arguments. */

import type { Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { findIntrinsic } from "../../ir/intrinsics.ts";
import { Op } from "../../isa/opcodes.ts";
import { Kind } from "../../mir/operands.ts";
import { flagsOf } from "./arithmetic.ts";
import { specialAccess } from "./memory-intrinsics.ts";
import { resourceAccess, specificName } from "./resources.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

/** Its result depends on which lanes are active. */
const CONVERGENT =
  /\.(ballot|[if]cmp|read(first)?lane|writelane|permlane|(mov|update)\.dpp|ds\.(swizzle|b?permute)|s?mfmac?|s?wmmac?|wave\.|inverse\.ballot|set\.inactive|wqm\.vote|(strict\.)?w[qw]m|s\.barrier|ds\.gws|sched\.)/;

/** Besides those that return nothing. */
const HAS_EFFECTS =
  /\.(image|t?buffer|atomic|global\.load|live\.mask|s\.(get|mem|sendmsg|barrier)|ds\.(append|consume|ordered|add|sub|bvh))/;

interface Shape {
  readonly opcode: Op;
  /** A bit for each argument that must be a constant. */
  readonly immediates: number;
}

const shapes = new Map<string, Shape>();

function shapeOf(t: Translator, name: string): Shape {
  let shape = shapes.get(name);
  if (shape) return shape;
  const signature = findIntrinsic(name)?.signature;
  if (signature === undefined || !name.startsWith("llvm.amdgcn.")) t.fail(`the intrinsic ${name} is not supported`);
  const [results, parameters] = signature.split(/[()]/);
  const hasEffects = results === "" || HAS_EFFECTS.test(name);
  shape = {
    opcode: (CONVERGENT.test(name) ? Op.G_INTRINSIC_CONVERGENT : Op.G_INTRINSIC) + Number(hasEffects),
    immediates: parameters.split(" ").reduce((bits, type, index) => (type[0] === "#" ? bits | (1 << index) : bits), 0),
  };
  shapes.set(name, shape);
  return shape;
}

export function immediate(t: Translator, call: Value, index: number): number {
  const constant = t.body.constant(t.body.operand(call, index));
  return constant?.kind === ConstantKind.Integer ? constant.low : t.fail(`argument ${index + 1} must be a constant`);
}

export function translateTargetIntrinsic(t: Translator, call: Value, name: string): void {
  const { b, body, fn } = t;
  const { opcode, immediates } = shapeOf(t, name);
  const results = leavesOf(body.type(call), b.position).map(({ type }) => fn.newReg(t.lower(type)));
  fn.info.hasWaveLoops ||= name.includes(".wave.reduce.") || name.includes(".ds.gws.");
  b.begin(opcode).flags(flagsOf(t, call));
  for (const result of results) b.def(result);
  b.named(Kind.Intrinsic, specificName(t, call, name));
  for (let index = 0; index < body.callSite(call).argumentCount; index++) {
    const constant = body.constant(body.operand(call, index));
    if (!(immediates & (1 << index))) b.use(t.operand(call, index));
    else b.imm(immediate(t, call, index), constant?.kind === ConstantKind.Integer ? constant.high : 0);
  }
  b.memory(resourceAccess(t, call, name) ?? specialAccess(t, call, name)).end();
  t.setLeaves(call, results);
}
