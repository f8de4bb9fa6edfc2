/** Builds machine instructions on generic registers, and gives those registers the classes that they then need. */

import { KnownBits } from "../../analysis/known-bits.ts";
import { Immediates, type OperandInfo, Role } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { operandClass } from "../../isa/operand-rules.ts";
import {
  classDwords,
  classFiles,
  commonClass,
  NO_CLASS,
  type RegClass,
  scalarClass,
  sgprClass,
  vectorClass,
  withoutExec,
  withoutM0,
} from "../../isa/register-classes.ts";
import { File, isVirtual, type Reg, SCC, type SubReg, subReg, WHOLE } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { constantMoveOpcode } from "../../mir/moves.ts";
import { Bank, type Inst, Kind, RegFlag } from "../../mir/operands.ts";
import { dwordCount, s1 } from "../../mir/types.ts";
import { fail } from "../../support/diagnostics.ts";
import { alignUp } from "../../support/integers.ts";

/** How one generic opcode or intrinsic is selected, and what that asks of the banks stage. */
export interface Selector {
  /** Builds the machine instructions at the cursor. The caller erases `inst`. False if there is no way. */
  select(s: Selection, inst: Inst): boolean;
  /** Whether the scalar unit can do it, given that it is uniform and all its operands are scalar. */
  isScalar?(fn: MachineFunction, inst: Inst): boolean;
  /** Its results are scalar wherever its operands are, as those of `readlane` are. */
  readonly hasScalarResults?: boolean;
  /** The operands that must be in scalar registers even when it runs on the vector unit. */
  scalarOperands?(fn: MachineFunction, inst: Inst): readonly number[];
  /** Like a memory access, it runs once for each value of those operands that some lane has. */
  readonly isRepeated?: boolean;
}

/** By generic opcode, or by the base name of an intrinsic. */
export type Selectors = Readonly<Partial<Record<Op | `llvm.${string}`, Selector>>>;

export const always = (): boolean => true;

const READ_FIRST_LANE = opcode("V_READFIRSTLANE_B32");

export class Selection extends Builder {
  readonly known: KnownBits = new KnownBits(this.fn);
  readonly laneMaskClass: RegClass = withoutM0(withoutExec(scalarClass(this.fn.target.waveSize / 32)));
  private readonly byRole = this.fn.scratch.ints(Role.Count);
  private frameIndexRole: Role | undefined = undefined;

  fail(message: string): never {
    fail(this.position, message);
  }

  isScalar(reg: Reg): boolean {
    return classFiles(this.classOf(reg)) === File.Scalar;
  }

  /** The widest class of a bank's registers that holds `dwords`. */
  classFor(bank: Bank, dwords: number): RegClass {
    if (dwords > 32) this.fail("a value of more than 1024 bits must be split");
    const width = dwords <= 12 ? dwords : alignUp(dwords, 16);
    if (bank === Bank.Sgpr) return width <= 2 ? scalarClass(width) : sgprClass(width);
    return vectorClass(width, this.fn.target.needsAlignedVgprs, bank === Bank.Agpr ? File.Accumulator : File.Vector);
  }

  /** The class that `reg` has been narrowed to, or else that of its bank. */
  classOf(reg: Reg): RegClass {
    const { fn } = this;
    if (fn.regClass(reg) === NO_CLASS) {
      const isMask = fn.type(reg) === s1 && fn.bank(reg) !== Bank.Vgpr;
      fn.setRegClass(reg, isMask ? this.laneMaskClass : this.classFor(fn.bank(reg), dwordCount(fn.type(reg))));
    }
    return fn.regClass(reg);
  }

  temporary(bank: Bank, dwords = 1): Reg {
    return this.fn.newRegOfClass(bank === Bank.Vcc ? this.laneMaskClass : this.classFor(bank, dwords));
  }

  /** A register for a result of `operand`'s kind. */
  temporaryFor(operand: OperandInfo): Reg {
    if (operand.isLaneMask) return this.temporary(Bank.Vcc);
    const files = classFiles(operand.regClass);
    const bank = files & File.Vector ? Bank.Vgpr : files & File.Scalar ? Bank.Sgpr : Bank.Agpr;
    return this.temporary(bank, classDwords(operand.regClass));
  }

  /** Sets `result` to a constant of one or two words. */
  move(result: Reg, low: number, high: number = low >> 31): Reg {
    this.begin(constantMoveOpcode(this.classOf(result), low, high, this.fn.target))
      .def(result)
      .imm(low, high)
      .end();
    return result;
  }

  constant(bank: Bank, value: number): Reg {
    return this.move(this.temporary(bank), value);
  }

  /** A copy of `dwords` of `source`, from the one at `offset`. */
  part(source: Reg, offset: number, dwords = 1): Reg {
    const result = this.temporary(this.isScalar(source) ? Bank.Sgpr : Bank.Vgpr, dwords);
    this.copy(result, source, this.partIndex(source, offset, dwords));
    return result;
  }

  partIndex(source: Reg, offset: number, dwords: number): SubReg {
    return dwords === classDwords(this.classOf(source)) ? WHOLE : subReg(offset, dwords);
  }

  /** Joins `parts`, lowest first, into `result`. Any lanes that they do not fill are undefined. */
  tuple(result: Reg, parts: readonly Reg[]): Reg {
    this.begin(Op.REG_SEQUENCE).def(result);
    for (let index = 0, offset = 0; index < parts.length; index++) {
      const dwords = classDwords(this.classOf(parts[index]));
      this.use(parts[index]).imm(subReg(offset, dwords));
      offset += dwords;
    }
    this.end();
    return result;
  }

  /** Sets a register or a number for the next `emit`. Roles that are not set are 0. */
  with(role: Role, value: number): this {
    this.byRole[role] = value;
    return this;
  }

  /** The same for a stack object's address. */
  withFrameIndex(role: Role, index: number): this {
    this.frameIndexRole = role;
    return this.with(role, index);
  }

  /** Builds an instruction from the operands that `with` gave. */
  emit(opcode: Opcode, access?: MemoryAccess): Inst {
    const { operands, defCount } = describe(opcode);
    const { byRole } = this;
    this.begin(opcode).memory(access);
    for (let index = 0; index < operands.length; index++) {
      const { role, regClass, immediates } = operands[index];
      if (index < defCount) this.def(byRole[role] as Reg);
      else if (role === this.frameIndexRole) this.imm(byRole[role], 0, Kind.FrameIndex);
      else if (regClass !== NO_CLASS && (byRole[role] !== 0 || immediates === Immediates.None))
        this.use(byRole[role] as Reg);
      else this.imm(byRole[role]);
    }
    byRole.fill(0);
    this.frameIndexRole = undefined;
    return this.end();
  }

  /** Ends an instruction whose SCC result the next one reads. */
  endSettingScc(): Inst {
    return this.constrain(super.end());
  }

  override end(): Inst {
    const { fn } = this;
    const inst = this.constrain(super.end());
    const { operands, implicitDefs } = describe(fn.opcode(inst));
    const scc = implicitDefs.length > 0 ? implicitDefs.indexOf(SCC) : -1;
    if (scc >= 0) fn.setRegFlags(inst, operands.length + scc, RegFlag.Implicit | RegFlag.Dead);
    return inst;
  }

  /** Narrows each register to its operand's class, or goes through a copy where the two have nothing in common. */
  constrain(inst: Inst): Inst {
    const { fn } = this;
    const { operands } = describe(fn.opcode(inst));
    for (let index = 0, count = fn.operandCount(inst); index < count; index++) {
      const reg = fn.reg(inst, index);
      if (!isVirtual(reg) || !fn.isReg(inst, index)) continue;
      const regClass = fn.regClass(reg) || this.classOf(reg);
      if (index >= operands.length || operands[index].regClass === NO_CLASS) continue;
      const operand = operands[index];
      const common = commonClass(regClass, operandClass(operand, fn.target));
      if (common !== NO_CLASS) fn.setRegClass(reg, common);
      else this.copyAround(inst, index, operand);
    }
    return inst;
  }

  private copyAround(inst: Inst, index: number, operand: OperandInfo): void {
    const { fn, block, cursor } = this;
    const reg = fn.reg(inst, index);
    const inner = this.temporaryFor(operand);
    fn.setRegClass(inner, commonClass(fn.regClass(inner), operandClass(operand, fn.target)));
    fn.setReg(inst, index, inner);
    if (fn.isDef(inst, index)) this.at(block, fn.next(inst)).transfer(reg, inner);
    else this.at(block, inst).transfer(inner, reg);
    this.at(block, cursor);
  }

  /** A copy between any two banks. From vector to scalar registers, it takes the first active lane. */
  transfer(to: Reg, from: Reg): void {
    if (!this.isScalar(to) || this.isScalar(from)) {
      this.copy(to, from);
      return;
    }
    const dwords = classDwords(this.classOf(to));
    const words = Array.from({ length: dwords }, (_, offset) => {
      const word = dwords === 1 ? to : this.temporary(Bank.Sgpr);
      this.begin(READ_FIRST_LANE)
        .def(word)
        .use(dwords === 1 ? from : this.part(from, offset))
        .end();
      return word;
    });
    if (dwords > 1) this.tuple(to, words);
  }
}
