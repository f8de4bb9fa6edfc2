/** The arguments and results of a function that others call. */
import { Attribute } from "../../ir/attributes.ts";
import type { Value } from "../../ir/body.ts";
import { STACK_ALIGNMENT } from "../../isa/calling-convention.ts";
import { opcode } from "../../isa/opcodes.ts";
import { NO_REG, type Reg, vgpr, WHOLE } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { Access } from "../../mir/memory.ts";
import { RegFlag } from "../../mir/operands.ts";
import type { Type } from "../../mir/types.ts";
import { CallLayout, PASSED_INPUTS, type Place, WORKITEM_IDS } from "./call-convention.ts";
import { readLiveIn, useArchitectedWorkgroupIds, workitemIdMask } from "./inputs.ts";
import { fromParts, partTypes, toParts } from "./register-parts.ts";
import { newStackObject, STACK_ADDRESS, stackAccess } from "./stack.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

const SI_RETURN = opcode("SI_RETURN");

export function translateCalleeArguments(t: Translator): void {
  const { fn, b, body } = t;
  const { signature } = fn.info.ir;
  const layout = new CallLayout(t, signature);
  if (!layout.isGraphics) expectInputs(t);
  if (fn.target.hasArchitectedSgprs) useArchitectedWorkgroupIds(fn);
  if (layout.resultAddress) t.resultAddress = receive(t, layout.resultAddress, STACK_ADDRESS);

  for (let argument = 0 as Value; argument < body.argumentCount; argument++) {
    const attributes = signature.parameterAttributes(argument);
    if (attributes.byVal) {
      const size = attributes.byVal.allocSize;
      const align = attributes.align || attributes.byVal.align;
      if (align > STACK_ALIGNMENT) t.fail(`a byval argument cannot be aligned to more than ${STACK_ALIGNMENT} bytes`);
      t.set(argument, newStackObject(t, { kind: "argument", size, align, offset: layout.onStack(size, align) }));
      continue;
    }
    const leaves = leavesOf(body.type(argument), b.position).map(({ type }) => {
      const parts = partTypes(t, type).map((part) =>
        receive(t, layout.next(attributes.has(Attribute.InReg), type), part),
      );
      return fromParts(t, parts, type);
    });
    t.setLeaves(argument, leaves);
  }
}

function expectInputs({ fn: { info } }: Translator): void {
  for (const [input, reg] of PASSED_INPUTS) info.inputs[input] = { reg, mask: -1 };
  for (let dimension = 0; dimension < 3; dimension++) {
    info.inputs[Input.WorkitemIdX + dimension] = { reg: WORKITEM_IDS, mask: workitemIdMask(dimension) };
  }
}

function receive(t: Translator, { reg, offset }: Place, type: Type): Reg {
  if (reg !== NO_REG) return readLiveIn(t.b, reg, type);
  const address = newStackObject(t, { kind: "argument", size: 4, align: 4, offset });
  return t.b.load(type, address, stackAccess(Access.Load | Access.Invariant, type, 4));
}

export function translateCalleeReturn(t: Translator, ret: Value): void {
  const { fn, b, body } = t;
  const { resultType, resultAttributes } = fn.info.ir.signature;
  const parts: Reg[] = [];
  if (body.operandCount(ret) > 0) {
    const values = t.leaves(body.operand(ret, 0));
    for (const [index, { type, offset }] of leavesOf(resultType, b.position).entries()) {
      if (t.resultAddress === NO_REG) parts.push(...toParts(t, values[index], type, resultAttributes));
      else
        b.store(
          values[index],
          b.offsetPointer(t.resultAddress, offset),
          stackAccess(Access.Store, t.lower(type), 4, offset),
        );
    }
  }
  for (const [index, part] of parts.entries()) b.copy(vgpr(index), part);
  b.begin(SI_RETURN);
  for (const index of parts.keys()) b.use(vgpr(index), WHOLE, RegFlag.Implicit);
  b.end();
}
