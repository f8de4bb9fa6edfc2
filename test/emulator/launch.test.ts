import fc from "fast-check";
import { expect, test } from "vitest";
import { run } from "../../src/emulator/run.ts";
import { WavesmithError } from "../../src/support/diagnostics.ts";
import { kernelObject } from "./kernel.ts";

const metadata = `amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .group_segment_fixed_size: 4
    .private_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 32
    .max_flat_workgroup_size: 128
    .sgpr_count: 48
    .vgpr_count: 64
    .wavefront_size: 64
    .args:
      - { .name: out, .offset: 0, .size: 8, .value_kind: global_buffer }
      - { .name: n, .offset: 8, .size: 4, .value_kind: by_value }
      - { .offset: 12, .size: 4, .value_kind: dynamic_shared_pointer }
      - { .offset: 16, .size: 4, .value_kind: hidden_block_count_y }
      - { .offset: 20, .size: 2, .value_kind: hidden_group_size_x }`;

/** Copies the four words after the pointer to the buffer. */
const object = kernelObject(
  `s_load_dwordx8 s[8:15], s[0:1], 0; s_waitcnt 0; v_mov_b32 v0, 0
  ${[0, 1, 2, 3].map((n) => `v_mov_b32 v${n + 1}, s${n + 10}`).join(";")}; global_store_dwordx4 v0, v[1:4], s[8:9]`,
  { metadata, fields: { group_segment_fixed_size: 4 } },
);

const args = [{ buffer: 4, type: "i32" }, { i32: -7 }, { local: 64 }];
const good = { cpu: "gfx900", kernel: "k", grid: [1, 3], block: [5], args };
const withArgument = (index, argument) => ({ ...good, args: args.with(index, argument) });

test("arguments, dynamic LDS and hidden arguments go where the metadata says", () => {
  expect(run(object, good).args[0].values).toEqual([-7, 16, 3, 5]);
  expect(run(object, withArgument(1, { f16: [1, -2] })).args[0].values[0]).toBe(0xc0003c00 | 0);
  expect(run(object, withArgument(1, { bytes: "AQIDAA==" })).args[0].values[0]).toBe(0x030201);
});

test("a buffer is a list, a typed array or base64, and is not changed in place", () => {
  const tail = (argument) => run(object, withArgument(0, argument)).args[0].values.at(-1);
  const array = Float64Array.of(0, 0, 0.1);
  expect(tail({ buffer: array })).toBe(0.1);
  expect(array[0]).toBe(0);
  expect(tail({ buffer: [0, 0, "0xffffffffffffffff"], type: "u64" })).toBe(2n ** 64n - 1n);
  expect(tail({ buffer: btoa(`${"\0".repeat(16)}\xfe`), type: "i8" })).toBe(-2);
});

test("differences from `expect` are listed; floats have a tolerance", () => {
  expect(run(object, withArgument(0, { buffer: 4, type: "i32", expect: [-7, 16, 4, 5] })).differences).toEqual([
    { argument: 0, index: 2, actual: 3, expected: 4 },
  ]);
  const floats = { buffer: [0, 0, 0, 0, 1, "Infinity"], type: "f32", expect: ["NaN", 0, 0, 0, 1.0001, 3e38] };
  const indices = (argument) => run(object, withArgument(0, argument)).differences.map(({ index }) => index);
  expect(indices(floats)).toEqual([5]);
  expect(indices({ ...floats, tolerance: 0 })).toEqual([1, 2, 3, 4, 5]);
});

test.each([
  [{ ...good, version: 2, later: 1 }, "'version' is 2"],
  [{ ...good, blocks: [1] }, "'blocks' is unknown"],
  [{ ...good, cpu: "gfx1100" }, "'cpu' is gfx1100, but the object is for gfx900"],
  [{ ...good, kernel: "main" }, "'kernel' must be one of the object's kernels: k"],
  [{ ...good, block: [16, 16] }, "'block' has 256 work-items, but 'k' allows 128"],
  [{ ...good, block: undefined }, "'block' must be a list"],
  [{ ...good, grid: [1, 0] }, "'grid[1]' must be a whole number"],
  [{ ...good, grid: [2 ** 31] }, "'grid' makes 2147483648 waves"],
  [{ ...good, lds: 65536 }, "brings LDS to"],
  [{ ...good, args: args.slice(1) }, "'args' has 2 entries, but 'k' takes 3"],
  [withArgument(0, { u64: 0 }), "'args[0]' does not fit the kernel's argument 'out', which takes a buffer"],
  [withArgument(1, { buffer: 1 }), "'args[1]' does not fit"],
  [withArgument(1, { i64: 1 }), "'args[1]' has 8 bytes, but the kernel's argument 'n' has 4"],
  [withArgument(1, { i32: 2 ** 32 }), "'args[1].i32' does not fit i32"],
  [withArgument(1, { i32: 0.5 }), "'args[1].i32' must be a whole number"],
  [withArgument(1, 7), "'args[1]' must be an object"],
  [withArgument(2, { local: 65536 }), "'args[2].local' brings LDS to 65552 bytes"],
  [withArgument(0, { buffer: [1] }), "'args[0].type' is needed"],
  [withArgument(0, { buffer: "AAA=", type: "f32" }), "'args[0].buffer' has 2 bytes"],
  [withArgument(0, { buffer: "?" }), "'args[0].buffer' is not valid base64"],
  [withArgument(0, { buffer: 4, type: "i32", expect: [1] }), "'args[0].expect' has 1 elements"],
])("a launch that does not fit names the field (%#)", (launch, message) => {
  expect(() => run(object, launch, { launchName: "a.json" })).toThrow(/^a.json: error: field/);
  expect(() => run(object, launch)).toThrow(message);
});

test("any JSON in any field runs or is refused with a diagnostic", () => {
  const place = fc.constantFrom(
    ...["cpu", "kernel", "block", "args", "lds", "version"].map((name) => (value) => ({ ...good, [name]: value })),
    ...["buffer", "type", "expect", "tolerance"].map(
      (name) => (value) => withArgument(0, { ...args[0], [name]: value }),
    ),
    ...["i32", "f32", "bool", "bytes", "local"].map((name) => (value) => withArgument(1, { [name]: value })),
  );
  fc.assert(
    fc.property(place, fc.jsonValue({ maxDepth: 2 }), (launchWith, value) => {
      try {
        return run(object, launchWith(value)).args.length === 3;
      } catch (error) {
        return error instanceof WavesmithError;
      }
    }),
  );
});
