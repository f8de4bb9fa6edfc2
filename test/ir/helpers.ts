import type { AttributeSet, Signature } from "../../src/ir/attributes.ts";
import type { Body, IrBlock, Value } from "../../src/ir/body.ts";
import { ConstantKind } from "../../src/ir/constants.ts";
import { IrOpcode, OPCODE_NAMES } from "../../src/ir/instructions.ts";
import { type Metadata, MetadataNode } from "../../src/ir/metadata.ts";
import type { GlobalValue, IrModule } from "../../src/ir/module.ts";
import { LocalNames, printConstant, printString, printType, printTypedConstant } from "../../src/ir/print.ts";
import { readModule } from "../../src/ir/read.ts";
import { Source, WavesmithError, withSource } from "../../src/support/diagnostics.ts";

export function read(contents: string | Uint8Array): IrModule {
  const source = new Source("in.ll", contents);
  return withSource(source, () => readModule(source));
}

/** The diagnostic for an input, or undefined if it is accepted. Any other error is a fault, and is thrown. */
export function errorOf(contents: string | Uint8Array): string | undefined {
  try {
    read(contents);
    return undefined;
  } catch (error) {
    if (error instanceof WavesmithError) return error.message;
    throw error;
  }
}

export function bodyOf(text: string): Body {
  const body = read(text).functions.find((fn) => fn.body)?.body;
  if (!body) throw new Error("no function has a body");
  return body;
}

const ATTACHMENTS = ["range", "fpmath", "invariant.load", "nontemporal", "amdgpu.noclobber", "tbaa", "alias.scope"];

/** Everything that a back end can see of a module, one fact a line, in an order that no reader affects. */
export function describeModule(module: IrModule): string[] {
  const globals = [...module.variables, ...module.aliases, ...module.functions.filter((fn) => !fn.intrinsic)];
  const named = [...module.namedMetadata].filter(([name]) => name !== "llvm.dbg.cu");
  return [
    `module ${module.triple} ${JSON.stringify(module.inlineAsm)}`,
    ...globals.flatMap(describeGlobal),
    ...named.map(([name, nodes]) => `!${name} ${nodes.map((node) => describeMetadata(node))}`).sort(),
  ];
}

function describeMetadata(metadata: Metadata | undefined, depth = 0): string {
  if (metadata instanceof MetadataNode) {
    return depth > 2 ? "!" : `!{${metadata.operands.map((operand) => describeMetadata(operand, depth + 1))}}`;
  }
  if (typeof metadata === "string" || metadata instanceof Uint8Array) return printString(metadata);
  return metadata ? printTypedConstant(metadata) : "null";
}

function describeAttributes(set: Readonly<AttributeSet>): string {
  const types = [set.byVal, set.byRef, set.structRet, set.elementType].map((type) => type && printType(type));
  const facts = [set.flags, set.align, set.stackAlign, set.dereferenceable, set.noFpClass, ...types];
  return `<${facts} ${set.range?.map(printConstant) ?? ""} ${[...set.strings].sort()}>`.replace(
    /^<0,0,0,0,0,+ +>$/,
    "-",
  );
}

function describeSignature(signature: Signature): string {
  const parameters = signature.parameterTypes.map((_, index) => signature.parameterAttributes(index));
  const { flags, stackAlign, strings } = signature.attributes;
  const sets = [signature.resultAttributes, ...parameters].map(describeAttributes);
  return `cc${signature.callingConvention} ${printType(signature.type)} ${sets} ${flags} ${stackAlign} ${[...strings].sort()}`;
}

function describeGlobal(global: GlobalValue): string[] {
  const { linkage, visibility, isDsoLocal, unnamedAddress, isThreadLocal, align, section, comdat } = global;
  const facts = JSON.stringify([
    linkage,
    visibility,
    isDsoLocal,
    unnamedAddress,
    isThreadLocal,
    align,
    section,
    comdat,
  ]);
  const metadata = [...global.metadata].map(([kind, node]) => `!${kind} ${describeMetadata(node)}`).sort();
  const head = `${printTypedConstant(global)} ${printType(global.valueType)} ${facts} ${metadata}`;
  if (global.kind === ConstantKind.Alias) return [`${head} ${printConstant(global.aliasee)}`];
  if (global.kind === ConstantKind.Function) {
    return [`${head} ${describeSignature(global.signature)}`, ...(global.body ? describeBody(global.body) : [])];
  }
  const contents = global.initializer && printConstant(global.initializer);
  return [
    `${head} ${global.isConstant} ${global.isExternallyInitialized} ${contents} ${describeAttributes(global.attributes)}`,
  ];
}

export function describeBody(body: Body): string[] {
  const names = new LocalNames(body);
  const spell = (value: Value): string => {
    const constant = body.constant(value);
    if (constant?.kind === ConstantKind.Function && constant.intrinsic) return `@${constant.intrinsic}`;
    if (constant?.kind === ConstantKind.Metadata) return describeMetadata(constant.metadata);
    return constant ? printTypedConstant(constant) : `%${names.value(value)}`;
  };
  const lines: string[] = [];
  for (let block = 0 as IrBlock; block < body.blockCount; block++) {
    lines.push(`${names.block(block)}:`);
    for (let inst = body.blockStart(block); inst < body.blockEnd(block); inst++) {
      const parts = [
        names.value(inst) && `%${names.value(inst)} =`,
        OPCODE_NAMES[body.opcode(inst)],
        body.flags(inst) ? `flags(${body.flags(inst)})` : "",
        printType(body.type(inst)),
        ...Array.from({ length: body.operandCount(inst) }, (_, index) => spell(body.operand(inst, index))),
        ...Array.from({ length: body.targetCount(inst) }, (_, index) => `->${names.block(body.target(inst, index))}`),
        describeDetail(body, inst),
        ...ATTACHMENTS.map(
          (kind) => body.metadata(inst, kind) && `!${kind} ${describeMetadata(body.metadata(inst, kind))}`,
        ),
      ];
      lines.push(parts.filter(Boolean).join(" "));
    }
  }
  return lines;
}

function describeDetail(body: Body, inst: Value): string {
  const access = (): string =>
    `align(${body.align(inst)}) order(${body.ordering(inst)}) scope(${body.syncScope(inst)})`;
  switch (body.opcode(inst)) {
    case IrOpcode.ICmp:
    case IrOpcode.FCmp:
      return `predicate(${body.predicate(inst)})`;
    case IrOpcode.ShuffleVector:
    case IrOpcode.ExtractValue:
    case IrOpcode.InsertValue:
      return `[${body.indices(inst)}]`;
    case IrOpcode.GetElementPtr:
      return `over(${printType(body.sourceType(inst))})`;
    case IrOpcode.Alloca:
      return `of(${printType(body.sourceType(inst))}) align(${body.align(inst)})`;
    case IrOpcode.Load:
    case IrOpcode.Store:
    case IrOpcode.Fence:
      return access();
    case IrOpcode.CmpXchg:
      return `${access()} failure(${body.failureOrdering(inst)})`;
    case IrOpcode.AtomicRmw:
      return `${access()} operation(${body.atomicOperation(inst)})`;
    case IrOpcode.Call:
      return `${describeSignature(body.callSite(inst).signature)} ${JSON.stringify(body.callSite(inst).bundles)}`;
    default:
      return "";
  }
}
