/** Integer addition, multiplication, logic, comparison and selection, at every width. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Predicate } from "../../mir/operands.ts";
import { isEquality, isSignedPredicate, unsignedPredicate } from "../../mir/predicates.ts";
import { constantOf, operandRegs } from "../../mir/queries.ts";
import {
  bitsOf,
  dwordCount,
  elementBits,
  elementOf,
  isPointer,
  isVector,
  s1,
  s16,
  s32,
  s64,
  scalar,
} from "../../mir/types.ts";
import { lowMask } from "../../support/integers.ts";
import { forOpcodes, type Rewrite, type Rewriter, type Rewrites, replaceResults, UNCHANGED } from "../rewrite.ts";
import { byLanes, isNativeWord, legal, packs16, retyped, splitLanes, wholeWords, widen } from "./actions.ts";

/** Adds or subtracts word by word. Returns the result and the carry out of it. */
function carryChain(b: Rewriter, isAdd: boolean, left: Reg, right: Reg): [Reg, Reg] {
  const rightWords = b.words(right);
  let carry: Reg | undefined;
  const words = b.words(left).map((word, index) => {
    const step = carry
      ? b.pair(isAdd ? Op.G_UADDE : Op.G_USUBE, s1, word, rightWords[index], carry)
      : b.pair(isAdd ? Op.G_UADDO : Op.G_USUBO, s1, word, rightWords[index]);
    carry = step[1];
    return step[0];
  });
  return [b.fromWords(b.fn.type(left), words), carry as Reg];
}

function legalizeAddition(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32 || type === s64) return UNCHANGED;
  if (type === s1) return b.xor(b.operand(inst, 1), b.operand(inst, 2));
  if (bitsOf(type) % 32 !== 0) return widen(b, inst, Op.G_ANYEXT);
  return carryChain(b, b.fn.opcode(inst) === Op.G_ADD, b.operand(inst, 1), b.operand(inst, 2))[0];
}

/** Bits do not interact, so any type but booleans is so many words. */
function legalizeLogic(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32 || type === s1) return UNCHANGED;
  if (elementOf(type) === s1) return splitLanes(b, inst, 1);
  const left = b.words(b.operand(inst, 1));
  const right = b.words(b.operand(inst, 2));
  const opcode = b.fn.opcode(inst) as Op;
  return b.fromWords(
    type,
    left.map((word, index) => b.binary(opcode, word, right[index])),
  );
}

function legalizeSelect(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (isVector(b.typeAt(inst, 1)) || (isVector(type) && elementBits(type) === 1)) return splitLanes(b, inst, 1);
  if (type !== s1 && dwordCount(type) === 1) return UNCHANGED;
  const [condition, ifTrue, ifFalse] = operandRegs(b.fn, inst, 1);
  if (type === s1) return b.or(b.and(condition, ifTrue), b.and(b.not(condition), ifFalse));
  const falseWords = b.words(ifFalse);
  return b.fromWords(
    type,
    b.words(ifTrue).map((word, index) => b.select(condition, word, falseWords[index])),
  );
}

const wideProduct = (b: Rewriter, opcode: Op, left: Reg, right: Reg): Reg =>
  b.define(opcode, s64).use(left).use(right).value();

function legalizeMultiply(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (isNativeWord(b, type)) return UNCHANGED;
  const x = b.operand(inst, 1);
  const y = b.operand(inst, 2);
  if (type === s1) return b.and(x, y);
  // Zeros above a narrow value let it use the 24-bit multiplier.
  if (bitsOf(type) % 32 !== 0) return widen(b, inst, bitsOf(type) <= 24 ? Op.G_ZEXT : Op.G_ANYEXT);
  const left = b.words(x);
  const right = b.words(y);
  if (type !== s64) return b.fromWords(type, multiplyWords(b, left, right, left.length));
  const isSigned = b.known.signedBits(x) <= 32 && b.known.signedBits(y) <= 32;
  if (isSigned) return wideProduct(b, Op.G_AMDGPU_SMUL_WIDE, left[0], right[0]);
  const product = wideProduct(b, Op.G_AMDGPU_UMUL_WIDE, left[0], right[0]);
  let [low, high] = b.words(product);
  if (b.known.unsignedBits(y) > 32) high = b.add(high, b.mul(left[0], right[1]));
  if (b.known.unsignedBits(x) > 32) high = b.add(high, b.mul(left[1], right[0]));
  return b.fromWords(type, [low, high]);
}

/** The lowest `count` words of a product, by long multiplication: word × word + word + word fits two words. */
function multiplyWords(b: Rewriter, left: readonly Reg[], right: readonly Reg[], count: number): Reg[] {
  const sum: Reg[] = [];
  left.forEach((factor, row) => {
    let carry: Reg | undefined;
    for (let column = row; column < Math.min(count, row + right.length); column++) {
      let total = wideProduct(b, Op.G_AMDGPU_UMUL_WIDE, factor, right[column - row]);
      for (const addend of [sum[column], carry]) if (addend) total = b.add(total, b.resize(addend, s64, Op.G_ZEXT));
      [sum[column], carry] = b.words(total);
    }
    if (carry && sum.length < count) sum.push(carry);
  });
  return sum;
}

function legalizeMultiplyHigh(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32) return UNCHANGED;
  const [x, y] = operandRegs(b.fn, inst, 1);
  const isSigned = b.fn.opcode(inst) === Op.G_SMULH;
  const bits = bitsOf(type);
  if (bits % 32 !== 0) {
    const [wideX, wideY] = [x, y].map((factor) => b.resize(factor, scalar(2 * bits), isSigned ? Op.G_SEXT : Op.G_ZEXT));
    return b.resize(b.lshr(b.mul(wideX, wideY), bits), type);
  }
  const high = b.fromWords(type, multiplyWords(b, b.words(x), b.words(y), bits / 16).slice(bits / 32));
  // A negative factor read as unsigned is 2^bits too large, which adds the other factor to the high half.
  return isSigned ? b.sub(b.sub(high, b.and(b.ashr(x, bits - 1), y)), b.and(b.ashr(y, bits - 1), x)) : high;
}

function legalizeCompare(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 2);
  if (isNativeWord(b, type) || type === s64) return UNCHANGED;
  const predicate: Predicate = b.fn.imm(inst, 1);
  if (isPointer(type)) return retyped(b, inst, 2, s1, (source) => b.asInteger(source));
  if (bitsOf(type) % 32 !== 0) {
    const extension = isSignedPredicate(predicate) ? Op.G_SEXT : Op.G_ZEXT;
    return retyped(b, inst, 2, s1, (source) => b.resize(source, wholeWords(type), extension));
  }
  const left = b.words(b.operand(inst, 2));
  const right = b.words(b.operand(inst, 3));
  if (isEquality(predicate)) {
    const differences = left.map((word, index) => b.xor(word, right[index]));
    return b.compareWith(
      predicate,
      differences.reduce((all, word) => b.or(all, word)),
      0,
    );
  }
  const top = left.length - 1;
  const isSigned = isSignedPredicate(predicate);
  const unsigned = unsignedPredicate(predicate);
  const isSwapped = unsigned === Predicate.Ugt || unsigned === Predicate.Ule;
  // A bound whose lower words are all zeros, or all ones, is passed by the top word alone.
  if (right.slice(0, top).every((word) => constantOf(b.fn, word) === (isSwapped ? -1 : 0)))
    return b.compare(predicate, left[top], right[top]);
  // Subtracting a larger number borrows. Flipping the signs puts signed numbers in unsigned order.
  const [x, y] = [left, right].map((words) =>
    b.fromWords(type, isSigned ? words.with(top, b.withConstant(Op.G_XOR, words[top], 1 << 31)) : words),
  );
  const [, borrows] = carryChain(b, false, isSwapped ? y : x, isSwapped ? x : y);
  return unsigned === Predicate.Ult || unsigned === Predicate.Ugt ? borrows : b.not(borrows);
}

const extremum =
  (predicate: Predicate): Rewrite =>
  (b, inst) => {
    const type = b.typeAt(inst, 0);
    if (isNativeWord(b, type)) return UNCHANGED;
    if (bitsOf(type) < 32) return widen(b, inst, isSignedPredicate(predicate) ? Op.G_SEXT : Op.G_ZEXT);
    const [x, y] = operandRegs(b.fn, inst, 1);
    return b.select(b.compare(predicate, x, y), x, y);
  };

function legalizeAbsolute(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  const bits = bitsOf(type);
  if (type === s32) return UNCHANGED;
  if (isVector(type) && !packs16(b.fn.target, elementOf(type))) return splitLanes(b, inst, 1);
  if (isVector(type)) return b.binary(Op.G_SMAX, b.operand(inst, 1), b.sub(b.constant(type, 0), b.operand(inst, 1)));
  if (bits < 32) return widen(b, inst, Op.G_SEXT);
  return b.withSign(b.operand(inst, 1), b.ashr(b.operand(inst, 1), bits - 1));
}

// Overflow and saturation

function legalizeUnsignedOverflow(b: Rewriter, inst: Inst): Reg {
  const type = b.typeAt(inst, 0);
  if (type === s32) return UNCHANGED;
  const [x, y] = operandRegs(b.fn, inst, 2);
  const isAdd = b.fn.opcode(inst) === Op.G_UADDO;
  if (bitsOf(type) % 32 === 0) return replaceResults(b.fn, inst, carryChain(b, isAdd, x, y));
  const result = isAdd ? b.add(x, y) : b.sub(x, y);
  return replaceResults(b.fn, inst, [result, b.compare(Predicate.Ugt, isAdd ? x : result, isAdd ? result : x)]);
}

/** Adding a negative number, or subtracting a positive one, must give less. Anything else must not. */
function legalizeSignedOverflow(b: Rewriter, inst: Inst): Reg {
  const [x, y] = operandRegs(b.fn, inst, 2);
  const isAdd = b.fn.opcode(inst) === Op.G_SADDO;
  const result = isAdd ? b.add(x, y) : b.sub(x, y);
  if (bitsOf(b.fn.type(x)) > 64) {
    const wrongSigns = b.and(b.xor(result, x), isAdd ? b.xor(result, y) : b.xor(x, y));
    return replaceResults(b.fn, inst, [result, b.compareWith(Predicate.Slt, wrongSigns, 0)]);
  }
  const shouldFall = b.compareWith(isAdd ? Predicate.Slt : Predicate.Sgt, y, 0);
  return replaceResults(b.fn, inst, [result, b.xor(shouldFall, b.compare(Predicate.Slt, result, x))]);
}

function legalizeMultiplyOverflow(b: Rewriter, inst: Inst): Reg {
  const [x, y] = operandRegs(b.fn, inst, 2);
  const type = b.typeAt(inst, 0);
  const isSigned = b.fn.opcode(inst) === Op.G_SMULO;
  const low = b.mul(x, y);
  const high = b.binary(isSigned ? Op.G_SMULH : Op.G_UMULH, x, y);
  const expected = isSigned ? b.ashr(low, bitsOf(type) - 1) : b.constant(type, 0);
  return replaceResults(b.fn, inst, [low, b.compare(Predicate.Ne, high, expected)]);
}

function legalizeSaturating(b: Rewriter, inst: Inst): Reg {
  const opcode = b.fn.opcode(inst);
  const type = b.typeAt(inst, 0);
  if ((type === s32 || type === s16) && b.fn.target.hasCarrylessAdd) return UNCHANGED;
  const [x, y] = operandRegs(b.fn, inst, 1);
  const bits = bitsOf(type);
  const isAdd = opcode === Op.G_UADDSAT || opcode === Op.G_SADDSAT;
  const isSigned = opcode === Op.G_SADDSAT || opcode === Op.G_SSUBSAT;
  if (bits < 31) {
    const [wideX, wideY] = [x, y].map((value) => b.resize(value, s32, isSigned ? Op.G_SEXT : Op.G_ZEXT));
    const most = lowMask(bits - Number(isSigned));
    let exact = isAdd ? b.add(wideX, wideY) : b.sub(wideX, wideY);
    if (isSigned || !isAdd) exact = b.withConstant(Op.G_SMAX, exact, isSigned ? ~most : 0);
    return b.resize(isSigned || isAdd ? b.withConstant(Op.G_SMIN, exact, most) : exact, type);
  }
  if (!isSigned) {
    if (type === s32) return isAdd ? b.add(b.binary(Op.G_UMIN, x, b.not(y)), y) : b.sub(b.binary(Op.G_UMAX, x, y), y);
    const [wrapped, carries] = b.pair(isAdd ? Op.G_UADDO : Op.G_USUBO, s1, x, y);
    return b.select(carries, b.constant(type, isAdd ? -1 : 0), wrapped);
  }
  const [wrapped, overflows] = b.pair(isAdd ? Op.G_SADDO : Op.G_SSUBO, s1, x, y);
  return b.select(overflows, b.xor(b.ashr(wrapped, bits - 1), b.bigConstant(type, 1n << BigInt(bits - 1))), wrapped);
}

function legalizePointerMask(b: Rewriter, inst: Inst): Reg {
  const address = b.asInteger(b.operand(inst, 1));
  const cleared = b.resize(b.not(b.operand(inst, 2)), b.fn.type(address), Op.G_ZEXT);
  return b.cast(b.and(address, b.not(cleared)), b.typeAt(inst, 0));
}

export const integerRules: Rewrites = {
  ...forOpcodes([Op.G_ADD, Op.G_SUB], byLanes(legalizeAddition, packs16)),
  ...forOpcodes([Op.G_AND, Op.G_OR, Op.G_XOR], legalizeLogic),
  [Op.G_SELECT]: legalizeSelect,
  [Op.G_MUL]: byLanes(legalizeMultiply, packs16),
  ...forOpcodes([Op.G_UMULH, Op.G_SMULH], byLanes(legalizeMultiplyHigh)),
  [Op.G_ICMP]: byLanes(legalizeCompare),
  [Op.G_SMIN]: byLanes(extremum(Predicate.Slt), packs16),
  [Op.G_SMAX]: byLanes(extremum(Predicate.Sgt), packs16),
  [Op.G_UMIN]: byLanes(extremum(Predicate.Ult), packs16),
  [Op.G_UMAX]: byLanes(extremum(Predicate.Ugt), packs16),
  [Op.G_ABS]: legalizeAbsolute,
  ...forOpcodes([Op.G_UADDO, Op.G_USUBO], byLanes(legalizeUnsignedOverflow)),
  ...forOpcodes([Op.G_SADDO, Op.G_SSUBO], byLanes(legalizeSignedOverflow)),
  ...forOpcodes([Op.G_UMULO, Op.G_SMULO], byLanes(legalizeMultiplyOverflow)),
  ...forOpcodes([Op.G_UADDSAT, Op.G_USUBSAT, Op.G_SADDSAT, Op.G_SSUBSAT], byLanes(legalizeSaturating, packs16)),
  [Op.G_PTR_ADD]: byLanes(legal),
  [Op.G_PTRMASK]: byLanes(legalizePointerMask),
};
