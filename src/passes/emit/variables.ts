/** Global variables with their initial values, and aliases. */
import {
  type Constant,
  type ConstantExpression,
  ConstantKind,
  isGlobal,
  isUndefined,
  isZero,
  scalarBits,
  signedValue,
} from "../../ir/constants.ts";
import { IrOpcode } from "../../ir/instructions.ts";
import type { GlobalAlias, GlobalVariable } from "../../ir/module.ts";
import { AddressSpace, type IrType, TypeKind } from "../../ir/types.ts";
import { SectionFlag, SymbolType } from "../../object/elf.ts";
import { type Expression, Operation, offsetBy, Reference } from "../../object/expression.ts";
import { type IntegerSize, type SectionSpec, type Streamer, sectionNamed } from "../../object/streamer.ts";
import { commentText } from "../../object/text-streamer.ts";
import { fail } from "../../support/diagnostics.ts";
import type { GlobalSymbols } from "./symbols.ts";

const isIntegerSize = (size: number): size is IntegerSize => size === 1 || size === 2 || size === 4 || size === 8;

/** Memory that starts anew with each workgroup or lane, and whose null pointer is all ones. */
const isSegment = ({ addressSpace }: IrType): boolean =>
  addressSpace === AddressSpace.Local || addressSpace === AddressSpace.Region || addressSpace === AddressSpace.Private;

const isBlank = (constant: Constant): boolean =>
  constant.kind === ConstantKind.Aggregate
    ? constant.elements.every(isBlank)
    : isZero(constant) || isUndefined(constant);

function holdsAddress(constant: Constant): boolean {
  if (constant.kind === ConstantKind.Aggregate) return constant.elements.some(holdsAddress);
  if (constant.kind === ConstantKind.Expression) return constant.operands.some(holdsAddress);
  return constant.kind === ConstantKind.Splat ? holdsAddress(constant.element) : isGlobal(constant);
}

function sectionOf({ section, isConstant }: GlobalVariable, initializer: Constant): SectionSpec {
  // The loader writes addresses, so a constant that holds one cannot be in read-only memory.
  const isWritten = !isConstant || holdsAddress(initializer);
  if (section) return sectionNamed(section, SectionFlag.Alloc | (isWritten ? SectionFlag.Write : 0));
  if (isConstant) return sectionNamed(isWritten ? ".data.rel.ro" : ".rodata");
  return sectionNamed(isBlank(initializer) ? ".bss" : ".data");
}

export class DataEmitter {
  constructor(
    private readonly out: Streamer,
    private readonly symbols: GlobalSymbols,
  ) {}

  variable(variable: GlobalVariable): void {
    const { out } = this;
    const { name, initializer, linkage, valueType, position } = variable;
    out.position = position;
    if (!initializer || linkage === "available_externally" || variable.section === "llvm.metadata") return;
    if (linkage === "appending") {
      if (name.endsWith(".used") || valueType.allocSize === 0) return;
      fail(position, `'${name}' is not supported: nothing would run or merge its members`);
    }
    if (variable.isThreadLocal) fail(position, `thread-local variable '${name}' is not supported`);
    if (isSegment(variable.type) && variable.type.addressSpace !== AddressSpace.Private) {
      if (isUndefined(initializer)) return;
      fail(position, `'${name}' is in LDS or GDS, which cannot have an initial value`);
    }
    const size = valueType.allocSize;
    const alignment = variable.align || (size > 16 ? Math.max(valueType.align, 16) : valueType.align);
    const symbol = this.symbols.declare(variable);
    if (out.isText) out.remark(`@${commentText(name)}`);
    out.type(symbol, SymbolType.Object);
    if (linkage === "common") {
      out.common(symbol, size, alignment);
      return;
    }
    out.section(sectionOf(variable, initializer));
    if (alignment > 1) out.align(alignment, 0);
    out.label(symbol);
    this.constant(initializer, size);
    out.size(symbol, BigInt(size));
    out.line("");
  }

  alias(alias: GlobalAlias): void {
    // The compiler gives LDS its addresses, so no symbol is left to stand for.
    if (isSegment(alias.type)) return;
    this.out.position = alias.position;
    const symbol = this.symbols.declare(alias);
    if (alias.valueType.kind === TypeKind.Function) this.out.type(symbol, SymbolType.Function);
    this.out.assign(symbol, this.expression(alias.aliasee));
  }

  /** Writes the constant, then zeros up to `room` bytes. */
  private constant(constant: Constant, room: number): void {
    const padding = room - this.contents(constant);
    if (padding > 0) this.out.fill(padding, 1, 0);
  }

  /** Returns how many bytes it wrote. */
  private contents(constant: Constant): number {
    const { out } = this;
    const { type } = constant;
    const size = type.storeSize;
    switch (constant.kind) {
      case ConstantKind.Zero:
      case ConstantKind.Undef:
      case ConstantKind.Poison:
        return 0;
      case ConstantKind.Bytes:
        out.bytes(constant.bytes);
        return constant.bytes.length;
      case ConstantKind.Integer:
      case ConstantKind.Float:
        if (isIntegerSize(size) && type.bits === 8 * size) out.integer(size, constant.low, constant.high);
        else this.bits(scalarBits(constant), size);
        return size;
      case ConstantKind.Aggregate:
        return this.elements(type, constant.elements);
      case ConstantKind.Splat:
        return this.elements(type, new Array(type.count).fill(constant.element));
      default:
        if (!isIntegerSize(size) || type.kind === TypeKind.Vector) this.unsupported();
        out.value(size, this.expression(constant));
        return size;
    }
  }

  private elements(type: IrType, elements: readonly Constant[]): number {
    const { bits, allocSize } = type.element;
    if (type.kind === TypeKind.Vector && bits !== 8 * allocSize) {
      // A vector has no padding between its elements.
      const packed = elements.reduceRight((sum, element) => (sum << BigInt(bits)) | this.number(element), 0n);
      this.bits(packed, type.storeSize);
      return type.storeSize;
    }
    for (let index = 0; index < elements.length; index++) {
      const end = index + 1 < elements.length ? type.memberOffset(index + 1) : type.storeSize;
      this.constant(elements[index], end - type.memberOffset(index));
    }
    return elements.length > 0 ? type.storeSize : 0;
  }

  private bits(value: bigint, size: number): void {
    const digits = value.toString(16).padStart(2 * size, "0");
    for (let end = 2 * size; end > 0; end -= 2) this.out.integer(1, Number.parseInt(digits.slice(end - 2, end), 16));
  }

  private number(constant: Constant): bigint {
    const value = this.expression(constant);
    return typeof value === "bigint" ? BigInt.asUintN(constant.type.bits, value) : this.unsupported();
  }

  private expression(constant: Constant): Expression {
    if (constant.kind === ConstantKind.Integer || constant.kind === ConstantKind.Float) {
      return BigInt.asIntN(64, scalarBits(constant));
    }
    if (constant.kind === ConstantKind.Expression) return this.operation(constant);
    if (!isGlobal(constant)) return isBlank(constant) ? 0n : this.unsupported();
    if (isSegment(constant.type))
      fail(this.out.position, `an initial value cannot hold the address of '${constant.name}'`);
    return new Reference(this.symbols.named(constant.name));
  }

  private operation(constant: ConstantExpression): Expression {
    const { opcode, operands, type } = constant;
    const value = this.expression(operands[0]);
    switch (opcode) {
      case IrOpcode.GetElementPtr:
        return offsetBy(value, this.elementOffset(constant));
      case IrOpcode.Add:
      case IrOpcode.Sub:
        return new Operation(opcode === IrOpcode.Add ? "+" : "-", value, this.expression(operands[1]));
      case IrOpcode.AddrSpaceCast:
        if (isSegment(type) && !isSegment(operands[0].type) && value === 0n) return -1n;
        return isSegment(type) || isSegment(operands[0].type) ? this.unsupported() : value;
      case IrOpcode.BitCast:
      case IrOpcode.IntToPtr:
      case IrOpcode.PtrToInt:
      case IrOpcode.Trunc:
        if (typeof value !== "bigint") return value;
        return BigInt.asIntN(64, BigInt.asUintN(Math.min(type.bits, operands[0].type.bits), value));
      default:
        return this.unsupported();
    }
  }

  private elementOffset({ operands, sourceType }: ConstantExpression): number {
    let [type, offset] = [sourceType, 0];
    for (let at = 1; at < operands.length; at++) {
      const operand = operands[at];
      const index = operand.kind === ConstantKind.Integer ? signedValue(operand) : Number(this.number(operand));
      offset += at === 1 ? index * type.allocSize : type.memberOffset(index);
      if (at > 1) type = type.memberType(index);
    }
    return offset;
  }

  private unsupported(): never {
    fail(this.out.position, "unsupported expression in an initial value");
  }
}
