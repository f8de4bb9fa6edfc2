/** What the instruction table says about an opcode. */
import type { Row } from "./instructions/family.ts";
import type { Opcode } from "./opcodes.ts";
import type { RegClass } from "./register-classes.ts";
import type { Reg } from "./registers.ts";

/** Encoding families. */
export enum Format {
  /** Has no encoding: generic operations, copies, and what later passes expand. */
  Pseudo,
  Sop1,
  Sop2,
  Sopk,
  Sopc,
  Sopp,
  Smem,
  Vop1,
  Vop2,
  Vopc,
  Vop3,
  Vop3p,
  Vopd,
  Vintrp,
  /** Interpolation in VOP3's encoding. */
  Vintrp64,
  Vinterp,
  LdsDir,
  Ds,
  Flat,
  Global,
  Scratch,
  Mubuf,
  Mtbuf,
  Mimg,
  Vimage,
  Vsample,
  Export,
}

export enum Trait {
  Salu = 1 << 0,
  Valu = 1 << 1,
  MayLoad = 1 << 2,
  MayStore = 1 << 3,
  /** Does something that its operands do not show, so it is never deleted or reordered. */
  SideEffects = 1 << 4,
  Terminator = 1 << 5,
  Branch = 1 << 6,
  /** Control never reaches the next instruction. */
  Barrier = 1 << 7,
  Return = 1 << 8,
  Call = 1 << 9,
  /** Its result depends on which lanes are active. */
  Convergent = 1 << 10,
  /** Takes any number of operands after those listed. */
  Variadic = 1 << 11,
  /** Emits no code. */
  Meta = 1 << 12,
  /** A target-independent operation on typed registers, which selection replaces. */
  Generic = 1 << 13,
  /** Its first two sources may change places, with their modifiers. */
  Commutative = 1 << 14,
  Atomic = 1 << 15,
  Sdwa = 1 << 16,
  Dpp = 1 << 17,
  Transcendental = 1 << 18,
  Mfma = 1 << 19,
  Wmma = 1 << 20,
  Dot = 1 << 21,
  MayRaiseFpException = 1 << 22,
  /** Writes VGPRs with a sampler: sample, gather and `getlod`. */
  Sampler = 1 << 23,
  /** Takes derivatives, so helper lanes must run. */
  NeedsWholeQuad = 1 << 24,
}

/** What an operand is for. `InstructionInfo.slot` finds an operand by its role. */
export enum Role {
  Other,
  Vdst,
  Sdst,
  Src0,
  Src1,
  Src2,
  Src0Modifiers,
  Src1Modifiers,
  Src2Modifiers,
  Clamp,
  Omod,
  /** This and the next three are always 0: as in MIR, their bits are in the sources' modifiers. */
  OpSel,
  OpSelHi,
  NegLo,
  NegHi,
  /** The 32-bit constant of `v_fmaak_f32` and its kin. */
  Constant,
  ByteSel,
  DstSel,
  DstUnused,
  Src0Sel,
  Src1Sel,
  DppControl,
  RowMask,
  BankMask,
  /** Bit 0 is `bound_ctrl`. Bit 1 is `fi`, for which MIR has no operand. */
  BoundControl,
  /** Eight lane numbers of three bits each. */
  Dpp8,
  /** Of DPP8. */
  FetchInactive,
  Cbsz,
  Abid,
  Blgp,
  IndexKey,
  /** The tied input that supplies the parts of the result that the instruction leaves alone. */
  Old,
  Simm16,
  Target,
  Vdata,
  Data1,
  Vaddr,
  Saddr,
  Srsrc,
  Ssamp,
  Soffset,
  Offset,
  Offset1,
  CachePolicy,
  Gds,
  Dmask,
  Dim,
  Tfe,
  Lwe,
  A16,
  D16,
  Unorm,
  /** On GFX9 the bit means A16. */
  R128,
  /** The image is an array or a cube, before GFX10. */
  Layered,
  BufferFormat,
  Swizzled,
  ExportTarget,
  ValidMask,
  Compressed,
  /** A bit for each source that an export sends. */
  Enabled,
  Attribute,
  Channel,
  /** Interpolates the attribute's upper 16 bits. */
  High,
  /** How many earlier results may still be outstanding when the instruction starts. */
  Wait,
  /** The same, of vector memory's reads of its sources. */
  WaitForSources,
  Count,
}

/** How a source operand reads a constant: decides which values are inline and how a literal widens. */
export enum ValueType {
  None,
  I16,
  F16,
  Bf16,
  I32,
  F32,
  I64,
  F64,
  V2I16,
  V2F16,
  V2Bf16,
  V2I32,
  V2F32,
  V4I32,
}

/** The bits of a `Role.SrcNModifiers` operand. */
export enum SourceModifier {
  /** Of a packed source: its low half. */
  Neg = 1,
  /** What `Neg` means on an integer source. */
  SignExtend = Neg,
  Abs = 2,
  /** What `Abs` means on a packed source. */
  NegHi = Abs,
  /** Read the upper half; of a packed source, for the low half of the result. */
  OpSel = 4,
  /** Packed: read the upper half for the high half of the result. `v_fma_mix`: the source is an f16. */
  OpSelHi = 8,
  /** What `OpSelHi` means on the first source of a VOP3 instruction: write the upper half. */
  ResultOpSel = OpSelHi,
}

/** The immediates that an operand takes. */
export enum Immediates {
  None,
  /** Inline constants only. */
  Inline,
  /** Inline constants, or a literal where the encoding has room on the processor. */
  Literal,
  /** A field of the encoding: an offset, a modifier, a branch target. */
  Field,
}

export interface OperandInfo {
  readonly role: Role;
  /** The registers that it takes, or `NO_CLASS`. For a lane mask, those of wave64. */
  readonly regClass: RegClass;
  /** One bit for each lane, so its width follows the wave size. */
  readonly isLaneMask: boolean;
  readonly immediates: Immediates;
  readonly type: ValueType;
  /** For a use, the index of the result that must share its register; otherwise -1. */
  readonly tiedTo: number;
  /** A result that may share no register with a source. */
  readonly isEarlyClobber: boolean;
  /** Operands of a generic instruction that share this number have one type. Otherwise -1. */
  readonly typeIndex: number;
}

export interface InstructionInfo {
  readonly opcode: Opcode;
  /** The name in MIR, such as `V_ADD_F32_e64`. */
  readonly name: string;
  /** The part of the name that its variants share. */
  readonly stem: string;
  /** What it does, whatever the encoding, addressing mode or generation: `V_ADD_F32`, `BUFFER_LOAD_DWORD`. */
  readonly operation: string;
  readonly format: Format;
  readonly traits: Trait;
  /** Explicit operands in MIR's order, results first. */
  readonly operands: readonly OperandInfo[];
  readonly defCount: number;
  /** Some operand is tied, or clobbered early. */
  readonly hasConstraints: boolean;
  /** By `Role`: the index of the first such operand, or -1. */
  readonly slot: Int8Array;
  /** As in wave64: `VCC` stands for `target.vcc`. */
  readonly implicitDefs: readonly Reg[];
  readonly implicitUses: readonly Reg[];
  /** What its family declared, with any facts that only that family has. */
  readonly row: Row;
}
