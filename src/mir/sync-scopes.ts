/** Which threads an atomic operation or a fence synchronizes with, and how fences spell that in their operands. */
import type { AtomicOrdering } from "../ir/instructions.ts";
import { fail, type Position } from "../support/diagnostics.ts";

/** Each holds those before it. */
export enum SyncScope {
  Thread,
  Wavefront,
  Workgroup,
  Agent,
  System,
}

/** By `SyncScope`. */
const NAMES = ["singlethread", "wavefront", "workgroup", "agent", ""];

/** By the number in a fence's second operand, as LLVM 19 gives them out. */
const NUMBERED = [
  ...["singlethread", "", "agent", "workgroup", "wavefront"],
  ...["one-as", "agent-one-as", "workgroup-one-as", "wavefront-one-as", "singlethread-one-as"],
];

/** Such a scope orders only accesses to the instruction's own address space. */
export const isOneAddressSpace = (name: string): boolean => name.endsWith("one-as");

export function scopeNamed(name: string, position: Position): SyncScope {
  if (!NUMBERED.includes(name)) fail(position, `unsupported synchronization scope '${name}'`);
  return NAMES.indexOf(name.replace(/-?one-as$/, ""));
}

export function scopeOperand(name: string, position: Position): number {
  scopeNamed(name, position);
  return NUMBERED.indexOf(name);
}

export const scopeOfOperand = (operand: number): string => NUMBERED[operand] ?? String(operand);

/** For orderings from acquire up. LLVM keeps 3 for an ordering that it never uses. */
export const orderingOperand = (ordering: AtomicOrdering): number => ordering + 1;
export const orderingOfOperand = (operand: number): AtomicOrdering => operand - 1;
