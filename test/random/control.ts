/** Branches, loops and calls. Irreducible graphs are the business of `test/control`. */
import type { Builder } from "./builder.ts";
import { CONTEXT, defined, type Printer, type Statement, typed, type Value } from "./program.ts";
import { i1, i32 } from "./types.ts";

/** Statements, and the values that they hand on. */
export interface Arm {
  readonly body: Statement[];
  readonly values: Value[];
}

/** Builds statements apart from the current ones. Their results stay in scope only if `dominates`. */
export function nested(b: Builder, build: () => Value[], dominates = false): Arm {
  const [outer, depth] = [b.body, b.scope.length];
  b.body = [];
  const arm = { values: build(), body: b.body };
  b.body = outer;
  if (!dominates) b.scope.length = depth;
  return arm;
}

function printPhis(printer: Printer, results: readonly Value[], edges: [values: Value[], from: string][]): void {
  for (const [index, { text, type }] of results.entries()) {
    const incoming = edges.map(([values, from]) => `[ ${values[index].text}, %${from} ]`);
    printer.line(`${text} = phi ${type.text} ${incoming.join(", ")}`);
  }
}

/** Takes arm n if `selector` is `cases[n]`, and otherwise the last. A boolean's only case is true. */
export function branch(b: Builder, selector: Value, cases: bigint[], arms: Arm[]): Value[] {
  const results = arms[0].values.map(({ type }) => b.newValue(type));
  b.add({
    results,
    operands: [selector, ...arms.flatMap((arm) => arm.values)],
    bodies: arms.map((arm) => arm.body),
    hasEffect: true,
    print(printer) {
      const [start, join] = [printer.block, printer.name("join")];
      const skipped = cases.length === 1 ? arms.findLast((arm) => arm.body.length === 0) : undefined;
      const labels = arms.map((arm) => (arm === skipped ? join : printer.name("arm")));
      const table = cases.map((value, index) => `${selector.type.text} ${value}, label %${labels[index]}`);
      if (selector.type === i1) printer.line(`br ${typed(selector)}, label %${labels[0]}, label %${labels[1]}`);
      else printer.line(`switch ${typed(selector)}, label %${labels.at(-1)} [ ${table.join(" ")} ]`);
      const edges = arms.map((arm, index): [Value[], string] => {
        if (arm === skipped) return [arm.values, start];
        printer.label(labels[index]);
        printer.print(arm.body);
        printer.line(`br label %${join}`);
        return [arm.values, printer.block];
      });
      printer.label(join);
      printPhis(printer, results, edges);
    },
    run(item) {
      const arm = arms.at(cases.indexOf(defined(item.get(selector)[0]))) as Arm;
      item.run(arm.body);
      item.assign(results, arm.values);
    },
  });
  return results;
}

export interface Fork extends Arm {
  readonly condition: Value;
  /** Later forks, by false and true. Going past the last one hands on this one's values. */
  readonly targets: readonly number[];
}

/** Branches that do not nest, as short-circuit conditions and early exits make them. */
export function web(b: Builder, forks: Fork[]): Value[] {
  const results = forks[0].values.map(({ type }) => b.newValue(type));
  b.add({
    results,
    operands: forks.flatMap((fork) => [fork.condition, ...fork.values]),
    bodies: forks.map((fork) => fork.body),
    hasEffect: true,
    print(printer) {
      const labels = [...forks, undefined].map(() => printer.name("fork"));
      printer.line(`br label %${labels[0]}`);
      const edges = forks.flatMap(({ body, condition, targets, values }, index) => {
        printer.label(labels[index]);
        printer.print(body);
        printer.line(`br ${typed(condition)}, label %${labels[targets[1]]}, label %${labels[targets[0]]}`);
        return targets
          .filter((target) => target === forks.length)
          .map((): [Value[], string] => [values, printer.block]);
      });
      printer.label(labels[forks.length]);
      printPhis(printer, results, edges);
    },
    run(item) {
      let fork = forks[0];
      for (let at = 0; at < forks.length; at = fork.targets[Number(defined(item.get(fork.condition)[0]))]) {
        fork = forks[at];
        item.run(fork.body);
      }
      item.assign(results, fork.values);
    },
  });
  return results;
}

export interface Loop {
  /** The loop makes one trip more than the low two bits of this. */
  readonly trips: Value;
  readonly initial: Value[];
  /** The first half of a trip. It hands on whether to leave at once, and then the results if so. */
  readonly head: (counter: Value, carried: Value[]) => Value[];
  /** The second half, which hands on the carried values. */
  readonly tail: (carried: Value[]) => Value[];
}

export function loop(b: Builder, { trips, initial, ...build }: Loop): Value[] {
  const counter = b.newValue(i32);
  const [carried, results] = [0, 1].map(() => initial.map(({ type }) => b.newValue(type)));
  b.scope.push(counter, ...carried);
  const head = nested(b, () => build.head(counter, carried), true);
  const tail = nested(b, () => build.tail(carried));
  const [leaves, ...early] = head.values;
  const hasBreak = leaves.constant?.[0] !== 0n;
  b.add({
    results: [...results, counter, ...carried],
    operands: [trips, ...initial, ...head.values, ...tail.values],
    bodies: [head.body, tail.body],
    hasEffect: true,
    print(printer) {
      const [header, rest, latch, exit] = ["loop", "rest", "latch", "exit"].map((stem) => printer.name(stem));
      const next = { ...counter, text: `${counter.text}.next` };
      const exits: [Value[], string][] = [[tail.values, latch]];
      printer.line(`%${latch}.last = and ${typed(trips)}, 3`);
      printer.line(`br label %${header}`);
      const before = printer.block;
      printer.label(header);
      printPhis(
        printer,
        [counter, ...carried],
        [
          [[b.splat(i32, 0), ...initial], before],
          [[next, ...tail.values], latch],
        ],
      );
      printer.print(head.body);
      if (hasBreak) {
        printer.line(`br ${typed(leaves)}, label %${exit}, label %${rest}`);
        exits.push([early, printer.block]);
        printer.label(rest);
      }
      printer.print(tail.body);
      printer.line(`br label %${latch}`);
      printer.label(latch);
      printer.line(`${next.text} = add nuw nsw ${typed(counter)}, 1`);
      printer.line(`%${latch}.again = icmp ult ${typed(counter)}, %${latch}.last`);
      printer.line(`br i1 %${latch}.again, label %${header}, label %${exit}`);
      printer.label(exit);
      printPhis(printer, results, exits);
    },
    run(item) {
      const last = defined(item.get(trips)[0]) & 3n;
      for (let trip = 0n; trip <= last; trip++) {
        item.assign(carried, trip ? tail.values : initial);
        item.values.set(counter, [trip]);
        item.run(head.body);
        if (defined(item.get(leaves)[0])) return item.assign(results, early);
        item.run(tail.body);
      }
      item.assign(results, tail.values);
    },
  });
  return results;
}

/** Calls a new function, which `build` makes from its parameters. With `chooser`, it is one of two copies. */
export function call(
  b: Builder,
  operands: Value[],
  build: () => Value,
  chooser: Value | undefined,
  isTail: boolean,
): Value {
  const parameters = operands.map(({ type }) => b.newValue(type));
  const outer = b.scope;
  b.scope = [...parameters];
  const { body, values } = nested(b, () => [build()]);
  b.scope = outer;
  const result = b.newValue(values[0].type);
  const returned = `${b.random.pick(["", "fastcc "])}${result.type.text}`;
  const extensions = operands.map(({ type }) =>
    /^i(1|8|16)$/.test(type.text) ? b.random.pick(["", "zeroext ", "signext "]) : "",
  );
  const list = (all: Value[]): string =>
    [CONTEXT, ...all.map(({ type, text }, index) => `${type.text} ${extensions[index]}${text}`)].join(", ");
  b.add({
    results: [result],
    operands: [...operands, ...values, ...(chooser ? [chooser] : [])],
    bodies: [body],
    hasEffect: true,
    print(printer) {
      const { block } = printer;
      const text = printer.capture(() => {
        printer.label("entry");
        printer.print(body);
        printer.line(`ret ${typed(values[0])}`);
      });
      printer.block = block;
      const names = (chooser ? ["@left", "@right"] : ["@callee"]).map((stem) => printer.name(stem));
      for (const name of names)
        printer.globals.add(`define internal ${returned} ${name}(${list(parameters)}) #1 {\n${text}\n}`);
      if (chooser) printer.line(`${result.text}.callee = select ${typed(chooser)}, ptr ${names[0]}, ptr ${names[1]}`);
      printer.line(
        `${result.text} = ${isTail ? "tail " : ""}call ${returned} ${chooser ? `${result.text}.callee` : names[0]}(${list(operands)})`,
      );
    },
    run(item) {
      if (chooser) defined(item.get(chooser)[0]);
      const pass = (to: Value, from: Value): unknown => item.values.set(to, b.passed(to.type, item.get(from)));
      for (const [index, parameter] of parameters.entries()) pass(parameter, operands[index]);
      item.run(body);
      pass(result, values[0]);
    },
  });
  return result;
}
