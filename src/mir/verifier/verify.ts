/**
 * Checks a function against the instruction table, and against what its `Property` bits promise.
 * It changes nothing, and reports every fault that it can. Messages are LLVM's wherever LLVM has the check.
 */
import { Trait } from "../../isa/instruction-info.ts";
import { type MachineFunction, Property } from "../function.ts";
import { NO_BLOCK, NO_INST } from "../operands.ts";
import { checkBlock } from "./blocks.ts";
import { type Fault, Faults } from "./faults.ts";
import { checkGeneric } from "./generic.ts";
import { checkPhysicalLiveness, checkVirtualDefinitions } from "./liveness.ts";
import { OperandChecker } from "./operands.ts";

export function verifyFunction(fn: MachineFunction): readonly Fault[] {
  // What selection gave up on is in no stage's form.
  if (fn.is(Property.SelectionFailed)) return [];
  const faults = new Faults(fn);
  const operands = new OperandChecker(fn, faults);
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    checkBlock(fn, block, faults);
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      if (operands.check(inst) && fn.traits(inst) & Trait.Generic) checkGeneric(fn, inst, faults);
    }
    if (fn.is(Property.TracksLiveness)) checkPhysicalLiveness(fn, block, faults);
  }
  if (!fn.is(Property.Allocated)) checkVirtualDefinitions(fn, faults);
  return faults.list;
}
