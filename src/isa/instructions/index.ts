import type { Family } from "./family.ts";

/** A name is looked up in this order, in the families whose prefixes fit it. */
export const families: readonly Family[] = [];
