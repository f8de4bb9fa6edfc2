/** Operations whose operands are all constants. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, NO_INST } from "../../mir/operands.ts";
import { holdsOf, isSignedPredicate } from "../../mir/predicates.ts";
import { bigConstantOf, constantDefinition, floatConstantOf, floatFormatOf } from "../../mir/queries.ts";
import { bitsOf, s1 } from "../../mir/types.ts";
import { roundInteger } from "../../support/floats.ts";
import { type Rewrite, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

/** Takes unsigned operands and their width. Undefined leaves the operation alone. */
type Evaluation = (x: bigint, y: bigint, bits: number) => bigint | undefined;

const signed = (value: bigint, bits: number): bigint => BigInt.asIntN(bits, value);
const signedOperands =
  (evaluate: Evaluation): Evaluation =>
  (x, y, bits) =>
    evaluate(signed(x, bits), signed(y, bits), bits);

const minimum: Evaluation = (x, y) => (x - y < 0n ? x : y);
const maximum: Evaluation = (x, y) => (x - y > 0n ? x : y);
const product: Evaluation = (x, y) => x * y;
const highProduct: Evaluation = (x, y, bits) => (x * y) >> BigInt(bits);
const quotient: Evaluation = (x, y) => (y === 0n ? undefined : x / y);
const remainder: Evaluation = (x, y) => (y === 0n ? undefined : x % y);

const BINARY: readonly (readonly [Op, Evaluation])[] = [
  [Op.G_ADD, (x, y) => x + y],
  [Op.G_PTR_ADD, (x, y) => x + y],
  [Op.G_SUB, (x, y) => x - y],
  [Op.G_MUL, product],
  [Op.G_AND, (x, y) => x & y],
  [Op.G_OR, (x, y) => x | y],
  [Op.G_XOR, (x, y) => x ^ y],
  [Op.G_SHL, (x, y, bits) => (y < bits ? x << y : 0n)],
  [Op.G_LSHR, (x, y) => x >> y],
  [Op.G_ASHR, (x, y, bits) => signed(x, bits) >> y],
  [Op.G_UMIN, minimum],
  [Op.G_UMAX, maximum],
  [Op.G_SMIN, signedOperands(minimum)],
  [Op.G_SMAX, signedOperands(maximum)],
  [Op.G_UDIV, quotient],
  [Op.G_UREM, remainder],
  [Op.G_SDIV, signedOperands(quotient)],
  [Op.G_SREM, signedOperands(remainder)],
  [Op.G_UMULH, highProduct],
  [Op.G_SMULH, signedOperands(highProduct)],
  [Op.G_AMDGPU_UMUL_WIDE, product],
  [Op.G_AMDGPU_SMUL_WIDE, signedOperands(product)],
];

const isConstant = (b: Rewriter, inst: Inst, index: number): boolean =>
  constantDefinition(b.fn, b.operand(inst, index)) !== NO_INST;
const valueAt = (b: Rewriter, inst: Inst, index: number): bigint =>
  bigConstantOf(b.fn, b.operand(inst, index)) as bigint;

const binary =
  (evaluate: Evaluation): Rewrite =>
  (b, inst) => {
    if (!isConstant(b, inst, 1) || !isConstant(b, inst, 2)) return UNCHANGED;
    const result = evaluate(valueAt(b, inst, 1), valueAt(b, inst, 2), bitsOf(b.typeAt(inst, 1)));
    return result === undefined ? UNCHANGED : b.bigConstant(b.typeAt(inst, 0), result);
  };

const unary =
  (evaluate: (x: bigint, bits: number, b: Rewriter, inst: Inst) => bigint): Rewrite =>
  (b, inst) =>
    isConstant(b, inst, 1)
      ? b.bigConstant(b.typeAt(inst, 0), evaluate(valueAt(b, inst, 1), bitsOf(b.typeAt(inst, 1)), b, inst))
      : UNCHANGED;

const signBit = (bits: number): bigint => 1n << BigInt(bits - 1);

function foldCompare(b: Rewriter, inst: Inst): Reg {
  if (!isConstant(b, inst, 2) || !isConstant(b, inst, 3)) return UNCHANGED;
  const predicate = b.fn.imm(inst, 1);
  const bits = bitsOf(b.typeAt(inst, 2)) + (isSignedPredicate(predicate) ? 0 : 1);
  return b.constant(
    s1,
    Number(holdsOf(predicate, signed(valueAt(b, inst, 2), bits), signed(valueAt(b, inst, 3), bits))),
  );
}

function foldMerge(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (bitsOf(type) > 64) return UNCHANGED;
  let value = 0n;
  for (let index = b.fn.operandCount(inst) - 1; index > 0; index--) {
    if (!isConstant(b, inst, index)) return UNCHANGED;
    value = (value << BigInt(bitsOf(b.typeAt(inst, 1)))) | valueAt(b, inst, index);
  }
  return b.bigConstant(type, value);
}

/** A denormal's fate depends on the mode, and a NaN's payload on the hardware. */
function foldFloatResize(b: Rewriter, inst: Inst): Reg {
  const value = floatConstantOf(b.fn, b.operand(inst, 1));
  const isOrdinary = value !== undefined && (value === 0 || Math.abs(value) >= 2 ** -14);
  return isOrdinary ? b.float(b.typeAt(inst, 0), value) : UNCHANGED;
}

const toFloat =
  (isSigned: boolean): Rewrite =>
  (b, inst) => {
    if (!isConstant(b, inst, 1)) return UNCHANGED;
    const value = isSigned ? signed(valueAt(b, inst, 1), bitsOf(b.typeAt(inst, 1))) : valueAt(b, inst, 1);
    return b.float(b.typeAt(inst, 0), roundInteger(floatFormatOf(b.typeAt(inst, 0)), value));
  };

export const constantFolds: Rewrites = {
  ...Object.fromEntries(BINARY.map(([opcode, evaluate]) => [opcode, binary(evaluate)])),
  [Op.G_ICMP]: foldCompare,
  [Op.G_MERGE_VALUES]: foldMerge,
  [Op.G_SEXT_INREG]: unary((x, _, b, inst) => signed(x, b.fn.imm(inst, 2))),
  [Op.G_ABS]: unary((x, bits) => (x & signBit(bits) ? -x : x)),
  [Op.G_PTRTOINT]: unary((x) => x),
  [Op.G_INTTOPTR]: unary((x) => x),
  [Op.G_FREEZE]: unary((x) => x),
  [Op.G_FNEG]: unary((x, bits) => x ^ signBit(bits)),
  [Op.G_FABS]: unary((x, bits) => x & ~signBit(bits)),
  [Op.G_FPEXT]: foldFloatResize,
  [Op.G_FPTRUNC]: foldFloatResize,
  [Op.G_SITOFP]: toFloat(true),
  [Op.G_UITOFP]: toFloat(false),
};
