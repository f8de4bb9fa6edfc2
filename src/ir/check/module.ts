/**
 * Checks a module as LLVM's verifier would, in time linear in its size.
 *
 * Needs: a module from either reader, whose instructions are well typed one by one.
 * Guarantees: definitions dominate their uses in reachable code, phis match their block's edges, known intrinsics have
 * their signatures and their immediate operands, and attributes suit what they describe.
 */

import { fail, type Position } from "../../support/diagnostics.ts";
import { checkLimit, Limit } from "../../support/limits.ts";
import { CallingConvention } from "../attributes.ts";
import { type Constant, ConstantKind } from "../constants.ts";
import type { MetadataNode } from "../metadata.ts";
import type { GlobalAlias, GlobalValue, GlobalVariable, IrFunction, IrModule } from "../module.ts";
import { printType } from "../print.ts";
import { AddressSpace, TypeKind } from "../types.ts";
import { checkBody } from "./body.ts";

import type { Immediates } from "./calls.ts";
import { checkSignature } from "./signature.ts";

export function checkModule(module: IrModule): void {
  const immediates: Immediates = new Map();
  for (const variable of module.variables) checkVariable(variable);
  checkInitialValues(module.variables);
  checkAliases(module.aliases);
  for (const fn of module.functions) checkFunction(fn);
  for (const { body } of module.functions) if (body) checkBody(body, immediates);
  checkFlags(module.namedMetadata.get("llvm.module.flags") ?? []);
}

/** How a linker merges a flag. A flag that `Require`s another's value may repeat a name. */
enum Behaviour {
  First = 1,
  Require = 3,
  Last = 8,
}

function checkFlags(flags: readonly MetadataNode[]): void {
  const names = new Set<string>();
  for (const flag of flags) {
    const behaviour = flag.integer(0) ?? 0;
    const name = flag.string(1);
    if (flag.operands.length !== 3 || behaviour < Behaviour.First || behaviour > Behaviour.Last || !name) {
      fail(flag.position, "a module flag needs a behaviour from 1 to 8, a name and a value");
    }
    if (behaviour === Behaviour.Require) continue;
    if (names.has(name)) fail(flag.position, `the module flag '${name}' is set twice`);
    names.add(name);
  }
}

function reject(global: GlobalValue, complaint: string): never {
  fail(global.position, `@${global.name} ${complaint}`);
}

function checkLinkage(global: GlobalValue, isDefinition: boolean): void {
  const { linkage, kind } = global;
  const isValid = isDefinition ? linkage !== "extern_weak" : linkage === "external" || linkage === "extern_weak";
  const needsVariable = linkage === "common" || linkage === "appending";
  if (!isValid || (needsVariable && kind !== ConstantKind.Variable)) reject(global, `cannot have ${linkage} linkage`);
  if ((linkage === "private" || linkage === "internal") && global.visibility !== "default") {
    reject(global, `is ${linkage}, so it cannot be ${global.visibility}`);
  }
  if (global.comdat && !isDefinition) reject(global, "is only declared, so it cannot be in a comdat");
}

function checkVariable(variable: GlobalVariable): void {
  const { valueType, initializer, position } = variable;
  checkLinkage(variable, initializer !== undefined);
  if (!valueType.isSized && (initializer || !valueType.isAggregate))
    reject(variable, `cannot have type ${printType(valueType)}`);
  if (variable.linkage === "appending" && valueType.kind !== TypeKind.Array)
    reject(variable, "is appending, so it must be an array");
  if (!initializer || variable.type.addressSpace === AddressSpace.Local) return;
  // A variable that starts as zeros takes no room in the output.
  const isBlank =
    initializer.kind >= ConstantKind.Zero && initializer.kind <= ConstantKind.Poison && !variable.isConstant;
  checkLimit(
    position,
    valueType.allocSize,
    isBlank ? Limit.BlankVariableBytes : Limit.VariableBytes,
    "bytes in a variable",
  );
}

/** Splats, wide integers and the shared constants of bitcode all take longer to write than to read. */
function checkInitialValues(variables: readonly GlobalVariable[]): void {
  let numbers = 0;
  const count = (constant: Constant, position: Position): void => {
    const { kind, type } = constant;
    const isSpelledOut = kind === ConstantKind.Integer || kind === ConstantKind.Splat || kind === ConstantKind.Bytes;
    numbers += isSpelledOut && type.storeSize > 8 ? type.storeSize : 1;
    checkLimit(position, numbers, Limit.InitialNumbers, "numbers in initial values");
    if (kind === ConstantKind.Aggregate) for (const element of constant.elements) count(element, position);
  };
  for (const { initializer, position } of variables) if (initializer) count(initializer, position);
}

function checkAliases(aliases: readonly GlobalAlias[]): void {
  /** The alias whose walk reached each. A later walk stops there, so all the walks together are linear. */
  const walks = new Map<Constant, GlobalAlias>();
  for (const alias of aliases) {
    checkLinkage(alias, true);
    let target: Constant = alias;
    while ((target.kind === ConstantKind.Alias || target.kind === ConstantKind.Expression) && !walks.has(target)) {
      walks.set(target, alias);
      target = target.kind === ConstantKind.Alias ? target.aliasee : target.operands[0];
    }
    if (walks.get(target) === alias) reject(alias, "leads to a cycle of aliases");
    if (
      target.kind === ConstantKind.Function
        ? !target.body
        : target.kind === ConstantKind.Variable && !target.initializer
    ) {
      reject(alias, "must point to a definition");
    }
  }
}

/** For results, and then perhaps for operands. */
const DENORMAL_MODE = /^((ieee|preserve-sign|positive-zero|dynamic)?(,|$)){1,2}$/;

function checkFunction(fn: IrFunction): void {
  const { signature, body } = fn;
  const { callingConvention: convention, resultType, type } = signature;
  checkLinkage(fn, body !== undefined);
  checkSignature(signature, fn.intrinsic !== undefined, fn.position);
  if (fn.intrinsic && body) reject(fn, "is an intrinsic, so it cannot be defined");
  if (body && /(^|,)[^-+,]/.test(signature.attributes.string("target-features") ?? ""))
    reject(fn, "has a target feature that does not start with + or -");
  for (const key of ["denormal-fp-math", "denormal-fp-math-f32"]) {
    const mode = signature.attributes.string(key);
    if (mode && !DENORMAL_MODE.test(mode)) reject(fn, `has the unknown "${key}" mode "${mode}"`);
  }
  if (convention === CallingConvention.C) return;
  if (convention > 1023) reject(fn, `cannot have the calling convention ${convention}`);
  if (type.isVariadic && convention !== CallingConvention.SpirFunction && convention !== CallingConvention.Gfx) {
    reject(fn, "cannot take a variable number of arguments with its calling convention");
  }
  const isKernel = convention === CallingConvention.Kernel || convention === CallingConvention.SpirKernel;
  const isChain = convention === CallingConvention.Chain || convention === CallingConvention.ChainPreserve;
  if ((isKernel || isChain) && resultType.kind !== TypeKind.Void)
    reject(fn, "must return void with its calling convention");
  if (!isChain && (convention < CallingConvention.Vertex || convention > CallingConvention.Export)) return;
  for (let index = 0; index < type.members.length; index++) {
    const { byVal, byRef, structRet } = signature.parameterAttributes(index);
    if (byVal || structRet || (byRef && type.members[index].addressSpace === AddressSpace.Private)) {
      reject(fn, "has no caller's stack, so it cannot take byval, sret or private byref parameters");
    }
  }
}
