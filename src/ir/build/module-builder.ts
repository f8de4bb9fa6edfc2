import { fail, type Position } from "../../support/diagnostics.ts";
import type { NameTable } from "../../support/name-table.ts";
import { type AttributeSet, CallingConvention, NO_ATTRIBUTES, Signature } from "../attributes.ts";
import type { Body } from "../body.ts";
import { type Constant, ConstantKind } from "../constants.ts";
import { findIntrinsic } from "../intrinsics.ts";
import type { Metadata, MetadataNode } from "../metadata.ts";
import type { Comdat, GlobalBase, GlobalValue, IrModule, Linkage, Visibility } from "../module.ts";
import { type IrType, TypeKind } from "../types.ts";
import { BodyBuilder } from "./body-builder.ts";
import { ConstantTable } from "./constant-table.ts";
import { TypeTable } from "./type-table.ts";

const NO_METADATA: ReadonlyMap<string, MetadataNode> = new Map();

/** A variable, a function or an alias while it is being read. Text may use one long before it says which it is. */
export class Global implements GlobalBase {
  /** Until it is defined, it passes for a function, so that a call can tell which intrinsic it names. */
  kind: GlobalValue["kind"] = ConstantKind.Function;
  isDefined = false;
  valueType: IrType;
  linkage: Linkage = "external";
  visibility: Visibility = "default";
  isDsoLocal = false;
  unnamedAddress: GlobalBase["unnamedAddress"] = undefined;
  isThreadLocal = false;
  align = 0;
  section: string | undefined = undefined;
  comdat: Comdat | undefined = undefined;
  metadata = NO_METADATA;
  isConstant = false;
  isExternallyInitialized = false;
  initializer: Constant | undefined = undefined;
  attributes: Readonly<AttributeSet> = NO_ATTRIBUTES;
  aliasee: Constant | undefined = undefined;
  signature: Signature | undefined = undefined;
  body: Body | undefined = undefined;
  intrinsic: string | undefined = undefined;
  intrinsicSignature: string | undefined = undefined;

  constructor(
    readonly id: number,
    readonly type: IrType,
    readonly name: string,
    readonly isUnnamed: boolean,
    /** Of its first use, until it is defined. */
    public position: Position,
  ) {
    this.valueType = type;
    if (name.startsWith("llvm.")) this.identifyIntrinsic(name);
  }

  identifyIntrinsic(name: string): void {
    const known = findIntrinsic(name);
    this.intrinsic = known?.name ?? name;
    this.intrinsicSignature = known?.signature;
  }

  /** The finished view of this object. */
  get value(): GlobalValue {
    return this as GlobalValue;
  }

  /** Calls to these are dropped with the rest of the debug information. */
  get isDebugIntrinsic(): boolean {
    return this.intrinsic?.startsWith("llvm.dbg.") === true;
  }

  attach(kind: string, node: MetadataNode): void {
    if (kind === "dbg") return;
    if (this.metadata === NO_METADATA) this.metadata = new Map();
    (this.metadata as Map<string, MetadataNode>).set(kind, node);
  }
}

export function plainSignature(type: IrType): Signature {
  return new Signature(type, CallingConvention.C, NO_ATTRIBUTES, NO_ATTRIBUTES, []);
}

/** Collects what a reader finds, and makes a module of it. */
export class ModuleBuilder {
  readonly types = new TypeTable();
  readonly constants = new ConstantTable(this.types);
  readonly bodies: BodyBuilder;
  sourceFileName: string | undefined = undefined;
  triple: string | undefined = undefined;
  dataLayout: string | undefined = undefined;
  inlineAsm = "";
  readonly numberedMetadata = new Map<number, MetadataNode>();
  private readonly namedMetadata = new Map<string, MetadataNode[]>();
  private readonly defined: Global[] = [];

  /** `describe` spells the key of a local value for an error message. */
  constructor(names: NameTable, describe: (key: number) => string) {
    this.bodies = new BodyBuilder(this.types, names, describe);
  }

  newGlobal(type: IrType, name: string, isUnnamed: boolean, position: Position): Global {
    if (name.includes("\ufffd")) fail(position, "a symbol's name must be UTF-8");
    return new Global(this.constants.newId(), type, name, isUnnamed, position);
  }

  define(global: Global, kind: GlobalValue["kind"], valueType: IrType, position: Position): void {
    if (global.isDefined) fail(position, `@${global.name} is defined twice`);
    global.isDefined = true;
    global.kind = kind;
    global.valueType = valueType;
    global.position = position;
    // Whatever its name says, a sample that returns nothing is the form without a result.
    if (
      valueType.element.kind === TypeKind.Void &&
      /^llvm\.amdgcn\.image\.sample(?!.*nortn)/.test(global.intrinsic ?? "")
    ) {
      global.identifyIntrinsic(`${global.intrinsic}.nortn`);
    }
    this.defined.push(global);
  }

  addNamedMetadata(name: string, nodes: readonly MetadataNode[]): void {
    const list = this.namedMetadata.get(name) ?? [];
    for (const node of nodes) list.push(node);
    this.namedMetadata.set(name, list);
  }

  addInlineAsm(text: string): void {
    this.inlineAsm += text === "" || text.endsWith("\n") ? text : `${text}\n`;
  }

  finish(): IrModule {
    const globals = new Map<string, GlobalValue>();
    const values: GlobalValue[] = [];
    for (const global of this.defined) {
      if (global.isDebugIntrinsic && global.kind === ConstantKind.Function) continue;
      // LLVM replaces an intrinsic's attributes with its own, so text and bitcode would otherwise differ.
      if (global.intrinsicSignature && global.signature) global.signature = plainSignature(global.valueType);
      const { name, linkage, visibility } = global;
      if (linkage === "private" || linkage === "internal") global.isDsoLocal = true;
      if (visibility !== "default" && linkage !== "extern_weak") global.isDsoLocal = true;
      values.push(global.value);
      if (global.isUnnamed) continue;
      if (globals.has(name) && !global.intrinsic) fail(global.position, `@${name} is defined twice`);
      globals.set(name, global.value);
    }
    const flags = new Map<string, Metadata>();
    for (const flag of this.namedMetadata.get("llvm.module.flags") ?? []) {
      flags.set(flag.string(1) ?? "", flag.operands[2] ?? null);
    }
    return {
      sourceFileName: this.sourceFileName,
      triple: this.triple,
      dataLayout: this.dataLayout,
      inlineAsm: this.inlineAsm,
      functions: values.filter((value) => value.kind === ConstantKind.Function),
      variables: values.filter((value) => value.kind === ConstantKind.Variable),
      aliases: values.filter((value) => value.kind === ConstantKind.Alias),
      globals,
      namedMetadata: this.namedMetadata,
      numberedMetadata: this.numberedMetadata,
      flags,
      types: this.types.all,
      constantCount: this.constants.count,
    };
  }
}
