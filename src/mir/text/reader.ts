/** Reads a MIR file: YAML documents, of which the first may hold an IR module and each other holds a function. */

import { isMap, isScalar, isSeq, type Node, parseAllDocuments, type Scalar, type YAMLMap } from "yaml";
import { ConstantKind } from "../../ir/constants.ts";
import type { IrFunction, IrModule } from "../../ir/module.ts";
import { printString } from "../../ir/print.ts";
import { readModule } from "../../ir/read.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { fail, type Position, Source } from "../../support/diagnostics.ts";
import { withPlainBlanks, yamlComplaint } from "../../support/yaml.ts";
import { MachineFunction, Property } from "../function.ts";
import { FunctionInfo } from "../function-info.ts";
import type { MachineModule } from "../module.ts";
import { BodyReader } from "./body-reader.ts";
import { DENORMAL_FIELDS, INPUT_FIELDS, NUMBER_FIELDS, PROPERTY_FIELDS, REGISTER_FIELDS } from "./function-fields.ts";
import { OperandReader } from "./operand-reader.ts";
import { Scanner } from "./scanner.ts";

/** The keys of a function, besides its properties. Those on the second line have no meaning here. */
const KEYS = `name registers liveins frameInfo fixedStack stack machineFunctionInfo body
  alignment exposesReturnsTwice hasWinCFI callsEHReturn callsUnwindInit hasEHCatchret hasEHScopes hasEHFunclets
  isOutlined debugInstrRef failsVerification tracksDebugUserValues calleeSavedRegisters entry_values callSites
  debugValueSubstitutions constants machineMetadataNodes`;

const VIRTUAL = /%([-\w$]+)/y;
const encoder = new TextEncoder();

export class MirFile {
  readonly ir: IrModule;
  /** The embedded module, or one made up of an empty function for each of the file's. */
  readonly irText: string;
  private readonly text: string;
  private readonly documents: YAMLMap[] = [];
  private readonly seen = new Set<IrFunction>();
  /** An index into `text`, and the same place in the source's bytes. */
  private known: readonly [index: number, position: Position] = [0, 0];

  constructor(source: Source) {
    this.text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(source.bytes);
    let embedded: Node | undefined;
    // Every scalar is read as a string, and the field says what it means.
    const options = { schema: "failsafe", prettyErrors: false };
    for (const { errors, contents } of parseAllDocuments(withPlainBlanks(this.text), options)) {
      if (errors.length > 0) fail(this.position(errors[0].pos[0]), yamlComplaint(errors[0]));
      if (isMap(contents)) this.documents.push(contents);
      else if (!contents || (isScalar(contents) && !contents.value)) continue;
      else if (isScalar(contents) && !embedded && this.documents.length === 0) embedded = contents;
      else this.fail(contents, "expected a function: a mapping with a 'name' and a 'body'");
    }
    if (embedded) {
      const [start, end] = this.range(embedded).map((index) => this.position(index));
      this.ir = readModule(source, start, end);
      this.irText = source.text(start, end);
    } else {
      const names = new Set(this.documents.map((document) => this.name(document).value as string));
      this.irText = Array.from(
        names,
        (name) => `define void @${printString(name)}() {\nentry:\n  unreachable\n}\n`,
      ).join("");
      this.ir = readModule(new Source(source.name, this.irText));
    }
  }

  get functionCount(): number {
    return this.documents.length;
  }

  /** Each may be read once. */
  readFunction(index: number, module: MachineModule): MachineFunction {
    const document = this.documents[index];
    const name = this.name(document);
    const ir = this.ir.globals.get(name.value as string);
    if (ir?.kind !== ConstantKind.Function) this.fail(name, `function '${name}' isn't defined in the provided LLVM IR`);
    if (this.seen.has(ir)) this.fail(name, `redefinition of machine function '${name}'`);
    this.seen.add(ir);
    const keys = [...KEYS.split(/\s+/), ...PROPERTY_FIELDS.map(([key]) => key)];
    for (const { key } of document.items)
      if (!keys.includes(String(key))) this.fail(key as Node, `unknown key '${key}'`);
    const target = module.targetOf(ir);
    return this.read(document, new MachineFunction(new FunctionInfo(ir, target), target, module.options, 64));
  }

  private read(document: YAMLMap, fn: MachineFunction): MachineFunction {
    const operands = new OperandReader(fn, this.ir);
    fn.properties = Property.None;
    for (const [key, property] of PROPERTY_FIELDS) if (this.flag(document, key, false)) fn.properties |= property;
    for (const entry of this.list(document, "registers")) {
      const id = this.scan(entry, "id") ?? this.fail(entry, "missing key 'id'");
      const reg = operands.virtual(String(id.integer()), id);
      operands.classify(reg, this.scan(entry, "class") ?? this.fail(entry, "missing key 'class'"));
    }
    for (const entry of this.list(document, "liveins")) {
      const scanner = this.scan(entry, "virtual-reg");
      if (scanner) operands.virtual(scanner.require(VIRTUAL, "a virtual register")[1], scanner);
    }
    this.frame(document, fn.info, operands);
    this.functionInfo(this.map(document, "machineFunctionInfo"), fn.info, operands);
    const body = this.scan(document, "body") ?? this.fail(document, `function '${fn.info.name}' has no body`);
    new BodyReader(fn, operands, body).read();
    return fn;
  }

  private frame(document: YAMLMap, info: FunctionInfo, operands: OperandReader): void {
    const frame = this.map(document, "frameInfo");
    info.frameSize = this.number(frame, "stackSize", 0);
    info.hasCalls = this.flag(frame, "hasCalls", false);
    for (const [key, prefix] of [
      ["fixedStack", "fixed-stack"],
      ["stack", "stack"],
    ]) {
      for (const entry of this.list(document, key)) {
        const type = this.scalar(entry, "type")?.value;
        info.hasDynamicStack ||= type === "variable-sized";
        operands.frameIndices.set(`${prefix}.${this.number(entry, "id", 0)}`, info.stackObjects.length);
        info.stackObjects.push({
          kind: key === "fixedStack" ? "argument" : type === "spill-slot" ? "spill" : "variable",
          size: this.number(entry, "size", 0),
          align: this.number(entry, "alignment", 1),
          offset: this.scan(entry, "offset")?.integer(-(2 ** 31)) ?? 0,
          name: this.scalar(entry, "name")?.value as string | undefined,
        });
      }
    }
  }

  /** As in LLVM, what these fields say or default to wins over what the IR function implies. */
  private functionInfo(fields: YAMLMap | undefined, info: FunctionInfo, operands: OperandReader): void {
    const register = (map: YAMLMap | undefined, key: string): Reg | undefined => {
      const scanner = this.scan(map, key);
      return scanner && operands.physical(scanner)[0];
    };
    info.isEntry = this.flag(fields, "isEntryFunction", false);
    for (const [key, name] of NUMBER_FIELDS) info[name] = this.number(fields, key, info[name]);
    for (const [key, name, none] of REGISTER_FIELDS) {
      const reg = register(fields, key) ?? none;
      info[name] = reg === none ? NO_REG : reg;
    }
    INPUT_FIELDS.forEach((key, input) => {
      const entry = this.map(this.map(fields, "argumentInfo"), key);
      const reg = register(entry, "reg");
      if (reg) info.inputs[input] = { reg, mask: this.number(entry, "mask", -1) | 0 };
    });
    const given = this.map(fields, "mode");
    const mode = {
      ieee: this.flag(given, "ieee", true),
      dx10Clamp: this.flag(given, "dx10-clamp", true),
      denormals32: 0,
      denormals16And64: 0,
    };
    for (const [key, name, bit] of DENORMAL_FIELDS) if (this.flag(given, key, true)) mode[name] |= bit;
    info.mode = mode;
  }

  // YAML. A field that is absent or empty reads as undefined.

  private field<T>(
    map: YAMLMap | undefined,
    key: string,
    is: (node: unknown) => node is T,
    what: string,
  ): T | undefined {
    const node = map?.get(key, true) as Node | undefined;
    if (!node || (isScalar(node) && !node.value)) return undefined;
    return is(node) ? node : this.fail(node, `'${key}' must be ${what}`);
  }

  private scalar(map: YAMLMap | undefined, key: string): Scalar | undefined {
    return this.field(map, key, isScalar, "a single value");
  }

  private map(map: YAMLMap | undefined, key: string): YAMLMap | undefined {
    return this.field(map, key, isMap, "a mapping");
  }

  private list(map: YAMLMap, key: string): YAMLMap[] {
    const items = this.field(map, key, isSeq, "a list")?.items ?? [];
    return items.map((item) => (isMap(item) ? item : this.fail(item as Node, "expected a mapping")));
  }

  private name(document: YAMLMap): Scalar {
    return this.scalar(document, "name") ?? this.fail(document, "missing key 'name'");
  }

  private flag(map: YAMLMap | undefined, key: string, otherwise: boolean): boolean {
    const scanner = this.scan(map, key);
    return scanner ? scanner.oneOf(["false", "true"], "true or false") === 1 : otherwise;
  }

  private number(map: YAMLMap | undefined, key: string, otherwise: number): number {
    return this.scan(map, key)?.integer() ?? otherwise;
  }

  /** Scans a value in place, so that positions are exact. */
  private scan(map: YAMLMap | undefined, key: string): Scanner | undefined {
    const node = this.scalar(map, key);
    return node && new Scanner(this.text, ...this.range(node), (index) => this.position(index));
  }

  /** A scalar's text, without its quotes or the line that opens a block. */
  private range(node: Node): [start: number, end: number] {
    const [start, end] = node.range ?? [0, 0];
    if ("|>".includes(this.text[start])) return [this.text.indexOf("\n", start) + 1, end];
    return `'"`.includes(this.text[start]) ? [start + 1, end - 1] : [start, end];
  }

  /** Counts bytes from the last place asked for, which is seldom far. */
  private position(index: number): Position {
    const [from, position] = this.known;
    const bytes = encoder.encode(this.text.substring(from, index)).length;
    this.known = [index, index < from ? position - bytes : position + bytes];
    return this.known[1];
  }

  private fail(node: Node, message: string): never {
    fail(this.position(node.range?.[0] ?? 0), message);
  }
}
