/**
 * Small kernels that reach each family of instructions, with their results computed in plain JavaScript.
 *
 * A body runs on 128 work-items. It reads the words `%x`, `%y` and `%z` of work-item `%id`, and defines the word `%r`.
 * `%xf` is `%x` as a float, `%xd` as the high word of a double, `%xh` as a half and `%xp` as two. `%mem` is a buffer of
 * 128 words that starts as all the `%z`, and `%wide` has room for 128 pairs. A float result is `%rf`, `%rd` or `%rh`.
 */
import type { Target } from "../../src/isa/target.ts";

export const ITEMS = 128;

export interface Inputs {
  readonly x: Int32Array;
  readonly y: Int32Array;
  readonly z: Int32Array;
  readonly waveSize: number;
}

export interface FamilyKernel {
  readonly name: string;
  readonly body: string;
  /** A mnemonic that the code must have on some processor, so that the kernel tests what it claims to. */
  readonly uses: RegExp;
  readonly needs?: (target: Target) => boolean;
  /** For a float result, the value; otherwise the word. */
  expect(id: number, inputs: Inputs): number;
}

const view = new DataView(new ArrayBuffer(8));

export function float(word: number): number {
  view.setInt32(0, word);
  return view.getFloat32(0);
}

export function double(high: number, low: number): number {
  view.setInt32(0, high);
  view.setInt32(4, low);
  return view.getFloat64(0);
}

export function half(word: number): number {
  const [exponent, fraction] = [(word >> 10) & 31, word & 1023];
  const magnitude =
    exponent === 31
      ? fraction
        ? NaN
        : Infinity
      : (fraction + (exponent ? 1024 : 0)) * 2 ** (Math.max(exponent, 1) - 25);
  return word & 0x8000 ? -magnitude : magnitude;
}

/** Adding and subtracting a large number makes the host round, ties to even. */
function toHalf(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const large = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(value))), -14) + 42);
  const magnitude = Math.abs(value) + large - large;
  return Math.sign(value) * (magnitude > 65504 ? Infinity : magnitude);
}

const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
const sum = (count: number, term: (i: number) => number): number =>
  range(count).reduce((total, i) => total + term(i), 0);
const wide = (high: number, low: number): bigint => (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
const folded = (value: bigint): number => Number(BigInt.asIntN(32, value ^ (value >> 32n)));
const byte = (word: number, index: number): number => (word >>> (8 * index)) & 255;
const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const since = (generation: number) => (target: Target) => target.generation >= generation;

/** A kernel whose work-items do not depend on each other. */
function each(
  name: string,
  uses: RegExp,
  body: string,
  compute: (x: number, y: number, z: number) => number,
  needs?: FamilyKernel["needs"],
): FamilyKernel {
  return { name, uses, body, needs, expect: (id, { x, y, z }) => compute(x[id], y[id], z[id]) };
}

const WIDE = `%a = bitcast double %xd to i64
  %b = bitcast double %yd to i64`;
const FOLD = `%wh = lshr i64 %w, 32
  %wx = xor i64 %w, %wh
  %r = trunc i64 %wx to i32`;
const SCALARS = `%sx = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %sy = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %y)`;
const SHORTS = `%a = bitcast i32 %x to <2 x i16>
  %b = bitcast i32 %y to <2 x i16>`;

const integers: FamilyKernel[] = [
  each("divide", /v_mul_hi_u32/, "%d = or i32 %y, 1\n %r = udiv i32 %x, %d", (x, y) =>
    Math.floor((x >>> 0) / ((y | 1) >>> 0)),
  ),
  each(
    "divide64",
    /v_subb|v_sub_co_ci/,
    `${WIDE}\n %s = lshr i64 %b, 29\n %d = or i64 %s, 1\n %w = udiv i64 %a, %d\n ${FOLD}`,
    (x, y, z) => folded(wide(x, z) / ((wide(y, z) >> 29n) | 1n)),
  ),
  each("multiply64", /v_mad_u64_u32/, `${WIDE}\n %w = mul i64 %a, %b\n ${FOLD}`, (x, y, z) =>
    folded(wide(x, z) * wide(y, z)),
  ),
  each("shift64", /v_ashrrev_i64/, `${WIDE}\n %n = and i64 %b, 63\n %w = ashr i64 %a, %n\n ${FOLD}`, (x, _, z) =>
    folded(BigInt.asIntN(64, wide(x, z)) >> BigInt(z & 63)),
  ),
  each("rotate", /v_alignbit/, "%r = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 %z)", (x, y, z) =>
    Number(BigInt.asIntN(32, wide(x, y) >> BigInt(z & 31))),
  ),
  each("swap_bytes", /v_perm_b32/, "%r = call i32 @llvm.bswap.i32(i32 %x)", (x) =>
    sum(4, (i) => byte(x, i) << (24 - 8 * i)),
  ),
  each(
    "count_bits",
    /v_bcnt/,
    "%a = call i32 @llvm.ctpop.i32(i32 %x)\n %b = call i32 @llvm.ctlz.i32(i32 %y, i1 0)\n %r = mul i32 %a, %b",
    (x, y) => sum(32, (i) => (x >>> i) & 1) * Math.clz32(y),
  ),
  each("saturate", /clamp/, "%r = call i32 @llvm.sadd.sat.i32(i32 %x, i32 %y)", (x, y) =>
    clamp(x + y, -(2 ** 31), 2 ** 31 - 1),
  ),
  each(
    "sdwa",
    /_sdwa/,
    "%a = ashr i32 %x, 16\n %s = lshr i32 %y, 8\n %b = and i32 %s, 255\n %r = mul i32 %a, %b",
    (x, y) => (x >> 16) * byte(y, 1),
  ),
  each(
    "packed_shorts",
    /v_pk_sub_u16/,
    `${SHORTS}\n %c = call <2 x i16> @llvm.usub.sat.v2i16(<2 x i16> %a, <2 x i16> %b)\n %r = bitcast <2 x i16> %c to i32`,
    (x, y) => Math.max((x & 0xffff) - (y & 0xffff), 0) | (Math.max((x >>> 16) - (y >>> 16), 0) << 16),
  ),
  each(
    "bytes",
    /v_mul_lo_u16/,
    "%a = bitcast i32 %x to <4 x i8>\n %b = bitcast i32 %y to <4 x i8>\n %c = mul <4 x i8> %a, %b\n %r = bitcast <4 x i8> %c to i32",
    (x, y) => sum(4, (i) => ((byte(x, i) * byte(y, i)) & 255) << (8 * i)),
  ),
  each(
    "dot",
    /v_dot4_u32_u8/,
    "%r = call i32 @llvm.amdgcn.udot4(i32 %x, i32 %y, i32 %z, i1 0)",
    (x, y, z) => z + sum(4, (i) => byte(x, i) * byte(y, i)),
    (target) => target.hasMfma || target.hasRayIntersection,
  ),
  {
    name: "scalar",
    uses: /s_mul_hi_u32/,
    body: `${SCALARS}\n %a = zext i32 %sx to i64\n %b = sext i32 %sy to i64\n %p = mul i64 %a, %b\n %w = call i64 @llvm.bitreverse.i64(i64 %p)\n ${FOLD}`,
    expect(id, { x, y, waveSize }) {
      const product = BigInt(x[id & -waveSize] >>> 0) * BigInt(y[id & -waveSize]);
      return folded(BigInt(`0b${[...BigInt.asUintN(64, product).toString(2).padStart(64, "0")].reverse().join("")}`));
    },
  },
];

const floats: FamilyKernel[] = [
  each("divide_f32", /v_div_fmas_f32/, "%rf = fdiv float %xf, %yf", (x, y) => Math.fround(float(x) / float(y))),
  // GFX6's `v_div_scale_f64` has no usable flag, and the workaround fails where scaling changes nothing.
  each(
    "divide_f64",
    /v_div_fmas_f64/,
    "%rd = fdiv double %xd, %yd",
    (x, y, z) => double(x, z) / double(y, z),
    since(7),
  ),
  each("root_f32", /v_sqrt_f32/, "%rf = call float @llvm.sqrt.f32(float %xf)", (x) => Math.fround(Math.sqrt(float(x)))),
  each("root_f64", /v_rsq_f64/, "%rd = call double @llvm.sqrt.f64(double %xd)", (x, _, z) => Math.sqrt(double(x, z))),
  each(
    "product_error",
    /v_fma_f32/,
    "%p = fmul float %xf, %yf\n %n = fneg float %p\n %rf = call float @llvm.fma.f32(float %xf, float %yf, float %n)",
    (x, y) => Math.fround(float(x) * float(y) - Math.fround(float(x) * float(y))),
  ),
  each(
    "modifiers",
    /-\|v/,
    "%a = call float @llvm.fabs.f32(float %xf)\n %n = fneg float %a\n %rf = fmul float %n, %yf",
    (x, y) => Math.fround(-Math.abs(float(x)) * float(y)),
  ),
  each("minimum", /v_min/, "%rf = call float @llvm.minimum.f32(float %xf, float %yf)", (x, y) =>
    Math.min(float(x), float(y)),
  ),
  each(
    "classify",
    /v_cmp_class/,
    "%c = call i1 @llvm.is.fpclass.f32(float %xf, i32 153)\n %r = zext i1 %c to i32",
    (x) => {
      const [magnitude, isNormal] = [x & 0x7fffffff, Math.abs(float(x)) >= 2 ** -126];
      return Number(
        magnitude > 0x7f800000
          ? magnitude < 0x7fc00000
          : magnitude > 0 && (!isNormal || (x < 0 && magnitude < 0x7f800000)),
      );
    },
  ),
  each("to_integer", /v_cvt_i32_f32/, "%r = call i32 @llvm.fptosi.sat.i32.f32(float %xf)", (x) =>
    clamp(Math.trunc(float(x)), -(2 ** 31), 2 ** 31 - 1),
  ),
  each("from_wide", /v_ldexp_f64/, `${WIDE}\n %rd = sitofp i64 %a to double`, (x, _, z) =>
    Number(BigInt.asIntN(64, wide(x, z))),
  ),
  each("narrow", /v_cvt_f16_f32/, "%rh = fptrunc float %xf to half", (x) => toHalf(float(x))),
  each(
    "half",
    /v_add_f16/,
    "%p = fmul half %xh, %yh\n %rh = fadd half %p, %zh",
    (x, y, z) => toHalf(toHalf(half(x) * half(y)) + half(z)),
    since(8),
  ),
  each(
    "packed_halves",
    /v_pk_mul_f16.*op_sel/,
    `%s = shufflevector <2 x half> %yp, <2 x half> poison, <2 x i32> <i32 1, i32 0>
    %p = fmul <2 x half> %xp, %s
    %a = extractelement <2 x half> %p, i32 0
    %b = extractelement <2 x half> %p, i32 1
    %rh = fsub half %a, %b`,
    (x, y) => toHalf(toHalf(half(x) * half(y >> 16)) - toHalf(half(x >> 16) * half(y))),
    since(8),
  ),
  each(
    "mixed",
    /v_fma_mix_f32/,
    "%h = extractelement <2 x half> %xp, i32 1\n %a = fpext half %h to float\n %b = fpext half %yh to float\n %rf = call float @llvm.fma.f32(float %a, float %b, float %zf)",
    (x, y, z) => Math.fround(half(x >> 16) * half(y) + float(z)),
  ),
  each(
    "packed_floats",
    /v_pk_mul_f32/,
    `%w = bitcast double %xd to <2 x float>
    %v = bitcast double %yd to <2 x float>
    %s = shufflevector <2 x float> %v, <2 x float> poison, <2 x i32> <i32 1, i32 0>
    %p = fmul <2 x float> %w, %s
    %a = extractelement <2 x float> %p, i32 0
    %b = extractelement <2 x float> %p, i32 1
    %rf = fsub float %a, %b`,
    (x, y, z) => Math.fround(Math.fround(float(z) * float(y)) - Math.fround(float(x) * float(z))),
  ),
  each(
    "dual",
    /v_dual/,
    "%a = fmul float %xf, %yf\n %b = fadd float %yf, %zf\n %c = fsub float %a, %zf\n %d = fmul float %b, %xf\n %rf = fadd float %c, %d",
    (x, y, z) => {
      const [round, a, b, c] = [Math.fround, float(x), float(y), float(z)];
      return round(round(round(a * b) - c) + round(round(b + c) * a));
    },
  ),
];

const BARRIER = `fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire`;
const OWN_LDS = `%own = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store i32 %x, ptr addrspace(3) %own
  ${BARRIER}
  %n = and i32 %y, 127
  %other = getelementptr i32, ptr addrspace(3) @shared, i32 %n`;
const STACK = `%stack = alloca [40 x i32], addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %stack, i8 1, i32 160, i1 1)
  %i = and i32 %x, 3
  %slot = getelementptr i32, ptr addrspace(5) %stack, i32 %i
  store volatile i32 %z, ptr addrspace(5) %slot`;

/** Every work-item applies `operation` to one of four words, and then reads one of them. */
function atomic(space: 1 | 3, operation: string, apply: (old: number, value: number) => number): FamilyKernel {
  const base = `ptr addrspace(${space}) ${space === 1 ? "%mem" : "@shared"}`;
  return {
    name: `atomic_${operation}_${space}`,
    uses: space === 1 ? /global_atomic/ : /ds_(add|sub|m|xor|or|inc)/,
    body: `%own = getelementptr i32, ${base}, i32 %id
      store i32 %z, ptr addrspace(${space}) %own
      ${BARRIER}
      %n = and i32 %y, 3
      %p = getelementptr i32, ${base}, i32 %n
      %old = atomicrmw ${operation} ptr addrspace(${space}) %p, i32 ${operation === "uinc_wrap" ? 6 : "%x"} syncscope("agent") monotonic
      ${BARRIER}
      %r = load i32, ptr addrspace(${space}) %p`,
    expect: (id, { x, y, z }) =>
      range(ITEMS).reduce((old, i) => ((y[i] ^ y[id]) & 3 ? old : apply(old, x[i]) | 0), z[y[id] & 3]),
  };
}

const ATOMICS: Record<string, (old: number, value: number) => number> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  xor: (a, b) => a ^ b,
  min: Math.min,
  umax: (a, b) => Math.max(a >>> 0, b >>> 0),
  uinc_wrap: (old) => (old >>> 0 >= 6 ? 0 : old + 1),
};

/** A descriptor of `%mem`. `FORMAT` is eight-bit unsigned normalized RGBA, in the processor's spelling. */
const descriptor = (stride: number, records: string): string =>
  `%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p1(ptr addrspace(1) %mem, i16 ${stride}, i32 ${records}, i32 ${stride ? "STRUCT" : "RAW"})`;

const memory: FamilyKernel[] = [
  {
    name: "lds",
    uses: /s_barrier/,
    body: `${OWN_LDS}\n %r = load i32, ptr addrspace(3) %other`,
    expect: (id, { x, y }) => x[y[id] & 127],
  },
  each(
    "scratch",
    /scratch_load/,
    `${STACK}\n %j = and i32 %y, 15\n %p = getelementptr i8, ptr addrspace(5) %stack, i32 %j\n %b = load volatile i8, ptr addrspace(5) %p\n %r = sext i8 %b to i32`,
    (x, y, z) => ((y & 15) >> 2 === (x & 3) ? (byte(z, y & 3) << 24) >> 24 : 1),
  ),
  {
    name: "apertures",
    uses: /flat_load/,
    needs: (target) => target.hasFlat,
    body: `${STACK}\n ${OWN_LDS}
      %global = getelementptr i32, ptr addrspace(1) %mem, i32 %n
      %a = addrspacecast ptr addrspace(5) %slot to ptr
      %b = addrspacecast ptr addrspace(3) %other to ptr
      %c = addrspacecast ptr addrspace(1) %global to ptr
      %first = icmp slt i32 %x, 0
      %second = trunc i32 %id to i1
      %d = select i1 %second, ptr %b, ptr %c
      %p = select i1 %first, ptr %a, ptr %d
      %r = load volatile i32, ptr %p`,
    expect: (id, { x, y, z }) => (x[id] < 0 ? z[id] : (id & 1 ? x : z)[y[id] & 127]),
  },
  ...Object.entries(ATOMICS).flatMap(([name, apply]) => [atomic(1, name, apply), atomic(3, name, apply)]),
  ...([1, 3] as const).map((space) =>
    each(
      `compare_swap_${space}`,
      /cmpsw|cmpst/,
      `%p = getelementptr i64, ptr addrspace(${space}) ${space === 1 ? "%wide" : "@shared"}, i32 %id
      ${WIDE}
      store volatile i64 %a, ptr addrspace(${space}) %p
      %odd = trunc i32 %y to i1
      %guess = select i1 %odd, i64 %a, i64 7
      %pair = cmpxchg ptr addrspace(${space}) %p, i64 %guess, i64 %b monotonic monotonic
      %old = extractvalue { i64, i1 } %pair, 0
      %now = load volatile i64, ptr addrspace(${space}) %p
      %w = add i64 %old, %now
      ${FOLD}`,
      (x, y, z) => folded(BigInt.asUintN(64, wide(x, z) + wide(y & 1 ? y : x, z))),
    ),
  ),
  {
    name: "range_check",
    uses: /buffer_load/,
    body: `${descriptor(0, "200")}\n %o = and i32 %x, 508\n %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %rsrc, i32 %o, i32 0, i32 0)`,
    expect: (id, { x, z }) => ((x[id] & 508) < 200 ? z[(x[id] & 508) >> 2] : 0),
  },
  {
    name: "buffer_format",
    uses: /buffer_load_format/,
    body: `${descriptor(4, "RECORDS")}\n %i = and i32 %x, 127
      %v = call <4 x float> @llvm.amdgcn.struct.ptr.buffer.load.format.v4f32(ptr addrspace(8) %rsrc, i32 %i, i32 0, i32 0, i32 0)
      %rf = extractelement <4 x float> %v, i32 2`,
    expect: (id, { x, z }) => ((x[id] & 127) < 100 ? Math.fround(byte(z[x[id] & 127], 2) / 255) : 0),
  },
  each(
    "typed_store",
    /tbuffer_store/,
    `${descriptor(0, "512")}\n %o = shl i32 %id, 2
    %v = bitcast double %xd to <2 x float>
    %w = shufflevector <2 x float> %v, <2 x float> poison, <4 x i32> <i32 0, i32 1, i32 1, i32 0>
    call void @llvm.amdgcn.raw.ptr.tbuffer.store.v4f32(<4 x float> %w, ptr addrspace(8) %rsrc, i32 %o, i32 0, i32 FORMAT, i32 0)
    ${BARRIER}
    %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %rsrc, i32 %o, i32 0, i32 0)`,
    (x, _, z) => sum(4, (i) => Math.round(clamp(float(i % 3 ? x : z) || 0, 0, 1) * 255) << (8 * i)),
  ),
  each(
    "constant_table",
    /s_getpc/,
    "%i = and i32 %x, 3\n %p = getelementptr i32, ptr addrspace(4) @primes, i32 %i\n %r = load i32, ptr addrspace(4) %p",
    (x) => [2, 3, 5, 7][x & 3],
  ),
];

const fibonacci = (n: number): number => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

const control: FamilyKernel[] = [
  each("recursion", /s_swappc/, "%n = and i32 %x, 7\n %r = call i32 @fibonacci(i32 %n)", (x) => fibonacci(x & 7)),
  each(
    "indirect_call",
    /s_swappc/,
    "%c = icmp slt i32 %y, 0\n %f = select i1 %c, ptr @fibonacci, ptr @triple\n %n = and i32 %x, 7\n %r = call i32 %f(i32 %n)",
    (x, y) => (y < 0 ? fibonacci(x & 7) : 3 * (x & 7)),
  ),
  {
    name: "register_index",
    uses: /movrel|gpr_idx/,
    body: `${SCALARS}\n %i = and i32 %sx, 31\n %j = and i32 %sy, 31\n %p = getelementptr i32, ptr addrspace(1) %mem, i32 %low
      %v = load volatile <32 x i32>, ptr addrspace(1) %p, align 4
      %w = insertelement <32 x i32> %v, i32 %x, i32 %i
      %a = extractelement <32 x i32> %w, i32 %j
      %b = extractelement <32 x i32> %w, i32 5
      %r = add i32 %a, %b`,
    expect(id, { x, y, z, waveSize }) {
      const element = (i: number): number => (i === (x[id & -waveSize] & 31) ? x[id] : z[(id & 63) + i]);
      return element(y[id & -waveSize] & 31) + element(5);
    },
  },
];

/** `origin` gives the work-item to read, or a negative number to keep `%y`. */
function shuffle(
  name: string,
  uses: RegExp,
  call: string,
  needs: FamilyKernel["needs"],
  origin: (id: number, inputs: Inputs) => number,
): FamilyKernel {
  return {
    name,
    uses,
    needs,
    body: `%r = call i32 @llvm.amdgcn.${call}`,
    expect: (id, inputs) => inputs.x[origin(id, inputs)] ?? inputs.y[id],
  };
}

const dpp = (
  name: string,
  control: number,
  rows: number,
  needs: FamilyKernel["needs"],
  origin: (id: number) => number,
): FamilyKernel =>
  shuffle(name, /_dpp/, `update.dpp.i32(i32 %y, i32 %x, i32 ${control}, i32 ${rows}, i32 15, i1 0)`, needs, origin);
const gcnDpp = (target: Target): boolean => target.hasDpp && !target.hasDpp8;

const lanes: FamilyKernel[] = [
  dpp("quad_perm", 0x1b, 15, since(8), (id) => id ^ 3),
  dpp("row_shr", 0x113, 15, since(8), (id) => (id % 16 >= 3 ? id - 3 : -1)),
  dpp("row_mirror", 0x140, 5, since(8), (id) => (id & 16 ? -1 : id ^ 15)),
  dpp("wave_shl", 0x130, 15, gcnDpp, (id) => (id % 64 < 63 ? id + 1 : -1)),
  dpp("row_bcast", 0x142, 10, gcnDpp, (id) => (id & 16 ? (id & ~15) - 1 : -1)),
  dpp("row_xmask", 0x165, 15, since(10), (id) => id ^ 5),
  shuffle("dpp8", /dpp8/, `mov.dpp8.i32(i32 %x, i32 ${0o01234567})`, since(10), (id) => id ^ 7),
  shuffle(
    "permlanex16",
    /permlanex16/,
    `permlanex16.i32(i32 %y, i32 %x, i32 ${0x67452301}, i32 ${0xefcdab89 | 0}, i1 0, i1 0)`,
    since(10),
    (id) => id ^ 17,
  ),
  shuffle("swizzle", /ds_swizzle/, `ds.swizzle(i32 %x, i32 ${(9 << 10) | 31})`, undefined, (id) => id ^ 9),
  shuffle(
    "read_lane",
    /v_readlane/,
    "readlane.i32(i32 %x, i32 21)",
    undefined,
    (id, { waveSize }) => (id & -waveSize) + 21,
  ),
  {
    name: "permute",
    uses: /ds_permute/,
    needs: since(8),
    body: `%n = xor i32 %id, 6\n %to = shl i32 %n, 2\n %a = call i32 @llvm.amdgcn.ds.permute(i32 %to, i32 %x)
      %own = and i32 %id, 96\n %pick = and i32 %y, 31\n %m = or i32 %own, %pick\n %from = shl i32 %m, 2
      %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %from, i32 %a)`,
    expect: (id, { x, y }) => x[((id & 96) | (y[id] & 31)) ^ 6],
  },
  {
    name: "ballot",
    uses: /s_bcnt1/,
    body: "%c = icmp slt i32 %x, %y\n %m = call i64 @llvm.amdgcn.ballot.i64(i1 %c)\n %n = call i64 @llvm.ctpop.i64(i64 %m)\n %r = trunc i64 %n to i32",
    expect: (id, { x, y, waveSize }) => sum(waveSize, (i) => Number(x[(id & -waveSize) + i] < y[(id & -waveSize) + i])),
  },
];

/** Small whole numbers, so that sums are exact in any order. */
const SMALL = `%sa = and i32 %x, 15\n %sb = and i32 %y, 15\n %fa = uitofp i32 %sa to float\n %fb = uitofp i32 %sb to float`;

const matrices: FamilyKernel[] = [
  {
    name: "mfma_f32",
    uses: /v_mfma/,
    needs: (target) => target.hasMfma,
    body: `${SMALL}\n %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %fa, float %fb, <4 x float> splat (float 1.0), i32 0, i32 0, i32 0)
      %rf = extractelement <4 x float> %d, i32 3`,
    expect: (id, { x, y }) =>
      1 +
      sum(4, (k) => (x[(id & 64) + 16 * k + 4 * ((id >> 4) & 3) + 3] & 15) * (y[(id & 64) + 16 * k + (id & 15)] & 15)),
  },
  {
    name: "mfma_i8",
    uses: /v_mfma/,
    needs: (target) => target.hasMfma,
    body: `%d = call <4 x i32> @llvm.amdgcn.mfma.i32.4x4x4i8(i32 %x, i32 %y, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
      %r = extractelement <4 x i32> %d, i32 2`,
    expect: (id, { x, y }) =>
      sum(4, (k) => ((x[(id & ~3) + 2] << (24 - 8 * k)) >> 24) * ((y[id] << (24 - 8 * k)) >> 24)),
  },
  {
    name: "wmma",
    uses: /v_wmma/,
    needs: (target) => target.generation === 11 && target.waveSize === 32,
    body: `%n = and i32 %id, 15\n %p = getelementptr <4 x i32>, ptr addrspace(1) %mem, i32 %n\n %q = getelementptr i32, ptr addrspace(1) %p, i32 64
      %a = load <4 x i32>, ptr addrspace(1) %p\n %b = load <4 x i32>, ptr addrspace(1) %q
      %d = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 0, <4 x i32> %a, i1 0, <4 x i32> %b, <8 x i32> zeroinitializer, i1 0)
      %r = extractelement <8 x i32> %d, i32 5`,
    expect: (id, { z }) =>
      sum(
        16,
        (k) => byte(z[4 * (10 + ((id >> 4) & 1)) + (k >> 2)], k & 3) * byte(z[64 + 4 * (id & 15) + (k >> 2)], k & 3),
      ),
  },
];

export const FAMILY_KERNELS: readonly FamilyKernel[] = [
  ...integers,
  ...floats,
  ...memory,
  ...control,
  ...lanes,
  ...matrices,
];
