/** Types, constants and names as LLVM writes them, for messages and for the references that MIR makes to IR. */

import { f32FromBits, f64FromBits, f64High, f64Low } from "../support/floats.ts";
import type { Body, IrBlock, Value } from "./body.ts";
import { type Constant, type ConstantExpression, ConstantKind, type ScalarConstant, scalarBits } from "./constants.ts";
import { InstructionFlag, IrOpcode, isCast, OPCODE_NAMES } from "./instructions.ts";
import { type Metadata, MetadataNode } from "./metadata.ts";
import { type IrType, TypeKind } from "./types.ts";

const encoder = new TextEncoder();

/** Types share their parts, so a small file can make one whose spelling is huge. Longer ones are cut short. */
const LONGEST_TYPE = 2000;

export function printType(type: IrType): string {
  switch (type.kind) {
    case TypeKind.Integer:
      return `i${type.bits}`;
    case TypeKind.Pointer:
      return type.addressSpace === 0 ? "ptr" : `ptr addrspace(${type.addressSpace})`;
    case TypeKind.Vector:
      return `<${type.count} x ${printType(type.element)}>`;
    case TypeKind.Array:
      return `[${type.count} x ${printType(type.element)}]`;
    case TypeKind.Struct:
      if (type.name === undefined) return inBraces(type, printTypes(type.members));
      return `%${/^\d+$/.test(type.name) ? type.name : printName(type.name)}`;
    case TypeKind.Function: {
      const rest = type.isVariadic ? `${type.members.length > 0 ? ", " : ""}...` : "";
      return `${printType(type.element)} (${printTypes(type.members)}${rest})`;
    }
    default:
      return type.name ?? "";
  }
}

function printTypes(types: readonly IrType[]): string {
  let text = "";
  for (const type of types) {
    if (text.length > LONGEST_TYPE) return `${text.slice(0, LONGEST_TYPE)}...`;
    text += `${text && ", "}${printType(type)}`;
  }
  return text;
}

function inBraces({ isPacked }: IrType, members: string): string {
  const braces = members === "" ? "{}" : `{ ${members} }`;
  return isPacked ? `<${braces}>` : braces;
}

/** A name without its sigil, in quotes if it needs them. */
export function printName(name: string): string {
  return /^[-a-zA-Z._][-\w.]*$/.test(name) ? name : printString(name);
}

/** In quotes, with LLVM's escapes. */
export function printString(text: string | Uint8Array): string {
  let result = '"';
  for (const byte of typeof text === "string" ? encoder.encode(text) : text) {
    const character = String.fromCharCode(byte);
    if (character === "\\") result += "\\\\";
    else result += character >= " " && character <= "~" && character !== '"' ? character : `\\${hex(byte, 2)}`;
  }
  return `${result}"`;
}

function hex(value: number | bigint, digits: number): string {
  return value.toString(16).toUpperCase().padStart(digits, "0");
}

/** With its type: `ptr addrspace(1) undef`. */
export function printTypedConstant(constant: Constant): string {
  return `${printType(constant.type)} ${printConstant(constant)}`;
}

/** Without its type. */
export function printConstant(constant: Constant): string {
  const { type } = constant;
  switch (constant.kind) {
    case ConstantKind.Integer:
      return type.bits === 1 ? String(constant.low !== 0) : String(BigInt.asIntN(type.bits, scalarBits(constant)));
    case ConstantKind.Float:
      return printFloat(constant);
    case ConstantKind.Zero:
      if (type.kind === TypeKind.Token) return "none";
      return type.kind === TypeKind.Pointer ? "null" : "zeroinitializer";
    case ConstantKind.Undef:
      return "undef";
    case ConstantKind.Poison:
      return "poison";
    case ConstantKind.Aggregate: {
      const elements = constant.elements.map(printTypedConstant).join(", ");
      if (type.kind === TypeKind.Struct) return inBraces(type, elements);
      return type.kind === TypeKind.Vector ? `<${elements}>` : `[${elements}]`;
    }
    case ConstantKind.Bytes:
      return `c${printString(constant.bytes)}`;
    case ConstantKind.Splat:
      return `<${new Array(type.count).fill(printTypedConstant(constant.element)).join(", ")}>`;
    case ConstantKind.Expression:
      return printExpression(constant);
    case ConstantKind.InlineAsm: {
      const flags = (constant.hasSideEffects ? " sideeffect" : "") + (constant.alignsStack ? " alignstack" : "");
      return `asm${flags} ${printString(constant.text)}, ${printString(constant.constraints)}`;
    }
    case ConstantKind.Metadata:
      return printMetadata(constant.metadata);
    default:
      return `@${constant.isUnnamed ? constant.name : printName(constant.name)}`;
  }
}

function printMetadata(metadata: Metadata): string {
  if (metadata instanceof MetadataNode) return metadata.number < 0 ? "!{...}" : `!${metadata.number}`;
  if (typeof metadata === "string" || metadata instanceof Uint8Array) return `!${printString(metadata)}`;
  return metadata ? printTypedConstant(metadata) : "null";
}

function printExpression({ opcode, flags, operands, sourceType, type }: ConstantExpression): string {
  const isAddress = opcode === IrOpcode.GetElementPtr;
  const signed = flags & InstructionFlag.NoSignedWrap;
  const unsigned = flags & InstructionFlag.NoUnsignedWrap ? " nuw" : "";
  const addressFlag = flags & InstructionFlag.InBounds ? " inbounds" : signed ? " nusw" : "";
  const words = isAddress ? addressFlag + unsigned : unsigned + (signed ? " nsw" : "");
  const before = isAddress ? `${printType(sourceType)}, ` : "";
  const after = isCast(opcode) ? ` to ${printType(type)}` : "";
  return `${OPCODE_NAMES[opcode]}${words} (${before}${operands.map(printTypedConstant).join(", ")}${after})`;
}

/** Decimal where six digits say it exactly, and otherwise the bits: of a double, for `float` too. */
function printFloat(constant: ScalarConstant): string {
  const { type, low, high } = constant;
  const bits = scalarBits(constant);
  if (type.bits === 16) return `0x${type.kind === TypeKind.Half ? "H" : "R"}${hex(bits, 4)}`;
  if (type.bits === 80) return `0xK${hex(bits, 20)}`;
  if (type.bits === 128) {
    return `0x${type.name === "fp128" ? "L" : "M"}${hex(BigInt.asUintN(64, bits), 16)}${hex(bits >> 64n, 16)}`;
  }
  const value = type.bits === 32 ? f32FromBits(low) : f64FromBits(low, high);
  const decimal = Object.is(value, -0) ? "-0.000000e+0" : value.toExponential(5).replace("e", "0e");
  if (Number.isFinite(value) && Number(decimal) === value) return decimal.replace(/([-+])(\d)$/, "$10$2");
  if (type.bits === 64) return `0x${hex(bits, 1)}`;
  // A NaN's payload would not survive the trip through a number.
  const [upper, lower] = Number.isNaN(value) ? [(low >> 3) | 0x70000000, low << 29] : [f64High(value), f64Low(value)];
  return `0x${hex(upper >>> 0, 1)}${hex(lower >>> 0, 8)}`;
}

/** The spellings of a function's values and blocks, as they follow `%`, `%ir.` or `%ir-block.`. */
export class LocalNames {
  private readonly values: string[] = [];
  private readonly blocks: string[] = [];

  constructor(body: Body) {
    let slot = 0;
    const spell = (name: string | undefined): string => (name === undefined ? String(slot++) : printName(name));
    for (let value = 0 as Value; value < body.firstConstant; value++) {
      const block = body.block(value);
      if (value === body.blockStart(block)) this.blocks.push(spell(body.blockName(block)));
      this.values.push(body.type(value).kind === TypeKind.Void ? "" : spell(body.name(value)));
    }
  }

  /** Of an argument or an instruction: its name, in quotes if it needs them, or its number. */
  value(value: Value): string {
    return this.values[value];
  }

  block(block: IrBlock): string {
    return this.blocks[block];
  }
}
