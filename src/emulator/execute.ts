/** Runs a workgroup's waves in turns, checks each instruction against the counters, and reports faults. */
import { Unit } from "../isa/registers.ts";
import { fail, NO_POSITION } from "../support/diagnostics.ts";
import { holdsSources } from "./counters.ts";
import { Fault, fault } from "./fault.ts";
import type { Execute, Instruction } from "./instruction.ts";
import { DEFAULT_MAX_STEPS } from "./machine.ts";
import { type Program, registerName } from "./program.ts";
import type { Wave } from "./wave.ts";
import type { Workgroup } from "./workgroup.ts";

/** The instructions of a turn under seed 0. Turns end so that a wave that spins lets the others run. */
const LONGEST_TURN = 4096;

export function runWorkgroup(program: Program, workgroup: Workgroup): void {
  const { random, options } = workgroup.waves[0].machine;
  const limit = options.maxSteps ?? DEFAULT_MAX_STEPS;
  let steps = 0;
  for (let turn = 0; ; turn++) {
    const ready = workgroup.waves.filter((wave) => workgroup.canRun(wave));
    if (ready.length === 0) break;
    const wave = ready[random.seed === 0 ? turn % ready.length : random.below(ready.length)];
    if (steps >= limit) report(program, wave, wave.pc, new Fault(`passes the limit of ${limit} steps for a workgroup`));
    const length = random.seed === 0 ? LONGEST_TURN : LONGEST_TURN >> random.below(13);
    steps += runTurn(program, wave, Math.min(length, limit - steps));
  }
  const stuck = workgroup.waves.find((wave) => !wave.hasEnded);
  if (stuck) report(program, stuck, stuck.pc - 4, new Fault("waits at a barrier that can never complete"));
}

/** Returns how many steps it took. */
function runTurn(program: Program, wave: Wave, length: number): number {
  const { statistics, options } = wave.machine;
  const { instructions } = statistics;
  let address = wave.pc;
  let steps = 0;
  try {
    while (steps < length && wave.workgroup.canRun(wave)) {
      if (wave.pc === program.exit) {
        wave.hasReturned = true;
        wave.workgroup.end(wave);
        break;
      }
      if (program.contains(wave.pc)) address = wave.pc;
      const { inst, execute, kind, hasLanes, cost } = program.next(wave);
      steps += cost;
      if (inst.exportWait !== undefined) wave.counters.wait("expcnt", inst.exportWait);
      checkClaims(wave, inst, inst.reads, false);
      checkClaims(wave, inst, inst.writes, true);
      if (kind === "vector") instructions.vector++;
      else if (kind === "scalar") instructions.scalar++;
      else instructions.memory++;
      if (hasLanes) statistics.laneOperations += wave.active().count;
      wave.pc += inst.size;
      if (options.trace) options.trace(traced(program, wave, inst, execute));
      else execute(wave);
    }
  } catch (error) {
    if (error instanceof Fault) report(program, wave, address, error);
    throw error;
  }
  return steps;
}

function checkClaims(wave: Wave, inst: Instruction, units: readonly number[], isWrite: boolean): void {
  for (let i = 0; i < units.length; i++) {
    const ticket = wave.counters.conflict(units[i], inst, isWrite);
    if (!ticket) continue;
    const lanes = wave.active();
    fault(
      `${isWrite ? "overwrites" : "reads"} ${registerName(units[i])} without waiting for ${wave.counters.remedy(ticket)}; it may still be ${holdsSources(ticket) ? "read" : "loaded"} by`,
      units[i] >= Unit.Vgpr0 && lanes.count > 0 ? lanes.list[0] : undefined,
      ticket.instruction.address,
    );
  }
}

const nameOf = (wave: Wave): string => `workgroup (${wave.workgroup.id.join(", ")}), wave ${wave.index}`;

function report(program: Program, wave: Wave, address: number, { message, lane, culprit }: Fault): never {
  const who = lane === undefined ? nameOf(wave) : `${nameOf(wave)}, lane ${lane}`;
  const other = culprit === undefined ? "" : ` ${program.describe(culprit)}`;
  return fail(NO_POSITION, `${program.describe(address)}, in ${who}: ${message}${other}`);
}

const word = (value: number): string => (value >>> 0).toString(16).padStart(8, "0");

/** Runs an instruction and says what it did. A vector register shows its active lanes, or one word if they agree. */
function traced(program: Program, wave: Wave, inst: Instruction, execute: Execute): string {
  const outstanding = wave.counters.outstanding();
  execute(wave);
  const finished = outstanding - wave.counters.outstanding();
  const { list, count } = wave.active();
  const written = inst.writes.map((unit) => {
    if (unit < Unit.Vgpr0)
      return `${registerName(unit)}=${unit === Unit.Scc ? wave.scalars[unit] : word(wave.scalars[unit])}`;
    const words = Array.from(list.subarray(0, count), (lane) => word(wave.vector(unit)[lane]));
    return `${registerName(unit)}=[${(new Set(words).size === 1 ? words.slice(0, 1) : words).join(" ")}]`;
  });
  if (finished > 0) written.push(`finished=${finished}`);
  const text = program.print(inst.operands).padEnd(48);
  return `${wave.workgroup.id.join(",")}/${wave.index} ${program.placeOf(inst.address)}  ${text} ${written.join(" ")}`.trimEnd();
}
