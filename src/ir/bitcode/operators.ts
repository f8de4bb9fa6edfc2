/** How bitcode numbers the operators and flags that instructions and constant expressions share. */

import { InstructionFlag, IrOpcode } from "../instructions.ts";
import type { IrType } from "../types.ts";
import type { Reader } from "./reader.ts";

const FLOAT_OPERATORS = [
  IrOpcode.FAdd,
  IrOpcode.FSub,
  IrOpcode.FMul,
  undefined,
  IrOpcode.FDiv,
  undefined,
  IrOpcode.FRem,
];

/** Integer operators and casts are numbered in the order of `IrOpcode`. */
export function binaryOpcode(reader: Reader, number: number, type: IrType): IrOpcode {
  const opcode = type.scalar.isFloat
    ? FLOAT_OPERATORS[number]
    : IrOpcode.Add + number <= IrOpcode.Xor && IrOpcode.Add + number;
  return opcode || reader.fail(`there is no such operator as ${number} for this type`);
}

export function castOpcode(reader: Reader): IrOpcode {
  const opcode = IrOpcode.Trunc + reader.number();
  return opcode <= IrOpcode.PtrToAddr ? opcode : reader.fail("there is no such cast");
}

export function decodeFlags(opcode: IrOpcode, bits: number): InstructionFlag {
  switch (opcode) {
    case IrOpcode.Add:
    case IrOpcode.Sub:
    case IrOpcode.Mul:
    case IrOpcode.Shl:
    case IrOpcode.Trunc:
      return (bits & 3) * InstructionFlag.NoUnsignedWrap;
    case IrOpcode.UDiv:
    case IrOpcode.SDiv:
    case IrOpcode.LShr:
    case IrOpcode.AShr:
      return (bits & 1) * InstructionFlag.Exact;
    case IrOpcode.Or:
      return (bits & 1) * InstructionFlag.Disjoint;
    case IrOpcode.ZExt:
    case IrOpcode.UIToFP:
      return (bits & 1) * InstructionFlag.NonNegative;
    case IrOpcode.ICmp:
      return (bits & 1) * InstructionFlag.SameSign;
    case IrOpcode.GetElementPtr:
      return (
        (bits & 1 ? InstructionFlag.InBounds : 0) |
        (bits & 3 ? InstructionFlag.NoSignedWrap : 0) |
        (bits & 4 ? InstructionFlag.NoUnsignedWrap : 0)
      );
    default:
      // The lowest bit is an old way to set all the fast-math flags.
      return bits & 1 ? InstructionFlag.Fast : (bits >> 1) & InstructionFlag.Fast;
  }
}
