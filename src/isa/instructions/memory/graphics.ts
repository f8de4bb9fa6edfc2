/** A shader's links to the rest of the graphics pipeline: exports, and the interpolation of pixel inputs. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../../instruction-info.ts";
import { type Codes, offsetCodes } from "../../instruction-sets.ts";
import { NO_CLASS, vectorClass } from "../../register-classes.ts";
import { EXEC, M0, MODE } from "../../registers.ts";
import { type Declare, type Family, field, operand, type Row } from "../family.ts";
import { vector, when } from "./parts.ts";

function declareExports(declare: Declare): void {
  const row = (isDone: boolean, hasRow: boolean) => (): Row => ({
    format: Format.Export,
    // The last export also reads, which keeps it behind the others.
    traits: isDone ? Trait.MayLoad | Trait.MayStore : Trait.MayStore,
    results: [],
    inputs: [
      field(Role.ExportTarget),
      ...[0, 1, 2, 3].map(() => vector(Role.Vdata, 1)),
      ...[Role.ValidMask, Role.Compressed, Role.Enabled].map(field),
    ],
    implicitUses: hasRow ? [EXEC, M0] : [EXEC],
    codes: hasRow ? { gfx11: 0 } : { gfx6: 0, gfx90a: null },
    mnemonics: { gfx12: "export" },
  });
  declare("EXP", () => ({
    "": row(false, false),
    _DONE: row(true, false),
    _ROW: row(false, true),
    _ROW_DONE: row(true, true),
  }));
}

const attribute = (): OperandInfo[] => [field(Role.Attribute), field(Role.Channel)];
const modified = (modifiers: Role, source: Role): OperandInfo[] => [
  operand(modifiers, NO_CLASS, { immediates: Immediates.Field, type: ValueType.F32 }),
  vector(source, 1),
];

function interpolation(format: Format, codes: Codes, inputs: OperandInfo[], more?: Partial<Row>): () => Row {
  return () => ({
    format,
    traits: Trait.Valu,
    results: [vector(Role.Vdst, 1)],
    inputs,
    implicitUses: [MODE, M0, EXEC],
    codes,
    ...more,
  });
}

/** Up to GFX10, one instruction reads an attribute from LDS and takes a step of interpolating it. */
function declareInterpolation(declare: Declare): void {
  const until11 = (codes: Codes): Codes => ({ ...codes, gfx90a: null, gfx11: null });
  const barycentric = modified(Role.Src0Modifiers, Role.Src0);
  for (const [n, step] of ["P1", "P2", "MOV"].entries()) {
    declare(`V_INTERP_${step}_F32`, () => {
      const codes = until11({ gfx6: n });
      // A move's source names one of the triangle's three values.
      const source = step === "MOV" ? field(Role.Src0) : vector(Role.Src0, 1);
      const inputs = [...when(step === "P2", vector(Role.Old, 1, 0)), source, ...attribute()];
      // With 16 LDS banks the step takes two passes, and the second reads the source again.
      const results = [operand(Role.Vdst, vectorClass(1), { isEarlyClobber: true })];
      return {
        "": interpolation(Format.Vintrp, codes, inputs, { suffix: "_e32" }),
        ...(step === "P1" && { _16bank: interpolation(Format.Vintrp, codes, inputs, { suffix: "_e32", results }) }),
        _e64: interpolation(
          Format.Vintrp64,
          until11(offsetCodes({ gfx8: 624, gfx10: 512 }, n)),
          [...(step === "MOV" ? [source] : barycentric), ...attribute(), field(Role.Clamp), field(Role.Omod)],
          { suffix: "_e64" },
        ),
      };
    });
  }
  const half = (codes: Codes, hasAddend: boolean, hasOmod: boolean, more?: Partial<Row>): (() => Row) => {
    const addend = when(hasAddend, ...modified(Role.Src2Modifiers, Role.Src2));
    const fields = [Role.High, Role.Clamp, ...when(hasOmod, Role.Omod)].map(field);
    return interpolation(Format.Vintrp64, until11(codes), [...barycentric, ...attribute(), ...addend, ...fields], more);
  };
  declare("V_INTERP_P1LL_F16", () => ({ "": half({ gfx8: 628, gfx10: 834 }, false, true) }));
  declare("V_INTERP_P1LV_F16", () => ({ "": half({ gfx8: 629, gfx10: 835 }, true, true) }));
  declare("V_INTERP_P2_F16", () => ({
    "": half({ gfx8: 630, gfx10: 858 }, true, false, {
      mnemonics: { gfx9: "v_interp_p2_legacy_f16", gfx10: "v_interp_p2_f16" },
    }),
    _gfx9: half({ gfx9: 631, gfx10: null }, true, false, { implicitUses: [MODE, EXEC] }),
  }));
}

/** From GFX11, a load spreads an attribute's three values over a quad, and interpolation works in registers. */
function declareRegisterInterpolation(declare: Declare): void {
  for (const [n, step] of [
    "P10_F32",
    "P2_F32",
    "P10_F16_F32",
    "P2_F16_F32",
    "P10_RTZ_F16_F32",
    "P2_RTZ_F16_F32",
  ].entries()) {
    declare(`V_INTERP_${step}`, () => ({
      _inreg: interpolation(
        Format.Vinterp,
        { gfx11: n },
        [
          ...modified(Role.Src0Modifiers, Role.Src0),
          ...modified(Role.Src1Modifiers, Role.Src1),
          ...modified(Role.Src2Modifiers, Role.Src2),
          ...[Role.Clamp, ...when(step.includes("F16"), Role.OpSel), Role.Wait].map(field),
        ],
        { implicitUses: [M0, EXEC, ...when(!step.includes("RTZ"), MODE)] },
      ),
    }));
  }
  for (const [n, name] of ["PARAM_LOAD", "DIRECT_LOAD"].entries()) {
    const load = (codes: Codes, waits: Role[]): (() => Row) =>
      interpolation(Format.LdsDir, codes, [...when(n === 0, ...attribute()), ...waits.map(field)], {
        traits: Trait.MayLoad,
        implicitUses: [M0, EXEC],
      });
    declare(`LDS_${name}`, () => ({ "": load({ gfx11: n, gfx12: null }, [Role.Wait]) }));
    declare(`DS_${name}`, () => ({ "": load({ gfx12: n }, [Role.Wait, Role.WaitForSources]) }));
  }
}

export const graphics: Family = {
  prefixes: ["EXP", "V_INTERP_", "LDS_", "DS_PARAM", "DS_DIRECT"],
  formats: [Format.Export, Format.Vintrp, Format.Vintrp64, Format.Vinterp, Format.LdsDir],
  declare(declare) {
    declareExports(declare);
    declareInterpolation(declare);
    declareRegisterInterpolation(declare);
  },
};
