/**
 * Each work-item has a region of its own in each address space. A pointer is evaluated as an offset into a
 * make-believe space where the region of address space n starts at n × `SPACING`.
 */
import { type Builder, intrinsic, onBits } from "./builder.ts";
import { decode, leastNormal } from "./exact-floats.ts";
import { floatMeaning } from "./floats.ts";
import { accepts, integerMeaning, pairOf } from "./integers.ts";
import { defined, MISBEHAVIOUR, type Printer, typed, type Value, type WorkItem } from "./program.ts";
import { bytesOf, type Cell, type Cells, type Image, i1, ones, pack, pointer, type Type, unpack } from "./types.ts";

export enum Space {
  Flat = 0,
  Global = 1,
  Local = 3,
  Constant = 4,
  Private = 5,
}

export const REGION_BYTES = 64;
const SPACING = 1n << 20n;

/** The start of the array of all work-items' regions. All share the constant one, and each has its own stack. */
export function regions(b: Builder, space: Space, workItems: number): Value {
  const type = pointer(space);
  const row = `[${REGION_BYTES} x i8]`;
  const contents = space === Space.Constant ? b.random.bits(8 * REGION_BYTES) : undefined;
  const isArgument = space === Space.Global && b.random.chance(0.7);
  const text = (printer: Printer): string => {
    if (space === Space.Private) return `alloca ${row}, align 16, addrspace(5)`;
    if (isArgument) return `getelementptr i8, ${type.text} %heap, i32 0`;
    const name = `@region${space}`;
    const bytes = contents
      ?.toString(16)
      .padStart(2 * REGION_BYTES, "0")
      .match(/../g)
      ?.reverse()
      .join("\\");
    const kind = contents === undefined ? `global [${workItems} x ${row}] undef` : `constant ${row} c"\\${bytes}"`;
    printer.globals.add(`${name} = internal addrspace(${space}) ${kind}, align 16`);
    return `getelementptr i8, ${type.text} ${name}, i32 0`;
  };
  const start = (_: Cells[], item: WorkItem): Cells => {
    item.memory[space] = contents === undefined ? [0n, 0n] : [contents, -1n];
    return [BigInt(space) * SPACING - BigInt(isShared(space) ? item.id * REGION_BYTES : 0)];
  };
  return b.instruction(type, [], text, start);
}

export const isShared = (space: Space): boolean => space === Space.Global || space === Space.Local;

function locate(item: WorkItem, address: Cell, bytes: number): [memory: [bigint, bigint], bit: bigint] {
  const offset = defined(address) % SPACING;
  const memory = item.memory[Number(defined(address) / SPACING)];
  if (!memory || offset < 0n || Number(offset) + bytes > REGION_BYTES) throw MISBEHAVIOUR;
  return [memory, 8n * offset];
}

function read(item: WorkItem, address: Cell, bytes: number): Image {
  const [[bits, known], at] = locate(item, address, bytes);
  return [(bits >> at) & ones(8 * bytes), (known >> at) & ones(8 * bytes)];
}

function write(item: WorkItem, address: Cell, bytes: number, image: Image): void {
  const [memory, at] = locate(item, address, bytes);
  if (memory === item.memory[Space.Constant]) throw MISBEHAVIOUR;
  for (const part of [0, 1]) memory[part] = (memory[part] & ~(ones(8 * bytes) << at)) | (image[part] << at);
}

/** Claims the largest alignment that holds, up to a random limit. */
function alignment(b: Builder) {
  const claims = [16, 8, 4, 2, 1].slice(b.random.chance(0.7) ? 0 : b.random.below(5)).map((bytes) => ({ bytes }));
  return {
    text: ({ program }: Printer) => `align ${claims.find((claim) => !program.withdrawn.has(claim))?.bytes}`,
    check(item: WorkItem, address: Cell) {
      for (const claim of claims) if (defined(address) % BigInt(claim.bytes)) item.withdrawn.add(claim);
    },
  };
}

export function offsetPointer(b: Builder, base: Value, stride: number, index: Value, isArray = false): Value {
  const isInside = (cell: Cell): boolean => (cell as bigint) % SPACING <= REGION_BYTES && (cell as bigint) > 0n;
  const text = (flags: string): string => `getelementptr ${flags}[${stride} x i8], ${typed(base)}, ${typed(index)}`;
  const meaning = ([address, count]: Cell[]): Cell => {
    if (typeof address !== "bigint" || typeof count !== "bigint") return undefined;
    const step = BigInt(stride) * BigInt.asIntN(index.type.bits, count);
    return step > -SPACING / 8n && step < SPACING / 8n ? address + step : undefined;
  };
  return b.lanewise(base.type, [base, index], text, meaning, {
    inbounds: ([address], result) => (isArray || isInside(address)) && isInside(result),
  });
}

/** The same address, by way of an integer to which `zero` is added, so that the compiler cannot tell where it points. */
export function disguise(b: Builder, address: Value, zero: Value): Value {
  const text = (printer: Printer): string => {
    const bits = printer.name("%bits");
    printer.line(`${bits} = ptrtoint ${typed(address)} to ${zero.type.text}`);
    printer.line(`${bits}.sum = add ${typed(zero)}, ${bits}`);
    return `inttoptr ${zero.type.text} ${bits}.sum to ${address.type.text}`;
  };
  return b.instruction(address.type, [address, zero], text, ([cells, [added]]) => (added === 0n ? cells : [undefined]));
}

/** Both point into one region. */
export function comparePointers(b: Builder, predicate: string, x: Value, y: Value): Value {
  const meaning = onBits(([left, right]) => BigInt(accepts(predicate, Math.sign(Number(left - right)))));
  return b.lanewise(i1, [x, y], () => `icmp ${predicate} ${typed(x)}, ${y.text}`, meaning);
}

export const castPointer = (b: Builder, address: Value, space: Space): Value =>
  b.instruction(
    pointer(space),
    [address],
    () => `addrspacecast ${typed(address)} to ${pointer(space).text}`,
    ([cells]) => cells,
  );

export function load(b: Builder, type: Type, address: Value): Value {
  const align = alignment(b);
  const isVolatile = b.random.chance(0.1);
  return b.instruction(
    type,
    [address],
    (printer) => `load ${isVolatile ? "volatile " : ""}${type.text}, ${typed(address)}, ${align.text(printer)}`,
    ([[at]], item) => {
      const image = read(item, at, bytesOf(type));
      align.check(item, at);
      // Part of a byte can be read only as it was stored, which leaves the rest of that byte unspecified.
      return unpack(type, image[1] >> BigInt(type.bits) ? [0n, 0n] : image);
    },
  );
}

export function store(b: Builder, value: Value, address: Value): void {
  const align = alignment(b);
  const qualifier = b.random.chance(0.1) ? "volatile " : "";
  b.add({
    results: [],
    operands: [value, address],
    hasEffect: true,
    print: (printer) => printer.line(`store ${qualifier}${typed(value)}, ${typed(address)}, ${align.text(printer)}`),
    run(item) {
      const [at] = item.get(address);
      write(item, at, bytesOf(value.type), pack(value.type, item.get(value)));
      align.check(item, at);
    },
  });
}

/** The `source` of `memset` is a byte. */
export function transfer(b: Builder, name: string, target: Value, source: Value, length: Value): void {
  const operands = [target, source, length, b.splat(i1, 0)];
  const overloads = name === "memset" ? [target.type, length.type] : [target.type, source.type, length.type];
  const call = intrinsic(name, "void", operands, overloads);
  const aligns = [target, source].filter(({ type }) => type.scalar.kind === "pointer").map(() => alignment(b));
  b.add({
    results: [],
    operands,
    hasEffect: true,
    print(printer) {
      let next = 0;
      printer.line(
        call("", printer).replace(/ptr addrspace\(\d\)/g, (type) => `${type} ${aligns[next++].text(printer)}`),
      );
    },
    run(item) {
      const [to, from, count] = operands.map((operand) => defined(item.get(operand)[0]));
      const bytes = Number(count);
      if (bytes > REGION_BYTES || (name === "memcpy" && to < from + count && from < to + count)) throw MISBEHAVIOUR;
      const filled: Image = [(ones(8 * bytes) / 255n) * from, ones(8 * bytes)];
      write(item, to, bytes, name === "memset" ? filled : read(item, from, bytes));
      for (const [index, align] of aligns.entries()) align.check(item, [to, from][index]);
    },
  });
}

export const INTEGER_ATOMICS = "xchg add sub and or xor nand min max umin umax uinc_wrap udec_wrap".split(" ");
export const FLOAT_ATOMICS = ["xchg", "fadd", "fsub", "fmin", "fmax"];

function atomicMeaning(b: Builder, name: string, { scalar }: Type): (cells: Cell[]) => Cell {
  if (name === "xchg") return (cells) => cells[1];
  if (scalar.kind === "float") {
    const meaning = floatMeaning(b, name.replace(/^f(min|max)$/, "$1num"), scalar);
    // The memory system has its own ways with NaNs, zeros and denormals.
    const isPlain = (cell: Cell): boolean => cell !== undefined && Math.abs(decode(scalar, cell)) > leastNormal(scalar);
    return (cells) => ([...cells, meaning(cells)].every(isPlain) ? meaning(cells) : undefined);
  }
  const special: Record<string, (old: bigint, operand: bigint) => bigint> = {
    nand: (old, operand) => (old & operand) ^ ones(scalar.bits),
    uinc_wrap: (old, operand) => (old >= operand ? 0n : old + 1n),
    udec_wrap: (old, operand) => (old === 0n || old > operand ? operand : old - 1n),
  };
  if (name in special) return (cells) => special[name](cells[0] as bigint, cells[1] as bigint);
  return integerMeaning(name.replace(/^m/, "sm"), scalar.bits);
}

/** Replaces the value at `operands[0]` by `update` of it and the other operands, and returns the old one. */
function exchange(item: WorkItem, type: Type, [[at], ...rest]: Cells[], update: (cells: Cell[]) => Cell): Cell {
  if (defined(at) % BigInt(bytesOf(type))) throw MISBEHAVIOUR;
  if (type.bits === 64 && defined(at) / SPACING === BigInt(Space.Private)) throw MISBEHAVIOUR;
  const [old] = unpack(type, read(item, at, bytesOf(type)));
  write(item, at, bytesOf(type), pack(type, [update([old, ...rest.flat()].map(defined))]));
  return old;
}

const ordering = (b: Builder): string =>
  b.random.pick(["", 'syncscope("agent") ', 'syncscope("workgroup") ']) + b.random.pick(["monotonic", "seq_cst"]);

export function atomicUpdate(b: Builder, name: string, address: Value, operand: Value): Value {
  const text = `atomicrmw ${name} ${typed(address)}, ${typed(operand)} ${ordering(b)}`;
  const meaning = atomicMeaning(b, name, operand.type);
  const evaluate = (cells: Cells[], item: WorkItem): Cells => [exchange(item, operand.type, cells, meaning)];
  return b.instruction(operand.type, [address, operand], () => text, evaluate, true);
}

/** Returns the pair of the old value and whether it was the expected one. */
export function compareAndSwap(b: Builder, address: Value, expected: Value, replacement: Value): Value {
  const operands = [address, expected, replacement];
  const text = `cmpxchg ${operands.map(typed).join(", ")} ${ordering(b)} monotonic`;
  const evaluate = (cells: Cells[], item: WorkItem): Cells => {
    const old = exchange(item, expected.type, cells, ([found, wanted, next]) => (found === wanted ? next : found));
    return [old, BigInt(old === cells[1][0])];
  };
  return b.instruction(pairOf(expected.type, i1), operands, () => text, evaluate, true);
}
