/**
 * Decides which lanes run each instruction, where that is not just what control flow says.
 *
 * Needs: SSA form, with control flow lowered to EXEC.
 * Guarantees: none of the pseudo-instructions of `opcodes.ts` but `SET_INACTIVE` and `END_IF_DEAD`.
 *
 * A pixel shader runs with its helper lanes from its start until nothing needs them. An instruction that needs
 * another EXEC than its neighbours is only marked here. It gets its switches after allocation, so that no copy
 * or reload can land in the wrong mode.
 */
import { CallingConvention } from "../../ir/attributes.ts";
import { Format, Trait } from "../../isa/instruction-info.ts";
import { ExportTarget } from "../../isa/memory/exports.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { sgprClass } from "../../isa/register-classes.ts";
import { EXEC, EXEC_HI, EXEC_LO, File, fileOf, isPhysical, M0, type Reg, subReg } from "../../isa/registers.ts";
import { describe } from "../../isa/table.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { S_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { writes } from "../../mir/physical-operands.ts";
import { definedBy } from "../../mir/queries.ts";
import { fail } from "../../support/diagnostics.ts";
import { MaskBuilder } from "../masks/algebra.ts";
import { INIT_EXEC, INIT_EXEC_FROM_INPUT, KILL, SET_INACTIVE, STRICT_WQM, STRICT_WWM, WQM } from "./opcodes.ts";
import { placeHelperLanes } from "./whole-quad.ts";
import { runInStrictModes } from "./whole-wave.ts";

const S_BFE_U32 = opcode("S_BFE_U32");
const S_BFM_B64 = opcode("S_BFM_B64");
const S_CMP_EQ_U32 = opcode("S_CMP_EQ_U32");
const S_CSELECT_B64 = opcode("S_CSELECT_B64");

export function chooseModes(fn: MachineFunction): void {
  if (!fn.info.usesModes) return;
  const hasDerivatives = fn.info.callingConvention === CallingConvention.Pixel;
  const strictRoots: Inst[] = [];
  const initializers: Inst[] = [];
  let lastNeed = NO_INST;
  let hasKilled = false;
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const { opcode: op, traits, format } = describe(fn.opcode(inst));
      if (op === STRICT_WWM || op === STRICT_WQM || op === SET_INACTIVE) {
        strictRoots.push(inst);
      } else if (op === INIT_EXEC || op === INIT_EXEC_FROM_INPUT) {
        initializers.push(inst);
      } else if (op === KILL) {
        hasKilled = true;
      } else if (op === WQM) {
        fn.setOpcode(inst, Op.COPY);
        fn.truncateOperands(inst, 2);
        lastNeed = inst;
      } else if (format === Format.LdsDir) {
        // It spreads a value over each quad, so it needs the quads whole even where control flow has split them.
        if (fn.blocks[block].hasWaitingLanes || hasKilled || !fn.info.isEntry) strictRoots.push(inst);
        else lastNeed = inst;
      } else if (format === Format.Export && isDualSourceBlend(fn.imm(inst, 0))) {
        // Neighbouring lanes swap their colours for it.
        if (!(fn.traits(fn.previous(inst)) & Trait.MayStore)) lastNeed = fn.previous(inst) || lastNeed;
      } else if (hasDerivatives && (traits & Trait.NeedsWholeQuad || readsSpreadValue(fn, inst, format))) {
        lastNeed = inst;
      }
    }
  }
  if (fn.info.attribute("amdgpu-ps-wqm-outputs") !== undefined) lastNeed = fn.previous(fn.last(fn.lastBlock));

  const b = new MaskBuilder(fn);
  placeHelperLanes(b, lastNeed);
  groupQuadLoads(fn, strictRoots);
  if (strictRoots.length > 0) runInStrictModes(b, strictRoots);
  for (const inst of initializers.reverse()) initializeExec(b, inst);
}

const isDualSourceBlend = (target: number): boolean =>
  target === ExportTarget.DualSourceBlend || target === ExportTarget.DualSourceBlend + 1;

/** Interpolation in registers reads its neighbours' lanes, which a copy without helpers would lose. */
function readsSpreadValue(fn: MachineFunction, inst: Inst, format: Format): boolean {
  return format === Format.Vinterp && !fn.blocks[fn.blockOf(inst)].hasWaitingLanes;
}

/** Each load of a group takes a VGPR for the whole function, and each group takes three instructions. */
const QUAD_LOADS_PER_GROUP = 4;
const QUAD_LOAD_REACH = 32;

/** Moves loads of attributes up to their neighbours, so that they share one switch of EXEC. */
function groupQuadLoads(fn: MachineFunction, roots: readonly Inst[]): void {
  let last = NO_INST;
  let size = 0;
  for (const load of roots.filter((root) => describe(fn.opcode(root)).format === Format.LdsDir)) {
    let inst = fn.previous(load);
    for (let steps = 0; inst !== last && inst !== NO_INST && steps < QUAD_LOAD_REACH; steps++) {
      if (writes(fn, inst, M0) || writes(fn, inst, EXEC) || fn.traits(inst) & (Trait.MayStore | Trait.SideEffects))
        break;
      inst = fn.previous(inst);
    }
    size = last !== NO_INST && inst === last && size < QUAD_LOADS_PER_GROUP ? size + 1 : 1;
    if (size > 1 && fn.next(last) !== load) fn.moveBefore(load, fn.blockOf(last), fn.next(last));
    last = load;
  }
}

/** Wherever the intrinsic stands, it acts before all else. */
function initializeExec(b: MaskBuilder, inst: Inst): void {
  const { fn } = b;
  b.before(inst).at(fn.entry, fn.first(fn.entry));
  if (fn.opcode(inst) === INIT_EXEC) {
    const [low, high] = [fn.imm(inst, 0), fn.high(inst, 0)];
    if (fn.target.waveSize === 32 || (high === low >> 31 && low >= -16)) {
      b.begin(b.op.move).def(fn.target.exec).imm(low).end();
    } else {
      b.begin(S_MOV_B32).def(EXEC_LO).imm(low).end();
      b.begin(S_MOV_B32).def(EXEC_HI).imm(high).end();
    }
  } else {
    // Seven bits of the input count the lanes. A mask of 64 bits does not come out of `s_bfm_b64`.
    const count = fn.newRegOfClass(sgprClass(1));
    const mask = fn.newRegOfClass(sgprClass(2));
    b.begin(S_BFE_U32)
      .def(count)
      .use(argumentRegister(fn, inst))
      .imm(0x70000 | (fn.imm(inst, 1) & 31))
      .end();
    b.begin(S_BFM_B64).def(mask).use(count).imm(0).end();
    if (fn.target.waveSize === 32) {
      b.begin(S_MOV_B32).def(EXEC_LO).use(mask, subReg(0)).end();
    } else {
      b.begin(S_CMP_EQ_U32).use(count).imm(64).end();
      b.begin(S_CSELECT_B64).def(EXEC).imm(-1).use(mask).end();
    }
  }
  fn.erase(inst);
}

function argumentRegister(fn: MachineFunction, inst: Inst): Reg {
  let reg = fn.reg(inst, 0);
  while (!isPhysical(reg) && definedBy(fn, reg, Op.COPY) !== NO_INST) reg = fn.reg(fn.definition(reg), 1);
  if (fn.blocks[fn.entry].liveIns.includes(reg) && fileOf(reg) === File.Scalar) return reg;
  return fail(fn.position(inst), "the input of llvm.amdgcn.init.exec.from.input must be an inreg argument");
}
