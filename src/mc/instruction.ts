/** One machine instruction outside any function: what is printed, parsed, encoded and decoded. */

import { Op, type Opcode } from "../isa/opcodes.ts";
import type { OperandView } from "../isa/operand-view.ts";
import { NO_CLASS, type RegClass } from "../isa/register-classes.ts";
import { NO_REG, type Reg, type SubReg, WHOLE } from "../isa/registers.ts";
import { byteTable, intTable } from "../support/tables.ts";

export enum McKind {
  Register,
  Immediate,
  /** An address that is not known yet. The value indexes `expressions`. */
  Expression,
}

export const MAX_OPERANDS = 32;

/**
 * Operands are the opcode's explicit ones, in the table's order. Producers refill one object for each
 * instruction, so a consumer that keeps an instruction must `clone` it.
 */
export class McInstruction implements OperandView {
  opcode: Opcode = Op.KILL;
  count = 0;
  readonly isAssembly: boolean = true;
  readonly kinds: Uint8Array = byteTable(MAX_OPERANDS);
  /** A physical register, or an immediate's low word. */
  readonly values: Int32Array = intTable(MAX_OPERANDS);
  /** An immediate's high word. Immediates are MIR's: the value's bits, sign-extended. */
  readonly highs: Int32Array = intTable(MAX_OPERANDS);

  reset(opcode: Opcode): this {
    this.opcode = opcode;
    this.count = 0;
    return this;
  }

  add(kind: McKind, value: number, high: number = value >> 31): this {
    this.kinds[this.count] = kind;
    this.values[this.count] = value;
    this.highs[this.count++] = high;
    return this;
  }

  set(index: number, kind: McKind, value: number, high: number = value >> 31): void {
    this.kinds[index] = kind;
    this.values[index] = value;
    this.highs[index] = high;
  }

  /** `NO_REG` if the operand is not a register. */
  register(index: number): Reg {
    return this.kinds[index] === McKind.Register ? (this.values[index] as Reg) : NO_REG;
  }

  registerClass(): RegClass {
    return NO_CLASS;
  }

  subRegister(): SubReg {
    return WHOLE;
  }

  isImmediate(index: number): boolean {
    return this.kinds[index] === McKind.Immediate;
  }

  low(index: number): number {
    return this.values[index];
  }

  high(index: number): number {
    return this.highs[index];
  }

  clone(): McInstruction {
    const copy = new McInstruction().reset(this.opcode);
    for (let i = 0; i < this.count; i++) copy.add(this.kinds[i], this.values[i], this.highs[i]);
    return copy;
  }
}
