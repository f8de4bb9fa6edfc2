import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { defineCommand } from "../../src/cli/command.ts";
import { command as llc } from "../../src/cli/commands/llc.ts";
import { command as mc } from "../../src/cli/commands/mc.ts";
import { command as objdump } from "../../src/cli/commands/objdump.ts";
import { dispatch } from "../../src/cli/dispatch.ts";
import { serve } from "../../src/cli/worker.ts";
import { compile } from "../../src/index.ts";
import { generate } from "../random/generate.ts";
import { Printer } from "../random/program.ts";

const KERNEL = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @idle() {\n  ret void\n}\n';
const load = (name) => ({ llc, mc, objdump })[name];
const root = fs.mkdtempSync(join(tmpdir(), "wavesmith-"));
let directory = "";

const path = (name) => join(directory, name);
const read = (name) => fs.readFileSync(path(name), "latin1");

function capture(input = "", isTerminal = false) {
  const seen = { out: "", err: "" };
  const host = {
    directory,
    readInput: () => Buffer.from(input),
    write: (data) => {
      seen.out += Buffer.from(data).toString("latin1");
    },
    report: (text) => {
      seen.err += text;
    },
    isTerminal: () => isTerminal,
    hasColors: () => isTerminal,
  };
  return { seen, host };
}

function wavesmith(line, input = "", isTerminal = false) {
  const { seen, host } = capture(input, isTerminal);
  const status = dispatch(line.split(" "), host, load);
  return { status, ...seen };
}

beforeEach(() => {
  directory = fs.mkdtempSync(join(root, "case-"));
  fs.writeFileSync(path("k.ll"), KERNEL);
  fs.writeFileSync(path("bad.ll"), "define void @f() {\n\tret i32 %é\n}");
});
afterAll(() => fs.rmSync(root, { recursive: true }));

describe("command lines", () => {
  test("one dash or two, a value after = or a space, or in a response file", () => {
    fs.writeFileSync(path("flags"), "--mcpu 'gfx900'\r\n@more");
    fs.writeFileSync(path("more"), '\ufeff-O=2 "k".ll');
    const plain = wavesmith("llc -mcpu=gfx900 -O2 k.ll -o -");
    expect(plain).toMatchObject({ status: 0, out: expect.stringContaining("s_endpgm"), err: "" });
    expect(wavesmith("llc @flags --o=-")).toEqual(plain);
    expect(wavesmith("llc -mcpu gfx900", KERNEL)).toEqual(plain);
  });

  test.each([
    ["llc --mcpo=gfx900", "unknown option '--mcpo'; did you mean '--mcpu'?"],
    ["llc -mcpu=gfx110 k.ll", "unknown processor 'gfx110'; did you mean 'gfx1100'?"],
    ["llc -O7", "invalid value '7' for '-O'"],
    ["llc -mcpu", "'-mcpu' needs a value"],
    ["llc absent.ll", "cannot read 'absent.ll': no such file or directory"],
    ["llc k.ll -o absent/k.s", "cannot write 'absent/k.s': no such file or directory"],
    ["llc k.ll k.ll -o both.s", "several inputs"],
    ["objdump k.ll", "not an ELF object"],
    ["lc", "did you mean 'llc'?"],
  ])("%s", (line, cause) => {
    expect(wavesmith(line)).toEqual({ status: 1, out: "", err: expect.stringContaining(cause) });
  });

  test("an error shows its line with a caret, in colour on a terminal", () => {
    expect(wavesmith("llc bad.ll").err).toMatch(/^bad.ll:2:\d+: error: .*\n\tret i32 %é\n\t *\^\n$/);
    expect(wavesmith("llc bad.ll", "", true).err).toContain("\x1b[1;31merror:");
  });

  test("a fault of ours is not blamed on the input", () => {
    const { seen, host } = capture();
    const broken = defineCommand({ usage: "", options: {}, run: () => [][0].length });
    expect(broken([], host)).toBe(70);
    expect(seen.err).toMatch(/^wavesmith: internal error: /);
  });
});

describe("outputs", () => {
  test("are named after the input, and one bad input does not stop the others", () => {
    expect(wavesmith("llc -mcpu=gfx900 bad.ll k.ll").status).toBe(1);
    expect(wavesmith("llc -mcpu=gfx900 -filetype=hsaco --stats k.ll").err).toMatch(/Waves.*\n +4 .* 10 +- +idle\n$/);
    expect(fs.readdirSync(directory).sort()).toEqual(["bad.ll", "k.hsaco", "k.ll", "k.s"]);
    expect(wavesmith("objdump k.hsaco").out).toMatch(/Kernel idle.*s_endpgm/s);
  });

  test("a failure leaves an existing file as it was", () => {
    fs.writeFileSync(path("out"), "old");
    expect(wavesmith("llc bad.ll -o out").status).toBe(1);
    expect(wavesmith("mc -o out", "s_nop 0\nnonsense").status).toBe(1);
    expect(read("out")).toBe("old");
  });

  test("a link stays a link, and its file keeps its mode", () => {
    fs.writeFileSync(path("real"), "old", { mode: 0o600 });
    fs.symlinkSync("real", path("link"));
    wavesmith("llc k.ll -o link");
    expect(fs.lstatSync(path("link")).isSymbolicLink()).toBe(true);
    expect([read("real").includes("idle"), fs.statSync(path("real")).mode & 0o777]).toEqual([true, 0o600]);
  });
});

describe("mc", () => {
  test("goes on after a bad line, in both directions", () => {
    const expected = {
      status: 1,
      out: expect.stringMatching(/s_nop 1 .*\n\ts_endpgm +; encoding: \[0x00,0x00,0x81,0xbf\]\n$/),
    };
    expect(wavesmith("mc -mcpu=gfx900 -show-encoding", "s_nop 1\ns_bad\ns_endpgm")).toMatchObject(expected);
    const bytes = "0x01 0 128 0xbf # a nop\n0xff,0xff,0xff,0xff,0x00,0x00,0x80,0xbf\n[0x00,0x00,\n0x81,0xBF]";
    expect(wavesmith("mc -mcpu=gfx900 -show-encoding -disassemble", bytes)).toMatchObject(expected);
  });
});

describe("the worker", () => {
  function responses(input, chunkSize) {
    const { seen, host } = capture();
    const bytes = Buffer.from(input);
    let at = 0;
    const next = () => {
      at += chunkSize;
      return bytes.subarray(at - chunkSize, at);
    };
    serve(["llc", "-mcpu=gfx900"], next, host, load);
    return seen.out.trimEnd().split("\n").map(JSON.parse);
  }

  test.each([1, 7, 4096])("answers every request, read %i bytes at a time", (chunkSize) => {
    const request = (requestId, ...args) => ({
      arguments: args,
      requestId,
      sandboxDir: directory,
      inputs: [{ path: '"}é' }],
    });
    const input = [
      JSON.stringify(request(5, "bad.ll"), undefined, 2),
      "nonsense\n",
      JSON.stringify(request(6, "k.ll", "-filetype=obj", "-o", "-")),
      JSON.stringify(request(7)),
      JSON.stringify(request(undefined, "k.ll", "-o", "-")),
    ];
    expect(responses(input.join(""), chunkSize)).toEqual([
      { exitCode: 1, requestId: 5, output: expect.stringContaining("bad.ll:2:") },
      { exitCode: 1, requestId: 0, output: expect.stringContaining("invalid request") },
      { exitCode: 1, requestId: 6, output: expect.stringContaining("only text") },
      { exitCode: 1, requestId: 7, output: expect.stringContaining("input from files") },
      { exitCode: 0, requestId: 0, output: wavesmith("llc -mcpu=gfx900 k.ll -o -").out },
    ]);
  });
});

describe("the built command", () => {
  const executable = join(root, "dist", "cli.cjs");
  const spawn = (program, args, env = {}) =>
    spawnSync(program, args, {
      cwd: directory,
      encoding: "utf8",
      env: { ...process.env, WAVESMITH_CACHE: path("cache"), ...env },
    });
  const compiles = ["llc", "-mcpu=gfx900", "k.ll", "-o", "-"];

  beforeAll(() => expect(spawnSync(process.execPath, ["scripts/build.js", join(root, "dist")]).status).toBe(0));

  test("gives the same with a new, a warm, a damaged or no code cache", () => {
    const { out } = wavesmith(compiles.join(" "));
    const run = (env) => spawn(process.execPath, [executable, ...compiles], env).stdout;
    expect([run(), run()]).toEqual([out, out]);
    const [cache] = fs.readdirSync(path("cache"));
    fs.truncateSync(join(path("cache"), cache), 5000);
    expect([run(), run({ WAVESMITH_CACHE: "" }), run({ WAVESMITH_CACHE: path("k.ll") })]).toEqual([out, out, out]);
  });

  test("the bundled library, which the build rewrites, compiles as its source does", () => {
    const cases = Array.from({ length: 10 }, (_, seed) => generate(seed + 1)).map(({ program, options }) => [
      new Printer(program).text,
      { triple: "amdgcn-amd-amdhsa", ...options },
    ]);
    fs.writeFileSync(path("cases.json"), JSON.stringify(cases));
    fs.copyFileSync(join(root, "dist", "index.js"), path("library.mjs"));
    const script = `import("./library.mjs").then(({ compile }) =>
      fs.writeFileSync("code.json", JSON.stringify(require("./cases.json").map((each) => compile(...each).code))))`;
    expect(spawn(process.execPath, ["-e", script]).stderr).toBe("");
    expect(JSON.parse(fs.readFileSync(path("code.json"), "utf8"))).toEqual(cases.map((each) => compile(...each).code));
  });

  test("is llc through a link of that name", () => {
    fs.symlinkSync(executable, path("llc"));
    expect(spawn(process.execPath, [path("llc"), ...compiles.slice(1)]).stdout).toContain("s_endpgm");
  });

  test.skipIf(process.platform === "win32")("writes into a named pipe, and ends quietly when a pipe closes", () => {
    fs.writeFileSync(path("long.s"), "s_nop 0\n".repeat(50_000));
    const script = 'mkfifo pipe; cat pipe & "$0" "$1" llc k.ll -o pipe; wait; "$0" "$1" mc long.s | head -1';
    const { stdout, stderr } = spawn("sh", ["-c", script, process.execPath, executable]);
    expect([stdout.includes("s_endpgm"), stderr, fs.statSync(path("pipe")).isFIFO()]).toEqual([true, "", true]);
  });

  test.skipIf(spawnSync("python3", ["--version"]).status !== 0)("serves the Python client", () => {
    const WAVESMITH = `"${process.execPath}" "${executable}"`;
    const { stdout, stderr } = spawn("python3", [resolve("examples/worker_client.py"), "gfx1100", "k.ll", "bad.ll"], {
      WAVESMITH,
    });
    expect([stdout.includes("idle"), read("k.hsaco").slice(1, 4)]).toEqual([true, "ELF"]);
    expect(stderr).toMatch(/^bad.ll:2:/);
  });
});
