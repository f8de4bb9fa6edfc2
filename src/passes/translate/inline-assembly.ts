/**
 * Calls of inline assembly. After its text and a word of flags, `INLINEASM` has a group of operands for each
 * constraint: a word that gives the group's kind and length, and then its register or constant.
 */
import type { Value } from "../../ir/body.ts";
import { ConstantKind, type InlineAsm, isGlobal } from "../../ir/constants.ts";
import type { IrType } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { type RegClass, scalarClass, sgprClass, TUPLE_DWORDS, vectorClass } from "../../isa/register-classes.ts";
import { agpr, dwordsOf, File, isPhysical, NO_REG, type Reg, sgpr, vgpr, WHOLE } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { type Inst, Kind, RegFlag } from "../../mir/operands.ts";
import { findPhysical } from "../../mir/text/names.ts";
import { dwordCount, s1 } from "../../mir/types.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

enum Group {
  Input = 1,
  Output = 2,
  EarlyOutput = 3,
  Clobber = 4,
  Constant = 5,
  /** One operand follows. */
  OfOne = 1 << 3,
}

const HAS_SIDE_EFFECTS = 1;
const FILES: Readonly<Record<string, File>> = { s: File.Scalar, r: File.Scalar, v: File.Vector, a: File.Accumulator };
const CONSTANT_LETTERS = /^(?:[inIJABCX]|\^D[AB])+$/;

/** A register as constraints spell it between braces: `v0`, `s[4:7]`, `vcc`. */
function namedRegister(name: string, target: Target): Reg {
  const [, file, first, last = first] = /^([vsa])\[?(\d+)(?::(\d+))?\]?$/.exec(name) ?? [];
  if (!file) return findPhysical(name.toLowerCase()) ?? NO_REG;
  const dwords = Number(last) - Number(first) + 1;
  if (!TUPLE_DWORDS.includes(dwords) || Number(last) >= (file === "s" ? target.addressableSgprs : 256)) return NO_REG;
  return (file === "v" ? vgpr : file === "a" ? agpr : sgpr)(Number(first), dwords);
}

/** A register that meets the first of the `alternatives` that names any, and is as wide as a value of `type`. */
function registerFor(t: Translator, alternatives: string, irType: IrType): Reg {
  const { fn } = t;
  const code = /\{.*?\}|[srva]/.exec(alternatives)?.[0] ?? alternatives;
  const type = t.lower(irType);
  const dwords = type === s1 ? fn.target.waveSize / 32 : dwordCount(type);
  const file: File | undefined = FILES[code[0]];
  if (file !== undefined && TUPLE_DWORDS.includes(dwords) && (type !== s1 || file === File.Scalar)) {
    if (file === File.Accumulator && !fn.target.hasAgprs) t.fail(`${fn.target.name} has no accumulator registers`);
    const scalar: RegClass = dwords <= 2 ? scalarClass(dwords) : sgprClass(dwords);
    return fn.newRegOfClass(file === File.Scalar ? scalar : vectorClass(dwords, fn.target.needsAlignedVgprs, file));
  }
  const reg = code[0] === "{" ? namedRegister(code.slice(1, -1), t.fn.target) : NO_REG;
  if (reg === NO_REG || dwordsOf(reg) !== dwords) t.fail(`no register meets the constraint '${code}' for this operand`);
  return reg;
}

interface Output {
  readonly reg: Reg;
  readonly type: IrType;
  readonly operand: number;
}

export function translateInlineAssembly(t: Translator, call: Value, assembly: InlineAsm): void {
  const { b, body, fn } = t;
  const resultTypes = leavesOf(body.type(call), b.position);
  const outputs: Output[] = [];
  const ties: [use: number, def: number][] = [];
  let operands = 2;
  let argument = 0;
  b.begin(Op.INLINEASM)
    .named(Kind.Symbol, assembly.text)
    .imm(assembly.hasSideEffects ? HAS_SIDE_EFFECTS : 0);
  for (const constraint of assembly.constraints.match(/[^,]+/g) ?? []) {
    const [, prefix, code] = /^([=~&*%]*)(.*)$/s.exec(constraint) as RegExpExecArray;
    if (prefix.includes("*")) t.fail("indirect operands of inline assembly are not supported");
    if (prefix.includes("~")) {
      // Others, such as `memory`, ask for nothing more: no access moves across inline assembly.
      const reg = namedRegister(code.slice(1, -1), t.fn.target);
      if (reg === NO_REG) continue;
      b.imm(Group.Clobber | Group.OfOne).def(reg, WHOLE, RegFlag.Implicit | RegFlag.EarlyClobber | RegFlag.Dead);
    } else if (prefix.includes("=")) {
      const type = resultTypes[outputs.length]?.type ?? t.fail("inline assembly has more outputs than results");
      const reg = registerFor(t, code, type);
      const isEarly = prefix.includes("&");
      outputs.push({ reg, type, operand: operands + 1 });
      b.imm((isEarly ? Group.EarlyOutput : Group.Output) | Group.OfOne);
      b.def(reg, WHOLE, (isEarly ? RegFlag.EarlyClobber : 0) | (isPhysical(reg) ? RegFlag.Implicit : 0));
    } else {
      if (argument === body.callSite(call).argumentCount) t.fail("inline assembly has more inputs than arguments");
      const tied = /^\d+$/.test(code)
        ? (outputs[Number(code)] ?? t.fail(`no output matches the constraint '${code}'`))
        : undefined;
      addInput(t, code, body.operand(call, argument++), tied);
      if (tied) ties.push([operands + 1, tied.operand]);
    }
    operands += 2;
  }
  const inst: Inst = b.end();
  for (const [use, def] of ties) fn.tie(inst, use, def);
  if (outputs.length !== resultTypes.length) t.fail("inline assembly has fewer outputs than results");
  t.setLeaves(
    call,
    outputs.map(({ reg, type }) => b.define(Op.COPY, t.lower(type)).use(reg).value()),
  );
}

function addInput(t: Translator, code: string, value: Value, tied: Output | undefined): void {
  const { b, body, fn } = t;
  if (CONSTANT_LETTERS.test(code)) {
    const constant = body.constant(value);
    b.imm(Group.Constant | Group.OfOne);
    if (constant?.kind === ConstantKind.Integer || constant?.kind === ConstantKind.Float)
      b.imm(constant.low, constant.high);
    else if (constant && isGlobal(constant)) b.named(Kind.Global, constant.name);
    else t.fail(`the constraint '${code}' needs a constant`);
    return;
  }
  if (tied && dwordCount(t.lower(tied.type)) !== dwordCount(t.typeOf(value)))
    t.fail("an input is tied to an output of another size");
  const reg = !tied ? registerFor(t, code, body.type(value)) : isPhysical(tied.reg) ? tied.reg : fn.cloneReg(tied.reg);
  b.copy(reg, t.reg(value));
  b.imm(Group.Input | Group.OfOne).use(reg);
}
