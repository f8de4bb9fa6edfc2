/** Sets up the stack of a kernel or a shader, where the hardware does not. */
import { CallingConvention } from "../../ir/attributes.ts";
import { AddressSpace } from "../../ir/types.ts";
import { STACK_ALIGNMENT, STACK_POINTER, stackScale } from "../../isa/calling-convention.ts";
import { scalarOffsetUnit } from "../../isa/memory/offsets.ts";
import { opcode } from "../../isa/opcodes.ts";
import { HardwareRegister, packHwreg } from "../../isa/packed-fields.ts";
import { FLAT_SCRATCH, NO_REG, partOf, type Reg, sgpr, subReg } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Input } from "../../mir/function-info.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { S_MOV_B32 } from "../../mir/moves.ts";
import { Kind } from "../../mir/operands.ts";
import { scalar } from "../../mir/types.ts";
import { alignUp } from "../../support/integers.ts";
import { emitCopy } from "./copies.ts";
import { type Frame, movesStackPointer } from "./frame.ts";

const FLAT_SCRATCH_REGISTERS = [HardwareRegister.FlatScratchLo, HardwareRegister.FlatScratchHi];
/** The bit of a descriptor's last word that makes its index stride 64 and not 32. */
const STRIDE_64_BIT = 21;

const word = (reg: Reg, index: number): Reg => partOf(reg, subReg(index));

export function setUpScratch(fn: MachineFunction, frame: Frame): void {
  const { info, target } = fn;
  const b = new Builder(fn).at(fn.entry, fn.first(fn.entry));
  info.frameSize = movesStackPointer(info) ? alignUp(frame.homesEnd, STACK_ALIGNMENT) : frame.homesEnd;
  if (frame.descriptor !== NO_REG && (info.frameSize > 0 || movesStackPointer(info))) {
    const waveOffset = addWaveOffset(fn);
    const flatInit = info.inputs[Input.FlatScratchInit];
    if (flatInit) setUpFlatScratch(b, flatInit.reg, waveOffset);
    if (!info.inputs[Input.PrivateSegmentBuffer]) buildDescriptor(b, frame.descriptor);
    add64(b, frame.descriptor, frame.descriptor, waveOffset);
  }
  if (movesStackPointer(info))
    b.begin(S_MOV_B32)
      .def(STACK_POINTER)
      .imm(info.frameSize * stackScale(target))
      .end();
}

/** Two stages that run as one shader start with eight registers of the system's. */
function isMergedShader({ info: { callingConvention }, target }: MachineFunction): boolean {
  return (
    target.hasMergedShaders &&
    (callingConvention === CallingConvention.Hull || callingConvention === CallingConvention.Geometry)
  );
}

function addWaveOffset(fn: MachineFunction): Reg {
  const { info } = fn;
  const reg = sgpr(isMergedShader(fn) ? 5 : info.preloadedSgprCount++);
  info.inputs[Input.PrivateSegmentWaveOffset] = { reg, mask: -1 };
  return reg;
}

function add64(b: Builder, to: Reg, from: Reg, offset: Reg): void {
  b.begin(opcode("S_ADD_U32")).def(word(to, 0)).use(word(from, 0)).use(offset).end();
  b.begin(opcode("S_ADDC_U32")).def(word(to, 1)).use(word(from, 1)).imm(0).end();
}

function setUpFlatScratch(b: Builder, init: Reg, waveOffset: Reg): void {
  const { flatScratchForm } = b.fn.target;
  if (flatScratchForm === "address") {
    add64(b, FLAT_SCRATCH, init, waveOffset);
  } else if (flatScratchForm === "hardware-register") {
    add64(b, init, init, waveOffset);
    for (const [index, id] of FLAT_SCRATCH_REGISTERS.entries())
      b.begin(opcode("S_SETREG_B32")).use(word(init, index)).imm(packHwreg(id)).end();
  } else {
    emitCopy(b, word(FLAT_SCRATCH, 0), word(init, 1), NO_REG);
    b.begin(opcode("S_ADD_I32")).def(word(FLAT_SCRATCH, 1)).use(word(init, 0)).use(waveOffset).end();
    b.begin(opcode("S_LSHR_B32")).def(word(FLAT_SCRATCH, 1)).use(word(FLAT_SCRATCH, 1)).imm(8).end();
  }
}

function buildDescriptor(b: Builder, descriptor: Reg): void {
  const { info, target } = b.fn;
  const address = partOf(descriptor, subReg(0, 2));
  const isCompute = info.isKernel || info.callingConvention === CallingConvention.Compute;
  if (target.os === "amdpal") {
    // PAL passes the low half of the address of a table, in which graphics has the first descriptor.
    const high = info.integerAttribute("amdgpu-git-ptr-high", -1) | 0;
    if (high === -1) b.begin(opcode("S_GETPC_B64")).def(address).end();
    else b.begin(S_MOV_B32).def(word(descriptor, 1)).imm(high).end();
    emitCopy(b, word(descriptor, 0), sgpr(isMergedShader(b.fn) ? 8 : 0), NO_REG);
    loadConstant(b, descriptor, 4, address, info.callingConvention === CallingConvention.Compute ? 16 : 0);
    const last = word(descriptor, 3);
    if (target.waveSize === 32) b.begin(opcode("S_BITSET0_B32")).def(last).imm(STRIDE_64_BIT).use(last).end();
    return;
  }
  const pointer = info.inputs[Input.ImplicitBufferPointer]?.reg;
  if (pointer === undefined) {
    for (const index of [0, 1])
      b.begin(S_MOV_B32).def(word(descriptor, index)).named(Kind.Symbol, `SCRATCH_RSRC_DWORD${index}`).end();
  } else if (isCompute) {
    emitCopy(b, address, pointer, NO_REG);
  } else {
    loadConstant(b, address, 2, pointer, 0);
  }
  b.begin(S_MOV_B32).def(word(descriptor, 2)).imm(-1).end();
  b.begin(S_MOV_B32).def(word(descriptor, 3)).imm(lastDescriptorWord(target)).end();
}

const lastDescriptorWord = (target: Target): number =>
  target.scratchFormat | (target.waveSize === 64 ? 1 << STRIDE_64_BIT : 0);

function loadConstant(b: Builder, to: Reg, dwords: number, address: Reg, bytes: number): void {
  const memory = new MemoryAccess(Access.Load | Access.Invariant, scalar(32 * dwords), AddressSpace.Constant, 4);
  b.begin(opcode(`S_LOAD_DWORDX${dwords}_IMM`))
    .def(to)
    .use(address)
    .imm(bytes / scalarOffsetUnit(b.fn.target));
  b.imm(0).memory(memory).end();
}
