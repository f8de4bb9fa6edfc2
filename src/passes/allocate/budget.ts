/** How many registers a function may use, by its processor, its workgroup's size and its attributes. */
import { sgprsForWaves, vgprsForWaves, wavesForLds, wavesForVgprs, wavesForWorkgroup } from "../../isa/occupancy.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { extraSgprs } from "../../object/descriptor.ts";

/** Registers that an instruction can name in either vector file. */
const ADDRESSABLE_VGPRS = 256;

export class RegisterBudget {
  /** Numbered scalar registers. */
  readonly sgprs: number;
  /** VGPRs and AGPRs together, where they share a file. */
  private readonly vectorTotal: number;
  private readonly mostWaves: number;
  private readonly target: Target;

  /** Unless it `heedsRequests`, only what the hardware needs to launch a workgroup counts. */
  constructor({ info, target }: MachineFunction, heedsRequests = true) {
    const implied = Math.min(wavesForWorkgroup(target, info.workgroupSize[1]), target.maxWavesPerSimd);
    const [least, most] = info.rangeAttribute("amdgpu-waves-per-eu", [implied, target.maxWavesPerSimd]);
    const isPossible = heedsRequests && implied <= least && least <= most && most <= target.maxWavesPerSimd;
    const waves = isPossible ? least : implied;
    const requested = (key: string): number =>
      (heedsRequests && info.integerAttribute(key, 0)) || Number.POSITIVE_INFINITY;
    const files = target.hasUnifiedRegisterFile ? 2 : 1;
    const allSgprs = Math.min(sgprsForWaves(target, waves), requested("amdgpu-num-sgpr"));
    const extra = extraSgprs(target, true, target.hasFlat);
    // Before GFX8, the registers with no number are taken from the addressable ones.
    this.sgprs = Math.max(0, Math.min(allSgprs - extra, target.addressableSgprs - (target.generation < 8 ? extra : 0)));
    this.vectorTotal = Math.min(
      vgprsForWaves(target, waves),
      files * Math.min(ADDRESSABLE_VGPRS, requested("amdgpu-num-vgpr")),
    );
    this.mostWaves = Math.min(
      isPossible ? most : target.maxWavesPerSimd,
      wavesForLds(target, info.ldsSize, info.workgroupSize[1]),
    );
    this.target = target;
  }

  /** The most vector registers that cost no more occupancy than `count` of them. */
  vgprsAtOccupancyOf(count: number): number {
    const waves = Math.max(1, Math.min(wavesForVgprs(this.target, count), this.mostWaves));
    return Math.min(vgprsForWaves(this.target, waves), this.vectorTotal);
  }

  /** The VGPRs that are left if the function needs `agprs` AGPRs. Those get at most half of a shared file. */
  vgprs(agprs: number): number {
    if (!this.target.hasUnifiedRegisterFile || agprs === 0) return Math.min(this.vectorTotal, ADDRESSABLE_VGPRS);
    return Math.min(Math.max(this.vectorTotal - agprs, this.vectorTotal >> 1) & ~3, ADDRESSABLE_VGPRS);
  }

  /** The AGPRs that are left beside `vgprs` VGPRs. */
  agprs(vgprs: number): number {
    const { hasAgprs, hasUnifiedRegisterFile } = this.target;
    const left = this.vectorTotal - (hasUnifiedRegisterFile ? (vgprs + 3) & ~3 : 0);
    return hasAgprs ? Math.max(0, Math.min(left, ADDRESSABLE_VGPRS)) : 0;
  }
}
