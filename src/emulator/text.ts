/** Launches and their results, as people write and read them. */
import { fail, NO_POSITION, Source, withSource } from "../support/diagnostics.ts";
import { roundTo } from "../support/floats.ts";
import type { Launch } from "./launch.ts";
import { ELEMENT_TYPES, type Element, type ElementType } from "./values.ts";

/** Reads a launch file's JSON. `run` checks the fields. */
export function parseLaunch(written: string, fileName = "<launch>"): Launch {
  const text = written.replaceAll("\u00a0", " ");
  return withSource(new Source(fileName, text), () => {
    try {
      return JSON.parse(text);
    } catch (error) {
      const [, cause, position] = /^(.*?)(?: in JSON at position (\d+).*|, .*)?$/s.exec((error as Error).message) ?? [];
      const offset = position ? new TextEncoder().encode(text.slice(0, Number(position))).length : NO_POSITION;
      return fail(offset, `invalid JSON: ${cause}`);
    }
  });
}

/** A float gets the fewest digits that read back as the same value of its type. */
export function formatElement(type: ElementType, value: Element): string {
  const { format } = ELEMENT_TYPES[type];
  if (!format || typeof value === "bigint") return String(value);
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; digits < 17 && !Number.isSafeInteger(value); digits++) {
    const short = Number(value.toPrecision(digits));
    if (roundTo(format, short) === value) return String(short);
  }
  return String(value);
}
