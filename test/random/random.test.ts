import { expect, test } from "vitest";
import { check, report } from "./check.ts";
import { generate, PROCESSORS } from "./generate.ts";

const PROGRAMS_EACH = 25;

test.each(PROCESSORS)("random programs give the evaluator's results on %s", (cpu) => {
  const first = 1 + PROGRAMS_EACH * PROCESSORS.indexOf(cpu);
  let compared = 0;
  for (let seed = first; seed < first + PROGRAMS_EACH; seed++) {
    const generated = generate(seed, [cpu]);
    const outcome = check(generated);
    if (outcome.fault) expect.fail(report(seed, generated, outcome));
    compared += outcome.compared;
  }
  expect(compared).toBeGreaterThan(10 * PROGRAMS_EACH);
});
