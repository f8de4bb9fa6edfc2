/** Adds statements to a program. Each method gives both the text of an instruction and its meaning. */
import { decode, type Exact, encode, leastNormal } from "./exact-floats.ts";
import { constant, type Printer, type Statement, typed, type Value, type Withdrawn, type WorkItem } from "./program.ts";
import type { Random } from "./random.ts";
import { type Cell, type Cells, isData, type Scalar, type Type, unpack } from "./types.ts";

/** A flag, and whether it holds of some operands and their result. */
export type Promises<Operand> = Readonly<Record<string, (operands: Operand[], result: Operand) => boolean>>;

/** The text after `%result =`, given the flags that hold, each followed by a space. */
type Text = (flags: string, printer: Printer) => string;

export interface FlushedDenormals {
  readonly single: boolean;
  readonly others: boolean;
}

export class Builder {
  body: Statement[] = [];
  /** The values that dominate the end of `body`. */
  scope: Value[] = [];
  readonly used = new Set<Value>();
  readonly withdrawn: Withdrawn = new Set();
  readonly probes: Statement[] = [];
  /** Of the values so far. */
  count = 0;

  constructor(
    readonly random: Random,
    readonly flushed: FlushedDenormals,
    readonly waveSize: number,
    /** Whether calls pass a `half` as a `float`, which need not keep a NaN's bits or a denormal. */
    readonly widensHalves: boolean,
  ) {}

  newValue(type: Type): Value {
    return { type, text: `%v${this.count++}`, samples: [] };
  }

  add(statement: Statement): void {
    this.body.push(statement);
    for (const operand of statement.operands) this.used.add(operand);
    for (const result of statement.results) {
      this.scope.push(result);
      if (!isData(result.type) || this.withdrawn.has(statement)) continue;
      const probe = outputOf(result);
      this.body.push(probe);
      this.probes.push(probe);
      this.withdrawn.add(probe);
    }
  }

  splat(type: Type, value: bigint | number): Value {
    return constant(
      type,
      type.fields.map(({ scalar }) => BigInt.asUintN(scalar.bits, BigInt(value))),
    );
  }

  input(type: Type, samples: Cells[], source: Value["source"]): Value {
    const value = { ...this.newValue(type), samples, source };
    const statement = { results: [value], operands: [], print() {}, run() {} };
    this.withdrawn.add(statement);
    this.add(statement);
    return value;
  }

  output(value: Value): void {
    this.add(outputOf(value));
  }

  instruction(
    type: Type,
    operands: readonly Value[],
    text: (printer: Printer) => string,
    evaluate: (operands: Cells[], item: WorkItem) => Cells,
    hasEffect = false,
  ): Value {
    const result = this.newValue(type);
    this.add({
      results: [result],
      operands,
      hasEffect,
      print: (printer) => printer.line(`${result.text} = ${text(printer)}`),
      run(item) {
        const cells = operands.map((operand) => item.get(operand));
        item.values.set(result, evaluate(cells, item));
      },
    });
    return result;
  }

  /** An operation on each lane. A scalar operand goes to every lane. Some of `promises` are made, at random. */
  lanewise(
    type: Type,
    operands: readonly Value[],
    text: Text,
    evaluate: (operands: Cell[]) => Cell,
    promises: Promises<Cell> = {},
  ): Value {
    const made = Object.entries(promises).filter(() => this.random.chance(0.4));
    const flags = ({ program }: Printer): string =>
      made.map((promise) => (program.withdrawn.has(promise) ? "" : `${promise[0]} `)).join("");
    return this.instruction(
      type,
      operands,
      (printer) => text(flags(printer), printer),
      (cells, item) =>
        type.fields.map((_, lane) => {
          const here = cells.map((operand) => operand[operand.length > 1 ? lane : 0]);
          const result = evaluate(here);
          for (const promise of made)
            if (result !== undefined && !promise[1](here, result)) item.withdrawn.add(promise);
          return result;
        }),
    );
  }

  /** `float` does the arithmetic of `bfloat`, so its mode counts too. */
  flushes(format: Scalar): boolean {
    const { single, others } = this.flushed;
    return format.bits === 32 ? single : others || (single && format.text === "bfloat");
  }

  /** A float operand. Where denormals are flushed, an operation that is optimized away may let one through. */
  read(format: Scalar, cell: Cell): number | undefined {
    if (cell === undefined) return undefined;
    const value = decode(format, cell);
    return this.flushes(format) && value !== 0 && Math.abs(value) < leastNormal(format) ? undefined : value;
  }

  /** What arrives of a value that is passed to a function or returned. */
  passed({ fields }: Type, cells: Cells): Cells {
    return cells.map((cell, index) => {
      const { scalar } = fields[index];
      return this.widensHalves && scalar.kind === "float" && scalar.bits === 16
        ? this.round(scalar, this.read(scalar, cell))
        : cell;
    });
  }

  /** A float result. It may be flushed before it would round up to the least normal number. */
  round(format: Scalar, value: Exact | undefined): Cell {
    if (value === undefined) return undefined;
    const cell = encode(format, value);
    const magnitude = Math.abs(decode(format, cell));
    return this.flushes(format) && magnitude !== 0 && magnitude <= leastNormal(format) ? undefined : cell;
  }
}

/** The text of a call of an intrinsic, whose name has the suffixes of `overloads`. */
export function intrinsic(name: string, result: string, operands: readonly Value[], overloads: readonly Type[]): Text {
  const callee = `${result} @llvm.${[name, ...overloads.map((type) => type.suffix)].join(".")}`;
  return (flags, printer) => {
    printer.globals.add(`declare ${callee}(${operands.map(({ type }) => type.text).join(", ")})`);
    return `call ${flags}${callee}(${operands.map(typed).join(", ")})`;
  };
}

/** Lifts a function of known bits to cells. */
export function onBits<Result>(evaluate: (operands: bigint[]) => Result): (cells: Cell[]) => Result | undefined {
  return (cells) => (cells.every((cell) => typeof cell === "bigint") ? evaluate(cells) : undefined);
}

export const poisonOf = (type: Type): Value => ({
  type,
  text: "poison",
  constant: unpack(type, [0n, 0n]),
  samples: [],
});

function outputOf(value: Value): Statement {
  const slot = { ...value };
  return {
    results: [],
    operands: [value],
    hasEffect: true,
    print: (printer) => printer.line(`store ${typed(value)}, ${printer.slot(printer.outputs, "%out", slot)}`),
    run: (item) => item.outputs.set(slot, item.get(value)),
  };
}
