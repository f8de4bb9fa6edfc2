/** LLVM's spellings of registers, classes, flags and the like. The reader and the printer share them. */
import {
  classDwords,
  commonClass,
  isSubclass,
  NO_CLASS,
  type RegClass,
  scalarClass,
  sgprClass,
  sourceClass,
  TUPLE_DWORDS,
  vectorClass,
  withoutExec,
  withoutExecHi,
  withoutHighVgprs,
  withoutM0,
} from "../../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  firstUnit,
  NO_REG,
  physical,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  subReg,
  Unit,
} from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Access } from "../memory.ts";
import { InstFlag, Predicate, RegFlag } from "../operands.ts";

/** Bits with their words, in the order of printing. */
export type FlagNames<Flag> = readonly (readonly [flag: Flag, word: string])[];

export const INST_FLAGS: FlagNames<InstFlag> = [
  [InstFlag.FrameSetup, "frame-setup"],
  [InstFlag.FrameDestroy, "frame-destroy"],
  [InstFlag.NoNaNs, "nnan"],
  [InstFlag.NoInfs, "ninf"],
  [InstFlag.NoSignedZeros, "nsz"],
  [InstFlag.AllowReciprocal, "arcp"],
  [InstFlag.AllowContract, "contract"],
  [InstFlag.ApproximateFunctions, "afn"],
  [InstFlag.AllowReassociation, "reassoc"],
  [InstFlag.NoUnsignedWrap, "nuw"],
  [InstFlag.NoSignedWrap, "nsw"],
  [InstFlag.Exact, "exact"],
  [InstFlag.NoFpException, "nofpexcept"],
  [InstFlag.Unpredictable, "unpredictable"],
  [InstFlag.NonNegative, "nneg"],
  [InstFlag.Disjoint, "disjoint"],
];

/** Those that follow `implicit`, `implicit-def` or `def`. */
export const REG_FLAGS: FlagNames<RegFlag> = [
  [RegFlag.Internal, "internal"],
  [RegFlag.Dead, "dead"],
  [RegFlag.Kill, "killed"],
  [RegFlag.Undef, "undef"],
  [RegFlag.EarlyClobber, "early-clobber"],
  [RegFlag.Renamable, "renamable"],
];

export const ACCESS_FLAGS: FlagNames<Access> = [
  [Access.Volatile, "volatile"],
  [Access.NonTemporal, "non-temporal"],
  [Access.Dereferenceable, "dereferenceable"],
  [Access.Invariant, "invariant"],
  [Access.NoClobber, '"amdgpu-noclobber"'],
  [Access.LastUse, '"amdgpu-last-use"'],
  [Access.Load, "load"],
  [Access.Store, "store"],
];

/** Each word is followed by a space. */
export function flagWords<Flag extends number>(names: FlagNames<Flag>, flags: Flag): string {
  let text = "";
  for (const [flag, word] of names) if (flags & flag) text += `${word} `;
  return text;
}

/** By `Bank`, `AtomicOrdering` and `Relocation`. */
export const BANKS: readonly string[] = ["_", "sgpr", "vgpr", "vcc", "agpr"];
export const ORDERINGS: readonly string[] = ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
export const RELOCATIONS: readonly string[] = [
  "",
  "amdgpu-gotprel",
  "amdgpu-gotprel32-lo",
  "amdgpu-gotprel32-hi",
  "amdgpu-rel32-lo",
  "amdgpu-rel32-hi",
  "amdgpu-abs32-lo",
  "amdgpu-abs32-hi",
];

/** From `Predicate.False` and from `Predicate.Eq`. */
export const FLOAT_PREDICATES: readonly string[] =
  "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(" ");
export const INTEGER_PREDICATES: readonly string[] = "eq ne ugt uge ult ule sgt sge slt sle".split(" ");

export function predicateName(predicate: Predicate): string {
  return predicate < Predicate.Eq
    ? `floatpred(${FLOAT_PREDICATES[predicate]})`
    : `intpred(${INTEGER_PREDICATES[predicate - Predicate.Eq]})`;
}

// Names from IR

const decoder = new TextDecoder();

/** The inverse of `printName`. */
export function unquoted(text: string): string {
  if (text[0] !== '"') return text;
  return text.slice(1, -1).replace(/\\\\|(?:\\[\da-f]{2})+/gi, (run) => {
    if (run === "\\\\") return "\\";
    return decoder.decode(Uint8Array.from(run.slice(1).split("\\"), (hex) => Number.parseInt(hex, 16)));
  });
}

// Registers

const NUMBERED: readonly (readonly [prefix: string, first: Unit, count: number])[] = [
  ["sgpr", Unit.Sgpr0, Unit.VccLo],
  ["vgpr", Unit.Vgpr0, 256],
  ["agpr", Unit.Agpr0, 256],
  ["ttmp", Unit.Ttmp0, 16],
];

const PAIRS = {
  vcc: Unit.VccLo,
  exec: Unit.ExecLo,
  flat_scr: Unit.FlatScratchLo,
  xnack_mask: Unit.XnackMaskLo,
  tba: Unit.TbaLo,
  tma: Unit.TmaLo,
  src_shared_base: Unit.SharedBase,
  src_shared_limit: Unit.SharedLimit,
  src_private_base: Unit.PrivateBase,
  src_private_limit: Unit.PrivateLimit,
};

let specials: Map<string, Reg> | undefined;

function specialRegisters(): Map<string, Reg> {
  specials ??= new Map([
    ...Object.entries(PAIRS).flatMap(([name, unit]): [string, Reg][] => [
      [name, physical(unit, 2)],
      [`${name}_lo`, physical(unit)],
      [`${name}_hi`, physical(unit + 1)],
    ]),
    ["noreg", NO_REG],
    ["m0", physical(Unit.M0)],
    ["scc", physical(Unit.Scc)],
    ["mode", physical(Unit.Mode)],
    ["sgpr_null", physical(Unit.Null)],
    ["sgpr_null64", physical(Unit.Null, 2)],
    ["src_pops_exiting_wave_id", physical(Unit.PopsExitingWaveId)],
    ["src_vccz", physical(Unit.Vccz)],
    ["src_execz", physical(Unit.Execz)],
    ["src_scc", physical(Unit.SrcScc)],
    ["lds_direct", physical(Unit.LdsDirect)],
    ["sp_reg", physical(Unit.StackPointer)],
    ["fp_reg", physical(Unit.FramePointer)],
    ["private_rsrc_reg", physical(Unit.ScratchDescriptor, 4)],
  ]);
  return specials;
}

const run = (prefix: string, first: number, count: number): string =>
  Array.from({ length: count }, (_, index) => prefix + (first + index)).join("_");

/** Without the `$`. */
export function physicalName(reg: Reg): string {
  const unit = firstUnit(reg);
  for (const [prefix, first, count] of NUMBERED) {
    if (reg !== NO_REG && unit >= first && unit < first + count) return run(prefix, unit - first, dwordsOf(reg));
  }
  for (const [name, special] of specialRegisters()) if (special === reg) return name;
  return run("unit", unit, dwordsOf(reg));
}

export function findPhysical(name: string): Reg | undefined {
  const file = NUMBERED.find(([prefix]) => name.startsWith(prefix));
  const index = Number.parseInt(name.slice(4), 10);
  if (!file || Number.isNaN(index)) return specialRegisters().get(name);
  const [prefix, first, count] = file;
  const dwords = name.split("_").length;
  const exists = index + dwords <= count && TUPLE_DWORDS.includes(dwords) && name === run(prefix, index, dwords);
  return exists ? physical(first + index, dwords) : undefined;
}

/**
 * Passes deal in whole 32-bit registers. An operand that names half of a physical one has the whole register,
 * with one of these in place of a subregister index so that it prints as it was read.
 */
export const LOW_HALF: SubReg = subReg(1, 0);
export const HIGH_HALF: SubReg = subReg(2, 0);

export function subRegName(sub: SubReg): string {
  if (subDwords(sub) === 0) return sub === LOW_HALF ? "lo16" : "hi16";
  return run("sub", subOffset(sub), subDwords(sub));
}

export function findSubReg(name: string): SubReg | undefined {
  const offset = Number.parseInt(name.slice(3), 10);
  const dwords = name.split("_").length;
  return offset + dwords <= 32 && name === run("sub", offset, dwords) ? subReg(offset, dwords) : undefined;
}

// Register classes

let classes: Map<string, RegClass> | undefined;

/** Spelt as LLVM's verifier spells them; MIR has them in lower case. Where two are one class here, the first prints. */
function namedClasses(): Map<string, RegClass> {
  if (classes) return classes;
  const scalar32 = scalarClass(1);
  classes = new Map([
    ["VGPR_32", vectorClass(1)],
    ["AGPR_32", vectorClass(1, false, File.Accumulator)],
    ["VGPR_32_Lo128", withoutHighVgprs(vectorClass(1))],
    ["SReg_32_XM0", withoutM0(scalar32)],
    ["SReg_32_XEXEC", withoutExec(scalar32)],
    ["SReg_32_XEXEC_HI", withoutExecHi(scalar32)],
    ["SReg_32_XM0_XEXEC", withoutM0(withoutExec(scalar32))],
    ["SReg_64_XEXEC", withoutExec(scalarClass(2))],
    ["VS_32", sourceClass(1)],
    ["VS_32_Lo128", withoutHighVgprs(sourceClass(1))],
    ["VS_64", sourceClass(2)],
  ]);
  const vectorFiles = { VReg: File.Vector, AReg: File.Accumulator, AV: File.Vector | File.Accumulator };
  for (const dwords of TUPLE_DWORDS) {
    const bits = dwords * 32;
    classes.set(`SGPR_${bits}`, sgprClass(dwords)).set(`SReg_${bits}`, scalarClass(dwords));
    for (const [prefix, files] of Object.entries(vectorFiles)) {
      classes.set(`${prefix}_${bits}`, vectorClass(dwords, false, files));
      if (dwords > 1) classes.set(`${prefix}_${bits}_Align2`, vectorClass(dwords, true, files));
    }
  }
  return classes.set("CCR_SGPR_64", sgprClass(2)).set("Gfx_CCR_SGPR_64", sgprClass(2));
}

const classNames = new Map<RegClass, string>();

/** A class that LLVM lacks takes the name of its largest part that LLVM has. */
export function className(regClass: RegClass): string {
  let best = classNames.get(regClass);
  if (best !== undefined) return best;
  let largest: RegClass | undefined;
  best = `Unknown_${classDwords(regClass) * 32}`;
  for (const [name, named] of namedClasses()) {
    if (!isSubclass(named, regClass) || named === largest) continue;
    if (largest === undefined || named === regClass || isSubclass(largest, named)) [best, largest] = [name, named];
  }
  classNames.set(regClass, best);
  return best;
}

export function findClass(name: string, target: Target): RegClass | undefined {
  if (name.includes("_and_")) {
    const parts = name.split("_and_").map((part) => findClass(part, target) ?? NO_CLASS);
    return parts.reduce(commonClass) || undefined;
  }
  if (name === "sreg_1") return scalarClass(target.waveSize / 32);
  if (name === "sreg_1_xexec") return withoutExec(scalarClass(target.waveSize / 32));
  for (const [spelling, regClass] of namedClasses()) if (spelling.toLowerCase() === name) return regClass;
  return undefined;
}
