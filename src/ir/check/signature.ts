/** The rules for attributes, of functions and of calls alike. */

import { fail, type Position } from "../../support/diagnostics.ts";
import { Attribute, type AttributeSet, NO_ATTRIBUTES, type Signature } from "../attributes.ts";
import { Demand } from "../build/attribute-table.ts";
import { holdsFloats } from "../build/operation.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";

export function checkSignature(signature: Signature, isIntrinsic: boolean, position: Position): void {
  const { attributes, resultAttributes, resultType, parameterTypes } = signature;
  if (attributes.demands & Demand.Value) fail(position, "an attribute for values cannot describe a function");
  if (resultAttributes.demands & Demand.NotResult)
    fail(position, "an attribute for parameters cannot describe a result");
  checkValue(resultAttributes, resultType, isIntrinsic, position);
  for (let index = 0; index < parameterTypes.length; index++) {
    checkValue(signature.parameterAttributes(index), parameterTypes[index], isIntrinsic, position);
  }
}

function checkValue(set: Readonly<AttributeSet>, type: IrType, isIntrinsic: boolean, position: Position): void {
  if (type.kind >= TypeKind.Metadata && !isIntrinsic)
    fail(position, `a function cannot take or return ${printType(type)}`);
  if (set === NO_ATTRIBUTES) return;
  const { demands, range, byVal, byRef, structRet } = set;
  const { scalar } = type;
  if (demands & Demand.Function) fail(position, "an attribute for functions cannot describe a value");
  const fits =
    (type.kind !== TypeKind.Void || !set.has(Attribute.NoUndef)) &&
    (!(demands & Demand.Integer) || type.kind === TypeKind.Integer) &&
    (!(demands & Demand.Pointer) || scalar.kind === TypeKind.Pointer) &&
    (!(demands & Demand.Float) || holdsFloats(type)) &&
    (!range || range[0].type === scalar);
  if (!fits) fail(position, `an attribute does not apply to a value of type ${printType(type)}`);
  if (range && range[0] === range[1]) fail(position, "a range needs two different bounds");
  if (set.has(Attribute.ImmArg) && !isIntrinsic) fail(position, "only the parameters of intrinsics can be immarg");
  if (set.has(Attribute.ZeroExt) && set.has(Attribute.SignExt))
    fail(position, "a value cannot be both zeroext and signext");
  const pointee = byVal ?? byRef ?? structRet;
  if (!pointee) return;
  if (!pointee.isSized || pointee.allocSize >= 2 ** 32)
    fail(position, `${printType(pointee)} cannot be passed in memory`);
  if ([byVal, byRef, structRet || set.has(Attribute.InReg)].filter(Boolean).length > 1) {
    fail(position, "byval, byref and sret or inreg exclude one another");
  }
}
