/** The summary of a function's resources that follows it in assembly, in LLVM's words, which people's scripts read. */
import type { Target } from "../../isa/target.ts";
import { sgprBlocks, totalSgprs, vgprBlocks } from "../../object/descriptor.ts";
import type { FunctionStats, Program } from "./program.ts";
import type { Resources } from "./resources.ts";

export function resourceComments(
  stats: FunctionStats,
  resources: Resources,
  target: Target,
  program?: Program,
): string {
  const lines = [
    program ? "Kernel info:" : "Function info:",
    `codeLenInByte = ${stats.codeSize}`,
    `NumSgprs: ${stats.sgprs}`,
    `NumVgprs: ${stats.vgprs}`,
    ...(target.hasAgprs ? [`NumAgprs: ${stats.agprs}`, `TotalNumVgprs: ${resources.totalVgprs(target)}`] : []),
    `ScratchSize: ${stats.scratchSize}`,
    ...(program ? programComments(program, stats) : []),
  ];
  return `; ${lines.join("\n; ")}`;
}

function programComments({ descriptor, info, target }: Program, stats: FunctionStats): string[] {
  const scratch = descriptor.enable_private_segment | descriptor.system_sgpr_private_segment_wavefront_offset;
  return [
    `FloatMode: ${(info.mode.denormals32 << 4) | (info.mode.denormals16And64 << 6)}`,
    `IeeeMode: ${+info.mode.ieee}`,
    `LDSByteSize: ${stats.ldsSize} bytes/workgroup (compile time only)`,
    `SGPRBlocks: ${sgprBlocks(descriptor, target)}`,
    `VGPRBlocks: ${vgprBlocks(descriptor, target)}`,
    `NumSGPRsForWavesPerEU: ${Math.max(totalSgprs(descriptor, target), 1)}`,
    `NumVGPRsForWavesPerEU: ${descriptor.next_free_vgpr}`,
    ...(target.hasUnifiedRegisterFile ? [`AccumOffset: ${descriptor.accum_offset}`] : []),
    `Occupancy: ${stats.occupancy}`,
    `COMPUTE_PGM_RSRC2:SCRATCH_EN: ${scratch}`,
    `COMPUTE_PGM_RSRC2:USER_SGPR: ${descriptor.user_sgpr_count}`,
    `COMPUTE_PGM_RSRC2:TGID_X_EN: ${descriptor.system_sgpr_workgroup_id_x}`,
    `COMPUTE_PGM_RSRC2:TGID_Y_EN: ${descriptor.system_sgpr_workgroup_id_y}`,
    `COMPUTE_PGM_RSRC2:TGID_Z_EN: ${descriptor.system_sgpr_workgroup_id_z}`,
    `COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT: ${descriptor.system_vgpr_workitem_id}`,
  ];
}
