/** Text to instructions. The text is matched against each form that its mnemonic may mean. */
import { checkOperands } from "../isa/operand-rules.ts";
import type { Report } from "../isa/operand-view.ts";
import type { Target } from "../isa/target.ts";
import { fail, type Position } from "../support/diagnostics.ts";
import { NameTable } from "../support/name-table.ts";
import { type Catalog, catalogOf } from "./catalog.ts";
import { Char, type Cursor } from "./cursor.ts";
import type { Form } from "./form.ts";
import { type McInstruction, McKind } from "./instruction.ts";
import { INVALID_OPERAND, OperandReader, type ReadExpression, TOO_FEW_OPERANDS } from "./operand-reader.ts";

export class InstructionParser {
  private readonly catalog: Catalog;
  private readonly reader: OperandReader;
  private readonly mnemonics = new NameTable();
  private readonly formsByMnemonic: (readonly Form[])[] = [];
  private start: Position = 0;
  private isValid = true;

  constructor(
    private readonly target: Target,
    readExpression: ReadExpression,
  ) {
    this.catalog = catalogOf(target);
    this.reader = new OperandReader(target, this.catalog.registers, readExpression);
  }

  /** Reads from the mnemonic to the end of the statement, which it does not pass. Calls `fail` on a fault. */
  parse(cursor: Cursor, inst: McInstruction): void {
    this.start = cursor.start();
    const forms = this.readMnemonic(cursor);
    const operandsStart = cursor.position;
    this.reader.begin(cursor, inst);
    for (const form of forms) {
      cursor.position = operandsStart;
      if (this.match(form)) return;
    }
    this.reader.giveUp();
  }

  private readMnemonic(cursor: Cursor): readonly Form[] {
    cursor.skipWord();
    const name = this.mnemonics.intern(cursor.bytes, this.start, cursor.position);
    this.formsByMnemonic[name] ??= this.catalog.withMnemonic(this.mnemonics.text(name).toLowerCase());
    const forms = this.formsByMnemonic[name];
    if (forms.length === 0)
      fail(this.start, `invalid instruction: ${this.target.name} has no '${this.mnemonics.text(name)}'`);
    return forms;
  }

  private match(form: Form): boolean {
    const { reader } = this;
    const { cursor, inst } = reader;
    const { info } = form;
    reader.form = form;
    inst.reset(info.opcode);
    for (let i = 0; i < info.operands.length; i++) {
      inst.add(McKind.Immediate, form.defaults[i]);
      reader.positions[i] = this.start;
    }
    for (const piece of form.operands) {
      const start = cursor.start();
      if (!piece.parse(reader)) {
        const isMissing = cursor.position === start && cursor.atEndOfStatement();
        return reader.reject(isMissing ? TOO_FEW_OPERANDS : INVALID_OPERAND, start);
      }
      cursor.eat(Char.Comma);
    }
    if (!this.matchModifiers(form)) return false;
    form.fillUnwritten(inst);
    if (form.accepts && !form.accepts(inst)) return reader.reject("operands do not fit the modifiers", this.start);
    this.isValid = true;
    checkOperands(inst, info, this.target, this.report);
    return this.isValid;
  }

  private matchModifiers({ modifiers, required }: Form): boolean {
    const { reader } = this;
    const { cursor } = reader;
    let seen = 0;
    while (!cursor.atEndOfStatement()) {
      const start = cursor.position;
      let i = 0;
      for (; i < modifiers.length && (seen & (1 << i) || !modifiers[i].parse(reader)); i++) cursor.position = start;
      if (i === modifiers.length) return reader.reject(INVALID_OPERAND);
      seen |= 1 << i;
      cursor.eat(Char.Comma);
    }
    return (required & ~seen) === 0 || reader.reject("a modifier that the instruction needs is missing");
  }

  /** A broken rule says more than any mismatch of syntax, so it counts as having read further. */
  private readonly report: Report = (message, operand) => {
    const { reader } = this;
    this.isValid = false;
    reader.cursor.position++;
    reader.reject(message, operand < 0 ? this.start : reader.positions[operand]);
    reader.cursor.position--;
  };
}
