/**
 * A random program: a tree of statements, each of which can print itself as IR and run itself for one work-item.
 *
 * Work-items share no memory that they write, so each is evaluated alone. Programs are made without regard to
 * undefined behaviour. Evaluation then withdraws each promise (`nsw`, an alignment) that does not hold, and each
 * statement that misbehaves. The shrinker withdraws statements too. A withdrawn statement's results become inputs.
 */
import { decode, doubleBits, quietNanOf } from "./exact-floats.ts";
import {
  bytesOf,
  type Cell,
  type Cells,
  isData,
  ones,
  pack,
  type Scalar,
  SOME_NAN,
  type Type,
  writeBits,
} from "./types.ts";

export interface Value {
  readonly type: Type;
  /** Its name, or a constant's text. */
  readonly text: string;
  readonly constant?: Cells;
  /** By work-item: what it holds as an input. */
  samples: Cells[];
  /** Where an input that is the same for all work-items comes from. Otherwise each loads its own. */
  source?: "argument" | "uniform";
}

export interface Statement {
  readonly results: readonly Value[];
  /** Those of nested statements are their own. */
  readonly operands: readonly Value[];
  readonly bodies?: readonly Statement[][];
  /** Whether it stays although nothing uses its results. */
  readonly hasEffect?: boolean;
  print(printer: Printer): void;
  run(item: WorkItem): void;
}

/** Statements and promises. */
export type Withdrawn = Set<object>;

export interface Program {
  readonly body: Statement[];
  readonly workItems: number;
  readonly attributes: string;
  /** Of the kernel's three buffers. */
  readonly bufferAttributes: string;
  readonly withdrawn: Withdrawn;
  /** Withdrawn statements that would store each intermediate value. */
  readonly probes: readonly Statement[];
}

export const typed = (value: Value): string => `${value.type.text} ${value.text}`;

export function constant(type: Type, cells: readonly (bigint | undefined)[]): Value {
  const lanes = cells.map((cell) => literal(type.scalar, cell));
  const text = type.length ? `<${lanes.map((lane) => `${type.scalar.text} ${lane}`).join(", ")}>` : lanes[0];
  return { type, text, constant: cells, samples: [] };
}

function literal(scalar: Scalar, cell: bigint | undefined): string {
  if (cell === undefined) return "poison";
  if (scalar.kind === "integer") return `${BigInt.asIntN(scalar.bits, cell)}`;
  if (scalar.bits === 16) return `0x${scalar.text === "half" ? "H" : "R"}${cell.toString(16).padStart(4, "0")}`;
  const value = decode(scalar, cell);
  const nan = ((cell >> 31n) << 63n) | (0x7ffn << 52n) | ((cell & ones(23)) << 29n);
  const bits = scalar.bits === 64 ? cell : Number.isNaN(value) ? nan : doubleBits(value);
  return `0x${bits.toString(16).padStart(16, "0")}`;
}

/** The statement and all within it. */
export const flatten = (statement: Statement): Statement[] => [
  statement,
  ...(statement.bodies ?? []).flat().flatMap(flatten),
];

function inputOf(value: Value, item: number): Cells {
  const sample = value.samples[item] ?? value.samples.find(Boolean);
  return value.type.fields.map(({ scalar }, index): Cell => {
    if (!isData(value.type)) return undefined;
    return sample?.[index] === SOME_NAN ? quietNanOf(scalar) : (sample?.[index] ?? 1n);
  });
}

/** Thrown by a statement that has undefined behaviour. */
export const MISBEHAVIOUR = Symbol("undefined behaviour");

export function defined(cell: Cell): bigint {
  if (typeof cell !== "bigint") throw MISBEHAVIOUR;
  return cell;
}

export class WorkItem {
  readonly values = new Map<Value, Cells>();
  /** What each output statement stored last. */
  readonly outputs = new Map<Value, Cells>();
  /** By region: its bits, and which of them are specified. */
  readonly memory: [bigint, bigint][] = [];
  hasMisbehaved = false;

  constructor(
    readonly id: number,
    readonly withdrawn: Withdrawn,
  ) {}

  get(value: Value): Cells {
    return value.constant ?? (this.values.get(value) as Cells);
  }

  /** All at once, as phis do. */
  assign(targets: readonly Value[], sources: readonly Value[]): void {
    const cells = sources.map((source) => this.get(source));
    for (const [index, target] of targets.entries()) this.values.set(target, cells[index]);
  }

  run(body: readonly Statement[]): void {
    for (const statement of body) {
      if (!this.withdrawn.has(statement)) {
        try {
          statement.run(this);
          continue;
        } catch (error) {
          if (error !== MISBEHAVIOUR) throw error;
          this.withdrawn.add(statement);
          this.hasMisbehaved = true;
        }
      }
      for (const { results } of flatten(statement)) {
        for (const value of results) this.values.set(value, inputOf(value, this.id));
      }
    }
  }
}

/** Withdraws whatever misbehaves, until nothing does. */
export function evaluate({ body, workItems, withdrawn }: Program): WorkItem[] {
  const items: WorkItem[] = [];
  while (items.length < workItems) {
    const item = new WorkItem(items.length, withdrawn);
    item.run(body);
    if (item.hasMisbehaved) items.length = 0;
    else items.push(item);
  }
  return items;
}

/** Every function starts with these: the inputs, and the work-item's own rows of inputs and outputs. */
export const CONTEXT = "ptr addrspace(4) %uniform, ptr addrspace(1) %row, ptr addrspace(1) %out";
const SLOT_ALIGN = 16;

/** Values laid out one after another. */
class Row {
  readonly offsets = new Map<Value, number>();
  size = 0;

  place(value: Value): number {
    if (!this.offsets.has(value)) {
      this.offsets.set(value, this.size);
      this.size += Math.ceil(bytesOf(value.type) / SLOT_ALIGN) * SLOT_ALIGN;
    }
    return this.offsets.get(value) as number;
  }
}

export class Printer {
  readonly inputs = new Row();
  readonly outputs = new Row();
  readonly arguments: Value[] = [];
  /** Declarations, variables and other functions. */
  readonly globals = new Set<string>();
  readonly text: string;
  /** The label of the block being printed. */
  block = "entry";
  private lines: string[] = [];
  private names = 0;
  private readonly needed = new Set<Value | Statement>();

  constructor(readonly program: Program) {
    this.markNeeded(program.body);
    const body = this.capture(() => this.print(program.body));
    const buffers = ["outputs", "inputs", "heap"].map((name) => `ptr addrspace(1) ${program.bufferAttributes}%${name}`);
    const parameters = [...buffers, ...this.arguments.map(typed)];
    this.text = `declare i32 @llvm.amdgcn.workitem.id.x()
${[...this.globals].join("\n")}
define amdgpu_kernel void @k(${parameters.join(", ")}) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %uniform = addrspacecast ptr addrspace(1) %inputs to ptr addrspace(4)
  %row = getelementptr [${this.inputs.size} x i8], ptr addrspace(1) %inputs, i32 %id
  %out = getelementptr [${this.outputs.size} x i8], ptr addrspace(1) %outputs, i32 %id
${body}
  ret void
}
${program.attributes}
`;
  }

  line(text: string): void {
    this.lines.push(`  ${text}`);
  }

  name(stem: string): string {
    return `${stem}${this.names++}`;
  }

  label(block: string): void {
    this.lines.push(`${block}:`);
    this.block = block;
  }

  /** Returns the lines that `action` prints. */
  capture(action: () => void): string {
    const outer = this.lines;
    this.lines = [];
    action();
    const text = this.lines.join("\n");
    this.lines = outer;
    return text;
  }

  print(body: readonly Statement[]): void {
    for (const statement of body) {
      if (this.needed.has(statement)) statement.print(this);
      else for (const { results } of flatten(statement)) for (const value of results) this.printInput(value);
    }
  }

  /** The address of `value`'s place in a row. */
  slot(row: Row, base: string, value: Value): string {
    const type = base === "%uniform" ? "ptr addrspace(4)" : "ptr addrspace(1)";
    const name = this.name("%at");
    this.line(`${name} = getelementptr inbounds i8, ${type} ${base}, i64 ${row.place(value)}`);
    return `${type} ${name}, align ${SLOT_ALIGN}`;
  }

  inputBytes(): Uint8Array {
    const { offsets, size } = this.inputs;
    const bytes = new Uint8Array(size * this.program.workItems + 1);
    for (let item = 0; item < this.program.workItems; item++) {
      for (const [value, offset] of offsets) writeInput(bytes, item * size + offset, value, item);
    }
    return bytes;
  }

  private printInput(value: Value): void {
    if (!this.needed.has(value)) return;
    if (!isData(value.type)) this.line(`${value.text} = freeze ${value.type.text} poison`);
    else if (value.source === "argument") this.arguments.push(value);
    else {
      const address = this.slot(this.inputs, value.source ? "%uniform" : "%row", value);
      this.line(`${value.text} = load ${value.type.text}, ${address}`);
    }
  }

  private markNeeded(body: readonly Statement[]): void {
    for (const statement of body.toReversed()) {
      if (this.program.withdrawn.has(statement)) continue;
      if (!statement.hasEffect && !statement.results.some((value) => this.needed.has(value))) continue;
      this.needed.add(statement);
      for (const operand of statement.operands) this.needed.add(operand);
      for (const inner of statement.bodies?.toReversed() ?? []) this.markNeeded(inner);
    }
  }

  isPrinted(part: Statement | Value): boolean {
    return this.needed.has(part);
  }
}

export function writeInput(bytes: Uint8Array, start: number, value: Value, item: number): void {
  writeBits(bytes, start, bytesOf(value.type), pack(value.type, inputOf(value, item))[0]);
}
