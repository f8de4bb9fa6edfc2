/** Ties each instruction of the assembly to the input's line that it comes from. */
import { type Pressure, registerPressure } from "../../analysis/pressure.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { NO_POSITION, type Position, type Source } from "../../support/diagnostics.ts";

export interface ListedInstruction extends Pressure {
  /** Where its line starts in the assembly, in characters. */
  readonly offset: number;
  /** From 1. Zero if no one line made it, and for bitcode. */
  readonly sourceLine: number;
}

export class Listing {
  readonly instructions: ListedInstruction[] = [];
  private pressure: readonly Pressure[] = [];

  constructor(private readonly source: Source) {}

  startFunction(fn: MachineFunction): void {
    this.pressure = registerPressure(fn);
  }

  /** `index` counts the function's instructions, with those that make no code. */
  add(index: number, position: Position, offset: number): void {
    const sourceLine = position === NO_POSITION || this.source.isBinary ? 0 : this.source.lineOf(position);
    const { sgprs, vgprs } = this.pressure[index];
    this.instructions.push({ offset, sourceLine, sgprs, vgprs });
  }
}
