import type { Family } from "./family.ts";
import { memoryFamilies } from "./memory/index.ts";

/** A name is looked up in this order, in the families whose prefixes fit it. */
export const families: readonly Family[] = [...memoryFamilies];
