/** Runs the steps of one compilation: times them, verifies and shows their results, and names the one that fails. */
import { type Pressure, registerPressure } from "./analysis/pressure.ts";
import { type MachineFunction, Property } from "./mir/function.ts";
import { printFunction } from "./mir/text/printer.ts";
import { verifyFunction } from "./mir/verifier/verify.ts";
import { VERIFIER } from "./pass-choice.ts";
import type { Pass } from "./pipeline.ts";
import { InputError, type Source, WavesmithError } from "./support/diagnostics.ts";

export interface RunOptions {
  /** Runs the verifier after every pass. */
  readonly verify?: boolean;
  /** Receives the function's MIR, under a heading, after every pass. */
  readonly printAfterAll?: (text: string, details: PassDetails) => void;
  readonly timePasses?: boolean;
}

export interface PassDetails {
  readonly pass: string;
  readonly functionName: string;
  /** After each instruction. Empty while the function is in SSA form. Call it before the next pass runs. */
  pressure(): Pressure[];
}

export interface PassTime {
  readonly name: string;
  /** Over all functions. */
  readonly milliseconds: number;
}

/** A fault in the compiler, not in its input. */
export class InternalError extends Error {
  override readonly name: string = "InternalError";

  constructor(
    readonly pass: string,
    readonly functionName: string | undefined,
    cause: unknown,
  ) {
    const place = functionName === undefined ? pass : `${pass}, on function '${functionName}'`;
    super(`internal error in ${place}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

export class PassRunner {
  private readonly elapsed = new Map<string, number>();

  constructor(
    private readonly source: Source,
    private readonly options: RunOptions,
  ) {}

  get times(): PassTime[] {
    return Array.from(this.elapsed, ([name, milliseconds]) => ({ name, milliseconds }));
  }

  step<T>(name: string, functionName: string | undefined, work: () => T): T {
    const { timePasses } = this.options;
    const start = timePasses ? performance.now() : 0;
    try {
      const result = work();
      if (timePasses) this.elapsed.set(name, (this.elapsed.get(name) ?? 0) + performance.now() - start);
      return result;
    } catch (error) {
      if (error instanceof InputError || error instanceof WavesmithError) throw error;
      throw new InternalError(name, functionName, error);
    }
  }

  run(pass: Pass, fn: MachineFunction): void {
    if (fn.is(Property.SelectionFailed)) return;
    this.step(pass.name, fn.info.name, () => pass.run(fn));
    fn.scratch.reset();
    this.inspect(pass.name, fn, pass === VERIFIER);
  }

  /** Shows and verifies what the pass `name` left. */
  inspect(name: string, fn: MachineFunction, mustVerify = false): void {
    const { printAfterAll, verify } = this.options;
    printAfterAll?.(`# *** IR Dump After ${name} ***\n${this.step("print", fn.info.name, () => printFunction(fn))}`, {
      pass: name,
      functionName: fn.info.name,
      pressure: () => (fn.is(Property.Ssa) ? [] : registerPressure(fn)),
    });
    if (!verify && !mustVerify) return;
    const faults = this.step(VERIFIER.name, fn.info.name, () => verifyFunction(fn));
    if (faults.length === 0) return;
    const messages = faults.map(({ message }) => message).join("\n\n");
    throw new InternalError(name, fn.info.name, `Found ${faults.length} machine code errors.\n\n${messages}`);
  }

  /** Passes trust what they are given, so MIR that was read is always verified. */
  verifyInput(fn: MachineFunction): void {
    const faults = this.step(VERIFIER.name, fn.info.name, () => verifyFunction(fn));
    if (faults.length === 0) return;
    throw new WavesmithError(faults.map(({ position, message }) => this.source.diagnostic(position, message)));
  }
}
