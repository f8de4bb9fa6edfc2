/** The typing rules of instructions and constant expressions, which both readers apply as they go. */

import { fail, NO_POSITION, type Position } from "../../support/diagnostics.ts";
import type { CallSite } from "../body.ts";
import { type Constant, ConstantKind } from "../constants.ts";
import {
  ATOMIC_OPERATION_NAMES,
  AtomicOperation,
  AtomicOrdering,
  InstructionFlag,
  IrOpcode,
  IrPredicate,
  isCast,
  OPCODE_NAMES,
  ORDERING_NAMES,
} from "../instructions.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import type { TypeTable } from "./type-table.ts";

/** An instruction or a constant expression as a reader has found it. Each opcode uses only some of the fields. */
export class Operation {
  opcode = IrOpcode.Unreachable;
  position: Position = NO_POSITION;
  flags: InstructionFlag = InstructionFlag.None;
  operandCount = 0;
  readonly types: IrType[] = [];
  /** The operands that are constants. */
  readonly constants: (Constant | undefined)[] = [];
  predicate = IrPredicate.Eq;
  indices: readonly number[] = [];
  ordering = AtomicOrdering.NotAtomic;
  failureOrdering = AtomicOrdering.NotAtomic;
  atomicOperation = AtomicOperation.Xchg;
  /** An index into the module's scopes. */
  syncScope = 0;
  /** In bytes, or zero for the default. */
  align = 0;
  /** Of an `alloca`. */
  addressSpace = 0;
  callSite: CallSite | undefined = undefined;

  /**
   * `statedType` is the result of a cast, a load, a `phi` or a `va_arg`, the source type of a `getelementptr` or
   * an `alloca`, the function type of a call, or what the function of a `ret` returns.
   */
  constructor(public statedType: IrType) {}

  start(opcode: IrOpcode, position: Position): void {
    this.opcode = opcode;
    this.position = position;
    this.flags = InstructionFlag.None;
    this.operandCount = 0;
    this.ordering = AtomicOrdering.NotAtomic;
    this.syncScope = 0;
    this.align = 0;
  }

  addOperand(type: IrType, constant: Constant | undefined): void {
    this.types[this.operandCount] = type;
    this.constants[this.operandCount++] = constant;
  }

  fail(complaint: string): never {
    fail(this.position, `'${OPCODE_NAMES[this.opcode]}' ${complaint}`);
  }

  /** Fails unless `holds`, which says that `type` is what `description` describes. */
  need(holds: boolean, description: string, type: IrType): void {
    if (!holds) this.fail(`needs ${description}, not ${printType(type)}`);
  }

  /** Every operand from `first` on has the same type. */
  needAll(first: number, type: IrType): IrType {
    for (let index = first; index < this.operandCount; index++) expectType(this.types[index], type, this.position);
    return type;
  }
}

export function expectType(actual: IrType, expected: IrType, position: Position): void {
  if (actual !== expected) fail(position, `expected a value of type ${printType(expected)}, not ${printType(actual)}`);
}

/** Checks the operands and flags of an operation, and gives the type of its result. */
export function resultType(operation: Operation, types: TypeTable): IrType {
  const type = checkOperands(operation, types);
  if (operation.flags !== 0 && (operation.flags & ~allowedFlags(operation.opcode, type)) !== 0) {
    operation.fail(`of ${printType(type)} cannot have these flags`);
  }
  return type;
}

function checkOperands(operation: Operation, types: TypeTable): IrType {
  const { opcode, position, statedType, types: operands } = operation;
  const first = operation.operandCount > 0 ? operands[0] : types.void;
  if (opcode >= IrOpcode.Add && opcode <= IrOpcode.Xor) {
    operation.need(first.scalar.kind === TypeKind.Integer, "integers", first);
    return operation.needAll(1, first);
  }
  if (opcode >= IrOpcode.FAdd && opcode <= IrOpcode.FNeg) {
    operation.need(first.scalar.isFloat, "floating-point numbers", first);
    return operation.needAll(1, first);
  }
  if (isCast(opcode)) {
    if (!isValidCast(opcode, first, statedType))
      operation.fail(`cannot turn ${printType(first)} into ${printType(statedType)}`);
    return statedType;
  }
  switch (opcode) {
    case IrOpcode.Ret:
      expectType(first, statedType, position);
      return types.void;
    case IrOpcode.Br:
      operation.needAll(0, types.bool);
      return types.void;
    case IrOpcode.Switch:
      checkCases(operation);
      return types.void;
    case IrOpcode.ICmp:
      operation.need(isIntegerOrPointer(first.scalar), "integers or pointers", first);
      return types.shapedLike(operation.needAll(1, first), types.bool, position);
    case IrOpcode.FCmp:
      operation.need(first.scalar.isFloat, "floating-point numbers", first);
      return types.shapedLike(operation.needAll(1, first), types.bool, position);
    case IrOpcode.Select:
      if (first !== types.bool) expectType(first, types.shapedLike(operands[1], types.bool, position), position);
      return operation.needAll(2, needSized(operation, operands[1]));
    case IrOpcode.Phi:
      return operation.needAll(0, needSized(operation, statedType));
    case IrOpcode.Freeze:
      return needSized(operation, first);
    case IrOpcode.ExtractElement:
    case IrOpcode.InsertElement: {
      const index = operands[operation.operandCount - 1];
      operation.need(first.kind === TypeKind.Vector, "a vector", first);
      operation.need(index.kind === TypeKind.Integer, "an integer index", index);
      if (opcode === IrOpcode.ExtractElement) return first.element;
      expectType(operands[1], first.element, position);
      return first;
    }
    case IrOpcode.ShuffleVector:
      operation.need(first.kind === TypeKind.Vector, "vectors", first);
      expectType(operands[1], first, position);
      for (const lane of operation.indices) if (lane >= first.count * 2) operation.fail(`has no lane ${lane}`);
      return types.sequence(TypeKind.Vector, first.element, operation.indices.length, position);
    case IrOpcode.ExtractValue:
      return indexedMember(operation);
    case IrOpcode.InsertValue:
      operation.needAll(1, indexedMember(operation));
      return first;
    case IrOpcode.GetElementPtr:
      return addressType(operation, types);
    case IrOpcode.Alloca:
      needSized(operation, statedType);
      operation.need(first.kind === TypeKind.Integer, "an integer count", first);
      return types.pointer(operation.addressSpace, position);
    case IrOpcode.Load:
      checkAccess(operation, first, statedType, AtomicOrdering.Release);
      return statedType;
    case IrOpcode.Store:
      checkAccess(operation, operands[1], first, AtomicOrdering.Acquire);
      return types.void;
    case IrOpcode.Fence:
      checkOrdering(operation, operation.ordering, AtomicOrdering.Acquire);
      return types.void;
    case IrOpcode.CmpXchg:
      checkAccess(operation, first, operation.needAll(2, operands[1]));
      operation.need(isIntegerOrPointer(operands[1]), "an integer or a pointer", operands[1]);
      checkOrdering(operation, operation.failureOrdering, AtomicOrdering.Monotonic, AtomicOrdering.Release);
      return types.struct([operands[1], types.bool], false, position);
    case IrOpcode.AtomicRmw:
      checkAccess(operation, first, operands[1]);
      return checkAtomicOperand(operation, operands[1]);
    case IrOpcode.Call:
      checkArguments(operation);
      return statedType.element;
    case IrOpcode.VaArg:
      operation.need(first.kind === TypeKind.Pointer, "a pointer", first);
      return needSized(operation, statedType);
    default:
      return types.void;
  }
}

function allowedFlags(opcode: IrOpcode, result: IrType): number {
  switch (opcode) {
    case IrOpcode.Add:
    case IrOpcode.Sub:
    case IrOpcode.Mul:
    case IrOpcode.Shl:
    case IrOpcode.Trunc:
      return InstructionFlag.NoUnsignedWrap | InstructionFlag.NoSignedWrap;
    case IrOpcode.UDiv:
    case IrOpcode.SDiv:
    case IrOpcode.LShr:
    case IrOpcode.AShr:
      return InstructionFlag.Exact;
    case IrOpcode.Or:
      return InstructionFlag.Disjoint;
    case IrOpcode.ZExt:
    case IrOpcode.UIToFP:
      return InstructionFlag.NonNegative;
    case IrOpcode.ICmp:
      return InstructionFlag.SameSign;
    case IrOpcode.GetElementPtr:
      return InstructionFlag.InBounds | InstructionFlag.NoUnsignedWrap | InstructionFlag.NoSignedWrap;
    case IrOpcode.Load:
    case IrOpcode.Store:
    case IrOpcode.AtomicRmw:
      return InstructionFlag.Volatile;
    case IrOpcode.CmpXchg:
      return InstructionFlag.Volatile | InstructionFlag.Weak;
    case IrOpcode.FCmp:
    case IrOpcode.FPTrunc:
    case IrOpcode.FPExt:
      return InstructionFlag.Fast;
    case IrOpcode.Select:
    case IrOpcode.Phi:
      return holdsFloats(result) ? InstructionFlag.Fast : 0;
    case IrOpcode.Call:
      return (
        (holdsFloats(result) ? InstructionFlag.Fast : 0) |
        InstructionFlag.Tail |
        InstructionFlag.MustTail |
        InstructionFlag.NoTail
      );
    default:
      return opcode >= IrOpcode.FAdd && opcode <= IrOpcode.FNeg ? InstructionFlag.Fast : 0;
  }
}

/** Whether a value of this type can have fast-math flags or `nofpclass`. */
export function holdsFloats(type: IrType): boolean {
  let inner = type.kind === TypeKind.Struct && type.count > 0 ? type.members[0] : type;
  while (inner.kind === TypeKind.Array) inner = inner.element;
  return inner.scalar.isFloat;
}

function isIntegerOrPointer({ kind }: IrType): boolean {
  return kind === TypeKind.Integer || kind === TypeKind.Pointer;
}

function needSized(operation: Operation, type: IrType): IrType {
  if (type.kind === TypeKind.Foreign) fail(operation.position, `the type ${printType(type)} is not supported`);
  operation.need(type.isSized, "a type that has a size", type);
  return type;
}

function isValidCast(opcode: IrOpcode, source: IrType, result: IrType): boolean {
  const from = source.scalar;
  const to = result.scalar;
  if (opcode === IrOpcode.BitCast) {
    if (!source.isSized || !result.isSized || source.isAggregate || result.isAggregate) return false;
    if ((from.kind === TypeKind.Pointer) !== (to.kind === TypeKind.Pointer)) return false;
    return source.bits === result.bits && from.addressSpace === to.addressSpace;
  }
  if (source.count !== result.count || (source === from) !== (result === to)) return false;
  const fromInteger = from.kind === TypeKind.Integer;
  const toInteger = to.kind === TypeKind.Integer;
  switch (opcode) {
    case IrOpcode.Trunc:
      return fromInteger && toInteger && from.bits > to.bits;
    case IrOpcode.ZExt:
    case IrOpcode.SExt:
      return fromInteger && toInteger && from.bits < to.bits;
    case IrOpcode.FPToUI:
    case IrOpcode.FPToSI:
      return from.isFloat && toInteger;
    case IrOpcode.UIToFP:
    case IrOpcode.SIToFP:
      return fromInteger && to.isFloat;
    case IrOpcode.FPTrunc:
      return from.isFloat && to.isFloat && from.bits > to.bits;
    case IrOpcode.FPExt:
      return from.isFloat && to.isFloat && from.bits < to.bits;
    case IrOpcode.IntToPtr:
      return fromInteger && to.kind === TypeKind.Pointer;
    case IrOpcode.AddrSpaceCast:
      return from.kind === TypeKind.Pointer && to.kind === TypeKind.Pointer && from !== to;
    default:
      return from.kind === TypeKind.Pointer && toInteger;
  }
}

function checkCases(operation: Operation): void {
  const [selector] = operation.types;
  operation.need(selector.kind === TypeKind.Integer, "an integer", selector);
  operation.needAll(1, selector);
  const cases = operation.constants.slice(1, operation.operandCount);
  if (cases.some((value) => value?.kind !== ConstantKind.Integer)) operation.fail("needs a number for each case");
  if (new Set(cases).size < cases.length) operation.fail("has the same case twice");
}

function indexedMember(operation: Operation): IrType {
  let type = operation.types[0];
  if (operation.indices.length === 0) operation.fail("needs an index");
  for (const index of operation.indices) {
    if (!type.isAggregate || index >= type.count) operation.fail(`finds no member ${index} in ${printType(type)}`);
    type = type.memberType(index);
  }
  return type;
}

function addressType(operation: Operation, types: TypeTable): IrType {
  const { types: operands, operandCount, position } = operation;
  let result = operands[0];
  let indexed = operation.statedType;
  operation.need(result.scalar.kind === TypeKind.Pointer, "a pointer", result);
  if (operandCount > 1) needSized(operation, indexed);
  for (let at = 1; at < operandCount; at++) {
    const index = operands[at];
    operation.need(index.scalar.kind === TypeKind.Integer, "integer indices", index);
    if (index.kind === TypeKind.Vector) {
      if (result.kind === TypeKind.Vector && result.count !== index.count) operation.fail("mixes vector lengths");
      result = types.shapedLike(index, result.scalar, position);
    }
    if (at === 1) continue;
    if (indexed.kind === TypeKind.Struct) {
      const member = index.scalar.bits === 32 ? memberNumber(operation.constants[at]) : -1;
      if (member < 0 || member >= indexed.count)
        operation.fail(`needs the i32 number of a member of ${printType(indexed)}`);
      indexed = indexed.members[member];
    } else {
      if (indexed.element === indexed) operation.fail(`cannot index into ${printType(indexed)}`);
      indexed = indexed.element;
    }
  }
  return result;
}

function memberNumber(index: Constant | undefined): number {
  if (index?.kind === ConstantKind.Splat) return memberNumber(index.element);
  if (index?.kind === ConstantKind.Zero) return 0;
  return index?.kind === ConstantKind.Integer ? index.low : -1;
}

/** The lanes that the mask operand of a `shufflevector` names, with -1 for undef and poison. */
export function shuffleMask(mask: Constant, position: Position): number[] {
  const complaint = "a shuffle mask must be a vector of i32 numbers";
  if (mask.type.kind !== TypeKind.Vector || mask.type.element.kind !== TypeKind.Integer) fail(position, complaint);
  if (mask.type.element.bits !== 32) fail(position, complaint);
  const lanes: number[] = [];
  for (let index = 0; index < mask.type.count; index++) {
    const lane = mask.kind === ConstantKind.Aggregate ? mask.elements[index] : mask;
    const number = memberNumber(lane);
    if (number < 0 && lane.kind !== ConstantKind.Undef && lane.kind !== ConstantKind.Poison) fail(position, complaint);
    lanes.push(number);
  }
  return lanes;
}

/** `forbidden` is the ordering that a plain load or store cannot have. Without it, the access must be atomic. */
function checkAccess(operation: Operation, pointer: IrType, value: IrType, forbidden?: AtomicOrdering): void {
  operation.need(pointer.kind === TypeKind.Pointer, "a pointer", pointer);
  needSized(operation, value);
  if (forbidden === undefined) checkOrdering(operation, operation.ordering, AtomicOrdering.Monotonic);
  else if (operation.ordering === AtomicOrdering.NotAtomic) return;
  else if (operation.align === 0) operation.fail("needs an alignment when it is atomic");
  else checkOrdering(operation, operation.ordering, AtomicOrdering.Unordered, forbidden);
  const { bits } = value;
  operation.need(
    !value.isAggregate && bits >= 8 && (bits & (bits - 1)) === 0,
    "a power of two bytes to be atomic",
    value,
  );
}

/** What cannot be `forbidden`, which is acquire or release, cannot be both either. */
function checkOrdering(
  operation: Operation,
  ordering: AtomicOrdering,
  weakest: AtomicOrdering,
  forbidden?: AtomicOrdering,
): void {
  const isForbidden = forbidden !== undefined && (ordering === forbidden || ordering === AtomicOrdering.AcquireRelease);
  if (ordering < weakest || ordering > AtomicOrdering.SequentiallyConsistent || isForbidden) {
    operation.fail(`cannot have the ordering '${ORDERING_NAMES[ordering] ?? ordering}'`);
  }
}

function checkAtomicOperand(operation: Operation, type: IrType): IrType {
  const { atomicOperation: kind } = operation;
  const takesFloats =
    (kind >= AtomicOperation.FAdd && kind <= AtomicOperation.FMin) || kind >= AtomicOperation.FMaximum;
  const isScalarExchange = kind === AtomicOperation.Xchg && type.kind !== TypeKind.Vector;
  if (!(takesFloats ? type.scalar.isFloat : type.kind === TypeKind.Integer || isScalarExchange)) {
    operation.fail(`cannot apply '${ATOMIC_OPERATION_NAMES[kind]}' to ${printType(type)}`);
  }
  return type;
}

function checkArguments(operation: Operation): void {
  const { members: parameters, isVariadic } = operation.statedType;
  const count = operation.callSite?.argumentCount ?? 0;
  if (isVariadic ? count < parameters.length : count !== parameters.length) {
    operation.fail(`has ${count} arguments, but its type has ${parameters.length} parameters`);
  }
  for (let index = 0; index < parameters.length; index++) {
    expectType(operation.types[index], parameters[index], operation.position);
  }
  const callee = operation.types[operation.operandCount - 1];
  operation.need(callee.kind === TypeKind.Pointer, "a pointer to call", callee);
}
