/** Sends each intrinsic that works through a descriptor to its rule. */
import { AddressSpace } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { Access, MemoryAccess, naturalAlign } from "../../mir/memory.ts";
import type { Inst } from "../../mir/operands.ts";
import { immediateOperand, intrinsicName } from "../../mir/queries.ts";
import {
  bitsOf,
  dwordCount,
  elementBits,
  elementOf,
  isScalar,
  isVector,
  s8,
  s16,
  s32,
  s64,
  scalar,
  type Type,
  v2s16,
  vector,
} from "../../mir/types.ts";
import { bufferIntrinsic } from "../buffer-intrinsics.ts";
import { imageIntrinsic, RAY_INTRINSIC } from "../image-intrinsics.ts";
import { forOpcodes, type Rewriter, type Rewrites, UNCHANGED } from "../rewrite.ts";
import { extendingLoad, legalizeBuffer, loadBytes, makeDescriptor, markDisjoint } from "./buffer.ts";
import { legalizeImage, legalizeRayTest } from "./image.ts";

/**
 *     data = G_AMDGPU_S_BUFFER_LOAD descriptor, offset, policy
 *
 * The result grows to a size that the scalar unit loads. The memory operand keeps the size that was asked for.
 */
function legalizeScalarBufferLoad(b: Rewriter, inst: Inst): Reg {
  const { fn } = b;
  const type = b.typeAt(inst, 0);
  const bits = bitsOf(type);
  const [descriptor, offset, policy] = [fn.reg(inst, 2), fn.reg(inst, 3), immediateOperand(fn, inst, 4)];
  if (bits > 512 || (bits < 32 && type !== s8 && type !== s16)) b.fail(`a scalar buffer load cannot read ${bits} bits`);
  markDisjoint(b, offset);
  const flags = Access.Load | Access.Dereferenceable | Access.Invariant;
  const access = new MemoryAccess(flags, scalar((bits + 7) & ~7), AddressSpace.Flat, naturalAlign(type));
  if (bits < 32 && !fn.target.hasScalarSubwordLoads) {
    const scalarOffset = b.constant(s32, 0);
    const address = { descriptor, index: NO_REG, vectorOffset: offset, scalarOffset, format: undefined, policy };
    return loadBytes(b, type, address, access);
  }
  const build = (opcode: Op, loaded: Type): Reg =>
    b.define(opcode, loaded).use(descriptor).use(offset).imm(policy).memory(access).value();
  if (type === s8 || type === s16) {
    return extendingLoad(b, inst, "G_AMDGPU_S_BUFFER_LOAD", (name) => build(Op[name as keyof typeof Op], s32));
  }
  const dwords = dwordCount(type) === 3 && fn.target.hasScalarDwordx3 ? 3 : naturalAlign(type) / 4;
  const isPlain = !isVector(type) || (isScalar(elementOf(type)) && (elementBits(type) >= 32 || type === v2s16));
  const isExact = bits === 32 * dwords && isPlain;
  const lane = isVector(type) && elementOf(type) === s64 ? s64 : s32;
  const loaded = isExact ? type : vector((32 * dwords) / bitsOf(lane), lane);
  const data = build(Op.G_AMDGPU_S_BUFFER_LOAD, loaded);
  if (bits === 32 * dwords) return b.cast(data, type);
  return b.fromWords(type, b.lanes(data).slice(0, Math.ceil(bits / bitsOf(lane))));
}

function legalizeResourceIntrinsic(b: Rewriter, inst: Inst): Reg {
  const name = intrinsicName(b.fn, inst);
  const buffer = bufferIntrinsic(name);
  if (buffer) return legalizeBuffer(b, inst, buffer);
  const image = imageIntrinsic(name);
  if (image) return legalizeImage(b, inst, image);
  if (name === "llvm.amdgcn.s.buffer.load") return legalizeScalarBufferLoad(b, inst);
  if (name === "llvm.amdgcn.make.buffer.rsrc") return makeDescriptor(b, inst);
  return name === RAY_INTRINSIC ? legalizeRayTest(b, inst) : UNCHANGED;
}

export const resourceRules: Rewrites = forOpcodes(
  [Op.G_INTRINSIC, Op.G_INTRINSIC_W_SIDE_EFFECTS],
  legalizeResourceIntrinsic,
);
