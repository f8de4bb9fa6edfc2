/** The encodings of a vector operation, each with the operands that MIR gives it, from one signature. */
import { is16Bit, is64Bit, isFloat } from "../constants.ts";
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import {
  type BySet,
  type Codes,
  deriveCodes,
  INSTRUCTION_SETS,
  type InstructionSet,
  pick,
} from "../instruction-sets.ts";
import {
  NO_CLASS,
  type RegClass,
  scalarClass,
  sourceClass,
  vectorClass,
  withoutExec,
  withoutHighVgprs,
} from "../register-classes.ts";
import { EXEC, M0, MODE, type Reg, VCC } from "../registers.ts";
import type { Target } from "../target.ts";
import { field, operand, outline, type Row, source, type Variants } from "./family.ts";
import { isCommutative } from "./operations.ts";

export enum Has {
  Nothing = 0,
  /** A modifier operand before each source, in the long encoding. */
  Modifiers = 1 << 0,
  Clamp = 1 << 1,
  Omod = 1 << 2,
  OpSel = 1 << 3,
  /** Reads the MODE register. */
  Mode = 1 << 4,
  Exceptions = 1 << 5,
  /** Writes a lane mask: VCC, or any scalar register in the long encoding. */
  MaskResult = 1 << 6,
  /** Reads a lane mask, in the same way. */
  MaskSource = 1 << 7,
  /** The destination is the third source too. */
  Accumulator = 1 << 8,
  /** Writes only part of the destination. */
  Old = 1 << 9,
  ByteSel = 1 << 10,
  EarlyClobber = 1 << 11,
  Transcendental = 1 << 12,
  Dot = 1 << 13,
  WritesExec = 1 << 14,
  ReadsVcc = 1 << 15,
  /** Adds M0 to a register's number. */
  Indexed = 1 << 16,
  /** The first source must be a VGPR. */
  VectorSource = 1 << 17,
  /** The last source is an integer, whatever constants it reads. */
  IntegerLast = 1 << 18,
  /** `neg` and `abs` apply, although the sources are bits. */
  SignModifiers = 1 << 19,
  NoDpp = 1 << 20,
  NoSdwa = 1 << 21,
  /** SDWA selects part of the source only. */
  WholeResult = 1 << 22,
  /** The destination only says where the registers that M0 indexes begin, so it is an input. */
  IndexedResult = 1 << 23,
  Float = Modifiers | Clamp | Omod | Mode | Exceptions,
}

export interface Signature {
  /** `None` where there is no vector result. */
  readonly result: ValueType;
  readonly sources: readonly ValueType[];
  readonly has: Has;
}

export const signature = (result: ValueType, sources: readonly ValueType[], has: Has = Has.Nothing): Signature => ({
  result,
  sources,
  has,
});

export interface VectorOperation extends Signature {
  /** Without `V_`. */
  readonly name: string;
  /** `Vop3` where there is no short encoding. */
  readonly format: Format;
  /** Numbers in the short encoding, from which the long one's follow. */
  readonly short?: Codes;
  /** Numbers in the long encoding where there is no short one. */
  readonly long?: Codes;
  /** Where the short encoding has no long twin. */
  readonly isOnlyShort?: BySet<boolean>;
  /** What MIR adds to the name before the encoding's suffix. */
  readonly tag?: string;
  /** GFX11 took a bit of each 16-bit register's number to choose a half, so MIR has other opcodes from there on. */
  readonly true16?: "_t16" | "_fake16";
  readonly operation?: string;
  readonly mnemonics?: BySet<string>;
  readonly aliases?: readonly string[];
  readonly needs?: (target: Target) => boolean;
}

export enum Encoding {
  Short,
  Long,
  Sdwa,
  Dpp,
  Dpp8,
  LongDpp,
  LongDpp8,
}

export interface VectorRow extends Row {
  readonly encoding: Encoding;
  /** The MIR name without the encoding's suffix. */
  readonly base: string;
  /** Whether the operation has the long encoding too if this one is short, and the other way round. */
  readonly hasTwin: (set: InstructionSet) => boolean;
}

const SUFFIXES = ["_e32", "_e64", "_sdwa", "_dpp", "_dpp8", "_e64_dpp", "_e64_dpp8"];
const ASSEMBLY_SUFFIXES = ["_e32", "_e64", "_sdwa", "_dpp", "_dpp", "_e64_dpp", "_e64_dpp"];

/** What MIR adds to `VectorRow.base`. */
export function encodingSuffix(encoding: Encoding, isCompare: boolean): string {
  const isShortDpp = encoding >= Encoding.Dpp && encoding <= Encoding.Dpp8;
  return isCompare && isShortDpp ? `_e32${SUFFIXES[encoding]}` : SUFFIXES[encoding];
}

const isLong = (encoding: Encoding): boolean => encoding === Encoding.Long || encoding >= Encoding.LongDpp;

export const dwordsOfType = (type: ValueType): number =>
  type === ValueType.V4I32 ? 4 : is64Bit(type) || type === ValueType.V2I32 || type === ValueType.V2F32 ? 2 : 1;

/** The type of a modifier operand says how it is written: `neg` and `abs` for floats, `sext` for integers. */
export const modifiers = (index: number, type: ValueType): OperandInfo =>
  source(Role.Src0Modifiers + index, NO_CLASS, type, Immediates.Field);

export function dppFields(encoding: Encoding): OperandInfo[] {
  if (encoding === Encoding.Dpp8 || encoding === Encoding.LongDpp8) return [Role.Dpp8, Role.FetchInactive].map(field);
  return [Role.DppControl, Role.RowMask, Role.BankMask, Role.BoundControl].map(field);
}

/** Builds the operands of one encoding of an operation. */
class OperandList {
  readonly results: OperandInfo[] = [];
  readonly inputs: OperandInfo[] = [];
  private readonly isLong: boolean;
  private readonly isDpp: boolean;

  constructor(
    private readonly op: VectorOperation,
    private readonly encoding: Encoding,
    private readonly isTrue16: boolean,
  ) {
    this.isLong = isLong(encoding);
    this.isDpp = encoding >= Encoding.Dpp;
    this.addResults();
    // An SDWA compare reads both of its constants alike.
    const isUniform = encoding === Encoding.Sdwa && op.format === Format.Vopc;
    for (const [index, type] of op.sources.entries()) this.addSource(isUniform ? op.sources[0] : type, index);
    this.addOtherInputs();
    if (this.isLong) this.addLongFields();
    if (encoding === Encoding.Sdwa) this.addSdwaFields();
    if (this.isDpp) this.inputs.push(...dppFields(encoding));
  }

  private has(mask: Has): boolean {
    return (this.op.has & mask) !== 0;
  }

  private narrowed(regClass: RegClass, type: ValueType): RegClass {
    return this.isTrue16 && !this.isLong && (is16Bit(type) || this.op.format === Format.Vopc)
      ? withoutHighVgprs(regClass)
      : regClass;
  }

  private vector(type: ValueType): RegClass {
    return this.narrowed(vectorClass(dwordsOfType(type)), type);
  }

  private addResults(): void {
    const { result, format } = this.op;
    if (result !== ValueType.None) {
      const list = this.has(Has.IndexedResult) && this.encoding <= Encoding.Long ? this.inputs : this.results;
      list.push(operand(Role.Vdst, this.vector(result), { type: result, isEarlyClobber: this.has(Has.EarlyClobber) }));
    }
    if (this.has(Has.MaskResult) && (this.isLong || (this.encoding === Encoding.Sdwa && format === Format.Vopc))) {
      this.results.push(operand(Role.Sdst, scalarClass(2), { isLaneMask: true }));
    }
    // Lanes that DPP disables keep this. Where another input is tied to the result, the long encoding ignores it.
    const isTiedElsewhere = this.has(Has.Accumulator | Has.Old);
    if (this.isDpp && result !== ValueType.None && (this.isLong || !isTiedElsewhere)) {
      this.inputs.push(
        operand(isTiedElsewhere ? Role.Other : Role.Old, this.vector(result), { tiedTo: isTiedElsewhere ? -1 : 0 }),
      );
    }
  }

  private addSource(type: ValueType, index: number): void {
    const { encoding } = this;
    const isLast = index === this.op.sources.length - 1;
    const isInteger = this.has(Has.IntegerLast) && isLast && !(this.isTrue16 && this.isLong && isFloat(type));
    const isSigned = (isFloat(type) && !isInteger) || this.has(Has.SignModifiers);
    const isClassMask = isInteger && this.op.format === Format.Vopc;
    const isBare = this.has(Has.OpSel) && !this.op.sources.some(isFloat);
    const takesNoSext = (isBare && !this.isDpp) || this.has(Has.Accumulator | Has.WholeResult);
    const hasModifiers = this.has(Has.Modifiers) && !isClassMask && (this.isLong || (this.isDpp && !isBare));
    if (encoding === Encoding.Sdwa || hasModifiers) {
      this.inputs.push(modifiers(index, isSigned ? ValueType.F32 : takesNoSext ? ValueType.None : ValueType.I32));
    }
    const role = Role.Src0 + index;
    const isVectorOnly =
      dwordsOfType(type) > 2 ||
      (index === 0 ? this.isDpp || this.has(Has.VectorSource) : !this.isLong && encoding !== Encoding.Sdwa);
    const immediates = encoding <= Encoding.Long ? Immediates.Literal : Immediates.Inline;
    this.inputs.push(
      isVectorOnly
        ? operand(role, this.vector(type), { type })
        : source(role, this.narrowed(sourceClass(dwordsOfType(type)), type), type, immediates),
    );
  }

  private addOtherInputs(): void {
    const { result } = this.op;
    if (this.has(Has.Accumulator)) {
      if (this.isLong) this.inputs.push(modifiers(2, ValueType.None));
      this.inputs.push(operand(Role.Src2, this.vector(result), { type: result, tiedTo: 0 }));
    }
    if (this.has(Has.Old)) this.inputs.push(operand(Role.Old, this.vector(result), { tiedTo: 0 }));
    if (this.has(Has.MaskSource) && this.isLong) {
      this.inputs.push(operand(Role.Src2, withoutExec(scalarClass(2)), { isLaneMask: true }));
    }
  }

  private addLongFields(): void {
    if (this.has(Has.Clamp)) this.inputs.push(field(Role.Clamp));
    if (this.has(Has.Omod)) this.inputs.push(field(Role.Omod));
    if (this.has(Has.OpSel)) this.inputs.push(field(Role.OpSel));
    if (this.has(Has.ByteSel)) this.inputs.push(field(Role.ByteSel));
  }

  private addSdwaFields(): void {
    const { result, sources } = this.op;
    const roles: Role[] = this.results.length > 0 ? [Role.Clamp] : [];
    if (isFloat(result)) roles.push(Role.Omod);
    if (result !== ValueType.None && !this.has(Has.WholeResult)) roles.push(Role.DstSel, Role.DstUnused);
    this.inputs.push(...[...roles, ...sources.map((_type, index) => Role.Src0Sel + index)].map(field));
  }
}

function implicitRegisters(
  { has, format }: VectorOperation,
  encoding: Encoding,
): Pick<Row, "implicitDefs" | "implicitUses"> {
  const implicitDefs: Reg[] = [];
  const implicitUses: Reg[] = [];
  const masksAreVcc = !isLong(encoding) && !(encoding === Encoding.Sdwa && format === Format.Vopc);
  const isClassSdwa = encoding === Encoding.Sdwa && format === Format.Vopc && has & Has.IntegerLast;
  if (has & Has.MaskResult && (masksAreVcc || isClassSdwa)) implicitDefs.push(VCC);
  if (has & Has.WritesExec) implicitDefs.push(EXEC);
  if (has & Has.Mode) implicitUses.push(MODE);
  if (has & Has.Indexed) implicitUses.push(M0);
  if (has & Has.ReadsVcc || (has & Has.MaskSource && masksAreVcc)) implicitUses.push(VCC);
  return { implicitDefs, implicitUses: [...implicitUses, EXEC] };
}

function traitsOf({ has, name, format }: VectorOperation, encoding: Encoding): Trait {
  let traits = Trait.Valu;
  if (has & Has.Exceptions && !(format === Format.Vopc && encoding === Encoding.Short))
    traits |= Trait.MayRaiseFpException;
  if (has & Has.Transcendental) traits |= Trait.Transcendental;
  if (has & Has.Dot) traits |= Trait.Dot;
  if (has & Has.WritesExec) traits |= Trait.Convergent;
  if (encoding === Encoding.Sdwa) traits |= Trait.Sdwa;
  if (encoding >= Encoding.Dpp) traits |= Trait.Dpp | Trait.Convergent;
  // The first source's modifiers hold the result's `op_sel` bit.
  if (encoding <= Encoding.Long && !(has & Has.OpSel) && isCommutative(name)) traits |= Trait.Commutative;
  return traits;
}

/** Where the long encoding numbers the instructions of each short one. */
const LONG_BASES: { readonly [F in Format]?: BySet<number> } = {
  [Format.Vopc]: { gfx6: 0x000 },
  [Format.Vop2]: { gfx6: 0x100 },
  [Format.Vop1]: { gfx6: 0x180, gfx8: 0x140, gfx10: 0x180 },
};

const HAS_TRUE16: BySet<boolean> = { gfx6: false, gfx11: true };

function codeIn(set: InstructionSet, op: VectorOperation, isLongEncoding: boolean, isTrue16: boolean): number | null {
  if (op.true16 && pick(HAS_TRUE16, set) !== isTrue16) return null;
  const short = (op.short && pick(op.short, set)) ?? null;
  if (!isLongEncoding) return short;
  if (op.isOnlyShort && pick(op.isOnlyShort, set)) return null;
  if (short === null) return (op.long && pick(op.long, set)) ?? null;
  return short + (pick(LONG_BASES[op.format] ?? {}, set) ?? 0);
}

const isWide = ({ result, sources }: VectorOperation): boolean =>
  dwordsOfType(result) > 1 || sources.some((type) => dwordsOfType(type) > 1);

function encodingsOf(op: VectorOperation, isTrue16: boolean): Encoding[] {
  const { short, has, format } = op;
  const encodings = short ? [Encoding.Short, Encoding.Long] : [Encoding.Long];
  if (op.sources.length === 0) return encodings;
  const isNarrow = !isWide(op);
  if (short && !(has & Has.NoSdwa) && !isTrue16 && (isNarrow || has & Has.WholeResult)) encodings.push(Encoding.Sdwa);
  if (has & Has.NoDpp) return encodings;
  if (short && (isNarrow || format !== Format.Vopc)) encodings.push(Encoding.Dpp);
  if (short && isNarrow) encodings.push(Encoding.Dpp8);
  if (isNarrow) encodings.push(Encoding.LongDpp, Encoding.LongDpp8);
  return encodings;
}

function supports(target: Target, op: VectorOperation, encoding: Encoding): boolean {
  if (op.needs && !op.needs(target)) return false;
  if (encoding <= Encoding.Long) return true;
  if (op.has & Has.Indexed && !target.hasDpp8) return false;
  // Accumulating instructions lost SDWA when it gained scalar sources.
  if (encoding === Encoding.Sdwa) return target.hasSdwa && !(op.has & Has.Accumulator && target.hasScalarSdwa);
  if (encoding >= Encoding.LongDpp || op.format === Format.Vopc || op.name === "PK_FMAC_F16") return target.hasLongDpp;
  if (encoding === Encoding.Dpp8) return target.hasDpp8;
  return isWide(op) ? target.hasDpp64 : target.hasDpp;
}

const formatIn = (encoding: Encoding, op: VectorOperation): Format => (isLong(encoding) ? Format.Vop3 : op.format);

function vectorRow(op: VectorOperation, encoding: Encoding, isTrue16: boolean, tag: string): VectorRow {
  const { results, inputs } = new OperandList(op, encoding, isTrue16);
  return {
    format: formatIn(encoding, op),
    traits: traitsOf(op, encoding),
    results,
    inputs,
    ...implicitRegisters(op, encoding),
    operation: op.operation,
    codes: deriveCodes((set) => codeIn(set, op, isLong(encoding), isTrue16)),
    needs: (target) => supports(target, op, encoding),
    mnemonics: op.mnemonics,
    aliases: op.aliases,
    suffix: ASSEMBLY_SUFFIXES[encoding],
    encoding,
    base: `V_${op.name}${tag}`,
    hasTwin: (set) => codeIn(set, op, !isLong(encoding), isTrue16) !== null,
  };
}

export function vectorVariants(op: VectorOperation, only?: Target): Variants {
  const variants: Record<string, () => Row> = {};
  for (const isTrue16 of op.true16 ? [false, true] : [false]) {
    const tag = (isTrue16 ? op.true16 : "") + (op.tag ?? "");
    const exists = (isLongEncoding: boolean): boolean =>
      !only && INSTRUCTION_SETS.some((set) => codeIn(set, op, isLongEncoding, isTrue16) !== null);
    const [hasShort, hasLong] = [op.short && exists(false), exists(true)];
    for (const encoding of encodingsOf(op, isTrue16)) {
      const suffix = tag + encodingSuffix(encoding, op.format === Format.Vopc);
      if (only) {
        const code = supports(only, op, encoding) ? codeIn(only.instructionSet, op, isLong(encoding), isTrue16) : null;
        if (code !== null)
          variants[suffix] = () => outline(formatIn(encoding, op), code, op, ASSEMBLY_SUFFIXES[encoding]);
      } else if (isLong(encoding) ? hasLong : hasShort) {
        variants[suffix] = () => vectorRow(op, encoding, isTrue16, tag);
      }
    }
  }
  return variants;
}
