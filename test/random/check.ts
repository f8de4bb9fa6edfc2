/** Compiles and runs a random program, compares its outputs with the evaluator's, and shrinks it if they differ. */
import { compile, run } from "../../src/index.ts";
import { decode } from "./exact-floats.ts";
import type { Case } from "./generate.ts";
import { REGION_BYTES } from "./memory.ts";
import { evaluate, flatten, Printer, type Statement, type WorkItem, writeInput } from "./program.ts";
import { bytesOf, type Cell, type Cells, readBits, SOME_NAN, unpack } from "./types.ts";

export interface Outcome {
  readonly printer: Printer;
  readonly items: WorkItem[];
  /** How many scalars were compared. */
  readonly compared: number;
  /** Its first line says what kind of fault it is. */
  readonly fault?: string;
}

/** What the output buffer starts as, so that a missing or a stray store shows. */
const UNWRITTEN = 0xa5;

const spell = (cells: Cells): string =>
  cells.map((cell) => (typeof cell === "bigint" ? `0x${cell.toString(16)}` : (cell ?? "any"))).join(" ");

export function check({ program, options }: Case): Outcome {
  const items = evaluate(program);
  const printer = new Printer(program);
  try {
    return { printer, items, ...compare(printer, items, execute(printer, options)) };
  } catch (error) {
    return { printer, items, compared: 0, fault: (error as Error).message };
  }
}

function execute(printer: Printer, options: Case["options"]): Uint8Array {
  const { workItems } = printer.program;
  const { code } = compile(printer.text, { triple: "amdgcn-amd-amdhsa", verify: true, ...options, output: "obj" });
  const values = printer.arguments.map((value) => {
    const size = bytesOf(value.type);
    const bytes = new Uint8Array(value.type.members ? size : 2 ** Math.ceil(Math.log2(size)));
    writeInput(bytes, 0, value, 0);
    return { bytes };
  });
  const outputs = new Uint8Array(printer.outputs.size * workItems + 1).fill(UNWRITTEN);
  const args = [{ buffer: outputs }, { buffer: printer.inputBytes() }, { buffer: REGION_BYTES * workItems }, ...values];
  return run(code as Uint8Array, { kernel: "k", block: [workItems], args }, { maxSteps: 2e6 }).args[0].bytes;
}

function compare({ outputs }: Printer, items: WorkItem[], bytes: Uint8Array): Pick<Outcome, "compared" | "fault"> {
  let compared = 0;
  for (const item of items) {
    for (const [value, offset] of outputs.offsets) {
      const { type } = value;
      const unwritten = readBits(new Uint8Array(bytesOf(type)).fill(UNWRITTEN), 0, bytesOf(type));
      const expected = item.outputs.get(value) ?? unpack(type, [unwritten, -1n]);
      const found = unpack(type, [readBits(bytes, item.id * outputs.size + offset, bytesOf(type)), -1n]);
      const isRight = (cell: Cell, index: number): boolean =>
        cell === SOME_NAN
          ? Number.isNaN(decode(type.fields[index].scalar, found[index] as bigint))
          : (cell ?? found[index]) === found[index];
      compared += expected.filter((cell) => cell !== undefined).length;
      if (expected.every(isRight)) continue;
      const trace = [...item.values].map(([{ text }, cells]) => `; ${text} = ${spell(cells)}`);
      const detail = `work-item ${item.id} has ${value.text} = ${spell(found)}, not ${spell(expected)}`;
      return { compared, fault: ["wrong result", detail, ...trace].join("\n") };
    }
  }
  return { compared };
}

/** The same for faults that are likely to have the same cause. */
export const kindOf = (fault: string): string =>
  fault
    .split("\n")[0]
    .replace(/\d+|0x\w+/g, "N")
    .slice(0, 150);

/** Turns as many statements into inputs as it can while the same kind of fault remains. */
export function shrink(failing: Case, first: Outcome): Outcome {
  let [{ program }, best] = [failing, first];
  const attempt = (change: (withdrawn: Set<object>) => void): void => {
    const candidate = { ...program, withdrawn: new Set(program.withdrawn) };
    change(candidate.withdrawn);
    const outcome = check({ ...failing, program: candidate });
    if (outcome.fault && kindOf(outcome.fault) === kindOf(first.fault as string))
      [program, best] = [candidate, outcome];
  };
  keepSamples(first.items);
  const all = program.body.flatMap(flatten);
  const withdrawEach = (): void => {
    const printed = (list: Statement[]): Statement[] => list.filter((statement) => best.printer.isPrinted(statement));
    for (let size = printed(all).length >> 1; size > 0; size >>= 1) {
      const statements = printed(all);
      for (let end = statements.length; end > 0; end -= size) {
        const group = printed(statements.slice(Math.max(0, end - size), end));
        if (group.length > 0) attempt((withdrawn) => group.map((statement) => withdrawn.add(statement)));
      }
    }
  };
  withdrawEach();
  withdrawEach();
  // Storing the intermediate values too may show the fault sooner.
  const live = program.probes.filter((probe) => best.printer.isPrinted(probe.operands[0]));
  attempt((withdrawn) => live.map((probe) => withdrawn.delete(probe)));
  withdrawEach();
  return best;
}

/** A statement that turns into an input keeps the values that it had. */
function keepSamples(items: WorkItem[]): void {
  for (const value of new Set(items.flatMap((item) => [...item.values.keys()]))) {
    if (value.samples.length > 0) continue;
    for (const item of items) value.samples[item.id] = item.values.get(value) as Cells;
    if (new Set(value.samples.filter(Boolean).map(spell)).size === 1 && items.length > 1) value.source = "uniform";
  }
}

/** A shrunken program, with what went wrong and the values that matter. */
export function report(seed: number, failing: Case, outcome: Outcome): string {
  const { fault, printer } = shrink(failing, outcome);
  const matters = (line: string): boolean =>
    !line.startsWith("; %") ||
    printer.text.includes(`${line.split(" ")[1]} `) ||
    printer.text.includes(`${line.split(" ")[1]},`);
  return [
    `seed ${seed}: ${JSON.stringify(failing.options)}`,
    ...(fault as string).split("\n").filter(matters),
    printer.text,
  ].join("\n");
}
