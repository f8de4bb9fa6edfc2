/** The top level of LLVM's bitcode, as versions 19 to 22 write it. */

import { fail } from "../../support/diagnostics.ts";
import type { Global } from "../build/module-builder.ts";
import { expectType } from "../build/operation.ts";
import { ConstantKind } from "../constants.ts";
import {
  COMDAT_SELECTIONS,
  type Comdat,
  type GlobalValue,
  type IrModule,
  type Linkage,
  VISIBILITIES,
} from "../module.ts";
import type { IrType } from "../types.ts";
import { type AttributeGroup, readAttributeGroups, readAttributeLists } from "./attributes.ts";
import { Entry } from "./bitstream.ts";
import { readConstants } from "./constants.ts";
import { FunctionReader } from "./function.ts";
import { readMetadata } from "./metadata.ts";
import { type AttributeList, BlockId, makeSignature, Reader } from "./reader.ts";
import { readTypes } from "./types.ts";

enum ModuleCode {
  Version = 1,
  Triple = 2,
  DataLayout = 3,
  Asm = 4,
  SectionName = 5,
  Variable = 7,
  Function = 8,
  Comdat = 12,
  Alias = 14,
  SourceFileName = 16,
  IndirectFunction = 18,
}

const LINKAGES = new Map<number, Linkage>([
  [0, "external"],
  [2, "appending"],
  [3, "internal"],
  [7, "extern_weak"],
  [8, "common"],
  [9, "private"],
  [12, "available_externally"],
  [16, "weak"],
  [17, "weak_odr"],
  [18, "linkonce"],
  [19, "linkonce_odr"],
]);

const UNNAMED_ADDRESSES = [undefined, "unnamed_addr", "local_unnamed_addr"] as const;

const MAGIC = [0x42, 0x43, 0xc0, 0xde];

export function isBitcode(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

export function readBitcode(bytes: Uint8Array): IrModule {
  const reader = new Reader(bytes, 0);
  // The names of globals are in a block after the module's.
  let strings: Uint8Array = new Uint8Array(0);
  const modules = readTopLevel(reader, BlockId.Strings, () =>
    reader.readBlock(() => {
      strings = reader.blob;
    }),
  );
  if (modules !== 1) fail(0, `expected one module in the bitcode, found ${modules}`);
  readTopLevel(reader, BlockId.Module, () => new ModuleReader(reader, strings).read());
  return reader.module.finish();
}

/** Reads the blocks of one kind and skips the others. Gives the number of modules. */
function readTopLevel(reader: Reader, wanted: BlockId, read: () => void): number {
  let modules = 0;
  for (reader.rewind(); reader.hasMoreBlocks; ) {
    if (reader.next() !== Entry.Block) reader.fail("expected a block");
    if (reader.code === BlockId.Module) modules++;
    if (reader.code === wanted) read();
    else reader.skipBlock();
  }
  return modules;
}

class ModuleReader {
  private readonly attributeGroups = new Map<number, AttributeGroup>();
  private readonly sections: string[] = [];
  private readonly comdats: Comdat[] = [];
  /** The number of each variable's initializer and each alias's target. Constants come after globals. */
  private readonly contents = new Map<Global, number>();
  /** The functions that have bodies, in the order of those. */
  private readonly definitions: Global[] = [];
  private bodyCount = 0;
  private unnamedCount = 0;

  constructor(
    private readonly reader: Reader,
    private readonly strings: Uint8Array,
  ) {}

  read(): void {
    const { reader } = this;
    reader.readBlock(
      (code) => this.readRecord(code),
      (id) => this.readInnerBlock(id),
    );
    const missing = this.definitions[this.bodyCount];
    if (missing) fail(missing.position, `the body of @${missing.name} is missing`);
    for (const [global, id] of this.contents) {
      const constant = reader.constant(id, global.position);
      const isAlias = global.kind === ConstantKind.Alias;
      expectType(constant.type, isAlias ? global.type : global.valueType, global.position);
      global[isAlias ? "aliasee" : "initializer"] = constant;
    }
  }

  private readInnerBlock(id: BlockId): void {
    const { reader } = this;
    switch (id) {
      case BlockId.BlockInfo:
        reader.readBlockInfo();
        break;
      case BlockId.Types:
        readTypes(reader);
        break;
      case BlockId.AttributeGroups:
        readAttributeGroups(reader, this.attributeGroups);
        break;
      case BlockId.AttributeLists:
        readAttributeLists(reader, this.attributeGroups);
        break;
      case BlockId.Constants:
        readConstants(reader);
        break;
      case BlockId.Metadata:
      case BlockId.MetadataKinds:
        readMetadata(reader);
        break;
      case BlockId.BundleTags:
        reader.readBlock(() => reader.bundleTags.push(reader.string()));
        break;
      case BlockId.SyncScopes:
        reader.readBlock(() => reader.syncScopes.push(reader.module.bodies.syncScope(reader.string())));
        break;
      case BlockId.Function:
        new FunctionReader(
          reader,
          this.definitions[this.bodyCount++] ?? reader.fail("this body belongs to no function"),
        ).read();
        break;
      default:
        reader.skipBlock();
    }
  }

  private readRecord(code: ModuleCode): void {
    const { reader } = this;
    const { module } = reader;
    switch (code) {
      case ModuleCode.Version:
        if (reader.number() !== 2) reader.fail("this bitcode is not from LLVM 19 to 22");
        break;
      case ModuleCode.Triple:
        module.triple = reader.string();
        break;
      case ModuleCode.DataLayout:
        module.dataLayout = reader.string();
        reader.allocaAddressSpace = Number(/(?:^|-)A(\d+)/.exec(module.dataLayout)?.[1] ?? 0);
        break;
      case ModuleCode.SourceFileName:
        module.sourceFileName = reader.string();
        break;
      case ModuleCode.Asm:
        module.addInlineAsm(reader.string());
        break;
      case ModuleCode.SectionName:
        this.sections.push(reader.string());
        break;
      case ModuleCode.Comdat:
        this.comdats.push({ name: this.readName(), selection: reader.pick(COMDAT_SELECTIONS, "kind of comdat", 1) });
        break;
      case ModuleCode.Variable:
        this.readVariable();
        break;
      case ModuleCode.Function:
        this.readFunction();
        break;
      case ModuleCode.Alias:
        this.readAlias();
        break;
      case ModuleCode.IndirectFunction:
        reader.fail("'ifunc' is not supported on a GPU");
    }
  }

  private readName(): string {
    const { reader, strings } = this;
    const start = reader.number();
    const end = start + reader.number();
    if (end > strings.length || strings.subarray(start, end).includes(0))
      reader.fail("this name is not in the string table");
    return reader.names.text(reader.names.intern(strings, start, end));
  }

  private define(name: string, kind: GlobalValue["kind"], valueType: IrType, addressSpace: number): Global {
    const { module, position, values } = this.reader;
    const type = module.types.pointer(addressSpace, position);
    const global = module.newGlobal(type, name || String(this.unnamedCount++), name === "", position);
    module.define(global, kind, valueType, position);
    values.push(global.value);
    return global;
  }

  /** The entry of `list` that `number` selects, counting from 1. Zero stands for none. */
  private select<T>(list: readonly T[], number: number, what: string): T | undefined {
    return number === 0 ? undefined : (list[number - 1] ?? this.reader.fail(`there is no ${what} ${number}`));
  }

  private setSymbol(
    global: Global,
    linkage: number,
    visibility: number,
    unnamedAddress: number,
    isDsoLocal: number,
  ): void {
    global.linkage = LINKAGES.get(linkage) ?? this.reader.fail(`there is no linkage ${linkage}`);
    global.visibility = VISIBILITIES[visibility] ?? this.reader.fail(`there is no visibility ${visibility}`);
    global.unnamedAddress = UNNAMED_ADDRESSES[unnamedAddress];
    global.isDsoLocal = isDsoLocal === 1;
  }

  private setPlacement(global: Global, align: number, section: number, comdat: number): void {
    global.align = this.reader.alignment(align);
    global.section = this.select(this.sections, section, "section");
    global.comdat = this.select(this.comdats, comdat, "comdat");
  }

  /** The rest of the record, with zeros for what it leaves out. */
  private fields(count: number): number[] {
    return Array.from({ length: count }, () => this.reader.optional());
  }

  private readVariable(): void {
    const { reader } = this;
    const [name, type] = [this.readName(), reader.type()];
    const [bits, initializer, linkage, align, section, visibility, threadLocal] = this.fields(7);
    const [unnamedAddress, isExternallyInitialized, , comdat, attributes, isDsoLocal] = this.fields(6);
    const global = this.define(name, ConstantKind.Variable, type, bits >>> 2);
    this.setSymbol(global, linkage, visibility, unnamedAddress, isDsoLocal);
    this.setPlacement(global, align, section, comdat);
    global.isConstant = (bits & 1) !== 0;
    global.isThreadLocal = threadLocal !== 0;
    global.isExternallyInitialized = isExternallyInitialized !== 0;
    global.attributes = this.attributeList(attributes).function;
    if (initializer !== 0) this.contents.set(global, initializer - 1);
  }

  private readFunction(): void {
    const { reader } = this;
    const [name, type] = [this.readName(), reader.functionType()];
    const [convention, isDeclaration, linkage, attributes, align, section, visibility] = this.fields(7);
    const [, unnamedAddress, prologue, , comdat, prefix, , isDsoLocal, addressSpace] = this.fields(9);
    if (prologue || prefix) reader.fail(`'${prefix ? "prefix" : "prologue"}' is not supported on a GPU`);
    const global = this.define(name, ConstantKind.Function, type, addressSpace);
    this.setSymbol(global, linkage, visibility, unnamedAddress, isDsoLocal);
    this.setPlacement(global, align, section, comdat);
    global.signature = makeSignature(type, convention, this.attributeList(attributes));
    if (!isDeclaration) this.definitions.push(global);
  }

  private readAlias(): void {
    const [name, type] = [this.readName(), this.reader.type()];
    const [addressSpace, aliasee, linkage, visibility, , threadLocal, unnamedAddress, isDsoLocal] = this.fields(8);
    const global = this.define(name, ConstantKind.Alias, type, addressSpace);
    this.setSymbol(global, linkage, visibility, unnamedAddress, isDsoLocal);
    global.isThreadLocal = threadLocal !== 0;
    this.contents.set(global, aliasee);
  }

  private attributeList(number: number): AttributeList {
    return this.reader.attributeLists[number] ?? this.reader.fail(`there is no list of attributes ${number}`);
  }
}
