import { fail, type Position } from "../../support/diagnostics.ts";
import { Limit } from "../../support/limits.ts";
import { NameTable } from "../../support/name-table.ts";
import { type AttributeSet, type CallingConvention, NO_ATTRIBUTES, Signature } from "../attributes.ts";
import { ModuleBuilder } from "../build/module-builder.ts";
import type { Constant } from "../constants.ts";
import type { Metadata } from "../metadata.ts";
import { type IrType, TypeKind } from "../types.ts";
import { Bitstream } from "./bitstream.ts";

export enum BlockId {
  BlockInfo = 0,
  Module = 8,
  AttributeLists = 9,
  AttributeGroups = 10,
  Constants = 11,
  Function = 12,
  Symbols = 14,
  Metadata = 15,
  Attachments = 16,
  Types = 17,
  BundleTags = 21,
  MetadataKinds = 22,
  Strings = 23,
  SyncScopes = 26,
}

export interface AttributeList {
  function: Readonly<AttributeSet>;
  result: Readonly<AttributeSet>;
  readonly parameters: Readonly<AttributeSet>[];
}

export function emptyAttributeList(): AttributeList {
  return { function: NO_ATTRIBUTES, result: NO_ATTRIBUTES, parameters: [] };
}

export function makeSignature(type: IrType, convention: CallingConvention, list: AttributeList): Signature {
  return new Signature(type, convention, list.function, list.result, list.parameters);
}

/** The key of a local value for the body builder. */
export function valueKey(id: number): number {
  return id * 2;
}

export function blockKey(index: number): number {
  return index * 2 + 1;
}

/** The state of reading one module's bitcode: the tables that its records refer to by number. */
export class Reader extends Bitstream {
  readonly names = new NameTable();
  readonly module = new ModuleBuilder(this.names, (key) => `${key & 1 ? "block" : "value"} ${key >> 1}`);
  readonly types: IrType[] = [];
  /** Globals and constants, then those of the current function. Its other values are their numbers in the body. */
  readonly values: (Constant | number)[] = [];
  readonly metadata: Metadata[] = [];
  readonly metadataKinds = new Map<number, string>();
  /** List 0 is empty. */
  readonly attributeLists: AttributeList[] = [emptyAttributeList()];
  readonly bundleTags: string[] = [];
  /** The body builder's index for each scope. */
  readonly syncScopes: number[] = [];
  /** Of an `alloca` that names none. */
  allocaAddressSpace = 0;

  type(): IrType {
    return this.pick(this.types, "type");
  }

  functionType(): IrType {
    const type = this.type();
    return type.kind === TypeKind.Function ? type : this.fail("expected the type of a function");
  }

  constant(id: number, position: Position = this.position): Constant {
    const value = this.values[id];
    return typeof value === "object" ? value : fail(position, `value ${id} is not a constant`);
  }

  /** In bytes, from one more than its logarithm. Zero stands for none. */
  alignment(encoded: number = this.number()): number {
    if (encoded > Limit.AlignLog2 + 1) this.fail("the alignment is too large");
    return encoded === 0 ? 0 : 2 ** (encoded - 1);
  }
}
