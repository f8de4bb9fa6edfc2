/** The YAML fields of a MIR function that have a counterpart here. The reader and the printer share them. */
import { physical, type Reg, Unit } from "../../isa/registers.ts";
import { Property } from "../function.ts";

export const PROPERTY_FIELDS: readonly (readonly [key: string, property: Property])[] = [
  ["legalized", Property.Legalized],
  ["regBankSelected", Property.BanksAssigned],
  ["selected", Property.Selected],
  ["failedISel", Property.SelectionFailed],
  ["tracksRegLiveness", Property.TracksLiveness],
];

/** Keys of `machineFunctionInfo`, with the fields of `FunctionInfo` that they fill. */
export const NUMBER_FIELDS = [
  ["explicitKernArgSize", "explicitKernargSize"],
  ["maxKernArgAlign", "kernargAlign"],
  ["ldsSize", "ldsSize"],
  ["gdsSize", "gdsSize"],
  ["psInputAddr", "pixelInputAddresses"],
  ["psInputEnable", "pixelInputEnables"],
] as const;

/** Likewise, with the register that stands for none. */
export const REGISTER_FIELDS: readonly (readonly [
  string,
  "scratchDescriptor" | "framePointer" | "stackPointer",
  Reg,
])[] = [
  ["scratchRSrcReg", "scratchDescriptor", physical(Unit.ScratchDescriptor, 4)],
  ["frameOffsetReg", "framePointer", physical(Unit.FramePointer)],
  ["stackPtrOffsetReg", "stackPointer", physical(Unit.StackPointer)],
];

/** Keys of `argumentInfo`, by `Input`. */
export const INPUT_FIELDS: readonly string[] = [
  "implicitBufferPtr",
  "privateSegmentBuffer",
  "dispatchPtr",
  "queuePtr",
  "kernargSegmentPtr",
  "dispatchID",
  "flatScratchInit",
  "privateSegmentSize",
  "LDSKernelId",
  "workGroupIDX",
  "workGroupIDY",
  "workGroupIDZ",
  "workGroupInfo",
  "privateSegmentWaveByteOffset",
  "implicitArgPtr",
  "workItemIDX",
  "workItemIDY",
  "workItemIDZ",
];

/** Keys of `mode`, with the bit of the `FloatMode` field that each one is. */
export const DENORMAL_FIELDS = [
  ["fp32-input-denormals", "denormals32", 1],
  ["fp32-output-denormals", "denormals32", 2],
  ["fp64-fp16-input-denormals", "denormals16And64", 1],
  ["fp64-fp16-output-denormals", "denormals16And64", 2],
] as const;
