/** Assembly's symbols and expressions: 64-bit arithmetic on numbers and addresses. */
import { fail, type Position } from "../support/diagnostics.ts";
import { Binding, type ElfSymbol, isInSection, Nowhere, RelocationType, SymbolType, Visibility } from "./elf.ts";
import { ruleOf } from "./relocation.ts";

export class AsmSymbol implements ElfSymbol {
  section: ElfSymbol["section"] = Nowhere.Undefined;
  value = 0;
  size = 0;
  type: SymbolType = SymbolType.None;
  binding: Binding = Binding.Local;
  visibility: Visibility = Visibility.Default;
  /** What `.set` made it stand for. */
  definition: Expression | undefined = undefined;
  /** By a label, `.comm` or `.amdgpu_lds`. */
  isPlaced = false;

  constructor(readonly name: string) {}

  /** Stays out of the symbol table. */
  get isTemporary(): boolean {
    return this.name.startsWith(".L");
  }
}

export class Reference {
  constructor(
    readonly symbol: AsmSymbol,
    /** What a suffix such as `@rel32@lo` asks for. */
    readonly relocation: RelocationType = RelocationType.None,
  ) {}
}

export class Operation {
  constructor(
    readonly operator: string,
    /** Absent for a prefix operator. */
    readonly left: Expression | undefined,
    readonly right: Expression,
  ) {}
}

export type Expression = bigint | Reference | Operation;

export const difference = (end: AsmSymbol, start: AsmSymbol): Expression =>
  new Operation("-", new Reference(end), new Reference(start));

export const offsetBy = (base: Expression, offset: number): Expression =>
  offset === 0 ? base : new Operation(offset < 0 ? "-" : "+", base, BigInt(Math.abs(offset)));

interface Operator {
  /** Higher binds tighter. Zero for one that is written as a function. */
  readonly precedence: number;
  readonly apply: (a: bigint, b: bigint) => bigint;
}

/** A comparison that holds gives all ones. */
const test = (holds: (a: bigint, b: bigint) => boolean): Operator => ({
  precedence: 3,
  apply: (a, b) => (holds(a, b) ? -1n : 0n),
});

/** The GNU assembler's operators. A prefix operator is the same with zero on its left, `~` and `!` aside. */
export const operators: ReadonlyMap<string, Operator> = new Map<string, Operator>([
  ["max", { precedence: 0, apply: (a, b) => a + (b > a ? b - a : 0n) }],
  ["or", { precedence: 0, apply: (a, b) => a | b }],
  ["||", { precedence: 1, apply: (a, b) => (a || b ? 1n : 0n) }],
  ["&&", { precedence: 2, apply: (a, b) => (a && b ? 1n : 0n) }],
  ["==", test((a, b) => a === b)],
  ["!=", test((a, b) => a !== b)],
  ["<>", test((a, b) => a !== b)],
  ["<", test((a, b) => a < b)],
  ["<=", test((a, b) => a <= b)],
  [">", test((a, b) => a > b)],
  [">=", test((a, b) => a >= b)],
  ["+", { precedence: 4, apply: (a, b) => a + b }],
  ["-", { precedence: 4, apply: (a, b) => a - b }],
  ["|", { precedence: 5, apply: (a, b) => a | b }],
  ["^", { precedence: 5, apply: (a, b) => a ^ b }],
  ["&", { precedence: 5, apply: (a, b) => a & b }],
  ["*", { precedence: 6, apply: (a, b) => a * b }],
  ["/", { precedence: 6, apply: (a, b) => a / b }],
  ["%", { precedence: 6, apply: (a, b) => a % b }],
  ["<<", { precedence: 6, apply: (a, b) => a << (b & 63n) }],
  [">>", { precedence: 6, apply: (a, b) => BigInt.asUintN(64, a) >> (b & 63n) }],
]);

export function calculate(operator: string, left: bigint, right: bigint, position: Position): bigint {
  if (operator === "~") return ~right;
  if (operator === "!") return right ? 0n : 1n;
  if (right === 0n && (operator === "/" || operator === "%")) fail(position, "division by zero");
  return BigInt.asIntN(64, (operators.get(operator) as Operator).apply(left, right));
}

/** `plus - minus + constant`: the most that an object file can express. */
export interface Value {
  readonly constant: bigint;
  readonly plus?: Reference;
  readonly minus?: Reference;
}

/** Bounds the work on one expression, which `.set` could make circular or exponentially large. */
const MAX_TERMS = 2000;

/** Evaluates as far as the symbols defined so far allow. */
export function evaluate(expression: Expression, position: Position): Value {
  let terms = 0;
  const visit = (term: Expression): Value => {
    if (++terms > MAX_TERMS) fail(position, `the expression is circular, or has more than ${MAX_TERMS} terms`);
    if (typeof term === "bigint") return { constant: term };
    if (term instanceof Reference) {
      const { definition } = term.symbol;
      const isNamed = term.relocation !== RelocationType.None && typeof definition !== "bigint";
      return definition === undefined || isNamed ? { constant: 0n, plus: term } : visit(definition);
    }
    const { operator } = term;
    const left = visit(term.left ?? 0n);
    const right = visit(term.right);
    const constant = (): bigint => calculate(operator, left.constant, right.constant, position);
    if (!left.plus && !left.minus && !right.plus && !right.minus) return { constant: constant() };
    const [plus, minus] = operator === "-" ? [right.minus, right.plus] : [right.plus, right.minus];
    if ((operator !== "+" && operator !== "-") || (left.plus && plus) || (left.minus && minus)) {
      fail(position, `'${operator}' cannot be applied to an address that is not known until linking`);
    }
    return cancel({ constant: constant(), plus: left.plus ?? plus, minus: left.minus ?? minus });
  };
  return visit(expression);
}

/** The distance between two places in one section is a number. */
function cancel(value: Value): Value {
  const { plus, minus, constant } = value;
  if (!plus || !minus || plus.relocation !== RelocationType.None) return value;
  if (!isInSection(plus.symbol.section) || plus.symbol.section !== minus.symbol.section) return value;
  return { constant: constant + BigInt(plus.symbol.value - minus.symbol.value) };
}

export function absoluteValue(expression: Expression, position: Position): bigint {
  const { constant, plus, minus } = evaluate(expression, position);
  const unknown = plus ?? minus;
  if (unknown)
    fail(position, `expected an absolute expression, but the value of '${unknown.symbol.name}' is not known`);
  return constant;
}

const PLAIN_NAME = /^[A-Za-z_.$][\w.$]*$/;
const REGISTER_LIKE = /^((s|v|a|acc|ttmp)\d+|(vcc|exec|flat_scratch|xnack_mask)(_lo|_hi)?|m0|scc|null|off)$/;

export const quote = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** In quotes if it would otherwise be read as something else. */
export const symbolText = (name: string): string => (PLAIN_NAME.test(name) ? name : quote(name));

export function expressionText(expression: Expression): string {
  if (typeof expression === "bigint") return String(expression);
  if (expression instanceof Reference) {
    const { symbol, relocation } = expression;
    const name = REGISTER_LIKE.test(symbol.name) ? quote(symbol.name) : symbolText(symbol.name);
    return relocation === RelocationType.None ? name : name + ruleOf(relocation).suffix;
  }
  const { operator, left, right } = expression;
  const operand = (term: Expression): string =>
    term instanceof Operation ? `(${expressionText(term)})` : expressionText(term);
  if (left === undefined) return operator + operand(right);
  if (operators.get(operator)?.precedence === 0)
    return `${operator}(${expressionText(left)}, ${expressionText(right)})`;
  return operand(left) + operator + operand(right);
}
