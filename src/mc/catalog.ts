/** The forms of one processor's instructions, by opcode, by mnemonic and by number. Each is made when first needed. */
import type { Format } from "../isa/instruction-info.ts";
import type { Family } from "../isa/instructions/family.ts";
import { families } from "../isa/instructions/index.ts";
import { type Opcode, opcode } from "../isa/opcodes.ts";
import { codeOf, describe, type Entry, formatOf, hasPrefix, listFamily, mnemonicOf } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import { Form } from "./form.ts";
import { formats } from "./formats/index.ts";
import { RegisterCodes } from "./register-codes.ts";

function append<Key>(lists: Map<Key, Entry[]>, key: Key, entry: Entry): void {
  const list = lists.get(key);
  if (list) list.push(entry);
  else lists.set(key, [entry]);
}

const SUFFIX = /_(e32|e64|sdwa|dpp|e64_dpp)$/;

const hasAlias = ({ stem, row }: Entry, name: string): boolean =>
  stem.toLowerCase() === name || [...Object.values(row.mnemonics ?? {}), ...(row.aliases ?? [])].includes(name);

export class Catalog {
  readonly registers: RegisterCodes;
  private readonly forms: (Form | undefined)[] = [];
  private readonly entries = new Map<Family, readonly Entry[]>();
  private readonly named = new Set<Family>();
  private readonly byMnemonic = new Map<string, Entry[]>();
  private readonly byFormat = new Map<Format, Map<number, Entry[]>>();

  constructor(readonly target: Target) {
    this.registers = new RegisterCodes(target);
  }

  form(op: Opcode): Form {
    return this.forms[op] ?? this.makeForm(op);
  }

  /** The forms that `mnemonic` may mean, in order of preference. Another name counts only where no instruction has this. */
  withMnemonic(mnemonic: string): Form[] {
    const suffix = SUFFIX.exec(mnemonic)?.[0];
    const name = suffix ? mnemonic.slice(0, -suffix.length) : mnemonic;
    const likely = families.filter((family) => hasPrefix(family, name.toUpperCase()));
    for (const family of likely) this.indexMnemonics(family);
    const entries =
      this.byMnemonic.get(name) ??
      likely.flatMap((family) => this.list(family).filter((entry) => hasAlias(entry, name)));
    return this.formsOf(entries.filter(({ row }) => !suffix || row.suffix === suffix));
  }

  /** The forms that have a number in a format. */
  withCode(format: Format, code: number): Form[] {
    const byCode = this.byFormat.get(format) ?? this.indexFormat(format);
    return this.formsOf(byCode.get(code) ?? []);
  }

  /** The rows of `family` that the processor has. */
  list(family: Family): readonly Entry[] {
    const list = this.entries.get(family) ?? listFamily(family, this.target);
    this.entries.set(family, list);
    return list;
  }

  formsOf(entries: readonly Entry[]): Form[] {
    return entries.map(({ name }) => this.form(opcode(name)));
  }

  private indexMnemonics(family: Family): void {
    if (this.named.has(family)) return;
    this.named.add(family);
    for (const entry of this.list(family)) append(this.byMnemonic, mnemonicOf(entry, this.target), entry);
  }

  private indexFormat(format: Format): Map<number, Entry[]> {
    const byCode = new Map<number, Entry[]>();
    for (const family of families) {
      for (const entry of family.formats.includes(format) ? this.list(family) : []) {
        if (formatOf(entry, this.target) === format) append(byCode, codeOf(entry, this.target), entry);
      }
    }
    this.byFormat.set(format, byCode);
    return byCode;
  }

  private makeForm(op: Opcode): Form {
    const { target } = this;
    const info = describe(op);
    const code = codeOf(info, target);
    const format = formats[formatOf(info, target)];
    const header = format?.header(target);
    if (code < 0 || !format || !header) throw new Error(`${target.name} cannot encode ${info.name}`);
    const form = new Form(info, target, mnemonicOf(info, target) + (info.row.suffix ?? ""), code, header);
    format.describe(form);
    while (this.forms.length <= op) this.forms.push(undefined);
    this.forms[op] = form;
    return form;
  }
}

const catalogs = new Map<string, Catalog>();

/** A catalog is a view of the constant table, so all compilations for a processor share it. */
export function catalogOf(target: Target): Catalog {
  const key = `${target.name} ${target.waveSize} ${target.attributes.size > 0 ? [...target.attributes] : ""}`;
  const catalog = catalogs.get(key) ?? new Catalog(target);
  catalogs.set(key, catalog);
  return catalog;
}
