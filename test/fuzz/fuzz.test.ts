import { expect, test } from "vitest";
import { attempt, freshSamples, readers, sample, trialOf } from "./readers.ts";

test.each(readers)("a mutant for the %s reader is taken, or refused with a diagnostic", (reader) => {
  const verdicts = Array.from({ length: 40 }, (_, number) => attempt(trialOf(reader, number)));
  expect(new Set(verdicts)).toEqual(new Set([true, false]));
  expect(freshSamples.map((_, number) => sample(number))).toEqual(freshSamples);
});
