/** Limits on the input, far above real use, so that a small file cannot ask for huge memory or time. */

import { fail, type Position } from "./diagnostics.ts";

export enum Limit {
  InputBytes = (1 << 28) - 1,
  IntegerBits = 1 << 16,
  VectorElements = 1 << 13,
  /** Levels of types, constants or metadata written within one another. */
  Nesting = 256,
  /** The size of any type. Sizes and offsets stay exact as numbers. */
  TypeBytes = 2 ** 48,
  /** The size, and the number of members at all levels, of a value that an instruction takes or makes. */
  ValueSize = 1 << 18,
  /** What registers may hold: the bits of an integer and of a whole value, and the members of any value. */
  RegisterIntegerBits = 1 << 10,
  RegisterValueBits = 1 << 15,
  RegisterMembers = 1 << 10,
  /** The size of a variable whose contents are written to the output, and of one that starts as zeros. */
  VariableBytes = 1 << 27,
  BlankVariableBytes = 2 ** 34,
  /** The numbers in all initial values, counting a shared constant at each use. */
  InitialNumbers = 1 << 24,
  /** The machine instructions that a compilation may make on its way: so many, and so many more for each byte of input. */
  Instructions = 1 << 20,
  InstructionsPerByte = 4,
  /** The operations in a constant expression, counting a shared one at each use. */
  ExpressionSize = 1 << 9,
  Parameters = 1 << 13,
  /** Over the whole module, the strings copied from attribute groups into sets that have other attributes too. */
  MergedAttributes = 1 << 21,
  /** The `N` of `%N` and `@N`. */
  ValueNumber = 1 << 24,
  AddressSpace = (1 << 24) - 1,
  AlignLog2 = 32,
  /** The contents of an object's sections, all together, and the memory that it loads to. */
  ObjectBytes = 1 << 28,
  Sections = 0xfeff,
  /** Levels of lists and maps in the metadata of assembly. */
  MetadataNesting = 64,
  /** All the arguments of a launch. */
  LaunchBytes = 1 << 27,
  WorkgroupScratchBytes = 1 << 28,
  LaunchWaves = 1 << 20,
}

/** `what` is plural and reads on from a number: "bits in an integer". */
export function checkLimit(position: Position, amount: number, limit: number, what: string): void {
  if (amount > limit) fail(position, `${amount} ${what} is over the limit of ${limit}`);
}

/** Returns `align`, which is in bytes. */
export function checkAlignment(position: Position, align: number): number {
  checkLimit(position, align, 2 ** Limit.AlignLog2, "bytes of alignment");
  if (align < 1 || (align & (align - 1)) !== 0) fail(position, "alignment is not a power of two");
  return align;
}
