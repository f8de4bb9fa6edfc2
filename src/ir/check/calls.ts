import { fail } from "../../support/diagnostics.ts";
import { CALLING_CONVENTION_NAMES, CallingConvention } from "../attributes.ts";
import type { Body, Value } from "../body.ts";
import { ConstantKind, type InlineAsm } from "../constants.ts";
import type { IrFunction } from "../module.ts";
import { TypeKind } from "../types.ts";
import { checkIntrinsic } from "./intrinsic-signature.ts";
import { checkSignature } from "./signature.ts";

/** For each intrinsic that has been called, and so checked: the indices of the arguments that must be numbers. */
export type Immediates = Map<IrFunction, readonly number[]>;

export function checkCall(body: Body, call: Value, immediates: Immediates): void {
  const { signature } = body.callSite(call);
  const position = body.position(call);
  const callee = body.constant(body.callee(call));
  const intrinsic = callee?.kind === ConstantKind.Function && callee.intrinsic !== undefined ? callee : undefined;
  checkSignature(signature, intrinsic !== undefined, position);
  if (signature.callingConvention !== CallingConvention.C && isEntryPoint(signature.callingConvention)) {
    fail(
      position,
      `a function with the convention ${CALLING_CONVENTION_NAMES.get(signature.callingConvention)} cannot be called`,
    );
  }
  if (intrinsic) checkIntrinsicCall(body, call, intrinsic, immediates);
  else if (callee?.kind === ConstantKind.InlineAsm) checkConstraints(body, call, callee);
}

/** Whether the hardware or a jump starts functions of this convention, rather than a call. */
function isEntryPoint(convention: CallingConvention): boolean {
  return (
    convention >= CallingConvention.SpirKernel &&
    convention !== CallingConvention.Gfx &&
    CALLING_CONVENTION_NAMES.has(convention)
  );
}

function checkIntrinsicCall(body: Body, call: Value, callee: IrFunction, immediates: Immediates): void {
  if (body.callSite(call).signature.type !== callee.valueType) {
    fail(body.position(call), `@${callee.name} is called with another type than it is declared with`);
  }
  // LLVM itself leaves behind unused declarations that have the wrong type, so only a call makes one matter.
  let indices = immediates.get(callee);
  if (!indices) {
    indices = callee.intrinsicSignature ? checkIntrinsic(callee, callee.intrinsicSignature) : [];
    immediates.set(callee, indices);
  }
  for (const index of indices) {
    const kind = body.constant(body.operand(call, index))?.kind;
    if (kind === ConstantKind.Integer || kind === ConstantKind.Float) continue;
    fail(body.position(call), `argument ${index + 1} of ${callee.intrinsic} must be a number, known when compiling`);
  }
}

/** Outputs come first, then inputs, then clobbers, and they account for the call's results and arguments. */
function checkConstraints(body: Body, call: Value, { constraints }: InlineAsm): void {
  const { signature, argumentCount } = body.callSite(call);
  const position = body.position(call);
  let results = 0;
  let inputs = 0;
  let stage = 0;
  for (const constraint of constraints === "" ? [] : constraints.split(",")) {
    const match = /^(?:(~)(?=\{)|(=)?(\*)?[&%]*)(?:\{[^}]*\}|[^{}=~&%*])+$/.exec(constraint);
    if (!match) fail(position, `'${constraint}' is not a constraint`);
    const [, isClobber, isOutput, isIndirect] = match;
    const own = isOutput ? 0 : isClobber ? 2 : 1;
    if (own < stage) fail(position, "constraints must list outputs, then inputs, then clobbers");
    if (/^\d+$/.test(constraint) && Number(constraint) >= results)
      fail(position, `there is no output ${constraint} to tie to`);
    stage = own;
    if (isOutput && !isIndirect) results++;
    else if (!isClobber) inputs++;
  }
  const { kind, count } = signature.resultType;
  const isRight =
    kind === TypeKind.Struct ? results === count && count > 1 : results === (kind === TypeKind.Void ? 0 : 1);
  if (!isRight || inputs !== argumentCount) {
    fail(position, `the constraints describe ${results} results and ${inputs} arguments, which the call does not have`);
  }
}
