/** Operations whose results the IR leaves to within some error. Random programs check the exact ones. */
import { describe, expect, test } from "vitest";
import { decode, encode, leastNormal } from "../random/exact-floats.ts";
import { Random } from "../random/random.ts";
import { half, single, type Type } from "../random/types.ts";
import { resultsOf } from "./kernel.ts";

type Row = [expression: string, exact: (x: number, y: number) => number, ulps: number, range?: number];

const call = (name: string, flags = ""): string => `%z = call ${flags} T @llvm.${name}(T %a)`;
const within = (ulps: number): string => `, !fpmath !{float ${ulps.toFixed(1)}}`;

/** A range of r means operands between -r and r. Otherwise they are anything. */
const ROWS: Row[] = [
  [`%z = fdiv T %a, %b${within(2.5)}`, (x, y) => x / y, 2.5],
  [`%z = fdiv T 1.0, %a${within(1)}`, (x) => 1 / x, 1],
  [`%z = fdiv T -1.0, %a${within(2.5)}`, (x) => -1 / x, 2.5],
  ["%z = fdiv afn T %a, %b", (x, y) => x / y, 2.5, 100],
  [call("sqrt") + within(1), Math.sqrt, 1],
  [call("sqrt", "afn"), Math.sqrt, 1, 100],
  [
    `%s = call contract T @llvm.sqrt(T %a)${within(1)}\n%z = fdiv contract T -1.0, %s${within(1)}`,
    (x) => -1 / Math.sqrt(x),
    2,
  ],
  [call("exp2"), (x) => 2 ** x, 1],
  [call("exp2"), (x) => 2 ** x, 1, 160],
  [call("exp"), Math.exp, 2],
  [call("exp"), Math.exp, 2, 110],
  [call("exp", "afn"), Math.exp, 8, 4],
  [call("exp10"), (x) => 10 ** x, 2, 50],
  [call("log2"), Math.log2, 1],
  [call("log"), Math.log, 2],
  [call("log"), Math.log, 2, 2],
  [call("log", "afn"), Math.log, 3, 100],
  [call("log10"), Math.log10, 2],
  ["%z = call T @llvm.pow(T %a, T %b)", (x, y) => x ** y, 16, 3],
  ["%w = call T @llvm.trunc(T %b)\n%z = call T @llvm.pow(T %a, T %w)", (x, y) => x ** Math.trunc(y), 16, 4],
  ["%z = call T @llvm.powi(T %a, i32 -3)", (x) => x ** -3, 3, 4],
  ["%n = fptosi T %b to i32\n%z = call T @llvm.powi(T %a, i32 %n)", (x, y) => x ** Math.trunc(y), 16, 4],
];

/** Each work-item's second operand is its neighbour's first. */
function snippet(expression: string, { text, bits }: Type, flushes: boolean) {
  const operand = (name: string, word: string): string =>
    bits === 32
      ? `${name} = bitcast i32 ${word} to float`
      : `${name}.bits = trunc i32 ${word} to i16\n${name} = bitcast i16 ${name}.bits to half`;
  const body = `%other = xor i32 %id, 1
    %at = getelementptr i32, ptr addrspace(1) %in, i32 %other
    %y = load i32, ptr addrspace(1) %at
    ${operand("%a", "%x")}
    ${operand("%b", "%y")}
    ${expression.replaceAll("T ", `${text} `)}
    ${bits === 32 ? "%r = bitcast float %z to i32" : "%z.bits = bitcast half %z to i16\n%r = zext i16 %z.bits to i32"}`;
  return { body, attributes: flushes ? '"denormal-fp-math-f32"="preserve-sign,preserve-sign"' : "" };
}

describe.each(
  [
    [single, false],
    [single, true],
    [half, false],
  ].map(([type, flushes]) => ({ type: type as Type, flushes: flushes as boolean })),
)("$type.text, flushing denormals: $flushes", ({ type, flushes }) => {
  const format = type.scalar;
  const least = leastNormal(format);
  const numberOf = (word: number): number => decode(format, BigInt(word >>> 0));

  test.each(ROWS)("%s", (expression, exact, ulps, range) => {
    const random = new Random(1);
    const inputs = Int32Array.from({ length: 128 }, () =>
      Number(range ? encode(format, range * (random.word() / 2 ** 31 - 1)) : random.scalar(format)),
    );
    for (const cpu of ["gfx600", "gfx1100"]) {
      for (const [index, word] of resultsOf(snippet(expression, type, flushes), inputs, { cpu }).entries()) {
        const [x, y, found] = [inputs[index], inputs[index ^ 1], word].map(numberOf);
        const wanted = exact(x, y);
        if (flushes && [x, y, wanted].some((value) => value !== 0 && Math.abs(value) < least)) continue;
        if (Object.is(found, decode(format, encode(format, wanted)))) continue;
        const ulp = 2 ** (Math.floor(Math.log2(Math.max(Math.abs(wanted), least))) - format.detail);
        expect(Math.abs(found - wanted) / ulp, `${cpu} has ${found} for ${x}, ${y}`).toBeLessThanOrEqual(ulps);
      }
    }
  });
});

test.each([
  ["sin", Math.sin],
  ["cos", Math.cos],
])("%s is near the true value within a few turns", (name, exact) => {
  const angles = Float32Array.from({ length: 256 }, (_, index) => (index - 128) / 10);
  for (const cpu of ["gfx600", "gfx1100"]) {
    const words = resultsOf(snippet(call(name), single, false), new Int32Array(angles.buffer), { cpu });
    for (const [index, found] of new Float32Array(words.buffer).entries())
      expect(found).toBeCloseTo(exact(angles[index]), 5);
  }
});
