/** `v_fma_mix_f32` and `v_mad_mix_f32`, which take any source from either half of a register as a `half`. */

import { SourceModifier, ValueType } from "../../../isa/instruction-info.ts";
import { Op, opcode } from "../../../isa/opcodes.ts";
import type { Reg } from "../../../isa/registers.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Inst, NO_INST, NO_USE } from "../../../mir/operands.ts";
import { definedBy, floatConstantOf, halfOf } from "../../../mir/queries.ts";
import { s16, s32 } from "../../../mir/types.ts";
import { F16, floatBits } from "../../../support/floats.ts";
import { ModifiedSource } from "../modifiers.ts";
import { type Conditions, type Match, op, type Pattern, type Procedure, type Rule, vector, x, y, z } from "../rule.ts";
import type { Selection } from "../selection.ts";

const ONE = 0x3c00;

/** A variable, its negation, or the bits of an inline `half` with its modifiers. */
type Source = Pattern | readonly [Pattern] | { readonly bits: number; readonly modifiers: number };

const one: Source = { bits: ONE, modifiers: 0 };
/** Adding it changes nothing, not even the sign of a zero. */
const minusZero: Source = { bits: 0, modifiers: SourceModifier.Neg };

/** The extension from `half` that gives `reg`, signs aside. */
function extensionOf(fn: MachineFunction, reg: Reg): Inst {
  const signed = definedBy(fn, reg, Op.G_FNEG) || definedBy(fn, reg, Op.G_FABS);
  const extension = definedBy(fn, signed ? fn.reg(signed, 1) : reg, Op.G_FPEXT);
  return extension && fn.type(fn.reg(extension, 1)) === s16 ? extension : NO_INST;
}

/** A conversion that many share is better done once, if its users can then issue in pairs. */
function absorbs({ fn }: Match, reg: Reg, maxUsers: number): boolean {
  const extension = extensionOf(fn, reg);
  if (extension === NO_INST) return false;
  const canPair = fn.target.hasDualIssue && fn.target.waveSize === 32;
  let users = 0;
  for (let use = fn.firstUse(fn.reg(extension, 0)); use !== NO_USE && users <= maxUsers; use = fn.nextUse(use)) users++;
  return users <= maxUsers || (maxUsers > 1 && !canPair);
}

function addSource(s: Selection, reg: Reg, negation: number): void {
  const { fn } = s;
  const outer = new ModifiedSource(s).read(reg, ValueType.F32);
  const extension = extensionOf(fn, outer.reg);
  const constant = floatConstantOf(fn, reg);
  if (constant !== undefined && [0, 0.5, 1, 2, 4].includes(Math.abs(constant))) {
    const sign = constant < 0 || Object.is(constant, -0) ? SourceModifier.Neg : 0;
    s.imm(SourceModifier.OpSelHi | (sign ^ negation)).imm(floatBits(F16, Math.abs(constant)));
  } else if (extension === NO_INST || fn.reg(extension, 0) !== outer.reg) {
    s.imm(outer.modifiers ^ negation).use(outer.reg);
  } else {
    const inner = new ModifiedSource(s).read(fn.reg(extension, 1), ValueType.F16);
    const signs = outer.modifiers & SourceModifier.Abs ? outer.modifiers : outer.modifiers ^ inner.modifiers;
    const [word, half] = halfOf(fn, inner.reg);
    s.imm((signs ^ negation) | SourceModifier.OpSelHi | (half ? SourceModifier.OpSel : 0)).use(word);
  }
}

function mix(verb: string, ...sources: Source[]): Procedure {
  const mixOpcode = opcode(`V_${verb}_MIX_F32`);
  return (s, result, m) => {
    s.begin(mixOpcode).def(result);
    for (const source of sources) {
      if ("bits" in source) s.imm(source.modifiers | SourceModifier.OpSelHi).imm(source.bits);
      else if ("length" in source) addSource(s, m.reg(source[0]), SourceModifier.Neg);
      else addSource(s, m.reg(source), 0);
    }
    s.imm(0).imm(0).imm(0).end();
  };
}

export function mixedRules(): Rule[] {
  const any =
    (maxUsers: number, ...variables: Pattern[]): Conditions["when"] =>
    (m) =>
      m.fn.hasMade(Op.G_FPEXT) && variables.some((variable) => absorbs(m, m.reg(variable), maxUsers));
  const fused: Conditions = { isOurs: true, needs: (target) => target.hasFmaMix, when: any(2, x, y, z) };
  const unfused: Conditions = { ...fused, needs: (target) => target.hasMadMix };
  const binary: Conditions = { ...fused, when: any(1, x, y) };
  const isUpper = (m: Match): boolean => halfOf(m.fn, m.reg(x))[1] === 1;
  return [
    vector(s32, op(Op.G_FMA, x, y, z), mix("FMA", x, y, z), fused),
    vector(s32, op(Op.G_FMAD, x, y, z), mix("MAD", x, y, z), unfused),
    vector(s32, op(Op.G_FADD, x, y), mix("FMA", x, one, y), binary),
    vector(s32, op(Op.G_FSUB, x, y), mix("FMA", x, one, [y]), binary),
    vector(s32, op(Op.G_FMUL, x, y), mix("FMA", x, y, minusZero), binary),
    vector(s32, op(Op.G_FPEXT, x.of(s16)), extendUpper, { ...fused, when: isUpper }),
  ];
}

const extendUpper: Procedure = (s, result, m) => {
  const { OpSel, OpSelHi, Neg } = SourceModifier;
  s.begin(opcode("V_FMA_MIX_F32")).def(result);
  s.imm(OpSel | OpSelHi).use(halfOf(s.fn, m.reg(x))[0]);
  s.imm(OpSelHi)
    .imm(ONE)
    .imm(OpSelHi | Neg)
    .imm(0);
  s.imm(0).imm(0).imm(0).end();
};
