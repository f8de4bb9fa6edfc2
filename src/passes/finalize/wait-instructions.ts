/** Wait instructions to and from counts. */
import { type Opcode, opcode } from "../../isa/opcodes.ts";
import { NULL, WHOLE } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Counter, maxCount, packCount, unpackCount } from "../../isa/wait-counts.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, RegFlag } from "../../mir/operands.ts";

/** By `Counter`: how many operations may still be unfinished, or `NO_WAIT`. */
export type Counts = number[];

export const NO_WAIT = 255;

export const noWaits = (): Counts => new Array(Counter.Count).fill(NO_WAIT);

export interface WaitForm {
  readonly opcode: Opcode;
  /** The same wait as a request, which wait insertion drops if nothing can be unfinished. */
  readonly soft: Opcode | undefined;
  readonly counters: readonly Counter[];
}

function form(name: string, hasSoft: boolean, ...counters: Counter[]): WaitForm {
  return { opcode: opcode(name), soft: hasSoft ? opcode(`${name}_soft`) : undefined, counters };
}

const COMBINED = form("S_WAITCNT", true, Counter.Load, Counter.Lds, Counter.Export);
const STORES = form("S_WAITCNT_VSCNT", true, Counter.Store);
const JOINT_FORMS = [COMBINED, STORES];

/** Those for two counters come first, and are used only if both have a count. */
const SPLIT_FORMS = [
  form("S_WAIT_LOADCNT_DSCNT", false, Counter.Load, Counter.Lds),
  form("S_WAIT_STORECNT_DSCNT", false, Counter.Store, Counter.Lds),
  form("S_WAIT_LOADCNT", true, Counter.Load),
  form("S_WAIT_DSCNT", true, Counter.Lds),
  form("S_WAIT_EXPCNT", false, Counter.Export),
  form("S_WAIT_STORECNT", true, Counter.Store),
  form("S_WAIT_SAMPLECNT", true, Counter.Sample),
  form("S_WAIT_BVHCNT", true, Counter.Bvh),
  form("S_WAIT_KMCNT", true, Counter.Scalar),
];

const formsOf = (target: Target): readonly WaitForm[] => (target.hasSplitCounters ? SPLIT_FORMS : JOINT_FORMS);

export const isWaitOpcode = (op: Opcode): boolean =>
  [...JOINT_FORMS, ...SPLIT_FORMS].some((wait) => wait.opcode === op || wait.soft === op);

/** Undefined unless the instruction waits for counts that are known, in the processor's own way. */
export function waitFormOf(fn: MachineFunction, inst: Inst): WaitForm | undefined {
  const op = fn.opcode(inst);
  const found = formsOf(fn.target).find((wait) => wait.opcode === op || wait.soft === op);
  return found === STORES && fn.reg(inst, 0) !== NULL ? undefined : found;
}

/** The count of the `index`th of the form's counters. */
export function countIn(fn: MachineFunction, inst: Inst, wait: WaitForm, index: number): number {
  const value = fn.imm(inst, wait === STORES ? 1 : 0);
  if (wait === COMBINED) return unpackCount(wait.counters[index], value, fn.target);
  return (value >> (8 * (wait.counters.length - 1 - index))) & 63;
}

/** Removes from `counts` what the form can wait for, and returns its operand, or -1 if it is not needed. */
function takeOperand(wait: WaitForm, counts: Counts, target: Target): number {
  const { counters } = wait;
  let wanted = 0;
  for (const counter of counters) if (counts[counter] !== NO_WAIT) wanted++;
  if (wanted < (wait === COMBINED ? 1 : counters.length)) return -1;
  let value = 0;
  for (const counter of counters) {
    const count = Math.min(counts[counter], maxCount(counter, target));
    value = wait === COMBINED ? value | packCount(counter, count, target) : (value << 8) | count;
    counts[counter] = NO_WAIT;
  }
  return value;
}

function build(b: Builder, wait: WaitForm, op: Opcode, value: number): Inst {
  b.begin(op);
  if (wait === STORES) b.use(NULL, WHOLE, RegFlag.Undef);
  return b.imm(value).end();
}

/**
 * Waits for `counts`, which it uses up. Each of the `existing` waits is reused where it stands, or erased.
 * Other waits go at the cursor.
 */
export function placeWaits(b: Builder, counts: Counts, existing: readonly Inst[] = []): void {
  const { fn } = b;
  for (const wait of formsOf(fn.target)) {
    let value = takeOperand(wait, counts, fn.target);
    for (const inst of existing) {
      if (fn.opcode(inst) !== wait.opcode && fn.opcode(inst) !== wait.soft) continue;
      if (value < 0) fn.erase(inst);
      else {
        fn.setOpcode(inst, wait.opcode);
        fn.setImm(inst, wait === STORES ? 1 : 0, value);
        value = -1;
      }
    }
    if (value >= 0) build(b, wait, wait.opcode, value);
  }
}

/** Asks for the counters to reach zero: in the order given, where each has an instruction of its own. */
export function requestDrain(b: Builder, counters: readonly Counter[]): void {
  const { target } = b.fn;
  const counts = noWaits();
  const requests = formsOf(target).filter((wait) => wait.soft !== undefined);
  for (const counter of counters) counts[counter] = 0;
  const order = target.hasSplitCounters
    ? counters.flatMap((counter) => requests.filter((wait) => wait.counters[0] === counter))
    : requests;
  for (const wait of order) {
    const value = takeOperand(wait, counts, target);
    if (value >= 0) build(b, wait, wait.soft as Opcode, value);
  }
}
