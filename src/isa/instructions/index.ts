import type { Family } from "./family.ts";
import { generic } from "./generic.ts";
import { matrix } from "./matrix.ts";
import { memoryFamilies } from "./memory/index.ts";
import { pseudo } from "./pseudo.ts";
import { scalarAlu } from "./scalar-alu.ts";
import { scalarControl } from "./scalar-control.ts";
import { vectorAlu } from "./vector-alu.ts";
import { vectorCompares } from "./vector-compare.ts";
import { vectorDual } from "./vector-dual.ts";
import { vectorPacked } from "./vector-packed.ts";
import { vectorSpecials } from "./vector-special.ts";

/** A name is looked up in this order, in the families whose prefixes fit it. */
export const families: readonly Family[] = [
  generic,
  scalarAlu,
  scalarControl,
  vectorCompares,
  vectorDual,
  vectorPacked,
  matrix,
  vectorAlu,
  vectorSpecials,
  ...memoryFamilies,
  pseudo,
];
