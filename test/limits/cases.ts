/** Small files that ask for much: just past each limit, where they are refused, and just within, where they must work. */

export interface Case {
  /** The command line, without the input file. `run` takes `launch` too. */
  readonly command: string;
  readonly input: () => string;
  readonly launch?: object;
  /** Absent if the input is within the limits. */
  readonly error?: RegExp;
  /** Too slow for `npm test`. */
  readonly isSlow?: boolean;
}

const LLC = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";
const MC = "mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj";
const OVER = /over the limit of \d+/;

const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");
const nested = (depth: number, open: string, core: string, close: string) =>
  open.repeat(depth) + core + close.repeat(depth);
const kernel = (body: string, attributes = "") =>
  `define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) ${attributes} {\n${body}\nret void\n}\n`;
const loopNest = (depth: number) =>
  kernel(
    `${lines(depth, (i) => `br label %head${i}\nhead${i}:\nstore volatile i32 ${i}, ptr addrspace(1) %p`)}
${lines(depth, (i) => `%c${i} = icmp ult i32 %n, ${i + 1}\nbr i1 %c${i}, label %head${depth - 1 - i}, label %exit${i}\nexit${i}:`)}`,
  );
/** `operation` makes `%y` from `%x` and `%w`. */
const onType = (type: string, operation = `%y = freeze ${type} %x`) =>
  kernel(`%id = call i32 @llvm.amdgcn.workitem.id.x()
%at = getelementptr i32, ptr addrspace(1) %p, i32 %id
%x = load ${type}, ptr addrspace(1) %at
%w = load volatile ${type}, ptr addrspace(1) %at
${operation}
store ${type} %y, ptr addrspace(1) %at`);
const variables = (count: number, contents: string) =>
  lines(count, (i) => `@v${i} = addrspace(1) constant ${contents}`);
const mir = (body: string, fields = "") =>
  `---\nname: f\n${fields}\nbody: |\n  bb.0:\n    ${body}\n    S_ENDPGM 0\n...\n`;

const ir = (input: () => string, error?: RegExp, flags = ""): Case => ({ command: LLC + flags, input, error });
const asm = (input: () => string, error?: RegExp): Case => ({ command: MC, input, error });
const slow = (quick: Case): Case => ({ ...quick, isSlow: true });
const launch = (fields: object, error?: RegExp, body = "", flags = ""): Case => ({
  command: `run -mcpu=gfx900${flags}`,
  input: () => kernel(body),
  launch: { block: [64], args: [{ buffer: 4 }, { i32: 0 }], ...fields },
  error,
});
const forever = (body: string) => `br label %a\na:\n${body}\nbr label %a\nb:`;

export const cases: Record<string, Case> = {
  "an input file that is too long": slow(ir(() => " ".repeat(2 ** 28), OVER)),
  "assembly that is too long": slow(asm(() => " ".repeat(2 ** 28), OVER)),
  "the longest input file": slow(ir(() => " ".repeat(2 ** 28 - 1))),
  "types nested too deeply": ir(() => variables(1, `${nested(300, "{", "i8", "}")} poison`), OVER),
  "named types nested too deeply": ir(
    () => `${lines(50_000, (i) => `%t${i} = type { %t${i + 1} }`)}\n%t50000 = type { i8 }\n${onType("%t0")}`,
    OVER,
  ),
  "types that double": ir(
    () => `%t0 = type {}\n${lines(100, (i) => `%t${i + 1} = type { %t${i}, %t${i} }`)}\n${onType("%t100")}`,
    OVER,
  ),
  "the deepest type": ir(() => onType(nested(250, "[1 x ", "i8", "]"))),
  "metadata nested too deeply": ir(() => `!0 = ${nested(300, "!{", "", "}")}`, OVER),
  "a long chain of metadata": ir(
    () =>
      `${lines(20_000, (i) => `!${i} = !{!${i + 1}}`)}\n!20000 = !{}\n${kernel("%x = load volatile i32, ptr addrspace(1) %p, !tbaa !0, !noalias !0")}`,
  ),
  "a long chain of aliases": slow(
    ir(
      () => `@a0 = addrspace(1) global i8 1\n${lines(20_000, (i) => `@a${i + 1} = alias i8, ptr addrspace(1) @a${i}`)}`,
      /terms/,
      " -filetype=obj",
    ),
  ),
  "too large a constant expression": ir(
    () => `@g = global i8 0\n${variables(1, nested(300, "ptr getelementptr (i8, ", "ptr @g", ", i64 1)"))}`,
    OVER,
  ),
  "too wide an integer": ir(() => onType("i65537"), OVER),
  "too wide an integer for registers": ir(() => onType("i1025"), OVER),
  "the widest integer, shifted": slow(ir(() => onType("i1024", "%y = shl i1024 %x, %w"))),
  "the widest integer, multiplied": slow(ir(() => onType("i1024", "%y = mul i1024 %x, %w"))),
  "the widest integers, divided": slow(ir(() => onType("<32 x i1024>", "%y = sdiv <32 x i1024> %x, %w"))),
  "a number of a million digits": ir(() => variables(1, `i32 ${"9".repeat(1e6)}`), /./),
  "too long a vector": ir(() => onType("<8193 x i32>"), OVER),
  "too long a vector for registers": ir(() => onType("<1025 x i8>"), OVER),
  "too wide a vector for registers": ir(() => onType("<513 x i64>"), OVER),
  "the longest vector, indexed": slow(
    ir(() => onType("<1024 x i8>", "%y = insertelement <1024 x i8> %x, i8 1, i32 %id")),
  ),
  "the longest vector, divided": slow(ir(() => onType("<512 x i64>", "%y = sdiv <512 x i64> %x, %w"))),
  "too large a value": ir(() => onType("[4294967295 x i64]"), OVER),
  "too many members for registers": ir(() => onType("[1025 x i8]"), OVER),
  "the largest value": slow(ir(() => onType("[1024 x <16 x i32>]"))),
  "too many far branches past one place": slow(ir(() => loopNest(17_000), /too many branches/)),
  "too many far branches, and inline assembly": slow(
    ir(
      () => loopNest(17_000).replace("ret void", 'call void asm sideeffect "s_nop 0", ""()\nret void'),
      /too many branches/,
    ),
  ),
  "a function that expands too far": slow(
    ir(
      () =>
        onType(
          "<512 x i64>",
          `${lines(500, (i) => `%y${i} = sdiv <512 x i64> %x, ${i ? `%y${i - 1}` : "%w"}`)}\n%y = freeze <512 x i64> %y499`,
        ),
      OVER,
    ),
  ),
  "many functions that expand": slow(
    ir(() => lines(500, (i) => onType("<64 x i64>", "%y = sdiv <64 x i64> %x, %w").replace("@k", `@k${i}`)), OVER),
  ),
  "too many parameters": ir(() => `declare void @f(${"i8, ".repeat(8192)}i8)`, OVER),
  "the most parameters": slow(
    ir(() => `define void @f(${"i8, ".repeat(8191)}i8) {\ncall void @f(${"i8 1, ".repeat(8191)}i8 1)\nret void\n}`),
  ),
  "too large a value number": ir(() => kernel("%99999999 = add i32 %n, 1"), OVER),
  "the largest value number": ir(() => lines(200, (i) => kernel("%16777215 = add i32 %n, 1").replace("@k", `@k${i}`))),
  "too large a variable": ir(() => variables(1, "[4294967295 x i64] zeroinitializer"), OVER),
  "the largest variable": slow(
    ir(() => variables(1, "[16777216 x i64] zeroinitializer"), undefined, " -filetype=hsaco"),
  ),
  "the largest variable of zeros": ir(
    () => "@v = addrspace(1) global [2147483648 x i64] zeroinitializer",
    undefined,
    " -filetype=hsaco",
  ),
  "large variables in many sections": slow(
    ir(
      () => lines(100, (i) => `@v${i} = constant [16777216 x i64] zeroinitializer, section "s${i}"`),
      OVER,
      " -filetype=obj",
    ),
  ),
  "many long splats": slow(ir(() => variables(5000, "<8192 x i32> splat (i32 7)"), OVER)),
  "a variable with the largest alignment": ir(() => variables(2, "i8 1, align 4294967296"), OVER, " -filetype=obj"),
  "a function with the largest alignment": ir(() => kernel("", "align 4294967296"), OVER, " -filetype=hsaco"),
  "a long copy": ir(() =>
    kernel(
      "call void @llvm.memcpy.inline.p1.p1.i64(ptr addrspace(1) %p, ptr addrspace(1) null, i64 4294967295, i1 true)",
    ),
  ),
  "a large argument by value": ir(
    () =>
      `declare void @f(ptr addrspace(5) byval([1000000000 x i8]))\n${kernel("call void @f(ptr addrspace(5) byval([1000000000 x i8]) null)")}`,
    OVER,
  ),
  "too much scratch": ir(
    () => kernel("%a = alloca [4294967295 x i64], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a"),
    OVER,
  ),
  "too much LDS": ir(
    () => `@t = addrspace(3) global [65540 x i8] poison\n${kernel("store volatile i8 0, ptr addrspace(3) @t")}`,
    /4 more/,
  ),
  "too many registers for a shader's arguments": ir(
    () => "define amdgpu_vs void @f(<140 x float> %x) {\nret void\n}",
    /140 VGPRs, 4 more/,
  ),
  "too many registers for one instruction": ir(
    () => kernel(`%r = call {${Array(3).fill("<32 x i32>")}} asm sideeffect "", "=v,=v,=v"()`),
    /96 VGPRs, 32 more/,
  ),
  "a switch of many cases": slow(
    ir(() =>
      kernel(
        `switch i32 %n, label %z [\n${lines(20_000, (i) => `i32 ${3 * i}, label %c${i}`)}]\n${lines(20_000, (i) => `c${i}: br label %z`)}\nz:\n%r = phi i32 [0, %0]${lines(20_000, (i) => `, [${i}, %c${i}]`)}\nstore i32 %r, ptr addrspace(1) %p`,
      ),
    ),
  ),
  "much inline assembly": ir(
    () => kernel('call void asm sideeffect ".fill 4000000000, 4, 1", ""()'),
    OVER,
    " -filetype=obj",
  ),

  "MIR with a large block number": ir(
    () => mir("S_BRANCH %bb.2000000000\n  bb.2000000000:"),
    undefined,
    " -run-pass=none",
  ),
  "MIR with a large register number": ir(() => mir("%2000000000:vgpr_32 = IMPLICIT_DEF"), undefined, " -run-pass=none"),
  "MIR with too wide a type": ir(() => mir("%0:_(<60000 x s60000>) = G_IMPLICIT_DEF"), /./, " -run-pass=legalizer"),
  "MIR nested too deeply": ir(
    () => mir("", `liveins: ${nested(20_000, "[", "", "]")}`),
    /too deeply/,
    " -run-pass=none",
  ),

  "too large a section": asm(() => ".zero 4000000000", OVER),
  "the largest section": slow(asm(() => ".fill 67108000, 4, 1")),
  "many large sections": slow(asm(() => lines(100, (i) => `.section .s${i}\n.zero 200000000`), OVER)),
  "many aligned sections": slow(asm(() => lines(5000, (i) => `.section .s${i}\n.p2align 24\n.byte 1`), OVER)),
  "too many sections": slow(asm(() => lines(70_000, (i) => `.section .s${i}\n.byte 1`), OVER)),
  "too long an expression": asm(() => `.long ${nested(100_000, "(", "1", ")")}`, /terms/),
  "symbols that double": asm(
    () => `${lines(100, (i) => `a${i} = a${i + 1} + a${i + 1}`)}\na100 = 1\n.long a0`,
    /terms/,
  ),
  "metadata in assembly nested too deeply": asm(
    () => `.amdgpu_metadata\na: ${nested(20_000, "[", "", "]")}\n.end_amdgpu_metadata`,
    /too deeply/,
  ),
  "metadata in assembly nested deeply": asm(
    () => `.amdgpu_metadata\namdhsa.version: ${nested(400, "[", "", "]")}\namdhsa.kernels: []\n.end_amdgpu_metadata`,
    OVER,
  ),
  "a long run of blanks in metadata": asm(
    () => `.amdgpu_metadata\na:${" ".repeat(300_000)}b\n.end_amdgpu_metadata`,
    /./,
  ),
  "many bad lines": slow(asm(() => "v_mov_b33 v0, v1\n.amdhsa_kernal\n".repeat(500_000), /./)),

  "too large a buffer": launch({ args: [{ buffer: 2 ** 30 }, { i32: 0 }] }, /to 134217728/),
  "too many large buffers": launch({ args: Array(1000).fill({ buffer: 2 ** 27 }) }, OVER),
  "the largest buffer": slow(launch({ args: [{ buffer: 2 ** 27 - 4 }, { i32: 0 }] }, undefined, "", " --json")),
  "too much scratch for a workgroup": launch(
    { block: [1024], stack: 2 ** 19 },
    OVER,
    "%a = alloca i8, i32 %n, addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a",
  ),
  "code that lies after much data": {
    ...launch({}),
    input: () => `${variables(1, "[16000000 x i64] zeroinitializer")}\n${kernel("")}`,
    isSlow: true,
  },
  "too large a grid": launch({ grid: [2 ** 32 - 1, 2 ** 32 - 1] }, OVER),
  "the largest grid": slow(launch({ grid: [2 ** 20] })),
  "a loop that never ends": slow(launch({}, /limit of \d+ steps/, forever(""))),
  "a loop of memory accesses that never ends": slow(
    launch(
      {},
      /limit of \d+ steps/,
      forever("%x = load volatile i32, ptr addrspace(1) %p\nstore volatile i32 %x, ptr addrspace(1) %p"),
    ),
  ),
  "much scratch in many waves": slow(
    launch(
      { block: [1024], grid: [64] },
      undefined,
      "%a = alloca [130000 x i8], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a",
    ),
  ),
};
