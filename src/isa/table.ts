/** The instruction table. Rows are built when first asked for. */
import { memoizedByName } from "../support/memo.ts";
import { type Format, type InstructionInfo, Role } from "./instruction-info.ts";
import { pick } from "./instruction-sets.ts";
import type { Family, Row, Variants } from "./instructions/family.ts";
import { families } from "./instructions/index.ts";
import { Op, type Opcode, opcode, opcodeName } from "./opcodes.ts";
import type { Reg } from "./registers.ts";
import type { Target } from "./target.ts";

const infos: (InstructionInfo | undefined)[] = new Array(Op.Count).fill(undefined);

export function describe(op: Opcode): InstructionInfo {
  return infos[op] ?? describeByName(opcodeName(op));
}

function describeByName(name: string): InstructionInfo {
  const info = lookUp(name);
  if (!info) throw new Error(`no instruction is named ${name}`);
  return info;
}

/** The opcode that MIR calls `name`, if there is one. */
export const findOpcode: (name: string) => Opcode | undefined = memoizedByName((name) => lookUp(name)?.opcode);

/** A row under its names. An `InstructionInfo` is one. */
export type Entry = Pick<InstructionInfo, "name" | "stem" | "row">;

/** The processor's number for the instruction, or -1 if it cannot encode it. */
export function codeOf({ row }: Entry, target: Target): number {
  const code = row.codes && pick(row.codes, target.instructionSet);
  return typeof code === "number" && (row.needs?.(target) ?? true) ? code : -1;
}

/** Whether the processor can encode the instruction. */
export const isAvailable = (op: Opcode, target: Target): boolean => codeOf(describe(op), target) >= 0;

export function formatOf({ row }: Entry, target: Target): Format {
  return (row.formats && pick(row.formats, target.instructionSet)) ?? row.format;
}

/** The instruction's name in assembly, without `Row.suffix`. */
export function mnemonicOf({ row, stem }: Entry, target: Target): string {
  return (row.mnemonics && pick(row.mnemonics, target.instructionSet)) ?? stem.toLowerCase();
}

export const hasPrefix = (family: Family, name: string): boolean =>
  family.prefixes.some((prefix) => name.startsWith(prefix));

/** What the assembler and the disassembler index: a family's instructions on a processor, perhaps without operands. */
export function listFamily(family: Family, target: Target): Entry[] {
  const list: Entry[] = [];
  for (const [stem, { declarations }] of stemsOf(family)) {
    for (const declare of declarations) {
      const variants = declare(target);
      for (const suffix in variants) {
        const entry = { name: stem + suffix, stem, row: variants[suffix]() };
        if (codeOf(entry, target) >= 0) list.push(entry);
      }
    }
  }
  return list;
}

interface Stem {
  readonly declarations: ((only?: Target) => Variants)[];
  variants: Variants | undefined;
  /** The same stem in another family. */
  readonly namesake: Stem | undefined;
}

const knownStems = new Map<string, Stem>();
let undeclared = families.flatMap((family) => family.prefixes.map((prefix) => ({ prefix, family })));
const stemsByFamily = new Map<Family, Map<string, Stem>>();

function stemsOf(family: Family): Map<string, Stem> {
  const known = stemsByFamily.get(family);
  if (known) return known;
  const stems = new Map<string, Stem>();
  family.declare((name, variants) => {
    const stem = stems.get(name);
    if (stem) return void stem.declarations.push(variants);
    const added = { declarations: [variants], variants: undefined, namesake: knownStems.get(name) };
    stems.set(name, added);
    knownStems.set(name, added);
  });
  stemsByFamily.set(family, stems);
  undeclared = undeclared.filter((entry) => entry.family !== family);
  return stems;
}

function variantsOf(stem: Stem): Variants {
  const { declarations } = stem;
  stem.variants ??=
    declarations.length === 1
      ? declarations[0]()
      : (Object.assign({}, ...declarations.map((declare) => declare())) as Variants);
  return stem.variants;
}

/** Tries each way to split `name` into a stem and a suffix, longest stem first. Families are declared as it needs them. */
function lookUp(name: string): InstructionInfo | undefined {
  for (let end = name.length; end > 0; end = name.lastIndexOf("_", end - 1)) {
    for (let stem = knownStems.get(name.slice(0, end)); stem; stem = stem.namesake) {
      const variants = variantsOf(stem);
      const suffix = name.slice(end);
      if (Object.hasOwn(variants, suffix)) return build(name, name.slice(0, end), variants[suffix]);
    }
  }
  for (let index = 0; index < undeclared.length; index++) {
    if (!name.startsWith(undeclared[index].prefix)) continue;
    stemsOf(undeclared[index].family);
    return lookUp(name);
  }
  return undefined;
}

const NO_REGISTERS: readonly Reg[] = [];

function build(name: string, stem: string, makeRow: () => Row): InstructionInfo {
  const op = opcode(name);
  while (infos.length <= op) infos.push(undefined);
  infos[op] ??= complete(op, stem, makeRow());
  return infos[op];
}

/** Rows that all have the same properties in the same order are fast to read. */
function uniform(row: Row): Row {
  const { format, traits, results, inputs, codes, needs, rule, access, image, formats, suffix, mnemonics } = row;
  const { operation, implicitDefs, implicitUses, aliases } = row;
  return Object.assign(
    { format, traits, results, inputs, codes, needs, rule, access, image, formats, suffix, mnemonics },
    { operation, implicitDefs, implicitUses, aliases },
    row,
  );
}

function complete(op: Opcode, stem: string, given: Row): InstructionInfo {
  const row = uniform(given);
  const operands = row.results.concat(row.inputs);
  const slot = new Int8Array(Role.Count).fill(-1);
  for (let i = operands.length - 1; i >= 0; i--) slot[operands[i].role] = i;
  return {
    opcode: op,
    name: opcodeName(op),
    stem,
    operation: row.operation ?? stem,
    format: row.format,
    traits: row.traits,
    operands,
    defCount: row.results.length,
    hasConstraints: operands.some(({ tiedTo, isEarlyClobber }) => tiedTo >= 0 || isEarlyClobber),
    slot,
    implicitDefs: row.implicitDefs ?? NO_REGISTERS,
    implicitUses: row.implicitUses ?? NO_REGISTERS,
    row,
  };
}
