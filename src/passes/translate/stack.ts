/** Objects on the stack, and the stack pointer as a private address. */

import type { Value } from "../../ir/body.ts";
import { AddressSpace } from "../../ir/types.ts";
import { STACK_ALIGNMENT } from "../../isa/calling-convention.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { StackObject } from "../../mir/function-info.ts";
import { type Access, MemoryAccess } from "../../mir/memory.ts";
import { Kind } from "../../mir/operands.ts";
import { pointer, s32, type Type } from "../../mir/types.ts";
import type { Translator } from "./translator.ts";

export const STACK_ADDRESS: Type = pointer(AddressSpace.Private, 32);

/** Returns its address. */
export function newStackObject({ b, fn }: Translator, object: StackObject): Reg {
  const index = fn.info.stackObjects.push(object) - 1;
  return b.define(Op.G_FRAME_INDEX, STACK_ADDRESS).imm(index, 0, Kind.FrameIndex).value();
}

export function stackAccess(flags: Access, type: Type, align: number, offset = 0): MemoryAccess {
  const access = new MemoryAccess(flags, type, AddressSpace.Private, align);
  access.offset = offset;
  return access;
}

/** The first byte that the function's frame leaves free. */
export const stackTop = ({ b }: Translator): Reg => b.define(Op.G_STACKSAVE, STACK_ADDRESS).value();

export function saveStack(t: Translator): Reg {
  t.fn.info.hasDynamicStack = true;
  return stackTop(t);
}

export function restoreStack(t: Translator, call: Value): Reg {
  if (t.fn.type(t.operand(call, 0)) !== STACK_ADDRESS) t.fail("the stack pointer must be in addrspace(5)");
  t.fn.info.hasDynamicStack = true;
  t.b.begin(Op.G_STACKRESTORE).use(t.operand(call, 0)).end();
  return NO_REG;
}

/** A wave has one stack pointer, so each lane gets as much room as the greediest asks for. */
export function allocateDynamically(t: Translator, count: Reg, elementSize: number, align: number): Reg {
  const { b } = t;
  const roundUp = (value: Reg, to: number): Reg =>
    b.withConstant(Op.G_AND, b.withConstant(Op.G_ADD, value, to - 1), -to);
  const top = b.asInteger(saveStack(t));
  const start = align > STACK_ALIGNMENT ? roundUp(top, align) : top;
  const size = roundUp(b.withConstant(Op.G_MUL, b.resize(count, s32, Op.G_ZEXT), elementSize), STACK_ALIGNMENT);
  b.begin(Op.G_AMDGPU_RAISE_STACK).use(b.add(start, size)).end();
  return b.cast(start, STACK_ADDRESS);
}
