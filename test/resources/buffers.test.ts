import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, run } from "../../src/index.ts";

const PROCESSORS = ["gfx700", "gfx803", "gfx90a", "gfx1030", "gfx1100", "gfx1200"];
const LANES = 4;
const BYTES = 256;

/** A raw descriptor with bounds checks. The format's bits differ between generations. */
const flagsOf = (cpu: string) => (cpu.length === 7 ? 0x31016000 : 0x27000);

/** Runs `body` in a few lanes. `%buffer` describes 256 bytes that count up from 0, and `%fat` points at them. */
function runOnBuffer(cpu: string, body: string, options = {}) {
  const source = `define amdgpu_kernel void @k(ptr addrspace(1) %memory) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p1(ptr addrspace(1) %memory, i16 0, i32 ${BYTES}, i32 ${flagsOf(cpu)})
  %fat = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
${body}
  ret void
}`;
  const settings = { triple: "amdgcn-amd-amdhsa", cpu, verify: true, ...options };
  const object = compile(source, { ...settings, output: "obj" }).code;
  const { bytes } = run(object, { block: [LANES], args: [{ buffer: counting() }] }).args[0];
  return { bytes: bytes as Uint8Array, assembly: compile(source, { ...settings, output: "asm" }).code };
}

const counting = () => Uint8Array.from({ length: BYTES }, (_, index) => index);
const wordsOf = (bytes: Uint8Array) => new Uint32Array(bytes.slice().buffer);

const load = (name: string, type: string, offset: string | number, policy = 0) =>
  `${name} = call ${type} @llvm.amdgcn.raw.ptr.buffer.load.${suffix(type)}(ptr addrspace(8) %buffer, i32 ${offset}, i32 0, i32 ${policy})`;
const store = (name: string, type: string, offset: string | number) =>
  `call void @llvm.amdgcn.raw.ptr.buffer.store.${suffix(type)}(${type} ${name}, ptr addrspace(8) %buffer, i32 ${offset}, i32 0, i32 0)`;
const suffix = (type: string) => type.replace(/<(\d+) x (\w+)>/, "v$1$2");

const SIZES = { i8: 1, i16: 2, "<3 x i16>": 6, "<7 x i8>": 7, i64: 8, "<3 x i32>": 12, "<6 x i32>": 24 };

test.each(PROCESSORS)("%s copies values of any size through a descriptor", (cpu) => {
  for (const [type, size] of Object.entries(SIZES)) {
    const { bytes } = runOnBuffer(
      cpu,
      `%from = mul i32 %lane, 32
      %to = add i32 %from, 128
      ${load("%value", type, "%from")}
      ${store("%value", type, "%to")}`,
    );
    const expected = counting();
    for (let lane = 0; lane < LANES; lane++) expected.copyWithin(128 + 32 * lane, 32 * lane, 32 * lane + size);
    expect(bytes, type).toEqual(expected);
  }
});

test.each(PROCESSORS)("%s extends a narrow load in the load itself", (cpu) => {
  const body = `${load("%byte", "i8", 200)}\n%word = sext i8 %byte to i32\n${store("%word", "i32", 0)}`;
  const { bytes, assembly } = runOnBuffer(cpu, body);
  expect(wordsOf(bytes)[0] | 0).toBe(200 - 256);
  expect(assembly).toMatch(/buffer_load_(sbyte|i8)/);
});

test.each(PROCESSORS)("%s swaps only where the comparand matches", (cpu) => {
  const { bytes } = runOnBuffer(
    cpu,
    `%at = shl i32 %lane, 2
    %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 77, i32 u0x07060504, ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
    %to = add i32 %at, 16
    ${store("%old", "i32", "%to")}`,
  );
  const before = [...wordsOf(counting()).slice(0, LANES)];
  expect([...wordsOf(bytes).slice(0, 8)]).toEqual([...before.with(1, 77), ...before]);
});

test.each(PROCESSORS)("%s repeats an atomic for each lane's scalar offset", (cpu) => {
  const { bytes, assembly } = runOnBuffer(
    cpu,
    `%at = shl i32 %lane, 2
    %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %lane, ptr addrspace(8) %buffer, i32 0, i32 %at, i32 0)
    %to = add i32 %at, 16
    ${store("%old", "i32", "%to")}`,
  );
  const before = [...wordsOf(counting()).slice(0, LANES)];
  expect([...wordsOf(bytes).slice(0, 8)]).toEqual([...before.map((word, lane) => word + lane), ...before]);
  expect(assembly).toContain("v_readfirstlane_b32");
});

test.each(PROCESSORS)("%s reads a scalar buffer at uniform and at divergent offsets", (cpu) => {
  const { bytes, assembly } = runOnBuffer(
    cpu,
    `%bits = ptrtoint ptr addrspace(8) %buffer to i128
    %words = bitcast i128 %bits to <4 x i32>
    %at = shl i32 %lane, 2
    %far = add i32 %at, 128
    %same = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %words, i32 64, i32 0)
    %own = call <8 x i32> @llvm.amdgcn.s.buffer.load.v8i32(<4 x i32> %words, i32 %far, i32 0)
    %last = extractelement <8 x i32> %own, i32 7
    %sum = xor i32 %same, %last
    ${store("%sum", "i32", "%at")}`,
  );
  const before = wordsOf(counting());
  expect([...wordsOf(bytes).slice(0, LANES)]).toEqual(
    [0, 1, 2, 3].map((lane) => (before[16] ^ before[39 + lane]) >>> 0),
  );
  expect(assembly).toMatch(/s_buffer_load_(dword|b32) /);
});

test.each(PROCESSORS)("%s walks a fat pointer through a loop with a scalar descriptor", (cpu) => {
  const { bytes, assembly } = runOnBuffer(
    cpu,
    `%start = getelementptr i32, ptr addrspace(7) %fat, i32 %lane
    br label %loop
  loop:
    %p = phi ptr addrspace(7) [ %start, %entry ], [ %next, %loop ]
    %turn = phi i32 [ 0, %entry ], [ %turns, %loop ]
    %value = load i32, ptr addrspace(7) %p
    %far = getelementptr i8, ptr addrspace(7) %p, i32 128
    store i32 %value, ptr addrspace(7) %far
    %old = atomicrmw add ptr addrspace(7) %p, i32 1 monotonic
    %next = getelementptr i32, ptr addrspace(7) %p, i32 ${LANES}
    %turns = add i32 %turn, 1
    %more = icmp ult i32 %turns, 3
    br i1 %more, label %loop, label %done
  done:`,
  );
  const expected = wordsOf(counting());
  expected.copyWithin(32, 0, 3 * LANES);
  for (let index = 0; index < 3 * LANES; index++) expected[index]++;
  expect(wordsOf(bytes)).toEqual(expected);
  expect(assembly).not.toContain("v_readfirstlane_b32");
});

test("neighbouring dwords are moved together", () => {
  const body = [0, 2, 1, 3].map((n) => load(`%v${n}`, "i32", 4 * n)).join("\n");
  const { assembly } = runOnBuffer(
    "gfx1030",
    `${body}\n${[3, 0, 1].map((n, at) => store(`%v${n}`, "i32", 64 + 4 * at)).join("\n")}\n${store("%v2", "i32", 96)}`,
  );
  expect(assembly.match(/buffer_\w+/g)?.filter((name) => /load|store/.test(name))).toEqual([
    "buffer_load_dwordx4",
    "buffer_store_dwordx3",
    "buffer_store_dword",
  ]);
});

test("merging keeps the order of loads and stores that overlap", () => {
  const step = fc.record({ isLoad: fc.boolean(), at: fc.nat(7), source: fc.nat(), dwords: fc.constantFrom(1, 1, 2) });
  const property = fc.property(fc.array(step, { minLength: 4, maxLength: 14 }), (steps) => {
    const expected = wordsOf(counting());
    const values: { name: string; type: string; words: Uint32Array }[] = [];
    const lines = steps.map(({ isLoad, at, source, dwords }, index) => {
      if (isLoad || values.length === 0) {
        const type = dwords === 1 ? "i32" : "<2 x i32>";
        values.push({ name: `%v${index}`, type, words: expected.slice(at, at + dwords) });
        return load(`%v${index}`, type, 4 * at);
      }
      const { name, type, words } = values[source % values.length];
      expected.set(words, at);
      return store(name, type, 4 * at);
    });
    expect(wordsOf(runOnBuffer("gfx1100", lines.join("\n")).bytes)).toEqual(expected);
  });
  fc.assert(property, { numRuns: 40 });
});

test.each([false, true])("a load with a status starts from zeros (global-isel: %s)", (globalIsel) => {
  const source = `define amdgpu_ps float @f(<4 x i32> inreg %buffer) {
    %pair = call { float, i32 } @llvm.amdgcn.raw.buffer.load.sl_f32i32s(<4 x i32> %buffer, i32 8, i32 0, i32 0)
    %status = extractvalue { float, i32 } %pair, 1
    %result = bitcast i32 %status to float
    ret float %result
  }`;
  const { code } = compile(source, { triple: "amdgcn--", cpu: "gfx900", globalIsel, verify: true, output: "asm" });
  expect(code).toMatch(/v_mov_b32_e32 v0, 0\s+v_mov_b32_e32 v1, (v0|0)\s+buffer_load_dword v\[0:1\], off, .* tfe/);
});

test.each([
  ["gfx900", "float", "fadd.f32", "buffer_atomic_add_f32 with a result is not supported on gfx900"],
  ["gfx908", "float", "fadd.f32", "buffer_atomic_add_f32 with a result is not supported on gfx908"],
  ["gfx90a", "<2 x bfloat>", "fadd.v2bf16", "buffer_atomic_pk_add_bf16 with a result is not supported on gfx90a"],
])("%s refuses an atomic sum of %s", (cpu, type, name, message) => {
  const source = `define amdgpu_ps ${type} @f(<4 x i32> inreg %buffer, ${type} %x) {
    %old = call ${type} @llvm.amdgcn.raw.buffer.atomic.${name}(${type} %x, <4 x i32> %buffer, i32 0, i32 0, i32 0)
    ret ${type} %old
  }`;
  expect(() => compile(source, { triple: "amdgcn--", cpu })).toThrow(message);
});
