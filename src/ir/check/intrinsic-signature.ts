/** Matches function types against the notation of `intrinsics.ts`. */

import { fail } from "../../support/diagnostics.ts";
import { memoizedByName } from "../../support/memo.ts";
import type { IrFunction } from "../module.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";

interface Form {
  readonly resultCount: number;
  /** Of the results, then the parameters. */
  readonly patterns: readonly string[];
  readonly isVariadic: boolean;
  readonly immediates: number[];
}

const formsOf = memoizedByName((signature): Form[] =>
  signature.split("|").map((form) => {
    const [results, parameters] = form.split(/[()]/).map(words);
    const isVariadic = parameters.at(-1) === "...";
    if (isVariadic) parameters.pop();
    const immediates = parameters.flatMap((pattern, index) => (pattern[0] === "#" ? [index] : []));
    return { resultCount: results.length, patterns: results.concat(parameters), isVariadic, immediates };
  }),
);

/** Checks the declaration of a known intrinsic. Gives the indices of the parameters that must be numbers. */
export function checkIntrinsic(fn: IrFunction, signature: string): number[] {
  const { type } = fn.signature;
  for (const form of formsOf(signature)) {
    if (!matchesForm(type, form)) continue;
    checkShapes(fn);
    return form.immediates;
  }
  fail(fn.position, `${fn.intrinsic} cannot have type ${printType(type)}; it needs ${describe(signature)}`);
}

/** These have several variables, but work lane by lane. */
const ELEMENTWISE =
  /^llvm\.(experimental\.constrained\.)?(ldexp|frexp|fpto.i\.sat|ll?(rint|round)|[su]cmp|fptrunc.*|fpext|ptrmask)$/;

/** What the notation cannot say. */
function checkShapes({ intrinsic = "", valueType: { element: result, members }, position }: IrFunction): void {
  if (intrinsic === "llvm.bswap" && result.scalar.bits % 16 !== 0)
    fail(position, "llvm.bswap needs an even number of bytes");
  if (!ELEMENTWISE.test(intrinsic)) return;
  const values = [...(result.isAggregate ? result.members : [result]), ...members].filter(({ isSized }) => isSized);
  const shapes = new Set(values.map(({ kind, count }) => (kind === TypeKind.Vector ? count : 0)));
  if (shapes.size > 1) fail(position, `the operands and result of ${intrinsic} need the same number of elements`);
}

function words(list: string): string[] {
  return list === "" ? [] : list.split(" ");
}

function matchesForm(type: IrType, { resultCount, patterns, isVariadic }: Form): boolean {
  const result = type.element;
  const resultTypes = resultCount > 1 ? result.members : result.kind === TypeKind.Void ? [] : [result];
  if (isVariadic !== type.isVariadic || resultTypes.length !== resultCount) return false;
  if (resultCount + type.members.length !== patterns.length) return false;
  const types = resultTypes.concat(type.members);
  return patterns.every((pattern, index) => matches(types[index], pattern, types, patterns));
}

function matches(type: IrType, pattern: string, types: readonly IrType[], patterns: readonly string[]): boolean {
  const isSameThroughout = type === types[patterns.indexOf(pattern)];
  switch (pattern[0]) {
    case "I":
      return isSameThroughout && type.scalar.kind === TypeKind.Integer;
    case "F":
      return isSameThroughout && type.scalar.isFloat;
    case "P":
      return isSameThroughout && type.kind === TypeKind.Pointer;
    case "V":
      return isSameThroughout && type.kind === TypeKind.Vector;
    case "A":
      return isSameThroughout && type.isSized;
    case "E":
      return type === types[patterns.indexOf("V")].element;
    case "B": {
      const shape = types[patterns.findIndex((other) => other === "I" || other === "F" || other === "V")];
      return mangle(type) === (shape.kind === TypeKind.Vector ? `v${shape.count}i1` : "i1");
    }
    default:
      return mangle(type) === (pattern[0] === "#" ? pattern.slice(1) : pattern);
  }
}

function mangle(type: IrType): string {
  switch (type.kind) {
    case TypeKind.Integer:
      return `i${type.bits}`;
    case TypeKind.Pointer:
      return `p${type.addressSpace}`;
    case TypeKind.Vector:
      return `v${type.count}${mangle(type.element)}`;
    case TypeKind.BFloat:
      return "bf16";
    case TypeKind.Metadata:
      return "md";
    case TypeKind.Token:
      return "token";
    default:
      return type.isFloat ? `f${type.bits}` : "";
  }
}

const PATTERN_NAMES: Readonly<Record<string, string>> = {
  I: "integer",
  F: "floating-point",
  P: "pointer",
  V: "vector",
  A: "any",
  B: "i1",
  E: "element",
};

function describe(signature: string): string {
  const forms = signature.replaceAll("#", "").replace(/([A-Z])\d?/g, (_, letter) => PATTERN_NAMES[letter]);
  return forms
    .replaceAll(" ", ", ")
    .replace(/(^|\|)\(/g, "$1void(")
    .replaceAll("(", " (")
    .replaceAll("|", " or ");
}
