/** IR constants as generic instructions. */

import { type Constant, type ConstantExpression, ConstantKind, scalarBits } from "../../ir/constants.ts";
import { IrOpcode, isCast } from "../../ir/instructions.ts";
import type { GlobalValue } from "../../ir/module.ts";
import { Op } from "../../isa/opcodes.ts";
import type { Reg } from "../../isa/registers.ts";
import { Kind } from "../../mir/operands.ts";
import { isVector, type Type } from "../../mir/types.ts";
import { mustBeFirst } from "../module/lds.ts";
import { isShared } from "../module/needs.ts";
import { elementAddress } from "./addresses.ts";
import { DIRECT_OPCODES, translateCast } from "./arithmetic.ts";
import type { Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

/** The registers of the constant's leaves. */
export function buildConstant(t: Translator, constant: Constant): Reg[] {
  if (!constant.type.isAggregate) return [buildLeaf(t, constant, t.lower(constant.type))];
  return buildAggregate(t, constant);
}

function buildAggregate(t: Translator, constant: Constant): Reg[] {
  const leaves = leavesOf(constant.type, t.b.position);
  if (constant.kind === ConstantKind.Aggregate) return constant.elements.flatMap((part) => buildConstant(t, part));
  return leaves.map(({ type, offset }) =>
    constant.kind === ConstantKind.Bytes
      ? t.b.constant(t.lower(type), constant.bytes[offset])
      : buildLeaf(t, constant, t.lower(type)),
  );
}

function buildLeaf(t: Translator, constant: Constant, type: Type): Reg {
  const { b } = t;
  switch (constant.kind) {
    case ConstantKind.Integer:
    case ConstantKind.Float:
      if (constant.wide !== undefined) return b.bigConstant(type, scalarBits(constant));
      if (constant.kind === ConstantKind.Float) return b.floatConstant(type, constant.low, constant.high);
      return b.constant(type, constant.low, constant.high);
    case ConstantKind.Zero:
      return b.constant(type, 0);
    case ConstantKind.Undef:
    case ConstantKind.Poison:
      return buildUndefined(t, type);
    case ConstantKind.Splat:
      return b.splat(type, t.regOf(constant.element));
    case ConstantKind.Aggregate:
      return b.merge(
        type,
        constant.elements.map((element) => t.regOf(element)),
      );
    case ConstantKind.Expression:
      return buildExpression(t, constant);
    case ConstantKind.Variable:
    case ConstantKind.Function:
    case ConstantKind.Alias:
      return buildAddress(t, constant, type);
    default:
      return t.fail("metadata and inline assembly cannot be used as values");
  }
}

/** LLVM's MIR has these at the top of the function. */
function buildUndefined(t: Translator, type: Type): Reg {
  if (!t.fn.options.globalIsel) return t.b.undef(type);
  const reg = t.atPrologueEnd().undef(type);
  t.prologueEnd = t.fn.definition(reg);
  return reg;
}

function buildExpression(t: Translator, { opcode, operands, sourceType, type, flags }: ConstantExpression): Reg {
  const first = t.regOf(operands[0]);
  if (isCast(opcode)) return translateCast(t, opcode, first, operands[0].type, type, 0);
  if (opcode === IrOpcode.GetElementPtr) {
    return elementAddress(t, t.lower(type), first, sourceType, operands.slice(1), flags);
  }
  const generic = DIRECT_OPCODES[opcode];
  if (generic === undefined || isVector(t.lower(type))) t.fail("this constant expression is not supported");
  return t.b.binary(generic, first, t.regOf(operands[1]));
}

function buildAddress(t: Translator, global: GlobalValue, type: Type): Reg {
  if (global.isThreadLocal) t.fail(`'${global.name}' is thread-local, which is not supported`);
  if (global.kind === ConstantKind.Variable && isShared(global)) {
    const address = t.plan.lds.addressOf(global) ?? (mustBeFirst(global) ? 0 : undefined);
    if (address !== undefined) return t.b.constant(type, address);
    return t.b.define(Op.G_GLOBAL_VALUE, type).named(Kind.Global, global.name).value();
  }
  if (global.kind === ConstantKind.Alias && global.type.bits === 32) return t.regOf(global.aliasee);
  const opcode = global.isDsoLocal ? Op.G_GLOBAL_VALUE : Op.G_AMDGPU_GOT_VALUE;
  return t.b.define(opcode, type).named(Kind.Global, global.name).value();
}
