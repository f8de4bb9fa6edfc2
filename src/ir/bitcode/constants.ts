import { fail, type Position } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { type Constant, ConstantKind, type ScalarConstant } from "../constants.ts";
import { IrOpcode } from "../instructions.ts";
import { printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import { binaryOpcode, castOpcode, decodeFlags } from "./operators.ts";
import type { Reader } from "./reader.ts";

enum ConstantCode {
  SetType = 1,
  Null = 2,
  Undef = 3,
  Integer = 4,
  WideInteger = 5,
  Float = 6,
  Aggregate = 7,
  String = 8,
  TerminatedString = 9,
  Binary = 10,
  Cast = 11,
  OldAddress = 12,
  OldInBoundsAddress = 20,
  Data = 22,
  Poison = 26,
  DsoLocalEquivalent = 27,
  NoCfi = 29,
  InlineAsm = 30,
  AddressWithRange = 31,
  Address = 32,
}

/** A constant made of others, which may come later in its block. */
interface Composite {
  readonly position: Position;
  readonly operands: readonly number[];
  make(operands: Constant[]): Constant;
}

/** Stands in `Reader.values` for a composite that has not been made yet. */
const UNMADE = -1;

export function readConstants(reader: Reader): void {
  const { values } = reader;
  const composites = new Map<number, Composite>();
  let type = reader.module.types.integer(32, reader.position);
  reader.readBlock((code) => {
    if (code === ConstantCode.SetType) {
      type = reader.type();
      return;
    }
    const simple = readSimple(reader, code, type);
    if (!simple) composites.set(values.length, readComposite(reader, code, type));
    values.push(simple ?? UNMADE);
  });

  // A cycle runs into the limit on nesting.
  const make = (id: number, user: Position, depth: number): Constant => {
    const composite = composites.get(id);
    if (!composite) return reader.constant(id, user);
    checkLimit(composite.position, depth, Limit.Nesting, "levels of nested constants");
    const constant = composite.make(composite.operands.map((operand) => make(operand, composite.position, depth + 1)));
    composites.delete(id);
    values[id] = constant;
    return constant;
  };
  for (const id of composites.keys()) make(id, reader.position, 0);
}

function readSimple(reader: Reader, code: ConstantCode, type: IrType): Constant | undefined {
  const { position } = reader;
  const { constants } = reader.module;
  switch (code) {
    case ConstantCode.Null:
      return constants.filler(ConstantKind.Zero, type, position);
    case ConstantCode.Undef:
      return constants.filler(ConstantKind.Undef, type, position);
    case ConstantCode.Poison:
      return constants.filler(ConstantKind.Poison, type, position);
    case ConstantCode.Integer:
    case ConstantCode.WideInteger:
    case ConstantCode.Float: {
      const scalar =
        code === ConstantCode.Float
          ? readFloat(reader, type.scalar)
          : readInteger(reader, type.scalar, reader.remaining);
      return type === type.scalar ? scalar : constants.splat(type, scalar, position);
    }
    case ConstantCode.String:
    case ConstantCode.TerminatedString: {
      const { remaining } = reader;
      const bytes = new Uint8Array(code === ConstantCode.String ? remaining : remaining + 1);
      bytes.set(reader.takeBytes(remaining).subarray(0, remaining));
      return constants.bytes(type, bytes, position);
    }
    case ConstantCode.Data: {
      const { element } = type;
      const elements: Constant[] = [];
      expectKind(reader, element, element.kind === TypeKind.Integer || element.isFloat);
      while (reader.remaining > 0) elements.push(constants.scalar(element, reader.word(), reader.lastHigh));
      return constants.aggregate(type, elements, position);
    }
    case ConstantCode.InlineAsm: {
      reader.functionType();
      const flags = reader.number();
      const text = reader.string(reader.number());
      return constants.inlineAsm(type, text, reader.string(reader.number()), (flags & 1) !== 0, (flags & 2) !== 0);
    }
    default:
      return undefined;
  }
}

function expectKind(reader: Reader, type: IrType, isRight: boolean): void {
  if (!isRight) reader.fail(`this constant cannot have type ${printType(type)}`);
}

/** From `count` words of 64 bits, lowest first. */
function readInteger(reader: Reader, type: IrType, count: number): ScalarConstant {
  const { constants } = reader.module;
  expectKind(reader, type, type.kind === TypeKind.Integer && (count - 1) * 64 < type.bits);
  if (type.bits <= 64) return constants.scalar(type, reader.signedWord(), reader.lastHigh);
  let value = 0n;
  for (let index = 0; index < count; index++) {
    reader.signedWord();
    value |= reader.lastBits << BigInt(index * 64);
  }
  return constants.wideScalar(type, value);
}

function readFloat(reader: Reader, type: IrType): ScalarConstant {
  const { constants } = reader.module;
  expectKind(reader, type, type.isFloat);
  const low = reader.word();
  if (type.bits <= 64) return constants.scalar(type, low, reader.lastHigh);
  const first = reader.lastBits;
  reader.word();
  return constants.wideScalar(
    type,
    type.bits === 80 ? (first << 16n) | reader.lastBits : (reader.lastBits << 64n) | first,
  );
}

export function readRange(reader: Reader, width: number): [ScalarConstant, ScalarConstant] {
  const type = reader.module.types.integer(width, reader.position);
  const [lowerWords, upperWords] = width > 64 ? [reader.word(), reader.lastHigh] : [1, 1];
  return [readInteger(reader, type, lowerWords), readInteger(reader, type, upperWords)];
}

function readComposite(reader: Reader, code: ConstantCode, type: IrType): Composite {
  const { position } = reader;
  const { constants } = reader.module;
  const operands: number[] = [];
  const typedOperand = (): void => {
    reader.type();
    operands.push(reader.number());
  };
  const expression = (opcode: IrOpcode, flags: number, stated: IrType): Composite => ({
    position,
    operands,
    make: (made) => constants.expression(opcode, decodeFlags(opcode, flags), made, stated, position),
  });
  switch (code) {
    case ConstantCode.Aggregate:
      while (reader.remaining > 0) operands.push(reader.number());
      return { position, operands, make: (elements) => constants.aggregate(type, elements, position) };
    case ConstantCode.DsoLocalEquivalent:
    case ConstantCode.NoCfi:
      typedOperand();
      return { position, operands, make: ([global]) => global };
    case ConstantCode.Binary: {
      const opcode = binaryOpcode(reader, reader.number(), type);
      operands.push(reader.number(), reader.number());
      return expression(opcode, reader.optional(), type);
    }
    case ConstantCode.Cast: {
      const opcode = castOpcode(reader);
      typedOperand();
      return expression(opcode, 0, type);
    }
    case ConstantCode.Address:
    case ConstantCode.AddressWithRange:
    case ConstantCode.OldAddress:
    case ConstantCode.OldInBoundsAddress: {
      const sourceType = reader.type();
      const flags =
        code >= ConstantCode.AddressWithRange ? reader.number() : Number(code === ConstantCode.OldInBoundsAddress);
      if (code === ConstantCode.AddressWithRange) readRange(reader, reader.number());
      do typedOperand();
      while (reader.remaining > 0);
      return expression(IrOpcode.GetElementPtr, flags, sourceType);
    }
    default:
      return fail(position, `constants of kind ${code} are not supported on a GPU`);
  }
}
