/** The steps by which an operation on an illegal type becomes operations on better ones. */
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { Inst } from "../../mir/operands.ts";
import { InstFlag } from "../../mir/operands.ts";
import { bitsOf, elementOf, isVector, laneCount, s16, s32, scalar, type Type, vector } from "../../mir/types.ts";
import { type Rewrite, type Rewriter, replaceResults, UNCHANGED } from "../rewrite.ts";

/** Whether the processor does the operation on two lanes of this type at once. */
export type Packing = (target: Target, element: Type) => boolean;

export const packs16: Packing = (target, element) => element === s16 && target.hasPackedMath;
export const packs16And32: Packing = (target, element) =>
  packs16(target, element) || (element === s32 && target.hasPackedFloat32);

/** Splits an operation on vectors into lanes, or into pairs where `packing` allows, and gives scalars to `rewrite`. */
export function byLanes(rewrite: Rewrite, packing?: Packing): Rewrite {
  return (b, inst) => {
    const type = b.typeAt(inst, 0);
    if (!isVector(type)) return rewrite(b, inst);
    const isPacked = packing?.(b.fn.target, elementOf(type)) === true;
    return isPacked && laneCount(type) === 2 ? UNCHANGED : splitLanes(b, inst, isPacked ? 2 : 1);
  };
}

export const legal: Rewrite = () => UNCHANGED;

/** Repeats `inst` on each run of `width` lanes. Operands that are not vectors go to every copy. */
export function splitLanes(b: Rewriter, inst: Inst, width: number): Reg {
  const { fn } = b;
  const defCount = fn.defCount(inst);
  const lanes = laneCount(b.typeAt(inst, 0));
  const sources: (Reg[] | undefined)[] = [];
  for (let index = defCount; index < fn.operandCount(inst); index++) {
    const isSplit = fn.isReg(inst, index) && isVector(b.typeAt(inst, index));
    sources.push(isSplit ? runsOf(b, fn.reg(inst, index), width) : undefined);
  }
  const results: Reg[][] = Array.from({ length: defCount }, () => []);
  for (let run = 0; run * width < lanes; run++) {
    b.begin(fn.opcode(inst)).flags(fn.flags(inst));
    for (let index = 0; index < defCount; index++) {
      const result = fn.newReg(vector(Math.min(width, lanes - run * width), elementOf(b.typeAt(inst, index))));
      results[index].push(result);
      b.def(result);
    }
    for (let index = 0; index < sources.length; index++) {
      const runs = sources[index];
      if (runs) b.use(runs[run]);
      else b.from(inst, defCount + index);
    }
    b.end();
  }
  return replaceResults(
    fn,
    inst,
    results.map((runs, index) => joinRuns(b, b.typeAt(inst, index), runs)),
  );
}

/** The vector's lanes, `width` at a time. The last run may be shorter. */
export function runsOf(b: Rewriter, source: Reg, width: number): Reg[] {
  const type = b.fn.type(source);
  if (laneCount(type) % width === 0) return b.split(source, vector(width, elementOf(type)));
  const lanes = b.lanes(source);
  return Array.from({ length: Math.ceil(lanes.length / width) }, (_, run) => {
    const group = lanes.slice(run * width, (run + 1) * width);
    return b.merge(vector(group.length, elementOf(type)), group);
  });
}

/** The inverse of `runsOf`. */
export function joinRuns(b: Rewriter, type: Type, runs: readonly Reg[]): Reg {
  const isEven = b.fn.type(runs[0]) === b.fn.type(runs[runs.length - 1]);
  return b.merge(type, isEven ? runs : runs.flatMap((run) => b.lanes(run)));
}

/** Repeats `inst` at another type, with `convert` applied to the operands that have the type of operand `model`. */
export function retyped(b: Rewriter, inst: Inst, model: number, result: Type, convert: (source: Reg) => Reg): Reg {
  const { fn } = b;
  const from = b.typeAt(inst, model);
  const promises = InstFlag.NoSignedWrap | InstFlag.NoUnsignedWrap | InstFlag.Disjoint;
  b.define(fn.opcode(inst) as Op, result).flags(fn.flags(inst) & ~promises);
  for (let index = 1; index < fn.operandCount(inst); index++) {
    if (fn.isReg(inst, index) && b.typeAt(inst, index) === from) b.use(convert(fn.reg(inst, index)));
    else b.from(inst, index);
  }
  return b.value();
}

/** The next integer type that is a whole number of registers. */
export const wholeWords = (type: Type): Type => scalar((bitsOf(type) + 31) & ~31);

/** Does an integer operation at a wider type, and truncates the result. */
export function widen(b: Rewriter, inst: Inst, extension: Op, wide: Type = wholeWords(b.typeAt(inst, 0))): Reg {
  return b.resize(
    retyped(b, inst, 0, wide, (source) => b.resize(source, wide, extension)),
    b.typeAt(inst, 0),
  );
}

/** Does a `half` operation in a wider format, and rounds the result. */
export function promote(b: Rewriter, inst: Inst, wide: Type = s32): Reg {
  return b.convert(
    Op.G_FPTRUNC,
    s16,
    retyped(b, inst, 0, wide, (source) => b.convert(Op.G_FPEXT, wide, source)),
  );
}

/** Whether the processor computes on this type as it is: 32 bits, or 16 from GFX8. */
export const isNativeWord = (b: Rewriter, type: Type): boolean =>
  type === s32 || (type === s16 && b.fn.target.has16BitInstructions);
