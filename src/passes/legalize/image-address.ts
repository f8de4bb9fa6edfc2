/** Packs the parts of an image's address into registers, and those into the operands that the encoding takes. */
import { DIMENSIONS, ImageKind, type ImageOperation } from "../../isa/memory/images.ts";
import type { Reg } from "../../isa/registers.ts";
import { bitsOf, elementOf, laneCount, vector } from "../../mir/types.ts";
import { type ImageIntrinsic, ImageSizes } from "../image-intrinsics.ts";
import type { Rewriter } from "../rewrite.ts";
import { packHalves } from "./components.ts";

/** Separate address registers pay for their longer encoding from this many. */
const NSA_THRESHOLD = 3;

/** Which parts are 16 bits wide. `args` are the call's. */
export function addressSizes(b: Rewriter, image: ImageIntrinsic, args: readonly Reg[]): ImageSizes {
  const { fn } = b;
  const { name, hasA16, hasG16 } = fn.target;
  const { hasGradients, hasBias, hasOffset } = image.operation;
  const bitsAt = (index: number): number => bitsOf(fn.type(args[index]));
  for (let index = image.address; index < image.descriptor; index++) {
    if (bitsAt(index) !== 16 && bitsAt(index) !== 32) b.fail("the parts of an image address must have 16 or 32 bits");
  }
  const isA16 = bitsAt(image.coordinates) === 16;
  // Without G16, one bit says how wide both gradients and coordinates are.
  const isG16 = bitsAt(image.gradients) === 16 && (hasGradients || !hasG16);
  if (isA16 && !hasA16) b.fail(`${name} has no 16-bit image addresses`);
  if (isA16 !== isG16 && !hasG16) b.fail(`on ${name}, gradients must be as wide as coordinates`);
  if (hasBias && isA16 !== (bitsAt(image.address + Number(hasOffset)) === 16)) {
    b.fail("a bias must be as wide as the coordinates");
  }
  return (isA16 ? ImageSizes.A16 : 0) | (isG16 ? ImageSizes.G16 : 0);
}

/** The address's dwords. No pair spans two of: offset, bias, comparand, each direction's gradients, and the rest. */
export function addressWords(b: Rewriter, image: ImageIntrinsic, args: readonly Reg[], sizes: ImageSizes): Reg[] {
  if (!sizes) return args.slice(image.address, image.descriptor);
  const middle = image.gradients + (image.operation.hasGradients ? DIMENSIONS[image.dim].gradients : 0);
  const groups = [
    ...args.slice(image.address, image.gradients).map((part) => [part]),
    args.slice(image.gradients, middle),
    args.slice(middle, image.coordinates),
    args.slice(image.coordinates, image.descriptor),
  ];
  return groups.flatMap((group) => packHalves(b, group));
}

/** Leaves the words separate where the encoding allows that and gains by it, and joins the rest. */
export function groupAddress(b: Rewriter, operation: ImageOperation, words: readonly Reg[]): Reg[] {
  const { maxNsaAddresses, hasPartialNsa, needsSeparateImageAddresses } = b.fn.target;
  // GFX12 gives the fifth address's place to the sampler.
  const losesOne = needsSeparateImageAddresses && (operation.hasSampler || operation.kind === ImageKind.MsaaLoad);
  const room = maxNsaAddresses - Number(losesOne);
  const threshold = Math.max(
    2,
    b.fn.info.integerAttribute("amdgpu-nsa-threshold", b.fn.options.globalIsel ? NSA_THRESHOLD : 2),
  );
  const isSeparate = needsSeparateImageAddresses || words.length >= threshold;
  if (isSeparate && words.length <= room) return [...words];
  const separate = isSeparate && hasPartialNsa ? room - 1 : 0;
  const word = b.fn.type(words[0]);
  const tuple = vector((words.length - separate) * laneCount(word), elementOf(word));
  return [...words.slice(0, separate), b.merge(tuple, words.slice(separate))];
}
