/** A module of LLVM IR. Only the readers write to these objects. */

import type { Position } from "../support/diagnostics.ts";
import type { AttributeSet, Signature } from "./attributes.ts";
import type { Body } from "./body.ts";
import type { Constant, ConstantBase, ConstantKind } from "./constants.ts";
import type { Metadata, MetadataNode } from "./metadata.ts";
import type { IrType } from "./types.ts";

export type Linkage =
  | "external"
  | "private"
  | "internal"
  | "available_externally"
  | "linkonce"
  | "linkonce_odr"
  | "weak"
  | "weak_odr"
  | "common"
  | "appending"
  | "extern_weak";

/** In the order of their numbers in bitcode, as are the next. */
export const VISIBILITIES = ["default", "hidden", "protected"] as const;
export const COMDAT_SELECTIONS = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"] as const;

export type Visibility = (typeof VISIBILITIES)[number];

export interface Comdat {
  readonly name: string;
  readonly selection: (typeof COMDAT_SELECTIONS)[number];
}

/** As a constant, a global is its own address, so `type` is a pointer into its address space. */
export interface GlobalBase extends ConstantBase {
  /** Without the `@`. A global that has no name has its number here. */
  readonly name: string;
  readonly isUnnamed: boolean;
  readonly position: Position;
  /** What lies at the address. */
  readonly valueType: IrType;
  readonly linkage: Linkage;
  readonly visibility: Visibility;
  /** Stated, or implied by linkage or visibility. */
  readonly isDsoLocal: boolean;
  readonly unnamedAddress: "unnamed_addr" | "local_unnamed_addr" | undefined;
  readonly isThreadLocal: boolean;
  /** In bytes. Zero where none is given. */
  readonly align: number;
  readonly section: string | undefined;
  readonly comdat: Comdat | undefined;
  /** By kind, without the `!`: `reqd_work_group_size`, `kernel_arg_type`, `absolute_symbol`. */
  readonly metadata: ReadonlyMap<string, MetadataNode>;
}

export interface GlobalVariable extends GlobalBase {
  readonly kind: ConstantKind.Variable;
  readonly isConstant: boolean;
  readonly isExternallyInitialized: boolean;
  /** Absent in a declaration. */
  readonly initializer: Constant | undefined;
  readonly attributes: Readonly<AttributeSet>;
}

export interface GlobalAlias extends GlobalBase {
  readonly kind: ConstantKind.Alias;
  readonly aliasee: Constant;
}

export interface IrFunction extends GlobalBase {
  readonly kind: ConstantKind.Function;
  readonly signature: Signature;
  /** For a function named `llvm.*`, its name without type suffixes: `llvm.amdgcn.image.load.2d`. */
  readonly intrinsic: string | undefined;
  /** In the notation of `intrinsics.ts`. An intrinsic that is not known there has none, and keeps its suffixes. */
  readonly intrinsicSignature: string | undefined;
  /** Absent in a declaration. */
  readonly body: Body | undefined;
}

export type GlobalValue = GlobalVariable | GlobalAlias | IrFunction;

export interface IrModule {
  readonly sourceFileName: string | undefined;
  readonly triple: string | undefined;
  readonly dataLayout: string | undefined;
  /** The lines of `module asm`, each ended by a newline. */
  readonly inlineAsm: string;
  /** In the order of the file, as are the next two. Declarations are included. */
  readonly functions: readonly IrFunction[];
  readonly variables: readonly GlobalVariable[];
  readonly aliases: readonly GlobalAlias[];
  /** The globals that have names. */
  readonly globals: ReadonlyMap<string, GlobalValue>;
  /** By name, without the `!`: `opencl.ocl.version`. */
  readonly namedMetadata: ReadonlyMap<string, readonly MetadataNode[]>;
  /** `!N` of a text file, which MIR refers to. */
  readonly numberedMetadata: ReadonlyMap<number, MetadataNode>;
  /** The values of `!llvm.module.flags`, by key. */
  readonly flags: ReadonlyMap<string, Metadata>;
  /** Indexed by `IrType.id`. */
  readonly types: readonly IrType[];
  /** One more than the greatest `Constant.id`. */
  readonly constantCount: number;
}
