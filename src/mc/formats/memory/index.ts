import { Format } from "../../../isa/instruction-info.ts";
import type { FormatDescription } from "../../form.ts";
import { typedBuffer, untypedBuffer } from "./buffer.ts";
import { shaderExport } from "./export.ts";
import { flat, global, scratch } from "./flat.ts";
import { image, imageWithoutSampler, imageWithSampler } from "./image.ts";
import { directLoad, interpolation, longInterpolation, registerInterpolation } from "./interpolation.ts";
import { dataShare } from "./lds.ts";
import { scalarMemory } from "./scalar.ts";

export const memoryFormats: { readonly [F in Format]?: FormatDescription } = {
  [Format.Smem]: scalarMemory,
  [Format.Ds]: dataShare,
  [Format.Flat]: flat,
  [Format.Global]: global,
  [Format.Scratch]: scratch,
  [Format.Mubuf]: untypedBuffer,
  [Format.Mtbuf]: typedBuffer,
  [Format.Mimg]: image,
  [Format.Vimage]: imageWithoutSampler,
  [Format.Vsample]: imageWithSampler,
  [Format.Export]: shaderExport,
  [Format.Vintrp]: interpolation,
  [Format.Vintrp64]: longInterpolation,
  [Format.Vinterp]: registerInterpolation,
  [Format.LdsDir]: directLoad,
};
