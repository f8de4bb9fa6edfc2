import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reprint } from "../../src/assemble.ts";
import { assemble, disassemble, WavesmithError } from "../../src/index.ts";
import { readCodeObject } from "../../src/object/code-object.ts";
import { Binding, getQuad, RelocationType, SymbolType, viewOf } from "../../src/object/elf.ts";
import { readElf, readNotes } from "../../src/object/elf-reader.ts";
import { KERNEL_FILE } from "./kernel-file.ts";

const target = { triple: "amdgcn-amd-amdhsa", cpu: "gfx1100" };
const raw = (text, options = {}) => assemble(text, { ...target, output: "raw", ...options }).code;
const words = (text, options) => [...new Uint32Array(raw(text, options).buffer)];
const quad = (expression) => getQuad(viewOf(raw(`.quad ${expression}`)), 0);
const elf = (text) => readElf(assemble(text, target).code);

function errors(text, options = target) {
  try {
    assemble(text, options);
  } catch (error) {
    if (error instanceof WavesmithError) return error.diagnostics.map((d) => `${d.line}:${d.column}: ${d.message}`);
    throw error;
  }
  return [];
}

describe("expressions", () => {
  test.each([
    ["1 + 2 * 3", 7],
    ["1 + 6 & 3", 3],
    ["1 << 2 + 1", 5],
    ["-7 / 2", -3],
    ["-1 >> 60", 15],
    ["~0x0f & 0b11111", 16],
    ["010 + 'a'", 105],
    ["2 > 1", -1],
    ["!3 || 4 && 5", 1],
    ["max(3, -9, 7) + or(1, 4)", 12],
    [".amdgcn.gfx_generation_number", 11],
  ])("%s is %i", (expression, value) => expect(quad(expression)).toBe(value));

  test("a symbol has the value that it was last given, or else its later one", () => {
    expect(words(".set n, 1\n.long n\nn = n + 1\n.long n, later\n.equ later, n * 10")).toEqual([1, 2, 20]);
  });

  test("symbols can number registers", () => {
    expect(words(".set base, 4\nv_mov_b32 v[base+1], s[base]")).toEqual(words("v_mov_b32 v5, s4"));
  });

  test("labels may be subtracted before they are defined", () => {
    expect(words("start: .long (end - start) / 4, . - start\n.zero 4\nend:")).toEqual([3, 4, 0]);
  });

  test("circular and exponential definitions are refused", () => {
    expect(errors(".set a, b\n.set b, a")[0]).toContain("circular");
    const doubling = Array.from({ length: 60 }, (_, n) => `.set s_${n}, s_${n + 1} + s_${n + 1}`).join("\n");
    expect(errors(`${doubling}\n.set s_60, 1`)[0]).toContain("terms");
    expect(errors(`.long ${"(".repeat(100_000)}`)[0]).toContain("terms");
  });
});

describe("labels and data", () => {
  test("branches count words from their own end", () => {
    const code = words("1: s_branch 1f\ns_nop 0\n1: s_cbranch_scc0 1b\ns_branch .Lend\n.Lend:");
    expect(code.map((word) => (word << 16) >> 16)).toEqual([1, 0, -1, 0]);
  });

  test("on GFX10.1, a branch by 0x3f words is lengthened", () => {
    const text = `s_branch end\n${"s_nop 1\n".repeat(0x3f)}end:`;
    expect(words(text, { cpu: "gfx1010" }).slice(0, 3)).toEqual([0xbf820040, 0xbf800000, 0xbf800001]);
    expect(words(text, { cpu: "gfx1030" }).slice(0, 2)).toEqual([0xbf82003f, 0xbf800001]);
  });

  test("code is padded with s_nop, and data with what is asked for", () => {
    expect(words(".byte 1\n.p2align 3\n.short 2\n.balign 4, 255\n.fill 2, 2, 7")).toEqual([
      1, 0xbf800000, 0xffff0002, 0x00070007,
    ]);
  });

  test("strings and floats", () => {
    expect([...raw('.asciz "a;\\n\\101\\x42é"')]).toEqual([97, 59, 10, 65, 66, 0xc3, 0xa9, 0]);
    expect(words(".float 1.0, -2e0")).toEqual([0x3f800000, 0xc0000000]);
  });

  test("a local symbol is reached through its section, and a global one by name", () => {
    const { sections, symbols } = elf(`
      s_add_u32 s0, s0, table@rel32@lo+4
      s_addc_u32 s1, s1, outside@gotpcrel32@hi+12
      .pushsection .rodata
      .long 0
      table: .long 1
      .popsection
      s_endpgm`);
    expect(sections[0].size).toBe(20);
    expect(sections[0].relocations).toMatchObject([
      { offset: 4, type: RelocationType.Rel32Lo, symbol: { type: SymbolType.Section }, addend: 8 },
      { offset: 12, type: RelocationType.GotPcRel32Hi, symbol: { name: "outside" }, addend: 12 },
    ]);
    expect(symbols.find(({ name }) => name === "outside").binding).toBe(Binding.Global);
  });

  test("outside HSA, addends are kept in the fields that they patch", () => {
    const text = "s_add_u32 s0, s0, x@rel32@lo+4\ns_addc_u32 s1, s1, x@rel32@hi+12";
    const [code, table] = readElf(assemble(text, { triple: "amdgcn-mesa-mesa3d", cpu: "gfx900" }).code).sections;
    expect([table.name, code.bytes[4], code.bytes[12]]).toEqual([".rel.text", 4, 12]);
    expect(code.relocations.map(({ addend }) => addend)).toEqual([4, 12]);
  });

  test("debug information is dropped", () => {
    const { sections } = elf('.loc 1 2 3\ns_nop 0\n.section .debug_info,"",@progbits\n.uleb128 a - b\n.long c');
    expect(sections.slice(0, 2).map(({ size }) => size)).toEqual([4, 0]);
  });

  test("zeroed memory takes no room in the file", () => {
    const { code } = assemble(".bss\n.zero 1 << 40", target);
    expect(code.length).toBeLessThan(1000);
    expect(readElf(code).sections[1].size).toBe(2 ** 40);
  });
});

describe("errors", () => {
  test("every bad line is reported at its place", () => {
    expect(errors("s_nop 0\n  .lnog 1\nx:\nx:\n.byte 256\n.long 1 / 0")).toEqual([
      "2:3: unknown directive '.lnog'; did you mean '.long'?",
      "4:1: symbol 'x' is already defined",
      "5:7: 256 does not fit in 8 bits",
      "6:9: division by zero",
    ]);
  });

  test.each([
    ["s_branch nowhere", "undefined label 'nowhere'"],
    ["s_branch far\n.zero 200000\nfar:", "a branch reaches 128 KiB"],
    [".macro m\n.endm", "'.macro' is not supported"],
    [".zero 1 << 40", "over the limit"],
    [".bss\n.long 1", "only zeros"],
    ['.amdgcn_target "amdgcn-amd-amdhsa--gfx900"', "the file is for"],
    [".amdhsa_kernel k\n.end_amdhsa_kernel", "'.amdhsa_next_free_vgpr' is required"],
    [".amdhsa_kernel k\n.amdhsa_tg_split 1\n.end_amdhsa_kernel", "gfx1100 has no '.amdhsa_tg_split'"],
    [".amdhsa_kernel k\n.amdhsa_ieee_mode 2\n.end_amdhsa_kernel", "from 0 to 1"],
    [".amdgpu_metadata\na: *b\n.end_amdgpu_metadata", "aliases are not supported"],
    [".amdgpu_metadata\na: [\n.end_amdgpu_metadata", "invalid metadata"],
    [".amdgpu_metadata\namdhsa.version: [1, 2]\n.end_amdgpu_metadata", "'amdhsa.kernels' must be a list"],
  ])("%j", (text, cause) => expect(errors(text)).toEqual([expect.stringContaining(cause)]));

  test("no edit of a file ends in anything but a diagnostic", () => {
    const edit = fc.tuple(fc.nat(KERNEL_FILE.length), fc.nat(12), fc.stringMatching(/^[-"*&:.,@(){}[\]\n\w ]{0,3}$/));
    fc.assert(
      fc.property(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
        const apply = (text, [at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut);
        errors(edits.reduce(apply, KERNEL_FILE), { ...target, output: "hsaco" });
      }),
      { numRuns: Number(process.env.RUNS ?? 300) },
    );
  });
});

describe("whole files", () => {
  const { code } = assemble(KERNEL_FILE);

  test("the target comes from the file, and the descriptor can count registers itself", () => {
    const { target, kernels } = readCodeObject(code);
    expect(target.name).toBe("gfx1100");
    expect(kernels).toMatchObject([
      {
        name: "fill",
        descriptor: { next_free_vgpr: 16, user_sgpr_count: 2, kernarg_size: 8 },
        metadata: { ".name": "fill" },
      },
    ]);
  });

  test("line endings, marks and pasted blanks change nothing", () => {
    const pasted = `\ufeff${KERNEL_FILE.replaceAll("  ", "\u00a0 ").replaceAll("\n", " \r\n").trimEnd()}`;
    expect(assemble(pasted).code).toEqual(code);
  });

  test("reprinted text makes the same object", () => {
    const { text } = reprint(new TextEncoder().encode(KERNEL_FILE), {
      fileName: "",
      showsEncoding: true,
      isByteText: false,
    });
    expect(text).toMatch(/s_endpgm +; encoding: \[0x00,0x00,0xb0,0xbf\]/);
    expect(disassemble(assemble(text).code)).toBe(disassemble(code));
  });

  test("PAL's registers have numbers for keys, and its hashes keep 64 bits", () => {
    const text = `.amdgpu_pal_metadata
      .registers: { '0x2e12 (COMPUTE_PGM_RSRC1)': 1 }
      h: 0xffffffffffffffff
      .end_amdgpu_pal_metadata`;
    const [note] = readNotes(readElf(assemble(text, { triple: "amdgcn-amd-amdpal", cpu: "gfx1030" }).code));
    expect([...note.bytes.subarray(12)]).toEqual([0x81, 0xcd, 0x2e, 0x12, 1, 0xa1, 104, 0xcf, ...Array(8).fill(255)]);
  });
});
