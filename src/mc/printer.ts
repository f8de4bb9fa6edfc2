/** Instructions to text. */
import type { Target } from "../isa/target.ts";
import { type Catalog, catalogOf } from "./catalog.ts";
import type { ExpressionText } from "./form.ts";
import type { McInstruction } from "./instruction.ts";

export class InstructionPrinter {
  private readonly catalog: Catalog;

  constructor(
    target: Target,
    private readonly expressionText: ExpressionText = String,
  ) {
    this.catalog = catalogOf(target);
  }

  /** The instruction as LLVM writes it, with no indentation or newline. */
  print(inst: McInstruction): string {
    const { mnemonic, operands, modifiers } = this.catalog.form(inst.opcode);
    let text = mnemonic;
    let separator = " ";
    for (let i = 0; i < operands.length; i++) {
      const piece = operands[i].print(inst, this.expressionText);
      if (piece === "") continue;
      text += separator + piece;
      separator = ", ";
    }
    for (let i = 0; i < modifiers.length; i++) {
      const piece = modifiers[i].print(inst, this.expressionText);
      if (piece !== "") text += ` ${piece}`;
    }
    return text;
  }
}
