/** Launches and their results, as people write and read them. */
import { fail, NO_POSITION, type Position, Source, withSource } from "../support/diagnostics.ts";
import { roundTo } from "../support/floats.ts";
import type { Launch } from "./launch.ts";
import { ELEMENT_TYPES, type Element, type ElementType } from "./values.ts";

/** V8's messages give a position, or else quote the text from this far before the fault. */
const QUOTED_BEFORE = 10;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],]|[^\s{}[\],:"]+/g;

const positionAt = (text: string, index: number): Position => new TextEncoder().encode(text.slice(0, index)).length;

/** Reads a launch file's JSON. `run` checks the fields. */
export function parseLaunch(text: string, fileName = "<launch>"): Launch {
  const json = text.replace(/^\ufeff|\u00a0/g, " ");
  try {
    return JSON.parse(json);
  } catch (error) {
    const { message } = error as Error;
    const [, cause, stated] = /^(.*?)(?: (?:in JSON )?at position (\d+).*|, (?:\.\.\.)?".*)?$/s.exec(message) ?? [];
    const [, token, isCut, quoted] = /^Unexpected token '(.)', (\.\.\.)?"(.*)"/s.exec(message) ?? [];
    const found = quoted ? json.indexOf(quoted) + (isCut ? QUOTED_BEFORE : quoted.indexOf(token)) : json.length;
    const position = positionAt(text, Number(stated ?? found));
    return withSource(new Source(fileName, text), () => fail(position, `invalid JSON: ${cause}`));
  }
}

/** Where valid JSON has the value of a field such as `args[2].type`, or else the nearest value that should hold it. */
export function positionOfField(text: string, field: string): Position {
  const wanted = field.match(/[^.[\]]+/g) ?? [];
  /** An index for each open list, and a key for each open object. */
  const path: (string | number | undefined)[] = [];
  let [best, depth] = [NO_POSITION, -1];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const last = path.length - 1;
    const step = path[last];
    if (token === "}" || token === "]") path.pop();
    else if (token === ",") path[last] = typeof step === "number" ? step + 1 : undefined;
    else if (last >= 0 && step === undefined) path[last] = token.slice(1, -1);
    else {
      if (path.length > depth && path.every((part, at) => String(part) === wanted[at]))
        [best, depth] = [index, path.length];
      if (token === "{" || token === "[") path.push(token === "[" ? 0 : undefined);
    }
  }
  return positionAt(text, best);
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
