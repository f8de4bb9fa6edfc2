/** The code sequences of AMDGPUUsage's "Memory Model" tables, for GFX6-GFX9, GFX90A, GFX942 and GFX10-GFX11. */
import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";
import { instructionsOf } from "../registers/helpers.ts";

/** What one scope asks of operations on global memory. */
interface Row {
  /** Cache policies. */
  readonly load?: string;
  readonly store?: string;
  readonly modify?: string;
  /** The counters that a release drains. With a vector memory counter among them, an acquire waits too. */
  readonly drains: readonly string[];
  readonly writeBack?: string;
  readonly invalidate?: readonly string[];
}

const SCOPES = ["wavefront", "workgroup", "agent", ""];
const NOTHING: Row = { drains: [] };
const LDS_ONLY: Row = { drains: ["lgkmcnt"] };
const gcn = (...invalidate: string[]): Row => ({ load: "glc", drains: ["lgkmcnt", "vmcnt"], invalidate });
const L1 = "buffer_wbinvl1_vol";
const cdna2System: Row = { ...gcn("buffer_invl2", L1), writeBack: "buffer_wbl2" };
const cdna3 = (bits: string, modify?: string): Row => ({
  ...gcn(`buffer_inv ${bits}`),
  load: bits,
  store: bits,
  modify,
  writeBack: `buffer_wbl2 ${bits}`,
});
const rdna = (load: string, ...levels: number[]): Row => ({
  load,
  drains: ["lgkmcnt", "vmcnt", "vscnt"],
  invalidate: levels.map((level) => `buffer_gl${level}_inv`),
});
/** A split workgroup has no LDS. */
const split = (row: Row): Row => ({ ...row, drains: ["vmcnt"] });

const TABLES: [cpu: string, features: string, rows: Row[]][] = [
  ["gfx700", "", [NOTHING, LDS_ONLY, gcn(L1), gcn(L1)]],
  ["gfx900", "", [NOTHING, LDS_ONLY, gcn(L1), gcn(L1)]],
  ["gfx90a", "", [NOTHING, LDS_ONLY, gcn(L1), cdna2System]],
  ["gfx90a", "+tgsplit", [NOTHING, ...[gcn(L1), gcn(L1), cdna2System].map(split)]],
  ["gfx942", "", [NOTHING, { ...LDS_ONLY, load: "sc0", store: "sc0" }, cdna3("sc1"), cdna3("sc0 sc1", "sc1")]],
  [
    "gfx942",
    "+tgsplit",
    [NOTHING, ...[{ ...cdna3("sc0"), writeBack: undefined }, cdna3("sc1"), cdna3("sc0 sc1", "sc1")].map(split)],
  ],
  ["gfx1030", "", [NOTHING, rdna("glc", 0), rdna("glc dlc", 1, 0), rdna("glc dlc", 1, 0)]],
  ["gfx1030", "+cumode", [NOTHING, LDS_ONLY, rdna("glc dlc", 1, 0), rdna("glc dlc", 1, 0)]],
  ["gfx1100", "", [NOTHING, rdna("glc", 0), rdna("glc", 1, 0), rdna("glc", 1, 0)]],
];

const OPERATIONS: Record<string, [orderings: string, text: (order: string) => string]> = {
  load: ["monotonic acquire seq_cst", (order) => `%v = load atomic i32, ptr addrspace(1) %p ${order}, align 4`],
  store: ["monotonic release seq_cst", (order) => `store atomic i32 1, ptr addrspace(1) %p ${order}, align 4`],
  modify: [
    "monotonic acquire release acq_rel seq_cst",
    (order) => `atomicrmw xchg ptr addrspace(1) %p, i32 1 ${order}`,
  ],
  fence: ["acquire release acq_rel seq_cst", (order) => `fence ${order}`],
};

function expected(row: Row, operation: string, ordering: string): string[] {
  const acquires = /acq|seq/.test(ordering) && operation !== "store";
  const releases = /rel|seq/.test(ordering);
  const steps: string[] = [];
  if (releases && operation !== "load" && row.writeBack) steps.push(row.writeBack);
  if (releases || (acquires && operation === "fence")) steps.push(...row.drains);
  if (operation !== "fence") {
    steps.push(`access ${row[operation as "load"] ?? ""}`.trim());
    const own = operation === "modify" && row.drains.includes("vscnt") ? "vscnt" : "vmcnt";
    if (acquires && row.drains.includes(own)) steps.push(own);
  }
  return acquires ? [...steps, ...(row.invalidate ?? [])] : steps;
}

/** The waits stay as the memory model asks for them, since wait insertion is skipped. */
function sequencesOf(text: string, cpu: string, features: string): string[][] {
  const options = { triple: "amdgcn-amd-amdhsa", cpu, features };
  const mir = compile(text, { ...options, stopAfter: "si-memory-legalizer" }).code.replaceAll("_soft", "");
  const functions = compile(mir, { ...options, startBefore: "branch-relaxation" }).code.split(/^f\d+:/m);
  return functions.slice(1).map((code) =>
    instructionsOf(code).flatMap((line) => {
      if (line.startsWith("s_waitcnt")) return line.match(/(vm|lgkm|vs)cnt/g)?.sort() ?? [];
      if (/^(global|flat|ds)_/.test(line))
        return ["access", ...(line.match(/\b(glc|dlc|slc|sc\d|nt)\b/g) ?? [])].join(" ");
      return line.startsWith("buffer_") ? line : [];
    }),
  );
}

describe.each(TABLES)("%s %s", (cpu, features, rows) => {
  test("fences and atomics on global memory have the manual's sequences", () => {
    const cases = Object.entries(OPERATIONS).flatMap(([operation, [orderings, text]]) =>
      orderings.split(" ").flatMap((ordering) =>
        SCOPES.map((scope, index) => ({
          instruction: text(`${scope && `syncscope("${scope}") `}${ordering}`),
          steps: expected(rows[index], operation, ordering),
        })),
      ),
    );
    const text = cases.map((each, n) => `define void @f${n}(ptr addrspace(1) %p) {\n${each.instruction}\nret void\n}`);
    const actual = sequencesOf(text.join("\n"), cpu, features);
    expect(cases.map(({ instruction }, index) => ({ instruction, steps: actual[index] }))).toEqual(cases);
  });
});

test.each([
  ["gfx900", 'load atomic i32, ptr addrspace(3) %l syncscope("workgroup") acquire, align 4', "access, lgkmcnt"],
  ["gfx900", 'load atomic i32, ptr addrspace(3) %l syncscope("workgroup-one-as") acquire, align 4', "access"],
  ["gfx900", "load atomic i32, ptr %g acquire, align 4", `access glc, lgkmcnt, vmcnt, ${L1}`],
  ["gfx900", 'load atomic i32, ptr %g syncscope("one-as") acquire, align 4', `access glc, vmcnt, ${L1}`],
  ["gfx900", "load volatile i32, ptr %g", "access glc, vmcnt"],
  ["gfx1100", "store volatile i32 1, ptr %g", "access dlc, vscnt"],
  [
    "gfx1030",
    'load atomic i32, ptr addrspace(3) %l syncscope("workgroup") acquire, align 4',
    "access, lgkmcnt, buffer_gl0_inv",
  ],
])("%s: %s", (cpu, instruction, steps) => {
  const text = `define void @f0(ptr %g, ptr addrspace(3) %l) {\n${instruction}\nret void\n}`;
  expect(sequencesOf(text, cpu, "")[0].join(", ")).toBe(steps);
});

test("a fence in MIR numbers its scope by the order of the IR's scopes", () => {
  const text = `define amdgpu_kernel void @k() {
    fence syncscope("workgroup") acquire
    fence syncscope("agent") acquire
    ret void
  }`;
  const options = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };
  const { code } = compile(text, { ...options, stopBefore: "si-memory-legalizer" });
  expect(code.match(/ATOMIC_FENCE.*/g)).toEqual(["ATOMIC_FENCE 4, 2", "ATOMIC_FENCE 4, 3"]);
  const legalized = compile(code, { ...options, runPass: "si-memory-legalizer" }).code;
  expect(legalized.match(/BUFFER_WBINVL1|S_WAITCNT/g).at(-1)).toBe("BUFFER_WBINVL1");
  expect(legalized.match(/BUFFER_WBINVL1/g)).toHaveLength(1);
});
