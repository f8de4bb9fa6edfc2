import type { Family } from "../family.ts";
import { typedBuffers, untypedBuffers } from "./buffer.ts";
import { flatFamilies } from "./flat.ts";
import { graphics } from "./graphics.ts";
import { images } from "./image.ts";
import { dataShare } from "./lds.ts";
import { scalarMemory } from "./scalar.ts";

export const memoryFamilies: readonly Family[] = [
  scalarMemory,
  dataShare,
  ...flatFamilies,
  untypedBuffers,
  typedBuffers,
  images,
  graphics,
];
