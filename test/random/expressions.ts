/** Makes a random value of a wanted type, from the top of the expression down. */
import { type Builder, poisonOf } from "./builder.ts";
import { encode } from "./exact-floats.ts";
import * as floats from "./floats.ts";
import {
  BOUNDED_OPERATIONS,
  CASTS,
  type Expression,
  FLOAT_IDIOMS,
  INTEGER_IDIOMS,
  parseIdioms,
  RANGE_USERS,
} from "./idioms.ts";
import * as integers from "./integers.ts";
import { constant, type Value } from "./program.ts";
import type { Random } from "./random.ts";
import * as shapes from "./shapes.ts";
import { aggregate, FLOATS, half, i1, i8, i16, i32, i64, integer, ones, shaped, single, type Type } from "./types.ts";
import * as waves from "./waves.ts";

const IDIOMS = { integer: parseIdioms(INTEGER_IDIOMS), float: parseIdioms(FLOAT_IDIOMS), pointer: [] };
const BOUNDED = { operations: parseIdioms(BOUNDED_OPERATIONS), users: parseIdioms(RANGE_USERS) };
const USUAL_SCALARS = [i1, i8, i16, i16, i32, i32, i32, i32, i64, i64, integer(128), half, single, single, ...FLOATS];
const COMMON_SCALARS = [i16, i32, i32, i32, i64, i64, half, single, single];
const MAX_VECTOR_BITS = 256;

/** Returns nothing if it cannot make that type. */
type Producer = (type: Type) => Value | undefined | false;

/** Each program keeps to a few types and operations, so that they meet each other often. */
export class Expressions {
  /** Whether kernel arguments are in reach. */
  isInKernel = true;
  private readonly random: Random;
  private readonly scalars: Type[];
  private readonly lengths: number[];
  private readonly uniformShare: number;
  private readonly integerOperations: string[];
  private readonly floatOperations: string[];
  private readonly producers: Producer[];
  private readonly mostVectorBits: number;
  private depth = 0;

  constructor(
    private readonly b: Builder,
    private readonly workItems: number,
    /** Keeps to idioms of the commonest types, on plain operands. */
    private readonly isDense: boolean,
  ) {
    const { random } = b;
    this.random = random;
    this.scalars = random.some(USUAL_SCALARS, 0.12);
    if (random.chance(0.3)) this.scalars.push(integer(random.between(2, 128)), integer(8 * random.between(1, 16)));
    this.lengths = random.pick([[0], [0], [0, 2], [2], [0, random.between(1, 9)], [0, 2, 3, 4, 8, 16]]);
    this.mostVectorBits = random.chance(0.1) ? 2 * MAX_VECTOR_BITS : MAX_VECTOR_BITS;
    if (isDense) [this.scalars, this.lengths] = [random.some(COMMON_SCALARS, 0.15), random.pick([[0], [0], [0, 0, 2]])];
    this.uniformShare = random.pick([0, 0.3, 0.6, 1]);
    this.integerOperations = random.some(Object.keys(integers.INTEGER_OPERATIONS), 0.3);
    this.floatOperations = random.some(Object.keys(floats.FLOAT_ARITIES), 0.3);
    const { operation, idiom, comparison, conversion } = this;
    const others = [
      this.selection,
      this.reinterpretation,
      this.element,
      this.vector,
      this.member,
      this.rarity,
      this.identity,
      this.bounded,
    ];
    this.producers = [operation, operation, operation, idiom, idiom, idiom, comparison, conversion, conversion];
    this.producers = [...random.some(this.producers, 0.8), ...random.some([...others, ...others], 0.4)];
    if (isDense) this.producers = [idiom, idiom, this.bounded];
  }

  anyType(): Type {
    const { scalar } = this.random.pick(this.scalars);
    return shaped(scalar, Math.min(this.random.pick(this.lengths), Math.floor(MAX_VECTOR_BITS / scalar.bits)));
  }

  /** Its members are of sizes whose alignment is plain. */
  anyAggregate(first: Type = this.random.pick([i8, i32, single])): Type {
    const members = [i8, i16, i32, i64, half, single, integer(16, 2), aggregate([i16, i16, i16]), aggregate([i8, i32])];
    const all = [first, ...this.random.some(members, 0.1)].slice(0, 3);
    return aggregate(this.random.chance(0.5) ? all : all.reverse());
  }

  /** A new expression. */
  compute(type: Type): Value {
    if (type.members) return this.aggregate(type);
    this.depth++;
    let value: ReturnType<Producer>;
    for (let attempt = 0; attempt < 8 && !value; attempt++) value = this.random.pick(this.producers).call(this, type);
    this.depth--;
    return value || this.input(type);
  }

  /** An old value, a constant, an input or a new expression. */
  value(type: Type): Value {
    if (this.random.chance((this.isDense ? 0.15 : 0.5) / (1 + this.depth ** 2 / 2))) return this.compute(type);
    if (!type.members && this.random.chance(0.2)) return this.constant(type);
    const old = this.b.scope.filter((value) => value.type === type);
    return old.length > 0 && this.random.chance(0.6) ? this.random.pick(old) : this.input(type);
  }

  input(type: Type): Value {
    const sample = (): bigint[] => type.fields.map(({ scalar }) => this.random.scalar(scalar));
    if (!this.random.chance(this.uniformShare))
      return this.b.input(type, Array.from({ length: this.workItems }, sample), undefined);
    return this.b.input(type, [sample()], this.isInKernel && this.random.chance(0.4) ? "argument" : "uniform");
  }

  /** A value from 0 to `limit` - 1. */
  below(type: Type, limit: number): Value {
    const { b, random } = this;
    if (BigInt(limit) > ones(type.scalar.bits)) return this.value(type);
    if (random.chance(0.5)) return this.constant(type, () => BigInt(random.below(limit)));
    if (limit & (limit - 1) && random.chance(0.5)) return this.apply("urem", this.value(type), b.splat(type, limit));
    return this.apply("and", this.value(type), b.splat(type, 2 ** Math.floor(Math.log2(limit)) - 1));
  }

  condition(length = 0): Value {
    const type = integer(1, length);
    return this.random.chance(0.6) ? (this.comparison(type) as Value) : this.value(type);
  }

  apply(name: string, ...operands: Value[]): Value {
    const build = operands[0].type.scalar.kind === "float" ? floats.floatOperation : integers.integerOperation;
    return build(this.b, name, operands);
  }

  private constant(type: Type, lane = (): bigint => this.random.scalar(type.scalar)): Value {
    const shared = this.random.chance(0.5) ? lane() : undefined;
    return constant(
      type,
      type.fields.map(() => shared ?? lane()),
    );
  }

  private values(type: Type, count: number): Value[] {
    return Array.from({ length: count }, () => this.value(type));
  }

  /** Another type with as many lanes. */
  private relative({ length }: Type): Type {
    const fitting = (this.random.chance(0.6) ? this.scalars : USUAL_SCALARS).filter(({ bits }) => bits * length <= 512);
    return shaped((this.random.pick(fitting) ?? i8).scalar, length);
  }

  private operation(type: Type): Value | undefined {
    const { kind, bits } = type.scalar;
    if (kind === "float") {
      const name = this.random.pick(this.floatOperations);
      return this.apply(name, ...this.values(type, floats.FLOAT_ARITIES[name]));
    }
    const name = this.random.pick(this.integerOperations);
    if (name === "bswap" && bits % 16 !== 0) return undefined;
    if (/^(.?shl|.shr)/.test(name) && name[0] !== "f")
      return this.apply(name, this.value(type), this.below(type, bits));
    const operands = this.values(type, integers.INTEGER_OPERATIONS[name].arity);
    if (/div|rem/.test(name) && this.random.chance(0.5))
      operands[1] = this.apply("umax", operands[1], this.b.splat(type, 1));
    return this.apply(name, ...operands);
  }

  private idiom(type: Type, whole: Expression = this.random.pick(IDIOMS[type.scalar.kind])): Value {
    const { b, random } = this;
    const bound = new Map<string, Value>();
    const build = (expression: Expression): Value => {
      if (typeof expression === "string") {
        if (!bound.has(expression) || /^([us]\d|n$|lane)/.test(expression))
          bound.set(expression, this.atom(type, expression, build));
        return bound.get(expression) as Value;
      }
      const [name, ...rest] = expression as [string, ...Expression[]];
      if (name in CASTS) return this.cast(type, name, rest[0]);
      const operands = rest.map(build);
      if (name === "pick") return shapes.select(b, this.compare(operands[0], operands[1]), operands[2], operands[3]);
      if (name === "mad") return floats.contractible(b, operands, random.pick(["fadd", "fsub"]), random.chance(0.5));
      const commutes = /^(f?add|f?mul|and|or|xor|.min|.max|m..num)$/.test(name);
      return this.apply(name, ...(commutes && random.chance(0.3) ? operands.reverse() : operands));
    };
    return build(whole);
  }

  /** An operation on narrow operands, and a user that goes wrong if its range is taken to be smaller than it is. */
  private bounded(type: Type): Value | undefined {
    const { random } = this;
    const { kind, bits } = type.scalar;
    if (kind !== "integer" || bits < 8) return undefined;
    const width = random.pick([8, 12, 16, 20, 23, 24, 31, 32, 32, random.below(bits)].filter((each) => each < bits));
    const near = (): number => Math.min(bits - 1, Math.max(1, width + random.pick([0, 0, 0, -1, 1])));
    const sign = random.pick(["u", "u", "s"]);
    const operand = (): string => (random.chance(0.85) ? sign : random.pick(["u", "s"])) + near();
    const placeholders: Record<string, () => Expression> = {
      a: operand,
      e: () => fill(random.pick(BOUNDED.operations)),
      width: () => `${near()}`,
      rest: () => `${bits - near()}`,
      mask: () => `${ones(near())}`,
    };
    const fill = (part: Expression): Expression =>
      typeof part === "string" ? (placeholders[part]?.() ?? part) : part.map(fill);
    return this.idiom(type, fill(random.pick(BOUNDED.users)));
  }

  /** An expression of the type that `CASTS[name]` gives, as a `type`. */
  private cast(type: Type, name: string, expression: Expression): Value {
    const other = CASTS[name](type.scalar);
    if (!other || other.bits * type.length > 2 * MAX_VECTOR_BITS) return this.value(type);
    const x = this.idiom(shaped(other.scalar, type.length), expression);
    return name === "bits" ? shapes.bitcast(this.b, x, type) : this.convert(x, type);
  }

  private atom(type: Type, name: string, build: (name: string) => Value): Value {
    const { b, random } = this;
    const { kind, bits } = type.scalar;
    if (/^[-\d]/.test(name))
      return b.splat(type, kind === "float" ? (encode(type.scalar, Number(name)) as bigint) : BigInt(name));
    if (name === "c" || name === "d") return this.constant(type);
    if (name === "~c")
      return constant(
        type,
        (build("c").constant as bigint[]).map((cell) => cell ^ ones(bits)),
      );
    if (name === "k" || name === "j") return b.splat(type, random.below(bits));
    if (name === "m" || name === "p") return b.splat(type, ones(random.below(bits)) + BigInt(name === "p"));
    if (name === "n") return this.cast(type, "narrow", random.pick(["x", "lane"]));
    if (name === "lane") return this.lane(type);
    if (name === "bit") return integers.resize(b, this.condition(type.length), type, random.chance(0.5));
    const width = Number(name.slice(1));
    if (!width || width >= bits) return this.value(type);
    if (random.chance(0.4)) return integers.resize(b, this.value(integer(width, type.length)), type, name[0] === "s");
    if (name[0] === "u" && random.chance(0.5)) return this.apply("and", this.value(type), b.splat(type, ones(width)));
    return this.apply(name[0] === "s" ? "ashr" : "lshr", this.value(type), b.splat(type, bits - width));
  }

  private compare(x: Value, y: Value): Value {
    if (x.type.scalar.kind === "float")
      return floats.compareFloats(this.b, this.random.pick(floats.FLOAT_PREDICATES), x, y);
    return integers.compareIntegers(this.b, this.random.pick(integers.INTEGER_PREDICATES), x, y);
  }

  private comparison(type: Type): Value | undefined {
    if (type.scalar.bits !== 1) return undefined;
    this.depth++;
    const [x, y] = this.values(this.relative(type), 2);
    this.depth--;
    const testsClass = x.type.scalar.kind === "float" && this.random.chance(0.2);
    return testsClass ? floats.testClass(this.b, x, this.random.below(1024)) : this.compare(x, y);
  }

  private conversion(type: Type): Value | undefined {
    const from = this.relative(type);
    return from.scalar.kind === type.scalar.kind && from.bits === type.bits
      ? undefined
      : this.convert(this.value(from), type);
  }

  private convert(x: Value, type: Type): Value {
    const { b, random } = this;
    const isSigned = random.chance(0.5);
    if (x.type.scalar.kind === "integer")
      return (type.scalar.kind === "float" ? floats.integerToFloat : integers.resize)(b, x, type, isSigned);
    if (type.scalar.kind === "float") return floats.convertFloat(b, x, type);
    const takesAll = type === i32 || type === i64;
    return floats.floatToInteger(b, random.pick(floats.TO_INTEGER.slice(0, takesAll ? 8 : 4)), x, type);
  }

  /** Part of a register, or its parts rearranged, which operands can select. */
  private lane(type: Type): Value {
    const { b, random } = this;
    if (type.length) {
      const x = this.value(type);
      return shapes.shuffle(
        b,
        x,
        x,
        type.fields.map(() => random.below(type.length)),
      );
    }
    const length = type.bits === 8 ? 4 : 2;
    return shapes.extractElement(b, this.value(shaped(type.scalar, length)), b.splat(i32, random.below(length)));
  }

  /** What depends on the work-item's place. */
  private identity(type: Type): Value | undefined {
    if (type === i1) return waves.throughBallot(this.b, this.condition());
    return type.scalar.kind === "integer" && !type.length ? this.convert(waves.workItemId(this.b), type) : undefined;
  }

  private selection(type: Type): Value {
    const condition = this.condition(this.random.pick([0, type.length]));
    return shapes.select(this.b, condition, this.value(type), this.value(type));
  }

  private reinterpretation(type: Type): Value | undefined {
    const { scalar } = this.random.pick([...USUAL_SCALARS, integer(4), integer(Math.min(type.bits, 128))]);
    const length = type.bits / scalar.bits;
    if (!Number.isInteger(length) || length > 32) return undefined;
    return shapes.bitcast(this.b, this.value(shaped(scalar, length === 1 ? 0 : length)), type);
  }

  private vectorOf({ scalar }: Type): Type {
    return shaped(
      scalar,
      Math.min(
        this.random.pick([1, 2, 2, 2, 2, 3, 4, 4, 4, 5, 8, 8, 16, 32]),
        Math.floor(this.mostVectorBits / scalar.bits),
      ),
    );
  }

  private laneIndex({ length }: Type): Value {
    return this.below(this.random.pick([i32, i32, i64, i8]), length);
  }

  private element(type: Type): Value | undefined {
    if (type.length) return undefined;
    const vector = this.value(this.vectorOf(type));
    if (this.random.chance(0.75)) return shapes.extractElement(this.b, vector, this.laneIndex(vector.type));
    const name = this.random.pick(type.scalar.kind === "float" ? shapes.FLOAT_REDUCTIONS : shapes.INTEGER_REDUCTIONS);
    return shapes.reduce(this.b, name, name === "fadd" || name === "fmul" ? [this.value(type), vector] : [vector]);
  }

  private vector(type: Type): Value | undefined {
    const { b, random } = this;
    if (!type.length) return undefined;
    const lane = (): Value => this.value(shaped(type.scalar));
    if (random.chance(0.3)) return shapes.insertElement(b, this.value(type), lane(), this.laneIndex(type));
    if (type.length <= 4 && random.chance(0.5)) {
      const filled = type.fields.slice(random.chance(0.1) ? 1 : 0);
      return filled.reduce(
        (vector, _, at) => shapes.insertElement(b, vector, lane(), b.splat(i32, at)),
        poisonOf(type),
      );
    }
    const [x, y] = this.values(random.chance(0.5) ? type : this.vectorOf(type), 2);
    const reach = x.type.length * random.between(1, 2);
    return shapes.shuffle(
      b,
      x,
      y,
      type.fields.map(() => (random.chance(0.05) ? -1 : random.below(reach))),
    );
  }

  private member(type: Type): Value | undefined {
    if (![8, 16, 32, 64].includes(type.bits) || type.scalar.bits < 8) return undefined;
    const whole = this.anyAggregate(type);
    return shapes.extractValue(this.b, this.value(whole), whole.members?.indexOf(type) as number);
  }

  private aggregate(type: Type): Value {
    const { b, random } = this;
    const members = type.members as Type[];
    this.depth++;
    const at = random.below(members.length);
    const value = random.pick([
      () =>
        shapes.buildAggregate(
          b,
          type,
          members.map((member) => this.value(member)),
        ),
      () => shapes.insertValue(b, this.value(type), this.value(members[at]), at),
      () => this.selection(type),
    ])();
    this.depth--;
    return value;
  }

  /** Operations that have several results, or operands of several types. */
  private rarity(type: Type): Value | undefined {
    const { b, random } = this;
    const isSigned = random.chance(0.5);
    const firstOf = (pair: Value): Value => [0, 1].map((index) => shapes.extractValue(b, pair, index))[0];
    const exponents = integer(random.pick([32, 32, 16, 64]), type.length);
    const ofFloats = [
      () => floats.contractible(b, this.values(type, 3), random.pick(["fadd", "fsub"]), isSigned),
      () => floats.scaleFloat(b, this.value(type), isSigned ? this.value(exponents) : this.below(exponents, 16)),
      () => firstOf(floats.splitFloat(b, this.value(type))),
    ];
    const other = integer(this.relative(type).scalar.bits, type.length);
    const ofIntegers = [
      () =>
        firstOf(
          integers.withOverflow(b, random.pick(["add", "sub", "mul"]), isSigned, this.value(type), this.value(type)),
        ),
      () =>
        type.scalar.bits > 1
          ? integers.compareThreeWays(b, type, isSigned, this.value(other), this.value(other))
          : undefined,
    ];
    if (random.chance(0.15)) return shapes.freeze(b, this.value(type));
    return random.pick<() => Value | undefined>(type.scalar.kind === "float" ? ofFloats : ofIntegers)();
  }
}
