import { describe, expect, test } from "vitest";
import { bodyOf, errorOf } from "./helpers.ts";

const inFunction = (body: string) => `define void @f(i32 %i, float %x, ptr %p, i1 %c) {\n${body}\nret void\n}`;

describe("instructions", () => {
  test.each([
    ["%a = add float %x, %x", "2:1: error: 'add' needs integers, not float"],
    ["%a = add i64 %i, 1", "2:14: error: %i has type i32, but is used as i64"],
    ["%a = add i32 %missing, 1", "2:14: error: %missing is not defined"],
    ["%i = add i32 1, 1", "%i is defined twice"],
    ["%0 = add i32 1, 1", "expected the number %1"],
    ["%a = add exact i32 1, 1", "cannot have these flags"],
    ["%a = fadd float %x, 0.1", "0.1 is not exactly a float"],
    ["%a = fadd float %x, 1", "expected a value of type float, found '1'"],
    ["%a = zext i32 %i to i32", "cannot turn i32 into i32"],
    ["%a = bitcast ptr %p to i64", "cannot turn ptr into i64"],
    ["%a = select <2 x i1> undef, i32 1, i32 2", "expected a value of type i1"],
    ["%a = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>", "has no lane 4"],
    ["%a = extractvalue { i8 } undef, 1", "finds no member 1"],
    ["%a = getelementptr { i8 }, ptr %p, i32 0, i32 %i", "needs the i32 number of a member"],
    ["%a = load i32, ptr %p, align 3", "not a power of two"],
    ["%a = load atomic i32, ptr %p release, align 4", "cannot have the ordering 'release'"],
    ["%a = load atomic i24, ptr %p monotonic, align 4", "power of two bytes"],
    ["%a = atomicrmw fadd ptr %p, i32 1 monotonic", "cannot apply 'fadd' to i32"],
    ["%a = load i32, ptr %p, !range !{i8 0, i8 1}", "!range needs"],
    ["%a = store i32 0, ptr %p", "cannot have a name"],
    ["switch i32 %i, label %b [i32 1, label %b i32 1, label %b]\nb:", "same case twice"],
    ["ret i32 0\nb:", "expected a value of type void"],
    ["br label %i\nb:", "%i has type i32, but is used as label"],
    ["%a = add i32 1, 1\nb:", "expected an instruction, found 'b:'"],
    ["invoke void %p() to label %b unwind label %b", "'invoke' is not supported"],
    ["call void %p @f()", "expected '('"],
    ["call void (i32) %p()", "has 0 arguments"],
    ["call amdgpu_kernel void %p()", "cannot be called"],
    ["call void %p(float zeroext %x)", "does not apply to a value of type float"],
    ['call i32 asm "", "v"(i32 %i)', "0 results and 1 arguments"],
  ])("%s", (body, message) => {
    expect(errorOf(inFunction(body))).toContain(message);
  });
});

describe("control flow", () => {
  const diamond = "br i1 %c, label %l, label %r\nl:\n%v = add i32 1, 1\nbr label %j\nr:\nbr label %j\nj:\n";

  test.each([
    ["%a = add i32 %a, 1", "%a is not defined on every path"],
    [`${diamond}%a = add i32 %v, 1`, "9:1: error: %v is not defined on every path"],
    [`${diamond}%a = phi i32 [0, %l], [%v, %r]`, "%v is not defined on every path"],
    [`${diamond}%a = phi i32 [0, %l]`, "lacks a value for an edge from %r"],
    [`${diamond}%a = phi i32 [0, %l], [0, %r], [0, %j]`, "more values than there are edges from %j"],
    [`${diamond}fence acquire\n%a = phi i32 [0, %l], [0, %r]`, "must come before"],
    ["br i1 %c, label %j, label %j\nj:\n%a = phi i32 [0, %0], [1, %0]", "different values for %0"],
    ["br label %0\nb:", "nothing can branch to the entry block"],
  ])("%j", (body, message) => {
    expect(errorOf(inFunction(body))).toContain(message);
  });

  test("unreachable code may use any value", () => {
    expect(errorOf(inFunction("ret void\ndead:\n%a = add i32 %a, %b\n%b = add i32 %a, 1"))).toBeUndefined();
  });
});

describe("intrinsics", () => {
  test.each([
    ["call void @llvm.amdgcn.s.sleep(i32 %i)", "argument 1 of llvm.amdgcn.s.sleep must be a number"],
    ["call i32 @llvm.ctlz.i32(i32 %i, i1 poison)", "argument 2 of llvm.ctlz must be a number"],
    ["call i64 @llvm.amdgcn.workitem.id.x()", "cannot have type i64 (); it needs i32 ()"],
    ["call float @llvm.minnum.f32(float %x, half 1.0)", "it needs floating-point (floating-point, floating-point)"],
    ["call float @llvm.amdgcn.image.load.2d(i32 1, i32 0, <8 x i32> undef, i32 0, i32 0)", "cannot have type"],
    [
      "call float @llvm.amdgcn.raw.ptr.buffer.load(<4 x i32> undef, i32 0, i32 0, i32 0)",
      "it needs any (p8, i32, i32, i32)",
    ],
    ["call float @llvm.ldexp(float %x, <2 x i32> undef)", "same number of elements"],
    ["call i8 @llvm.bswap(i8 1)", "even number of bytes"],
    ["call void @llvm.trap()\nstore ptr @llvm.trap, ptr %p", "has no address"],
  ])("%s", (body, message) => {
    expect(errorOf(inFunction(body))).toContain(message);
  });

  test("a matrix product's types follow from its name", () => {
    const call = (sum: string) =>
      `call ${sum} @llvm.amdgcn.mfma.f32.32x32x1f32(float %x, float %x, ${sum} undef, i32 0, i32 0, i32 0)`;
    expect(errorOf(inFunction(call("<32 x float>")))).toBeUndefined();
    expect(errorOf(inFunction(call("<16 x float>")))).toContain("it needs v32f32");
  });
});

describe("modules", () => {
  test.each([
    ["@g = global ptr @h", "1:17: error: @h is not defined"],
    ["@g = global ptr @h\n@h = addrspace(1) global i8 0", "has type ptr addrspace(1) here, but ptr earlier"],
    ["@g = global [2 x i8] [i8 1]", "a list of 1 constants"],
    ["%t = type { %t }\n@g = global %t undef", "cannot have type %t"],
    ["@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle of aliases"],
    ["declare internal void @f()", "cannot have internal linkage"],
    ["define amdgpu_kernel i32 @f() { ret i32 0 }", "must return void"],
    ["define void @llvm.trap() { ret void }", "cannot be defined"],
    ["define void @f() { }", "at least one block"],
    ["define void @f() { fence acquire }", "no terminator"],
    ["!a = !{!1}", "!1 is not defined"],
    ['!llvm.module.flags = !{!0, !0}\n!0 = !{i32 1, !"a", i32 1}', "is set twice"],
    ['@"\\FF" = global i8 0', "must be UTF-8"],
    ['@g = global i8 0, section "open', "never ends"],
    ["@g = global i8 “0”", 'unexpected character "“"'],
  ])("%j", (text, message) => {
    expect(errorOf(text)).toContain(message);
  });
});

describe("limits", () => {
  const doubling = Array.from({ length: 40 }, (_, level) => `%t${level + 1} = type { %t${level}, %t${level} }`).join(
    "\n",
  );

  test.each([
    ["a huge variable", "@g = constant [4294967295 x i64] zeroinitializer"],
    ["a huge value", inFunction("store [4294967295 x i64] zeroinitializer, ptr %p\n".repeat(2))],
    ["a value of many empty members", `%t0 = type {}\n${doubling}\n${inFunction("%a = load %t40, ptr %p")}`],
    ["a wide integer", "@g = global i8388608 0"],
    ["a long vector", "@g = global <100000 x i8> undef"],
    ["nested types", `@g = global ${"[1 x ".repeat(100_000)}`],
    ["nested constants", `@g = global ${"i64 add (".repeat(100_000)}`],
    ["nested metadata", `!0 = ${"!{".repeat(100_000)}`],
    ["a huge value number", inFunction("%4000000000 = add i32 1, 1")],
  ])("%s is refused", (_, text) => {
    expect(errorOf(text)).toContain("over the limit");
  });

  test("a long chain of blocks needs no deep stack", () => {
    const chain = Array.from({ length: 30_000 }, (_, index) => `br label %b${index}\nb${index}:`).join("\n");
    expect(bodyOf(inFunction(chain)).blockCount).toBe(30_001);
  });
});
