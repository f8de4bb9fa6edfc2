/** The launch file: which kernel to run, on how many work-items, with what arguments. See `docs/launch-file.md`. */
import { Limit } from "../support/limits.ts";
import { ELEMENT_TYPES, type Element, type ElementType, encodeElements } from "./values.ts";

/** The newest version of the format. A file without a version is version 1. */
const VERSION = 1;

/** A string spells what JSON cannot: `"NaN"`, `"-Infinity"`, a 64-bit integer, or a hexadecimal one. */
export type Scalar = number | bigint | boolean | string;

/** A list of elements, a typed array, or base64. */
export type Contents = readonly Scalar[] | ArrayBufferView | string;

export interface BufferArgument {
  /** A number is that many zeros. `null` is the null pointer. */
  readonly buffer: Contents | number | null;
  /** Defaults to a typed array's own, and otherwise to `u8`. */
  readonly type?: ElementType;
  readonly expect?: Contents;
  readonly tolerance?: number;
}

export type LaunchArgument =
  | BufferArgument
  | { readonly local: number }
  | { readonly bytes: Contents }
  | { readonly [Type in ElementType]?: Scalar | readonly Scalar[] };

export interface Launch {
  readonly version?: number;
  readonly cpu?: string;
  /** May be left out if the object has one kernel. */
  readonly kernel?: string;
  /** Workgroups in up to three dimensions. Default: one. */
  readonly grid?: readonly number[];
  /** Work-items of a workgroup in up to three dimensions. */
  readonly block: readonly number[];
  readonly args?: readonly LaunchArgument[];
  /** Bytes of dynamic LDS, for an array of unknown size. */
  readonly lds?: number;
  /** Bytes of stack for each work-item, where the kernel cannot know its own need. */
  readonly stack?: number;
}

export interface Argument {
  readonly kind: "buffer" | "null" | "local" | "value" | "bytes";
  readonly type: ElementType;
  /** A copy of the contents. For `local`, as many zeros as it has bytes. */
  readonly bytes: Uint8Array;
  readonly expected?: Uint8Array;
  readonly tolerance?: number;
}

export interface CheckedLaunch extends Required<Pick<Launch, "grid" | "block" | "lds" | "stack">> {
  readonly cpu: string | undefined;
  readonly kernel: string | undefined;
  readonly args: readonly Argument[];
}

const DEFAULT_STACK = 16384;
const MAX_ON_CHIP_BYTES = 2 ** 20;

/** A fault of the launch, not of the object. */
export class LaunchError extends Error {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super(message);
  }
}

/** `field` is a path such as `args[2].type`. */
export function badField(field: string, problem: string): never {
  throw new LaunchError(field, `field '${field}' ${problem}`);
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function allowOnly(fields: Fields, prefix: string, names: readonly string[]): void {
  const unknown = Object.keys(fields).find((name) => !names.includes(name));
  if (unknown !== undefined) badField(prefix + unknown, `is unknown; the fields here are ${names.join(", ")}`);
}

function count(field: string, value: unknown, least: number, most: number): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= least && value <= most) return value;
  return badField(field, `must be a whole number from ${least} to ${most}`);
}

function text(field: string, value: unknown): string | undefined {
  return value === undefined || typeof value === "string" ? value : badField(field, "must be a string");
}

function dimensions(field: string, value: unknown): number[] {
  if (!Array.isArray(value) || value.length < 1 || value.length > 3)
    badField(field, "must be a list of one to three sizes");
  return [...value, 1, 1].slice(0, 3).map((size, i) => count(`${field}[${i}]`, size, 1, 2 ** 32 - 1));
}

export function checkLaunch(launch: unknown): CheckedLaunch {
  if (!isFields(launch)) throw new LaunchError("", "a launch must be a JSON object");
  const { version = 1, grid = [1], args = [], lds = 0, stack = DEFAULT_STACK } = launch;
  if (version !== VERSION)
    badField("version", `is ${JSON.stringify(version)}, but this release reads version ${VERSION}`);
  allowOnly(launch, "", ["version", "cpu", "kernel", "grid", "block", "args", "lds", "stack"]);
  if (!Array.isArray(args)) badField("args", "must be a list");
  return {
    cpu: text("cpu", launch.cpu),
    kernel: text("kernel", launch.kernel),
    grid: dimensions("grid", grid),
    block: dimensions("block", launch.block),
    args: checkArguments(args),
    lds: count("lds", lds, 0, MAX_ON_CHIP_BYTES),
    stack: count("stack", stack, 0, MAX_ON_CHIP_BYTES),
  };
}

function checkArguments(args: readonly unknown[]): Argument[] {
  let total = 0;
  return args.map((written, i) => {
    const argument = checkArgument(`args[${i}]`, written);
    total += argument.bytes.length;
    if (total <= Limit.LaunchBytes) return argument;
    return badField(`args[${i}]`, `brings the arguments to ${total} bytes, over the limit of ${Limit.LaunchBytes}`);
  });
}

const isElementType = (name: unknown): name is ElementType =>
  typeof name === "string" && Object.hasOwn(ELEMENT_TYPES, name);

function checkArgument(field: string, argument: unknown): Argument {
  const kinds = ["buffer", "local", "bytes", ...Object.keys(ELEMENT_TYPES)];
  const kind = isFields(argument) ? kinds.find((name) => name in argument) : undefined;
  if (!isFields(argument) || !kind) badField(field, `must be an object with one of the fields ${kinds.join(", ")}`);
  if (kind === "buffer") return checkBuffer(field, argument);
  allowOnly(argument, `${field}.`, [kind]);
  const [path, value] = [`${field}.${kind}`, argument[kind]];
  if (isElementType(kind)) {
    const bytes = Array.isArray(value)
      ? contents(path, value, kind)
      : encodeElements(kind, [element(path, value, kind)]);
    return { kind: "value", type: kind, bytes };
  }
  if (kind === "bytes") return { kind, type: "u8", bytes: contents(path, value, "u8") };
  return { kind: "local", type: "u8", bytes: new Uint8Array(count(path, value, 0, MAX_ON_CHIP_BYTES)) };
}

/** `Float32Array` holds `f32`, `BigUint64Array` holds `u64`, and so on. */
function typeOfArray(value: unknown): string {
  const [, kind = "U", bits = "8"] =
    (ArrayBuffer.isView(value) && /(F|I|U)[a-z]+(\d+)/.exec(value.constructor.name)) || [];
  return kind.toLowerCase() + bits;
}

function checkBuffer(field: string, argument: Fields): Argument {
  allowOnly(argument, `${field}.`, ["buffer", "type", "expect", "tolerance"]);
  const { buffer, type = typeOfArray(buffer), expect, tolerance } = argument;
  if (!isElementType(type)) badField(`${field}.type`, `must be one of ${Object.keys(ELEMENT_TYPES).join(", ")}`);
  if (Array.isArray(buffer) && argument.type === undefined)
    badField(`${field}.type`, "is needed with a list of numbers");
  if (tolerance !== undefined && !(typeof tolerance === "number" && tolerance >= 0)) {
    badField(`${field}.tolerance`, "must be a number that is not negative");
  }
  const size = ELEMENT_TYPES[type].bytes;
  const bytes =
    typeof buffer === "number" || buffer === null
      ? new Uint8Array(size * count(`${field}.buffer`, buffer ?? 0, 0, Limit.LaunchBytes / size))
      : contents(`${field}.buffer`, buffer, type);
  const expected = expect === undefined ? undefined : contents(`${field}.expect`, expect, type);
  if (expected && expected.length !== bytes.length) {
    badField(`${field}.expect`, `has ${expected.length / size} elements, but the buffer has ${bytes.length / size}`);
  }
  return { kind: buffer === null ? "null" : "buffer", type, bytes, expected, tolerance };
}

function contents(field: string, value: unknown, type: ElementType): Uint8Array {
  if (Array.isArray(value))
    return encodeElements(
      type,
      value.map((item, i) => element(`${field}[${i}]`, item, type)),
    );
  const bytes = ArrayBuffer.isView(value)
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice()
    : fromBase64(field, value);
  if (bytes.length % ELEMENT_TYPES[type].bytes !== 0)
    badField(field, `has ${bytes.length} bytes, which is not a whole number of ${type}`);
  return bytes;
}

function fromBase64(field: string, value: unknown): Uint8Array {
  if (typeof value !== "string") badField(field, "must be a list of numbers or a base64 string");
  try {
    return Uint8Array.from(atob(value), (character) => character.charCodeAt(0));
  } catch {
    return badField(field, "is not valid base64");
  }
}

/** An integer may be written signed or unsigned, as in LLVM IR. */
function element(field: string, value: unknown, type: ElementType): Element {
  const { bytes, format } = ELEMENT_TYPES[type];
  if (format) {
    const isSpelled = value === "NaN" || value === "Infinity" || value === "-Infinity";
    return typeof value === "number" || isSpelled ? Number(value) : badField(field, "must be a number");
  }
  const isInteger =
    typeof value === "string"
      ? /^(-?\d+|0x[\da-f]+)$/i.test(value)
      : Number.isSafeInteger(value) || typeof value === "bigint" || typeof value === "boolean";
  if (!isInteger) badField(field, `must be a whole number${bytes === 8 ? "; write one beyond 2^53 as a string" : ""}`);
  const integer = BigInt(value as Scalar);
  const [least, limit] = type === "bool" ? [0, 2] : [-(2 ** (8 * bytes - 1)), 2 ** (8 * bytes)];
  if (integer < least || integer >= limit) badField(field, `does not fit ${type}`);
  return integer;
}
