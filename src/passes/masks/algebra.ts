/** Arithmetic on lane masks that folds what is known at compile time. */
import { Trait } from "../../isa/instruction-info.ts";
import { Op, type Opcode, opcodeName } from "../../isa/opcodes.ts";
import { isVirtual, MODE, NO_REG, type Reg, SCC, WHOLE } from "../../isa/registers.ts";
import { compareIntoExec, oppositeCompare } from "../../isa/relations.ts";
import { describe } from "../../isa/table.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { type MaskOpcodes, maskOpcodes } from "../../mir/lane-masks.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { writes } from "../../mir/physical-operands.ts";

export enum Known {
  Nothing,
  Undefined,
  NoLanes,
  AllLanes,
}

export interface Mask {
  readonly known: Known;
  /** A constant gets its register only if one is asked for. */
  reg: Reg;
  /** The block at whose end it is first available. */
  readonly block: Block;
}

export const UNDEFINED: Mask = { known: Known.Undefined, reg: NO_REG, block: NO_BLOCK };

const isConstant = (mask: Mask): boolean => mask.known >= Known.NoLanes;

/** How many instructions may lie between a compare and a use that relies on its EXEC. */
const SEARCH_LIMIT = 48;

export class MaskBuilder extends Builder {
  readonly op: MaskOpcodes;
  readonly exec: Mask;
  /** The origins of masks that code yet to be built will read. */
  private readonly reserved = new Set<Inst>();

  constructor(fn: MachineFunction) {
    super(fn);
    this.op = maskOpcodes(fn.target);
    this.exec = { known: Known.Nothing, reg: fn.target.exec, block: NO_BLOCK };
  }

  constant(known: Known): Mask {
    return { known, reg: NO_REG, block: this.block };
  }

  /** What the register holds, seen from the cursor's block. */
  read(reg: Reg): Mask {
    const { fn } = this;
    const def = this.origin(reg);
    if (fn.opcode(def) === Op.IMPLICIT_DEF) return UNDEFINED;
    if (fn.opcode(def) === this.op.move && fn.kind(def, 1) === Kind.Immediate) {
      if (fn.imm(def, 1) === 0 && fn.high(def, 1) === 0) return this.constant(Known.NoLanes);
      if (fn.imm(def, 1) === -1 && fn.high(def, 1) === -1) return this.constant(Known.AllLanes);
    }
    return this.held(reg);
  }

  held(reg: Reg): Mask {
    return { known: Known.Nothing, reg, block: this.block };
  }

  /** A virtual register that holds a defined mask. */
  register(mask: Mask): Reg {
    if (mask.reg === NO_REG) {
      const { block, cursor } = this;
      mask.reg = this.beforeTerminators(mask.block).compute(this.op.move, mask).reg;
      this.at(block, cursor);
    }
    return mask.reg;
  }

  /** `result = left op right`. */
  emit(op: Opcode, result: Reg, left: Mask, right?: Mask): Inst {
    this.begin(op).def(result).operand(left);
    if (right) this.operand(right);
    const inst = this.end();
    const last = this.fn.operandCount(inst) - 1;
    if (this.fn.isReg(inst, last) && this.fn.reg(inst, last) === SCC)
      this.fn.setRegFlags(inst, last, RegFlag.Implicit | RegFlag.Dead);
    return inst;
  }

  compute(op: Opcode, left: Mask, right?: Mask): Mask {
    const result = this.fn.newRegOfClass(this.op.regClass);
    this.emit(op, result, left, right);
    return this.held(result);
  }

  /** The active lanes in which `condition` is `wanted`. */
  activeWhere(condition: Mask, wanted = true): Mask {
    if (isConstant(condition)) {
      return (condition.known === Known.AllLanes) === wanted ? this.exec : this.constant(Known.NoLanes);
    }
    if (wanted && this.isWithinExec(condition.reg, 2)) return condition;
    return this.compute(wanted ? this.op.and : this.op.andNot, this.exec, condition);
  }

  union(mask: Mask, lanes: Mask): Mask {
    if (lanes.known === Known.NoLanes || mask.known === Known.AllLanes) return mask;
    if (mask.known !== Known.NoLanes) return this.compute(this.op.or, mask, lanes);
    return lanes === this.exec ? this.compute(this.op.move, lanes) : lanes;
  }

  /** `value` in the active lanes, and `old` in the others. */
  merge(old: Mask, value: Mask): Mask {
    if (value === UNDEFINED) return old;
    if (old === UNDEFINED) return value;
    if (value.known === Known.AllLanes || old.known === Known.NoLanes) return this.union(old, this.activeWhere(value));
    if (old.known === Known.AllLanes) return this.compute(this.op.orNot, value, this.exec);
    return this.union(this.compute(this.op.andNot, old, this.exec), this.activeWhere(value));
  }

  /** Counts as a reader of the mask. */
  reserve(reg: Reg): void {
    this.reserved.add(this.origin(reg));
  }

  /** What computes a mask, if only one instruction reads it. */
  privateOrigin(reg: Reg): Inst {
    const def = this.fn.definition(reg);
    if (!this.fn.hasOneUse(reg) || this.reserved.has(def)) return NO_INST;
    return this.isCopy(def) ? this.privateOrigin(this.fn.reg(def, 1)) : def;
  }

  /** Makes a comparison that has only one reader give the opposite answer, if it can. */
  invert(reg: Reg): boolean {
    const { fn } = this;
    const def = this.privateOrigin(reg);
    const opposite = oppositeCompare(fn.opcode(def), fn.target);
    if (opposite !== undefined) fn.setOpcode(def, opposite);
    return opposite !== undefined;
  }

  /** Ends the block's vector code by keeping the lanes where `condition` is `wanted`. */
  narrow(condition: Mask, wanted: boolean, isOnlyReader: boolean): void {
    const { fn, op, exec } = this;
    const compare = this.origin(condition.reg);
    const mayFuse = wanted && isOnlyReader && fn.target.hasFastCompareIntoExec;
    const fused = mayFuse ? compareIntoExec(fn.opcode(compare)) : undefined;
    if (fused === undefined || !this.isUnderSameState(compare)) {
      this.emit(wanted ? op.andTerminator : op.andNotTerminator, exec.reg, exec, condition);
      return;
    }
    this.begin(fused).flags(fn.flags(compare));
    for (let index = 0; index < describe(fused).operands.length; index++) this.from(compare, index + 1);
    this.end();
    for (let def = fn.definition(condition.reg); def !== compare; ) {
      const source = fn.definition(fn.reg(def, 1));
      fn.erase(def);
      def = source;
    }
    fn.erase(compare);
  }

  private operand(mask: Mask): void {
    if (isConstant(mask)) this.imm(mask.known === Known.NoLanes ? 0 : -1);
    else this.use(mask.reg);
  }

  private isCopy(inst: Inst): boolean {
    const { fn } = this;
    return fn.opcode(inst) === Op.COPY && isVirtual(fn.reg(inst, 1)) && fn.subReg(inst, 1) === WHOLE;
  }

  private origin(reg: Reg): Inst {
    let def = this.fn.definition(reg);
    while (this.isCopy(def)) def = this.fn.definition(this.fn.reg(def, 1));
    return def;
  }

  /** Whether the mask has no inactive lane at the cursor. A comparison leaves zeros in those. */
  private isWithinExec(reg: Reg, depth: number): boolean {
    const { fn, op } = this;
    const def = this.origin(reg);
    if (fn.blockOf(def) !== this.block || fn.info.usesModes) return false;
    const code = fn.opcode(def);
    if (depth > 0 && (code === op.and || code === op.or || code === op.xor || code === op.andNot)) {
      const isWithin = (index: number): boolean =>
        fn.isReg(def, index) && isVirtual(fn.reg(def, index)) && this.isWithinExec(fn.reg(def, index), depth - 1);
      if (code === op.andNot) return isWithin(1);
      return code === op.and ? isWithin(1) || isWithin(2) : isWithin(1) && isWithin(2);
    }
    return opcodeName(code).startsWith("V_CMP_") && this.isUnderSameState(def);
  }

  /** Whether `earlier` comes shortly before the cursor, with no change of EXEC or MODE between. */
  private isUnderSameState(earlier: Inst): boolean {
    const { fn } = this;
    if (fn.blockOf(earlier) !== this.block) return false;
    let inst = earlier;
    for (let steps = 0; inst !== this.cursor && inst !== NO_INST && steps < SEARCH_LIMIT; steps++) {
      if (writes(fn, inst, fn.target.exec) || writes(fn, inst, MODE) || fn.traits(inst) & Trait.Call) return false;
      inst = fn.next(inst);
    }
    return inst === this.cursor;
  }
}
