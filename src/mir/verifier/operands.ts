/** Checks an instruction's operands against its row in the table. */
import { isInlineConstant } from "../../isa/constants.ts";
import { Immediates, type InstructionInfo, type OperandInfo, Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { checkOperands, operandClass } from "../../isa/operand-rules.ts";
import {
  classAlignment,
  classContains,
  classDwords,
  classFiles,
  isSubclass,
  NO_CLASS,
  type RegClass,
} from "../../isa/register-classes.ts";
import {
  dwordsOf,
  File,
  fileOf,
  firstUnit,
  isPhysical,
  isVirtual,
  NO_REG,
  subDwords,
  subOffset,
  Unit,
  WHOLE,
} from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { type MachineFunction, Property } from "../function.ts";
import { Access } from "../memory.ts";
import { MirOperandView } from "../operand-view.ts";
import { Bank, type Inst, Kind, RegFlag } from "../operands.ts";
import { className, physicalName, subRegName } from "../text/names.ts";
import { bitsOf, NO_TYPE } from "../types.ts";
import type { Faults } from "./faults.ts";

/** Of opcodes whose rows list none. */
const LEAST_OPERANDS = new Map<Opcode, number>([
  [Op.COPY, 2],
  [Op.PHI, 1],
  [Op.G_PHI, 1],
  [Op.IMPLICIT_DEF, 1],
  [Op.REG_SEQUENCE, 3],
  [Op.INSERT_SUBREG, 4],
  [Op.INLINEASM, 2],
]);

export class OperandChecker {
  private readonly view: MirOperandView;

  constructor(
    private readonly fn: MachineFunction,
    private readonly faults: Faults,
  ) {
    this.view = new MirOperandView(fn);
  }

  /** Returns whether the instruction is sound, so that closer checks can rely on its shape. */
  check(inst: Inst): boolean {
    const { fn, faults } = this;
    const info = describe(fn.opcode(inst));
    const count = fn.operandCount(inst);
    const faultsBefore = faults.list.length;
    const least = LEAST_OPERANDS.get(info.opcode) ?? info.operands.length;
    if (count < least) {
      faults.at(inst, "Too few operands", -1, `${least} operands expected, but ${count} given.`);
    }
    for (let index = 0; index < count; index++) {
      if (index < info.operands.length) this.explicitOperand(inst, index, info);
      else if (!(info.traits & Trait.Variadic) && !this.mayBeExtra(inst, index)) {
        faults.at(inst, "Extra explicit operand on non-variadic instruction", index);
      }
      if (fn.isReg(inst, index)) this.register(inst, index, info);
    }
    for (let access = fn.memory(inst); access && !(info.traits & Trait.Variadic); access = access.next) {
      if (access.is(Access.Load) && !(info.traits & Trait.MayLoad)) faults.at(inst, "Missing mayLoad flag");
      if (access.is(Access.Store) && !(info.traits & Trait.MayStore)) faults.at(inst, "Missing mayStore flag");
    }
    if (faults.list.length > faultsBefore) return false;
    if (info.opcode === Op.COPY) this.copy(inst);
    if (info.opcode === Op.REG_SEQUENCE) this.sequence(inst);
    if (info.opcode === Op.INLINEASM && fn.kind(inst, 0) !== Kind.Symbol)
      faults.at(inst, "Asm string must be an external symbol");
    if (!(info.traits & Trait.Valu && fn.is(Property.LooseSources))) {
      checkOperands(this.view.of(inst), info, fn.target, (message, operand) => faults.at(inst, message, operand));
    }
    return true;
  }

  private mayBeExtra(inst: Inst, index: number): boolean {
    const { fn } = this;
    if (!fn.isReg(inst, index)) return fn.kind(inst, index) === Kind.RegisterMask;
    return (fn.regFlags(inst, index) & RegFlag.Implicit) !== 0;
  }

  private explicitOperand(inst: Inst, index: number, info: InstructionInfo): void {
    const { fn, faults } = this;
    const operand = info.operands[index];
    const isResult = index < info.defCount;
    if (!fn.isReg(inst, index)) {
      if (isResult) faults.at(inst, "Explicit definition must be a register", index);
      else if (operand.tiedTo >= 0) faults.at(inst, "Tied use must be a register", index);
      else this.constant(inst, index, operand);
      return;
    }
    const what = isResult ? "Explicit definition" : "Explicit operand";
    if (fn.regFlags(inst, index) & RegFlag.Implicit) faults.at(inst, `${what} marked as implicit`, index);
    else if (isResult && !fn.isDef(inst, index)) faults.at(inst, `${what} marked as use`, index);
    else if (!isResult && fn.isDef(inst, index) && !(info.traits & Trait.Variadic)) {
      faults.at(inst, `${what} marked as def`, index);
    }
    if (operand.immediates === Immediates.Field && operand.regClass === NO_CLASS) {
      faults.at(inst, "Expected immediate, but got non-immediate", index);
    }
    if (fn.tiedTo(inst, index) !== operand.tiedTo) {
      faults.at(inst, operand.tiedTo >= 0 ? "Operand should be tied" : "Explicit operand should not be tied", index);
    }
    if (operand.regClass !== NO_CLASS) this.inClass(inst, index, operandClass(operand, fn.target));
  }

  /** Frame indices and addresses may stand for registers until they are known. */
  private constant(inst: Inst, index: number, { immediates, regClass, type, typeIndex }: OperandInfo): void {
    const { fn, faults } = this;
    if (typeIndex >= 0) faults.at(inst, "generic instruction must use register operands", index);
    if (fn.kind(inst, index) !== Kind.Immediate || regClass === NO_CLASS) return;
    const isInline = (): boolean => isInlineConstant(type, fn.imm(inst, index), fn.high(inst, index), fn.target);
    if (immediates === Immediates.None || (immediates === Immediates.Inline && !isInline())) {
      faults.at(inst, "Illegal immediate value for operand.", index);
    }
  }

  private inClass(inst: Inst, index: number, wanted: RegClass): void {
    const { fn, faults } = this;
    const reg = fn.reg(inst, index);
    const sub = fn.subReg(inst, index);
    if (isPhysical(reg)) {
      const isPlaceholder = firstUnit(reg) >= Unit.StackPointer && firstUnit(reg) < Unit.Vgpr0;
      if (classContains(wanted, reg) || isPlaceholder || firstUnit(reg) === Unit.LdsDirect) return;
      const note = `$${physicalName(reg)} is not a ${className(wanted)} register.`;
      faults.at(inst, "Illegal physical register for instruction", index, note);
    } else if (isVirtual(reg) && fn.regClass(reg) !== NO_CLASS) {
      const given = fn.regClass(reg);
      const partFits = subDwords(sub) === classDwords(wanted) && (classFiles(given) & ~classFiles(wanted)) === 0;
      if (sub === WHOLE ? isSubclass(given, wanted) : partFits) return;
      const note = `Expected a ${className(wanted)} register, but got a ${className(given)} register`;
      faults.at(inst, "Illegal virtual register for instruction", index, note);
    }
  }

  private register(inst: Inst, index: number, info: InstructionInfo): void {
    const { fn, faults } = this;
    const reg = fn.reg(inst, index);
    if (reg === NO_REG) return;
    if (isVirtual(reg)) this.virtualRegister(inst, index);
    const tied = fn.tiedTo(inst, index);
    if (tied >= 0 && isPhysical(reg) && isPhysical(fn.reg(inst, tied)) && reg !== fn.reg(inst, tied)) {
      faults.at(inst, "Tied physical registers must match.", index);
    }
    const needsAlignment = fn.target.needsAlignedVgprs && info.operands[index]?.regClass && info.opcode >= Op.Count;
    if (needsAlignment && this.isOddTuple(inst, index)) {
      faults.at(inst, "Subtarget requires even aligned vector registers", index);
    }
  }

  private isOddTuple(inst: Inst, index: number): boolean {
    const { fn } = this;
    const reg = fn.reg(inst, index);
    if (isPhysical(reg)) return fileOf(reg) !== File.Scalar && dwordsOf(reg) > 1 && firstUnit(reg) % 2 === 1;
    const regClass = fn.regClass(reg);
    const sub = fn.subReg(inst, index);
    if (classFiles(regClass) === File.Scalar || (subDwords(sub) || classDwords(regClass)) < 2) return false;
    return classAlignment(regClass) === 1 || subOffset(sub) % 2 === 1;
  }

  private virtualRegister(inst: Inst, index: number): void {
    const { fn, faults } = this;
    const reg = fn.reg(inst, index);
    const sub = fn.subReg(inst, index);
    const regClass = fn.regClass(reg);
    if (fn.is(Property.Allocated)) {
      faults.at(inst, "Function has NoVRegs property but there are VReg operands", index);
    } else if (regClass !== NO_CLASS) {
      if (sub === WHOLE || subOffset(sub) + subDwords(sub) <= classDwords(regClass)) return;
      const note = `Register class ${className(regClass)} does not support subreg index ${subRegName(sub)}`;
      faults.at(inst, "Invalid subregister index for virtual register", index, note);
    } else if (fn.is(Property.Selected)) {
      faults.at(inst, "Generic virtual register invalid in a Selected function", index);
    } else if (fn.type(reg) === NO_TYPE) {
      faults.at(inst, "Generic virtual register must have a valid type", index);
    } else if (fn.is(Property.BanksAssigned) && fn.bank(reg) === Bank.None) {
      faults.at(inst, "Generic virtual register must have a bank in a RegBankSelected function", index);
    } else if (sub !== WHOLE) {
      faults.at(inst, "Generic virtual register does not allow subregister index", index);
    }
  }

  private sequence(inst: Inst): void {
    const { fn, faults } = this;
    const count = fn.operandCount(inst);
    for (let index = 1; index < count && !this.mayBeExtra(inst, index); index += 2) {
      if (!fn.isUse(inst, index) || index + 1 === count || fn.kind(inst, index + 1) !== Kind.Immediate)
        faults.at(inst, "REG_SEQUENCE needs pairs of a register and a subregister index", index);
    }
  }

  private copy(inst: Inst): void {
    const { fn } = this;
    if (!fn.isReg(inst, 0) || !fn.isReg(inst, 1)) this.faults.at(inst, "COPY operands must be registers");
    if (fn.is(Property.Selected) || !fn.isReg(inst, 0) || !fn.isReg(inst, 1)) return;
    const [to, from] = [0, 1].map((index) => {
      const reg = fn.reg(inst, index);
      return isVirtual(reg) && fn.regClass(reg) === NO_CLASS ? fn.type(reg) : NO_TYPE;
    });
    if (to === from || to === NO_TYPE || from === NO_TYPE) return;
    const difference = bitsOf(to) === bitsOf(from) ? "types" : "sizes";
    this.faults.at(inst, `Copy Instruction is illegal with mismatching ${difference}`);
  }
}
