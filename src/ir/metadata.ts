import { type Constant, ConstantKind, unsignedValue } from "./constants.ts";

/** A tuple, `!{...}`. Tuples may form cycles. Debug information is read as an empty tuple. */
export class MetadataNode {
  operands: readonly Metadata[] = [];

  /** `number` is the `N` of `!N` in a text file, and -1 for a node that has none. */
  constructor(readonly number: number = -1) {}

  node(index: number): MetadataNode | undefined {
    const operand = this.operands[index];
    return operand instanceof MetadataNode ? operand : undefined;
  }

  string(index: number): string | undefined {
    const operand = this.operands[index];
    return typeof operand === "string" ? operand : undefined;
  }

  constant(index: number): Constant | undefined {
    const operand = this.operands[index];
    return operand && typeof operand !== "string" && !(operand instanceof MetadataNode) ? operand : undefined;
  }

  /** An integer operand, read as unsigned. */
  integer(index: number): number | undefined {
    const constant = this.constant(index);
    return constant?.kind === ConstantKind.Integer ? unsignedValue(constant) : undefined;
  }
}

export type Metadata = MetadataNode | string | Constant | null;
