/**
 * Image operations and dimensions.
 *
 * An address is a list of parts, in this order: offset, bias, comparand, gradients (all horizontal, then all
 * vertical), coordinates, and a level of detail, clamp or mip level. An operation says which parts it has.
 */
import { type Opcode, opcode } from "../opcodes.ts";
import type { Target } from "../target.ts";
import { AtomicOp } from "./access.ts";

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
  /** Opcode numbers on GFX6 and 7, GFX8 and 9, GFX10, GFX11 and GFX12; -1 where there is none. */
  readonly codes: readonly number[];
}

function operation(name: string, kind: ImageKind, codes: number[], atomic = AtomicOp.None): ImageOperation {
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
    const late = gfx11.get(name) ?? -1;
    const early = code < 128 ? code : -1;
    rows.push(operation(name, kind, [early, early, code, late, late]));
    if (early >= 0 && rows[rows.length - 1].hasGradients) add(`${name}_G16`, kind, code + 128);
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
  const atomic = (name: string, op: AtomicOp, ...codes: number[]): ImageOperation =>
    operation(`ATOMIC_${name}`, Atomic, codes, op);
  return [
    ...["", "MIP", "PCK", "PCK_SGN", "MIP_PCK", "MIP_PCK_SGN"].map((variant, n) =>
      operation(joined("LOAD", variant), Load, [n, n, n, n, n]),
    ),
    ...["", "MIP", "PCK", "MIP_PCK"].map((variant, n) =>
      operation(joined("STORE", variant), Store, [8 + n, 8 + n, 8 + n, 6 + n, 6 + n]),
    ),
    operation("GET_RESINFO", ImageKind.GetResinfo, [14, 14, 14, 23, 23]),
    operation("GET_LOD", ImageKind.GetLod, [96, 96, 96, 56, 56]),
    operation("GATHER4H", ImageKind.Gather, [-1, 66, 97, 144, 144]),
    // GFX10's version reads like a plain load, a sample for each bit of the mask.
    operation("MSAA_LOAD_X", Load, [-1, -1, 128, -1, -1]),
    operation("MSAA_LOAD", ImageKind.MsaaLoad, [-1, -1, -1, 24, 24]),
    operation("BVH_INTERSECT_RAY", Intersect, [-1, -1, 230, 25, 25]),
    operation("BVH64_INTERSECT_RAY", Intersect, [-1, -1, 231, 26, 26]),
    atomic("SWAP", AtomicOp.Swap, 15, 16, 15, 10, 10),
    atomic("CMPSWAP", AtomicOp.CompareSwap, 16, 17, 16, 11, 11),
    atomic("ADD", AtomicOp.Add, 17, 18, 17, 12, 12),
    atomic("SUB", AtomicOp.Sub, 18, 19, 18, 13, 13),
    atomic("RSUB", AtomicOp.ReverseSub, 19, -1, -1, -1, -1),
    atomic("SMIN", AtomicOp.SMin, 20, 20, 20, 14, 14),
    atomic("UMIN", AtomicOp.UMin, 21, 21, 21, 15, 15),
    atomic("SMAX", AtomicOp.SMax, 22, 22, 22, 16, 16),
    atomic("UMAX", AtomicOp.UMax, 23, 23, 23, 17, 17),
    atomic("AND", AtomicOp.And, 24, 24, 24, 18, 18),
    atomic("OR", AtomicOp.Or, 25, 25, 25, 19, 19),
    atomic("XOR", AtomicOp.Xor, 26, 26, 26, 20, 20),
    atomic("INC", AtomicOp.Increment, 27, 27, 27, 21, 21),
    atomic("DEC", AtomicOp.Decrement, 28, 28, 28, 22, 22),
    atomic("FCMPSWAP", AtomicOp.FCompareSwap, 29, -1, 29, -1, -1),
    atomic("FMIN", AtomicOp.FMin, 30, -1, 30, -1, -1),
    atomic("FMAX", AtomicOp.FMax, 31, -1, 31, -1, -1),
    atomic("ADD_FLT", AtomicOp.FAdd, -1, -1, -1, -1, 131),
    atomic("MIN_FLT", AtomicOp.FMin, -1, -1, -1, -1, 132),
    atomic("MAX_FLT", AtomicOp.FMax, -1, -1, -1, -1, 133),
    atomic("PK_ADD_F16", AtomicOp.PackedAddF16, -1, -1, -1, -1, 134),
    atomic("PK_ADD_BF16", AtomicOp.PackedAddBf16, -1, -1, -1, -1, 135),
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
