import type { Format } from "../../isa/instruction-info.ts";
import type { FormatDescription } from "../form.ts";
import { memoryFormats } from "./memory/index.ts";
import { scalarAluFormats } from "./scalar-alu.ts";
import { vectorAluFormats } from "./vector-alu.ts";
import { vectorPackedFormats } from "./vector-packed.ts";

export const formats: { readonly [F in Format]?: FormatDescription } = {
  ...scalarAluFormats,
  ...vectorAluFormats,
  ...vectorPackedFormats,
  ...memoryFormats,
};
