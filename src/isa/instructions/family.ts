/** The words in which the instruction table is written. */
import { type Format, Immediates, type OperandInfo, type Role, type Trait, ValueType } from "../instruction-info.ts";
import type { BySet, Codes } from "../instruction-sets.ts";
import type { MemoryAccess } from "../memory/access.ts";
import type { ImageOperation } from "../memory/images.ts";
import type { Rule } from "../operand-view.ts";
import { NO_CLASS, type RegClass } from "../register-classes.ts";
import type { Reg } from "../registers.ts";
import type { Target } from "../target.ts";

/** One opcode. A family may extend this with facts of its own, and finds them again in `InstructionInfo.row`. */
export interface Row {
  readonly format: Format;
  /** Where the encoding is not that of `format`. */
  readonly formats?: BySet<Format>;
  readonly traits: Trait;
  readonly results: readonly OperandInfo[];
  readonly inputs: readonly OperandInfo[];
  readonly implicitDefs?: readonly Reg[];
  readonly implicitUses?: readonly Reg[];
  /** Defaults to the stem. */
  readonly operation?: string;
  /** Absent from a pseudo-instruction. */
  readonly codes?: Codes;
  /** Narrows `codes` to the processors that have some feature. */
  readonly needs?: (target: Target) => boolean;
  /** Defaults to the stem in lower case. Where an instruction is renamed, the assembler takes the older names too. */
  readonly mnemonics?: BySet<string>;
  /** More names that the assembler takes. */
  readonly aliases?: readonly string[];
  /** Printed after the mnemonic, and optional in input: `_e32`. */
  readonly suffix?: string;
  /** What its operands must satisfy besides their classes. */
  readonly rule?: Rule;
  /** What a scalar memory, LDS, flat or buffer instruction does. */
  readonly access?: MemoryAccess;
  readonly image?: ImageOperation;
}

/** Rows by what follows the stem in their MIR names (`""`, `"_e32"`). The assembler prefers earlier ones. */
export type Variants = Readonly<Record<string, () => Row>>;

/**
 * Declares the opcodes whose names start with `stem`. A stem may be declared more than once.
 * Given a target, `variants` may leave out the rows that its assembler has no use for, and give `outline`s of the rest.
 */
export type Declare = (stem: string, variants: (only?: Target) => Variants) => void;

/** Each level runs only when asked for, so that a small compilation builds a few dozen rows. */
export interface Family {
  /** Its MIR names, and its mnemonics in upper case, all start with one of these. */
  readonly prefixes: readonly string[];
  /** The formats of its rows. */
  readonly formats: readonly Format[];
  readonly declare: (declare: Declare) => void;
}

/** An operand of any kind. All are made here, so that they share one shape. */
export function operand(role: Role, regClass: RegClass, more?: Partial<OperandInfo>): OperandInfo {
  return {
    role,
    regClass,
    isLaneMask: more?.isLaneMask ?? false,
    immediates: more?.immediates ?? Immediates.None,
    type: more?.type ?? ValueType.None,
    tiedTo: more?.tiedTo ?? -1,
    isEarlyClobber: more?.isEarlyClobber ?? false,
    typeIndex: more?.typeIndex ?? -1,
  };
}

/** A number that the encoding holds as it is. */
export const field = (role: Role): OperandInfo => operand(role, NO_CLASS, { immediates: Immediates.Field });

/** A register or a constant. */
export const source = (role: Role, regClass: RegClass, type: ValueType, immediates: Immediates): OperandInfo =>
  operand(role, regClass, { type, immediates });

const NO_OPERANDS: readonly OperandInfo[] = [];

/** Just enough of a row to find it by its mnemonic or its number on one processor. */
export function outline(format: Format, code: number, names: Pick<Row, "mnemonics" | "aliases">, suffix?: string): Row {
  const { mnemonics, aliases } = names;
  return {
    format,
    traits: 0 as Trait,
    results: NO_OPERANDS,
    inputs: NO_OPERANDS,
    codes: { gfx6: code },
    mnemonics,
    aliases,
    suffix,
  };
}
