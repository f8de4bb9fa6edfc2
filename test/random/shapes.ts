/** Instructions that move values without computing on them: selects, casts, and those on vectors and aggregates. */
import { type Builder, intrinsic, poisonOf } from "./builder.ts";
import { floatMeaning } from "./floats.ts";
import { integerMeaning } from "./integers.ts";
import { typed, type Value } from "./program.ts";
import { type Cell, type Cells, pack, shaped, type Type, unpack } from "./types.ts";

export function select(b: Builder, condition: Value, x: Value, y: Value): Value {
  const operands = [condition, x, y];
  const meaning = ([flag, ifTrue, ifFalse]: Cell[]): Cell => (flag === undefined ? undefined : flag ? ifTrue : ifFalse);
  return b.lanewise(x.type, operands, () => `select ${operands.map(typed).join(", ")}`, meaning);
}

export const freeze = (b: Builder, x: Value): Value =>
  b.instruction(
    x.type,
    [x],
    () => `freeze ${typed(x)}`,
    ([cells]) => cells,
  );

export const bitcast = (b: Builder, x: Value, type: Type): Value =>
  b.instruction(
    type,
    [x],
    () => `bitcast ${typed(x)} to ${type.text}`,
    ([cells]) => unpack(type, pack(x.type, cells)),
  );

export const extractElement = (b: Builder, vector: Value, index: Value): Value =>
  b.instruction(
    shaped(vector.type.scalar),
    [vector, index],
    () => `extractelement ${typed(vector)}, ${typed(index)}`,
    ([lanes, [lane]]) => [lanes[Number(lane)]],
  );

export const insertElement = (b: Builder, vector: Value, element: Value, index: Value): Value =>
  b.instruction(
    vector.type,
    [vector, element, index],
    () => `insertelement ${[vector, element, index].map(typed).join(", ")}`,
    ([lanes, [cell], [lane]]) =>
      Number(lane) < lanes.length ? lanes.with(Number(lane), cell) : lanes.map(() => undefined),
  );

/** A negative lane of the mask is poison. */
export function shuffle(b: Builder, x: Value, y: Value, mask: number[]): Value {
  const lanes = mask.map((lane) => `i32 ${lane < 0 ? "poison" : lane}`).join(", ");
  return b.instruction(
    shaped(x.type.scalar, mask.length),
    [x, y],
    () => `shufflevector ${typed(x)}, ${typed(y)}, <${mask.length} x i32> <${lanes}>`,
    (cells) => mask.map((lane) => cells.flat()[lane]),
  );
}

export const INTEGER_REDUCTIONS = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"];
export const FLOAT_REDUCTIONS = ["fadd", "fmul", "fmin", "fmax", "fminimum", "fmaximum"];

/** `operands` is the vector, after a starting value for `fadd` and `fmul`. */
export function reduce(b: Builder, name: string, operands: Value[]): Value {
  const vector = operands.at(-1) as Value;
  const { scalar } = vector.type;
  const step = name.replace(/^f(min|max)$/, "$1num").replace(/^f(m..imum)$/, "$1");
  const meaning = scalar.kind === "float" ? floatMeaning(b, step, scalar) : integerMeaning(name, scalar.bits);
  const text = intrinsic(`vector.reduce.${name}`, scalar.text, operands, [vector.type]);
  return b.instruction(
    shaped(scalar),
    operands,
    (printer) => text("", printer),
    (cells) => [cells.flat().reduce((left, right) => meaning([left, right]))],
  );
}

const firstField = ({ members = [] }: Type, index: number): number =>
  members.slice(0, index).reduce((count, member) => count + member.fields.length, 0);

export function extractValue(b: Builder, whole: Value, index: number): Value {
  const type = whole.type.members?.[index] as Type;
  const start = firstField(whole.type, index);
  const meaning = ([cells]: Cells[]): Cells => cells.slice(start, start + type.fields.length);
  return b.instruction(type, [whole], () => `extractvalue ${typed(whole)}, ${index}`, meaning);
}

export function insertValue(b: Builder, whole: Value, member: Value, index: number): Value {
  const meaning = ([cells, part]: Cells[]): Cells =>
    cells.toSpliced(firstField(whole.type, index), part.length, ...part);
  return b.instruction(
    whole.type,
    [whole, member],
    () => `insertvalue ${typed(whole)}, ${typed(member)}, ${index}`,
    meaning,
  );
}

export const buildAggregate = (b: Builder, type: Type, members: Value[]): Value =>
  members.reduce((whole, member, index) => insertValue(b, whole, member, index), poisonOf(type));
