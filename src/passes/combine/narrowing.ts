/** 64-bit arithmetic takes two instructions or more. Where 32 bits are known to do, it becomes 32-bit arithmetic. */
import { Op, type Opcode } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, InstFlag, NO_INST } from "../../mir/operands.ts";
import { unsignedPredicate } from "../../mir/predicates.ts";
import { s32, s64 } from "../../mir/types.ts";
import { forOpcodes, type Rewriter, type Rewrites, replaceResults, UNCHANGED } from "../rewrite.ts";

const lowWord = (b: Rewriter, reg: Reg): Reg => b.resize(reg, s32);

/** The low word of a sum, a product or a logical operation depends only on its operands' low words. */
const LOW_WORD_OPERATIONS: readonly Op[] = [Op.G_ADD, Op.G_SUB, Op.G_MUL, Op.G_AND, Op.G_OR, Op.G_XOR, Op.G_SHL];

/** If one of these is known to fit a word, so are its operands. */
const GROWING_OPERATIONS: readonly Opcode[] = [Op.G_ADD, Op.G_MUL, Op.G_SHL];

function onLowWords(b: Rewriter, inst: Inst, flags: InstFlag): Reg {
  const opcode = b.fn.opcode(inst) as Op;
  if (opcode === Op.G_SHL && ((b.constantAt(inst, 2) ?? -1) & ~31) !== 0) return UNCHANGED;
  return b.binary(opcode, lowWord(b, b.operand(inst, 1)), lowWord(b, b.operand(inst, 2)), flags);
}

function narrowResult(b: Rewriter, inst: Inst): Reg {
  const result = b.operand(inst, 0);
  if (b.fn.type(result) !== s64 || b.known.unsignedBits(result) > 32) return UNCHANGED;
  const narrow = onLowWords(
    b,
    inst,
    GROWING_OPERATIONS.includes(b.fn.opcode(inst)) ? InstFlag.NoUnsignedWrap : b.fn.flags(inst) & InstFlag.Disjoint,
  );
  return narrow && b.resize(narrow, s64, Op.G_ZEXT);
}

function narrowSource(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const source = fn.reg(inst, 1);
  if (fn.type(source) !== s64 || b.typeAt(inst, 0) !== s32) return UNCHANGED;
  const def = fn.definition(source);
  const opcode = fn.opcode(def) as Op;
  if (!fn.hasOneUse(source)) return UNCHANGED;
  if (LOW_WORD_OPERATIONS.includes(opcode)) return onLowWords(b, def, InstFlag.None);
  if (opcode === Op.G_AMDGPU_UMUL_WIDE || opcode === Op.G_AMDGPU_SMUL_WIDE)
    return b.mul(fn.reg(def, 1), fn.reg(def, 2));
  const count = opcode === Op.G_LSHR || opcode === Op.G_ASHR ? b.constantAt(def, 2) : undefined;
  if (count === undefined || count <= 0 || count >= 32) return UNCHANGED;
  const [low, high] = b.words(fn.reg(def, 1));
  return b.ternary(Op.G_FSHR, high, low, b.constant(s32, count));
}

/** A split of which one word is unused needs only the other. */
function narrowSplit(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  if (fn.operandCount(inst) !== 3 || b.typeAt(inst, 2) !== s64 || !fn.hasOneUse(fn.reg(inst, 2))) return UNCHANGED;
  const unsigned = b.inner(inst, 2, Op.G_AMDGPU_UMUL_WIDE);
  const product = unsigned || b.inner(inst, 2, Op.G_AMDGPU_SMUL_WIDE);
  const needsLow = !fn.isUnused(fn.reg(inst, 0));
  if (product === NO_INST || (needsLow && !fn.isUnused(fn.reg(inst, 1)))) return UNCHANGED;
  const opcode = needsLow ? Op.G_MUL : unsigned ? Op.G_UMULH : Op.G_SMULH;
  const word = b.binary(opcode, fn.reg(product, 1), fn.reg(product, 2));
  return replaceResults(fn, inst, [word, word]);
}

/** Extending both operands in the same way keeps their order, signed or not; except that zeros make it unsigned. */
function narrowCompare(b: Rewriter, inst: Inst): Reg {
  const { fn, known } = b;
  const x = fn.reg(inst, 2);
  const y = fn.reg(inst, 3);
  if (fn.type(x) !== s64) return UNCHANGED;
  const areUnsigned = known.unsignedBits(x) <= 32 && known.unsignedBits(y) <= 32;
  if (!areUnsigned && (known.signedBits(x) > 32 || known.signedBits(y) > 32)) return UNCHANGED;
  return b.compare(areUnsigned ? unsignedPredicate(fn.imm(inst, 1)) : fn.imm(inst, 1), lowWord(b, x), lowWord(b, y));
}

function narrowRightShift(b: Rewriter, inst: Inst): Reg {
  const x = b.operand(inst, 1);
  const count = b.constantAt(inst, 2);
  if (b.fn.type(x) !== s64 || count === undefined || (count & ~31) !== 0 || b.known.unsignedBits(x) > 32)
    return UNCHANGED;
  return b.resize(b.lshr(lowWord(b, x), count), s64, Op.G_ZEXT);
}

export const narrowings: Rewrites = {
  ...forOpcodes(LOW_WORD_OPERATIONS, narrowResult),
  [Op.G_LSHR]: narrowRightShift,
  [Op.G_TRUNC]: narrowSource,
  [Op.G_UNMERGE_VALUES]: narrowSplit,
  [Op.G_ICMP]: narrowCompare,
};
