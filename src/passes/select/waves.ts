/** Operations across the lanes of a wave: ballots, reads and writes of one lane, and permutations. */

import { Role, SourceModifier } from "../../isa/instruction-info.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { dppControlFault } from "../../isa/operand-rules.ts";
import { M0 } from "../../isa/registers.ts";
import { Encoding, inEncoding, opcodeFor } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Bank, NO_INST } from "../../mir/operands.ts";
import { constantOf, definedBy } from "../../mir/queries.ts";
import { bitsOf } from "../../mir/types.ts";
import { compareLanes } from "./conditions.ts";
import { selector } from "./intrinsic-call.ts";
import type { Selector, Selectors } from "./selection.ts";

const V_READLANE_B32 = opcode("V_READLANE_B32");
const V_WRITELANE_B32 = opcode("V_WRITELANE_B32");
const S_MOV_B32 = opcode("S_MOV_B32");
const V_MOV_B32 = opcode("V_MOV_B32_e32");

/** A comparison gives 0 in inactive lanes, so it is its own ballot if it is made here. */
const ballot = selector((s, call) => {
  const { fn } = s;
  const condition = call.reg(0);
  const compare = definedBy(fn, condition, Op.G_ICMP) || definedBy(fn, condition, Op.G_FCMP);
  const known = constantOf(fn, condition);
  if (known === 0) s.move(call.result, 0);
  else if (known !== undefined) s.copy(call.result, fn.target.exec);
  else if (compare !== NO_INST) return compareLanes(s, call.result, fn.imm(compare, 1), compare, 2);
  else
    s.begin(opcode(`S_AND_B${fn.target.waveSize}`))
      .def(call.result)
      .use(condition)
      .use(fn.target.exec)
      .end();
  return true;
}, true);

const inverseBallot = selector((s, call) => {
  if (bitsOf(s.fn.type(call.reg(0))) !== s.fn.target.waveSize) return false;
  s.copy(call.result, call.scalar(0));
  return true;
});

const readFirstLane = selector((s, call) => s.copy(call.result, call.scalar(0)) !== NO_INST, true);

const readLane = selector((s, call) => {
  if (s.isScalar(call.reg(0))) return s.copy(call.result, call.reg(0)) !== NO_INST;
  const lane = call.scalar(1);
  s.with(Role.Src0, call.reg(0)).with(Role.Src1, lane);
  return call.emit(V_READLANE_B32);
}, true);

/** Where the constant bus carries one register, the lane number goes in M0, which does not count here. */
const writeLane = selector((s, call) => {
  const value = call.scalar(0);
  let lane = call.scalar(1);
  const known = constantOf(s.fn, lane);
  if (known !== undefined) {
    lane = s.constant(Bank.Sgpr, known & (s.fn.target.waveSize - 1));
  } else if (s.fn.target.constantBusLimit === 1) {
    s.begin(S_MOV_B32).def(M0).use(lane).end();
    lane = M0;
  }
  s.with(Role.Src0, value).with(Role.Src1, lane).with(Role.Old, call.reg(2));
  return call.emit(V_WRITELANE_B32);
});

/** `source` is the argument that is moved. The controls follow it, and the lanes that they disable keep argument 0. */
const dataParallelMove = (source: number): Selector =>
  selector((s, call) => {
    const fault = s.fn.target.hasDpp && dppControlFault(call.immediate(source + 1), false, s.fn.target);
    if (fault) s.fail(`${s.fn.target.name} has no DPP control 0x${(call.immediate(source + 1) >>> 0).toString(16)}`);
    s.with(Role.Old, call.reg(0))
      .with(Role.Src0, call.reg(source))
      .with(Role.DppControl, call.immediate(source + 1));
    s.with(Role.RowMask, call.immediate(source + 2)).with(Role.BankMask, call.immediate(source + 3));
    s.with(Role.BoundControl, call.flag(source + 4));
    return call.emit(inEncoding(V_MOV_B32, Encoding.Dpp, s.fn.target));
  });

const eightLaneMove = selector((s, call) => {
  s.with(Role.Old, call.reg(0))
    .with(Role.Src0, call.reg(0))
    .with(Role.Dpp8, call.immediate(1) & 0xffffff);
  return call.emit(inEncoding(V_MOV_B32, Encoding.Dpp8, s.fn.target));
});

/** The old value, the source, one vector or two scalars of lane numbers, then `fi` and `bound_ctrl`. */
const rowPermutation = (operation: string): Selector =>
  selector((s, call) => {
    const op = opcodeFor(operation, s.fn.target);
    if (op === undefined) return false;
    const isScalar = describe(op).slot[Role.Src2] >= 0;
    const [first, second] = isScalar ? [call.scalar(2), call.scalar(3)] : [call.reg(2), 0];
    const flags = isScalar ? 4 : 3;
    s.with(Role.Old, call.reg(0)).with(Role.Src0, call.reg(1)).with(Role.Src1, first).with(Role.Src2, second);
    s.with(Role.Src0Modifiers, call.flag(flags) * SourceModifier.OpSel);
    s.with(Role.Src1Modifiers, call.flag(flags + 1) * SourceModifier.OpSel);
    return call.emit(op);
  });

const ldsPermutation = (operation: string): Selector =>
  selector((s, call) => {
    s.with(Role.Vaddr, call.reg(0)).with(Role.Vdata, call.reg(1));
    return call.emit(operation);
  });

export const waveSelectors: Selectors = {
  "llvm.amdgcn.ballot": ballot,
  "llvm.amdgcn.inverse.ballot": inverseBallot,
  "llvm.amdgcn.readfirstlane": readFirstLane,
  "llvm.amdgcn.readlane": readLane,
  "llvm.amdgcn.writelane": writeLane,
  "llvm.amdgcn.mov.dpp": dataParallelMove(0),
  "llvm.amdgcn.update.dpp": dataParallelMove(1),
  "llvm.amdgcn.mov.dpp8": eightLaneMove,
  "llvm.amdgcn.permlane16": rowPermutation("V_PERMLANE16_B32"),
  "llvm.amdgcn.permlanex16": rowPermutation("V_PERMLANEX16_B32"),
  "llvm.amdgcn.permlane16.var": rowPermutation("V_PERMLANE16_VAR_B32"),
  "llvm.amdgcn.permlanex16.var": rowPermutation("V_PERMLANEX16_VAR_B32"),
  "llvm.amdgcn.permlane64": selector((s, call) => {
    s.with(Role.Src0, call.reg(0));
    return call.emit("V_PERMLANE64_B32");
  }),
  "llvm.amdgcn.ds.permute": ldsPermutation("DS_PERMUTE_B32"),
  "llvm.amdgcn.ds.bpermute": ldsPermutation("DS_BPERMUTE_B32"),
  "llvm.amdgcn.ds.swizzle": selector((s, call) => {
    s.with(Role.Vaddr, call.reg(0)).with(Role.Offset, call.immediate(1) & 0xffff);
    return call.emit("DS_SWIZZLE_B32");
  }),
};
