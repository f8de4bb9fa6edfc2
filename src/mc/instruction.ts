/** One machine instruction outside any function: what is printed, parsed, encoded and decoded. */
import { Op, type Opcode } from "../isa/opcodes.ts";

export enum McKind {
  Register,
  Immediate,
  /** An address that is not known yet. The value indexes `expressions`. */
  Expression,
}

const MAX_OPERANDS = 32;

/**
 * Operands are the opcode's explicit ones, in the table's order. Producers refill one object for each
 * instruction, so a consumer that keeps an instruction must `clone` it.
 */
export class McInstruction {
  opcode: Opcode = Op.KILL;
  count = 0;
  readonly kinds: Uint8Array = new Uint8Array(MAX_OPERANDS);
  /** A physical register, or an immediate's low word. */
  readonly values: Int32Array = new Int32Array(MAX_OPERANDS);
  /** An immediate's high word. Immediates are MIR's: the value's bits, sign-extended. */
  readonly highs: Int32Array = new Int32Array(MAX_OPERANDS);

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
}
