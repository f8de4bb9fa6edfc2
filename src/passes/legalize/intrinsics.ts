/** The target's arithmetic intrinsics, where no one instruction does them. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import { type Inst, Predicate } from "../../mir/operands.ts";
import { intrinsicName, operandRegs } from "../../mir/queries.ts";
import { s32, s64 } from "../../mir/types.ts";
import { Floats } from "../float-builder.ts";
import { type Rewrite, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";

const LARGEST_FLOAT = 2 ** 128 - 2 ** 104;

function clampedRoot(b: Rewriter, inst: Inst): Reg {
  if (opcodeFor("V_RSQ_CLAMP_F32", b.fn.target)) return UNCHANGED;
  const f = new Floats(b, b.typeAt(inst, 0));
  if (f.type !== s32 && f.type !== s64) return UNCHANGED;
  const largest = f.type === s64 ? Number.MAX_VALUE : LARGEST_FLOAT;
  const below = b.binary(Op.G_FMINNUM, f.hardware("rsq", b.operand(inst, 2)), f.of(largest));
  return b.binary(Op.G_FMAXNUM, below, f.of(-largest));
}

/** The reciprocal of a huge divisor would be flushed, so that is scaled down first. */
function fastQuotient(b: Rewriter, inst: Inst): Reg {
  const [x, y] = operandRegs(b.fn, inst, 2);
  const f = new Floats(b, s32);
  const scale = f.either(f.is(f.abs(y), Predicate.Ogt, 2 ** 96), 2 ** -32, 1);
  return f.mul(scale, f.mul(x, f.hardware("rcp", f.mul(y, scale))));
}

/** Bits above the source's top are copies of its sign, or zeros. A width of 0 gives 0. */
const wideField =
  (shiftRight: Op): Rewrite =>
  (b, inst) => {
    if (b.typeAt(inst, 0) !== s64) return UNCHANGED;
    const [x, offset, width] = operandRegs(b.fn, inst, 2);
    const excess = b.withConstant(Op.G_AND, b.sub(b.constant(s32, 0), width), 63);
    const shifted = b.binary(shiftRight, x, b.withConstant(Op.G_AND, offset, 63));
    const field = b.binary(shiftRight, b.binary(Op.G_SHL, shifted, excess), excess);
    return b.select(b.compareWith(Predicate.Eq, width, 0), b.constant(s64, 0), field);
  };

const EXPANSIONS: ReadonlyMap<string, Rewrite> = new Map([
  ["llvm.amdgcn.rsq.clamp", clampedRoot],
  ["llvm.amdgcn.fdiv.fast", fastQuotient],
  ["llvm.amdgcn.ubfe", wideField(Op.G_LSHR)],
  ["llvm.amdgcn.sbfe", wideField(Op.G_ASHR)],
]);

export const intrinsicExpansions: Rewrites = {
  [Op.G_INTRINSIC]: (b, inst) => EXPANSIONS.get(intrinsicName(b.fn, inst))?.(b, inst) ?? UNCHANGED,
};
