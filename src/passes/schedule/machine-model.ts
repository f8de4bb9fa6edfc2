/** How long results take. A wave issues one instruction a cycle, and stalls until its sources are ready. */
import { Format, type InstructionInfo, Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { File } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { filesOf } from "../../mir/moves.ts";
import type { Inst } from "../../mir/operands.ts";

/** Memory's latencies are generous: a load that comes too early costs only a register, and only within the budget. */
const VECTOR_MEMORY_LATENCY = 320;
const SCALAR_MEMORY_LATENCY = 120;
/** The least of any load. */
export const LDS_LATENCY = 80;
const MATRIX_LATENCY = 16;
const TRANSCENDENTAL_PASSES = 4;

export function latencyOf(fn: MachineFunction, inst: Inst, info: InstructionInfo): number {
  const { target } = fn;
  if (info.opcode !== Op.COPY) return opcodeLatency(info, target);
  return filesOf(fn, fn.reg(inst, 0)) === File.Scalar ? target.scalarLatency : target.vectorLatency;
}

function opcodeLatency({ format, traits }: InstructionInfo, target: Target): number {
  if (format === Format.Smem) return SCALAR_MEMORY_LATENCY;
  if (format === Format.Ds || format === Format.LdsDir) return LDS_LATENCY;
  if (traits & (Trait.Mfma | Trait.Wmma)) return MATRIX_LATENCY;
  if (traits & Trait.Transcendental) return target.vectorLatency + TRANSCENDENTAL_PASSES;
  if (traits & Trait.Valu) return target.vectorLatency;
  if (traits & (Trait.MayLoad | Trait.Sampler)) return VECTOR_MEMORY_LATENCY;
  return traits & Trait.Meta ? 0 : target.scalarLatency;
}
