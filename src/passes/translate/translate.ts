/**
 * Translates a function from LLVM IR to generic machine IR.
 *
 * Guarantees: SSA form; only reachable blocks, laid out so that definitions come before their uses (phis aside);
 * every block but an `unreachable` one ends in explicit branches or a return; arguments and results are copies
 * from and to the registers of the calling convention.
 */

import { Attribute } from "../../ir/attributes.ts";
import { type Body, ENTRY_BLOCK, type IrBlock, type Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { IrOpcode, isBinary, isCast } from "../../ir/instructions.ts";
import type { IrFunction } from "../../ir/module.ts";
import { AddressSpace } from "../../ir/types.ts";
import { STACK_POINTER } from "../../isa/calling-convention.ts";
import { Op, opcode } from "../../isa/opcodes.ts";
import { firstUnit } from "../../isa/registers.ts";
import { MachineFunction } from "../../mir/function.ts";
import { FunctionInfo } from "../../mir/function-info.ts";
import type { MachineModule } from "../../mir/module.ts";
import { type Block, type Inst, Kind, NO_BLOCK, NO_INST, Predicate } from "../../mir/operands.ts";
import { s32 } from "../../mir/types.ts";
import { DepthFirstSearch } from "../../support/graph.ts";
import { intTable } from "../../support/tables.ts";
import { frameBase, movesStackPointer } from "../allocate/frame.ts";
import type { ModulePlan } from "../module/plan.ts";
import { aperture } from "./address-spaces.ts";
import { elementAddress } from "./addresses.ts";
import {
  translateExtractElement,
  translateExtractValue,
  translateInsertElement,
  translateInsertValue,
  translateShuffle,
} from "./aggregates.ts";
import { flagsOf, translateBinary, translateCast, translateCompare } from "./arithmetic.ts";
import { translateCalleeArguments, translateCalleeReturn } from "./callee.ts";
import { translateFunctionCall } from "./calls.ts";
import { buildConstant } from "./constants.ts";
import { translateInlineAssembly } from "./inline-assembly.ts";
import { translateIntrinsic } from "./intrinsics.ts";
import { translateKernelArguments } from "./kernel-arguments.ts";
import { applyGuards } from "./masked.ts";
import {
  objectOf,
  translateAlloca,
  translateAtomicRmw,
  translateCompareExchange,
  translateFence,
  translateLoad,
  translateStore,
} from "./memory.ts";
import { translateShaderArguments, translateShaderReturn } from "./shader-convention.ts";
import { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

const S_ENDPGM = opcode("S_ENDPGM");

/** Machine instructions that all stages together make for each IR value, as a first guess at storage. */
const GROWTH = 3;

export function translateFunction(module: MachineModule, plan: ModulePlan, ir: IrFunction): MachineFunction {
  const body = ir.body as Body;
  const target = module.targetOf(ir);
  const fn = new MachineFunction(new FunctionInfo(ir, target), target, module.options, GROWTH * body.valueCount);
  const t = new Translator(fn, body, plan, buildConstant);
  const order = createBlocks(t);
  t.b.at(fn.entry, NO_INST).position = ir.position;
  translateArguments(t);

  const phis: Value[] = [];
  for (const block of order) {
    t.b.at(t.blocks[block] as Block, NO_INST);
    for (let inst = body.blockStart(block as IrBlock), end = body.blockEnd(block as IrBlock); inst < end; inst++) {
      t.b.position = body.position(inst);
      if (body.opcode(inst) === IrOpcode.Phi) phis.push(inst);
      translateInstruction(t, inst);
    }
  }
  completePhis(t, phis);
  applyGuards(fn, t.guards);
  fn.blocks[fn.entry].liveIns.sort((a, b) => firstUnit(a) - firstUnit(b));
  if (!fn.info.isEntry || movesStackPointer(fn.info)) fn.info.stackPointer = STACK_POINTER;
  fn.info.framePointer = frameBase(fn.info);
  return fn;
}

/** Returns the reachable IR blocks in layout order. */
function createBlocks({ fn, body, blocks }: Translator): Iterable<number> {
  const order = body.blockCount === 1 ? [ENTRY_BLOCK] : new DepthFirstSearch(body.graph, ENTRY_BLOCK).reversePostorder;
  // LLVM's MIR numbers the entry 1 at this stage.
  fn.removeBlock(fn.newBlock());
  const labels = body.blockLabels();
  for (const block of order) {
    blocks[block] = fn.newBlock();
    fn.blocks[blocks[block]].irBlock = labels[block];
  }
  return order;
}

function translateArguments(t: Translator): void {
  const { fn, body } = t;
  const { info } = fn;
  if (info.isKernel) translateKernelArguments(t);
  else if (info.isShader) translateShaderArguments(t);
  else translateCalleeArguments(t);
  t.prologueEnd = fn.last(fn.entry);
  if (t.plan.needs.hasWideFlatAtomics) info.stackAperture = aperture(t, AddressSpace.Private);
  for (let argument = 0; argument < body.argumentCount; argument++) {
    if (info.ir.signature.parameterAttributes(argument).has(Attribute.NoAlias)) t.objects[argument] = argument + 1;
  }
  if (info.isEntry) {
    info.ldsSize = t.plan.lds.ldsSize;
    info.gdsSize = t.plan.lds.gdsSize;
    info.usesDynamicLds = t.plan.lds.hasDynamic;
  }
}

function translateInstruction(t: Translator, inst: Value): void {
  const { b, body } = t;
  const opcode = body.opcode(inst);
  if (isBinary(opcode)) {
    t.set(inst, translateBinary(t, inst, opcode));
    return;
  }
  if (isCast(opcode)) {
    if (opcode === IrOpcode.AddrSpaceCast) t.objects[inst] = objectOf(t, body.operand(inst, 0));
    t.set(
      inst,
      translateCast(t, opcode, t.operand(inst, 0), body.operandType(inst, 0), body.type(inst), flagsOf(t, inst)),
    );
    return;
  }
  switch (opcode) {
    case IrOpcode.FNeg:
      t.set(inst, b.unary(Op.G_FNEG, t.operand(inst, 0), flagsOf(t, inst)));
      break;
    case IrOpcode.ICmp:
    case IrOpcode.FCmp:
      t.set(inst, translateCompare(t, inst));
      break;
    case IrOpcode.Select:
      translateSelect(t, inst);
      break;
    case IrOpcode.Freeze:
      translateFreeze(t, inst);
      break;
    case IrOpcode.Phi:
      startPhi(t, inst);
      break;
    case IrOpcode.ExtractElement:
      translateExtractElement(t, inst);
      break;
    case IrOpcode.InsertElement:
      translateInsertElement(t, inst);
      break;
    case IrOpcode.ShuffleVector:
      translateShuffle(t, inst);
      break;
    case IrOpcode.ExtractValue:
      translateExtractValue(t, inst);
      break;
    case IrOpcode.InsertValue:
      translateInsertValue(t, inst);
      break;
    case IrOpcode.GetElementPtr:
      translateElementAddress(t, inst);
      break;
    case IrOpcode.Alloca:
      t.set(inst, translateAlloca(t, inst));
      break;
    case IrOpcode.Load:
      translateLoad(t, inst);
      break;
    case IrOpcode.Store:
      translateStore(t, inst);
      break;
    case IrOpcode.AtomicRmw:
      t.set(inst, translateAtomicRmw(t, inst));
      break;
    case IrOpcode.CmpXchg:
      translateCompareExchange(t, inst);
      break;
    case IrOpcode.Fence:
      translateFence(t, inst);
      break;
    case IrOpcode.Call:
      translateCall(t, inst);
      break;
    case IrOpcode.Br:
    case IrOpcode.Switch:
      translateBranch(t, inst);
      break;
    case IrOpcode.Ret:
      if (!t.fn.info.isEntry) translateCalleeReturn(t, inst);
      else if (body.operandCount(inst) > 0) translateShaderReturn(t, body.operand(inst, 0));
      else b.begin(S_ENDPGM).imm(0).end();
      break;
    case IrOpcode.Unreachable:
      break;
    default:
      t.fail(`the ${IrOpcode[opcode].toLowerCase()} instruction is not supported`);
  }
}

function translateFreeze(t: Translator, inst: Value): void {
  t.setLeaves(
    inst,
    t.leaves(t.body.operand(inst, 0)).map((leaf) => t.b.unary(Op.G_FREEZE, leaf)),
  );
}

function startPhi(t: Translator, inst: Value): void {
  const leaves = leavesOf(t.body.type(inst), t.b.position);
  t.setLeaves(
    inst,
    leaves.map(({ type }) => t.b.define(Op.G_PHI, t.lower(type)).value()),
  );
}

function translateSelect(t: Translator, inst: Value): void {
  const condition = t.operand(inst, 0);
  const ifTrue = t.leaves(t.body.operand(inst, 1));
  const ifFalse = t.leaves(t.body.operand(inst, 2));
  t.setLeaves(
    inst,
    ifTrue.map((leaf, index) => t.b.select(condition, leaf, ifFalse[index], flagsOf(t, inst))),
  );
}

function translateElementAddress(t: Translator, inst: Value): void {
  const { body } = t;
  const indices: Value[] = [];
  for (let index = 1; index < body.operandCount(inst); index++) indices.push(body.operand(inst, index));
  t.objects[inst] = objectOf(t, body.operand(inst, 0));
  t.set(inst, elementAddress(t, t.typeOf(inst), t.operand(inst, 0), body.sourceType(inst), indices, body.flags(inst)));
}

function translateCall(t: Translator, call: Value): void {
  const callee = t.body.constant(t.body.callee(call));
  const intrinsic = callee?.kind === ConstantKind.Function ? callee.intrinsic : undefined;
  if (intrinsic !== undefined) translateIntrinsic(t, call, intrinsic);
  else if (callee?.kind === ConstantKind.InlineAsm) translateInlineAssembly(t, call, callee);
  else translateFunctionCall(t, call);
}

function translateBranch(t: Translator, inst: Value): void {
  const { b, body, fn } = t;
  const count = body.targetCount(inst);
  const target = (index: number): Block => t.blocks[body.target(inst, index)] as Block;
  for (let index = 0; index < count; index++) fn.addEdge(b.block, target(index));
  if (fn.successors(b.block).length === 1) {
    b.begin(Op.G_BR).target(target(0)).end();
  } else if (body.opcode(inst) === IrOpcode.Br) {
    b.begin(Op.G_BRCOND).use(t.operand(inst, 0)).target(target(0)).end();
    b.begin(Op.G_BR).target(target(1)).end();
  } else if (body.operandType(inst, 0).bits > 64) {
    // Cases have 64 bits, so a wider value goes by the number of the case that it equals.
    let chosen = b.constant(s32, 0);
    for (let index = 1; index < count; index++) {
      const isEqual = b.compare(Predicate.Eq, t.operand(inst, 0), t.operand(inst, index));
      chosen = b.select(isEqual, b.constant(s32, index), chosen);
    }
    b.begin(Op.G_SWITCH).use(chosen).target(target(0));
    for (let index = 1; index < count; index++) b.imm(index).target(target(index));
    b.end();
  } else {
    b.begin(Op.G_SWITCH).use(t.operand(inst, 0)).target(target(0));
    for (let index = 1; index < count; index++) {
      const value = body.constant(body.operand(inst, index));
      if (value?.kind === ConstantKind.Integer) b.imm(value.low, value.high).target(target(index));
    }
    b.end();
  }
}

/** Phis get their operands last, since those may be defined later. A constant is built in the block it comes from. */
function completePhis(t: Translator, phis: readonly Value[]): void {
  const { b, body, fn } = t;
  // IR repeats a predecessor for each of its edges, and MIR names it once.
  const lastPhiFrom = intTable(phis.length > 0 ? fn.blocks.length : 0).fill(-1);
  for (const phi of phis) {
    const leaves = t.leaves(phi);
    b.position = body.position(phi);
    for (let index = 0; index < body.targetCount(phi); index++) {
      const from = t.blocks[body.target(phi, index)] as Block;
      if (from === NO_BLOCK || lastPhiFrom[from] === phi) continue;
      lastPhiFrom[from] = phi;
      b.beforeTerminators(from);
      const values = t.leaves(body.operand(phi, index));
      for (let leaf = 0; leaf < values.length; leaf++) {
        const inst: Inst = fn.definition(leaves[leaf]);
        fn.addReg(inst, values[leaf]);
        fn.addImm(inst, from, 0, Kind.Block);
      }
    }
  }
}
