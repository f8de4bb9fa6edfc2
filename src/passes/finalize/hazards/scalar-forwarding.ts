/**
 * On GFX12, once the vector unit has read a pair of scalar registers, later writes to that pair are not interlocked:
 * a reader must wait for them with `s_wait_alu`.
 *
 * Needs: the final instructions.
 * Evidence: `llc-22 -run-pass=amdgpu-wait-sgpr-hazards` for gfx1200. LLVM 19 does not know the rule.
 */
import { flowForward } from "../../../analysis/control-flow.ts";
import { Format, Trait } from "../../../isa/instruction-info.ts";
import { DEPCTR, NO_DEPENDENCY } from "../../../isa/packed-fields.ts";
import { dwordsOf, firstUnit, isPhysical, Unit } from "../../../isa/registers.ts";
import { describe } from "../../../isa/table.ts";
import { S_ENDPGM } from "../../../mir/branches.ts";
import { Builder } from "../../../mir/builder.ts";
import type { MachineFunction } from "../../../mir/function.ts";
import { type Block, type Inst, NO_INST } from "../../../mir/operands.ts";
import { S_WAITCNT_DEPCTR } from "./hazard.ts";
import { joinBundle } from "./hazards.ts";

/** Where a state has each of its sets of units, which take four words. */
enum Part {
  /** Both units of each pair that the vector unit may have read. */
  Exposed = 0,
  /** Those of them with a write under way. */
  ScalarWrites = 4,
  VectorWrites = 8,
  End = 12,
}

const VCC_WORD = Part.VectorWrites + (Unit.VccLo >> 5);
const VCC_BITS = 3 << Unit.VccLo;
const { saSdst, vaSdst, vaVcc } = DEPCTR;

export function awaitScalarWrites(fn: MachineFunction): void {
  if (!fn.target.hasScalarForwardingHazard) return;
  const tracker = new Tracker(fn);
  const { state } = tracker;
  const starts = fn.scratch.ints(Part.End * fn.blocks.length);
  if (!fn.info.isEntry) starts.fill(-1, Part.End * fn.entry, Part.End * fn.entry + Part.ScalarWrites);
  // A wait from an earlier visit stays, which is never wrong.
  const visit = (block: Block): void => {
    for (let word = 0; word < Part.End; word++) state[word] = starts[Part.End * block + word];
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) tracker.visit(inst);
  };
  flowForward(fn, visit, (successor) => {
    let added = 0;
    for (let word = 0, at = Part.End * successor; word < Part.End; word++, at++) {
      added |= state[word] & ~starts[at];
      starts[at] |= state[word];
    }
    return added !== 0;
  });
}

class Tracker {
  readonly state: Int32Array;

  constructor(private readonly fn: MachineFunction) {
    this.state = fn.scratch.ints(Part.End);
  }

  visit(inst: Inst): void {
    const { fn, state } = this;
    const { opcode: op, traits, format } = describe(fn.opcode(inst));
    if (op === S_WAITCNT_DEPCTR) this.settle(fn.imm(inst, 0));
    else if (format === Format.Smem || (format >= Format.Mubuf && format <= Format.Vsample)) this.settle(0);
    else if (traits & (Trait.Call | Trait.Return) && op !== S_ENDPGM) {
      this.wait(inst, this.everything());
      state.fill(-1, Part.Exposed, Part.ScalarWrites);
    } else if (traits & (Trait.Valu | Trait.Salu)) this.operate(inst, (traits & Trait.Valu) !== 0);
  }

  private operate(inst: Inst, isVector: boolean): void {
    const { fn, state } = this;
    let wait = NO_DEPENDENCY;
    let hasResults = false;
    for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
      const bits = this.bitsOf(inst, index);
      if (bits === 0) continue;
      if (fn.isDef(inst, index)) {
        hasResults = true;
        continue;
      }
      const word = firstUnit(fn.reg(inst, index)) >> 5;
      const counter = Part.VectorWrites + word === VCC_WORD && bits & VCC_BITS ? vaVcc : vaSdst;
      if (state[Part.ScalarWrites + word] & bits) wait = saSdst.set(wait, 0);
      if (state[Part.VectorWrites + word] & bits) {
        // The scalar unit does wait for the vector unit.
        if (isVector) wait = counter.set(wait, 0);
        else this.settle(counter.set(NO_DEPENDENCY, 0));
      }
      if (isVector) state[Part.Exposed + word] |= bits | ((bits & 0x55555555) << 1) | ((bits >>> 1) & 0x55555555);
    }
    this.wait(inst, wait);
    for (let index = 0; hasResults && index < fn.operandCount(inst); index++) {
      const bits = fn.isDef(inst, index) ? this.bitsOf(inst, index) : 0;
      if (bits === 0) continue;
      const word = firstUnit(fn.reg(inst, index)) >> 5;
      state[(isVector ? Part.VectorWrites : Part.ScalarWrites) + word] |= bits & state[Part.Exposed + word];
    }
  }

  /** The operand's bits in its word of a set. An ALU's operands are aligned, so they lie in one. */
  private bitsOf(inst: Inst, index: number): number {
    const reg = this.fn.reg(inst, index);
    if (!isPhysical(reg) || firstUnit(reg) >= Unit.M0 || !this.fn.isReg(inst, index)) return 0;
    return (-1 >>> (32 - dwordsOf(reg))) << firstUnit(reg);
  }

  /** The wait that leaves no write under way, as callers and callees expect of each other. */
  private everything(): number {
    const { state } = this;
    let wait = state[VCC_WORD] & VCC_BITS ? vaVcc.set(NO_DEPENDENCY, 0) : NO_DEPENDENCY;
    for (let word: number = Part.ScalarWrites; word < Part.End; word++) {
      if (state[word] & ~(word === VCC_WORD ? VCC_BITS : 0))
        wait = (word < Part.VectorWrites ? saSdst : vaSdst).set(wait, 0);
    }
    return wait;
  }

  private wait(inst: Inst, wait: number): void {
    const { fn } = this;
    if (wait === NO_DEPENDENCY) return;
    this.settle(wait);
    const cursor = fn.traits(inst) & Trait.Terminator ? fn.firstTerminator(fn.blockOf(inst)) || inst : inst;
    const previous = fn.previous(cursor);
    if (fn.opcode(previous) === S_WAITCNT_DEPCTR) fn.setImm(previous, 0, fn.imm(previous, 0) & wait);
    else joinBundle(fn, new Builder(fn).before(cursor).begin(S_WAITCNT_DEPCTR).imm(wait).end());
  }

  private settle(wait: number): void {
    const { state } = this;
    const vcc = vaVcc.get(wait) === 0 ? 0 : state[VCC_WORD] & VCC_BITS;
    for (let word = 0; word < 4; word++) {
      if (saSdst.get(wait) === 0) state[Part.ScalarWrites + word] = 0;
      if (vaSdst.get(wait) === 0) state[Part.VectorWrites + word] = 0;
    }
    state[VCC_WORD] = (state[VCC_WORD] & ~VCC_BITS) | vcc;
  }
}
