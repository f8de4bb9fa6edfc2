/** A shader's dealings with the rest of the pipeline: pixel inputs, exports, messages, kills and modes. */
import { isInlineConstant } from "../../isa/constants.ts";
import { SourceModifier, ValueType } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../../isa/opcodes.ts";
import { M0, NO_REG, type Reg } from "../../isa/registers.ts";
import { describe, isAvailable } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { maskOpcodes } from "../../mir/lane-masks.ts";
import { Bank, type Inst } from "../../mir/operands.ts";
import { constantOf, operandRegs } from "../../mir/queries.ts";
import { dwordCount } from "../../mir/types.ts";
import * as modes from "../modes/opcodes.ts";
import { always, type Selection, type Selector, type Selectors } from "./selection.ts";

/** An intrinsic's arguments: registers, and numbers where it takes immediates. */
type Arguments = readonly Reg[];

/** Gives the instruction's inputs in order. */
type Inputs = (args: Arguments, s: Selection) => readonly number[];

const never = (): boolean => false;
const lastOperand = (fn: MachineFunction, inst: Inst): number[] => [fn.operandCount(inst) - 1];
const argumentsOf = (fn: MachineFunction, inst: Inst): Arguments => operandRegs(fn, inst, fn.defCount(inst) + 1);

function emit(s: Selection, op: Opcode, result: Reg, inputs: readonly number[]): Reg {
  const { operands, defCount } = describe(op);
  s.begin(op);
  if (defCount > 0) s.def(result);
  inputs.forEach((input, index) => {
    if (operands[defCount + index].regClass) s.use(input as Reg);
    else s.imm(input);
  });
  s.end();
  return result;
}

function hasOnlyWords(fn: MachineFunction, inst: Inst): boolean {
  for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
    if (fn.isReg(inst, index) && dwordCount(fn.type(fn.reg(inst, index))) > 1) return false;
  }
  return true;
}

/** One instruction, if the processor has it. If it `usesM0`, the last argument goes there. */
function instruction(name: (args: Arguments, s: Selection) => string, inputs: Inputs, usesM0 = false): Selector {
  return {
    isScalar: never,
    scalarOperands: usesM0 ? lastOperand : undefined,
    select(s, inst) {
      const { fn } = s;
      const args = argumentsOf(fn, inst);
      const op = opcode(name(args, s));
      if (!isAvailable(op, fn.target) || !hasOnlyWords(fn, inst)) return false;
      if (usesM0) s.copy(M0, args[args.length - 1]);
      emit(s, op, fn.defCount(inst) > 0 ? fn.reg(inst, 0) : NO_REG, inputs(args, s));
      return true;
    },
  };
}

const withM0 = (name: string, inputs: Inputs): Selector => instruction(() => name, inputs, true);

function usingModes(selector: Selector): Selector {
  return {
    ...selector,
    select(s, inst) {
      s.fn.info.usesModes = true;
      return selector.select(s, inst);
    },
  };
}

// Pixel inputs

const V_INTERP_MOV_F32 = opcode("V_INTERP_MOV_F32");
/** Names an attribute's value at the triangle's first vertex. */
const P0 = 2;
/** Waits for no export. Wait insertion lowers it. */
const NO_WAIT = 7;

const hasFewBanks = (s: Selection): boolean => s.fn.target.ldsBanks === 16;

/** `halves` has a bit for each source that holds two 16-bit values, of which the last argument chooses one. */
const inRegisters = (step: string, halves = 0): Selector =>
  instruction(
    () => `V_INTERP_${step}_inreg`,
    (args) => [
      ...[0, 1, 2].flatMap((index) => [halves & (1 << index) && args[3] ? SourceModifier.OpSel : 0, args[index]]),
      ...(halves ? [0, 0] : [0]),
      NO_WAIT,
    ],
  );

/** GFX12 renames these, and adds a field that waits for the sources of earlier memory instructions unless it is 1. */
const quadLoad = (kind: string, inputs: Inputs): Selector =>
  usingModes(
    instruction(
      (_, s) => `${s.fn.target.hasSplitCounters ? "DS" : "LDS"}_${kind}_LOAD`,
      (args, s) => [...inputs(args, s), ...(s.fn.target.hasSplitCounters ? [0, 1] : [0])],
      true,
    ),
  );

const inputSelectors: Selectors = {
  "llvm.amdgcn.interp.mov": withM0("V_INTERP_MOV_F32", ([vertex, channel, attribute]) => [vertex, attribute, channel]),
  "llvm.amdgcn.interp.p1": instruction(
    (_, s) => (hasFewBanks(s) ? "V_INTERP_P1_F32_16bank" : "V_INTERP_P1_F32"),
    ([i, channel, attribute]) => [i, attribute, channel],
    true,
  ),
  "llvm.amdgcn.interp.p2": withM0("V_INTERP_P2_F32", ([sum, j, channel, attribute]) => [sum, j, attribute, channel]),
  "llvm.amdgcn.interp.p1.f16": instruction(
    (_, s) => (hasFewBanks(s) ? "V_INTERP_P1LV_F16" : "V_INTERP_P1LL_F16"),
    ([i, channel, attribute, isHigh], s) => {
      const base = hasFewBanks(s)
        ? [0, emit(s, V_INTERP_MOV_F32, s.temporary(Bank.Vgpr), [P0, attribute, channel])]
        : [];
      return [0, i, attribute, channel, ...base, isHigh & 1, 0, 0];
    },
    true,
  ),
  "llvm.amdgcn.interp.p2.f16": withM0("V_INTERP_P2_F16", ([sum, j, channel, attribute, isHigh]) => [
    ...[0, j, attribute, channel],
    ...[0, sum, isHigh & 1, 0],
  ]),
  "llvm.amdgcn.interp.inreg.p10": inRegisters("P10_F32"),
  "llvm.amdgcn.interp.inreg.p2": inRegisters("P2_F32"),
  "llvm.amdgcn.interp.inreg.p10.f16": inRegisters("P10_F16_F32", 0b101),
  "llvm.amdgcn.interp.inreg.p2.f16": inRegisters("P2_F16_F32", 0b001),
  "llvm.amdgcn.interp.p10.rtz.f16": inRegisters("P10_RTZ_F16_F32", 0b101),
  "llvm.amdgcn.interp.p2.rtz.f16": inRegisters("P2_RTZ_F16_F32", 0b001),
  "llvm.amdgcn.lds.param.load": quadLoad("PARAM", ([channel, attribute]) => [attribute, channel]),
  "llvm.amdgcn.lds.direct.load": quadLoad("DIRECT", () => []),
};

// Exports and messages

/** Four sources, of which those outside `read` need no value. */
function exported(s: Selection, sources: Arguments, read: number): Reg[] {
  return [0, 1, 2, 3].map((index) => {
    if (read & (1 << index)) return sources[index];
    const unread = s.temporary(Bank.Vgpr);
    s.begin(Op.IMPLICIT_DEF).def(unread).end();
    return unread;
  });
}

/** The fields after the sources are: valid mask, compressed, and enabled channels. */
const wordExport = (name: string, hasRow: boolean): Selector =>
  instruction(
    (args) => (args[6] ? `${name}_DONE` : name),
    ([target, enabled, ...rest], s) => [target, ...exported(s, rest, enabled), hasRow ? 0 : rest[5] & 1, 0, enabled],
    hasRow,
  );

const outputSelectors: Selectors = {
  "llvm.amdgcn.exp": wordExport("EXP", false),
  "llvm.amdgcn.exp.row": wordExport("EXP_ROW", true),
  "llvm.amdgcn.exp.compr": instruction(
    (args, s) => {
      if (!s.fn.target.hasCompressedExport) s.fail(`llvm.amdgcn.exp.compr is not supported on ${s.fn.target.name}`);
      return args[4] ? "EXP_DONE" : "EXP";
    },
    ([target, enabled, ...rest], s) => [target, ...exported(s, rest, 0b11), rest[3] & 1, 1, enabled],
  ),
  "llvm.amdgcn.s.sendmsg": withM0("S_SENDMSG", ([message]) => [message]),
  "llvm.amdgcn.s.sendmsghalt": withM0("S_SENDMSGHALT", ([message]) => [message]),
  "llvm.amdgcn.s.sendmsg.rtn": {
    hasScalarResults: true,
    select(s, inst) {
      const result = s.fn.reg(inst, 0);
      const op = opcode(dwordCount(s.fn.type(result)) === 1 ? "S_SENDMSG_RTN_B32" : "S_SENDMSG_RTN_B64");
      return isAvailable(op, s.fn.target) && emit(s, op, result, argumentsOf(s.fn, inst)) !== NO_REG;
    },
  },
};

// Modes

/** A pseudo-instruction with the intrinsic's own operands. A scalar needs no helper lanes. */
function pseudo(op: Opcode, isScalar = never): Selector {
  return usingModes({
    isScalar,
    select(s, inst) {
      const { fn } = s;
      const defCount = fn.defCount(inst);
      s.begin(op === modes.WQM && fn.bank(fn.reg(inst, 0)) === Bank.Sgpr ? Op.COPY : op);
      for (let index = 0; index < fn.operandCount(inst); index++) if (index !== defCount) s.from(inst, index);
      s.end();
      return true;
    },
  });
}

const setInactive: Selector = usingModes({
  isScalar: never,
  select(s, inst) {
    const { fn } = s;
    const result = fn.reg(inst, 0);
    if (s.isScalar(result)) return false;
    const [active, inactive] = argumentsOf(fn, inst);
    const constant = constantOf(fn, inactive);
    const isInline = constant !== undefined && isInlineConstant(ValueType.I32, constant, constant >> 31, fn.target);
    const words = Array.from({ length: dwordCount(fn.type(result)) }, (_, word) => {
      s.begin(modes.SET_INACTIVE).def(s.temporary(Bank.Vgpr)).use(s.part(active, word));
      if (isInline) s.imm(word === 0 ? constant : constant >> 31);
      else s.use(s.part(inactive, word));
      return fn.reg(s.end(), 0);
    });
    if (words.length === 1) s.copy(result, words[0]);
    else s.tuple(result, words);
    return true;
  },
});

const quadVote: Selector = {
  isScalar: never,
  select(s, inst) {
    const { and, wholeQuads } = maskOpcodes(s.fn.target);
    const votes = emit(s, and, s.temporary(Bank.Vcc), [s.fn.reg(inst, 2), s.fn.target.exec]);
    return emit(s, wholeQuads, s.fn.reg(inst, 0), [votes]) !== NO_REG;
  },
};

const modeSelectors: Selectors = {
  "llvm.amdgcn.wqm": pseudo(modes.WQM, always),
  "llvm.amdgcn.softwqm": pseudo(Op.COPY, always),
  "llvm.amdgcn.strict.wqm": pseudo(modes.STRICT_WQM, always),
  "llvm.amdgcn.strict.wwm": pseudo(modes.STRICT_WWM, always),
  "llvm.amdgcn.wwm": pseudo(modes.STRICT_WWM, always),
  "llvm.amdgcn.set.inactive": setInactive,
  "llvm.amdgcn.wqm.vote": quadVote,
  "llvm.amdgcn.kill": pseudo(modes.KILL),
  "llvm.amdgcn.wqm.demote": pseudo(modes.DEMOTE),
  "llvm.amdgcn.live.mask": pseudo(modes.LIVE_MASK),
  "llvm.amdgcn.ps.live": pseudo(modes.INITIAL_LIVE_MASK),
  "llvm.amdgcn.init.exec": pseudo(modes.INIT_EXEC),
  "llvm.amdgcn.init.exec.from.input": pseudo(modes.INIT_EXEC_FROM_INPUT),
};

export const graphicsSelectors: Selectors = { ...inputSelectors, ...outputSelectors, ...modeSelectors };
