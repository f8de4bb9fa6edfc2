/**
 * Calls. Each stays one `G_AMDGPU_CALL` until selection, so that nothing comes between it and its registers:
 * `results = G_AMDGPU_CALL address, callee or 0, register mask, (value, physical register)...`
 */
import { Attribute, CallingConvention } from "../../ir/attributes.ts";
import type { Value } from "../../ir/body.ts";
import { ConstantKind } from "../../ir/constants.ts";
import { InstructionFlag } from "../../ir/instructions.ts";
import { registerMaskName, STACK_ALIGNMENT } from "../../isa/calling-convention.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { Access } from "../../mir/memory.ts";
import { InstFlag, Kind } from "../../mir/operands.ts";
import { s8, s32 } from "../../mir/types.ts";
import { inputsOfUnknownCallee } from "../module/needs.ts";
import { CallLayout, PASSED_INPUTS, type Place, WORKITEM_IDS } from "./call-convention.ts";
import { readInput, readPackedWorkitemIds } from "./inputs.ts";
import { accessThrough } from "./memory.ts";
import { fromParts, partTypes, toParts } from "./register-parts.ts";
import { newStackObject, stackAccess, stackTop } from "./stack.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

const WORKITEM_ID_INPUTS = 7 << Input.WorkitemIdX;

export function translateFunctionCall(t: Translator, call: Value): void {
  const { fn, b, body } = t;
  const { signature, bundles } = body.callSite(call);
  if (bundles.some(({ tag }) => tag !== "convergencectrl")) t.fail("calls with operand bundles are not supported");
  const layout = new CallLayout(t, signature);
  const outgoing = new Outgoing(t);
  fn.info.hasCalls = true;

  let resultAddress = NO_REG;
  if (layout.resultAddress) {
    resultAddress = newStackObject(t, { kind: "variable", size: signature.resultType.allocSize, align: 4, offset: 0 });
    outgoing.pass(resultAddress, layout.resultAddress);
  }
  passArguments(t, call, layout, outgoing);
  if (!layout.isGraphics) passInputs(t, call, outgoing);

  const leaves = layout.resultLeaves;
  const results = layout.resultAddress
    ? []
    : leaves.map(({ type }) => partTypes(t, type).map((part) => fn.newReg(part)));
  const address = t.reg(body.callee(call));
  const callee = body.constant(body.callee(call));
  b.begin(Op.G_AMDGPU_CALL).flags(mayBeTailCall(t, call, layout) ? InstFlag.TailCall : InstFlag.None);
  for (const part of results.flat()) b.def(part);
  b.use(address);
  if (callee?.kind === ConstantKind.Function || callee?.kind === ConstantKind.Alias) b.named(Kind.Global, callee.name);
  else b.imm(0);
  b.named(Kind.RegisterMask, registerMaskName(fn.target, layout.isGraphics));
  for (const [value, reg] of outgoing.registers) b.use(value).imm(reg);
  b.end();

  const values = leaves.map(({ type, offset }, index) => {
    if (resultAddress === NO_REG) return fromParts(t, results[index], type);
    return b.load(
      t.lower(type),
      b.offsetPointer(resultAddress, offset),
      stackAccess(Access.Load, t.lower(type), 4, offset),
    );
  });
  t.setLeaves(call, values);
}

/** IR's marker promises that the callee touches none of the caller's variables. */
function mayBeTailCall({ body, fn }: Translator, call: Value, layout: CallLayout): boolean {
  const isMarked = body.hasFlag(call, InstructionFlag.Tail | InstructionFlag.MustTail);
  const isOrdinary = !layout.isGraphics && fn.info.callingConvention !== CallingConvention.Gfx;
  return isMarked && isOrdinary && layout.stackSize === 0 && !layout.resultAddress;
}

class Outgoing {
  readonly registers: [value: Reg, reg: Reg][] = [];
  private top: Reg = NO_REG;

  constructor(private readonly t: Translator) {}

  pass(value: Reg, { reg, offset }: Place): void {
    const { b, fn } = this.t;
    if (reg !== NO_REG) this.registers.push([value, reg]);
    else b.store(value, this.addressOf(offset), stackAccess(Access.Store, fn.type(value), STACK_ALIGNMENT, offset));
  }

  addressOf(offset: number): Reg {
    this.top ||= stackTop(this.t);
    return this.t.b.offsetPointer(this.top, offset);
  }
}

function passArguments(t: Translator, call: Value, layout: CallLayout, outgoing: Outgoing): void {
  const { b, body } = t;
  const { signature, argumentCount } = body.callSite(call);
  const declared = body.calledFunction(call)?.signature;
  for (let index = 0; index < argumentCount; index++) {
    const argument = body.operand(call, index);
    // The callee's own attributes decide where it looks.
    const attributes = (declared?.type === signature.type ? declared : signature).parameterAttributes(index);
    const { byVal } = attributes;
    if (byVal) {
      const align = attributes.align || byVal.align;
      copyArgument(t, argument, outgoing.addressOf(layout.onStack(byVal.allocSize, align)), byVal.allocSize, align);
      continue;
    }
    const values = t.leaves(argument);
    for (const [leaf, { type }] of leavesOf(body.type(argument), b.position).entries()) {
      for (const part of toParts(t, values[leaf], type, attributes))
        outgoing.pass(part, layout.next(attributes.has(Attribute.InReg), type));
    }
  }
}

function copyArgument(t: Translator, pointer: Value, to: Reg, size: number, align: number): void {
  const { b } = t;
  for (let offset = 0; offset < size; ) {
    const type = size - offset >= 4 ? s32 : s8;
    const access = accessThrough(t, pointer, Access.Load, type, align).resized(type, offset);
    const value = b.load(type, b.offsetPointer(t.reg(pointer), offset), access);
    b.store(value, b.offsetPointer(to, offset), stackAccess(Access.Store, type, 4, offset));
    offset += access.bytes;
  }
}

/** Passes the hardware inputs that the callee may read and that this function has. */
function passInputs(t: Translator, call: Value, { registers }: Outgoing): void {
  const { info, target } = t.fn;
  const callee = t.body.calledFunction(call);
  const wanted = (callee && t.modulePlan.get(callee)?.needs.inputs) ?? inputsOfUnknownCallee(info.ir, call);
  for (const [input, reg] of PASSED_INPUTS) {
    const isGiven = info.inputs[input] !== undefined || (input === Input.ImplicitArgumentPointer && info.isKernel);
    const isArchitected = target.hasArchitectedSgprs && input >= Input.WorkgroupIdX && input <= Input.WorkgroupIdZ;
    if (wanted & (1 << input) && isGiven && !isArchitected) registers.push([readInput(t, input), reg]);
  }
  if (wanted & WORKITEM_ID_INPUTS && info.inputs[Input.WorkitemIdX])
    registers.push([readPackedWorkitemIds(t), WORKITEM_IDS]);
}
