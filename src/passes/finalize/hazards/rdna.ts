/** RDNA interlocks ordinary dependences. These are the gaps in that, most of which no distance closes. */
import { Format, Role, Trait } from "../../../isa/instruction-info.ts";
import type { InstructionSet } from "../../../isa/instruction-sets.ts";
import { AtomicOp } from "../../../isa/memory/access.ts";
import { opcode } from "../../../isa/opcodes.ts";
import { DEPCTR } from "../../../isa/packed-fields.ts";
import { EXEC, File, firstUnit, NO_REG, NULL, overlaps, Unit, VCC, WHOLE } from "../../../isa/registers.ts";
import { describe } from "../../../isa/table.ts";
import type { Target } from "../../../isa/target.ts";
import { Counter, unpackCount } from "../../../isa/wait-counts.ts";
import type { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { S_MOV_B32, V_MOV_B32 } from "../../../mir/moves.ts";
import { type Inst, RegFlag } from "../../../mir/operands.ts";
import { reads, writes } from "../../../mir/physical-operands.ts";
import { isLiteral } from "../../short-encoding.ts";
import {
  type Advance,
  always,
  anyOperands,
  apart,
  type Conflict,
  drain,
  drains,
  ENDED,
  either,
  firstWrites,
  type Hazard,
  inWaitStates,
  isBuffer,
  isMemoryOrExport,
  isSalu,
  isSmem,
  isValu,
  isValuWithScalarResult,
  isVmem,
  isVmemOrLds,
  type Kind,
  named,
  operandOf,
  results,
  sharing,
  sources,
  type Test,
  type Trigger,
  until,
  withTrait,
} from "./hazard.ts";

const GFX11: readonly InstructionSet[] = ["gfx11", "gfx115"];
const FROM_GFX11: readonly InstructionSet[] = [...GFX11, "gfx12"];

const S_WAITCNT = opcode("S_WAITCNT");
const S_WAITCNT_VSCNT = opcode("S_WAITCNT_VSCNT");
const S_WAITCNT_LGKMCNT = opcode("S_WAITCNT_LGKMCNT");
const V_NOP = opcode("V_NOP_e32");

const inWave64 = (target: Target): boolean => target.waveSize === 64;
const overwritesScalar = sharing(sources({ files: File.Scalar }), results());
const feedsVgpr = sharing(results({ files: File.Vector }), sources({ implicit: false }));

const waitsForZero = (fn: MachineFunction, wait: Inst): boolean => fn.reg(wait, 0) === NULL && fn.imm(wait, 1) === 0;

/** Memory instructions have read their sources by the time that any of these issues. */
const followsSourceReads: Test = (fn, inst, info) =>
  isValu(info) || (info.opcode === S_WAITCNT && fn.imm(inst, 0) === 0) || drains(fn, inst, DEPCTR.vmVsrc);

// GFX10

const isIdleScalar = named(/^S_(SETVSKIP|VERSION|WAITCNT_\w+CNT)/);

const followsScalarLoads: Test = (fn, inst, info) => {
  if (info.opcode === S_WAITCNT) return unpackCount(Counter.Lds, fn.imm(inst, 0), fn.target) === 0;
  if (info.opcode === S_WAITCNT_LGKMCNT) return waitsForZero(fn, inst);
  return isSalu(info) && info.format !== Format.Sopp && !isIdleScalar(info);
};

const isLds: Kind = ({ format }) => format === Format.Ds;
const isOneSidedMemory: Kind = (info) => isVmemOrLds(info) && info.format !== Format.Flat;
const followsOtherMemory: Test = (fn, inst, info) =>
  isOneSidedMemory(info) || (info.opcode === S_WAITCNT_VSCNT && waitsForZero(fn, inst));
const areOnOtherSides: Conflict = (fn, first, second) =>
  isLds(describe(fn.opcode(first))) !== isLds(describe(fn.opcode(second)));

/** The distance is 1 once a branch lies between. */
const acrossBranch: Pick<Trigger, "shortfall" | "advance"> = {
  shortfall: ({ fn }, first, second, distance) => (areOnOtherSides(fn, first, second) ? distance : 0),
  advance: (fn, inst, info, distance) =>
    followsOtherMemory(fn, inst, info) ? ENDED : info.traits & Trait.Branch ? 1 : distance,
};

const FLOAT_ATOMICS = [AtomicOp.FAdd, AtomicOp.FMin, AtomicOp.FMax, AtomicOp.FCompareSwap];
const isFloatImageAtomic = named(/^IMAGE_ATOMIC_F/);
const isFloatAtomic: Kind = (info) =>
  isVmem(info) && (FLOAT_ATOMICS.includes(info.row.access?.atomic ?? AtomicOp.None) || isFloatImageAtomic(info));
const isValuOrWait = either(isValu, named(/^S_WAIT(CNT(_\w+CNT)?|_IDLE)$/));
const inThreeWaitStates = inWaitStates(3);

/** Its first word of addresses holds four, after the one in the instruction proper. */
const isLongImage: Kind = ({ format, slot }) => format === Format.Mimg && slot[Role.Srsrc] - slot[Role.Vaddr] > 5;

const isNoOp = named(/^V_NOP_/);

/** The hardware drops a `v_nop` too early for it to count. */
function moveSourceToItself(b: Builder, permute: Inst): void {
  const index = describe(b.fn.opcode(permute)).slot[Role.Src0];
  const reg = b.fn.reg(permute, index);
  const isUndefined = (b.fn.regFlags(permute, index) & RegFlag.Undef) !== 0;
  b.begin(V_MOV_B32).def(reg, WHOLE, isUndefined ? RegFlag.Dead : RegFlag.None);
  b.use(reg, WHOLE, isUndefined ? RegFlag.Undef : RegFlag.Kill).end();
}

// GFX11

const isTranscendental = withTrait(Trait.Transcendental);
const isParameterLoad: Kind = ({ format }) => format === Format.LdsDir;
const touchesResult = sharing(anyOperands({ files: File.Vector }), results());

/** Counts vector instructions in the low bits, and transcendental ones from `TRANSCENDENTAL` up. */
const TRANSCENDENTAL = 16;
const inVectorInstructions =
  (reach: number, transcendentals = reach): Advance =>
  (fn, inst, info, distance) => {
    if (isMemoryOrExport(info) || drains(fn, inst, DEPCTR.vaVdst)) return ENDED;
    if (!isValu(info)) return distance;
    const next = distance + 1 + (isTranscendental(info) ? TRANSCENDENTAL : 0);
    return next % TRANSCENDENTAL < reach && next < transcendentals * TRANSCENDENTAL ? next : ENDED;
  };

const NO_VECTOR_WAIT = 15;

/** Transcendental instructions finish out of turn, so with one about, a count of instructions says nothing. */
const inVectorQueue: Pick<Trigger, "shortfall" | "advance"> = {
  shortfall: ({ fn }, first, second, distance) => {
    if (fn.traits(first) & Trait.Transcendental) return NO_VECTOR_WAIT;
    return touchesResult(fn, first, second) ? NO_VECTOR_WAIT - distance : 0;
  },
  advance: (_fn, _inst, info, distance) => {
    const next = isValu(info) ? distance + 1 : distance;
    return next < NO_VECTOR_WAIT && !isMemoryOrExport(info) ? next : ENDED;
  },
};

function setField(fn: MachineFunction, inst: Inst, role: Role, value: number): void {
  fn.setImm(inst, describe(fn.opcode(inst)).slot[role], value);
}

const followsParameterSources: Test = (fn, inst, info) =>
  followsSourceReads(fn, inst, info) ||
  info.format === Format.Export ||
  (info.slot[Role.WaitForSources] >= 0 && operandOf(fn, inst, Role.WaitForSources) === 0);

const sameResult = sharing(results({ files: File.Vector }), results());
const inEightVectorInstructions = inVectorInstructions(8);
const inThreeVectorInstructions = inVectorInstructions(3);

const EARLIER_SOURCE: Trigger = {
  first: isValu,
  shortfall: ({ fn, origin }, first, second) =>
    feedsVgpr(fn, first, second) && !sameResult(fn, first, origin) ? 1 : 0,
  advance: inThreeVectorInstructions,
};

const EXEC_CHANGE: Trigger = {
  first: isSalu,
  shortfall: (search, first, second, distance) =>
    writes(search.fn, first, EXEC) ? search.from(first, EARLIER_SOURCE, second, distance) : 0,
  advance: inThreeVectorInstructions,
};

function readsTwoVgprs(fn: MachineFunction, inst: Inst): boolean {
  let seen = NO_REG;
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    const reg = fn.reg(inst, index);
    if (!fn.isUse(inst, index) || firstUnit(reg) < Unit.Vgpr0 || reg === seen) continue;
    if (seen !== NO_REG) return true;
    seen = reg;
  }
  return false;
}

const LATER_SOURCE: Trigger = {
  first: isValu,
  shortfall: (search, first, second) => {
    search.origin = first;
    return feedsVgpr(search.fn, first, second) ? search.from(first, EXEC_CHANGE, second) : 0;
  },
  advance: inVectorInstructions(5),
};

const readsMask: Kind = ({ traits, implicitUses, operands, slot, format }) =>
  (traits & Trait.Valu) !== 0 &&
  format !== Format.Vopd &&
  (implicitUses.includes(VCC) || operands[slot[Role.Src2]]?.isLaneMask === true);

const overwritesMask: Conflict = (fn, first, second) => {
  const { slot, implicitUses } = describe(fn.opcode(first));
  return overlaps(implicitUses.includes(VCC) ? VCC : fn.reg(first, slot[Role.Src2]), fn.reg(second, 0));
};

/** A vector instruction that uses the constant bus has waited for the mask to be read. */
const followsMaskRead: Test = (fn, inst, info) => {
  if (!isValu(info)) return drains(fn, inst, DEPCTR.saSdst);
  if (reads(fn, inst, VCC)) return true;
  for (let index = info.defCount; index < info.operands.length; index++) {
    const { role, type } = info.operands[index];
    const unit = firstUnit(fn.reg(inst, index));
    if (fn.isReg(inst, index) && unit < Unit.Vgpr0 && unit >> 1 !== Unit.ExecLo >> 1) return true;
    if (role === Role.Constant || (role >= Role.Src0 && role <= Role.Src2 && isLiteral(fn, inst, index, type))) {
      return true;
    }
  }
  return false;
};

export const RDNA_HAZARDS: readonly Hazard[] = [
  {
    name: "a scalar register that a memory instruction has yet to read is overwritten",
    targets: ["gfx10"],
    first: isVmemOrLds,
    second: (info) => (isSalu(info) || isSmem(info)) && info.defCount > 0,
    ...until(followsSourceReads, overwritesScalar),
    remedy: drain("vmVsrc"),
    evidence: "gfx1010",
  },
  {
    name: "a permute follows a compare that wrote EXEC",
    targets: ["gfx10", ...FROM_GFX11],
    first: named(/^V_CMP/),
    second: named(/^V_PERMLANE/),
    ...until((_fn, _inst, info) => isValu(info) && !isNoOp(info), firstWrites(EXEC)),
    remedy: moveSourceToItself,
    evidence: "gfx1010, gfx1100, gfx1200",
  },
  {
    name: "the vector unit overwrites a register that scalar memory has yet to read",
    targets: ["gfx10"],
    first: isSmem,
    second: isValuWithScalarResult,
    ...until(followsScalarLoads, overwritesScalar),
    remedy: (b) => b.begin(S_MOV_B32).def(NULL).imm(0).end(),
    evidence: "gfx1010",
  },
  {
    name: "the vector unit overwrites EXEC before another unit has read it",
    targets: ["gfx10"],
    first: (info) => !isValu(info),
    second: isValuWithScalarResult,
    shortfall: ({ fn }, first, second) => (reads(fn, first, EXEC) && writes(fn, second, EXEC) ? 1 : 0),
    advance: (fn, inst, info) => (isValuWithScalarResult(info) || drains(fn, inst, DEPCTR.saSdst) ? ENDED : 0),
    remedy: drain("saSdst"),
    evidence: "gfx1010",
  },
  {
    name: "a branch lies between an LDS and a vector memory instruction",
    targets: ["gfx10"],
    first: isOneSidedMemory,
    second: isOneSidedMemory,
    ...acrossBranch,
    remedy: (b) => b.begin(S_WAITCNT_VSCNT).use(NULL, WHOLE, RegFlag.Undef).imm(0).end(),
    evidence: "gfx1010",
  },
  {
    name: "a buffer instruction with bit 1 or 2 of its offset set follows a long image instruction",
    targets: ["gfx10"],
    first: isLongImage,
    second: (info) => isBuffer(info) && info.slot[Role.Offset] >= 0,
    ...apart(1, (fn, _first, second) => (operandOf(fn, second, Role.Offset) & 6) !== 0),
    evidence: "gfx1010",
  },
  {
    name: "s_denorm_mode follows a floating-point atomic",
    targets: ["gfx10", "gfx103"],
    first: isFloatAtomic,
    second: named(/^S_DENORM_MODE$/),
    shortfall: apart(3, always).shortfall,
    advance: (fn, inst, info, distance) => (isValuOrWait(info) ? ENDED : inThreeWaitStates(fn, inst, info, distance)),
    evidence: "gfx1010, gfx1030",
  },
  {
    name: "a parameter load overwrites a register that the vector unit is using",
    targets: FROM_GFX11,
    first: isValu,
    second: isParameterLoad,
    ...inVectorQueue,
    remedy: ({ fn }, load, shortfall) => setField(fn, load, Role.Wait, Math.max(NO_VECTOR_WAIT - shortfall, 0)),
    setsField: true,
    onlyNearest: true,
    evidence: "gfx1100",
  },
  {
    name: "a parameter load overwrites a register that a memory instruction is using",
    targets: FROM_GFX11,
    first: isVmemOrLds,
    second: isParameterLoad,
    ...until(followsParameterSources, touchesResult),
    remedy: (b, load) => {
      if (describe(b.fn.opcode(load)).slot[Role.WaitForSources] < 0) drain("vmVsrc")(b);
      else setField(b.fn, load, Role.WaitForSources, 0);
    },
    evidence: "gfx1100, gfx1200",
  },
  {
    name: "two sources are forwarded from the two sides of a change of EXEC",
    targets: GFX11,
    onlyIf: inWave64,
    // The change of EXEC is the rarest of the three, so it is looked for first.
    first: isSalu,
    isSpecial: true,
    second: isValu,
    shortfall: (search, first, second) =>
      writes(search.fn, first, EXEC) && readsTwoVgprs(search.fn, second)
        ? search.from(second, LATER_SOURCE, second)
        : 0,
    advance: (fn, inst, info, distance) =>
      isSalu(info) && writes(fn, inst, EXEC) ? ENDED : inEightVectorInstructions(fn, inst, info, distance),
    remedy: drain("vaVdst"),
    evidence: "gfx1100",
  },
  {
    name: "a transcendental result is read too soon",
    targets: ["gfx11"],
    first: isTranscendental,
    second: isValu,
    shortfall: ({ fn }, first, second) => (feedsVgpr(fn, first, second) ? 1 : 0),
    advance: inVectorInstructions(6, 2),
    remedy: drain("vaVdst"),
    evidence: "gfx1100",
  },
  {
    name: "a WMMA's result is a factor of the next",
    targets: FROM_GFX11,
    first: withTrait(Trait.Wmma),
    second: withTrait(Trait.Wmma),
    ...until((_fn, _inst, info) => isValu(info), sharing(results(), sources({ implicit: false, addend: false }))),
    remedy: (b) => b.begin(V_NOP).end(),
    evidence: "gfx1100, gfx1200",
  },
  {
    name: "the scalar unit overwrites a lane mask that half of the wave has yet to read",
    targets: GFX11,
    onlyIf: inWave64,
    first: readsMask,
    second: (info) => isSalu(info) && info.slot[Role.Sdst] === 0,
    ...until(followsMaskRead, overwritesMask),
    remedy: (b, write) => drain("saSdst")(b.after(write)),
    evidence: "gfx1100",
  },
];
