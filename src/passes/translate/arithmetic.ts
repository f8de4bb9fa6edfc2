/** Arithmetic, comparisons and conversions: mostly one generic instruction for each IR instruction. */

import type { Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { IrOpcode } from "../../ir/instructions.ts";
import { type IrType, TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { InstFlag, type Predicate } from "../../mir/operands.ts";
import { elementBits, laneCount, s32, scalar, type Type, vector } from "../../mir/types.ts";
import { f32FromBits } from "../../support/floats.ts";
import { roundToOddFloat } from "../floats.ts";
import { castAddressSpace } from "./address-spaces.ts";
import { bfloatToFloat, floatToBfloat, integerToOdd } from "./bfloat.ts";
import type { Translator } from "./translator.ts";

/** By `IrOpcode`: the generic opcode with the same name and meaning. */
export const DIRECT_OPCODES: readonly (Op | undefined)[] = Array.from(
  { length: IrOpcode.AddrSpaceCast },
  (_, opcode) => Op[`G_${IrOpcode[opcode].toUpperCase()}` as keyof typeof Op],
);

/** The flags that IR and MIR share have the same bits. */
const SHARED_FLAGS = 2 * InstFlag.NonNegative - 1;

export function flagsOf(t: Translator, inst: Value): InstFlag {
  const flags = t.body.flags(inst) & SHARED_FLAGS;
  if (!t.body.hasMetadata(inst)) return flags;
  const accuracy = t.body.metadata(inst, "fpmath")?.constant(0);
  const ulps = accuracy?.kind === ConstantKind.Float ? f32FromBits(accuracy.low) : 0;
  return flags | (ulps >= 1 ? InstFlag.Within1Ulp : 0) | (ulps >= 2.5 ? InstFlag.Within2Ulp5 : 0);
}

/** A float or an integer of `type`, in the form that generic arithmetic takes. */
export function computable(t: Translator, reg: Reg, type: IrType): Reg {
  const { kind } = type.scalar;
  if (kind === TypeKind.WideFloat) refuseWideFloat(t, type);
  return kind === TypeKind.BFloat ? bfloatToFloat(t.b, reg) : reg;
}

export function computableOperand(t: Translator, inst: Value, index: number): Reg {
  const operand = t.body.operand(inst, index);
  return computable(t, t.reg(operand), t.body.type(operand));
}

/** The type in which a result of `type` is computed. */
export function computedType(t: Translator, type: IrType): Type {
  if (type.scalar.kind === TypeKind.WideFloat) refuseWideFloat(t, type);
  return type.scalar.kind === TypeKind.BFloat ? vector(type.count, s32) : t.lower(type);
}

/** The inverse of `computable`. */
export function computed(t: Translator, reg: Reg, type: IrType): Reg {
  return type.scalar.kind === TypeKind.BFloat ? floatToBfloat(t.b, reg) : reg;
}

function refuseWideFloat(t: Translator, type: IrType): never {
  t.fail(`arithmetic on ${type.scalar.name} is not supported: no AMD GPU has it`);
}

export function translateBinary(t: Translator, inst: Value, opcode: IrOpcode): Reg {
  const left = computableOperand(t, inst, 0);
  const right = computableOperand(t, inst, 1);
  return computed(t, t.b.binary(DIRECT_OPCODES[opcode] as Op, left, right, flagsOf(t, inst)), t.body.type(inst));
}

export function translateCompare(t: Translator, inst: Value): Reg {
  const predicate = t.body.predicate(inst) as number as Predicate;
  return t.b.compare(predicate, computableOperand(t, inst, 0), computableOperand(t, inst, 1), flagsOf(t, inst));
}

export function translateCast(
  t: Translator,
  opcode: IrOpcode,
  source: Reg,
  from: IrType,
  to: IrType,
  flags: InstFlag,
): Reg {
  const { b } = t;
  const type = t.lower(to);
  switch (opcode) {
    case IrOpcode.BitCast:
      return b.cast(source, type);
    case IrOpcode.PtrToInt:
    case IrOpcode.PtrToAddr:
      return b.resize(b.cast(source, integersLike(t.lower(from))), type, Op.G_ZEXT);
    case IrOpcode.IntToPtr:
      return b.cast(b.resize(source, integersLike(type), Op.G_ZEXT), type);
    case IrOpcode.AddrSpaceCast:
      return castAddressSpace(t, source, type);
    default: {
      let value = computable(t, source, from);
      if (to.scalar.kind === TypeKind.BFloat) {
        if (from.scalar.kind === TypeKind.Double) value = roundToOddFloat(b, value);
        else if (from.scalar.kind === TypeKind.Integer) value = integerToOdd(b, value, opcode === IrOpcode.SIToFP);
      }
      const resultType = computedType(t, to);
      const isDone = (opcode === IrOpcode.FPExt || opcode === IrOpcode.FPTrunc) && t.fn.type(value) === resultType;
      return computed(t, isDone ? value : b.convert(DIRECT_OPCODES[opcode] as Op, resultType, value, flags), to);
    }
  }
}

const integersLike = (pointers: Type): Type => vector(laneCount(pointers), scalar(elementBits(pointers)));
