/**
 * Image operations and dimensions.
 *
 * An address is a list of parts, in this order: offset, bias, comparand, gradients (all horizontal, then all
 * vertical), coordinates, and a level of detail, clamp or mip level. An operation says which parts it has.
 */
import type { Codes } from "../instruction-sets.ts";
import { type Opcode, opcode } from "../opcodes.ts";
import type { Target } from "../target.ts";
import { AtomicOp, INTEGER_ATOMICS, takesComparand } from "./access.ts";

export interface Dimension {
  /** As in intrinsics' names. */
  readonly name: string;
  /** As in assembly, after `SQ_RSRC_IMG_`. */
  readonly syntax: string;
  /** Includes the slice, the face and the sample number. */
  readonly coordinates: number;
  /** In each of the two directions. */
  readonly gradients: number;
  /** Sets the `da` bit before GFX10. */
  readonly isLayered: boolean;
  readonly isMultisampled: boolean;
}

function dimension(name: string, syntax: string, coordinates: number, gradients: number): Dimension {
  const isLayered = name === "cube" || name.includes("array");
  return { name, syntax, coordinates, gradients, isLayered, isMultisampled: name.endsWith("msaa") };
}

/** By the code in the `dim` operand. */
export const DIMENSIONS: readonly Dimension[] = [
  dimension("1d", "1D", 1, 1),
  dimension("2d", "2D", 2, 2),
  dimension("3d", "3D", 3, 3),
  dimension("cube", "CUBE", 3, 2),
  dimension("1darray", "1D_ARRAY", 2, 1),
  dimension("2darray", "2D_ARRAY", 3, 2),
  dimension("2dmsaa", "2D_MSAA", 3, 2),
  dimension("2darraymsaa", "2D_MSAA_ARRAY", 4, 2),
];

export enum ImageKind {
  Load,
  /** Reads one channel of four samples. */
  MsaaLoad,
  Store,
  Atomic,
  Sample,
  /** Reads one channel of four texels. */
  Gather,
  GetLod,
  GetResinfo,
  /** Tests a ray against a node of a bounding-volume hierarchy. */
  Intersect,
}

/** The part that follows the coordinates. */
export enum Level {
  None,
  Lod,
  Clamp,
  Mip,
}

export interface ImageOperation {
  /** As in MIR, after `IMAGE_`: `SAMPLE_C_D_CL_O`. */
  readonly name: string;
  readonly kind: ImageKind;
  readonly atomic: AtomicOp;
  readonly hasSampler: boolean;
  readonly hasOffset: boolean;
  readonly hasBias: boolean;
  readonly hasCompare: boolean;
  readonly hasGradients: boolean;
  /** The gradients are 16 bits wide, whatever the coordinates are. */
  readonly isG16: boolean;
  readonly level: Level;
  /** The hardware takes derivatives of the coordinates across the quad. */
  readonly needsWholeQuad: boolean;
  /** Data is converted by the image's format, so it can be 16 bits wide. */
  readonly hasD16: boolean;
  readonly codes: Codes;
}

function operation(name: string, kind: ImageKind, codes: Codes, atomic = AtomicOp.None): ImageOperation {
  const parts = new Set(name.split("_"));
  const has = (part: string): boolean => parts.has(part);
  const hasGradients = has("D") || has("CD");
  const hasSampler = kind === ImageKind.Sample || kind === ImageKind.Gather || kind === ImageKind.GetLod;
  const lod = has("L") ? Level.Lod : has("CL") ? Level.Clamp : Level.None;
  return {
    name,
    kind,
    atomic,
    hasSampler,
    hasOffset: has("O"),
    hasBias: has("B"),
    hasCompare: has("C"),
    hasGradients,
    isG16: has("G16"),
    level: has("MIP") || kind === ImageKind.GetResinfo ? Level.Mip : lod,
    needsWholeQuad: hasSampler && !hasGradients && !has("L") && !has("LZ"),
    hasD16: !has("PCK") && !has("GET") && kind !== ImageKind.Atomic && kind !== ImageKind.Intersect,
    codes,
  };
}

/** The sampling operations of GFX11 and later, in runs of consecutive opcodes. */
const GFX11_SAMPLING: [first: number, operation: string, variants: string][] = [
  [27, "SAMPLE", "- D L B LZ C C_D C_L C_B C_LZ O D_O L_O B_O LZ_O C_O C_D_O C_L_O C_B_O C_LZ_O"],
  [47, "GATHER4", "- L B LZ C C_LZ O LZ_O C_LZ_O"],
  [57, "SAMPLE", "D_G16 C_D_G16 D_O_G16 C_D_O_G16"],
  [64, "SAMPLE", "CL D_CL B_CL C_CL C_D_CL C_B_CL CL_O D_CL_O B_CL_O C_CL_O C_D_CL_O C_B_CL_O"],
  [84, "SAMPLE", "C_D_CL_G16 D_CL_O_G16 C_D_CL_O_G16"],
  [95, "SAMPLE", "D_CL_G16"],
  [96, "GATHER4", "CL B_CL C_CL C_L C_B C_B_CL"],
];

const joined = (...parts: string[]): string => parts.filter((part) => part && part !== "-").join("_");

/** Up to GFX10, each part of a sampling operation is a field of its opcode. */
function samplingOperations(): ImageOperation[] {
  const gfx11 = new Map(
    GFX11_SAMPLING.flatMap(([first, base, variants]) =>
      variants.split(" ").map((variant, index) => [joined(base, variant), first + index] as const),
    ),
  );
  const rows: ImageOperation[] = [];
  const add = (name: string, kind: ImageKind, code: number): void => {
    const early = { gfx6: code, gfx90a: name === "SAMPLE" ? code : null };
    const row = operation(name, kind, { ...early, gfx10: code, gfx11: gfx11.get(name) ?? null });
    const narrow = `${name}_G16`;
    rows.push(row);
    if (row.hasGradients) rows.push(operation(narrow, kind, { gfx10: code + 128, gfx11: gfx11.get(narrow) ?? null }));
  };
  for (const [o, offset] of ["", "O"].entries()) {
    for (const [c, compare] of ["", "C"].entries()) {
      for (const [v, variant] of ["", "CL", "D", "D_CL", "L", "B", "B_CL", "LZ"].entries()) {
        const code = 16 * o + 8 * c + v;
        add(joined("SAMPLE", compare, variant, offset), ImageKind.Sample, 32 + code);
        if (variant[0] !== "D") add(joined("GATHER4", compare, variant, offset), ImageKind.Gather, 64 + code);
      }
      for (const [v, variant] of ["CD", "CD_CL"].entries()) {
        add(joined("SAMPLE", compare, variant, offset), ImageKind.Sample, 104 + 4 * o + 2 * c + v);
      }
    }
  }
  return rows;
}

function allOperations(): ImageOperation[] {
  const { Load, Store, Atomic, Intersect } = ImageKind;
  const atomic = (name: string, op: AtomicOp, codes: Codes): ImageOperation =>
    operation(`ATOMIC_${name}`, Atomic, codes, op);
  const moved = (code: number, gfx11: number): Codes => ({ gfx6: code, gfx8: code + 1, gfx10: code, gfx11 });
  const dropped = (code: number): Codes => ({ gfx6: code, gfx8: null, gfx10: code, gfx11: null });
  return [
    ...["", "MIP", "PCK", "PCK_SGN", "MIP_PCK", "MIP_PCK_SGN"].map((variant, n) =>
      operation(joined("LOAD", variant), Load, { gfx6: n }),
    ),
    ...["", "MIP", "PCK", "MIP_PCK"].map((variant, n) =>
      operation(joined("STORE", variant), Store, { gfx6: 8 + n, gfx11: 6 + n }),
    ),
    operation("GET_RESINFO", ImageKind.GetResinfo, { gfx6: 14, gfx11: 23 }),
    operation("GET_LOD", ImageKind.GetLod, { gfx6: 96, gfx90a: null, gfx11: 56 }),
    operation("GATHER4H", ImageKind.Gather, { gfx9: 66, gfx90a: null, gfx10: 97, gfx11: 144 }),
    // GFX10's version reads like a plain load, a sample for each bit of the mask.
    operation("MSAA_LOAD_X", Load, { gfx10: 128, gfx11: null }),
    operation("MSAA_LOAD", ImageKind.MsaaLoad, { gfx11: 24 }),
    operation("BVH_INTERSECT_RAY", Intersect, { gfx10: 230, gfx11: 25 }),
    operation("BVH64_INTERSECT_RAY", Intersect, { gfx10: 231, gfx11: 26 }),
    atomic("SWAP", AtomicOp.Swap, moved(15, 10)),
    atomic("CMPSWAP", AtomicOp.CompareSwap, moved(16, 11)),
    atomic("ADD", AtomicOp.Add, moved(17, 12)),
    atomic("SUB", AtomicOp.Sub, moved(18, 13)),
    atomic("RSUB", AtomicOp.ReverseSub, { gfx6: 19, gfx8: null }),
    ...INTEGER_ATOMICS.slice(4).map(([name, op], n) => atomic(name, op, { gfx6: 20 + n, gfx11: 14 + n })),
    atomic("FCMPSWAP", AtomicOp.FCompareSwap, dropped(29)),
    atomic("FMIN", AtomicOp.FMin, dropped(30)),
    atomic("FMAX", AtomicOp.FMax, dropped(31)),
    atomic("ADD_FLT", AtomicOp.FAdd, { gfx12: 131 }),
    atomic("MIN_FLT", AtomicOp.FMin, { gfx12: 132 }),
    atomic("MAX_FLT", AtomicOp.FMax, { gfx12: 133 }),
    atomic("PK_ADD_F16", AtomicOp.PackedAddF16, { gfx12: 134 }),
    atomic("PK_ADD_BF16", AtomicOp.PackedAddBf16, { gfx12: 135 }),
    ...samplingOperations(),
  ];
}

let operations: Map<string, ImageOperation> | undefined;

/** By name. */
export function imageOperations(): ReadonlyMap<string, ImageOperation> {
  operations ??= new Map(allOperations().map((row) => [row.name, row]));
  return operations;
}

/** The dwords of an address. With `isA16`, coordinates and the level are packed in pairs. */
export function addressDwords(operation: ImageOperation, dim: Dimension, isA16: boolean, target: Target): number {
  const coordinates = operation.kind === ImageKind.GetResinfo ? 0 : dim.coordinates;
  const packable = coordinates + (operation.level === Level.None ? 0 : 1);
  const packsGradients = operation.isG16 || (isA16 && !target.hasG16);
  const gradients = 2 * (packsGradients ? (dim.gradients + 1) >> 1 : dim.gradients);
  const extras = Number(operation.hasOffset) + Number(operation.hasBias) + Number(operation.hasCompare);
  return extras + (operation.hasGradients ? gradients : 0) + (isA16 ? (packable + 1) >> 1 : packable);
}

/** The components that a mask reads or writes. */
export function componentCount(operation: ImageOperation, dmask: number): number {
  if (operation.kind === ImageKind.Gather || operation.kind === ImageKind.MsaaLoad) return 4;
  return (dmask & 1) + ((dmask >> 1) & 1) + ((dmask >> 2) & 1) + ((dmask >> 3) & 1);
}

/** The dwords of the data operand. `hasStatus`: TFE or LWE adds one. */
export function dataDwords(components: number, isD16: boolean, hasStatus: boolean, target: Target): number {
  const count = Math.max(components, 1);
  return (isD16 && !target.hasUnpackedD16 ? (count + 1) >> 1 : count) + Number(hasStatus);
}

/** The families of image opcodes, which differ in their operands. */
export type ImageEncoding = "gfx6" | "gfx8" | "gfx90a" | "gfx10" | "gfx11" | "gfx12";

export function imageEncoding({ generation, hasUnifiedRegisterFile }: Target): ImageEncoding {
  if (generation >= 10) return generation === 10 ? "gfx10" : generation === 11 ? "gfx11" : "gfx12";
  return hasUnifiedRegisterFile ? "gfx90a" : generation < 8 ? "gfx6" : "gfx8";
}

/** The most address operands that the encoding has room for. The last takes all the dwords that remain. */
export function maxAddressOperands(operation: ImageOperation, encoding: ImageEncoding): number {
  if (encoding === "gfx12") return operation.hasSampler || operation.kind === ImageKind.MsaaLoad ? 4 : 5;
  return encoding === "gfx11" ? 5 : 13;
}

/** The sizes of an atomic's data: 32 and 64 bits, then with a status dword. MIR numbers them from 1. */
export const atomicSizes = (operation: ImageOperation): number[] =>
  takesComparand(operation.atomic) ? [2, 4, 3, 5] : [1, 2, 3, 5];

/** The end of an opcode's name. `isSeparate`: the address is in several operands, as it always is on GFX12. */
export function encodingSuffix(operation: ImageOperation, encoding: ImageEncoding, isSeparate: boolean): string {
  if (encoding === "gfx6" || encoding === "gfx8") {
    return operation.kind !== ImageKind.Atomic ? "" : encoding === "gfx6" ? "_si" : "_vi";
  }
  if (isSeparate && encoding !== "gfx12") return `_nsa_${encoding}`;
  return operation.kind === ImageKind.Intersect && encoding !== "gfx12" ? `_sa_${encoding}` : `_${encoding}`;
}

/** What follows the operation in an opcode's name. `data` is 0 for a sample that returns nothing. */
export function sizeSuffix(operation: ImageOperation, data: number, address: number): string {
  const size = operation.kind === ImageKind.Atomic ? atomicSizes(operation).indexOf(data) + 1 : data;
  return `${data === 0 ? "_nortn" : `_V${size}`}_V${address}`;
}

/** The opcode with `data` and `address` dwords, for any operation but `Intersect`. */
export function imageOpcode(
  operation: ImageOperation,
  data: number,
  address: number,
  isSeparate: boolean,
  target: Target,
): Opcode {
  const suffix = encodingSuffix(operation, imageEncoding(target), isSeparate && address > 1);
  return opcode(`IMAGE_${operation.name}${sizeSuffix(operation, data, address)}${suffix}`);
}

/** The dwords of the parts of a ray: node, extent, origin, then direction and inverse direction, packed with A16. */
export function rayParts(operation: ImageOperation, isA16: boolean): number[] {
  return [operation.name.startsWith("BVH64") ? 2 : 1, 1, 3, ...(isA16 ? [3] : [3, 3])];
}

export function rayOpcode(is64Bit: boolean, isA16: boolean, isSeparate: boolean, target: Target): Opcode {
  const operation = imageOperations().get(`BVH${is64Bit ? "64" : ""}_INTERSECT_RAY`) as ImageOperation;
  const suffix = encodingSuffix(operation, imageEncoding(target), isSeparate);
  return opcode(`IMAGE_${operation.name}${isA16 ? "_a16" : ""}${suffix}`);
}
