/** Conversions and dot products of 8-bit and 4-bit numbers, which say in modifiers which bytes they mean. */
import { Role, SourceModifier } from "../../isa/instruction-info.ts";
import type { Opcode } from "../../isa/opcodes.ts";
import { Encoding, inEncoding, opcodeFor } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { type Call, selector } from "./intrinsic-call.ts";
import type { Selection, Selector, Selectors } from "./selection.ts";

const { Neg, OpSel, OpSelHi } = SourceModifier;
/** In the first source's modifiers, this bit chooses the result's upper half. */
const RESULT_HIGH = OpSelHi;
/** SDWA numbers the four bytes, and then the two halves. */
const FIRST_HALF = 4;

const has = (op: Opcode | undefined, role: Role): boolean => op !== undefined && describe(op).slot[role] >= 0;

const widening = (operation: string, isPair: boolean): Selector =>
  selector((s, call) => {
    const { target } = s.fn;
    const part = call.immediate(1) & (isPair ? 1 : 3);
    const op = opcodeFor(operation, target);
    s.with(Role.Src0, call.reg(0));
    if (op !== undefined && target.hasSdwa) {
      s.with(Role.Src0Sel, isPair ? FIRST_HALF + part : part);
      return call.emit(inEncoding(op, Encoding.Sdwa, target));
    }
    s.with(Role.ByteSel, part).with(Role.Src0Modifiers, isPair ? part * OpSel : 0);
    return call.emit(opcodeFor(`${operation}_OP_SEL`, target));
  });

function withSources(s: Selection, call: Call, first: number, second: number, third: number): Selection {
  s.with(Role.Src0, call.reg(first)).with(Role.Src1, call.reg(second));
  return s.with(Role.Src2, call.reg(third)).with(Role.Old, call.reg(third));
}

const packing = (operation: string): Selector =>
  selector((s, call) => {
    withSources(s, call, 0, 1, 2).with(Role.Src0Modifiers, call.flag(3) * RESULT_HIGH);
    return call.emit(operation);
  });

const stochasticRounding = (operation: string): Selector =>
  selector((s, call) => {
    const op = opcodeFor(operation, s.fn.target);
    const byte = call.immediate(3) & 3;
    withSources(s, call, 0, 1, 2).with(Role.ByteSel, byte);
    if (!has(op, Role.ByteSel))
      s.with(Role.Src0Modifiers, (byte >> 1) * RESULT_HIGH).with(Role.Src2Modifiers, (byte & 1) * OpSel);
    return call.emit(op);
  });

/** `neg` marks a signed factor. Unless `isSigned`, a flag before each factor says whether it is. */
const mixedSigns = (operation: string, isSigned: boolean): Selector =>
  selector((s, call) => {
    if (opcodeFor(operation, s.fn.target) === undefined) return false;
    if (isSigned) withSources(s, call, 0, 1, 2).with(Role.Clamp, call.flag(3));
    else withSources(s, call, 1, 3, 4).with(Role.Clamp, call.flag(5));
    s.with(Role.Src0Modifiers, OpSelHi | (isSigned || call.flag(0) ? Neg : 0));
    s.with(Role.Src1Modifiers, OpSelHi | (isSigned || call.flag(2) ? Neg : 0));
    s.with(Role.Src2Modifiers, OpSelHi);
    return call.emit(operation);
  });

const floatDot = (operation: string): Selector =>
  selector((s, call) => {
    withSources(s, call, 0, 1, 2).with(Role.Src2Modifiers, OpSelHi);
    return call.emit(operation);
  });

const forFormat = (format: string, upper = format.toUpperCase()): Selectors => ({
  [`llvm.amdgcn.cvt.f32.${format}`]: widening(`V_CVT_F32_${upper}`, false),
  [`llvm.amdgcn.cvt.pk.f32.${format}`]: widening(`V_CVT_PK_F32_${upper}`, true),
  [`llvm.amdgcn.cvt.pk.${format}.f32`]: packing(`V_CVT_PK_${upper}_F32`),
  [`llvm.amdgcn.cvt.sr.${format}.f32`]: stochasticRounding(`V_CVT_SR_${upper}_F32`),
  [`llvm.amdgcn.dot4.f32.${format}.fp8`]: floatDot(`V_DOT4_F32_${upper}_FP8`),
  [`llvm.amdgcn.dot4.f32.${format}.bf8`]: floatDot(`V_DOT4_F32_${upper}_BF8`),
});

export const narrowFormatSelectors: Selectors = {
  ...forFormat("fp8"),
  ...forFormat("bf8"),
  "llvm.amdgcn.sudot4": mixedSigns("V_DOT4_I32_IU8", false),
  "llvm.amdgcn.sudot8": mixedSigns("V_DOT8_I32_IU4", false),
  "llvm.amdgcn.sdot4": mixedSigns("V_DOT4_I32_IU8", true),
  "llvm.amdgcn.sdot8": mixedSigns("V_DOT8_I32_IU4", true),
};
