/** Vector compares: VOPC. Each condition comes for each type, as `V_CMP` and as `V_CMPX`, which also writes EXEC. */
import { is16Bit } from "../constants.ts";
import { Format, Trait, ValueType } from "../instruction-info.ts";
import { type BySet, type Codes, columns, deriveCodes, offsetCodes, pick } from "../instruction-sets.ts";
import type { Declare, Family, Row, Variants } from "./family.ts";
import { FLOAT_CONDITIONS, INTEGER_CONDITIONS } from "./operations.ts";
import { Has, type VectorOperation, vectorVariants } from "./vector-encodings.ts";

const { None, I16, F16, I32, F32, I64, F64 } = ValueType;
const _ = null;

/** How far each `V_CMPX` is from its `V_CMP`. */
const EXEC_DISTANCE: BySet<number> = { gfx6: 0x10, gfx11: 0x80 };
const CLASS_EXEC_DISTANCE: BySet<number> = { gfx6: 0x10, gfx8: 0x01, gfx10: 0x10, gfx11: 0x80 };

/** From GFX10 on, EXEC is all that `V_CMPX` writes. */
const WRITES_ONLY_EXEC: BySet<boolean> = { gfx6: false, gfx10: true };

function execCodes(codes: Codes, distance: BySet<number>, writesOnlyExec: boolean): Codes {
  return deriveCodes((set) => {
    const code = pick(WRITES_ONLY_EXEC, set) === writesOnlyExec ? pick(codes, set) : null;
    return typeof code === "number" ? code + (pick(distance, set) ?? 0) : null;
  });
}

type Compare = Pick<VectorOperation, "sources" | "has" | "mnemonics"> & { readonly short: Codes };

function compare(name: string, { sources, has, short, mnemonics }: Compare, more: Has, codes = short): VectorOperation {
  const true16 = is16Bit(sources[0]) ? "_t16" : undefined;
  const tag = more & Has.MaskResult ? "" : "_nosdst";
  return { name, format: Format.Vopc, result: None, sources, has: has | more, short: codes, true16, tag, mnemonics };
}

function declareCompare(
  declare: Declare,
  verb: string,
  test: string,
  distance: BySet<number>,
  make: (name: string) => Compare,
): void {
  declare(`V_${verb}_${test}`, (only) => {
    const name = `${verb}_${test}`;
    return vectorVariants(compare(name, make(name), Has.MaskResult), only);
  });
  declare(`V_${verb}X_${test}`, (only) => {
    const name = `${verb}X_${test}`;
    const plain = make(name);
    const variants = (more: Has): Variants =>
      vectorVariants(compare(name, plain, more, execCodes(plain.short, distance, more === Has.WritesExec)), only);
    const narrowing = variants(Has.WritesExec);
    return Object.assign(variants(Has.WritesExec | Has.MaskResult), narrowing, !only && asTerminators(narrowing));
  });
}

/** The long forms again, as pseudo-instructions that nothing may be placed after. */
function asTerminators(variants: Variants): Variants {
  const terminator = (row: Row): Row => ({
    ...row,
    format: Format.Pseudo,
    traits: row.traits | Trait.Terminator,
    codes: undefined,
  });
  const long = Object.entries(variants).filter(([suffix]) => suffix.endsWith("_e64"));
  return Object.fromEntries(long.map(([suffix, row]) => [`${suffix}_term`, () => terminator(row())]));
}

function declareFloats(declare: Declare, verb: string, suffix: string, type: ValueType, first: Codes): void {
  FLOAT_CONDITIONS.forEach((condition, index) => {
    declareCompare(declare, verb, `${condition}_${suffix}`, EXEC_DISTANCE, (name) => {
      const short = { ...offsetCodes(first, index) };
      if (condition === "F" || condition === "TRU") short.gfx12 = _;
      // GFX10 fitted the 16-bit compares into two gaps.
      if (type === F16 && index >= 8) short.gfx10 = 0xe0 + index;
      const mnemonics = condition === "TRU" ? { gfx11: `v_${name.replace("TRU", "T").toLowerCase()}` } : undefined;
      return { sources: [type, type], has: Has.Float & ~Has.Omod, short, mnemonics };
    });
  });
}

function declareIntegers(declare: Declare, suffix: string, type: ValueType, first: Codes): void {
  INTEGER_CONDITIONS.forEach((condition, index) => {
    declareCompare(declare, "CMP", `${condition}_${suffix}`, EXEC_DISTANCE, () => {
      const isConstant = condition === "F" || condition === "T";
      const withdrawn = type === I16 ? { gfx10: _, gfx11: _ } : { gfx12: _ };
      const short = { ...offsetCodes(first, index), ...(isConstant && withdrawn) };
      return { sources: [type, type], has: Has.Nothing, short };
    });
  });
}

function declareClass(declare: Declare, suffix: string, type: ValueType, short: Codes): void {
  declareCompare(declare, "CMP", `CLASS_${suffix}`, CLASS_EXEC_DISTANCE, () => ({
    sources: [type, I32],
    has: Has.Modifiers | Has.IntegerLast,
    short,
  }));
}

export const vectorCompares: Family = {
  prefixes: ["V_CMP"],
  formats: [Format.Vopc, Format.Vop3],
  declare(declare) {
    declareFloats(declare, "CMP", "F16", F16, columns(_, 0x20, 0xc8, 0x00));
    declareFloats(declare, "CMP", "F32", F32, columns(0x00, 0x40, 0x00, 0x10));
    declareFloats(declare, "CMP", "F64", F64, columns(0x20, 0x60, 0x20, 0x20));
    // These signal on any NaN.
    declareFloats(declare, "CMPS", "F32", F32, { gfx6: 0x40, gfx8: _ });
    declareFloats(declare, "CMPS", "F64", F64, { gfx6: 0x60, gfx8: _ });
    declareIntegers(declare, "I16", I16, columns(_, 0xa0, 0x88, 0x30));
    declareIntegers(declare, "U16", I16, columns(_, 0xa8, 0xa8, 0x38));
    declareIntegers(declare, "I32", I32, columns(0x80, 0xc0, 0x80, 0x40));
    declareIntegers(declare, "U32", I32, columns(0xc0, 0xc8, 0xc0, 0x48));
    declareIntegers(declare, "I64", I64, columns(0xa0, 0xe0, 0xa0, 0x50));
    declareIntegers(declare, "U64", I64, columns(0xe0, 0xe8, 0xe0, 0x58));
    declareClass(declare, "F16", F16, columns(_, 0x14, 0x8f, 0x7d));
    declareClass(declare, "F32", F32, columns(0x88, 0x10, 0x88, 0x7e));
    declareClass(declare, "F64", F64, columns(0xa8, 0x12, 0xa8, 0x7f));
  },
};
