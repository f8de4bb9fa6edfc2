/** Operations across the lanes of a wave. The hardware moves one word at a time, and has masks of one size. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { type Inst, Kind, Predicate } from "../../mir/operands.ts";
import { immediateOperand, intrinsicName } from "../../mir/queries.ts";
import { s32, scalar, type Type } from "../../mir/types.ts";
import { type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

const PREFIX = "llvm.amdgcn.";

/** By intrinsic: the arguments that hold the data it moves. */
const DATA_ARGUMENTS: Readonly<Record<string, readonly number[]>> = {
  readfirstlane: [0],
  readlane: [0],
  writelane: [0, 2],
  permlane64: [0],
  permlane16: [0, 1],
  permlanex16: [0, 1],
  "mov.dpp": [0],
  "mov.dpp8": [0],
  "update.dpp": [0, 1],
};

const FIRST_ARGUMENT = 2;

function moveByWords(b: Rewriter, inst: Inst, data: readonly number[]): Reg {
  const { fn } = b;
  const words = data.map((argument) => b.words(fn.reg(inst, FIRST_ARGUMENT + argument)));
  const results = words[0].map((_, word) => {
    b.define(Op.G_INTRINSIC_CONVERGENT, s32);
    for (let index = 1; index < fn.operandCount(inst); index++) {
      const position = data.indexOf(index - FIRST_ARGUMENT);
      if (position < 0) b.from(inst, index);
      else b.use(words[position][word]);
    }
    return b.value();
  });
  return b.fromWords(b.typeAt(inst, 0), results);
}

function ballot(b: Rewriter, condition: Reg, type: Type): Reg {
  b.define(Op.G_INTRINSIC_CONVERGENT, scalar(b.fn.target.waveSize)).named(Kind.Intrinsic, `${PREFIX}ballot`);
  return b.resize(b.use(condition).value(), type, Op.G_ZEXT);
}

function ballotOfComparison(b: Rewriter, inst: Inst, first: Predicate, last: Predicate): Reg {
  const predicate = immediateOperand(b.fn, inst, FIRST_ARGUMENT + 2);
  if (predicate < first || predicate > last) return b.undef(b.typeAt(inst, 0));
  const condition = b.compare(predicate, b.operand(inst, FIRST_ARGUMENT), b.operand(inst, FIRST_ARGUMENT + 1));
  return ballot(b, condition, b.typeAt(inst, 0));
}

function legalizeWaveOperation(b: Rewriter, inst: Inst): Reg {
  const name = intrinsicName(b.fn, inst).slice(PREFIX.length);
  const type = b.typeAt(inst, 0);
  if (name === "icmp") return ballotOfComparison(b, inst, Predicate.Eq, Predicate.Sle);
  if (name === "fcmp") return ballotOfComparison(b, inst, Predicate.False, Predicate.True);
  if (name === "ballot" && type !== scalar(b.fn.target.waveSize))
    return ballot(b, b.operand(inst, FIRST_ARGUMENT), type);
  return Object.hasOwn(DATA_ARGUMENTS, name) && type !== s32 ? moveByWords(b, inst, DATA_ARGUMENTS[name]) : UNCHANGED;
}

export const waveRules: Rewrites = { [Op.G_INTRINSIC_CONVERGENT]: legalizeWaveOperation };
