/** Vector instructions with one encoding each: moves between lanes and files, and multiply-adds with a constant. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import { type Codes, columns, eachInRun } from "../instruction-sets.ts";
import { NO_CLASS, scalarClass, sourceClass, vectorClass, withoutExec, withoutHighVgprs } from "../register-classes.ts";
import { EXEC, File, M0, MODE } from "../registers.ts";
import { type Declare, type Family, field, operand, type Row, source } from "./family.ts";
import { modifiers } from "./vector-encodings.ts";

const { None, F16, I32, F32 } = ValueType;
const { Vop1, Vop2, Vop3, Vop3p } = Format;
const _ = null;

const vgpr = (role: Role, tiedTo = -1): OperandInfo => operand(role, vectorClass(1), { tiedTo });
const agpr = (role: Role): OperandInfo => operand(role, vectorClass(1, false, File.Accumulator));
const scalar = (role: Role, immediates: Immediates): OperandInfo => source(role, scalarClass(1), I32, immediates);

function row(format: Format, codes: Codes, results: OperandInfo[], inputs: OperandInfo[], more?: Partial<Row>): Row {
  const suffix = format <= Vop2 ? "_e32" : "_e64";
  return {
    format,
    codes,
    results,
    inputs,
    suffix,
    implicitUses: [EXEC],
    ...more,
    traits: Trait.Valu | (more?.traits ?? 0),
  };
}

type One = (name: string, suffix: string, make: () => Row) => void;

function declareLaneMoves(one: One): void {
  const [vdst, sdst] = [vgpr(Role.Vdst), operand(Role.Sdst, scalarClass(1))];
  const lane = scalar(Role.Src1, Immediates.Inline);
  const crossing = { traits: Trait.Convergent };
  // These two work whatever EXEC holds.
  const oneLane = { ...crossing, implicitUses: [], formats: { gfx6: Vop2, gfx8: Vop3 } };
  one("READFIRSTLANE_B32", "", () => row(Vop1, { gfx6: 0x02 }, [sdst], [vgpr(Role.Src0)], crossing));
  one("READLANE_B32", "", () =>
    row(Vop3, columns(0x01, 0x289, 0x360, 0x360), [sdst], [vgpr(Role.Src0), lane], oneLane),
  );
  one("WRITELANE_B32", "", () => {
    const inputs = [scalar(Role.Src0, Immediates.Literal), lane, vgpr(Role.Old, 0)];
    return row(Vop3, columns(0x02, 0x28a, 0x361, 0x361), [vdst], inputs, oneLane);
  });
  one("PERMLANE64_B32", "", () => row(Vop1, { gfx11: 0x67 }, [vdst], [vgpr(Role.Src0)], crossing));

  // The first two `op_sel` bits are `fi` and `bound_ctrl`.
  const permute = (codes: Codes, ...selectors: OperandInfo[]): Row => {
    const sources = [vgpr(Role.Src0), ...selectors].flatMap((input, index) => [modifiers(index, None), input]);
    return row(Vop3, codes, [vdst], [...sources, vgpr(Role.Old, 0), field(Role.OpSel)], crossing);
  };
  eachInRun("PERMLANE16_B32 PERMLANEX16_B32", { gfx10: 0x377, gfx11: 0x25b }, (name, codes) =>
    one(name, "_e64", () =>
      permute(codes(), scalar(Role.Src1, Immediates.Literal), scalar(Role.Src2, Immediates.Literal)),
    ),
  );
  eachInRun("PERMLANE16_VAR_B32 PERMLANEX16_VAR_B32", { gfx12: 0x30f }, (name, codes) =>
    one(name, "_e64", () => permute(codes(), vgpr(Role.Src1))),
  );

  const swap = (codes: Codes, more?: Partial<Row>): Row =>
    row(Vop1, codes, [vdst, vgpr(Role.Other)], [vgpr(Role.Src0, 1), vgpr(Role.Src1, 0)], more);
  one("SWAP_B32", "", () => swap({ gfx9: 0x51, gfx10: 0x65 }));
  one("SWAPREL_B32", "", () => swap({ gfx10: 0x68 }, { implicitUses: [M0, EXEC] }));

  const anyWord = source(Role.Src0, sourceClass(1), I32, Immediates.Inline);
  one("ACCVGPR_MOV_B32", "", () => row(Vop1, { gfx90a: 0x52 }, [agpr(Role.Vdst)], [agpr(Role.Src0)]));
  one("ACCVGPR_READ_B32", "_e64", () =>
    row(Vop3p, { gfx908: 0x58 }, [vdst], [agpr(Role.Src0)], { aliases: ["v_accvgpr_read"] }),
  );
  one("ACCVGPR_WRITE_B32", "_e64", () =>
    row(Vop3p, { gfx908: 0x59 }, [agpr(Role.Vdst)], [anyWord], { aliases: ["v_accvgpr_write"] }),
  );
}

/** `MK` multiplies by the constant, and `AK`, which comes next, adds it. */
function declareConstantMultiplyAdds(one: One): void {
  const pair = (verb: string, type: ValueType, first: Codes, suffix = ""): void => {
    const [vector, any] = [vectorClass(1), sourceClass(1)].map((all) => (suffix ? withoutHighVgprs(all) : all));
    const width = type === F16 ? 16 : 32;
    eachInRun(`${verb}MK_F${width} ${verb}AK_F${width}`, first, (name, codes) =>
      one(name, suffix, () => {
        const inputs = [source(Role.Src0, any, type, Immediates.Literal), operand(Role.Src1, vector, { type })];
        const adds = name.includes("AK");
        inputs.splice(adds ? 2 : 1, 0, source(Role.Constant, NO_CLASS, type, Immediates.Field));
        const traits = (adds ? Trait.Commutative : 0) | (adds && verb === "MAD" ? 0 : Trait.MayRaiseFpException);
        return row(Vop2, codes(), [operand(Role.Vdst, vector)], inputs, { traits, implicitUses: [MODE, EXEC] });
      }),
    );
  };
  pair("MAD", F32, columns(0x20, 0x17, 0x20, _, { gfx940: _, gfx103: _ }));
  pair("MAD", F16, { gfx8: 0x24, gfx10: _ });
  pair("FMA", F32, { gfx940: 0x17, gfx10: 0x2c });
  pair("FMA", F16, { gfx10: 0x37, gfx11: _ });
  pair("FMA", F16, { gfx11: 0x37 }, "_t16");
}

/** The transcendental unit, on scalar registers. */
function declareScalarTranscendentals(one: One): void {
  const names = ["EXP", "LOG", "RCP", "RSQ", "SQRT"].map((verb) => `S_${verb}_F32 S_${verb}_F16`).join(" ");
  eachInRun(names, { gfx12: 0x280 }, (name, codes) =>
    one(name, "_e64", () => {
      const input = source(Role.Src0, scalarClass(1), name.endsWith("16") ? F16 : F32, Immediates.Literal);
      const inputs = [modifiers(0, F32), input, field(Role.Clamp), field(Role.Omod)];
      return row(Vop3, codes(), [operand(Role.Sdst, withoutExec(scalarClass(1)))], inputs, {
        traits: Trait.Transcendental | Trait.MayRaiseFpException,
        implicitUses: [MODE, EXEC],
      });
    }),
  );
}

export const vectorSpecials: Family = {
  prefixes: ["V_"],
  formats: [Vop1, Vop2, Vop3, Vop3p],
  declare(declare: Declare) {
    const one: One = (name, suffix, make) => declare(`V_${name}`, () => ({ [suffix]: make }));
    declareLaneMoves(one);
    declareConstantMultiplyAdds(one);
    declareScalarTranscendentals(one);
    one("ILLEGAL", "", () => row(Vop2, { gfx10: 0x00 }, [], [], { traits: Trait.SideEffects }));
  },
};
