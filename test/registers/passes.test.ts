import { describe, expect, test } from "vitest";
import { compile } from "../../src/index.ts";

/** Runs passes on the body of a shader, and returns its instructions without their register classes. */
function afterPass(runPass: string | string[], body: string, cpu = "gfx900") {
  const text = `--- |
  define amdgpu_ps void @f() { ret void }
...
---
name: f
tracksRegLiveness: true
body: |
${body.replace(/^\s*/gm, (_, at) => (body.slice(at).trimStart().startsWith("bb.") ? "  " : "    "))}
...
`;
  const { code } = compile(text, { triple: "amdgcn--", cpu, runPass, verify: true, globalIsel: false });
  const lines = code.slice(code.indexOf("body:")).split("\n");
  return lines
    .filter((line) => /[A-Z]{3}/.test(line))
    .map((line) => line.trim().replace(/:\w+|, implicit.*| ::.*/g, ""));
}

const copies = (lines: string[]) => lines.filter((line) => /= COPY %/.test(line) && !line.startsWith("$"));

describe("coalescing", () => {
  const loop = (inputs: [string, string]) => `bb.0:
    liveins: $sgpr0, $sgpr1
    %0:sreg_32 = COPY $sgpr0
    %1:sreg_32 = COPY $sgpr1
    S_BRANCH %bb.1
  bb.1:
    %2:sreg_32 = PHI %0, %bb.0, ${inputs[0]}, %bb.1
    %3:sreg_32 = PHI %1, %bb.0, ${inputs[1]}, %bb.1
    %4:sreg_32 = S_ADD_I32 %2, %3, implicit-def $scc
    S_CBRANCH_SCC1 %bb.1, implicit $scc
    S_BRANCH %bb.2
  bb.2:
    $sgpr0 = COPY %4
    SI_RETURN_TO_EPILOG implicit $sgpr0`;

  test("an accumulator needs no copy", () => {
    expect(copies(afterPass("coalesce", loop(["%4", "%3"])))).toEqual([]);
  });

  test("two phis that swap take three copies", () => {
    expect(copies(afterPass("coalesce", loop(["%3", "%2"])))).toHaveLength(3);
  });

  test("a value is made in the first lane that takes it, and copied to the others", () => {
    const lines = afterPass(
      "coalesce",
      `bb.0:
      liveins: $vgpr0
      %0:vgpr_32 = COPY $vgpr0
      %1:vgpr_32 = V_NOT_B32_e32 %0, implicit $exec
      %2:vreg_64 = REG_SEQUENCE %1, %subreg.sub0, %1, %subreg.sub1
      $vgpr0_vgpr1 = COPY %2
      SI_RETURN_TO_EPILOG implicit $vgpr0_vgpr1`,
    );
    expect(lines.slice(1, 3)).toEqual(["%2.sub0 = V_NOT_B32_e32 %0", "%2.sub1 = COPY %2.sub0"]);
  });

  test.each([
    ["%2", 0],
    ["%1", 1],
  ])("a tied source is copied only if it is needed afterwards (%s is returned too)", (returned, count) => {
    const body = `bb.0:
      liveins: $vgpr0, $vgpr1
      %0:vgpr_32 = COPY $vgpr0
      %1:vgpr_32 = COPY $vgpr1
      %2:vgpr_32 = V_MAC_F32_e32 %0, %0, %1, implicit $mode, implicit $exec
      $vgpr0 = COPY %2
      $vgpr1 = COPY ${returned}
      SI_RETURN_TO_EPILOG implicit $vgpr0, implicit $vgpr1`;
    expect(copies(afterPass("coalesce", body))).toHaveLength(count);
  });
});

describe("scheduling", () => {
  const order = (store: string, load: string) =>
    afterPass(
      ["coalesce", "schedule"],
      `bb.0:
      liveins: $vgpr0_vgpr1, $vgpr2_vgpr3, $vgpr4
      %0:vreg_64 = COPY $vgpr0_vgpr1
      %1:vreg_64 = COPY $vgpr2_vgpr3
      %2:vgpr_32 = COPY $vgpr4
      ${store}
      %3:vgpr_32 = ${load}
      $vgpr0 = COPY %3
      SI_RETURN_TO_EPILOG implicit $vgpr0`,
    )
      .flatMap((line) => /LOAD|STORE|WRITE/.exec(line) ?? [])
      .join(" ");
  const store = "GLOBAL_STORE_DWORD %0, %2, 0, 0, implicit $exec :: (store (s32), addrspace 1)";
  const load = (address: string, kind = "") =>
    `GLOBAL_LOAD_DWORD ${address}, 0, implicit $exec :: (${kind}load (s32), addrspace 1)`;

  test.each([
    ["another pointer", store, load("%1, 4"), "STORE LOAD"],
    ["bytes that overlap", store, load("%0, 2"), "STORE LOAD"],
    ["the next dword", store, load("%0, 4"), "LOAD STORE"],
    ["the next dword, if volatile", store, load("%0, 4", "volatile "), "STORE LOAD"],
    ["invariant memory", store, load("%1, 0", "invariant "), "LOAD STORE"],
    [
      "another address space",
      "DS_WRITE_B32_gfx9 %2, %2, 0, 0, implicit $exec :: (store (s32), addrspace 3)",
      load("%1, 0"),
      "LOAD WRITE",
    ],
  ])("a load from %s", (_, first, second, expected) => {
    expect(order(first, second)).toBe(expected);
  });

  test("loads sink to their users where there are too many to keep", () => {
    const numbers = Array.from({ length: 200 }, (_, index) => index);
    const text = `define amdgpu_ps float @f(ptr addrspace(1) %p, float %s0) {
      ${numbers.map((i) => `%p${i} = getelementptr float, ptr addrspace(1) %p, i32 ${2 * i}\n%v${i} = load float, ptr addrspace(1) %p${i}`).join("\n")}
      ${numbers.map((i) => `%s${i + 1} = fadd float %s${i}, %v${i}`).join("\n")}
      ret float %s200
    }`;
    const [{ vgprs }] = compile(text, { triple: "amdgcn--", cpu: "gfx900", verify: true }).functions;
    expect(vgprs).toBeGreaterThan(24);
    expect(vgprs).toBeLessThanOrEqual(48);
  });
});

describe("allocation", () => {
  const allocated = (body: string, cpu?: string) =>
    afterPass("allocate", `bb.0:\n${body}\nS_ENDPGM 0`, cpu).slice(0, -1);

  test("a tuple that moves up over itself is copied from its end", () => {
    expect(allocated("liveins: $vgpr0_vgpr1\n$vgpr1_vgpr2 = COPY $vgpr0_vgpr1")).toEqual([
      "$vgpr2 = V_MOV_B32_e32 $vgpr1",
      "$vgpr1 = V_MOV_B32_e32 $vgpr0",
    ]);
  });

  test.each([
    ["gfx908", ["$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0", "$agpr1 = V_ACCVGPR_WRITE_B32_e64 $vgpr0"]],
    ["gfx90a", ["$agpr1 = V_ACCVGPR_MOV_B32 $agpr0"]],
  ])("a copy between AGPRs on %s", (cpu, expected) => {
    expect(allocated("liveins: $agpr0\n$agpr1 = COPY $agpr0", cpu)).toEqual(expected);
  });
});
