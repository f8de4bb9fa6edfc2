/** Intrinsics that control the wave or ask about it: barriers, waits, priorities, clocks and hardware registers. */
import { Role } from "../../../isa/instruction-info.ts";
import { opcode } from "../../../isa/opcodes.ts";
import type { Inst } from "../../../mir/operands.ts";
import { NO_TYPE, s16, s32, s64, type Type } from "../../../mir/types.ts";
import {
  constantThat,
  inst,
  intrinsic,
  type Match,
  type Procedure,
  type Rule,
  scalar,
  VARIABLES,
  vector,
  x,
  y,
} from "../rule.ts";
import type { Selection } from "../selection.ts";

/** The instruction has the intrinsic's name, unless one follows a colon, and takes its arguments in order. */
function named(type: Type, count: number, names: string): Rule[] {
  const args = VARIABLES.slice(0, count);
  return names.split(/\s+/).map((entry) => {
    const [name, operation = name.toUpperCase().replaceAll(".", "_")] = entry.split(":");
    return scalar(type, intrinsic(name, ...args), inst(operation, ...args));
  });
}

/** Builds instructions that have only immediates. */
const sequence =
  (...steps: (readonly [name: string, ...immediates: number[]])[]): Procedure =>
  (s) => {
    for (const [name, ...immediates] of steps) {
      s.begin(opcode(name));
      for (const value of immediates) s.imm(value);
      s.end();
    }
  };

/** The barrier that the whole workgroup belongs to. */
const WORKGROUP_BARRIER = -1;

const isOneWave = ({ fn }: Match): boolean => fn.info.workgroupSize[1] <= fn.target.waveSize;

const schedulingBarrier: Procedure = (s, _, m) => {
  s.begin(opcode("SCHED_BARRIER")).imm(m.value(x)).end();
};

const setRegister = (s: Selection, field: number, value: number): Inst =>
  s.begin(opcode("S_SETREG_IMM32_B32")).imm(value).imm(field).end();

const setToConstant: Procedure = (s, _, m) => setRegister(s, m.value(x), m.value(y));

/** By the value of the MODE register's field. The mode is set once the order of instructions is final. */
const TRUNCATIONS = ["TONEAREST", "UPWARD", "DOWNWARD", "TOWARDZERO"].map((mode) => opcode(`FPTRUNC_${mode}_PSEUDO`));

const roundedTruncation: Procedure = (s, result, m) => {
  s.with(Role.Vdst, result).with(Role.Src0, m.reg(x));
  s.emit(TRUNCATIONS[m.value(y)]);
};

export const systemRules = (): Rule[] => [
  scalar(NO_TYPE, intrinsic("s.barrier"), sequence(["WAVE_BARRIER"]), { when: isOneWave }),
  ...named(NO_TYPE, 0, "s.barrier"),
  scalar(
    NO_TYPE,
    intrinsic("s.barrier"),
    sequence(["S_BARRIER_SIGNAL_IMM", WORKGROUP_BARRIER], ["S_BARRIER_WAIT", WORKGROUP_BARRIER]),
  ),
  scalar(NO_TYPE, intrinsic("wave.barrier"), sequence(["WAVE_BARRIER"])),
  scalar(NO_TYPE, intrinsic("sched.barrier", x), schedulingBarrier),
  // Hints to LLVM's scheduler.
  ...["sched.group.barrier", "iglp.opt"].map((name) => scalar(NO_TYPE, intrinsic(name), sequence())),

  ...named(
    NO_TYPE,
    0,
    "s.dcache.inv s.dcache.wb s.dcache.inv.vol s.dcache.wb.vol buffer.wbinvl1 buffer.wbinvl1.sc buffer.wbinvl1.vol",
  ),
  ...named(
    NO_TYPE,
    1,
    `s.nop s.sleep s.sleep.var s.setprio s.sethalt s.incperflevel s.decperflevel s.waitcnt s.ttracedata.imm
    s.barrier.signal:S_BARRIER_SIGNAL_IMM s.barrier.wait
    s.wait.loadcnt s.wait.storecnt s.wait.samplecnt s.wait.bvhcnt s.wait.expcnt s.wait.dscnt s.wait.kmcnt`,
  ),
  scalar(NO_TYPE, intrinsic("s.setreg", x, y.where(constantThat(() => true))), setToConstant),
  scalar(NO_TYPE, intrinsic("s.setreg", x, y), inst("S_SETREG_B32", y, x)),
  vector(s16, intrinsic("fptrunc.round", x, y), roundedTruncation),
  ...named(s32, 1, "s.getreg:S_GETREG_B32 s.quadmask:S_QUADMASK_B32 s.wqm:S_WQM_B32"),
  ...named(s32, 0, "s.get.waveid.in.workgroup"),
  ...named(s64, 1, "s.bitreplicate:S_BITREPLICATE_B64_B32 s.quadmask:S_QUADMASK_B64 s.wqm:S_WQM_B64"),
  ...named(s64, 0, "s.memtime s.memrealtime s.getpc:S_GETPC_B64"),
];
