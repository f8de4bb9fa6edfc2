/** Vector loads and stores with a mask. Each lane is an access of its own, behind a branch. */
import type { Value } from "../../ir/body.ts";
import { TypeKind } from "../../ir/types.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { addPhiSource, branchOn, jump, newPhi, splitBlock } from "../../mir/graph-edits.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import type { Inst } from "../../mir/operands.ts";
import { constantOf } from "../../mir/queries.ts";
import { immediate } from "./target-intrinsics.ts";
import type { Translator } from "./translator.ts";

/** An access that happens only if `condition` holds. A load otherwise gives `fallback`. */
export interface Guard {
  readonly access: Inst;
  readonly condition: Reg;
  readonly fallback: Reg;
}

/** The address is a pointer to the first lane, or a vector of pointers. */
export function translateMasked(t: Translator, call: Value, isStore: boolean): Reg {
  const { b, body, fn } = t;
  const { argumentCount, signature } = body.callSite(call);
  const at = Number(isStore);
  const address = body.operand(call, at);
  const data = body.operand(call, isStore ? 0 : argumentCount - 1);
  const { element } = body.type(data);
  const [values, conditions] = [t.lanes(data), t.lanes(body.operand(call, argumentCount - 2 + at))];
  if (element.bits % 8 !== 0) t.fail("a masked access needs elements of whole bytes");
  const pointers = body.type(address).kind === TypeKind.Vector ? t.lanes(address) : undefined;
  if (pointers && (pointers.length !== values.length || body.type(address).scalar.kind !== TypeKind.Pointer))
    t.fail("a gather or a scatter needs a pointer for each element");
  // From LLVM 22 the alignment is an attribute.
  const stated = argumentCount === 4 ? immediate(t, call, at + 1) : signature.parameterAttributes(at).align;
  const lanes = values.map((value, lane) => {
    const isOn = constantOf(fn, conditions[lane]);
    if (isOn === 0) return value;
    const offset = pointers ? 0 : (lane * element.bits) / 8;
    const pointer = pointers ? pointers[lane] : b.offsetPointer(t.reg(address), offset);
    const kind = isStore ? Access.Store : Access.Load;
    const access = new MemoryAccess(kind, fn.type(value), body.type(address).addressSpace, stated || 1);
    access.offset = offset;
    const inst = isStore ? b.store(value, pointer, access) : fn.definition(b.load(fn.type(value), pointer, access));
    if (isOn === undefined) t.guards.push({ access: inst, condition: conditions[lane], fallback: value });
    return fn.reg(inst, 0);
  });
  return isStore ? NO_REG : b.merge(t.typeOf(call), lanes);
}

/** Adds the branches, once the phis are complete. From the end backwards, so that each instruction moves once. */
export function applyGuards(fn: MachineFunction, guards: readonly Guard[]): void {
  for (const { access, condition, fallback } of guards.toReversed()) {
    const block = fn.blockOf(access);
    const rest = splitBlock(fn, block, fn.next(access));
    const guarded = splitBlock(fn, block, access);
    branchOn(fn, block, condition, guarded, rest);
    jump(fn, guarded, rest);
    if (fn.opcode(access) === Op.G_STORE) continue;
    const loaded = fn.reg(access, 0);
    const phi = newPhi(fn, rest, loaded);
    fn.replaceUses(loaded, fn.reg(phi, 0));
    addPhiSource(fn, phi, loaded, guarded);
    addPhiSource(fn, phi, fallback, block);
  }
}
