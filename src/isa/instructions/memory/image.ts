/** Image instructions. Each operation has an opcode for every size of data and address, in every encoding. */
import { Format, type InstructionInfo, type OperandInfo, Role, Trait } from "../../instruction-info.ts";
import type { BySet } from "../../instruction-sets.ts";
import {
  addressDwords,
  atomicSizes,
  componentCount,
  DIMENSIONS,
  dataDwords,
  encodingSuffix,
  type ImageEncoding,
  ImageKind,
  type ImageOperation,
  imageEncoding,
  imageOperations,
  Level,
  maxAddressOperands,
  rayParts,
  sizeSuffix,
} from "../../memory/images.ts";
import type { OperandView, Rule } from "../../operand-view.ts";
import { classDwords, scalarClass } from "../../register-classes.ts";
import { EXEC } from "../../registers.ts";
import type { Target } from "../../target.ts";
import { type Family, field, operand, type Row, type Variants } from "../family.ts";
import { checkDataFiles, data, fieldValue, isEvenAligned, vector, when } from "./parts.ts";

/** Whether the instruction's coordinates are 16 bits wide. */
export function usesA16(view: OperandView, info: InstructionInfo, target: Target): boolean {
  return target.hasA16 && fieldValue(view, info, info.slot[Role.A16] < 0 ? Role.R128 : Role.A16) !== 0;
}

/** The dwords in the address operands. */
export function addressSize({ operands, slot }: InstructionInfo): number {
  let dwords = 0;
  for (let i = slot[Role.Vaddr]; i < slot[Role.Srsrc]; i++) dwords += classDwords(operands[i].regClass);
  return dwords;
}

/** The dwords in the result, or in the value that is stored; 0 for a sample that returns nothing. */
export const dataSize = ({ operands, slot }: InstructionInfo): number =>
  slot[Role.Vaddr] === 0 ? 0 : classDwords(operands[0].regClass);

/** The dwords of data that the modifiers call for. */
export function neededData(view: OperandView, info: InstructionInfo, image: ImageOperation, target: Target): number {
  const components = componentCount(image, fieldValue(view, info, Role.Dmask));
  // Assembly goes by TFE alone.
  const lwe = view.isAssembly ? 0 : fieldValue(view, info, Role.Lwe);
  const hasStatus = (fieldValue(view, info, Role.Tfe) | lwe) !== 0;
  return dataDwords(components, fieldValue(view, info, Role.D16) !== 0, hasStatus, target);
}

/** Before GFX10 the instruction does not say what its dimension is, so any address will do. */
function addressFits(view: OperandView, info: InstructionInfo, image: ImageOperation, target: Target): boolean {
  if (info.slot[Role.Dim] < 0) return true;
  const needed = addressDwords(
    image,
    DIMENSIONS[fieldValue(view, info, Role.Dim)],
    usesA16(view, info, target),
    target,
  );
  const size = addressSize(info);
  const isTuple = info.slot[Role.Srsrc] === info.slot[Role.Vaddr] + 1;
  return size === needed || (view.isAssembly === true && isTuple && size === 8 && needed > 4 && needed < 8);
}

/** Whether this is the opcode for its modifiers, which alone give the sizes of data and address in machine code. */
export function sizesFit(view: OperandView, info: InstructionInfo, image: ImageOperation, target: Target): boolean {
  const size = dataSize(info);
  return (size === 0 || size === neededData(view, info, image, target)) && addressFits(view, info, image, target);
}

const checkAssembly: Rule = (view, info, _target, report) => {
  const { kind, name } = info.row.image as ImageOperation;
  const dmask = fieldValue(view, info, Role.Dmask);
  if (kind === ImageKind.Atomic && dmask !== 1 && dmask !== 3 && dmask !== 15) {
    report("invalid atomic image dmask", -1);
  } else if ((kind === ImageKind.Gather || kind === ImageKind.MsaaLoad) && (!dmask || dmask & (dmask - 1))) {
    report("invalid image_gather dmask: only one bit must be set", -1);
  } else if (name.startsWith("MSAA") && !DIMENSIONS[fieldValue(view, info, Role.Dim)].isMultisampled) {
    report("invalid dim; must be MSAA type", -1);
  }
};

/** A compiler's passes may leave a result wider than its mask. */
const checkMir: Rule = (view, info, target, report) => {
  const image = info.row.image as ImageOperation;
  const vaddr = info.slot[Role.Vaddr];
  if (fieldValue(view, info, Role.Dim) >>> 0 >= DIMENSIONS.length) report("dim is out of range", -1);
  else if (!addressFits(view, info, image, target)) report("bad vaddr size", -1);
  else if (target.needsAlignedVgprs && !isEvenAligned(view, vaddr)) {
    report("Subtarget requires even aligned vector registers for vaddr operand of image instructions", -1);
  } else if (!(info.traits & Trait.MayStore) && neededData(view, info, image, target) > dataSize(info)) {
    report("Image instruction returns too many registers for dst register", -1);
  }
};

const checkImage: Rule = (view, info, target, report) => {
  checkDataFiles(view, info, target, report);
  (view.isAssembly ? checkAssembly : checkMir)(view, info, target, report);
};

function traitsOf(image: ImageOperation, hasData: boolean): Trait {
  const sampling = (image.hasSampler ? Trait.Sampler : 0) | (image.needsWholeQuad ? Trait.NeedsWholeQuad : 0);
  switch (image.kind) {
    case ImageKind.Store:
      return Trait.MayStore;
    case ImageKind.Atomic:
      return Trait.MayLoad | Trait.MayStore | Trait.Atomic | Trait.SideEffects;
    case ImageKind.GetLod:
    case ImageKind.GetResinfo:
      return sampling;
    default:
      return sampling | Trait.MayLoad | (hasData ? 0 : Trait.MayStore);
  }
}

function formatOf(image: ImageOperation, encoding: ImageEncoding): Format {
  if (encoding !== "gfx12") return Format.Mimg;
  return image.hasSampler || image.kind === ImageKind.MsaaLoad ? Format.Vsample : Format.Vimage;
}

function modifiersOf(image: ImageOperation, encoding: ImageEncoding): Role[] {
  const { Dmask, Dim, Unorm, CachePolicy, R128, A16, Tfe, Lwe, Layered } = Role;
  if (image.kind === ImageKind.Intersect) return [A16];
  const d16 = when(image.hasD16, Role.D16);
  if (formatOf(image, encoding) === Format.Vimage) return [Dmask, Dim, CachePolicy, R128, A16, Tfe, ...d16];
  if (hasSeparateAddresses(encoding)) return [Dmask, Dim, Unorm, CachePolicy, R128, A16, Tfe, Lwe, ...d16];
  return [Dmask, Unorm, CachePolicy, R128, ...when(encoding !== "gfx90a", Tfe), Lwe, Layered, ...d16];
}

const hasSeparateAddresses = (encoding: ImageEncoding): boolean => encoding.startsWith("gfx1");

const GFX12_ATOMICS: Readonly<Record<string, string>> = {
  ADD: "add_uint",
  SUB: "sub_uint",
  SMIN: "min_int",
  UMIN: "min_uint",
  SMAX: "max_int",
  UMAX: "max_uint",
  INC: "inc_uint",
  DEC: "dec_uint",
};

function mnemonicsOf({ name }: ImageOperation): BySet<string> {
  const renamed = GFX12_ATOMICS[name.replace("ATOMIC_", "")];
  if (renamed) return { gfx12: `image_atomic_${renamed}` };
  return name === "MSAA_LOAD_X" ? { gfx10: "image_msaa_load" } : {};
}

/** `address` has the dwords of each address operand. */
function row(image: ImageOperation, encoding: ImageEncoding, dwords: number, address: number[]): Row {
  const { kind, name } = image;
  const value = (role: Role, tiedTo = -1): OperandInfo => (encoding === "gfx90a" ? data : vector)(role, dwords, tiedTo);
  // Only atomics have different names on GFX6 and GFX8.
  const alsoOn = encoding === "gfx6" && kind !== ImageKind.Atomic ? "gfx8" : encoding;
  return {
    format: formatOf(image, encoding),
    traits: traitsOf(image, dwords > 0),
    image,
    results: when(dwords > 0 && kind !== ImageKind.Store, value(Role.Vdst)),
    inputs: [
      ...when(kind === ImageKind.Store, value(Role.Vdata)),
      ...when(kind === ImageKind.Atomic, value(Role.Vdata, 0)),
      ...address.map((size) => vector(Role.Vaddr, size)),
      operand(Role.Srsrc, scalarClass(kind === ImageKind.Intersect ? 4 : 8)),
      ...when(image.hasSampler, operand(Role.Ssamp, scalarClass(4))),
      ...modifiersOf(image, encoding).map(field),
    ],
    implicitUses: [EXEC],
    codes: image.codes,
    needs: (target) =>
      target.hasImages &&
      (imageEncoding(target) === encoding || imageEncoding(target) === alsoOn) &&
      (target.hasRayIntersection || !(kind === ImageKind.Intersect || name === "MSAA_LOAD_X")),
    mnemonics: mnemonicsOf(image),
    rule: checkImage,
  };
}

function dataSizes(image: ImageOperation, encoding: ImageEncoding): number[] {
  if (image.kind === ImageKind.Atomic) return atomicSizes(image);
  if (image.kind === ImageKind.Gather || image.kind === ImageKind.MsaaLoad) return [2, 3, 4, 5];
  return [1, 2, 3, 4, 5, ...when(image.kind === ImageKind.Sample && hasSeparateAddresses(encoding), 0)];
}

/** From the shortest address to the longest. Older tools pad tuples to four or eight dwords. */
function addressSizes(image: ImageOperation): number[] {
  const extras = Number(image.hasOffset) + Number(image.hasBias) + Number(image.hasCompare);
  const shortest = extras + (image.hasGradients ? 2 : 1);
  const longest = extras + (image.hasGradients ? 9 : 3) + Number(image.level !== Level.None);
  const last = image.hasSampler ? Math.max(longest, 4) : 4;
  const sizes = Array.from({ length: last - shortest + 1 }, (_, n) => shortest + n);
  return last > 4 && last < 8 ? [...sizes, 8] : sizes;
}

/** An operand for each dword while there is room, and one for the rest. */
function separate(dwords: number, room: number): number[] {
  const count = Math.min(dwords, room);
  return Array.from({ length: count }, (_, n) => (n === count - 1 ? dwords - n : 1));
}

function addVariants(rows: Record<string, () => Row>, image: ImageOperation, encoding: ImageEncoding): void {
  const room = maxAddressOperands(image, encoding);
  const add = (name: string, dwords: number, size: number, parts?: number[]): void => {
    if (encoding !== "gfx12") {
      rows[name + encodingSuffix(image, encoding, false)] ??= () => row(image, encoding, dwords, [size]);
    }
    if (encoding === "gfx12" || (hasSeparateAddresses(encoding) && size > 1)) {
      rows[name + encodingSuffix(image, encoding, true)] = () =>
        row(image, encoding, dwords, parts ?? separate(size, room));
    }
  };
  if (image.kind !== ImageKind.Intersect) {
    const sizes = addressSizes(image);
    for (const dwords of dataSizes(image, encoding)) {
      for (const size of sizes) add(sizeSuffix(image, dwords, size), dwords, size);
    }
  } else if (hasSeparateAddresses(encoding)) {
    for (const isA16 of [false, true]) {
      const parts = rayParts(image, isA16);
      const size = parts.reduce((sum, part) => sum + part);
      add(isA16 ? "_a16" : "", 4, size, encoding === "gfx10" ? undefined : parts);
    }
  }
}

const ENCODINGS: readonly ImageEncoding[] = ["gfx6", "gfx8", "gfx90a", "gfx10", "gfx11", "gfx12"];

function variants(image: ImageOperation, only: Target | undefined): Variants {
  const rows: Record<string, () => Row> = {};
  const wanted = only && imageEncoding(only);
  for (const encoding of ENCODINGS) {
    if (!wanted || encoding === wanted || (encoding === "gfx6" && wanted === "gfx8"))
      addVariants(rows, image, encoding);
  }
  return rows;
}

export const images: Family = {
  prefixes: ["IMAGE_"],
  formats: [Format.Mimg, Format.Vimage, Format.Vsample],
  declare(declare) {
    for (const [name, image] of imageOperations()) declare(`IMAGE_${name}`, (only) => variants(image, only));
  },
};
