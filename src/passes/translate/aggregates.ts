/** Instructions that take vectors, structs and arrays apart or put them together. Most only rename registers. */

import type { Value } from "../../ir/body.ts";
import { ConstantKind, unsignedValue } from "../../ir/constants.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { isVector, s32, v2s16 } from "../../mir/types.ts";
import type { Translator } from "./translator.ts";
import { firstLeafAt, leavesOf } from "./types.ts";

/** The lane that operand `index` names, if that is known. A vector of one lane has no other. */
function knownLane(t: Translator, inst: Value, index: number): number | undefined {
  const constant = t.body.constant(t.body.operand(inst, index));
  if (constant?.kind === ConstantKind.Integer) return unsignedValue(constant);
  return isVector(t.typeOf(t.body.operand(inst, 0))) ? undefined : 0;
}

const laneIndex = (t: Translator, inst: Value, index: number): Reg =>
  t.b.resize(t.operand(inst, index), s32, Op.G_ZEXT);

function isUndefined(t: Translator, value: Value): boolean {
  const kind = t.body.constant(value)?.kind;
  return kind === ConstantKind.Undef || kind === ConstantKind.Poison;
}

function lanesOf(t: Translator, vector: Value): readonly Reg[] {
  return isUndefined(t, vector) ? new Array(t.body.type(vector).count).fill(t.undefinedLane(vector)) : t.lanes(vector);
}

export function translateExtractElement(t: Translator, inst: Value): void {
  const vector = t.body.operand(inst, 0);
  const lane = knownLane(t, inst, 1);
  // LLVM reads a half of a register by a shift, even of zero.
  const isShifted = t.fn.options.globalIsel && t.typeOf(vector) === v2s16;
  if (lane !== undefined && !isShifted) {
    t.set(inst, lane < t.body.type(vector).count ? lanesOf(t, vector)[lane] : t.undefinedLane(vector));
    return;
  }
  const [source, index] = [t.reg(vector), laneIndex(t, inst, 1)];
  t.set(inst, t.b.define(Op.G_EXTRACT_VECTOR_ELT, t.typeOf(inst)).use(source).use(index).value());
}

export function translateInsertElement(t: Translator, inst: Value): void {
  const vector = t.body.operand(inst, 0);
  const element = t.operand(inst, 1);
  const lane = knownLane(t, inst, 2);
  if (lane === undefined) {
    t.set(inst, t.b.ternary(Op.G_INSERT_VECTOR_ELT, t.reg(vector), element, laneIndex(t, inst, 2)));
    return;
  }
  const lanes = lanesOf(t, vector).slice();
  if (lane < lanes.length) lanes[lane] = element;
  t.setLanes(inst, lanes);
}

export function translateShuffle(t: Translator, inst: Value): void {
  const first = lanesOf(t, t.body.operand(inst, 0));
  const mask = t.body.indices(inst);
  const lanes = mask.some((lane) => lane >= first.length) ? first.concat(lanesOf(t, t.body.operand(inst, 1))) : first;
  t.setLanes(
    inst,
    mask.map((lane) => (lane < 0 ? t.undefinedLane(inst) : lanes[lane])),
  );
}

export function translateExtractValue(t: Translator, inst: Value): void {
  const { body, b } = t;
  const start = firstLeafAt(body.operandType(inst, 0), body.indices(inst), b.position);
  const count = leavesOf(body.type(inst), b.position).length;
  t.setLeaves(inst, t.leaves(body.operand(inst, 0)).slice(start, start + count));
}

export function translateInsertValue(t: Translator, inst: Value): void {
  const { body, b } = t;
  const member = t.leaves(body.operand(inst, 1));
  const start = firstLeafAt(body.type(inst), body.indices(inst), b.position);
  t.setLeaves(inst, t.leaves(body.operand(inst, 0)).toSpliced(start, member.length, ...member));
}
