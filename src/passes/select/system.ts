/** Intrinsics of the scalar unit that take M0, give SCC, or run there whatever their operands are. */
import { Role } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import { M0, type Reg } from "../../isa/registers.ts";
import { opcodeFor } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Bank, NO_INST } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { type Call, selector } from "./intrinsic-call.ts";
import type { Selection, Selector, Selectors } from "./selection.ts";

function scalarOperation(s: Selection, name: string, left: Reg, right: Reg): Reg {
  return s.fn.reg(s.begin(opcode(name)).def(s.temporary(Bank.Sgpr)).use(left).use(right).end(), 0);
}

/** Builds a barrier instruction that has the `inputs` given. Its result is a word, or else SCC. */
function emitBarrier(s: Selection, call: Call, name: string, ...inputs: number[]): boolean {
  const op = opcodeFor(name, s.fn.target);
  if (op === undefined) return false;
  const { defCount, implicitDefs } = describe(op);
  s.begin(op);
  if (defCount > 0) s.def(call.result);
  for (const input of inputs) s.imm(input);
  s.endSettingScc();
  if (implicitDefs.length === 0) return true;
  const selectMask = opcode(`S_CSELECT_B${s.fn.target.waveSize}`);
  return s.begin(selectMask).def(call.result).imm(-1).imm(0).end() !== NO_INST;
}

/** The barrier's number is a small constant, or is in M0, below the count of members if there is one. */
const numberedBarrier = (stem: string, hasCount = false, isImmediate = false): Selector =>
  selector((s, call) => {
    const known = isImmediate ? call.immediate(0) : constantOf(s.fn, call.reg(0));
    const isInline = known !== undefined && (isImmediate || (known >= -16 && known <= 64));
    if (hasCount) {
      const count = scalarOperation(s, "S_LSHL_B32", call.scalar(1), s.constant(Bank.Sgpr, 16));
      s.copy(M0, isInline ? count : scalarOperation(s, "S_OR_B32", count, call.scalar(0)));
    } else if (!isInline) {
      s.copy(M0, call.scalar(0));
    }
    return isInline ? emitBarrier(s, call, `${stem}_IMM`, known) : emitBarrier(s, call, `${stem}_M0`);
  }, true);

/** A rule selects it. */
const onlyScalar = selector(() => false, true);

export const systemSelectors: Selectors = {
  "llvm.amdgcn.s.barrier.signal.var": numberedBarrier("S_BARRIER_SIGNAL"),
  "llvm.amdgcn.s.barrier.signal.isfirst": numberedBarrier("S_BARRIER_SIGNAL_ISFIRST", false, true),
  "llvm.amdgcn.s.barrier.signal.isfirst.var": numberedBarrier("S_BARRIER_SIGNAL_ISFIRST"),
  "llvm.amdgcn.s.barrier.init": numberedBarrier("S_BARRIER_INIT", true),
  "llvm.amdgcn.s.barrier.join": numberedBarrier("S_BARRIER_JOIN"),
  "llvm.amdgcn.s.wakeup.barrier": numberedBarrier("S_WAKEUP_BARRIER"),
  "llvm.amdgcn.s.get.barrier.state": numberedBarrier("S_GET_BARRIER_STATE"),
  "llvm.amdgcn.s.barrier.leave": selector((s, call) => emitBarrier(s, call, "S_BARRIER_LEAVE"), true),
  "llvm.amdgcn.s.ttracedata": selector(
    (s, call) => s.copy(M0, call.scalar(0)) !== NO_INST && call.emit("S_TTRACEDATA"),
  ),
  "llvm.amdgcn.s.wait.event.export.ready": selector((s, call) => {
    // GFX11 waits unless told not to, and GFX12 only if told to.
    s.with(Role.Simm16, s.fn.target.hasSplitCounters ? 2 : 0);
    return call.emit("S_WAIT_EVENT");
  }),
  "llvm.amdgcn.s.wqm": onlyScalar,
  "llvm.amdgcn.s.quadmask": onlyScalar,
  "llvm.amdgcn.s.bitreplicate": onlyScalar,
};
