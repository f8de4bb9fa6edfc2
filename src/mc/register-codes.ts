/** Registers' names in assembly, and the numbers by which each processor's encodings know them. */
import { classContains, classDwords, classFiles, type RegClass } from "../isa/register-classes.ts";
import { dwordsOf, File, firstUnit, hasAnyWidth, NO_REG, physical, type Reg, Unit } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";

/** A VGPR's code is its unit. An AGPR's is the VGPR's with this bit set, which encodings hold apart. */
export const ACCUMULATOR_BIT = 9;

/** Registers with a name for the pair, and `_lo` and `_hi` for its halves. */
const PAIRS: Readonly<Record<string, Unit>> = {
  vcc: Unit.VccLo,
  exec: Unit.ExecLo,
  flat_scratch: Unit.FlatScratchLo,
  xnack_mask: Unit.XnackMaskLo,
  tba: Unit.TbaLo,
  tma: Unit.TmaLo,
};

/** Registers with one name at either width. `src_` may be left out. */
const SINGLES: Readonly<Record<string, Unit>> = {
  m0: Unit.M0,
  null: Unit.Null,
  src_shared_base: Unit.SharedBase,
  src_shared_limit: Unit.SharedLimit,
  src_private_base: Unit.PrivateBase,
  src_private_limit: Unit.PrivateLimit,
  src_pops_exiting_wave_id: Unit.PopsExitingWaveId,
  src_vccz: Unit.Vccz,
  src_execz: Unit.Execz,
  src_scc: Unit.SrcScc,
  src_lds_direct: Unit.LdsDirect,
};

/** As `classContains`, with the operands that only machine code has. */
export function fitsClass(regClass: RegClass, reg: Reg): boolean {
  const unit = firstUnit(reg);
  if (unit === Unit.LdsDirect) return classFiles(regClass) !== File.Scalar && classDwords(regClass) === 1;
  if (!hasAnyWidth(unit)) return classContains(regClass, reg);
  return classDwords(regClass) <= 2 && classContains(regClass, physical(Unit.Null, classDwords(regClass)));
}

let namedRegisters: Map<string, Reg> | undefined;

/** The registers that have no number, each under its printed name first. */
export function specialRegisters(): ReadonlyMap<string, Reg> {
  if (namedRegisters) return namedRegisters;
  namedRegisters = new Map();
  for (const [name, unit] of Object.entries(PAIRS)) {
    namedRegisters.set(name, physical(unit, 2)).set(`${name}_lo`, physical(unit));
    namedRegisters.set(`${name}_hi`, physical(unit + 1));
  }
  for (const [name, unit] of Object.entries(SINGLES)) {
    namedRegisters.set(name, physical(unit)).set(name.replace("src_", ""), physical(unit));
  }
  return namedRegisters;
}

const namesByWidth: (string | undefined)[][] = [];

export function registerName(reg: Reg): string {
  namesByWidth[dwordsOf(reg)] ??= new Array(Unit.Count).fill(undefined);
  const names = namesByWidth[dwordsOf(reg)];
  names[firstUnit(reg)] ??= spell(reg);
  return names[firstUnit(reg)] as string;
}

function spell(reg: Reg): string {
  const unit = firstUnit(reg);
  const numbered = (prefix: string, index: number): string =>
    dwordsOf(reg) === 1 ? `${prefix}${index}` : `${prefix}[${index}:${index + dwordsOf(reg) - 1}]`;
  if (unit >= Unit.Agpr0) return numbered("a", unit - Unit.Agpr0);
  if (unit >= Unit.Vgpr0) return numbered("v", unit - Unit.Vgpr0);
  if (unit < Unit.VccLo) return numbered("s", unit);
  if (unit >= Unit.Ttmp0 && unit < Unit.M0) return numbered("ttmp", unit - Unit.Ttmp0);
  const named = hasAnyWidth(unit) ? physical(unit) : reg;
  for (const [name, special] of specialRegisters()) if (special === named) return name;
  throw new Error(`assembly has no name for the register at unit ${unit}`);
}

/** One processor's operand codes. */
export class RegisterCodes {
  private readonly codes = new Int16Array(Unit.Count).fill(-1);
  private readonly units = new Int16Array(1024).fill(-1);

  constructor(target: Target) {
    const { generation } = target;
    this.assign(Unit.Sgpr0, 0, target.addressableSgprs);
    this.assign(Unit.VccLo, 106, 2);
    this.assign(Unit.ExecLo, 126, 2);
    this.assign(Unit.M0, generation >= 11 ? 125 : 124);
    if (target.hasNullRegister) this.assign(Unit.Null, generation >= 11 ? 124 : 125);
    if (target.hasFlat && generation < 10) this.assign(Unit.FlatScratchLo, target.addressableSgprs, 2);
    if (target.supportsXnack && generation < 10) this.assign(Unit.XnackMaskLo, 104, 2);
    if (generation < 9) {
      this.assign(Unit.TbaLo, 108, 4);
      this.assign(Unit.Ttmp0, 112, 12);
    } else {
      this.assign(Unit.Ttmp0, 108, 16);
      for (let i = 0; i < (generation < 11 ? 5 : 4); i++) this.assign(Unit.SharedBase + 2 * i, 235 + i);
    }
    if (generation < 11) this.assign(Unit.Vccz, 251, 2);
    this.assign(Unit.SrcScc, 253);
    if (generation < 11 && !target.hasUnifiedRegisterFile) this.assign(Unit.LdsDirect, 254);
    this.assign(Unit.Vgpr0, 256, 256);
    if (target.hasAgprs) this.assign(Unit.Agpr0, 256 | (1 << ACCUMULATOR_BIT), 256);
  }

  /** -1 if the processor lacks the register. */
  codeOf(reg: Reg): number {
    const unit = firstUnit(reg);
    const last = hasAnyWidth(unit) ? unit : unit + dwordsOf(reg) - 1;
    return this.codes[last] - this.codes[unit] === last - unit ? this.codes[unit] : -1;
  }

  /** `NO_REG` if no register of that width has the code. */
  registerOf(code: number, dwords: number): Reg {
    const unit = this.units[code];
    if (unit < 0) return NO_REG;
    const reg = physical(unit, dwords);
    const last = unit + dwords - 1;
    if (unit < Unit.Vgpr0 && dwords > 1 && !hasAnyWidth(unit)) {
      const isNumbered = last < Unit.VccLo || (unit >= Unit.Ttmp0 && last < Unit.M0);
      if (!isNumbered && (dwords > 2 || unit % 2 !== 0 || unit === Unit.M0 || unit === Unit.LdsDirect)) return NO_REG;
    }
    return this.codeOf(reg) < 0 ? NO_REG : reg;
  }

  private assign(unit: number, code: number, count = 1): void {
    for (let i = 0; i < count; i++) {
      this.codes[unit + i] = code + i;
      this.units[code + i] = unit + i;
    }
  }
}
