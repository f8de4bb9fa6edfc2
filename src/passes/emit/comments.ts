/** The comments of assembly, in LLVM's words, which people's scripts read. */
import { controlFlow } from "../../analysis/control-flow.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { sgprBlocks, totalSgprs, vgprBlocks } from "../../object/descriptor.ts";
import { commentText, withComment } from "../../object/text-streamer.ts";
import { NO_NODE } from "../../support/graph.ts";
import type { FunctionStats, Program } from "./program.ts";
import type { Resources } from "./resources.ts";

const MAX_INDENTED_DEPTH = 16;

/** By place in the layout: the block's name in the IR, and its loop. `number` counts the module's functions. */
export function blockComments(fn: MachineFunction, number: number): string[] {
  const { order, loops } = controlFlow(fn);
  const outerLoops = new Set(loops.outer);
  return order.map((block, node) => {
    const { irBlock } = fn.blocks[block];
    const name = typeof irBlock === "string" ? `%${commentText(irBlock)}` : "";
    const [header, depth] = [loops.loopOf[node], loops.depth[node]];
    if (header === NO_NODE) return name;
    const arrow = `=>${"  ".repeat(Math.min(depth - 1, MAX_INDENTED_DEPTH))}`;
    const loop =
      header === node
        ? `${arrow}This ${outerLoops.has(node) ? "" : "Inner "}Loop Header: Depth=${depth}`
        : `  in Loop: Header=BB${number}_${header} Depth=${depth}`;
    return name ? `${name}\n${withComment("", loop)}` : loop;
  });
}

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
