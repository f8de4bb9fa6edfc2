/**
 * Image operations. The address is packed into registers as the encoding takes them, and the data takes the shape
 * that the hardware reads or writes: only the components that the mask names, then any status.
 *
 * The generic opcode keeps one operand for each of the call's arguments, and gains an `ImageSizes`. The places that
 * packing frees are `$noreg`.
 */
import { takesComparand } from "../../isa/memory/access.ts";
import { componentCount, ImageKind, Level } from "../../isa/memory/images.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type Inst, Kind, NO_USE } from "../../mir/operands.ts";
import { constantOf, floatConstantOf, immediateOperand, intrinsicName, operandRegs } from "../../mir/queries.ts";
import {
  bitsOf,
  elementBits,
  elementOf,
  isVector,
  laneCount,
  NO_TYPE,
  s16,
  s32,
  type Type,
  vector,
} from "../../mir/types.ts";
import { type ImageIntrinsic, ImageStatus } from "../image-intrinsics.ts";
import { erase, type Rewriter, replaceResults } from "../rewrite.ts";
import {
  checkComponents,
  fromComponents,
  loadedRegisters,
  loadedType,
  packHalves,
  padded,
  toComponents,
} from "./components.ts";
import { addressSizes, addressWords, groupAddress } from "./image-address.ts";

/** A call on its way to a generic opcode. */
interface ImageCall {
  readonly inst: Inst;
  readonly image: ImageIntrinsic;
  /** The index of the first argument. */
  readonly first: number;
  /** The arguments that are registers; `NO_REG` for an immediate. */
  readonly args: Reg[];
}

/** Builds the instruction, with a result of `type` unless that is `NO_TYPE`. */
function build(b: Rewriter, { inst, image, first, args }: ImageCall, opcode: Op, type: Type, dmask: number): Reg {
  const { fn } = b;
  const sizes = addressSizes(b, image, args);
  const isStore = image.operation.kind === ImageKind.Store;
  const stored = (): Reg => (isStore ? storedData(b, args[0], componentCount(image.operation, dmask)) : args[0]);
  // Data that only needs padding comes before the address, as in LLVM.
  const early = !fn.target.hasUnpackedD16 && !fn.target.hasImageStoreD16Bug && stored();
  const address = groupAddress(b, image.operation, addressWords(b, image, args, sizes));
  const data = early || stored();
  if (type === NO_TYPE) b.begin(opcode);
  else b.define(opcode, type);
  b.from(inst, first - 1);
  for (let index = 0; index < args.length; index++) {
    if (index === image.dmask) b.imm(dmask);
    else if (index < image.address) b.use(index === 0 ? data : NO_REG);
    else if (index < image.descriptor) b.use(address[index - image.address] ?? NO_REG);
    else if (index < image.descriptor + (image.operation.hasSampler ? 2 : 1)) b.use(args[index]);
    else b.imm(immediateOperand(fn, inst, first + index));
  }
  const built = b.imm(sizes).memory(fn.memory(inst)).end();
  return type === NO_TYPE ? NO_REG : fn.reg(built, 0);
}

function storedData(b: Rewriter, value: Reg, components: number): Reg {
  const { target, options } = b.fn;
  const type = b.fn.type(value);
  const count = options.globalIsel ? laneCount(type) : Math.max(1, components);
  const data =
    count === laneCount(type) ? value : b.merge(vector(count, elementOf(type)), padded(b, b.lanes(value), count));
  if (!target.hasImageStoreD16Bug || elementBits(type) !== 16 || count === 1) return toComponents(b, data);
  const isOdd = count % 2 === 1;
  const pieces = isOdd
    ? padded(b, b.lanes(data), 2 * count)
    : padded(b, b.lanes(b.cast(data, vector(count / 2, s32))), count);
  return b.merge(vector(count, s32), pieces);
}

function legalizeAtomic(b: Rewriter, call: ImageCall): Reg {
  const { args, image, inst } = call;
  const type = b.typeAt(inst, 0);
  if (bitsOf(type) !== 32 && bitsOf(type) !== 64) b.fail("an image atomic works on 32 or 64 bits");
  if (takesComparand(image.operation.atomic)) args[0] = b.merge(vector(2, type), args.slice(0, 2));
  return build(b, call, Op.G_AMDGPU_INTRIN_IMAGE_LOAD, type, 0);
}

function replaceAndErase(fn: MachineFunction, inst: Inst, result: Reg): Reg {
  fn.replaceUses(fn.reg(inst, 0), result);
  return erase(fn, inst);
}

/** A bit for each lane of a vector that something reads. */
function usedLanes(fn: MachineFunction, reg: Reg): number {
  const lanes = laneCount(fn.type(reg));
  let used = 0;
  for (let use = fn.firstUse(reg); use !== NO_USE; use = fn.nextUse(use)) {
    const user = fn.user(use);
    if (fn.opcode(user) !== Op.G_UNMERGE_VALUES || fn.defCount(user) !== lanes) return (1 << lanes) - 1;
    for (let lane = 0; lane < lanes; lane++) if (!fn.isUnused(fn.reg(user, lane))) used |= 1 << lane;
  }
  return used;
}

/** The bits of `dmask` that fill the lanes in `lanes`. */
function keepLanes(dmask: number, lanes: number): number {
  let kept = 0;
  for (let rest = dmask, lane = 1; rest !== 0; rest &= rest - 1, lane <<= 1) if (lanes & lane) kept |= rest & -rest;
  return kept;
}

function legalizeLoad(b: Rewriter, call: ImageCall, named: number): Reg {
  const { fn } = b;
  const { inst } = call;
  const { operation } = call.image;
  const type = b.typeAt(inst, 0);
  const hasStatus = fn.defCount(inst) === 2;
  const isD16 = elementBits(type) === 16;
  const readsFour = operation.kind === ImageKind.Gather || operation.kind === ImageKind.MsaaLoad;
  if (isD16 && !operation.hasD16) b.fail("this image operation has no 16-bit form");
  const shrinks = !readsFour && !isD16 && !fn.options.globalIsel && fn.options.optLevel > 0;
  const wanted = shrinks ? usedLanes(fn, fn.reg(inst, 0)) : (1 << laneCount(type)) - 1;
  const kept = readsFour ? named : keepLanes(named, wanted);
  if (kept === 0 && !hasStatus && !readsFour) return replaceAndErase(fn, inst, b.undef(type));
  // The hardware cannot read no components, so a load that wants only the status reads one.
  const dmask = kept || (componentCount(operation, named) === 1 ? named : 1);

  const lanes = componentCount(operation, dmask);
  const isPlain = lanes === 1 && !isVector(type) && !hasStatus;
  const loaded = isPlain ? type : loadedType(b, type, lanes, hasStatus);
  const data = build(b, call, isD16 ? Op.G_AMDGPU_INTRIN_IMAGE_LOAD_D16 : Op.G_AMDGPU_INTRIN_IMAGE_LOAD, loaded, dmask);
  if (loaded === type && !hasStatus && (wanted & (wanted + 1)) === 0) return data;
  let registers = loadedRegisters(b, data);
  const status = hasStatus ? [registers.pop() as Reg] : [];
  if (shrinks && kept !== 0) {
    const read = registers;
    registers = Array.from(
      { length: laneCount(type) },
      (_, lane) => (wanted & (1 << lane) && read.shift()) || b.undef(s32),
    );
  }
  return replaceResults(fn, inst, [fromComponents(b, type, registers), ...status]);
}

/** The intrinsic that leaves out a level of detail or a mip level of zero, if there is one. */
function withoutZeroLevel(b: Rewriter, name: string, { image, args }: ImageCall): string | undefined {
  const { kind, level } = image.operation;
  const value = args[image.descriptor - 1];
  if (level === Level.Lod) return floatConstantOf(b.fn, value) === 0 ? name.replace(".l.", ".lz.") : undefined;
  const isZeroMip = level === Level.Mip && kind !== ImageKind.GetResinfo && constantOf(b.fn, value) === 0;
  return isZeroMip ? name.replace(".mip.", ".") : undefined;
}

export function legalizeImage(b: Rewriter, inst: Inst, image: ImageIntrinsic): Reg {
  const { fn } = b;
  const first = fn.defCount(inst) + 1;
  const args = operandRegs(fn, inst, first).map((reg, index) => (fn.isReg(inst, first + index) ? reg : NO_REG));
  const call = { inst, image, first, args };
  const simpler =
    !fn.options.globalIsel && fn.options.optLevel > 0 && withoutZeroLevel(b, intrinsicName(fn, inst), call);
  if (simpler) {
    b.begin(fn.opcode(inst)).memory(fn.memory(inst));
    for (let index = 0; index < fn.operandCount(inst); index++) {
      if (index === first - 1) b.named(Kind.Intrinsic, simpler);
      else if (index !== first + image.descriptor - 1) b.from(inst, index);
    }
    b.end();
    return erase(fn, inst);
  }

  const status = immediateOperand(fn, inst, first + image.status);
  if (status & ~(ImageStatus.Tfe | ImageStatus.Lwe))
    b.fail("only TFE and LWE may be set in an image's status argument");
  if ((first === 3) !== (status !== 0)) b.fail("an image operation returns a status exactly when TFE or LWE is set");
  const { kind } = image.operation;
  if (kind === ImageKind.Atomic) return legalizeAtomic(b, call);
  const dmask = immediateOperand(fn, inst, first + image.dmask) & 15;
  if (kind === ImageKind.Sample && first === 1) {
    build(b, call, Op.G_AMDGPU_INTRIN_IMAGE_LOAD_NORET, NO_TYPE, dmask);
    return erase(fn, inst);
  }
  const type = kind === ImageKind.Store ? fn.type(args[0]) : b.typeAt(inst, 0);
  checkComponents(b, type);
  if (kind !== ImageKind.Store) return legalizeLoad(b, call, dmask);
  build(
    b,
    call,
    elementBits(type) === 16 ? Op.G_AMDGPU_INTRIN_IMAGE_STORE_D16 : Op.G_AMDGPU_INTRIN_IMAGE_STORE,
    NO_TYPE,
    dmask,
  );
  return erase(fn, inst);
}

/**
 *     hit = G_AMDGPU_INTRIN_BVH_INTERSECT_RAY is64Bit, address..., descriptor, isA16
 *
 * With partial NSA the address is the ray's parts, and each half of the direction is paired with its inverse.
 */
export function legalizeRayTest(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const { hasPartialNsa, maxNsaAddresses } = fn.target;
  const [node, extent, origin, direction, inverse, descriptor] = operandRegs(fn, inst, 2);
  const isA16 = elementOf(fn.type(direction)) === s16;
  if (laneCount(fn.type(direction)) !== 3 || ![32, 64].includes(bitsOf(fn.type(node)))) {
    b.fail("a ray test takes a node of 32 or 64 bits, and directions of three components");
  }
  const [along, against] = [b.lanes(direction), b.lanes(inverse)];
  const pack = (halves: Reg[]): Reg[] => packHalves(b, halves).map((pair) => b.cast(pair, s32));
  let address: Reg[];
  if (hasPartialNsa) {
    const paired = (): Reg => b.merge(vector(3, s32), pack(along.flatMap((lane, index) => [lane, against[index]])));
    address = [node, extent, origin, ...(isA16 ? [paired()] : [direction, inverse])];
  } else {
    const directions = [...along, ...against];
    address = [...b.words(node), extent, ...b.lanes(origin), ...(isA16 ? pack(directions) : directions)];
    if (address.length > maxNsaAddresses) address = [b.merge(vector(address.length, s32), address)];
  }
  b.define(Op.G_AMDGPU_INTRIN_BVH_INTERSECT_RAY, b.typeAt(inst, 0)).imm(Number(bitsOf(fn.type(node)) === 64));
  for (const part of address) b.use(part);
  return b.use(descriptor).imm(Number(isA16)).memory(fn.memory(inst)).value();
}
