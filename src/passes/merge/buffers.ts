/** Buffer accesses of whole dwords, once they are legal. Bounds are checked for each dword, so a wider access has the same effect. */
import { withComponents } from "../../isa/memory/buffer-formats.ts";
import { isSwizzled } from "../../isa/memory/cache-policy.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { constantOf, splitConstantOffset } from "../../mir/queries.ts";
import { dwordCount } from "../../mir/types.ts";
import { BufferOperand } from "../buffer-intrinsics.ts";
import type { Rewriter } from "../rewrite.ts";
import { type Family, mergeAccesses, type Site } from "./merge.ts";

const OFFSET = 1 + BufferOperand.Offset;
const FORMAT = 1 + BufferOperand.Format;
const VECTOR_OFFSET = 1 + BufferOperand.VectorOffset;
const SCALAR_OFFSET = 2;

const isTyped = (opcode: number): boolean =>
  opcode === Op.G_AMDGPU_TBUFFER_LOAD_FORMAT || opcode === Op.G_AMDGPU_TBUFFER_STORE_FORMAT;

/** The operand's offset, computed again at the cursor, which may be before the site. */
function scalarOffset(b: Rewriter, { inst, base, offset }: Site): Reg {
  const original = b.operand(inst, SCALAR_OFFSET);
  if (base === NO_REG) return b.constant(b.fn.type(original), offset);
  const sum = b.fn.definition(original);
  return base === original ? base : b.withConstant(b.fn.opcode(sum) as Op, base, offset, b.fn.flags(sum));
}

const buffers: Family = {
  basesAreWhole: false,

  locate({ fn }, site) {
    const { inst } = site;
    const opcode = fn.opcode(inst);
    const isScalar = opcode === Op.G_AMDGPU_S_BUFFER_LOAD;
    const isVector = opcode === Op.G_AMDGPU_BUFFER_LOAD || opcode === Op.G_AMDGPU_BUFFER_STORE || isTyped(opcode);
    if (!isScalar && !isVector) return false;
    const dwords = dwordCount(fn.type(fn.reg(inst, 0)));
    site.bytes = 4 * dwords;
    site.cannotFault = true;
    if (isScalar) [site.base, site.offset] = splitConstantOffset(fn, fn.reg(inst, SCALAR_OFFSET));
    else [site.base, site.offset] = [fn.reg(inst, VECTOR_OFFSET), fn.imm(inst, OFFSET)];
    if (site.memory.bytes !== site.bytes || site.offset % 4 !== 0) return false;
    if (isVector && isSwizzled(fn.imm(inst, fn.operandCount(inst) - 2), fn.target)) return false;
    return !isTyped(opcode) || withComponents(fn.target, fn.imm(inst, FORMAT), dwords) === fn.imm(inst, FORMAT);
  },

  areAlike(fn, { inst: first }, { inst: second }) {
    const opcode = fn.opcode(first);
    if (opcode !== fn.opcode(second)) return false;
    for (let index = fn.operandCount(first) - 1; index > 0; index--) {
      const [x, y] = [fn.imm(first, index), fn.imm(second, index)];
      if (x === y || index === (opcode === Op.G_AMDGPU_S_BUFFER_LOAD ? SCALAR_OFFSET : OFFSET)) continue;
      const areSame = fn.isReg(first, index)
        ? (constantOf(fn, x as Reg) ?? Number.NaN) === constantOf(fn, y as Reg)
        : index === FORMAT && isTyped(opcode) && withComponents(fn.target, x, 1) === withComponents(fn.target, y, 1);
      if (!areSame) return false;
    }
    return true;
  },

  size({ fn }, run, bytes) {
    const isScalar = fn.opcode(run[0].inst) === Op.G_AMDGPU_S_BUFFER_LOAD;
    const hasTriples = isScalar ? fn.target.hasScalarDwordx3 : fn.target.hasDwordx3;
    return (bytes === 12 ? hasTriples : bytes <= 16 || (bytes === 32 && isScalar)) ? bytes : 0;
  },

  build(b, [lowest], data) {
    const { fn, cursor } = b;
    const opcode = fn.opcode(cursor);
    const type = fn.type(data);
    b.begin(opcode).memory(lowest.memory.resized(type, 0));
    if (lowest.isStore) b.use(data);
    else b.def(data);
    for (let index = 1; index < fn.operandCount(cursor); index++) {
      if (opcode === Op.G_AMDGPU_S_BUFFER_LOAD && index === SCALAR_OFFSET) b.use(scalarOffset(b, lowest));
      else if (index === OFFSET) b.imm(lowest.offset);
      else if (index === FORMAT && isTyped(opcode))
        b.imm(withComponents(fn.target, fn.imm(cursor, FORMAT), dwordCount(type)));
      else b.from(cursor, index);
    }
    return b.end();
  },
};

export function mergeBufferAccesses(fn: MachineFunction): void {
  if (fn.hasMade(Op.G_AMDGPU_S_BUFFER_LOAD, Op.G_AMDGPU_BUFFER_ATOMIC_SWAP)) mergeAccesses(fn, buffers);
}
