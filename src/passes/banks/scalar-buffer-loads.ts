/**
 * Turns a scalar buffer load that differs between lanes into a vector one. A vector load moves at most four dwords,
 * so a wider one has several results, from consecutive addresses: that keeps them in one waterfall loop.
 */
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import { MemoryAccess } from "../../mir/memory.ts";
import { Bank, type Inst, NO_INST } from "../../mir/operands.ts";
import { definedBy, skipCopies, splitConstantOffset } from "../../mir/queries.ts";
import { bitsOf, dwordCount, s32, scalar, vector } from "../../mir/types.ts";

/** A scalar offset up to this is an inline constant. */
const MAX_INLINE = 64;

/** A constant as a scalar offset and an instruction's offset, the second leaving room for `span` bytes of loads. */
function splitConstant(constant: number, span: number, target: Target): [scalar: number, offset: number] | undefined {
  const { maxBufferOffset } = target;
  const limit = maxBufferOffset - (maxBufferOffset % span);
  if (constant <= limit) return constant < 0 ? undefined : [0, constant];
  // Where `addr64` exists, bounds are not checked properly with a scalar offset.
  if (target.hasAddr64 || target.hasRestrictedSoffset) return undefined;
  if (constant <= limit + MAX_INLINE) return [constant - limit, limit];
  const offset = (constant + span) & maxBufferOffset;
  return offset <= limit ? [constant - offset, offset] : undefined;
}

interface Offsets {
  /** `NO_REG` for zero. */
  readonly vector: Reg;
  /** A register, or else a constant. */
  readonly scalar: Reg;
  readonly scalarConstant: number;
  readonly constant: number;
}

function splitOffset({ fn }: GenericBuilder, offset: Reg, span: number): Offsets {
  const [base, addend] = splitConstantOffset(fn, offset);
  const parts = base === offset ? undefined : splitConstant(addend, span, fn.target);
  if (parts) {
    const [scalarConstant, constant] = parts;
    if (base === NO_REG || fn.bank(base) === Bank.Vgpr)
      return { vector: base, scalar: NO_REG, scalarConstant, constant };
    if (scalarConstant === 0) return { vector: NO_REG, scalar: base, scalarConstant, constant };
  }
  const sum = definedBy(fn, offset, Op.G_ADD);
  if (sum !== NO_INST && addend >= 0) {
    const terms = [skipCopies(fn, fn.reg(sum, 1)), skipCopies(fn, fn.reg(sum, 2))];
    const [vector, scalar] = [Bank.Vgpr, Bank.Sgpr].map((bank) => terms.find((term) => fn.bank(term) === bank));
    if (vector && scalar) return { vector, scalar, scalarConstant: 0, constant: 0 };
  }
  return { vector: offset, scalar: NO_REG, scalarConstant: 0, constant: 0 };
}

/** Returns the vector load, whose operands may not be in the right banks yet. */
export function loadByLanes(b: GenericBuilder, load: Inst): Inst {
  const { fn } = b;
  const result = fn.reg(load, 0);
  const count = Math.ceil(dwordCount(fn.type(result)) / 4);
  const { flags, addressSpace, bytes } = fn.memory(load) as MemoryAccess;
  const isPadded = bytes === 12 && fn.target.hasDwordx3 && !fn.options.globalIsel;
  const type = isPadded ? vector(3, s32) : count === 1 ? fn.type(result) : vector(4, s32);
  const offsets = splitOffset(b, fn.reg(load, 2), count === 1 ? 1 : 16 * count);
  const inBank = (bank: Bank, reg: Reg): Reg => {
    fn.setBank(reg, bank);
    return reg;
  };
  const constant = (bank: Bank, value: number): Reg => inBank(bank, b.constant(s32, value));
  b.before(load);
  let vectorOffset = offsets.vector || constant(Bank.Vgpr, 0);
  if (fn.bank(vectorOffset) === Bank.Sgpr) {
    vectorOffset = fn.reg(b.copy(fn.newReg(s32, Bank.Vgpr), vectorOffset), 0);
  }
  const scalarOffset = offsets.scalar || constant(Bank.Sgpr, offsets.scalarConstant);
  const index = constant(Bank.Vgpr, 0);

  const access = new MemoryAccess(flags, scalar(bytes < 4 ? 8 * bytes : bitsOf(type)), addressSpace, 4);
  if (!offsets.vector && !offsets.scalar) access.offset = offsets.scalarConstant + offsets.constant;
  const pieces = Array.from({ length: count }, () => fn.newReg(type, Bank.Vgpr));
  b.begin(Op.G_AMDGPU_BUFFER_LOAD + (fn.opcode(load) - Op.G_AMDGPU_S_BUFFER_LOAD));
  for (const piece of pieces) b.def(piece);
  b.from(load, 1).use(index).use(vectorOffset).use(scalarOffset).imm(offsets.constant);
  const vectorLoad = b.from(load, 3).imm(0).memory(access).end();
  const firstNew = fn.regLimit;
  const parts = isPadded ? [...b.words(pieces[0]), b.undef(s32)].slice(0, dwordCount(fn.type(result))) : pieces;
  fn.replaceUses(result, b.merge(fn.type(result), parts));
  for (let reg = firstNew as Reg; reg < fn.regLimit; reg++) fn.setBank(reg, Bank.Vgpr);
  fn.erase(load);
  return vectorLoad;
}
