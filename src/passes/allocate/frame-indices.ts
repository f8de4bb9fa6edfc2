/**
 * Lays out the stack's variables, and replaces each frame index by an offset or an address.
 *
 * Needs: selected code in SSA form. Spill homes come after the variables, so these offsets are final.
 *
 * An entry point's addresses are constants. A callable function computes each once, at its top, where SCC is free.
 */
import { STACK_ALIGNMENT, stackScale } from "../../isa/calling-convention.ts";
import { Format, type InstructionInfo, Role } from "../../isa/instruction-info.ts";
import { opcode } from "../../isa/opcodes.ts";
import { classFiles, sgprClass, vectorClass } from "../../isa/register-classes.ts";
import { File, NO_REG, type Reg } from "../../isa/registers.ts";
import { describe, findOpcode } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { StackObject } from "../../mir/function-info.ts";
import { moveOpcode, S_MOV_B32, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, Kind, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { alignUp } from "../../support/integers.ts";
import { checkLimit } from "../../support/limits.ts";
import { frameBase } from "./frame.ts";
import { largestScratchOffset, scratchMode } from "./scratch.ts";

/** A lane's stack has 32-bit addresses, and a stack pointer may count the bytes of 64 lanes. */
const LARGEST_FRAME = 2 ** 25;

export function resolveFrameIndices(fn: MachineFunction): void {
  const { info } = fn;
  if (info.stackObjects.length === 0) return;
  const users: [Inst, StackObject][] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      for (let index = 0; index < fn.operandCount(inst); index++) {
        if (fn.kind(inst, index) === Kind.FrameIndex) users.push([inst, info.stackObjects[fn.imm(inst, index)]]);
      }
    }
  }
  layOutObjects(fn, new Set(users.map(([, object]) => object)));
  const resolver = new Resolver(fn);
  for (const [inst, object] of users) resolver.resolve(inst, object);
}

/** A callable function's frame may be less aligned than a variable, which then has room to align itself in. */
const alignsItself = ({ info }: MachineFunction, { align, kind }: StackObject): boolean =>
  !info.isEntry && align > STACK_ALIGNMENT && kind !== "argument";

/** Small variables go first, so that more offsets fit in their instructions. */
function layOutObjects(fn: MachineFunction, used: ReadonlySet<StackObject>): void {
  const { info } = fn;
  let end = 0;
  for (const { kind, offset, size } of info.stackObjects) if (kind === "argument") end = Math.max(end, offset + size);
  for (const object of [...used].sort((a, b) => a.size - b.size)) {
    if (object.kind === "argument") continue;
    const isPadded = alignsItself(fn, object);
    object.offset = alignUp(end, isPadded ? STACK_ALIGNMENT : Math.max(object.align, 4));
    end = object.offset + object.size + (isPadded ? object.align - STACK_ALIGNMENT : 0);
  }
  checkLimit(info.ir.position, end, LARGEST_FRAME, "bytes in a stack frame");
  info.frameSize = alignUp(end, 4);
}

class Resolver {
  private readonly base: Reg;
  private readonly top: Builder;
  private readonly here: Builder;
  private readonly addresses = new Map<StackObject, Reg>();
  private laneBase: Reg = NO_REG;

  constructor(private readonly fn: MachineFunction) {
    this.base = frameBase(fn.info);
    this.top = new Builder(fn).at(fn.entry, fn.first(fn.entry));
    this.here = new Builder(fn);
  }

  /** Replaces the instruction's first frame index. */
  resolve(inst: Inst, object: StackObject): void {
    const { fn, here } = this;
    const info = describe(fn.opcode(inst));
    let index = 0;
    while (fn.kind(inst, index) !== Kind.FrameIndex) index++;
    if (!alignsItself(fn, object) && this.foldIntoAccess(inst, info, index, object)) return;
    const address = this.base === NO_REG ? NO_REG : this.addressOf(object);
    if (info.opcode === S_MOV_B32 || info.opcode === V_MOV_B32) {
      if (address === NO_REG) fn.setImm(inst, index, object.offset);
      else fn.replaceWithReg(inst, index, address);
      return;
    }
    const file = classFiles(info.operands[index].regClass) & File.Vector ? File.Vector : File.Scalar;
    const reg = fn.newRegOfClass(file === File.Vector ? vectorClass(1) : sgprClass(1));
    if (address === NO_REG) here.before(inst).begin(moveOpcode(file)).def(reg).imm(object.offset).end();
    else here.before(inst).copy(reg, address);
    fn.replaceWithReg(inst, index, reg);
  }

  /** Makes an access to the object count from the frame's base, if its offset can reach. */
  private foldIntoAccess(
    inst: Inst,
    { format, slot, name }: InstructionInfo,
    index: number,
    object: StackObject,
  ): boolean {
    const { fn, base } = this;
    const { target } = fn;
    const isBuffer = format === Format.Mubuf && name.endsWith("_OFFEN") && index === slot[Role.Vaddr];
    const isScratch =
      format === Format.Scratch && index === (slot[Role.Saddr] < 0 ? slot[Role.Vaddr] : slot[Role.Saddr]);
    if (
      isBuffer
        ? fn.kind(inst, slot[Role.Soffset]) !== Kind.Immediate || fn.imm(inst, slot[Role.Soffset]) !== 0
        : !isScratch
    ) {
      return false;
    }
    const offset = fn.imm(inst, slot[Role.Offset]) + object.offset;
    const mode = scratchMode(target, base !== NO_REG, isScratch && slot[Role.Saddr] >= 0 && slot[Role.Vaddr] >= 0);
    const folded = findOpcode(name.replace(/_(OFFEN|SVS|SADDR)$/, "") + mode);
    if (folded === undefined || offset < 0 || offset > largestScratchOffset(target)) return false;
    fn.setOpcode(inst, folded);
    fn.setImm(inst, slot[Role.Offset], offset);
    if (base !== NO_REG) fn.replaceWithReg(inst, isBuffer ? slot[Role.Soffset] : index, base);
    if (isBuffer || base === NO_REG) fn.removeOperand(inst, index);
    return true;
  }

  private addressOf(object: StackObject): Reg {
    let address = this.addresses.get(object);
    if (address !== undefined) return address;
    this.laneBase ||= this.compute("S_LSHR_B32", this.base, Math.log2(stackScale(this.fn.target)));
    const slack = alignsItself(this.fn, object) ? object.align - 1 : 0;
    address = this.compute("S_ADD_I32", this.laneBase, object.offset + slack);
    if (slack > 0) address = this.compute("S_AND_B32", address, ~slack);
    this.addresses.set(object, address);
    return address;
  }

  private compute(operation: string, source: Reg, constant: number): Reg {
    const result = this.fn.newRegOfClass(sgprClass(1));
    if (constant === 0) this.top.copy(result, source);
    else this.top.begin(opcode(operation)).def(result).use(source).imm(constant).end();
    return result;
  }
}
