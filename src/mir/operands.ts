/** The handles and the small enumerations that describe machine instructions and their operands. */

export type Inst = number & { readonly brand: "Inst" };
export type Block = number & { readonly brand: "Block" };
/** One operand that reads a virtual register: a node of that register's use list. */
export type Use = number & { readonly brand: "Use" };

export const NO_INST = 0 as Inst;
export const NO_BLOCK = -1 as Block;
export const NO_USE = 0 as Use;

export enum Kind {
  Register,
  /** 64 bits, as a low and a high word. Values narrower than that are sign-extended. */
  Immediate,
  Block,
  FrameIndex,
  /** `i32 5` in `G_CONSTANT`. Stored as an immediate; its type is the result's. */
  IntConstant,
  /** `float 1.0` in `G_FCONSTANT`. Stored as the immediate of its bits. */
  FloatConstant,
  /** A `Predicate`. */
  Predicate,
  // The rest have a name, which `fn.name` gives.
  /** `@name`, with an offset in the high word and a `Relocation`. */
  Global,
  /** `&name`: an external symbol, or the text of inline assembly. */
  Symbol,
  /** An intrinsic's base name, such as `llvm.amdgcn.workitem.id.x`. */
  Intrinsic,
  /** The registers that a call preserves, such as `csr_amdgpu`. */
  RegisterMask,
  /** MIR text that is kept for printing and has no meaning here, such as metadata. */
  Opaque,
}

/** How an instruction refers to a register. */
export enum RegFlag {
  None = 0,
  Def = 1 << 4,
  Implicit = 1 << 5,
  /** A use whose value does not matter, or a partial definition that leaves the other lanes undefined. */
  Undef = 1 << 6,
  Dead = 1 << 7,
  Kill = 1 << 8,
  EarlyClobber = 1 << 9,
  Renamable = 1 << 10,
  /** Reads what an earlier instruction of the same bundle wrote. */
  Internal = 1 << 11,
  All = 0xff << 4,
}

/** Which part of a global's address an operand means. */
export enum Relocation {
  None,
  GotPcRel,
  GotPcRel32Lo,
  GotPcRel32Hi,
  Rel32Lo,
  Rel32Hi,
  Abs32Lo,
  Abs32Hi,
}

export enum InstFlag {
  None = 0,
  NoNaNs = 1 << 0,
  NoInfs = 1 << 1,
  NoSignedZeros = 1 << 2,
  AllowReciprocal = 1 << 3,
  AllowContract = 1 << 4,
  ApproximateFunctions = 1 << 5,
  AllowReassociation = 1 << 6,
  NoUnsignedWrap = 1 << 7,
  NoSignedWrap = 1 << 8,
  Exact = 1 << 9,
  Disjoint = 1 << 10,
  NonNegative = 1 << 11,
  NoFpException = 1 << 12,
  FrameSetup = 1 << 13,
  FrameDestroy = 1 << 14,
  Unpredictable = 1 << 15,
  /** In one bundle with the instruction before it. A bundle's first instruction is its `BUNDLE`. */
  Bundled = 1 << 16,
  /** `!fpmath` allows an error of 1 ulp, or of 2.5. */
  Within1Ulp = 1 << 17,
  Within2Ulp5 = 1 << 18,
  /** A `BUNDLE` that has just the operands that MIR text gave it. Any other is printed with a summary of its members. */
  Verbatim = 1 << 19,
  /** A pointer sum from an `inbounds` address computation. */
  InBounds = 1 << 20,
  /** A call that needs nothing of its caller's frame, and preserves what the caller must. */
  TailCall = 1 << 24,
  /** It and the next instruction can issue as one, if their registers are in the right banks. */
  PairsWithNext = 1 << 29,
  /** It runs in every lane, in every lane of the active quads, or in the active lanes that are no helpers. */
  WholeWave = 1 << 26,
  WholeQuads = 1 << 27,
  WithoutHelpers = 1 << 28,
  AnyMode = WholeWave | WholeQuads | WithoutHelpers,
  FastMath = (1 << 7) - 1,
}

/** Where a generic register lives. */
export enum Bank {
  None,
  /** One value for the wave. An `s1` here is a lane mask of all zeros or all ones. */
  Sgpr,
  Vgpr,
  /** An `s1` with a bit for each lane. The bits of inactive lanes are unspecified. */
  Vcc,
  Agpr,
}

/** LLVM's numbers. A float predicate's bits say when it holds: 1 equal, 2 greater, 4 less, 8 unordered. */
export enum Predicate {
  False,
  Oeq,
  Ogt,
  Oge,
  Olt,
  Ole,
  One,
  Ord,
  Uno,
  Ueq,
  FUgt,
  FUge,
  FUlt,
  FUle,
  Une,
  True,
  Eq = 32,
  Ne,
  Ugt,
  Uge,
  Ult,
  Ule,
  Sgt,
  Sge,
  Slt,
  Sle,
}
