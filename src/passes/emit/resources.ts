/** What a function takes of the hardware: registers and stack, its callees' included. */
import { ConstantKind } from "../../ir/constants.ts";
import type { IrModule } from "../../ir/module.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { Op } from "../../isa/opcodes.ts";
import { dwordsOf, firstUnit, Unit } from "../../isa/registers.ts";
import type { Target } from "../../isa/target.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Input } from "../../mir/function-info.ts";
import { Kind, NO_BLOCK, NO_INST, RegFlag } from "../../mir/operands.ts";
import { extraSgprs } from "../../object/descriptor.ts";
import { alignUp } from "../../support/integers.ts";

/** Stack to grant for what cannot be measured, where the runtime cannot be told that the stack is dynamic. */
const ASSUMED_CALL_STACK = 16384;
const ASSUMED_DYNAMIC_STACK = 4096;

export class Resources {
  /** One more than the highest register of each file. */
  sgprs = 0;
  vgprs = 0;
  agprs = 0;
  usesVcc = false;
  usesFlatScratch = false;
  /** Bytes for each lane. */
  stackSize = 0;
  hasDynamicStack = false;
  /** By name. The empty name stands for a call through a pointer. */
  readonly callees: string[] = [];

  totalSgprs(target: Target): number {
    return this.sgprs + extraSgprs(target, this.usesVcc, this.usesFlatScratch);
  }

  totalVgprs(target: Target): number {
    const isStacked = target.hasUnifiedRegisterFile && this.agprs > 0;
    return isStacked ? alignUp(this.vgprs, 4) + this.agprs : Math.max(this.vgprs, this.agprs);
  }

  /** Takes the greater of each need. */
  include(other: Resources): void {
    this.sgprs = Math.max(this.sgprs, other.sgprs);
    this.vgprs = Math.max(this.vgprs, other.vgprs);
    this.agprs = Math.max(this.agprs, other.agprs);
    this.usesVcc ||= other.usesVcc;
    this.usesFlatScratch ||= other.usesFlatScratch;
    this.stackSize = Math.max(this.stackSize, other.stackSize);
    this.hasDynamicStack ||= other.hasDynamicStack;
  }
}

const assumesStack = ({ target, options }: MachineFunction): boolean =>
  target.os !== "amdhsa" || options.codeObjectVersion < 5;

/** The function's own needs. */
export function measure(fn: MachineFunction): Resources {
  const { info } = fn;
  const own = new Resources();
  own.sgprs = info.preloadedSgprCount;
  own.vgprs = info.preloadedVgprCount;
  own.usesFlatScratch = info.inputs[Input.FlatScratchInit] !== undefined;
  own.hasDynamicStack = info.hasDynamicStack;
  own.stackSize = info.frameSize + (info.hasDynamicStack && assumesStack(fn) ? ASSUMED_DYNAMIC_STACK : 0);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      let global = -1;
      for (let index = fn.operandCount(inst) - 1; index >= 0; index--) {
        const kind = fn.kind(inst, index);
        if (kind === Kind.Global) global = index;
        if (kind !== Kind.Register) continue;
        const unit = firstUnit(fn.reg(inst, index));
        const end = unit + dwordsOf(fn.reg(inst, index));
        if (unit >= Unit.Agpr0) own.agprs = Math.max(own.agprs, end - Unit.Agpr0);
        else if (unit >= Unit.Vgpr0) own.vgprs = Math.max(own.vgprs, end - Unit.Vgpr0);
        else if (unit < Unit.VccLo) own.sgprs = Math.max(own.sgprs, end);
        else if (unit <= Unit.VccHi) own.usesVcc = true;
        else if (unit >> 1 === Unit.FlatScratchLo >> 1) {
          // Every flat instruction reads it, but it matters only if something has set it up.
          own.usesFlatScratch ||= fn.opcode(inst) === Op.INLINEASM || !(fn.regFlags(inst, index) & RegFlag.Implicit);
        }
      }
      if (fn.traits(inst) & Trait.Call) own.callees.push(global < 0 ? "" : fn.nameOperand(inst, global));
    }
  }
  return own;
}

interface Node {
  readonly fn: MachineFunction;
  readonly resources: Resources;
  readonly ofCallees: Resources;
  readonly callers: Node[];
  /** Calls whose needs are not known yet. */
  open: number;
}

/**
 * Adds callees' needs to each of `callers`, from the leaves up. `callable` has every function that is no entry point.
 * A call that is recursive, indirect or external might reach any of them, to any depth.
 */
export function addCallees(
  callers: ReadonlyMap<MachineFunction, Resources>,
  callable: ReadonlyMap<string, Resources>,
  module: IrModule,
): void {
  const nodes = new Map<Resources | undefined, Node>();
  for (const [fn, resources] of callers) {
    nodes.set(resources, { fn, resources, ofCallees: new Resources(), callers: [], open: 0 });
  }
  for (const node of nodes.values()) {
    for (const name of node.resources.callees) {
      const global = module.globals.get(name);
      const aliasee = global?.kind === ConstantKind.Alias ? global.aliasee : undefined;
      const callee = callable.get(aliasee?.kind === ConstantKind.Function ? aliasee.name : name);
      nodes.get(callee)?.callers.push(node);
      if (callee && !nodes.has(callee)) node.ofCallees.include(callee);
      else node.open++;
    }
  }
  const ready = [...nodes.values()].filter((node) => node.open === 0);
  for (const node of ready) {
    addToCaller(node);
    for (const caller of node.callers) {
      caller.ofCallees.include(node.resources);
      if (--caller.open === 0) ready.push(caller);
    }
  }

  const anything = new Resources();
  for (const resources of callable.values()) anything.include(resources);
  anything.usesVcc = anything.hasDynamicStack = true;
  for (const node of nodes.values()) {
    if (node.open === 0) continue;
    node.ofCallees.include(anything);
    if (assumesStack(node.fn)) node.ofCallees.stackSize = Math.max(anything.stackSize, ASSUMED_CALL_STACK);
    addToCaller(node);
  }
}

function addToCaller({ resources, ofCallees }: Node): void {
  const stackSize = resources.stackSize + ofCallees.stackSize;
  resources.include(ofCallees);
  resources.stackSize = stackSize;
}
