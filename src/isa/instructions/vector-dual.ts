/** VOPD: two short vector instructions, X and Y, in one. Both read their sources before either writes. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import type { BySet } from "../instruction-sets.ts";
import { NO_CLASS, sourceClass, vectorClass } from "../register-classes.ts";
import { EXEC, MODE, type Reg, VCC } from "../registers.ts";
import { type Family, operand, type Row, source } from "./family.ts";
import { vectorMnemonics } from "./vector-alu.ts";

const { I32, F32, V2F16 } = ValueType;
const { Src0, Src1, Src2, Constant } = Role;

/** An instruction that can be half of a pair. */
export interface Component {
  /** Its MIR name without `V_`. */
  readonly name: string;
  readonly code: number;
  readonly type: ValueType;
  /** Its inputs, in the order that it has them on its own. */
  readonly roles: readonly Role[];
}

const component = (name: string, code: number, type: ValueType, roles = [Src0, Src1]): Component => ({
  name,
  code,
  type,
  roles,
});

/** Those numbered from 16 can only be Y. */
export const COMPONENTS: readonly Component[] = [
  component("FMAC_F32_e32", 0, F32, [Src0, Src1, Src2]),
  component("FMAAK_F32", 1, F32, [Src0, Src1, Constant]),
  component("FMAMK_F32", 2, F32, [Src0, Constant, Src1]),
  component("MUL_F32_e32", 3, F32),
  component("ADD_F32_e32", 4, F32),
  component("SUB_F32_e32", 5, F32),
  component("SUBREV_F32_e32", 6, F32),
  component("MUL_LEGACY_F32_e32", 7, F32),
  component("MOV_B32_e32", 8, I32, [Src0]),
  component("CNDMASK_B32_e32", 9, I32),
  component("MAX_F32_e32", 10, F32),
  component("MIN_F32_e32", 11, F32),
  component("DOT2C_F32_F16_e32", 12, V2F16, [Src0, Src1, Src2]),
  component("ADD_U32_e32", 16, I32),
  component("LSHLREV_B32_e32", 17, I32),
  component("AND_B32_e32", 18, I32),
];

export const canBeX = ({ code }: Component): boolean => code < 16;

export interface DualHalf {
  readonly component: Component;
  readonly mnemonics: BySet<string>;
  /** Where the pair has each operand that the component has on its own, result first. */
  readonly operands: readonly number[];
}

export interface DualRow extends Row {
  readonly halves: readonly [x: DualHalf, y: DualHalf];
}

function inputsOf({ type, roles }: Component, result: number): OperandInfo[] {
  return roles.map((role) => {
    if (role === Constant) return source(role, NO_CLASS, type, Immediates.Field);
    if (role === Src0) return source(role, sourceClass(1), type, Immediates.Literal);
    return operand(role, vectorClass(1), { type, tiedTo: role === Src2 ? result : -1 });
  });
}

function half(component: Component, result: number, firstInput: number): DualHalf {
  const name = component.name.replace("_e32", "");
  const names = Object.entries({ gfx6: `v_${name.toLowerCase()}`, ...vectorMnemonics(name) });
  return {
    component,
    mnemonics: Object.fromEntries(names.map(([set, mnemonic]) => [set, mnemonic.replace("v_", "v_dual_")])),
    operands: [result, ...component.roles.map((_role, index) => firstInput + index)],
  };
}

function usesOf({ name, type }: Component): Reg[] {
  return name.startsWith("CNDMASK") ? [VCC, EXEC] : type === I32 ? [EXEC] : [MODE, EXEC];
}

function dualRow(x: Component, y: Component, set: "gfx11" | "gfx12"): DualRow {
  const code = (x.code << 5) | y.code;
  const halves = [half(x, 0, 2), half(y, 1, 2 + x.roles.length)] as const;
  const result = operand(Role.Vdst, vectorClass(1));
  return {
    format: Format.Vopd,
    traits: Trait.Valu | (x.type === I32 && y.type === I32 ? 0 : Trait.MayRaiseFpException),
    results: [result, result],
    inputs: [...inputsOf(x, 0), ...inputsOf(y, 1)],
    implicitUses: [...new Set([...usesOf(x), ...usesOf(y)])],
    operation: "V_DUAL",
    codes: { gfx12: null, [set]: code },
    needs: (target) => target.waveSize === 32,
    mnemonics: halves[0].mnemonics,
    halves,
  };
}

export const vectorDual: Family = {
  prefixes: ["V_DUAL_"],
  formats: [Format.Vopd],
  declare(declare) {
    for (const x of COMPONENTS.filter(canBeX)) {
      declare(`V_DUAL_${x.name}`, (only) => {
        const variants: Record<string, () => Row> = {};
        for (const set of ["gfx11", "gfx12"] as const) {
          if (only && `gfx${only.generation}` !== set) continue;
          for (const y of COMPONENTS) {
            const isWithdrawn = set === "gfx12" && (x.type === V2F16 || y.type === V2F16);
            if (!isWithdrawn) variants[`_X_${y.name}_${set}`] = () => dualRow(x, y, set);
          }
        }
        return variants;
      });
    }
  },
};
