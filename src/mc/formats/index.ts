import type { Format } from "../../isa/instruction-info.ts";
import type { FormatDescription } from "../form.ts";
import { memoryFormats } from "./memory/index.ts";

export const formats: { readonly [F in Format]?: FormatDescription } = { ...memoryFormats };
