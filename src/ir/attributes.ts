import type { ScalarConstant } from "./constants.ts";
import type { IrType } from "./types.ts";

/** The attributes without a value that matter to a back end, as bits. The others are read and dropped. */
export enum Attribute {
  None = 0,
  InReg = 1 << 0,
  ZeroExt = 1 << 1,
  SignExt = 1 << 2,
  NoAlias = 1 << 3,
  NoUndef = 1 << 4,
  NonNull = 1 << 5,
  Returned = 1 << 6,
  ImmArg = 1 << 7,
  /** On a function or a call, this and the next two say what `memory(...)` says of all memory. */
  ReadNone = 1 << 8,
  ReadOnly = 1 << 9,
  WriteOnly = 1 << 10,
  Convergent = 1 << 11,
  NoReturn = 1 << 12,
  NoRecurse = 1 << 13,
  NoInline = 1 << 14,
  AlwaysInline = 1 << 15,
  OptNone = 1 << 16,
  OptSize = 1 << 17,
  MinSize = 1 << 18,
  StrictFp = 1 << 19,
  Naked = 1 << 20,
  /** `inalloca`, `preallocated`, `swifterror` and the like: ways of passing that belong to other targets. */
  ForeignAbi = 1 << 21,
}

const NO_STRINGS: ReadonlyMap<string, string> = new Map();

/** The attributes of one function, result or parameter. Only the readers write to it. */
export class AttributeSet {
  flags: Attribute = Attribute.None;
  /** In bytes. Zero where none is given, as for the next three. */
  align = 0;
  stackAlign = 0;
  dereferenceable = 0;
  /** The classes that `nofpclass` rules out, in the bits of `llvm.is.fpclass`. */
  noFpClass = 0;
  byVal: IrType | undefined = undefined;
  byRef: IrType | undefined = undefined;
  structRet: IrType | undefined = undefined;
  elementType: IrType | undefined = undefined;
  /** From the first bound up to the second, perhaps wrapping round. */
  range: readonly [ScalarConstant, ScalarConstant] | undefined = undefined;
  /** `"key"="value"`. A key alone has the value "". */
  strings: ReadonlyMap<string, string> = NO_STRINGS;
  /** What the attributes, dropped ones included, ask of the thing that they describe: the bits of `Demand`. */
  demands = 0;

  /** Whether any of the bits of `attribute` is set. */
  has(attribute: Attribute): boolean {
    return (this.flags & attribute) !== 0;
  }

  string(key: string): string | undefined {
    return this.strings.get(key);
  }
}

export const NO_ATTRIBUTES: Readonly<AttributeSet> = new AttributeSet();

/** Numbered as in bitcode and in `cc N`. A function may have a number that is not listed. */
export enum CallingConvention {
  C = 0,
  Fast = 8,
  Cold = 9,
  SpirFunction = 75,
  SpirKernel = 76,
  Vertex = 87,
  Geometry = 88,
  Pixel = 89,
  Compute = 90,
  Kernel = 91,
  Hull = 93,
  Local = 95,
  Export = 96,
  Gfx = 100,
  Chain = 104,
  ChainPreserve = 105,
  GfxWholeWave = 124,
}

/** How a function is called. Both functions and calls have one. */
export class Signature {
  constructor(
    /** A function type: `element` is its result and `members` are its parameters. */
    readonly type: IrType,
    readonly callingConvention: CallingConvention,
    readonly attributes: Readonly<AttributeSet>,
    readonly resultAttributes: Readonly<AttributeSet>,
    private readonly parameters: readonly (Readonly<AttributeSet> | undefined)[],
  ) {}

  get resultType(): IrType {
    return this.type.element;
  }

  get parameterTypes(): readonly IrType[] {
    return this.type.members;
  }

  parameterAttributes(index: number): Readonly<AttributeSet> {
    return (index < this.parameters.length && this.parameters[index]) || NO_ATTRIBUTES;
  }
}

export const CALLING_CONVENTION_NAMES: ReadonlyMap<CallingConvention, string> = new Map([
  [CallingConvention.C, "ccc"],
  [CallingConvention.Fast, "fastcc"],
  [CallingConvention.Cold, "coldcc"],
  [CallingConvention.SpirFunction, "spir_func"],
  [CallingConvention.SpirKernel, "spir_kernel"],
  [CallingConvention.Vertex, "amdgpu_vs"],
  [CallingConvention.Geometry, "amdgpu_gs"],
  [CallingConvention.Pixel, "amdgpu_ps"],
  [CallingConvention.Compute, "amdgpu_cs"],
  [CallingConvention.Kernel, "amdgpu_kernel"],
  [CallingConvention.Hull, "amdgpu_hs"],
  [CallingConvention.Local, "amdgpu_ls"],
  [CallingConvention.Export, "amdgpu_es"],
  [CallingConvention.Gfx, "amdgpu_gfx"],
  [CallingConvention.Chain, "amdgpu_cs_chain"],
  [CallingConvention.ChainPreserve, "amdgpu_cs_chain_preserve"],
  [CallingConvention.GfxWholeWave, "amdgpu_gfx_whole_wave"],
]);
