import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Attribute, CallingConvention } from "../../src/ir/attributes.ts";
import { ENTRY_BLOCK, type IrBlock } from "../../src/ir/body.ts";
import { type Constant, type ScalarConstant, scalarBits, signedValue, unsignedValue } from "../../src/ir/constants.ts";
import { AtomicOperation, AtomicOrdering, InstructionFlag, IrOpcode } from "../../src/ir/instructions.ts";
import { printConstant } from "../../src/ir/print.ts";
import { readModule } from "../../src/ir/read.ts";
import { Source } from "../../src/support/diagnostics.ts";
import { bodyOf, describeBody, describeModule, read } from "./helpers.ts";

const everything = readFileSync(new URL("fixtures/everything.ll", import.meta.url), "utf8");

const constantOf = (text: string) => read(`@g = global ${text}`).variables[0].initializer as Constant;
const scalarOf = (text: string) => constantOf(text) as ScalarConstant;

describe("types", () => {
  test.each([
    ["i1", 1, 1, 1],
    ["i24", 3, 4, 4],
    ["i128", 16, 16, 8],
    ["<3 x float>", 12, 16, 16],
    ["<5 x i1>", 1, 1, 1],
    ["ptr addrspace(3)", 4, 4, 4],
    ["ptr addrspace(7)", 20, 32, 32],
    ["float addrspace(1)*", 8, 8, 8],
    ["[3 x <3 x i16>]", 24, 24, 8],
    ["{ double, i8 }", 16, 16, 8],
    ["<{ double, i8 }>", 9, 9, 1],
    ["{}", 0, 0, 1],
  ])("%s stores %i bytes, takes %i and is aligned to %i", (type, storeSize, allocSize, align) => {
    expect(constantOf(`${type} undef`).type).toMatchObject({ storeSize, allocSize, align });
  });

  test("a struct is laid out once the structs that it names are defined", () => {
    const module = read("%a = type { i8, [2 x %b], i8 }\n%b = type { i16, i64 }\n@g = global %a undef");
    expect(module.variables[0].valueType).toMatchObject({ offsets: [0, 8, 40], allocSize: 48 });
  });
});

describe("constants", () => {
  test("integers of any width keep their low bits", () => {
    const values = fc.oneof(
      fc.bigInt(-300n, 300n),
      fc.bigInt(-(2n ** 54n), 2n ** 54n),
      fc.bigInt(-(2n ** 130n), 2n ** 130n),
    );
    const property = fc.property(fc.integer({ min: 1, max: 130 }), values, (bits, value) => {
      const constant = scalarOf(`i${bits} ${value}`);
      expect(scalarBits(constant)).toBe(BigInt.asUintN(bits, value));
      if (bits > 53) return;
      expect(signedValue(constant)).toBe(Number(BigInt.asIntN(bits, value)));
      expect(unsignedValue(constant)).toBe(Number(BigInt.asUintN(bits, value)));
    });
    fc.assert(property, { numRuns: 300 });
  });

  test("decimals are rounded correctly", () => {
    const property = fc.property(fc.nat(), fc.nat(), fc.integer({ min: -30, max: 30 }), (whole, fraction, exponent) => {
      const text = `-${whole % 1000}.${fraction}e${exponent}`;
      expect(scalarBits(scalarOf(`double ${text}`))).toBe(new BigUint64Array(Float64Array.of(Number(text)).buffer)[0]);
    });
    fc.assert(property, { numRuns: 300 });
  });

  test("every float survives printing and reading, NaNs included", () => {
    const patterns = fc.oneof(fc.integer(), fc.integer({ min: 0x7f800000, max: 0x7fffffff }));
    const property = fc.property(patterns, (bits) => {
      expect(scalarOf(`float ${printConstant(constantOf(`float bitcast (i32 ${bits} to float)`))}`).low).toBe(bits);
    });
    fc.assert(property, { numRuns: 300 });
  });

  test.each([
    ["half 1.5", "0xH3E00"],
    ["half 0xFFF8000000000000", "0xHFE00"],
    ["bfloat -2.0", "0xRC000"],
    ["float 0xFFF0000000000000", "0xFFF0000000000000"],
    ["float -0.0", "-0.000000e+00"],
    ["i16 u0xFFFF", "-1"],
    ["i1 1", "true"],
    ["<2 x i32> <i32 0, i32 0>", "zeroinitializer"],
    ["<2 x i32> splat (i32 3)", "<i32 3, i32 3>"],
    ["[2 x i8] [i8 65, i8 -1]", 'c"A\\FF"'],
    ["ptr addrspace(1) inttoptr (i64 0 to ptr addrspace(1))", "null"],
    ["ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))", "addrspacecast (ptr null to ptr addrspace(3))"],
    ["ptr getelementptr inbounds (i8, ptr @g, i64 4)", "getelementptr inbounds (i8, ptr @g, i64 4)"],
  ])("%s is %s", (text, printed) => {
    expect(printConstant(constantOf(text))).toBe(printed);
  });
});

describe("functions", () => {
  const module = read(everything);
  const [kernel] = module.functions;

  test("a header gives the convention, attributes and metadata", () => {
    const { signature } = kernel;
    expect(signature.callingConvention).toBe(CallingConvention.Kernel);
    expect(signature.attributes.string("amdgpu-flat-work-group-size")).toBe("1,64");
    expect(signature.attributes.has(Attribute.WriteOnly)).toBe(true);
    expect(signature.parameterAttributes(0)).toMatchObject({
      flags: Attribute.NoAlias,
      align: 16,
      dereferenceable: 64,
    });
    expect(signature.parameterAttributes(2).byRef?.allocSize).toBe(16);
    expect(kernel.metadata.get("reqd_work_group_size")?.integer(0)).toBe(64);
    expect(signedValue(module.flags.get("amdhsa_code_object_version") as ScalarConstant)).toBe(500);
  });

  test("values and blocks may be used before they are defined", () => {
    const body = bodyOf(everything);
    const loop = 3 as IrBlock;
    const phi = body.blockStart(loop);
    expect([body.blockName(loop), body.name(phi), body.name(body.operand(phi, 1))]).toEqual(["loop", "i", "next"]);
    expect([body.target(phi, 0), body.target(phi, 1)]).toEqual([ENTRY_BLOCK, loop]);
    expect(body.flags(body.operand(phi, 1))).toBe(InstructionFlag.NoUnsignedWrap | InstructionFlag.NoSignedWrap);
    expect(body.graph.predecessors.count(1)).toBe(3);
    expect(new Source("in.ll", everything).text(body.position(phi))).toMatch(/^%i = phi/);
  });

  test("unnamed values are numbered, and stated numbers may leave gaps", () => {
    const body = bodyOf("define i32 @f(i32, i32 %5) {\n add i32 %0, %5\n br label %9\n9:\n ret i32 %7\n}");
    expect(describeBody(body)).toEqual(["2:", "%3 = add i32 %0 %1", "br void ->4", "4:", "ret void %3"]);
  });

  test("accesses without an alignment get the data layout's", () => {
    const body = bodyOf(`define void @f(ptr %p) {
      %a = alloca { i8 }, addrspace(5)
      %v = load <3 x i32>, ptr %p
      %o = atomicrmw add ptr %p, i16 1 monotonic
      ret void }`);
    const first = body.blockStart(ENTRY_BLOCK);
    expect([0, 1, 2].map((index) => body.align((first + index) as typeof first))).toEqual([8, 16, 2]);
  });

  test("a call to an intrinsic that became atomicrmw is rewritten", () => {
    const body = bodyOf(`define <2 x i16> @f(ptr addrspace(3) %p) {
      br label %first
    second:
      %old = call i32 @llvm.amdgcn.atomic.dec.i32.p3(ptr addrspace(3) %q, i32 9, i32 2, i32 0, i1 true)
      %sum = call <2 x i16> @llvm.amdgcn.ds.fadd.v2bf16(ptr addrspace(3) %q, <2 x i16> %pair)
      ret <2 x i16> %sum
    first:
      %q = getelementptr i32, ptr addrspace(3) %p, i32 1
      %pair = load <2 x i16>, ptr addrspace(3) %q
      br label %second }`);
    const { Monotonic, SequentiallyConsistent } = AtomicOrdering;
    expect(describeBody(body).slice(3, 7)).toEqual([
      `%old = atomicrmw flags(${InstructionFlag.Volatile}) i32 %q i32 9 align(4) order(${Monotonic}) scope(agent) operation(${AtomicOperation.UDecWrap})`,
      "%1 = bitcast <2 x bfloat> %pair",
      `%2 = atomicrmw <2 x bfloat> %q %1 align(4) order(${SequentiallyConsistent}) scope(agent) operation(${AtomicOperation.FAdd})`,
      "%sum = bitcast <2 x i16> %2",
    ]);
  });

  test("debug information is dropped, as calls and as records", () => {
    const body = bodyOf(`define void @f(i32 %x) {
      #dbg_value(i32 %x, !0, !DIExpression(), !0)
      call void @llvm.dbg.declare(metadata i32 %x, metadata !0, metadata !DIExpression()), !dbg !0
      ret void, !dbg !0 }
      !0 = !DILocation(line: 1, scope: !0)`);
    const only = body.blockStart(ENTRY_BLOCK);
    expect([body.opcode(only), body.hasMetadata(only), body.valueCount]).toEqual([IrOpcode.Ret, false, 2]);
  });
});

describe("intrinsics", () => {
  test.each([
    ["llvm.amdgcn.image.load.2d.v4f32.i32.v8i32", "llvm.amdgcn.image.load.2d"],
    ["llvm.amdgcn.image.sample.c.d.cl.o.2darray.sl_v4f32i32s.f16.f32", "llvm.amdgcn.image.sample.c.d.cl.o.2darray"],
    ["llvm.amdgcn.struct.ptr.buffer.load.format.v2f16", "llvm.amdgcn.struct.ptr.buffer.load.format"],
    ["llvm.amdgcn.wmma.f16.16x16x16.f16.v16f16.v16f16", "llvm.amdgcn.wmma.f16.16x16x16.f16"],
    ["llvm.amdgcn.cvt.pk.u8.f32", "llvm.amdgcn.cvt.pk.u8.f32"],
    ["llvm.amdgcn.mul.i24.i32", "llvm.amdgcn.mul.i24"],
    ["llvm.memcpy.inline.p1.p0.i64", "llvm.memcpy.inline"],
    ["llvm.amdgcn.raw.buffer.atomic.sub.clamp.u32.i32", "llvm.amdgcn.raw.buffer.atomic.sub.clamp.u32.i32"],
  ])("%s is %s", (name, base) => {
    expect(read(`declare i32 @${name}()`).functions[0].intrinsic).toBe(base);
  });

  test("an undeclared intrinsic gets a declaration for each type that it is called with", () => {
    const { functions } = read(`define void @f() {
      call i32 @llvm.umax(i32 1, i32 2)
      call i64 @llvm.umax(i64 1, i64 2)
      call i32 @llvm.umax(i32 3, i32 4)
      ret void }`);
    expect(functions.slice(1).map((fn) => fn.signature.resultType.bits)).toEqual([32, 64]);
  });
});

describe("files as people save them", () => {
  const clean = describeModule(read(everything));

  test.each([
    ["CRLF", everything.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\ufeff${everything}`],
    ["no last newline", `${everything}; the end`],
    ["tabs and trailing blanks", everything.replaceAll("  ", "\t").replaceAll("\n", " \n")],
    ["no-break spaces", everything.replaceAll(" = ", "\u00a0=\u00a0").replaceAll("  ", "\u00a0 ")],
    ["block comments", everything.replaceAll(" = ", " /** a */ = ")],
  ])("%s", (_, text) => {
    expect(describeModule(read(text))).toEqual(clean);
  });

  test("names may be quoted, escaped or not ASCII", () => {
    const module = read('@"gr\\C3\\B6ße" = global ptr @"größe"\n@"1" = global ptr @1\n@1 = global i8 0');
    expect(module.variables[0].initializer).toBe(module.globals.get("größe"));
    expect(module.variables[1].initializer).toBe(module.variables[2]);
  });

  test("a module may be part of a file", () => {
    const text = "--- |\n  @g = global i32 1\n...\n";
    const module = readModule(new Source("in.mir", text), 6, text.indexOf("..."));
    expect(module.variables[0].position).toBe(text.indexOf("@g"));
  });
});
