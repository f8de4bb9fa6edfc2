/**
 * Creates instructions at a cursor.
 *
 *     b.before(inst).begin(V_MOV_B32).def(result).imm(0).end();
 *
 * `end` adds the ties and implicit operands that the table lists, and places the instruction. Chains may nest:
 * an instruction that is built while computing another's operand comes before it.
 */

import { Op, type Opcode } from "../isa/opcodes.ts";
import { type Reg, type SubReg, VCC, WHOLE } from "../isa/registers.ts";
import { describe } from "../isa/table.ts";
import { NO_POSITION, type Position } from "../support/diagnostics.ts";
import type { MachineFunction } from "./function.ts";
import type { MemoryAccess } from "./memory.ts";
import { type Block, type Inst, type InstFlag, Kind, NO_BLOCK, NO_INST, RegFlag, type Relocation } from "./operands.ts";

export class Builder {
  block: Block = NO_BLOCK;
  /** New instructions go before this one, or at the block's end if it is `NO_INST`. */
  cursor: Inst = NO_INST;
  position: Position = NO_POSITION;
  protected current: Inst = NO_INST;
  private readonly suspended: Inst[] = [];

  constructor(readonly fn: MachineFunction) {}

  at(block: Block, before: Inst): this {
    this.block = block;
    this.cursor = before;
    return this;
  }

  /** New instructions take `inst`'s source position too. */
  before(inst: Inst): this {
    this.position = this.fn.position(inst);
    return this.at(this.fn.blockOf(inst), inst);
  }

  /** After `inst`, and after all phis if it is one. */
  after(inst: Inst): this {
    const { fn } = this;
    this.position = fn.position(inst);
    let next = fn.next(inst);
    while (next !== NO_INST && fn.isPhi(next)) next = fn.next(next);
    return this.at(fn.blockOf(inst), next);
  }

  beforeTerminators(block: Block): this {
    return this.at(block, this.fn.firstTerminator(block));
  }

  begin(opcode: Opcode): this {
    if (this.current !== NO_INST) this.suspended.push(this.current);
    this.current = this.fn.create(opcode, this.position);
    return this;
  }

  def(reg: Reg, sub: SubReg = WHOLE, flags: RegFlag = RegFlag.None): this {
    this.fn.addReg(this.current, reg, flags | RegFlag.Def, sub);
    return this;
  }

  use(reg: Reg, sub: SubReg = WHOLE, flags: RegFlag = RegFlag.None): this {
    this.fn.addReg(this.current, reg, flags, sub);
    return this;
  }

  imm(low: number, high: number = low >> 31, kind: Kind = Kind.Immediate): this {
    this.fn.addImm(this.current, low, high, kind);
    return this;
  }

  target(block: Block): this {
    return this.imm(block, 0, Kind.Block);
  }

  named(kind: Kind, name: string, offset = 0, relocation: Relocation = 0): this {
    this.fn.addNamed(this.current, kind, name, offset, relocation);
    return this;
  }

  /** A copy of another instruction's operand. */
  from(inst: Inst, index: number): this {
    this.fn.addOperandFrom(this.current, inst, index);
    return this;
  }

  flags(flags: InstFlag): this {
    this.fn.setFlags(this.current, flags);
    return this;
  }

  memory(access: MemoryAccess | undefined): this {
    this.fn.setMemory(this.current, access);
    return this;
  }

  end(): Inst {
    const { fn, current } = this;
    if (fn.opcode(current) >= Op.Count) this.addTableOperands(current);
    fn.insert(current, this.block, this.cursor);
    this.current = this.suspended.length > 0 ? (this.suspended.pop() as Inst) : NO_INST;
    return current;
  }

  copy(to: Reg, from: Reg, sub: SubReg = WHOLE): Inst {
    return this.begin(Op.COPY).def(to).use(from, sub).end();
  }

  private addTableOperands(inst: Inst): void {
    const { fn } = this;
    const { operands, implicitDefs, implicitUses, hasConstraints } = describe(fn.opcode(inst));
    for (let index = 0; hasConstraints && index < operands.length; index++) {
      const { tiedTo, isEarlyClobber } = operands[index];
      if (tiedTo >= 0 && fn.isReg(inst, index)) fn.tie(inst, index, tiedTo);
      if (isEarlyClobber) fn.setRegFlags(inst, index, fn.regFlags(inst, index) | RegFlag.EarlyClobber);
    }
    for (let index = 0; index < implicitDefs.length; index++) {
      this.addImplicit(inst, implicitDefs[index], RegFlag.Implicit | RegFlag.Def);
    }
    for (let index = 0; index < implicitUses.length; index++) {
      this.addImplicit(inst, implicitUses[index], RegFlag.Implicit);
    }
  }

  private addImplicit(inst: Inst, reg: Reg, flags: RegFlag): void {
    this.fn.addPhysical(inst, reg === VCC ? this.fn.target.vcc : reg, flags);
  }
}
