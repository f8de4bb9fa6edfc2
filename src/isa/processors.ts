/** Every processor, as its family's features and its own differences. */
import { baseline, type Features } from "./features.ts";

const family = (parent: Features, changes: Partial<Features>): Features => ({ ...parent, ...changes });

const gfx6 = family(baseline, { ldsSize: 32768 });

const gfx7 = family(baseline, {
  generation: 7,
  instructionSet: "gfx7",
  hasVolatileInvalidate: true,
  storesReadDataLate: false,
  hasMad64: true,
  hasRoundingF64: true,
  hasFractBug: false,
  hasDivScaleBug: false,
  hasUsableDsOffset: true,
  hasDs96And128: true,
  hasFlat: true,
  hasDwordx3: true,
  hasUnalignedAccess: true,
});

const gfx8 = family(gfx7, {
  generation: 8,
  instructionSet: "gfx8",
  scratchFormat: 0xc80000,
  hasScalarLoadVcczBug: false,
  addressableSgprs: 102,
  sgprFileSize: 800,
  hasScalarCompare64: true,
  hasInv2PiConstant: true,
  has16BitInstructions: true,
  hasOnlyReversedShifts: true,
  hasIntegerClamp: true,
  hasSdwa: true,
  hasDpp: true,
  hasVgprIndexMode: true,
  hasAddr64: false,
  hasScalarStores: true,
  hasD16Images: true,
  hasUnpackedD16: true,
});

const gfx9 = family(gfx8, {
  trapHandlerFindsQueue: true,
  generation: 9,
  instructionSet: "gfx9",
  hasNegativeScratchOffsetBug: true,
  checksScratchBase: false,
  hasWideFlatScratch: true,
  scratchFormat: 0xc00000,
  flatScratchForm: "address",
  hasMergedShaders: true,
  replaysWaveSync: true,
  supportsXnack: true,
  hasScalarMulHigh: true,
  hasScalarPack: true,
  hasPackedMath: true,
  hasCarrylessAdd: true,
  hasScalarSdwa: true,
  hasThreeOperandIntegers: true,
  hasFastFmaF32: true,
  hasReducedTrigRange: false,
  hasMovrel: false,
  ldsNeedsM0: false,
  flatOffsetBits: 13,
  hasGlobalInstructions: true,
  hasApertureRegisters: true,
  hasUnalignedLdsAndScratch: true,
  hasD16LoadStore: true,
  hasUnpackedD16: false,
  hasImageGatherD16Bug: true,
  hasA16: true,
});

const gfx906 = family(gfx9, { supportsSramEcc: true, hasFmacF32: true, hasFmaMix: true, hasDotProducts: true });

const cdna1 = family(gfx906, { instructionSet: "gfx908", hasAgprs: true, hasMfma: true });

const cdna2 = family(cdna1, {
  instructionSet: "gfx90a",
  caches: "cdna2",
  hasBackOffBarrier: true,
  vgprFileSize: 512,
  vgprGranule: 8,
  maxWavesPerSimd: 8,
  hasUnifiedRegisterFile: true,
  needsAlignedVgprs: true,
  hasPackedWorkitemIds: true,
  hasKernargPreload: true,
  hasPackedFloat32: true,
  hasFmacF64: true,
  hasDpp64: true,
  hasGds: false,
});

const cdna3 = family(cdna2, {
  instructionSet: "gfx940",
  floatAtomicReach: "system",
  atomicAddKeepsDenormals: true,
  caches: "cdna3",
  hasArchitectedFlatScratch: true,
  hasShiftAdd64: true,
  hasDoubleRateMfma: true,
  hasMove64: true,
  hasMadF32: false,
  hasScratchWithoutAddress: true,
  hasScratchWithBothAddresses: true,
  hasImages: false,
});

const rdna1 = family(gfx9, {
  generation: 10,
  instructionSet: "gfx10",
  hasFlatOffsetBug: true,
  hasNegativeScratchOffsetBug: false,
  hasLdsMisalignedBug: true,
  scratchFormat: 0x31c16000,
  flatScratchForm: "hardware-register",
  caches: "rdna1",
  hasNsaClauseBug: true,
  pixelShadersMustExport: false,
  hasBranchOffset3fBug: true,
  hasLdsBranchVmemHazard: true,
  hasOrderedFlatCounts: true,
  hasBackOffBarrier: true,
  halfWritesUpdateVccz: true,
  supportsWave32: true,
  hasWideOrderedCount: true,
  addressableSgprs: 106,
  sgprFileSize: 0,
  vgprFileSize: 512,
  maxWavesPerSimd: 20,
  hasNullRegister: true,
  constantBusLimit: 2,
  hasVop3Literal: true,
  hasDenormalModeInstruction: true,
  hasFmacF32: true,
  hasFmaMix: true,
  hasDpp8: true,
  hasMovrel: true,
  hasVgprIndexMode: false,
  flatOffsetBits: 12,
  hasStoreCounter: true,
  maxClauseLength: 63,
  hasImageGatherD16Bug: false,
  hasG16: true,
  maxNsaAddresses: 5,
  vectorLatency: 5,
  scalarLatency: 2,
});

const rdna2 = family(rdna1, {
  instructionSet: "gfx103",
  hasFlatOffsetBug: false,
  hasLdsMisalignedBug: false,
  hasNsaClauseBug: false,
  hasBranchOffset3fBug: false,
  hasFastCompareIntoExec: true,
  discardsCarries: true,
  hasLdsBranchVmemHazard: false,
  hasDotProducts: true,
  vgprGranule: 8,
  maxWavesPerSimd: 16,
  supportsXnack: false,
  hasMadF32: false,
  hasScalarStores: false,
  hasScratchWithoutAddress: true,
  maxNsaAddresses: 13,
  hasRayIntersection: true,
});

const rdna3 = family(rdna2, {
  generation: 11,
  instructionSet: "gfx11",
  hasScratchSwizzleBug: true,
  ldsComparesFirst: false,
  atomicAddKeepsDenormals: true,
  caches: "rdna3",
  hasClauseKinds: true,
  // LLVM 19 does not rely on it from here on.
  hasBackOffBarrier: false,
  hasLegacyGeometry: false,
  hasNullExport: false,
  hasCompressedExport: false,
  hasPrivilegedTrapBug: true,
  canReleaseVgprs: true,
  hasPackedWorkitemIds: true,
  hasArchitectedFlatScratch: true,
  hasTrue16: true,
  hasSdwa: false,
  hasLongDpp: true,
  hasDualIssue: true,
  hasWmma: true,
  flatOffsetBits: 13,
  maxClauseLength: 32,
  maxNsaAddresses: 5,
  hasScratchWithBothAddresses: true,
  hasPartialNsa: true,
  hasDelayAlu: true,
});

const rdna35 = family(rdna3, {
  instructionSet: "gfx115",
  hasPrivilegedTrapBug: false,
  hasScalarFloat: true,
  hasScalarDppSource: true,
  needsExportPriority: true,
});

const largeRegisterFile: Partial<Features> = { vgprFileSize: 768, vgprGranule: 12 };

const rdna4 = family(rdna35, {
  generation: 12,
  instructionSet: "gfx12",
  hasSignedOffsets: true,
  hasScratchSwizzleBug: false,
  floatAtomicReach: "agent",
  caches: "rdna4",
  hasArchitectedSgprs: true,
  hasScalarArithmetic64: true,
  hasStrictMinMax: true,
  hasWideCycleCounter: true,
  hasWmmaModifiers: true,
  zeroExtendsProgramCounter: true,
  hasIndependentDualMoves: true,
  needsExportPriority: false,
  hasScalarForwardingHazard: true,
  hasGds: false,
  flatOffsetBits: 24,
  hasScalarDwordx3: true,
  hasScalarSubwordLoads: true,
  maxBufferOffset: 0x7fffff,
  hasRestrictedSoffset: true,
  hasSplitCounters: true,
  writesLoadsInOrder: false,
  needsSeparateImageAddresses: true,
});

export interface Processor {
  /** The name that target ids use, then the old names. */
  readonly names: readonly string[];
  /** `EF_AMDGPU_MACH` in the ELF header. */
  readonly elfMachine: number;
  readonly family: Features;
  readonly differences: Partial<Features>;
}

function row(names: string, elfMachine: number, family: Features, differences: Partial<Features> = {}): Processor {
  return { names: names.split(" "), elfMachine, family, differences };
}

export const processors: readonly Processor[] = [
  row("generic", 0x00, gfx6),
  row("generic-hsa", 0x00, gfx7),
  row("gfx600 tahiti", 0x20, gfx6, { hasFastFmaF32: true }),
  row("gfx601 pitcairn verde", 0x21, gfx6),
  row("gfx602 hainan oland", 0x3a, gfx6),
  row("gfx700 kaveri", 0x22, gfx7),
  row("gfx701 hawaii", 0x23, gfx7, { hasFastFmaF32: true }),
  row("gfx702", 0x24, gfx7, { hasFastFmaF32: true, ldsBanks: 16 }),
  row("gfx703 kabini mullins", 0x25, gfx7, { ldsBanks: 16 }),
  row("gfx704 bonaire", 0x26, gfx7),
  row("gfx705", 0x3b, gfx7, { ldsBanks: 16 }),
  row("gfx801 carrizo", 0x28, gfx8, { hasFastFmaF32: true, supportsXnack: true }),
  row("gfx802 iceland tonga", 0x29, gfx8, { hasSgprInitBug: true }),
  row("gfx803 fiji polaris10 polaris11", 0x2a, gfx8),
  row("gfx805 tongapro", 0x3c, gfx8, { hasSgprInitBug: true }),
  row("gfx810 stoney", 0x2b, gfx8, {
    supportsXnack: true,
    hasUnpackedD16: false,
    hasImageStoreD16Bug: true,
    hasImageGatherD16Bug: true,
    ldsBanks: 16,
  }),
  row("gfx900", 0x2c, gfx9, { hasMadMix: true }),
  row("gfx902", 0x2d, gfx9, { hasMadMix: true }),
  row("gfx904", 0x2e, gfx9, { hasFmaMix: true }),
  row("gfx906", 0x2f, gfx906),
  row("gfx908", 0x30, cdna1, { hasMfmaInlineBug: true }),
  row("gfx909", 0x31, gfx9, { hasMadMix: true }),
  row("gfx90a", 0x3f, cdna2, { hasShiftCountBug: true }),
  row("gfx90c", 0x32, gfx9, { hasMadMix: true }),
  row("gfx940", 0x40, cdna3, { forcesCoherentStores: true }),
  row("gfx941", 0x4b, cdna3, { forcesCoherentStores: true }),
  row("gfx942", 0x4c, cdna3),
  row("gfx9-generic", 0x51, gfx9),
  row("gfx1010", 0x33, rdna1),
  row("gfx1011", 0x34, rdna1, { hasDotProducts: true }),
  row("gfx1012", 0x35, rdna1, { hasDotProducts: true }),
  row("gfx1013", 0x42, rdna1, { hasRayIntersection: true }),
  row("gfx10-1-generic", 0x52, rdna1),
  row("gfx1030", 0x36, rdna2),
  row("gfx1031", 0x37, rdna2),
  row("gfx1032", 0x38, rdna2),
  row("gfx1033", 0x39, rdna2),
  row("gfx1034", 0x3e, rdna2),
  row("gfx1035", 0x3d, rdna2),
  row("gfx1036", 0x45, rdna2),
  row("gfx10-3-generic", 0x53, rdna2),
  row("gfx1100", 0x41, rdna3, { ...largeRegisterFile, hasUserSgprInit16Bug: true }),
  row("gfx1101", 0x46, rdna3, largeRegisterFile),
  row("gfx1102", 0x47, rdna3, { hasUserSgprInit16Bug: true }),
  row("gfx1103", 0x44, rdna3),
  row("gfx1150", 0x43, rdna35),
  row("gfx1151", 0x4a, rdna35, largeRegisterFile),
  row("gfx1152", 0x55, rdna35),
  row("gfx11-generic", 0x54, rdna3, { needsExportPriority: true, hasUserSgprInit16Bug: true }),
  row("gfx1200", 0x48, rdna4, largeRegisterFile),
  row("gfx1201", 0x4e, rdna4, largeRegisterFile),
  row("gfx12-generic", 0x59, rdna4),
];

/** What `cpu` takes: for each processor its name, and then its old names. */
export const processorNames = (): string[][] => processors.map(({ names }) => [...names]);
