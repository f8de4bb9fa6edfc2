/**
 * Constants: every value that is not an argument or an instruction.
 * They belong to the module. Equal ones are the same object, except for `Bytes`, assembly and metadata.
 */

import type { InstructionFlag, IrOpcode } from "./instructions.ts";
import type { Metadata } from "./metadata.ts";
import type { GlobalValue } from "./module.ts";
import type { IrType } from "./types.ts";

export enum ConstantKind {
  Integer,
  Float,
  /** `null`, `none`, or `zeroinitializer` of a vector or an aggregate. All its bits are zero. */
  Zero,
  Undef,
  Poison,
  Aggregate,
  Bytes,
  Splat,
  Expression,
  InlineAsm,
  Metadata,
  Variable,
  Function,
  Alias,
}

export interface ConstantBase {
  /** Dense within the module, for side tables. */
  readonly id: number;
  readonly type: IrType;
}

/** An integer, or the bit pattern of a float in its own format. */
export interface ScalarConstant extends ConstantBase {
  readonly kind: ConstantKind.Integer | ConstantKind.Float;
  /** Bits 0 to 31, as a signed 32-bit number. An integer is sign-extended (`true` is -1), a float zero-extended. */
  readonly low: number;
  /** Bits 32 to 63, likewise. */
  readonly high: number;
  /** The whole value, extended likewise, if the type has more than 64 bits. */
  readonly wide: bigint | undefined;
}

export interface FillerConstant extends ConstantBase {
  readonly kind: ConstantKind.Zero | ConstantKind.Undef | ConstantKind.Poison;
}

/** A vector, an array or a struct, with every element listed. */
export interface AggregateConstant extends ConstantBase {
  readonly kind: ConstantKind.Aggregate;
  readonly elements: readonly Constant[];
}

/** An array of `i8` numbers. */
export interface BytesConstant extends ConstantBase {
  readonly kind: ConstantKind.Bytes;
  readonly bytes: Uint8Array;
}

/** A vector whose elements are all the same. */
export interface SplatConstant extends ConstantBase {
  readonly kind: ConstantKind.Splat;
  readonly element: Constant;
}

/** A cast, an address or a little arithmetic on constants. Operands are those of the instruction. */
export interface ConstantExpression extends ConstantBase {
  readonly kind: ConstantKind.Expression;
  readonly opcode: IrOpcode;
  readonly flags: InstructionFlag;
  readonly operands: readonly Constant[];
  /** What a `getelementptr` steps over. Otherwise the first operand's type. */
  readonly sourceType: IrType;
}

/** The callee of a call to inline assembly. */
export interface InlineAsm extends ConstantBase {
  readonly kind: ConstantKind.InlineAsm;
  readonly text: string;
  readonly constraints: string;
  readonly hasSideEffects: boolean;
  readonly alignsStack: boolean;
}

/** An argument of type `metadata`. */
export interface MetadataConstant extends ConstantBase {
  readonly kind: ConstantKind.Metadata;
  readonly metadata: Metadata;
}

export type Constant =
  | ScalarConstant
  | FillerConstant
  | AggregateConstant
  | BytesConstant
  | SplatConstant
  | ConstantExpression
  | InlineAsm
  | MetadataConstant
  | GlobalValue;

export function isGlobal(constant: Constant): constant is GlobalValue {
  return constant.kind >= ConstantKind.Variable;
}

/** An aggregate of zeros is a `Zero`, however the file spells it. */
export function isZero(constant: Constant): boolean {
  if (constant.kind !== ConstantKind.Integer && constant.kind !== ConstantKind.Float) {
    return constant.kind === ConstantKind.Zero;
  }
  return constant.low === 0 && constant.high === 0 && !constant.wide;
}

export function isUndefined(constant: Constant): constant is FillerConstant {
  return constant.kind === ConstantKind.Undef || constant.kind === ConstantKind.Poison;
}

/** Exact up to 2^53. */
export function signedValue({ low, high }: ScalarConstant): number {
  return high === low >> 31 ? low : high * 2 ** 32 + (low >>> 0);
}

/** Exact up to 2^53. */
export function unsignedValue({ type, low, high }: ScalarConstant): number {
  if (type.bits <= 32) return (low << -type.bits) >>> -type.bits;
  return (type.bits < 64 ? (high << -type.bits) >>> -type.bits : high >>> 0) * 2 ** 32 + (low >>> 0);
}

/** The bits of a constant of any width, as an unsigned number. */
export function scalarBits({ type, low, high, wide }: ScalarConstant): bigint {
  return BigInt.asUintN(type.bits, wide ?? (BigInt(high) << 32n) | BigInt(low >>> 0));
}
