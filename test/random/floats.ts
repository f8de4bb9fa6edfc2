/** Float instructions and intrinsics whose results the IR fixes, and what they mean. */
import { type Builder, intrinsic, onBits, type Promises } from "./builder.ts";
import * as exact from "./exact-floats.ts";
import { accepts, clamp, pairOf } from "./integers.ts";
import { typed, type Value } from "./program.ts";
import { type Cell, i32, integer, type Scalar, SOME_NAN, type Type } from "./types.ts";

type Meaning = (x: number, y: number, z: number) => exact.Exact | undefined;

/** Which zero `minnum` gives of two is not specified. */
const ignoringNan =
  (choose: (x: number, y: number) => number): Meaning =>
  (x, y) =>
    x === y && !Object.is(x, y) ? undefined : Number.isNaN(x) ? y : Number.isNaN(y) ? x : choose(x, y);

const toEven = (x: number): number => exact.toWhole(x, (beyondHalf, isOdd) => beyondHalf > 0 || (!beyondHalf && isOdd));
const toNearest = (x: number): number => exact.toWhole(x, (beyondHalf) => beyondHalf >= 0);
const toZero = (x: number): number => exact.toWhole(x, () => false);

const INSTRUCTIONS: Record<string, Meaning> = {
  fadd: exact.add,
  fsub: (x, y) => exact.add(x, -y),
  fmul: exact.multiply,
  fdiv: exact.divide,
  frem: exact.remainder,
};

const INTRINSICS: Record<string, Meaning> = {
  fma: exact.fma,
  sqrt: exact.squareRoot,
  minnum: ignoringNan(Math.min),
  maxnum: ignoringNan(Math.max),
  minimum: (x, y) => Math.min(x, y),
  maximum: (x, y) => Math.max(x, y),
  floor: (x) => exact.toWhole(x, () => x < 0),
  ceil: (x) => exact.toWhole(x, () => x > 0),
  trunc: toZero,
  round: toNearest,
  roundeven: toEven,
  rint: toEven,
  nearbyint: toEven,
};

const MEANINGS = { ...INSTRUCTIONS, ...INTRINSICS };

export const FLOAT_ARITIES: Record<string, number> = {
  ...Object.fromEntries(Object.entries(MEANINGS).map(([name, { length }]) => [name, length || 2])),
  ...{ minnum: 2, maxnum: 2, fneg: 1, fabs: 1, copysign: 2, canonicalize: 1, fmuladd: 3 },
};

export function floatMeaning(b: Builder, name: string, format: Scalar): (cells: Cell[]) => Cell {
  const sign = exact.signBit(format);
  const onSign = (change: (cells: bigint[]) => bigint) => (cells: Cell[]) =>
    cells[0] === SOME_NAN && cells.at(-1) !== undefined ? SOME_NAN : onBits(change)(cells);
  if (name === "fneg") return onSign(([x]) => x ^ sign);
  if (name === "fabs") return onSign(([x]) => x & ~sign);
  if (name === "copysign") return onSign(([x, y]) => (x & ~sign) | (y & sign));
  if (name === "canonicalize") return ([x]) => canonical(b, format, x);
  if (name === "fmuladd") {
    const [fused, product, sum] = ["fma", "fmul", "fadd"].map((part) => floatMeaning(b, part, format));
    return ([x, y, z]) => (fused([x, y, z]) === sum([product([x, y]), z]) ? fused([x, y, z]) : undefined);
  }
  return (cells) => {
    const values = cells.map((cell) => b.read(format, cell));
    return values.includes(undefined) ? undefined : b.round(format, MEANINGS[name](...(values as [0, 0, 0])));
  };
}

function canonical(b: Builder, format: Scalar, cell: Cell): Cell {
  if (cell === undefined) return undefined;
  const value = b.read(format, cell);
  if (value !== undefined) return exact.encode(format, value);
  return format.bits > 16 ? (cell as bigint) & exact.signBit(format) : undefined;
}

function fastMath(format: Scalar, zerosMatter: boolean): Promises<Cell> {
  const none = (cells: Cell[], test: (value: number) => boolean): boolean =>
    !cells.some((cell) => cell === undefined || test(exact.decode(format, cell)));
  return {
    nnan: (cells, result) => none([...cells, result], Number.isNaN),
    ninf: (cells, result) => none([...cells, result], (value) => Math.abs(value) === Number.POSITIVE_INFINITY),
    nsz: (cells, result) => none(zerosMatter ? [...cells, result] : [result], (value) => value === 0),
  };
}

export function floatOperation(b: Builder, name: string, operands: Value[]): Value {
  const { type } = operands[0];
  const list = operands.map((operand) => operand.text).join(", ");
  const text =
    name in INSTRUCTIONS || name === "fneg"
      ? (flags: string) => `${name} ${flags}${type.text} ${list}`
      : intrinsic(name, type.text, operands, [type]);
  const promises = fastMath(type.scalar, name === "fdiv" || name === "copysign");
  return b.lanewise(type, operands, text, floatMeaning(b, name, type.scalar), promises);
}

/** A product and a sum or difference that may be fused. */
export function contractible(b: Builder, [x, y, z]: Value[], name: "fadd" | "fsub", isProductFirst: boolean): Value {
  const { type } = x;
  const [negate, either] = ["fneg", "fmuladd"].map((part) => floatMeaning(b, part, type.scalar));
  const negatedIf = (condition: boolean, cell: Cell): Cell => (condition && name === "fsub" ? negate([cell]) : cell);
  return b.lanewise(
    type,
    [x, y, z],
    (_, printer) => {
      const product = printer.name("%product");
      printer.line(`${product} = fmul contract ${typed(x)}, ${y.text}`);
      return `${name} contract ${type.text} ${(isProductFirst ? [product, z.text] : [z.text, product]).join(", ")}`;
    },
    (cells) => either([negatedIf(!isProductFirst, cells[0]), cells[1], negatedIf(isProductFirst, cells[2])]),
  );
}

export const FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(" ");

export function compareFloats(b: Builder, predicate: string, x: Value, y: Value): Value {
  const meaning = (cells: Cell[]): Cell => {
    const [left, right] = cells.map((cell) => b.read(x.type.scalar, cell));
    if (left === undefined || right === undefined) return undefined;
    if (Number.isNaN(left) || Number.isNaN(right)) return BigInt(predicate[0] === "u" || predicate === "true");
    return BigInt(
      predicate === "true" || predicate === "ord" || accepts(predicate, Number(left > right) - Number(left < right)),
    );
  };
  const { nnan } = fastMath(x.type.scalar, false);
  const text = (flags: string): string => `fcmp ${flags}${predicate} ${typed(x)}, ${y.text}`;
  return b.lanewise(integer(1, x.type.length), [x, y], text, meaning, { nnan });
}

export function testClass(b: Builder, x: Value, classes: number): Value {
  const format = x.type.scalar;
  const type = integer(1, x.type.length);
  const text = intrinsic("is.fpclass", type.text, [x, b.splat(i32, classes)], [x.type]);
  return b.lanewise(type, [x], text, ([cell]) => {
    if (cell === undefined) return undefined;
    if (cell === SOME_NAN) return (classes & 3) % 3 === 0 ? BigInt(classes & 1) : undefined;
    const value = exact.decode(format, cell);
    if (Number.isNaN(value)) return BigInt((classes >> Number((cell >> BigInt(format.detail - 1)) & 1n)) & 1);
    const size = [Number.MIN_VALUE, exact.leastNormal(format), 1 / 0].filter(
      (bound) => Math.abs(value) >= bound,
    ).length;
    return BigInt((classes >> (exact.isNegative(value) ? 5 - size : 6 + size)) & 1);
  });
}

export function convertFloat(b: Builder, x: Value, type: Type): Value {
  const name = type.scalar.bits > x.type.scalar.bits ? "fpext" : "fptrunc";
  const meaning = ([cell]: Cell[]): Cell => b.round(type.scalar, b.read(x.type.scalar, cell));
  return b.lanewise(type, [x], () => `${name} ${typed(x)} to ${type.text}`, meaning);
}

export function integerToFloat(b: Builder, x: Value, type: Type, isSigned: boolean): Value {
  const meaning = onBits(([cell]) =>
    b.round(type.scalar, [isSigned ? BigInt.asIntN(x.type.scalar.bits, cell) : cell, 0]),
  );
  return b.lanewise(type, [x], () => `${isSigned ? "s" : "u"}itofp ${typed(x)} to ${type.text}`, meaning);
}

export const TO_INTEGER = ["fptosi", "fptoui", "fptosi.sat", "fptoui.sat", "lround", "llround", "lrint", "llrint"];

export function floatToInteger(b: Builder, name: string, x: Value, type: Type): Value {
  const { bits } = type.scalar;
  const saturates = name.endsWith(".sat");
  const toWhole = name.endsWith("round") ? toNearest : name.endsWith("rint") ? toEven : toZero;
  const text = /^fpto.i$/.test(name)
    ? () => `${name} ${typed(x)} to ${type.text}`
    : intrinsic(name, type.text, [x], [type, x.type]);
  return b.lanewise(type, [x], text, ([cell]) => {
    if (cell === undefined) return undefined;
    const value = toWhole(exact.decode(x.type.scalar, cell));
    if (Number.isNaN(value)) return saturates ? 0n : undefined;
    const whole = BigInt(Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, value)));
    const clamped = clamp(whole, bits, !name.startsWith("fptoui"));
    return saturates || clamped === whole ? BigInt.asUintN(bits, clamped) : undefined;
  });
}

export function scaleFloat(b: Builder, x: Value, exponent: Value): Value {
  const { type } = x;
  return b.lanewise(
    type,
    [x, exponent],
    intrinsic("ldexp", type.text, [x, exponent], [type, exponent.type]),
    (cells) => {
      const value = b.read(type.scalar, cells[0]);
      if (value === undefined || typeof cells[1] !== "bigint") return undefined;
      return b.round(type.scalar, exact.scale(value, BigInt.asIntN(exponent.type.scalar.bits, cells[1])));
    },
  );
}

/** Returns the pair of the fraction and the exponent. */
export function splitFloat(b: Builder, x: Value): Value {
  const { type } = x;
  const exponents = integer(32, type.length);
  const pair = pairOf(type, exponents);
  const text = intrinsic("frexp", pair.text, [x], [type, exponents]);
  return b.instruction(
    pair,
    [x],
    (printer) => text("", printer),
    ([cells]) => {
      const values = cells.map((cell) => b.read(type.scalar, cell));
      const powers = values.map((value) => (Number.isFinite(value) ? exact.exponentOf(value as number) : undefined));
      return [
        ...values.map((value, lane) => b.round(type.scalar, value && exact.scale(value, -BigInt(powers[lane] ?? 0)))),
        ...powers.map((power) => (power === undefined ? undefined : BigInt(power >>> 0))),
      ];
    },
  );
}
