/** The types of random programs, and their values as the reference evaluator holds them. */

export interface Scalar {
  readonly kind: "integer" | "float" | "pointer";
  readonly text: string;
  /** As in an intrinsic's name. */
  readonly suffix: string;
  readonly bits: number;
  /** Of a float: the bits of its fraction. Of a pointer: its address space. */
  readonly detail: number;
}

export interface Type {
  readonly text: string;
  readonly suffix: string;
  /** Of an aggregate, that of its first member. */
  readonly scalar: Scalar;
  /** 0 unless it is a vector. */
  readonly length: number;
  readonly members?: readonly Type[];
  /** Every scalar within it, and the bit at which that lies in memory. */
  readonly fields: readonly { readonly scalar: Scalar; readonly at: number }[];
  readonly bits: number;
}

/** A NaN whose sign and payload are not specified. */
export const SOME_NAN = "nan";

/** A scalar's bits. `undefined` is poison, or a value that the IR leaves open: nothing is expected of it. */
export type Cell = bigint | typeof SOME_NAN | undefined;
export type Cells = readonly Cell[];

const types = new Map<string, Type>();

function intern(type: Type): Type {
  if (!types.has(type.text)) types.set(type.text, type);
  return types.get(type.text) as Type;
}

export function shaped(scalar: Scalar, length = 0): Type {
  const text = length ? `<${length} x ${scalar.text}>` : scalar.text;
  const known = types.get(text);
  if (known) return known;
  const fields = Array.from({ length: length || 1 }, (_, index) => ({ scalar, at: index * scalar.bits }));
  const suffix = length ? `v${length}${scalar.suffix}` : scalar.suffix;
  return intern({ text, suffix, scalar, length, fields, bits: fields.length * scalar.bits });
}

export const integer = (bits: number, length = 0): Type =>
  shaped({ kind: "integer", text: `i${bits}`, suffix: `i${bits}`, bits, detail: 0 }, length);

const float = (text: string, suffix: string, bits: number, detail: number): Type =>
  shaped({ kind: "float", text, suffix, bits, detail });

export function pointer(space: number): Type {
  const bits = space === 3 || space === 5 ? 32 : 64;
  return shaped({ kind: "pointer", text: `ptr addrspace(${space})`, suffix: `p${space}`, bits, detail: space });
}

export const [i1, i8, i16, i32, i64] = [1, 8, 16, 32, 64].map((bits) => integer(bits));
export const half = float("half", "f16", 16, 10);
export const bfloat = float("bfloat", "bf16", 16, 7);
export const single = float("float", "f32", 32, 23);
export const double = float("double", "f64", 64, 52);
export const FLOATS = [half, bfloat, single, double];

const alignmentOf = (type: Type): number => (type.members ? Math.max(...type.members.map(alignmentOf)) : type.bits);
const roundUp = (value: number, step: number): number => Math.ceil(value / step) * step;

/** A struct, or an array if it can be one. Members must be aligned to their size, which is a power of two. */
export function aggregate(members: readonly Type[]): Type {
  let end = 0;
  const fields = members.flatMap((member) => {
    const start = roundUp(end, alignmentOf(member));
    end = start + member.bits;
    return member.fields.map(({ scalar, at }) => ({ scalar, at: start + at }));
  });
  const text = members.every((member) => member === members[0])
    ? `[${members.length} x ${members[0].text}]`
    : `{ ${members.map((member) => member.text).join(", ")} }`;
  const bits = roundUp(end, Math.max(...members.map(alignmentOf)));
  return intern({ text, suffix: "", scalar: fields[0].scalar, length: 0, members, fields, bits });
}

export const bytesOf = (type: Type): number => Math.ceil(type.bits / 8);
export const ones = (bits: number): bigint => (1n << BigInt(bits)) - 1n;

/** Bits, and which of them are specified. */
export type Image = readonly [bits: bigint, known: bigint];

export function pack(type: Type, cells: Cells): Image {
  let [bits, known] = [0n, 0n];
  type.fields.forEach(({ scalar, at }, index) => {
    const cell = cells[index];
    if (typeof cell !== "bigint") return;
    bits |= cell << BigInt(at);
    known |= ones(scalar.bits) << BigInt(at);
  });
  return [bits, known];
}

export function unpack(type: Type, [bits, known]: Image): Cells {
  return type.fields.map(({ scalar, at }) =>
    BigInt.asUintN(scalar.bits, ~known >> BigInt(at)) ? undefined : BigInt.asUintN(scalar.bits, bits >> BigInt(at)),
  );
}

export function writeBits(bytes: Uint8Array, start: number, count: number, bits: bigint): void {
  for (let index = 0; index < count; index++) bytes[start + index] = Number((bits >> BigInt(8 * index)) & 255n);
}

export function readBits(bytes: Uint8Array, start: number, count: number): bigint {
  return bytes.subarray(start, start + count).reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
}

/** Whether a value of this type can be an input or an output. */
export const isData = (type: Type): boolean => type.scalar.kind !== "pointer" && type.bits > 0;
