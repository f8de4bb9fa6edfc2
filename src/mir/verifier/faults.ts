/** Collects what the verifier finds, in LLVM's layout. */
import { NO_POSITION, type Position } from "../../support/diagnostics.ts";
import type { MachineFunction } from "../function.ts";
import { type Block, type Inst, NO_INST } from "../operands.ts";
import { InstructionPrinter } from "../text/instruction-printer.ts";

export interface Fault {
  readonly position: Position;
  /** Several lines, the first of which says what is wrong. */
  readonly message: string;
}

export class Faults {
  readonly list: Fault[] = [];
  private printer: InstructionPrinter | undefined;

  constructor(private readonly fn: MachineFunction) {}

  inBlock(block: Block, what: string): void {
    const last = this.fn.last(block);
    this.add(last === NO_INST ? NO_POSITION : this.fn.position(last), what, block, []);
  }

  /** `operand` is -1 for the instruction as a whole. */
  at(inst: Inst, what: string, operand = -1, note?: string): void {
    const { fn } = this;
    this.printer ??= new InstructionPrinter(fn, true);
    const lines = [`- instruction: ${this.printer.instruction(inst)}`];
    if (operand >= 0) lines.push(`- operand ${operand}:   ${this.printer.operand(inst, operand)}`);
    if (note) lines.push(note);
    this.add(fn.position(inst), what, fn.blockOf(inst), lines);
  }

  private add(position: Position, what: string, block: Block, details: readonly string[]): void {
    const lines = [
      `*** Bad machine code: ${what} ***`,
      `- function:    ${this.fn.info.name}`,
      `- basic block: %bb.${block}`,
    ];
    this.list.push({ position, message: [...lines, ...details].join("\n") });
  }
}
