/** How MIR text refers to a function's IR values and blocks: by name, or by the number of one that has none. */
import type { Body, IrBlock, Value } from "../../ir/body.ts";
import { ConstantKind, isGlobal } from "../../ir/constants.ts";
import type { GlobalValue } from "../../ir/module.ts";
import { TypeKind } from "../../ir/types.ts";
import { identifier } from "./names.ts";

export const globalName = ({ name, isUnnamed }: Pick<GlobalValue, "name" | "isUnnamed">): string =>
  `@${isUnnamed ? name : identifier(name)}`;

const FILLERS = new Map([
  [ConstantKind.Zero, "null"],
  [ConstantKind.Undef, "undef"],
  [ConstantKind.Poison, "poison"],
]);

export class IrSlots {
  private readonly numbers: Int32Array;
  /** By what follows `%ir.`. */
  private readonly values = new Map<string, Value>();

  constructor(private readonly body: Body) {
    this.numbers = new Int32Array(body.firstConstant);
    let next = 0;
    for (let value = 0 as Value, block = 0 as IrBlock; value < body.firstConstant; value++) {
      if (value === body.blockStart(block) && body.blockName(block++ as IrBlock) === undefined) next++;
      if (body.name(value) === undefined && body.type(value).kind !== TypeKind.Void) this.numbers[value] = next++;
    }
  }

  /** Undefined for a constant expression, which a memory operand can do without. */
  spell(value: Value): string | undefined {
    const constant = this.body.constant(value);
    if (!constant) {
      const name = this.body.name(value);
      return `%ir.${name === undefined ? this.numbers[value] : identifier(name)}`;
    }
    if (isGlobal(constant)) return globalName(constant);
    const word = FILLERS.get(constant.kind);
    const space = constant.type.addressSpace;
    return word && `\`ptr ${space ? `addrspace(${space}) ` : ""}${word}\``;
  }

  /** The argument or instruction that is spelt `text`. */
  find(text: string): Value | undefined {
    if (this.values.size === 0) {
      for (let value = 0 as Value; value < this.body.firstConstant; value++) {
        if (this.body.type(value).kind !== TypeKind.Void) this.values.set(this.spell(value) as string, value);
      }
    }
    return this.values.get(text);
  }
}
