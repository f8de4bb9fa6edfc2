/** Which threads an atomic operation or a fence synchronizes with, and how fences spell that in their operands. */
import type { AtomicOrdering } from "../ir/instructions.ts";
import { fail, type Position } from "../support/diagnostics.ts";
import type { MachineFunction } from "./function.ts";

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

/** In the order in which LLVM 19 numbers them. */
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

/** By the number in a fence's second operand. After the first two come those that the module's IR names, in its order. */
const scopesOf = ({ info }: MachineFunction): string[] => [
  ...new Set([...NUMBERED.slice(0, 2), ...(info.ir.body?.syncScopes ?? []), ...NUMBERED]),
];

export function scopeOperand(fn: MachineFunction, name: string, position: Position): number {
  scopeNamed(name, position);
  return scopesOf(fn).indexOf(name);
}

export const scopeOfOperand = (fn: MachineFunction, operand: number): string =>
  scopesOf(fn)[operand] ?? String(operand);

/** For orderings from acquire up. LLVM keeps 3 for an ordering that it never uses. */
export const orderingOperand = (ordering: AtomicOrdering): number => ordering + 1;
export const orderingOfOperand = (operand: number): AtomicOrdering => operand - 1;
