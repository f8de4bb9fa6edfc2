/** Builds the instructions of a rule that has matched. */
import { isInlineConstant } from "../../isa/constants.ts";
import {
  Format,
  Immediates,
  type InstructionInfo,
  type OperandInfo,
  Role,
  SourceModifier,
  Trait,
} from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { classDwords, classFiles, NO_CLASS, scalarClass } from "../../isa/register-classes.ts";
import { File, NO_REG, type Reg, WHOLE } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import type { Target } from "../../isa/target.ts";
import { Bank, type Inst, InstFlag, RegFlag } from "../../mir/operands.ts";
import { isPackedType, ModifiedSource } from "./modifiers.ts";
import { type Argument, Form, type Match, Pattern, Template } from "./rule.ts";
import type { Selection } from "./selection.ts";

/** A template whose operations are one processor's opcodes. */
export class Recipe {
  constructor(
    readonly form: Form,
    readonly opcode: Opcode | undefined,
    readonly args: readonly Ingredient[],
  ) {}
}

type Ingredient = Exclude<Argument, Template> | Recipe;

/** Undefined if the processor lacks one of the operations. */
export function recipeFor({ form, operation, args }: Template, target: Target): Recipe | undefined {
  const opcode = operation ? opcodeFor(operation, target) : undefined;
  const ingredients = args.map((arg) => (arg instanceof Template ? recipeFor(arg, target) : arg));
  if ((operation && opcode === undefined) || ingredients.includes(undefined)) return undefined;
  return new Recipe(form, opcode, ingredients as Ingredient[]);
}

const isModifierField = (role: Role): boolean => role >= Role.Src0Modifiers && role <= Role.NegHi;

export class Emitter {
  private readonly source: ModifiedSource;

  constructor(
    private readonly s: Selection,
    private readonly m: Match,
  ) {
    this.source = new ModifiedSource(s);
  }

  /** Computes `inst`'s results. */
  emit(recipe: Recipe, inst: Inst): void {
    const { fn } = this.s;
    const defCount = fn.defCount(inst);
    const result = this.build(
      recipe,
      defCount > 0 ? fn.reg(inst, 0) : NO_REG,
      defCount > 1 ? fn.reg(inst, 1) : NO_REG,
      fn.flags(inst),
    );
    if (fn.options.globalIsel && fn.opcode(inst) === Op.G_ADD && fn.defCount(fn.definition(result)) > 1) {
      // In LLVM's MIR, an integer sum's unused carry has a wider class than a pointer's.
      fn.setRegClass(fn.reg(fn.definition(result), 1), scalarClass(fn.target.waveSize / 32));
    }
  }

  /** Returns the result, which is a new register if `result` is `NO_REG`. */
  private build(recipe: Recipe, result: Reg, second: Reg, flags: InstFlag): Reg {
    const { s } = this;
    const { form, args } = recipe;
    if (form === Form.Tuple) return this.buildTuple(result, args);
    if (form === Form.Word) {
      const word = s.part(this.register(args[0]), args[1] as number);
      if (result !== NO_REG) s.copy(result, word);
      return word;
    }
    const info = describe(recipe.opcode as Opcode);
    const { operands, defCount } = info;
    const first = result || (defCount > 0 ? s.temporaryFor(operands[0]) : NO_REG);
    s.begin(info.opcode).flags(flags & (InstFlag.FastMath | InstFlag.NoUnsignedWrap | InstFlag.NoSignedWrap));
    if (defCount > 0) s.def(first);
    if (defCount > 1) s.def(second || s.temporaryFor(operands[1]), WHOLE, second ? RegFlag.None : RegFlag.Dead);
    for (let index = defCount, next = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (operand.regClass !== NO_CLASS) this.addSource(info, index, args[next++]);
      else if (operand.role === Role.Clamp) s.imm(form === Form.Clamped ? 1 : 0);
      else if (!isModifierField(operand.role)) s.imm(next < args.length ? this.number(args[next++]) : 0);
      else if (operand.role > Role.Src2Modifiers) s.imm(0);
    }
    s.end();
    return first;
  }

  private buildTuple(result: Reg, words: readonly Ingredient[]): Reg {
    const { s } = this;
    const bank = s.isScalar(result) ? Bank.Sgpr : Bank.Vgpr;
    return s.tuple(
      result,
      words.map((word) => this.register(word) || s.constant(bank, this.number(word))),
    );
  }

  /** Adds operand `index`, after its modifiers if it has any. */
  private addSource({ operands, defCount, traits, format }: InstructionInfo, index: number, arg: Ingredient): void {
    const { s, source } = this;
    const operand = operands[index];
    const before = index > 0 ? operands[index - 1].role : Role.Other;
    const hasModifiers = before >= Role.Src0Modifiers && before <= Role.Src2Modifiers;
    const isNegated = arg instanceof Recipe && arg.form === Form.Negated;
    const reg = this.register(isNegated ? arg.args[0] : arg);
    const isDot = (traits & Trait.Dot) !== 0;
    if (reg === NO_REG) {
      if (hasModifiers) s.imm(isPackedType(operand.type) || isDot ? SourceModifier.OpSelHi : 0);
      this.addConstant(operand, this.number(arg));
    } else if (hasModifiers && isDot) {
      // Not every processor's dot products can choose halves.
      s.imm(format === Format.Vop3p ? SourceModifier.OpSelHi : 0).use(reg);
    } else if (hasModifiers) {
      // The encoding with a second result has no room for absolute values.
      source.read(reg, operand.type, defCount === 1);
      s.imm(source.modifiers ^ (isNegated ? SourceModifier.Neg : 0)).use(source.reg);
    } else {
      s.use(reg);
    }
  }

  /** A literal goes in a register. Operand folding decides later whether it fits the instruction. */
  private addConstant(operand: OperandInfo, value: number): void {
    const { s } = this;
    if (operand.immediates !== Immediates.None && isInlineConstant(operand.type, value, value >> 31, s.fn.target)) {
      s.imm(value);
      return;
    }
    const bank = classFiles(operand.regClass) & File.Scalar ? Bank.Sgpr : Bank.Vgpr;
    s.use(s.move(operand.isLaneMask ? s.temporary(Bank.Vcc) : s.temporary(bank, classDwords(operand.regClass)), value));
  }

  /** `NO_REG` if the argument is a number. */
  private register(arg: Ingredient): Reg {
    if (arg instanceof Pattern) return this.m.reg(arg);
    return arg instanceof Recipe ? this.build(arg, NO_REG, NO_REG, InstFlag.None) : NO_REG;
  }

  private number(arg: Ingredient): number {
    if (typeof arg === "number") return arg | 0;
    return arg instanceof Pattern ? this.m.value(arg) : (arg as (m: Match) => number)(this.m) | 0;
  }
}
