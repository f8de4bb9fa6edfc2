import { NO_POSITION, type Position } from "../support/diagnostics.ts";
import type { NameTable } from "../support/name-table.ts";
import { type Constant, ConstantKind, unsignedValue } from "./constants.ts";

/** A tuple, `!{...}`. Tuples may form cycles. Debug information is read as an empty tuple. */
export class MetadataNode {
  operands: readonly Metadata[] = [];

  constructor(
    public position: Position = NO_POSITION,
    /** The `N` of `!N` in a text file, and -1 for a node that has none. */
    readonly number: number = -1,
  ) {}

  node(index: number): MetadataNode | undefined {
    const operand = this.operands[index];
    return operand instanceof MetadataNode ? operand : undefined;
  }

  string(index: number): string | undefined {
    const operand = this.operands[index];
    return typeof operand === "string" ? operand : undefined;
  }

  bytes(index: number): Uint8Array | undefined {
    const operand = this.operands[index];
    if (typeof operand === "string") return new TextEncoder().encode(operand);
    return operand instanceof Uint8Array ? operand : undefined;
  }

  constant(index: number): Constant | undefined {
    const operand = this.operands[index];
    return operand && typeof operand !== "string" && "kind" in operand ? operand : undefined;
  }

  /** An integer operand, read as unsigned. */
  integer(index: number): number | undefined {
    const constant = this.constant(index);
    return constant?.kind === ConstantKind.Integer ? unsignedValue(constant) : undefined;
  }
}

/** A string that is not UTF-8 is kept as its bytes. */
export type Metadata = MetadataNode | string | Uint8Array | Constant | null;

export function metadataString(names: NameTable, name: number): string | Uint8Array {
  const text = names.text(name);
  return text.includes("\ufffd") ? names.bytes(name).slice() : text;
}
