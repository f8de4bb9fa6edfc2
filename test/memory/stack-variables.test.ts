import fc from "fast-check";
import { expect, test } from "vitest";
import { BYTES, counting, runOn } from "./spaces.ts";

const LANES = 4;
const SIZES = { i8: 1, i16: 2, i32: 4, "<2 x i32>": 8 };

const step = fc.record({
  type: fc.constantFrom(...(Object.keys(SIZES) as (keyof typeof SIZES)[])),
  from: fc.nat(15),
  to: fc.nat(15),
  /** Which of the two places also depend on the lane. */
  indexed: fc.nat(3),
  control: fc.constantFrom("straight", "branch", "loop"),
});

test("a small stack variable lives in registers, through branches, loops and unknown indices", () => {
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => {
    const expected = counting();
    const lines = steps.map(({ type, from, to, indexed, control }, n) => {
      const size = SIZES[type];
      for (let lane = 0; lane < LANES; lane++) {
        const at = (start: number, bit: number) => 16 * lane + ((size * (start + (indexed & bit ? lane : 0))) & 15);
        const turns = { straight: 1, branch: lane & 1, loop: lane + 1 }[control];
        for (let turn = 0; turn < turns; turn++) {
          expected.set(
            expected.slice(at(from, 1), at(from, 1) + size).map((byte) => byte ^ 0xff),
            at(to, 2),
          );
          expected[16 * lane]++;
        }
      }
      const place = (name: string, start: number, bit: number) => `%${name}.sum = add i32 %lane, ${start}
        %${name}.index = and i32 %${name}.sum, ${16 / size - 1}
        %${name} = getelementptr ${type}, ptr addrspace(5) %slot, i32 ${indexed & bit ? `%${name}.index` : start % (16 / size)}`;
      return `br label %test${n}
      test${n}:
        br i1 ${control === "branch" ? "%isOdd" : "true"}, label %body${n}, label %next${n}
      body${n}:
        %turn${n} = phi i32 [ 0, %test${n} ], [ %turns${n}, %body${n} ]
        ${place(`p${n}`, from, 1)}
        ${place(`q${n}`, to, 2)}
        %value${n} = load ${type}, ptr addrspace(5) %p${n}
        %flipped${n} = xor ${type} %value${n}, ${size === 8 ? "splat (i32 -1)" : -1}
        store ${type} %flipped${n}, ptr addrspace(5) %q${n}
        %count${n} = load i8, ptr addrspace(5) %slot
        %counted${n} = add i8 %count${n}, 1
        store i8 %counted${n}, ptr addrspace(5) %slot
        %turns${n} = add i32 %turn${n}, 1
        %again${n} = icmp ult i32 %turn${n}, ${control === "loop" ? "%lane" : 0}
        br i1 %again${n}, label %body${n}, label %next${n}
      next${n}:`;
    });
    const body = `%slot = alloca [16 x i8], align 16, addrspace(5)
      %isOdd = trunc i32 %lane to i1
      %own = getelementptr <4 x i32>, ptr addrspace(1) %a, i32 %lane
      call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %slot, ptr addrspace(1) align 16 %own, i32 16, i1 false)
      ${lines.join("\n")}
      call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) align 16 %own, ptr addrspace(5) align 16 %slot, i32 16, i1 false)`;
    const { bytes, assembly } = runOn("gfx1100", { a: { space: "global", bytes: counting() } }, body, LANES);
    expect(bytes.a).toEqual(expected);
    expect(assembly()).not.toMatch(/scratch_(load|store)/);
  });
  fc.assert(property, { numRuns: Number(process.env.RUNS ?? 5) });
});

test("a variable whose address is stored stays in memory", () => {
  const body = `%slot = alloca i32, addrspace(5)
    store i32 7, ptr addrspace(5) %slot
    store volatile ptr addrspace(5) %slot, ptr addrspace(1) %a
    %again = load volatile ptr addrspace(5), ptr addrspace(1) %a
    %value = load i32, ptr addrspace(5) %again
    store i32 %value, ptr addrspace(1) %a`;
  expect(runOn("gfx900", { a: { space: "global", bytes: new Uint8Array(BYTES) } }, body).bytes.a[0]).toBe(7);
});
