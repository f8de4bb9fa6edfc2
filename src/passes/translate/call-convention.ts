/**
 * Where a callable function's arguments and results go, in LLVM's conventions. Caller and callee both ask here.
 *
 * Each 32-bit part takes the next VGPR, or the next SGPR if it is `inreg`, and then the next dword above the stack
 * pointer. A result too large for its VGPRs goes through a hidden first argument.
 */
import { Attribute, CallingConvention, type Signature } from "../../ir/attributes.ts";
import { type IrType, TypeKind } from "../../ir/types.ts";
import { NO_REG, type Reg, sgpr, vgpr } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { alignUp } from "../../support/integers.ts";
import { partTypes } from "./register-parts.ts";
import type { Translator } from "./translator.ts";
import { type Leaf, leavesOf } from "./types.ts";

/** Where callers put hardware inputs, but for `amdgpu_gfx`, which has none. */
export const PASSED_INPUTS: readonly (readonly [Input, Reg])[] = [
  [Input.DispatchPointer, sgpr(4, 2)],
  [Input.QueuePointer, sgpr(6, 2)],
  [Input.ImplicitArgumentPointer, sgpr(8, 2)],
  [Input.DispatchId, sgpr(10, 2)],
  [Input.WorkgroupIdX, sgpr(12)],
  [Input.WorkgroupIdY, sgpr(13)],
  [Input.WorkgroupIdZ, sgpr(14)],
];
export const WORKITEM_IDS: Reg = vgpr(31);

const CALLABLE = [
  CallingConvention.C,
  CallingConvention.Fast,
  CallingConvention.Cold,
  CallingConvention.SpirFunction,
  CallingConvention.Gfx,
];
const FIRST_INPUT_SGPR = 4;
const END_OF_INPUT_SGPRS = 16;
const END_OF_ARGUMENT_SGPRS = 30;

/** A register, or else an offset on the stack. */
export interface Place {
  readonly reg: Reg;
  readonly offset: number;
}

/** Hands out the places of a signature's arguments, in order. */
export class CallLayout {
  readonly isGraphics: boolean;
  readonly resultLeaves: readonly Leaf[];
  /** Where the address for the result goes, if it is returned in memory. */
  readonly resultAddress: Place | undefined;
  private sgprs: number;
  private vgprs = 0;
  stackSize = 0;

  constructor(t: Translator, signature: Signature) {
    const { callingConvention, resultType, type } = signature;
    if (!CALLABLE.includes(callingConvention)) {
      t.fail(
        `a function with the ${CallingConvention[callingConvention] ?? callingConvention} calling convention cannot be called`,
      );
    }
    if (type.isVariadic) t.fail("functions with variable arguments are not supported");
    for (let index = 0; index < type.members.length; index++) {
      if (signature.parameterAttributes(index).has(Attribute.ForeignAbi))
        t.fail(`argument ${index} has an attribute of another target`);
    }
    this.isGraphics = callingConvention === CallingConvention.Gfx;
    // Without a scratch descriptor, its registers are free for arguments.
    this.sgprs = t.fn.target.hasArchitectedFlatScratch && !this.isGraphics ? 0 : FIRST_INPUT_SGPR;
    this.resultLeaves = resultType.kind === TypeKind.Void ? [] : leavesOf(resultType, t.b.position);
    const parts = this.resultLeaves.reduce((count, leaf) => count + partTypes(t, leaf.type).length, 0);
    this.resultAddress = parts > (this.isGraphics ? 136 : 32) ? this.next(false) : undefined;
  }

  /** The place for the next part of a value of `type`. `amdgpu_gfx` has booleans only on the stack. */
  next(isScalar: boolean, type?: IrType): Place {
    if (this.isGraphics && type?.bits === 1) return { reg: NO_REG, offset: this.onStack(4, 4) };
    if (this.sgprs === FIRST_INPUT_SGPR && !this.isGraphics) this.sgprs = END_OF_INPUT_SGPRS;
    if (isScalar && this.sgprs < END_OF_ARGUMENT_SGPRS) return { reg: sgpr(this.sgprs++), offset: 0 };
    if (this.vgprs < (this.isGraphics ? 32 : 31) && !(isScalar && this.isGraphics))
      return { reg: vgpr(this.vgprs++), offset: 0 };
    return { reg: NO_REG, offset: this.onStack(4, 4) };
  }

  onStack(size: number, align: number): number {
    const offset = alignUp(this.stackSize, Math.max(align, 4));
    this.stackSize = offset + alignUp(size, 4);
    return offset;
  }
}
