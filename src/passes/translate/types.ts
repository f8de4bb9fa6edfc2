/** IR types as the types of generic registers. */
import { type IrType, TypeKind } from "../../ir/types.ts";
import { MAX_ADDRESS_SPACE, pointer, scalar, type Type, vector } from "../../mir/types.ts";
import { fail, type Position } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";

/** Of a scalar or a vector. */
export function registerType(type: IrType, position: Position): Type {
  const element = type.scalar;
  checkLimit(position, element.bits, Limit.RegisterIntegerBits, "bits in an integer in registers");
  checkLimit(position, type.count, Limit.RegisterMembers, "elements in a vector in registers");
  checkLimit(position, type.bits, Limit.RegisterValueBits, "bits in a vector in registers");
  if (element.kind === TypeKind.Pointer) {
    return vector(type.count, pointer(Math.min(element.addressSpace, MAX_ADDRESS_SPACE), element.bits));
  }
  if (element.kind !== TypeKind.Integer && !element.isFloat) {
    fail(position, `values of type ${element.name ?? TypeKind[element.kind].toLowerCase()} are not supported`);
  }
  return vector(type.count, scalar(element.bits));
}

/** A scalar or a vector within a struct or an array. Each has a register of its own. */
export interface Leaf {
  readonly type: IrType;
  /** In bytes. */
  readonly offset: number;
}

/** A scalar or a vector is its own leaf, and `void` has none. */
export function leavesOf(type: IrType, position: Position): Leaf[] {
  if (type.isAggregate) return leavesOfAggregate(type, position);
  return type.allocSize === 0 ? [] : [{ type, offset: 0 }];
}

function leavesOfAggregate(type: IrType, position: Position): Leaf[] {
  const leaves: Leaf[] = [];
  const visit = (part: IrType, offset: number): void => {
    if (part.allocSize === 0) return;
    if (!part.isAggregate) leaves.push({ type: part, offset });
    else
      for (let index = 0; index < part.count; index++) visit(part.memberType(index), offset + part.memberOffset(index));
    checkLimit(position, leaves.length, Limit.RegisterMembers, "members of a value in registers");
  };
  visit(type, 0);
  return leaves;
}

/** How many of an aggregate's leaves come before the member that `path` leads to. */
export function firstLeafAt(aggregate: IrType, path: readonly number[], position: Position): number {
  let type = aggregate;
  let offset = 0;
  for (const index of path) {
    offset += type.memberOffset(index);
    type = type.memberType(index);
  }
  return leavesOf(aggregate, position).filter((leaf) => leaf.offset < offset).length;
}
