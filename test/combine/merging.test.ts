import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, run } from "../../src/index.ts";

const triple = "amdgcn-amd-amdhsa";
const mnemonics = (text, cpu, pattern) => compile(text, { triple, cpu, verify: true }).code.match(pattern) ?? [];
const accesses = (text, cpu = "gfx1100") => mnemonics(text, cpu, /(?<=\t)(global|ds|s)_(load|store|read|write)\w+/g);

/** `%p` and `%q` point to each work-item's own part of a buffer, and may be the same. */
const kernel = (body, space = 1) => `
@lds = addrspace(3) global [16384 x i8] poison, align 16
define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [64 x i8], ptr addrspace(${space}) ${space === 1 ? "%a" : "@lds"}, i32 %id
  %q = getelementptr [64 x i8], ptr addrspace(1) %b, i32 %id
  ${body}
  ret void
}`;

const at = (name, base, offset, space = 1) =>
  `%${name} = getelementptr i8, ptr addrspace(${space}) ${base}, i32 ${offset}`;
const copy = (n, type, from, to, space = 1) => `
  ${at(`from${n}`, "%p", from, space)}
  ${at(`to${n}`, "%q", to)}
  %v${n} = load ${type}, ptr addrspace(${space}) %from${n}
  store ${type} %v${n}, ptr addrspace(1) %to${n}`;
const interleaved = (offsets, space) => offsets.map((offset, n) => copy(n, "i32", offset, 4 * n, space)).join("");

test("arguments are one scalar load, and neighbouring words one vector access", () => {
  const text = kernel(interleaved([0, 4, 8, 12]))
    .replace("%a,", "noalias %a,")
    .replace("%b)", "noalias %b)");
  expect(accesses(text)).toEqual(["s_load_b128", "global_load_b128", "global_store_b128"]);
});

test("nothing passes an access that may overlap it", () => {
  expect(accesses(kernel(interleaved([0, 4]))).slice(1)).toEqual(
    ["load", "store", "load", "store"].map((verb) => `global_${verb}_b32`),
  );
});

test.each([
  [[0, 4, 8, 12], "ds_load_b128"],
  [[0, 40], "ds_load_2addr_b32"],
  [[0, 4096], "ds_load_2addr_stride64_b32"],
])("LDS words at %j are one %s", (offsets, mnemonic) => {
  expect(accesses(kernel(interleaved(offsets, 3), 3)).filter((name) => name.startsWith("ds_"))).toEqual([mnemonic]);
});

test("a constant leaves an index only where the sum cannot wrap", () => {
  const load = (sum, address) => `
    %x = load i32, ptr addrspace(1) %q
    %index = ${sum} i32 %x, 5
    %element = ${address} i32, ptr addrspace(1) %a, i32 %index
    %v = load i32, ptr addrspace(1) %element
    store i32 %v, ptr addrspace(1) %q`;
  const folds = (...args) => mnemonics(kernel(load(...args)), "gfx1100", /offset:20/g).length === 1;
  expect([
    folds("add nsw", "getelementptr"),
    folds("add", "getelementptr inbounds"),
    folds("add", "getelementptr"),
  ]).toEqual([true, true, false]);
});

test("any sequence of accesses leaves what it would leave one by one", () => {
  const access = fc.record({
    size: fc.constantFrom(1, 2, 4, 4, 4, 8),
    from: fc.nat(31),
    to: fc.nat(31),
    viaOther: fc.boolean(),
  });
  const cpu = fc.constantFrom("gfx803", "gfx900", "gfx1100", "gfx1200");
  fc.assert(
    fc.property(
      fc.array(access, { minLength: 4, maxLength: 16 }),
      fc.integer({ min: 1, max: 4 }),
      cpu,
      (list, batch, cpu) => {
        const expected = Uint8Array.from({ length: 64 }, (_, index) => index + 1);
        const buffer = expected.slice();
        // The compiler cannot tell that the two pointers are the same.
        const lines = [
          "%zero = load volatile i32, ptr addrspace(1) %q",
          "%same = getelementptr i8, ptr addrspace(1) %p, i32 %zero",
        ];
        for (let start = 0; start < list.length; start += batch) {
          const loaded = list.slice(start, start + batch).map(({ size, from, to, viaOther }, index) => {
            const [n, type, source] = [start + index, `i${8 * size}`, from & -size];
            lines.push(
              at(`from${n}`, "%p", source),
              `%v${n} = load ${type}, ptr addrspace(1) %from${n}, align ${size}`,
            );
            const store = `${at(`to${n}`, viaOther ? "%same" : "%p", to & -size)}\nstore ${type} %v${n}, ptr addrspace(1) %to${n}, align ${size}`;
            return { store, bytes: expected.slice(source, source + size), to: to & -size };
          });
          for (const { store, bytes, to } of loaded) {
            lines.push(store);
            expected.set(bytes, to);
          }
        }
        const { code } = compile(kernel(lines.join("\n")), { triple, cpu, verify: true, output: "obj" });
        expect(run(code, { kernel: "k", block: [1], args: [{ buffer }, { buffer: 64 }] }).args[0].bytes).toEqual(
          expected,
        );
      },
    ),
    { seed: 1, numRuns: 120 },
  );
});
