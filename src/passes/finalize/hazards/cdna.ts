/** The dependences of CDNA's matrix unit, whose instructions take 2 to 16 *passes*, and of its dot products. */
import { type InstructionInfo, Trait } from "../../../isa/instruction-info.ts";
import type { InstructionSet } from "../../../isa/instruction-sets.ts";
import type { MatrixRow } from "../../../isa/instructions/matrix.ts";
import { EXEC, File, NO_REG, overlaps, type Reg } from "../../../isa/registers.ts";
import { mfmaPasses } from "../../../isa/relations.ts";
import { describe } from "../../../isa/table.ts";
import type { Target } from "../../../isa/target.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import type { Inst } from "../../../mir/operands.ts";
import {
  addendIndex,
  always,
  apart,
  apartBy,
  type Conflict,
  either,
  firstWrites,
  type Hazard,
  inWaitStates,
  isMemoryOrExport,
  isValuWithScalarResult,
  isVmemOrLds,
  type Kind,
  mayBeValu,
  named,
  results,
  sharing,
  sources,
  type Trigger,
  VECTOR_FILES,
  withTrait,
} from "./hazard.ts";

const UNIFIED: readonly InstructionSet[] = ["gfx90a", "gfx940"];

const isMfma = withTrait(Trait.Mfma);
const isDot = withTrait(Trait.Dot);
const isAccumulatorRead = named(/^V_ACCVGPR_READ_/);
const isAccumulatorWrite = named(/^V_ACCVGPR_WRITE_/);
const isAccumulatorMove = either(isAccumulatorRead, isAccumulatorWrite);
const isOrdinaryValu: Kind = (info) => mayBeValu(info) && !isMfma(info);
const isOrdinary = either(isOrdinaryValu, isMemoryOrExport);

const factorType = (info: InstructionInfo): string => (info.row as MatrixRow).shape.left;
const isDoubleMfma: Kind = (info) => isMfma(info) && factorType(info) === "F64";

/** CDNA 3 has a faster pipeline for narrow types. Before it, `F32` takes the same one as they do. */
const isNarrow = (info: InstructionInfo, target: Target): boolean =>
  factorType(info) !== "F64" && !(target.hasDoubleRateMfma && factorType(info) === "F32");

/** Until an MFMA's result can be read or replaced by anything but the addend of another. */
function resultDelay(mfma: InstructionInfo, target: Target): number {
  const passes = mfmaPasses(mfma, target);
  if (isDoubleMfma(mfma)) return passes === 4 ? 6 : 11;
  return passes + (isNarrow(mfma, target) ? 3 : 2);
}

function readDelay(mfma: InstructionInfo, target: Target, reader: InstructionInfo): number {
  if (!isDoubleMfma(mfma) || !isMemoryOrExport(reader)) return resultDelay(mfma, target);
  return mfmaPasses(mfma, target) === 4 ? 9 : 18;
}

/** Until it can be the addend of another that takes exactly the same registers. */
function chainDelay(first: InstructionInfo, target: Target, second: InstructionInfo): number {
  const passes = mfmaPasses(first, target);
  if (isDoubleMfma(first)) return passes === 4 && first.stem === second.stem ? 4 : 0;
  return target.hasDoubleRateMfma && passes === 2 ? 2 : 0;
}

/** Until part of it can be part of an addend. */
function overlapDelay(first: InstructionInfo, target: Target, second: InstructionInfo): number {
  const passes = mfmaPasses(first, target);
  if (isDoubleMfma(first)) return isNarrow(second, target) ? 0 : passes === 4 ? 4 : 9;
  if (!target.hasDoubleRateMfma) return passes + (isDoubleMfma(second) ? 1 : 0);
  if (isNarrow(first, target)) return passes + 1;
  return isNarrow(second, target) ? 0 : passes;
}

/** An inline constant overlaps nothing. */
function addendOf(fn: MachineFunction, mfma: Inst): Reg {
  const index = addendIndex(describe(fn.opcode(mfma)));
  return fn.isReg(mfma, index) ? fn.reg(mfma, index) : NO_REG;
}

const chains: Conflict = (fn, first, second) => fn.reg(first, 0) === addendOf(fn, second);
const overlapsAddend: Conflict = (fn, first, second) =>
  overlaps(fn.reg(first, 0), addendOf(fn, second)) && !chains(fn, first, second);

const vectorResults = results({ files: VECTOR_FILES });
const feeds = sharing(vectorResults, sources({ implicit: false }));
const feedsFactor = sharing(vectorResults, sources({ implicit: false, addend: false }));
const feedsAddend = sharing(vectorResults, sources({ addend: true }));
const feedsVgpr = sharing(results({ files: File.Vector }), sources({ implicit: false }));
const replacesResult = sharing(vectorResults, results({ implicit: false }));
const replacesAddend = sharing(sources({ addend: true }), results({ implicit: false }));

const isSameOpcode: Conflict = (fn, first, second) => fn.opcode(first) === fn.opcode(second);

const FRESH_SOURCE: Trigger = { first: mayBeValu, ...apart(2, feeds) };

export const CDNA_HAZARDS: readonly Hazard[] = [
  {
    name: "the matrix unit follows a vector instruction that wrote EXEC",
    targets: ["gfx908", ...UNIFIED],
    first: isValuWithScalarResult,
    second: either(isMfma, isAccumulatorWrite),
    ...apartBy(4, firstWrites(EXEC), (_, target, second) => (isMfma(second) || !target.hasUnifiedRegisterFile ? 4 : 0)),
    evidence: "gfx908, gfx90a",
  },

  // With a separate file of accumulators
  {
    name: "the matrix unit reads a fresh VGPR",
    targets: ["gfx908"],
    first: mayBeValu,
    second: either(isMfma, isAccumulatorWrite),
    ...apart(2, feedsVgpr),
    evidence: "gfx908",
  },
  {
    name: "an MFMA's result is a factor",
    targets: ["gfx908"],
    first: isMfma,
    second: isMfma,
    ...apart(4, feedsFactor),
    evidence: "gfx908",
  },
  {
    name: "an MFMA's result overlaps an addend",
    targets: ["gfx908"],
    first: isMfma,
    second: isMfma,
    ...apart(2, overlapsAddend),
    evidence: "gfx908",
  },
  {
    name: "an MFMA's result is moved to a VGPR",
    targets: ["gfx908"],
    first: isMfma,
    second: isAccumulatorRead,
    ...apartBy(18, feeds, (mfma, target) => mfmaPasses(mfma, target) + 2),
    evidence: "gfx908",
  },
  {
    name: "an MFMA's result is overwritten",
    targets: ["gfx908"],
    first: isMfma,
    second: isAccumulatorWrite,
    ...apartBy(15, replacesResult, (mfma, target) => mfmaPasses(mfma, target) - 1),
    evidence: "gfx908",
  },
  {
    name: "an MFMA's addend is overwritten",
    targets: ["gfx908"],
    first: isMfma,
    second: isAccumulatorWrite,
    ...apartBy(13, replacesAddend, (mfma, target) => mfmaPasses(mfma, target) - 3),
    evidence: "gfx908",
  },
  {
    name: "a fresh accumulator is used, but not as an addend",
    targets: ["gfx908"],
    first: isAccumulatorWrite,
    second: either(isMfma, isAccumulatorMove),
    ...apart(3, (fn, first, second) =>
      (isSameOpcode(fn, first, second) ? replacesResult : feedsFactor)(fn, first, second),
    ),
    evidence: "gfx908",
  },
  {
    name: "a fresh accumulator is an addend",
    targets: ["gfx908"],
    first: isAccumulatorWrite,
    second: isMfma,
    ...apart(1, feedsAddend),
    evidence: "gfx908",
  },
  {
    name: "memory reads a VGPR that came from an accumulator",
    targets: ["gfx908"],
    first: isAccumulatorRead,
    second: isVmemOrLds,
    ...apart(2, feedsVgpr),
    evidence: "gfx908",
  },
  {
    name: "an accumulator move hides a fresh VGPR from memory's interlock",
    targets: ["gfx908"],
    first: isAccumulatorMove,
    second: isVmemOrLds,
    shortfall: (search, first, second) => search.from(first, FRESH_SOURCE, second, 1),
    advance: inWaitStates(1),
    evidence: "gfx908",
  },

  // With one file
  {
    name: "an MFMA reads a fresh register",
    targets: UNIFIED,
    first: (info) => isOrdinaryValu(info) && !isDot(info),
    second: isMfma,
    ...apart(2, feeds),
    evidence: "gfx90a",
  },
  {
    name: "an MFMA's result is a factor",
    targets: UNIFIED,
    first: isMfma,
    second: isMfma,
    ...apartBy(19, feedsFactor, resultDelay),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "an MFMA's result is an addend",
    targets: UNIFIED,
    first: isMfma,
    second: isMfma,
    ...apartBy(4, chains, chainDelay),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "an MFMA's result overlaps an addend",
    targets: UNIFIED,
    first: isMfma,
    second: isMfma,
    ...apartBy(17, overlapsAddend, overlapDelay),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "an MFMA's result is read by another unit",
    targets: UNIFIED,
    first: isMfma,
    second: isOrdinary,
    ...apartBy(19, feeds, readDelay),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "an MFMA's result is overwritten by another unit",
    targets: UNIFIED,
    first: isMfma,
    second: isOrdinary,
    ...apartBy(19, replacesResult, resultDelay),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "an MFMA's addend is overwritten by another unit",
    targets: UNIFIED,
    first: isMfma,
    second: isOrdinary,
    ...apartBy(15, replacesAddend, (mfma, target) => (isNarrow(mfma, target) ? mfmaPasses(mfma, target) - 1 : 0)),
    evidence: "gfx90a, gfx942",
  },
  {
    name: "a dot product's result is used, other than to go on summing",
    targets: UNIFIED,
    first: isDot,
    second: isOrdinary,
    ...apart(3, (fn, first, second) =>
      isSameOpcode(fn, first, second)
        ? feedsFactor(fn, first, second)
        : feeds(fn, first, second) || replacesResult(fn, first, second),
    ),
    evidence: "gfx90a",
  },
  {
    name: "a double-precision multiply-add follows a double-precision MFMA",
    targets: UNIFIED,
    first: isDoubleMfma,
    second: named(/^V_FMAC?_F64/),
    ...apart(2, always),
    evidence: "gfx90a",
  },
  {
    name: "a double-precision MFMA hides a fresh register from memory's interlock",
    targets: ["gfx90a"],
    first: isDoubleMfma,
    second: isVmemOrLds,
    shortfall: (search, first, second) => search.from(first, FRESH_SOURCE, second, 1),
    advance: inWaitStates(1),
    evidence: "gfx90a",
  },
];
