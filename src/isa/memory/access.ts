/** What a memory instruction does, in terms that the compiler and the emulator can switch on. */

export enum AccessKind {
  Load,
  Store,
  Atomic,
  /** Moves no data between memory and registers: cache control, lane permutes, counters. */
  Other,
}

export enum AtomicOp {
  None,
  Swap,
  CompareSwap,
  Add,
  Sub,
  /** `data - old`. */
  ReverseSub,
  SMin,
  UMin,
  SMax,
  UMax,
  And,
  Or,
  Xor,
  /** `old >= data ? 0 : old + 1`. */
  Increment,
  /** `old == 0 || old > data ? data : old - 1`. */
  Decrement,
  FAdd,
  FMin,
  FMax,
  FCompareSwap,
  PackedAddF16,
  PackedAddBf16,
  /** `old < data ? 0 : old - data`. */
  ClampedSub,
  /** `old < data ? old : old - data`. */
  ConditionalSub,
  /** `old & ~data0 | data1`. */
  MaskOr,
  /** `old >= data0 ? old - data0 : old + data1`. */
  Wrap,
  /** Stores each dword whose top bit is set. */
  ConditionalSwap,
  /** Adds to the high dword once the low one matches. */
  OrderedAdd,
}

/** The atomics that scalar, buffer, flat and image instructions share, in opcode order, with their GFX11 names. */
export const INTEGER_ATOMICS: readonly (readonly [name: string, op: AtomicOp, modernName: string])[] = [
  ["SWAP", AtomicOp.Swap, "swap_b"],
  ["CMPSWAP", AtomicOp.CompareSwap, "cmpswap_b"],
  ["ADD", AtomicOp.Add, "add_u"],
  ["SUB", AtomicOp.Sub, "sub_u"],
  ["SMIN", AtomicOp.SMin, "min_i"],
  ["UMIN", AtomicOp.UMin, "min_u"],
  ["SMAX", AtomicOp.SMax, "max_i"],
  ["UMAX", AtomicOp.UMax, "max_u"],
  ["AND", AtomicOp.And, "and_b"],
  ["OR", AtomicOp.Or, "or_b"],
  ["XOR", AtomicOp.Xor, "xor_b"],
  ["INC", AtomicOp.Increment, "inc_u"],
  ["DEC", AtomicOp.Decrement, "dec_u"],
];

/** Its data is two values. */
export const takesComparand = (atomic: AtomicOp): boolean =>
  atomic === AtomicOp.CompareSwap || atomic === AtomicOp.FCompareSwap;

/** The part of a register that holds a value of 16 bits or fewer. A load leaves the other half alone. */
export enum Half {
  /** The whole register: a load extends to 32 bits. */
  None,
  Low,
  High,
}

/** What the address is made of, beside the base or descriptor and the constant offset. */
export enum Addressing {
  None = 0,
  /** A vector register holds the address (flat, global, LDS) or an offset (scratch, `offen`, with `Scalar`). */
  Vector = 1,
  /** A scalar register holds the base (`saddr`) or an offset (scalar memory). */
  Scalar = 2,
  /** A vector register holds a buffer index, before any offset (`idxen`). */
  Index = 4,
  /** A pair of vector registers is added to a buffer's base (`addr64`). */
  Address64 = 8,
  /** Four times the lane number is added (`addtid`). */
  Lane = 16,
}

export interface MemoryAccess {
  readonly kind: AccessKind;
  /** Bytes of one value in memory; 0 where a format decides. */
  readonly bytes: number;
  /** A narrow load extends the sign. */
  readonly isSigned: boolean;
  readonly half: Half;
  /** Components converted by the descriptor's or the instruction's format; 0 for plain bytes. */
  readonly components: number;
  /** The components are 16 bits wide in registers. */
  readonly isD16: boolean;
  readonly atomic: AtomicOp;
  /** An atomic gives back the old value. */
  readonly returns: boolean;
  /** LDS compare-and-swap before GFX11 has the comparand first. Every other one has the new value first. */
  readonly hasComparandFirst: boolean;
  readonly addressing: Addressing;
  /** An LDS access of two values: the bytes that a step of either offset stands for. Otherwise 0. */
  readonly pairStride: number;
  /** The data goes to or comes from LDS at M0, not a register. */
  readonly usesLds: boolean;
  /** One more result dword reports a page fault. */
  readonly hasTfe: boolean;
}

const NO_ACCESS: MemoryAccess = {
  kind: AccessKind.Other,
  bytes: 0,
  isSigned: false,
  half: Half.None,
  components: 0,
  isD16: false,
  atomic: AtomicOp.None,
  returns: false,
  hasComparandFirst: false,
  addressing: Addressing.None,
  pairStride: 0,
  usesLds: false,
  hasTfe: false,
};

export const access = (...parts: Partial<MemoryAccess>[]): MemoryAccess => Object.assign({ ...NO_ACCESS }, ...parts);
