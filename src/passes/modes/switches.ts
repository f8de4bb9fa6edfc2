/**
 * Surrounds the instructions that `chooseModes` marked with their switches of EXEC, and gives a wave whose lanes
 * are all dead its way out.
 *
 * Needs: physical registers.
 */
import { CallingConvention } from "../../ir/attributes.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { ExportTarget } from "../../isa/memory/exports.ts";
import { opcode } from "../../isa/opcodes.ts";
import { overlaps, type Reg, vgpr, WHOLE } from "../../isa/registers.ts";
import { codeOf, describe } from "../../isa/table.ts";
import { IF_SCC_CLEAR, S_BRANCH, S_ENDPGM } from "../../mir/branches.ts";
import { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { fallsThrough, splitBlock } from "../../mir/graph-edits.ts";
import { maskOpcodes } from "../../mir/lane-masks.ts";
import { type Inst, InstFlag, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { reads, writes } from "../../mir/physical-operands.ts";
import { END_IF_DEAD, SET_INACTIVE } from "./opcodes.ts";

const V_CNDMASK_B32 = opcode("V_CNDMASK_B32_e64");
const EXP_DONE = opcode("EXP_DONE");

export function switchModes(fn: MachineFunction): void {
  if (!fn.info.usesModes) return;
  const b = new Builder(fn);
  const exits: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (fn.hasFlag(inst, InstFlag.AnyMode)) inst = switchAround(b, inst);
      else if (fn.opcode(inst) === END_IF_DEAD) exits.push(inst);
    }
  }
  if (exits.length > 0) branchToEarlyEnd(b, exits);
}

/** Takes in as many of the following instructions of the same mode as it can. Returns the switch back. */
function switchAround(b: Builder, first: Inst): Inst {
  const { fn } = b;
  const { exec } = fn.target;
  const op = maskOpcodes(fn.target);
  const mode = fn.flags(first) & InstFlag.AnyMode;
  const count = fn.operandCount(first);
  const outer = fn.reg(first, count - 2);
  b.before(first);
  if (mode === InstFlag.WholeWave) {
    b.begin(op.saveOr).def(outer).imm(-1).end();
  } else if (mode === InstFlag.WithoutHelpers) {
    b.begin(op.saveAnd)
      .def(outer)
      .use(fn.reg(first, count - 3))
      .end();
  } else {
    b.begin(op.move).def(outer).use(exec).end();
    b.begin(op.wholeQuads).def(exec).use(exec).end();
  }

  let last = unmark(b, first, outer);
  for (let inst = fn.next(last); inst !== NO_INST; inst = fn.next(inst)) {
    const isSameMode = (fn.flags(inst) & InstFlag.AnyMode) === mode;
    const isIndifferent = fn.traits(inst) === Trait.Salu && !reads(fn, inst, exec) && !writes(fn, inst, exec);
    if (!(isSameMode || isIndifferent) || reads(fn, inst, outer) || overwrites(fn, inst, outer, isSameMode)) break;
    if (isSameMode) inst = last = unmark(b, inst, outer);
  }
  return b.after(last).begin(op.move).def(exec).use(outer).end();
}

/** The register that a marked instruction has for the outer EXEC does not count. */
function overwrites(fn: MachineFunction, inst: Inst, reg: Reg, isMarked: boolean): boolean {
  if (!isMarked) return writes(fn, inst, reg);
  for (let index = fn.operandCount(inst) - 3; index >= 0; index--) {
    if (fn.isDef(inst, index) && overlaps(fn.reg(inst, index), reg)) return true;
  }
  return false;
}

function unmark(b: Builder, inst: Inst, outer: Reg): Inst {
  const { fn } = b;
  fn.truncateOperands(inst, fn.operandCount(inst) - (fn.hasFlag(inst, InstFlag.WithoutHelpers) ? 3 : 2));
  fn.setFlags(inst, fn.flags(inst) & ~InstFlag.AnyMode);
  if (fn.opcode(inst) !== SET_INACTIVE) return inst;
  const choice = b
    .before(inst)
    .begin(V_CNDMASK_B32)
    .from(inst, 0)
    .imm(0)
    .from(inst, 2)
    .imm(0)
    .from(inst, 1)
    .use(outer)
    .end();
  fn.erase(inst);
  return choice;
}

function branchToEarlyEnd(b: Builder, exits: Inst[]): void {
  const { fn } = b;
  for (const exit of exits.reverse()) {
    const block = fn.blockOf(exit);
    fn.addEdge(block, splitBlock(fn, block, fn.next(exit)));
  }
  // A shader part runs on into its epilog, so its last block must stay last.
  const after = fn.opcode(fn.last(fn.lastBlock)) === S_ENDPGM ? fn.lastBlock : fn.previousBlock(fn.lastBlock);
  const next = fallsThrough(fn, after) ? fn.nextBlock(after) : NO_BLOCK;
  const end = fn.newBlock(after);
  for (const exit of exits) {
    b.before(exit).begin(IF_SCC_CLEAR).target(end).end();
    fn.addEdge(b.block, end);
    fn.erase(exit);
  }
  if (next !== NO_BLOCK) b.at(after, NO_INST).begin(S_BRANCH).target(next).end();

  b.at(end, NO_INST).begin(maskOpcodes(fn.target).move).def(fn.target.exec).imm(0).end();
  exportNothing(b);
  b.begin(S_ENDPGM).imm(0).end();
}

/** A pixel shader must tell the hardware that no pixel is left, if the hardware expects any export of it. */
function exportNothing(b: Builder): void {
  const { info, target } = b.fn;
  const isPixel = info.callingConvention === CallingConvention.Pixel;
  const hasColor = info.integerAttribute("amdgpu-color-export", Number(isPixel)) !== 0;
  const hasDepth = info.integerAttribute("amdgpu-depth-export", 0) !== 0;
  if (!isPixel || !(hasColor || hasDepth || target.pixelShadersMustExport)) return;
  if (codeOf(describe(EXP_DONE), target) < 0) return;
  b.begin(EXP_DONE).imm(target.hasNullExport ? ExportTarget.Null : hasColor ? ExportTarget.Color : ExportTarget.Depth);
  for (let channel = 0; channel < 4; channel++) b.use(vgpr(0), WHOLE, RegFlag.Undef);
  b.imm(1).imm(0).imm(0).end();
}
