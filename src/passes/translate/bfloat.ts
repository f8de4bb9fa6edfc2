/**
 * `bfloat` arithmetic. Generic registers cannot tell `bfloat` from `half`, and the hardware has no such arithmetic,
 * so each operation is done in `float`, whose upper half a `bfloat` is, and rounded back.
 */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { Predicate } from "../../mir/operands.ts";
import { laneCount, s16, s32, vector } from "../../mir/types.ts";

export function bfloatToFloat(b: GenericBuilder, value: Reg): Reg {
  return b.shl(b.resize(value, vector(laneCount(b.fn.type(value)), s32)), 16);
}

/** To nearest, ties to even: adding 0x7fff and the last kept bit carries exactly when the result rounds up. */
export function floatToBfloat(b: GenericBuilder, value: Reg): Reg {
  const lastKept = b.withConstant(Op.G_AND, b.lshr(value, 16), 1);
  const rounded = b.withConstant(Op.G_ADD, b.add(value, lastKept), 0x7fff);
  const quiet = b.withConstant(Op.G_OR, value, 0x400000);
  const bits = b.select(b.compare(Predicate.Uno, value, value), quiet, rounded);
  return b.resize(b.lshr(bits, 16), vector(laneCount(b.fn.type(value)), s16));
}
