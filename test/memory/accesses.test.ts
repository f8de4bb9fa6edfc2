import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { addressAt, BYTES, counting, hasSpace, PROCESSORS, pointerType, runOn, SPACES } from "./spaces.ts";

const numRuns = Number(process.env.RUNS ?? 20);

const setting = fc
  .record({
    cpu: fc.constantFrom(...PROCESSORS),
    from: fc.constantFrom(...SPACES),
    to: fc.constantFrom(...SPACES),
    via: fc.constantFrom("constant" as const, "uniform" as const, "lane" as const),
    options: fc.constantFrom({}, {}, { globalIsel: true }, { optLevel: 0 as const }),
  })
  .filter(({ cpu, from, to }) => hasSpace(cpu, from) && hasSpace(cpu, to));

const offset = fc.tuple(fc.nat(31), fc.constantFrom(1, 2, 4, 8, 16)).map(([at, align]) => at & -align);
const alignOf = (at: number) => (at | 16) & -(at | 16);

const SIZES = {
  i8: 1,
  i16: 2,
  i24: 3,
  i32: 4,
  "<3 x i16>": 6,
  "<7 x i8>": 7,
  i64: 8,
  ptr: 8,
  "<3 x i32>": 12,
  i128: 16,
  "<5 x float>": 20,
  "<8 x i64>": 64,
};

/** One lane, with counting bytes at `%a` in space `from` and at `%b` in space `to`. */
const runBetween = (cpu, from, to, body, options) =>
  runOn(cpu, { a: { space: from, bytes: counting() }, b: { space: to, bytes: counting(1) } }, body, 1, options);

test("a value of any size and alignment moves between any two memories", () => {
  const property = fc.property(
    setting,
    fc.constantFrom(...Object.entries(SIZES)),
    offset,
    offset,
    ({ cpu, from, to, via, options }, [type, size], source, target) => {
      const body = `${addressAt("p", "a", from, source, via)}${addressAt("q", "b", to, target, via)}
      %value = load ${type}, ${pointerType(from)} %p, align ${alignOf(source)}
      store ${type} %value, ${pointerType(to)} %q, align ${alignOf(target)}`;
      const { bytes } = runBetween(cpu, from, to, body, options);
      const expected = counting(1);
      expected.set(counting().subarray(source, source + size), target);
      expect(bytes.b).toEqual(expected);
    },
  );
  fc.assert(property, { numRuns });
});

test("a narrow value is loaded into one half of a register, and stored from the other", () => {
  const narrow = fc.constantFrom("i16", "zext", "sext");
  const property = fc.property(
    setting,
    narrow,
    fc.nat(1),
    fc.constantFrom("i8", "i16"),
    ({ cpu, from, to, via, options }, kind, half, stored) => {
      const [source, target] = [pointerType(from), pointerType(to)];
      const body = `${addressAt("p", "a", from, 50, via)}${addressAt("q", "b", to, 8, via)}
      %old = load <2 x i16>, ${target} %q
      ${kind === "i16" ? `%half = load i16, ${source} %p` : `%byte = load i8, ${source} %p\n%half = ${kind} i8 %byte to i16`}
      %pair = insertelement <2 x i16> %old, i16 %half, i32 ${half}
      store <2 x i16> %pair, ${target} %b
      %word = bitcast <2 x i16> %old to i32
      %high = lshr i32 %word, 16
      %part = trunc i32 %high to ${stored}
      store ${stored} %part, ${target} %q`;
      const { bytes } = runBetween(cpu, from, to, body, options);
      const expected = counting(1);
      expected.copyWithin(0, 8, 12).copyWithin(8, 10, stored === "i8" ? 11 : 12);
      expected.set([150, { i16: 153, zext: 0, sext: 255 }[kind]], 2 * half);
      expect(bytes.b).toEqual(expected);
    },
  );
  fc.assert(property, { numRuns });
});

test("memcpy, memmove and memset move just the bytes that they are given", () => {
  const kind = fc.constantFrom("memcpy", "memmove", "memset");
  const property = fc.property(
    setting,
    kind,
    offset,
    offset,
    fc.nat(BYTES - 31),
    fc.boolean(),
    ({ cpu, from, to, via, options }, name, source, target, size, isKnown) => {
      const [region, space] = name === "memmove" ? (["b", to] as const) : (["a", from] as const);
      const number = (type: string) => /\d/.exec(type);
      const second = name === "memset" ? "i8 %byte" : `${pointerType(space)} align ${alignOf(source)} %p`;
      const suffix = `p${number(pointerType(to))}${name === "memset" ? "" : `.p${number(pointerType(space))}`}.i64`;
      const body = `${addressAt("p", region, space, source, via)}${addressAt("q", "b", to, target, via)}
      %size = add i64 ${isKnown ? 0 : "%zero"}, ${size}
      %byte = trunc i64 %size to i8
      call void @llvm.${name}.${suffix}(${pointerType(to)} align ${alignOf(target)} %q, ${second}, i64 ${isKnown ? size : "%size"}, i1 false)`;
      const { bytes } = runBetween(cpu, from, to, body, options);
      const expected = counting(1);
      if (name === "memset") expected.fill(size, target, target + size);
      else expected.set(counting(Number(region === "b")).subarray(source, source + size), target);
      expect(bytes.b).toEqual(expected);
    },
  );
  fc.assert(property, { numRuns });
});

test.each([
  ["nothing", "", true],
  ["a store to LDS", "store i32 1, ptr addrspace(3) @a", true],
  ["a barrier", 'fence syncscope("workgroup") release\ncall void @llvm.amdgcn.s.barrier()', true],
  ["a store that may overlap it", "store i32 1, ptr addrspace(1) %b", false],
  [
    "a barrier that another wave reaches from a store",
    `%isWriter = icmp ugt i32 %lane, 63
    br i1 %isWriter, label %writer, label %reader
  writer:
    store i32 1, ptr addrspace(1) %a
    call void @llvm.amdgcn.s.barrier()
    ret void
  reader:
    call void @llvm.amdgcn.s.barrier()`,
    false,
  ],
  ["acquiring from another workgroup", 'fence syncscope("agent") acquire', false],
])("a uniform load is scalar only if it may be: after %s", (_, before, isScalar) => {
  const regions = { a: { space: "global", bytes: counting() }, b: { space: "global", bytes: counting(1) } } as const;
  const body = `${before}\n%word = load i32, ptr addrspace(1) %a\nstore i32 %word, ptr addrspace(1) %b`;
  const { bytes, assembly } = runOn("gfx1030", regions, body);
  expect(bytes.b.subarray(0, 4)).toEqual(counting().subarray(0, 4));
  expect(assembly().includes("global_load")).toBe(!isScalar);
});

test.each(["global", "lds", "fat"] as const)("a lane chosen at run time is all that is loaded from %s", (space) => {
  const body = `%all = load <12 x i16>, ${pointerType(space)} %a, align 16
    %index = add i32 %lane, 11
    %one = extractelement <12 x i16> %all, i32 %index
    store i16 %one, ptr addrspace(1) %b`;
  const regions = { a: { space, bytes: counting() }, b: { space: "global" as const, bytes: counting() } };
  const { bytes, assembly } = runOn("gfx1030", regions, body);
  expect([...bytes.b.subarray(0, 2)]).toEqual([66, 69]);
  expect(assembly().includes("v_cndmask")).toBe(space === "fat");
});

test("a uniform load sees the store of the loop's previous turn", () => {
  const body = `br label %loop
  loop:
    %word = load i32, ptr addrspace(1) %a
    %next = add i32 %word, 1
    store i32 %next, ptr addrspace(1) %a
    %more = icmp ult i32 %next, 3
    br i1 %more, label %loop, label %done
  done:`;
  const { bytes, assembly } = runOn("gfx900", { a: { space: "global", bytes: new Uint8Array(BYTES) } }, body);
  expect(bytes.a[0]).toBe(3);
  expect(assembly()).toContain("global_load_dword");
});

test.each([
  ["gfx942", "%slot = alloca i32, addrspace(0)", /:2:\d+: error: alloca must be in addrspace\(5\)/],
  ["gfx600", "store i32 1, ptr %p", /:2:\d+: error: gfx600 has no flat instructions/],
  ["gfx900", "atomicrmw add ptr %p, i64 1 monotonic, align 4", /:2:\d+: error: .* 8 bytes with alignment 4/],
])("%s refuses %s", (cpu, line, message) => {
  const source = `define void @f(ptr %p) {\n${line}\nret void\n}`;
  expect(() => compile(source, { triple: "amdgcn--", cpu })).toThrow(message);
});
