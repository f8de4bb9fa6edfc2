/**
 * Image loads. The address is packed into registers as the encoding takes them, and the result takes the shape
 * that the hardware writes: only the lanes that the mask names, a whole register for each, then any status.
 *
 *     data = G_AMDGPU_INTRIN_IMAGE_LOAD intrinsic, dmask, address..., descriptor, status, policy, sizes
 *
 * The address keeps one operand for each of the call's coordinates. Those that packing frees are `$noreg`.
 */
import { componentCount } from "../../isa/memory/images.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { Inst } from "../../mir/operands.ts";
import { immediateOperand, operandRegs } from "../../mir/queries.ts";
import {
  dwordCount,
  elementBits,
  elementOf,
  isVector,
  laneCount,
  s16,
  s32,
  type Type,
  v2s16,
  vector,
} from "../../mir/types.ts";
import type { ImageIntrinsic } from "../image-intrinsics.ts";
import { type Rewriter, replaceResults } from "../rewrite.ts";

/** The bits of the status operand. Either makes the load write one more register. */
export enum ImageStatus {
  Tfe = 1,
  Lwe = 2,
}

/** The bits of the last operand. */
export enum ImageSizes {
  A16 = 1,
}

/** Separate address registers pay for their longer encoding from this many. */
const NSA_THRESHOLD = 3;

export function legalizeImageLoad(b: Rewriter, inst: Inst, { operation }: ImageIntrinsic): Reg {
  const { fn } = b;
  const { target } = fn;
  const defCount = fn.defCount(inst);
  const descriptor = fn.operandCount(inst) - 3;
  const type = b.typeAt(inst, 0);
  const status = immediateOperand(fn, inst, descriptor + 1);
  const hasStatus = defCount === 2;
  const isD16 = elementBits(type) === 16;
  const isA16 = b.typeAt(inst, defCount + 2) === s16;
  if (!target.hasImages) b.fail(`${target.name} has no image instructions`);
  if (isA16 && !target.hasA16) b.fail(`${target.name} has no 16-bit image addresses`);
  if (isD16 ? !target.hasD16Images : elementBits(type) !== 32)
    b.fail(`${target.name} cannot load image data of this type`);
  if (status & ~(ImageStatus.Tfe | ImageStatus.Lwe))
    b.fail("only TFE and LWE may be set in an image load's status argument");
  if (hasStatus !== (status !== 0)) b.fail("an image load returns a status exactly when TFE or LWE is set");

  // The hardware cannot read no lanes, so a load that wants only the status reads the first.
  const dmask = immediateOperand(fn, inst, defCount + 1) & 15 || Number(hasStatus);
  if (dmask === 0) return b.undef(type);
  const lanes = componentCount(operation, dmask);
  if (lanes > laneCount(type)) b.fail(`the mask names ${lanes} components, but the result has ${laneCount(type)}`);

  const coordinates = operandRegs(fn, inst, defCount + 2, descriptor);
  const address = groupAddress(b, isA16 ? packHalves(b, coordinates) : coordinates);
  const loaded = loadedType(b, type, lanes, hasStatus);
  b.define(isD16 ? Op.G_AMDGPU_INTRIN_IMAGE_LOAD_D16 : Op.G_AMDGPU_INTRIN_IMAGE_LOAD, loaded);
  b.from(inst, defCount).imm(dmask);
  for (let index = 0; index < coordinates.length; index++) b.use(address[index] ?? NO_REG);
  b.from(inst, descriptor)
    .imm(status)
    .imm(immediateOperand(fn, inst, descriptor + 2));
  const data = b
    .imm(isA16 ? ImageSizes.A16 : 0)
    .memory(fn.memory(inst))
    .value();
  if (loaded === type && !hasStatus) return data;

  const registers = b.split(data, elementOf(loaded) === s16 ? v2s16 : s32);
  const statusResult = hasStatus ? [registers.pop() as Reg] : [];
  return replaceResults(fn, inst, [assembleResult(b, type, registers), ...statusResult]);
}

function packHalves(b: Rewriter, halves: readonly Reg[]): Reg[] {
  return Array.from({ length: (halves.length + 1) >> 1 }, (_, pair) =>
    b.merge(v2s16, [halves[2 * pair], halves[2 * pair + 1] ?? b.undef(s16)]),
  );
}

/** Leaves the address's registers separate where the encoding allows that and gains by it, and joins the rest. */
function groupAddress(b: Rewriter, words: readonly Reg[]): Reg[] {
  const { maxNsaAddresses, hasPartialNsa, needsSeparateImageAddresses } = b.fn.target;
  const isSeparate = needsSeparateImageAddresses || words.length >= NSA_THRESHOLD;
  if (isSeparate && words.length <= maxNsaAddresses) return [...words];
  const separate = isSeparate && hasPartialNsa ? maxNsaAddresses - 1 : 0;
  const word = b.fn.type(words[0]);
  const tuple = vector((words.length - separate) * laneCount(word), elementOf(word));
  return [...words.slice(0, separate), b.merge(tuple, words.slice(separate))];
}

function loadedType(b: Rewriter, type: Type, lanes: number, hasStatus: boolean): Type {
  if (!isVector(type) && !hasStatus) return type;
  const isPacked = elementBits(type) === 16 && !b.fn.target.hasUnpackedD16;
  const registers = isPacked ? (lanes + 1) >> 1 : lanes;
  return isPacked && !hasStatus ? vector(2 * registers, s16) : vector(registers + Number(hasStatus), s32);
}

/** The call's result from the registers that were loaded. Lanes beyond those are undefined. */
function assembleResult(b: Rewriter, type: Type, registers: readonly Reg[]): Reg {
  const padded = (pieces: readonly Reg[], count: number): Reg[] =>
    pieces.length >= count
      ? pieces.slice(0, count)
      : [...pieces, ...new Array(count - pieces.length).fill(b.undef(b.fn.type(pieces[0])))];
  if (elementBits(type) === 32 || b.fn.target.hasUnpackedD16 || !isVector(type)) {
    const lanes = registers.map((register) => b.resize(register, elementOf(type)));
    return b.merge(type, padded(lanes, laneCount(type)));
  }
  const pairs = registers.map((register) => b.cast(register, v2s16));
  if (laneCount(type) % 2 === 0) return b.merge(type, padded(pairs, dwordCount(type)));
  return b.merge(type, padded(b.lanes(b.merge(vector(2 * pairs.length, s16), pairs)), laneCount(type)));
}
