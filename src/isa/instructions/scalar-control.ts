/** Scalar instructions that steer the wave: branches, waits, barriers, messages and hardware registers. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import { type Codes, columns, eachInRun } from "../instruction-sets.ts";
import type { Rule } from "../operand-view.ts";
import { NO_CLASS, scalarClass } from "../register-classes.ts";
import { EXEC, M0, MODE, NULL, type Reg, SCC, VCC } from "../registers.ts";
import { type Declare, type Family, field, source } from "./family.ts";
import { type DeclareRun, type Shape, scalarRegister, scalarResult, scalarRuns, scalarSource } from "./scalar-alu.ts";

const { I32, I64 } = ValueType;
const { Sop1, Sop2, Sopc, Sopk, Sopp } = Format;
const _ = null;

const BRANCH = Trait.Terminator | Trait.Branch;
const END = Trait.Terminator | Trait.Barrier | Trait.Return;
const EFFECT: Partial<Shape> = { traits: Trait.SideEffects };

const takes = (format: Format, inputs: OperandInfo[], more?: Partial<Shape>): Shape => ({
  format,
  results: [],
  inputs,
  ...more,
});
const bare = (more?: Partial<Shape>): Shape => takes(Sopp, [], more);
const immediate = (more?: Partial<Shape>): Shape => takes(Sopp, [field(Role.Simm16)], more);
const effect = (): Shape => immediate(EFFECT);
const sets = (...registers: Reg[]): Partial<Shape> => ({ implicitDefs: registers, implicitUses: registers });

function declareBranches(run: DeclareRun): void {
  const branch = (...implicitUses: Reg[]): Shape => takes(Sopp, [field(Role.Target)], { traits: BRANCH, implicitUses });
  run("BRANCH", { gfx6: 0x02, gfx11: 0x20 }, () => ({ ...branch(), traits: BRANCH | Trait.Barrier }));
  run("CBRANCH_SCC0 CBRANCH_SCC1", { gfx6: 0x04, gfx11: 0x21 }, () => branch(SCC));
  run("CBRANCH_VCCZ CBRANCH_VCCNZ", { gfx6: 0x06, gfx11: 0x23 }, () => branch(VCC));
  run("CBRANCH_EXECZ CBRANCH_EXECNZ", { gfx6: 0x08, gfx11: 0x25 }, () => branch(EXEC));
  run(
    "CBRANCH_CDBGSYS CBRANCH_CDBGUSER CBRANCH_CDBGSYS_OR_USER CBRANCH_CDBGSYS_AND_USER",
    { gfx6: 0x17, gfx11: 0x27, gfx12: _ },
    branch,
  );
  run("SUBVECTOR_LOOP_BEGIN SUBVECTOR_LOOP_END", { gfx10: 0x1b, gfx11: 0x16, gfx12: _ }, () =>
    takes(Sopk, [field(Role.Target), scalarResult(I32)], { ...sets(EXEC), traits: BRANCH }),
  );

  run("ENDPGM", { gfx6: 0x01, gfx11: 0x30 }, () => immediate({ traits: END | Trait.SideEffects }));
  run("ENDPGM_SAVED", { gfx8: 0x1b, gfx11: 0x31 }, () => bare({ traits: END }));
  run("ENDPGM_ORDERED_PS_DONE", { gfx9: 0x1e, gfx11: _ }, () => bare({ traits: END }));
  run("CODE_END", { gfx10: 0x1f }, () => bare({ traits: END }));

  const address = scalarRegister(Role.Src0, I64);
  const results = [scalarResult(I64)];
  run("GETPC_B64", columns(0x1f, 0x1c, 0x1f, 0x47), () => takes(Sop1, [], { results }));
  run("SETPC_B64", columns(0x20, 0x1d, 0x20, 0x48), () => takes(Sop1, [address], { traits: BRANCH | Trait.Barrier }));
  run("SWAPPC_B64", columns(0x21, 0x1e, 0x21, 0x49), () =>
    takes(Sop1, [scalarSource(Role.Src0, I64)], { results, traits: Trait.Call }),
  );
  run("CALL_B64", { gfx9: 0x15, gfx10: 0x16, gfx11: 0x14 }, () =>
    takes(Sopk, [field(Role.Target)], { results, traits: Trait.Call }),
  );
  run("RFE_B64", columns(0x22, 0x1f, 0x22, 0x4a), () => takes(Sop1, [address]));
  run("RFE_RESTORE_B64", { gfx8: 0x2b, gfx10: _ }, () =>
    takes(Sop2, [scalarSource(Role.Src0, I64), scalarSource(Role.Src1, I32)], EFFECT),
  );

  const inline = (role: Role): OperandInfo => source(role, scalarClass(2), I64, Immediates.Inline);
  run("CBRANCH_G_FORK", columns(0x2b, 0x29, _, _), () => takes(Sop2, [inline(Role.Src0), inline(Role.Src1)]));
  run("CBRANCH_I_FORK", columns(0x11, 0x10, _, _), () => takes(Sopk, [scalarResult(I64), field(Role.Target)]));
  run("CBRANCH_JOIN", columns(0x32, 0x2e, _, _), () => takes(Sop1, [scalarRegister(Role.Src0, I32)]));
  run("SETVSKIP", { gfx6: 0x10, gfx10: _ }, () =>
    takes(Sopc, [scalarSource(Role.Src0, I32), scalarSource(Role.Src1, I32)], { implicitDefs: [SCC] }),
  );
}

const nullFromGfx11: Rule = (view, _info, { generation }, report) => {
  if (view.isAssembly && generation >= 11 && view.register(0) !== NULL) report("src0 must be null", 0);
};

function declareWaits(run: DeclareRun, declare: Declare): void {
  /** `_soft` marks a wait that the memory model asked for, which wait insertion may weaken. */
  const softRun = (names: string, firstCodes: Codes, shape: () => Shape): void => {
    run(names, firstCodes, shape);
    eachInRun(names, firstCodes, (name, codes) =>
      declare(`S_${name}`, () => ({
        _soft: () => ({ ...shape(), traits: Trait.Salu | (shape().traits ?? 0), codes: codes() }),
      })),
    );
  };
  const counted = (): Shape =>
    takes(Sopk, [scalarResult(I32), field(Role.Simm16)], {
      traits: Trait.SideEffects | Trait.MayLoad | Trait.MayStore,
      rule: nullFromGfx11,
    });

  softRun("WAITCNT", { gfx6: 0x0c, gfx11: 0x09 }, effect);
  softRun("WAITCNT_VSCNT", { gfx10: 0x17, gfx11: 0x18, gfx12: _ }, counted);
  run("WAITCNT_VMCNT WAITCNT_EXPCNT WAITCNT_LGKMCNT", { gfx10: 0x18, gfx11: 0x19, gfx12: _ }, counted);
  softRun("WAIT_LOADCNT WAIT_STORECNT WAIT_SAMPLECNT WAIT_BVHCNT - - WAIT_DSCNT WAIT_KMCNT", { gfx12: 0x40 }, effect);
  run("WAIT_EXPCNT - - - WAIT_LOADCNT_DSCNT WAIT_STORECNT_DSCNT", { gfx12: 0x44 }, effect);
  run("WAITCNT_DEPCTR", { gfx10: 0x23, gfx11: 0x08 }, () => immediate({ mnemonics: { gfx12: "s_wait_alu" } }));
  run("WAIT_IDLE", { gfx10: 0x22, gfx11: 0x0a }, bare);
  run("WAIT_EVENT", { gfx11: 0x0b }, effect);

  run("NOP", { gfx6: 0x00 }, effect);
  run("SLEEP", { gfx6: 0x0e, gfx11: 0x03 }, effect);
  run("SLEEP_VAR", { gfx12: 0x58 }, () => takes(Sop1, [scalarSource(Role.Src0, I32)], EFFECT));
  run("WAKEUP", { gfx8: 0x03, gfx11: 0x34 }, () =>
    bare({ traits: Trait.SideEffects | Trait.MayLoad | Trait.MayStore }),
  );
  run("CLAUSE", { gfx10: 0x21, gfx11: 0x05 }, immediate);
  run("DELAY_ALU", { gfx11: 0x07 }, immediate);
  run("SINGLEUSE_VDST", { gfx115: 0x13 }, immediate);
  run("INST_PREFETCH", { gfx10: 0x20, gfx11: 0x04, gfx12: _ }, () =>
    immediate({ mnemonics: { gfx11: "s_set_inst_prefetch_distance" } }),
  );
}

function declareBarriers(run: DeclareRun, declare: Declare): void {
  const traits = Trait.Salu | Trait.SideEffects | Trait.Convergent;
  run("BARRIER", { gfx6: 0x0a, gfx11: 0x3d, gfx12: _ }, () => bare({ traits }));
  run("BARRIER_WAIT", { gfx12: 0x14 }, () => immediate({ traits }));
  run("BARRIER_LEAVE", { gfx12: 0x15 }, () => bare({ traits, implicitDefs: [SCC] }));

  /** The barrier's number is a constant, or is in M0. */
  const numbered = (name: string, gfx12: number, more?: Partial<Shape>): void =>
    declare(`S_${name}`, () => {
      const row = { ...takes(Sop1, [], more), traits, codes: { gfx12 } };
      return {
        _IMM: () => ({ ...row, inputs: [source(Role.Src0, NO_CLASS, I32, Immediates.Inline)] }),
        _M0: () => ({ ...row, implicitUses: [M0] }),
      };
    });
  numbered("BARRIER_SIGNAL", 0x4e);
  numbered("BARRIER_SIGNAL_ISFIRST", 0x4f, { implicitDefs: [SCC] });
  numbered("GET_BARRIER_STATE", 0x50, { results: [scalarResult(I32)] });
  numbered("BARRIER_INIT", 0x51, { implicitUses: [M0] });
  numbered("BARRIER_JOIN", 0x52);
  numbered("WAKEUP_BARRIER", 0x57);
}

function declareState(run: DeclareRun, declare: Declare): void {
  const which = field(Role.Simm16);
  run("GETREG_B32", columns(0x12, 0x11, 0x12, 0x11), () =>
    takes(Sopk, [which], { ...EFFECT, results: [scalarResult(I32)], implicitUses: [MODE] }),
  );
  /** `_mode` writes only the rounding and denormal bits, so its operands show all that it does. */
  const setter = (stem: string, codes: Codes, value: OperandInfo): void =>
    declare(stem, () => {
      const row = { ...takes(Sopk, [value, which], sets(MODE)), codes };
      return {
        "": () => ({ ...row, traits: Trait.Salu | Trait.SideEffects }),
        _mode: () => ({ ...row, traits: Trait.Salu }),
      };
    });
  setter("S_SETREG_B32", columns(0x13, 0x12, 0x13, 0x12), scalarResult(I32));
  setter("S_SETREG_IMM32_B32", columns(0x15, 0x14, 0x15, 0x13), source(Role.Constant, NO_CLASS, I32, Immediates.Field));
  run("ROUND_MODE DENORM_MODE", { gfx10: 0x24, gfx11: 0x11 }, () => immediate(sets(MODE)));

  const index = scalarSource(Role.Src0, I32);
  run("SET_GPR_IDX_ON", { gfx8: 0x11, gfx10: _ }, () => takes(Sopc, [index, which], { ...EFFECT, ...sets(M0, MODE) }));
  run("SET_GPR_IDX_IDX", { gfx8: 0x32, gfx10: _ }, () => takes(Sop1, [index], sets(M0, MODE)));
  run("SET_GPR_IDX_OFF", { gfx8: 0x1c, gfx10: _ }, () => bare({ ...EFFECT, ...sets(MODE) }));
  run("SET_GPR_IDX_MODE", { gfx8: 0x1d, gfx10: _ }, () =>
    immediate({ implicitDefs: [M0, MODE], implicitUses: [MODE] }),
  );

  run("SENDMSG SENDMSGHALT", { gfx6: 0x10, gfx11: 0x36 }, () => immediate({ ...EFFECT, implicitUses: [EXEC, M0] }));
  run("SENDMSG_RTN_B32", { gfx11: 0x4c }, () => takes(Sop1, [which], { ...EFFECT, results: [scalarResult(I32)] }));
  run("SENDMSG_RTN_B64", { gfx11: 0x4d }, () => takes(Sop1, [which], { ...EFFECT, results: [scalarResult(I64)] }));

  run("SETKILL", { gfx6: 0x0b, gfx11: 0x01 }, effect);
  run("SETHALT", { gfx6: 0x0d, gfx11: 0x02 }, effect);
  run("SETPRIO", { gfx6: 0x0f, gfx11: 0x35 }, effect);
  run("TRAP", { gfx6: 0x12, gfx11: 0x10 }, effect);
  run("ICACHE_INV", { gfx6: 0x13, gfx11: 0x3c }, () => bare(EFFECT));
  run("INCPERFLEVEL DECPERFLEVEL", { gfx6: 0x14, gfx11: 0x38 }, effect);
  run("TTRACEDATA", { gfx6: 0x16, gfx11: 0x3a }, () => bare({ ...EFFECT, implicitUses: [M0] }));
  run("TTRACEDATA_IMM", { gfx10: 0x28, gfx11: 0x3b }, effect);
  run("VERSION", { gfx10: 0x01 }, () => takes(Sopk, [which]));
}

export const scalarControl: Family = {
  prefixes: ["S_"],
  formats: [Sop1, Sop2, Sopc, Sopk, Sopp],
  declare(declare) {
    const run = scalarRuns(declare);
    declareBranches(run);
    declareWaits(run, declare);
    declareBarriers(run, declare);
    declareState(run, declare);
  },
};
