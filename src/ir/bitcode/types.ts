import { PRIMITIVE_TYPES } from "../build/type-table.ts";
import { printString, printType } from "../print.ts";
import { type IrType, TypeKind } from "../types.ts";
import type { Reader } from "./reader.ts";

enum TypeCode {
  Count = 1,
  Opaque = 6,
  Integer = 7,
  TypedPointer = 8,
  Array = 11,
  Vector = 12,
  Struct = 18,
  Name = 19,
  NamedStruct = 20,
  Function = 21,
  Pointer = 25,
  Target = 26,
}

export function readTypes(reader: Reader): void {
  let name: string | undefined;
  let unnamedCount = 0;
  const takeName = (): string => {
    const taken = name ?? String(unnamedCount++);
    name = undefined;
    return taken;
  };
  reader.readBlock((code) => {
    if (code === TypeCode.Name) name = reader.string();
    else if (code !== TypeCode.Count) reader.types.push(readType(reader, code, takeName));
  });
}

function readType(reader: Reader, code: number, takeName: () => string): IrType {
  const { position } = reader;
  const { types } = reader.module;
  switch (code) {
    case TypeCode.Integer:
      return types.integer(reader.number(), position);
    case TypeCode.Pointer:
      return types.pointer(reader.number(), position);
    case TypeCode.TypedPointer:
      return reader.fail("this bitcode has typed pointers, so it is older than LLVM 19");
    case TypeCode.Array:
    case TypeCode.Vector: {
      const count = reader.number();
      const type = types.sequence(
        code === TypeCode.Array ? TypeKind.Array : TypeKind.Vector,
        reader.type(),
        count,
        position,
      );
      return reader.optional() ? types.scalable(type) : type;
    }
    case TypeCode.Opaque:
      return types.namedStruct(takeName());
    case TypeCode.Struct:
    case TypeCode.NamedStruct: {
      const isPacked = reader.number() !== 0;
      const members = readList(reader);
      if (code === TypeCode.Struct) return types.struct(members, isPacked, position);
      const type = types.namedStruct(takeName());
      types.setBody(type, members, isPacked, position);
      return type;
    }
    case TypeCode.Function: {
      const isVariadic = reader.number() !== 0;
      const result = reader.type();
      const parameters = readList(reader);
      return types.function(result, parameters, parameters.length, isVariadic, position);
    }
    case TypeCode.Target: {
      const parts = [printString(takeName()), ...readList(reader, reader.number()).map(printType)];
      while (reader.remaining > 0) parts.push(String(reader.number()));
      return types.target(parts);
    }
    default:
      return (
        types.all[PRIMITIVE_TYPES.findIndex(({ bitcode }) => bitcode === code)] ??
        reader.fail(`there is no kind of type ${code}`)
      );
  }
}

function readList(reader: Reader, count: number = reader.remaining): IrType[] {
  const list: IrType[] = [];
  while (list.length < count) list.push(reader.type());
  return list;
}
