/** Prints MIR files in LLVM 19's layout: a YAML document for the IR module, then one for each function. */
import { printName } from "../../ir/print.ts";
import type { Reg } from "../../isa/registers.ts";
import { type MachineFunction, Property } from "../function.ts";
import { type Block, InstFlag, NO_BLOCK, NO_INST } from "../operands.ts";
import { DENORMAL_FIELDS, INPUT_FIELDS, NUMBER_FIELDS, PROPERTY_FIELDS, REGISTER_FIELDS } from "./function-fields.ts";
import { InstructionPrinter } from "./instruction-printer.ts";
import { physicalName } from "./names.ts";
import { guessSuccessors } from "./successors.ts";

/** Embeds the text of an IR module, less its comments. */
export function printModuleDocument(irText: string): string {
  const lines = irText
    .replace(/"[^"]*"|;.*/g, (match) => (match[0] === '"' ? match : ""))
    .split(/\r?\n/)
    .map((line) => line.trimEnd().replace(/^\s+/, "  "))
    .filter((line) => line !== "");
  return `--- |\n  ; LLVM IR\n${lines.map((line) => `  ${line}\n`).join("")}\n...\n`;
}

export function printFunction(fn: MachineFunction): string {
  const printer = new InstructionPrinter(fn);
  const { info } = fn;
  const registers = Array.from({ length: fn.is(Property.Allocated) ? 0 : fn.regLimit - 1 }, (_, id) => {
    return `id: ${id}, class: ${printer.classOrBank((id + 1) as Reg)}, preferred-register: ''`;
  });
  const lines = [
    "---",
    field("name", yamlString(info.name)),
    ...PROPERTY_FIELDS.map(([key, property]) => field(key, fn.is(property))),
    ...list("registers", registers),
    "frameInfo:",
    field("  stackSize", info.frameSize),
    field("  adjustsStack", info.hasCalls),
    field("  hasCalls", info.hasCalls),
    ...stackObjects(fn, printer),
    ...functionInfo(fn),
    field("body", " |"),
  ];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    if (block !== fn.entry) lines.push("  ");
    printBlock(fn, printer, block, lines);
  }
  return `${lines.join("\n")}\n\n...\n`;
}

function field(key: string, value: string | number | boolean): string {
  return `${`${key}: `.padEnd(17 + key.search(/\S/))}${value}`;
}

function list(key: string, items: readonly string[]): string[] {
  return items.length === 0 ? [field(key, "[]")] : [`${key}:`, ...items.map((item) => `  - { ${item} }`)];
}

/** JSON's strings are YAML's too. */
const yamlString = (text: string): string => (/^[a-zA-Z_][-\w.]*$/.test(text) ? text : JSON.stringify(text));

function stackObjects(fn: MachineFunction, printer: InstructionPrinter): string[] {
  const fixed: string[] = [];
  const others: string[] = [];
  fn.info.stackObjects.forEach(({ kind, name, offset, size, align }, index) => {
    const id = `id: ${printer.stackIds[index]}`;
    const shape = `type: ${kind === "spill" ? "spill-slot" : "default"}, offset: ${offset}, size: ${size}, alignment: ${align}`;
    if (kind === "argument") fixed.push(`${id}, ${shape}`);
    else others.push(`${id}, name: ${name ? yamlString(name) : "''"}, ${shape}`);
  });
  return [...list("fixedStack", fixed), ...list("stack", others)];
}

function functionInfo({ info }: MachineFunction): string[] {
  const inputs = info.inputs.flatMap((input, index) => {
    if (!input) return [];
    const mask = input.mask === -1 ? "" : `, mask: ${input.mask >>> 0}`;
    return field(`    ${INPUT_FIELDS[index]}`, `{ reg: '$${physicalName(input.reg)}'${mask} }`);
  });
  return [
    "machineFunctionInfo:",
    ...NUMBER_FIELDS.map(([key, name]) => field(`  ${key}`, info[name])),
    field("  isEntryFunction", info.isEntry),
    ...REGISTER_FIELDS.map(([key, name, none]) => field(`  ${key}`, `'$${physicalName(info[name] || none)}'`)),
    ...(inputs.length > 0 ? ["  argumentInfo:", ...inputs] : []),
    "  mode:",
    field("    ieee", info.mode.ieee),
    field("    dx10-clamp", info.mode.dx10Clamp),
    ...DENORMAL_FIELDS.map(([key, name, bit]) => field(`    ${key}`, (info.mode[name] & bit) !== 0)),
  ];
}

function printBlock(fn: MachineFunction, printer: InstructionPrinter, block: Block, lines: string[]): void {
  const { successors, probabilities, liveIns, liveInMasks, irBlock, alignment } = fn.blocks[block];
  const isNamed = typeof irBlock === "string" && /^[-\w.$]+$/.test(irBlock);
  const attributes: string[] = [];
  if (irBlock !== undefined && !isNamed) {
    attributes.push(`%ir-block.${typeof irBlock === "string" ? printName(irBlock) : irBlock}`);
  }
  if (alignment > 1) attributes.push(`align ${alignment}`);
  lines.push(
    `  bb.${block}${isNamed ? `.${irBlock}` : ""}${attributes.length > 0 ? ` (${attributes.join(", ")})` : ""}:`,
  );

  const bodyStart = lines.length;
  if (successors.length > 0 || guessSuccessors(fn, block).length > 0) {
    const edges = successors.map((successor, index) => {
      const probability = probabilities?.[index] ?? Math.round(2 ** 31 / successors.length);
      return ` %bb.${successor}(0x${probability.toString(16).padStart(8, "0")})`;
    });
    lines.push(`    successors:${edges.join(",")}`);
  }
  if (liveIns.length > 0)
    lines.push(
      `    liveins: ${liveIns.map((reg) => `$${physicalName(reg)}${liveInMasks?.get(reg) ?? ""}`).join(", ")}`,
    );
  if (lines.length > bodyStart && fn.first(block) !== NO_INST) lines.push("  ");

  for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
    const isMember = fn.hasFlag(inst, InstFlag.Bundled);
    const continues = fn.next(inst) !== NO_INST && fn.hasFlag(fn.next(inst), InstFlag.Bundled);
    lines.push(`${isMember ? "      " : "    "}${printer.instruction(inst)}${continues && !isMember ? " {" : ""}`);
    if (isMember && !continues) lines.push("    }");
  }
}
