/** The target's intrinsics that reach memory through a pointer, or through none. */
import type { Value } from "../../ir/body.ts";
import { AtomicOrdering } from "../../ir/instructions.ts";
import { AddressSpace, TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { Access, MemoryAccess, naturalAlign } from "../../mir/memory.ts";
import { s32 } from "../../mir/types.ts";
import type { Translation, Translator } from "./translator.ts";

const UPDATE = Access.Load | Access.Store;

function accessAt(t: Translator, call: Value, flags: Access): MemoryAccess {
  const type = t.typeOf(call);
  return new MemoryAccess(flags, type, t.body.operandType(call, 0).addressSpace, naturalAlign(type));
}

/** These ask for the instruction, whatever it does to denormals and to fine-grained memory. */
const atomic =
  (opcode: Op): Translation =>
  (t, call) => {
    const { kind } = t.body.type(call).scalar;
    const access = accessAt(t, call, UPDATE | Access.CoarseGrained | Access.MayFlush);
    if (t.fn.type(t.operand(call, 1)) !== access.type) t.fail("the operand must have the result's type");
    if (opcode === Op.G_ATOMICRMW_FADD && (kind === TypeKind.BFloat || kind === TypeKind.Integer))
      access.flags |= Access.BFloat;
    access.ordering = AtomicOrdering.Monotonic;
    access.scope = "agent";
    return t.b.define(opcode, access.type).use(t.operand(call, 0)).use(t.operand(call, 1)).memory(access).value();
  };

const inBothSpaces = (...names: string[]): string =>
  names.map((name) => `amdgcn.flat.atomic.${name} amdgcn.global.atomic.${name}`).join(" ");

export const atomicTranslations: Readonly<Record<string, Translation>> = {
  [inBothSpaces("fadd", "fadd.v2bf16")]: atomic(Op.G_ATOMICRMW_FADD),
  [inBothSpaces("fmin", "fmin.num")]: atomic(Op.G_ATOMICRMW_FMIN),
  [inBothSpaces("fmax", "fmax.num")]: atomic(Op.G_ATOMICRMW_FMAX),
  "amdgcn.global.atomic.csub": atomic(Op.G_ATOMICRMW_USUB_SAT),
  "amdgcn.atomic.cond.sub.u32": atomic(Op.G_ATOMICRMW_USUB_COND),
};

/** The memory operand of an intrinsic that `select/special-memory.ts` selects. */
export function specialAccess(t: Translator, call: Value, name: string): MemoryAccess | undefined {
  if (!/^llvm\.amdgcn\.(ds\.(?!swizzle|b?permute)|global\.)/.test(name)) return undefined;
  if (name.includes(".load.tr.")) return accessAt(t, call, Access.Load);
  if (name.endsWith(".load.lds")) {
    const read = new MemoryAccess(Access.Load, s32, AddressSpace.Global, 1);
    read.next = new MemoryAccess(Access.Store, s32, AddressSpace.Local, 1);
    return read;
  }
  if (t.body.operandType(call, 0).kind === TypeKind.Pointer) return accessAt(t, call, UPDATE);
  const flags = name.endsWith(".init") ? Access.Store : UPDATE;
  return new MemoryAccess(flags, s32, name.includes(".bvh.") ? AddressSpace.Local : AddressSpace.Region, 4);
}
