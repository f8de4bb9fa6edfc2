/** The vocabulary of LLVM IR instructions. */

/** Comments list the value operands. Blocks, types and indices have accessors of their own in `Body`. */
export enum IrOpcode {
  /** Not an instruction: one of the function's arguments. */
  Argument,
  /** Not an instruction: a constant that the function uses. */
  Constant,

  /** The result, if any. */
  Ret,
  /** None with one target. With two, the condition: true takes the first. */
  Br,
  /** The selector, then each case's constant. Target 0 is the default, and operand N leads to target N. */
  Switch,
  Unreachable,

  Add,
  Sub,
  Mul,
  UDiv,
  SDiv,
  URem,
  SRem,
  Shl,
  LShr,
  AShr,
  And,
  Or,
  Xor,
  FAdd,
  FSub,
  FMul,
  FDiv,
  FRem,
  FNeg,

  Trunc,
  ZExt,
  SExt,
  FPToUI,
  FPToSI,
  UIToFP,
  SIToFP,
  FPTrunc,
  FPExt,
  PtrToInt,
  IntToPtr,
  BitCast,
  AddrSpaceCast,
  PtrToAddr,

  ICmp,
  FCmp,
  /** Condition, value if true, value if false. */
  Select,
  /** Operand N comes from target N. */
  Phi,
  Freeze,
  /** Vector, index. */
  ExtractElement,
  /** Vector, element, index. */
  InsertElement,
  /** Two vectors. `indices` is the mask, with -1 for a poison lane. */
  ShuffleVector,
  /** Aggregate. `indices` is the path to the member. */
  ExtractValue,
  /** Aggregate, member. `indices` is the path to the member. */
  InsertValue,
  /** Pointer, then the indices. `sourceType` is what the first index steps over. */
  GetElementPtr,
  /** The number of elements, each of `sourceType`. */
  Alloca,
  /** Pointer. */
  Load,
  /** Value, pointer. */
  Store,
  Fence,
  /** Pointer, expected value, new value. */
  CmpXchg,
  /** Pointer, value. */
  AtomicRmw,
  /** The arguments, then the operands of any bundles, then the callee. */
  Call,
  /** Pointer to the list. */
  VaArg,
}

export function isTerminator(opcode: IrOpcode): boolean {
  return opcode >= IrOpcode.Ret && opcode <= IrOpcode.Unreachable;
}

export function isBinary(opcode: IrOpcode): boolean {
  return opcode >= IrOpcode.Add && opcode <= IrOpcode.FRem;
}

export function isCast(opcode: IrOpcode): boolean {
  return opcode >= IrOpcode.Trunc && opcode <= IrOpcode.PtrToAddr;
}

export enum InstructionFlag {
  None = 0,
  NoNaNs = 1 << 0,
  NoInfs = 1 << 1,
  NoSignedZeros = 1 << 2,
  AllowReciprocal = 1 << 3,
  AllowContract = 1 << 4,
  ApproximateFunctions = 1 << 5,
  AllowReassociation = 1 << 6,
  Fast = (1 << 7) - 1,
  NoUnsignedWrap = 1 << 7,
  /** `nsw`, or `nusw` on a `getelementptr`, where `inbounds` sets it too. */
  NoSignedWrap = 1 << 8,
  Exact = 1 << 9,
  Disjoint = 1 << 10,
  NonNegative = 1 << 11,
  SameSign = 1 << 12,
  InBounds = 1 << 13,
  Volatile = 1 << 14,
  Weak = 1 << 15,
  Tail = 1 << 16,
  MustTail = 1 << 17,
  NoTail = 1 << 18,
}

/** Numbered as in LLVM. In a float predicate, bits 0 to 3 accept equal, greater, less and unordered. */
export enum IrPredicate {
  FloatFalse,
  FloatOeq,
  FloatOgt,
  FloatOge,
  FloatOlt,
  FloatOle,
  FloatOne,
  FloatOrd,
  FloatUno,
  FloatUeq,
  FloatUgt,
  FloatUge,
  FloatUlt,
  FloatUle,
  FloatUne,
  FloatTrue,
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

/** Numbered as in bitcode. */
export enum AtomicOrdering {
  NotAtomic,
  Unordered,
  Monotonic,
  Acquire,
  Release,
  AcquireRelease,
  SequentiallyConsistent,
}

/** Numbered as in bitcode. */
export enum AtomicOperation {
  Xchg,
  Add,
  Sub,
  And,
  Nand,
  Or,
  Xor,
  Max,
  Min,
  UMax,
  UMin,
  FAdd,
  FSub,
  FMax,
  FMin,
  UIncWrap,
  UDecWrap,
  USubCond,
  USubSat,
  FMaximum,
  FMinimum,
}

/** Indexed by `IrOpcode`. */
export const OPCODE_NAMES: readonly string[] = `argument constant ret br switch unreachable
  add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem fneg
  trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast addrspacecast ptrtoaddr
  icmp fcmp select phi freeze extractelement insertelement shufflevector extractvalue insertvalue
  getelementptr alloca load store fence cmpxchg atomicrmw call va_arg`.split(/\s+/);

/** Indexed by `AtomicOperation`. */
export const ATOMIC_OPERATION_NAMES: readonly string[] = `xchg add sub and nand or xor max min umax umin
  fadd fsub fmax fmin uinc_wrap udec_wrap usub_cond usub_sat fmaximum fminimum`.split(/\s+/);

/** Indexed by `AtomicOrdering`. */
export const ORDERING_NAMES: readonly string[] = " unordered monotonic acquire release acq_rel seq_cst".split(" ");
