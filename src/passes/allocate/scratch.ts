/** Loads and stores of a lane's stack, by buffer or by scratch instructions. */
import { AddressSpace } from "../../ir/types.ts";
import { type Opcode, opcode } from "../../isa/opcodes.ts";
import { dwordsOf, NO_REG, type Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { Builder } from "../../mir/builder.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { scalar } from "../../mir/types.ts";

/** The `MemoryAccess.object` of everything that the allocator keeps on the stack. No pointer reaches it. */
const SPILL_AREA = -1;

export const largestScratchOffset = (target: Target): number =>
  target.hasArchitectedFlatScratch ? (1 << (target.flatOffsetBits - 1)) - 1 : target.maxBufferOffset;

export interface ScratchAddress {
  /** `NO_REG` where there are scratch instructions. */
  readonly descriptor: Reg;
  /** A scalar and a vector register to add to the offset, or `NO_REG`. */
  readonly base: Reg;
  readonly index: Reg;
  readonly offset: number;
}

/** The suffix of an access with a scalar part, a vector part, both or neither. */
export function scratchMode(target: Target, hasBase: boolean, hasIndex: boolean): string {
  if (!target.hasArchitectedFlatScratch) return hasIndex ? "_OFFEN" : "_OFFSET";
  if (hasIndex) return hasBase ? "_SVS" : "";
  return hasBase ? "_SADDR" : "_ST";
}

function scratchOpcode(target: Target, access: Access, dwords: number, { base, index }: ScratchAddress): Opcode {
  const family = target.hasArchitectedFlatScratch ? "SCRATCH" : "BUFFER";
  const mode = scratchMode(target, base !== NO_REG, index !== NO_REG);
  return opcode(`${family}_${access === Access.Load ? "LOAD" : "STORE"}_DWORD${dwords > 1 ? `X${dwords}` : ""}${mode}`);
}

export function accessScratch(b: Builder, access: Access, data: Reg, address: ScratchAddress): void {
  const { target } = b.fn;
  const { descriptor, base, index, offset } = address;
  b.begin(scratchOpcode(target, access, dwordsOf(data), address));
  if (access === Access.Load) b.def(data);
  else b.use(data);
  if (index !== NO_REG) b.use(index);
  if (descriptor !== NO_REG) b.use(descriptor);
  if (base !== NO_REG) b.use(base);
  else if (descriptor !== NO_REG) b.imm(0);
  b.imm(offset).imm(0);
  if (descriptor !== NO_REG) b.imm(0);
  const memory = new MemoryAccess(access, scalar(32 * dwordsOf(data)), AddressSpace.Private, 4);
  memory.object = SPILL_AREA;
  b.memory(memory).end();
}
