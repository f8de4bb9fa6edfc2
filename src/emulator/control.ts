/** Instructions that steer a wave: branches, calls, EXEC, waits, barriers and hardware registers. */
import { Role } from "../isa/instruction-info.ts";
import { Unit } from "../isa/registers.ts";
import { Counter as Packed, unpackCount } from "../isa/wait-counts.ts";
import { field, lowBits } from "./alu/bits.ts";
import { LOGIC } from "./alu/scalar.ts";
import { COUNTERS, type Counter, Queue } from "./counters.ts";
import { fault } from "./fault.ts";
import type { Binder, Execute, Instruction } from "./instruction.ts";
import { joinAddress } from "./memory/regions.ts";
import { Mode, type Wave } from "./wave.ts";

/** The immediate that comes last, whatever it stands for. */
const immediate = ({ operands }: Instruction): number => operands.low(operands.count - 1) & 0xffff;

const relativeTarget = (inst: Instruction): number =>
  inst.address + inst.size + 4 * field(immediate(inst), 0, 16, true);

const branchIf =
  (condition: (wave: Wave) => boolean): Binder =>
  (inst) => {
    const target = relativeTarget(inst);
    return (wave) => {
      if (condition(wave)) wave.pc = target;
    };
  };

function isVccZero(wave: Wave): boolean {
  if (wave.machine.target.hasScalarLoadVcczBug && wave.counters.outstanding(Queue.Scalar) > 0) {
    fault("reads vccz without waiting for lgkmcnt(0); on this processor a scalar load may corrupt it");
  }
  return wave.isMaskZero(Unit.VccLo);
}

/** Goes to the address in the operand `index` (or to the branch target), after saving the return address. */
const jump =
  (index: number | undefined, links: boolean): Binder =>
  (inst) => {
    const [low, high] = [0, 1].map((word) => inst.scalarAt(index ?? -1, word));
    return (wave) => {
      const target = index === undefined ? relativeTarget(inst) : joinAddress(low(wave), high(wave));
      if (links) wave.setAddress(inst.unitAt(0), wave.pc);
      wave.pc = target;
    };
  };

/** Hints, and what only matters to timing. */
const IGNORED = [
  "S_NOP V_NOP S_SLEEP S_SLEEP_VAR S_WAKEUP S_SETPRIO S_CLAUSE S_DELAY_ALU S_WAITCNT_DEPCTR S_WAIT_EVENT S_VERSION",
  "S_INST_PREFETCH S_ICACHE_INV S_INCPERFLEVEL S_DECPERFLEVEL S_TTRACEDATA S_TTRACEDATA_IMM S_SINGLEUSE_VDST",
  "V_PIPEFLUSH V_CLREXCP S_CBRANCH_CDBGSYS S_CBRANCH_CDBGUSER S_CBRANCH_CDBGSYS_OR_USER S_CBRANCH_CDBGSYS_AND_USER",
];

const DEBUG_TRAP = 3;

export function controlBinders(): Record<string, Binder> {
  return {
    ...Object.fromEntries(IGNORED.flatMap((line) => line.split(" ")).map((name) => [name, () => () => {}])),
    S_ENDPGM: () => (wave) => wave.workgroup.end(wave),
    S_TRAP: (inst) => () => immediate(inst) === DEBUG_TRAP || fault("the kernel trapped"),
    S_CODE_END: () => () => fault("runs past the end of the code"),
    S_BRANCH: branchIf(() => true),
    S_CBRANCH_SCC0: branchIf((wave) => wave.scalars[Unit.Scc] === 0),
    S_CBRANCH_SCC1: branchIf((wave) => wave.scalars[Unit.Scc] === 1),
    S_CBRANCH_VCCZ: branchIf(isVccZero),
    S_CBRANCH_VCCNZ: branchIf((wave) => !isVccZero(wave)),
    S_CBRANCH_EXECZ: branchIf((wave) => wave.isMaskZero(Unit.ExecLo)),
    S_CBRANCH_EXECNZ: branchIf((wave) => !wave.isMaskZero(Unit.ExecLo)),
    S_GETPC_B64: (inst) => (wave) => wave.setAddress(inst.unitAt(0), wave.pc),
    S_SETPC_B64: jump(0, false),
    S_SWAPPC_B64: jump(1, true),
    S_CALL_B64: jump(undefined, true),
    S_SENDMSG: (inst) => (wave) => wave.counters.issue(Queue.Message, inst, []),
    ...execOperations(),
    ...waits(),
    ...barriers(),
    ...hardwareRegisters(),
  };
}

function execOperations(): Record<string, Binder> {
  const table: Record<string, Binder> = {};
  for (const [name, apply] of Object.entries(LOGIC)) {
    for (const words of [1, 2]) {
      const bind =
        (savesOld: boolean): Binder =>
        (inst) => {
          const [low, high] = [0, 1].map((word) => inst.scalarAt(1, word));
          const destination = inst.unitAt(0);
          return (wave) => {
            const sources = [low(wave), high(wave)];
            let any = 0;
            for (let word = 0; word < words; word++) {
              const old = wave.scalars[Unit.ExecLo + word];
              const mask = apply(sources[word], old);
              wave.setScalar(destination + word, savesOld ? old : mask);
              wave.scalars[Unit.ExecLo + word] = mask;
              any |= mask;
            }
            wave.scalars[Unit.Scc] = Number(any !== 0);
          };
        };
      table[`S_${name}_SAVEEXEC_B${32 * words}`] = bind(true);
      table[`S_${name}_WREXEC_B${32 * words}`] = bind(false);
    }
  }
  return table;
}

type Limits = Partial<Record<Counter, number>>;

function packedLimits(bits: number, { target }: Instruction): Limits {
  const [vmcnt, lgkmcnt, expcnt] = [Packed.Load, Packed.Lds, Packed.Export].map((counter) =>
    unpackCount(counter, bits, target),
  );
  return { vmcnt, lgkmcnt, expcnt };
}

function waits(): Record<string, Binder> {
  const waitFor =
    (limitsOf: (bits: number, inst: Instruction) => Limits): Binder =>
    (inst) => {
      if (inst.operands.count > 1 && inst.unitAt(0) !== Unit.Null) inst.unsupported("a count in a register");
      const limits = Object.entries(limitsOf(immediate(inst), inst)) as [Counter, number][];
      return (wave) => {
        for (const [counter, count] of limits) wave.counters.wait(counter, count);
      };
    };
  const counters = Object.keys(COUNTERS);
  const table: Record<string, Binder> = {
    S_WAITCNT: waitFor(packedLimits),
    S_WAIT_LOADCNT_DSCNT: waitFor((bits) => ({ loadcnt: field(bits, 8, 6), dscnt: bits & 63 })),
    S_WAIT_STORECNT_DSCNT: waitFor((bits) => ({ storecnt: field(bits, 8, 6), dscnt: bits & 63 })),
    S_WAIT_IDLE: waitFor(() => Object.fromEntries(counters.map((counter) => [counter, 0]))),
  };
  for (const counter of counters) {
    const name = counter.toUpperCase();
    table[`S_WAITCNT_${name}`] = table[`S_WAIT_${name}`] = waitFor((bits) => ({ [counter]: bits }));
  }
  return table;
}

const WORKGROUP_BARRIER = 0xffff;

function barriers(): Record<string, Binder> {
  const named =
    (execute: Execute): Binder =>
    (inst) =>
      immediate(inst) === WORKGROUP_BARRIER ? execute : inst.unsupported("named barriers");
  return {
    S_BARRIER: () => (wave) => {
      wave.barriersAwaited++;
      wave.workgroup.signal(wave);
    },
    S_BARRIER_SIGNAL: named((wave) => wave.workgroup.signal(wave)),
    S_BARRIER_SIGNAL_ISFIRST: named((wave) => {
      const isFirst = wave.workgroup.waves.every((other) => other.barriersSignalled <= wave.barriersSignalled);
      wave.scalars[Unit.Scc] = Number(isFirst);
      wave.workgroup.signal(wave);
    }),
    S_BARRIER_WAIT: named((wave) => wave.barriersAwaited++),
  };
}

/** The hardware registers that the emulator has, by id. */
const HARDWARE_UNITS: Record<number, Unit> = { 1: Unit.Mode, 20: Unit.FlatScratchLo, 21: Unit.FlatScratchLo + 1 };

function hardwareField(inst: Instruction): [unit: number, offset: number, width: number] {
  const bits = immediate(inst);
  const unit = HARDWARE_UNITS[bits & 63] ?? inst.unsupported("this hardware register");
  return [unit, field(bits, 6, 5), field(bits, 11, 5) + 1];
}

function insert(wave: Wave, unit: number, offset: number, width: number, value: number): void {
  const mask = lowBits(width) << offset;
  wave.scalars[unit] = (wave.scalars[unit] & ~mask) | ((value << offset) & mask);
}

function hardwareRegisters(): Record<string, Binder> {
  const set: Binder = (inst) => {
    const [unit, offset, width] = hardwareField(inst);
    const value = inst.scalarAt(0);
    return (wave) => insert(wave, unit, offset, width, value(wave));
  };
  const setIndex: Binder = (inst) => (wave) => insert(wave, Unit.M0, 0, 8, inst.scalar(Role.Src0)(wave));
  const setIndexed: Binder = (inst) => (wave) => insert(wave, Unit.M0, 12, 4, immediate(inst));
  return {
    S_GETREG_B32: (inst) => {
      const [unit, offset, width] = hardwareField(inst);
      return (wave) => wave.setScalar(inst.unitAt(0), field(wave.scalars[unit], offset, width));
    },
    S_SETREG_B32: set,
    S_SETREG_IMM32_B32: set,
    S_ROUND_MODE: (inst) => (wave) => insert(wave, Unit.Mode, Mode.RoundF32, 4, immediate(inst)),
    S_DENORM_MODE: (inst) => (wave) => insert(wave, Unit.Mode, Mode.DenormalsF32, 4, immediate(inst)),
    S_SET_GPR_IDX_IDX: setIndex,
    S_SET_GPR_IDX_MODE: setIndexed,
    S_SET_GPR_IDX_OFF: () => (wave) => insert(wave, Unit.Mode, Mode.IndexRegisters, 1, 0),
    S_SET_GPR_IDX_ON: (inst) => (wave) => {
      setIndex(inst)(wave);
      setIndexed(inst)(wave);
      insert(wave, Unit.Mode, Mode.IndexRegisters, 1, 1);
    },
  };
}
