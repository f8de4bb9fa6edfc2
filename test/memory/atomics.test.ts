import fc from "fast-check";
import { expect, test } from "vitest";
import { BF16, F16, F32, f64FromBits, f64High, f64Low, floatBits, floatFromBits } from "../../src/support/floats.ts";
import { addressAt, BYTES, counting, hasSpace, PROCESSORS, pointerType, runOn, SPACES } from "./spaces.ts";

const LANES = 3;
const ORDERS = ["012", "021", "102", "120", "201", "210"].map((order) => [...order].map(Number));

type Update = (old: bigint, value: bigint, bits: number) => bigint;

const isBelow = (a: bigint, b: bigint, bits: number) => BigInt.asIntN(bits, a) < BigInt.asIntN(bits, b);
const COMPARAND = 2n;

const INTEGERS: Record<string, Update> = {
  xchg: (_, value) => value,
  cmpxchg: (old, value) => (old === COMPARAND ? value : old),
  add: (old, value) => old + value,
  sub: (old, value) => old - value,
  and: (old, value) => old & value,
  nand: (old, value) => ~(old & value),
  or: (old, value) => old | value,
  xor: (old, value) => old ^ value,
  min: (old, value, bits) => (isBelow(old, value, bits) ? old : value),
  max: (old, value, bits) => (isBelow(old, value, bits) ? value : old),
  umin: (old, value, bits) => (isBelow(old, value, bits + 1) ? old : value),
  umax: (old, value, bits) => (isBelow(old, value, bits + 1) ? value : old),
  uinc_wrap: (old, value) => (old >= value ? 0n : old + 1n),
  udec_wrap: (old, value) => (old === 0n || old > value ? value : old - 1n),
  usub_cond: (old, value) => (old >= value ? old - value : old),
  usub_sat: (old, value) => (old >= value ? old - value : 0n),
};

const FLOATS = {
  fadd: (a: number, b: number) => a + b,
  fsub: (a: number, b: number) => a - b,
  fmin: Math.min,
  fmax: Math.max,
};

interface Case {
  readonly operation: string;
  readonly type: string;
  readonly bits: number;
  readonly update: Update;
  /** What memory holds, then each lane's operand. */
  readonly values: readonly bigint[];
}

const four = <T>(value: fc.Arbitrary<T>) => fc.array(value, { minLength: 1 + LANES, maxLength: 1 + LANES });

const integerCase: fc.Arbitrary<Case> = fc
  .tuple(fc.constantFrom(...Object.entries(INTEGERS)), fc.constantFrom(8, 16, 32, 64), four(fc.bigInt(-3n, 4n)))
  .map(([[operation, update], bits, values]) => ({
    operation,
    type: `i${bits}`,
    bits,
    update,
    values: values.map((value) => BigInt.asUintN(bits, value)),
  }));

const FORMATS = { half: F16, bfloat: BF16, float: F32, double: undefined };

/** Small whole numbers, so that no result is rounded. */
const floatCase: fc.Arbitrary<Case> = fc
  .tuple(
    fc.constantFrom(...Object.entries(FLOATS)),
    fc.constantFrom(...Object.entries(FORMATS)),
    fc.boolean(),
    four(fc.constantFrom(-20, -3, 1, 7, 30)),
  )
  .map(([[operation, compute], [name, format], wantsPair, numbers]) => {
    const width = { float: 32, double: 64 }[name] ?? 16;
    const shifts = wantsPair && width < 64 ? [0n, BigInt(width)] : [0n];
    const encode = (x: number) =>
      format ? BigInt(floatBits(format, x) >>> 0) : (BigInt(f64High(x) >>> 0) << 32n) | BigInt(f64Low(x) >>> 0);
    const decode = (x: bigint) =>
      format
        ? floatFromBits(format, Number(BigInt.asUintN(width, x)))
        : f64FromBits(Number(x & 0xffffffffn), Number(x >> 32n));
    const join = (lane: (shift: bigint) => number) =>
      shifts.reduce((all, shift) => all | (encode(lane(shift)) << shift), 0n);
    return {
      operation,
      type: shifts.length > 1 ? `<2 x ${name}>` : name,
      bits: width * shifts.length,
      update: (old, value) => join((shift) => compute(decode(old >> shift), decode(value >> shift))),
      values: numbers.map((x) => join((shift) => (shift ? x + 4 : x))),
    };
  });

const setting = fc
  .record({
    cpu: fc.constantFrom(...PROCESSORS),
    space: fc.constantFrom(...SPACES),
    scope: fc.constantFrom("", 'syncscope("agent")'),
    promise: fc.constantFrom("", ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}"),
    slot: fc.nat(7),
    returns: fc.boolean(),
    options: fc.constantFrom({}, {}, { globalIsel: true }, { optLevel: 0 as const }),
  })
  .filter(({ cpu, space }) => hasSpace(cpu, space));

const toBytes = (value: bigint, bits: number) => new Uint8Array(BigUint64Array.of(value).buffer, 0, bits / 8);

test.each([
  ["integers", integerCase],
  ["floats", floatCase],
])("lanes update %s one at a time, and leave the neighbouring bytes alone", (_, cases) => {
  const property = fc.property(
    setting,
    cases,
    ({ cpu, space, scope, promise, slot, returns, options }, { operation, type, bits, update, values }) => {
      const at = (slot * bits) / 8;
      const lanes = space.includes("private") ? 1 : LANES;
      const pointer = `${pointerType(space)} %p`;
      const atomic =
        operation === "cmpxchg"
          ? `%pair = cmpxchg ${pointer}, ${type} ${COMPARAND}, ${type} %value ${scope} seq_cst monotonic\n%old = extractvalue { ${type}, i1 } %pair, 0`
          : `%old = atomicrmw ${operation} ${pointer}, ${type} %value ${scope} acq_rel${promise}`;
      const body = `${addressAt("p", "a", space, at, "uniform")}
      %own = getelementptr i64, ptr addrspace(1) %b, i32 %lane
      %value = load ${type}, ptr addrspace(1) %own
      ${atomic}
      ${returns ? `store ${type} %old, ptr addrspace(1) %own` : ""}`;
      const [a, b] = [counting(), new Uint8Array(BYTES)];
      a.set(toBytes(values[0], bits), at);
      for (let lane = 0; lane < lanes; lane++) b.set(toBytes(values[1 + lane], bits), 8 * lane);
      const outcomes = ORDERS.map((order) => {
        const after = { a: a.slice(), b: b.slice() };
        let held = values[0];
        for (const lane of order.filter((lane) => lane < lanes)) {
          if (returns) after.b.set(toBytes(held, bits), 8 * lane);
          held = BigInt.asUintN(bits, update(held, values[1 + lane], bits));
        }
        after.a.set(toBytes(held, bits), at);
        return after;
      });
      expect(outcomes).toContainEqual(
        runOn(cpu, { a: { space, bytes: a }, b: { space: "global", bytes: b } }, body, lanes, options).bytes,
      );
    },
  );
  fc.assert(property, { numRuns: Number(process.env.RUNS ?? 30) });
});

test.each([
  ["umax ptr addrspace(1) %a, i32 1 monotonic", "cmpswap"],
  ['umax ptr addrspace(1) %a, i32 1 syncscope("agent") monotonic', "umax"],
  ["umax ptr addrspace(1) %a, i32 1 monotonic, !amdgpu.no.fine.grained.memory !{}", "umax"],
  ['fadd ptr addrspace(1) %a, double 1.0 syncscope("agent") monotonic', "cmpswap_x2"],
  ["fadd ptr addrspace(1) %a, double 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}", "add_f64"],
])("memory that may be the host's decides the instruction for %s", (operation, expected) => {
  const { assembly } = runOn("gfx90a", { a: { space: "global", bytes: counting() } }, `atomicrmw ${operation}`);
  expect(assembly().match(/(?<=global_atomic_)\w+/g)).toEqual([expected]);
});
