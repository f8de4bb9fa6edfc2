/** How many waves a SIMD can hold at once, given what each takes. */
import type { Target } from "./target.ts";

const SGPR_GRANULE = 8;

/** A wave32 register is half the size, so there are twice as many. */
const lanesFactor = (target: Target): number => 64 / target.waveSize;

const simdsOfWorkgroup = (target: Target): number => (target.supportsWave32 && target.cuMode ? 2 : 4);

export function wavesForVgprs(target: Target, vgprs: number): number {
  const granules = Math.ceil(Math.max(vgprs, 1) / (target.vgprGranule * lanesFactor(target)));
  return Math.min(Math.floor(target.vgprFileSize / target.vgprGranule / granules), target.maxWavesPerSimd);
}

/** The most vector registers that each of `waves` waves can have, whether or not instructions can name that many. */
export function vgprsForWaves(target: Target, waves: number): number {
  return Math.floor(target.vgprFileSize / target.vgprGranule / waves) * target.vgprGranule * lanesFactor(target);
}

export function wavesForSgprs(target: Target, sgprs: number): number {
  if (target.sgprFileSize === 0) return target.maxWavesPerSimd;
  const granules = Math.ceil(Math.max(sgprs, 1) / SGPR_GRANULE);
  return Math.min(Math.floor(target.sgprFileSize / SGPR_GRANULE / granules), target.maxWavesPerSimd);
}

/** LDS is granted to whole workgroups, whose waves spread over the SIMDs that share it. */
export function wavesForLds(target: Target, bytes: number, workgroupSize: number): number {
  const workgroups = Math.floor((target.ldsSize * (target.cuMode ? 1 : 2)) / Math.max(bytes, 1));
  const waves = Math.ceil((workgroups * Math.ceil(workgroupSize / target.waveSize)) / simdsOfWorkgroup(target));
  return Math.max(1, Math.min(waves, target.maxWavesPerSimd));
}

/** The most scalar registers that each of `waves` waves can have, those without a number included. */
export function sgprsForWaves(target: Target, waves: number): number {
  if (target.hasSgprInitBug) return 96;
  return target.sgprFileSize === 0 ? 128 : Math.floor(target.sgprFileSize / SGPR_GRANULE / waves) * SGPR_GRANULE;
}

/** How many waves each SIMD must hold for one workgroup to fit. */
export const wavesForWorkgroup = (target: Target, size: number): number =>
  Math.ceil(Math.ceil(size / target.waveSize) / simdsOfWorkgroup(target));
