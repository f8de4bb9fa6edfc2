/** The forms of one processor's instructions, by opcode, by mnemonic and by number. Each is made when first needed. */
import type { Format, InstructionInfo } from "../isa/instruction-info.ts";
import type { Family } from "../isa/instructions/family.ts";
import { families } from "../isa/instructions/index.ts";
import type { Opcode } from "../isa/opcodes.ts";
import { codeOf, describe, formatOf, hasPrefix, listFamily, mnemonicOf } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import { Form } from "./form.ts";
import { formats } from "./formats/index.ts";
import { RegisterCodes } from "./register-codes.ts";

function append<Key>(lists: Map<Key, Opcode[]>, key: Key, op: Opcode): void {
  const list = lists.get(key);
  if (!list) lists.set(key, [op]);
  else if (list.at(-1) !== op) list.push(op);
}

export class Catalog {
  readonly registers: RegisterCodes;
  private readonly forms: (Form | undefined)[] = [];
  private readonly available = new Map<Family, InstructionInfo[]>();
  private readonly named = new Set<Family>();
  private readonly byMnemonic = new Map<string, Opcode[]>();
  private readonly byAlias = new Map<string, Opcode[]>();

  constructor(readonly target: Target) {
    this.registers = new RegisterCodes(target);
  }

  form(op: Opcode): Form {
    return this.forms[op] ?? this.makeForm(op);
  }

  /** The opcodes that `mnemonic` may mean, in order of preference. */
  withMnemonic(mnemonic: string): readonly Opcode[] {
    for (const family of families) {
      if (!this.named.has(family) && hasPrefix(family, mnemonic.toUpperCase())) this.indexMnemonics(family);
    }
    return this.byMnemonic.get(mnemonic) ?? this.byAlias.get(mnemonic) ?? [];
  }

  /** The opcodes of a format, by their numbers. */
  withFormat(format: Format): ReadonlyMap<number, Opcode[]> {
    const byCode = new Map<number, Opcode[]>();
    for (const family of families) {
      if (!family.formats.includes(format)) continue;
      for (const info of this.list(family)) {
        if (formatOf(info, this.target) === format) append(byCode, codeOf(info, this.target), info.opcode);
      }
    }
    return byCode;
  }

  /** The rows of `family` that the processor has. */
  list(family: Family): readonly InstructionInfo[] {
    const list =
      this.available.get(family) ?? listFamily(family, this.target).filter((info) => codeOf(info, this.target) >= 0);
    this.available.set(family, list);
    return list;
  }

  private indexMnemonics(family: Family): void {
    this.named.add(family);
    for (const info of this.list(family)) {
      const { suffix, mnemonics = {}, aliases = [] } = info.row;
      const enter = (index: Map<string, Opcode[]>, name: string): void => {
        append(index, name, info.opcode);
        if (suffix) append(index, name + suffix, info.opcode);
      };
      enter(this.byMnemonic, mnemonicOf(info, this.target));
      for (const name of [info.stem.toLowerCase(), ...Object.values(mnemonics), ...aliases]) enter(this.byAlias, name);
    }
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
  const key = `${target.processor.names[0]} ${target.waveSize} ${[...target.attributes]}`;
  const catalog = catalogs.get(key) ?? new Catalog(target);
  catalogs.set(key, catalog);
  return catalog;
}
