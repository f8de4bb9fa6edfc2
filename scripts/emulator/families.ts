/**
 * Runs a kernel for each family of instructions, compiled by llc-19, against results computed on the CPU.
 *
 * Usage: tsx scripts/emulator/families.ts [--ours] [NAME-REGEX]     `--ours` compiles with Wavesmith instead.
 */
import { parseArgs } from "node:util";
import { mix } from "../../src/emulator/random.ts";
import { compile, disassemble, run } from "../../src/index.ts";
import { createTarget, type Target } from "../../src/isa/target.ts";
import { double, FAMILY_KERNELS, type FamilyKernel, float, half, ITEMS } from "./family-kernels.ts";
import { CONFIGURATIONS, flagsOf, llc, messageOf, nameOf } from "./llvm.ts";

const SEEDS = 8;

const GLOBALS = `@shared = internal addrspace(3) global [256 x i32] poison, align 8
@primes = internal addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]

define internal i32 @triple(i32 %n) noinline {
  %r = mul i32 %n, 3
  ret i32 %r
}

define internal i32 @fibonacci(i32 %n) noinline {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %done, label %more
more:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %r = add i32 %a, %b
  ret i32 %r
done:
  ret i32 %n
}
`;

const RESULTS = {
  r: { type: "i32", read: (low: number) => low },
  rf: { type: "float", read: float },
  rh: { type: "half", read: half },
  rd: { type: "double", read: (low: number, high: number) => double(high, low) },
};

const resultOf = ({ body }: FamilyKernel): keyof typeof RESULTS =>
  (/%(r[fhd]?) =/.exec(body) as RegExpExecArray)[1] as keyof typeof RESULTS;

function descriptorWords({ generation }: Target): Record<string, number> {
  const format = generation < 10 ? 10 : generation === 10 ? 56 : 42;
  const word = 0xfac | (format << (generation < 10 ? 15 : 12));
  return {
    FORMAT: format,
    RAW: word | (generation < 10 ? 0 : 3 << 28),
    STRUCT: word,
    RECORDS: generation === 8 ? 400 : 100,
  };
}

function sourceOf(kernel: FamilyKernel, target: Target): string {
  const loads = [..."xyz"].map(
    (name) => `%${name}a = getelementptr i32, ptr addrspace(1) %${name}s, i32 %id
  %${name} = load i32, ptr addrspace(1) %${name}a`,
  );
  const views = [..."xyz"].map(
    (name) => `%${name}f = bitcast i32 %${name} to float
  %${name}p = bitcast i32 %${name} to <2 x half>
  %${name}h = extractelement <2 x half> %${name}p, i32 0
  %${name}w = insertelement <2 x i32> %zz, i32 %${name}, i32 1
  %${name}d = bitcast <2 x i32> %${name}w to double`,
  );
  const pointers = ["out", "xs", "ys", "zs", "mem", "wide"].map((name) => `ptr addrspace(1) %${name}`);
  return `define amdgpu_kernel void @test_${kernel.name}(${pointers.join(", ")}) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %id, 63
  ${loads.join("\n  ")}
  %zz = insertelement <2 x i32> poison, i32 %z, i32 0
  ${views.join("\n  ")}
  ${kernel.body.replace(/FORMAT|RAW|STRUCT|RECORDS/g, (name) => String(descriptorWords(target)[name]))}
  %place = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store ${RESULTS[resultOf(kernel)].type} %${resultOf(kernel)}, ptr addrspace(1) %place
  ret void
}
`;
}

/** Random words, a quarter of them with the exponent of a zero, an infinity or a one. */
function wordsOf(seed: number): Int32Array {
  const edges = [0, 0x7f800000, 0x3f800000, 0x7ff00000, 0x3f000000, 0x7f000000, 0x7fe00000, 0x00100000];
  return Int32Array.from({ length: ITEMS }, (_, i) => {
    const [word, choice] = [mix(seed, i), mix(~seed, i)];
    return choice & 3 ? word : edges[(choice >> 2) & 7] | (word & (choice & 32 ? 0x80000000 : 0x800fffff));
  });
}

function problemOf(object: Uint8Array, kernel: FamilyKernel, waveSize: number, seed: number): string | undefined {
  const [x, y, z] = [0, 1, 2].map((n) => wordsOf(3 * seed + n));
  const args = [new Int32Array(2 * ITEMS), x, y, z, z, new Int32Array(2 * ITEMS)].map((buffer) => ({ buffer }));
  const words = run(object, { kernel: `test_${kernel.name}`, block: [ITEMS], args }, { seed }).args[0]
    .values as number[];
  for (let id = 0; id < ITEMS; id++) {
    const actual = RESULTS[resultOf(kernel)].read(words[2 * id], words[2 * id + 1]);
    const expected = kernel.expect(id, { x, y, z, waveSize });
    if (Object.is(actual, resultOf(kernel) === "r" ? expected | 0 : expected)) continue;
    return `work-item ${id} of seed ${seed} gives ${actual}, not ${expected}, from ${[x, y, z].map((input) => (input[id] >>> 0).toString(16))}`;
  }
  return undefined;
}

const { values, positionals } = parseArgs({ options: { ours: { type: "boolean" } }, allowPositionals: true });
const chosen = FAMILY_KERNELS.filter(({ name }) => new RegExp(positionals[0] ?? "").test(name));
const unproven = new Set(values.ours ? [] : chosen);
let [passed, failed] = [0, 0];
for (const configuration of CONFIGURATIONS) {
  const options = {
    triple: "amdgcn-amd-amdhsa",
    cpu: configuration.cpu,
    features: `+wavefrontsize${configuration.waveSize}`,
  };
  const target = createTarget(options);
  const kernels = chosen.filter(({ needs }) => needs?.(target) ?? true);
  const sources = kernels.map((kernel) => sourceOf(kernel, target));
  const together = values.ours ? undefined : llc(GLOBALS + sources.join(""), flagsOf(configuration));
  const listings = together ? disassemble(together).split(/^(?=\w+ <)/m) : [];
  for (const [i, kernel] of kernels.entries()) {
    if (listings.some((text) => text.includes(`<test_${kernel.name}>:`) && kernel.uses.test(text)))
      unproven.delete(kernel);
    let problem: string | undefined;
    try {
      const object = together ?? compile(GLOBALS + sources[i], { ...options, output: "obj" }).code;
      for (let seed = 0; seed < SEEDS; seed++) problem ??= problemOf(object, kernel, target.waveSize, seed);
    } catch (error) {
      problem = messageOf(error);
    }
    if (problem) console.log(`${kernel.name} on ${nameOf(configuration)}: ${problem}`);
    if (problem) failed++;
    else passed++;
  }
}
for (const { name, uses } of unproven) console.log(`${name} never has ${uses}`);
console.log(`${chosen.length} kernels: ${passed} of ${passed + failed} builds give the right result`);
process.exitCode = failed + unproven.size > 0 ? 1 : 0;
