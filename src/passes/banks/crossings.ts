/** Moves operands to the bank in which their instruction needs them. */

import { KnownBits } from "../../analysis/known-bits.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { isVirtual, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { GenericBuilder } from "../../mir/generic-builder.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { Access } from "../../mir/memory.ts";
import { Bank, type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { isConstantOpcode } from "../../mir/queries.ts";
import { bitsOf, s1, s32, vector } from "../../mir/types.ts";
import { isScalarBufferOpcode } from "../buffer-intrinsics.ts";
import { splitPointer } from "../pointers.ts";
import { Rewriter } from "../rewrite.ts";
import { isBufferBase } from "../select/addressing.ts";
import { isScalarLoad } from "../select/scalar-loads.ts";
import { selectorOf } from "../select/selectors.ts";
import { Anchors } from "./anchors.ts";
import { loadByLanes } from "./scalar-buffer-loads.ts";
import { buildWaterfalls, type Waterfall } from "./waterfall.ts";

/** A descriptor whose address is uniform is best loaded by the scalar unit, even if the vector unit computes that. */
export const isPromisedScalar = (fn: MachineFunction, inst: Inst): boolean =>
  fn.opcode(inst) === Op.G_LOAD && (fn.memory(inst) as MemoryAccess).is(Access.Uniform) && isScalarLoad(fn, inst);

const NONE: readonly number[] = [];
const MAX_VECTOR_LOAD_BYTES = 16;

export class Crossings {
  private readonly b: GenericBuilder;
  private readonly anchors: Anchors | undefined;
  private readonly waterfalls: Waterfall[] = [];
  private readonly firstLanes = new Map<Reg, Reg>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly divergent: Uint8Array,
  ) {
    this.b = new Rewriter(fn);
    this.anchors = fn.options.globalIsel ? undefined : new Anchors(this.b, new KnownBits(fn));
  }

  run(): void {
    const { fn } = this;
    for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
      for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
        const opcode = fn.opcode(inst);
        if (opcode === Op.G_PHI) this.feedPhi(inst);
        else if (opcode === Op.G_LOAD && this.isTooWide(inst)) this.splitLoad(inst);
        else if (isScalarBufferOpcode(opcode) && this.runsOnVectorUnit(inst)) this.feed(loadByLanes(this.b, inst));
        else if (fn.traits(inst) & Trait.Generic) this.feed(inst);
      }
    }
    buildWaterfalls(this.b, this.waterfalls);
  }

  /** A copy from a vector register to a scalar one is selected as a read of the first active lane. */
  private copyTo(bank: Bank, source: Reg): Reg {
    const copy = this.fn.newReg(this.fn.type(source), bank);
    this.b.copy(copy, source);
    return copy;
  }

  /** One read serves a block, unless the value is only uniform among the lanes that some user runs for. */
  private firstLaneOf(source: Reg): Reg {
    const earlier = this.firstLanes.get(source);
    if (earlier && this.fn.blockOf(this.fn.definition(earlier)) === this.b.block) return earlier;
    const copy = this.copyTo(Bank.Sgpr, source);
    if (!this.divergent[source] && !this.fn.options.globalIsel) this.firstLanes.set(source, copy);
    return copy;
  }

  private feedScalarAddress(load: Inst): void {
    const { fn, b } = this;
    if (fn.bank(fn.reg(load, 1)) === Bank.Sgpr) return;
    b.before(load);
    fn.setReg(load, 1, this.firstLaneOf(fn.reg(load, 1)));
  }

  private feed(inst: Inst): void {
    const { fn, b } = this;
    const opcode = fn.opcode(inst);
    if (opcode >= Op.G_LOAD && opcode <= Op.G_STORE && this.runsOnVectorUnit(inst)) this.anchors?.apply(inst);
    if (isPromisedScalar(fn, inst) && !this.runsOnVectorUnit(inst)) this.feedScalarAddress(inst);
    const selector = selectorOf(fn, inst);
    const scalarOperands = selector?.scalarOperands?.(fn, inst) ?? NONE;
    // Selection copies scalar operands where it must. LLVM's MIR has a copy of each already.
    if (fn.options.globalIsel && this.runsOnVectorUnit(inst)) {
      for (let index = fn.defCount(inst); index < fn.operandCount(inst); index++) {
        const reg = fn.reg(inst, index);
        if (!fn.isReg(inst, index) || !isVirtual(reg) || fn.bank(reg) !== Bank.Sgpr || fn.type(reg) === s1) continue;
        b.before(inst);
        const staysScalar = scalarOperands.includes(index) || (index === 1 && isBufferBase(fn, inst));
        if (!staysScalar) fn.setReg(inst, index, this.copyTo(Bank.Vgpr, reg));
      }
    }
    if (scalarOperands.length > 0) this.feedScalars(inst, scalarOperands, selector?.isRepeated === true);
  }

  /** A memory access or an image query is repeated for each value of its operands. Anything else is defined only for uniform ones. */
  private feedScalars(inst: Inst, indices: readonly number[], isRepeated: boolean): void {
    const { fn, b } = this;
    const operands: number[] = [];
    const usesDescriptor = fn.memory(inst) !== undefined || fn.opcode(inst) === Op.G_AMDGPU_INTRIN_IMAGE_LOAD;
    for (const index of indices) {
      const reg = fn.reg(inst, index);
      if (!isVirtual(reg) || fn.bank(reg) === Bank.Sgpr) continue;
      b.before(inst);
      if (this.divergent[reg] ? usesDescriptor || isRepeated : usesDescriptor && fn.options.globalIsel)
        operands.push(index);
      else fn.setReg(inst, index, this.firstLaneOf(reg));
    }
    if (operands.length > 0) this.waterfalls.push({ first: inst, last: inst, user: inst, operands });
  }

  private runsOnVectorUnit(inst: Inst): boolean {
    const { fn } = this;
    return fn.defCount(inst) > 0 ? fn.bank(fn.reg(inst, 0)) !== Bank.Sgpr : fn.memory(inst) !== undefined;
  }

  /** Constants and scalar values enter a phi at the end of the block that they come from, in the phi's own bank. */
  private feedPhi(phi: Inst): void {
    const { fn, b } = this;
    const bank = fn.bank(fn.reg(phi, 0));
    if (bank === Bank.Vcc) return;
    for (let index = 1; index < fn.operandCount(phi); index += 2) {
      const source = fn.reg(phi, index);
      const def = fn.definition(source);
      const opcode = fn.opcode(def);
      const isFree = isConstantOpcode(opcode) || opcode === Op.G_IMPLICIT_DEF;
      if (!isFree && fn.bank(source) === bank) continue;
      const local = fn.newReg(fn.type(source), bank);
      b.before(phi)
        .beforeTerminators(fn.blockOperand(phi, index + 1))
        .begin(isFree ? opcode : Op.COPY)
        .def(local);
      if (!isFree) b.use(source);
      else if (opcode !== Op.G_IMPLICIT_DEF) b.from(def, 1);
      b.end();
      fn.setReg(phi, index, local);
    }
  }

  private isTooWide(load: Inst): boolean {
    const result = this.fn.reg(load, 0);
    return bitsOf(this.fn.type(result)) > 8 * MAX_VECTOR_LOAD_BYTES && this.fn.bank(result) === Bank.Vgpr;
  }

  /** The legalizer leaves whole the loads that the scalar unit might do. */
  private splitLoad(load: Inst): void {
    const { fn, b } = this;
    const [result, address] = [fn.reg(load, 0), fn.reg(load, 1)];
    const access = fn.memory(load) as MemoryAccess;
    const type = vector(MAX_VECTOR_LOAD_BYTES / 4, s32);
    const parts = splitPointer(fn, address);
    const [base, start] = fn.type(parts[0]) === fn.type(address) ? parts : [address, 0];
    const firstNew = fn.regLimit;
    const pieces: Reg[] = [];
    b.before(load);
    for (let offset = 0; offset < access.bytes; offset += MAX_VECTOR_LOAD_BYTES) {
      pieces.push(b.load(type, b.offsetPointer(base, start + offset), access.resized(type, offset)));
    }
    // The register stays, since its uniformity is known.
    fn.setReg(fn.definition(b.merge(fn.type(result), pieces)), 0, result);
    fn.erase(load);
    for (let reg = firstNew as Reg; reg < fn.regLimit; reg++) {
      const opcode = fn.opcode(fn.definition(reg));
      fn.setBank(reg, opcode === Op.G_CONSTANT ? Bank.Sgpr : opcode === Op.G_PTR_ADD ? fn.bank(base) : Bank.Vgpr);
    }
    for (const piece of pieces) this.anchors?.apply(fn.definition(piece));
  }
}
