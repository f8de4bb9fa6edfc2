/** The symbols of a module's globals. */
import { ConstantKind } from "../../ir/constants.ts";
import type { GlobalValue, IrModule, Linkage } from "../../ir/module.ts";
import { AddressSpace } from "../../ir/types.ts";
import { Binding, SymbolType, Visibility } from "../../object/elf.ts";
import type { AsmSymbol } from "../../object/expression.ts";
import type { Streamer } from "../../object/streamer.ts";
import { fail } from "../../support/diagnostics.ts";

const VISIBILITIES = { hidden: Visibility.Hidden, protected: Visibility.Protected };

function bindingOf(linkage: Linkage): Binding {
  if (linkage === "internal" || linkage === "private") return Binding.Local;
  return linkage.includes("weak") || linkage.startsWith("linkonce") ? Binding.Weak : Binding.Global;
}

export class GlobalSymbols {
  private readonly used = new Set<string>();

  constructor(
    private readonly module: IrModule,
    private readonly out: Streamer,
  ) {}

  /** `name` is the IR's: a number for a global that has none, and led by `\01` to forbid decoration. */
  named(name: string): AsmSymbol {
    this.used.add(name);
    const isUnnamed = !this.module.globals.has(name) && /^\d+$/.test(name);
    return this.out.symbol(isUnnamed ? `__unnamed_${Number(name) + 1}` : name.slice(name[0] === "\x01" ? 1 : 0));
  }

  /** States a global's binding and visibility. */
  declare({ name, linkage, visibility, position }: GlobalValue): AsmSymbol {
    if (name.includes("\0")) fail(position, "a symbol's name cannot hold a zero byte");
    const symbol = this.named(name);
    const binding = bindingOf(linkage);
    if (visibility !== "default") this.out.visibility(symbol, VISIBILITIES[visibility]);
    if (binding !== Binding.Local) this.out.binding(symbol, binding);
    return symbol;
  }

  /** Describes what has been referred to but not defined. With `mustLink`, nothing will define a function later. */
  declareImports(mustLink: boolean): void {
    for (const global of [...this.module.functions, ...this.module.variables]) {
      if (!this.used.has(global.name) || this.named(global.name).isPlaced) continue;
      const isFunction = global.kind === ConstantKind.Function;
      if (mustLink && isFunction && global.linkage !== "extern_weak") {
        fail(global.position, `undefined function '${global.name}': link its definition into the module first`);
      }
      const symbol = this.declare(global);
      if (isFunction) continue;
      const { valueType, align, type } = global;
      if (type.addressSpace !== AddressSpace.Local) this.out.type(symbol, SymbolType.Object);
      else this.out.lds(symbol, valueType.allocSize, align || 4);
    }
  }
}
