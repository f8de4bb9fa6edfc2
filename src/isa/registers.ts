/**
 * Registers as integers.
 *
 * A virtual register is positive, and indexes its function's tables. A physical register is negative:
 * a run of 32-bit *units*, stored as `-(firstUnit + (dwords << 10))`. Two physical registers overlap
 * exactly when their runs do. Zero is "no register".
 */
export type Reg = number & { readonly brand: "Reg" };

export const NO_REG = 0 as Reg;

/** Unit numbers. Below `Vgpr0` they follow GFX10's operand codes where the register has one. */
export enum Unit {
  Sgpr0 = 0,
  VccLo = 106,
  VccHi = 107,
  Ttmp0 = 108,
  M0 = 124,
  /** The 64-bit null register takes the next unit too. */
  Null = 128,
  ExecLo = 126,
  ExecHi = 127,
  FlatScratchLo = 130,
  XnackMaskLo = 132,
  TbaLo = 134,
  TmaLo = 136,
  SharedBase = 138,
  SharedLimit = 140,
  PrivateBase = 142,
  PrivateLimit = 144,
  PopsExitingWaveId = 146,
  Vccz = 147,
  Execz = 148,
  /** SCC read as a source operand. */
  SrcScc = 149,
  LdsDirect = 150,
  Scc = 151,
  Mode = 152,
  /** MIR text names these before a frame has its registers. The descriptor takes four units. */
  StackPointer = 153,
  FramePointer = 154,
  ScratchDescriptor = 156,
  Vgpr0 = 256,
  Agpr0 = 512,
  Count = 768,
}

export const isVirtual = (reg: Reg): boolean => reg > 0;
export const isPhysical = (reg: Reg): boolean => reg < 0;

export const physical = (firstUnit: number, dwords = 1): Reg => -(firstUnit + (dwords << 10)) as Reg;
// Subtracting spares `NO_REG` a negative zero, which V8 would keep as a float.
export const firstUnit = (reg: Reg): number => (0 - reg) & 1023;
export const dwordsOf = (reg: Reg): number => (0 - reg) >> 10;

export const sgpr = (index: number, dwords = 1): Reg => physical(Unit.Sgpr0 + index, dwords);
export const ttmp = (index: number, dwords = 1): Reg => physical(Unit.Ttmp0 + index, dwords);
export const vgpr = (index: number, dwords = 1): Reg => physical(Unit.Vgpr0 + index, dwords);
export const agpr = (index: number, dwords = 1): Reg => physical(Unit.Agpr0 + index, dwords);

export const VCC: Reg = physical(Unit.VccLo, 2);
export const VCC_LO: Reg = physical(Unit.VccLo);
export const VCC_HI: Reg = physical(Unit.VccHi);
export const EXEC: Reg = physical(Unit.ExecLo, 2);
export const EXEC_LO: Reg = physical(Unit.ExecLo);
export const EXEC_HI: Reg = physical(Unit.ExecHi);
export const M0: Reg = physical(Unit.M0);
export const NULL: Reg = physical(Unit.Null);
export const NULL64: Reg = physical(Unit.Null, 2);
export const FLAT_SCRATCH: Reg = physical(Unit.FlatScratchLo, 2);
export const SCC: Reg = physical(Unit.Scc);
export const MODE: Reg = physical(Unit.Mode);

/** Register files, as bits, so that an operand can allow several. */
export enum File {
  Scalar = 1,
  Vector = 2,
  Accumulator = 4,
}

export function fileOf(reg: Reg): File {
  return (1 << (firstUnit(reg) >> 8)) as File;
}

/** Whether the register at `unit` serves as an operand of any width. */
export const hasAnyWidth = (unit: number): boolean =>
  unit === Unit.Null || (unit >= Unit.SharedBase && unit <= Unit.SrcScc);

export function overlaps(a: Reg, b: Reg): boolean {
  return firstUnit(a) < firstUnit(b) + dwordsOf(b) && firstUnit(b) < firstUnit(a) + dwordsOf(a);
}

/** A run of a tuple's 32-bit lanes, `offset + (dwords << 5)`, or `WHOLE`. */
export type SubReg = number & { readonly brand: "SubReg" };

export const WHOLE = 0 as SubReg;
export const subReg = (offset: number, dwords = 1): SubReg => (offset + (dwords << 5)) as SubReg;
export const subOffset = (sub: SubReg): number => sub & 31;
/** Zero for `WHOLE`. */
export const subDwords = (sub: SubReg): number => sub >> 5;

/** The part `inner` of the part `outer`. */
export function composeSubRegs(outer: SubReg, inner: SubReg): SubReg {
  return inner === WHOLE ? outer : ((inner + subOffset(outer)) as SubReg);
}

export function partOf(reg: Reg, sub: SubReg): Reg {
  return sub === WHOLE ? reg : physical(firstUnit(reg) + subOffset(sub), subDwords(sub));
}
