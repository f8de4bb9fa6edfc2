import type { Family } from "./family.ts";
import { generic } from "./generic.ts";
import { memoryFamilies } from "./memory/index.ts";
import { pseudo } from "./pseudo.ts";

/** A name is looked up in this order, in the families whose prefixes fit it. */
export const families: readonly Family[] = [generic, ...memoryFamilies, pseudo];
