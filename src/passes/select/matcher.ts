/** Finds the first rule whose pattern fits an instruction. */

import type { KnownBits } from "../../analysis/known-bits.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { isVirtual, NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, InstFlag } from "../../mir/operands.ts";
import { constantOf, intrinsicName, isIntrinsicOpcode, skipCopies } from "../../mir/queries.ts";
import { bitsOf, isPointer, NO_TYPE, scalar, type Type } from "../../mir/types.ts";
import { type Match, type Pattern, Shape, VARIABLES } from "./rule.ts";
import type { Candidate } from "./rule-book.ts";

/** Rules see a pointer as an integer. */
export const ruleType = (type: Type): Type => (isPointer(type) ? scalar(bitsOf(type)) : type);

/** The opcode under which an instruction's rules are filed. */
export function ruleOpcode(opcode: Opcode): Opcode {
  if (opcode === Op.G_PTR_ADD) return Op.G_ADD;
  return isIntrinsicOpcode(opcode) ? Op.G_INTRINSIC : opcode;
}

const kindBit = (opcode: Opcode): number => 1 << (opcode % 31);

/** By opcode: the bits of the patterns that it may fit. A copy may stand for anything. */
const KIND_BITS = Int32Array.from({ length: Op.Count + 1 }, (_, opcode: Op) => {
  if (opcode === Op.COPY) return -1;
  const alias = opcode === Op.G_OR ? Op.G_ADD : opcode === Op.G_FCONSTANT ? Op.G_CONSTANT : ruleOpcode(opcode);
  return kindBit(opcode) | kindBit(alias);
});

/** The bits that an instruction's sources must have to fit the pattern. */
export const sourceKindsOf = ({ operands }: Pattern): number =>
  operands.reduce(
    (kinds, { shape, key }) =>
      shape === Shape.Variable ? kinds : kinds | kindBit(shape === Shape.Constant ? Op.G_CONSTANT : key),
    0,
  );

export class Matcher implements Match {
  /** By variable: a register, or an immediate operand's value. */
  private readonly bindings = new Int32Array(VARIABLES.length);
  private bound = 0;
  private immediates = 0;

  constructor(
    readonly fn: MachineFunction,
    readonly known: KnownBits,
  ) {}

  reg(variable: Pattern): Reg {
    return this.isImmediate(variable) ? NO_REG : (this.bindings[variable.key] as Reg);
  }

  value(variable: Pattern): number {
    return this.isImmediate(variable)
      ? this.bindings[variable.key]
      : (constantOf(this.fn, this.reg(variable)) as number);
  }

  find(candidates: readonly Candidate[], inst: Inst, type: Type): Candidate | undefined {
    const { globalIsel } = this.fn.options;
    const present = candidates.length > 1 ? this.sourceKinds(inst) : -1;
    for (let index = 0; index < candidates.length; index++) {
      const candidate = candidates[index];
      if (candidate.sourceKinds & ~present) continue;
      const { rule } = candidate;
      if (rule.type !== type || candidate.isAbsent || (globalIsel && rule.isOurs)) continue;
      this.bound = 0;
      if (!this.operandsFit(rule.match, inst) || !candidate.isAvailable()) continue;
      if (rule.when === undefined || rule.when(this)) return candidate;
    }
    return undefined;
  }

  /** A bit for what defines each source. Most rules are ruled out by these alone. */
  private sourceKinds(inst: Inst): number {
    const { fn } = this;
    let kinds = 0;
    for (let index = fn.operandCount(inst) - 1; index > 0; index--) {
      const reg = fn.reg(inst, index);
      if (!fn.isReg(inst, index)) kinds |= kindBit(Op.G_CONSTANT);
      else if (isVirtual(reg)) kinds |= KIND_BITS[Math.min(fn.opcode(fn.definition(reg)), Op.Count)];
    }
    return kinds;
  }

  private isImmediate(variable: Pattern): boolean {
    return (this.immediates & (1 << variable.key)) !== 0;
  }

  private operandsFit({ operands, intrinsic }: Pattern, inst: Inst): boolean {
    const { fn, bound } = this;
    const first = fn.defCount(inst) + (intrinsic === undefined ? 0 : 1);
    let index = 0;
    while (index < operands.length && this.fits(operands[index], inst, first + index)) index++;
    if (index === operands.length) return true;
    if (!(fn.traits(inst) & Trait.Commutative) && fn.opcode(inst) !== Op.G_PTR_ADD) return false;
    this.bound = bound;
    for (index = 0; index < operands.length; index++) {
      if (!this.fits(operands[index], inst, first + (index < 2 ? 1 - index : index))) return false;
    }
    return true;
  }

  private fits(pattern: Pattern, inst: Inst, index: number): boolean {
    const { fn } = this;
    if (!fn.isReg(inst, index)) {
      const value = fn.imm(inst, index);
      return pattern.shape === Shape.Variable ? this.bind(pattern, value, true) : pattern.key === value;
    }
    const reg = fn.reg(inst, index);
    if (pattern.shape === Shape.Constant) return constantOf(fn, reg) === pattern.key;
    if (pattern.type !== NO_TYPE && ruleType(fn.type(reg)) !== pattern.type) return false;
    if (pattern.shape === Shape.Operation && !this.definitionFits(pattern, reg)) return false;
    if (pattern.test !== undefined && !pattern.test(reg, this.known, fn)) return false;
    return pattern.shape === Shape.Operation || this.bind(pattern, reg, false);
  }

  private definitionFits(pattern: Pattern, reg: Reg): boolean {
    const { fn } = this;
    const source = skipCopies(fn, reg);
    const def = fn.definition(source);
    const opcode = ruleOpcode(fn.opcode(def));
    const isSum = pattern.key === Op.G_ADD && opcode === Op.G_OR && fn.hasFlag(def, InstFlag.Disjoint);
    if ((opcode !== pattern.key && !isSum) || (!pattern.isShared && !fn.hasOneUse(source))) return false;
    if (fn.reg(def, 0) !== source || (opcode === Op.G_INTRINSIC && intrinsicName(fn, def) !== pattern.intrinsic))
      return false;
    return this.operandsFit(pattern, def);
  }

  /** A variable that appears twice must stand for the same thing. */
  private bind({ key }: Pattern, value: number, isImmediate: boolean): boolean {
    const bit = 1 << key;
    if (this.bound & bit) return this.bindings[key] === value;
    this.bound |= bit;
    this.immediates = isImmediate ? this.immediates | bit : this.immediates & ~bit;
    this.bindings[key] = value;
    return true;
  }
}
