import { fail, type Position } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import {
  type Constant,
  ConstantKind,
  type FillerConstant,
  isUndefined,
  isZero,
  type ScalarConstant,
  scalarBits,
} from "../constants.ts";
import { IrOpcode, isCast } from "../instructions.ts";
import type { Metadata } from "../metadata.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { hashList, mix, sameList } from "./intern.ts";
import { expectType, Operation, resultType } from "./operation.ts";
import type { TypeTable } from "./type-table.ts";

/**
 * Makes the constants of one module. Each value has one form, the one that bitcode gives it, and one object:
 * a vector of zeros is `Zero` however the file spells it, and a vector of ones is a `Splat`.
 */
export class ConstantTable {
  count = 0;
  private readonly known = new Map<number, Constant>();
  private readonly expressionSizes = new Map<Constant, number>();

  constructor(private readonly types: TypeTable) {}

  /** For a global, which is made elsewhere. */
  newId(): number {
    return this.count++;
  }

  /** An integer or a float from 64 bits, cut or sign-extended to the width of `type`. */
  scalar(type: IrType, lowBits: number, highBits: number): ScalarConstant {
    const { bits } = type;
    if (bits > 64) return this.wideScalar(type, (BigInt(highBits) << 32n) | BigInt(lowBits >>> 0));
    if (type.kind !== TypeKind.Integer) {
      return this.internScalar(type, bits === 16 ? lowBits & 0xffff : lowBits | 0, bits === 64 ? highBits | 0 : 0);
    }
    if (bits > 32) return this.internScalar(type, lowBits | 0, (highBits << -bits) >> -bits);
    const low = (lowBits << -bits) >> -bits;
    return this.internScalar(type, low, low >> 31);
  }

  wideScalar(type: IrType, value: bigint): ScalarConstant {
    const low = Number(BigInt.asIntN(32, value)) | 0;
    const high = Number(BigInt.asIntN(32, value >> 32n)) | 0;
    if (type.bits <= 64) return this.scalar(type, low, high);
    const wide = type.kind === TypeKind.Integer ? BigInt.asIntN(type.bits, value) : BigInt.asUintN(type.bits, value);
    return this.internScalar(type, low, high, wide);
  }

  /** Zero, undef or poison. */
  filler(kind: FillerConstant["kind"], type: IrType, position: Position): Constant {
    if (kind === ConstantKind.Zero && (type.kind === TypeKind.Integer || type.isFloat)) return this.scalar(type, 0, 0);
    let key = mix(mix(type.id, 0), kind);
    for (let known = this.known.get(key); known; known = this.known.get(++key)) {
      if (known.kind === kind && known.type === type) return known;
    }
    if (type.kind === TypeKind.Void || (type.kind >= TypeKind.Function && type.kind <= TypeKind.Metadata)) {
      fail(position, `a constant cannot have type ${printType(type)}`);
    }
    return this.add(key, { kind, id: this.count++, type });
  }

  /** A vector, an array or a struct. */
  aggregate(type: IrType, elements: readonly Constant[], position: Position): Constant {
    if (elements.length !== type.count || type.isOpaque || (!type.isAggregate && type.kind !== TypeKind.Vector)) {
      fail(position, `a list of ${elements.length} constants cannot have type ${printType(type)}`);
    }
    for (let index = 0; index < elements.length; index++)
      expectType(elements[index].type, type.memberType(index), position);
    if (elements.every(isZero)) return this.filler(ConstantKind.Zero, type, position);
    const [first] = elements;
    if (isUndefined(first) && elements.every(({ kind }) => kind === first.kind)) {
      return this.filler(first.kind, type, position);
    }
    if (type.kind === TypeKind.Vector && elements.every((element) => element === first)) {
      return this.splat(type, first, position);
    }
    if (isByteArray(type) && elements.every((element) => element.kind === ConstantKind.Integer)) {
      return this.bytes(
        type,
        Uint8Array.from(elements as ScalarConstant[], ({ low }) => low),
        position,
      );
    }
    let key = hashList(type.id, elements);
    for (let known = this.known.get(key); known; known = this.known.get(++key)) {
      if (known.kind === ConstantKind.Aggregate && known.type === type && sameList(known.elements, elements))
        return known;
    }
    return this.add(
      key,
      this.measure({ kind: ConstantKind.Aggregate, id: this.count++, type, elements }, elements, position),
    );
  }

  splat(type: IrType, element: Constant, position: Position): Constant {
    if (type.kind !== TypeKind.Vector) fail(position, `a splat cannot have type ${printType(type)}`);
    expectType(element.type, type.element, position);
    if (isZero(element)) return this.filler(ConstantKind.Zero, type, position);
    if (isUndefined(element)) return this.filler(element.kind, type, position);
    let key = mix(mix(type.id, 1), element.id);
    for (let known = this.known.get(key); known; known = this.known.get(++key)) {
      if (known.kind === ConstantKind.Splat && known.type === type && known.element === element) return known;
    }
    return this.add(
      key,
      this.measure({ kind: ConstantKind.Splat, id: this.count++, type, element }, [element], position),
    );
  }

  bytes(type: IrType, bytes: Uint8Array, position: Position): Constant {
    if (!isByteArray(type) || type.count !== bytes.length) {
      fail(position, `a string of ${bytes.length} bytes cannot have type ${printType(type)}`);
    }
    if (bytes.every((byte) => byte === 0)) return this.filler(ConstantKind.Zero, type, position);
    return { kind: ConstantKind.Bytes, id: this.count++, type, bytes };
  }

  /** `statedType` is the result of a cast, or what a `getelementptr` steps over. */
  expression(opcode: IrOpcode, flags: number, operands: Constant[], statedType: IrType, position: Position): Constant {
    const operation = new Operation(statedType);
    operation.start(opcode, position);
    operation.flags = flags;
    for (const operand of operands) operation.addOperand(operand.type, operand);
    const type = resultType(operation, this.types);
    const [first] = operands;
    if (first.type === type) {
      if (opcode === IrOpcode.BitCast) return first;
      if (opcode === IrOpcode.GetElementPtr && operands.slice(1).every(isZero)) return first;
    }
    if (isCast(opcode)) {
      if (isUndefined(first)) return this.filler(first.kind, type, position);
      if (isZero(first) && opcode !== IrOpcode.AddrSpaceCast) return this.filler(ConstantKind.Zero, type, position);
    }
    if (first.kind === ConstantKind.Integer || first.kind === ConstantKind.Float) {
      const keepsBits = opcode === IrOpcode.BitCast || opcode === IrOpcode.Trunc;
      if (keepsBits && type.kind !== TypeKind.Vector) return this.wideScalar(type, scalarBits(first));
    }
    const sourceType = opcode === IrOpcode.GetElementPtr ? statedType : first.type;
    let key = hashList(mix(type.id, opcode) + sourceType.id, operands);
    for (let known = this.known.get(key); known; known = this.known.get(++key)) {
      if (known.kind !== ConstantKind.Expression || known.opcode !== opcode || known.flags !== flags) continue;
      if (known.type === type && known.sourceType === sourceType && sameList(known.operands, operands)) return known;
    }
    const id = this.count++;
    return this.add(
      key,
      this.measure(
        { kind: ConstantKind.Expression, id, type, opcode, flags, operands, sourceType },
        operands,
        position,
      ),
    );
  }

  inlineAsm(type: IrType, text: string, constraints: string, hasSideEffects: boolean, alignsStack: boolean): Constant {
    return { kind: ConstantKind.InlineAsm, id: this.count++, type, text, constraints, hasSideEffects, alignsStack };
  }

  metadata(metadata: Metadata): Constant {
    return { kind: ConstantKind.Metadata, id: this.count++, type: this.types.metadata, metadata };
  }

  /** Bitcode can share the parts of an expression, so that a short one takes exponential time to walk. */
  private measure(constant: Constant, parts: readonly Constant[], position: Position): Constant {
    let size = constant.kind === ConstantKind.Expression ? 1 : 0;
    for (const part of parts) size += this.expressionSizes.get(part) ?? 0;
    if (constant.kind === ConstantKind.Expression)
      checkLimit(position, size, Limit.ExpressionSize, "operations in a constant");
    if (size > 0) this.expressionSizes.set(constant, size);
    return constant;
  }

  private internScalar(type: IrType, low: number, high: number, wide?: bigint): ScalarConstant {
    const kind = type.kind === TypeKind.Integer ? ConstantKind.Integer : ConstantKind.Float;
    let key = mix(mix(type.id, high), low);
    if (wide !== undefined) key = mix(key, Number(wide % 1000000007n));
    for (let known = this.known.get(key); known; known = this.known.get(++key)) {
      if (known.kind !== ConstantKind.Integer && known.kind !== ConstantKind.Float) continue;
      if (known.type === type && known.low === low && known.high === high && known.wide === wide) return known;
    }
    return this.add<ScalarConstant>(key, { kind, id: this.count++, type, low, high, wide });
  }

  private add<T extends Constant>(key: number, constant: T): T {
    this.known.set(key, constant);
    return constant;
  }
}

function isByteArray({ kind, element }: IrType): boolean {
  return kind === TypeKind.Array && element.kind === TypeKind.Integer && element.bits === 8;
}
