import type { InstructionSet } from "./instruction-sets.ts";

/**
 * Everything that tells one processor from another. The values here are GFX6's; `processors.ts` says
 * what each later family changes. Passes ask for a feature by name and never compare generations.
 */
export const baseline = {
  /** 6 to 12. Chooses encodings and register-file formats, never a rewrite. */
  generation: 6,
  /** The column of the instruction table that gives mnemonics and opcode numbers. */
  instructionSet: "gfx6" as InstructionSet,

  // Waves and registers
  supportsWave32: false,
  /** Scalar registers that an instruction can name, from s0. */
  addressableSgprs: 104,
  /** Size of a SIMD's scalar register file; 0 where it never limits occupancy. */
  sgprFileSize: 512,
  /** Size of a SIMD's vector register file, in wave64 registers. */
  vgprFileSize: 256,
  /** Vector registers are granted in multiples of this, in wave64. Wave32 doubles it. */
  vgprGranule: 4,
  maxWavesPerSimd: 10,
  hasAgprs: false,
  /** AGPRs follow the VGPRs in one file, and memory instructions take either. */
  hasUnifiedRegisterFile: false,
  /** Tuples of vector registers start at an even number. */
  needsAlignedVgprs: false,
  hasNullRegister: false,
  /** A vector instruction may send a carry that nothing reads to that register. */
  discardsCarries: false,
  ldsSize: 65536,
  ldsBanks: 32,
  supportsXnack: false,
  supportsSramEcc: false,

  // Kernel entry
  /** The three work-item ids share v0, ten bits each. */
  hasPackedWorkitemIds: false,
  /** The hardware sets up scratch, so a kernel needs no buffer descriptor for it. */
  hasArchitectedFlatScratch: false,
  /** Workgroup ids arrive in ttmp9 and ttmp7. */
  hasArchitectedSgprs: false,
  /** The last word of a wave32 scratch descriptor: its format, swizzling and lane index. */
  scratchFormat: 0xc8f000,
  /** What a kernel gives FLAT_SCRATCH, where it has to set it up. */
  flatScratchForm: "size-and-offset" as "size-and-offset" | "address" | "hardware-register",
  /** The vertex stage runs as one shader with the hull or geometry stage that follows it. */
  hasMergedShaders: false,
  hasKernargPreload: false,
  /** Every kernel must declare exactly 96 SGPRs. */
  hasSgprInitBug: false,
  /** A wave32 kernel must have at least 16 preloaded SGPRs. */
  hasUserSgprInit16Bug: false,

  // Scalar unit
  hasScalarCompare64: false,
  /** The cycle counter among the hardware registers has two words, not 20 bits. */
  hasWideCycleCounter: false,
  hasScalarMulHigh: false,
  hasScalarPack: false,
  hasScalarFloat: false,
  hasScalarArithmetic64: false,
  /** `s_getpc_b64` gives 48 bits, and leaves extending their sign to the program. */
  zeroExtendsProgramCounter: false,

  // Vector unit
  /** How many scalar registers and literals a vector instruction can read. */
  constantBusLimit: 1,
  hasVop3Literal: false,
  hasInv2PiConstant: false,
  has16BitInstructions: false,
  /** 16-bit instructions can address register halves; their MIR names end in `_t16`. */
  hasTrue16: false,
  hasPackedMath: false,
  hasPackedFloat32: false,
  /** Integer add and subtract without a carry out. */
  hasCarrylessAdd: false,
  hasIntegerClamp: false,
  /** `v_lshl_or_b32`, `v_add3_u32` and their kin. */
  hasThreeOperandIntegers: false,
  hasShiftAdd64: false,
  hasMove64: false,
  hasMad64: false,
  /** Shifts exist only with the count first (`v_lshlrev`). */
  hasOnlyReversedShifts: false,
  hasMadF32: true,
  hasFastFmaF32: false,
  hasFmacF32: false,
  hasFmacF64: false,
  hasMadMix: false,
  hasFmaMix: false,
  /** `v_minimum_*` and `v_maximum_*`, which pass NaNs on. */
  hasStrictMinMax: false,
  /** `v_trunc_f64`, `v_floor_f64` and their kin. */
  hasRoundingF64: false,
  /** Sine and cosine take only a fraction of a turn. */
  hasReducedTrigRange: true,
  /** `v_frexp_*` and `v_fract_f64` mishandle infinities. */
  hasFractBug: true,
  /** The condition that `v_div_scale_f64` gives is unusable. */
  hasDivScaleBug: true,
  hasDenormalModeInstruction: false,
  /** `v_cmpx` has no hazards, and spares the wait of a scalar instruction for a compare. */
  hasFastCompareIntoExec: false,
  hasSdwa: false,
  /** SDWA takes scalar sources, inline constants and `omod`, and its compares write any scalar register. */
  hasScalarSdwa: false,
  hasDpp: false,
  hasDpp8: false,
  /** DPP on 64-bit operands, with `row_newbcast`. */
  hasDpp64: false,
  /** DPP on VOP3, VOP3P and compare instructions. */
  hasLongDpp: false,
  /** The second source of a long DPP instruction may be a scalar register or a constant. */
  hasScalarDppSource: false,
  hasDotProducts: false,
  hasDualIssue: false,
  /** Two moves in one VOPD pair may read the same bank of VGPRs. */
  hasIndependentDualMoves: false,
  hasMovrel: true,
  hasVgprIndexMode: false,
  hasMfma: false,
  /** An MFMA instruction cannot add an inline constant. */
  hasMfmaInlineBug: false,
  /** The matrix unit of CDNA 3: twice as fast, and its f64 instructions have `neg` in place of `blgp`. */
  hasDoubleRateMfma: false,
  hasWmma: false,
  /** WMMA can negate its factors and its addend. */
  hasWmmaModifiers: false,

  // Memory
  /** LDS instructions check their address against M0. */
  ldsNeedsM0: true,
  /** The LDS offset field works with a negative base too. */
  hasUsableDsOffset: false,
  hasDs96And128: false,
  hasGds: true,
  /** `ds_ordered_count` moves up to four dwords. */
  hasWideOrderedCount: false,
  /** The hardware repeats a global wave sync operation that a context switch interrupts. */
  replaysWaveSync: false,
  /** Buffer instructions take a 64-bit address. */
  hasAddr64: true,
  hasFlat: false,
  /** Width of the offset field of flat, global and scratch instructions, sign included. */
  flatOffsetBits: 0,
  hasGlobalInstructions: false,
  /** A scratch instruction may have neither a vector nor a scalar address (`_ST`). */
  hasScratchWithoutAddress: false,
  /** A scratch instruction may have both (`_SVS`). */
  hasScratchWithBothAddresses: false,
  hasApertureRegisters: false,
  hasDwordx3: false,
  hasScalarDwordx3: false,
  hasScalarSubwordLoads: false,
  hasScalarStores: false,
  hasUnalignedAccess: false,
  hasUnalignedLdsAndScratch: false,
  /** Loads and stores of a register's upper half. */
  hasD16LoadStore: false,
  /** Flat offsets, and the registers of a scratch address, may be negative. */
  hasSignedOffsets: false,
  /** A flat instruction that reaches global memory ignores its offset. */
  hasFlatOffsetBug: false,
  /** A scratch instruction with a scalar address faults on a negative offset. */
  hasNegativeScratchOffsetBug: false,
  hasScratchSwizzleBug: false,
  /** A scratch buffer checks the address register by itself against its bounds. */
  checksScratchBase: true,
  /** A flat instruction can move several words of scratch memory. */
  hasWideFlatScratch: false,
  /** LDS accesses of several words must be aligned, unless the workgroup stays on one compute unit. */
  hasLdsMisalignedBug: false,
  /** An LDS compare-and-swap takes the comparand before the new value. */
  ldsComparesFirst: true,
  /** Float atomics work on fine-grained memory, within this scope. Elsewhere they may do nothing. */
  floatAtomicReach: "none" as "none" | "agent" | "system",
  /** An atomic addition of `float` to global memory keeps denormals. */
  atomicAddKeepsDenormals: false,
  maxBufferOffset: 4095,
  /** A buffer instruction's `soffset` must be a register. */
  hasRestrictedSoffset: false,
  /** Stores have a counter of their own. */
  hasStoreCounter: false,
  /** Each kind of access has its own counter and wait instruction. */
  hasSplitCounters: false,
  /** Longest `s_clause`; 0 without the instruction. */
  maxClauseLength: 0,
  /** A clause holds loads, stores or atomics. Otherwise it holds anything that loads. */
  hasClauseKinds: false,
  /** An image instruction with separate addresses must not be in a clause. */
  hasNsaClauseBug: false,
  /** A branch by exactly 0x3f words is unreliable. */
  hasBranchOffset3fBug: false,
  /** An LDS and a vector memory instruction with a branch between them need `s_waitcnt_vscnt` too. */
  hasLdsBranchVmemHazard: false,
  /** Which caches lie between waves, and how they are controlled. */
  caches: "gcn" as "gcn" | "cdna2" | "cdna3" | "rdna1" | "rdna3" | "rdna4",
  /** The first-level cache can drop just the lines that are marked volatile. */
  hasVolatileInvalidate: false,
  /** Every store needs system scope. */
  forcesCoherentStores: false,
  /** A vector store reads its data after it issues, which the export counter tracks. */
  storesReadDataLate: true,
  /** A flat access leaves both of its counters in order with other accesses. */
  hasOrderedFlatCounts: false,
  /** Loads of one kind write their registers in the order that they issued. */
  writesLoadsInOrder: true,
  /** A wave may wait at a barrier with memory operations unfinished. */
  hasBackOffBarrier: false,
  /** Geometry shaders announce their output with messages. */
  hasLegacyGeometry: true,
  /** A message frees a wave's vector registers before its stores finish. */
  canReleaseVgprs: false,
  /** A scalar load that ends may corrupt VCCZ. */
  hasScalarLoadVcczBug: true,
  halfWritesUpdateVccz: false,

  // Images
  hasImages: true,
  hasD16Images: false,
  /** D16 data takes a register for each component. */
  hasUnpackedD16: false,
  /** A packed D16 image store or gather touches as many registers as an unpacked one would. */
  hasImageStoreD16Bug: false,
  hasImageGatherD16Bug: false,
  hasA16: false,
  hasG16: false,
  /** Most separate address registers of an image instruction; 0 without the NSA encoding. */
  maxNsaAddresses: 0,
  /** The last separate address may be a tuple that holds the rest. */
  hasPartialNsa: false,
  /** An image instruction has no form that takes its whole address as one tuple. */
  needsSeparateImageAddresses: false,
  /** `image_bvh_intersect_ray` and `image_msaa_load`. */
  hasRayIntersection: false,

  // Traps
  /** The handler needs no queue pointer in s[0:1]. */
  trapHandlerFindsQueue: false,
  /** `s_trap 2` does nothing in a wave that runs privileged. */
  hasPrivilegedTrapBug: false,

  // Exports
  hasCompressedExport: true,
  /** There is an export target that takes nothing. */
  hasNullExport: true,
  /** A pixel shader's wave hangs unless it exports, even if the pipeline wants no color or depth. */
  pixelShadersMustExport: true,

  // Issue
  hasDelayAlu: false,
  /** A 64-bit shift cannot take its count from the wave's last vector register. */
  hasShiftCountBug: false,
  /** A shader runs at a raised priority, except while its exports finish. */
  needsExportPriority: false,
  /** Writes to scalar registers that the vector unit has read are not interlocked. */
  hasScalarForwardingHazard: false,
  /** Issue slots from an ALU instruction to the first that can use its result without a stall. */
  vectorLatency: 1,
  scalarLatency: 1,
};

export type Features = Readonly<typeof baseline>;
