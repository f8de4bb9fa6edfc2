/**
 * Gives LDS and GDS variables their addresses.
 *
 * A function that is not an entry point is compiled once for all its callers, so the variables that such functions
 * use form a common block at address 0, which each kernel that reaches one of them allocates. A kernel's own
 * variables follow, most aligned first. Dynamic LDS, whose size the launch gives, comes last.
 */

import { ConstantKind } from "../../ir/constants.ts";
import type { GlobalVariable, IrFunction } from "../../ir/module.ts";
import { AddressSpace } from "../../ir/types.ts";
import { isShaderConvention } from "../../mir/function-info.ts";
import type { MachineModule } from "../../mir/module.ts";
import { fail } from "../../support/diagnostics.ts";
import { alignUp } from "../../support/integers.ts";

const alignOf = (variable: GlobalVariable): number => variable.align || variable.valueType.align || 1;

export const isDynamic = (variable: GlobalVariable): boolean => variable.valueType.allocSize === 0;

/** Mesa links a shader from parts, and itself places the LDS variables that they can share. */
export function leftToDriver(module: MachineModule): GlobalVariable[] {
  const { functions, variables } = module.ir;
  const isShader = ({ signature }: IrFunction): boolean => isShaderConvention(signature.callingConvention);
  if (module.target.os !== "mesa3d" || !functions.every((fn) => !fn.body || isShader(fn))) return [];
  return variables.filter(({ type, linkage }) => type.addressSpace === AddressSpace.Local && linkage === "external");
}

/** Only address 0 is so aligned. */
export const mustBeFirst = (variable: GlobalVariable): boolean => alignOf(variable) >= 0x10000;

export class LdsLayout {
  private readonly addresses = new Map<GlobalVariable, number>();
  ldsSize: number;
  gdsSize: number;
  hasDynamic = false;

  constructor(private readonly common?: LdsLayout) {
    this.ldsSize = common?.ldsSize ?? 0;
    this.gdsSize = common?.gdsSize ?? 0;
  }

  addressOf(variable: GlobalVariable): number | undefined {
    return this.addresses.get(variable) ?? this.common?.addressOf(variable);
  }

  /** Places those of `variables` that have a size and no address yet. */
  placeStatic(variables: Iterable<GlobalVariable>): void {
    for (const variable of [...variables].sort((a, b) => alignOf(b) - alignOf(a))) {
      if (isDynamic(variable) || this.addressOf(variable) !== undefined) continue;
      const kind = variable.initializer?.kind ?? ConstantKind.Undef;
      if (kind !== ConstantKind.Undef && kind !== ConstantKind.Poison) {
        fail(variable.position, `'${variable.name}' has an initializer, which LDS cannot have`);
      }
      const memory = variable.type.addressSpace === AddressSpace.Region ? "gdsSize" : "ldsSize";
      const address = variable.metadata.get("absolute_symbol")?.integer(0) ?? alignUp(this[memory], alignOf(variable));
      this.addresses.set(variable, address);
      this[memory] = Math.max(this[memory], address + variable.valueType.allocSize);
    }
  }

  /** All dynamic variables share one address, at `start` or after it. Returns that. */
  placeDynamic(variables: Iterable<GlobalVariable>, start: number): number {
    const dynamic = [...variables].filter(isDynamic);
    const address = alignUp(
      start,
      dynamic.reduce((align, variable) => Math.max(align, alignOf(variable)), 1),
    );
    this.hasDynamic = dynamic.length > 0 || this.common?.hasDynamic === true;
    for (const variable of dynamic) this.addresses.set(variable, address);
    return address;
  }
}
