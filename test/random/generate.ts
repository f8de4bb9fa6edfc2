/** Makes a whole program, and the options to compile it with, from a seed. */
import type { CompileOptions } from "../../src/index.ts";
import { Builder } from "./builder.ts";
import * as control from "./control.ts";
import { Expressions } from "./expressions.ts";
import { resize } from "./integers.ts";
import * as memory from "./memory.ts";
import { REGION_BYTES, Space } from "./memory.ts";
import type { Program, Value } from "./program.ts";
import { Random } from "./random.ts";
import { extractValue, select } from "./shapes.ts";
import { bytesOf, double, half, i8, i16, i32, i64, integer, isData, single, type Type } from "./types.ts";
import { workItemId } from "./waves.ts";

export const PROCESSORS = ["gfx600", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"];

export interface Case {
  readonly program: Program;
  readonly options: CompileOptions;
}

const MAX_NESTING = 3;
/** Beyond this a program is wound up: many small ones find more in the same time than a few large ones. */
const MOST_VALUES = 100;
const CHUNK = integer(32, 4);

export function generate(seed: number, processors: readonly string[] = PROCESSORS): Case {
  const random = new Random(Math.imul(seed, 0x2c1b3c6d));
  const cpu = random.pick(processors);
  const options = {
    cpu,
    features: /^gfx1\d\d\d/.test(cpu) && random.chance(0.5) ? "+wavefrontsize64" : "",
    optLevel: random.chance(0.25) ? (0 as const) : (2 as const),
    globalIsel: random.chance(0.12),
  };
  return {
    program: new Generator(random, cpu, /^gfx1\d\d\d/.test(cpu) && !options.features ? 32 : 64).program(),
    options,
  };
}

class Generator {
  private readonly b: Builder;
  private readonly e: Expressions;
  private readonly workItems: number;
  private readonly kinds: (() => void)[];
  private readonly hasFlat: boolean;
  private readonly isDense: boolean;
  /** Of the values that have a user, how many are stored too. */
  private readonly keptShare: number;
  private nesting = 0;
  private hasCalls = false;
  /** Of each region in reach. */
  private regions: Value[] = [];
  /** The arrays that hold those, where work-items share one and it is in reach. */
  private readonly arrays = new Map<Value, Value>();

  constructor(
    private readonly random: Random,
    cpu: string,
    waveSize: number,
  ) {
    this.hasFlat = !cpu.startsWith("gfx6");
    const flushesAll = random.chance(0.1);
    this.b = new Builder(
      random,
      { single: flushesAll || random.chance(0.3), others: flushesAll },
      waveSize,
      /^gfx[67]/.test(cpu),
    );
    // Few work-items are quick to evaluate. Many reach the upper half of a mask, and a second wave.
    this.workItems = random.chance(0.06) ? 70 : random.pick([1, 5, 6, 7, 8]);
    this.isDense = random.chance(0.35);
    this.keptShare = random.pick([0.03, 0.03, 0.3]);
    this.e = new Expressions(this.b, this.workItems, this.isDense);
    this.kinds = [this.expression, this.expression, this.expression];
    if (!this.isDense && random.chance(0.6))
      this.kinds.push(...random.some([this.branch, this.branch, this.web, this.loop, this.call], 0.4));
  }

  program(): Program {
    const { b, random } = this;
    if (!this.isDense && random.chance(0.5)) this.addRegions();
    const isCrowded = !this.isDense && random.chance(0.25);
    const crowd = isCrowded ? Array.from({ length: random.between(8, 40) }, () => this.e.input(this.e.anyType())) : [];
    this.statements(this.isDense ? random.between(15, 30) : random.between(2, 9));
    for (const value of crowd) b.output(value);
    for (const base of this.regions) this.eachChunk(base, (address) => b.output(memory.load(b, CHUNK, address)));

    const mode = (flushes: boolean): string => (flushes ? "preserve-sign,preserve-sign" : "ieee,ieee");
    const ieee = random.chance(0.15) ? ' "amdgpu-ieee"="false"' : "";
    const modes = `"denormal-fp-math"="${mode(b.flushed.others)}" "denormal-fp-math-f32"="${mode(b.flushed.single)}"${ieee}`;
    const [vgprs, sgprs] = this.hasCalls ? [64, 64] : [random.pick([24, 32]), random.pick([40, 48])];
    const limits = isCrowded ? ` "amdgpu-num-vgpr"="${vgprs}" "amdgpu-num-sgpr"="${sgprs}"` : "";
    const size = random.chance(0.3) ? ` "amdgpu-flat-work-group-size"="1,${this.workItems}"` : "";
    const attributes = `attributes #0 = { ${modes}${limits}${size} }\nattributes #1 = { noinline ${modes} }`;
    return {
      body: b.body,
      workItems: this.workItems,
      attributes,
      bufferAttributes: random.pick(["", "noalias "]),
      withdrawn: b.withdrawn,
      probes: b.probes,
    };
  }

  /** Whatever they leave unused is stored, with a little else, so that most values keep their single use. */
  private statements(count: number, finish: () => Value[] = () => []): Value[] {
    const { b, random } = this;
    const start = b.scope.length;
    this.nesting++;
    for (let index = 0; index < count; index++)
      random.pick(this.nesting > MAX_NESTING || b.count > MOST_VALUES ? [this.expression] : this.kinds).call(this);
    const values = finish();
    this.nesting--;
    for (const value of b.scope.slice(start)) {
      if (isData(value.type) && random.chance(b.used.has(value) || values.includes(value) ? this.keptShare : 1))
        b.output(value);
    }
    return values;
  }

  private anyType(): Type {
    return !this.isDense && this.random.chance(0.08) ? this.e.anyAggregate() : this.e.anyType();
  }

  private types(most: number): Type[] {
    return Array.from({ length: this.random.between(1, most) }, () => this.anyType());
  }

  private expression(): void {
    this.e.compute(this.anyType());
  }

  private arm(types: Type[]): Value[] {
    return this.statements(this.random.below(3), () => types.map((type) => this.e.value(type)));
  }

  private branch(): void {
    const { b, e, random } = this;
    const isSwitch = random.chance(0.25);
    const selector = isSwitch ? e.apply("and", e.value(i32), b.splat(i32, 7)) : e.condition();
    const cases = isSwitch ? [...new Set(random.some([0n, 1n, 2n, 3n, 5n, 7n], 0.3))] : [1n];
    const types = this.types(3);
    const arms = [...cases, 0n].map(() => control.nested(b, () => this.arm(types)));
    control.branch(b, selector, cases, arms);
  }

  /** Its branches share a few conditions. Each fork is the target of an earlier one. */
  private web(): void {
    const { b, e, random } = this;
    const conditions = Array.from({ length: random.between(2, 3) }, () => e.condition());
    const types = [random.pick([i32, integer(1), this.anyType()])];
    const count = random.between(3, 6);
    const reached = new Set<number>();
    const forks = Array.from({ length: count }, (_, at): control.Fork => {
      const later = (): number => random.between(at + 1, count);
      const targets = random.shuffled([reached.has(at + 1) ? later() : at + 1, later()]);
      for (const target of targets) reached.add(target);
      const build = (): Value[] =>
        this.statements(Number(random.chance(0.3)), () => types.map((type) => e.value(type)));
      return { ...control.nested(b, build), condition: random.pick(conditions), targets };
    });
    control.web(b, forks);
    for (const condition of conditions) b.used.add(condition);
  }

  private loop(): void {
    const { b, e, random } = this;
    const types = this.types(3);
    control.loop(b, {
      trips: e.value(i32),
      initial: types.map((type) => e.value(type)),
      head: (_, carried) =>
        this.statements(random.below(3), () =>
          random.chance(0.4)
            ? [e.condition(), ...types.map((type) => e.value(type))]
            : [b.splat(integer(1), 0), ...carried],
        ),
      tail: () => this.arm(types),
    });
  }

  private call(isTail = false): Value {
    const { b, e, random, regions } = this;
    const passed = regions.filter(
      ({ type }) => !(isTail && type.scalar.detail === Space.Private) && random.chance(0.5),
    );
    const operands = [...passed, ...this.types(random.chance(0.2) ? 14 : 3).map((type) => e.value(type))];
    const chooser = random.chance(0.2) ? e.condition() : undefined;
    const { isInKernel } = e;
    this.hasCalls = true;
    e.isInKernel = false;
    const build = (): Value => {
      this.regions = b.scope.slice(0, passed.length);
      const [value] = this.statements(random.between(1, 3), () => [e.value(this.anyType())]);
      return random.chance(0.2) ? this.call(true) : value;
    };
    const result = control.call(b, operands, build, chooser, isTail);
    e.isInKernel = isInKernel;
    this.regions = regions;
    return result;
  }

  private addRegions(): void {
    const { b, random } = this;
    for (const space of new Set(random.some([Space.Global, Space.Local, Space.Constant, Space.Private], 0.25))) {
      const array = memory.regions(b, space, this.workItems);
      // A lone work-item's region has a uniform address.
      const isOwn = !memory.isShared(space) || this.workItems === 1;
      const base = isOwn ? array : memory.offsetPointer(b, array, REGION_BYTES, workItemId(b), true);
      if (!isOwn) this.arrays.set(base, array);
      this.regions.push(base);
      if (space !== Space.Constant) this.eachChunk(base, (address) => memory.store(b, this.e.input(CHUNK), address));
    }
    this.kinds.push(
      this.access,
      this.access,
      this.access,
      ...random.some([this.access, this.atomic, this.transfer, this.walk], 0.3),
    );
  }

  private eachChunk(base: Value, action: (address: Value) => void): void {
    const { b } = this;
    for (let at = 0; at < REGION_BYTES / 16; at++) action(memory.offsetPointer(b, base, 16, b.splat(i32, at)));
  }

  /** Where `bytes` bytes fit. The variable part of the offset may be negative, if the constant part makes up for it. */
  private address(bytes: number, isWritten: boolean, step = this.random.pick([1, 2, 4, 4, 8, 16])): Value | undefined {
    const { b, e, random } = this;
    const bases = this.regions.filter(({ type }) => !isWritten || type.scalar.detail !== Space.Constant);
    if (bases.length === 0 || bytes > REGION_BYTES) return undefined;
    const isFlat = this.hasFlat && random.chance(0.25);
    const base = (): Value => memory.castPointer(b, random.pick(bases), Space.Flat);
    let address = !isFlat ? random.pick(bases) : random.chance(0.5) ? base() : select(b, e.condition(), base(), base());
    if (random.chance(0.1)) address = memory.disguise(b, address, this.zero(integer(address.type.bits)));
    const places = Math.floor((REGION_BYTES - bytes) / step) + 1;
    const fixed = random.below(places);
    const type = random.pick([i32, i32, i64, i16]);
    const bias = random.pick([0, 0, 0, 0, 0, 1, 100, 1100, 5000, -3, -1100]);
    let index = e.below(type, places - fixed);
    if (bias) index = e.apply("sub", index, b.splat(type, bias));
    let parts = [index, b.splat(type, fixed + bias)];
    const array = random.chance(0.5) ? this.arrays.get(address) : undefined;
    if (array) parts.push(this.scaled(resize(b, workItemId(b), type, random.chance(0.5)), REGION_BYTES / step));
    parts = random.shuffled(parts);
    while (parts.length > 1 && random.chance(0.6)) parts = [e.apply("add", parts[0], parts[1]), ...parts.slice(2)];
    address = array ?? address;
    for (const part of parts) {
      const inBytes = type !== i16 && random.chance(0.15);
      const count = inBytes ? this.scaled(part, step) : part;
      const wide = random.chance(0.4) ? resize(b, count, i64, bias !== 0 || random.chance(0.5)) : count;
      address = memory.offsetPointer(b, address, inBytes ? 1 : step, wide, address === array);
    }
    return address;
  }

  private scaled(x: Value, factor: number): Value {
    const isShift = Number.isInteger(Math.log2(factor)) && this.random.chance(0.7);
    return this.e.apply(isShift ? "shl" : "mul", x, this.b.splat(x.type, isShift ? Math.log2(factor) : factor));
  }

  /** A zero that the compiler does not know of. */
  private zero(type: Type): Value {
    return this.b.input(type, [[0n]], this.random.pick([undefined, "uniform"]));
  }

  /** A loop that steps through memory, with a pointer or with its counter. */
  private walk(): void {
    const { b, e, random } = this;
    const type = random.pick([i8, i16, i32, i32, i64, single, integer(32, 2)]);
    const size = bytesOf(type);
    const start = this.address(5 * size, true, size);
    if (!start) return;
    let here = start;
    control.loop(b, {
      trips: e.value(i32),
      initial: [start, e.value(type)],
      head: (counter, carried) => {
        const index = (): Value => resize(b, counter, random.pick([i32, i64]), random.chance(0.5));
        here = random.chance(0.5) ? carried[0] : memory.offsetPointer(b, start, size, index());
        return [b.splat(integer(1), 0), ...carried];
      },
      tail: (carried) =>
        this.statements(random.below(2), () => {
          const next = memory.offsetPointer(b, here, size, b.splat(i32, 1));
          const found = memory.load(b, type, random.pick([here, next]));
          memory.store(b, carried[1], random.pick([here, next]));
          if (random.chance(0.2)) memory.comparePointers(b, random.pick(["eq", "ult", "uge"]), here, carried[0]);
          return [next, found];
        }),
    });
  }

  /** One access, or a run of neighbours that might merge. */
  private access(): void {
    const { b, e, random } = this;
    const type = random.chance(0.3) ? random.pick([i8, i16, i32, i64]) : this.anyType();
    const count = Math.min(random.pick([1, 1, 2, 3, 4]), Math.floor(REGION_BYTES / bytesOf(type)));
    const isWritten = type.bits % 8 !== 0 || random.chance(0.5);
    const start = this.address(count * bytesOf(type), isWritten);
    for (let index = 0; start && index < count; index++) {
      const address = memory.offsetPointer(
        b,
        start,
        bytesOf(type),
        b.splat(i32, random.chance(0.8) ? index : random.below(count)),
      );
      if (isWritten) memory.store(b, e.value(type), address);
      if (!isWritten || random.chance(0.3)) memory.load(b, type, address);
    }
  }

  private atomic(): void {
    const { b, e, random } = this;
    const type = random.pick([i32, i32, i32, i64, i64, i8, i16, single, double, half]);
    const address = this.address(bytesOf(type), true, bytesOf(type));
    if (!address) return;
    if (type.scalar.kind === "float") memory.atomicUpdate(b, random.pick(memory.FLOAT_ATOMICS), address, e.value(type));
    else if (random.chance(0.8)) memory.atomicUpdate(b, random.pick(memory.INTEGER_ATOMICS), address, e.value(type));
    else {
      const expected = random.chance(0.5) ? memory.load(b, type, address) : e.value(type);
      const pair = memory.compareAndSwap(b, address, expected, e.value(type));
      for (const index of [0, 1]) extractValue(b, pair, index);
    }
  }

  private transfer(): void {
    const { b, e, random } = this;
    const name = random.pick(["memcpy", "memmove", "memset"]);
    const most = random.between(1, 48);
    const length = e.below(random.pick([i32, i64]), most + 1);
    const target = this.address(most, true);
    const source = name === "memset" ? e.value(i8) : this.address(most, false);
    if (target && source) memory.transfer(b, name, target, source, length);
  }
}
