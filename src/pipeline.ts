/** The passes that take a function from generic machine IR to finished code, in order. */

import type { MachineFunction } from "./mir/function.ts";
import type { CodeOptions } from "./mir/module.ts";
import { allocate } from "./passes/allocate/allocate.ts";
import { resolveFrameIndices } from "./passes/allocate/frame-indices.ts";
import { assignBanks } from "./passes/banks/banks.ts";
import { coalesce } from "./passes/coalesce/coalesce.ts";
import { combine } from "./passes/combine/combine.ts";
import { expandArithmetic } from "./passes/expand/arithmetic.ts";
import { expandMemoryOperations } from "./passes/expand/memory.ts";
import { promoteStackVariables } from "./passes/expand/stack-variables.ts";
import { lowerSwitches } from "./passes/expand/switch.ts";
import { markUnwrittenLoads } from "./passes/expand/unwritten.ts";
import { expandWaveOperations } from "./passes/expand/waves.ts";
import { insertAluDelays } from "./passes/finalize/alu-delays.ts";
import { fitBranches } from "./passes/finalize/branch-range.ts";
import { pairInstructions } from "./passes/finalize/dual-issue.ts";
import { insertHardClauses } from "./passes/finalize/hard-clauses.ts";
import { avoidHazards } from "./passes/finalize/hazards/hazards.ts";
import { awaitScalarWrites } from "./passes/finalize/hazards/scalar-forwarding.ts";
import { joinImageAddresses } from "./passes/finalize/image-addresses.ts";
import { legalizeMemoryModel } from "./passes/finalize/memory-model.ts";
import { setRoundingModes } from "./passes/finalize/rounding-mode.ts";
import { shrinkInstructions } from "./passes/finalize/shrink.ts";
import { insertWaits } from "./passes/finalize/waits.ts";
import { layOut } from "./passes/layout/layout.ts";
import { legalize } from "./passes/legalize/legalize.ts";
import { lowerMasks } from "./passes/masks/masks.ts";
import { mergeBufferAccesses } from "./passes/merge/buffers.ts";
import { mergePointerAccesses } from "./passes/merge/pointers.ts";
import { chooseModes } from "./passes/modes/modes.ts";
import { switchModes } from "./passes/modes/switches.ts";
import { combineDpp } from "./passes/optimize/dpp.ts";
import { foldOperands } from "./passes/optimize/fold-operands.ts";
import { dropRepeatedM0 } from "./passes/optimize/m0.ts";
import { dropRepeatedCompares, shareOperands } from "./passes/optimize/repeats.ts";
import { makeTailCalls } from "./passes/optimize/tail-calls.ts";
import { scheduleAfterAllocation } from "./passes/schedule/after-allocation.ts";
import { scheduleBeforeAllocation } from "./passes/schedule/before-allocation.ts";
import { boundGds } from "./passes/select/data-share.ts";
import { selectInstructions } from "./passes/select/select.ts";
import { zeroBufferStatuses } from "./passes/select/status.ts";
import { structurize } from "./passes/structurize/structurize.ts";

export interface Pass {
  /** What `-run-pass`, `-stop-after` and `-time-passes` call it. Where LLVM has the same pass, this is its name. */
  readonly name: string;
  readonly run: (fn: MachineFunction) => void;
  /** Absent if correctness requires the pass. */
  readonly when?: (options: CodeOptions, isComplete: boolean) => boolean;
}

export const optimizing = (options: CodeOptions): boolean => options.optLevel > 0;

/** `-global-isel` keeps MIR as LLVM has it, where that MIR is the output. */
const departsFromLlvm = (options: CodeOptions, isComplete: boolean): boolean =>
  optimizing(options) && (isComplete || !options.globalIsel);

export const pipeline: readonly Pass[] = [
  // expand
  { name: "lower-switch", run: lowerSwitches },
  { name: "expand-memory", run: expandMemoryOperations },
  { name: "expand-arithmetic", run: expandArithmetic },
  { name: "stack-variables", run: promoteStackVariables, when: optimizing },
  { name: "unwritten-loads", run: markUnwrittenLoads, when: departsFromLlvm },
  { name: "expand-waves", run: expandWaveOperations },
  // combine
  { name: "combine", run: combine, when: departsFromLlvm },
  { name: "merge-accesses", run: mergePointerAccesses, when: departsFromLlvm },
  // legalize
  { name: "legalizer", run: legalize },
  { name: "combine-legal", run: combine, when: departsFromLlvm },
  { name: "merge-buffers", run: mergeBufferAccesses, when: departsFromLlvm },
  // structurize
  { name: "structurize", run: structurize },
  // banks
  { name: "regbankselect", run: assignBanks },
  // select
  { name: "instruction-select", run: selectInstructions },
  { name: "zero-statuses", run: zeroBufferStatuses, when: (options) => options.globalIsel },
  { name: "bound-gds", run: boundGds },
  // optimize
  { name: "tail-calls", run: makeTailCalls, when: optimizing },
  { name: "frame-indices", run: resolveFrameIndices },
  { name: "fold-operands", run: foldOperands },
  { name: "share-operands", run: shareOperands, when: optimizing },
  { name: "gcn-dpp-combine", run: combineDpp, when: optimizing },
  // masks
  { name: "masks", run: lowerMasks },
  { name: "m0", run: dropRepeatedM0, when: optimizing },
  // modes
  { name: "modes", run: chooseModes },
  // coalesce
  { name: "coalesce", run: coalesce },
  // schedule
  { name: "schedule", run: scheduleBeforeAllocation, when: optimizing },
  // allocate
  { name: "allocate", run: allocate },
  // layout
  { name: "mode-switches", run: switchModes },
  { name: "layout", run: layOut },
  { name: "repeated-compares", run: dropRepeatedCompares, when: optimizing },
  { name: "reschedule", run: scheduleAfterAllocation, when: optimizing },
  // finalize
  { name: "image-addresses", run: joinImageAddresses, when: optimizing },
  { name: "si-shrink-instructions", run: shrinkInstructions },
  { name: "gcn-create-vopd", run: pairInstructions, when: optimizing },
  { name: "si-memory-legalizer", run: legalizeMemoryModel },
  { name: "si-insert-waitcnts", run: insertWaits },
  { name: "si-mode-register", run: setRoundingModes },
  { name: "post-RA-hazard-rec", run: avoidHazards },
  { name: "amdgpu-wait-sgpr-hazards", run: awaitScalarWrites },
  { name: "si-insert-hard-clauses", run: insertHardClauses, when: optimizing },
  { name: "amdgpu-insert-delay-alu", run: insertAluDelays, when: optimizing },
  // Last, since it measures the code.
  { name: "branch-relaxation", run: fitBranches },
];
