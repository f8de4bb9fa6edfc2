/**
 * What the name of an image intrinsic says. Its arguments, which the generic image opcodes keep, are
 *
 *     [data, [comparand]], [dmask], address..., descriptor, [sampler, unorm], status, policy
 */

import { takesComparand } from "../isa/memory/access.ts";
import { DIMENSIONS, ImageKind, type ImageOperation, imageOperations, Level } from "../isa/memory/images.ts";
import { memoizedByName } from "../support/memo.ts";

/** Places are counted from the first argument. */
export interface ImageIntrinsic {
  readonly operation: ImageOperation;
  /** Indexes `DIMENSIONS`. */
  readonly dim: number;
  /** -1 for an atomic. */
  readonly dmask: number;
  /** The address starts with any offset, bias and comparand. */
  readonly address: number;
  readonly gradients: number;
  /** Any level follows the coordinates. */
  readonly coordinates: number;
  readonly descriptor: number;
  /** The cache policy follows it. */
  readonly status: number;
}

/** The bits of the status argument. Either makes a load write one more register. */
export enum ImageStatus {
  Tfe = 1,
  Lwe = 2,
}

/** The bits of the operand that legalizing appends. */
export enum ImageSizes {
  A16 = 1,
  G16 = 2,
}

export const IMAGE_PREFIX = "llvm.amdgcn.image.";
export const RAY_INTRINSIC = `${IMAGE_PREFIX}bvh.intersect.ray`;

function describeIntrinsic(name: string): ImageIntrinsic | undefined {
  const parts = name.slice(IMAGE_PREFIX.length).replace(".nortn", "").replace(/^get/, "get.").split(".");
  const dimension = parts.pop();
  const dim = DIMENSIONS.findIndex((row) => row.name === dimension);
  const operation = imageOperations().get(parts.join("_").toUpperCase());
  if (!operation || dim < 0) return undefined;
  const { kind } = operation;
  const dmask = kind === ImageKind.Atomic ? -1 : Number(kind === ImageKind.Store);
  const address = dmask >= 0 ? dmask + 1 : takesComparand(operation.atomic) ? 2 : 1;
  const gradients = address + Number(operation.hasOffset) + Number(operation.hasBias) + Number(operation.hasCompare);
  const coordinates = gradients + (operation.hasGradients ? 2 * DIMENSIONS[dim].gradients : 0);
  const count = kind === ImageKind.GetResinfo ? 0 : DIMENSIONS[dim].coordinates;
  const descriptor = coordinates + count + Number(operation.level !== Level.None);
  const status = descriptor + (operation.hasSampler ? 3 : 1);
  return { operation, dim, dmask, address, gradients, coordinates, descriptor, status };
}

/** Undefined for any other intrinsic, and for the ray test. */
export const imageIntrinsic: (name: string) => ImageIntrinsic | undefined = memoizedByName((name) =>
  name.startsWith(IMAGE_PREFIX) ? describeIntrinsic(name) : undefined,
);
