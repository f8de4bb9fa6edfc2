import { describe, expect, test } from "vitest";
import { assemble, compile, passNames } from "../../src/index.ts";
import { loadCodeObject, readCodeObject } from "../../src/object/code-object.ts";
import { getQuad, viewOf } from "../../src/object/elf.ts";
import { readElf } from "../../src/object/elf-reader.ts";

const HSA = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };
const KERNEL = "define amdgpu_kernel void @k() { ret void }";

/** Finished MIR, which goes through no pass. */
function finished(ir, bodies) {
  const indent = (text) => text.replace(/^ */gm, "  ");
  const functions = Object.entries(bodies).map(
    ([name, body]) => `---\nname: ${name}\nbody: |\n${indent(`bb.0:\n${body}`)}\n`,
  );
  return `--- |\n${indent(ir)}\n${functions.join("")}`;
}
const emit = (mir, options = {}) => compile(mir, { ...HSA, startAfter: passNames().at(-2), ...options });

/** What a loader can tell of an object. */
const essence = (bytes) =>
  readElf(bytes)
    .sections.filter(({ name, size }) => size > 0 && !/^\.(rela?\.|symtab|strtab)/.test(name))
    .map(({ name, size, bytes, relocations }) => ({
      name,
      size,
      bytes: [...bytes],
      relocations: relocations.map(({ symbol, ...rest }) => ({ ...rest, name: symbol.name })),
    }));

const DATA = `
  @"a \\22b" = addrspace(1) global { i8, i32, <3 x i16> } { i8 -1, i32 7, <3 x i16> <i16 1, i16 2, i16 3> }
  @bits = addrspace(4) constant { <4 x i1>, i24, i1 } { <4 x i1> <i1 1, i1 0, i1 1, i1 1>, i24 -2, i1 true }
  @text = internal addrspace(4) constant [4 x i8] c"a;\\0A\\00"
  @zeros = addrspace(1) global [1000 x i64] zeroinitializer
  @tentative = common addrspace(1) global i32 0, align 16
  @third = addrspace(4) constant ptr addrspace(4) getelementptr ([4 x i8], ptr addrspace(4) @text, i32 0, i32 2)
  @null = addrspace(1) global ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))
  @other = alias i8, ptr addrspace(4) @bits`;

describe("an object is what the assembler makes of the text", () => {
  const shaders = "define amdgpu_ps float @ps(float %x) { ret float %x }\ndefine amdgpu_cs void @cs() { ret void }";
  test.each([
    ["amdgcn-amd-amdhsa", "gfx90a", ""],
    ["amdgcn-amd-amdhsa", "gfx802", ""],
    ["amdgcn-amd-amdhsa", "gfx11-generic", ""],
    ["amdgcn-mesa-mesa3d", "gfx1030", shaders],
    ["amdgcn--amdpal", "gfx1100", shaders],
    [
      "amdgcn--amdpal",
      "gfx1200",
      `${shaders}\n!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!"\\81\\AEamdpal.version\\92\\03\\00"}`,
    ],
    ["amdgcn--amdpal", "gfx900", `${shaders}\n!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 1, i32 2}`],
    ["amdgcn--", "tahiti", shaders],
  ])("%s %s", (triple, cpu, more) => {
    const ir = `${DATA}\ndefine amdgpu_kernel void @"no: 1"(i32 %n) { ret void }\n${more}`;
    const text = compile(ir, { triple, cpu }).code;
    expect(essence(compile(ir, { triple, cpu, output: "obj" }).code)).toEqual(essence(assemble(text).code));
  });
});

describe("variables", () => {
  test("have their initial values once loaded", () => {
    const { image, file } = loadCodeObject(compile(DATA, { ...HSA, output: "hsaco" }).code, 0);
    const address = (name) => file.symbols.find((symbol) => symbol.name === name).value;
    const bytes = (name, count) => [...image.subarray(address(name), address(name) + count)];
    expect(bytes('a "b', 16)).toEqual([255, 0, 0, 0, 7, 0, 0, 0, 1, 0, 2, 0, 3, 0, 0, 0]);
    expect(bytes("other", 9)).toEqual([0b1101, 0, 0, 0, 254, 255, 255, 0, 1]);
    expect(bytes("null", 4)).toEqual([255, 255, 255, 255]);
    expect(getQuad(viewOf(image), address("third"))).toBe(address("text") + 2);
    expect(address("tentative") % 16).toBe(0);
  });

  test.each([
    ["@x = addrspace(3) global i32 1", "cannot have an initial value"],
    ["@x = addrspace(3) global i32 poison\n@y = addrspace(1) global ptr addrspace(3) @x", "the address of 'x'"],
    ["declare void @far()\n@x = addrspace(1) global ptr @far", "undefined function 'far'"],
  ])("%s", (ir, cause) => expect(() => compile(ir, { ...HSA, output: "hsaco" })).toThrow(cause));
});

describe("kernels", () => {
  test("describe their arguments", () => {
    const ir = `define amdgpu_kernel void @k(i8 %tag, ptr addrspace(1) noalias readonly %in, ptr addrspace(3) align 16 %tile,
        ptr addrspace(4) byref([3 x i32]) %triple) !reqd_work_group_size !0 { ret void }
      !0 = !{i32 64, i32 1, i32 1}`;
    const [{ metadata, descriptor }] = readCodeObject(compile(ir, { ...HSA, output: "obj" }).code).kernels;
    expect(metadata[".args"]).toEqual([
      { ".name": "tag", ".offset": 0, ".size": 1, ".value_kind": "by_value" },
      {
        ".name": "in",
        ".offset": 8,
        ".size": 8,
        ".value_kind": "global_buffer",
        ".address_space": "global",
        ".actual_access": "read_only",
      },
      {
        ".name": "tile",
        ".offset": 16,
        ".size": 4,
        ".value_kind": "dynamic_shared_pointer",
        ".address_space": "local",
        ".pointee_align": 16,
      },
      { ".name": "triple", ".offset": 20, ".size": 12, ".value_kind": "by_value" },
    ]);
    expect([metadata[".reqd_workgroup_size"], descriptor.kernarg_size]).toEqual([[64, 1, 1], 32]);
  });

  test("count the registers that they name, and what limits their occupancy", () => {
    const mir = finished(KERNEL, {
      k: "$vgpr99 = V_MOV_B32_e32 $sgpr9, implicit $exec\n$vcc = S_MOV_B64 0\nS_ENDPGM 0",
    });
    expect(emit(mir, { features: "-xnack" }).functions).toMatchObject([
      { name: "k", kind: "kernel", codeSize: 12, sgprs: 12, vgprs: 100, occupancy: 2, occupancyLimit: "vgprs" },
    ]);
  });

  test("take the target id's settings from their attributes", () => {
    const ir = 'define amdgpu_kernel void @k() "target-cpu"="gfx90a" "target-features"="-xnack" { ret void }';
    expect(compile(ir, { triple: HSA.triple }).code).toContain('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"');
  });
});

describe("code", () => {
  test("blocks have labels only where a branch leads", () => {
    const body =
      "successors: %bb.1\nbb.1:\nsuccessors: %bb.1, %bb.2\nS_CBRANCH_SCC1 %bb.1, implicit undef $scc\nbb.2:\nS_ENDPGM 0";
    expect(emit(finished(KERNEL, { k: body })).code).toMatch(
      /; %bb.0:\n.LBB0_1: +; =>This Inner Loop Header: Depth=1\n\ts_cbranch_scc1 .LBB0_1\n; %bb.2:\n\ts_endpgm/,
    );
  });

  const inline = (text) => finished(KERNEL, { k: `INLINEASM &"${text}", 1, 10, def $vgpr3, 13, 100\nS_ENDPGM 0` });

  test("inline assembly gets its operands, and is assembled for objects", () => {
    const mir = inline("1: v_mov_b32 $0, $1 ; $$\\0As_branch 1b");
    const text = emit(mir).code;
    expect(text).toContain("\t;;#ASMSTART\n\t1: v_mov_b32 v3, 0x64 ; $\ns_branch 1b\n\t;;#ASMEND");
    expect(essence(emit(mir, { output: "obj" }).code)).toEqual(essence(assemble(text).code));
  });

  test("a fault in inline assembly is reported with its text", () => {
    expect(() => emit(inline("v_mov_b32 $0"), { output: "obj" })).toThrow("in inline assembly 'v_mov_b32 v3'");
    expect(() => emit(inline("s_nop $2"))).toThrow("invalid operand '$2'");
  });
});

describe("callers", () => {
  const stack = (bytes) =>
    `%slot = alloca [${bytes} x i8], addrspace(5)\nstore volatile ptr addrspace(5) %slot, ptr addrspace(1) null`;
  const program = (leaf) => `
    define amdgpu_kernel void @k() {\ncall void @middle()\nret void }
    define void @middle() {\n${stack(100)}\ncall void @leaf()\nstore volatile ptr addrspace(5) %slot, ptr addrspace(1) null\nret void }
    ${leaf}`;
  const leaf = (more) =>
    `define void @leaf() {\n${stack(1000)}\n${more}\nstore volatile ptr addrspace(5) %slot, ptr addrspace(1) null\nret void }`;

  test("add their callees' stacks and cover their registers, in the order of the file", () => {
    const [kernel, middle, last] = compile(program(leaf("")), HSA).functions;
    expect([kernel.name, middle.name, last.name]).toEqual(["k", "middle", "leaf"]);
    expect(middle.scratchSize).toBeGreaterThanOrEqual(last.scratchSize + 100);
    expect(kernel).toMatchObject({ scratchSize: middle.scratchSize, hasDynamicStack: false });
    expect(kernel.vgprs).toBeGreaterThanOrEqual(Math.max(middle.vgprs, last.vgprs));
  });

  test.each([leaf("call void @middle()"), "declare void @leaf()"])(
    "have a dynamic stack if theirs has no bound",
    (callee) => {
      const [kernel] = readCodeObject(compile(program(callee), { ...HSA, output: "obj" }).code).kernels;
      expect(kernel.descriptor).toMatchObject({
        uses_dynamic_stack: 1,
        system_sgpr_private_segment_wavefront_offset: 1,
      });
    },
  );

  test("cannot be linked without them", () => {
    const ir = program("declare void @leaf()");
    expect(() => compile(ir, { ...HSA, output: "hsaco" })).toThrow(/:\d+:\d+: error: undefined function 'leaf'/);
  });
});

test("hidden arguments follow a kernel's own if it reads them", () => {
  const ir = `define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %odd) "amdgpu-no-hostcall-ptr" {
    %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
    %count = load i32, ptr addrspace(4) %hidden
    store i32 %count, ptr addrspace(1) %out
    ret void
  }
  declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()`;
  const offsets = (codeObjectVersion) => {
    const [{ metadata }] = readCodeObject(compile(ir, { ...HSA, output: "obj", codeObjectVersion }).code).kernels;
    const args = metadata[".args"].map((arg) => [arg[".value_kind"], arg[".offset"]]);
    return { ...Object.fromEntries(args), size: metadata[".kernarg_segment_size"] };
  };
  expect(offsets(5)).toMatchObject({ hidden_block_count_x: 16, hidden_global_offset_x: 56, size: 272 });
  expect(offsets(5)).not.toHaveProperty("hidden_hostcall_buffer");
  expect(offsets(4)).toMatchObject({ hidden_global_offset_x: 16, hidden_none: 40, size: 72 });
});
