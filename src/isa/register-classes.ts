/**
 * Register classes. A class is its own description, packed in an integer: the files that it draws on, its
 * width, and the special registers that it admits. So the common part of two classes is a few bit operations.
 */
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  type Reg,
  type SubReg,
  subDwords,
  subOffset,
  Unit,
  WHOLE,
} from "./registers.ts";

/** Bits 0-2: files. Bits 3-8: `Admits`. Bits 9 up: dwords. */
export type RegClass = number & { readonly brand: "RegClass" };

export const NO_CLASS = 0 as RegClass;

enum Admits {
  /** VCC, the trap registers and the other scalar registers with no number. */
  Special = 8,
  M0 = 16,
  ExecLo = 32,
  ExecHi = 64,
  /** Vector tuples that start at an odd register. */
  Odd = 128,
  /** v128 and above, which true 16-bit encodings cannot reach. */
  HighVgprs = 256,
  Exec = ExecLo | ExecHi,
  AnyScalar = Special | M0 | Exec,
  AnyVector = Odd | HighVgprs,
}

const make = (bits: number, dwords: number): RegClass => (bits | (dwords << 9)) as RegClass;

export const classFiles = (regClass: RegClass): File => regClass & 7;
export const classDwords = (regClass: RegClass): number => regClass >> 9;

/** One dword in no register file: a place that a register is spilled to. */
export const SPILL_CLASS: RegClass = make(0, 1);

/** Numbered scalar registers only (`sgpr_128`). */
export const sgprClass = (dwords: number): RegClass => make(File.Scalar, dwords);

/** Any scalar register (`sreg_32`). */
export function scalarClass(dwords: number): RegClass {
  return make(
    File.Scalar | (dwords === 1 ? Admits.AnyScalar : Admits.Special | (dwords === 2 ? Admits.Exec : 0)),
    dwords,
  );
}

/** Registers of the vector files `files` (`vreg_64`, `areg_128_align2`, `av_32`). */
export function vectorClass(dwords: number, evenAligned = false, files: File = File.Vector): RegClass {
  return make(files | (evenAligned && dwords > 1 ? Admits.HighVgprs : Admits.AnyVector), dwords);
}

/** A vector instruction's source: a scalar or a vector register (`vs_32`). */
export const sourceClass = (dwords: number): RegClass => (scalarClass(dwords) | vectorClass(dwords)) as RegClass;

export const withoutExec = (regClass: RegClass): RegClass => (regClass & ~Admits.Exec) as RegClass;
export const withoutExecHi = (regClass: RegClass): RegClass => (regClass & ~Admits.ExecHi) as RegClass;
export const withoutM0 = (regClass: RegClass): RegClass => (regClass & ~Admits.M0) as RegClass;
export const withoutHighVgprs = (regClass: RegClass): RegClass => (regClass & ~Admits.HighVgprs) as RegClass;

/** The members of a class that lie in one of its files. */
export const withOnlyFile = (regClass: RegClass, file: File): RegClass => ((regClass & ~7) | file) as RegClass;

/** The members of a class whose parts are as restricted as `part`, a class of any width in the same file. */
export function narrowedTo(regClass: RegClass, part: RegClass): RegClass {
  return (regClass & (part | ~(classFiles(regClass) === File.Scalar ? Admits.Special : Admits.AnyVector))) as RegClass;
}

/** The registers in both classes, or `NO_CLASS`. */
export function commonClass(a: RegClass, b: RegClass): RegClass {
  return classDwords(a) === classDwords(b) && classFiles(a) & classFiles(b) ? ((a & b) as RegClass) : NO_CLASS;
}

export const isSubclass = (inner: RegClass, outer: RegClass): boolean => commonClass(inner, outer) === inner;

/** The class of the part `sub` of a class's members. */
export function partClass(regClass: RegClass, sub: SubReg): RegClass {
  if (sub === WHOLE) return regClass;
  const isAnywhere = subDwords(sub) === 1 || subOffset(sub) % 2 === 1;
  const odd = isAnywhere && classFiles(regClass) !== File.Scalar ? Admits.Odd : 0;
  return make((regClass & 511) | odd, subDwords(sub));
}

/** Members' first units are multiples of this. */
export function classAlignment(regClass: RegClass): number {
  const dwords = classDwords(regClass);
  if (classFiles(regClass) === File.Scalar) return scalarAlignment(dwords);
  return regClass & Admits.Odd ? 1 : 2;
}

const scalarAlignment = (dwords: number): number => (dwords > 2 ? 4 : dwords);

export const admitsHighVgprs = (regClass: RegClass): boolean => (regClass & Admits.HighVgprs) !== 0;

export function classContains(regClass: RegClass, reg: Reg): boolean {
  const unit = firstUnit(reg);
  const dwords = dwordsOf(reg);
  if (dwords !== classDwords(regClass) || !(classFiles(regClass) & fileOf(reg))) return false;
  if (unit >= Unit.Vgpr0) {
    return (unit % 2 === 0 || (regClass & Admits.Odd) !== 0) && (unit % 256 < 128 || admitsHighVgprs(regClass));
  }
  if (unit % scalarAlignment(dwords) !== 0 || unit >= Unit.Scc) return false;
  return unit < Unit.VccLo || (regClass & admission(unit)) !== 0;
}

function admission(unit: number): Admits {
  if (unit === Unit.M0) return Admits.M0;
  if (unit === Unit.ExecLo) return Admits.ExecLo;
  return unit === Unit.ExecHi ? Admits.ExecHi : Admits.Special;
}

/** The widths that tuples come in. */
export const TUPLE_DWORDS: readonly number[] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];
