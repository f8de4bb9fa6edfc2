/** Integer instructions and intrinsics, and what they mean. */
import { type Builder, intrinsic, onBits, type Promises } from "./builder.ts";
import { defined, MISBEHAVIOUR, typed, type Value } from "./program.ts";
import { aggregate, type Cell, i1, integer, ones, type Type } from "./types.ts";

/** Operands as unsigned and as signed numbers, and their width. */
interface Operands {
  readonly x: bigint;
  readonly y: bigint;
  readonly z: bigint;
  readonly sx: bigint;
  readonly sy: bigint;
  readonly n: bigint;
}

type Meaning = (operands: Operands) => bigint | undefined;

interface Operation {
  readonly arity: number;
  readonly meaning: Meaning;
  readonly flags?: Record<string, (operands: Operands) => boolean>;
  /** An intrinsic's last argument, which makes some operand poison if it is true. */
  readonly poisonFlag?: (operands: Operands) => boolean;
}

function operandsOf(bits: number, [x, y = 0n, z = 0n]: bigint[]): Operands {
  return { x, y, z, sx: BigInt.asIntN(bits, x), sy: BigInt.asIntN(bits, y), n: BigInt(bits) };
}

export function clamp(value: bigint, bits: number, isSigned: boolean): bigint {
  const [least, most] = isSigned ? [~ones(bits - 1), ones(bits - 1)] : [0n, ones(bits)];
  return value < least ? least : value > most ? most : value;
}

type Arithmetic = (x: bigint, y: bigint) => bigint;
const ARITHMETIC: Record<string, Arithmetic> = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  shl: (x, y) => x << y,
};

const isDefined = (name: string, { y, n }: Operands): boolean => name !== "shl" || y < n;
const exactly = (name: string, o: Operands, isSigned: boolean): bigint =>
  isSigned ? ARITHMETIC[name](o.sx, name === "shl" ? o.y : o.sy) : ARITHMETIC[name](o.x, o.y);
const saturated = (name: string, o: Operands, isSigned: boolean): bigint =>
  clamp(exactly(name, o, isSigned), Number(o.n), isSigned);
const fits = (name: string, o: Operands, isSigned: boolean): boolean =>
  exactly(name, o, isSigned) === saturated(name, o, isSigned);

const unary = (meaning: Meaning, poisonFlag?: Operation["poisonFlag"]): Operation => ({
  arity: 1,
  meaning,
  poisonFlag,
});
const binary = (meaning: Meaning, flags?: Operation["flags"]): Operation => ({ arity: 2, meaning, flags });
const wrapping = (name: string): Operation =>
  binary((o) => (isDefined(name, o) ? exactly(name, o, false) : undefined), {
    nuw: (o) => fits(name, o, false),
    nsw: (o) => fits(name, o, true),
  });
const saturating = (name: string, isSigned: boolean): Operation =>
  binary((o) => (isDefined(name, o) ? saturated(name, o, isSigned) : undefined));

const sorted = (x: bigint, y: bigint): bigint[] => (x < y ? [x, y] : [y, x]);
const digits = ({ x, n }: Operands): string[] => [...x.toString(2).padStart(Number(n), "0")];
const zerosBeforeOne = (list: string[]): bigint => BigInt([...list, "1"].indexOf("1"));
const losesNoBits = { exact: ({ x, y }: Operands) => (x >> y) << y === x };

const INSTRUCTIONS: Record<string, Operation> = {
  ...Object.fromEntries(Object.keys(ARITHMETIC).map((name) => [name, wrapping(name)])),
  lshr: binary(({ x, y, n }) => (y < n ? x >> y : undefined), losesNoBits),
  ashr: binary(({ sx, y, n }) => (y < n ? sx >> y : undefined), losesNoBits),
  and: binary(({ x, y }) => x & y),
  or: binary(({ x, y }) => x | y, { disjoint: ({ x, y }) => (x & y) === 0n }),
  xor: binary(({ x, y }) => x ^ y),
  udiv: binary(({ x, y }) => x / y, { exact: ({ x, y }) => x % y === 0n }),
  sdiv: binary(({ sx, sy }) => sx / sy, { exact: ({ sx, sy }) => sx % sy === 0n }),
  urem: binary(({ x, y }) => x % y),
  srem: binary(({ sx, sy }) => sx % sy),
};

const INTRINSICS: Record<string, Operation> = {
  umin: binary(({ x, y }) => sorted(x, y)[0]),
  umax: binary(({ x, y }) => sorted(x, y)[1]),
  smin: binary(({ sx, sy }) => sorted(sx, sy)[0]),
  smax: binary(({ sx, sy }) => sorted(sx, sy)[1]),
  ...Object.fromEntries(
    ["add", "sub", "shl"].flatMap((name) => [
      [`u${name}.sat`, saturating(name, false)],
      [`s${name}.sat`, saturating(name, true)],
    ]),
  ),
  fshl: { arity: 3, meaning: ({ x, y, z, n }) => (((x << n) | y) << (z % n)) >> n },
  fshr: { arity: 3, meaning: ({ x, y, z, n }) => ((x << n) | y) >> (z % n) },
  abs: unary(
    ({ sx }) => (sx < 0n ? -sx : sx),
    ({ x, n }) => x === 1n << (n - 1n),
  ),
  ctlz: unary(
    (o) => zerosBeforeOne(digits(o)),
    ({ x }) => x === 0n,
  ),
  cttz: unary(
    (o) => zerosBeforeOne(digits(o).reverse()),
    ({ x }) => x === 0n,
  ),
  ctpop: unary((o) => BigInt(digits(o).filter((digit) => digit === "1").length)),
  bitreverse: unary((o) => BigInt(`0b${digits(o).reverse().join("")}`)),
  bswap: unary((o) => BigInt(`0b${digits(o).join("").match(/.{8}/g)?.reverse().join("")}`)),
};

export const INTEGER_OPERATIONS = { ...INSTRUCTIONS, ...INTRINSICS };

export function integerMeaning(name: string, bits: number): (cells: Cell[]) => Cell {
  return onBits((cells) => {
    const result = INTEGER_OPERATIONS[name].meaning(operandsOf(bits, cells));
    return result === undefined ? undefined : BigInt.asUintN(bits, result);
  });
}

export function integerOperation(b: Builder, name: string, operands: Value[]): Value {
  const { type } = operands[0];
  const { bits } = type.scalar;
  const { flags = {}, poisonFlag } = INTEGER_OPERATIONS[name];
  const meaning = integerMeaning(name, bits);
  if (name in INTRINSICS) {
    const mayBePoison = poisonFlag !== undefined && b.random.chance(0.4);
    const all = poisonFlag ? [...operands, b.splat(i1, Number(mayBePoison))] : operands;
    const isPoison = onBits((cells) => mayBePoison && poisonFlag(operandsOf(bits, cells)));
    const text = intrinsic(name, type.text, all, [type]);
    return b.lanewise(type, operands, text, (cells) => (isPoison(cells) ? undefined : meaning(cells)));
  }
  const promises: Promises<Cell> = Object.fromEntries(
    Object.entries(flags).map(([flag, holds]) => [flag, (cells: Cell[]) => holds(operandsOf(bits, cells as bigint[]))]),
  );
  const checked = (cells: Cell[]): Cell => {
    const overflows = name[0] === "s" && defined(cells[1]) === ones(bits) && defined(cells[0]) === ones(bits - 1) + 1n;
    if (overflows || defined(cells[1]) === 0n) throw MISBEHAVIOUR;
    return meaning(cells);
  };
  const text = (made: string): string => `${name} ${made}${typed(operands[0])}, ${operands[1].text}`;
  return b.lanewise(type, operands, text, /div|rem/.test(name) ? checked : meaning, promises);
}

export const INTEGER_PREDICATES = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

function order(cells: bigint[], bits: number, isSigned: boolean): number {
  const { x, y, sx, sy } = operandsOf(bits, cells);
  return Math.sign(Number(isSigned ? sx - sy : x - y));
}

/** Whether a predicate such as `ge` holds of operands whose difference has this sign. */
export const accepts = (relation: string, sign: number): boolean =>
  (sign === 0 ? ["eq", "ge", "le"] : sign < 0 ? ["ne", "lt", "le"] : ["ne", "gt", "ge"]).includes(relation.slice(-2));

export function compareIntegers(b: Builder, predicate: string, x: Value, y: Value): Value {
  const meaning = onBits((cells) => BigInt(accepts(predicate, order(cells, x.type.scalar.bits, predicate[0] === "s"))));
  return b.lanewise(integer(1, x.type.length), [x, y], () => `icmp ${predicate} ${typed(x)}, ${y.text}`, meaning);
}

export function compareThreeWays(b: Builder, type: Type, isSigned: boolean, x: Value, y: Value): Value {
  const text = intrinsic(isSigned ? "scmp" : "ucmp", type.text, [x, y], [type, x.type]);
  const meaning = onBits((cells) =>
    BigInt.asUintN(type.scalar.bits, BigInt(order(cells, x.type.scalar.bits, isSigned))),
  );
  return b.lanewise(type, [x, y], text, meaning);
}

/** Truncates or extends. */
export function resize(b: Builder, x: Value, type: Type, isSigned: boolean): Value {
  const [from, to] = [x.type.scalar.bits, type.scalar.bits];
  if (from === to) return x;
  const name = to < from ? "trunc" : isSigned ? "sext" : "zext";
  const signed = (cell: Cell, bits: number): bigint => BigInt.asIntN(bits, cell as bigint);
  const promises: Record<string, Promises<Cell>> = {
    trunc: {
      nuw: ([cell], result) => cell === result,
      nsw: ([cell], result) => signed(cell, from) === signed(result, to),
    },
    zext: { nneg: ([cell]) => signed(cell, from) >= 0n },
  };
  const meaning = onBits(([cell]) => BigInt.asUintN(to, isSigned ? signed(cell, from) : cell));
  return b.lanewise(type, [x], (flags) => `${name} ${flags}${typed(x)} to ${type.text}`, meaning, promises[name]);
}

/** Returns the pair of the result and whether it overflowed, which cannot go to memory. */
export function withOverflow(b: Builder, name: string, isSigned: boolean, x: Value, y: Value): Value {
  const { type } = x;
  const { bits } = type.scalar;
  const members = [type, integer(1, type.length)];
  const pair = pairOf(members[0], members[1]);
  const text = intrinsic(`${isSigned ? "s" : "u"}${name}.with.overflow`, pair.text, [x, y], [type]);
  const overflows = onBits((cells) => BigInt(!fits(name, operandsOf(bits, cells), isSigned)));
  return b.instruction(
    pair,
    [x, y],
    (printer) => text("", printer),
    ([left, right]) =>
      [integerMeaning(name, bits), overflows].flatMap((meaning) => left.map((cell, at) => meaning([cell, right[at]]))),
  );
}

/** The struct that some intrinsics return. It has no layout here, so it is only ever taken apart. */
export function pairOf(first: Type, second: Type): Type {
  const fields = [...first.fields, ...second.fields];
  return { ...aggregate([i1]), text: `{ ${first.text}, ${second.text} }`, members: [first, second], fields, bits: 0 };
}
