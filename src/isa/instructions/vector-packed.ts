/** VOP3P: arithmetic on pairs of values, mixed precision, and dot products. */
import { isFloat, isInlineConstant } from "../constants.ts";
import { Format, Immediates, type OperandInfo, Role, SourceModifier, Trait, ValueType } from "../instruction-info.ts";
import { type Codes, eachInRun } from "../instruction-sets.ts";
import type { Rule } from "../operand-view.ts";
import { sourceClass, vectorClass } from "../register-classes.ts";
import { EXEC, MODE } from "../registers.ts";
import type { Target } from "../target.ts";
import { type Declare, type Family, field, operand, type Row, source } from "./family.ts";
import { isCommutative } from "./operations.ts";
import { vectorMnemonics } from "./vector-alu.ts";
import { dppFields, dwordsOfType, Encoding, Has, modifiers } from "./vector-encodings.ts";

const { None, F16, I32, F32, V2I16, V2F16, V2Bf16, V2I32, V2F32 } = ValueType;
const _ = null;

interface Packed {
  readonly sources: readonly ValueType[];
  readonly has: Has;
  /** The fields after the sources. */
  readonly fields: readonly Role[];
  readonly needs?: (target: Target) => boolean;
  readonly rule?: Rule;
}

const FLOAT = Has.Mode | Has.Exceptions;
const PACKED_FIELDS = [Role.Clamp, Role.OpSel, Role.OpSelHi, Role.NegLo, Role.NegHi];

function packed(type: ValueType, count: number, has: Has = isFloat(type) ? FLOAT : Has.Nothing): Packed {
  return { sources: new Array(count).fill(type), has: has | Has.NoDpp, fields: PACKED_FIELDS };
}

function inputsOf({ sources, has, fields }: Packed, encoding: Encoding): OperandInfo[] {
  const isDpp = encoding !== Encoding.Long;
  const isMix = !fields.includes(Role.NegLo);
  const inputs = sources.flatMap((type, index) => {
    const role = Role.Src0 + index;
    const immediates = isDpp ? Immediates.Inline : Immediates.Literal;
    const isVectorOnly = isDpp && (index === 0 || (index === 1 && isMix));
    const input = isVectorOnly
      ? operand(role, vectorClass(1), { type })
      : source(role, sourceClass(dwordsOfType(type)), type, immediates);
    // 8-bit floats take no modifiers.
    return index < 2 && !isDpp && !fields.includes(Role.OpSel)
      ? [input]
      : [modifiers(index, isMix ? F32 : None), input];
  });
  for (const role of fields)
    inputs.push(role === Role.Old ? operand(role, vectorClass(1), { tiedTo: 0 }) : field(role));
  if (!isDpp) return inputs;
  const old =
    isMix || has & Has.Old ? operand(Role.Other, vectorClass(1)) : operand(Role.Old, vectorClass(1), { tiedTo: 0 });
  return [old, ...inputs, ...dppFields(encoding)];
}

function packedRow(name: string, op: Packed, codes: Codes, encoding: Encoding): Row {
  const isDpp = encoding !== Encoding.Long;
  let traits = Trait.Valu | (isDpp ? Trait.Dpp | Trait.Convergent : isCommutative(name) ? Trait.Commutative : 0);
  if (op.has & Has.Exceptions) traits |= Trait.MayRaiseFpException;
  if (op.has & Has.Dot) traits |= Trait.Dot;
  return {
    format: Format.Vop3p,
    traits,
    results: [operand(Role.Vdst, vectorClass(dwordsOfType(op.sources[0])))],
    inputs: inputsOf(op, encoding),
    implicitUses: op.has & Has.Mode ? [MODE, EXEC] : [EXEC],
    codes,
    needs: (target) => (!isDpp || target.hasLongDpp) && (op.needs?.(target) ?? true),
    mnemonics: vectorMnemonics(name),
    rule: op.rule,
    suffix: isDpp ? "_e64_dpp" : "_e64",
  };
}

type Run = (names: string, op: Packed, codes: Codes) => void;

function runs(declare: Declare): Run {
  return (names, op, firstCodes) =>
    eachInRun(names, firstCodes, (name, codes) =>
      declare(`V_${name}`, () => {
        const variant = (encoding: Encoding) => (): Row => packedRow(name, op, codes(), encoding);
        const dpp =
          op.has & Has.NoDpp ? undefined : { _dpp: variant(Encoding.LongDpp), _dpp8: variant(Encoding.LongDpp8) };
        return { "": variant(Encoding.Long), ...dpp };
      }),
    );
}

function declarePairs(run: Run): void {
  run("PK_MAD_I16", packed(V2I16, 3), { gfx9: 0x00 });
  run("PK_MUL_LO_U16 PK_ADD_I16 PK_SUB_I16", packed(V2I16, 2), { gfx9: 0x01 });
  run("PK_LSHLREV_B16 PK_LSHRREV_B16 PK_ASHRREV_I16 PK_MAX_I16 PK_MIN_I16", packed(V2I16, 2), { gfx9: 0x04 });
  run("PK_MAD_U16", packed(V2I16, 3), { gfx9: 0x09 });
  run("PK_ADD_U16 PK_SUB_U16 PK_MAX_U16 PK_MIN_U16", packed(V2I16, 2), { gfx9: 0x0a });
  run("PK_FMA_F16", packed(V2F16, 3), { gfx9: 0x0e });
  run("PK_ADD_F16 PK_MUL_F16", packed(V2F16, 2), { gfx9: 0x0f });
  run("PK_MIN_F16 PK_MAX_F16", packed(V2F16, 2), { gfx9: 0x11, gfx12: 0x1b });
  run("PK_MINIMUM_F16 PK_MAXIMUM_F16", packed(V2F16, 2, Has.Nothing), { gfx12: 0x1d });
  run("PK_FMA_F32", packed(V2F32, 3), { gfx90a: 0x30 });
  run("PK_MUL_F32 PK_ADD_F32", packed(V2F32, 2), { gfx90a: 0x31 });
  run("PK_MOV_B32", packed(V2I32, 2), { gfx90a: 0x33 });
}

/** The table has the sources as f16, so a compiler must give an f32 source no constant that depends on the width. */
const mixConstants: Rule = (view, { slot }, target, report) => {
  for (let i = 0; i < 3 && !view.isAssembly; i++) {
    const index = slot[Role.Src0 + i];
    if (!view.isImmediate(index)) continue;
    const isHalf = view.low(slot[Role.Src0Modifiers + i]) & SourceModifier.OpSelHi;
    const isLegal = isHalf ? isInlineConstant(F16, view.low(index), 0, target) : view.low(index) >>> 0 <= 64;
    if (!isLegal) report("Illegal immediate value for operand.", index);
  }
};

/** CDNA 3's dot products read each source whole. */
const dotSelectors: Rule = (view, { slot }, target, report) => {
  for (let i = 0; i < 3 && target.hasDoubleRateMfma; i++) {
    const selectors = view.low(slot[Role.Src0Modifiers + i]) & (SourceModifier.OpSel | SourceModifier.OpSelHi);
    if (selectors !== SourceModifier.OpSelHi) report("invalid op_sel operand", -1);
  }
};

/** `op_sel_hi` says which sources are 16 bits wide. */
function declareMixes(run: Run): void {
  const mix = (verb: string, has: Has, needs: (target: Target) => boolean): void => {
    const op = { sources: [F16, F16, F16], has, needs, rule: mixConstants };
    const [whole, half] = [[Role.Clamp], [Role.Clamp, Role.Old]].map((fields) => [...fields, Role.OpSel, Role.OpSelHi]);
    run(`${verb}_MIX_F32`, { ...op, fields: whole }, { gfx9: 0x20 });
    run(`${verb}_MIXLO_F16 ${verb}_MIXHI_F16`, { ...op, fields: half }, { gfx9: 0x21 });
  };
  mix("MAD", Has.Mode | Has.NoDpp, (target) => target.hasMadMix);
  mix("FMA", FLOAT, (target) => target.hasFmaMix);
}

function declareDots(run: Run): void {
  const dot = (factors: ValueType, sum: ValueType, more?: Partial<Packed>): Packed => ({
    sources: [factors, factors, sum],
    has: Has.Dot | (sum === F32 ? FLOAT : Has.NoDpp),
    fields: PACKED_FIELDS,
    needs: (target) => target.hasDotProducts,
    rule: dotSelectors,
    ...more,
  });
  run("DOT2_F32_F16", dot(V2F16, F32), { gfx9: 0x23, gfx10: 0x13 });
  run("DOT2_I32_I16 DOT2_U32_U16", dot(V2I16, I32), { gfx9: 0x26, gfx10: 0x14, gfx11: _ });
  run("DOT4_I32_I8 - DOT8_I32_I4", dot(I32, I32), { gfx9: 0x28, gfx10: 0x16, gfx11: _ });
  run("DOT4_U32_U8 - DOT8_U32_U4", dot(I32, I32), { gfx9: 0x29, gfx10: 0x17 });
  // `neg_lo` says which factors are signed.
  run("DOT4_I32_IU8 - DOT8_I32_IU4", dot(I32, I32), { gfx11: 0x16 });
  run("DOT2_F32_BF16", dot(V2Bf16, F32), { gfx11: 0x1a });
  const bytes = dot(I32, F32, { fields: [Role.NegLo, Role.NegHi] });
  run("DOT4_F32_FP8_BF8 DOT4_F32_BF8_FP8 DOT4_F32_FP8_FP8 DOT4_F32_BF8_BF8", bytes, { gfx12: 0x24 });
}

export const vectorPacked: Family = {
  prefixes: ["V_PK_", "V_DOT", "V_MAD_MIX", "V_FMA_MIX"],
  formats: [Format.Vop3p],
  declare(declare) {
    const run = runs(declare);
    declarePairs(run);
    declareMixes(run);
    declareDots(run);
  },
};
