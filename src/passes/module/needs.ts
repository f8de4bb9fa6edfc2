/**
 * What one function's body asks of its surroundings: hardware inputs, LDS variables and other functions.
 * A body counts for more than `amdgpu-no-*` attributes, which front ends put on functions that do read those inputs.
 */
import type { Body, Value } from "../../ir/body.ts";
import { type Constant, ConstantKind } from "../../ir/constants.ts";
import { IrOpcode } from "../../ir/instructions.ts";
import type { GlobalVariable, IrFunction } from "../../ir/module.ts";
import { AddressSpace, type IrType } from "../../ir/types.ts";
import type { Target } from "../../isa/target.ts";
import { Input } from "../../mir/function-info.ts";

/** The intrinsics that read an input as it is. */
export const INPUT_INTRINSICS: ReadonlyMap<string, Input> = new Map([
  ["llvm.amdgcn.implicit.buffer.ptr", Input.ImplicitBufferPointer],
  ["llvm.amdgcn.dispatch.ptr", Input.DispatchPointer],
  ["llvm.amdgcn.queue.ptr", Input.QueuePointer],
  ["llvm.amdgcn.kernarg.segment.ptr", Input.KernargPointer],
  ["llvm.amdgcn.dispatch.id", Input.DispatchId],
  ["llvm.amdgcn.implicitarg.ptr", Input.ImplicitArgumentPointer],
  ["llvm.amdgcn.workgroup.id.x", Input.WorkgroupIdX],
  ["llvm.amdgcn.workgroup.id.y", Input.WorkgroupIdY],
  ["llvm.amdgcn.workgroup.id.z", Input.WorkgroupIdZ],
  ["llvm.amdgcn.workitem.id.x", Input.WorkitemIdX],
  ["llvm.amdgcn.workitem.id.y", Input.WorkitemIdY],
  ["llvm.amdgcn.workitem.id.z", Input.WorkitemIdZ],
  ...[..."xyz"].flatMap((axis, dimension): [string, Input][] => [
    [`llvm.r600.read.tgid.${axis}`, Input.WorkgroupIdX + dimension],
    [`llvm.r600.read.tidig.${axis}`, Input.WorkitemIdX + dimension],
  ]),
]);

const APERTURE_INTRINSICS = ["llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"];

const TRAP_INTRINSICS = ["llvm.trap", "llvm.ubsantrap"];

export class Needs {
  /** A bit for each `Input`. */
  inputs = 0;
  readonly ldsVariables: Set<GlobalVariable> = new Set();
  readonly callees: Set<IrFunction> = new Set();
  /** It calls through a pointer, or calls a function that the module does not define. */
  callsUnknown = false;
  hasCalls = false;
  /** It makes a flat pointer to the stack. */
  exposesStack = false;
  /** It has a 64-bit atomic on a flat pointer; once the module is planned, on one that may point at the stack. */
  hasWideFlatAtomics = false;

  constructor(readonly apertureInput: Input) {}

  needs(input: Input): boolean {
    return (this.inputs & (1 << input)) !== 0;
  }
}

export function findNeeds(fn: IrFunction, target: Target, codeObjectVersion: number): Needs {
  const body = fn.body as Body;
  const needs = new Needs(codeObjectVersion < 5 ? Input.QueuePointer : Input.ImplicitArgumentPointer);
  for (let inst = body.argumentCount as Value; inst < body.firstConstant; inst++) {
    const opcode = body.opcode(inst);
    if (opcode === IrOpcode.Call) noteCall(needs, fn, inst, target);
    else if (opcode === IrOpcode.AddrSpaceCast) noteCast(needs, body.operandType(inst, 0), target);
    else if (opcode === IrOpcode.AtomicRmw || opcode === IrOpcode.CmpXchg) {
      const isFlat = body.operandType(inst, 0).addressSpace === AddressSpace.Flat;
      needs.hasWideFlatAtomics ||= isFlat && body.operandType(inst, 1).bits === 64;
    }
  }
  for (let value = body.firstConstant; value < body.valueCount; value++) {
    noteConstant(needs, body.constant(value) as Constant, target);
  }
  return needs;
}

/** What the calling convention passes, and the attribute `amdgpu-no-...` that waives each. */
const PASSED: readonly (readonly [Input, string])[] = [
  [Input.DispatchPointer, "dispatch-ptr"],
  [Input.QueuePointer, "queue-ptr"],
  [Input.DispatchId, "dispatch-id"],
  [Input.ImplicitArgumentPointer, "implicitarg-ptr"],
  ...[..."xyz"].flatMap((axis, dimension): [Input, string][] => [
    [Input.WorkgroupIdX + dimension, `workgroup-id-${axis}`],
    [Input.WorkitemIdX + dimension, `workitem-id-${axis}`],
  ]),
];

/** The inputs that a callee with no body may read. Only attributes can say which it does not. */
export function inputsOfUnknownCallee(caller: IrFunction, call: Value): number {
  const body = caller.body as Body;
  const signatures = [caller.signature, body.callSite(call).signature, body.calledFunction(call)?.signature];
  const isWaived = (name: string): boolean =>
    signatures.some((signature) => signature?.attributes.string(`amdgpu-no-${name}`) !== undefined);
  return PASSED.reduce((bits, [input, name]) => (isWaived(name) ? bits : bits | (1 << input)), 0);
}

function noteCall(needs: Needs, caller: IrFunction, call: Value, target: Target): void {
  const body = caller.body as Body;
  const callee = body.calledFunction(call);
  if (callee?.intrinsic !== undefined) {
    const input = INPUT_INTRINSICS.get(callee.intrinsic);
    if (input !== undefined) needs.inputs |= 1 << input;
    else if (callee.intrinsic.endsWith(".addrspacecast.nonnull")) noteCast(needs, body.operandType(call, 0), target);
    else if (APERTURE_INTRINSICS.includes(callee.intrinsic)) noteAperture(needs, target);
    else if (TRAP_INTRINSICS.includes(callee.intrinsic)) noteTrap(needs, target);
  } else if (body.constant(body.callee(call))?.kind !== ConstantKind.InlineAsm) {
    needs.hasCalls = true;
    if (callee?.body) needs.callees.add(callee);
    else needs.inputs |= inputsOfUnknownCallee(caller, call);
    needs.callsUnknown ||= !callee?.body;
  }
}

function noteCast(needs: Needs, { addressSpace }: IrType, target: Target): void {
  needs.exposesStack ||= addressSpace === AddressSpace.Private;
  if (addressSpace === AddressSpace.Local || addressSpace === AddressSpace.Private) noteAperture(needs, target);
}

/** Without aperture registers, where LDS and scratch lie in the flat space is in memory. */
export function noteAperture(needs: Needs, target: Target): void {
  if (!target.hasApertureRegisters) needs.inputs |= 1 << needs.apertureInput;
}

function noteTrap(needs: Needs, target: Target): void {
  if (target.os === "amdhsa" && !target.trapHandlerFindsQueue) needs.inputs |= 1 << Input.QueuePointer;
}

function noteConstant(needs: Needs, constant: Constant, target: Target): void {
  switch (constant.kind) {
    case ConstantKind.Variable:
      if (isShared(constant)) needs.ldsVariables.add(constant);
      break;
    case ConstantKind.Alias:
      noteConstant(needs, constant.aliasee, target);
      break;
    case ConstantKind.Splat:
      noteConstant(needs, constant.element, target);
      break;
    case ConstantKind.Aggregate:
      for (const element of constant.elements) noteConstant(needs, element, target);
      break;
    case ConstantKind.Expression:
      if (constant.opcode === IrOpcode.AddrSpaceCast) noteCast(needs, constant.operands[0].type, target);
      for (const operand of constant.operands) noteConstant(needs, operand, target);
      break;
  }
}

/** Whether the variable lives in LDS or GDS, where the compiler chooses its address. */
export function isShared({ type }: GlobalVariable): boolean {
  return type.addressSpace === AddressSpace.Local || type.addressSpace === AddressSpace.Region;
}
