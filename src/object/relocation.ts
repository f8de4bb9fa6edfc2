/** What each relocation type computes, and how assembly spells it. */
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { getQuad, RelocationType, setQuad } from "./elf.ts";

export interface RelocationRule {
  /** What follows the symbol in assembly, for types that are asked for by name. */
  readonly suffix?: string;
  /** The bits of the result that are stored. `branch` is a 16-bit count of words. */
  readonly part: "low" | "high" | "whole" | "branch";
  /** The address of the patched field is subtracted. */
  readonly isRelative?: true;
  /** Refers to the symbol's slot in the global offset table. */
  readonly usesGot?: true;
}

export const relocationRules: ReadonlyMap<RelocationType, RelocationRule> = new Map<RelocationType, RelocationRule>([
  [RelocationType.Abs32Lo, { suffix: "@abs32@lo", part: "low" }],
  [RelocationType.Abs32Hi, { suffix: "@abs32@hi", part: "high" }],
  [RelocationType.Abs32, { part: "low" }],
  [RelocationType.Abs64, { part: "whole" }],
  [RelocationType.Relative64, { part: "whole" }],
  [RelocationType.Rel16, { part: "branch", isRelative: true }],
  [RelocationType.Rel32, { part: "low", isRelative: true }],
  [RelocationType.Rel32Lo, { suffix: "@rel32@lo", part: "low", isRelative: true }],
  [RelocationType.Rel32Hi, { suffix: "@rel32@hi", part: "high", isRelative: true }],
  [RelocationType.Rel64, { suffix: "@rel64", part: "whole", isRelative: true }],
  [RelocationType.GotPcRel, { suffix: "@gotpcrel", part: "low", isRelative: true, usesGot: true }],
  [RelocationType.GotPcRel32Lo, { suffix: "@gotpcrel32@lo", part: "low", isRelative: true, usesGot: true }],
  [RelocationType.GotPcRel32Hi, { suffix: "@gotpcrel32@hi", part: "high", isRelative: true, usesGot: true }],
]);

export function ruleOf(type: RelocationType): RelocationRule {
  return relocationRules.get(type) ?? fail(NO_POSITION, `unsupported relocation type ${type}`);
}

const PART_SIZES = { low: 4, high: 4, whole: 8, branch: 2 };

function partAt(view: DataView, at: number, type: RelocationType): RelocationRule["part"] {
  const { part } = ruleOf(type);
  if (at < 0 || at + PART_SIZES[part] > view.byteLength) fail(NO_POSITION, "a relocation lies outside its section");
  return part;
}

/** Stores `value`, from which a relative type's own address has been subtracted already. */
export function applyRelocation(view: DataView, at: number, type: RelocationType, value: number): void {
  storeAddend(view, at, type, ruleOf(type).part === "high" ? Math.floor(value / 2 ** 32) : value);
}

/** Mesa and PAL read a relocation's addend from the field that it patches. */
export function storeAddend(view: DataView, at: number, type: RelocationType, addend: number): void {
  const part = partAt(view, at, type);
  if (part === "whole") setQuad(view, at, addend);
  else if (part === "branch") view.setInt16(at, branchOffset(addend, NO_POSITION), true);
  else view.setInt32(at, addend, true);
}

export function loadAddend(view: DataView, at: number, type: RelocationType): number {
  const part = partAt(view, at, type);
  if (part === "branch") return 4 * (view.getInt16(at, true) + 1);
  return part === "whole" ? getQuad(view, at) : view.getInt32(at, true);
}

/** The field of a branch whose target is `distance` bytes from the branch itself. */
export function branchOffset(distance: number, position: number): number {
  const words = distance / 4 - 1;
  if (!Number.isInteger(words)) fail(position, "the branch target is not aligned to 4 bytes");
  if (words < -0x8000 || words > 0x7fff)
    fail(position, `a branch reaches 128 KiB, and its target is ${distance} bytes away`);
  return words;
}
