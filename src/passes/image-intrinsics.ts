/** What the name of an image intrinsic says. */
import { DIMENSIONS, ImageKind, type ImageOperation, imageOperations } from "../isa/memory/images.ts";

export interface ImageIntrinsic {
  readonly operation: ImageOperation;
  /** Indexes `DIMENSIONS`. */
  readonly dim: number;
}

const PREFIX = "llvm.amdgcn.image.";

/** Undefined for any other intrinsic, and for an image operation that the compiler does not support. */
export function imageIntrinsic(name: string): ImageIntrinsic | undefined {
  if (!name.startsWith(PREFIX)) return undefined;
  const parts = name.slice(PREFIX.length).split(".");
  const dimension = parts.pop();
  const dim = DIMENSIONS.findIndex((row) => row.name === dimension);
  const operation = imageOperations().get(parts.join("_").toUpperCase());
  return operation?.kind === ImageKind.Load && dim >= 0 ? { operation, dim } : undefined;
}
