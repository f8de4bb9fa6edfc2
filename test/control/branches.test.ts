import { expect, test } from "vitest";
import { compile, run } from "../../src/index.ts";

const LANES = 64;
const options = { triple: "amdgcn-amd-amdhsa", verify: true };

const kernel = (body: string) => `define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  ${body}
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.trap()`;

const stored = (value: string) => `store i32 ${value}, ptr addrspace(1) %place\nret void`;
const assembly = (cpu: string, body: string) => compile(kernel(body), { ...options, cpu }).code;
const controlInstructions = (cpu: string, body: string) =>
  assembly(cpu, body).match(/(?<=^\t)(s_c?branch\w*|v_cmpx|\w+saveexec|s_\w+(?= .*exec))/gm);

function results(cpu: string, body: string, n = 0) {
  const { code } = compile(kernel(body), { ...options, cpu, output: "obj" });
  return run(code, { block: [LANES], args: [{ buffer: new Int32Array(LANES) }, { i32: n }] }).args[0].values;
}

const byLane = (value: (lane: number) => number) => Array.from({ length: LANES }, (_, lane) => value(lane));

const countTo = (limit: string) => `br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  store volatile i32 0, ptr addrspace(1) %place
  %again = icmp ult i32 %next, ${limit}
  br i1 %again, label %loop, label %done
done:
  ${stored("%i")}`;

test("a uniform loop leaves EXEC alone", () => {
  expect(controlInstructions("gfx900", countTo("%n"))).toEqual(["s_cbranch_scc1"]);
});

test("a divergent loop takes three instructions and a branch, and each lane keeps its last value", () => {
  expect(controlInstructions("gfx900", countTo("%lane"))).toEqual([
    "s_mov_b64",
    "s_and_b64",
    "s_cbranch_execnz",
    "s_mov_b64",
  ]);
  expect(results("gfx900", countTo("%lane"))).toEqual(byLane((lane) => Math.max(lane - 1, 0)));
});

test("a short if-else takes three instructions and no branch", () => {
  const body = `%c = icmp ult i32 %lane, %n
    br i1 %c, label %a, label %b
  a:
    %x = mul i32 %lane, %lane
    br label %join
  b:
    %y = xor i32 %lane, %n
    br label %join
  join:
    %value = phi i32 [%x, %a], [%y, %b]
    ${stored("%value")}`;
  expect(controlInstructions("gfx900", body)).toEqual(["s_and_saveexec", "s_andn2_b64", "s_mov_b64"]);
  expect(results("gfx900", body, 9)).toEqual(byLane((lane) => (lane < 9 ? lane * lane : lane ^ 9)));
});

test("an early return neither saves nor restores EXEC", () => {
  const body = `%c = icmp uge i32 %lane, %n
    br i1 %c, label %quit, label %work
  quit:
    ret void
  work:
    %old = load volatile i32, ptr addrspace(1) %place
    ${stored("%old")}`;
  expect(controlInstructions("gfx1100", body)).toEqual(["v_cmpx", "s_cbranch_execz"]);
});

test("a switch on 64 bits finds ranges, extremes and the default", () => {
  const cases = [-(2n ** 63n), -3n, -2n, -1n, 1n, 4n, 5n, 7n, 9n, 11n, 13n, 20n, 2n ** 40n, 2n ** 63n - 1n];
  const targetOf = (index: number) => (index >> 1) % 4;
  const keys = byLane((lane) => lane).map((lane) => (lane < cases.length ? cases[lane] : BigInt(lane - 30)));
  const body = `%slot = and i32 %lane, 63
    ${keys.map((key, lane) => `%is${lane} = icmp eq i32 %slot, ${lane}\n%key${lane} = select i1 %is${lane}, i64 ${key}, i64 ${lane ? `%key${lane - 1}` : 0}`).join("\n")}
    switch i64 %key63, label %join [ ${cases.map((key, index) => `i64 ${key}, label %t${targetOf(index)}`).join(" ")} ]
    ${[0, 1, 2, 3].map((target) => `t${target}:\nbr label %join`).join("\n")}
  join:
    %value = phi i32 [-1, %entry], [0, %t0], [1, %t1], [2, %t2], [3, %t3]
    ${stored("%value")}`;
  expect(results("gfx900", body)).toEqual(keys.map((key) => (cases.includes(key) ? targetOf(cases.indexOf(key)) : -1)));
});

test.each(["gfx803", "gfx900", "gfx1100"])("a trap fires only if a lane reaches it, on %s", (cpu) => {
  const body = `%c = icmp eq i32 %lane, %n
    br i1 %c, label %bad, label %good
  bad:
    call void @llvm.trap()
    unreachable
  good:
    ${stored("%lane")}`;
  expect(results(cpu, body, 99)).toEqual(byLane((lane) => lane));
  expect(() => results(cpu, body, 5)).toThrow(/trapped/);
});

const nops = (count: number) => `call void asm sideeffect "${"s_nop 0\\0A".repeat(count)}", ""()\n`;

test("branches reach across more than 128 KiB, both ways", () => {
  const body = `br label %loop
  loop:
    %i = phi i32 [0, %entry], [%next, %latch]
    %sum = phi i32 [0, %entry], [%more, %latch]
    %c = icmp ult i32 %i, %lane
    br i1 %c, label %long, label %latch
  long:
    ${nops(100).repeat(400)}
    %added = add i32 %sum, 5
    br label %latch
  latch:
    %more = phi i32 [%sum, %loop], [%added, %long]
    %next = add i32 %i, 1
    %again = icmp ult i32 %next, 2
    br i1 %again, label %loop, label %done
  done:
    ${stored("%more")}`;
  expect(results("gfx1010", body)).toEqual(byLane((lane) => 5 * Math.min(lane, 2)));
});

test.each(["call void @llvm.amdgcn.s.sleep(i32 1)", 'call void asm sideeffect "s_sleep 1", ""()'])(
  "no branch of GFX10.1 has the offset 0x3f, past %s",
  (filler) => {
    const offsets = (cpu: string) =>
      [59, 60, 61, 62, 63, 64].map((length) => {
        const body = `%c = icmp eq i32 %n, 0
        br i1 %c, label %slow, label %done
      slow:
        ${`${filler}\n`.repeat(length)}
        br label %done
      done:
        ${stored("1")}`;
        const { code } = compile(`${kernel(body)}\ndeclare void @llvm.amdgcn.s.sleep(i32)`, {
          ...options,
          cpu,
          output: "obj",
        });
        const words = new Uint32Array(code.buffer, code.byteOffset, code.length >> 2);
        return (words.find((word) => word >>> 17 === 0xbf84 >>> 1) as number) & 0xffff;
      });
    expect(offsets("gfx1030")).toContain(0x3f);
    expect(offsets("gfx1010")).not.toContain(0x3f);
  },
);

test("one side of a branch overwrites a value that only the other side's lanes still need", () => {
  const body = `%old = load i32, ptr addrspace(1) %place
    %x = add i32 %old, %lane
    %c = icmp ult i32 %lane, %n
    br i1 %c, label %a, label %b
  a:
    store volatile i32 %lane, ptr addrspace(1) %place
    br label %join
  b:
    %square = mul i32 %x, %x
    br label %join
  join:
    %value = phi i32 [%x, %a], [%square, %b]
    ${stored("%value")}`;
  expect(assembly("gfx900", body)).not.toContain("v_mov");
  expect(results("gfx900", body, 9)).toEqual(byLane((lane) => (lane < 9 ? lane : lane * lane)));
});

test("a run of branches saves EXEC once", () => {
  const guarded = (index: number) => `%c${index} = icmp ult i32 %lane, ${30 - index}
    br i1 %c${index}, label %then${index}, label %after${index}
  then${index}:
    store volatile i32 ${index + 1}, ptr addrspace(1) %place
    br label %after${index}
  after${index}:`;
  const body = `${[0, 1, 2].map(guarded).join("\n")}\nret void`;
  expect(assembly("gfx1100", body).match(/s_mov_b32 s\d+, exec_lo/g)).toHaveLength(1);
  expect(results("gfx1100", body)).toEqual(byLane((lane) => Math.max(0, Math.min(3, 30 - lane))));
});
