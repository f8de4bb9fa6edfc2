/** Image instructions. Legalizing has shaped their data and addresses, whose sizes now name the opcode. */
import { Role } from "../../isa/instruction-info.ts";
import { takesComparand } from "../../isa/memory/access.ts";
import { CachePolicy, instructionPolicy } from "../../isa/memory/cache-policy.ts";
import {
  componentCount,
  DIMENSIONS,
  dataDwords,
  ImageKind,
  type ImageOperation,
  imageOpcode,
  imageOperations,
  rayOpcode,
} from "../../isa/memory/images.ts";
import { Op, type Opcode } from "../../isa/opcodes.ts";
import { classDwords } from "../../isa/register-classes.ts";
import { NO_REG, subReg, WHOLE } from "../../isa/registers.ts";
import { describe, isAvailable } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Bank, type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";
import { intrinsicName, operandRegs } from "../../mir/queries.ts";
import { dwordCount } from "../../mir/types.ts";
import { type ImageIntrinsic, ImageSizes, ImageStatus, imageIntrinsic } from "../image-intrinsics.ts";
import type { Selection, Selector, Selectors } from "./selection.ts";
import { startFromZeros } from "./status.ts";

const imageOf = (fn: MachineFunction, inst: Inst): ImageIntrinsic =>
  imageIntrinsic(intrinsicName(fn, inst)) as ImageIntrinsic;

/** What the modifier operands say, by role. MIR spells most flags as -1. */
function modifiersOf(s: Selection, inst: Inst, image: ImageIntrinsic, dmask: number, isD16: boolean): number[] {
  const { fn } = s;
  const { kind, hasSampler } = image.operation;
  const status = fn.defCount(inst) + 1 + image.status;
  const a16 = fn.imm(inst, status + 2) & ImageSizes.A16 ? -1 : 0;
  const policy = fn.imm(inst, status + 1);
  const byRole = new Array<number>(Role.Count).fill(0);
  byRole[Role.Dmask] = dmask;
  byRole[Role.Dim] = image.dim;
  byRole[Role.Unorm] = Number(!hasSampler || fn.imm(inst, status - 1) !== 0);
  byRole[Role.CachePolicy] = instructionPolicy(policy, fn.target) | (kind === ImageKind.Atomic ? CachePolicy.Glc : 0);
  byRole[fn.target.hasG16 ? Role.A16 : Role.R128] = a16;
  byRole[Role.Tfe] = Number((fn.imm(inst, status) & ImageStatus.Tfe) !== 0);
  byRole[Role.Lwe] = Number((fn.imm(inst, status) & ImageStatus.Lwe) !== 0);
  byRole[Role.Layered] = DIMENSIONS[image.dim].isLayered ? -1 : 0;
  byRole[Role.D16] = isD16 ? -1 : 0;
  return byRole;
}

function requireAvailable(s: Selection, op: Opcode, what: string): void {
  if (!isAvailable(op, s.fn.target)) s.fail(`${what} is not supported on ${s.fn.target.name}`);
}

/** Where vector tuples are even-aligned, an address of one register must be too: it becomes half of a pair. */
function alignAddress(s: Selection, inst: Inst): void {
  const { fn } = s;
  const index = describe(fn.opcode(inst)).slot[Role.Vaddr];
  const address = fn.reg(inst, index);
  if (!fn.target.needsAlignedVgprs || classDwords(s.classOf(address)) > 1) return;
  const pair = s.before(inst).tuple(s.temporary(Bank.Vgpr, 2), [address]);
  fn.replaceWithReg(inst, index, pair, subReg(0));
  fn.addReg(inst, pair, RegFlag.Implicit);
}

function selectImage(s: Selection, inst: Inst): boolean {
  const { fn } = s;
  const { target } = fn;
  const image = imageOf(fn, inst);
  const { kind, atomic, name } = image.operation;
  const first = fn.defCount(inst) + 1;
  const generic = fn.opcode(inst);
  const isD16 = generic === Op.G_AMDGPU_INTRIN_IMAGE_LOAD_D16 || generic === Op.G_AMDGPU_INTRIN_IMAGE_STORE_D16;
  const hasStatus = fn.imm(inst, first + image.status) !== 0;
  const result = first > 1 ? fn.reg(inst, 0) : NO_REG;
  const data = kind === ImageKind.Store || kind === ImageKind.Atomic ? fn.reg(inst, first) : NO_REG;

  let dwords = data || result ? dwordCount(fn.type(data || result)) : 0;
  const dmask = kind === ImageKind.Atomic ? (1 << dwords) - 1 : fn.imm(inst, first + image.dmask);
  if (isD16 && kind === ImageKind.Gather && target.hasImageGatherD16Bug) {
    dwords = dataDwords(componentCount(image.operation, dmask), false, hasStatus, target);
  }
  const address = operandRegs(fn, inst, first + image.address, first + image.descriptor).filter(
    (reg) => reg !== NO_REG,
  );
  const addressDwords = address.reduce((sum, reg) => sum + dwordCount(fn.type(reg)), 0);
  const isG16 = target.hasG16 && (fn.imm(inst, first + image.status + 2) & ImageSizes.G16) !== 0;
  const operation = isG16 ? (imageOperations().get(`${name}_G16`) as ImageOperation) : image.operation;
  if (dwords === 0 && target.generation < 10) s.fail(`a sample with no result is not supported on ${target.name}`);
  const op = imageOpcode(operation, dwords, addressDwords, address.length > 1, target);
  requireAvailable(s, op, intrinsicName(fn, inst));

  const { operands, slot } = describe(op);
  const modifiers = modifiersOf(s, inst, image, dmask, isD16);
  // GFX12 has LWE only with a sampler. Without one there is no level to warn of, and the status stays zero.
  if (modifiers[Role.Tfe] && slot[Role.Tfe] < 0) s.fail(`${target.name} has no TFE`);
  const isWider = result !== NO_REG && dwords > dwordCount(fn.type(result));
  const written = isWider ? s.temporary(Bank.Vgpr, dwords) : result;
  s.begin(op).memory(fn.memory(inst));
  if (written) s.def(written);
  if (data) s.use(data);
  for (const reg of address) s.use(reg);
  s.from(inst, first + image.descriptor);
  if (operation.hasSampler) s.from(inst, first + image.descriptor + 1);
  for (let index = slot[Role.Dmask]; index < operands.length; index++) s.imm(modifiers[operands[index].role]);
  const selected = s.end();
  if (isWider && !fn.isUnused(result)) {
    const part = subReg(0, dwordCount(fn.type(result)));
    s.begin(Op.COPY)
      .def(result)
      .use(written, part, takesComparand(atomic) ? RegFlag.Kill : RegFlag.None)
      .end();
  }
  alignAddress(s, selected);
  if (hasStatus) startFromZeros(s, selected);
  return true;
}

const image: Selector = {
  select: selectImage,
  scalarOperands(fn, inst) {
    const { descriptor, operation } = imageOf(fn, inst);
    const index = fn.defCount(inst) + 1 + descriptor;
    return operation.hasSampler ? [index, index + 1] : [index];
  },
};

const rayTest: Selector = {
  scalarOperands: (fn, inst) => [fn.operandCount(inst) - 2],
  select(s, inst) {
    const { fn } = s;
    const last = fn.operandCount(inst) - 1;
    const op = rayOpcode(fn.imm(inst, 1) !== 0, fn.imm(inst, last) !== 0, last > 4, fn.target);
    if (!fn.target.hasRayIntersection) s.fail(`${fn.target.name} has no ray intersection`);
    s.begin(op).def(fn.reg(inst, 0), WHOLE).memory(fn.memory(inst));
    for (let index = 2; index <= last; index++) s.from(inst, index);
    return s.end() !== NO_INST;
  },
};

export const imageSelectors: Selectors = {
  [Op.G_AMDGPU_INTRIN_IMAGE_LOAD]: image,
  [Op.G_AMDGPU_INTRIN_IMAGE_LOAD_D16]: image,
  [Op.G_AMDGPU_INTRIN_IMAGE_LOAD_NORET]: image,
  [Op.G_AMDGPU_INTRIN_IMAGE_STORE]: image,
  [Op.G_AMDGPU_INTRIN_IMAGE_STORE_D16]: image,
  [Op.G_AMDGPU_INTRIN_BVH_INTERSECT_RAY]: rayTest,
};
