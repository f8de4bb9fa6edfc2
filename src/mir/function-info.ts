/** What is known about a function besides its code: its interface to the hardware, and its resources. */
import { CallingConvention } from "../ir/attributes.ts";
import type { IrFunction } from "../ir/module.ts";
import { NO_REG, type Reg } from "../isa/registers.ts";
import type { Target } from "../isa/target.ts";
import { fail } from "../support/diagnostics.ts";

/** Values that the hardware or a caller puts in registers before the function starts, in the hardware's order. */
export enum Input {
  /** Mesa's pointer to its table of descriptors. */
  ImplicitBufferPointer,
  PrivateSegmentBuffer,
  DispatchPointer,
  QueuePointer,
  KernargPointer,
  DispatchId,
  FlatScratchInit,
  PrivateSegmentSize,
  LdsKernelId,
  WorkgroupIdX,
  WorkgroupIdY,
  WorkgroupIdZ,
  WorkgroupInfo,
  PrivateSegmentWaveOffset,
  /** Only callers pass this. A kernel finds its hidden arguments after its own. */
  ImplicitArgumentPointer,
  WorkitemIdX,
  WorkitemIdY,
  WorkitemIdZ,
  Count,
}

export interface Preloaded {
  readonly reg: Reg;
  /** The bits of `reg` that hold it; -1 for all. */
  readonly mask: number;
}

export interface StackObject {
  readonly size: number;
  readonly align: number;
  readonly kind: "variable" | "spill" | "argument";
  /** In bytes of one lane's stack. Arguments have theirs from the start; frame layout sets the others. */
  offset: number;
  readonly name?: string;
}

export interface FloatMode {
  /** Minimum and maximum quiet signalling NaNs. */
  readonly ieee: boolean;
  /** Clamping turns NaN into zero. */
  readonly dx10Clamp: boolean;
  /** As in the MODE register: bit 0 keeps denormal inputs, bit 1 keeps denormal results. */
  readonly denormals32: number;
  readonly denormals16And64: number;
}

export type Range = readonly [minimum: number, maximum: number];

const KERNELS = [CallingConvention.Kernel, CallingConvention.SpirKernel];
const GRAPHICS_STAGES = [
  CallingConvention.Vertex,
  CallingConvention.Geometry,
  CallingConvention.Pixel,
  CallingConvention.Hull,
  CallingConvention.Local,
  CallingConvention.Export,
];

export const isShaderConvention = (convention: CallingConvention): boolean =>
  GRAPHICS_STAGES.includes(convention) || convention === CallingConvention.Compute;

export const isEntryConvention = (convention: CallingConvention): boolean =>
  KERNELS.includes(convention) || isShaderConvention(convention);

export class FunctionInfo {
  readonly name: string;
  readonly callingConvention: CallingConvention;
  readonly isKernel: boolean;
  /** A graphics stage or a compute shader. */
  readonly isShader: boolean;
  /** The hardware starts it: a kernel or a shader. */
  isEntry: boolean;
  mode: FloatMode;
  /** Work-items in a workgroup. */
  readonly workgroupSize: Range;

  /** The names that MIR text gave virtual registers, which are kept only for printing. */
  readonly registerNames: Map<Reg, string> = new Map();

  /** By `Input`: where each enabled input arrives. */
  readonly inputs: (Preloaded | undefined)[] = new Array(Input.Count).fill(undefined);
  userSgprCount = 0;
  /** Registers that the hardware fills at entry, used or not, and that the function must therefore own. */
  preloadedSgprCount = 0;
  preloadedVgprCount = 0;

  /** Where each of a kernel's own arguments starts in its argument segment. */
  kernargOffsets: readonly number[] = [];
  /** The end of those arguments. */
  explicitKernargSize = 0;
  kernargAlign = 4;
  /** The function, or something that it calls, reads the hidden arguments. */
  usesImplicitArguments = false;

  /** A pixel shader's `SPI_PS_INPUT_ADDR` and `SPI_PS_INPUT_ENA`. */
  pixelInputAddresses = 0;
  pixelInputEnables = 0;
  /** Something but control flow may change EXEC: helper lanes, kills or whole-wave code. */
  usesModes: boolean;
  /** It has operations that `expand/waves.ts` may make loops of. */
  hasWaveLoops = false;
  /** Its floats may be rounded otherwise than to nearest, so none is computed early or merged with another. */
  isStrict = false;

  /** Bytes of LDS and GDS that variables take, before any dynamic LDS. */
  ldsSize = 0;
  gdsSize = 0;
  usesGds = false;
  /** Until atomics are expanded: the upper word of flat addresses of the stack, if a 64-bit atomic may have one. */
  stackAperture: Reg = NO_REG;
  /** The function, or something that it calls, uses an LDS array whose size is set at launch. */
  usesDynamicLds = false;

  /** By frame index. */
  readonly stackObjects: StackObject[] = [];
  /** Bytes of one lane's stack, without callees'. Frame layout sets it. */
  frameSize = 0;
  hasDynamicStack = false;
  hasCalls = false;
  /** The buffer descriptor of scratch memory, where the processor needs one. */
  scratchDescriptor: Reg = NO_REG;
  stackPointer: Reg = NO_REG;
  framePointer: Reg = NO_REG;
  /** Single registers that the allocator leaves alone. A callable function saves every lane of the VGPRs. */
  readonly reservedRegisters: Reg[] = [];
  spilledSgprs = 0;
  spilledVgprs = 0;

  constructor(
    readonly ir: IrFunction,
    target: Target,
  ) {
    const convention = ir.signature.callingConvention;
    const isGraphics = GRAPHICS_STAGES.includes(convention);
    this.name = ir.name;
    this.callingConvention = convention;
    this.usesModes = convention === CallingConvention.Pixel;
    this.isKernel = KERNELS.includes(convention);
    this.isEntry = isEntryConvention(convention);
    this.isShader = this.isEntry && !this.isKernel;
    this.workgroupSize = this.rangeAttribute("amdgpu-flat-work-group-size", [1, isGraphics ? target.waveSize : 1024]);
    const denormals = this.attribute("denormal-fp-math");
    this.mode = {
      ieee: this.flagAttribute("amdgpu-ieee", !this.isShader),
      dx10Clamp: this.flagAttribute("amdgpu-dx10-clamp", true),
      denormals32: denormalMode(this.attribute("denormal-fp-math-f32") ?? denormals),
      denormals16And64: denormalMode(denormals),
    };
  }

  attribute(key: string): string | undefined {
    return this.ir.signature.attributes.string(key);
  }

  flagAttribute(key: string, otherwise: boolean): boolean {
    const value = this.attribute(key);
    return value ? value === "true" : otherwise;
  }

  integerAttribute(key: string, otherwise: number): number {
    return this.rangeAttribute(key, [otherwise, 0])[0];
  }

  /** An attribute of the form `"min"` or `"min,max"`. */
  rangeAttribute(key: string, otherwise: Range): Range {
    const value = this.attribute(key);
    if (value === undefined) return otherwise;
    const [minimum, maximum = otherwise[1]] = value.split(",").map(Number);
    if (!Number.isInteger(minimum) || !Number.isInteger(maximum)) {
      fail(this.ir.position, `attribute "${key}" of '${this.name}' must be a number, not "${value}"`);
    }
    return [minimum, maximum];
  }

  /** The greatest work-item id in a dimension. */
  maxWorkitemId(dimension: number): number {
    return (this.ir.metadata.get("reqd_work_group_size")?.integer(dimension) ?? this.workgroupSize[1]) - 1;
  }
}

/** From `"output,input"`, or one word for both. */
function denormalMode(attribute = "ieee"): number {
  const [output, input = output] = attribute.split(",");
  const keeps = (word: string): boolean => word !== "preserve-sign" && word !== "positive-zero";
  return (keeps(input) ? 1 : 0) | (keeps(output) ? 2 : 0);
}
