/** What the functions of one compilation share. */
import type { IrFunction, IrModule } from "../ir/module.ts";
import { createTarget, type Target, type TargetOptions } from "../isa/target.ts";

export interface CodeOptions {
  /** 0 and 1 skip optional passes. */
  readonly optLevel: 0 | 1 | 2;
  /** Keeps MIR as LLVM 19's GlobalISel has it, by leaving out the rewrites that would depart from it. */
  readonly globalIsel: boolean;
  /** Whether an instruction that cannot be selected is an error. If not, its function is left half selected. */
  readonly abortsSelection: boolean;
  readonly dualIssue: boolean;
  /** Passes that have a checker of their own run it. */
  readonly verify?: boolean;
  readonly codeObjectVersion: number;
  /** The most instructions that may be made, erased ones included. */
  readonly maxInstructions?: number;
}

export class MachineModule {
  /** From the options alone. A function's attributes may choose another. */
  readonly target: Target;
  private readonly targets = new Map<string, Target>();

  constructor(
    readonly ir: IrModule,
    private readonly targetOptions: TargetOptions,
    readonly options: CodeOptions,
  ) {
    this.target = createTarget(targetOptions);
  }

  /** As in `llc`, a function's own processor wins, and the option's features are added to its own. */
  targetOf(fn: IrFunction): Target {
    const { attributes } = fn.signature;
    const cpu = attributes.string("target-cpu") ?? this.targetOptions.cpu;
    const own = attributes.string("target-features");
    if (cpu === this.targetOptions.cpu && !own) return this.target;
    const features = `${own ?? ""},${this.targetOptions.features ?? ""}`;
    const key = `${cpu} ${features}`;
    let target = this.targets.get(key);
    if (!target) {
      target = createTarget({ triple: this.targetOptions.triple, cpu, features });
      this.targets.set(key, target);
    }
    return target;
  }
}
