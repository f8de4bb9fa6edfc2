import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assemble, disassemble, WavesmithError } from "../../src/index.ts";
import { processors } from "../../src/isa/processors.ts";
import { createTarget } from "../../src/isa/target.ts";
import { loadCodeObject, readCodeObject } from "../../src/object/code-object.ts";
import {
  decodeDescriptor,
  defaultDescriptor,
  descriptorEntries,
  encodeDescriptor,
} from "../../src/object/descriptor.ts";
import { getQuad, viewOf } from "../../src/object/elf.ts";
import { readElf, readNotes } from "../../src/object/elf-reader.ts";
import { decodeMetadata } from "../../src/object/metadata.ts";
import { hsaMetadataText } from "../../src/object/metadata-text.ts";
import { identityOf, parseTargetId, targetId } from "../../src/object/target-id.ts";
import { InputError } from "../../src/support/diagnostics.ts";
import { KERNEL_FILE } from "./kernel-file.ts";

const triple = "amdgcn-amd-amdhsa";
const anyTarget = fc.constantFrom(...processors.slice(2)).map(({ names }) => createTarget({ triple, cpu: names[0] }));

describe("descriptors", () => {
  test("every stored field comes back", () => {
    fc.assert(
      fc.property(anyTarget, fc.array(fc.nat(), { minLength: 60, maxLength: 60 }), (target, values) => {
        const stored = descriptorEntries.filter(([, field]) => field.word !== undefined && field.exists(target));
        const fields = Object.fromEntries(stored.map(([name, { width }], at) => [name, values[at] % 2 ** width]));
        const words = encodeDescriptor({ ...defaultDescriptor(target), ...fields }, target);
        expect(decodeDescriptor(new DataView(words.buffer), 0, target)).toMatchObject(fields);
      }),
    );
  });

  test.each([
    // 17 VGPRs, and 30 SGPRs with the extra ones.
    ["gfx600", "", 4, 3],
    ["gfx803", "", 4, 4],
    ["gfx802", "", 4, 11],
    ["gfx90a", "", 2, 4],
    ["gfx1030", "", 2, 0],
    ["gfx1030", "+wavefrontsize64", 4, 0],
  ])("register blocks on %s %s", (cpu, features, vgprBlocks, sgprBlocks) => {
    const target = createTarget({ cpu, features });
    const words = encodeDescriptor({ ...defaultDescriptor(target), next_free_vgpr: 17, next_free_sgpr: 30 }, target);
    expect([words[12] & 63, (words[12] >> 6) & 15]).toEqual([vgprBlocks, sgprBlocks]);
  });
});

test("target ids and header flags carry the settings", () => {
  const target = createTarget({ triple, cpu: "gfx90a", features: "+xnack,-sramecc" });
  expect(targetId(target)).toBe("amdgcn-amd-amdhsa--gfx90a:sramecc-:xnack+");
  expect(identityOf(target, 5)).toEqual({ osAbi: 64, abiVersion: 3, flags: 0xb3f });
  const { code } = assemble("", parseTargetId(targetId(target)));
  expect(readCodeObject(code).target).toMatchObject({ name: "gfx90a", xnack: "on", sramEcc: "off" });
  expect(identityOf(createTarget({ triple, cpu: "gfx11-generic" }), 6).flags).toBe(0x1000054);
});

test.each([
  ["amdgcn", "amdgcn----gfx802"],
  ["amdgcn-", "amdgcn-unknown---gfx802"],
  ["amdgcn--", "amdgcn-unknown-unknown--gfx802"],
  ["amdgcn-amd--", "amdgcn-amd-unknown-unknown-gfx802"],
  ["amdgcn-amdhsa", "amdgcn-unknown-amdhsa--gfx802"],
  ["amdgcn-unknown-linux-gnu", "amdgcn-unknown-linux-gnu-gfx802"],
])("the target id of %s is %s", (triple, id) => expect(targetId(createTarget({ triple, cpu: "tonga" }))).toBe(id));

test("any string survives metadata's text", () => {
  const tricky = fc.constantFrom(
    "n",
    "1",
    "0x1f",
    "true",
    "~",
    "",
    "a: b",
    "- x",
    "#",
    "'",
    "*a &b",
    " a",
    "a\u00a0",
    "1e3",
    ".inf",
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(tricky, fc.string({ unit: "grapheme" }))), (strings) => {
      const metadata = { "amdhsa.version": [1, 2], "amdhsa.kernels": [], "amdhsa.printf": strings };
      const text = `.amdgpu_metadata\n${hsaMetadataText(metadata)}.end_amdgpu_metadata`;
      const [note] = readNotes(readElf(assemble(text, { triple, cpu: "gfx900" }).code));
      expect(decodeMetadata(note.bytes)).toEqual(metadata);
    }),
  );
});

describe.each(["obj", "hsaco"])("loading %s", (output) => {
  const { code } = assemble(KERNEL_FILE, { output });

  test("follows the entry, the global offset table and a pointer in data", () => {
    const base = 2 ** 40;
    const { image, kernels } = loadCodeObject(code, base);
    const view = viewOf(image);
    const entry = kernels[0].entryAddress - base;
    expect(entry % 256).toBe(0);
    const slot = entry + 12 + view.getInt32(entry + 16, true);
    const pointer = getQuad(view, slot) - base;
    expect(view.getInt32(getQuad(view, pointer) - base, true)).toBe(20);
  });

  test("lists the kernel and its code", () => {
    const listing = disassemble(code);
    expect(listing).toContain("Kernel fill\n  wave32, 10 VGPRs, 4 SGPRs");
    expect(listing).toMatch(/s_cbranch_scc1 65534 +\/\/ \w+: BFA2FFFE <fill\+0x1c>/);
  });

  test("a damaged file ends in a diagnostic at worst", () => {
    const change = fc.tuple(fc.nat(code.length - 1), fc.oneof(fc.nat(255), fc.nat(12)));
    fc.assert(
      fc.property(fc.array(change, { minLength: 1, maxLength: 8 }), (changes) => {
        const damaged = code.slice();
        for (const [at, byte] of changes) damaged[at] = byte;
        for (const read of [() => disassemble(damaged), () => loadCodeObject(damaged, 0)]) {
          try {
            read();
          } catch (error) {
            if (!(error instanceof WavesmithError || error instanceof InputError)) throw error;
          }
        }
      }),
      { numRuns: Number(process.env.RUNS ?? 300) },
    );
  });
});

test("linking names an undefined symbol", () => {
  const text = "s_add_u32 s0, s0, missing@gotpcrel32@lo+4";
  expect(() => assemble(text, { triple, cpu: "gfx900", output: "hsaco" })).toThrow("undefined symbol 'missing'");
});

test("bare code is listed as text that assembles back, with data for what is no instruction", () => {
  const code = Uint8Array.of(0, 0, 0xb0, 0xbf, 0xff, 0xff, 0xff, 0xff, 7);
  const text = disassemble(code, { cpu: "gfx1100" });
  expect(text).toBe("\ts_endpgm\n\t.long 0xffffffff\n\t.byte 7\n");
  expect(assemble(text, { cpu: "gfx1100", output: "raw" }).code).toEqual(code);
});
