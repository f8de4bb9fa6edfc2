/** How the hardware is set up to run a function, and the summary of that which users get. */
import { vgprsForWaves, wavesForLds, wavesForSgprs, wavesForVgprs } from "../../isa/occupancy.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type FunctionInfo, Input } from "../../mir/function-info.ts";
import {
  type DescriptorField,
  defaultDescriptor,
  descriptorFields,
  type KernelDescriptor,
  sgprExcess,
} from "../../object/descriptor.ts";
import { fail } from "../../support/diagnostics.ts";
import { alignUp } from "../../support/integers.ts";
import { kernargSize } from "./hsa-metadata.ts";
import type { Resources } from "./resources.ts";

export interface FunctionStats {
  readonly name: string;
  readonly kind: "kernel" | "shader" | "function";
  /** In bytes. */
  readonly codeSize: number;
  /** Register counts and scratch take in the function's callees. */
  readonly sgprs: number;
  readonly vgprs: number;
  readonly agprs: number;
  readonly spilledSgprs: number;
  readonly spilledVgprs: number;
  /** Bytes for each workgroup, before any dynamic LDS. */
  readonly ldsSize: number;
  /** Bytes for each lane; a lower bound if `hasDynamicStack`. */
  readonly scratchSize: number;
  readonly hasDynamicStack: boolean;
  /** Waves that a SIMD can hold at once. */
  readonly occupancy: number;
  readonly occupancyLimit: "hardware" | "vgprs" | "sgprs" | "lds";
}

/** An entry point, or for PAL any function. */
export interface Program {
  readonly info: FunctionInfo;
  readonly target: Target;
  readonly resources: Resources;
  readonly descriptor: KernelDescriptor;
}

const INPUT_FIELDS: readonly (readonly [Input, DescriptorField])[] = [
  [Input.PrivateSegmentBuffer, "user_sgpr_private_segment_buffer"],
  [Input.DispatchPointer, "user_sgpr_dispatch_ptr"],
  [Input.QueuePointer, "user_sgpr_queue_ptr"],
  [Input.KernargPointer, "user_sgpr_kernarg_segment_ptr"],
  [Input.DispatchId, "user_sgpr_dispatch_id"],
  [Input.FlatScratchInit, "user_sgpr_flat_scratch_init"],
  [Input.PrivateSegmentSize, "user_sgpr_private_segment_size"],
  [Input.WorkgroupIdX, "system_sgpr_workgroup_id_x"],
  [Input.WorkgroupIdY, "system_sgpr_workgroup_id_y"],
  [Input.WorkgroupIdZ, "system_sgpr_workgroup_id_z"],
  [Input.WorkgroupInfo, "system_sgpr_workgroup_info"],
];

/** The unit and the width of the register field that gives a wave's scratch size. */
export function scratchField({ generation }: Target): { unit: number; bits: number } {
  if (generation >= 11) return { unit: 256, bits: generation >= 12 ? 18 : 15 };
  return { unit: 1024, bits: 13 };
}

/** `target` is the function's, with the settings of the file's target id. */
export function describeProgram(fn: MachineFunction, target: Target, resources: Resources): Program {
  const { info } = fn;
  const { inputs, mode } = info;
  checkLimits(info, target, resources);
  const descriptor = defaultDescriptor(target);
  const set = (name: DescriptorField, value: number | boolean): void => {
    if (descriptorFields[name].exists(target)) descriptor[name] = +value;
  };
  for (const [input, name] of INPUT_FIELDS) set(name, inputs[input] !== undefined);
  descriptor.system_vgpr_workitem_id = inputs[Input.WorkitemIdZ] ? 2 : inputs[Input.WorkitemIdY] ? 1 : 0;
  descriptor.user_sgpr_count = info.userSgprCount;
  descriptor.group_segment_fixed_size = info.ldsSize;
  descriptor.private_segment_fixed_size = resources.stackSize;
  descriptor.kernarg_size = info.isKernel ? kernargSize(info, target, fn.options.codeObjectVersion) : 0;

  const usesScratch = resources.stackSize > 0 || resources.hasDynamicStack;
  set("enable_private_segment", usesScratch);
  set("system_sgpr_private_segment_wavefront_offset", usesScratch);
  set("uses_dynamic_stack", resources.hasDynamicStack && fn.options.codeObjectVersion >= 5);

  descriptor.next_free_vgpr = Math.max(resources.totalVgprs(target), leastVgprs(info, target));
  descriptor.next_free_sgpr = resources.sgprs;
  set("accum_offset", alignUp(Math.max(resources.vgprs, 1), 4));
  set("reserve_vcc", resources.usesVcc);
  set("reserve_flat_scratch", resources.usesFlatScratch);

  descriptor.float_denorm_mode_32 = mode.denormals32;
  descriptor.float_denorm_mode_16_64 = mode.denormals16And64;
  set("dx10_clamp", mode.dx10Clamp);
  set("ieee_mode", mode.ieee);
  return { info, target, resources, descriptor };
}

/** A kernel keeps below the number of waves that it asked for by claiming registers. */
function leastVgprs(info: FunctionInfo, target: Target): number {
  const [, mostWaves] = info.rangeAttribute("amdgpu-waves-per-eu", [1, 0]);
  if (mostWaves < 1 || mostWaves >= target.maxWavesPerSimd) return 1;
  return Math.min(vgprsForWaves(target, mostWaves + 1) + 1, target.hasUnifiedRegisterFile ? 512 : 256);
}

function checkLimits(info: FunctionInfo, target: Target, resources: Resources): void {
  const check = (what: string, needed: number, limit: number): void => {
    if (needed <= limit) return;
    fail(info.ir.position, `'${info.name}' needs ${needed} ${what}, ${needed - limit} more than ${target.name} has`);
  };
  const { unit, bits } = scratchField(target);
  check("bytes of LDS", info.ldsSize, target.ldsSize);
  check("bytes of stack", resources.stackSize, (unit * (2 ** bits - 1)) / target.waveSize);
  const excess = sgprExcess(target, resources.sgprs, resources.totalSgprs(target));
  check("SGPRs", resources.sgprs, resources.sgprs - excess);
  if (info.isKernel) check("user SGPRs", info.userSgprCount, 16);
}

export function summarize(info: FunctionInfo, target: Target, resources: Resources, codeSize: number): FunctionStats {
  const sgprs = resources.totalSgprs(target);
  const byVgprs = wavesForVgprs(target, Math.max(resources.totalVgprs(target), leastVgprs(info, target)));
  const bySgprs = wavesForSgprs(target, sgprs);
  const occupancy = Math.min(byVgprs, bySgprs, wavesForLds(target, info.ldsSize, info.workgroupSize[1]));
  const scarcest = occupancy === byVgprs ? "vgprs" : occupancy === bySgprs ? "sgprs" : "lds";
  return {
    name: info.name,
    kind: info.isKernel ? "kernel" : info.isEntry ? "shader" : "function",
    codeSize,
    sgprs,
    vgprs: resources.vgprs,
    agprs: resources.agprs,
    spilledSgprs: info.spilledSgprs,
    spilledVgprs: info.spilledVgprs,
    ldsSize: info.ldsSize,
    scratchSize: resources.stackSize,
    hasDynamicStack: resources.hasDynamicStack,
    occupancy,
    occupancyLimit: occupancy === target.maxWavesPerSimd ? "hardware" : scarcest,
  };
}
