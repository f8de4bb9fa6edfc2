import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { command as llc } from "../../src/cli/commands/llc.ts";
import { command } from "../../src/cli/commands/run.ts";

const directory = mkdtempSync(join(tmpdir(), "wavesmith-"));
afterAll(() => rmSync(directory, { recursive: true }));

writeFileSync(
  join(directory, "scale.ll"),
  `define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr float, ptr addrspace(1) %data, i32 %id
  %old = load float, ptr addrspace(1) %place
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %place
  ret void
}`,
);

const launchText = (more = {}) =>
  JSON.stringify(
    { cpu: "gfx1100", block: [3], args: [{ buffer: [1, 2, -0.5], type: "f32", ...more }, { f32: 0.1 }] },
    null,
    1,
  );

function wavesmithRun(launch: string, ...flags: string[]) {
  const seen = { out: "", err: "" };
  const status = command(
    ["scale.ll", "--launch", "-", ...flags],
    {
      directory,
      readInput: () => Buffer.from(launch),
      write: (data) => {
        seen.out += data;
      },
      report: (text) => {
        seen.err += text;
      },
      isTerminal: () => false,
      hasColors: () => false,
    },
    () => llc,
  );
  return { status, ...seen };
}

const PRINTED = { status: 0, out: "args[0] f32[3]: 0.1 0.2 -0.05\n", err: "" };

test("compiles IR for the launch's processor or for -mcpu, and prints typed values", () => {
  expect(wavesmithRun(launchText())).toEqual(PRINTED);
  expect(wavesmithRun(launchText(), "-mcpu=gfx900")).toEqual(PRINTED);
});

test("reads a launch file as editors save it", () => {
  expect(wavesmithRun(`\ufeff${launchText().replaceAll("\n ", " \r\n\u00a0\t")}`)).toEqual(PRINTED);
});

test("--json gives buffers in base64", () => {
  const buffer = Buffer.from(Float32Array.of(0.1, 0.2, -0.05).buffer).toString("base64");
  expect(JSON.parse(wavesmithRun(launchText(), "--json").out)).toEqual({
    args: [{ buffer, type: "f32" }, { f32: 0.1 }],
  });
});

test("a difference from `expect` is shown, and fails the run", () => {
  expect(wavesmithRun(launchText({ expect: [0.1, 0.25, -0.05] }))).toEqual({
    ...PRINTED,
    status: 1,
    err: "<stdin>: error: args[0][1] is 0.2, but 0.25 is expected\n",
  });
});

test("--trace and --stats leave the output alone", () => {
  const { out, err } = wavesmithRun(launchText(), "--trace", "--stats");
  expect(out).toBe(PRINTED.out);
  expect(err).toMatch(/^0,0,0\/0 scale\+0x\w+ +v_mul_f32.* v\d=\[3dcccccd 3e4ccccd bd4ccccd\]$/m);
  expect(err).toContain("Bytes written:    12 global, 0 lds, 0 scratch");
});

test("bad JSON and bad options are refused", () => {
  expect(wavesmithRun('{"block": [1],\n x}')).toMatchObject({
    status: 1,
    err: expect.stringMatching(/^<stdin>:2:2: error: invalid JSON/),
  });
  expect(wavesmithRun(launchText(), "--seed=-1")).toMatchObject({
    status: 1,
    err: expect.stringContaining("'--seed' must be"),
  });
});
